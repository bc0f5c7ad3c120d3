#include "episode/sensors.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "episode/coverage.h"
#include "episode/loop.h"
#include "episode/reading.h"
#include "signal/reach.h"
#include "traffic/backend.h"

static const uint64_t MISS_STREAM = 0x6d697373;
static const double TURN_LANE_SHARE = 1.0 / 3;  // of the traffic assumed on a through lane

// A lane or link that some detector may see.
typedef struct piece {
    int index;   // in the network's lanes, then links
    int camera;  // the junction that draws its misses
    gw_watch watch;
} piece;

struct gw_sensors {
    gw_traffic seen;
    const gw_layout *layout;
    gw_sensing sensing;
    double range_m;  // infinite if it has no limit
    int delay_steps, failure_step;
    int piece_count, reading_count;
    piece *pieces;
    int *places;  // [the network's lane_count + link_count] in `pieces`, or GW_NONE

    // Only while they are read.
    const gw_traffic *truth;
    gw_set *on;  // [signal_count] the lanes whose loops have a vehicle over them

    // The state, which a copy carries over.
    uint64_t miss_seed;
    gw_failed_lanes *failed;  // [signal_count] from failure_step on
    gw_stand_in *stand_ins;   // [the layout's lane_count]
    gw_loop *loops;           // likewise
    gw_reading *readings;     // [reading_count] a ring: that of a step is due delay_steps later
    gw_arena arena;
};

// ---- As traffic ----

static gw_reading *reading_of(const gw_sensors *sensors, int steps) {
    return &sensors->readings[(steps + sensors->reading_count) % sensors->reading_count];
}

static const gw_reading *due_reading(const gw_sensors *sensors) {
    return reading_of(sensors, sensors->seen.steps - sensors->delay_steps);
}

static gw_vehicles on_piece(const gw_traffic *seen, int index) {
    const gw_sensors *sensors = (const gw_sensors *)seen;
    const gw_reading *reading = due_reading(sensors);
    int place = sensors->places[index];
    return place == GW_NONE ? (gw_vehicles){.at = reading->vehicles} : gw_reading_vehicles(reading, place);
}

static gw_lane_events lane_events(const gw_traffic *seen) {
    const gw_reading *reading = due_reading((const gw_sensors *)seen);
    return (gw_lane_events){reading->events, (int)reading->event_count};
}

static const gw_traffic_backend as_traffic = {.on_piece = on_piece, .lane_events = lane_events};

const gw_traffic *gw_sensors_traffic(const gw_sensors *sensors) {
    return &sensors->seen;
}

// ---- Setting up ----

// Links count only behind a signal's lanes. With no limit on the range, so do lanes that lead to no signal.
static bool list_pieces(gw_sensors *sensors, gw_error *err) {
    const gw_network *network = sensors->layout->network;
    size_t count = (size_t)network->lane_count + (size_t)network->link_count;
    gw_watch *watches = gw_alloc(count, sizeof *watches, err);
    sensors->places = gw_arena_alloc(&sensors->arena, count, sizeof(int), err);
    sensors->pieces = gw_arena_alloc(&sensors->arena, count, sizeof(piece), err);
    bool ok = watches && !sensors->arena.failed,
         everywhere = isinf(sensors->range_m) && !sensors->sensing.presence;
    if (ok) gw_find_watches(watches, sensors->layout);
    for (int i = 0; ok && i < (int)count; i++) {
        sensors->places[i] = GW_NONE;
        if (watches[i].signal == GW_NONE && (i >= network->lane_count || !everywhere)) continue;
        int camera = watches[i].signal != GW_NONE
                         ? sensors->layout->signals[watches[i].signal].network_junction
                         : network->roads[network->lanes[i].road].to_junction;
        sensors->places[i] = sensors->piece_count;
        sensors->pieces[sensors->piece_count++] = (piece){i, camera, watches[i]};
    }
    free(watches);
    return ok;
}

gw_sensors *gw_sensors_create(const gw_layout *layout, const gw_sensing *sensing, gw_error *err) {
    gw_sensors *sensors = gw_alloc(1, sizeof *sensors, err);
    if (!sensors) return NULL;
    *sensors = (gw_sensors){.seen = {&as_traffic, layout->network->lane_count, 0, layout->step_s},
                            .layout = layout,
                            .sensing = *sensing,
                            .range_m = sensing->range_m > 0 ? sensing->range_m : INFINITY,
                            .delay_steps = gw_steps_covering(sensing->delay_s, layout->step_s),
                            .failure_step = gw_steps_covering(sensing->failed_from_s, layout->step_s)};
    gw_arena *arena = &sensors->arena;
    sensors->on = gw_arena_alloc(arena, (size_t)layout->signal_count, sizeof(gw_set), err);
    sensors->failed = gw_arena_alloc(arena, (size_t)layout->signal_count, sizeof(gw_failed_lanes), err);
    sensors->stand_ins = gw_arena_alloc(arena, (size_t)layout->lane_count, sizeof(gw_stand_in), err);
    sensors->loops = gw_arena_alloc(arena, (size_t)layout->lane_count, sizeof(gw_loop), err);
    int readings = sensors->delay_steps + 2;  // a reading is made from the one before it
    sensors->readings = gw_arena_alloc(arena, (size_t)readings, sizeof(gw_reading), err);
    bool ok = list_pieces(sensors, err);
    while (ok && sensors->reading_count < readings)
        ok = gw_reading_init(&sensors->readings[sensors->reading_count++], sensors->piece_count, err);
    if (ok) return sensors;
    gw_sensors_destroy(sensors);
    return NULL;
}

void gw_sensors_destroy(gw_sensors *sensors) {
    if (!sensors) return;
    for (int i = 0; i < sensors->reading_count; i++) gw_reading_free(&sensors->readings[i]);
    gw_arena_free(&sensors->arena);
    free(sensors);
}

bool gw_sensors_reset(gw_sensors *sensors, uint64_t seed, gw_error *err) {
    sensors->miss_seed = gw_random_stream(seed, MISS_STREAM).state;
    memset(sensors->stand_ins, 0, (size_t)sensors->layout->lane_count * sizeof(gw_stand_in));
    memset(sensors->loops, 0, (size_t)sensors->layout->lane_count * sizeof(gw_loop));
    for (int i = 0; i < sensors->reading_count; i++)
        gw_reading_clear(&sensors->readings[i], sensors->piece_count);
    return gw_find_failed_lanes(sensors->failed, sensors->layout, &sensors->sensing, seed, err);
}

bool gw_sensors_copy(gw_sensors *to, const gw_sensors *from, gw_error *err) {
    to->seen.steps = from->seen.steps;
    to->miss_seed = from->miss_seed;
    memcpy(to->failed, from->failed, (size_t)from->layout->signal_count * sizeof *to->failed);
    memcpy(to->stand_ins, from->stand_ins, (size_t)from->layout->lane_count * sizeof *to->stand_ins);
    memcpy(to->loops, from->loops, (size_t)from->layout->lane_count * sizeof *to->loops);
    for (int i = 0; i < from->reading_count; i++) {
        if (!gw_reading_copy(&to->readings[i], &from->readings[i], from->piece_count, err)) return false;
    }
    return true;
}

// ---- Reading ----

gw_set gw_sensors_failed_lanes(const gw_sensors *sensors, int signal) {
    if (signal == GW_NONE || sensors->seen.steps < sensors->failure_step) return 0;
    return sensors->failed[signal].silent | sensors->failed[signal].stuck;
}

static bool has_failed(const gw_sensors *sensors, const piece *at) {
    return at->watch.lanes && !(at->watch.lanes & ~gw_sensors_failed_lanes(sensors, at->watch.signal));
}

// One draw for each vehicle at each junction, whenever it comes and whatever the controller.
static bool is_missed(const gw_sensors *sensors, const piece *at, int vehicle_id) {
    if (sensors->sensing.miss == 0) return false;
    gw_random random = {sensors->miss_seed ^ ((uint64_t)at->camera << 32 | (uint32_t)vehicle_id)};
    return gw_random_uniform(&random) < sensors->sensing.miss;
}

static gw_vehicles true_vehicles(const gw_sensors *sensors, const piece *at) {
    int link = at->index - sensors->seen.lane_count;
    return link < 0 ? gw_traffic_on_lane(sensors->truth, at->index)
                    : gw_traffic_on_link(sensors->truth, link);
}

// No vehicle may cross a loop between two steps, or wait for a very short lane behind it.
static double loop_length_m(const gw_sensors *sensors, const gw_signal_lane *own) {
    const gw_lane *lane = &sensors->layout->network->lanes[own->network_lane];
    double length_m = lane->length_m < GW_SHORT_LANE_M ? GW_STOP_LINE_ZONE_M : 0;
    length_m = fmax(length_m, fmax(sensors->sensing.loop_m, lane->max_speed_mps * sensors->seen.step_s));
    return fmin(length_m, sensors->range_m);
}

static void read_loops(gw_sensors *sensors) {
    memset(sensors->on, 0, (size_t)sensors->layout->signal_count * sizeof(gw_set));
    for (const piece *at = sensors->pieces; at < sensors->pieces + sensors->piece_count; at++) {
        gw_vehicles vehicles = true_vehicles(sensors, at);
        int first = 0;
        while (first < vehicles.count && is_missed(sensors, at, vehicles.at[first].id)) first++;
        if (first == vehicles.count) continue;
        const gw_signal *signal = &sensors->layout->signals[at->watch.signal];
        GW_EACH(l, at->watch.lanes) {
            if (at->watch.line_m - vehicles.at[first].position_m <= loop_length_m(sensors, &signal->lanes[l]))
                sensors->on[at->watch.signal] |= gw_set_of(l);
        }
    }
}

// Returns their number. A stop is reported at the length that it had when it was seen.
static int write_seen(gw_vehicle *seen, gw_vehicles vehicles, const gw_sensors *sensors, const piece *at) {
    double from_m = isinf(sensors->range_m) ? -INFINITY : at->watch.line_m - sensors->range_m;
    int count = 0;
    for (int i = 0; i < vehicles.count && vehicles.at[i].position_m >= from_m; i++) {
        if (is_missed(sensors, at, vehicles.at[i].id)) continue;
        seen[count] = vehicles.at[i];
        seen[count++].link = GW_NONE;  // no detector knows where it will turn
    }
    return count;
}

static double assumed_vph(const gw_sensors *sensors, const gw_signal *signal, gw_set movements) {
    GW_EACH(m, movements) {
        if (signal->movements[m].turn == GW_TURN_STRAIGHT) return sensors->sensing.assumed_vph;
    }
    return TURN_LANE_SHARE * sensors->sensing.assumed_vph;
}

static int write_stand_ins(gw_vehicle *seen, gw_sensors *sensors, const piece *at) {
    const gw_layout *layout = sensors->layout;
    int s = at->watch.signal, steps = sensors->seen.steps;
    const gw_signal *signal = &layout->signals[s];
    int l = layout->lane_slots[at->index] - signal->first_lane;
    const uint8_t *shown = gw_traffic_lights(sensors->truth, signal->network_junction);
    gw_set movements = signal->lanes[l].movements & ~signal->unserved, green = 0;
    GW_EACH(m, movements) green |= gw_light_is_go(shown[m]) ? gw_set_of(m) : 0;
    gw_stand_in *lane = &sensors->stand_ins[signal->first_lane + l];
    if (has_failed(sensors, at)) {
        if (steps == sensors->failure_step) *lane = (gw_stand_in){.left = lane->left + 1};
        gw_stand_in_for_failure(lane, gw_set_has(sensors->failed[s].stuck, l),
                                green == movements || (green & ~signal->always_green),
                                assumed_vph(sensors, signal, movements), layout->step_s, steps);
    } else {
        gw_loop *loop = &sensors->loops[signal->first_lane + l];
        gw_loop_reading now = {gw_set_has(sensors->on[s], l), green == movements, layout->step_s,
                               sensors->sensing.hold_s, assumed_vph(sensors, signal, movements)};
        gw_stand_in_follow_light(lane, now.green, now.on && !loop->on && !now.green, steps);
        gw_loop_read(loop, lane, now);
    }
    return gw_stand_in_vehicles(seen, lane, &layout->network->lanes[at->index], sensors->range_m,
                                layout->step_s, steps);
}

static bool add_piece(gw_reading *reading, gw_sensors *sensors, int place, gw_error *err) {
    const piece *at = &sensors->pieces[place];
    bool is_lane = at->index < sensors->seen.lane_count;
    bool blind = sensors->sensing.presence || has_failed(sensors, at);
    gw_vehicles vehicles = blind ? (gw_vehicles){0} : true_vehicles(sensors, at);
    gw_vehicle *seen = gw_reading_room(reading, blind ? GW_MOST_STAND_INS : vehicles.count, err);
    if (!seen) return false;
    int count = write_seen(seen, vehicles, sensors, at);
    if (blind && is_lane && sensors->layout->lane_signals[at->index] != GW_NONE)
        count = write_stand_ins(seen, sensors, at);
    for (int i = 0; i < count; i++)
        seen[i].stop_step += seen[i].stop_step != GW_NONE ? sensors->delay_steps : 0;
    reading->vehicle_count += (size_t)count;
    reading->ends[place] = (int)reading->vehicle_count;
    int last = sensors->seen.steps - 1;
    // A loop counts the vehicles that come over it, and not those that are supposed behind them.
    int followed = sensors->sensing.presence ? 1 : INT_MAX;
    return !is_lane || gw_reading_follow(reading, reading_of(sensors, last), place, at->index, followed,
                                         (last > 0 ? last : 0) + sensors->delay_steps, err);
}

// A vehicle that crosses a very short lane within a step is in no reading, but is counted.
static bool add_crossings(gw_reading *reading, const gw_sensors *sensors, gw_error *err) {
    gw_lane_events events = gw_traffic_lane_events(sensors->truth);
    for (int i = 1; i < events.count; i++) {
        gw_lane_event in = events.at[i - 1], out = events.at[i];
        if (!in.entered || out.entered || in.vehicle_id != out.vehicle_id || in.lane != out.lane ||
            sensors->places[in.lane] == GW_NONE)
            continue;
        const piece *at = &sensors->pieces[sensors->places[in.lane]];
        if (has_failed(sensors, at) || is_missed(sensors, at, in.vehicle_id)) continue;
        if (!gw_reading_add_event(reading, in, err) || !gw_reading_add_event(reading, out, err)) return false;
    }
    return true;
}

bool gw_sensors_read(gw_sensors *sensors, const gw_traffic *truth, gw_error *err) {
    sensors->truth = truth;
    sensors->seen.steps = gw_traffic_steps(sensors->truth);
    gw_reading *reading = reading_of(sensors, sensors->seen.steps);
    reading->vehicle_count = reading->event_count = 0;
    if (sensors->sensing.presence) read_loops(sensors);
    for (int place = 0; place < sensors->piece_count; place++) {
        if (!add_piece(reading, sensors, place, err)) return false;
    }
    return sensors->sensing.presence || add_crossings(reading, sensors, err);
}
