// Each thread reads a frame, detects in it, and waits its turn to count it. Only detection overlaps with
// itself, so the results are those of one thread, and there is a frame in memory for each.
#include <pthread.h>
#include <stdio.h>

#include "base/least.h"
#include "vision/count/annotate.h"
#include "vision/count/counter.h"

enum { MAX_WORKERS = 16 };  // beyond this, decoding cannot keep up

enum { NOISE_FRAMES = 3 };  // if none of these matches the first, its detail was only noise

static const double MIN_SHARE_IN_FRAME = 0.25;

void gw_frame_free(gw_frame *frame) {
    gw_image_free(&frame->image);
    gw_image_free(&frame->small);
    gw_detections_free(&frame->found);
}

gw_region gw_counter_region(const gw_counter *counter, gw_view view) {
    return (gw_region){counter->outlines.watched, counter->outlines.watched_count, view};
}

static bool wants_film(const gw_counter *counter) {
    return counter->job->out && counter->job->def.annotate;
}

// ---- Reading ----

static const gw_outline *outline_out_of_frame(const gw_counter *counter, gw_view view) {
    gw_xy corners[GW_MAX_CORNERS];
    for (int i = 0; i < counter->outlines.count; i++) {
        gw_polygon now = gw_view_polygon(view, counter->outlines.items[i].polygon, corners);
        double inside = gw_polygon_area_within(now, (gw_bounds){.high = {counter->width, counter->height}});
        if (inside < MIN_SHARE_IN_FRAME * gw_polygon_area(now)) return &counter->outlines.items[i];
    }
    return NULL;
}

// Counting on with the outlines off the road would give wrong numbers, so that is an error. With no
// outlines, the camera is just no longer followed.
static bool check_view(gw_counter *counter, const gw_frame *frame, gw_error *err) {
    gw_drift_record *record = &counter->drift_record;
    const gw_outline *gone = counter->job->lanes ? outline_out_of_frame(counter, frame->view) : NULL;
    if (!gone && !frame->is_lost) record->good_s = frame->time_s;
    if (!counter->job->lanes || frame->time_s - record->good_s <= counter->job->def.max_lost_s) return true;
    if (gone) {
        return gw_fail(err, GW_RUN_FAILED,
                       "%s: after %.1f s, the camera drifts until outline \"%s\" is outside the frame",
                       counter->name.text, record->good_s, gone->name);
    }
    return gw_fail(
        err, GW_RUN_FAILED,
        "%s: after %.1f s, the view no longer matches the first frame, so the outlines cannot be placed; "
        "if the camera is fixed, set count.stabilise to false",
        counter->name.text, record->good_s);
}

static void take_camera_as_fixed(gw_counter *counter) {
    gw_drift_destroy(counter->drift);
    counter->drift = NULL;
    counter->drift_record = (gw_drift_record){0};
}

static bool follow_drift(gw_counter *counter, gw_frame *frame, gw_error *err) {
    gw_drift_record *record = &counter->drift_record;
    bool found = false, given_up = record->latest_s - record->good_s > counter->job->def.max_lost_s;
    if (!given_up &&
        !gw_drift_follow(counter->drift, &frame->small, frame->time_s, &record->view, &found, err))
        return false;
    frame->view = record->view;
    frame->is_lost = !found;
    record->was_ever_found |= found;
    if (!record->was_ever_found && frame->number >= NOISE_FRAMES) {
        take_camera_as_fixed(counter);
        return true;
    }
    gw_xy centre = {counter->width / 2.0, counter->height / 2.0}, turn = frame->view.turn;
    record->max_shift_pixels =
        fmax(record->max_shift_pixels, gw_xy_distance(gw_view_point(frame->view, centre), centre));
    record->max_turn_rad = fmax(record->max_turn_rad, fabs(atan2(turn.y, turn.x)));
    record->max_zoom = fmax(record->max_zoom, fabs(gw_xy_length(turn) - 1));
    if (!found && record->lost_s == 0) record->first_lost_s = frame->time_s;
    if (!found) record->lost_s += frame->time_s - record->latest_s;
    record->latest_s = frame->time_s;
    return check_view(counter, frame, err);
}

static bool prepare(gw_counter *counter, gw_frame *frame, gw_error *err) {
    frame->time_s = counter->video_state.time_s;
    frame->view = GW_SAME_VIEW;
    bool wants_small = wants_film(counter) || counter->drift || counter->frames_read == 0;
    if (wants_small && !gw_image_shrink(&frame->small, &frame->image, counter->shrink, err)) return false;
    if (counter->drift && !follow_drift(counter, frame, err)) return false;
    frame->number = counter->frames_read++;
    return true;
}

static bool read_frame(gw_counter *counter, gw_frame *frame) {
    if (counter->has_ended) return false;
    gw_video_state *state = &counter->video_state;
    gw_error err = {0};
    gw_video_result result = counter->media->video_read(counter->video, &frame->image, state, &err);
    double limit_s = counter->job->def.duration_s;
    if (limit_s > 0 && state->end_s >= limit_s && (result != GW_VIDEO_FRAME || state->time_s >= limit_s)) {
        state->end_s = limit_s;
        result = GW_VIDEO_END;
    }
    if (result == GW_VIDEO_FRAME && !prepare(counter, frame, &err)) result = GW_VIDEO_FAILED;
    if (result == GW_VIDEO_FAILED) counter->read_error = err;
    counter->has_ended = result != GW_VIDEO_FRAME;
    return !counter->has_ended;
}

// ---- Counting ----

static bool add_to_film(gw_counter *counter, gw_frame *frame, gw_error *err) {
    const gw_media *media = counter->media;
    double zoom = 1.0 / counter->shrink;
    gw_view view = {gw_xy_times(frame->view.turn, zoom), gw_xy_times(frame->view.shift, zoom)};
    gw_annotation annotation = {&counter->tracker, &counter->tally, view, counter->video_state.is_still,
                                frame->is_lost};
    if (!gw_annotate(&counter->annotated, &frame->small, &annotation, err)) return false;
    if (!counter->film) {
        counter->film = media->film_open(counter->film_path.text, &counter->annotated, &counter->video_state,
                                         counter->job->def.rate_hz, err);
    }
    return counter->film && media->film_add(counter->film, &counter->annotated, frame->time_s, err);
}

static bool count_frame(gw_counter *counter, gw_frame *frame, gw_error *err) {
    gw_count_tables_add_frame(&counter->tables, frame->number, frame->time_s, &frame->found,
                              &counter->detector->head.classes);
    if (!gw_tracker_step(&counter->tracker, &frame->found, &frame->image, frame->view, frame->time_s, err) ||
        !gw_tally_frame(&counter->tally, &counter->tracker, err) ||
        (wants_film(counter) && !add_to_film(counter, frame, err))) {
        return false;
    }
    char detail[64];
    (void)snprintf(detail, sizeof detail, "%d vehicles in %.0f s", counter->tally.vehicles, frame->time_s);
    double limit_s = counter->job->def.duration_s, length_s = counter->video_state.length_s;
    if (limit_s > 0 && (length_s == 0 || limit_s < length_s)) length_s = limit_s;
    gw_progress_report(&counter->job->progress, "counting", frame->time_s, length_s, detail);
    return true;
}

// ---- Threads ----

typedef struct queue {
    gw_counter *counter;
    pthread_mutex_t reading, counting;
    pthread_cond_t turn_changed;
    int turn;           // the number of the frame to count next
    bool trial_is_due;  // under `reading`
    atomic_bool failed;
} queue;

static bool take_frame(queue *q, gw_frame *frame) {
    pthread_mutex_lock(&q->reading);
    bool taken = !q->trial_is_due && !q->failed && read_frame(q->counter, frame);
    if (taken) q->trial_is_due = frame->time_s >= q->counter->search.next_trial_s;
    pthread_mutex_unlock(&q->reading);
    return taken;
}

static void work(queue *q) {
    gw_counter *counter = q->counter;
    gw_frame frame = {0};
    while (take_frame(q, &frame)) {
        gw_error err;
        gw_region region = gw_counter_region(counter, frame.view);
        bool ok = gw_detect(counter->detector, &frame.image, &region, counter->search.scale, 1, &frame.found,
                            &(int){0}, &err);
        pthread_mutex_lock(&q->counting);
        while (q->turn != frame.number) pthread_cond_wait(&q->turn_changed, &q->counting);
        if (!q->failed && !(ok && count_frame(counter, &frame, &err))) {
            counter->count_error = err;
            q->failed = true;
        }
        q->turn++;
        pthread_cond_broadcast(&q->turn_changed);
        pthread_mutex_unlock(&q->counting);
    }
    gw_frame_free(&frame);
}

// Until the video ends or another trial of scales is due.
static bool work_side_by_side(gw_counter *counter, int threads) {
    queue q = {counter,
               PTHREAD_MUTEX_INITIALIZER,
               PTHREAD_MUTEX_INITIALIZER,
               PTHREAD_COND_INITIALIZER,
               counter->frames_read,
               false,
               false};
#pragma omp parallel num_threads(threads)
    work(&q);
    return !q.failed;
}

static bool start_drift(gw_counter *counter, const gw_frame *first, gw_error *err) {
    if (!counter->job->def.stabilise || counter->video_state.is_still) return true;
    counter->drift = gw_drift_create(&first->small, counter->shrink, &first->found, err);
    if (!counter->drift) return false;
    if (!gw_drift_has_grip(counter->drift)) take_camera_as_fixed(counter);
    return true;
}

static bool settle_scale(gw_counter *counter, gw_frame *first, int threads, gw_error *err) {
    double first_scale = counter->search.scale;
    if (!gw_counter_scout(counter, threads, err)) return false;
    gw_region region = gw_counter_region(counter, first->view);
    return counter->search.scale == first_scale ||
           gw_detect(counter->detector, &first->image, &region, counter->search.scale, threads, &first->found,
                     &(int){0}, err);
}

void gw_counter_run(gw_counter *counter, gw_frame *first) {
    gw_frame *frame = first;
    int threads = gw_least(counter->job->threads, MAX_WORKERS);
    gw_error err;
    bool ok = prepare(counter, frame, &err);
    while (ok) {
        gw_region region = gw_counter_region(counter, frame->view);
        ok = gw_scale_try(&counter->search, counter->detector, &frame->image, &region, frame->time_s, threads,
                          &frame->found, &err) &&
             (frame->number > 0 ||
              (settle_scale(counter, frame, threads, &err) && start_drift(counter, frame, &err))) &&
             count_frame(counter, frame, &err);
        if (ok && !(work_side_by_side(counter, threads) && read_frame(counter, frame))) return;
    }
    counter->count_error = err;
}
