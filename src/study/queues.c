#include "study/queues.h"

#include <stdlib.h>

#include "control/critic/model.h"
#include "signal/queueing.h"

const double gw_delay_limits_s[GW_DELAY_LIMITS] = {10, 20, 35, 55, 80};

static const double LEAST_SATURATED_S = 120;

typedef struct lane_tally {
    int greens;
    double green_s;
    int departed, queue;  // at the last note
    bool runs_on;         // its green has lasted from an earlier phase, through the change
    int backlog;          // of the queue that stood when its green began, those yet to cross
} lane_tally;

struct gw_queue_meter {
    const gw_layout *layout;
    double assumed_saturation_vps;
    double time_s;  // of the last note
    double saturated_s, saturated_departures;
    lane_tally *lanes;  // [lane_count]
    int *phases;        // [signal_count] at the last note; GW_NONE before the first
    double *delays_s;   // [signal_count]
    int *owners;        // [junction_count] the signal that answers for the delay at each
    gw_arena arena;
};

gw_queue_meter *gw_queue_meter_create(const gw_layout *layout, double assumed_saturation_vph, gw_error *err) {
    gw_queue_meter *meter = gw_alloc(1, sizeof *meter, err);
    if (!meter) return NULL;
    *meter = (gw_queue_meter){layout, .assumed_saturation_vps = assumed_saturation_vph / 3600};
    meter->lanes = gw_arena_alloc(&meter->arena, layout->lane_count, sizeof *meter->lanes, err);
    meter->phases = gw_arena_alloc(&meter->arena, layout->signal_count, sizeof(int), err);
    meter->delays_s = gw_arena_alloc(&meter->arena, layout->signal_count, sizeof(double), err);
    meter->owners = gw_arena_alloc(&meter->arena, layout->network->junction_count, sizeof(int), err);
    if (meter->arena.failed) {
        gw_queue_meter_destroy(meter);
        return NULL;
    }
    for (int s = 0; s < layout->signal_count; s++) meter->phases[s] = GW_NONE;
    gw_critic_find_owners(meter->owners, layout);
    return meter;
}

void gw_queue_meter_destroy(gw_queue_meter *meter) {
    if (!meter) return;
    gw_arena_free(&meter->arena);
    free(meter);
}

// ---- Measuring. A phase changes only at a decision, so every change is seen. ----

// The lane's green time since the last note.
static double time_green(lane_tally *lane, const gw_signal *signal, int l, int phase_before,
                         const gw_signal_observation *seen, double elapsed_s) {
    gw_set movements = signal->lanes[l].movements & signal->phases[seen->phase].movements;
    if (!movements) return 0;
    if (seen->phase != phase_before) {
        lane->runs_on = phase_before != GW_NONE &&
                        (movements & signal->phases[phase_before].green & signal->clearance_green);
        lane->greens += !lane->runs_on;
        if (!lane->runs_on) lane->backlog = lane->queue;
    }
    return lane->runs_on ? elapsed_s : fmin(elapsed_s, seen->green_s);
}

static void note_signal(gw_queue_meter *meter, const gw_signal_observation *seen, int s, double elapsed_s) {
    const gw_signal *signal = &meter->layout->signals[s];
    for (int l = 0; l < signal->lane_count; l++) {
        lane_tally *lane = &meter->lanes[signal->first_lane + l];
        double green_s = signal->lanes[l].always_green
                             ? elapsed_s
                             : time_green(lane, signal, l, meter->phases[s], seen, elapsed_s);
        int crossed = seen->lanes[l].departed - lane->departed;
        // Judged by the backlog beforehand: judging afterwards would pick the slow discharges.
        if (green_s > 0 && lane->backlog > green_s * meter->assumed_saturation_vps + 1 &&
            gw_lane_service(signal, seen->phase, l) == GW_SERVICE_PROTECTED) {
            meter->saturated_s += green_s;
            meter->saturated_departures += crossed;
        }
        lane->green_s += green_s;
        lane->backlog -= crossed;
        lane->departed = seen->lanes[l].departed;
        lane->queue = seen->lanes[l].queue;
    }
    meter->phases[s] = seen->phase;
}

void gw_queue_meter_note(gw_queue_meter *meter, const gw_observation *observation, const double *delays_s) {
    const gw_layout *layout = meter->layout;
    for (int s = 0; s < layout->signal_count; s++)
        note_signal(meter, &observation->signals[s], s, observation->time_s - meter->time_s);
    for (int j = 0; j < layout->network->junction_count; j++) {
        if (meter->owners[j] != GW_NONE) meter->delays_s[meter->owners[j]] += delays_s[j];
    }
    meter->time_s = observation->time_s;
}

// ---- The figures ----

// Sums over vehicles, each of which has its lane's figures. One undefined wait makes its sum undefined.
typedef struct sums {
    double vehicles, mm1_s, webster_s, simulated_s;
    double binned[GW_DELAY_BINS];
} sums;

static json_t *figure(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

static bool saturation_is_measured(const gw_queue_meter *meter) {
    return meter->saturated_s >= LEAST_SATURATED_S && meter->saturated_departures > 0;
}

static double saturation_vps(const gw_queue_meter *meter) {
    return saturation_is_measured(meter) ? meter->saturated_departures / meter->saturated_s
                                         : meter->assumed_saturation_vps;
}

static void add_vehicles(sums *sum, int vehicles, double mm1_s, double webster_s) {
    int bin = 0;
    while (bin < GW_DELAY_LIMITS && webster_s > gw_delay_limits_s[bin]) bin++;
    sum->binned[isnan(webster_s) ? GW_DELAY_BINS - 1 : bin] += vehicles;
    sum->vehicles += vehicles;
    sum->mm1_s += vehicles * mm1_s;
    sum->webster_s += vehicles * webster_s;
}

static json_t *lane_json(const gw_queue_meter *meter, const lane_tally *lane, const char *name, sums *area,
                         sums *all) {
    int vehicles = lane->departed + lane->queue;
    double greens = fmax(lane->greens, 1), cycle_s = meter->time_s / greens, green_s = lane->green_s / greens;
    double arrival_vps = vehicles / meter->time_s, service_vps = saturation_vps(meter) * green_s / cycle_s;
    double mm1_s = gw_mm1_wait_s(arrival_vps, service_vps);
    double webster_s = gw_webster_delay_s(cycle_s, green_s, arrival_vps, saturation_vps(meter));
    add_vehicles(area, vehicles, mm1_s, webster_s);
    add_vehicles(all, vehicles, mm1_s, webster_s);
    return json_pack("{s:s, s:i, s:o, s:o, s:o, s:o, s:o, s:o}", "lane", name, "vehicles", vehicles,
                     "arrival_vph", figure(3600 * arrival_vps), "service_vph", figure(3600 * service_vps),
                     "cycle_s", figure(cycle_s), "green_s", figure(green_s), "mm1_wait_s", figure(mm1_s),
                     "webster_delay_s", figure(webster_s));
}

// Adds the sums' figures to `object` and returns it, unless memory runs out.
static json_t *with_figures(json_t *object, const sums *sum) {
    json_t *shares = json_array();
    for (int bin = 0; bin < GW_DELAY_BINS; bin++)
        json_array_append_new(shares, json_real(sum->binned[bin] / fmax(sum->vehicles, 1)));
    json_t *figures = json_pack("{s:i, s:o, s:o, s:o, s:O}", "vehicles", (int)sum->vehicles, "mm1_wait_s",
                                figure(sum->mm1_s / sum->vehicles), "webster_delay_s",
                                figure(sum->webster_s / sum->vehicles), "simulated_delay_s",
                                figure(sum->simulated_s / sum->vehicles), "webster_shares",
                                json_array_size(shares) == GW_DELAY_BINS ? shares : NULL);
    json_decref(shares);
    if (json_object_update_new(object, figures) == 0) return object;
    json_decref(object);
    return NULL;
}

static json_t *area_json(const gw_queue_meter *meter, int s, sums *all) {
    const gw_signal *signal = &meter->layout->signals[s];
    sums area = {.simulated_s = meter->delays_s[s]};
    all->simulated_s += area.simulated_s;
    json_t *lanes = json_array();
    for (int l = 0; lanes && l < signal->lane_count; l++) {
        const lane_tally *lane = &meter->lanes[signal->first_lane + l];
        if (lane->departed + lane->queue == 0 ||
            json_array_append_new(lanes, lane_json(meter, lane, signal->lanes[l].name, &area, all)) == 0)
            continue;
        json_decref(lanes);
        lanes = NULL;
    }
    return with_figures(json_pack("{s:s, s:o}", "junction", signal->name, "lanes", lanes), &area);
}

json_t *gw_queue_meter_json(const gw_queue_meter *meter) {
    sums all = {0};
    json_t *areas = json_array();
    for (int s = 0; areas && s < meter->layout->signal_count; s++) {
        if (json_array_append_new(areas, area_json(meter, s, &all)) == 0) continue;
        json_decref(areas);
        areas = NULL;
    }
    const double *limits_s = gw_delay_limits_s;
    return with_figures(json_pack("{s:f, s:b, s:[fffff], s:o}", "saturation_vph",
                                  3600 * saturation_vps(meter), "saturation_measured",
                                  saturation_is_measured(meter), "webster_limits_s", limits_s[0], limits_s[1],
                                  limits_s[2], limits_s[3], limits_s[4], "areas", areas),
                        &all);
}
