// What a caller may ask of an episode besides its steps.
#include <math.h>

#include "api/env/parts.h"
#include "api/scene.h"
#include "base/json.h"
#include "report/summary.h"

static const gw_slot *started_slot(const gw_env *env, int episode, gw_error *err) {
    if (episode < 0 || episode >= env->shape.episodes) {
        gw_error_set(err, GW_BAD_USAGE, "there is no episode %d; choose from 0 to %d", episode,
                     env->shape.episodes - 1);
        return NULL;
    }
    return gw_slot_check_started(&env->slots[episode], err) ? &env->slots[episode] : NULL;
}

const char *gw_env_metrics(gw_env *env, int episode, gw_error *err) {
    const gw_slot *slot = started_slot(env, episode, err);
    gw_run run = {0};
    if (!slot || !gw_episode_metrics(slot->episode, &run.metrics, err)) return NULL;
    run.seed = slot->seed;
    json_t *figures = json_pack("{sI}", "seed", (json_int_t)run.seed);
    bool ok = gw_add_figures(figures, &run, 1, err) && gw_add_standstill(figures, &run, 1, err);
    gw_text_clear(&env->metrics);
    gw_json_dump_to(&env->metrics, figures, GW_JSON_LINE);
    json_decref(figures);
    return ok && gw_text_check(&env->metrics, err) ? gw_text_string(&env->metrics) : NULL;
}

bool gw_env_read_lanes(gw_env *env, bool truly, double *figures, int figure_count, gw_error *err) {
    for (const gw_slot *slot = env->slots; slot < env->slots + env->shape.episodes; slot++) {
        if (!gw_slot_check_started(slot, err) || !gw_episode_observe(slot->episode, err)) return false;
        const gw_observation *observation =
            (truly ? gw_episode_true_observation : gw_episode_observation)(slot->episode);
        for (int a = 0; a < env->shape.agents; a++) {
            int s = env->agents[a].signal, own = slot->layout->signals[s].lane_count;
            for (int f = 0; f < figure_count; f++) {
                for (int l = 0; l < env->shape.lanes; l++)
                    *figures++ = l < own ? gw_lane_figure_of(&observation->signals[s].lanes[l], f) : 0;
            }
        }
    }
    return true;
}

static gw_env_vehicle public_vehicle(const gw_slot *slot, const gw_vehicle *vehicle, int lane) {
    const gw_traffic *traffic = gw_episode_traffic(slot->episode);
    double trip_s = NAN;
    if (!slot->layout->sumo)
        trip_s = (gw_traffic_steps(traffic) - gw_traffic_trip(traffic, vehicle->id).due_step) *
                 slot->layout->step_s;
    return (gw_env_vehicle){.id = vehicle->id,
                            .lane = lane,
                            .position_m = vehicle->position_m,
                            .speed_mps = vehicle->speed_mps,
                            .stopped_s = gw_traffic_stop_s(traffic, vehicle),
                            .delay_s = gw_traffic_lost_s(traffic, vehicle),
                            .trip_s = trip_s};
}

int gw_env_read_vehicles(const gw_env *env, int episode, gw_env_vehicle *vehicles, int capacity,
                         gw_error *err) {
    const gw_slot *slot = started_slot(env, episode, err);
    if (!slot) return -1;
    const gw_traffic *traffic = gw_episode_traffic(slot->episode);
    int lane_count = slot->layout->network->lane_count, count = 0;
    for (int piece = 0; piece < lane_count + slot->layout->network->link_count; piece++) {
        bool is_lane = piece < lane_count;
        gw_vehicles on =
            is_lane ? gw_traffic_on_lane(traffic, piece) : gw_traffic_on_link(traffic, piece - lane_count);
        for (int i = 0; i < on.count && count + i < capacity; i++)
            vehicles[count + i] = public_vehicle(slot, &on.at[i], is_lane ? piece : GW_NONE);
        count += on.count;
    }
    return count;
}
