// An answer starts with its phase's label. So the choice is taught apart from the explanation, by a one-word
// example for each phase, weighed by the teacher's share. They share the prompt's rows and cost almost
// nothing, and a case teaches far more than one drawn phase would.
#include "train/warm_start.h"

static const double LEAST_TAUGHT_SHARE = 0.005, OTHER_RIVAL_SHARE = 0.3;

typedef struct lesson {
    gw_speaker *speaker;
    const gw_warm_step *step;
    gw_imitation taught;
} lesson;

static bool add_explanation(lesson *self, gw_passage part, const gw_situation *situation,
                            const gw_claim *claim, gw_error *err) {
    part.answer = self->taught.tokens.count;
    if (!gw_teacher_label(self->speaker, claim->phase, &self->taught.tokens, err)) return false;
    part.label_count = self->taught.tokens.count - part.answer;
    self->taught.tokens.count = part.answer;
    return gw_teacher_answer(self->speaker, situation, claim, &self->taught.tokens, err) &&
           gw_imitation_add(&self->taught, part, err);
}

// A model may choose another phase or rival than the teacher would, and must still speak truly of them.
static bool draw_other_claim(gw_claim *claim, const gw_situation *situation, gw_random *random) {
    for (int tries = 0; tries < situation->phase_count; tries++) {
        int phase = gw_random_below(random, situation->phase_count);
        int rival = gw_random_uniform(random) < OTHER_RIVAL_SHARE
                        ? gw_random_below(random, situation->phase_count)
                        : gw_runner_up(situation, phase);
        if (gw_claim_make(claim, situation, phase, rival)) return true;
    }
    return false;
}

static bool add_case(lesson *self, int index, gw_error *err) {
    const gw_warm_step *step = self->step;
    const gw_situation *situation = &step->cases->situations[index];
    gw_passage part = {.prompt = self->taught.tokens.count};
    bool ok = gw_speaker_encode_prompt(self->speaker, situation, &self->taught.tokens, err);
    part.prompt_count = self->taught.tokens.count - part.prompt;

    double shares[GW_MAX_PHASES];
    gw_teacher_shares(shares, &step->teacher, situation, step->cases->scores[index]);
    for (int p = 0; ok && p < situation->phase_count; p++) {
        gw_passage choice = {part.prompt, part.prompt_count, self->taught.tokens.count, .share = shares[p]};
        ok = shares[p] < LEAST_TAUGHT_SHARE ||
             (gw_teacher_label(self->speaker, p, &self->taught.tokens, err) &&
              gw_imitation_add(&self->taught, choice, err));
    }
    gw_claim claim =
        gw_teacher_claim(situation, gw_random_weighted(step->random, shares, situation->phase_count));
    ok = ok && add_explanation(self, part, situation, &claim, err);
    for (int i = 1; ok && i < step->explanations; i++) {
        ok = !draw_other_claim(&claim, situation, step->random) ||
             add_explanation(self, part, situation, &claim, err);
    }
    return ok;
}

bool gw_warm_start_step(gw_learner *learner, const gw_warm_step *step, gw_warm_loss *loss, gw_error *err) {
    lesson self = {.speaker = learner->speaker, .step = step};
    bool ok = true;
    for (int i = 0; ok && i < step->count; i++) ok = add_case(&self, step->first + i, err);
    gw_imitation_step how = {step->count, step->choice_weight, step->learning_rate, step->random};
    ok = ok && gw_imitate(learner, &self.taught, &how, loss, err);
    gw_imitation_free(&self.taught);
    return ok;
}
