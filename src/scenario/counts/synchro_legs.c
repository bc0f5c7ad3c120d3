#include <math.h>
#include <string.h>

#include "base/least.h"
#include "scenario/counts/synchro_node.h"

enum { SHARES_LEFT = 1, SHARES_RIGHT = 2 };

static const char *text_of(const gw_synchro_node *node, const gw_utdf_section *section, const char *name,
                           int column) {
    return gw_utdf_text(section, gw_utdf_record(section, name, node->id), column);
}

bool gw_synchro_number(const gw_synchro_node *node, const gw_utdf_section *section, const char *name,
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
    for (int column = GW_UTDF_FIRST_VALUE; *neighbour && column < width_of(&node->links); column++) {
        if (strcmp(gw_utdf_text(&node->links, row, column), neighbour) == 0)
            return heading_of(&node->links, column).leg;
    }
    return -1;
}

static bool read_groups(gw_synchro_node *node, double max_vph, gw_error *err) {
    const gw_book *book = node->lanes.book;
    gw_stream streams[GW_MAX_LANE_GROUPS] = {0};
    unsigned legs = 0;
    int volumes = gw_utdf_record(&node->lanes, "Volume", node->id);
    for (int column = GW_UTDF_FIRST_VALUE;
         column < width_of(&node->lanes) && node->group_count < GW_MAX_LANE_GROUPS; column++) {
        gw_stream stream = heading_of(&node->lanes, column);
        const char *text = gw_book_cell(book, volumes, column);
        if (stream.leg < 0 || stream.veer < 0 || stream.veer == GW_VEER_CROSSING) continue;
        int volume = 0;
        double lanes = 0;
        const char *wrong = gw_is_blank_cell(text) ? NULL : gw_book_count(book, text, &volume);
        if (!wrong && volume > max_vph) wrong = "is more than any road can carry";
        if (wrong) {
            return gw_fail(err, GW_BAD_INPUT, "%s: \"%.40s\" %s, so it cannot be a volume",
                           gw_book_place_of(book, volumes, column).text, text, wrong);
        }
        if (!gw_synchro_number(node, &node->lanes, "Lanes", column, GW_MAX_LEG_LANES, &lanes, err))
            return false;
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
        double shared = 0, storage = 0, bay_lanes = 0;
        if (!group->lanes) continue;
        if (!gw_synchro_number(node, &node->lanes, "Shared", group->column, 3, &shared, err) ||
            !gw_synchro_number(node, &node->lanes, "Storage", group->column, 1e5, &storage, err) ||
            !gw_synchro_number(node, &node->lanes, "StLanes", group->column, GW_MAX_LEG_LANES, &bay_lanes,
                               err))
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
        // Storage lanes beyond the group's own are through lanes that start at the bay; none means no bay.
        if (gw_is_blank_cell(text_of(node, &node->lanes, "StLanes", group->column))) bay_lanes = 1;
        if (way == GW_WAY_THROUGH || storage == 0 || bay_lanes == 0) continue;
        bool left = way < GW_WAY_THROUGH;
        *(left ? &leg->left_bay_m : &leg->right_bay_m) = round(storage * node->length_unit_m);
        *(left ? &leg->left_bay_lanes : &leg->right_bay_lanes) += gw_least((int)bay_lanes, group->lanes);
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
    for (int column = GW_UTDF_FIRST_VALUE; column < width_of(links); column++) {
        const char *text = gw_utdf_text(links, lanes, column);
        int count;
        if (strcmp(gw_utdf_text(links, from, column), node->id) == 0 &&
            !gw_book_count(links->book, text + (*text == '*'), &count))
            return gw_least(count, GW_MAX_LEG_LANES);
    }
    return 0;
}

double gw_synchro_within(const gw_synchro_node *node, const char *what, double value, double min,
                         double max) {
    double kept = value == 0 ? 0 : round(fmin(max, fmax(min, value)));
    if (kept != round(value))
        gw_intersection_note(node->junction, "%s of %.0f in the file is taken as %.0f.", what, value, kept);
    return kept;
}

static bool read_links(gw_synchro_node *node, gw_error *err) {
    for (int column = GW_UTDF_FIRST_VALUE; column < width_of(&node->links); column++) {
        gw_stream stream = heading_of(&node->links, column);
        const char *neighbour = text_of(node, &node->links, "Up ID", column);
        if (stream.leg < 0 || !*neighbour || node->compass.bounds[stream.leg] < 0) continue;
        gw_leg *leg = &node->junction->legs[node->compass.bounds[stream.leg]];
        double distance = 0, speed = 0;
        if (!gw_synchro_number(node, &node->links, "Distance", column, 1e6, &distance, err) ||
            !gw_synchro_number(node, &node->links, "Speed", column, 200, &speed, err))
            return false;
        gw_copy_name(leg->street, sizeof leg->street, text_of(node, &node->links, "Name", column));
        leg->length_m =
            gw_synchro_within(node, "A length in metres", distance * node->length_unit_m, 10, 10000);
        leg->speed_kmh = gw_synchro_within(node, "A speed in km/h", speed * node->speed_unit_kmh, 10, 120);
        leg->exit_lanes = lanes_towards(node, neighbour);
    }
    return true;
}

bool gw_synchro_read_legs(gw_synchro_node *node, double max_vph, gw_error *err) {
    return read_groups(node, max_vph, err) && lay_lanes(node, err) && read_links(node, err);
}
