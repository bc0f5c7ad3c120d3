// Regular expressions over a model's answer, without regard to letter case. ^ and $ match at every line.
#ifndef GW_CONTROL_RANKING_PATTERN_H
#define GW_CONTROL_RANKING_PATTERN_H

#include "lm/tokenizer_split.h"

// A zeroed struct holds nothing.
typedef struct gw_pattern {
    pcre2_code *code;
    pcre2_match_data *match;
} gw_pattern;

// Fills patterns[count]. Free them whether or not it succeeds.
bool gw_patterns_compile(gw_pattern *patterns, const char *const *sources, int count, gw_error *err);
void gw_patterns_free(gw_pattern *patterns, int count);

typedef struct gw_match {
    size_t start, end;
    const char *group;  // where the first group starts, or NULL
} gw_match;

// The first match at or after match->end, so start from a zeroed one. `text` must be valid UTF-8.
bool gw_pattern_next(const gw_pattern *pattern, gw_span text, gw_match *match);

#endif
