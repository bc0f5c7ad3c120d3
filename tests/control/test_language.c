#include "support/support.h"

#include <limits.h>

#include "base/random.h"
#include "control/language/explanation.h"
#include "control/language/prompt.h"
#include "signal/star.h"

enum { PHASES = 4, LONG_WAIT_S = 84 };

static gw_phase phases[PHASES] = {{.name = "ETWT"}, {.name = "NTST"}, {.name = "ELWL"}, {.name = "NLSL"}};
static const gw_signal cross = {.name = "cross", .phase_count = PHASES, .phases = phases};

static gw_phase_facts facts[PHASES] = {
    {{[GW_QUEUED] = 45, [GW_IN_10_S] = 2, [GW_IN_20_S] = 6, [GW_WAIT_S] = 30}, true},
    {{[GW_QUEUED] = 8, [GW_IN_10_S] = 5, [GW_IN_20_S] = 5, [GW_WAIT_S] = 35}, true},
    {{[GW_QUEUED] = 1, [GW_WAIT_S] = 100}, false},
    {{[GW_IN_20_S] = 7}, false},
};
static const gw_situation busy = {PHASES, .green_phase = 1, GW_IN_10_S, LONG_WAIT_S, facts};

// ---- Prompts ----

typedef struct junction {
    gw_site site;
    gw_observation *observation;
    gw_arena arena;
    gw_text text;
} junction;

static gw_lane_observation *lane_named(junction *at, const char *name) {
    for (int l = 0; l < at->site.layout->lane_count; l++) {
        if (strcmp(at->site.layout->signals[0].lanes[l].name, name) == 0) return &at->observation->lanes[l];
    }
    FAIL("no lane %s", name);
    return NULL;
}

// Lefts give way in the first phase, and have the shared lanes to themselves in the second.
static junction shared_lanes(void) {
    star shape = {4, {0, 90, 180, 270}, .phases = {{30, "01 02 03 20 21 23"}, {30, "03 21"}, {30, "13 31"}}};
    junction at = {.site = star_site(&shape, "field")};
    gw_error err;
    at.observation = gw_observation_create(at.site.layout, &err);
    CHECK_OK(at.observation, err);
    *lane_named(&at, "ELTR") = (gw_lane_observation){.queue = 47,
                                                     .moving = 9,
                                                     .arrivals = {1, 1, 0, 2, 0, 0, 1, 4},
                                                     .next_arrival_s = 3.5,
                                                     .longest_wait_s = 12,
                                                     .upstream = 2.6};
    *lane_named(&at, "WLTR") = (gw_lane_observation){.queue = 2, .exit_queue = 30, .exit_room_m = 3};
    *lane_named(&at, "NLTR") = (gw_lane_observation){.moving = 1, .arrivals = {0, 0, 0, 0, 0, 1}};
    lane_named(&at, "ELTR")->green = true;
    return at;
}

static const char *prompt_of(junction *at) {
    gw_error err;
    gw_situation situation;
    CHECK_OK(gw_situation_read(&situation, at->observation, 0, &at->arena, &err), err);
    gw_text_clear(&at->text);
    gw_prompt_write(&at->text, &situation);
    return gw_text_string(&at->text);
}

static void close_junction(junction *at) {
    gw_text_free(&at->text);
    gw_arena_free(&at->arena);
    gw_observation_destroy(at->observation);
    gw_site_free(&at->site);
}

static void a_prompt_sums_each_phases_lanes(void **state) {
    (void)state;
    junction at = shared_lanes();
    assert_string_equal(
        prompt_of(&at),
        "A queued=45+ in5s=1 in10s=2 in15s=2 in20s=4 in30s=4 moving=9 busiest=45+ wait=12 next_s=4 "
        "green_lanes=1 upstream=3 flowing=45+ yielding=50+ blocked=2 fill=100+ through lanes green\n"
        "B queued=45+ in5s=1 in10s=2 in15s=2 in20s=4 in30s=4 moving=9 busiest=45+ wait=12 next_s=4 "
        "green_lanes=1 flowing=45+ partial=50+ blocked=2 fill=100+ turn lanes red\n"
        "C queued=0 in5s=0 in10s=0 in15s=0 in20s=0 in30s=1 moving=1 busiest=0 wait=0 through lanes red\n");
    at.site.layout->protocol.decision_s = 30;
    assert_non_null(strstr(prompt_of(&at),
                           "A queued=45+ in5s=1 in10s=2 in20s=4 in30s=4 moving=9 busiest=50+ wait=12 up"));
    close_junction(&at);
}

static void removing_a_cause_takes_it_out_of_the_prompt(void **state) {
    (void)state;
    const char *const left[GW_CAUSE_COUNT] = {
        [GW_CAUSE_QUEUE] = "A queued=0 in5s=1 in10s=2 in15s=2 in20s=4 in30s=4 moving=9 busiest=2 wait=0 ",
        [GW_CAUSE_ARRIVALS] =
            "A queued=45+ in5s=0 in10s=0 in15s=0 in20s=2 in30s=2 moving=7 busiest=45+ wait=12 g",
        [GW_CAUSE_WAIT] = "A queued=45+ in5s=1 in10s=2 in15s=2 in20s=4 in30s=4 moving=9 busiest=45+ wait=0 ",
        [GW_CAUSE_GREEN] = "fill=100+ turn lanes green",
        [GW_CAUSE_EXIT] = "partial=50+ fill=100+",
    };
    for (gw_cause cause = GW_CAUSE_QUEUE; cause < GW_CAUSE_COUNT; cause++) {
        junction at = shared_lanes();
        gw_cause_remove(at.observation, 0, &(gw_claim){0, 1, cause, .window = GW_IN_10_S});
        if (!strstr(prompt_of(&at), left[cause])) FAIL("%s: %s", gw_cause_names[cause], at.text.bytes);
        close_junction(&at);
    }
}

static void every_phase_has_a_label_of_its_own(void **state) {
    (void)state;
    gw_text label = {0};
    for (int p = 0; p < GW_MAX_PHASES; p++) {
        gw_text_clear(&label);
        gw_label_write(&label, p);
        assert_int_equal(gw_label_phase(label.bytes, label.length, GW_MAX_PHASES), p);
        assert_int_equal(gw_label_phase(label.bytes, label.length, p), GW_NONE);
    }
    assert_string_equal(label.bytes, "BL");
    gw_text_free(&label);
}

static void the_last_whole_tag_names_the_phase(void **state) {
    (void)state;
    assert_int_equal(gw_answer_phase("<signal>A</signal> no: <SIGNAL> d\n</Signal>", PHASES), 3);
    assert_int_equal(gw_answer_phase("<signal>B</signal> or <signal>A", PHASES), 1);
    assert_int_equal(gw_answer_phase("<signal><signal>C</signal>", PHASES), 2);
    assert_int_equal(gw_answer_phase("<signal>A</signal><signal>LETTERLETTERLETTER</signal>", PHASES),
                     GW_NONE);
    assert_int_equal(gw_answer_phase("<signal>E</signal>", PHASES), GW_NONE);
    assert_int_equal(gw_answer_phase("<signal></signal>", PHASES), GW_NONE);
    assert_int_equal(gw_answer_phase("A", PHASES), GW_NONE);
}

// ---- Explanations ----

static void check_reason(const gw_situation *situation, int phase, const char *expected) {
    gw_claim claim;
    assert_true(gw_claim_make(&claim, situation, phase, gw_runner_up(situation, phase)));
    gw_text text = {0};
    gw_reason_write(&text, situation, &claim, &cross);
    assert_string_equal(gw_text_string(&text), expected);
    gw_text_free(&text);
}

static void a_reason_names_the_weightiest_cause(void **state) {
    (void)state;
    check_reason(&busy, 2,
                 "ELWL turns green to end a long wait of 100+ s: 1 queued and 0 arriving within 10 s. ETWT, "
                 "with 45+ queued and 2 arriving, loses on its shorter wait of 30 s.");
    check_reason(&busy, 3,
                 "NLSL turns green for a platoon: 0 queued and 7 arriving within 20 s. ETWT, with 45+ queued "
                 "and 6 arriving, loses on its fewer arrivals.");
    gw_phase_facts held[] = {{{[GW_QUEUED] = 6, [GW_IN_10_S] = 1, [GW_BLOCKED] = 7}, true},
                             {{[GW_IN_10_S] = 2, [GW_BLOCKED] = 2}, true}};
    gw_situation holding = {2, 1, GW_IN_10_S, LONG_WAIT_S, held};
    check_reason(&holding, 1,
                 "NTST stays green for arriving traffic: 0 queued and 2 arriving within 10 s. ETWT, with 6 "
                 "queued and 1 arriving, loses because a change costs green time.");
    check_reason(&holding, 0,
                 "ETWT turns green for its queue, despite a full exit: 6 queued and 1 arriving within 10 s. "
                 "NTST, with 0 queued and 2 arriving, loses on its shorter queue.");
    gw_claim claim;
    assert_int_equal(
        gw_explanation_check("A turns green to clear its queue: 6 queued and 1 arriving within 10 s. B, with "
                             "0 queued and 2 arriving, loses on its shorter queue. <signal>A</signal>",
                             &holding, &claim),
        GW_UNFAITHFUL);
    gw_phase_facts two[] = {{{[GW_QUEUED] = 9, [GW_BLOCKED] = 7}, true}, {{[GW_QUEUED] = 4}, true}};
    check_reason(&(gw_situation){2, 1, GW_IN_30_S, INT_MAX, two}, 1,
                 "NTST stays green as its exit has room: 4 queued and 0 arriving within 30 s. ETWT, with 9 "
                 "queued and 0 arriving, loses because a full exit holds back 7 vehicles.");
}

static const char true_answer[] =
    "A turns green to clear its queue: 45+ queued and 2 arriving within 10 s. B, "
    "with 8 queued and 5 arriving, loses on its shorter queue. <signal>A</signal>";

static gw_faithfulness check(const char *answer) {
    gw_claim claim;
    return gw_explanation_check(answer, &busy, &claim);
}

static gw_faithfulness check_edited(const char *words, const char *replacement) {
    const char *at = strstr(true_answer, words);
    if (!at) FAIL("the answer lacks \"%s\"", words);
    char edited[2 * sizeof true_answer];
    assert_true(snprintf(edited, sizeof edited, "%.*s%s%s", (int)(at - true_answer), true_answer, replacement,
                         at + strlen(words)) > 0);
    return check(edited);
}

static void each_false_claim_is_caught(void **state) {
    (void)state;
    assert_int_equal(check(true_answer), GW_FAITHFUL);
    assert_int_equal(check_edited("A turns green", " a  Turns green"), GW_FAITHFUL);
    assert_int_equal(check_edited("to clear its queue", "for arriving traffic"), GW_FAITHFUL);

    // True in every number, but it hides the phase with 45 queued.
    assert_int_equal(check("B stays green to clear its queue: 8 queued and 5 arriving within 10 s. C, with 1 "
                           "queued and 0 arriving, loses on its shorter queue. <signal>B</signal>"),
                     GW_UNFAITHFUL);

    const char *const lies[][2] = {
        {"turns", "stays"},
        {"to clear its queue", "for a platoon"},
        {"to clear its queue", "to end a long wait of 30 s"},
        {"to clear its queue", "to avoid a change"},
        {"to clear its queue", "as its exit has room"},
        {"to clear its queue", "for its queue, despite a full exit"},
        {"2 arriving within 10 s. B, with 8 queued and 5", "0 arriving within 5 s. B, with 8 queued and 0"},
        {"45+", "50+"},
        {"45+", "45"},
        {"45+", "4294967341+"},
        {"2 arriving", "4 arriving"},
        {"10 s", "20 s"},
        {"10 s", "12 s"},
        {"8 queued", "9 queued"},
        {"8 queued", "8+ queued"},
        {"5 arriving", "0 arriving"},
        {"B,", "C,"},
        {"B,", "Elm,"},
        {"shorter queue", "fewer arrivals"},
        {"on its shorter queue", "because a change costs green time"},
        {"on its shorter queue", "a tie"},
        {"on its shorter queue", "a near tie"},
        {"shorter queue", "shorter wait of 35 s"},
        {"on its shorter queue", "because it only partly serves the lanes of 0 vehicles"},
        {"on its shorter queue", "because turns that give way could hold up 0 vehicles"},
        {"on its shorter queue", "because 0 of them share one lane, which clears slowly"},
        {"on its shorter queue", "with less on its way: 0 moving against 0"},
        {"on its shorter queue", "because a full exit holds back 0 vehicles"},
        {"B, with 8 queued and 5 arriving, loses on its shorter queue",
         "A, with 45+ queued and 2 arriving, loses a tie"},
        {">A<", ">B<"},
    };
    for (size_t i = 0; i < GW_COUNT(lies); i++) {
        if (check_edited(lies[i][0], lies[i][1]) != GW_UNFAITHFUL) FAIL("missed: %s", lies[i][1]);
    }
}

static void other_text_is_unchecked(void **state) {
    (void)state;
    assert_int_equal(check("<signal>A</signal>"), GW_UNCHECKED);
    assert_int_equal(check_edited("on its shorter queue", ""), GW_UNCHECKED);
    assert_int_equal(check_edited("</signal>", "</signal> An ambulance is coming."), GW_UNCHECKED);
    for (size_t length = 0; length < strlen(true_answer); length++) {
        char *cut = strndup(true_answer, length);
        assert_int_equal(check(cut), GW_UNCHECKED);
        free(cut);
    }
}

static void every_situation_has_an_explanation_that_reads_back(void **state) {
    (void)state;
    gw_random random = {11};
    gw_text text = {0};
    gw_set causes = 0, losses = 0;
    for (int trial = 0; trial < 3000; trial++) {
        gw_phase_facts drawn[PHASES] = {0};
        for (int p = 0; p < PHASES; p++) {
            for (int f = 0; f < GW_FACT_COUNT; f++)
                drawn[p].at[f] = gw_stated(gw_random_below(&random, f == GW_WAIT_S ? 400 : 1 + trial % 5));
        }
        gw_situation situation = {PHASES, gw_random_below(&random, PHASES), GW_IN_10_S, LONG_WAIT_S, drawn};
        int explained = 0;
        for (int p = 0; p < PHASES; p++) {
            gw_claim claim, read;
            if (!gw_claim_make(&claim, &situation, p, gw_runner_up(&situation, p))) continue;
            explained++;
            causes |= gw_set_of(claim.cause);
            losses |= gw_set_of(claim.loss);
            gw_text_clear(&text);
            gw_answer_write(&text, &situation, &claim);
            assert_int_equal(gw_explanation_check(text.bytes, &situation, &read), GW_FAITHFUL);
            assert_memory_equal(&read, &claim, sizeof claim);
            assert_int_equal(gw_answer_phase(text.bytes, PHASES), p);
        }
        assert_true(explained > 0);
    }
    assert_int_equal(gw_set_size(causes), GW_CAUSE_COUNT - 1);
    assert_int_equal(gw_set_size(losses), GW_LOSS_COUNT);
    gw_text_free(&text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_prompt_sums_each_phases_lanes),
        cmocka_unit_test(removing_a_cause_takes_it_out_of_the_prompt),
        cmocka_unit_test(every_phase_has_a_label_of_its_own),
        cmocka_unit_test(the_last_whole_tag_names_the_phase),
        cmocka_unit_test(a_reason_names_the_weightiest_cause),
        cmocka_unit_test(each_false_claim_is_caught),
        cmocka_unit_test(other_text_is_unchecked),
        cmocka_unit_test(every_situation_has_an_explanation_that_reads_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
