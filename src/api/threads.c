#include <greenwise/greenwise.h>
#include <omp.h>

void gw_release_threads(void) {
    (void)omp_pause_resource_all(omp_pause_soft);
}
