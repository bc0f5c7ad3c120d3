// Jansson is the reference.
#include "base/json_text.h"

#include "base/json.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/unicode.h"
#include "support/support.h"

static void check_same(gw_text *put, json_t *value) {
    gw_text dumped = {0};
    gw_text_add_json(&dumped, value);
    assert_string_equal(gw_text_string(put), gw_text_string(&dumped));
    gw_text_free(&dumped);
    gw_text_free(put);
}

static void check_real(double number) {
    gw_text put = {0};
    gw_put_real(&put, "", number);
    check_same(&put, gw_json_real_or_null(number));
}

static void check_integer(int64_t number) {
    gw_text put = {0};
    gw_put_integer(&put, "", number);
    check_same(&put, json_integer(number));
}

static void test_numbers(void **state) {
    (void)state;
    const double edges[] = {0, 0.001, 0.0001, 0.1 + 0.2, -0.5, 999999999999.999, 1e12, 1e300, INFINITY, NAN};
    for (size_t i = 0; i < GW_COUNT(edges); i++) check_real(edges[i]);
    check_integer(0);
    check_integer(INT64_MIN);
    check_integer(INT64_MAX);
    gw_random random = gw_random_stream(1, 0);
    for (int i = 0; i < 20000; i++) {
        double whole = round((gw_random_uniform(&random) - 0.3) * pow(10, 1 + i % 17)) + 0.0;
        check_integer((int64_t)whole);
        check_real(whole / pow(10, i % 6));
    }
}

static void test_strings_of_any_byte(void **state) {
    (void)state;
    for (int byte = 0; byte < 256; byte++) {
        const char string[] = {'a', (char)byte, 'b', '\0'};
        gw_text put = {0};
        gw_put_string(&put, "", string);
        check_same(&put, gw_json_name(string));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_numbers),
                                       cmocka_unit_test(test_strings_of_any_byte)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
