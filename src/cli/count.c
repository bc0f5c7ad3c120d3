#include "vision/count/count.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "cli/commands.h"
#include "cli/print.h"
#include "report/lane_counts.h"

static atomic_bool interrupted;

static void on_interrupt(int signal_number) {
    (void)signal_number;
    interrupted = true;
}

// The first signal ends the count in good order; a second ends the program.
static void catch_interrupts(void) {
    struct sigaction action = {.sa_handler = on_interrupt, .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
    (void)sigaction(SIGINT, &action, NULL);
    (void)sigaction(SIGTERM, &action, NULL);
}

static bool read_rate(double *rate_hz, const char *text, gw_error *err) {
    char *end;
    *rate_hz = strtod(text, &end);
    return (!*end && *rate_hz >= GW_MIN_RATE_HZ && *rate_hz <= GW_MAX_RATE_HZ) ||
           gw_fail(err, GW_BAD_USAGE, "--rate must be a number from %g to %g, not \"%s\"", GW_MIN_RATE_HZ,
                   GW_MAX_RATE_HZ, text);
}

static bool read_start(time_t *start, const char *text, gw_error *err) {
    static const char *const formats[] = {"%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M",
                                          "%Y-%m-%d %H:%M"};
    for (size_t i = 0; i < GW_COUNT(formats); i++) {
        struct tm parts = {0};
        const char *end = strptime(text, formats[i], &parts);
        int day = parts.tm_mday;
        *start = timegm(&parts);
        if (end && !*end && parts.tm_mday == day && parts.tm_year >= 0) return true;
    }
    return gw_fail(err, GW_BAD_USAGE,
                   "--start must be a date and time such as 2026-03-04T07:15:00, not \"%s\"", text);
}

static bool show(json_t *summary, bool as_json, gw_error *err) {
    if (as_json) return gw_print_json(summary, err);
    gw_text text = {0};
    gw_lane_counts_text(&text, summary);
    json_decref(summary);
    return gw_print_text(&text, err);
}

static bool count(const gw_job *job, gw_error *err) {
    if (job->operand_count != 1)
        return gw_fail(err, GW_BAD_USAGE, "count takes one video, picture or stream URL");
    if (!job->detector)
        return gw_fail(err, GW_BAD_USAGE,
                       "--detector is missing; `greenwise count --help` says how to get one");
    time_t start;
    gw_progress_printer printer = {0};
    gw_count_job counting = {.source = job->operands[0],
                             .detector = job->detector,
                             .lanes = job->lanes,
                             .out = job->out,
                             .start = job->start ? &start : NULL,
                             .def = gw_default_count_def(),
                             .threads = job->threads,
                             .stop = &interrupted,
                             .progress = gw_progress_to_stderr(&printer)};
    if (!gw_settings_read(&counting.def, gw_count_settings, job->config, GW_COUNT_SECTION, err) ||
        (job->rate && !read_rate(&counting.def.rate_hz, job->rate, err)) ||
        (job->start && !read_start(&start, job->start, err))) {
        return false;
    }
    catch_interrupts();
    json_t *summary;
    bool ok = gw_count(&counting, &summary, err);
    gw_progress_printer_finish(&printer);
    gw_error second;  // the count's own failure is the one to report
    return summary && show(summary, job->json, ok ? err : &second) && ok;
}

const gw_command gw_count_command = {
    .name = "count",
    .summary = "count the vehicles in a video, stream or picture, by lane and by turn",
    .usage = "count VIDEO --detector FILE.onnx [options]",
    .details =
        "The detector is yours. For overhead views, this makes one (AGPL-3.0) with Ultralytics' package:\n"
        "  yolo export model=yolo11n-obb.pt format=onnx\n\n"
        "Draw lanes on the first frame with LabelMe. Label each entry with its direction of travel and its\n"
        "place from the left, as in \"NB 1\", and each exit as in \"NB exit\". Ctrl-C ends a stream.\n\n"
        "Example:\n"
        "  greenwise count drone.mp4 --detector yolo11n-obb.onnx --lanes lanes.json --out counted\n",
    .takes = GW_TAKES_VIDEO,
    .run = count,
};
