#include "scenario/grid_map.h"

#include <math.h>

#include "base/memory.h"
#include "base/random.h"

enum { BLOCK_STREAM = 0x6b1d, IRREGULAR_STREAM = 0x1e95 };

// Chances at an irregular junction, of a bay on each of its legs, and between two irregular streets.
static const double THREE_LEG_CHANCE = 0.3, FIVE_LEG_CHANCE = 0.1, BAY_CHANCE = 0.2, SHORT_BLOCK_CHANCE = 0.3;
static const double MIN_SHORT_BLOCK_M = 60, MAX_SHORT_BLOCK_M = 120;
static const double MIN_BAY_M = 10, MAX_BAY_M = 70, ROOM_BEHIND_BAY_M = 60;

static const gw_street REGULAR_STREET = {1, 1, 3, false}, DIAGONAL_STREET = {0.25, 0.75, 1, true};
static const gw_street IRREGULAR_STREETS[] = {
    {1.3, 1.25, 3, true}, {1, 1.25, 2, true},   {1, 1, 2, true},      {0.6, 1, 1, true},
    {0.3, 1, 2, true},    {0.3, 0.75, 1, true}, {0.1, 0.75, 1, true},
};

gw_spot gw_spot_beside(gw_spot at, int leg) {
    static const int STEP_X[GW_GRID_LEGS] = {1, 0, -1, 0}, STEP_Y[GW_GRID_LEGS] = {0, 1, 0, -1};
    return (gw_spot){at.x + STEP_X[leg], at.y + STEP_Y[leg]};
}

static int index_of(const gw_grid_map *map, gw_spot at) {
    return at.x * (map->rows + 2) + at.y;
}

const gw_crossing *gw_map_crossing(const gw_grid_map *map, gw_spot at) {
    return &map->crossings[index_of(map, at)];  // NOLINT(clang-analyzer-security.ArrayBound): on the map
}

bool gw_map_has_signal(const gw_grid_map *map, gw_spot at) {
    return at.x >= 1 && at.x <= map->columns && at.y >= 1 && at.y <= map->rows;
}

bool gw_map_has_leg(const gw_grid_map *map, gw_spot at, int leg) {
    const gw_crossing *crossing = gw_map_crossing(map, at);
    if (leg == GW_DIAGONAL) return crossing->diagonal != GW_NONE;
    return leg != crossing->missing_leg &&
           (gw_map_has_signal(map, at) || gw_map_has_signal(map, gw_spot_beside(at, leg)));
}

bool gw_map_is_irregular(const gw_grid_map *map, gw_spot at) {
    return gw_map_has_signal(map, at) &&
           (map->row_streets[at.y].irregular || map->column_streets[at.x].irregular);
}

const gw_street *gw_map_street(const gw_grid_map *map, gw_spot at, int leg) {
    if (leg == GW_DIAGONAL) return &DIAGONAL_STREET;
    return leg % 2 ? &map->column_streets[at.x] : &map->row_streets[at.y];
}

int gw_map_bearing(const gw_grid_map *map, gw_spot at, int leg) {
    return leg == GW_DIAGONAL ? 2 * gw_map_crossing(map, at)->diagonal + 1 : 2 * leg;
}

// Wide enough that no two legs overlap.
double gw_map_width_m(const gw_grid_map *map, gw_spot at) {
    double lanes = fmax(map->row_streets[at.y].lane_count, map->column_streets[at.x].lane_count);
    return 6 + 3 * lanes + 5 * gw_map_has_leg(map, at, GW_DIAGONAL);
}

// ---- Drawing ----

static double draw_between(gw_random *random, double min, double max) {
    return round(min + gw_random_uniform(random) * (max - min));
}

static bool happens(gw_random *random, double chance) {
    return gw_random_uniform(random) < chance;
}

// A junction is irregular if either of its streets is.
static void draw_streets(gw_street *streets, int count, double irregular_share, gw_random *random) {
    for (int i = 1; i <= count; i++) {
        streets[i] = happens(random, 1 - sqrt(1 - irregular_share))
                         ? IRREGULAR_STREETS[gw_random_below(random, GW_COUNT(IRREGULAR_STREETS))]
                         : REGULAR_STREET;
    }
}

// Only columns stand close together, since a block that is short both ways can lock for good.
static void draw_blocks(gw_grid_map *map, const gw_grid_def *def, uint64_t seed, gw_random *irregular) {
    gw_random random = gw_random_stream(seed, BLOCK_STREAM);
    for (int x = 1; x <= map->columns + 1; x++) {
        double block_m = draw_between(&random, def->min_block_m, def->max_block_m);
        if (map->column_streets[x - 1].irregular && map->column_streets[x].irregular &&
            happens(irregular, SHORT_BLOCK_CHANCE)) {
            block_m = fmin(block_m, draw_between(irregular, MIN_SHORT_BLOCK_M, MAX_SHORT_BLOCK_M));
        }
        map->x_m[x] = map->x_m[x - 1] + block_m;
    }
    for (int y = 1; y <= map->rows + 1; y++)
        map->y_m[y] = map->y_m[y - 1] + draw_between(&random, def->min_block_m, def->max_block_m);
}

static bool has_usual_legs(const gw_grid_map *map, gw_spot at) {
    return gw_map_crossing(map, at)->missing_leg == GW_NONE && !gw_map_has_leg(map, at, GW_DIAGONAL);
}

// A street ends only at one that can take its traffic.
static bool may_end(const gw_grid_map *map, gw_spot at, int leg) {
    return !gw_map_has_signal(map, at) ||
           (gw_map_is_irregular(map, at) && has_usual_legs(map, at) &&
            gw_map_street(map, at, leg)->load <= gw_map_street(map, at, (leg + 1) % GW_HEADINGS)->load);
}

static void draw_legs(gw_grid_map *map, gw_spot at, gw_random *random) {
    if (!has_usual_legs(map, at)) return;
    gw_crossing *crossing = &map->crossings[index_of(map, at)];
    int first = gw_random_below(random, GW_HEADINGS);
    double kind = gw_random_uniform(random);
    if (kind < FIVE_LEG_CHANCE) crossing->diagonal = first;
    for (int i = 0; kind >= 1 - THREE_LEG_CHANCE && i < GW_HEADINGS; i++) {
        int leg = (first + i) % GW_HEADINGS;
        gw_spot other = gw_spot_beside(at, leg);
        if (!may_end(map, at, leg) || !may_end(map, other, leg)) continue;
        crossing->missing_leg = leg;
        map->crossings[index_of(map, other)].missing_leg = gw_opposite(leg);
        return;
    }
}

// A block has one bay at most.
static void draw_bays(gw_grid_map *map, gw_spot at, gw_random *random) {
    for (int leg = 0; leg < GW_HEADINGS; leg++) {
        if (!gw_map_has_leg(map, at, leg) || !happens(random, BAY_CHANCE)) continue;
        gw_spot other = gw_spot_beside(at, leg);
        // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): a signal has a spot on every side
        double block_m = fabs(map->x_m[other.x] - map->x_m[at.x] + map->y_m[other.y] - map->y_m[at.y]);
        double bay_m =
            gw_map_width_m(map, at) + draw_between(random, MIN_BAY_M, MAX_BAY_M) + GW_BAY_JUNCTION_WIDTH_M;
        if (bay_m + ROOM_BEHIND_BAY_M <= block_m && gw_map_crossing(map, other)->bay_m[gw_opposite(leg)] == 0)
            map->crossings[index_of(map, at)].bay_m[leg] = bay_m;
    }
}

static void draw_where_irregular(gw_grid_map *map, void (*draw)(gw_grid_map *, gw_spot, gw_random *),
                                 gw_random *random) {
    for (gw_spot at = {1, 1}; at.x <= map->columns; at.x++) {
        for (at.y = 1; at.y <= map->rows; at.y++) {
            if (gw_map_is_irregular(map, at)) draw(map, at, random);
        }
    }
}

gw_grid_map *gw_grid_map_draw(int rows, int columns, const gw_grid_def *def, uint64_t seed, gw_error *err) {
    int spots = (rows + 2) * (columns + 2);
    gw_grid_map *map = gw_alloc(1, sizeof *map + spots * sizeof *map->crossings, err);
    if (!map) return NULL;
    map->rows = rows;
    map->columns = columns;
    for (int i = 0; i < spots; i++)
        map->crossings[i] = (gw_crossing){.missing_leg = GW_NONE, .diagonal = GW_NONE};
    gw_random random = gw_random_stream(seed, IRREGULAR_STREAM);
    draw_streets(map->row_streets, rows, def->irregular_share, &random);
    draw_streets(map->column_streets, columns, def->irregular_share, &random);
    draw_blocks(map, def, seed, &random);
    draw_where_irregular(map, draw_legs, &random);
    draw_where_irregular(map, draw_bays, &random);
    return map;
}
