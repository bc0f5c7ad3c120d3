#include "control/ranking/quotes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "control/ranking/pattern.h"

#define IS "(?: of| is|:| =)? \\(?"
#define WHOLE "([0-9]++)(?![.,][0-9]| ?%| percent| ?/)"

enum { VOLUME, CAPACITY, BUSIEST, NUMBER, PATTERN_COUNT };

static const char *const sources[PATTERN_COUNT] = {
    [VOLUME] = "\\bmean(?: count)?" IS WHOLE,
    // In "70% of capacity (21)", the number may be the share.
    [CAPACITY] =
        "% of (?:its |the )?capacity \\((*SKIP)(*FAIL)|(?<!spare |remaining |unused )\\bcapacity" IS WHOLE,
    [BUSIEST] = "\\b" WHOLE " on the busiest lane",
    [NUMBER] = "(?:\\b(?:area|lane)s? [0-9]+(*SKIP)(*FAIL))|([0-9]+(?:\\.[0-9]+)?)(?: ?%| percent)?",
};

static const double RATIO_SLACK = 0.015;  // a model's division may be a point out

static bool is_ratio(double number, const gw_area_facts *facts, const gw_ranking_def *def) {
    double ratio = (double)facts->volume / facts->capacity;
    const double known[] = {ratio, fabs(1 - ratio), def->medium_from, def->high_from, 1};
    for (size_t i = 0; i < GW_COUNT(known); i++) {
        if (fabs(number - known[i]) <= RATIO_SLACK) return true;
    }
    return false;
}

// To within half of the last place that was written.
static bool is_count(double number, double slack, const gw_area_facts *facts, const gw_ranking_def *def) {
    double sum = 0;
    for (int l = 0; l < facts->lane_count; l++) {
        if (number == facts->lanes[l]) return true;
        sum += facts->lanes[l];
    }
    const double known[] = {facts->volume,
                            facts->capacity,
                            abs(facts->capacity - facts->volume),
                            def->medium_from * facts->capacity,
                            def->high_from * facts->capacity,
                            facts->lane_count,
                            sum,
                            sum / facts->lane_count,
                            (double)facts->volume / facts->capacity};
    for (size_t i = 0; i < GW_COUNT(known); i++) {
        if (fabs(number - known[i]) <= slack + 1e-9) return true;
    }
    return false;
}

static bool is_borne_out(gw_span quoted, const gw_area_facts *facts, const gw_ranking_def *def) {
    double number = strtod(quoted.bytes, NULL);
    size_t whole = strspn(quoted.bytes, "0123456789"), decimals = 0;
    if (whole < quoted.size && quoted.bytes[whole] == '.')
        decimals = strspn(quoted.bytes + whole + 1, "0123456789");
    bool percent = quoted.size > whole + decimals + (decimals > 0);
    if (percent) return is_ratio(number / 100, facts, def);
    return is_count(number, 0.5 * pow(10, -(double)decimals), facts, def) ||
           (decimals > 0 && is_ratio(number, facts, def));
}

static bool quotes_truly(const gw_pattern *patterns, gw_span reason, const gw_area_facts *facts,
                         const gw_ranking_def *def) {
    const int named[] = {
        [VOLUME] = facts->volume, [CAPACITY] = facts->capacity, [BUSIEST] = gw_busiest_lane_count(facts)};
    for (size_t i = 0; i < GW_COUNT(named); i++) {
        for (gw_match match = {0}; gw_pattern_next(&patterns[i], reason, &match);) {
            if (strtol(match.group, NULL, 10) != named[i]) return false;
        }
    }
    for (gw_match match = {0}; gw_pattern_next(&patterns[NUMBER], reason, &match);) {
        if (!is_borne_out((gw_span){match.group, match.end - match.start}, facts, def)) return false;
    }
    return true;
}

bool gw_rank_check_quotes(gw_rank *rank, const gw_area_facts *facts, const gw_ranking_def *def,
                          gw_error *err) {
    gw_pattern patterns[PATTERN_COUNT] = {0};
    bool ok = gw_patterns_compile(patterns, sources, PATTERN_COUNT, err);
    if (ok)
        rank->misquotes = !quotes_truly(patterns, (gw_span){rank->reason, strlen(rank->reason)}, facts, def);
    gw_patterns_free(patterns, PATTERN_COUNT);
    return ok;
}
