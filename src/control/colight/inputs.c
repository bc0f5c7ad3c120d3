#include "control/colight/inputs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PRESSURES = GW_COLIGHT_GREENS, NEAR_COUNTS = PRESSURES + GW_COLIGHT_LANES, TURNS = 3 };
_Static_assert(NEAR_COUNTS + GW_COLIGHT_LANES == GW_NARROW_WIDTH, "the inputs fill a row");

static const char sides[] = "EWNS";
static const int place_of_turn[] = {[GW_TURN_LEFT] = 0, [GW_TURN_STRAIGHT] = 1, [GW_TURN_RIGHT] = 2};

void gw_colight_phase_name(char name[GW_COLIGHT_NAME_BYTES], uint8_t greens) {
    GW_EACH(green, greens) {
        *name++ = sides[green / 2];
        *name++ = "LT"[green % 2];
    }
    *name = '\0';
}

static bool refuse_shape(const gw_signal *signal, const char *part, const char *name, const char *problem,
                         gw_error *err) {
    return gw_fail(
        err, GW_UNSUPPORTED,
        "junction \"%s\": %s %s %s, and colight's input holds only one left, one through and one right "
        "lane from each of E, W, N and S; use another controller on this network",
        signal->name, part, name, problem);
}

// A diagonal approach goes by its first letter.
static int place_of(const gw_signal *signal, int movement) {
    const gw_signal_movement *own = &signal->movements[movement];
    const char *side = strchr(sides, signal->approaches[own->approach].name[0]);
    return (int)(side - sides) * TURNS + place_of_turn[own->turn];
}

static bool check_lanes(const gw_colight_signal *view, const gw_signal *signal, gw_error *err) {
    gw_set taken = 0;
    for (int l = 0; l < signal->lane_count; l++) {
        const char *lane = signal->lanes[l].name,
                   *approach = signal->approaches[signal->lanes[l].approach].name;
        gw_set places = view->places[l];
        if (approach[1]) return refuse_shape(signal, "approach", approach, "is off the compass points", err);
        if (gw_set_size(places) != 1)
            return refuse_shape(signal, "lane", lane, places ? "serves several turns" : "leads nowhere", err);
        if (taken & places) return refuse_shape(signal, "lane", lane, "repeats a turn", err);
        taken |= places;
    }
    return true;
}

static bool find_greens(gw_colight_signal *view, const gw_signal *signal, bool pooled, gw_error *err) {
    if (signal->phase_count > GW_QNET_MAX_PHASES) {
        return gw_fail(err, GW_UNSUPPORTED, "junction \"%s\": it has %d phases, and colight takes at most %d",
                       signal->name, signal->phase_count, GW_QNET_MAX_PHASES);
    }
    for (int p = 0; p < signal->phase_count; p++) {
        view->greens[p] = 0;
        GW_EACH(m, signal->phases[p].green) {
            if (!signal->movements[m].lanes) continue;
            int side = place_of(signal, m) / TURNS, turn = place_of(signal, m) % TURNS;
            if (turn != place_of_turn[GW_TURN_RIGHT]) view->greens[p] |= 1U << (2 * side + turn);
        }
        const uint8_t *twin = memchr(view->greens, view->greens[p], p);
        if (!twin || pooled) continue;
        return gw_fail(err, GW_UNSUPPORTED,
                       "junction \"%s\": phases %s and %s serve the same through and left lanes, so colight "
                       "cannot tell them apart; use another controller on this network",
                       signal->name, signal->phases[twin - view->greens].name, signal->phases[p].name);
    }
    return true;
}

static bool describe(gw_colight_signal *view, const gw_layout *layout, int s, gw_error *err) {
    const gw_signal *signal = &layout->signals[s];
    for (int l = 0; l < signal->lane_count; l++) {
        GW_EACH(m, signal->lanes[l].movements) view->places[l] |= (uint16_t)gw_set_of(place_of(signal, m));
    }
    bool pooled = layout->network->stated;
    return (pooled || check_lanes(view, signal, err)) && find_greens(view, signal, pooled, err);
}

bool gw_colight_phases_add(gw_colight_phases *phases, const gw_layout *layout, gw_error *err) {
    for (int s = 0; s < layout->signal_count; s++) {
        gw_colight_signal view = {0};
        if (!describe(&view, layout, s, err)) return false;
        for (int p = 0; p < layout->signals[s].phase_count; p++) {
            if (memchr(phases->greens, view.greens[p], phases->count)) continue;
            if (phases->count == GW_QNET_MAX_PHASES) {
                return gw_fail(
                    err, GW_UNSUPPORTED,
                    "junction \"%s\": with its phases there are over %d kinds, the most that colight takes",
                    layout->signals[s].name, GW_QNET_MAX_PHASES);
            }
            phases->greens[phases->count++] = view.greens[p];
        }
    }
    return true;
}

static bool find_outputs(gw_colight_signal *view, const gw_signal *signal, const gw_colight_phases *phases,
                         gw_error *err) {
    for (int p = 0; p < signal->phase_count; p++) {
        const uint8_t *known = memchr(phases->greens, view->greens[p], phases->count);
        if (!known) {
            return gw_fail(
                err, GW_UNSUPPORTED,
                "junction \"%s\": the model was not trained on a phase like %s; add this scenario to "
                "its training",
                signal->name, signal->phases[p].name);
        }
        view->outputs[p] = (uint8_t)(known - phases->greens);
        view->used_outputs |= 1U << view->outputs[p];
    }
    return true;
}

// An insertion sort that keeps only the nearest few. Ties go to the earlier signal.
static void find_nearest(int *nearest, const gw_layout *layout, int self) {
    double squares_m2[GW_QNET_MAX_NEIGHBOURS];
    for (int i = 0; i < GW_QNET_MAX_NEIGHBOURS; i++) {
        nearest[i] = GW_NONE;
        squares_m2[i] = INFINITY;
    }
    gw_point here = layout->signals[self].position;
    for (int s = 0; s < layout->signal_count; s++) {
        double dx_m = layout->signals[s].position.x_m - here.x_m,
               dy_m = layout->signals[s].position.y_m - here.y_m;
        double square_m2 = s == self ? -1 : dx_m * dx_m + dy_m * dy_m;
        int i = GW_QNET_MAX_NEIGHBOURS - 1;
        if (!(square_m2 < squares_m2[i])) continue;
        for (; i > 0 && square_m2 < squares_m2[i - 1]; i--) {
            nearest[i] = nearest[i - 1];
            squares_m2[i] = squares_m2[i - 1];
        }
        nearest[i] = s;
        squares_m2[i] = square_m2;
    }
}

gw_colight_view *gw_colight_view_create(const gw_layout *layout, const gw_colight_phases *phases,
                                        gw_error *err) {
    gw_colight_view *view = gw_alloc(1, sizeof *view + layout->signal_count * sizeof view->signals[0], err);
    if (!view) return NULL;
    view->layout = layout;
    for (int s = 0; s < layout->signal_count; s++) {
        if (!describe(&view->signals[s], layout, s, err) ||
            !find_outputs(&view->signals[s], &layout->signals[s], phases, err)) {
            free(view);
            return NULL;
        }
        find_nearest(view->signals[s].nearest, layout, s);
    }
    return view;
}

gw_narrow_row *gw_colight_add_rows(gw_qnet_pass *pass, const gw_colight_view *view) {
    int first = pass->rows, span = pass->shape.neighbours;
    for (int s = 0; s < view->layout->signal_count; s++) {
        const int *nearest = view->signals[s].nearest;
        int *seen = &pass->seen[(first + s) * span];
        for (int i = 0; i < span; i++) seen[i] = nearest[i] == GW_NONE ? -1 : first + nearest[i];
    }
    pass->rows += view->layout->signal_count;
    return &pass->input[first];
}

void gw_colight_forward(gw_qnet_pass *pass, const gw_narrow_layer *weights, const gw_colight_view *view,
                        const gw_observation *observation) {
    pass->rows = 0;
    gw_narrow_row *inputs = gw_colight_add_rows(pass, view);
    for (int s = 0; s < view->layout->signal_count; s++) {
        const gw_colight_signal *signal = &view->signals[s];
        const gw_signal_observation *seen = &observation->signals[s];
        inputs[s] = (gw_narrow_row){0};
        GW_EACH(green, signal->greens[seen->phase]) inputs[s].at[green] = 1;
        for (int l = 0; l < view->layout->signals[s].lane_count; l++) {
            const gw_lane_observation *lane = &seen->lanes[l];
            double shares = gw_set_size(signal->places[l]);
            GW_EACH(place, signal->places[l]) {
                inputs[s].at[PRESSURES + place] += (float)((lane->queue - lane->exit_mean_queue) / shares);
                inputs[s].at[NEAR_COUNTS + place] += (float)(lane->moving_near / shares);
            }
        }
    }
    gw_qnet_forward(pass, weights);
}

void gw_colight_phase_values(double *values, const gw_qnet_pass *pass, const gw_colight_view *view,
                             int signal) {
    for (int p = 0; p < view->layout->signals[signal].phase_count; p++) {
        values[p] = pass->q[signal].at[view->signals[signal].outputs[p]];
    }
}
