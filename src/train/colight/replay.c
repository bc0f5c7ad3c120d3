#include "train/colight/replay.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "nn/tensors.h"

bool gw_replay_init(gw_replay *replay, int capacity, int width, gw_error *err) {
    *replay = (gw_replay){
        .ring.capacity = capacity,
        .width = width,
        .scenarios = gw_alloc(capacity, sizeof(float), err),
        .inputs = gw_alloc(capacity, width * sizeof(gw_narrow_row), err),
        .steps = gw_alloc(capacity, width * sizeof(gw_replay_step), err),
    };
    return replay->scenarios && replay->inputs && replay->steps;
}

void gw_replay_free(gw_replay *replay) {
    free(replay->scenarios);
    free(replay->inputs);
    free(replay->steps);
}

int64_t gw_replay_add(gw_replay *replay, int scenario, const gw_narrow_row *inputs, int signal_count) {
    int slot = gw_ring_push(&replay->ring);
    replay->scenarios[slot] = (float)scenario;
    memcpy(gw_replay_inputs(replay, slot), inputs, signal_count * sizeof *inputs);
    memset(gw_replay_steps(replay, slot), 0, replay->width * sizeof(gw_replay_step));
    return replay->ring.added - 1;
}

void gw_replay_end_step(gw_replay *replay, int64_t frame, int signal, int output, double reward,
                        double discount) {
    int64_t frames_ahead = replay->ring.added - 1 - frame;
    if (frames_ahead >= replay->ring.capacity) return;
    gw_replay_steps(replay, gw_ring_slot(&replay->ring, frame))[signal] =
        (gw_replay_step){(float)frames_ahead, (float)output, (float)reward, (float)discount};
}

enum { TENSORS = 3 };

static void list_tensors(gw_tensor tensors[TENSORS], const gw_replay *replay) {
    int count = gw_ring_count(&replay->ring);
    gw_shape inputs = {3, {count, replay->width, GW_NARROW_WIDTH}};
    gw_shape steps = {3, {count, replay->width, sizeof(gw_replay_step) / sizeof(float)}};
    tensors[0] = (gw_tensor){"scenarios", GW_SHAPE1(count), replay->scenarios};
    tensors[1] = (gw_tensor){"inputs", inputs, replay->inputs};
    tensors[2] = (gw_tensor){"steps", steps, (const float *)replay->steps};
}

bool gw_replay_write(const gw_replay *replay, const char *path, gw_error *err) {
    gw_tensor tensors[TENSORS];
    list_tensors(tensors, replay);
    return gw_safetensors_write(path, tensors, TENSORS, NULL, 0, err);
}

static bool is_index(float value, int count) {
    return value >= 0 && value < (float)count;
}

static bool frame_is_sound(const gw_replay *replay, int slot, int scenario_count, int output_count) {
    const gw_replay_step *steps = gw_replay_steps(replay, slot);
    for (int s = 0; s < replay->width; s++) {
        if (!is_index(steps[s].frames_ahead, replay->ring.capacity) ||
            !is_index(steps[s].output, output_count)) {
            return false;
        }
    }
    return is_index(replay->scenarios[slot], scenario_count);
}

bool gw_replay_read(gw_replay *replay, const char *path, int scenario_count, int output_count,
                    gw_error *err) {
    gw_tensor tensors[TENSORS];
    list_tensors(tensors, replay);
    bool ok = gw_tensors_read(path, tensors, TENSORS, err);
    for (int slot = 0; ok && slot < gw_ring_count(&replay->ring); slot++) {
        ok = frame_is_sound(replay, slot, scenario_count, output_count) ||
             gw_fail(err, GW_BAD_INPUT, "%s: frame %d is damaged; train into a new --out", path, slot);
    }
    return ok;
}
