// Lays junction.json out by hand, so that a leg, a movement's counts and a stage each take one line.
#include <stdlib.h>

#include "base/file.h"
#include "scenario/junction/file.h"
#include "scenario/junction/parts.h"

static void add_string(gw_text *text, const char *string) {
    json_t *value = gw_site_string(string);
    char *quoted = value ? json_dumps(value, JSON_ENCODE_ANY) : NULL;
    text->failed |= !quoted;
    if (quoted) gw_text_add(text, quoted);
    free(quoted);
    json_decref(value);
}

// Starts a member or item on a new line, after a comma unless it is the first.
static void add_line(gw_text *text, int depth) {
    const char *last = text->length > 0 ? &text->bytes[text->length - 1] : "";
    gw_text_addf(text, "%s\n%*s", *last == '{' || *last == '[' ? "" : ",", 2 * depth, "");
}

static void add_key(gw_text *text, int depth, const char *key) {
    add_line(text, depth);
    gw_text_addf(text, "\"%s\": ", key);
}

static void add_label(gw_text *text, const char *key, const char *value) {
    if (!value[0]) return;
    add_key(text, 1, key);
    add_string(text, value);
}

static void add_number(gw_text *text, const char *key, double value) {
    add_key(text, 1, key);
    gw_text_addf(text, "%g", value);
}

static void add_if_known(gw_text *text, const char *key, double value) {
    if (value != 0) gw_text_addf(text, ", \"%s\": %g", key, value);
}

static void add_leg(gw_text *text, const gw_leg *leg) {
    gw_text_add(text, "{");
    if (leg->street[0]) {
        gw_text_add(text, "\"street\": ");
        add_string(text, leg->street);
        gw_text_add(text, ", ");
    }
    gw_text_add(text, "\"lanes\": [");
    for (int lane = 0; lane < leg->lane_count; lane++) {
        gw_text_add(text, lane ? ", \"" : "\"");
        gw_add_lane_name(text, leg->lanes[lane]);
        gw_text_add(text, "\"");
    }
    gw_text_add(text, "]");
    add_if_known(text, "exit_lanes", leg->exit_lanes);
    add_if_known(text, "speed_kmh", leg->speed_kmh);
    add_if_known(text, "length_m", leg->length_m);
    add_if_known(text, "left_bay_m", leg->left_bay_m);
    add_if_known(text, "left_bay_lanes", leg->left_bay_lanes);
    add_if_known(text, "right_bay_m", leg->right_bay_m);
    add_if_known(text, "right_bay_lanes", leg->right_bay_lanes);
    gw_text_addf(text, ", \"pedestrians\": %d", leg->pedestrians);
    add_if_known(text, "crossing_m", leg->crossing_m);
    gw_text_add(text, "}");
}

static void add_legs(gw_text *text, const gw_intersection *site) {
    add_key(text, 1, "legs");
    gw_text_add(text, "{");
    for (int bound = 0; bound < GW_BOUND_COUNT; bound++) {
        if (!gw_intersection_has_leg(site, bound)) continue;
        add_key(text, 2, gw_leg_name(bound));
        add_leg(text, &site->legs[bound]);
    }
    gw_text_add(text, "\n  }");
}

static void add_counts(gw_text *text, const gw_intersection *site, bool heavy) {
    add_key(text, 1, heavy ? "heavy" : "volumes");
    gw_text_add(text, "{");
    for (int move = 0; move < GW_MOVE_COUNT; move++) {
        if ((heavy ? gw_intersection_heavy : gw_intersection_volume)(site, move) == 0) continue;
        add_key(text, 2, gw_move_name(move));
        for (int bin = 0; bin < gw_intersection_bin_count(site); bin++)
            gw_text_addf(text, "%s%3d", bin ? ", " : "[", (heavy ? site->heavy : site->volumes)[move][bin]);
        gw_text_add(text, "]");
    }
    gw_text_add(text, "\n  }");
}

static void add_moves(gw_text *text, const char *key, unsigned moves) {
    gw_text_addf(text, ", \"%s\": [", key);
    for (int move = 0, count = 0; move < GW_MOVE_COUNT; move++) {
        if (gw_has(moves, move)) gw_text_addf(text, "%s\"%s\"", count++ ? ", " : "", gw_move_name(move));
    }
    gw_text_add(text, "]");
}

static void add_timing(gw_text *text, const gw_intersection *site) {
    add_key(text, 1, "timing");
    gw_text_add(text, "[");
    for (const gw_timing_stage *stage = site->stages; stage < site->stages + site->stage_count; stage++) {
        add_line(text, 2);
        gw_text_addf(text, "{\"green_s\": %g, \"yellow_s\": %g, \"all_red_s\": %g", stage->green_s,
                     stage->yellow_s, stage->all_red_s);
        add_moves(text, "protected", stage->protected_moves);
        add_moves(text, "permitted", stage->permitted_moves);
        gw_text_add(text, "}");
    }
    gw_text_add(text, "\n  ]");
}

static void add_assumptions(gw_text *text, const gw_intersection *site) {
    const gw_assumption *end = site->assumptions + site->assumption_count;
    add_label(
        text, "about_assumed",
        "A value is reported as assumed while it equals its copy below. Edit it above, or delete the copy "
        "to confirm it.");
    add_key(text, 1, "assumed");
    gw_text_add(text, "{");
    for (const gw_assumption *assumed = site->assumptions; assumed < end; assumed++) {
        if (!assumed->key[0]) continue;
        add_key(text, 2, assumed->key);
        gw_text_add(text, "\"");
        gw_add_assumed_value(text, site, assumed->key);
        gw_text_add(text, "\"");
    }
    gw_text_add(text, "\n  },\n  \"notes\": [");
    int note_count = 0;
    for (const gw_assumption *note = site->assumptions; note < end; note++) {
        if (note->key[0]) continue;
        add_line(text, 2);
        add_string(text, note->why);
        note_count++;
    }
    gw_text_add(text, note_count ? "\n  ]" : "]");
}

bool gw_intersection_write(const gw_intersection *site, const char *path, gw_error *err) {
    gw_text text = {0};
    gw_text_add(&text, "{");
    add_number(&text, "format", GW_JUNCTION_FORMAT);
    add_label(&text, "site", site->site);
    add_label(&text, "source", site->source);
    add_label(&text, "date", site->date);
    add_label(&text, "start", site->start);
    add_number(&text, "period_s", site->period_s);
    add_number(&text, "bin_s", site->bin_s);
    add_number(&text, "saturation_flow_vph", site->saturation_flow_vph);
    add_legs(&text, site);
    add_timing(&text, site);
    add_counts(&text, site, false);
    if (site->heavy_counted) {
        add_counts(&text, site, true);
    } else {
        add_number(&text, "heavy_percent", site->heavy_percent);
    }
    add_assumptions(&text, site);
    gw_text_add(&text, "\n}\n");
    bool ok = gw_text_check(&text, err) && gw_file_write(path, text.bytes, text.length, err);
    gw_text_free(&text);
    return ok;
}
