#include "train/ddr/replay.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"

#define REPLAY_FILE "replay.bin"

bool gw_ddr_replay_init(gw_ddr_replay *replay, int capacity, gw_error *err) {
    *replay = (gw_ddr_replay){.ring.capacity = capacity,
                              .sequences = gw_alloc(capacity, sizeof(gw_ddr_sequence), err)};
    return replay->sequences;
}

static size_t used_bytes(const gw_ddr_replay *replay) {
    return gw_ring_count(&replay->ring) * sizeof *replay->sequences;
}

bool gw_ddr_replay_write(const gw_ddr_replay *replay, const char *folder, gw_error *err) {
    gw_path path;
    return gw_path_join(&path, folder, REPLAY_FILE, err) &&
           gw_file_write(path.text, replay->sequences, used_bytes(replay), err);
}

static bool is_sound(const gw_ddr_sequence *sequence) {
    const gw_ddr_junction *junction = &sequence->junction;
    bool sound =
        junction->lane_count == gw_set_size(junction->watched) && junction->phase_count <= GW_MAX_PHASES;
    for (int p = 0; p < GW_MAX_PHASES; p++)
        sound = sound && !(junction->served[p] & ~gw_set_below(junction->lane_count));
    for (int i = 0; i < GW_DDR_MAX_HISTORY; i++)
        sound = sound && sequence->steps[i].phase >= 0 && sequence->steps[i].phase < junction->phase_count;
    return sound;
}

bool gw_ddr_replay_read(gw_ddr_replay *replay, const char *folder, gw_error *err) {
    gw_path path;
    size_t size_bytes;
    char *bytes = gw_path_join(&path, folder, REPLAY_FILE, err)
                      ? gw_file_read(path.text, used_bytes(replay), &size_bytes, err)
                      : NULL;
    if (!bytes) return false;
    memcpy(replay->sequences, bytes, size_bytes);
    free(bytes);
    bool sound = size_bytes == used_bytes(replay);
    for (int i = 0; sound && i < gw_ring_count(&replay->ring); i++) sound = is_sound(&replay->sequences[i]);
    return sound ||
           gw_fail(err, GW_BAD_INPUT, "%s: the replay memory is damaged; train into a new --out", path.text);
}
