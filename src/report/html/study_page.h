// Listens to a study's runs, for the per-approach figures of its summary and for its report.html.
#ifndef GW_REPORT_HTML_STUDY_PAGE_H
#define GW_REPORT_HTML_STUDY_PAGE_H

#include "study/study.h"

#define GW_REPORT_SECTION "report"
extern const gw_setting gw_report_settings[];

typedef struct gw_study_page gw_study_page;

// The study must outlive the page. Its steps are heard with GW_TRACK_LOSSES.
gw_study_page *gw_study_page_create(const gw_study *study, gw_error *err);
void gw_study_page_destroy(gw_study_page *page);  // NULL is fine

// Different runs may be begun, added to and ended on different threads at once.
bool gw_study_page_begin(gw_study_page *page, const gw_run *run, gw_error *err);
bool gw_study_page_add_step(gw_study_page *page, const gw_run *run, const gw_step_record *step,
                            gw_error *err);
void gw_study_page_add_decision(gw_study_page *page, const gw_run *run, const gw_decision_record *record);
bool gw_study_page_end(gw_study_page *page, const gw_run *run, gw_error *err);
bool gw_study_page_carry(gw_study_page *page, const gw_run *run, gw_parcel *parcel, gw_error *err);

// After every run has ended. The first adds `approaches` to each result of the study's summary, and the
// report's settings.
bool gw_study_page_extend(const gw_study_page *page, json_t *summary, gw_error *err);
bool gw_study_page_write(const gw_study_page *page, const char *folder, const json_t *summary, gw_error *err);

#endif
