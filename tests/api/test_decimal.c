#include <greenwise/cityflow.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/decimal.h"
#include "base/random.h"
#include "support/support.h"

static void decimals_are_written_as_printf_writes_them(void **state) {
    (void)state;
    gw_random random = gw_random_stream(1, 0);
    char found[GW_CITYFLOW_NUMBER_BYTES], expected[64];
    for (int i = 0; i < 20000; i++) {
        int64_t whole = (int64_t)ldexp(2 * gw_random_uniform(&random) - 1, i % 63);
        *gw_write_decimal(found, whole, 0) = '\0';
        (void)snprintf(expected, sizeof expected, "%" PRId64, whole);
        assert_string_equal(found, expected);

        double numbers[] = {ldexp(gw_random_uniform(&random), i % 29), (i + 0.5) / 1e6, -i / 128.0};
        for (int k = 0; k < 3; k++) {
            assert_int_equal(gw_cityflow_spell(numbers[k], found),
                             snprintf(expected, sizeof expected, "%f", numbers[k]));
            assert_string_equal(found, expected);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(decimals_are_written_as_printf_writes_them)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
