// Reads the text of --sensing into a section of a config, so that both are checked by one table.
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/json.h"
#include "base/memory.h"
#include "base/suggest.h"
#include "traffic/sensing.h"

enum { MAX_TEXT_BYTES = 4 * GW_MAX_FAILED_BYTES };

static const char SPACES[] = " \t\r\n", BREAKS[] = ",; \t\r\n";

typedef enum quantity { LENGTH, TIME, SHARE, FLOW, FLAG, FAILURES, RESET } quantity;

typedef struct keyword {
    const char *setting;
    quantity takes;
    const char *example;
    const char *other_names[5];
} keyword;

static const keyword keywords[] = {
    {"range_m", LENGTH, "range=150m", {"range"}},
    {"miss", SHARE, "miss=10%", {"missed", "misses", "drop", "dropped"}},
    {"delay_s", TIME, "delay=2s", {"delay", "latency", "lag"}},
    {"presence", FLAG, "presence", {"presence-only", "stop-line", "stopline"}},
    {"loop_m", LENGTH, "loop=12m", {"loop"}},
    {"hold_s", TIME, "hold=2s", {"hold"}},
    {"silent", FAILURES, "silent=10%", {"fail", "failed", "dead"}},
    {"stuck", FAILURES, "stuck=JUNCTION", {"stuck-on", "stuck_on"}},
    {"silent_share", SHARE, NULL, {NULL}},
    {"stuck_share", SHARE, NULL, {NULL}},
    {"failed_from_s", TIME, "from=10min", {"from", "after"}},
    {"assumed_vph", FLOW, "assumed=400vph", {"assumed"}},
    {"trust", FLAG, "trust", {NULL}},
    {"perfect", RESET, "perfect", {"none"}},
};

static const struct {
    const char *name;
    quantity of;
    double times, over;  // apart, so that 10% is exactly 0.1
} units[] = {
    {"m", LENGTH, 1, 1},     {"metres", LENGTH, 1, 1},  {"meters", LENGTH, 1, 1},
    {"km", LENGTH, 1000, 1}, {"ft", LENGTH, 3048, 1e4}, {"feet", LENGTH, 3048, 1e4},
    {"s", TIME, 1, 1},       {"sec", TIME, 1, 1},       {"seconds", TIME, 1, 1},
    {"ms", TIME, 1, 1000},   {"min", TIME, 60, 1},      {"minutes", TIME, 60, 1},
    {"h", TIME, 3600, 1},    {"%", SHARE, 1, 100},      {"percent", SHARE, 1, 100},
    {"vph", FLOW, 1, 1},
};

typedef struct reader {
    const char *at;
    json_t *section;
    const keyword *listing;  // the last item's, if further ids may follow it
    bool resets;
} reader;

static bool spells(const char *word, size_t length, const char *name) {
    return name && strlen(name) == length && strncasecmp(word, name, length) == 0;
}

static size_t name_length(const char *at) {
    return strcspn(at, "=:,; \t\r\n");
}

static const keyword *keyword_at(const char *at) {
    size_t length = name_length(at);
    for (const keyword *key = keywords; key < keywords + GW_COUNT(keywords); key++) {
        if (spells(at, length, key->setting)) return key;
        for (size_t i = 0; i < GW_COUNT(key->other_names); i++) {
            if (spells(at, length, key->other_names[i])) return key;
        }
    }
    return NULL;
}

static bool fail_unknown(const char *item, gw_error *err) {
    gw_text examples = {0};
    for (const keyword *key = keywords; key < keywords + GW_COUNT(keywords); key++) {
        if (key->example) gw_text_addf(&examples, "%s%s", key == keywords ? "" : ", ", key->example);
    }
    char name[GW_MAX_SUGGESTED_BYTES + 2];
    (void)snprintf(name, sizeof name, "%.*s", (int)name_length(item), item);
    gw_error_set(err, GW_BAD_USAGE, "\"%.*s\" is no setting%s; the settings are %s",
                 (int)strcspn(item, BREAKS), item,
                 isdigit((unsigned char)*item) ? " (a number needs a name, and a decimal needs a point)"
                                               : gw_suggest(name, gw_text_string(&examples)).text,
                 gw_text_string(&examples));
    gw_text_free(&examples);
    return false;
}

static bool set_once(reader *r, const char *setting, json_t *value, gw_error *err) {
    if (!json_object_get(r->section, setting)) return gw_json_set(r->section, setting, value, err);
    json_decref(value);
    return gw_fail(err, GW_BAD_USAGE, "%s is given twice; drop one", setting);
}

// ---- Values ----

// Passes over a number and its unit, if they are all that comes before the next item.
static bool scan_number(const char **at, quantity kind, double *number) {
    char *end;
    *number = strtod(*at, &end);
    if (end == *at || !isfinite(*number)) return false;
    const char *unit = end + strspn(end, SPACES);
    size_t length = strcspn(unit, BREAKS);
    for (size_t i = 0; i < GW_COUNT(units); i++) {
        if (units[i].of != kind || !spells(unit, length, units[i].name)) continue;
        *number = *number * units[i].times / units[i].over;
        *at = unit + length;
        return true;
    }
    if (length > 0 && (unit == end || !keyword_at(unit))) return false;
    *at = end;
    return true;
}

static bool read_number(reader *r, const char *setting, quantity kind, gw_error *err) {
    static const char *const forms[] = {[LENGTH] = "a length, such as 150m or 500ft",
                                        [TIME] = "a time, such as 2s, 500ms or 10min",
                                        [SHARE] = "a share, such as 0.1 or 10%",
                                        [FLOW] = "vehicles an hour, such as 400vph"};
    const char *typed = r->at;
    double number;
    if (!scan_number(&r->at, kind, &number) || (kind == SHARE && number > 1)) {
        return gw_fail(err, GW_BAD_USAGE, "%s must be %s, not \"%.*s\"", setting, forms[kind],
                       (int)strcspn(typed, ",;"), typed);
    }
    if (kind == LENGTH && number <= 0) return gw_fail(err, GW_BAD_USAGE, "%s must be over 0", setting);
    return set_once(r, setting, json_real(number), err);
}

static bool read_flag(reader *r, const keyword *key, gw_error *err) {
    static const char *const answers[] = {"true", "false", "yes", "no", "on", "off", "1", "0"};
    size_t length = strcspn(r->at, BREAKS);
    for (size_t i = 0; i < GW_COUNT(answers); i++) {
        if (!spells(r->at, length, answers[i])) continue;
        r->at += length;
        return set_once(r, key->setting, json_boolean(i % 2 == 0), err);
    }
    return gw_fail(err, GW_BAD_USAGE, "%s must stand alone, or be true or false, not \"%.*s\"", key->setting,
                   (int)length, r->at);
}

// An id may hold spaces, unless a setting follows them.
static size_t id_length(const char *id) {
    for (const char *end = id + strcspn(id, BREAKS);;) {
        const char *next = end + strspn(end, SPACES);
        size_t length = strcspn(next, BREAKS);
        if (length == 0 || keyword_at(next)) return (size_t)(end - id);
        end = next + length;
    }
}

// SUMO's ids are often whole numbers, so only one with a point or a % is a share.
static bool is_share(const char *at) {
    const char *end = at;
    double share;
    if (!scan_number(&end, SHARE, &share)) return false;
    return !isdigit((unsigned char)end[-1]) || (share <= 1 && memchr(at, '.', (size_t)(end - at)));
}

static bool read_failures(reader *r, const keyword *key, gw_error *err) {
    r->listing = key;
    if (is_share(r->at))
        return read_number(r, strcmp(key->setting, "stuck") ? "silent_share" : "stuck_share", SHARE, err);
    const char *id = r->at, *earlier = json_string_value(json_object_get(r->section, key->setting));
    int length = (int)id_length(id);
    r->at += length;
    json_t *ids = json_sprintf("%s%s%.*s", earlier ? earlier : "", earlier ? "," : "", length, id);
    if (!ids) return gw_fail(err, GW_BAD_USAGE, "%s: an id must be UTF-8 text", key->setting);
    return gw_json_set(r->section, key->setting, ids, err);
}

// ---- Items ----

static bool read_item(reader *r, gw_error *err) {
    const keyword *key = keyword_at(r->at);
    if (!key) {
        bool is_id = r->listing && !memchr(r->at, '=', id_length(r->at));
        return is_id ? read_failures(r, r->listing, err) : fail_unknown(r->at, err);
    }
    r->listing = NULL;
    r->at += name_length(r->at);
    r->at += strspn(r->at, SPACES);
    bool has_sign = *r->at == '=' || *r->at == ':';
    r->at += has_sign;
    r->at += strspn(r->at, SPACES);
    if (key->takes == RESET) {
        r->resets = true;
        return !has_sign || gw_fail(err, GW_BAD_USAGE, "perfect takes no value");
    }
    if (key->takes == FLAG)
        return has_sign ? read_flag(r, key, err) : set_once(r, key->setting, json_true(), err);
    if (strcspn(r->at, BREAKS) == 0) {
        return gw_fail(err, GW_BAD_USAGE, "%s needs a value, as in %s", key->setting,
                       key->example ? key->example : "silent=10%");
    }
    return key->takes == FAILURES ? read_failures(r, key, err)
                                  : read_number(r, key->setting, key->takes, err);
}

// A setting that would change nothing shows that another was forgotten.
static bool check_needs(const json_t *section, const gw_sensing *sensing, gw_error *err) {
    if (!sensing->presence && (json_object_get(section, "loop_m") || json_object_get(section, "hold_s")))
        return gw_fail(err, GW_BAD_USAGE, "loop and hold describe a stop-line loop; add presence");
    if (!gw_sensing_has_failures(sensing) &&
        (json_object_get(section, "failed_from_s") || json_object_get(section, "assumed_vph")))
        return gw_fail(err, GW_BAD_USAGE, "from and assumed describe failed detectors; add silent or stuck");
    return true;
}

static bool read_items(gw_sensing *sensing, const json_t *config, reader *r, gw_error *err) {
    for (r->at += strspn(r->at, BREAKS); *r->at; r->at += strspn(r->at, BREAKS)) {
        if (!read_item(r, err)) return false;
    }
    if (r->resets) *sensing = gw_default_sensing();
    if (!r->resets && json_object_size(r->section) == 0) return fail_unknown(r->at, err);
    return gw_settings_read(sensing, gw_sensing_settings, config, GW_SENSING_SECTION, err) &&
           check_needs(r->section, sensing, err);
}

bool gw_sensing_parse(gw_sensing *sensing, const char *text, gw_error *err) {
    if (strlen(text) > MAX_TEXT_BYTES)
        return gw_fail(err, GW_BAD_USAGE, "the list is over the limit of %d bytes", MAX_TEXT_BYTES);
    json_t *config = gw_json_built(json_pack("{s{}}", GW_SENSING_SECTION), err);
    reader r = {.at = text, .section = json_object_get(config, GW_SENSING_SECTION)};
    bool ok = config && read_items(sensing, config, &r, err);
    json_decref(config);
    if (!ok && err->status == GW_BAD_INPUT) err->status = GW_BAD_USAGE;
    return ok;
}
