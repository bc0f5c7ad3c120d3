// The removal of causes, with controllers whose real reasons are known.
#include "control/language/explanation.h"
#include "signal/star.h"
#include "study/removals.h"
#include "support/support.h"

// It chooses by queues alone, but names whichever cause is weightiest.
static bool decide_by_queue(gw_controller *self, const gw_observation *observation, bool explain,
                            gw_decision *decisions, gw_error *err) {
    (void)self;
    gw_arena arena = {0};
    for (int s = 0; s < observation->layout->signal_count; s++) {
        if (!observation->signals[s].asked) continue;
        gw_situation situation;
        CHECK_OK(gw_situation_read(&situation, observation, s, &arena, err), *err);
        int best = 0;
        for (int p = 1; p < situation.phase_count; p++) {
            if (situation.phases[p].at[GW_QUEUED] > situation.phases[best].at[GW_QUEUED]) best = p;
        }
        decisions[s].phase = best;
        gw_claim claim;
        if (explain && gw_claim_make(&claim, &situation, best, gw_runner_up(&situation, best)))
            gw_answer_write(&decisions[s].answer, &situation, &claim);
    }
    gw_arena_free(&arena);
    return true;
}

typedef struct bench {
    gw_site site;
    gw_controller controller;
    gw_removals removals;
    gw_change_rate expected[GW_CAUSE_COUNT];
} bench;

// The plain way: one signal at a time, in a copy of the whole observation.
static bool on_decision(void *context, const gw_decision_record *record, gw_error *err) {
    bench *b = context;
    gw_arena arena = {0};
    gw_situation situation;
    gw_claim claim;
    gw_observation *copy = gw_observation_create(b->site.layout, err);
    gw_decision *decisions = gw_decisions_create(b->site.layout, err);
    CHECK_OK(copy && decisions &&
                 gw_situation_read(&situation, record->observation, record->signal, &arena, err),
             *err);
    if (gw_explanation_check(gw_text_string(&record->decision->answer), &situation, &claim) == GW_FAITHFUL) {
        gw_observation_copy(copy, record->observation);
        gw_cause_remove(copy, record->signal, &claim);
        CHECK_OK(gw_controller_decide(&b->controller, copy, false, decisions, err), *err);
        b->expected[claim.cause].removals++;
        b->expected[claim.cause].changed += decisions[record->signal].phase != record->decision->phase;
    }
    gw_decisions_destroy(decisions, b->site.layout);
    gw_observation_destroy(copy);
    gw_arena_free(&arena);
    return gw_removals_listener(&b->removals).on_decision(&b->removals, record, err);
}

static void examine(bench *b, int sample_size, gw_controller_decider *asked_again) {
    gw_error err;
    *b = (bench){.controller = {.decide = decide_by_queue}};
    gw_scenario_def scenario = gw_default_scenario_def();
    scenario.name = "grid:2x3";
    scenario.grid.irregular_share = 0.5;
    gw_protocol protocol = protocol_named("field");
    gw_diagnose_def def = gw_default_diagnose_def();
    def.removals = sample_size;
    gw_episode_def episode_def = gw_default_episode_def();
    CHECK_OK(gw_site_load(&b->site, &scenario, &protocol, &err), err);
    gw_episode *episode = gw_episode_create(b->site.scenario, b->site.layout, &episode_def, &err);
    CHECK_OK(episode && gw_removals_init(&b->removals, b->site.layout, 0, &def, &err) &&
                 gw_episode_run(episode, &b->controller,
                                &(gw_episode_listener){.on_decision = on_decision, .context = b}, &err) &&
                 gw_removals_finish(&b->removals, &(gw_controller){.decide = asked_again}, &def, NULL, &err),
             err);
    gw_episode_destroy(episode);
}

static void close_bench(bench *b) {
    gw_removals_free(&b->removals);
    gw_site_free(&b->site);
}

static void batches_give_what_one_removal_at_a_time_does(void **state) {
    (void)state;
    bench b;
    examine(&b, 10000, decide_by_queue);
    int removals = 0, changed = 0;
    for (int cause = 0; cause < GW_CAUSE_COUNT; cause++) {
        assert_int_equal(b.removals.by_cause[cause].removals, b.expected[cause].removals);
        assert_int_equal(b.removals.by_cause[cause].changed, b.expected[cause].changed);
        removals += b.expected[cause].removals;
        changed += b.expected[cause].changed;
    }
    assert_true(changed > 500 && changed < removals);
    assert_int_equal(b.removals.overall.removals, removals);
    CHECK_CLOSE(b.removals.overall.share.value, (double)changed / removals, 1e-12);
    close_bench(&b);
}

static void only_a_cause_that_decided_changes_the_decision(void **state) {
    (void)state;
    bench b;
    examine(&b, 1000, decide_by_queue);
    const gw_removals *found = &b.removals;
    assert_int_equal(found->overall.removals, 1000);
    assert_true(found->by_cause[GW_CAUSE_QUEUE].share.low > 0.8);
    assert_true(found->by_cause[GW_CAUSE_ARRIVALS].removals > 10);
    assert_int_equal(found->by_cause[GW_CAUSE_ARRIVALS].changed, 0);
    int changed_by_unnamed_queue = 0;
    for (int i = 0; i < found->sample.count; i++) {
        const gw_removal *removal = (const gw_removal *)gw_sample_at(&found->sample, i);
        changed_by_unnamed_queue += removal->causes[GW_UNNAMED] == GW_CAUSE_QUEUE &&
                                    removal->answers[GW_UNNAMED] != removal->claim.phase;
    }
    assert_true(changed_by_unnamed_queue > 0);
    assert_int_equal(found->control[GW_UNNAMED].changed, changed_by_unnamed_queue);
    assert_int_equal(found->control[GW_UNNAMED].removals, found->control[GW_NAMED].removals);
    close_bench(&b);
}

static void an_invalid_answer_is_no_change(void **state) {
    (void)state;
    bench b;
    examine(&b, 50, NULL);
    assert_int_equal(b.removals.overall.invalid, 50);
    assert_int_equal(b.removals.overall.changed, 0);
    close_bench(&b);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(batches_give_what_one_removal_at_a_time_does),
        cmocka_unit_test(only_a_cause_that_decided_changes_the_decision),
        cmocka_unit_test(an_invalid_answer_is_no_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
