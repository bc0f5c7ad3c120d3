// The options as they were given, by the command line or a caller. api/job.h reads and checks them.
#ifndef GW_API_OPTIONS_H
#define GW_API_OPTIONS_H

#include <greenwise/controller.h>
#include <greenwise/progress.h>

#include "base/memory.h"
#include "base/suggest.h"

// Which options a command takes, as a sum of these.
enum {
    GW_TAKES_SCENARIO = 1 << 0,    // --roadnet --flow --protocol --seed --config
    GW_TAKES_RUN = 1 << 1,         // --duration --jitter --sensing --threads --device --out
    GW_TAKES_CONTROLLER = 1 << 2,  // --controller
    GW_TAKES_COMPARISON = 1 << 3,  // --seeds --baseline
    GW_TAKES_TRAINING = 1 << 4,    // --base --critic --resume
    GW_TAKES_VIDEO = 1 << 5,       // --detector --lanes --rate --start --threads --config --out
    GW_TAKES_COUNTS = 1 << 6,      // --site --date --from --to --config --out
    GW_TAKES_AREAS = 1 << 7,       // --ranker --controller --seed --threads --device --config
    GW_TAKES_RANKER = 1 << 8,      // --ranker --signals
    GW_TAKES_RETIMING = 1 << 9,    // --seeds --budget
    GW_TAKES_SERVER = 1 << 10,     // --port --host --token-file --threads --device --out
    GW_TAKES_SELFTEST = 1 << 11,   // --device --threads
    GW_TAKES_FETCH = 1 << 12,      // --mirror --config
    GW_TAKES_PILOT = 1 << 13,      // --threads --device
    GW_TAKES_PRINTING = 1 << 14,   // --json --help
    GW_TAKES_EXPORT = 1 << 15,     // --out
};

typedef enum gw_option {
    GW_OPTION_CONTROLLER,
    GW_OPTION_BASELINE,
    GW_OPTION_SEEDS,
    GW_OPTION_BUDGET,
    GW_OPTION_BASE,
    GW_OPTION_CRITIC,
    GW_OPTION_RESUME,
    GW_OPTION_DETECTOR,
    GW_OPTION_LANES,
    GW_OPTION_RATE,
    GW_OPTION_START,
    GW_OPTION_SITE,
    GW_OPTION_DATE,
    GW_OPTION_FROM,
    GW_OPTION_TO,
    GW_OPTION_PORT,
    GW_OPTION_HOST,
    GW_OPTION_TOKEN_FILE,
    GW_OPTION_MIRROR,
    GW_OPTION_RANKER,
    GW_OPTION_SIGNALS,
    GW_OPTION_ROADNET,
    GW_OPTION_FLOW,
    GW_OPTION_PROTOCOL,
    GW_OPTION_SEED,
    GW_OPTION_DURATION,
    GW_OPTION_JITTER,
    GW_OPTION_SENSING,
    GW_OPTION_THREADS,
    GW_OPTION_DEVICE,
    GW_OPTION_CONFIG,
    GW_OPTION_OUT,
    GW_OPTION_JSON,
    GW_OPTION_HELP,
    GW_OPTION_SCENARIO,  // this and those below have no --name
    GW_OPTION_SETTINGS,
    GW_OPTION_COUNT
} gw_option;

typedef struct gw_option_kind {
    const char *name;
    const char *value;  // as --help shows it; NULL for a flag
    unsigned taken_by;
    const char *help;
} gw_option_kind;

extern const gw_option_kind gw_option_kinds[GW_OPTION_COUNT];

typedef struct gw_word {
    const char *text;
    gw_decider *decider;  // only for a caller's own controller
    void *context;
} gw_word;

typedef struct gw_words {
    gw_word *items;  // [count]
    size_t count, capacity;
} gw_words;

struct gw_options {
    const char *given[GW_OPTION_COUNT];  // each one's last value, or NULL
    gw_words operands, controllers;      // of any command, not only scenarios
    gw_watcher *watcher;
    void *watcher_context;
    gw_error failure;  // the first
    gw_arena strings;
};

// The nearest to `word` among the options in `takes`, each written with `dashes` before it.
gw_suggestion gw_option_suggest(const char *word, const char *dashes, unsigned takes);

// Reports the failure that the options keep, or an option that `command` does not take.
bool gw_options_check(const gw_options *options, unsigned takes, const char *command, gw_error *err);

#endif
