#include "train/ddr/fit.h"

#include <stdlib.h>
#include <string.h>

#include "train/dqn/targets.h"

gw_ddr_student *gw_ddr_student_create(const gw_ddr_def *def, gw_random *random, gw_error *err) {
    gw_ddr_student *student = gw_narrow_alloc(1, sizeof *student, err);
    if (!student) return NULL;
    student->def = def;
    student->model.history = def->history;
    student->model.cautions.patience_s = def->patience_s;
    gw_ddr_randomise(&student->model.weights, random);
    student->adam = (gw_adamw){
        .def = gw_default_adamw_def(),
        .count = sizeof(gw_ddr_weights) / sizeof(float),
        .values = (float *)&student->model.weights,
        .gradients = (float *)&student->grad,
        .first_moment = (float *)&student->first_moment,
        .second_moment = (float *)&student->second_moment,
    };
    student->batch = (const gw_ddr_sequence **)gw_alloc(def->batch, sizeof *student->batch, err);
    student->targets = gw_alloc(def->batch, def->history * sizeof *student->targets, err);
    if (student->batch && student->targets &&
        gw_ddr_pass_init(&student->pass, def->history, def->batch * GW_SET_CAPACITY, err))
        return student;
    gw_ddr_student_destroy(student);
    return NULL;
}

void gw_ddr_student_destroy(gw_ddr_student *student) {
    if (!student) return;
    gw_ddr_pass_free(&student->pass);
    free((void *)student->batch);
    free(student->targets);
    free(student);
}

// ---- From a junction's outputs to its Q-values ----

// The best lane earns 1 however narrowly it wins, so its advantage is a softmax of the scores, and the value
// a mean over lanes. A fall in queue grows with the traffic, so there both are linear.
typedef struct values {
    double q[GW_MAX_PHASES];
    double advantages[GW_MAX_PHASES];
} values;

static double lane_weight(const gw_ddr_junction *junction, int reward) {
    return reward == GW_DDR_BEST_LANE ? 1. / junction->lane_count : 1;
}

static void evaluate(values *out, const gw_ddr_junction *junction, const gw_narrow_row *outputs, int reward) {
    int count = junction->phase_count;
    double *advantages = out->advantages, value = 0, sum = 0;
    gw_ddr_phase_scores(advantages, junction, outputs);
    double top = advantages[gw_best_phase(advantages, gw_set_below(count))];
    for (int l = 0; l < junction->lane_count; l++)
        value += lane_weight(junction, reward) * outputs[l].at[GW_DDR_VALUE];
    for (int p = 0; p < count; p++) {
        if (reward == GW_DDR_BEST_LANE) advantages[p] = exp(fmax(advantages[p] - top, -30));
        sum += advantages[p];
    }
    for (int p = 0; p < count; p++) {
        advantages[p] = reward == GW_DDR_BEST_LANE ? advantages[p] / sum : advantages[p] - sum / count;
        out->q[p] = value + advantages[p];
    }
}

// Sets the gradient of the outputs from that of one phase's Q-value.
static void differentiate(gw_narrow_row *doutputs, double dq, int phase, const values *at,
                          const gw_ddr_junction *junction, int reward) {
    for (int l = 0; l < junction->lane_count; l++) {
        doutputs[l].at[GW_DDR_VALUE] = (float)(dq * lane_weight(junction, reward));
        doutputs[l].at[GW_DDR_SCORE] = 0;
    }
    for (int p = 0; p < junction->phase_count; p++) {
        double slope = reward == GW_DDR_BEST_LANE ? at->advantages[phase] * ((p == phase) - at->advantages[p])
                                                  : (p == phase) - 1. / junction->phase_count;
        GW_EACH(l, junction->served[p])
        doutputs[l].at[GW_DDR_SCORE] += (float)(dq * slope * gw_ddr_share(junction, p, l));
    }
}

// ---- A batch ----

// This rank's sequences.
typedef struct portion {
    const gw_ddr_sequence **sequences;
    int count;
} portion;

// Each sequence from its count number `first`.
static void run_batch(gw_ddr_student *student, portion own, const gw_ddr_weights *weights, int first) {
    gw_ddr_pass *pass = &student->pass;
    pass->tape.steps = student->def->history;
    pass->tape.rows = 0;
    for (int b = 0; b < own.count; b++) pass->tape.rows += own.sequences[b]->junction.lane_count;
    for (int b = 0, row = 0; b < own.count; row += own.sequences[b++]->junction.lane_count)
        gw_ddr_pass_load(pass, row, &own.sequences[b]->junction, &own.sequences[b]->counts[first]);
    gw_ddr_forward(pass, weights);
}

static void fix_targets(gw_ddr_student *student, portion own, const gw_ddr_weights *target_weights) {
    const gw_ddr_def *def = student->def;
    run_batch(student, own, target_weights, 1);
    const gw_narrow_row *outputs = student->pass.output;
    for (int i = 0; i < def->history * own.count; i++) {
        const gw_ddr_sequence *sequence = own.sequences[i % own.count];
        const gw_ddr_step *step = &sequence->steps[i / own.count];
        values next;
        evaluate(&next, &sequence->junction, outputs, def->reward);
        double best = next.q[gw_best_phase(next.q, gw_set_below(sequence->junction.phase_count))];
        student->targets[i] = gw_q_target(step->reward, step->discount, (float)best);
        outputs += sequence->junction.lane_count;
    }
}

double gw_ddr_batch_loss(gw_ddr_student *student, const gw_ddr_weights *target_weights) {
    const gw_ddr_def *def = student->def;
    gw_ddr_pass *pass = &student->pass;
    gw_part part = gw_ranks_part(student->ranks, 0, def->batch);
    portion own = {student->batch + part.first, part.end - part.first};
    if (own.count == 0) return 0;
    fix_targets(student, own, target_weights);
    run_batch(student, own, &student->model.weights, 0);
    int count = def->history * def->batch;
    double loss = 0;
    for (int i = 0, row = 0; i < def->history * own.count; i++) {
        const gw_ddr_sequence *sequence = own.sequences[i % own.count];
        int phase = sequence->steps[i / own.count].phase;
        values now;
        evaluate(&now, &sequence->junction, &pass->output[row], def->reward);
        double error = now.q[phase] - student->targets[i];
        loss += error * error / (2 * count);
        differentiate(&pass->doutput[row], error / count, phase, &now, &sequence->junction, def->reward);
        row += sequence->junction.lane_count;
    }
    for (int l = 0; l < GW_DDR_LAYERS; l++) {
        gw_narrow_transpose((gw_narrow_layer *)&student->transposed + l,
                            (const gw_narrow_layer *)&student->model.weights + l);
    }
    gw_ddr_backward(&student->grad, pass, &student->transposed);
    return loss;
}

bool gw_ddr_fit(gw_ddr_student *student, const gw_ddr_replay *replay, const gw_ddr_weights *target_weights,
                double learning_rate, gw_random *random, double *loss, gw_error *err) {
    const gw_ddr_def *def = student->def;
    *loss = 0;
    for (int update = 0; replay->ring.added > 0 && update < def->updates; update++) {
        for (int b = 0; b < def->batch; b++) student->batch[b] = gw_ddr_replay_draw(replay, random);
        *loss += gw_ddr_batch_loss(student, target_weights) / def->updates;
        gw_ranks_sum_floats(student->ranks, student->adam.gradients, student->adam.count);
        if (!gw_adamw_step(&student->adam, learning_rate, err)) return false;
    }
    gw_ranks_sum_doubles(student->ranks, loss, 1);
    return true;
}
