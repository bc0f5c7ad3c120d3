// Returns realised in copied states, against episodes that are run from the start and measured another way.
#include "signal/star.h"
#include "study/returns.h"
#include "study/sample.h"
#include "support/figures.h"

enum { START_S = 600, HORIZON_S = 300, INTERVAL_S = 30 };

typedef struct bench {
    gw_site site;
    gw_controller controller;
    gw_rollout *rollout;
} bench;

static gw_scenario_def grid(const char *name, double load_vph) {
    gw_scenario_def scenario = gw_default_scenario_def();
    scenario.name = name;
    scenario.grid.load_vph = load_vph;
    return scenario;
}

static void open_bench(bench *b, gw_scenario_def scenario, gw_protocol protocol, gw_return_def returns) {
    gw_error err;
    CHECK_OK(gw_site_load(&b->site, &scenario, &protocol, &err), err);
    b->controller = gw_fallback_controller();
    gw_rollout_def def = {b->site.scenario, b->site.layout, gw_default_traffic_def(),
                          &b->controller,   returns,        HORIZON_S};
    b->rollout = gw_rollout_create(&def, &err);
    CHECK_OK(b->rollout && gw_rollout_seek(b->rollout, START_S, &err), err);
}

static void close_bench(bench *b) {
    gw_rollout_destroy(b->rollout);
    gw_site_free(&b->site);
}

static double realise(bench *b, int signal, int phase) {
    gw_error err;
    double realised;
    CHECK_OK(gw_rollout_try(b->rollout, signal, phase, &realised, &err), err);
    return realised;
}

// GW_NONE leaves a signal to the fallback, which is the bench's controller.
static void advance(gw_episode *episode, int signal, int phase) {
    gw_error err;
    int phases[] = {GW_NONE, GW_NONE, GW_NONE, GW_NONE};
    phases[signal] = phase;
    CHECK_OK(gw_episode_advance_phases(episode, phases, &err), err);
}

static gw_episode *run_to_start(bench *b) {
    gw_error err;
    gw_episode_def def = {
        .traffic = gw_default_traffic_def(), .fallback = &b->controller, .track_queues = true};
    gw_episode *episode = gw_episode_create(b->site.scenario, b->site.layout, &def, &err);
    CHECK_OK(episode, err);
    while (gw_episode_observation(episode)->time_s < START_S) advance(episode, 0, GW_NONE);
    return episode;
}

static void a_queue_return_is_the_papers_discounted_sum(void **state) {
    (void)state;
    bench b;
    open_bench(&b, grid("grid:2x2", 500), protocol_named("llmlight"),
               (gw_return_def){GW_COST_QUEUE, -INTERVAL_S / log(0.8), 0.25 / 20 / (1 - 0.8)});
    for (int signal = 0; signal < 4; signal++) {
        for (int phase = 0; phase < 4; phase++) {
            gw_episode *episode = run_to_start(&b);
            double expected = 0;
            for (int k = 0; k < HORIZON_S / INTERVAL_S; k++) {
                advance(episode, signal, k == 0 ? phase : GW_NONE);
                expected += pow(0.8, k) * -0.25 * gw_episode_mean_queues(episode)[signal] / 20;
            }
            CHECK_CLOSE(realise(&b, signal, phase), expected, 1e-8);
            gw_episode_destroy(episode);
        }
        assert_true(realise(&b, signal, 0) != realise(&b, signal, 2));
    }
    close_bench(&b);
}

static double total_delay_s(gw_episode *episode) {
    gw_metrics metrics = metrics_of(episode);
    return metrics.delay_s * metrics.vehicles.due;
}

// With one signal and next to no discount, the return follows from the vehicles' own trip records. Those
// round a trip to whole steps, which the tolerance allows for.
static void a_delay_return_is_what_the_trips_lose(void **state) {
    (void)state;
    for (int heavy = 0; heavy < 2; heavy++) {
        bench b;
        open_bench(&b, grid("grid:1x1", heavy ? 3000 : 500), protocol_named("llmlight"),
                   (gw_return_def){GW_COST_DELAY, 1e6, 1e6});
        for (int phase = 0; phase < 4; phase++) {
            gw_episode *episode = run_to_start(&b);
            gw_trip_counts counts = metrics_of(episode).vehicles;
            int backlog = counts.due - counts.entered;
            assert_true(!heavy || backlog > 100);
            double expected = total_delay_s(episode) + backlog * HORIZON_S;
            for (int k = 0; k < HORIZON_S / INTERVAL_S; k++) advance(episode, 0, k == 0 ? phase : GW_NONE);
            expected -= total_delay_s(episode);
            CHECK_CLOSE(realise(&b, 0, phase), expected, 0.02 * -expected);
            gw_episode_destroy(episode);
        }
        close_bench(&b);
    }
}

// The bays of an irregular grid begin at such junctions.
static void the_signals_answer_for_a_junction_without_one(void **state) {
    (void)state;
    gw_scenario_def scenario = grid("grid:2x2", 1500);
    scenario.grid.irregular_share = 1;
    gw_protocol protocol = protocol_named("field");
    protocol.asking = GW_ASK_ON_CLOCK;
    protocol.decision_s = INTERVAL_S;
    protocol.service_limit_s = 0;
    bench b;
    open_bench(&b, scenario, protocol, (gw_return_def){GW_COST_DELAY, 1e6, 1e6});
    gw_episode *episode = run_to_start(&b);
    gw_trip_counts counts = metrics_of(episode).vehicles;
    double expected = total_delay_s(episode) + (counts.due - counts.entered) * HORIZON_S, realised = 0;
    advance(episode, 0, GW_NONE);
    for (int s = 0; s < b.site.layout->signal_count; s++)
        realised += realise(&b, s, gw_episode_outcomes(episode)[s].phase);
    for (int k = 1; k < HORIZON_S / INTERVAL_S; k++) advance(episode, 0, GW_NONE);
    expected -= total_delay_s(episode);
    CHECK_CLOSE(realised, expected, 0.02 * -expected);
    gw_episode_destroy(episode);
    close_bench(&b);
}

static void a_phase_that_the_guard_overrules_has_no_return(void **state) {
    (void)state;
    bench b;
    open_bench(&b, grid("grid:1x1", 1500), protocol_named("field"), (gw_return_def){GW_COST_DELAY, 45, 45});
    gw_episode *episode = run_to_start(&b);
    int overruled = 0, decisions = 40;
    for (int d = 0; d < decisions; d++) {
        gw_error err;
        CHECK_OK(gw_rollout_seek(b.rollout, gw_episode_observation(episode)->time_s, &err), err);
        advance(episode, 0, GW_NONE);
        gw_outcome outcome = gw_episode_outcomes(episode)[0];
        assert_true(realise(&b, 0, outcome.phase) < 0);
        assert_int_equal(isnan(realise(&b, 0, outcome.chosen)) != 0, outcome.phase != outcome.chosen);
        overruled += outcome.phase != outcome.chosen;
    }
    assert_true(overruled > 0 && overruled < decisions);
    gw_episode_destroy(episode);
    close_bench(&b);
}

static void every_decision_is_as_likely_to_be_sampled(void **state) {
    (void)state;
    enum { DECISIONS = 10, KEPT = 3, SEEDS = 10000 };
    int times_kept[DECISIONS] = {0};
    for (int seed = 0; seed < SEEDS; seed++) {
        gw_error err;
        gw_sample sample;
        CHECK_OK(gw_sample_init(&sample, KEPT, sizeof(gw_moment), seed, &err), err);
        for (int d = 0; d < DECISIONS; d++)
            gw_sample_offer(&sample, &(gw_decision_record){.observation = &(gw_observation){.time_s = d}});
        for (int i = 0; i < sample.count; i++) times_kept[(int)gw_sample_at(&sample, i)->time_s]++;
        free(sample.items);
    }
    for (int d = 0; d < DECISIONS; d++)
        CHECK_CLOSE((double)times_kept[d] / SEEDS, (double)KEPT / DECISIONS, 0.02);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_queue_return_is_the_papers_discounted_sum),
        cmocka_unit_test(a_delay_return_is_what_the_trips_lose),
        cmocka_unit_test(the_signals_answer_for_a_junction_without_one),
        cmocka_unit_test(a_phase_that_the_guard_overrules_has_no_return),
        cmocka_unit_test(every_decision_is_as_likely_to_be_sampled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
