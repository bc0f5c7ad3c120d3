// A command's options, read and checked, with the config applied under them.
#ifndef GW_API_JOB_H
#define GW_API_JOB_H

#include <jansson.h>
#include <stdint.h>

#include "api/options.h"
#include "nn/compute.h"
#include "scenario/scenario.h"
#include "signal/protocol.h"
#include "study/study.h"
#include "traffic/traffic.h"

// It owns all that it points to. A string is NULL where its option was not given.
typedef struct gw_job {
    const char **operands;  // what follows the command and is not an option
    int operand_count;
    const char **controllers;
    const gw_controller_kind **own_kinds;  // for each of those, NULL unless it is a caller's function
    int controller_count;

    const char *roadnet, *flow;  // both or neither
    const char *out, *baseline, *base, *critic;
    const char *detector, *lanes, *rate, *start;
    const char *site, *date, *from, *to;
    const char *host, *token_path;
    int port;
    gw_device device;    // also written into `config`, as lm.device
    const char *ranker;  // also written into `config`, as ranking.ranker
    bool json, resume;
    bool shows_example;  // its text ends with an explained decision
    int threads;         // at least 1; by default, the processors at hand
    int seeds;           // at least 1
    int budget;          // 0 if not given
    bool jitter_given;

    gw_protocol protocol;
    gw_grid_def grid;
    gw_traffic_def traffic;  // --seed (else 0), --duration, --jitter and --sensing
    bool seed_given, duration_given, threads_given;

    gw_ranks *ranks;  // NULL, unless the program sets it for compare or train

    // Every section that the table in config.c knows has been checked. Read one with gw_settings_read.
    const char *config_path;
    json_t *config;
    gw_arena strings;
} gw_job;

// `takes` is a sum of GW_TAKES_, and `command` is for messages. Call gw_job_free whether or not it succeeds.
bool gw_job_read(gw_job *job, const gw_options *options, unsigned takes, const char *command, gw_error *err);
void gw_job_free(gw_job *job);

// For gw_scenario_load: an operand, or the --roadnet and --flow pair if `name` is NULL.
gw_scenario_def gw_job_scenario(const gw_job *job, const char *name);

// The same for a command that takes exactly one scenario.
bool gw_job_one_scenario(const gw_job *job, gw_scenario_def *def, gw_error *err);

// For a command that takes one or more. *defs is [*count], released with free().
bool gw_job_scenarios(const gw_job *job, gw_scenario_def **defs, int *count, gw_error *err);

// The study of these scenarios that the options ask for.
gw_study_def gw_job_study(const gw_job *job, const gw_scenario_def *scenarios, int count);

#endif
