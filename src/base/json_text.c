#include "base/json_text.h"

#include <math.h>

#include "base/decimal.h"
#include "base/json.h"
#include "base/unicode.h"

static void dump(gw_text *text, json_t *value, size_t flags) {
    gw_json_dump_to(text, value, GW_JSON_LINE | JSON_COMPACT | flags);
    json_decref(value);
}

void gw_text_add_json(gw_text *text, json_t *value) {
    dump(text, value, JSON_ENCODE_ANY);
}

void gw_text_add_members(gw_text *text, json_t *object) {
    dump(text, object, JSON_EMBED);
}

void gw_put_string(gw_text *text, const char *before, const char *string) {
    gw_text_add(text, before);
    const char *end = string;
    while (*end >= ' ' && *end <= '~' && *end != '"' && *end != '\\') end++;
    if (*end) {
        gw_text_add_json(text, gw_json_name(string));
        return;
    }
    gw_text_add_bytes(text, "\"", 1);
    gw_text_add_bytes(text, string, end - string);
    gw_text_add_bytes(text, "\"", 1);
}

// Adds units / 10^places.
static void add_decimal(gw_text *text, int64_t units, int places) {
    char digits[GW_DECIMAL_BYTES];
    gw_text_add_bytes(text, digits, gw_write_decimal(digits, units, places) - digits);
}

void gw_put_integer(gw_text *text, const char *before, int64_t number) {
    gw_text_add(text, before);
    add_decimal(text, number, 0);
}

void gw_put_real(gw_text *text, const char *before, double number) {
    gw_text_add(text, before);
    int64_t units = fabs(number) < 1e12 ? llround(1000 * number) : 0;
    if ((double)units / 1000 != number) {
        gw_text_add_json(text, gw_json_real_or_null(number));
        return;
    }
    int places = 3;
    for (; places > 1 && units % 10 == 0; places--) units /= 10;
    add_decimal(text, units, places);
}
