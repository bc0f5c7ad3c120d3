#include "api/job.h"

#include <errno.h>
#include <langinfo.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "api/config.h"
#include "api/scene.h"
#include "base/json.h"
#include "base/suggest.h"
#include "control/language/speaker.h"
#include "control/llm/llm.h"
#include "control/ranking/area.h"
#include "lm/hosted.h"
#include "scenario/benchmark_store.h"
#include "service/access.h"
#include "study/chosen_signals.h"
#include "study/timing/def.h"

enum { MAX_THREADS = 1024, MAX_SEEDS = 100000, RETIMING_SEEDS = 10 };

static bool read_whole(long long *number, const char **given, int option, long long min, long long max,
                       gw_error *err) {
    if (!given[option]) return true;
    char *end;
    errno = 0;
    *number = strtoll(given[option], &end, 10);
    if (errno == 0 && !*end && *number >= min && *number <= max) return true;
    return gw_fail(err, GW_BAD_USAGE, "--%s must be a whole number from %lld to %lld, not \"%s\"",
                   gw_option_kinds[option].name, min, max, given[option]);
}

// Within the range of the run setting that the option stands for.
static bool read_seconds(gw_traffic_def *traffic, const char *name, const char **given, int option,
                         gw_error *err) {
    if (!given[option]) return true;
    const gw_setting *setting = gw_run_settings;
    while (strcmp(setting->name, name) != 0) setting++;
    char *end;
    double seconds = strtod(given[option], &end);
    memcpy((char *)traffic + setting->offset, &seconds, sizeof seconds);
    if (!*end && seconds >= setting->min && seconds <= setting->max) return true;
    return gw_fail(err, GW_BAD_USAGE, "--%s must be a number of seconds from %.10g to %.10g, not \"%s\"",
                   gw_option_kinds[option].name, setting->min, setting->max, given[option]);
}

// Writes an option into the config, where the library looks for it.
static bool pass_on(gw_job *job, const char *section, const char *key, const char *value, gw_error *err) {
    if (!value) return true;
    json_t *text = json_string(value);
    if (!text) return gw_fail(err, GW_BAD_USAGE, "--%s must be UTF-8 text", key);
    if (!job->config) job->config = json_object();
    json_t *change = json_pack("{s:{s:o}}", section, key, text);
    bool ok = json_object_update_recursive(job->config, change) == 0 || gw_json_built(NULL, err);
    json_decref(change);
    return ok;
}

static bool read_device(gw_job *job, const char *name, gw_error *err) {
    gw_speaker_def lm = gw_default_speaker_def();
    if (!pass_on(job, "lm", "device", name, err)) return false;
    if (!gw_settings_read(&lm, gw_speaker_settings, job->config, "lm", err))
        return gw_fail(err, GW_BAD_USAGE, "unknown device \"%s\"%s; use cpu or cuda", name,
                       gw_suggest(strcasecmp(name, "gpu") ? name : "cuda", "cpu, cuda").text);
    job->device = lm.device;
    return true;
}

// Unless the config says otherwise, a grid's demand lasts as long as the run.
static void extend_grid_demand(gw_job *job) {
    if (json_object_get(json_object_get(job->config, "grid"), "demand_s")) return;
    if (job->grid.demand_s < job->traffic.duration_s) job->grid.demand_s = job->traffic.duration_s;
}

// From here on, nothing that a message or an output may quote holds a secret.
static bool hide_secrets(gw_job *job, gw_error *err) {
    for (int i = 0; i < job->operand_count; i++) {
        if (strncmp(job->operands[i], GW_HOSTED_PREFIX, strlen(GW_HOSTED_PREFIX)) == 0)
            return gw_fail(err, GW_BAD_USAGE, GW_HOSTED_PREFIX "URL goes after --controller or --ranker");
    }
    // The baseline comes first, so that a controller's secrets replace its own.
    bool ok = !job->baseline || gw_llm_hide_secrets(&job->baseline, &job->config, err);
    for (int c = 0; ok && c < job->controller_count; c++)
        ok = gw_llm_hide_secrets(&job->controllers[c], &job->config, err);
    return ok;
}

static bool read_values(gw_job *job, const char **given, gw_error *err) {
    if (!job->roadnet != !job->flow)
        return gw_fail(err, GW_BAD_USAGE,
                       "--roadnet and --flow go together; give both, or --flow random to generate the trips");
    if (!gw_config_apply(job, given[GW_OPTION_PROTOCOL], given[GW_OPTION_SETTINGS], err) ||
        !read_device(job, given[GW_OPTION_DEVICE], err))
        return false;
    long long seed = (long long)job->traffic.seed, seeds = job->seeds, budget = 0,
              threads = omp_get_max_threads();
    long long port = GW_DEFAULT_PORT;
    bool ok =
        read_whole(&seed, given, GW_OPTION_SEED, 0, GW_MAX_SEED, err) &&
        read_whole(&port, given, GW_OPTION_PORT, 0, UINT16_MAX, err) &&
        read_whole(&seeds, given, GW_OPTION_SEEDS, 1, MAX_SEEDS, err) &&
        read_whole(&budget, given, GW_OPTION_BUDGET, GW_LEAST_RETIME_BUDGET, GW_MOST_RETIME_BUDGET, err) &&
        read_whole(&threads, given, GW_OPTION_THREADS, 1, MAX_THREADS, err) &&
        read_seconds(&job->traffic, "duration_s", given, GW_OPTION_DURATION, err) &&
        read_seconds(&job->traffic, "jitter_s", given, GW_OPTION_JITTER, err) &&
        (!given[GW_OPTION_SENSING] ||
         gw_sensing_parse(&job->traffic.sensing, given[GW_OPTION_SENSING], err) ||
         gw_fail_within(err, "--sensing"));
    job->traffic.seed = (uint64_t)seed;
    job->seed_given |= given[GW_OPTION_SEED] != NULL;
    job->duration_given =
        given[GW_OPTION_DURATION] || json_object_get(json_object_get(job->config, "run"), "duration_s");
    job->jitter_given =
        given[GW_OPTION_JITTER] || json_object_get(json_object_get(job->config, "run"), "jitter_s");
    job->seeds = (int)seeds;
    job->budget = (int)budget;
    job->threads = (int)threads;
    job->threads_given = given[GW_OPTION_THREADS] != NULL;
    job->port = (int)port;
    extend_grid_demand(job);
    return ok && pass_on(job, GW_RANKING_SECTION, "ranker", job->ranker, err) &&
           pass_on(job, GW_CONTROL_SECTION, "signals", given[GW_OPTION_SIGNALS], err) &&
           pass_on(job, GW_FETCH_SECTION, "mirror", given[GW_OPTION_MIRROR], err) && hide_secrets(job, err);
}

static const char **copy_words(gw_job *job, gw_words words, gw_error *err) {
    const char **copy = (const char **)gw_arena_alloc(&job->strings, words.count, sizeof *copy, err);
    for (size_t i = 0; copy && i < words.count; i++)
        copy[i] = gw_arena_strdup(&job->strings, words.items[i].text, err);
    return copy;
}

static const gw_controller_kind **make_own_kinds(gw_job *job, gw_words words, gw_error *err) {
    const gw_controller_kind **kinds =
        (const gw_controller_kind **)gw_arena_alloc(&job->strings, words.count, sizeof *kinds, err);
    for (size_t i = 0; kinds && i < words.count; i++) {
        gw_word word = words.items[i];
        if (word.decider)
            kinds[i] = gw_own_kind_create(&job->strings, word.text, word.decider, word.context, err);
    }
    return kinds;
}

// The C library reads and writes the numbers of every file.
static bool check_locale(gw_error *err) {
    return strcmp(nl_langinfo(RADIXCHAR), ".") == 0 ||
           gw_fail(err, GW_UNSUPPORTED,
                   "this process writes numbers with a decimal comma; set its LC_NUMERIC locale to \"C\"");
}

bool gw_job_read(gw_job *job, const gw_options *options, unsigned takes, const char *command, gw_error *err) {
    *job = (gw_job){.seeds = takes & GW_TAKES_RETIMING ? RETIMING_SEEDS : 1};
    if (!gw_options_check(options, takes, command, err) || !check_locale(err)) return false;
    job->operands = copy_words(job, options->operands, err);
    job->controllers = copy_words(job, options->controllers, err);
    job->own_kinds = make_own_kinds(job, options->controllers, err);
    const char *given[GW_OPTION_COUNT] = {0};
    for (int i = 0; i < GW_OPTION_COUNT; i++)
        if (options->given[i]) given[i] = gw_arena_strdup(&job->strings, options->given[i], err);
    if (job->strings.failed) return false;
    job->operand_count = (int)options->operands.count;
    job->controller_count = (int)options->controllers.count;
    job->roadnet = given[GW_OPTION_ROADNET];
    job->flow = given[GW_OPTION_FLOW];
    job->out = given[GW_OPTION_OUT];
    job->baseline = given[GW_OPTION_BASELINE];
    job->base = given[GW_OPTION_BASE];
    job->critic = given[GW_OPTION_CRITIC];
    job->detector = given[GW_OPTION_DETECTOR];
    job->lanes = given[GW_OPTION_LANES];
    job->rate = given[GW_OPTION_RATE];
    job->start = given[GW_OPTION_START];
    job->site = given[GW_OPTION_SITE];
    job->date = given[GW_OPTION_DATE];
    job->from = given[GW_OPTION_FROM];
    job->to = given[GW_OPTION_TO];
    job->host = given[GW_OPTION_HOST];
    job->token_path = given[GW_OPTION_TOKEN_FILE];
    job->ranker = given[GW_OPTION_RANKER];
    job->config_path = given[GW_OPTION_CONFIG];
    job->json = given[GW_OPTION_JSON] != NULL;
    job->shows_example = (takes & GW_TAKES_PRINTING) && !job->json;
    job->resume = given[GW_OPTION_RESUME] != NULL;
    return read_values(job, given, err);
}

void gw_job_free(gw_job *job) {
    gw_arena_free(&job->strings);
    json_decref(job->config);
}

gw_scenario_def gw_job_scenario(const gw_job *job, const char *name) {
    gw_scenario_def def = gw_default_scenario_def();
    def.name = name;
    def.roadnet_path = name ? NULL : job->roadnet;
    def.flow_path = name ? NULL : job->flow;
    def.data_folder = getenv("GREENWISE_DATA");
    def.seed = job->traffic.seed;
    def.grid = job->grid;
    return def;
}

bool gw_job_one_scenario(const gw_job *job, gw_scenario_def *def, gw_error *err) {
    int count = job->operand_count + (job->roadnet != NULL);
    if (count == 0) return gw_fail(err, GW_BAD_USAGE, "name a scenario, such as grid:4x4 or hangzhou1");
    if (count > 1) {
        return gw_fail(err, GW_BAD_USAGE,
                       "\"%s\" is one scenario too many; only compare, diagnose and train take several",
                       job->operands[job->operand_count - 1]);
    }
    *def = gw_job_scenario(job, job->roadnet ? NULL : job->operands[0]);
    return true;
}

bool gw_job_scenarios(const gw_job *job, gw_scenario_def **defs, int *count, gw_error *err) {
    *count = job->operand_count + (job->roadnet != NULL);
    if (*count == 0)
        return gw_fail(err, GW_BAD_USAGE, "name one or more scenarios, such as grid:4x4 or hangzhou1");
    *defs = gw_alloc((size_t)*count, sizeof **defs, err);
    for (int i = 0; *defs && i < *count; i++)
        (*defs)[i] = gw_job_scenario(job, i < job->operand_count ? job->operands[i] : NULL);
    return *defs != NULL;
}

gw_study_def gw_job_study(const gw_job *job, const gw_scenario_def *scenarios, int count) {
    return (gw_study_def){
        .scenarios = scenarios,
        .scenario_count = count,
        .controllers = job->controllers,
        .own_kinds = job->own_kinds,
        .controller_count = job->controller_count,
        .seed_count = job->seeds,
        .protocol = job->protocol,
        .traffic = job->traffic,
        .seed_given = job->seed_given,
        .duration_given = job->duration_given,
        .threads = job->threads,
        .ranks = job->ranks,
        .config = job->config,
    };
}
