#include "support/support.h"

#include "base/random.h"
#include "control/language/explanation.h"
#include "control/language/prompt.h"

enum { PHASES = 4 };

static gw_phase phases[PHASES] = {{.name = "ETWT"}, {.name = "NTST"}, {.name = "ELWL"}, {.name = "NLSL"}};
static const gw_signal cross = {.name = "cross", .phase_count = PHASES, .phases = phases};

static gw_phase_facts facts[PHASES] = {{12, 3, 1, 7, 4, 2}, {8, 5, 0, 0, 0, 0}, {1, 0, 0, 0, 0, 0}, {0}};
static const gw_situation busy = {.signal = &cross, .green_phase = 1, .phases = facts};

static void a_situation_sums_each_phases_lanes(void **state) {
    (void)state;
    gw_signal_lane lanes[] = {{.approach = 0}, {.approach = 0}, {.approach = 1}};
    gw_phase two[] = {{.name = "ELET", .lanes = 3}, {.name = "ETWT", .lanes = 6}};
    gw_signal signal = {.lane_count = 3, .lanes = lanes, .phase_count = 2, .phases = two};
    gw_lane_observation seen[] = {
        {.queue = 1, .arrivals = {1, 0, 1, 1, 0, 0, 0, 5}, .upstream = 6, .exit_mean_queue = 0.4},
        {.queue = 2, .arrivals = {0, 2, 0, 0, 0, 3, 1, 0}, .upstream = 6, .exit_mean_queue = 0.4},
        {.queue = 4, .upstream = 3},
    };
    gw_layout layout = {.signal_count = 1, .signals = &signal};
    gw_observation observation = {.layout = &layout, .signals = &(gw_signal_observation){seen, .phase = 1}};
    gw_error err;
    gw_arena arena = {0};
    gw_situation situation;
    CHECK_OK(gw_situation_read(&situation, &observation, 0, &arena, &err), err);
    gw_text prompt = {0};
    gw_prompt_write(&prompt, &situation);
    assert_string_equal(gw_text_string(&prompt),
                        "- ELET red: queued 3 arriving 4 following 4 farther 6 upstream 6 exit 1\n"
                        "- ETWT green: queued 6 arriving 2 following 3 farther 1 upstream 9 exit 0\n");
    gw_text_free(&prompt);
    gw_arena_free(&arena);
}

static void the_last_whole_tag_names_the_phase(void **state) {
    (void)state;
    assert_int_equal(gw_answer_phase("<signal>ETWT</signal> no: <SIGNAL> nlsl\n</Signal>", &cross), 3);
    assert_int_equal(gw_answer_phase("<signal>NTST</signal> or <signal>ETWT", &cross), 1);
    assert_int_equal(gw_answer_phase("<signal><signal>ELWL</signal>", &cross), 2);
    assert_int_equal(gw_answer_phase("<signal>ETWT</signal><signal>PHASE</signal>", &cross), GW_NONE);
    assert_int_equal(gw_answer_phase("<signal>ET</signal>", &cross), GW_NONE);
    assert_int_equal(gw_answer_phase("<signal></signal>", &cross), GW_NONE);
    assert_int_equal(gw_answer_phase("ETWT", &cross), GW_NONE);
}

static const char true_answer[] =
    "Serve ETWT: 12 queued and 3 arriving within 15 s. NTST, with 8 queued and 5 "
    "arriving, loses on its shorter queue. <signal>ETWT</signal>";

static gw_faithfulness check_edited(const char *words, const char *replacement) {
    const char *at = strstr(true_answer, words);
    if (!at) FAIL("the answer lacks \"%s\"", words);
    char edited[2 * sizeof true_answer];
    assert_true(snprintf(edited, sizeof edited, "%.*s%s%s", (int)(at - true_answer), true_answer, replacement,
                         at + strlen(words)) > 0);
    return gw_explanation_check(edited, &busy);
}

static void each_false_claim_is_caught(void **state) {
    (void)state;
    gw_text text = {0};
    gw_explanation_write(&text, &busy, 0);
    assert_string_equal(gw_text_string(&text), true_answer);
    gw_text_free(&text);
    assert_int_equal(check_edited("Serve ETWT:", " serve  etwt :"), GW_FAITHFUL);

    const char *const lies[][2] = {
        {"12 queued", "13 queued"},
        {"12 queued", "4294967308 queued"},
        {"3 arriving", "4 arriving"},
        {"15 s", "5 s"},
        {"8 queued", "9 queued"},
        {"5 arriving", "0 arriving"},
        {"NTST,", "ELWL,"},
        {"NTST,", "Elm,"},
        {"shorter queue", "fewer arrivals"},
        {"on its shorter queue", "because a change costs green time"},
        {"on its shorter queue", "a tie"},
        {"NTST, with 8 queued and 5 arriving, loses on its shorter queue",
         "ETWT, with 12 queued and 3 arriving, loses a tie"},
        {">ETWT<", ">NTST<"},
    };
    for (size_t i = 0; i < GW_COUNT(lies); i++) {
        if (check_edited(lies[i][0], lies[i][1]) != GW_UNFAITHFUL) FAIL("missed: %s", lies[i][1]);
    }
}

static void other_text_is_unchecked(void **state) {
    (void)state;
    assert_int_equal(gw_explanation_check("", &busy), GW_UNCHECKED);
    assert_int_equal(gw_explanation_check("<signal>ETWT</signal>", &busy), GW_UNCHECKED);
    assert_int_equal(check_edited("on its shorter queue", ""), GW_UNCHECKED);
    assert_int_equal(check_edited("</signal>", "</signal> An ambulance is coming."), GW_UNCHECKED);
    for (size_t length = 0; length < strlen(true_answer); length++) {
        char *cut = strndup(true_answer, length);
        assert_int_equal(gw_explanation_check(cut, &busy), GW_UNCHECKED);
        free(cut);
    }
}

static void written_explanations_are_faithful_and_a_longest_queue_has_one(void **state) {
    (void)state;
    gw_random random = {11};
    gw_text text = {0};
    for (int trial = 0; trial < 3000; trial++) {
        gw_phase_facts drawn[PHASES];
        int longest = 0, longest_explained = -1;
        for (int p = 0; p < PHASES; p++) {
            drawn[p] = (gw_phase_facts){.queued = gw_random_below(&random, 3),
                                        .arriving = gw_random_below(&random, 3)};
            if (drawn[p].queued > longest) longest = drawn[p].queued;
        }
        gw_situation situation = {&cross, gw_random_below(&random, PHASES), drawn};
        for (int p = 0; p < PHASES; p++) {
            if (!gw_can_explain(&situation, p)) continue;
            if (drawn[p].queued > longest_explained) longest_explained = drawn[p].queued;
            gw_text_clear(&text);
            gw_explanation_write(&text, &situation, p);
            assert_int_equal(gw_explanation_check(text.bytes, &situation), GW_FAITHFUL);
            assert_int_equal(gw_answer_phase(text.bytes, &cross), p);
        }
        assert_int_equal(longest_explained, longest);
    }
    gw_text_free(&text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_situation_sums_each_phases_lanes),
        cmocka_unit_test(the_last_whole_tag_names_the_phase),
        cmocka_unit_test(each_false_claim_is_caught),
        cmocka_unit_test(other_text_is_unchecked),
        cmocka_unit_test(written_explanations_are_faithful_and_a_longest_queue_has_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
