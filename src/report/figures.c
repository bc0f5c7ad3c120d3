#include "report/figures.h"

#include <math.h>
#include <string.h>

#define FIELD(name)                                                                                          \
    offsetof(gw_metrics, name),                                                                              \
        _Generic((gw_metrics){0}.name, double: GW_FIGURE_REAL, int: GW_FIGURE_INT, int64_t: GW_FIGURE_INT64)

const gw_figure gw_figures[] = {
    {NULL, "trip_time_s", "Trip time (s)", "trip s", FIELD(trip_time_s)},
    {NULL, "delay_s", "Delay (s)", "delay s", FIELD(delay_s)},
    {NULL, "att_s", "ATT (s)", "ATT s", FIELD(att_s)},
    {NULL, "queue", "Queue (vehicles)", "queue", FIELD(queue)},
    {NULL, "awt_s", "AWT (s)", "AWT s", FIELD(awt_s)},
    {NULL, "max_wait_s", "Longest wait (s)", "max wait s", FIELD(max_wait_s)},
    {"libsignal", "travel_time_s", "LibSignal's travel time (s)", "travel time s",
     FIELD(libsignal.travel_time_s)},
    {"libsignal", "queue", "  queue", "queue", FIELD(libsignal.queue)},
    {"libsignal", "delay", "  delay", "delay", FIELD(libsignal.delay)},
    {"libsignal", "throughput", "  throughput", "throughput", FIELD(libsignal.throughput)},
    {"resco", "delay_s", "RESCO's delay (s)", "delay s", FIELD(resco.delay_s)},
    {"vehicles", "due", "Vehicles due", NULL, FIELD(vehicles.due)},
    {"vehicles", "entered", "  entered", NULL, FIELD(vehicles.entered)},
    {"vehicles", "finished", "  finished", "finished", FIELD(vehicles.finished)},
    {"vehicles", "teleports", "Teleports", NULL, FIELD(teleports)},
    {NULL, "decisions", "Decisions", NULL, FIELD(decisions)},
    {"safety", "overrides", "  overruled by the guard", NULL, FIELD(safety.overrides)},
    {"safety", "fallbacks", "  left to the fallback", NULL, FIELD(safety.fallbacks)},
    {"safety", "violations", "Safety violations", "unsafe", FIELD(safety.violations)},
    {"language", "decisions", "Answers", NULL, FIELD(language.decisions)},
    {"language", "valid", "  valid", NULL, FIELD(language.valid)},
    {"language", "faithful", "  checked and faithful", NULL, FIELD(language.faithful)},
    {"language", "confidence", "  mean confidence", NULL, FIELD(language.confidence)},
    {0},
};

bool gw_figure_applies(const gw_figure *figure, const gw_run *run) {
    if (figure->offset == offsetof(gw_metrics, language.confidence)) return run->metrics.language.sampled > 0;
    if (figure->offset == offsetof(gw_metrics, teleports)) return run->metrics.on_sumo;
    const char *group = figure->group ? figure->group : "";
    if (strcmp(group, "libsignal") == 0) return run->metrics.conventions == GW_CONVENTIONS_LIBSIGNAL;
    if (strcmp(group, "resco") == 0) return run->metrics.conventions == GW_CONVENTIONS_RESCO;
    return run->uses_language || strcmp(group, "language") != 0;
}

bool gw_figure_is_benchmarks(const gw_figure *figure) {
    return figure->offset >= offsetof(gw_metrics, libsignal);
}

double gw_figure_value(const gw_figure *figure, const gw_run *run) {
    const void *field = (const char *)&run->metrics + figure->offset;
    if (figure->type == GW_FIGURE_REAL) return *(const double *)field;
    return figure->type == GW_FIGURE_INT ? *(const int *)field : (double)*(const int64_t *)field;
}

double gw_figure_mean(const gw_figure *figure, const gw_run *runs, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++) sum += gw_figure_value(figure, &runs[i]);
    return sum / count;
}

double gw_figure_change(const gw_figure *figure, const gw_run *runs, const gw_run *baseline, int count) {
    double base = gw_figure_mean(figure, baseline, count);
    return base == 0 ? NAN : gw_figure_mean(figure, runs, count) / base - 1;
}
