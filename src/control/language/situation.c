#include "control/language/situation.h"

#include <math.h>

static const double VEHICLE_SPACING_M = 7.5;
static const double LONG_WAIT_SHARE = 0.7;  // of the service limit
static const int LONG_WAIT_WITHOUT_LIMIT_S = 120;

const char *const gw_fact_names[GW_FACT_COUNT] = {
    [GW_QUEUED] = "queued",   [GW_BUSIEST] = "busiest",   [GW_UPSTREAM] = "upstream",
    [GW_IN_5_S] = "in5s",     [GW_IN_10_S] = "in10s",     [GW_IN_15_S] = "in15s",
    [GW_IN_20_S] = "in20s",   [GW_NEXT_S] = "next_s",     [GW_GREEN_LANES] = "green_lanes",
    [GW_IN_30_S] = "in30s",   [GW_MOVING] = "moving",     [GW_WAIT_S] = "wait",
    [GW_FLOWING] = "flowing", [GW_YIELDING] = "yielding", [GW_PARTIAL] = "partial",
    [GW_BLOCKED] = "blocked", [GW_FILL] = "fill",
};

int gw_window_s(gw_fact window) {
    return window == GW_IN_30_S ? 30 : 5 + 5 * (int)(window - GW_IN_5_S);
}

int gw_stated(int number) {
    if (number >= GW_MOST_STATED) return GW_MOST_STATED;
    return number - number % (number < GW_EXACT_BELOW ? 1 : number < 150 ? 5 : 50);
}

void gw_stated_write(gw_text *text, int stated) {
    gw_text_addf(text, "%d%s", stated, stated < GW_EXACT_BELOW ? "" : "+");
}

static bool exit_is_full(const gw_lane_observation *lane) {
    return lane->exit_queue > 0 && lane->exit_room_m < 2 * VEHICLE_SPACING_M;
}

static void raise_to(int *fact, int value) {
    if (value > *fact) *fact = value;
}

static void add_traffic(int *facts, const gw_lane_observation *lane, double length_m, gw_fact own_window) {
    facts[GW_QUEUED] += lane->queue;
    raise_to(&facts[GW_BUSIEST], lane->queue + gw_arriving_within(lane, gw_window_s(own_window)));
    for (gw_fact window = GW_IN_5_S; window <= GW_IN_30_S; window++)
        facts[window] += gw_arriving_within(lane, gw_window_s(window));
    facts[GW_MOVING] += lane->moving;
    raise_to(&facts[GW_WAIT_S], (int)fmin(lane->longest_wait_s, GW_MOST_STATED));
    if (gw_arriving_within(lane, gw_window_s(GW_IN_10_S)) > 0) {
        int next_s = 1 + (int)fmin(lane->next_arrival_s, gw_window_s(GW_IN_10_S) - 1);
        if (facts[GW_NEXT_S] == 0 || next_s < facts[GW_NEXT_S]) facts[GW_NEXT_S] = next_s;
    }
    double fill = (lane->queue + lane->moving) * VEHICLE_SPACING_M / (length_m + VEHICLE_SPACING_M);
    if (fill >= 0.5) raise_to(&facts[GW_FILL], 10 * (int)fmin(10 * fill, 10));
}

static void add_service(int *facts, const gw_lane_observation *lane, gw_service service) {
    int near = lane->queue + gw_arriving_within(lane, gw_window_s(GW_IN_10_S));
    if (exit_is_full(lane)) facts[GW_BLOCKED] += near;
    facts[GW_GREEN_LANES] += lane->green;
    if (lane->green) facts[GW_FLOWING] += near;
    if (service == GW_SERVICE_PERMISSIVE) facts[GW_YIELDING] += near;
    if (service == GW_SERVICE_PARTIAL) facts[GW_PARTIAL] += near;
}

static gw_phase_facts sum_lanes(const gw_observation *observation, int s, int phase, gw_fact window) {
    const gw_signal *signal = &observation->layout->signals[s];
    gw_phase_facts facts = {0};
    GW_EACH(l, signal->phases[phase].lanes) {
        const gw_lane_observation *lane = &observation->signals[s].lanes[l];
        add_traffic(facts.at, lane, signal->lanes[l].reach_m, window);
        add_service(facts.at, lane, gw_lane_service(signal, phase, l));
    }
    GW_EACH(m, signal->phases[phase].movements) {
        const gw_signal_movement *movement = &signal->movements[m];
        if (movement->turn != GW_TURN_STRAIGHT || !movement->lanes) continue;
        facts.through = true;
        // The lanes of one road all see the same traffic upstream.
        facts.at[GW_UPSTREAM] +=
            (int)lround(observation->signals[s].lanes[gw_set_next(movement->lanes, 0)].upstream);
    }
    for (int f = 0; f < GW_FACT_COUNT; f++) facts.at[f] = gw_stated(facts.at[f]);
    return facts;
}

bool gw_situation_read(gw_situation *situation, const gw_observation *observation, int signal,
                       gw_arena *arena, gw_error *err) {
    const gw_protocol *protocol = &observation->layout->protocol;
    *situation = (gw_situation){.phase_count = observation->layout->signals[signal].phase_count,
                                .green_phase = observation->signals[signal].phase,
                                .window = GW_IN_10_S,
                                .long_wait_s = protocol->service_limit_s > 0
                                                   ? (int)ceil(LONG_WAIT_SHARE * protocol->service_limit_s)
                                                   : LONG_WAIT_WITHOUT_LIMIT_S};
    while (situation->window < GW_IN_30_S && gw_window_s(situation->window) < protocol->decision_s)
        situation->window++;
    situation->phases = gw_arena_alloc(arena, situation->phase_count, sizeof *situation->phases, err);
    for (int p = 0; situation->phases && p < situation->phase_count; p++)
        situation->phases[p] = sum_lanes(observation, signal, p, situation->window);
    return situation->phases != NULL;
}
