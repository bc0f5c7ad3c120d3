#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "scenario/counts/synchro_node.h"
#include "scenario/junction/rings.h"

enum { PHASES_PER_GROUP = 4, UNCONTROLLED = -1 };

// One controller may run several nodes, and its timing is filed under the first.
static const char *find_controller(const gw_synchro_node *node) {
    const gw_book *book = node->lanes.book;
    gw_utdf_section plans = gw_utdf_section_find(book, "[Timeplans]");
    for (int row = plans.header + 1; row < plans.end; row++) {
        if (strncasecmp(gw_book_cell(book, row, 0), "Node ", 5) == 0 &&
            strcmp(gw_book_cell(book, row, 2), node->id) == 0)
            return gw_book_cell(book, row, 1);
    }
    return node->id;
}

// Sets bit p - 1 for each phase p that the records list, and all bits for a movement with no signal.
static bool read_phase_list(const gw_synchro_node *node, const char *prefix, int column, unsigned *phases,
                            gw_error *err) {
    for (int i = 1; i <= PHASES_PER_GROUP; i++) {
        char name[16];
        (void)snprintf(name, sizeof name, "%s%d", prefix, i);
        double phase = 0;
        if (!gw_utdf_number(&node->lanes, gw_utdf_record(&node->lanes, name, node->id), column, UNCONTROLLED,
                            GW_MAX_RING_PHASES, &phase, err))
            return false;
        *phases |= phase < 0 ? ~0U : phase >= 1 ? 1U << ((int)phase - 1) : 0;
    }
    return true;
}

static bool assign_moves(const gw_synchro_node *node, gw_ring_phase *phases, gw_error *err) {
    unsigned protects[GW_MAX_LANE_GROUPS] = {0}, permits[GW_MAX_LANE_GROUPS] = {0};
    for (int i = 0; i < node->group_count; i++) {
        if (!read_phase_list(node, "Phase", node->groups[i].column, &protects[i], err) ||
            !read_phase_list(node, "PermPhase", node->groups[i].column, &permits[i], err))
            return false;
    }
    for (int i = 0; i < node->group_count; i++) {
        const gw_lane_group *group = &node->groups[i];
        if (group->host < 0) continue;
        unsigned protect = protects[i], permit = permits[i];
        if (!protect && !permit) permit = protects[group->host] | permits[group->host];
        if (protect == ~0U) permit = protect, protect = 0;
        if (group->move % GW_WAY_COUNT == GW_WAY_THROUGH) protect |= permit;
        for (int phase = 0; phase < GW_MAX_RING_PHASES; phase++) {
            if (protect >> phase & 1)
                phases[phase].protected_moves |= 1U << group->move;
            else if (permit >> phase & 1)
                phases[phase].permitted_moves |= 1U << group->move;
        }
    }
    return true;
}

bool gw_synchro_read_timing(const gw_synchro_node *node, gw_error *err) {
    gw_utdf_section section = gw_utdf_section_find(node->lanes.book, "[Phases]");
    const char *controller = find_controller(node);
    int greens = gw_utdf_record(&section, "MaxGreen", controller), count = 0;
    gw_ring_phase phases[GW_MAX_RING_PHASES] = {0}, used[GW_MAX_RING_PHASES];
    if (greens < 0) return true;
    if (!assign_moves(node, phases, err)) return false;
    for (int column = GW_UTDF_FIRST_VALUE; column < section.book->rows[section.header].width; column++) {
        const char *heading = gw_book_cell(section.book, section.header, column);
        long number = *heading ? strtol(heading + 1, NULL, 10) : 0;  // D1 to D16
        if (number < 1 || number > GW_MAX_RING_PHASES || count == GW_MAX_RING_PHASES) continue;
        gw_ring_phase phase = phases[number - 1];
        int nema = (int)number - 1, usual = 100 * (nema / 2 % 2 + 1) + 10 * (nema / 4 + 1) + nema % 2 + 1;
        double place = usual;
        if (!gw_utdf_number(&section, greens, column, 0, 1000, &phase.green_s, err) ||
            !gw_utdf_number(&section, gw_utdf_record(&section, "Yellow", controller), column, 0, 100,
                            &phase.yellow_s, err) ||
            !gw_utdf_number(&section, gw_utdf_record(&section, "AllRed", controller), column, 0, 100,
                            &phase.all_red_s, err) ||
            !gw_utdf_number(&section, gw_utdf_record(&section, "BRP", controller), column, 0, 999, &place,
                            err))
            return false;
        phase.barrier = (int)place / 100, phase.ring = (int)place / 10 % 10, phase.position = (int)place % 10;
        if (phase.green_s > 0) used[count++] = phase;
    }
    return !count || gw_intersection_set_rings(node->junction, used, count, err);
}
