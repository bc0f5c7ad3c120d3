// The rules that narrow a critic's choice, on observations made by hand.
#include "control/cautions.h"
#include "signal/star.h"
#include "support/support.h"

// The western of two signals, whose values favour NTST and then ELET.
typedef struct bench {
    gw_site site;
    gw_signal *signal;
    gw_observation *observation;
    gw_decision *decisions;
} bench;

static int open_bench(void **state) {
    static bench b;
    gw_error err;
    b.site = named_site("grid:1x2", "resco");
    b.signal = b.site.layout->signals;
    b.observation = gw_observation_create(b.site.layout, &err);
    b.decisions = gw_decisions_create(b.site.layout, &err);
    CHECK_OK(b.observation && b.decisions, err);
    b.decisions->scores[phase_named(b.signal, "NTST")] = 2;
    b.decisions->scores[phase_named(b.signal, "ELET")] = 1;
    *state = &b;
    return 0;
}

static int close_bench(void **state) {
    bench *b = *state;
    gw_decisions_destroy(b->decisions, b->site.layout);
    gw_observation_destroy(b->observation);
    gw_site_free(&b->site);
    return 0;
}

static void check_choice(bench *b, gw_cautions cautions, const char *phase, const char *reason) {
    gw_text_free(&b->decisions->reason);
    bool changed = gw_decide_cautiously(b->decisions, &cautions, b->observation, 0, true);
    assert_string_equal(b->signal->phases[b->decisions->phase].name, phase);
    assert_string_equal(gw_text_string(&b->decisions->reason), reason);
    assert_int_equal(changed, reason[0] != '\0');
}

static void a_neglected_movement_gets_its_best_phase(void **state) {
    bench *b = *state;
    gw_signal_observation *seen = b->observation->signals;
    seen->neglected_movement = movement_named(b->signal, "EL");
    seen->neglected_s = 150;
    check_choice(b, (gw_cautions){0}, "NTST", "");
    check_choice(b, (gw_cautions){.patience_s = 151}, "NTST", "");
    check_choice(b, (gw_cautions){.patience_s = 150}, "ELET",
                 "ELET turns green because a vehicle has waited 150 s for EL.");
    seen->neglected_movement = movement_named(b->signal, "NT");
    check_choice(b, (gw_cautions){.patience_s = 150}, "NTST", "");
}

static int shorten(bench *b, const char *movement) {
    int lane = gw_set_next(b->signal->movements[movement_named(b->signal, movement)].lanes, 0);
    if (lane < 0) FAIL("%s has no lane", movement);
    b->signal->lanes[lane].reach_m = 12;
    return lane;
}

static void only_a_left_turner_between_close_signals_is_protected(void **state) {
    bench *b = *state;
    const gw_cautions protecting = {.protect_short_lefts = true};
    b->observation->lanes[shorten(b, "WL")].queue = 1;  // no signal lies to the west
    b->observation->lanes[shorten(b, "ET")].queue = 1;
    int left = shorten(b, "EL");
    assert_true(gw_short_left_lanes(b->signal) == gw_set_of(left));
    check_choice(b, protecting, "NTST", "");
    b->observation->lanes[left].moving = 1;
    check_choice(b, (gw_cautions){0}, "NTST", "");
    check_choice(b, protecting, "ELET", "ELET turns green to clear EL, which is only 12 m long.");
    b->observation->signals->phase = phase_named(b->signal, "ELWL");
    check_choice(b, protecting, "NTST", "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_neglected_movement_gets_its_best_phase, open_bench, close_bench),
        cmocka_unit_test_setup_teardown(only_a_left_turner_between_close_signals_is_protected, open_bench,
                                        close_bench),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
