// The replay memory: a ring of sequences, each a few decisions in a row at one junction.
#ifndef GW_TRAIN_DDR_REPLAY_H
#define GW_TRAIN_DDR_REPLAY_H

#include "control/ddr/lanes.h"
#include "train/dqn/ring.h"

typedef struct gw_ddr_step {
    int phase;               // the one carried out
    float reward, discount;  // until the junction's next decision, and of what follows
} gw_ddr_step;

// All sequences of a run have the same number of steps.
typedef struct gw_ddr_sequence {
    gw_ddr_junction junction;
    gw_ddr_counts counts[GW_DDR_MAX_HISTORY + 1];  // before each step, and after the last
    gw_ddr_step steps[GW_DDR_MAX_HISTORY];
} gw_ddr_sequence;

typedef struct gw_ddr_replay {
    gw_ring ring;
    gw_ddr_sequence *sequences;  // [ring.capacity], released with free()
} gw_ddr_replay;

bool gw_ddr_replay_init(gw_ddr_replay *replay, int capacity, gw_error *err);

static inline void gw_ddr_replay_add(gw_ddr_replay *replay, const gw_ddr_sequence *sequence) {
    replay->sequences[gw_ring_push(&replay->ring)] = *sequence;
}

static inline const gw_ddr_sequence *gw_ddr_replay_draw(const gw_ddr_replay *replay, gw_random *random) {
    return &replay->sequences[gw_ring_draw(&replay->ring, random)];
}

// A checkpoint's file. To read it, replay->ring.added must be set.
bool gw_ddr_replay_write(const gw_ddr_replay *replay, const char *folder, gw_error *err);
bool gw_ddr_replay_read(gw_ddr_replay *replay, const char *folder, gw_error *err);

#endif
