#include <dlfcn.h>
#include <greenwise/greenwise.h>
#include <stdlib.h>

#include "support/support.h"

static void a_caller_that_has_its_own_ranks_gets_whole_results_on_each(void **state) {
    (void)state;
    setenv("OMPI_COMM_WORLD_SIZE", "2", 1);
    setenv("OMPI_COMM_WORLD_RANK", "1", 1);
    gw_options *options = gw_options_create();
    gw_options_set(options, "scenario", "grid:1x1");
    gw_options_set(options, "controller", "fixed");
    gw_options_set(options, "duration", "60");
    gw_options_set(options, "seeds", "2");
    gw_error err;
    gw_results *results = gw_command_compare(options, &err);
    assert_non_null(results);
    assert_true(gw_results_number(results, "results.0.runs.0.trip_time_s") > 0);
    assert_true(gw_results_number(results, "results.0.runs.1.trip_time_s") > 0);
    assert_null(dlopen("libmpi.so.40", RTLD_LAZY | RTLD_NOLOAD));
    gw_results_destroy(results);
    gw_options_destroy(options);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_caller_that_has_its_own_ranks_gets_whole_results_on_each),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
