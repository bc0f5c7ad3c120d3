#include "report/events/log.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "report/events/intervals.h"
#include "report/events/tables.h"
#include "scenario/counts/stamp.h"

static const char USUAL_DATE[] = "2026-01-05", USUAL_TIME[] = "07:00";

enum { EVENTS, DETECTORS, PHASES, FILE_COUNT };
static const char *const file_names[FILE_COUNT] = {"events.csv", "detectors.csv", "phases.csv"};

typedef struct events_def {
    bool write;
    char start[64];
    double presence_m, advance_m;
} events_def;

const gw_setting gw_events_settings[] = {
    GW_BOOL_SETTING(events_def, write),
    GW_TEXT_SETTING(events_def, start),
    GW_REAL_SETTING(events_def, presence_m, 1, 100),
    GW_REAL_SETTING(events_def, advance_m, 10, 500),
    {0},
};

struct gw_event_log {
    events_def def;
    int64_t start_s;  // after 1970
    const gw_layout *layout;
    gw_termination usual_termination;
    gw_step_listener listener;
    gw_file_writer files[FILE_COUNT];
    gw_events events;
    gw_loops *loops;
    gw_heads *heads;  // these three are [signal_count]
    gw_intervals *intervals;
    gw_signal_totals *totals;
};

// ---- Starting ----

// What the setting leaves out comes from the scenario, if that knows.
static bool settle_start(gw_event_log *log, const gw_scenario *scenario, gw_error *err) {
    const gw_intersection *counted = scenario->intersection;
    const char *sources[] = {USUAL_DATE, scenario->sumo ? "" : USUAL_TIME, counted ? counted->date : "",
                             counted ? counted->start : "", log->def.start};
    int days = 0;
    int64_t time_s = scenario->sumo ? llround(scenario->sumo->begin_s) : 0;
    for (size_t i = 0; i < GW_COUNT(sources); i++) {
        gw_stamp stamp;
        if (!*sources[i]) continue;
        bool ok = gw_stamp_read(&stamp, sources[i], NULL, false) && stamp.end_s < 0 &&
                  !stamp.date.order_mark && (stamp.date.year == 0 || gw_date_days(stamp.date, false, &days));
        if (ok && stamp.time_s >= 0) time_s = stamp.time_s;
        if (ok || sources[i] != log->def.start) continue;
        return gw_fail(err, GW_BAD_INPUT,
                       GW_EVENTS_SECTION ".start: write a date and time as \"%s %s\", year first", USUAL_DATE,
                       USUAL_TIME);
    }
    log->start_s = (int64_t)days * GW_DAY_S + time_s;
    (void)snprintf(log->def.start, sizeof log->def.start, "%s", gw_clock_text_of(log->start_s, true).both);
    return true;
}

static bool equip_signals(gw_event_log *log, gw_error *err) {
    const gw_layout *layout = log->layout;
    size_t signals = (size_t)layout->signal_count;
    log->heads = gw_alloc(signals, sizeof *log->heads, err);
    log->intervals = gw_alloc(signals, sizeof *log->intervals, err);
    log->totals = gw_alloc(signals, sizeof *log->totals, err);
    if (!log->heads || !log->intervals || !log->totals) return false;
    for (int s = 0; s < layout->signal_count; s++) {
        gw_heads_find(&log->heads[s], &layout->signals[s], layout->network);
        log->intervals[s].termination = log->usual_termination;
    }
    log->loops = gw_loops_create(layout, log->heads, log->def.presence_m, log->def.advance_m, err);
    return log->loops != NULL;
}

static bool begin_files(gw_event_log *log, const char *folder, gw_error *err) {
    for (int i = 0; i < FILE_COUNT; i++) {
        gw_path path;
        if (!gw_path_join(&path, folder, file_names[i], err) ||
            !gw_file_begin(&log->files[i], path.text, err))
            return false;
    }
    gw_detector_table_write(log->files[DETECTORS].stream, log->layout, log->loops);
    gw_phase_table_write(log->files[PHASES].stream, log->layout, log->heads);
    return gw_file_append(&log->files[EVENTS], GW_EVENTS_HEADER, strlen(GW_EVENTS_HEADER), err);
}

// A SUMO program may be actuated, and does not say why it ends a green.
static bool is_pretimed(const gw_controller_kind *kind, const gw_scenario *scenario) {
    return kind->pretimed || (kind->follows_plan && !scenario->sumo);
}

bool gw_event_log_create(gw_event_log **log, const gw_study *study, const char *folder, gw_error *err) {
    const gw_scenario *scenario = study->sites[0].scenario;
    events_def def = {.write = true, .presence_m = 20, .advance_m = 120};
    *log = NULL;
    if (!gw_settings_read(&def, gw_events_settings, study->def.config, GW_EVENTS_SECTION, err)) return false;
    if (!def.write) return true;
    gw_event_log *made = gw_alloc(1, sizeof *made, err);
    if (!made) return false;
    made->def = def;
    made->layout = study->sites[0].layout;
    made->usual_termination =
        is_pretimed(study->runs->kind, scenario) ? GW_FORCE_OFF : GW_TERMINATION_UNSTATED;
    if (settle_start(made, scenario, err) && equip_signals(made, err) && begin_files(made, folder, err)) {
        *log = made;
        return true;
    }
    gw_event_log_destroy(made);
    return false;
}

void gw_event_log_destroy(gw_event_log *log) {
    if (!log) return;
    for (int i = 0; i < FILE_COUNT; i++) gw_file_abandon(&log->files[i]);
    gw_loops_destroy(log->loops);
    gw_events_free(&log->events);
    free(log->heads);
    free(log->intervals);
    free(log->totals);
    free(log);
}

// ---- Listening ----

static bool on_step(void *context, const gw_step_record *record, gw_error *err) {
    gw_event_log *log = context;
    for (int s = 0; s < log->layout->signal_count; s++)
        gw_intervals_follow(&log->intervals[s], &log->heads[s], record, s, &log->events);
    gw_totals_follow(log->totals, log->heads, record);
    return gw_loops_follow(log->loops, record, &log->events, err) &&
           gw_events_write(&log->events, gw_tenths_of(record->time_s + log->layout->step_s) - 1, log->start_s,
                           &log->files[EVENTS], err);
}

void gw_event_log_listen(gw_event_log *log, gw_episode_listener *listener) {
    log->listener = (gw_step_listener){
        .on_step = on_step, .context = log, .glances = true, .next = listener->step_listener};
    listener->step_listener = &log->listener;
}

void gw_event_log_note(gw_event_log *log, const gw_decision_record *record) {
    gw_termination stated = record->decision->termination;
    log->intervals[record->signal].termination =
        stated != GW_TERMINATION_UNSTATED ? stated : log->usual_termination;
}

// ---- Ending ----

static json_t *summary_json(const gw_event_log *log) {
    return json_pack("{si sI so}", "version", GW_EVENT_LOG_VERSION, "rows", (json_int_t)log->events.written,
                     "devices", gw_devices_json(log->layout, log->heads, log->loops, log->totals));
}

bool gw_event_log_commit(gw_event_log *log, json_t *summary, gw_error *err) {
    bool ok = gw_events_write(&log->events, INT64_MAX, log->start_s, &log->files[EVENTS], err) &&
              gw_json_set(summary, GW_EVENTS_SECTION, summary_json(log), err) &&
              gw_json_set(json_object_get(summary, "settings"), GW_EVENTS_SECTION,
                          gw_settings_json(&log->def, gw_events_settings), err);
    for (int i = 0; ok && i < FILE_COUNT; i++) ok = gw_file_commit(&log->files[i], err);
    return ok;
}

void gw_event_log_withdraw(gw_event_log *log) {
    for (int i = 0; i < FILE_COUNT; i++) (void)remove(log->files[i].path.text);
}
