// A pilot that is told of an episode's vehicles must see and show all that the episode does.
#include <greenwise/greenwise.h>
#include <stdio.h>

#include "api/results.h"
#include "api/scene.h"
#include "support/support.h"

static const double ORIGIN_S = 25200;

typedef struct shadow {
    gw_pilot *pilot;
    const gw_scenario *scenario;
    int decisions, overrides;
} shadow;

static void report_piece(const shadow *self, const char *name, gw_vehicles vehicles) {
    for (int i = vehicles.count - 1; i >= 0; i--) {
        const gw_vehicle *vehicle = &vehicles.at[i];
        char id[16];
        (void)snprintf(id, sizeof id, "%d", vehicle->id);
        gw_pilot_see_vehicle(self->pilot, name, id, vehicle->position_m, vehicle->speed_mps,
                             self->scenario->demand->types[vehicle->type].length_m);
    }
}

static bool follow_step(void *context, const gw_step_record *record, gw_error *err) {
    const shadow *self = context;
    const gw_network *network = self->scenario->network;
    for (int s = 0; s < record->layout->signal_count; s++) {
        const gw_lights *lights = gw_pilot_lights(self->pilot, s);
        gw_display shown = {lights->green, lights->yellow, lights->permissive};
        assert_memory_equal(&shown, &record->signals[s].shown, sizeof shown);
        assert_true(lights->until_s > ORIGIN_S + record->time_s && lights->violations == 0);
    }
    for (int l = 0; l < network->lane_count; l++)
        report_piece(self, network->lanes[l].name, gw_traffic_on_lane(record->traffic, l));
    for (int l = 0; l < network->link_count; l++) {
        gw_vehicles vehicles = gw_traffic_on_link(record->traffic, l);
        if (vehicles.count == 0) continue;
        char name[256];
        (void)snprintf(name, sizeof name, "%s_TO_%s", network->lanes[network->links[l].from_lane].name,
                       network->lanes[network->links[l].to_lane].name);
        report_piece(self, name, vehicles);
    }
    return gw_pilot_step(self->pilot, ORIGIN_S + gw_traffic_time_s(record->traffic), err);
}

static bool follow_decision(void *context, const gw_decision_record *record, gw_error *err) {
    (void)err;
    shadow *self = context;
    int s = record->signal;
    const gw_scene *seen = gw_pilot_scene(self->pilot);
    assert_non_null(seen);
    gw_scene expected = {.description = gw_pilot_description(self->pilot),
                         .observation = record->observation};
    for (gw_signal_figure figure = 0; figure <= GW_SIGNAL_NEGLECTED_S; figure++)
        CHECK_CLOSE(gw_scene_signal(seen, s, figure), gw_scene_signal(&expected, s, figure), 0);
    for (int l = 0; gw_description_lane(expected.description, s, l); l++) {
        for (gw_lane_figure figure = 0; figure <= GW_LANE_GREEN; figure++)
            CHECK_CLOSE(gw_scene_lane(seen, s, l, figure), gw_scene_lane(&expected, s, l, figure), 0);
    }
    const gw_lights *lights = gw_pilot_lights(self->pilot, s);
    assert_true(lights->decided && lights->phase == record->outcome->phase);
    assert_int_equal(lights->overridden, record->outcome->override.cause != GW_NOT_OVERRIDDEN);
    if (!lights->overridden) assert_string_equal(lights->reason, record->reason);
    self->decisions++;
    self->overrides += lights->overridden;
    return true;
}

static shadow follow(const char *controller, const char *protocol, const char *settings) {
    gw_options *options = gw_options_create();
    gw_options_set(options, "scenario", "grid:2x2");
    gw_options_set(options, "seed", "5");
    gw_options_set(options, "controller", controller);
    gw_options_set(options, "protocol", protocol);
    gw_options_set(options, "settings", settings);
    gw_error err;
    gw_job job;
    gw_scenario_def scenario;
    shadow self = {.pilot = gw_pilot_create(options, &err)};
    CHECK_OK(self.pilot && gw_pilot_step(self.pilot, ORIGIN_S, &err), err);
    CHECK_OK(gw_job_read(&job, options, GW_RUN_TAKES, "run", &err) &&
                 gw_job_one_scenario(&job, &scenario, &err),
             err);
    gw_site site;
    CHECK_OK(gw_site_load(&site, &scenario, &job.protocol, &err), err);
    self.scenario = site.scenario;
    gw_controller_def how = {
        .layout = site.layout, .seed = job.traffic.seed, .threads = 1, .config = job.config};
    gw_controller *own = gw_controller_create(controller, &how, &err), fallback = gw_fallback_controller();
    CHECK_OK(own, err);
    gw_step_listener steps = {.on_step = follow_step, .context = &self};
    gw_episode_def def = {.traffic = job.traffic,
                          .fallback = &fallback,
                          .pretimed = own->timetable ? own : NULL,
                          .step_listener = &steps};
    def.traffic.duration_s = 700;
    gw_episode *episode = gw_episode_create(site.scenario, site.layout, &def, &err);
    CHECK_OK(episode && gw_episode_run(
                            episode, own,
                            &(gw_episode_listener){.on_decision = follow_decision, .context = &self}, &err),
             err);
    assert_true(self.decisions > 40);
    gw_episode_destroy(episode);
    gw_controller_destroy(own);
    gw_site_free(&site);
    gw_job_free(&job);
    gw_pilot_destroy(self.pilot);
    gw_options_destroy(options);
    return self;
}

static void follows_each_kind_of_controller(void **state) {
    (void)state;
    const char *controllers[] = {"critic", "actuated", "fixed", "webster", "ddr-unranked"};
    for (size_t i = 0; i < GW_COUNT(controllers); i++) follow(controllers[i], "field", NULL);
}

static void follows_the_benchmarks_protocols(void **state) {
    (void)state;
    follow("critic", "llmlight", NULL);
    follow("sotl", "libsignal", NULL);
    follow("maxpressure", "resco", NULL);
}

static void follows_the_guard_in_heavy_traffic(void **state) {
    (void)state;
    assert_true(follow("random", "field", "{\"run\": {\"demand_scale\": 3}}").overrides > 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(follows_each_kind_of_controller),
        cmocka_unit_test(follows_the_benchmarks_protocols),
        cmocka_unit_test(follows_the_guard_in_heavy_traffic),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
