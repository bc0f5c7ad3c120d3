#include "scenario/counts/synchro.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/least.h"
#include "base/memory.h"
#include "scenario/counts/sites.h"
#include "scenario/counts/synchro_node.h"
#include "scenario/names.h"

enum { FIRST_VALUE = 2, QUARTERS = 4, SHARES_LEFT = 1, SHARES_RIGHT = 2 };

bool gw_is_synchro_network(const gw_book *book) {
    return gw_utdf_section_find(book, "[Lanes]").header > 0;
}

// ---- Which node ----

// "12: Ash St & Birch Ave", from the node's record of street names.
static const char *name_node(const gw_utdf_section *links, const char *id, int row, gw_arena *arena,
                             gw_error *err) {
    const char *streets[2] = {"", ""};
    for (int column = FIRST_VALUE; row >= 0 && column < links->book->rows[row].width; column++) {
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
    for (int column = FIRST_VALUE; column < book->rows[row].width; column++) {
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

// ---- Legs and lanes ----

static const char *text_of(const gw_synchro_node *node, const gw_utdf_section *section, const char *name,
                           int column) {
    return gw_utdf_text(section, gw_utdf_record(section, name, node->id), column);
}

static bool read_number(const gw_synchro_node *node, const gw_utdf_section *section, const char *name,
                        int column, double max, double *value, gw_error *err) {
    return gw_utdf_number(section, gw_utdf_record(section, name, node->id), column, 0, max, value, err);
}

static gw_stream heading_of(const gw_utdf_section *section, int column) {
    gw_caption caption = gw_caption_read(gw_utdf_text(section, section->header, column));
    return caption.says ? GW_NO_STREAM : gw_stream_under(caption.stream, GW_SAYS_DIRECTION);
}

static int width_of(const gw_utdf_section *section) {
    return section->header ? section->book->rows[section->header].width : 0;
}

// The leg that leads to a neighbouring node, or -1.
static int leg_towards(const gw_synchro_node *node, const char *neighbour) {
    int row = gw_utdf_record(&node->links, "Up ID", node->id);
    for (int column = FIRST_VALUE; *neighbour && column < width_of(&node->links); column++) {
        if (strcmp(gw_utdf_text(&node->links, row, column), neighbour) == 0)
            return heading_of(&node->links, column).leg;
    }
    return -1;
}

static bool read_groups(gw_synchro_node *node, const gw_counts_def *def, gw_error *err) {
    const gw_book *book = node->lanes.book;
    gw_stream streams[GW_MAX_LANE_GROUPS];
    unsigned legs = 0;
    int volumes = gw_utdf_record(&node->lanes, "Volume", node->id);
    for (int column = FIRST_VALUE; column < width_of(&node->lanes) && node->group_count < GW_MAX_LANE_GROUPS;
         column++) {
        gw_stream stream = heading_of(&node->lanes, column);
        const char *text = gw_book_cell(book, volumes, column);
        if (stream.leg < 0 || stream.veer < 0 || stream.veer == GW_VEER_CROSSING) continue;
        int volume = 0;
        double lanes = 0;
        const char *wrong = gw_is_blank_cell(text) ? NULL : gw_book_count(book, text, &volume);
        if (!wrong && volume > def->max_movement_vph) wrong = "is more than any road can carry";
        if (wrong) {
            return gw_fail(err, GW_BAD_INPUT, "%s: \"%.40s\" %s, so it cannot be a volume",
                           gw_book_place_of(book, volumes, column).text, text, wrong);
        }
        if (!read_number(node, &node->lanes, "Lanes", column, GW_MAX_LEG_LANES, &lanes, err)) return false;
        if (!volume && gw_is_blank_cell(text_of(node, &node->lanes, "Lanes", column))) continue;
        stream.exit = (int8_t)leg_towards(node, text_of(node, &node->lanes, "Dest Node", column));
        if (volume || lanes) legs |= 1U << stream.leg | (stream.exit < 0 ? 0 : 1U << stream.exit);
        streams[node->group_count] = stream;
        node->groups[node->group_count++] = (gw_lane_group){column, .lanes = (int)lanes, .volume = volume};
    }
    if (!gw_compass_fit(&node->compass, legs, node->junction, err)) return false;
    int kept = 0;
    for (int i = 0; i < node->group_count; i++) {
        gw_lane_group group = node->groups[i];
        group.move = gw_compass_move(&node->compass, streams[i].leg, streams[i].exit, streams[i].veer);
        group.host = group.lanes ? kept : -1;
        if (group.volume || group.lanes) node->groups[kept++] = group;
    }
    node->group_count = kept;
    return true;
}

// Lets the groups on one side of `host` use its outer lane: all that have no lane of their own, and the first
// that has if the file says so.
static void share_lane(gw_synchro_node *node, int host, int step, bool stated, uint8_t *lane) {
    int bound = node->groups[host].move / GW_WAY_COUNT;
    for (int i = host + step; i >= 0 && i < node->group_count && node->groups[i].move / GW_WAY_COUNT == bound;
         i += step) {
        gw_lane_group *group = &node->groups[i];
        if (group->lanes ? stated && i == host + step : stated || group->host < 0)
            *lane |= 1U << group->move % GW_WAY_COUNT;
        if (group->lanes) break;
        if (stated || group->host < 0) group->host = host;
    }
}

static bool lay_lanes(gw_synchro_node *node, gw_error *err) {
    uint8_t *leftmost[GW_MAX_LANE_GROUPS] = {0};
    for (int i = 0; i < node->group_count; i++) {
        const gw_lane_group *group = &node->groups[i];
        gw_leg *leg = &node->junction->legs[group->move / GW_WAY_COUNT];
        int way = group->move % GW_WAY_COUNT;
        double shared = 0, storage = 0;
        if (!group->lanes) continue;
        if (!read_number(node, &node->lanes, "Shared", group->column, 3, &shared, err) ||
            !read_number(node, &node->lanes, "Storage", group->column, 1e5, &storage, err))
            return false;
        if (leg->lane_count + group->lanes > GW_MAX_LEG_LANES) {
            return gw_fail(err, GW_UNSUPPORTED, "the %s approach has more than %d lanes, the limit",
                           gw_bound_name(group->move / GW_WAY_COUNT), GW_MAX_LEG_LANES);
        }
        leftmost[i] = &leg->lanes[leg->lane_count];
        memset(leftmost[i], 1 << way, (size_t)group->lanes);
        leg->lane_count += group->lanes;
        if ((int)shared & SHARES_LEFT) share_lane(node, i, -1, true, leftmost[i]);
        if ((int)shared & SHARES_RIGHT) share_lane(node, i, 1, true, leftmost[i] + group->lanes - 1);
        if (way != GW_WAY_THROUGH)
            *(way < GW_WAY_THROUGH ? &leg->left_bay_m : &leg->right_bay_m) =
                round(storage * node->length_unit_m);
    }
    for (int i = 0; i < node->group_count; i++) {
        if (!leftmost[i]) continue;
        share_lane(node, i, -1, false, leftmost[i]);
        share_lane(node, i, 1, false, leftmost[i] + node->groups[i].lanes - 1);
    }
    return true;
}

// The lanes that leave towards a neighbour are those of its link from this node.
static int lanes_towards(const gw_synchro_node *node, const char *neighbour) {
    const gw_utdf_section *links = &node->links;
    int from = gw_utdf_record(links, "Up ID", neighbour), lanes = gw_utdf_record(links, "Lanes", neighbour);
    if (gw_utdf_record(&node->lanes, "Volume", neighbour) >= 0) return 0;  // they include its turning lanes
    for (int column = FIRST_VALUE; column < width_of(links); column++) {
        const char *text = gw_utdf_text(links, lanes, column);
        int count;
        if (strcmp(gw_utdf_text(links, from, column), node->id) == 0 &&
            !gw_book_count(links->book, text + (*text == '*'), &count))
            return gw_least(count, GW_MAX_LEG_LANES);
    }
    return 0;
}

static bool read_links(gw_synchro_node *node, gw_error *err) {
    for (int column = FIRST_VALUE; column < width_of(&node->links); column++) {
        gw_stream stream = heading_of(&node->links, column);
        const char *neighbour = text_of(node, &node->links, "Up ID", column);
        if (stream.leg < 0 || !*neighbour || node->compass.bounds[stream.leg] < 0) continue;
        gw_leg *leg = &node->junction->legs[node->compass.bounds[stream.leg]];
        double distance = 0, speed = 0;
        if (!read_number(node, &node->links, "Distance", column, 1e6, &distance, err) ||
            !read_number(node, &node->links, "Speed", column, 200, &speed, err))
            return false;
        gw_copy_name(leg->street, sizeof leg->street, text_of(node, &node->links, "Name", column));
        leg->length_m = round(distance * node->length_unit_m);
        leg->speed_kmh = round(speed * node->speed_unit_kmh);
        leg->exit_lanes = lanes_towards(node, neighbour);
    }
    return true;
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
        if (!read_number(node, &node->lanes, "PHF", group->column, 1, &factor, err) ||
            !read_number(node, &node->lanes, "HeavyVehicles", group->column, 100, &heavy_percent, err) ||
            !read_number(node, &node->lanes, "Peds", group->column, 1e5, &pedestrians, err) ||
            !read_number(node, &node->lanes, "Bicycles", group->column, 1e5, &bicycles, err) ||
            !read_number(node, &node->lanes, "Growth", group->column, 1e4, &growth, err) ||
            !read_number(node, &node->lanes, "IdealFlow", group->column, 1e4, &ideal_vph, err))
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
    if (peaked)
        gw_intersection_note(
            junction, "the file has hourly volumes; their peak hour factors set the second quarter hour");
    if (grown) gw_intersection_note(junction, "the file's growth factors are not applied to its volumes");
    return true;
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
        gw_intersection_note(junction, "the file's timing is not used: %s", reason);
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
    gw_text_addf(&counts->read, "a combined UTDF file in %s\n", metric ? "metres and km/h" : "feet and mph");
    return (read_groups(&node, def, err) && lay_lanes(&node, err) && read_links(&node, err) &&
            read_volumes(&node, counts, err) && complete(&node, err)) ||
           gw_fail_within(err, "node %.20s", node.id);
}
