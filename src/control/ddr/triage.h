// Which junctions need the learner. Every few minutes the ranker labels each from the traffic since the last
// time.
#ifndef GW_CONTROL_DDR_TRIAGE_H
#define GW_CONTROL_DDR_TRIAGE_H

#include "control/registry.h"

typedef struct gw_triage gw_triage;

// Adds the ranker's sections to `settings`.
gw_triage *gw_triage_create(const gw_controller_def *def, double interval_s, json_t *settings, gw_error *err);
void gw_triage_destroy(gw_triage *triage);  // NULL is fine

// Call it with every observation. It ranks when that is due.
bool gw_triage_update(gw_triage *triage, const gw_observation *observation, gw_error *err);

// No junction is low before the first ranking.
bool gw_triage_is_low(const gw_triage *triage, int signal);

// {"area": the label in force and its reason}, until the next update; NULL before the first ranking.
const json_t *gw_triage_notes(const gw_triage *triage, int signal);

// The ranker, its counts and each area's labels. NULL if out of memory.
json_t *gw_triage_json(const gw_triage *triage);

#endif
