#include "vision/count/count.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/folder.h"
#include "base/json.h"
#include "vision/count/counter.h"

enum { SMALL_SIDE = 1280, MIN_SMALL_SIDE = 16 };

static const char SCHEME_LETTERS[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+";

// Cameras take passwords before the host, in the path and in the query, so only the host is ever shown. An
// "@" after what looks like the host may end a password with a "/" in it, and then not even that is.
static bool name_url(gw_counter *counter, const char *url, int scheme_length, gw_error *err) {
    const char *host = url + scheme_length + strlen("://"), *end = host + strcspn(host, "/?# ");
    for (const char *at = host; at < end; at++) {
        if (*at == '@') host = at + 1;
    }
    if (strchr(end, '@') || host == end)
        return gw_path_format(&counter->name, err, "the stream") &&
               gw_path_format(&counter->site, err, "stream");
    return gw_path_format(&counter->name, err, "%.*s://%.*s", scheme_length, url, (int)(end - host), host) &&
           gw_path_format(&counter->site, err, "%.*s", (int)(end - host), host);
}

static bool name_file(gw_counter *counter, const char *path, gw_error *err) {
    if (access(path, R_OK) != 0) return gw_file_fail(path, "open", err);
    const char *slash = strrchr(path, '/'), *base = slash ? slash + 1 : path, *dot = strrchr(base, '.');
    return gw_path_format(&counter->name, err, "%s", path) &&
           gw_path_format(&counter->site, err, "%.*s",
                          (int)(dot && dot > base ? (size_t)(dot - base) : strlen(base)), base);
}

static bool describe_source(gw_counter *counter, gw_video_def *video, gw_error *err) {
    const gw_count_job *job = counter->job;
    const char *source = job->source;
    if (strncasecmp(source, "file://", strlen("file://")) == 0) source += strlen("file://");
    int scheme_length = (int)strspn(source, SCHEME_LETTERS);
    *video = (gw_video_def){.source = source,
                            .name = counter->name.text,
                            .is_url = scheme_length > 0 && strncmp(source + scheme_length, "://", 3) == 0,
                            .rate_hz = job->def.rate_hz,
                            .timeout_s = job->def.timeout_s,
                            .skip_damage = job->def.skip_damage,
                            .threads = job->threads,
                            .stop = job->stop};
    return video->is_url ? name_url(counter, source, scheme_length, err) : name_file(counter, source, err);
}

static bool open_inputs(gw_counter *counter, gw_image *first, gw_error *err) {
    const gw_count_job *job = counter->job;
    gw_video_def *video = &counter->video_def;
    if (!describe_source(counter, video, err)) return false;
    const gw_media *media = counter->media = gw_media_load(err);
    counter->detector = media ? gw_detector_open(media, job->detector, &job->def, err) : NULL;
    counter->video = counter->detector ? media->video_open(video, &counter->video_state, err) : NULL;
    if (!counter->video) return false;
    gw_video_result result = media->video_read(counter->video, first, &counter->video_state, err);
    if (result == GW_VIDEO_END)
        return gw_fail(err, GW_RUN_FAILED, "%s: stopped before the first frame", video->name);
    if (result == GW_VIDEO_FAILED) return false;
    counter->width = first->width;
    counter->height = first->height;
    double shrink = fmin(ceil(fmax(first->width, first->height) / SMALL_SIDE),
                         fmin(first->width, first->height) / MIN_SMALL_SIDE);
    counter->shrink = counter->video_state.is_still ? 1 : (int)shrink;
    return gw_outlines_read(&counter->outlines, job->lanes, first->width, first->height, err);
}

static void take_bin(void *tables, const gw_bin *bin) {
    gw_count_tables_add_bin(tables, bin);
}

static bool open_outputs(gw_counter *counter, gw_error *err) {
    const gw_count_job *job = counter->job;
    counter->tracker.def = &job->def;
    counter->tally.outlines = counter->tables.outlines = &counter->outlines;
    counter->tally.take_bin = take_bin;
    counter->tally.context = &counter->tables;
    counter->tables.site = counter->site.text;
    counter->tables.start = job->start;
    counter->tables.end_s = INFINITY;
    const char *film = counter->video_state.is_still ? "annotated.jpg" : "annotated.mp4";
    return !job->out || (gw_path_join(&counter->film_path, job->out, film, err) &&
                         gw_count_tables_begin(&counter->tables, job->out, job->def.write_detections, err));
}

// NULL if nothing went wrong. Also settles how much was counted.
static const gw_error *find_failure(gw_counter *counter) {
    const gw_count_job *job = counter->job;
    const gw_video_state *state = &counter->video_state;
    counter->tables.end_s = state->end_s;
    if (counter->count_error.status != GW_OK) {
        if (!state->is_still) counter->tables.end_s = counter->tracker.time_s + 1 / job->def.rate_hz;
        return &counter->count_error;
    }
    if (job->stop && *job->stop && !state->is_live && !state->is_still)
        gw_error_set(&counter->read_error, GW_RUN_FAILED, "%s: interrupted at %.1f s", counter->name.text,
                     state->end_s);
    return counter->read_error.status == GW_OK ? NULL : &counter->read_error;
}

// The counts go first, since they matter most. The summary goes last, and says if anything else failed.
static bool finish(gw_counter *counter, json_t **summary, gw_error *err) {
    const char *out = counter->job->out;
    const gw_error *failure = find_failure(counter);
    gw_tracker_finish(&counter->tracker);
    gw_tally_finish(&counter->tally, &counter->tracker);
    gw_error late;
    bool saved = !out || gw_count_tables_commit(&counter->tables, &late);
    bool kept = saved && out;
    saved = saved && (!counter->film || counter->media->film_finish(counter->film, &late));
    if (!saved && !failure) failure = &late;
    *summary = gw_counter_summary(counter, failure, err);
    gw_path path;
    bool ok =
        *summary &&
        (!out || (gw_path_join(&path, out, "summary.json", err) && gw_json_write(path.text, *summary, err)));
    if (!failure) return ok;
    return gw_fail(err, failure->status, kept ? "%s. The counts so far are in %s" : "%s", failure->message,
                   out);
}

static void close_counter(gw_counter *counter) {
    if (counter->media) {
        counter->media->film_close(counter->film);
        counter->media->video_close(counter->video);
    }
    gw_count_tables_abandon(&counter->tables);
    gw_image_free(&counter->annotated);
    gw_tally_free(&counter->tally);
    gw_tracker_free(&counter->tracker);
    gw_drift_destroy(counter->drift);
    gw_outlines_free(&counter->outlines);
    gw_detector_close(counter->detector);
    free(counter);
}

bool gw_count(const gw_count_job *job, json_t **summary, gw_error *err) {
    *summary = NULL;
    gw_counter *counter = gw_alloc(1, sizeof *counter, err);
    if (!counter) return false;
    counter->job = job;
    gw_frame first = {0};
    gw_folder_lock lock = {0};
    bool ok = open_inputs(counter, &first.image, err) &&
              (!job->out || gw_folder_claim(&lock, job->out, false, err)) && open_outputs(counter, err);
    if (ok) gw_counter_run(counter, &first);
    if (ok && counter->tally.total.frames == 0) {
        *err = counter->count_error;
        ok = false;
    }
    ok = ok && finish(counter, summary, err);
    gw_frame_free(&first);
    close_counter(counter);
    gw_folder_release(&lock);
    return ok;
}
