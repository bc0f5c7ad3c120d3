// The replay memory: a ring of frames, each the whole network at one moment of decision or at an episode's
// end. Junctions need not decide together, so each of a frame's junctions has its own step to a later frame.
// Every field is a float, so that a checkpoint stores the ring as tensors.
#ifndef GW_TRAIN_COLIGHT_REPLAY_H
#define GW_TRAIN_COLIGHT_REPLAY_H

#include <stdint.h>

#include "nn/narrow.h"
#include "train/dqn/ring.h"

typedef struct gw_replay_step {
    float frames_ahead;  // to the junction's next decision; 0 if it made none in this frame
    float output;        // of the phase carried out
    float reward;        // until that next decision
    float discount;      // of what follows it
} gw_replay_step;

typedef struct gw_replay {
    gw_ring ring;           // of frames
    int width;              // the most signals in any scenario
    float *scenarios;       // [capacity] each frame's index among the training scenarios
    float *inputs;          // [capacity, width, GW_NARROW_WIDTH]
    gw_replay_step *steps;  // [capacity, width]
} gw_replay;

// Call gw_replay_free whether or not it succeeds.
bool gw_replay_init(gw_replay *replay, int capacity, int width, gw_error *err);
void gw_replay_free(gw_replay *replay);

static inline float *gw_replay_inputs(const gw_replay *replay, int slot) {
    return &replay->inputs[(int64_t)slot * replay->width * GW_NARROW_WIDTH];
}

static inline gw_replay_step *gw_replay_steps(const gw_replay *replay, int slot) {
    return &replay->steps[(int64_t)slot * replay->width];
}

// Adds a frame without steps, and returns its number.
int64_t gw_replay_add(gw_replay *replay, int scenario, const gw_narrow_row *inputs, int signal_count);

// Ends a signal's step from an earlier frame at the newest one. Does nothing if that frame is gone.
void gw_replay_end_step(gw_replay *replay, int64_t frame, int signal, int output, double reward,
                        double discount);

bool gw_replay_write(const gw_replay *replay, const char *path, gw_error *err);

// `replay->ring.added` must be set. Refuses a frame whose indices are out of range.
bool gw_replay_read(gw_replay *replay, const char *path, int scenario_count, int output_count, gw_error *err);

#endif
