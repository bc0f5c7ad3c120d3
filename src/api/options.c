#include "api/options.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "control/registry.h"

enum { TAKES_CONFIG = (GW_TAKES_PRINTING - 1) & ~GW_TAKES_SELFTEST };

const gw_option_kind gw_option_kinds[GW_OPTION_COUNT] = {
    [GW_OPTION_CONTROLLER] = {"controller", "NAME", GW_TAKES_CONTROLLER | GW_TAKES_AREAS,
                              "what runs the signals; see below"},
    [GW_OPTION_BASELINE] = {"baseline", "NAME", GW_TAKES_COMPARISON,
                            "show the change against this controller, and test it over the seeds"},
    [GW_OPTION_SEEDS] = {"seeds", "N", GW_TAKES_COMPARISON | GW_TAKES_RETIMING,
                         "means and intervals over N seeds, from --seed up (1)"},
    [GW_OPTION_BUDGET] = {"budget", "RUNS", GW_TAKES_RETIMING,
                          "simulations for the search (by the scenario's size)"},
    [GW_OPTION_BASE] = {"base", "MODEL", GW_TAKES_TRAINING, "start from this folder or Hugging Face model"},
    [GW_OPTION_CRITIC] = {"critic", "MODEL", GW_TAKES_TRAINING,
                          "the critic that scores answers; by default the shipped one"},
    [GW_OPTION_RESUME] = {"resume", NULL, GW_TAKES_TRAINING, "go on from the last checkpoint in --out"},
    [GW_OPTION_DETECTOR] = {"detector", "FILE", GW_TAKES_VIDEO, "a YOLO11 model in ONNX form"},
    [GW_OPTION_LANES] = {"lanes", "FILE", GW_TAKES_VIDEO,
                         "lane outlines from LabelMe; without it, the whole frame"},
    [GW_OPTION_RATE] = {"rate", "N", GW_TAKES_VIDEO, "frames to look at for each second of video"},
    [GW_OPTION_START] = {"start", "TIME", GW_TAKES_VIDEO,
                         "when the video began, such as 2026-03-04T07:15:00"},
    [GW_OPTION_SITE] = {"site", "NAME", GW_TAKES_COUNTS, "the junction to take from a file of several"},
    [GW_OPTION_DATE] = {"date", "YYYY-MM-DD", GW_TAKES_COUNTS, "the day to take"},
    [GW_OPTION_FROM] = {"from", "HH:MM", GW_TAKES_COUNTS,
                        "the start of the period; by default, the peak hour"},
    [GW_OPTION_TO] = {"to", "HH:MM", GW_TAKES_COUNTS, "its end"},
    [GW_OPTION_PORT] = {"port", "N", GW_TAKES_SERVER, "to listen on; 0 takes any that is free (8750)"},
    [GW_OPTION_HOST] = {"host", "ADDRESS", GW_TAKES_SERVER,
                        "to listen on; any but loopback needs a token (127.0.0.1)"},
    [GW_OPTION_TOKEN_FILE] = {"token-file", "FILE", GW_TAKES_SERVER,
                              "holds the token that clients must send (else $GREENWISE_TOKEN)"},
    [GW_OPTION_MIRROR] = {"mirror", "URL", GW_TAKES_FETCH,
                          "in place of raw.githubusercontent.com (else $GREENWISE_MIRROR)"},
    [GW_OPTION_RANKER] = {"ranker", "MODEL", GW_TAKES_AREAS | GW_TAKES_RANKER,
                          "what labels the areas: thresholds, a language model or llm:URL"},
    [GW_OPTION_SIGNALS] = {"signals", "ID,ID...", GW_TAKES_RANKER,
                           "control only these; the rest keep their own plans"},
    [GW_OPTION_ROADNET] = {"roadnet", "FILE", GW_TAKES_SCENARIO, "a CityFlow network, in place of SCENARIO"},
    [GW_OPTION_FLOW] = {"flow", "FILE", GW_TAKES_SCENARIO, "its demand, or `random` to generate one"},
    [GW_OPTION_PROTOCOL] = {"protocol", "NAME", GW_TAKES_SCENARIO,
                            "field (the default); llmlight, libsignal or resco for a benchmark's rules"},
    [GW_OPTION_SEED] = {"seed", "N", GW_TAKES_SCENARIO | GW_TAKES_AREAS,
                        "for all that is random (a config's own, else 0)"},
    [GW_OPTION_DURATION] = {"duration", "SECONDS", GW_TAKES_RUN,
                            "of an episode (a .sumocfg's own, else 3600)"},
    [GW_OPTION_JITTER] = {"jitter", "SECONDS", GW_TAKES_RUN,
                          "move each departure by up to this much, by the seed (0)"},
    [GW_OPTION_SENSING] = {"sensing", "LIST", GW_TAKES_RUN,
                           "imperfect detectors: range=150m,miss=10%,delay=2s,presence,silent=ID,stuck=5%"},
    [GW_OPTION_THREADS] = {"threads", "N",
                           GW_TAKES_RUN | GW_TAKES_VIDEO | GW_TAKES_AREAS | GW_TAKES_SERVER |
                               GW_TAKES_SELFTEST,
                           "results do not depend on it (one per processor)"},
    [GW_OPTION_DEVICE] = {"device", "NAME",
                          GW_TAKES_RUN | GW_TAKES_AREAS | GW_TAKES_SERVER | GW_TAKES_SELFTEST |
                              GW_TAKES_PILOT,
                          "where language models run: cpu (the default) or cuda"},
    [GW_OPTION_CONFIG] = {"config", "FILE", TAKES_CONFIG, "settings, as JSON; options here take precedence"},
    [GW_OPTION_OUT] = {"out", "DIR",
                       GW_TAKES_EXPORT | GW_TAKES_RUN | GW_TAKES_VIDEO | GW_TAKES_COUNTS | GW_TAKES_SERVER,
                       "a new or empty folder for the results"},
    [GW_OPTION_JSON] = {"json", NULL, GW_TAKES_PRINTING, "print one JSON object"},
    [GW_OPTION_HELP] = {"help", NULL, GW_TAKES_PRINTING, "print this"},
    [GW_OPTION_SCENARIO] = {"scenario", "SCENARIO", ~0U, NULL},
    [GW_OPTION_SETTINGS] = {"settings", "JSON", TAKES_CONFIG, NULL},
};

gw_options *gw_options_create(void) {
    return calloc(1, sizeof(gw_options));
}

void gw_options_destroy(gw_options *options) {
    if (!options) return;
    free(options->operands.items);
    free(options->controllers.items);
    gw_arena_free(&options->strings);
    free(options);
}

gw_suggestion gw_option_suggest(const char *word, const char *dashes, unsigned takes) {
    gw_text names = {0};
    for (int i = 0; i < (*dashes ? GW_OPTION_SCENARIO : GW_OPTION_COUNT); i++)
        if (gw_option_kinds[i].taken_by & takes)
            gw_text_addf(&names, "%s%s,", dashes, gw_option_kinds[i].name);
    gw_suggestion nearest = gw_suggest(word, gw_text_string(&names));
    gw_text_free(&names);
    return nearest;
}

// A shell leaves ~ alone after "=" or ":", and Python always does. A folder of that name is a trap to delete.
static bool check_home(gw_option option, const char *value, gw_error *err) {
    const char *path = option == GW_OPTION_CONTROLLER && strchr(value, ':') ? strchr(value, ':') + 1 : value;
    return path[0] != '~' || (path[1] && path[1] != '/') ||
           gw_fail(err, GW_BAD_USAGE,
                   "%.200s: the ~ was not expanded; write out the home folder, as $HOME does", path);
}

// A later value replaces an earlier one, but a file that is dropped in silence is never what was meant.
static bool check_value(const gw_options *options, gw_option option, const char *value, gw_error *err) {
    const char *name = gw_option_kinds[option].name, *const *given = options->given;
    if (option == GW_OPTION_SCENARIO) return true;
    if (!gw_option_kinds[option].value && strcmp(value, "true") != 0 && strcmp(value, "false") != 0)
        return gw_fail(err, GW_BAD_USAGE, "--%s must be true or false, not \"%.100s\"", name, value);
    if (!*value || strncmp(value, "--", 2) == 0)
        return gw_fail(err, GW_BAD_USAGE, "--%s needs a value", name);
    if ((option == GW_OPTION_CONFIG || option == GW_OPTION_SETTINGS) &&
        (given[GW_OPTION_CONFIG] || given[GW_OPTION_SETTINGS]))
        return gw_fail(err, GW_BAD_USAGE, "--config is given twice; put all the settings in one file");
    if (given[option] && option == GW_OPTION_SENSING)
        return gw_fail(err, GW_BAD_USAGE, "--sensing is given twice; join the two with a comma");
    if (given[option] && (option == GW_OPTION_ROADNET || option == GW_OPTION_FLOW))
        return gw_fail(err, GW_BAD_USAGE,
                       "--%s is given twice; for several scenarios, give a CityFlow config for each", name);
    return true;
}

static bool add_word(gw_words *words, const char *word, gw_error *err) {
    if (!gw_reserve((void *)&words->items, &words->capacity, words->count + 1, sizeof(gw_word), err))
        return false;
    words->items[words->count++] = (gw_word){.text = word};
    return true;
}

static bool set(gw_options *options, const char *name, const char *value, gw_error *err) {
    gw_option option = 0;
    while (option < GW_OPTION_COUNT && strcmp(name, gw_option_kinds[option].name) != 0) option++;
    if (option == GW_OPTION_COUNT)
        return gw_fail(err, GW_BAD_USAGE, "unknown option \"%.100s\"%s", name,
                       gw_option_suggest(name, "", ~0U).text);
    if (!value) return true;
    const char *copy = gw_arena_strdup(&options->strings, value, err);
    if (!copy || !check_home(option, copy, err) || !check_value(options, option, copy, err)) return false;
    options->given[option] = gw_option_kinds[option].value || strcmp(copy, "true") == 0 ? copy : NULL;
    if (option == GW_OPTION_SCENARIO) return add_word(&options->operands, copy, err);
    return option != GW_OPTION_CONTROLLER || add_word(&options->controllers, copy, err);
}

void gw_options_set(gw_options *options, const char *name, const char *value) {
    if (options && options->failure.status == GW_OK) (void)set(options, name, value, &options->failure);
}

// Results name their controller, so no other may pass for one of greenwise's.
static bool add_controller(gw_options *options, const char *name, gw_decider *decider, void *context,
                           gw_error *err) {
    gw_error unknown;
    if (!name || !decider) return gw_fail(err, GW_BAD_USAGE, "a controller needs a name and a function");
    if (strchr(name, ':') || gw_controller_find(name, &unknown) || unknown.status != GW_BAD_USAGE)
        return gw_fail(err, GW_BAD_USAGE,
                       "\"%.100s\" would pass for one of greenwise's controllers; give yours another name",
                       name);
    for (size_t i = 0; i < options->controllers.count; i++) {
        if (strcmp(name, options->controllers.items[i].text) == 0)
            return gw_fail(err, GW_BAD_USAGE, "two functions are called \"%.100s\"; give each its own name",
                           name);
    }
    if (!set(options, "controller", name, err)) return false;
    gw_word *added = &options->controllers.items[options->controllers.count - 1];
    added->decider = decider;
    added->context = context;
    return true;
}

void gw_options_add_controller(gw_options *options, const char *name, gw_decider *decider, void *context) {
    if (options && options->failure.status == GW_OK)
        (void)add_controller(options, name, decider, context, &options->failure);
}

void gw_options_watch(gw_options *options, gw_watcher *watcher, void *context) {
    if (!options) return;
    options->watcher = watcher;
    options->watcher_context = context;
}

bool gw_options_check(const gw_options *options, unsigned takes, const char *command, gw_error *err) {
    if (!options) return gw_fail(err, GW_NO_MEMORY, "out of memory");
    if (options->failure.status != GW_OK)
        return gw_fail(err, options->failure.status, "%s", options->failure.message);
    for (int i = 0; i < GW_OPTION_COUNT; i++) {
        if (options->given[i] && !(gw_option_kinds[i].taken_by & takes))
            return gw_fail(err, GW_BAD_USAGE, "%s has no option \"%s\"", command, gw_option_kinds[i].name);
    }
    return true;
}
