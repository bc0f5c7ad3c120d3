#include "train/colight/fit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/least.h"
#include "nn/adamw.h"
#include "train/colight/symmetry.h"
#include "train/dqn/targets.h"

enum { MAX_SHARDS = 16 };

// What one thread works with.
typedef struct worker {
    gw_qnet_pass pass;
    gw_narrow_layer *grad;
} worker;

typedef struct sample {
    int slot;
    const gw_colight_symmetry *symmetry;  // that it is seen through
    int target_count;
    double squared_error;  // summed over its targets, when it was last looked at; 0 on other ranks
} sample;

// What one junction's Q-value should be.
typedef struct target {
    int output;  // GW_NONE if the junction made no decision
    float value;
} target;

struct gw_colight_fitter {
    const gw_colight_def *def;
    gw_colight_model *model;
    const gw_replay *replay;
    const gw_colight_world *worlds;
    int threads;
    gw_ranks *ranks;
    gw_colight_symmetry symmetries[GW_COLIGHT_SYMMETRIES];
    int symmetry_count;

    int shard_frames;  // the frames in one pass
    worker workers[MAX_SHARDS];
    int worker_count;
    gw_narrow_layer *transposed, *first_moment, *second_moment, *best_weights;
    const gw_narrow_layer *target_weights;

    int *order;          // [replay capacity]
    bool *is_next;       // [replay capacity] some sample's step ends in this frame
    float *best_values;  // [replay capacity, width] the target network's, for those frames

    sample *samples;  // the training samples, then the validation samples
    int sample_count;
    target *targets;  // [samples, width]
};

static int parts_of(int count, int part) {
    return (count + part - 1) / part;
}

static bool allocate(gw_colight_fitter *fitter, gw_error *err) {
    gw_qnet_shape shape = fitter->model->shape;
    int capacity = fitter->replay->ring.capacity, width = fitter->replay->width;
    int samples = gw_least(fitter->def->samples, capacity);
    for (int i = 0; i < fitter->worker_count; i++) {
        worker *w = &fitter->workers[i];
        w->grad = gw_qnet_alloc(shape, err);
        if (!w->grad || !gw_qnet_pass_init(&w->pass, shape, fitter->shard_frames * width, err)) return false;
    }
    fitter->transposed = gw_qnet_alloc(shape, err);
    fitter->first_moment = gw_qnet_alloc(shape, err);
    fitter->second_moment = gw_qnet_alloc(shape, err);
    fitter->best_weights = gw_qnet_alloc(shape, err);
    fitter->order = gw_alloc(capacity, sizeof *fitter->order, err);
    fitter->is_next = gw_alloc(capacity, sizeof *fitter->is_next, err);
    fitter->best_values = gw_alloc(capacity, width * sizeof *fitter->best_values, err);
    fitter->samples = gw_alloc(samples, sizeof *fitter->samples, err);
    fitter->targets = gw_alloc(samples, width * sizeof *fitter->targets, err);
    return fitter->transposed && fitter->first_moment && fitter->second_moment && fitter->order &&
           fitter->is_next && fitter->best_values && fitter->samples && fitter->targets &&
           fitter->best_weights;
}

gw_colight_fitter *gw_colight_fitter_create(const gw_colight_def *def, gw_colight_model *model,
                                            const gw_replay *replay, const gw_colight_world *worlds,
                                            int threads, gw_ranks *ranks, gw_error *err) {
    gw_colight_fitter *fitter = gw_alloc(1, sizeof *fitter, err);
    if (!fitter) return NULL;
    int shards =
        gw_least(gw_least(parts_of(def->batch * replay->width, def->shard_rows), def->batch), MAX_SHARDS);
    threads = gw_least(threads, MAX_SHARDS);
    *fitter = (gw_colight_fitter){
        .def = def,
        .model = model,
        .replay = replay,
        .worlds = worlds,
        .threads = threads,
        .ranks = ranks,
        .shard_frames = parts_of(def->batch, shards),
        .worker_count = shards > threads ? shards : threads,
    };
    fitter->symmetry_count = gw_colight_symmetries(fitter->symmetries, &model->phases);
    if (!def->symmetric_samples) fitter->symmetry_count = 1;
    if (allocate(fitter, err)) return fitter;
    gw_colight_fitter_destroy(fitter);
    return NULL;
}

void gw_colight_fitter_destroy(gw_colight_fitter *fitter) {
    if (!fitter) return;
    for (int i = 0; i < fitter->worker_count; i++) {
        gw_qnet_pass_free(&fitter->workers[i].pass);
        free(fitter->workers[i].grad);
    }
    void *arrays[] = {fitter->transposed, fitter->first_moment, fitter->second_moment,
                      fitter->order,      fitter->is_next,      fitter->best_values,
                      fitter->samples,    fitter->targets,      fitter->best_weights};
    for (size_t i = 0; i < GW_COUNT(arrays); i++) free(arrays[i]);
    free(fitter);
}

static const gw_colight_view *view_of(const gw_colight_fitter *fitter, int slot) {
    return fitter->worlds[(int)fitter->replay->scenarios[slot]].view;
}

static int signals_in(const gw_colight_fitter *fitter, int slot) {
    return view_of(fitter, slot)->layout->signal_count;
}

static void add_frame(const gw_colight_fitter *fitter, gw_qnet_pass *pass, int slot,
                      const gw_colight_symmetry *symmetry) {
    gw_narrow_row *rows = gw_colight_add_rows(pass, view_of(fitter, slot));
    const float *inputs = gw_replay_inputs(fitter->replay, slot);
    for (int s = 0, count = signals_in(fitter, slot); s < count; s++, inputs += GW_NARROW_WIDTH) {
        for (int i = 0; i < GW_NARROW_WIDTH; i++) rows[s].at[symmetry->inputs[i]] = inputs[i];
    }
}

// Work on the items from `first` to before `end`, which fit in one pass.
typedef void shard_job(gw_colight_fitter *fitter, worker *w, int first, int end);

// Of this rank's part, worker i takes shards i, i + worker_count, and so on. Returns how many workers had
// one.
static int run_shards(gw_colight_fitter *fitter, shard_job *job, int first, int end) {
    gw_part own = gw_ranks_part(fitter->ranks, first, end);
    int size = fitter->shard_frames,
        busy = gw_least(parts_of(own.end - own.first, size), fitter->worker_count);
#pragma omp parallel for num_threads(fitter->threads) if (busy > 1)
    for (int i = 0; i < busy; i++) {
        for (int at = own.first + i * size; at < own.end; at += busy * size) {
            job(fitter, &fitter->workers[i], at, gw_least(at + size, own.end));
        }
    }
    return busy;
}

// ---- Samples and their targets ----

static int next_slot(const gw_replay *replay, int slot, const gw_replay_step *step) {
    return gw_ring_slot(&replay->ring, slot + (int)step->frames_ahead);
}

// Marks the frames that the steps from this one lead to. False if it has none.
static bool mark_next_frames(gw_colight_fitter *fitter, int slot) {
    const gw_replay_step *steps = gw_replay_steps(fitter->replay, slot);
    bool any = false;
    for (int s = 0; s < signals_in(fitter, slot); s++) {
        if (steps[s].frames_ahead == 0) continue;
        any = fitter->is_next[next_slot(fitter->replay, slot, &steps[s])] = true;
    }
    return any;
}

static void draw_samples(gw_colight_fitter *fitter, gw_random *random) {
    int count = gw_ring_count(&fitter->replay->ring);
    gw_random_permutation(random, fitter->order, count);
    memset(fitter->is_next, 0, count * sizeof *fitter->is_next);
    fitter->sample_count = 0;
    for (int i = 0; i < count && fitter->sample_count < fitter->def->samples; i++) {
        int slot = fitter->order[i];
        if (!mark_next_frames(fitter, slot)) continue;
        const gw_colight_symmetry *symmetry =
            &fitter->symmetries[gw_random_below(random, fitter->symmetry_count)];
        fitter->samples[fitter->sample_count++] = (sample){.slot = slot, .symmetry = symmetry};
    }
}

static void value_next_frames(gw_colight_fitter *fitter, worker *w, int first, int end) {
    w->pass.rows = 0;
    for (int slot = first; slot < end; slot++) {
        if (fitter->is_next[slot]) add_frame(fitter, &w->pass, slot, &fitter->symmetries[0]);
    }
    gw_qnet_forward(&w->pass, fitter->target_weights);
    const gw_narrow_row *q = w->pass.q;
    for (int slot = first; slot < end; slot++) {
        for (int s = 0; fitter->is_next[slot] && s < signals_in(fitter, slot); s++, q++) {
            float best = -INFINITY;
            GW_EACH(output, view_of(fitter, slot)->signals[s].used_outputs) best = fmaxf(best, q->at[output]);
            fitter->best_values[(size_t)slot * fitter->replay->width + s] = best;
        }
    }
}

static void find_best_values(gw_colight_fitter *fitter) {
    int frames = gw_ring_count(&fitter->replay->ring);
    size_t count = (size_t)frames * fitter->replay->width;
    memset(fitter->best_values, 0, count * sizeof *fitter->best_values);
    run_shards(fitter, value_next_frames, 0, frames);
    gw_ranks_sum_floats(fitter->ranks, fitter->best_values, count);
}

static void fix_targets(gw_colight_fitter *fitter, int index) {
    const gw_replay *replay = fitter->replay;
    sample *drawn = &fitter->samples[index];
    target *targets = &fitter->targets[(size_t)index * replay->width];
    for (int s = 0; s < signals_in(fitter, drawn->slot); s++) {
        const gw_replay_step *step = &gw_replay_steps(replay, drawn->slot)[s];
        targets[s].output = GW_NONE;
        if (step->frames_ahead == 0) continue;
        float best_next =
            fitter->best_values[(size_t)next_slot(replay, drawn->slot, step) * replay->width + s];
        targets[s] = (target){drawn->symmetry->outputs[(int)step->output],
                              gw_q_target(step->reward, step->discount, best_next)};
        drawn->target_count++;
    }
}

// ---- Regression ----

// Sets each sample's squared error, and pass.dq to the errors.
static void measure_errors(gw_colight_fitter *fitter, worker *w, int first, int end) {
    gw_qnet_pass *pass = &w->pass;
    pass->rows = 0;
    for (int i = first; i < end; i++)
        add_frame(fitter, pass, fitter->samples[i].slot, fitter->samples[i].symmetry);
    gw_qnet_forward(pass, fitter->model->weights);
    memset(pass->dq, 0, pass->rows * sizeof *pass->dq);
    for (int i = first, row = 0; i < end; i++) {
        const target *targets = &fitter->targets[(size_t)i * fitter->replay->width];
        double sum = 0;
        for (int s = 0, count = signals_in(fitter, fitter->samples[i].slot); s < count; s++, row++) {
            if (targets[s].output == GW_NONE) continue;
            float error = pass->q[row].at[targets[s].output] - targets[s].value;
            pass->dq[row].at[targets[s].output] = error;
            sum += (double)error * error;
        }
        fitter->samples[i].squared_error = sum;
    }
}

// Adds the gradient of half the summed squared error.
static void add_gradient(gw_colight_fitter *fitter, worker *w, int first, int end) {
    measure_errors(fitter, w, first, end);
    gw_qnet_backward(w->grad, &w->pass, fitter->transposed);
}

static int count_targets(const gw_colight_fitter *fitter, int first, int end) {
    int count = 0;
    for (int i = first; i < end; i++) count += fitter->samples[i].target_count;
    return count;
}

static double mean_squared_error(const gw_colight_fitter *fitter, int first, int end) {
    double sum = 0;
    for (int i = first; i < end; i++) sum += fitter->samples[i].squared_error;
    gw_ranks_sum_doubles(fitter->ranks, &sum, 1);
    return sum / count_targets(fitter, first, end);
}

static bool fit_batch(gw_colight_fitter *fitter, gw_adamw *adam, int first, int end, gw_error *err) {
    int layers = gw_qnet_layer_count(fitter->model->shape);
    for (int l = 0; l < layers; l++) gw_narrow_transpose(&fitter->transposed[l], &fitter->model->weights[l]);
    int shards = run_shards(fitter, add_gradient, first, end);
    for (int i = 1; i < shards; i++) {
        gw_narrow_add(fitter->workers[0].grad, fitter->workers[i].grad, layers);
        memset(fitter->workers[i].grad, 0, layers * sizeof(gw_narrow_layer));
    }
    gw_ranks_sum_floats(fitter->ranks, adam->gradients, adam->count);
    gw_adamw_update update;
    if (!gw_adamw_plan(adam, fitter->def->learning_rate, gw_sum_of_squares(adam->gradients, adam->count),
                       &update, err)) {
        return false;
    }
    update.gradient_scale = 2.F / (float)count_targets(fitter, first, end);  // to that of the mean
    gw_adamw_apply(adam, &update, 0, adam->count);
    return true;
}

static gw_adamw fresh_adam(gw_colight_fitter *fitter) {
    size_t count = (size_t)gw_qnet_layer_count(fitter->model->shape) * GW_NARROW_LAYER_FLOATS;
    gw_adamw adam = {
        .def = gw_default_adamw_def(),
        .count = count,
        .values = (float *)fitter->model->weights,
        .gradients = (float *)fitter->workers[0].grad,
        .first_moment = memset(fitter->first_moment, 0, count * sizeof(float)),
        .second_moment = memset(fitter->second_moment, 0, count * sizeof(float)),
    };
    adam.def.epsilon = fitter->def->adam_epsilon;
    adam.def.max_grad_norm = 0;
    return adam;
}

// With too few samples to spare any, the training error stands in for the validation error.
static bool fit_epoch(gw_colight_fitter *fitter, gw_adamw *adam, gw_colight_losses *losses, gw_error *err) {
    const gw_colight_def *def = fitter->def;
    int count = fitter->sample_count, split = count - (int)(count * def->validation_share);
    for (int first = 0; first < split; first += def->batch) {
        if (!fit_batch(fitter, adam, first, gw_least(first + def->batch, split), err)) return false;
    }
    run_shards(fitter, measure_errors, split, count);
    losses->training = mean_squared_error(fitter, 0, split);
    losses->validation = split < count ? mean_squared_error(fitter, split, count) : losses->training;
    return isfinite(losses->training + losses->validation) ||
           gw_fail(err, GW_RUN_FAILED, "training diverged: the loss is not finite; lower the learning rate");
}

static bool regress(gw_colight_fitter *fitter, gw_colight_fit_result *result, gw_error *err) {
    const gw_colight_def *def = fitter->def;
    gw_colight_model *model = fitter->model;
    gw_adamw adam = fresh_adam(fitter);
    gw_colight_losses best = {.validation = INFINITY};
    for (int stale = 0; result->epochs < def->max_epochs && stale < def->patience_epochs; result->epochs++) {
        if (!fit_epoch(fitter, &adam, &result->losses, err)) return false;
        stale = result->losses.validation < best.validation ? 0 : stale + 1;
        if (stale > 0) continue;
        best = result->losses;
        gw_qnet_copy(fitter->best_weights, model->weights, model->shape);
    }
    if (def->keep_best_epoch) {
        result->losses = best;
        gw_qnet_copy(model->weights, fitter->best_weights, model->shape);
    }
    return true;
}

bool gw_colight_fit(gw_colight_fitter *fitter, const gw_narrow_layer *target_weights, gw_random *random,
                    gw_colight_fit_result *result, gw_error *err) {
    fitter->target_weights = target_weights;
    draw_samples(fitter, random);
    *result = (gw_colight_fit_result){.samples = fitter->sample_count};
    if (fitter->sample_count == 0) return true;
    find_best_values(fitter);
    for (int i = 0; i < fitter->sample_count; i++) fix_targets(fitter, i);
    return regress(fitter, result, err);
}
