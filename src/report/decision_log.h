// decisions.jsonl: one line per decision, in the order of the study's runs, written whole or not at all.
#ifndef GW_REPORT_DECISION_LOG_H
#define GW_REPORT_DECISION_LOG_H

#include "control/replay/log_reader.h"
#include "study/study.h"

typedef struct gw_decision_log gw_decision_log;

// The study must outlive the log. With no folder, each run's lines are kept until they are carried away.
gw_decision_log *gw_decision_log_create(const gw_study *study, const char *folder, gw_error *err);

// Discards whatever was not committed. NULL is fine.
void gw_decision_log_destroy(gw_decision_log *log);

// Different runs may be begun, added to and ended on different threads at once.
bool gw_decision_log_begin(gw_decision_log *log, const gw_run *run, gw_error *err);
bool gw_decision_log_add(gw_decision_log *log, const gw_run *run, const gw_decision_record *record,
                         gw_error *err);
bool gw_decision_log_end(gw_decision_log *log, const gw_run *run, gw_error *err);
bool gw_decision_log_carry(gw_decision_log *log, const gw_run *run, gw_parcel *parcel, gw_error *err);

// After every run has ended.
bool gw_decision_log_commit(gw_decision_log *log, gw_error *err);

// Removes a committed log.
void gw_decision_log_withdraw(gw_decision_log *log);

// Parts of a line: `reason` and any `override`; the controller's notes, and a language model's words.
bool gw_decision_add_reason(json_t *line, const gw_decision_record *record, gw_error *err);
bool gw_decision_add_details(json_t *line, const gw_decision_record *record, gw_error *err);

#endif
