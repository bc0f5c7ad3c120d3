#include "scenario/mistaken.h"

#include <regex.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/json.h"
#include "base/memory.h"

enum { SAMPLE_BYTES = 4096 };

#define SPACE "[[:space:]]*"
#define NUMBER "-?[0-9][0-9.e+-]*"

// The first whose pattern matches the start of the file.
static const struct {
    const char *pattern, *verdict;
} KINDS[] = {
    {"^(" NUMBER " " NUMBER " " NUMBER " [^ ,;]+[ 0-9.-]*,|;[^ ,;]+( [gri])+,)",
     "a CityFlow replay, which a run writes; give the config that made it, and --out for a replay in "
     "report.html"},
    {"^version https://git-lfs", "a Git LFS pointer; run `git lfs pull` for the file itself"},
    {"^" SPACE "<(!doctype )?html",
     "a web page; open a report in a browser and, from GitHub, download the raw file"},
    {"^(<.*)?<osm[ >]",
     "an OpenStreetMap extract; make a SUMO network of it with netconvert, and give a .sumocfg"},
    {"^(<.*)?<(net|routes|additional|configuration|sumoConfiguration)[ >]",
     "one of SUMO's files; give a config named .sumocfg alone, as the scenario"},
    {"^[{]\"version\":[^\n]*\"junction\":",
     "a decision log; give the scenario that made it, and repeat it with --controller replay:LOG"},
    {"^[{]" SPACE "\"format\":.*\"signals\":.*\"cycle_s\":",
     "a timing plan; give the scenario that it is for, and --controller fixed:PLAN"},
    {"^[{]" SPACE "\"(version|greenwise)\":.*\"(trip_time_s|results)\":",
     "the summary of a run; give the scenario that it names"},
    {"^(PK\3\4|\xd0\xcf\x11\xe0)",
     "a workbook or an archive; unpack it or, if it holds counts, give it to `greenwise import`"},
    {"^[^<{[]*([,;\t][^<{[,;\t\n]*){4}\n[^<{[]*$",
     "a table; if it holds counts, `greenwise import` makes a scenario of it"},
};

static bool matches(const char *sample, const char *pattern) {
    regex_t compiled;
    if (regcomp(&compiled, pattern, REG_EXTENDED | REG_ICASE | REG_NOSUB) != 0) return false;
    bool found = regexec(&compiled, sample, 0, NULL, 0) == 0;
    regfree(&compiled);
    return found;
}

bool gw_fail_if_mistaken(const char *path, gw_error *err) {
    struct stat info;  // a pipe cannot be read again
    FILE *stream = stat(path, &info) == 0 && S_ISREG(info.st_mode) ? fopen(path, "rbe") : NULL;
    if (!stream) return false;
    char sample[SAMPLE_BYTES + 1] = "";
    size_t size_bytes = fread(sample, 1, SAMPLE_BYTES, stream);
    (void)fclose(stream);
    for (size_t i = 0; i < GW_COUNT(KINDS); i++) {
        if (matches(sample + gw_json_mark_bytes(sample, size_bytes), KINDS[i].pattern))
            return gw_fail(err, GW_BAD_INPUT, "%s: this is %s", path, KINDS[i].verdict);
    }
    return false;
}
