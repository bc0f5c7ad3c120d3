#include "control/ranking/pattern.h"

bool gw_patterns_compile(gw_pattern *patterns, const char *const *sources, int count, gw_error *err) {
    for (int i = 0; i < count; i++) {
        int code;
        PCRE2_SIZE offset;
        patterns[i].code =
            pcre2_compile((PCRE2_SPTR)sources[i], PCRE2_ZERO_TERMINATED,
                          PCRE2_UTF | PCRE2_UCP | PCRE2_CASELESS | PCRE2_MULTILINE, &code, &offset, NULL);
        patterns[i].match = pcre2_match_data_create(2, NULL);
        if (!patterns[i].code || !patterns[i].match)
            return gw_fail(err, GW_NO_MEMORY, "out of memory for a pattern");
    }
    return true;
}

void gw_patterns_free(gw_pattern *patterns, int count) {
    for (int i = 0; i < count; i++) {
        pcre2_code_free(patterns[i].code);
        pcre2_match_data_free(patterns[i].match);
    }
}

bool gw_pattern_next(const gw_pattern *pattern, gw_span text, gw_match *match) {
    int groups = pcre2_match(pattern->code, (PCRE2_SPTR)text.bytes, text.size, match->end, PCRE2_NO_UTF_CHECK,
                             pattern->match, NULL);
    if (groups < 0) return false;
    const PCRE2_SIZE *places = pcre2_get_ovector_pointer(pattern->match);
    *match = (gw_match){places[0], places[1], groups > 1 ? text.bytes + places[2] : NULL};
    return true;
}
