#include "scenario/sumo/nema.h"

#include <math.h>
#include <stdlib.h>

#include "scenario/network.h"
#include "scenario/sumo/attributes.h"

enum { RINGS = 2, SIDES = 2, MAX_PHASES = 16, MAX_RING_PHASES = 8 };

typedef struct ring_phase {
    int number;
    const char *state;
    double green_s, yellow_s, red_s;
} ring_phase;

typedef struct numbers {
    int at[MAX_RING_PHASES];
    int count;
} numbers;

struct gw_nema {
    ring_phase phases[MAX_PHASES];
    int phase_count;
    numbers rings[RINGS];     // 0 stands for a phase that the junction lacks
    numbers barriers[SIDES];  // each ring's last phase on that side
};

typedef struct pair {
    const ring_phase *of[RINGS];
} pair;

gw_nema *gw_nema_create(gw_arena *arena, gw_error *err) {
    return gw_arena_alloc(arena, 1, sizeof(gw_nema), err);
}

static bool read_numbers(numbers *list, const char *key, const char *text, gw_error *err) {
    list->count = 0;
    for (char *end; *text; text = end + strspn(end, ", ")) {
        long number = strtol(text, &end, 10);
        if (end == text || list->count == MAX_RING_PHASES) {
            return gw_fail(err, GW_BAD_INPUT, "%s must list up to %d phase numbers, such as 1,2", key,
                           MAX_RING_PHASES);
        }
        list->at[list->count++] = (int)number;
    }
    return true;
}

bool gw_nema_read_param(gw_nema *nema, const gw_xml_element *element, gw_error *err) {
    const char *key = gw_xml_find(element, "key", ""), *value = gw_xml_find(element, "value", "");
    if (strcmp(key, "ring1") == 0) return read_numbers(&nema->rings[0], key, value, err);
    if (strcmp(key, "ring2") == 0) return read_numbers(&nema->rings[1], key, value, err);
    if (strcmp(key, "barrierPhases") == 0) return read_numbers(&nema->barriers[1], key, value, err);
    bool main_side = strcmp(key, "coordinatePhases") == 0 ||
                     (strcmp(key, "barrier2Phases") == 0 && nema->barriers[0].count == 0);
    return !main_side || !value[0] || read_numbers(&nema->barriers[0], key, value, err);
}

bool gw_nema_read_phase(gw_nema *nema, const gw_xml_element *element, const char *state, gw_error *err) {
    if (nema->phase_count == MAX_PHASES)
        return gw_fail(err, GW_BAD_INPUT, "a NEMA program may have %d phases at most", MAX_PHASES);
    ring_phase *phase = &nema->phases[nema->phase_count++];
    phase->state = state;
    if (strlen(state) != strlen(nema->phases[0].state))
        return gw_fail(err, GW_BAD_INPUT, "the states of a program must all be of one length");
    return gw_xml_integer(element, "name", &phase->number, err) &&
           gw_xml_time(element, "maxDur", gw_xml_find(element, "duration", NULL), &phase->green_s, err) &&
           gw_xml_time(element, "yellow", "0", &phase->yellow_s, err) &&
           gw_xml_time(element, "red", "0", &phase->red_s, err);
}

// The phase at a place in a ring if it runs on that side of the barriers, else NULL.
static const ring_phase *phase_on_side(const gw_nema *nema, int ring, int place, int side) {
    const numbers *order = &nema->rings[ring];
    for (int ahead = 0; order->at[place] != 0 && ahead < order->count; ahead++) {
        int number = order->at[(place + ahead) % order->count];
        if (number == 0) continue;
        if (number == nema->barriers[side].at[ring]) {
            for (int i = 0; i < nema->phase_count; i++) {
                if (nema->phases[i].number == order->at[place]) return &nema->phases[i];
            }
        }
        if (number == nema->barriers[1 - side].at[ring]) break;
    }
    return NULL;
}

// Fills pairs[MAX_RING_PHASES^2]. Where one ring has nothing on this side, the other's phases run alone.
static int list_pairs(pair *pairs, const gw_nema *nema, int side) {
    const ring_phase *found[RINGS][MAX_RING_PHASES];
    int counts[RINGS] = {0}, count = 0;
    for (int ring = 0; ring < RINGS; ring++) {
        for (int place = 0; place < nema->rings[ring].count; place++) {
            const ring_phase *phase = phase_on_side(nema, ring, place, side);
            if (phase) found[ring][counts[ring]++] = phase;
        }
    }
    for (int ring = 0; ring < RINGS; ring++) {
        for (int i = 0; counts[1 - ring] == 0 && i < counts[ring]; i++)
            pairs[count++] = (pair){{found[ring][i], found[ring][i]}};
    }
    for (int a = 0; a < counts[0]; a++) {
        for (int b = 0; b < counts[1]; b++) pairs[count++] = (pair){{found[0][a], found[1][b]}};
    }
    return count;
}

static char letter_of(pair shown, size_t index) {
    static const char by_precedence[] = "GgsyYuOor";
    char a = shown.of[0]->state[index], b = shown.of[1]->state[index];
    return *(strchr(by_precedence, a) < strchr(by_precedence, b) ? &a : &b);
}

static bool is_green(char letter) {
    return letter == 'G' || letter == 'g';
}

static bool add_pair(gw_programs *programs, pair shown, pair next, gw_error *err) {
    const ring_phase *a = shown.of[0], *b = shown.of[1];
    size_t length = strlen(a->state);
    char *green = gw_arena_alloc(programs->arena, 3, length + 1, err);
    if (!green) return false;
    char *yellow = green + length + 1, *red = yellow + length + 1;
    for (size_t i = 0; i < length; i++) {
        green[i] = yellow[i] = red[i] = letter_of(shown, i);
        if (!is_green(green[i]) || is_green(letter_of(next, i))) continue;
        yellow[i] = 'y';
        red[i] = 'r';
    }
    double yellow_s = fmax(a->yellow_s, b->yellow_s), red_s = fmax(a->red_s, b->red_s);
    bool clears = strcmp(green, yellow) != 0;
    return gw_programs_add_phase(programs, green, fmax(fmin(a->green_s, b->green_s), 1), err) &&
           (!clears || yellow_s <= 0 || gw_programs_add_phase(programs, yellow, yellow_s, err)) &&
           (!clears || red_s <= 0 || gw_programs_add_phase(programs, red, red_s, err));
}

bool gw_nema_add_phases(const gw_nema *nema, gw_programs *programs, gw_error *err) {
    pair pairs[SIDES * MAX_RING_PHASES * MAX_RING_PHASES];
    int count = 0;
    for (int side = 0; side < SIDES; side++) count += list_pairs(&pairs[count], nema, side);
    if (count == 0 && nema->phase_count > 0) {
        return gw_fail(err, GW_BAD_INPUT,
                       "NEMA light \"%s\" needs the params ring1, ring2, barrierPhases and barrier2Phases, "
                       "which list its phases by name",
                       programs->open.light_id);
    }
    for (int i = 0; i < count; i++) {
        if (!add_pair(programs, pairs[i], pairs[(i + 1) % count], err)) return false;
    }
    return true;
}
