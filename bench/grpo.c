// Times a GRPO or PPO step with LoRA: sample, score with the reference, forward, backward and step.
// bench/grpo_torch.py does the same work with transformers and PEFT.
//
//     build/grpo MODEL [SETTINGS...]
//
// MODEL is a name, a folder, or a config such as bench/shapes/llama3-8b.json, which gets random weights. Each
// SETTINGS is a JSON object of the settings below, and is timed in turn on the one model. The first says
// where that runs.
//
// Each answer's prompt ends in a token of its own, and no answer may stop early. So only a group's prompt is
// shared, and every answer token is computed. The first step warms up and is not counted.
//
// As in `train oracletsc`, PPO samples a group for each decision, learns from its first answer without
// dropout, and takes the value head's input from the reference.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/json.h"
#include "base/memory.h"
#include "base/settings.h"
#include "lm/hub.h"
#include "lm/optimizer.h"
#include "lm/pass.h"
#include "lm/sampler.h"
#include "train/policy_loss.h"

typedef enum method { GRPO, PPO } method;
static const char *const METHODS[] = {"grpo", "ppo", NULL};

typedef struct settings {
    method method;
    gw_device device;
    gw_precision precision;
    int threads, activation_mib;
    int steps, groups, answers, prompt_tokens, answer_tokens;
    int shared_tokens;  // that every prompt starts with, as it would with instructions
    bool sample_only;
} settings;

static const gw_setting SETTINGS[] = {
    GW_CHOICE_SETTING(settings, method, METHODS),
    GW_CHOICE_SETTING(settings, device, gw_device_names),
    GW_CHOICE_SETTING(settings, precision, gw_precision_names),
    GW_INT_SETTING(settings, threads, 0, 1024),
    GW_INT_SETTING(settings, activation_mib, 0, 1000000),
    GW_INT_SETTING(settings, steps, 1, 1000),
    GW_INT_SETTING(settings, groups, 1, 256),
    GW_INT_SETTING(settings, answers, 1, 64),
    GW_INT_SETTING(settings, prompt_tokens, 1, 32768),
    GW_INT_SETTING(settings, answer_tokens, 1, 32768),
    GW_INT_SETTING(settings, shared_tokens, 0, 32768),
    GW_BOOL_SETTING(settings, sample_only),
    {0},
};

enum { SAMPLE, REFERENCE, FORWARD, BACKWARD, STEP, STAGE_COUNT };

typedef struct trainer {
    settings def;
    gw_lm *model;
    gw_lm_sampler *sampler;
    gw_lm_pass *pass;
    gw_lm_optimizer *optimizer;
    gw_arena arena;  // of one step
    double mark_s, spent_s[STAGE_COUNT];
} trainer;

static bool lap(trainer *t, int stage) {
    double now_s = gw_clock_s();
    t->spent_s[stage] += now_s - t->mark_s;
    t->mark_s = now_s;
    return true;
}

static gw_lm_request *make_requests(trainer *t, int step, gw_error *err) {
    int count = t->def.groups * t->def.answers, length = t->def.prompt_tokens;
    int words = gw_lm_get_shape(t->model)->vocab_size;
    gw_lm_request *requests = gw_arena_alloc(&t->arena, count, sizeof *requests, err);
    for (int i = 0; requests && i < count; i++) {
        int32_t *prompt = gw_arena_alloc(&t->arena, length, sizeof *prompt, err);
        if (!prompt) return NULL;
        int group = step * t->def.groups + i / t->def.answers;
        for (int j = 0; j < length; j++) {
            int word = 100 + ((j < t->def.shared_tokens ? 0 : group * 131) + j * 37) % 9000;
            prompt[j] = (word + (j == length - 1 ? i % t->def.answers : 0)) % words;
        }
        requests[i] = (gw_lm_request){prompt, length, 1, (uint64_t)(step * count + i)};
    }
    return requests;
}

static bool learn(trainer *t, const gw_lm_request *requests, const gw_lm_answer *answers, int step,
                  gw_error *err) {
    bool ppo = t->def.method == PPO;
    size_t every = ppo ? t->def.answers : 1, width = gw_lm_get_shape(t->model)->width;
    int count = t->def.groups * (ppo ? 1 : t->def.answers), length = t->def.answer_tokens,
        picks = count * length;
    gw_lm_example *examples = gw_arena_alloc(&t->arena, count, sizeof *examples, err);
    float *reference = gw_arena_alloc(&t->arena, 3 * (size_t)picks, sizeof *reference, err);
    float *states = gw_arena_alloc(&t->arena, 2 * width * count, sizeof *states, err);
    if (t->arena.failed) return false;
    float *current = reference + picks, *gradients = current + picks;
    for (int i = 0; i < count; i++) {
        const gw_lm_request *request = &requests[i * every];
        examples[i] =
            (gw_lm_example){request->prompt, request->prompt_count, answers[i * every].tokens, length};
    }
    bool scored =
        ppo ? gw_lm_score_with_states(t->pass, GW_LM_REFERENCE, examples, count, reference, states, err)
            : gw_lm_score(t->pass, GW_LM_REFERENCE, examples, count, reference, err);
    if (!scored || !lap(t, REFERENCE) ||
        !gw_lm_forward(t->pass, examples, count, ppo ? 0 : (uint64_t)step + 1, current, err) ||
        !lap(t, FORWARD)) {
        return false;
    }
    const gw_policy_loss_def objective = {.clip_low = 0.2, .clip_high = 0.2, .kl_weight = 0.02};
    for (int i = 0; i < picks; i++) {
        gw_policy_token token = {.log_prob = current[i],
                                 .sampled_log_prob = answers[i / length * every].log_probs[i % length],
                                 .reference_log_prob = reference[i],
                                 .advantage = i / length % 2 ? 1 : -1};
        gradients[i] = (float)(gw_policy_token_loss(&objective, &token).gradient / picks);
    }
    return gw_lm_backward(t->pass, gradients, err) && lap(t, BACKWARD) &&
           gw_lm_optimizer_step(t->optimizer, 1e-5, NULL, err) && lap(t, STEP);
}

static bool run_step(trainer *t, int step, gw_error *err) {
    gw_arena_free(&t->arena);
    const gw_lm_request *requests = make_requests(t, step, err);
    if (!requests) return false;
    gw_sampling_def def = {
        .temperature = 1, .top_k = 50, .max_new_tokens = t->def.answer_tokens, .ignore_eos = true};
    t->mark_s = gw_clock_s();
    const gw_lm_answer *answers =
        gw_lm_sample(t->sampler, &def, requests, t->def.groups * t->def.answers, err);
    return answers && lap(t, SAMPLE) && (t->def.sample_only || learn(t, requests, answers, step, err));
}

static gw_lm *open_model(const char *name, const gw_compute_def *compute, gw_error *err) {
    gw_hub_model found;
    if (!gw_is_file(name)) {
        bool ok = gw_hub_resolve(&found, name, gw_lm_check_config, NULL, err);
        return ok ? gw_lm_open(found.folder, compute, err) : NULL;
    }
    size_t bytes;
    char *config = gw_file_read(name, 1 << 20, &bytes, err);
    gw_lm *model = config ? gw_lm_create_random(config, 1, compute, err) : NULL;
    free(config);
    return model;
}

static bool set_up(trainer *t, const char *name, gw_error *err) {
    const settings *def = &t->def;
    gw_lora_def lora = gw_default_lora_def();
    gw_adamw_def adamw = gw_default_adamw_def();
    gw_compute_def compute = {
        def->threads, def->precision, .activation_mib = def->activation_mib, .device = def->device,
        .job = {def->groups * (def->prompt_tokens + def->answers * def->answer_tokens), lora.rank}};
    t->model = open_model(name, &compute, err);
    if (!t->model || !gw_lm_add_lora(t->model, &lora, err) || !gw_lm_snapshot(t->model, err)) return false;
    t->sampler = gw_lm_sampler_create(t->model, err);
    t->pass = gw_lm_pass_create(t->model, err);
    t->optimizer = gw_lm_optimizer_create(t->model, &adamw, err);
    return t->sampler && t->pass && t->optimizer;
}

static void report(const trainer *t, double warm_up_s) {
    static const char *const NAMES[] = {"sample_s", "reference_s", "forward_s", "backward_s", "optimizer_s"};
    const settings *def = &t->def;
    printf("{\"device\": \"%s\", \"precision\": \"%s\", \"groups\": %d, \"answers\": %d, \"answer_tokens\": "
           "%d, ",
           gw_lm_device_name(t->model), gw_precision_names[gw_lm_precision(t->model)], def->groups,
           def->answers, def->answer_tokens);
    double total_s = 0;
    for (int i = 0; i < STAGE_COUNT; i++) {
        printf("\"%s\": %.3f, ", NAMES[i], t->spent_s[i] / def->steps);
        total_s += t->spent_s[i] / def->steps;
    }
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("\"step_s\": %.3f, \"warm_up_s\": %.1f, \"peak_mib\": %ld, \"peak_gpu_mib\": %zu}\n", total_s,
           warm_up_s, usage.ru_maxrss / 1024, gw_lm_peak_gpu_bytes(t->model) >> 20);
    (void)fflush(stdout);
}

static bool read_settings(settings *def, const char *text, gw_error *err) {
    json_t *given = gw_json_parse(text, strlen(text), text, err);
    if (!given) return false;
    json_t *config = gw_json_built(json_pack("{so}", "settings", given), err);
    bool ok = config && gw_settings_read(def, SETTINGS, config, "settings", err);
    json_decref(config);
    return ok;
}

static bool time_steps(trainer *t, const char *name, const char *given, gw_error *err) {
    t->def = (settings){.steps = 3, .groups = 1, .answers = 8, .prompt_tokens = 300, .answer_tokens = 64};
    double start_s = gw_clock_s();
    if (!read_settings(&t->def, given, err) || (!t->model && !set_up(t, name, err)) || !run_step(t, 0, err))
        return false;
    double warm_up_s = gw_clock_s() - start_s;
    memset(t->spent_s, 0, sizeof t->spent_s);
    for (int step = 1; step <= t->def.steps; step++) {
        if (!run_step(t, step, err)) return false;
    }
    report(t, warm_up_s);
    return true;
}

int main(int argc, char **argv) {
    if (argc < 2) {
        (void)fputs("usage: grpo MODEL ['{\"device\": \"cuda\", \"prompt_tokens\": 800}'...]\n", stderr);
        return 2;
    }
    gw_error err;
    trainer t = {0};
    bool ok = time_steps(&t, argv[1], argc > 2 ? argv[2] : "{}", &err);
    for (int i = 3; ok && i < argc; i++) ok = time_steps(&t, argv[1], argv[i], &err);
    if (!ok) (void)fprintf(stderr, "grpo: %s\n", err.message);
    gw_arena_free(&t.arena);
    gw_lm_optimizer_free(t.optimizer);
    gw_lm_pass_free(t.pass);
    gw_lm_sampler_free(t.sampler);
    gw_lm_free(t.model);
    return !ok;
}
