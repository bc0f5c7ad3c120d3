#include "traffic/sumo/trip_log.h"

#include <expat.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "traffic/sumo/options.h"

struct gw_outside_trip {
    double wait_s;
    bool has_own_route;
};

static const char *attribute(const char **attributes, const char *name) {
    for (; *attributes; attributes += 2) {
        if (strcmp(attributes[0], name) == 0) return attributes[1];
    }
    return "";
}

static double seconds(gw_trip_log *log, const char **attributes, const char *name) {
    const char *text = attribute(attributes, name);
    char *end;
    double value = strtod(text, &end);
    if (end > text && !*end && fabs(value) < 1e15) return value;
    gw_error_set(log->err, GW_RUN_FAILED, "SUMO recorded a trip whose %s is \"%s\"", name, text);
    log->failed = true;
    return 0;
}

static void add_outside(gw_trip_log *log, double wait_s, const char *devices) {
    if (wait_s <= 0) return;  // due only now
    log->failed |= !gw_reserve((void *)&log->outside, &log->outside_capacity, log->outside_count + 1,
                               sizeof *log->outside, log->err);
    if (!log->failed)
        log->outside[log->outside_count++] = (struct gw_outside_trip){wait_s, !strstr(devices, "routing_")};
}

static void tell_listener(gw_trip_log *log, const char **attributes, double entry_s, double wait_s) {
    gw_trip_record trip = {
        .vehicle = attribute(attributes, "id"), .entry_wait_s = wait_s, .entered_s = entry_s};
    if (entry_s >= 0) {
        trip.travel_s = seconds(log, attributes, "duration");
        trip.finished = seconds(log, attributes, "arrival") >= 0;
        trip.waiting_s = seconds(log, attributes, "waitingTime");
        trip.stops = (int)fmin(seconds(log, attributes, "waitingCount"), INT_MAX);
    }
    if (entry_s >= 0 || wait_s > 0) log->listener.on_trip(log->listener.context, &trip);
}

static void read_element(void *context, const char *name, const char **attributes) {
    gw_trip_log *log = context;
    if (strcmp(name, "tripinfo") != 0) return;
    double entry_s = seconds(log, attributes, "depart"), wait_s = seconds(log, attributes, "departDelay");
    if (log->listener.on_trip) tell_listener(log, attributes, entry_s, wait_s);
    if (entry_s < 0) {
        add_outside(log, wait_s, attribute(attributes, "devices"));
        return;
    }
    double travel_s = seconds(log, attributes, "duration"), loss_s = seconds(log, attributes, "timeLoss");
    gw_trip_sums *sums = &log->sums;
    sums->entered++;
    sums->trip_s += wait_s + travel_s;
    sums->delay_s += wait_s + loss_s;
    if (entry_s >= sums->last_entry_s) {
        double tied_due_s = entry_s == sums->last_entry_s ? sums->last_entry_due_s : 0;
        sums->last_entry_due_s = fmax(tied_due_s, entry_s - wait_s);
        sums->last_entry_s = entry_s;
    }
    if (seconds(log, attributes, "arrival") < 0) return;
    sums->finished++;
    sums->finished_travel_s += travel_s;
    if (log->on_finish) log->on_finish(log->context, attribute(attributes, "id"), loss_s);
}

bool gw_trip_log_open(gw_trip_log *log, const char *folder, gw_error *err) {
    gw_trip_log_close(log);
    log->parser = XML_ParserCreate(NULL);
    if (!log->parser) return gw_fail(err, GW_NO_MEMORY, "out of memory");
    XML_SetUserData(log->parser, log);
    XML_SetStartElementHandler(log->parser, read_element);
    return gw_path_join(&log->path, folder, GW_SUMO_TRIPS_FILE, err);
}

void gw_trip_log_close(gw_trip_log *log) {
    XML_ParserFree(log->parser);
    free(log->outside);
    *log = (gw_trip_log){
        .sums = log->sums, .on_finish = log->on_finish, .context = log->context, .listener = log->listener};
}

static bool parse(gw_trip_log *log, const char *bytes, size_t length, bool is_last, gw_error *err) {
    log->err = err;
    log->read_bytes += length;
    if (XML_Parse(log->parser, bytes, (int)length, is_last) == XML_STATUS_OK) return !log->failed;
    return gw_fail(err, GW_IO_FAILED, "%s: SUMO's record of trips is broken (%s); is the disk full?",
                   log->path.text, XML_ErrorString(XML_GetErrorCode(log->parser)));
}

bool gw_trip_log_read(gw_trip_log *log, bool to_end, gw_error *err) {
    int file = open(log->path.text, O_RDONLY | O_CLOEXEC);
    if (file < 0) return gw_file_fail(log->path.text, "read", err);
    char bytes[1 << 16];
    bool ok = true;
    for (ssize_t length = 1; ok && length > 0;) {
        length = pread(file, bytes, sizeof bytes, (off_t)log->read_bytes);
        ok = length < 0 ? gw_file_fail(log->path.text, "read", err)
                        : parse(log, bytes, (size_t)length, to_end && length == 0, err);
    }
    close(file);
    return ok;
}

static double mean(double sum, int count) {
    return count > 0 ? sum / count : 0;
}

gw_trip_totals gw_trip_log_totals(const gw_trip_log *log, double end_s) {
    const gw_trip_sums *sums = &log->sums;
    double outside_s = 0, late_s = 0;
    int due = sums->entered + (int)log->outside_count, late = 0;
    for (size_t i = 0; i < log->outside_count; i++) {
        struct gw_outside_trip trip = log->outside[i];
        outside_s += trip.wait_s;
        if (!trip.has_own_route || end_s - trip.wait_s <= sums->last_entry_due_s) continue;
        late_s += trip.wait_s;
        late++;
    }
    return (gw_trip_totals){.counts = {due, sums->entered, sums->finished},
                            .trip_time_s = mean(sums->trip_s + outside_s, due),
                            .delay_s = mean(sums->delay_s + outside_s, due),
                            .resco_delay_s = mean(sums->delay_s + late_s, sums->entered + late),
                            .finished_travel_s = mean(sums->finished_travel_s, sums->finished)};
}
