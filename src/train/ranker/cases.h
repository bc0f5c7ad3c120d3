// Generated areas, for teaching a ranker and for testing one.
#ifndef GW_TRAIN_RANKER_CASES_H
#define GW_TRAIN_RANKER_CASES_H

#include "base/parcel.h"
#include "base/random.h"
#include "control/ranking/ranking.h"

enum { GW_MAX_CASE_JUNCTIONS = 200 };

typedef struct gw_area_cases_def {
    int count;
    const gw_protocol *protocol;
    const gw_ranking_def *ranking;
    const gw_layout *const *layouts;  // [layout_count], or none; each has signals, which get half the cases
    int layout_count;
} gw_area_cases_def;

typedef struct gw_area_cases {
    gw_area *areas;  // [count]
    int count;
    int junction_count;
    gw_scenario *scenarios[GW_MAX_CASE_JUNCTIONS];
    gw_layout *layouts[GW_MAX_CASE_JUNCTIONS];
    gw_signal *stand_ins;  // by number of lanes, for cases that were carried here
} gw_area_cases;

// Junctions have three or four legs and one to five lanes on each. Their traffic is uneven, and is scaled to
// a volume over capacity that is uniform within the low, medium and high band in turn. The high band ends at
// twice its threshold. Free the cases whether or not it succeeds.
bool gw_area_cases_draw(gw_area_cases *cases, const gw_area_cases_def *def, gw_random *random, gw_error *err);

// Into zeroed cases, for teaching only: an area arrives with no name, and a signal that has only a lane
// count.
bool gw_area_cases_carry(gw_area_cases *cases, gw_parcel *parcel, gw_error *err);
void gw_area_cases_free(gw_area_cases *cases);

// {"cases", "agreement", "fallback_rate", "misquote_rate", and for each label by the thresholds, what the
// ranker said}. A fallback counts as no agreement. NULL if out of memory.
json_t *gw_area_cases_score(const gw_area_cases *cases, const gw_rank *ranks, const gw_ranking_def *def);

#endif
