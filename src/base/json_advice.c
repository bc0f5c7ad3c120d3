#include "base/json_advice.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"

// By how the faulty token begins.
static const struct {
    const char *starts[10], *advice;
} SLIPS[] = {
    {{"/", "#"}, "; JSON has no comments, so remove this one"},
    {{"'"}, "; JSON takes double quotes"},
    {{"`"}, "; remove the lines of ``` round it"},
    {{"True", "False", "None"}, "; write true, false or null"},
    {{"NaN", "nan", "Inf", "inf"}, "; JSON has no NaN or infinity"},
    {{"\u201c", "\u201d", "\u201e", "\u2018", "\u2019"}, "; type straight double quotes, not curly ones"},
    {{"\u00a0", "\u200b", "\u202f", "\u3000", "\ufeff", "\x1a"}, "; delete the invisible character here"},
    {{"\uff0c", "\uff1a", "\u2212", "\u2013"}, "; type the plain comma, colon or minus that this looks like"},
};

// Some parsers stop at the first byte of a word or character, and others at its last.
static const char *token_start(const char *text, const char *fault) {
    while (fault > text && (*fault & 0xc0) == 0x80) fault--;
    while (fault > text && isalnum((unsigned char)*fault) && isalnum((unsigned char)fault[-1])) fault--;
    return fault;
}

static const char *advice_on_token(const char *token, size_t left_bytes) {
    for (size_t i = 0; i < GW_COUNT(SLIPS); i++) {
        for (const char *const *start = SLIPS[i].starts; *start; start++) {
            if (strlen(*start) <= left_bytes && memcmp(token, *start, strlen(*start)) == 0)
                return SLIPS[i].advice;
        }
    }
    return "";
}

// NULL if the text may be UTF-8. UTF-16 has a zero in each plain letter.
static const char *advice_on_encoding(const char *text, size_t size_bytes) {
    if (size_bytes < 2) return NULL;
    if (memcmp(text, "\x1f\x8b", 2) == 0) return "; it is compressed, so unpack it with gunzip";
    return !text[0] != !text[1] ? "; save it as UTF-8" : NULL;
}

const char *gw_json_advice(const char *text, size_t size_bytes, size_t stop) {
    const char *encoding = advice_on_encoding(text, size_bytes);
    if (encoding) return encoding;
    if (stop == 0 || stop > size_bytes) return "";
    const char *fault = text + stop - 1, *before = fault, *token = token_start(text, fault);
    while (before > text && isspace((unsigned char)before[-1])) before--;
    if ((*fault == '}' || *fault == ']') && before > text && before[-1] == ',')
        return "; remove the comma after the last entry";
    if (*fault == '\\' || (fault > text && fault[-1] == '\\'))
        return "; write a path with /, or double each backslash";
    if (token - text >= 2 && isdigit((unsigned char)*token) && token[-1] == ',' &&
        isdigit((unsigned char)token[-2]))
        return "; write a number with no comma, as 1.5 or 3600";
    return advice_on_token(token, size_bytes - (size_t)(token - text));
}

const char *gw_jansson_advice(const char *text, size_t size_bytes, const json_error_t *fault) {
    const char *encoding = advice_on_encoding(text, size_bytes);
    if (encoding) return encoding;
    if (json_error_code(fault) == json_error_stack_overflow) return "; the limit is 2,048 levels of nesting";
    if (json_error_code(fault) == json_error_premature_end_of_input) return "; the text is cut short";
    if (json_error_code(fault) == json_error_invalid_utf8) return "; save it as UTF-8";
    const char *advice = gw_json_advice(text, size_bytes, (size_t)fault->position);
    bool wants_end = strstr(fault->text, "'}' expected") == fault->text ||
                     strstr(fault->text, "']' expected") == fault->text;
    return !*advice && wants_end ? "; a comma may be missing before it" : advice;
}
