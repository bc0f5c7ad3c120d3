#include "scenario/counts/compass.h"

#include <stdlib.h>

enum { SIDES = 4, DIAGONALS = 0xaa };

static const gw_bound entering_from[SIDES] = {GW_SB, GW_WB, GW_NB, GW_EB};
static const char *const point_names[] = {"north", "northeast", "east", "southeast",
                                          "south", "southwest", "west", "northwest"};

// Of laying points[count], in clockwise order, on sides[count]. Legs that face each other should go on doing
// so.
static int strain(const int *points, const int *sides, int count) {
    int sum = 0, rounds = 0;
    for (int i = 0; i < count; i++) {
        int off = abs(points[i] - 2 * sides[i]), next = sides[(i + 1) % count];
        off = off > SIDES ? GW_COMPASS_POINTS - off : off;
        sum += off * off;
        rounds += next <= sides[i];
        for (int j = 0; j < i; j++)
            sum += 10 * (points[i] - points[j] == SIDES && abs(sides[i] - sides[j]) != 2);
    }
    return rounds == 1 ? sum : 1000;
}

static void lay(int *sides, int count, int choice) {
    for (int i = 0; i < count; i++, choice /= SIDES) sides[i] = choice % SIDES;
}

bool gw_compass_fit(gw_compass *compass, unsigned legs, gw_intersection *junction, gw_error *err) {
    int points[GW_COMPASS_POINTS], sides[SIDES], count = 0, best = 0, least = 1000;
    for (int point = 0; point < GW_COMPASS_POINTS; point++) {
        compass->bounds[point] = legs & DIAGONALS || point % 2 ? -1 : (int)entering_from[point / 2];
        if (legs >> point & 1) points[count++] = point;
    }
    if (!(legs & DIAGONALS)) return true;
    if (count > SIDES)
        return gw_fail(err, GW_UNSUPPORTED, "the junction has %d legs; import takes three or four", count);
    for (int choice = 0; choice < 1 << 2 * count; choice++) {
        lay(sides, count, choice);
        int cost = strain(points, sides, count);
        if (cost < least) least = cost, best = choice;
    }
    lay(sides, count, best);
    for (int i = 0; i < count; i++) {
        compass->bounds[points[i]] = entering_from[sides[i]];
        if (points[i] == 2 * sides[i]) continue;
        gw_intersection_note(junction, "The file's %s leg is laid as the %s leg, so its traffic is %s.",
                             point_names[points[i]], point_names[2 * sides[i]],
                             gw_bound_name(entering_from[sides[i]]));
    }
    return true;
}

int gw_compass_move(const gw_compass *compass, int leg, int exit, int veer) {
    int bound = compass->bounds[leg];
    if (bound < 0) return -1;
    for (int way = 0; exit >= 0 && way < GW_WAY_COUNT; way++) {
        if (gw_move_exit(gw_move(bound, way)) == compass->bounds[exit]) return gw_move(bound, way);
    }
    return gw_move(bound, veer == GW_VEER_BACK    ? GW_WAY_U_TURN
                          : veer < GW_VEER_AHEAD  ? GW_WAY_LEFT
                          : veer == GW_VEER_AHEAD ? GW_WAY_THROUGH
                                                  : GW_WAY_RIGHT);
}
