#include "base/json.h"
#include "base/unicode.h"
#include "report/decision_log.h"
#include "report/example.h"
#include "report/table.h"
#include "signal/star.h"
#include "support/support.h"

static void terminal_text_loses_its_controls(void **state) {
    (void)state;
    static const char words[] = "a\033[2Jb\r\a\0c\xc2\x9b"
                                "d\xe2\x80\xae\tcaf\xc3\xa9\xff\n";
    gw_text text = {0};
    gw_text_add_printable(&text, words, sizeof words - 1);
    assert_string_equal(text.bytes, "a[2Jbcd caf\xc3\xa9\xef\xbf\xbd\n");
    gw_text_free(&text);
}

static void tables_line_up(void **state) {
    (void)state;
    gw_table table = {.text_columns = gw_set_of(0)};
    const char *const cells[] = {"name", "n", "note", "K\xc3\xb6ln\tx", "", "!", "a", "100", ""};
    for (size_t i = 0; i < GW_COUNT(cells); i++) {
        gw_table_add(&table, cells[i]);
        if (i % 3 == 2) gw_table_end_row(&table);
    }
    gw_text text = {0};
    gw_table_finish(&table, ">", &text);
    assert_string_equal(text.bytes, ">name      n  note\n>K\xc3\xb6ln x          !\n>a       100\n");
    gw_text_free(&text);
}

// One language model's decision, at a generated junction.
typedef struct scene {
    gw_scenario_def scenario;
    gw_study *study;
    gw_observation *observation;
    gw_decision decision;
    gw_outcome outcome;
    gw_decision_record record;
} scene;

static int set_scene(void **state) {
    static const char *const controllers[] = {"fixed"};
    static scene s;
    gw_error err;
    s = (scene){.scenario = gw_default_scenario_def(), .outcome = {.phase = 1, .chosen = 1}};
    s.scenario.name = "grid:1x1";
    gw_study_def def = {.scenarios = &s.scenario,
                        .scenario_count = 1,
                        .controllers = controllers,
                        .controller_count = 1,
                        .seed_count = 1,
                        .protocol = protocol_named("field")};
    s.study = gw_study_create(&def, &err);
    CHECK_OK(s.study, err);
    s.observation = gw_observation_create(s.study->sites->layout, &err);
    CHECK_OK(s.observation, err);
    gw_text_add(&s.decision.prompt, "line one\nline two");
    gw_text_add(&s.decision.answer, "cut mid-character \xe2\x80");
    s.record = (gw_decision_record){s.observation, 0, &s.decision, &s.outcome, "a reason", true};
    *state = &s;
    return 0;
}

static int clear_scene(void **state) {
    scene *s = *state;
    gw_text_free(&s->decision.prompt);
    gw_text_free(&s->decision.answer);
    gw_observation_destroy(s->observation);
    gw_study_destroy(s->study);
    return 0;
}

static void any_answer_can_be_logged(void **state) {
    scene *s = *state;
    gw_error err;
    s->outcome.fell_back = true;
    gw_path folder = scratch_path(""), path = scratch_path("decisions.jsonl");
    gw_decision_log *log = gw_decision_log_create(s->study, folder.text, &err);
    CHECK_OK(log && gw_decision_log_begin(log, s->study->runs, &err) &&
                 gw_decision_log_add(log, s->study->runs, &s->record, &err) &&
                 gw_decision_log_end(log, s->study->runs, &err),
             err);
    assert_false(gw_is_file(path.text));
    CHECK_OK(gw_decision_log_commit(log, &err), err);
    gw_decision_log_destroy(log);

    json_t *line = gw_json_read(path.text, 1000, &err);
    CHECK_OK(line, err);
    assert_string_equal(json_string_value(json_object_get(line, "prompt")), "line one\nline two");
    assert_string_equal(json_string_value(json_object_get(line, "answer")),
                        "cut mid-character \xef\xbf\xbd\xef\xbf\xbd");
    assert_true(json_is_true(json_object_get(line, "fallback")) &&
                json_is_false(json_object_get(line, "valid")));
    assert_true(json_is_null(json_object_get(line, "faithful")));
    json_decref(line);
}

static void the_example_is_the_busiest_sound_decision(void **state) {
    scene *s = *state;
    gw_example example = {0};
    const struct {
        int queue;
        gw_faithfulness faithfulness;
        bool fell_back;
    } moments[] = {{3, GW_FAITHFUL, false},
                   {7, GW_UNCHECKED, false},
                   {5, GW_FAITHFUL, false},
                   {9, GW_UNFAITHFUL, false},
                   {9, GW_FAITHFUL, true}};
    for (size_t i = 0; i < GW_COUNT(moments); i++) {
        s->observation->time_s = (double)i;
        s->observation->lanes->queue = moments[i].queue;
        s->decision.faithfulness = moments[i].faithfulness;
        s->outcome.fell_back = moments[i].fell_back;
        gw_example_consider(&example, &s->record);
    }
    assert_non_null(strstr(example.text.bytes, " at 2 s\n"));
    assert_non_null(strstr(example.text.bytes, "a reason\n"));
    gw_text_free(&example.text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(terminal_text_loses_its_controls),
        cmocka_unit_test(tables_line_up),
        cmocka_unit_test_setup_teardown(any_answer_can_be_logged, set_scene, clear_scene),
        cmocka_unit_test_setup_teardown(the_example_is_the_busiest_sound_decision, set_scene, clear_scene),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
