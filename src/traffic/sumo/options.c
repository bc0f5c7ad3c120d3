#include "traffic/sumo/options.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/random.h"
#include "base/text.h"

enum { MAX_WORDS = 160, MAX_CONFIG_BYTES = 1 << 24, MAX_FOLDER_DEPTH = 64 };

typedef struct option {
    const char *name, *value;
} option;

static const option ALWAYS[] = {
    {"random", "false"},
    {"num-clients", "1"},
    {"verbose", "false"},
    {"no-warnings", "true"},
    {"no-step-log", "true"},
    {"duration-log.disable", "true"},
    {"human-readable-time", "false"},
    {"tripinfo-output", GW_SUMO_TRIPS_FILE},
    {"tripinfo-output.write-unfinished", "true"},
    {"tripinfo-output.write-undeparted", "true"},
    {"save-state.rng", "true"},
    {"save-state.transportables", "false"},  // loading them doubles some, and can crash
    {"save-state.precision", "17"},
    // Reading the schemas takes longer than loading a small network, and every copy would read them again.
    {"xml-validation", "never"},
    {"xml-validation.net", "never"},
    {"xml-validation.routes", "never"},
};

// Only where the config names them: older releases lack some, and to name an output is to ask for it.
static const option OVERRULED[] = {
    {"precision", "3"},
    {"output-suffix", ""},
    {"output.format", "xml"},
    {"output.compression", "uncompressed"},
    {"device.tripinfo.probability", "1"},
    {"save-state.period", "-1"},
    {"amitran-output", "NUL"},
    {"emission-output", "NUL"},
    {"fcd-output", "NUL"},
    {"full-output", "NUL"},
    {"link-output", "NUL"},
    {"netstate-dump", "NUL"},
    {"queue-output", "NUL"},
};

typedef struct words {
    char **at;  // [MAX_WORDS]
    int count;
    gw_arena *arena;
    gw_error *err;
} words;

static void add_word(words *line, const char *word) {
    line->at[line->count++] = gw_arena_strdup(line->arena, word, line->err);
}

static void add(words *line, const char *name, const char *format, ...) GW_PRINTF(3);

static void add(words *line, const char *name, const char *format, ...) {
    char text[2 * GW_PATH_BYTES];
    (void)snprintf(text, sizeof text, "--%s", name);
    add_word(line, text);
    va_list values;
    va_start(values, format);
    (void)vsnprintf(text, sizeof text, format, values);
    va_end(values);
    add_word(line, text);
}

static bool names(const char *config, const char *name) {
    for (const char *at = strstr(config, name); at; at = strstr(at + 1, name)) {
        if (at > config && at[-1] == '<' && strchr(" \t\r\n>", at[strlen(name)])) return true;
    }
    return false;
}

// SUMO puts the prefix between an output's folder and its name. So climbing to the root redirects even those
// that additional files name.
static void redirect_outputs(words *line, const char *folder) {
    char climb[3 * MAX_FOLDER_DEPTH + 1] = "";
    for (size_t i = 0; i + 1 < sizeof climb; i++) climb[i] = "../"[i % 3];
    add(line, "output-prefix", "%s%s/", climb, folder + 1);
}

static int sumo_seed(uint64_t seed) {
    gw_random random = gw_random_stream(seed, 0);
    return seed <= INT32_MAX ? (int)seed : gw_random_below(&random, INT32_MAX);
}

static void add_traffic(words *line, const gw_sumo_run *run, const char *config) {
    const gw_traffic_def *def = run->def;
    add(line, "seed", "%d", sumo_seed(def->seed));
    if (def->variation.demand_scale != 1)
        add(line, "scale", "%.17g", run->scenario->sumo->scale * def->variation.demand_scale);
    // Loading a state with this option would put off every vehicle in it again.
    if (def->variation.jitter_s > 0 && !run->state_path && !def->often_copied)
        add(line, "random-depart-offset", "%.3f", 2 * def->variation.jitter_s);
    if (def->no_teleports) add(line, "time-to-teleport", "-1");
    if (def->no_drops) add(line, "max-depart-delay", "-1");
    // A state holds each road's speed at each of 180 samples, a second apart unless this spreads them out.
    if (def->often_copied && !strstr(config, "device.rerouting.adaptation")) {
        add(line, "device.rerouting.adaptation-interval", "30");
        add(line, "device.rerouting.adaptation-steps", "6");
    }
    if (!run->state_path) return;
    add(line, "load-state", "%s", run->state_path);
    add(line, "load-state.offset", "0");
    add(line, "begin", "%.3f", run->state_time_s);
}

char **gw_sumo_command_line(gw_arena *arena, const char *program, const gw_sumo_run *run, const char *folder,
                            int port, gw_error *err) {
    const char *config_path = run->scenario->sumo->config_path;
    words line = {(char **)gw_arena_alloc(arena, MAX_WORDS, sizeof(char *), err), 0, arena, err};
    char *config = line.at ? gw_file_read(config_path, MAX_CONFIG_BYTES, NULL, err) : NULL;
    if (!config) return NULL;
    add_word(&line, program);
    add(&line, "configuration-file", ".%s", strrchr(config_path, '/'));
    add(&line, "remote-port", "%d", port);
    redirect_outputs(&line, folder);
    for (size_t i = 0; i < GW_COUNT(ALWAYS); i++) add(&line, ALWAYS[i].name, "%s", ALWAYS[i].value);
    for (size_t i = 0; i < GW_COUNT(OVERRULED); i++) {
        if (names(config, OVERRULED[i].name)) add(&line, OVERRULED[i].name, "%s", OVERRULED[i].value);
    }
    add_traffic(&line, run, config);
    free(config);
    return arena->failed ? NULL : line.at;
}
