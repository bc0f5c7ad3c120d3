#include "train/critic/fit.h"

#include <stdlib.h>

typedef struct sample {
    gw_critic_lesson *lesson;
    int moment;
} sample;

// Only the differences between phases count, so the errors are taken about their mean.
static double compare_phases(float *dcosts, const float *costs, const gw_critic_target *target) {
    float errors[GW_CRITIC_MAX_TRIED], mean = 0;
    for (int i = 0; i < target->tried_count; i++) {
        errors[i] = costs[target->tried[i]] - target->phase_costs[i];
        mean += errors[i] / (float)target->tried_count;
    }
    double loss = 0;
    for (int i = 0; i < target->tried_count; i++) {
        dcosts[target->tried[i]] = target->weight * (errors[i] - mean);
        loss += dcosts[target->tried[i]] * (errors[i] - mean);
    }
    return loss;
}

void gw_critic_measure(gw_critic_losses *losses, gw_critic_lesson *lesson, int moment,
                       const gw_critic_weights *weights, double signal_weight) {
    gw_critic_pass *pass = &lesson->pass;
    const gw_critic_target *targets = gw_critic_lesson_targets(lesson, moment);
    gw_critic_forward(pass, weights, gw_critic_lesson_inputs(lesson, moment));
    for (int p = 0; p < pass->graph.phase_count; p++) pass->d.phase_costs[p] = 0;
    for (int s = 0; s < pass->graph.signal_count; s++) {
        double error = pass->out.signal_costs[s] - targets[s].signal_cost;
        pass->d.signal_costs[s] = (float)(signal_weight * targets[s].weight * error);
        losses->signal += targets[s].weight * error * error;
        losses->signals++;
        int first = pass->graph.first_phase[s];
        losses->phase +=
            compare_phases(&pass->d.phase_costs[first], &pass->out.phase_costs[first], &targets[s]);
        losses->trials += targets[s].tried_count > 0;
    }
}

typedef struct fitter {
    gw_critic_student *student;
    const gw_critic_def *def;
    gw_ranks *ranks;
    double learning_rate;
    gw_adamw adam;
    sample *samples;  // [count]
    int *order;       // [count]
    int count;
} fitter;

static bool fit_batch(fitter *f, int first, int end, gw_critic_losses *losses, gw_error *err) {
    gw_critic_student *student = f->student;
    const gw_critic_weights *weights = &student->model.weights;
    for (int l = 0; l < GW_CRITIC_LAYERS; l++)
        gw_narrow_transpose(&student->transposed[l], &weights->layers[l]);
    gw_part own = gw_ranks_part(f->ranks, first, end);
    for (int i = own.first; i < own.end; i++) {
        sample at = f->samples[f->order[i]];
        gw_critic_measure(losses, at.lesson, at.moment, weights, f->def->signal_weight);
        gw_critic_backward(&student->grad, &at.lesson->pass, weights, student->transposed,
                           gw_critic_lesson_inputs(at.lesson, at.moment));
    }
    gw_ranks_sum_floats(f->ranks, f->adam.gradients, GW_CRITIC_FLOATS);
    int64_t signals = 0;
    for (int i = first; i < end; i++) signals += f->samples[f->order[i]].lesson->pass.graph.signal_count;
    float to_mean = 1.F / (float)signals, *gradients = f->adam.gradients;
#pragma omp simd
    for (int i = 0; i < GW_CRITIC_FLOATS; i++) gradients[i] *= to_mean;
    return gw_adamw_step(&f->adam, f->learning_rate, err);
}

static bool fit_epoch(fitter *f, gw_random *random, gw_critic_losses *losses, gw_error *err) {
    *losses = (gw_critic_losses){0};
    gw_random_permutation(random, f->order, f->count);
    for (int first = 0, end = 0; first < f->count; first = end) {
        end = first + f->def->batch < f->count ? first + f->def->batch : f->count;
        if (!fit_batch(f, first, end, losses, err)) return false;
    }
    double sums[] = {losses->signal, losses->phase, (double)losses->signals, (double)losses->trials};
    gw_ranks_sum_doubles(f->ranks, sums, GW_COUNT(sums));
    *losses = (gw_critic_losses){sums[0], sums[1], (int64_t)sums[2], (int64_t)sums[3]};
    return true;
}

static bool list_samples(fitter *f, gw_critic_lesson *lessons, gw_error *err) {
    size_t count = 0;
    for (int e = 0; e < f->def->episodes; e++) count += lessons[e].moment_count;
    f->samples = gw_alloc(count, sizeof *f->samples, err);
    f->order = gw_alloc(count, sizeof *f->order, err);
    if (!f->samples || !f->order) return false;
    for (int e = 0; e < f->def->episodes; e++) {
        for (int m = 0; m < lessons[e].moment_count; m++) f->samples[f->count++] = (sample){&lessons[e], m};
    }
    return true;
}

gw_adamw gw_critic_optimiser(gw_critic_student *student) {
    return (gw_adamw){
        .def = gw_default_adamw_def(),
        .count = GW_CRITIC_FLOATS,
        .values = (float *)&student->model.weights,
        .gradients = (float *)&student->grad,
        .first_moment = (float *)&student->first_moment,
        .second_moment = (float *)&student->second_moment,
        .step_count = student->step_count,
    };
}

bool gw_critic_fit(gw_critic_student *student, gw_critic_lesson *lessons, const gw_critic_def *def,
                   gw_ranks *ranks, double learning_rate, gw_random *random, gw_critic_losses *losses,
                   gw_error *err) {
    fitter f = {.student = student, .def = def, .ranks = ranks, .learning_rate = learning_rate};
    f.adam = gw_critic_optimiser(student);
    f.adam.def.weight_decay = def->weight_decay;
    bool ok = list_samples(&f, lessons, err);
    gw_critic_losses later;
    for (int epoch = 0; ok && epoch < def->epochs; epoch++)
        ok = fit_epoch(&f, random, epoch ? &later : losses, err);
    student->step_count = f.adam.step_count;
    free(f.samples);
    free(f.order);
    return ok;
}
