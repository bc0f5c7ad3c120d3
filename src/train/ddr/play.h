// One simulation, in which the learner controls some junctions and the fallback controller the others.
#ifndef GW_TRAIN_DDR_PLAY_H
#define GW_TRAIN_DDR_PLAY_H

#include "control/ddr/model.h"
#include "episode/metrics.h"
#include "train/ddr/def.h"
#include "train/ddr/replay.h"

// Sums over decisions.
typedef struct gw_ddr_tally {
    int64_t decisions;
    int64_t best_picks;  // those that picked a best lane's green: the paper's reward
    int64_t queue_fall;  // from each to its junction's next
    double chance;       // the best picks that random choices would make
} gw_ddr_tally;

typedef struct gw_ddr_player {
    const gw_ddr_def *def;
    const gw_ddr_model *model;
    int areas;               // the most junctions that it controls
    int64_t decisions_left;  // the simulation is cut short when they run out
    double epsilon;
    gw_random random;
    gw_ddr_replay *replay;  // NULL to remember nothing
    gw_ddr_tally tally;

    // Optional. Called whenever the tally has an episode's decisions; it may change any of the above.
    bool (*end_episode)(void *context, gw_error *err);
    void *context;
} gw_ddr_player;

// A decision is tallied once its outcome is known. `metrics` may be NULL.
bool gw_ddr_play(gw_ddr_player *player, const gw_world *world, gw_metrics *metrics, gw_error *err);

#endif
