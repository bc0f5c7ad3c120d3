#include <stdlib.h>

#include "base/launcher.h"
#include "support/support.h"

static void mpirun_overrules_the_slurm_step_that_it_runs_in(void **state) {
    (void)state;
    gw_launcher launcher;
    gw_error err;
    assert_int_equal(clearenv(), 0);
    setenv("SLURM_STEP_NUM_TASKS", "2", 1);
    setenv("SLURM_PROCID", "1", 1);
    assert_true(gw_launcher_read(&launcher, &err));
    assert_true(launcher.count == 2 && launcher.rank == 1 && launcher.local_rank == 0);
    setenv("OMPI_COMM_WORLD_SIZE", "8", 1);
    setenv("OMPI_COMM_WORLD_RANK", "6", 1);
    setenv("OMPI_COMM_WORLD_LOCAL_RANK", "2", 1);
    assert_true(gw_launcher_read(&launcher, &err));
    assert_true(launcher.count == 8 && launcher.rank == 6 && launcher.local_rank == 2);
    setenv("GREENWISE_MPI_SILENCE_S", "1 min", 1);
    assert_false(gw_launcher_read(&launcher, &err));
}

static const char *gpu_of(int local_rank, const char *visible) {
    assert_int_equal(visible ? setenv("CUDA_VISIBLE_DEVICES", visible, 1) : unsetenv("CUDA_VISIBLE_DEVICES"),
                     0);
    gw_launcher_take_gpu(&(gw_launcher){.local_rank = local_rank});
    return getenv("CUDA_VISIBLE_DEVICES");
}

static void each_rank_of_a_machine_takes_its_own_gpu(void **state) {
    (void)state;
    assert_string_equal(gpu_of(3, NULL), "3");
    assert_string_equal(gpu_of(1, "4,GPU-8932f937,6"), "GPU-8932f937");
    assert_string_equal(gpu_of(2, "4,5,6"), "6");
    assert_string_equal(gpu_of(3, "4,5,6"), "4");
    assert_string_equal(gpu_of(3, "0"), "0");
    assert_string_equal(gpu_of(1, ""), "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mpirun_overrules_the_slurm_step_that_it_runs_in),
        cmocka_unit_test(each_rank_of_a_machine_takes_its_own_gpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
