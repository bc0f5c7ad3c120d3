// A finished diagnosis, as JSON and as text. Each adds to what a comparison of the same runs shows.
#ifndef GW_REPORT_DIAGNOSIS_H
#define GW_REPORT_DIAGNOSIS_H

#include "report/comparison.h"
#include "study/diagnosis.h"

json_t *gw_diagnosis_json(const gw_diagnosis *diagnosis, const gw_comparison *comparison, gw_error *err);
void gw_diagnosis_text(gw_text *text, const gw_diagnosis *diagnosis, const gw_comparison *comparison);

// Puts samples.jsonl, with a line for each decision looked at, and summary.json in the folder: both or
// neither.
bool gw_diagnosis_write(const gw_diagnosis *diagnosis, const json_t *summary, const char *folder,
                        gw_error *err);

#endif
