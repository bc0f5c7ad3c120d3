// SUMO records its own trips. The built-in simulator's vehicles are followed here, step by step.
#include "report/trip_table.h"

#include <stdlib.h>
#include <string.h>

#include "base/csv.h"
#include "base/file.h"
#include "traffic/roll.h"

static const char HEADER[] = "vehicle,due_s,entered_s,finished_s,trip_time_s,travel_time_s,waiting_s,stops\n";

typedef struct followed {
    gw_trip trip;
    int first_step, last_step;  // after which it was in the network, or GW_NONE
    int stopped_steps, stops;
    bool stopped;
} followed;

struct gw_trip_table {
    const gw_scenario *scenario;
    gw_file_writer file;
    gw_step_listener listener;
    int steps;
    followed *vehicles;  // [vehicle_count] by id
    size_t vehicle_count, vehicle_capacity;
};

static void write_row(void *context, const gw_trip_record *trip) {
    const gw_trip_table *table = context;
    FILE *stream = table->file.stream;
    bool entered = trip->entered_s >= 0;
    double begin_s = table->scenario->sumo ? table->scenario->sumo->begin_s : 0;
    double outside_until_s = entered ? trip->entered_s - begin_s : table->steps * table->scenario->step_s;
    gw_csv_put_text(stream, trip->vehicle);
    (void)fprintf(stream, ",%.10g,", outside_until_s - trip->entry_wait_s);
    if (entered) (void)fprintf(stream, "%.10g", outside_until_s);
    (void)fputc(',', stream);
    if (trip->finished) (void)fprintf(stream, "%.10g", outside_until_s + trip->travel_s);
    (void)fprintf(stream, ",%.10g,%.10g,%.10g,%d\n", trip->entry_wait_s + trip->travel_s, trip->travel_s,
                  trip->waiting_s, trip->stops);
}

// ---- The built-in simulator ----

static void follow(followed *own, const gw_vehicle *vehicle, int step) {
    if (own->first_step == GW_NONE) own->first_step = step;
    own->last_step = step;
    bool stopped = vehicle->stop_step != GW_NONE;
    own->stops += stopped & !own->stopped;
    own->stopped_steps += stopped;
    own->stopped = stopped;
}

static bool on_step(void *context, const gw_step_record *record, gw_error *err) {
    gw_trip_table *table = context;
    table->steps = record->step + 1;
    if (table->scenario->sumo) return true;
    const gw_traffic *traffic = record->traffic;
    size_t due = (size_t)gw_traffic_counts(traffic).due;
    if (!gw_reserve(&table->vehicles, &table->vehicle_capacity, due + 1, sizeof *table->vehicles, err))
        return false;
    for (size_t id = table->vehicle_count; id < due; id++)
        table->vehicles[id] = (followed){.trip = gw_traffic_trip(traffic, (int)id), .first_step = GW_NONE};
    table->vehicle_count = due;
    for (gw_roll roll = {0}; gw_roll_call(&roll, traffic, table->scenario->network);) {
        for (int i = 0; i < roll.count; i++)
            follow(&table->vehicles[roll.at[i].vehicle->id], roll.at[i].vehicle, record->step);
    }
    return true;
}

// A step counts as at its start, both for the trips that begin in it and for those that end.
static void write_followed(gw_trip_table *table, const followed *own) {
    double step_s = table->scenario->step_s;
    bool entered = own->first_step != GW_NONE;
    int first_step = entered ? own->first_step : table->steps;
    char name[48];
    (void)snprintf(name, sizeof name, "flow_%d_%d", own->trip.flow, own->trip.serial);
    write_row(table, &(gw_trip_record){.vehicle = name,
                                       .entry_wait_s = (first_step - own->trip.due_step) * step_s,
                                       .entered_s = entered ? first_step * step_s : -1,
                                       .travel_s = entered ? (own->last_step + 1 - first_step) * step_s : 0,
                                       .finished = entered && own->last_step + 1 < table->steps,
                                       .waiting_s = own->stopped_steps * step_s,
                                       .stops = own->stops});
}

// ---- The file ----

gw_trip_table *gw_trip_table_create(const gw_study *study, const char *folder, gw_error *err) {
    gw_trip_table *table = gw_alloc(1, sizeof *table, err);
    if (!table) return NULL;
    table->scenario = study->sites[0].scenario;
    gw_path path;
    if (gw_path_join(&path, folder, "trips.csv", err) && gw_file_begin(&table->file, path.text, err) &&
        gw_file_append(&table->file, HEADER, strlen(HEADER), err))
        return table;
    gw_trip_table_destroy(table);
    return NULL;
}

void gw_trip_table_destroy(gw_trip_table *table) {
    if (!table) return;
    gw_file_abandon(&table->file);
    free(table->vehicles);
    free(table);
}

void gw_trip_table_listen(gw_trip_table *table, gw_episode_listener *listener) {
    table->listener = (gw_step_listener){.on_step = on_step,
                                         .context = table,
                                         .sumo_trips = {write_row, table},
                                         .next = listener->step_listener};
    listener->step_listener = &table->listener;
}

bool gw_trip_table_commit(gw_trip_table *table, gw_error *err) {
    for (size_t id = 0; id < table->vehicle_count; id++) write_followed(table, &table->vehicles[id]);
    return gw_file_commit(&table->file, err);
}

void gw_trip_table_withdraw(gw_trip_table *table) {
    (void)remove(table->file.path.text);
}
