// A video may open on an empty road, and the first vehicles would pass unseen at the wrong scale. So a file
// is read ahead, and scales are tried on the frame of each stretch in which most is moving.
#include <stdlib.h>
#include <sys/stat.h>

#include "vision/count/counter.h"

enum { MAX_TRIALS = 12, CHANGE_LEVELS = 40 };

static const double SCOUT_RATE_HZ = 2, MAX_SCOUTED_S = 300;
static const double QUIET_SHARE = 0.1;  // of the greatest change so far; a stretch with less is passed over

typedef struct scout {
    gw_counter *counter;
    gw_video *video;
    gw_video_state state;
    bool has_ended;
    gw_frame frame;
    gw_image small_before, busiest;
} scout;

static void swap(gw_image *a, gw_image *b) {
    gw_image spare = *a;
    *a = *b;
    *b = spare;
}

static int changed_values(const gw_image *a, const gw_image *b) {
    int changed = 0;
    for (int y = 0; y < a->height; y++) {
        const uint8_t *first = gw_pixel(a, 0, y), *second = gw_pixel(b, 0, y);
        for (int i = 0; i < a->width * a->channels; i++) changed += abs(first[i] - second[i]) > CHANGE_LEVELS;
    }
    return changed;
}

// Reads on past `until_s`, and gives the change in the busiest frame. A fault in the file just ends it: the
// count will meet that too, and report it.
static bool read_stretch(scout *s, double until_s, int *greatest_change, gw_error *err) {
    const gw_counter *counter = s->counter;
    double limit_s = counter->job->def.duration_s;
    *greatest_change = 0;
    do {
        s->has_ended = counter->media->video_read(s->video, &s->frame.image, &s->state, &(gw_error){0}) !=
                           GW_VIDEO_FRAME ||
                       (limit_s > 0 && s->state.time_s >= limit_s);
        if (s->has_ended) break;
        swap(&s->small_before, &s->frame.small);
        if (!gw_image_shrink(&s->frame.small, &s->frame.image, counter->shrink, err)) return false;
        int change = changed_values(&s->small_before, &s->frame.small);
        if (change <= *greatest_change) continue;
        *greatest_change = change;
        swap(&s->busiest, &s->frame.image);
    } while (s->state.time_s < until_s);
    return true;
}

static bool read_ahead(scout *s, int threads, gw_error *err) {
    gw_scale_search *search = &s->counter->search;
    gw_region region = gw_counter_region(s->counter, GW_SAME_VIEW);
    double greatest_change = 0, stretch_s = search->next_trial_s;
    while (!s->has_ended && isfinite(stretch_s) && search->trials < MAX_TRIALS &&
           s->state.time_s < MAX_SCOUTED_S) {
        gw_progress_report(&s->counter->job->progress, "finding the scale", s->state.time_s, 0, NULL);
        int change;
        if (!read_stretch(s, s->state.time_s + stretch_s, &change, err)) return false;
        greatest_change = fmax(greatest_change, change);
        if (change <= QUIET_SHARE * greatest_change) continue;
        if (!gw_scale_try(search, s->counter->detector, &s->busiest, &region, s->state.time_s, threads,
                          &s->frame.found, err))
            return false;
        stretch_s = search->next_trial_s - s->state.time_s;
    }
    search->next_trial_s = s->has_ended ? INFINITY : fmax(search->next_trial_s, s->state.time_s);
    return true;
}

// Unlike a stream or a pipe.
static bool can_be_read_twice(const gw_video_def *video) {
    struct stat info;
    return !video->is_url && stat(video->source, &info) == 0 && S_ISREG(info.st_mode);
}

bool gw_counter_scout(gw_counter *counter, int threads, gw_error *err) {
    gw_video_def def = counter->video_def;
    if (isinf(counter->search.next_trial_s) || counter->video_state.is_still || !can_be_read_twice(&def))
        return true;
    def.rate_hz = SCOUT_RATE_HZ;
    scout s = {.counter = counter};
    s.video = counter->media->video_open(&def, &s.state, &(gw_error){0});
    bool ok = !s.video || read_ahead(&s, threads, err);
    counter->media->video_close(s.video);
    gw_frame_free(&s.frame);
    gw_image_free(&s.small_before);
    gw_image_free(&s.busiest);
    return ok;
}
