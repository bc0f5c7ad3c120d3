// Times one GRPO group with LoRA: sample, score with the reference, forward, backward and step.
// bench/grpo_torch.py does the same work with transformers and PEFT.
//
//     build/grpo MODEL [THREADS [GROUPS [auto|f32|bf16]]]
//
// Each answer's prompt ends in a token of its own, and no answer may stop early. So only the prompt is
// shared, and all 8 x 64 answer tokens are computed. The first group warms up and is not counted.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "lm/hub.h"
#include "lm/optimizer.h"
#include "lm/pass.h"
#include "lm/sampler.h"

enum { GROUP = 8, PROMPT_TOKENS = 300, ANSWER_TOKENS = 64, PICKS = GROUP * ANSWER_TOKENS };
enum { SAMPLE, REFERENCE, FORWARD, BACKWARD, STEP, STAGE_COUNT };

typedef struct trainer {
    gw_lm *model;
    gw_lm_sampler *sampler;
    gw_lm_pass *pass;
    gw_lm_optimizer *optimizer;
    double mark_s, spent_s[STAGE_COUNT];
} trainer;

static bool lap(trainer *t, int stage) {
    double now_s = gw_clock_s();
    t->spent_s[stage] += now_s - t->mark_s;
    t->mark_s = now_s;
    return true;
}

static bool run_group(trainer *t, int group, gw_error *err) {
    int32_t prompts[GROUP][PROMPT_TOKENS];
    gw_lm_request requests[GROUP];
    for (int i = 0; i < GROUP; i++) {
        for (int j = 0; j < PROMPT_TOKENS; j++) prompts[i][j] = 100 + (group * 131 + j * 37) % 9000;
        prompts[i][PROMPT_TOKENS - 1] += i;
        requests[i] = (gw_lm_request){prompts[i], PROMPT_TOKENS, 1, (uint64_t)(group * GROUP + i)};
    }
    gw_sampling_def def = {
        .temperature = 1, .top_k = 50, .max_new_tokens = ANSWER_TOKENS, .ignore_eos = true};
    t->mark_s = gw_clock_s();
    const gw_lm_answer *answers = gw_lm_sample(t->sampler, &def, requests, GROUP, err);
    if (!answers) return false;
    lap(t, SAMPLE);
    gw_lm_example examples[GROUP];
    for (int i = 0; i < GROUP; i++) {
        examples[i] = (gw_lm_example){prompts[i], PROMPT_TOKENS, answers[i].tokens, answers[i].token_count};
    }
    float reference[PICKS];
    float current[PICKS];
    float gradients[PICKS];
    if (!gw_lm_score(t->pass, GW_LM_REFERENCE, examples, GROUP, reference, err) || !lap(t, REFERENCE) ||
        !gw_lm_forward(t->pass, examples, GROUP, (uint64_t)group + 1, current, err) || !lap(t, FORWARD)) {
        return false;
    }
    for (int i = 0; i < PICKS; i++) {
        float advantage = i / ANSWER_TOKENS % 2 ? 1 : -1;
        gradients[i] = (0.02F * (1 - expf(reference[i] - current[i])) - advantage) / PICKS;
    }
    return gw_lm_backward(t->pass, gradients, err) && lap(t, BACKWARD) &&
           gw_lm_optimizer_step(t->optimizer, 1e-5, NULL, err) && lap(t, STEP);
}

static bool set_up(trainer *t, const char *name, const gw_compute_def *compute, gw_error *err) {
    gw_hub_model found;
    gw_lora_def lora = gw_default_lora_def();
    gw_adamw_def adamw = gw_default_adamw_def();
    if (!gw_hub_resolve(&found, name, gw_lm_check_config, NULL, err)) return false;
    t->model = gw_lm_open(found.folder, compute, err);
    if (!t->model || !gw_lm_add_lora(t->model, &lora, err) || !gw_lm_snapshot(t->model, err)) return false;
    t->sampler = gw_lm_sampler_create(t->model, err);
    t->pass = gw_lm_pass_create(t->model, err);
    t->optimizer = gw_lm_optimizer_create(t->model, &adamw, err);
    return t->sampler && t->pass && t->optimizer;
}

static void report(const trainer *t, int group_count) {
    static const char *const NAMES[] = {"sample_s", "reference_s", "forward_s", "backward_s", "step_s"};
    double total_s = 0;
    printf("{\"precision\": \"%s\", ", gw_precision_names[gw_lm_precision(t->model)]);
    for (int i = 0; i < STAGE_COUNT; i++) {
        printf("\"%s\": %.3f, ", NAMES[i], t->spent_s[i] / group_count);
        total_s += t->spent_s[i] / group_count;
    }
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("\"group_s\": %.3f, \"peak_mib\": %ld}\n", total_s, usage.ru_maxrss / 1024);
}

int main(int argc, char **argv) {
    gw_compute_def compute = gw_default_compute_def();
    if (argc > 2) compute.thread_count = (int)strtol(argv[2], NULL, 10);
    int group_count = argc > 3 ? (int)strtol(argv[3], NULL, 10) : 3;
    while (argc > 4 && gw_precision_names[compute.precision] &&
           strcmp(argv[4], gw_precision_names[compute.precision]) != 0) {
        compute.precision++;
    }
    if (argc < 2 || group_count < 1 || !gw_precision_names[compute.precision]) {
        (void)fputs("usage: grpo MODEL [THREADS [GROUPS [auto|f32|bf16]]]\n", stderr);
        return 2;
    }
    gw_error err;
    trainer t = {0};
    bool ok = set_up(&t, argv[1], &compute, &err) && run_group(&t, 0, &err);
    memset(t.spent_s, 0, sizeof t.spent_s);
    for (int group = 1; ok && group <= group_count; group++) ok = run_group(&t, group, &err);
    if (ok) report(&t, group_count);
    if (!ok) (void)fprintf(stderr, "grpo: %s\n", err.message);
    gw_lm_optimizer_free(t.optimizer);
    gw_lm_pass_free(t.pass);
    gw_lm_sampler_free(t.sampler);
    gw_lm_free(t.model);
    return !ok;
}
