#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/suggest.h"
#include "cli/commands.h"
#include "cli/launch.h"
#include "cli/options.h"
#include "cli/print.h"
#include "report/table.h"
#include "scenario/benchmarks.h"

static const gw_command *const commands[] = {
    &gw_run_command,    &gw_compare_command, &gw_train_command,    &gw_diagnose_command, &gw_check_command,
    &gw_import_command, &gw_count_command,   &gw_rank_command,     &gw_retime_command,   &gw_serve_command,
    &gw_export_command, &gw_fetch_command,   &gw_selftest_command,
};

static void add_benchmarks(gw_text *text, const char *heading) {
    gw_text names = {0};
    gw_benchmark_list(&names);
    gw_text_add(text, heading);
    gw_text_add_wrapped(text, "  ", gw_text_string(&names));
    text->failed |= names.failed;
    gw_text_free(&names);
}

static bool print_overview(gw_error *err) {
    gw_text text = {0};
    gw_text_add(&text, "greenwise: traffic signal control that explains itself\n\n"
                       "Usage: greenwise COMMAND [options]\n"
                       "       greenwise COMMAND --help\n"
                       "       greenwise --version\n\n");
    for (size_t i = 0; i < GW_COUNT(commands); i++)
        gw_text_addf(&text, "  %-10s%s\n", commands[i]->name, commands[i]->summary);
    gw_text_add(&text,
                "\nExample:\n  greenwise compare grid:4x4 --controller fixed --controller maxpressure\n");
    return gw_print_text(&text, err);
}

static bool print_help(const gw_command *command, gw_error *err) {
    gw_text text = {0};
    gw_text_addf(&text, "greenwise %s: %s\n\nUsage: greenwise %s\n\n", command->name, command->summary,
                 command->usage);
    gw_options_describe(&text, command->takes | GW_TAKES_PRINTING);
    if (command->takes & GW_TAKES_SCENARIO)
        add_benchmarks(&text, "\nSCENARIO is grid:RxC for a generated network, a .sumocfg, a CityFlow config "
                              "file, a folder made\n"
                              "by import, or a benchmark, which fetch downloads:\n");
    if (command->takes & GW_TAKES_FETCH) add_benchmarks(&text, "\nBenchmarks:\n");
    gw_text_addf(&text, "\n%s", command->details);
    return gw_print_text(&text, err);
}

static bool print_version(gw_error *err) {
    gw_text text = {0};
    gw_text_add(&text, "greenwise " GW_VERSION "\n");
    return gw_print_text(&text, err);
}

// `name` is NULL if none was given.
static const gw_command *find_command(const char *name, gw_error *err) {
    for (size_t i = 0; name && i < GW_COUNT(commands); i++) {
        if (strcmp(name, commands[i]->name) == 0) return commands[i];
    }
    gw_text names = {0};
    for (size_t i = 0; i < GW_COUNT(commands); i++)
        gw_text_addf(&names, "%s%s", i ? ", " : "", commands[i]->name);
    size_t listed = names.length;
    gw_text_add(&names, ", --help, --version");
    const char *list = gw_text_string(&names);
    gw_error_set(err, GW_BAD_USAGE, "a command is missing");
    if (name)
        gw_error_set(err, GW_BAD_USAGE, "unknown command \"%.100s\"%s", name, gw_suggest(name, list).text);
    gw_error_set(err, GW_BAD_USAGE, "%s; choose from %.*s", err->message, (int)listed, list);
    gw_text_free(&names);
    return NULL;
}

// A GPU that is missing or wrong stops the command before a scenario or a model is loaded. Two commands check
// it themselves.
static bool check_device(const gw_command *command, const gw_job *job, gw_error *err) {
    if (command == &gw_selftest_command || command == &gw_serve_command) return true;
    return !(gw_option_kinds[GW_OPTION_DEVICE].taken_by & command->takes) ||
           gw_device_check(job->device, err);
}

static bool carry_out(const gw_command *command, const gw_options *options, gw_ranks *ranks, gw_error *err) {
    if (options->given[GW_OPTION_HELP]) return !gw_ranks_lead(ranks) || print_help(command, err);
    gw_job job;
    bool ok = gw_job_read(&job, options, command->takes | GW_TAKES_PRINTING, command->name, err);
    job.ranks = ranks;
    ok = ok && check_device(command, &job, err) && command->run(&job, err);
    gw_job_free(&job);
    return ok;
}

static bool dispatch(int argc, char **argv, gw_ranks *ranks, gw_error *err) {
    const char *first = argc > 1 ? argv[1] : "";
    if (strcmp(first, "--version") == 0) return print_version(err);
    bool wants_help = strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0 || strcmp(first, "help") == 0;
    if (wants_help && argc == 2) return print_overview(err);
    const gw_command *command = find_command(argv[1 + wants_help], err);
    if (!command) return false;
    if (wants_help) return print_help(command, err);
    gw_options *options = gw_options_create();
    bool ok = gw_options_parse(options, command->takes | GW_TAKES_PRINTING, argc - 1, argv + 1, err) &&
              carry_out(command, options, ranks, err);
    gw_options_destroy(options);
    return ok;
}

static bool spreads(const char *name) {
    return name && (strcmp(name, gw_compare_command.name) == 0 || strcmp(name, gw_train_command.name) == 0);
}

int main(int argc, char **argv) {
    // A closed pipe and a file size limit then fail the write, and are reported like any other failure.
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
    gw_error err = {0};
    gw_launch launch;
    if (!gw_launch_join(&launch, argc, argv, spreads(argv[1]), &err) ||
        !(launch.idle || dispatch(argc, argv, launch.ranks, &err))) {
        return gw_launch_fail(&launch, &err);
    }
    gw_launch_leave(&launch);
    return EXIT_SUCCESS;
}
