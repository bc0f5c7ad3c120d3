#include "scenario/counts/synchro.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "scenario/counts/sites.h"
#include "scenario/counts/synchro_node.h"
#include "scenario/names.h"

enum { QUARTERS = 4 };

bool gw_is_synchro_network(const gw_book *book) {
    return gw_utdf_section_find(book, "[Lanes]").header > 0;
}

// ---- Which node ----

// "12: Ash St & Birch Ave", from the node's record of street names.
static const char *name_node(const gw_utdf_section *links, const char *id, int row, gw_arena *arena,
                             gw_error *err) {
    const char *streets[2] = {"", ""};
    for (int column = GW_UTDF_FIRST_VALUE; row >= 0 && column < links->book->rows[row].width; column++) {
        const char *street = gw_utdf_text(links, row, column);
        if (!*streets[1] && strcmp(street, streets[0]) != 0) streets[*streets[0] != '\0'] = street;
    }
    char name[160];
    (void)snprintf(name, sizeof name, "%s%s%s%s%s", id, *streets[0] ? ": " : "", streets[0],
                   *streets[1] ? " & " : "", streets[1]);
    return gw_arena_strdup(arena, name, err);
}

static bool has_volume(const gw_book *book, int row) {
    if (strcasecmp(gw_book_cell(book, row, 0), "Volume") != 0) return false;
    for (int column = GW_UTDF_FIRST_VALUE; column < book->rows[row].width; column++) {
        if (strpbrk(gw_book_cell(book, row, column), "123456789")) return true;
    }
    return false;
}

static bool choose_node(gw_synchro_node *node, const char *wanted, gw_error *err) {
    const gw_book *book = node->lanes.book;
    gw_arena arena = {0};
    gw_names street_rows = {0};
    const char **names = gw_arena_alloc(&arena, (size_t)node->lanes.end, sizeof *names, err);
    const char **ids = gw_arena_alloc(&arena, (size_t)node->lanes.end, sizeof *ids, err);
    bool ok = names && ids;
    for (int row = node->links.header + 1; ok && row < node->links.end; row++) {
        const char *id = gw_book_cell(book, row, 1);
        if (strcasecmp(gw_book_cell(book, row, 0), "Name") == 0 && gw_names_find(&street_rows, id) < 0)
            ok = gw_names_add(&street_rows, id, row, err);
    }
    int count = 0;
    for (int row = node->lanes.header + 1; ok && row < node->lanes.end; row++) {
        if (!has_volume(book, row)) continue;
        ids[count] = gw_book_cell(book, row, 1);
        names[count] =
            name_node(&node->links, ids[count], gw_names_find(&street_rows, ids[count]), &arena, err);
        ok = names[count++] != NULL;
    }
    if (ok && !count) ok = gw_fail(err, GW_BAD_INPUT, "[Lanes] has no Volume record with traffic");
    int chosen = ok ? gw_choose_site(names, count, wanted, err) : -1;
    if (chosen >= 0) {
        node->id = ids[chosen];
        gw_copy_name(node->junction->site, sizeof node->junction->site, names[chosen]);
    }
    gw_names_free(&street_rows);
    gw_arena_free(&arena);
    return chosen >= 0;
}

// ---- Volumes ----

// The peak hour factor fixes the busiest quarter. It is put second, and the rest is spread evenly.
static void spread(int *quarters, int volume, double peak_hour_factor) {
    int peak = (int)fmin(volume, round(volume / (QUARTERS * peak_hour_factor))), rest = volume - peak;
    quarters[1] += peak;
    quarters[0] += (rest + 1) / 3, quarters[2] += (rest + 2) / 3, quarters[3] += rest / 3;
}

static bool read_volumes(gw_synchro_node *node, gw_counts *counts, gw_error *err) {
    gw_intersection *junction = node->junction;
    junction->period_s = 3600, junction->bin_s = 3600 / QUARTERS;
    junction->heavy_counted = gw_utdf_record(&node->lanes, "HeavyVehicles", node->id) >= 0;
    int busiest = -1;
    bool peaked = false, grown = false;
    for (int i = 0; i < node->group_count; i++) {
        const gw_lane_group *group = &node->groups[i];
        double factor = 1, heavy_percent = 0, pedestrians = 0, bicycles = 0, growth = 100, ideal_vph = 0;
        if (!gw_synchro_number(node, &node->lanes, "PHF", group->column, 1, &factor, err) ||
            !gw_synchro_number(node, &node->lanes, "HeavyVehicles", group->column, 100, &heavy_percent,
                               err) ||
            !gw_synchro_number(node, &node->lanes, "Peds", group->column, 1e5, &pedestrians, err) ||
            !gw_synchro_number(node, &node->lanes, "Bicycles", group->column, 1e5, &bicycles, err) ||
            !gw_synchro_number(node, &node->lanes, "Growth", group->column, 1e4, &growth, err) ||
            !gw_synchro_number(node, &node->lanes, "IdealFlow", group->column, 1e4, &ideal_vph, err))
            return false;
        int quarters[QUARTERS] = {0}, heavy = 0, vehicles = 0;
        spread(quarters, group->volume, factor > 0 ? fmax(factor, 1.0 / QUARTERS) : 1);
        for (int q = 0; q < QUARTERS; q++) {
            vehicles += quarters[q];
            int more = (int)round(vehicles * heavy_percent / 100) - heavy;
            heavy += more;
            junction->volumes[group->move][q] += quarters[q];
            junction->heavy[group->move][q] += more;
        }
        // A turn's pedestrians are those on the leg that it turns into.
        gw_leg *crossed = &junction->legs[gw_move_exit(group->move)];
        if (pedestrians > crossed->pedestrians) crossed->pedestrians = (int)pedestrians;
        if (group->volume > busiest) busiest = group->volume, junction->saturation_flow_vph = ideal_vph;
        counts->bicycles += (int)bicycles;
        counts->stated_moves |= 1U << group->move;
        peaked |= factor < 1, grown |= growth != 100;
    }
    junction->saturation_flow_vph =
        gw_synchro_within(node, "A saturation flow", junction->saturation_flow_vph, 800, 2600);
    if (peaked)
        gw_intersection_note(
            junction, "The file has hourly volumes; their peak hour factors set the second quarter hour.");
    if (grown) gw_intersection_note(junction, "The file's growth factors are not applied to its volumes.");
    return true;
}

static void note_if_unsignalled(const gw_synchro_node *node) {
    gw_utdf_section nodes = gw_utdf_section_find(node->lanes.book, "[Nodes]");
    const char *type = gw_utdf_text(&nodes, gw_utdf_record(&nodes, node->id, NULL), 1);
    if (*type && strcmp(type, "0") != 0)
        gw_intersection_note(node->junction, "This node has no signal in the file, and is given one.");
}

// Timing that cannot be used is no reason to lose the counts.
static bool complete(gw_synchro_node *node, gw_error *err) {
    gw_intersection *untimed = gw_alloc(1, sizeof *untimed, err), *junction = node->junction;
    if (!untimed) return false;
    *untimed = *junction;
    bool ok = gw_synchro_read_timing(node, err) && gw_intersection_complete(junction, err);
    if (!ok) {
        char reason[130];
        gw_copy_name(reason, sizeof reason, err->message);
        *junction = *untimed;
        gw_intersection_note(junction, "The file's timing is not used: %s.", reason);
        ok = gw_intersection_complete(junction, err);
    }
    free(untimed);
    return ok;
}

bool gw_synchro_read(gw_counts *counts, const gw_book *book, const gw_counts_def *def, gw_error *err) {
    if (def->date || def->from || def->to)
        return gw_fail(err, GW_BAD_INPUT,
                       "has one hour's volumes and no times; leave out --date, --from and --to");
    gw_utdf_section network = gw_utdf_section_find(book, "[Network]");
    double metric = 0;
    if (!gw_utdf_number(&network, gw_utdf_record(&network, "Metric", NULL), 1, 0, 1, &metric, err))
        return false;
    gw_synchro_node node = {
        .junction = &counts->junction,
        .links = gw_utdf_section_find(book, "[Links]"),
        .lanes = gw_utdf_section_find(book, "[Lanes]"),
        .length_unit_m = metric ? 1 : 0.3048,
        .speed_unit_kmh = metric ? 1 : 1.609344,
    };
    if (!choose_node(&node, def->site, err)) return false;
    note_if_unsignalled(&node);
    gw_text_addf(&counts->read, "a combined UTDF file in %s\n", metric ? "metres and km/h" : "feet and mph");
    return (gw_synchro_read_legs(&node, def->max_movement_vph, err) && read_volumes(&node, counts, err) &&
            complete(&node, err)) ||
           gw_fail_within(err, "node %.20s", node.id);
}
