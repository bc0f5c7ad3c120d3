// The program's commands. Each takes the options that `greenwise COMMAND --help` lists, but for --json, and
// writes the same files to "out". Any number of threads may run commands at once.
#ifndef GREENWISE_COMMANDS_H
#define GREENWISE_COMMANDS_H

#include <greenwise/options.h>

// What a command found. Each command returns NULL on failure, and otherwise results for the caller to
// destroy.
typedef struct gw_results gw_results;

// Reads one scenario, and reports its signals, phases and clearances.
GW_API gw_results *gw_command_check(const gw_options *options, gw_error *err);

// Simulates one controller on one scenario.
GW_API gw_results *gw_command_run(const gw_options *options, gw_error *err);

// Simulates every controller on every scenario, with every seed.
GW_API gw_results *gw_command_compare(const gw_options *options, gw_error *err);

// `method` is "critic", "colight", "dglight", "oracletsc", "ddr" or "ranker". The model goes to "out". One
// that was cancelled goes on from its last checkpoint with "resume".
GW_API gw_results *gw_command_train(const char *method, const gw_options *options, gw_error *err);

GW_API void gw_results_destroy(gw_results *results);  // NULL is fine

// ---- Strings last as long as the results. ----

// The object that the program prints with --json.
GW_API const char *gw_results_json(const gw_results *results);

// A number in that object, by a path such as "delay_s", "vehicles.finished" or "results.0.delay_s". NaN if
// there is none.
GW_API double gw_results_number(const gw_results *results, const char *path);

// The tables that it prints without --json.
GW_API const char *gw_results_tables(const gw_results *results);

// What is legal, yet makes the figures mislead: a line for each, or "".
GW_API const char *gw_results_warnings(const gw_results *results);

#endif
