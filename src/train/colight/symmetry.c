#include "train/colight/symmetry.h"

#include <string.h>

enum { SIDES = 4 };

// Where E, W, N and S go. Opposite sides stay opposite.
static const int side_maps[GW_COLIGHT_SYMMETRIES][SIDES] = {
    {0, 1, 2, 3}, {1, 0, 2, 3}, {0, 1, 3, 2}, {1, 0, 3, 2},
    {2, 3, 0, 1}, {3, 2, 0, 1}, {2, 3, 1, 0}, {3, 2, 1, 0},
};

// A group of `count` inputs is ordered by side.
static void map_group(uint8_t *inputs, int first, int count, const int *side_map) {
    int per_side = count / SIDES;
    for (int i = 0; i < count; i++)
        inputs[first + i] = first + side_map[i / per_side] * per_side + i % per_side;
}

static bool map_outputs(gw_colight_symmetry *symmetry, const gw_colight_phases *phases) {
    for (int p = 0; p < phases->count; p++) {
        int greens = 0;
        GW_EACH(green, phases->greens[p]) greens |= 1 << symmetry->inputs[green];
        const uint8_t *image = memchr(phases->greens, greens, phases->count);
        if (!image) return false;
        symmetry->outputs[p] = (uint8_t)(image - phases->greens);
    }
    return true;
}

int gw_colight_symmetries(gw_colight_symmetry list[GW_COLIGHT_SYMMETRIES], const gw_colight_phases *phases) {
    int count = 0;
    for (int i = 0; i < GW_COLIGHT_SYMMETRIES; i++) {
        gw_colight_symmetry *symmetry = &list[count];
        map_group(symmetry->inputs, 0, GW_COLIGHT_GREENS, side_maps[i]);
        map_group(symmetry->inputs, GW_COLIGHT_GREENS, GW_COLIGHT_LANES, side_maps[i]);
        map_group(symmetry->inputs, GW_COLIGHT_GREENS + GW_COLIGHT_LANES, GW_COLIGHT_LANES, side_maps[i]);
        count += map_outputs(symmetry, phases);
    }
    return count;
}
