// A clip holds its tracks, then three blocks: the lights, the decisions, and the decisions' words.
// web/clips.js reads them.
#include "report/html/playback.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "report/html/packing.h"
#include "report/html/page.h"
#include "report/html/tracks.h"

static const double CLIP_S = 300, SOON_S = 10;
enum { MAX_WORDS_BYTES = 2000, NAME_BYTES = 48 };
enum { FELL_BACK = 1, OVERRULED = 2, FAITHFUL = 4, UNFAITHFUL = 8 };

typedef struct clip {
    int number, first_step, end_step;
    int vehicles;  // on their trips as it starts, which is how busy it is
    gw_text bytes;
    bool is_deflated;
} clip;

struct gw_playback {
    const gw_layout *layout;
    double budget_bytes;
    int clip_steps, steps;
    int stride;  // one clip is kept of this many
    clip *kept;
    size_t kept_count, kept_capacity;

    // The clip being recorded.
    clip open;
    bool is_wanted;  // else it has already lost its place, and nothing of it is recorded
    gw_tracks *tracks;
    gw_display *shown;  // [signal_count]
    gw_text lights, decisions, words, scratch;
};

gw_playback *gw_playback_create(const gw_scenario *scenario, const gw_layout *layout, double budget_bytes,
                                gw_error *err) {
    gw_playback *replay = gw_alloc(1, sizeof *replay, err);
    if (!replay) return NULL;
    *replay = (gw_playback){.layout = layout,
                            .budget_bytes = budget_bytes,
                            .clip_steps = gw_steps_covering(CLIP_S, layout->step_s),
                            .stride = 1,
                            .is_wanted = true,
                            .tracks = gw_tracks_create(scenario, err),
                            .shown = gw_alloc(layout->signal_count, sizeof(gw_display), err)};
    if (replay->tracks && replay->shown) return replay;
    gw_playback_destroy(replay);
    return NULL;
}

static void free_workings(gw_playback *replay) {
    gw_tracks_destroy(replay->tracks);
    replay->tracks = NULL;
    gw_text_free(&replay->lights);
    gw_text_free(&replay->decisions);
    gw_text_free(&replay->words);
    gw_text_free(&replay->scratch);
}

void gw_playback_destroy(gw_playback *replay) {
    if (!replay) return;
    free_workings(replay);
    for (size_t i = 0; i < replay->kept_count; i++) gw_text_free(&replay->kept[i].bytes);
    free(replay->kept);
    free(replay->shown);
    free(replay);
}

// ---- Keeping to the budget ----

// The last kept clip, if `next` competes with it for a place.
static clip *rival_of(const gw_playback *replay, const clip *next) {
    clip *last = replay->kept_count > 0 ? &replay->kept[replay->kept_count - 1] : NULL;
    return last && last->number / replay->stride == next->number / replay->stride ? last : NULL;
}

// Takes over its bytes. There is room for it.
static void keep_if_busier(gw_playback *replay, clip next) {
    clip *rival = rival_of(replay, &next);
    if (!rival) {
        replay->kept[replay->kept_count++] = next;
    } else if (next.vehicles > rival->vehicles) {
        gw_text_free(&rival->bytes);
        *rival = next;
    } else {
        gw_text_free(&next.bytes);
    }
}

static double kept_bytes(const gw_playback *replay) {
    double sum = 0;
    for (size_t i = 0; i < replay->kept_count; i++) sum += (double)replay->kept[i].bytes.length;
    return sum;
}

// A clip is deflated only once no other can take its place.
static bool settle(gw_playback *replay, gw_error *err) {
    if (replay->kept_count == 0) return true;
    clip *last = &replay->kept[replay->kept_count - 1];
    if (!last->is_deflated && !gw_pack_deflate(&last->bytes, err)) return false;
    last->is_deflated = true;
    while (replay->kept_count > 1 && kept_bytes(replay) > replay->budget_bytes) {
        size_t count = replay->kept_count;
        replay->stride *= 2;
        replay->kept_count = 0;
        for (size_t i = 0; i < count; i++) keep_if_busier(replay, replay->kept[i]);
    }
    return true;
}

static bool close_clip(gw_playback *replay, gw_error *err) {
    clip done = replay->open;
    done.end_step = replay->steps;
    if (!replay->is_wanted) return true;
    if (!gw_reserve((void *)&replay->kept, &replay->kept_capacity, replay->kept_count + 1, sizeof(clip),
                    err)) {
        return false;
    }
    bool ok = gw_tracks_pack(replay->tracks, done.first_step, &done.bytes, err);
    gw_text *blocks[] = {&replay->lights, &replay->decisions, &replay->words};
    for (size_t i = 0; i < GW_COUNT(blocks); i++) {
        gw_pack_block(&done.bytes, blocks[i]);
        gw_text_clear(blocks[i]);
    }
    gw_tracks_clear(replay->tracks);
    ok = ok && gw_text_check(&done.bytes, err);
    keep_if_busier(replay, done);
    return ok;
}

static bool open_next_clip(gw_playback *replay, const gw_traffic *traffic, gw_error *err) {
    gw_trip_counts counts = gw_traffic_counts(traffic);
    replay->open = (clip){.number = replay->open.number + 1,
                          .first_step = replay->steps,
                          .vehicles = counts.due - counts.finished};
    if (!rival_of(replay, &replay->open) && !settle(replay, err)) return false;
    const clip *rival = rival_of(replay, &replay->open);
    replay->is_wanted = !rival || replay->open.vehicles > rival->vehicles;
    return !replay->is_wanted || gw_tracks_add(replay->tracks, traffic, err);  // this moment is in both clips
}

// ---- Recording ----

static char light_of(gw_display display, int movement) {
    if (gw_set_has(display.permissive, movement)) return GW_LIGHT_PERMISSIVE;
    if (gw_set_has(display.green, movement)) return GW_LIGHT_GREEN;
    return gw_set_has(display.yellow, movement) ? GW_LIGHT_YELLOW : GW_LIGHT_RED;
}

// A change is its step in the clip, its signal, and a gw_light for each movement.
static void add_lights(gw_playback *replay, const gw_signal_state *signals) {
    int step = replay->steps - replay->open.first_step;
    for (int s = 0; s < replay->layout->signal_count; s++) {
        gw_display now = signals[s].shown, was = replay->shown[s];
        if (step > 0 && now.green == was.green && now.yellow == was.yellow &&
            now.permissive == was.permissive)
            continue;
        replay->shown[s] = now;
        char lights[GW_SET_CAPACITY];
        int count = replay->layout->signals[s].movement_count;
        for (int m = 0; m < count; m++) lights[m] = light_of(now, m);
        gw_pack_count(&replay->lights, step);
        gw_pack_count(&replay->lights, s);
        gw_text_add_bytes(&replay->lights, lights, count);
    }
}

bool gw_playback_add_step(gw_playback *replay, const gw_step_record *record, gw_error *err) {
    const gw_traffic *traffic = record->traffic;
    if (replay->is_wanted) add_lights(replay, record->signals);
    replay->steps++;
    if (!record->looked) return true;
    if (replay->is_wanted && !gw_tracks_add(replay->tracks, traffic, err)) return false;
    if (replay->steps < (int64_t)(replay->open.number + 1) * replay->clip_steps) return true;
    return close_clip(replay, err) && open_next_clip(replay, traffic, err);
}

static void add_words(gw_playback *replay, const char *words, size_t length) {
    static const char cut[] = " [...]";
    size_t kept = length > MAX_WORDS_BYTES ? MAX_WORDS_BYTES : length;
    gw_pack_count(&replay->decisions, kept + (kept < length ? strlen(cut) : 0));
    gw_text_add_bytes(&replay->words, words, kept);
    if (kept < length) gw_text_add(&replay->words, cut);
}

static void add_observation(gw_text *bytes, const gw_signal_observation *seen, int lane_count) {
    gw_pack_count(bytes, seen->phase);
    gw_pack_count(bytes, lround(seen->green_s));
    for (int l = 0; l < lane_count; l++) {
        const gw_lane_observation *lane = &seen->lanes[l];
        gw_pack_count(bytes, lane->queue);
        gw_pack_count(bytes, lane->moving);
        gw_pack_count(bytes, gw_arriving_within(lane, SOON_S));
        gw_pack_count(bytes, lround(lane->longest_wait_s));
    }
}

void gw_playback_add_decision(gw_playback *replay, const gw_decision_record *record) {
    if (!replay->is_wanted) return;
    const gw_outcome *outcome = record->outcome;
    const gw_decision *decision = record->decision;
    const gw_signal *signal = &replay->layout->signals[record->signal];
    gw_text *bytes = &replay->decisions, *override = &replay->scratch;
    gw_text_clear(override);
    if (outcome->override.cause != GW_NOT_OVERRIDDEN)
        gw_override_explain(override, &outcome->override, signal, outcome->chosen, outcome->phase);
    bytes->failed |= override->failed;
    gw_pack_count(bytes, replay->steps - replay->open.first_step);
    gw_pack_count(bytes, record->signal);
    gw_pack_count(bytes, (outcome->fell_back ? FELL_BACK : 0) | (override->length > 0 ? OVERRULED : 0) |
                             (decision->faithfulness == GW_FAITHFUL ? FAITHFUL : 0) |
                             (decision->faithfulness == GW_UNFAITHFUL ? UNFAITHFUL : 0));
    gw_pack_count(bytes, outcome->chosen);
    gw_pack_count(bytes, outcome->phase);
    add_observation(bytes, &record->observation->signals[record->signal], signal->lane_count);
    add_words(replay, record->reason, strlen(record->reason));
    if (override->length > 0) add_words(replay, override->bytes, override->length);
    if (outcome->fell_back) add_words(replay, gw_text_string(&decision->answer), decision->answer.length);
}

bool gw_playback_finish(gw_playback *replay, gw_error *err) {
    bool ok = (replay->steps == replay->open.first_step || close_clip(replay, err)) && settle(replay, err);
    free_workings(replay);
    return ok;
}

bool gw_playback_carry(gw_playback *replay, gw_parcel *parcel, gw_error *err) {
    free_workings(replay);
    size_t count = replay->kept_count;
    GW_PARCEL_VALUE(parcel, replay->steps);
    GW_PARCEL_VALUE(parcel, replay->stride);
    GW_PARCEL_VALUE(parcel, count);
    if (!gw_reserve((void *)&replay->kept, &replay->kept_capacity, count, sizeof(clip), err)) return false;
    while (replay->kept_count < count) replay->kept[replay->kept_count++] = (clip){0};
    for (size_t i = 0; i < count; i++) {
        clip *kept = &replay->kept[i];
        GW_PARCEL_VALUE(parcel, kept->number);
        GW_PARCEL_VALUE(parcel, kept->first_step);
        GW_PARCEL_VALUE(parcel, kept->end_step);
        gw_parcel_text(parcel, &kept->bytes);
    }
    return true;
}

// ---- Writing ----

static void name_clip(char *name, int replay_number, const clip *kept) {
    (void)snprintf(name, NAME_BYTES, "clip-%d-%d", replay_number, kept->number);
}

json_t *gw_playback_json(const gw_playback *replay, int number) {
    double step_s = replay->layout->step_s;
    json_t *clips = json_array();
    for (size_t i = 0; i < replay->kept_count; i++) {
        const clip *kept = &replay->kept[i];
        char name[NAME_BYTES];
        name_clip(name, number, kept);
        clips = gw_json_append(clips, json_pack("{ss sf sf}", "name", name, "start_s",
                                                kept->first_step * step_s, "end_s", kept->end_step * step_s));
    }
    return json_pack("{sf sf sf sf so}", "duration_s", replay->steps * step_s, "clip_s", CLIP_S, "one_in_s",
                     CLIP_S * replay->stride, "soon_s", SOON_S, "clips", clips);
}

bool gw_playback_write(const gw_playback *replay, int number, gw_file_writer *page, gw_error *err) {
    for (size_t i = 0; i < replay->kept_count; i++) {
        char name[NAME_BYTES];
        name_clip(name, number, &replay->kept[i]);
        if (!gw_page_add(page, name, &replay->kept[i].bytes, err)) return false;
    }
    return true;
}
