#include "train/teacher.h"

#include <math.h>

#include "control/language/explanation.h"
#include "control/language/prompt.h"

const char *const gw_teacher_names[] = {"longest-queue", "critic", NULL};

static gw_set explainable_phases(const gw_situation *situation) {
    gw_set phases = 0;
    for (int p = 0; p < situation->phase_count; p++) {
        gw_claim claim;
        if (gw_claim_make(&claim, situation, p, gw_runner_up(situation, p)) &&
            gw_claim_is_clear(&claim, situation))
            phases |= gw_set_of(p);
    }
    return phases;
}

void gw_teacher_shares(double *shares, const gw_teacher *teacher, const gw_situation *situation,
                       const double *scores) {
    gw_set phases = explainable_phases(situation);
    bool by_score = teacher->kind == GW_TEACHER_CRITIC && scores[gw_best_phase(scores, phases)] > 0;
    double longest = 0, total = 0;
    GW_EACH(p, phases) longest = fmax(longest, situation->phases[p].at[GW_QUEUED]);
    for (int p = 0; p < situation->phase_count; p++) shares[p] = 0;
    GW_EACH(p, phases) {
        shares[p] =
            by_score ? scores[p] : exp((situation->phases[p].at[GW_QUEUED] - longest) / teacher->softness);
        total += shares[p];
    }
    GW_EACH(p, phases) shares[p] /= total;
}

gw_claim gw_teacher_claim(const gw_situation *situation, int phase) {
    gw_claim claim;
    (void)gw_claim_make(&claim, situation, phase, gw_runner_up(situation, phase));
    return claim;
}

bool gw_teacher_label(gw_speaker *speaker, int phase, gw_token_list *tokens, gw_error *err) {
    gw_text label = {0};
    gw_label_write(&label, phase);
    bool ok = gw_text_check(&label, err) && gw_tokenizer_encode(gw_chat_tokenizer(gw_speaker_chat(speaker)),
                                                                label.bytes, label.length, tokens, err);
    gw_text_free(&label);
    return ok;
}

bool gw_teacher_answer(gw_speaker *speaker, const gw_situation *situation, const gw_claim *claim,
                       gw_token_list *tokens, gw_error *err) {
    gw_text answer = {0};
    gw_answer_write(&answer, situation, claim);
    bool ok = gw_text_check(&answer, err) &&
              gw_chat_encode_answer(gw_speaker_chat(speaker), answer.bytes, tokens, err);
    gw_text_free(&answer);
    return ok;
}
