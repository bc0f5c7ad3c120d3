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

static bool place_lanes(gw_colight_signal *view, const gw_signal *signal, gw_error *err) {
    gw_set taken = 0;
    for (int l = 0; l < signal->lane_count; l++) {
        const gw_signal_lane *lane = &signal->lanes[l];
        const char *approach = signal->approaches[lane->approach].name, *side = strchr(sides, approach[0]);
        if (!side || approach[1])
            return refuse_shape(signal, "approach", approach, "is off the compass points", err);
        gw_set turns = 0;
        GW_EACH(m, lane->movements) turns |= gw_set_of(place_of_turn[signal->movements[m].turn]);
        int turn = gw_set_next(turns, 0);
        if (turn < 0 || gw_set_size(turns) > 1) {
            return refuse_shape(signal, "lane", lane->name, turns ? "serves several turns" : "leads nowhere",
                                err);
        }
        int place = (int)(side - sides) * TURNS + turn;
        if (gw_set_has(taken, place)) return refuse_shape(signal, "lane", lane->name, "repeats a turn", err);
        taken |= gw_set_of(place);
        view->places[l] = (uint8_t)place;
    }
    return true;
}

static bool find_greens(gw_colight_signal *view, const gw_signal *signal, gw_error *err) {
    if (signal->phase_count > GW_QNET_MAX_PHASES) {
        return gw_fail(err, GW_UNSUPPORTED, "junction \"%s\": it has %d phases, and colight takes at most %d",
                       signal->name, signal->phase_count, GW_QNET_MAX_PHASES);
    }
    for (int p = 0; p < signal->phase_count; p++) {
        view->greens[p] = 0;
        GW_EACH(lane, gw_signal_lanes_of(signal, signal->phases[p].green)) {
            int side = view->places[lane] / TURNS, turn = view->places[lane] % TURNS;
            if (turn != place_of_turn[GW_TURN_RIGHT]) view->greens[p] |= 1U << (2 * side + turn);
        }
        const uint8_t *twin = memchr(view->greens, view->greens[p], p);
        if (!twin) continue;
        return gw_fail(err, GW_UNSUPPORTED,
                       "junction \"%s\": phases %s and %s serve the same through and left lanes, so colight "
                       "cannot tell them apart; use another controller on this network",
                       signal->name, signal->phases[twin - view->greens].name, signal->phases[p].name);
    }
    return true;
}

static bool describe(gw_colight_signal *view, const gw_signal *signal, gw_error *err) {
    return place_lanes(view, signal, err) && find_greens(view, signal, err);
}

bool gw_colight_phases_add(gw_colight_phases *phases, const gw_layout *layout, gw_error *err) {
    for (int s = 0; s < layout->signal_count; s++) {
        gw_colight_signal view = {0};
        if (!describe(&view, &layout->signals[s], err)) return false;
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
        if (!describe(&view->signals[s], &layout->signals[s], err) ||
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
            inputs[s].at[PRESSURES + signal->places[l]] = (float)(lane->queue - lane->exit_mean_queue);
            inputs[s].at[NEAR_COUNTS + signal->places[l]] = (float)lane->moving_near;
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
