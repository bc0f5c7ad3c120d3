#include "cli/options.h"

#include <getopt.h>
#include <string.h>

#include "base/file.h"
#include "control/registry.h"

enum { FIRST_OPTION_CODE = 256 };

void gw_options_describe(gw_text *text, unsigned takes) {
    enum { HELP_COLUMN = 20 };
    for (int i = 0; i < GW_OPTION_SCENARIO; i++) {
        if (!(gw_option_kinds[i].taken_by & takes)) continue;
        gw_text_addf(text, "  --%s %-*s%s\n", gw_option_kinds[i].name,
                     HELP_COLUMN - (int)strlen(gw_option_kinds[i].name) - 2,
                     gw_option_kinds[i].value ? gw_option_kinds[i].value : "", gw_option_kinds[i].help);
    }
    if (!(takes & GW_TAKES_CONTROLLER)) return;
    gw_text_add(text, "\nControllers: ");
    gw_controller_list(text);
    gw_text_add(text, "\n");
}

// `read` is the word that getopt was reading.
static bool fail_option(int code, const char *read, char **argv, unsigned takes, gw_error *err) {
    if (code == ':') return gw_fail(err, GW_BAD_USAGE, "%s needs a value", argv[optind - 1]);
    if (optopt >= FIRST_OPTION_CODE)
        return gw_fail(err, GW_BAD_USAGE, "--%s takes no value",
                       gw_option_kinds[optopt - FIRST_OPTION_CODE].name);
    char letter[] = {'-', (char)optopt, '\0'};
    const char *word = optopt ? letter : argv[optind - 1];  // its value may hold a password
    return gw_fail(err, GW_BAD_USAGE, "%s has no option %.*s%s; see `greenwise %s --help`", argv[0],
                   (int)strcspn(word, "="), word, gw_option_suggest(read, "--", takes).text, argv[0]);
}

// Word processors and PDFs turn "--" into a dash.
static bool has_long_dash(const char *word) {
    return strstr(word, "\u2013") == word || strstr(word, "\u2014") == word;
}

bool gw_options_parse(gw_options *options, unsigned takes, int argc, char **argv, gw_error *err) {
    struct option table[GW_OPTION_SCENARIO + 1] = {0};
    for (int i = 0, count = 0; i < GW_OPTION_SCENARIO; i++) {
        if (!(gw_option_kinds[i].taken_by & takes)) continue;
        table[count++] = (struct option){gw_option_kinds[i].name,
                                         gw_option_kinds[i].value ? required_argument : no_argument, NULL,
                                         FIRST_OPTION_CODE + i};
    }
    // The leading "-" returns operands in place, so that options may follow them whatever the environment
    // says.
    for (int code, next = optind; (code = getopt_long(argc, argv, "-:h", table, NULL)) != -1; next = optind) {
        if (code == '?' || code == ':') return fail_option(code, argv[next], argv, takes, err);
        if (code == 1 && has_long_dash(optarg) && !gw_is_file(optarg) && !gw_is_folder(optarg)) {
            return gw_fail(err, GW_BAD_USAGE,
                           "%.*s begins with a long dash; an option begins with two hyphens, --",
                           (int)strcspn(optarg, "="), optarg);
        }
        int option = code == 1 ? GW_OPTION_SCENARIO : code == 'h' ? GW_OPTION_HELP : code - FIRST_OPTION_CODE;
        gw_options_set(options, gw_option_kinds[option].name,
                       gw_option_kinds[option].value ? optarg : "true");
        if (!gw_options_check(options, takes, argv[0], err)) return false;
    }
    while (optind < argc) gw_options_set(options, "scenario", argv[optind++]);
    return gw_options_check(options, takes, argv[0], err);
}
