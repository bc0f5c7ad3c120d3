// The text of --sensing, as people type it.
#include "base/memory.h"
#include "support/support.h"
#include "traffic/sensing.h"

static gw_sensing parsed(const char *text) {
    gw_error err;
    gw_sensing sensing = gw_default_sensing();
    CHECK_OK(gw_sensing_parse(&sensing, text, &err), err);
    return sensing;
}

static void every_spelling_gives_the_same(void **state) {
    (void)state;
    static const char *const spellings[] = {
        "range=150,miss=0.1,delay=2",
        "range=150m,miss=10%,delay=2s",
        " Range = 150 m, MISS = 10 %; delay: 2 s,",
        "range=0.15km miss=.1 latency=2000ms",
        "delay_s=2,range_m=150,missed=10percent",
        "range 150 m, drop 10%, lag 2 seconds",
    };
    for (size_t i = 0; i < GW_COUNT(spellings); i++) {
        gw_sensing sensing = parsed(spellings[i]);
        if (sensing.range_m != 150 || sensing.miss != 0.1 || sensing.delay_s != 2 || sensing.presence ||
            gw_sensing_has_failures(&sensing))
            FAIL("%s", spellings[i]);
    }
    assert_true(parsed("range=500ft").range_m == 152.4);
    assert_true(parsed("Stop-Line").presence && parsed("presence=yes").presence);
    assert_false(parsed("presence=0").presence);
}

static void failures_are_ids_or_shares(void **state) {
    (void)state;
    gw_sensing sensing = parsed("silent=a/ET, -4#1_0,360082 stuck=5%,Main St,1.5,fail=1,from=10min");
    assert_string_equal(sensing.silent.ids, "a/ET,-4#1_0,360082,1");
    assert_string_equal(sensing.stuck.ids, "Main St,1.5");
    assert_true(sensing.silent.share == 0 && sensing.stuck.share == 0.05 && sensing.failed_from_s == 600);
    assert_true(parsed("failed=0.25").silent.share == 0.25);
}

static void it_changes_only_what_it_names(void **state) {
    (void)state;
    gw_error err;
    gw_sensing sensing = parsed("range=100,miss=0.2");
    CHECK_OK(gw_sensing_parse(&sensing, "miss=0", &err), err);
    assert_true(sensing.range_m == 100 && sensing.miss == 0 && !gw_sensing_is_perfect(&sensing));
    CHECK_OK(gw_sensing_parse(&sensing, "perfect", &err), err);
    assert_true(gw_sensing_is_perfect(&sensing));
}

static void mistakes_are_named(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"rnage=150", "\"rnage=150\" is no setting (did you mean range?); the settings are range=150m"},
        {"miss=10", "a share, such as 0.1 or 10%, not \"10\""},
        {"miss=150%", "not \"150%\""},
        {"miss=-0.1", "sensing.miss: must be a number from 0 to 1"},
        {"miss=0,1", "a decimal needs a point"},
        {"range=150s", "a length, such as 150m or 500ft, not \"150s\""},
        {"range=nan", "a length"},
        {"range=0", "over 0"},
        {"range", "needs a value, as in range=150m"},
        {"delay=2min", "from 0 to 60"},
        {"range=1,range=2", "given twice"},
        {"presence=maybe", "true or false"},
        {"loop=20", "add presence"},
        {"from=600", "add silent or stuck"},
        {"silent=a,mis=0.1", "\"mis=0.1\" is no setting"},
        {"silent=\xff", "UTF-8"},
        {",", "the settings are"},
    };
    for (size_t i = 0; i < GW_COUNT(cases); i++) {
        gw_error err;
        gw_sensing sensing = gw_default_sensing();
        CHECK_FAILS(gw_sensing_parse(&sensing, cases[i][0], &err), err, cases[i][1]);
        assert_int_equal(err.status, GW_BAD_USAGE);
    }
}

static void an_overlong_list_is_refused_unread(void **state) {
    (void)state;
    gw_error err;
    gw_sensing sensing = gw_default_sensing();
    gw_text text = {0};
    for (int i = 0; i < 1000; i++) gw_text_add(&text, "silent=a,");
    CHECK_FAILS(gw_sensing_parse(&sensing, text.bytes, &err), err, "over the limit of 4096 bytes");
    gw_text_free(&text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_gives_the_same),      cmocka_unit_test(failures_are_ids_or_shares),
        cmocka_unit_test(it_changes_only_what_it_names),      cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(an_overlong_list_is_refused_unread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
