// The published scenarios that greenwise knows by name. It ships none of their files.
#ifndef GW_SCENARIO_BENCHMARKS_H
#define GW_SCENARIO_BENCHMARKS_H

#include "base/error.h"
#include "base/file.h"

typedef struct gw_benchmark gw_benchmark;

// NULL if there is none of that name. Letter case does not matter.
const gw_benchmark *gw_find_benchmark(const char *name);

typedef struct gw_benchmark_files {
    gw_path roadnet, flows;
    gw_path config;  // "" unless it is SUMO's
} gw_benchmark_files;

// Finds its files under `data_folder`, or in the user's cache if that is NULL or "".
bool gw_benchmark_find_files(gw_benchmark_files *files, const gw_benchmark *benchmark,
                             const char *data_folder, gw_error *err);

#endif
