#include "signal/junction_def.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/json.h"
#include "base/suggest.h"
#include "base/text.h"
#include "signal/derive.h"

#define EVERY_JUNCTION "*"

static const double USUAL_PRESSES_PER_HOUR = 60;

// A junction's entry may set these for all its phases and walks at once.
#define PHASE_SETTINGS(def)                                                                                  \
    GW_REAL_SETTING(def, yellow_s, 0, 3600), GW_REAL_SETTING(def, all_red_s, 0, 3600),                       \
        GW_REAL_SETTING(def, min_green_s, 1, 3600), GW_REAL_SETTING(def, max_green_s, 0, 3600),              \
        GW_BOOL_SETTING(def, recall)
#define WALK_SETTINGS(def)                                                                                   \
    GW_REAL_SETTING(def, walk_s, 0, 3600), GW_BOOL_SETTING(def, push_button),                                \
        GW_REAL_SETTING(def, presses_per_hour, 0, 3600)

typedef struct entry {
    double yellow_s, all_red_s, min_green_s, max_green_s, walk_s, presses_per_hour, service_limit_s;
    bool recall, push_button, skip_uncalled;
} entry;

static const gw_setting entry_settings[] = {
    PHASE_SETTINGS(entry),
    WALK_SETTINGS(entry),
    GW_REAL_SETTING(entry, service_limit_s, 1, 86400),
    GW_TAKEN_SETTING(order),
    GW_BOOL_SETTING(entry, skip_uncalled),
    GW_TAKEN_SETTING(phases),
    GW_TAKEN_SETTING(walks),
    GW_TAKEN_SETTING(permitted_pairs),
    {0},
};
static const gw_setting phase_settings[] = {PHASE_SETTINGS(gw_phase_def), {0}};
static const gw_setting walk_settings[] = {
    WALK_SETTINGS(gw_walk_def),
    GW_REAL_SETTING(gw_walk_def, clearance_s, 0, 3600),
    GW_REAL_SETTING(gw_walk_def, length_m, 1, 200),
    GW_TAKEN_SETTING(phases),
    {0},
};

typedef enum strangers { REFUSED, PASSED_OVER } strangers;

// Reads the plain settings in `object`, which messages call `name`.
static bool read_plain(void *def, const gw_setting *table, json_t *object, const char *name, strangers others,
                       gw_error *err) {
    if (!json_is_object(object)) return gw_fail(err, GW_BAD_INPUT, "%s: must be an object", name);
    json_t *config = gw_json_built(json_pack("{s{}}", name), err), *value;
    bool ok = config != NULL;
    const char *key;
    json_object_foreach(object, key, value) {
        const gw_setting *row = table;
        while (row->name && strcasecmp(row->name, key) != 0) row++;
        bool skipped =
            row->name ? row->type == GW_SETTING_TAKEN && strcmp(row->name, key) == 0 : others == PASSED_OVER;
        ok = ok && (skipped || gw_json_set(json_object_get(config, name), key, json_incref(value), err));
    }
    ok = ok && gw_settings_read(def, table, config, name, err);
    json_decref(config);
    return ok;
}

// ---- Names ----

// Leaves room in the message for the place.
static void add_name(gw_text *names, const char *name) {
    enum { LIST_BYTES = 600 };
    if (names->length < LIST_BYTES) {
        gw_text_addf(names, "%s%s", names->length ? ", " : "", name);
        if (names->length >= LIST_BYTES) gw_text_add(names, " and any more that `greenwise check` lists");
    }
}

static bool fail_unknown(const char *kind, const char *name, gw_text *names, gw_error *err) {
    // A movement that is spelt alike may be the opposite one: a count's EBT is WT here, not ET.
    gw_suggestion nearest = gw_suggest(strcmp(kind, "movement") == 0 ? "" : name, gw_text_string(names));
    gw_error_set(err, GW_BAD_INPUT, "unknown %s \"%.100s\"%s; %s%s", kind, name, nearest.text,
                 names->length ? "choose from " : "there are none", gw_text_string(names));
    gw_text_free(names);
    return false;
}

static bool find_phase(int *phase, const gw_signal *signal, const char *name, gw_error *err) {
    *phase = gw_signal_find_phase(signal, name, strlen(name));
    if (*phase != GW_NONE) return true;
    gw_text names = {0};
    for (int p = 0; p < signal->phase_count; p++) add_name(&names, signal->phases[p].name);
    return fail_unknown("phase", name, &names, err);
}

static int movement_among(const gw_signal *signal, gw_set among, const char *name) {
    GW_EACH(m, among) {
        if (strcasecmp(signal->movements[m].name, name) == 0) return m;
    }
    return GW_NONE;
}

static bool find_movement(int *movement, const gw_signal *signal, const char *name, gw_error *err) {
    *movement = movement_among(signal, gw_set_below(signal->movement_count), name);
    if (*movement != GW_NONE) return true;
    gw_text names = {0};
    for (int m = 0; m < signal->movement_count; m++) add_name(&names, signal->movements[m].name);
    return fail_unknown("movement", name, &names, err);
}

// One of the signal's walks, or a new one across the approach that the name gives.
static bool find_walk(int *walk, gw_signal *signal, const char *name, gw_layout *layout, gw_error *err) {
    static const char PREFIX[] = "WALK_";
    *walk = movement_among(signal, signal->walks, name);
    if (*walk != GW_NONE) {
        return gw_set_has(signal->cleared_walks, *walk) ||
               gw_fail(err, GW_BAD_INPUT, "%s has no settings: its plan gives it a yellow, or no green",
                       name);
    }
    for (int a = 0; strncasecmp(name, PREFIX, strlen(PREFIX)) == 0 && a < signal->approach_count; a++) {
        *walk = signal->movement_count;
        if (strcasecmp(name + strlen(PREFIX), signal->approaches[a].name) == 0)
            return gw_add_walk(signal, a, layout, err);
    }
    gw_text names = {0};
    GW_EACH(m, signal->walks) add_name(&names, signal->movements[m].name);
    for (int a = 0; a < signal->approach_count; a++) {
        char *across = gw_format(err, "%s%s", PREFIX, signal->approaches[a].name);
        if (across && movement_among(signal, signal->walks, across) == GW_NONE) add_name(&names, across);
        free(across);
    }
    return fail_unknown("walk", name, &names, err);
}

typedef bool finder(int *index, const gw_signal *signal, const char *name, gw_error *err);

// Fills the set and, unless it is NULL, in_order[GW_SET_CAPACITY].
static bool read_names(gw_set *set, int *in_order, const json_t *list, finder *find, const gw_signal *signal,
                       gw_error *err) {
    *set = 0;
    bool all_text = json_is_array(list);
    for (size_t i = 0; i < json_array_size(list); i++) all_text &= json_is_string(json_array_get(list, i));
    if (!all_text) return gw_fail(err, GW_BAD_INPUT, "must be a list of names in quotes, within [ and ]");
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *name = json_string_value(json_array_get(list, i));
        int index;
        if (!find(&index, signal, name, err)) return false;
        if (gw_set_has(*set, index)) return gw_fail(err, GW_BAD_INPUT, "%s is named twice", name);
        *set |= gw_set_of(index);
        if (in_order) in_order[i] = index;
    }
    return true;
}

// ---- The parts of an entry. Each takes one member of an object. ----

typedef struct reader {
    gw_junction_def *def;
    gw_signal *signal;
    gw_layout *layout;
} reader;

static bool read_phase(const reader *r, const char *name, json_t *value, gw_error *err) {
    int p;
    return find_phase(&p, r->signal, name, err) &&
           read_plain(&r->def->phases[p], phase_settings, value, name, REFUSED, err);
}

static bool read_walk(const reader *r, const char *name, json_t *value, gw_error *err) {
    int m;
    if (!find_walk(&m, r->signal, name, r->layout, err) ||
        !read_plain(&r->def->walks[m], walk_settings, value, name, REFUSED, err))
        return false;
    const json_t *phases = json_object_get(value, "phases");
    if (phases && !gw_set_has(r->signal->added_walks, m))
        return gw_fail(err, GW_BAD_INPUT, "%s.phases: the junction's plan sets this walk's phases", name);
    return !phases || read_names(&r->def->walks[m].phases, NULL, phases, find_phase, r->signal, err) ||
           gw_fail_within(err, "%s.phases", name);
}

static bool read_pairs(const reader *r, const char *name, json_t *value, gw_error *err) {
    int m;
    gw_set others;
    if (!find_movement(&m, r->signal, name, err)) return false;
    if (!read_names(&others, NULL, value, find_movement, r->signal, err))
        return gw_fail_within(err, "%s", name);
    r->def->permitted[m] |= others;
    GW_EACH(other, others) r->def->permitted[other] |= gw_set_of(m);
    return true;
}

static bool read_part(const reader *r, const json_t *object, const char *part,
                      bool (*read)(const reader *, const char *, json_t *, gw_error *), gw_error *err) {
    json_t *members = json_object_get(object, part), *value;
    if (members && !json_is_object(members))
        return gw_fail(err, GW_BAD_INPUT, "%s: must be an object, with names as its keys", part);
    const char *name;
    json_object_foreach(members, name, value) {
        if (!read(r, name, value, err)) return gw_fail_within(err, "%s", part);
    }
    return true;
}

static bool read_order(const reader *r, const json_t *order, gw_error *err) {
    if (!order) return true;
    gw_set phases;
    if (!read_names(&phases, r->def->order, order, find_phase, r->signal, err))
        return gw_fail_within(err, "order");
    r->def->order_count = gw_set_size(phases);
    return true;
}

static bool read_entry(const reader *r, const char *id, gw_error *err) {
    gw_junction_def *def = r->def;
    json_t *object = json_object_get(r->layout->protocol.junctions, id);
    if (!object) return true;
    entry own = {.walk_s = NAN, .service_limit_s = def->service_limit_s, .skip_uncalled = def->skip_uncalled};
    bool ok = read_plain(&own, entry_settings, object, id, REFUSED, err);
    def->service_limit_s = own.service_limit_s;
    def->skip_uncalled = own.skip_uncalled;
    for (int p = 0; ok && p < r->signal->phase_count; p++)
        ok = read_plain(&def->phases[p], phase_settings, object, id, PASSED_OVER, err);
    for (int m = 0; ok && m < GW_SET_CAPACITY; m++)  // also those that are yet to be added
        ok = read_plain(&def->walks[m], walk_settings, object, id, PASSED_OVER, err);
    if (!ok) return false;
    if (json_object_get(object, "permitted_pairs")) {
        def->states_pairs = true;
        memset(def->permitted, 0, sizeof def->permitted);
    }
    ok = read_order(r, json_object_get(object, "order"), err) &&
         read_part(r, object, "phases", read_phase, err) && read_part(r, object, "walks", read_walk, err) &&
         read_part(r, object, "permitted_pairs", read_pairs, err);
    if (ok && (!isnan(own.walk_s) || own.push_button) && !r->signal->cleared_walks &&
        strcmp(id, EVERY_JUNCTION) != 0) {
        ok = gw_fail(
            err, GW_BAD_INPUT,
            "the network has no crossing here; add one, as in \"walks\": {\"WALK_%s\": {\"length_m\": 15}}",
            r->signal->approaches[0].name);
    }
    return ok || gw_fail_within(err, "%s", id);
}

bool gw_junction_def_read(gw_junction_def *def, gw_signal *signal, gw_layout *layout, gw_error *err) {
    *def = (gw_junction_def){0};
    for (int i = 0; i < GW_SET_CAPACITY; i++) {
        def->phases[i] = (gw_phase_def){NAN, NAN, NAN, NAN, false};
        def->walks[i] = (gw_walk_def){NAN, NAN, NAN, USUAL_PRESSES_PER_HOUR, false, 0};
    }
    reader r = {def, signal, layout};
    return (read_entry(&r, EVERY_JUNCTION, err) && read_entry(&r, signal->name, err)) ||
           gw_fail_within(err, "protocol.junctions");
}

bool gw_check_junction_ids(const gw_layout *layout, gw_error *err) {
    const char *id;
    json_t *value;
    json_object_foreach(layout->protocol.junctions, id, value) {
        bool known = strcmp(id, EVERY_JUNCTION) == 0;
        for (int s = 0; !known && s < layout->signal_count; s++)
            known = strcmp(id, layout->signals[s].name) == 0;
        if (known) continue;
        gw_text names = {0};
        add_name(&names, EVERY_JUNCTION " (for all)");
        for (int s = 0; s < layout->signal_count; s++) add_name(&names, layout->signals[s].name);
        return fail_unknown("signal", id, &names, err) || gw_fail_within(err, "protocol.junctions");
    }
    return true;
}
