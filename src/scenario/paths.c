#include "scenario/paths.h"

#include <stdlib.h>

#include "base/memory.h"

enum { MAX_KEPT_ENTRIES = 1 << 24 };  // trees past this much memory are worked out each time

typedef struct reached_road {
    double distance_m;
    int road;
} reached_road;

struct gw_paths {
    const gw_network *network;
    gw_arena arena;
    double *cost_m;      // [road_count]
    int **trees;         // [road_count] by origin, or NULL: for each road, the one before it on its path
    int *spare_tree;     // [road_count]
    int *path;           // [road_count]
    reached_road *heap;  // [road_count] nearest first
    int heap_count;
    size_t kept_entries;
};

bool gw_roads_joined(const gw_network *network, int from_road, int to_road) {
    const gw_road *from = &network->roads[from_road];
    for (int i = 0; i < from->lane_count; i++) {
        if (gw_lane_leads_to(network, from->first_lane + i, to_road)) return true;
    }
    return false;
}

gw_paths *gw_paths_create(const gw_network *network, gw_error *err) {
    gw_paths *paths = gw_alloc(1, sizeof *paths, err);
    if (!paths) return NULL;
    int count = network->road_count;
    paths->network = network;
    paths->cost_m = gw_arena_alloc(&paths->arena, count, sizeof(double), err);
    paths->trees = (int **)gw_arena_alloc(&paths->arena, count, sizeof(int *), err);
    paths->spare_tree = gw_arena_alloc(&paths->arena, count, sizeof(int), err);
    paths->path = gw_arena_alloc(&paths->arena, count, sizeof(int), err);
    paths->heap = gw_arena_alloc(&paths->arena, count, sizeof(reached_road), err);
    if (paths->arena.failed) {
        gw_paths_destroy(paths);
        return NULL;
    }
    for (int i = 0; i < network->lane_count; i++) {
        paths->cost_m[network->lanes[i].road] += network->lanes[i].length_m;
    }
    for (int i = 0; i < count; i++) paths->cost_m[i] /= network->roads[i].lane_count;
    return paths;
}

void gw_paths_destroy(gw_paths *paths) {
    if (paths) gw_arena_free(&paths->arena);
    free(paths);
}

static bool nearer(reached_road a, reached_road b) {
    return a.distance_m < b.distance_m || (a.distance_m == b.distance_m && a.road < b.road);
}

static void push(gw_paths *paths, reached_road item) {
    int at = paths->heap_count++;
    for (; at > 0 && nearer(item, paths->heap[(at - 1) / 2]); at = (at - 1) / 2) {
        paths->heap[at] = paths->heap[(at - 1) / 2];
    }
    paths->heap[at] = item;
}

static reached_road pop(gw_paths *paths) {
    reached_road *heap = paths->heap, nearest = heap[0], last = heap[--paths->heap_count];
    int at = 0;
    for (int child = 1; child < paths->heap_count; at = child, child = 2 * at + 1) {
        if (child + 1 < paths->heap_count && nearer(heap[child + 1], heap[child])) child++;
        if (!nearer(heap[child], last)) break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return nearest;
}

// Dijkstra's search. A road costs the same from every side, so the first path to reach it is its shortest.
static void grow_tree(gw_paths *paths, int origin, int *tree) {
    const gw_network *network = paths->network;
    for (int i = 0; i < network->road_count; i++) tree[i] = GW_NONE;
    tree[origin] = origin;
    push(paths, (reached_road){0, origin});
    while (paths->heap_count > 0) {
        reached_road from = pop(paths);
        const gw_road *road = &network->roads[from.road];
        const gw_lane *first = &network->lanes[road->first_lane], *last = first + road->lane_count - 1;
        for (int i = first->first_exit; i < last->first_exit + last->exit_count; i++) {
            int next = network->exit_roads[i];
            if (tree[next] != GW_NONE) continue;
            tree[next] = from.road;
            push(paths, (reached_road){from.distance_m + paths->cost_m[next], next});
        }
    }
}

static const int *tree_from(gw_paths *paths, int origin, gw_error *err) {
    if (paths->trees[origin]) return paths->trees[origin];
    int *tree = paths->spare_tree;
    if (paths->kept_entries < MAX_KEPT_ENTRIES) {
        paths->kept_entries += paths->network->road_count;
        tree = gw_arena_alloc(&paths->arena, paths->network->road_count, sizeof *tree, err);
        paths->trees[origin] = tree;
    }
    if (tree) grow_tree(paths, origin, tree);
    return tree;
}

const int *gw_shortest_path(gw_paths *paths, int from_road, int to_road, int *count, gw_error *err) {
    const gw_network *network = paths->network;
    const int *tree = tree_from(paths, from_road, err);
    if (!tree) return NULL;
    if (tree[to_road] == GW_NONE) {
        gw_error_set(err, GW_BAD_INPUT,
                     "the route breaks: no path leads from road \"%s\" to road \"%s\"; correct the route or "
                     "add the missing movement",
                     network->roads[from_road].name, network->roads[to_road].name);
        return NULL;
    }
    int first = network->road_count;
    for (int road = to_road; road != from_road; road = tree[road]) paths->path[--first] = road;
    *count = network->road_count - first;
    return &paths->path[first];
}
