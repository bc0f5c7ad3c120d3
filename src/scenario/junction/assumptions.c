// What was assumed, as keys that name values of junction.json, and in words.
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "base/memory.h"
#include "scenario/junction/file.h"
#include "scenario/junction/parts.h"

typedef enum field { TIMING, LANES, SPEED, LENGTH, CROSSING, SATURATION, HEAVY, FIELD_COUNT } field;

static const struct {
    const char *key, *label, *unit, *why;
    bool of_leg;
} FIELDS[FIELD_COUNT] = {
    {"timing", "Timing", "",
     "worked out by Webster's method, with no right turn on red; not taken from the street", false},
    {"lanes", "Lanes", "", "chosen to suit the turns as first counted", true},
    {"speed_kmh", "Speed", " km/h", "usual in towns", true},
    {"length_m", "Approach length", " m", "room for the queues", true},
    {"crossing_m", "Crossing length", " m", "the width of the lanes", true},
    {"saturation_flow_vph", "Saturation flow", " cars an hour of green per lane", "the HCM's default", false},
    {"heavy_percent", "Heavy vehicles", "%", "not counted", false},
};

static gw_assumption assumption_of(int bound, field what) {
    gw_assumption assumed = {0};
    (void)snprintf(assumed.key, sizeof assumed.key, "%s%s%s", FIELDS[what].of_leg ? gw_leg_name(bound) : "",
                   FIELDS[what].of_leg ? "." : "", FIELDS[what].key);
    (void)snprintf(assumed.why, sizeof assumed.why, "%s", FIELDS[what].why);
    return assumed;
}

bool gw_intersection_assumes(const gw_intersection *site, const char *key) {
    for (int i = 0; i < site->assumption_count; i++) {
        if (strcmp(site->assumptions[i].key, key) == 0) return true;
    }
    return false;
}

static bool find_key(const char *key, int *bound, field *what) {
    for (*what = 0; *what < FIELD_COUNT; ++*what) {
        for (*bound = 0; *bound < GW_BOUND_COUNT; ++*bound) {
            if (strcmp(assumption_of(*bound, *what).key, key) == 0) return true;
        }
    }
    return false;
}

void gw_assume_key(gw_intersection *site, const char *key) {
    int bound;
    field what;
    if (find_key(key, &bound, &what) && !gw_intersection_assumes(site, key))
        site->assumptions[site->assumption_count++] = assumption_of(bound, what);
}

void gw_assume(gw_intersection *site, int bound, const char *field_key) {
    for (field what = 0; what < FIELD_COUNT; what++) {
        if (strcmp(FIELDS[what].key, field_key) == 0) gw_assume_key(site, assumption_of(bound, what).key);
    }
}

// Notes leave room for every field. The last that fits says so if others were left out.
void gw_intersection_note(gw_intersection *site, const char *format, ...) {
    gw_assumption note = {0}, *last = NULL;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(note.why, sizeof note.why, format, arguments);
    va_end(arguments);
    int count = 0;
    for (gw_assumption *known = site->assumptions; known < site->assumptions + site->assumption_count;
         known++) {
        if (known->key[0]) continue;
        if (strcmp(known->why, note.why) == 0) return;
        last = known;
        count++;
    }
    if (count < GW_MAX_SITE_NOTES) {
        site->assumptions[site->assumption_count++] = note;
    } else {
        *last = (gw_assumption){.why = "There were more notes than fit here."};
    }
}

// ---- Values in words ----

void gw_add_lane_name(gw_text *text, unsigned ways) {
    for (int way = 0; way < GW_WAY_COUNT; way++) {
        if (gw_has(ways, way)) gw_text_add_bytes(text, &GW_WAY_LETTERS[way], 1);
    }
}

static void add_stages(gw_text *text, const gw_intersection *site) {
    for (const gw_timing_stage *stage = site->stages; stage < site->stages + site->stage_count; stage++) {
        if (stage > site->stages) gw_text_add(text, ", ");
        for (int move = 0; move < GW_MOVE_COUNT; move++) {
            if (gw_has(gw_stage_moves(stage), move))
                gw_text_addf(text, gw_has(stage->protected_moves, move) ? "%s " : "(%s) ",
                             gw_move_name(move));
        }
        gw_text_addf(text, "%g+%g+%g", stage->green_s, stage->yellow_s, stage->all_red_s);
    }
}

static void add_value(gw_text *text, const gw_intersection *site, int bound, field what) {
    const gw_leg *leg = &site->legs[bound];
    const double numbers[FIELD_COUNT] = {[SPEED] = leg->speed_kmh,
                                         [LENGTH] = leg->length_m,
                                         [CROSSING] = leg->crossing_m,
                                         [SATURATION] = site->saturation_flow_vph,
                                         [HEAVY] = site->heavy_percent};
    if (what == TIMING) {
        add_stages(text, site);
    } else if (what == LANES) {
        for (int lane = 0; lane < leg->lane_count; lane++) {
            if (lane > 0) gw_text_add(text, " ");
            gw_add_lane_name(text, leg->lanes[lane]);
        }
    } else {
        gw_text_addf(text, "%g", numbers[what]);
    }
}

bool gw_add_assumed_value(gw_text *text, const gw_intersection *site, const char *key) {
    int bound;
    field what;
    if (!find_key(key, &bound, &what)) return false;
    add_value(text, site, bound, what);
    return true;
}

// ---- Values that edits have outdated ----

// Lanes are left alone, since a video may have shown them. The rest depend on no other value.
static void forget(gw_intersection *site, int bound, field what) {
    if (what == TIMING) site->stage_count = 0;
    if (what == LENGTH) site->legs[bound].length_m = 0;
    if (what == CROSSING) site->legs[bound].crossing_m = 0;
}

bool gw_mark_outdated(gw_intersection *site, gw_error *err) {
    gw_intersection *afresh = gw_alloc(1, sizeof *afresh, err);
    gw_text then = {0}, now = {0};
    bool ok = afresh;
    for (gw_assumption *assumed = site->assumptions;
         ok && assumed < site->assumptions + site->assumption_count; assumed++) {
        int bound;
        field what;
        if (!find_key(assumed->key, &bound, &what)) continue;
        *afresh = *site;
        forget(afresh, bound, what);
        gw_error ignored;  // the file as it stands has passed its checks
        (void)gw_intersection_complete(afresh, &ignored);
        gw_text_clear(&then);
        gw_text_clear(&now);
        add_value(&then, site, bound, what);
        add_value(&now, afresh, bound, what);
        ok = gw_text_check(&then, err) && gw_text_check(&now, err);
        assumed->outdated = strcmp(gw_text_string(&then), gw_text_string(&now)) != 0;
    }
    gw_text_free(&then);
    gw_text_free(&now);
    free(afresh);
    return ok;
}

// ---- The list for reports ----

static bool note_outdated(json_t *lines, const gw_assumption *assumed) {
    if (!assumed->outdated) return true;
    return json_array_append_new(lines,
                                 json_sprintf("Out of date: %s was worked out before the file was edited, "
                                              "and still applies. Delete it to have it worked out again.",
                                              assumed->key)) == 0;
}

// One value serves if every leg has it. Adds nothing if the field is not assumed.
static void add_assumed_values(gw_text *text, const gw_intersection *site, field what) {
    gw_text each = {0}, first = {0}, value = {0};
    bool alike = true;
    for (int bound = 0; bound < GW_BOUND_COUNT; bound++) {
        if (!gw_intersection_assumes(site, assumption_of(bound, what).key)) {
            alike &= !gw_intersection_has_leg(site, bound);
            continue;
        }
        gw_text_clear(&value);
        add_value(&value, site, bound, what);
        gw_text_add(&value, FIELDS[what].unit);
        if (first.length == 0) gw_text_add(&first, gw_text_string(&value));
        alike &= strcmp(gw_text_string(&first), gw_text_string(&value)) == 0;
        gw_text_addf(&each, "%s%s leg %s", each.length ? ", " : "", gw_leg_name(bound),
                     gw_text_string(&value));
    }
    if (each.length > 0 && what == TIMING) {
        gw_text_addf(text, "%d stage%s in a cycle of %g s", site->stage_count,
                     site->stage_count > 1 ? "s" : "", gw_cycle_s(site));
    } else if (each.length > 0) {
        gw_text_addf(text, "%s%s", gw_text_string(alike ? &first : &each),
                     alike && FIELDS[what].of_leg ? " on every leg" : "");
    }
    text->failed |= each.failed || first.failed || value.failed;
    gw_text_free(&each);
    gw_text_free(&first);
    gw_text_free(&value);
}

json_t *gw_site_string(const char *text) {
    const utf8proc_uint8_t *bytes = (const utf8proc_uint8_t *)text;
    utf8proc_ssize_t length = 0;
    for (utf8proc_int32_t code = 0; text[length];) {
        utf8proc_ssize_t size = utf8proc_iterate(bytes + length, -1, &code);
        if (size < 0) break;
        length += size;
    }
    return json_stringn(text, (size_t)length);
}

static bool note_crossing(json_t *lines, const gw_intersection *site, int bound) {
    int stage = gw_walk_stage(site, bound);
    if (site->legs[bound].pedestrians == 0 || (stage != GW_NONE && gw_walk_fits(site, bound))) return true;
    json_t *line = stage == GW_NONE
                       ? json_sprintf("No stage lets pedestrians cross the %s leg, so they are left out.",
                                      gw_leg_name(bound))
                       : json_sprintf("Stage %d is too short to cross the %s leg in. The plan runs it as it "
                                      "is, but other controllers wait for the crossing.",
                                      stage + 1, gw_leg_name(bound));
    return json_array_append_new(lines, line) == 0;
}

static bool note_unused_bay(json_t *lines, const gw_intersection *site, int bound, int side) {
    const gw_leg *leg = &site->legs[bound];
    bool unused = (side == GW_WAY_LEFT ? leg->left_bay_m : leg->right_bay_m) > 0;
    for (int lane = 0; lane < leg->lane_count; lane++) unused &= gw_bay_side(leg, lane) != side;
    if (!unused) return true;
    return json_array_append_new(lines, json_sprintf("%s.%s_bay_m is not used: a bay is a lane that only "
                                                     "turns, beside one that runs the whole length.",
                                                     gw_leg_name(bound),
                                                     side == GW_WAY_LEFT ? "left" : "right")) == 0;
}

// Turning drivers have slowed down, and the formula's result is rounded up by as much as half a second.
static bool note_short_yellow(json_t *lines, const gw_intersection *site, int stage) {
    double shown_s = site->stages[stage].yellow_s,
           needed_s = gw_needed_yellow_s(site, gw_ending_moves(site, stage) & GW_THROUGH_MOVES);
    if (shown_s > needed_s - 0.5) return true;
    return json_array_append_new(
               lines, json_sprintf("Stage %d's yellow of %g s is too short for the speed, which needs %g s.",
                                   stage + 1, shown_s, needed_s)) == 0;
}

json_t *gw_intersection_assumptions(const gw_intersection *site) {
    json_t *lines = json_array();
    gw_text values = {0};
    bool ok = lines != NULL;
    for (field what = 0; ok && what < FIELD_COUNT; what++) {
        gw_text_clear(&values);
        add_assumed_values(&values, site, what);
        if (values.length == 0) continue;
        ok = json_array_append_new(lines, json_sprintf("%s: %s (%s).", FIELDS[what].label, values.bytes,
                                                       FIELDS[what].why)) == 0;
    }
    for (int i = 0; ok && i < site->assumption_count; i++) ok = note_outdated(lines, &site->assumptions[i]);
    for (int stage = 0; ok && stage < site->stage_count; stage++) ok = note_short_yellow(lines, site, stage);
    for (int bound = 0; ok && bound < GW_BOUND_COUNT; bound++) {
        ok = note_crossing(lines, site, bound) && note_unused_bay(lines, site, bound, GW_WAY_LEFT) &&
             note_unused_bay(lines, site, bound, GW_WAY_RIGHT);
    }
    for (int i = 0; ok && i < site->assumption_count; i++) {
        if (!site->assumptions[i].key[0])
            ok = json_array_append_new(lines, gw_site_string(site->assumptions[i].why)) == 0;
    }
    ok &= !values.failed;
    gw_text_free(&values);
    if (!ok) json_decref(lines);
    return ok ? lines : NULL;
}
