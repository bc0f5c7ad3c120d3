// Follows the file in which SUMO records each trip as it ends, and the rest as it exits.
#ifndef GW_TRAFFIC_SUMO_TRIP_LOG_H
#define GW_TRAFFIC_SUMO_TRIP_LOG_H

#include "base/file.h"
#include "traffic/traffic.h"

// Over the trips that entered. A plain value.
typedef struct gw_trip_sums {
    int entered, finished;
    double trip_s, delay_s, finished_travel_s;
    double last_entry_s, last_entry_due_s;  // on SUMO's clock
} gw_trip_sums;

typedef struct gw_trip_log {
    gw_trip_sums sums;
    void (*on_finish)(void *context, const char *vehicle, double time_loss_s);  // may be NULL
    void *context;
    gw_trip_listener listener;

    gw_path path;
    size_t read_bytes;
    struct XML_ParserStruct *parser;
    struct gw_outside_trip *outside;  // [outside_count] that never entered
    size_t outside_count, outside_capacity;
    gw_error *err;
    bool failed;
} gw_trip_log;

// Begins a new file, keeping the sums and the listener. The file need not be there yet.
bool gw_trip_log_open(gw_trip_log *log, const char *folder, gw_error *err);
void gw_trip_log_close(gw_trip_log *log);

// Takes in what has been written since the last read. With `to_end`, the file must be complete.
bool gw_trip_log_read(gw_trip_log *log, bool to_end, gw_error *err);

// Of a complete file, written at end_s on SUMO's clock. It knows nothing of max_wait_s and teleports.
gw_trip_totals gw_trip_log_totals(const gw_trip_log *log, double end_s);

#endif
