#include "lm/tokenizer_split.h"

#include <string.h>

// What a ByteLevel step with "use_regex" means.
static const char GPT2_PATTERN[] =
    "'s|'t|'re|'ve|'m|'ll|'d| ?\\p{L}+| ?\\p{N}+| ?[^\\s\\p{L}\\p{N}]+|\\s+(?!\\S)|\\s+";

const char *gw_tokenizer_part_type(const json_t *part) {
    const char *type = json_string_value(json_object_get(part, "type"));
    return type ? type : "none";
}

static bool fail_pattern(int code, const char *problem, gw_error *err) {
    PCRE2_UCHAR reason[256];
    pcre2_get_error_message(code, reason, sizeof reason);
    return gw_fail(err, GW_BAD_INPUT, "%s: %s", problem, (const char *)reason);
}

static bool compile(gw_splitter *splitter, const char *pattern, uint32_t options, gw_error *err) {
    if (splitter->pattern_count == GW_MAX_SPLIT_PATTERNS)
        return gw_fail(err, GW_UNSUPPORTED, "more than %d steps are not supported", GW_MAX_SPLIT_PATTERNS);
    int code;
    PCRE2_SIZE offset;
    pcre2_code *compiled =
        pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, PCRE2_UTF | options, &code, &offset, NULL);
    if (!compiled) return fail_pattern(code, "the pattern is not a valid regular expression", err);
    pcre2_jit_compile(compiled, PCRE2_JIT_COMPLETE);  // where this fails, matching is only slower
    splitter->patterns[splitter->pattern_count++] = compiled;
    return true;
}

// The patterns are written for Oniguruma, whose \s is Unicode's white space. PCRE2's also has U+180E.
static bool add_regex(gw_splitter *splitter, const char *regex, gw_error *err) {
    gw_text pattern = {0};
    for (const char *at = regex; *at;) {
        size_t size = at[0] == '\\' && at[1] ? 2 : 1;
        if (size == 2 && (at[1] == 's' || at[1] == 'S'))
            gw_text_add(&pattern, at[1] == 's' ? "\\p{White_Space}" : "\\P{White_Space}");
        else
            gw_text_add_bytes(&pattern, at, size);
        at += size;
    }
    bool ok =
        gw_text_check(&pattern, err) && compile(splitter, gw_text_string(&pattern),
                                                PCRE2_UCP | PCRE2_MULTILINE | PCRE2_NEVER_BACKSLASH_C, err);
    gw_text_free(&pattern);
    return ok;
}

static bool read_split(gw_splitter *splitter, const json_t *step, gw_error *err) {
    const char *behavior = json_string_value(json_object_get(step, "behavior"));
    if (!behavior || strcmp(behavior, "Isolated") != 0)
        return gw_fail(err, GW_UNSUPPORTED, "the Split behavior \"%s\" is not supported, only Isolated",
                       behavior ? behavior : "");
    const json_t *pattern = json_object_get(step, "pattern");
    const char *regex = json_string_value(json_object_get(pattern, "Regex"));
    const char *literal = json_string_value(json_object_get(pattern, "String"));
    if (regex) return add_regex(splitter, regex, err);
    if (literal) return compile(splitter, literal, PCRE2_LITERAL, err);
    return gw_fail(err, GW_BAD_INPUT, "a Split has no pattern");
}

static bool read_byte_level(gw_splitter *splitter, const json_t *step, gw_error *err) {
    if (!json_is_false(json_object_get(step, "add_prefix_space")))
        return gw_fail(err, GW_UNSUPPORTED, "ByteLevel is supported only with add_prefix_space false");
    return json_is_false(json_object_get(step, "use_regex")) || add_regex(splitter, GPT2_PATTERN, err);
}

static bool read_step(gw_splitter *splitter, const json_t *step, bool *byte_level, gw_error *err) {
    const char *type = gw_tokenizer_part_type(step);
    if (*byte_level) return gw_fail(err, GW_UNSUPPORTED, "\"%s\" after ByteLevel is not supported", type);
    if (strcmp(type, "Sequence") == 0) {
        const json_t *steps = json_object_get(step, "pretokenizers");
        for (size_t i = 0; i < json_array_size(steps); i++)
            if (!read_step(splitter, json_array_get(steps, i), byte_level, err)) return false;
        return true;
    }
    if (strcmp(type, "Split") == 0) return read_split(splitter, step, err);
    if (strcmp(type, "Digits") == 0)
        return add_regex(
            splitter, json_is_true(json_object_get(step, "individual_digits")) ? "\\p{N}" : "\\p{N}+", err);
    if (strcmp(type, "ByteLevel") != 0)
        return gw_fail(err, GW_UNSUPPORTED, "\"%s\" is not supported, only Split, Digits and ByteLevel",
                       type);
    *byte_level = true;
    return read_byte_level(splitter, step, err);
}

bool gw_splitter_read(gw_splitter *splitter, const json_t *pre_tokenizer, gw_error *err) {
    bool byte_level = false;
    if (!read_step(splitter, pre_tokenizer, &byte_level, err)) return gw_fail_within(err, "pre_tokenizer");
    return byte_level ||
           gw_fail(err, GW_UNSUPPORTED,
                   "pre_tokenizer: there is no ByteLevel step; only byte-level BPE is supported");
}

void gw_splitter_free(gw_splitter *splitter) {
    for (int i = 0; i < splitter->pattern_count; i++) pcre2_code_free(splitter->patterns[i]);
    splitter->pattern_count = 0;
}

typedef struct walk {
    const gw_splitter *splitter;
    pcre2_match_data *match;
    gw_piece_visitor *visit;
    void *context;
} walk;

static bool split_from(const walk *w, int pattern, gw_span text, gw_error *err) {
    if (text.size == 0) return true;
    if (pattern == w->splitter->pattern_count || text.size == 1) return w->visit(w->context, text, err);
    size_t at = 0;
    while (at < text.size) {
        int result = pcre2_match(w->splitter->patterns[pattern], (PCRE2_SPTR)text.bytes, text.size, at,
                                 PCRE2_NO_UTF_CHECK | PCRE2_NOTEMPTY, w->match, NULL);
        if (result == PCRE2_ERROR_NOMATCH) break;
        if (result < 0) return fail_pattern(result, "the tokenizer's pattern cannot split the text", err);
        const PCRE2_SIZE *found = pcre2_get_ovector_pointer(w->match);
        size_t start = found[0], end = found[1];
        if (!split_from(w, pattern + 1, gw_span_part(text, at, start), err) ||
            !split_from(w, pattern + 1, gw_span_part(text, start, end), err))
            return false;
        at = end;
    }
    return split_from(w, pattern + 1, gw_span_part(text, at, text.size), err);
}

bool gw_split(const gw_splitter *splitter, gw_span text, gw_piece_visitor *visit, void *context,
              gw_error *err) {
    walk w = {splitter, pcre2_match_data_create(1, NULL), visit, context};
    if (!w.match) return gw_fail(err, GW_NO_MEMORY, "out of memory while splitting text");
    bool ok = split_from(&w, 0, text, err);
    pcre2_match_data_free(w.match);
    return ok;
}
