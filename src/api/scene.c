#include "api/scene.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "api/description.h"

// ---- Looking ----

const gw_description *gw_scene_description(const gw_scene *scene) {
    return scene->description;
}

uint64_t gw_scene_seed(const gw_scene *scene) {
    return scene->seed;
}

bool gw_scene_is_first(const gw_scene *scene) {
    return scene->is_first;
}

double gw_scene_time_s(const gw_scene *scene) {
    return scene->observation->time_s;
}

double gw_scene_signal(const gw_scene *scene, int signal, gw_signal_figure figure) {
    if (!gw_description_signal(scene->description, signal)) return NAN;
    const gw_signal_observation *seen = &scene->observation->signals[signal];
    switch (figure) {
    case GW_SIGNAL_ASKED:
        return seen->asked;
    case GW_SIGNAL_PHASE:
        return seen->phase;
    case GW_SIGNAL_GREEN_S:
        return seen->green_s;
    case GW_SIGNAL_NEGLECTED_S:
        return seen->neglected_s;
    default:
        return NAN;
    }
}

_Static_assert(GW_LANE_QUEUE - GW_LANE_ARRIVALS == GW_ARRIVAL_BINS, "each bin is a figure");

static inline double figure_of(const gw_lane_observation *seen, int figure) {
    switch (figure) {
    case GW_LANE_QUEUE:
        return seen->queue;
    case GW_LANE_MOVING:
        return seen->moving;
    case GW_LANE_MOVING_NEAR:
        return seen->moving_near;
    case GW_LANE_NEXT_ARRIVAL_S:
        return seen->next_arrival_s;
    case GW_LANE_DEPARTED:
        return seen->departed;
    case GW_LANE_LONGEST_WAIT_S:
        return seen->longest_wait_s;
    case GW_LANE_EXIT_QUEUE:
        return seen->exit_queue;
    case GW_LANE_EXIT_MEAN_QUEUE:
        return seen->exit_mean_queue;
    case GW_LANE_EXIT_ROOM_M:
        return seen->exit_room_m;
    case GW_LANE_UPSTREAM:
        return seen->upstream;
    case GW_LANE_GREEN:
        return seen->green;
    default:
        return (unsigned)figure < GW_ARRIVAL_BINS ? (double)seen->arrivals[figure] : NAN;
    }
}

double gw_lane_figure_of(const gw_lane_observation *seen, int figure) {
    return figure_of(seen, figure);
}

double gw_scene_lane(const gw_scene *scene, int signal, int lane, gw_lane_figure figure) {
    if (!gw_description_lane(scene->description, signal, lane)) return NAN;
    return gw_lane_figure_of(&scene->observation->signals[signal].lanes[lane], (int)figure);
}

// With the figures unrolled, each is a plain copy.
bool gw_scene_read_lanes(const gw_scene *scene, int signal, double *figures, int figure_count,
                         int lane_count) {
    enum { FIGURES = GW_LANE_GREEN + 1 };
    const gw_signal_info *info = gw_description_signal(scene->description, signal);
    if (!info || lane_count < info->lane_count || (unsigned)figure_count > FIGURES) return false;
    size_t width = (size_t)lane_count;
    if (lane_count > info->lane_count) memset(figures, 0, (size_t)figure_count * width * sizeof *figures);
    const gw_lane_observation *lanes = scene->observation->signals[signal].lanes;
    for (int l = 0; l < info->lane_count; l++) {
#pragma GCC unroll 32
        for (int figure = 0; figure < FIGURES; figure++)
            if (figure < figure_count) figures[figure * width + l] = figure_of(&lanes[l], figure);
    }
    return true;
}

// ---- Answering ----

// Withdraws any earlier answer. NULL if the signal is not asked.
static gw_decision *begin_answer(gw_scene *scene, int signal, const char *reason) {
    if (gw_scene_signal(scene, signal, GW_SIGNAL_ASKED) != 1) return NULL;
    gw_decision *decision = &scene->decisions[signal];
    decision->phase = GW_NONE;
    decision->has_scores = false;
    gw_text_clear(&decision->reason);
    if (scene->explain) gw_text_add(&decision->reason, reason ? reason : "The controller gave no reason.");
    return decision;
}

bool gw_scene_choose(gw_scene *scene, int signal, int phase, const char *reason) {
    gw_decision *decision = begin_answer(scene, signal, reason);
    if (!decision || !gw_description_phase(scene->description, signal, phase)) return false;
    decision->phase = phase;
    return true;
}

bool gw_scene_score(gw_scene *scene, int signal, const double *scores, int count, const char *reason) {
    gw_decision *decision = begin_answer(scene, signal, reason);
    if (!decision || count != gw_description_signal(scene->description, signal)->phase_count) return false;
    bool any_finite = false;
    for (int p = 0; p < count; p++) {
        any_finite = any_finite || isfinite(scores[p]);
        decision->scores[p] = scores[p] == -INFINITY ? -DBL_MAX : scores[p];
    }
    if (any_finite) gw_decide_by_scores(decision, count);
    return decision->has_scores;
}

// ---- The controller ----

typedef struct own_controller {
    gw_controller controller;
    const gw_own_kind *own;
    gw_description *description;
    uint64_t seed;
    bool has_decided;
} own_controller;

static bool decide(gw_controller *controller, const gw_observation *observation, bool explain,
                   gw_decision *decisions, gw_error *err) {
    own_controller *self = (own_controller *)controller;
    gw_scene scene = {self->description, self->seed, !self->has_decided, observation, decisions, explain};
    self->has_decided = true;
    return self->own->decider(self->own->context, &scene) ||
           gw_fail(err, GW_CANCELLED, "controller %s stopped the run at %g s", self->own->kind.name,
                   observation->time_s);
}

static void destroy(gw_controller *controller) {
    gw_description_destroy(((own_controller *)controller)->description);
    free(controller);
}

static gw_controller *create(const gw_controller_def *def, gw_error *err) {
    own_controller *self = gw_alloc(1, sizeof *self, err);
    if (!self) return NULL;
    *self = (own_controller){.controller = {.decide = decide, .destroy = destroy},
                             .own = def->kind->own,
                             .description = gw_description_of(def->layout, err),
                             .seed = def->seed};
    if (self->description) return &self->controller;
    free(self);
    return NULL;
}

const gw_controller_kind *gw_own_kind_create(gw_arena *arena, const char *name, gw_decider *decider,
                                             void *context, gw_error *err) {
    gw_own_kind *own = gw_arena_alloc(arena, 1, sizeof *own, err);
    name = gw_arena_strdup(arena, name, err);
    if (!own || !name) return NULL;
    // Being `threaded` keeps it on the caller's thread.
    *own = (gw_own_kind){{.name = name, .create = create, .threaded = true, .own = own}, decider, context};
    return &own->kind;
}
