#include "scenario/conflicts.h"

#include <stdlib.h>

#include "base/memory.h"
#include "scenario/geometry.h"

enum {
    MAX_JUNCTION_POINTS = 16384,  // every pair of pieces may have to be tried
    MAX_CONFLICTS = 1 << 26,
};

static gw_line link_line(const gw_network *network, int link) {
    return (gw_line){&network->points[network->links[link].first_point], network->links[link].point_count};
}

// Keeps row[*count] sorted by distance, and equal distances in the order they came.
static void insert_conflict(gw_conflict *row, int *count, gw_conflict conflict) {
    int at = (*count)++;
    for (; at > 0 && row[at - 1].distance_m > conflict.distance_m; at--) row[at] = row[at - 1];
    row[at] = conflict;
}

// rows[link_count][link_count] takes the conflicts of each of the junction's links.
static void meet_all_pairs(gw_network *network, const gw_junction *junction, gw_conflict *rows) {
    int first = junction->first_link, count = junction->link_count;
    gw_link *links = &network->links[first];
    for (int b = 1; b < count; b++) {
        gw_line later = link_line(network, first + b);
        gw_box box = gw_line_box(later);
        for (int a = 0; a < b; a++) {
            double a_m, b_m;
            if (!gw_lines_meet(link_line(network, first + a), later, box, &a_m, &b_m)) continue;
            insert_conflict(&rows[a * count], &links[a].conflict_count, (gw_conflict){a_m, b_m, first + b});
            insert_conflict(&rows[b * count], &links[b].conflict_count, (gw_conflict){b_m, a_m, first + a});
        }
    }
}

static bool add_junction_conflicts(gw_network *network, const gw_junction *junction, size_t *capacity,
                                   gw_error *err) {
    int count = junction->link_count, point_count = 0;
    if (count == 0) return true;
    gw_link *links = &network->links[junction->first_link];
    for (int i = 0; i < count; i++) point_count += links[i].point_count;
    if (point_count > MAX_JUNCTION_POINTS) {
        return gw_fail(err, GW_BAD_INPUT, "junction \"%s\": its links have %d points, over the limit of %d",
                       junction->name, point_count, MAX_JUNCTION_POINTS);
    }
    int needed = network->conflict_count + count * count;
    if (needed > MAX_CONFLICTS) {
        return gw_fail(err, GW_BAD_INPUT, "the network is over the limit of %d conflict points",
                       MAX_CONFLICTS);
    }
    if (!gw_reserve(&network->conflicts, capacity, needed, sizeof(gw_conflict), err)) return false;
    gw_conflict *rows = &network->conflicts[network->conflict_count];
    meet_all_pairs(network, junction, rows);
    for (int i = 0; i < count; i++) {
        links[i].first_conflict = network->conflict_count;
        for (int k = 0; k < links[i].conflict_count; k++) {
            network->conflicts[network->conflict_count++] = rows[i * count + k];
        }
    }
    return true;
}

bool gw_network_find_conflicts(gw_network *network, gw_error *err) {
    size_t capacity = 0;
    for (int i = 0; i < network->junction_count; i++) {
        if (!add_junction_conflicts(network, &network->junctions[i], &capacity, err)) return false;
    }
    return true;
}
