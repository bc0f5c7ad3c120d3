// Breaks the guard on purpose, by giving it wrong facts about its signal, and sees the monitor catch it.
#include "episode/episode.h"
#include "report/summary.h"
#include "report/warnings.h"
#include "signal/star.h"
#include "support/support.h"

// Yellow is 3 s and all-red 2 s. ELET has a protected left, and ELETWLWT two that give way.
static const star lead_lag = {
    4,
    {0, 90, 180, 270},
    true,
    .interval_s = 15,
    .phases = {{30, "02 03 20 21"}, {5, ""}, {30, "02 03 01"}, {30, "20 21"}, {30, "13 31 10 32"}},
};

enum { BOTH_WAYS, FROM_EAST, FROM_WEST, NORTH_SOUTH, PHASE_COUNT };

// What the broken guard believes.
typedef struct beliefs {
    gw_signal signal;
    gw_phase phases[PHASE_COUNT];
    gw_signal_movement movements[GW_SET_CAPACITY];
    double walks_s[GW_SET_CAPACITY], walk_clearances_s[GW_SET_CAPACITY];
} beliefs;

static void believe(beliefs *wrong, const gw_signal *signal) {
    size_t movements = (size_t)signal->movement_count;
    wrong->signal = *signal;
    wrong->signal.phases = memcpy(wrong->phases, signal->phases, sizeof wrong->phases);
    wrong->signal.movements =
        memcpy(wrong->movements, signal->movements, movements * sizeof *wrong->movements);
    wrong->signal.walks_s = memcpy(wrong->walks_s, signal->walks_s, movements * sizeof(double));
    wrong->signal.walk_clearances_s =
        memcpy(wrong->walk_clearances_s, signal->walk_clearances_s, movements * sizeof(double));
}

typedef enum breakage {
    NOTHING,
    CROSSING_GREENS,
    WALK_INTO_TRAFFIC,
    WALK_UNDER_AN_ARROW,
    WALK_UNDER_A_RIGHT_ARROW,
    SKIPPED_YELLOW,
    SHORT_YELLOW,
    SHORT_ALL_RED,
    SHORT_GREEN,
    SHORT_WALK,
    SHORT_WALK_CLEARANCE,
    TRAP,
    UNCLEARED_ARROW,
    BREAKAGE_COUNT
} breakage;

static gw_fault break_guard(beliefs *wrong, breakage how) {
    const gw_signal *signal = &wrong->signal;
    int walk = movement_named(signal, "WALK_N");
    switch (how) {
    case CROSSING_GREENS:
        wrong->phases[NORTH_SOUTH].green |= movements_named(signal, "ET");
        return GW_FAULT_CONFLICT;
    case WALK_INTO_TRAFFIC:
        wrong->phases[NORTH_SOUTH].green |= gw_set_of(walk);
        return GW_FAULT_CONFLICT;
    case WALK_UNDER_AN_ARROW:
        wrong->phases[FROM_WEST].green |= gw_set_of(walk);
        return GW_FAULT_CONFLICT;
    case WALK_UNDER_A_RIGHT_ARROW:
        wrong->phases[FROM_EAST].permissive &= ~movements_named(signal, "ER");
        return GW_FAULT_CONFLICT;
    case SKIPPED_YELLOW:
    case SHORT_YELLOW:
        wrong->phases[NORTH_SOUTH].yellow_s = how == SHORT_YELLOW ? 2 : 0;
        return GW_FAULT_SHORT_YELLOW;
    case SHORT_ALL_RED:
        wrong->phases[NORTH_SOUTH].all_red_s = 1;
        return GW_FAULT_SHORT_ALL_RED;
    case SHORT_GREEN:
        wrong->phases[NORTH_SOUTH].min_green_s = 4;
        return GW_FAULT_SHORT_GREEN;
    case SHORT_WALK:
        wrong->walks_s[walk] = 6;
        return GW_FAULT_SHORT_GREEN;
    case SHORT_WALK_CLEARANCE:
        wrong->walk_clearances_s[walk]--;
        return GW_FAULT_WALK_NOT_CLEAR;
    case TRAP:
        wrong->movements[movement_named(signal, "WL")].yields_to = 0;
        return GW_FAULT_YELLOW_TRAP;
    case UNCLEARED_ARROW:
        wrong->signal.always_green |= movements_named(signal, "EL");  // taken for a free right turn
        wrong->movements[movement_named(signal, "EL")].turn = GW_TURN_RIGHT;
        return GW_FAULT_LOST_PROTECTION;
    default:
        return GW_FAULT_COUNT;
    }
}

typedef struct audience {
    int first_fault_step, lit_after_fault;
} audience;

static bool hear(void *context, const gw_step_record *record, gw_error *err) {
    (void)err;
    audience *heard = context;
    if (record->signals->faults && heard->first_fault_step == GW_NONE) heard->first_fault_step = record->step;
    gw_display lights = gw_lights_shown(record->traffic, record->layout->signals);
    heard->lit_after_fault +=
        heard->first_fault_step != GW_NONE && (lights.green || lights.yellow || record->signals->shown.green);
    return true;
}

static void check_caught(const gw_site *site, breakage how) {
    audience heard = {GW_NONE, 0};
    gw_step_listener listener = {.on_step = hear, .context = &heard};
    gw_episode_def def = gw_default_episode_def();
    def.step_listener = &listener;
    gw_error err;
    gw_episode *episode = gw_episode_create(site->scenario, site->layout, &def, &err);
    CHECK_OK(episode, err);
    static beliefs wrong;
    believe(&wrong, site->layout->signals);
    gw_fault expected = break_guard(&wrong, how);
    ((gw_cabinet *)gw_episode_cabinet(episode, 0))->guard.signal = &wrong.signal;

    static const int tour[] = {NORTH_SOUTH, FROM_EAST, BOTH_WAYS,   FROM_WEST,
                               BOTH_WAYS,   FROM_EAST, NORTH_SOUTH, BOTH_WAYS};
    for (size_t i = 0; !gw_episode_done(episode); i++) {
        assert_int_equal(heard.first_fault_step, GW_NONE);  // a latched signal is asked nothing
        CHECK_OK(gw_episode_advance_phases(episode, &tour[i % GW_COUNT(tour)], &err), err);
    }
    gw_metrics metrics;
    CHECK_OK(gw_episode_metrics(episode, &metrics, &err), err);
    gw_latched_fault latched = metrics.safety.latched;
    if (how == NOTHING) {
        assert_true(!latched.faults && metrics.safety.violations == 0);
    } else {
        if (!gw_set_has(latched.faults, (int)expected))
            FAIL("breakage %d: faults %x", how, (unsigned)latched.faults);
        assert_true(metrics.safety.violations > 0 && latched.time_s == heard.first_fault_step);
        assert_int_equal(heard.lit_after_fault, 0);
        CHECK_OK(gw_episode_reset(episode, 0, gw_default_variation(), &err), err);
        assert_int_equal(gw_episode_cabinet(episode, 0)->monitor.faults, 0);
    }
    gw_episode_destroy(episode);
}

static void the_monitor_latches_on_each_broken_guard(void **state) {
    (void)state;
    gw_protocol protocol = protocol_named("field");
    protocol.junctions = json_pack("{s{s{s{si}}}}", "star", "walks", "WALK_N", "length_m", 12);
    gw_scenario_def def = star_write(&lead_lag);
    gw_site site;
    gw_error err;
    CHECK_OK(gw_site_load(&site, &def, &protocol, &err), err);
    assert_int_equal(site.layout->signals->phase_count, PHASE_COUNT);
    assert_int_equal(phase_named(site.layout->signals, "WLWT"), FROM_WEST);
    for (int how = 0; how < BREAKAGE_COUNT; how++) check_caught(&site, (breakage)how);
    gw_site_free(&site);
    json_decref(protocol.junctions);
}

// Neither simulator can show these.
static void the_monitor_latches_on_a_dark_or_doubled_head(void **state) {
    (void)state;
    gw_site site = star_site(&lead_lag, "field");
    const gw_signal *signal = site.layout->signals;
    gw_set green = movements_named(signal, "ET WT"), east = movements_named(signal, "ET");
    const struct {
        gw_set yellow, red;
        gw_fault fault;
    } heads[] = {
        {0, ~green & ~movements_named(signal, "NT"), GW_FAULT_DARK_HEAD},
        {0, ~green | east, GW_FAULT_TWO_COLOURS},
        {east, ~green, GW_FAULT_TWO_COLOURS},
    };
    for (size_t i = 0; i < GW_COUNT(heads); i++) {
        gw_monitor monitor = {0};
        assert_int_equal(gw_monitor_watch(&monitor, (gw_display){green, 0, 0}, 0, signal, site.layout), 0);
        gw_monitor_watch_lamps(&monitor, (gw_display){green, heads[i].yellow, 0}, heads[i].red, 9, signal,
                               site.layout);
        gw_monitor_watch(&monitor, (gw_display){green, 0, 0}, 20, signal, site.layout);
        assert_int_equal(monitor.faults, gw_set_of((int)heads[i].fault));
        assert_int_equal(monitor.fault_step, 9);
    }
    gw_site_free(&site);
}

// WT's all-red has 2 s to run when EL, which gave way to it, gets its arrow.
static void the_monitor_latches_on_an_early_arrow(void **state) {
    (void)state;
    gw_site site = star_site(&lead_lag, "field");
    const gw_signal *signal = site.layout->signals;
    gw_set east = movements_named(signal, "EL ET"), left = movements_named(signal, "EL"),
           west = movements_named(signal, "WT");
    for (int arrow_step = 14; arrow_step <= 15; arrow_step++) {
        gw_monitor monitor = {0};
        gw_monitor_watch(&monitor, (gw_display){east | west, 0, left}, 0, signal, site.layout);
        gw_monitor_watch(&monitor, (gw_display){east, west, left}, 10, signal, site.layout);
        gw_monitor_watch(&monitor, (gw_display){east, 0, left}, 13, signal, site.layout);
        gw_monitor_watch(&monitor, (gw_display){east, 0, 0}, arrow_step, signal, site.layout);
        assert_int_equal(monitor.faults, arrow_step < 15 ? gw_set_of(GW_FAULT_SHORT_ALL_RED) : 0);
    }
    gw_site_free(&site);
}

static void crossing_through_greens_pass_neither_guard_nor_monitor(void **state) {
    (void)state;
    star shape = lead_lag;
    shape.phases[2].movements = "02 13";
    gw_site site = star_site(&shape, "field");
    const gw_signal *signal = site.layout->signals;
    gw_guard guard;
    gw_error err;
    assert_false(gw_guard_start(&guard, site.layout, 0, &err));
    assert_non_null(strstr(err.message, "(light phase 2) gives right of way to both ET and NT"));
    gw_monitor monitor = {0};
    gw_monitor_watch(&monitor, (gw_display){movements_named(signal, "ET NT"), 0, 0}, 0, signal, site.layout);
    assert_int_equal(monitor.faults, gw_set_of(GW_FAULT_CONFLICT));
    gw_site_free(&site);
}

// Here the monitor is given the same wrong phases as the guard, so only what is its own can catch them.
static void check_reported(breakage how, const char *words) {
    gw_scenario_def scenario = star_write(&lead_lag);
    gw_study_def def = {.scenarios = &scenario,
                        .scenario_count = 1,
                        .controllers = (const char *[]){"fixed"},
                        .controller_count = 1,
                        .seed_count = 1,
                        .protocol = protocol_named("field"),
                        .traffic = gw_default_traffic_def(),
                        .threads = 1};
    gw_error err;
    gw_study *study = gw_study_create(&def, &err);
    CHECK_OK(study, err);
    gw_signal *signal = study->sites->layout->signals;
    if (how == SHORT_YELLOW) signal->phases[NORTH_SOUTH].yellow_s = 2;
    if (how == CROSSING_GREENS) signal->phases[NORTH_SOUTH].green |= movements_named(signal, "EL");
    CHECK_OK(gw_study_run(study, &(gw_study_listener){0}, &err), err);
    assert_false(gw_study_check_monitors(study, &err));
    assert_non_null(strstr(err.message, "latched a fault in 1 of 1 runs"));
    gw_text warnings = {0};
    gw_study_warnings(&warnings, study);
    assert_non_null(strstr(gw_text_string(&warnings), "junction \"star\": the monitor saw"));
    json_t *summary = gw_run_json(study, &err),
           *fault = json_object_get(json_object_get(summary, "safety"), "fault");
    assert_non_null(fault);
    assert_string_equal(json_string_value(json_object_get(fault, "saw")), words);
    assert_string_equal(json_string_value(json_object_get(fault, "junction")), "star");
    json_decref(summary);
    gw_text_free(&warnings);
    gw_study_destroy(study);
}

static void a_run_reports_a_fault_in_the_phases_themselves(void **state) {
    (void)state;
    check_reported(CROSSING_GREENS, "a conflict");
    check_reported(SHORT_YELLOW, "a short or skipped yellow");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_monitor_latches_on_each_broken_guard),
        cmocka_unit_test(the_monitor_latches_on_a_dark_or_doubled_head),
        cmocka_unit_test(the_monitor_latches_on_an_early_arrow),
        cmocka_unit_test(crossing_through_greens_pass_neither_guard_nor_monitor),
        cmocka_unit_test(a_run_reports_a_fault_in_the_phases_themselves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
