#include "report/events/events.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/decimal.h"
#include "base/memory.h"

enum { STAMP_BYTES = 32 };  // the rest of a row takes fewer
enum { BLOCK_BYTES = 1 << 14, BUCKETS_PER_EVENT = 8 };

int64_t gw_tenths_of(double time_s) {
    const double rounding = 1e-6;
    return (int64_t)floor(time_s * GW_TENTHS_PER_S + rounding);
}

void gw_events_add(gw_events *events, int64_t tenths, int signal, gw_event_code code, int parameter) {
    if (code == GW_EVENT_NONE) return;
    gw_error reported_later;
    events->failed |= !gw_reserve((void *)&events->at, &events->capacity, events->count + 1, sizeof(gw_event),
                                  &reported_later);
    if (!events->failed)
        events->at[events->count++] = (gw_event){tenths, signal, (int16_t)code, (int16_t)parameter};
}

// Within a tenth, what ends comes before what begins.
static int rank_of(const gw_event *event) {
    bool begins = event->code == GW_EVENT_GREEN || event->code == GW_EVENT_OVERLAP_GREEN ||
                  event->code == GW_EVENT_WALK;
    return event->code + (begins ? INT16_MAX : 0);
}

static bool comes_before(const gw_event *a, const gw_event *b) {
    if (a->tenths != b->tenths) return a->tenths < b->tenths;
    if (a->signal != b->signal) return a->signal < b->signal;
    return a->code != b->code ? rank_of(a) < rank_of(b) : a->parameter < b->parameter;
}

// Runs of the events' order, by their tenths and then their signals.
typedef struct buckets {
    int64_t first_tenths;
    int signal_count, shift;
    size_t count;
} buckets;

static size_t bucket_of(const buckets *all, int64_t tenths, int signal) {
    return (size_t)((tenths - all->first_tenths) * all->signal_count + signal) >> all->shift;
}

static buckets buckets_for(const gw_events *events) {
    buckets all = {.first_tenths = INT64_MAX};
    int64_t last_tenths = INT64_MIN;
    for (const gw_event *event = events->at; event < events->at + events->count; event++) {
        all.first_tenths = event->tenths < all.first_tenths ? event->tenths : all.first_tenths;
        last_tenths = event->tenths > last_tenths ? event->tenths : last_tenths;
        all.signal_count = event->signal >= all.signal_count ? event->signal + 1 : all.signal_count;
    }
    while (bucket_of(&all, last_tenths + 1, 0) > BUCKETS_PER_EVENT * events->count) all.shift++;
    all.count = bucket_of(&all, last_tenths + 1, 0) + 1;
    return all;
}

// Into `sorted`. A step's events span few tenths, so buckets leave next to nothing for insertion to do.
static bool sort(gw_events *events, gw_error *err) {
    buckets all = buckets_for(events);
    if (!gw_reserve(&events->sorted, &events->sorted_capacity, events->count, sizeof(gw_event), err) ||
        !gw_reserve(&events->starts, &events->start_capacity, all.count + 1, sizeof(int), err))
        return false;
    const gw_event *end = events->at + events->count;
    gw_event *sorted = events->sorted;
    int *starts = memset(events->starts, 0, (all.count + 1) * sizeof(int));
    for (const gw_event *event = events->at; event < end; event++)
        starts[bucket_of(&all, event->tenths, event->signal) + 1]++;
    for (size_t i = 1; i < all.count; i++) starts[i] += starts[i - 1];
    for (const gw_event *event = events->at; event < end; event++)
        sorted[starts[bucket_of(&all, event->tenths, event->signal)]++] = *event;
    for (size_t i = 1; i < events->count; i++) {
        gw_event event = sorted[i];
        size_t at = i;
        for (; at > 0 && comes_before(&event, &sorted[at - 1]); at--) sorted[at] = sorted[at - 1];
        sorted[at] = event;
    }
    return true;
}

static char *put_field(char *at, int number, char mark) {
    at = gw_write_decimal(at, number, 0);
    *at = mark;
    return at + 1;
}

static bool write_rows(const gw_event *events, size_t count, int64_t start_s, gw_file_writer *file,
                       gw_error *err) {
    char block[BLOCK_BYTES + 3 * STAMP_BYTES], *end = block, stamp[STAMP_BYTES] = "";
    time_t stamp_s = 0;
    size_t stamp_bytes = 0;
    for (const gw_event *event = events; event < events + count; event++) {
        time_t clock_s = (time_t)(start_s + event->tenths / GW_TENTHS_PER_S);
        struct tm parts;
        if (event == events || clock_s != stamp_s)
            stamp_bytes = strftime(stamp, sizeof stamp, "%Y-%m-%d %H:%M:%S.", gmtime_r(&clock_s, &parts));
        stamp_s = clock_s;
        memcpy(end, stamp, sizeof stamp);
        end = put_field(end + stamp_bytes, (int)(event->tenths % GW_TENTHS_PER_S), ',');
        end = put_field(put_field(end, gw_device_id(event->signal), ','), event->code, ',');
        end = put_field(end, event->parameter, '\n');
        if (end < block + BLOCK_BYTES) continue;
        if (!gw_file_append(file, block, end - block, err)) return false;
        end = block;
    }
    return gw_file_append(file, block, end - block, err);
}

bool gw_events_write(gw_events *events, int64_t until_tenths, int64_t start_s, gw_file_writer *file,
                     gw_error *err) {
    if (events->failed) return gw_fail(err, GW_NO_MEMORY, "out of memory for the event log");
    if (events->count == 0) return true;
    if (!sort(events, err)) return false;
    size_t due = events->count;
    while (due > 0 && events->sorted[due - 1].tenths >= until_tenths) due--;
    events->written += (int64_t)due;
    events->count -= due;
    memcpy(events->at, events->sorted + due, events->count * sizeof *events->at);
    return write_rows(events->sorted, due, start_s, file, err);
}

void gw_events_free(gw_events *events) {
    free(events->at);
    free(events->sorted);
    free(events->starts);
}
