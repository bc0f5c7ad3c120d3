#include "scenario/sumo/attributes.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

enum { MAX_ITEMS = 1 << 25 };
static const double MAX_NUMBER = 1e15;

static bool fail_value(const char *name, const char *text, const char *wanted, gw_error *err) {
    return gw_fail(err, GW_BAD_INPUT, "%s must be %s, not \"%.100s\"", name, wanted, text);
}

// Returns what follows the number and any spaces, or NULL if there is none.
static const char *scan_number(const char *text, double *number) {
    char *end;
    *number = strtod(text, &end);
    return end != text && fabs(*number) <= MAX_NUMBER ? end + strspn(end, " \t\r\n") : NULL;
}

bool gw_sumo_number(const char *name, const char *text, double *number, gw_error *err) {
    const char *rest = scan_number(text, number);
    return (rest && !*rest) || fail_value(name, text, "a number", err);
}

bool gw_sumo_integer(const char *name, const char *text, int *integer, gw_error *err) {
    char *end;
    long long number = strtoll(text, &end, 10);
    *integer = (int)number;
    if (end != text && !*end && number >= INT_MIN && number <= INT_MAX) return true;
    return fail_value(name, text, "a whole number of 32 bits", err);
}

bool gw_sumo_flag(const char *name, const char *text, bool *flag, gw_error *err) {
    static const char *const words[][2] = {{"false", "true"}, {"0", "1"}, {"no", "yes"},
                                           {"off", "on"},     {"-", "x"}, {"f", "t"}};
    for (size_t i = 0; i < GW_COUNT(words); i++) {
        *flag = strcasecmp(text, words[i][1]) == 0;
        if (*flag || strcasecmp(text, words[i][0]) == 0) return true;
    }
    return fail_value(name, text, "true or false", err);
}

bool gw_sumo_time(const char *name, const char *text, double *time_s, gw_error *err) {
    static const double units_s[] = {86400, 3600, 60, 1};
    enum { MAX_PARTS = GW_COUNT(units_s) };
    double parts[MAX_PARTS];
    int count = 1;
    const char *rest = scan_number(text, &parts[0]);
    while (rest && *rest == ':' && count < MAX_PARTS) rest = scan_number(rest + 1, &parts[count++]);
    if (!rest || *rest || count == 2) return fail_value(name, text, "seconds, H:M:S or D:H:M:S", err);
    double total_s = 0;
    for (int i = 0; i < count; i++) total_s += parts[i] * units_s[MAX_PARTS - count + i];
    *time_s = round(total_s * 1000) / 1000;
    return true;
}

const char *gw_xml_find(const gw_xml_element *element, const char *name, const char *fallback) {
    for (const char **pair = element->attributes; *pair; pair += 2) {
        if (pair[0][0] == name[0] && strcmp(pair[0], name) == 0) return pair[1];
    }
    return fallback;
}

bool gw_xml_text(const gw_xml_element *element, const char *name, const char **text, gw_error *err) {
    *text = gw_xml_find(element, name, NULL);
    return *text || gw_fail(err, GW_BAD_INPUT, "<%s> needs the attribute \"%s\"", element->name, name);
}

bool gw_xml_copy(const gw_xml_element *element, const char *name, gw_arena *arena, const char **copy,
                 gw_error *err) {
    if (!gw_xml_text(element, name, copy, err)) return false;
    *copy = gw_arena_strdup(arena, *copy, err);
    return *copy != NULL;
}

bool gw_xml_number(const gw_xml_element *element, const char *name, double *number, gw_error *err) {
    const char *text;
    return gw_xml_text(element, name, &text, err) && gw_sumo_number(name, text, number, err);
}

bool gw_xml_integer(const gw_xml_element *element, const char *name, int *integer, gw_error *err) {
    const char *text;
    return gw_xml_text(element, name, &text, err) && gw_sumo_integer(name, text, integer, err);
}

bool gw_xml_time(const gw_xml_element *element, const char *name, const char *fallback, double *time_s,
                 gw_error *err) {
    const char *text = gw_xml_find(element, name, fallback);
    return (text || gw_xml_text(element, name, &text, err)) && gw_sumo_time(name, text, time_s, err);
}

bool gw_sumo_grow(void *array_address, size_t *capacity, int count, size_t item_bytes, const char *items,
                  gw_error *err) {
    if (count < MAX_ITEMS) return gw_reserve(array_address, capacity, (size_t)count + 1, item_bytes, err);
    return gw_fail(err, GW_BAD_INPUT, "the scenario is over the limit of %d %s", MAX_ITEMS, items);
}
