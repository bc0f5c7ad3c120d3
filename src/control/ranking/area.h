// A junction as a ranker sees it, and the one definition of its volume over capacity.
#ifndef GW_CONTROL_RANKING_AREA_H
#define GW_CONTROL_RANKING_AREA_H

#include "base/file.h"
#include "base/settings.h"
#include "signal/layout.h"

#define GW_RANKING_SECTION "ranking"

typedef struct gw_ranking_def {
    // "thresholds", "llm:URL", a model's folder or its Hugging Face name; empty for the shipped model.
    char ranker[GW_PATH_BYTES];
    double medium_from, high_from;  // volume over capacity
    double saturation_vph;          // of one lane, unless the scenario states its own
    double startup_lost_s;          // of each green; its clearance is lost too
    double cycle_s;                 // at which capacity is reckoned: the longest that a plan would use
    int areas_per_prompt;           // for a hosted model
} gw_ranking_def;

gw_ranking_def gw_default_ranking_def(void);
extern const gw_setting gw_ranking_settings[];

// The defaults, under the "ranking" section of `config`, which may be NULL.
bool gw_ranking_read(gw_ranking_def *def, const json_t *config, gw_error *err);

typedef struct gw_area {
    const char *name;
    const gw_signal *signal;                  // which names the lanes
    double lane_per_minute[GW_SET_CAPACITY];  // [signal->lane_count] vehicles that want to cross
    double per_minute;                        // their sum
    double capacity_per_minute;               // the most that it could serve with traffic in these shares
} gw_area;

// A lane's demand. A saturated lane lets no more across than its capacity, so what its queue gained over the
// same time counts too; `queue_growth` may be negative.
double gw_demand_per_minute(double crossed, double queue_growth, double duration_s);

// The least demand that a standing queue shows, whatever crosses: it needs clearing within a cycle.
double gw_queue_demand_per_minute(double queue, const gw_ranking_def *def);

// For a lane that is seen only near its stop line, over a cycle or more. It is blocked if fewer cross in a
// cycle than always stand in it; the rest of its queue is then out of sight, so a demand is assumed. Else 0.
double gw_blocked_demand_per_minute(double least_queue, double crossed_per_minute, const gw_ranking_def *def);

// From lane_per_minute[the signal's lane_count]. The area takes the signal's name, and points into the
// layout.
gw_area gw_area_measure(const gw_layout *layout, int signal, const double *lane_per_minute,
                        const gw_ranking_def *def);

// The critical ratio of the Highway Capacity Manual, Y C / (C - L): Y sums, over the stages, the busiest
// lane's flow over its saturation flow, and L is the time lost in a cycle of C.
static inline double gw_area_volume_over_capacity(const gw_area *area) {
    return area->per_minute / area->capacity_per_minute;
}

// Rounded down to hundredths, so that a ratio just under a threshold does not read as equal to it.
double gw_area_shown_ratio(const gw_area *area);

#endif
