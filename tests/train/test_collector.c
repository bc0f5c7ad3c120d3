#include "support/support.h"
#include "train/dglight/collector.h"

static void scenarios_take_turns_and_give_equal_parts(void **state) {
    (void)state;
    enum { SCENARIOS = 3, CASES_EACH = 10 };
    gw_error err;
    gw_scenario_def one_junction = gw_default_scenario_def();
    one_junction.name = "grid:1x1";
    gw_scenario *scenario = gw_scenario_load(&one_junction, &err);
    CHECK_OK(scenario, err);
    gw_train_def request = gw_default_train_def();
    request.scenarios = (const gw_scenario *[SCENARIOS]){scenario, scenario, scenario};
    request.scenario_count = SCENARIOS;
    request.traffic.duration_s = 600;
    gw_dglight_config settings;
    CHECK_OK(gw_protocol_find(&request.protocol, "llmlight", &err) &&
                 gw_dglight_config_read(&settings, NULL, false, &err),
             err);
    gw_collector *collector = gw_collector_create(&request, &settings.dglight, &err);
    CHECK_OK(collector, err);

    gw_random random = gw_random_stream(1, 0);
    gw_collection collection = {
        .case_count = SCENARIOS * CASES_EACH, .episodes = SCENARIOS, .random = &random};
    gw_cases signals = {0}, cases = {0};
    CHECK_OK(gw_collector_add_each_signal(collector, &signals, &err) &&
                 gw_collect(collector, &collection, &cases, &err),
             err);
    assert_int_equal(signals.count, SCENARIOS);
    for (int s = 0; s < signals.count; s++) {
        int count = 0;
        for (int i = 0; i < cases.count; i++)
            count += cases.situations[i].signal == signals.situations[s].signal;
        assert_int_equal(count, CASES_EACH);
    }
    gw_cases_free(&signals);
    gw_cases_free(&cases);
    gw_collector_destroy(collector);
    gw_scenario_destroy(scenario);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scenarios_take_turns_and_give_equal_parts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
