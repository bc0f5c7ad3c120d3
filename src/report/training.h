// A training run's summary for people.
#ifndef GW_REPORT_TRAINING_H
#define GW_REPORT_TRAINING_H

#include <jansson.h>

#include "base/text.h"

// `summary` is from gw_train. Of its "results", a plain value makes a line. An object of figures makes a row
// of a table, and so does each in an array that has one per scenario.
void gw_training_text(gw_text *text, const json_t *summary);

// Figures as tables. The rows of an array are named by `scenarios`, which may be NULL.
void gw_results_text(gw_text *text, json_t *results, const json_t *scenarios);

#endif
