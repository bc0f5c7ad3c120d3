// Listens to a study, keeping its decision log, its report and a decision to show, as asked.
#ifndef GW_REPORT_RECORDER_H
#define GW_REPORT_RECORDER_H

#include "study/study.h"

typedef struct gw_recorder gw_recorder;

// `folder` is claimed for the output, unless it is NULL. It and the study must outlive the recorder.
// Among ranks, only rank 0 touches the folder, and only it commits.
gw_recorder *gw_recorder_create(const gw_study *study, const char *folder, bool keep_example, gw_error *err);
void gw_recorder_destroy(gw_recorder *recorder);

// For a study of one run: also keeps its trips and its event log, unless the settings say not to.
bool gw_recorder_log_events(gw_recorder *recorder, gw_error *err);

gw_study_listener gw_recorder_listener(gw_recorder *recorder);

// If there is a folder, adds the per-approach figures to the summary, and writes decisions.jsonl,
// summary.json, report.html and any event log.
bool gw_recorder_commit(gw_recorder *recorder, json_t *summary, gw_error *err);

// Adds one explained decision from the first scenario and seed: the last language model's, or else the last
// controller's that gave reasons.
void gw_recorder_add_example(const gw_recorder *recorder, gw_text *text);

#endif
