// Times a language model's decisions for many junctions at once, on prompts that a run has logged.
//
//     build/decisions MODEL THREADS ROUNDS.json TOKENS.json
//
// ROUNDS.json is a list of rounds, each a list of the same junctions' decisions, with "prompt" and "answer"
// as in decisions.jsonl. The first round warms up. An untuned model would not stop where a trained one does,
// so each answer has the logged answers' mean length. TOKENS.json gets the same work as token ids, for a
// peer.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/json.h"
#include "base/memory.h"
#include "control/language/prompt.h"
#include "control/language/speaker.h"
#include "lm/hub.h"

typedef struct work {
    int round_count, junction_count, answer_tokens;
    gw_lm_request *requests;  // [round_count, junction_count]
    gw_arena arena;
} work;

static bool add_decision(work *w, gw_lm_request *request, const gw_chat *chat, const json_t *decision,
                         gw_error *err) {
    const char *instructions = gw_prompt_instructions();
    const char *prompt = json_string_value(json_object_get(decision, "prompt"));
    const char *answer = json_string_value(json_object_get(decision, "answer"));
    const char *gap = prompt ? strstr(prompt, "\n\n") : NULL;
    if (!gap || !answer) return gw_fail(err, GW_BAD_INPUT, "a decision lacks its prompt or its answer");
    gw_token_list tokens = {0};
    bool ok = gw_chat_encode_prompt(chat, instructions, gap + 2, &tokens, err);
    if (ok) {
        *request = (gw_lm_request){gw_arena_copy(&w->arena, tokens.ids, tokens.count, sizeof(int32_t), err),
                                   tokens.count, .answer_count = 1};
    }
    ok = ok && request->prompt && gw_chat_encode_answer(chat, answer, &tokens, err);
    w->answer_tokens += tokens.count - request->prompt_count;
    gw_token_list_free(&tokens);
    return ok;
}

static bool read_work(work *w, const gw_chat *chat, const char *path, gw_error *err) {
    json_t *rounds = gw_json_read(path, 1 << 28, err);
    if (!rounds) return false;
    w->round_count = (int)json_array_size(rounds);
    w->junction_count = (int)json_array_size(json_array_get(rounds, 0));
    int count = w->round_count * w->junction_count;
    bool ok = (w->round_count > 1 && count > 0) || gw_fail(err, GW_BAD_INPUT, "%s: needs two rounds", path);
    if (ok) w->requests = gw_arena_alloc(&w->arena, count, sizeof *w->requests, err);
    ok = w->requests != NULL;
    for (int i = 0; ok && i < count; i++) {
        json_t *round = json_array_get(rounds, i / w->junction_count);
        ok = add_decision(w, &w->requests[i], chat, json_array_get(round, i % w->junction_count), err);
    }
    if (ok) w->answer_tokens /= count;
    json_decref(rounds);
    return ok;
}

static bool write_tokens(const work *w, const char *path, gw_error *err) {
    json_t *prompts = json_array();
    for (int i = 0; i < w->round_count * w->junction_count; i++) {
        json_t *ids = json_array();
        for (int j = 0; j < w->requests[i].prompt_count; j++)
            ids = gw_json_append(ids, json_integer(w->requests[i].prompt[j]));
        prompts = gw_json_append(prompts, ids);
    }
    json_t *all = json_pack("{si si so}", "junctions", w->junction_count, "answer_tokens", w->answer_tokens,
                            "prompts", prompts);
    bool ok = gw_json_write(path, all, err);
    json_decref(all);
    return ok;
}

// The outcome, by which a peer shows that it ran the same model, is the first tokens' mean log-probability.
static bool time_rounds(const work *w, gw_lm *model, gw_error *err) {
    gw_sampling_def def = {.max_new_tokens = w->answer_tokens, .ignore_eos = true};
    gw_lm_sampler *sampler = gw_lm_sampler_create(model, err);
    bool ok = sampler != NULL;
    double start_s = 0, log_prob = 0;
    for (int round = 0; ok && round < w->round_count; round++) {
        if (round == 1) start_s = gw_clock_s();
        const gw_lm_request *requests = w->requests + (size_t)round * w->junction_count;
        const gw_lm_answer *answers = gw_lm_sample(sampler, &def, requests, w->junction_count, err);
        ok = answers != NULL;
        for (int i = 0; ok && i < w->junction_count; i++) log_prob += answers[i].log_probs[0];
    }
    if (ok) {
        printf("{\"precision\": \"%s\", \"answer_tokens\": %d, \"time_s\": %.4f, \"outcome\": %.4f}\n",
               gw_precision_names[gw_lm_precision(model)], w->answer_tokens,
               (gw_clock_s() - start_s) / (w->round_count - 1),
               log_prob / (w->round_count * w->junction_count));
    }
    gw_lm_sampler_free(sampler);
    return ok;
}

int main(int argc, char **argv) {
    if (argc != 5) {
        (void)fputs("usage: decisions MODEL THREADS ROUNDS.json TOKENS.json\n", stderr);
        return 2;
    }
    gw_error err;
    gw_hub_model found;
    gw_speaker_def def = gw_default_speaker_def();
    gw_speaker *speaker = gw_hub_resolve(&found, argv[1], gw_speaker_check_folder, NULL, &err)
                              ? gw_speaker_open(found.folder, &def, (int)strtol(argv[2], NULL, 10), &err)
                              : NULL;
    work w = {0};
    bool ok = speaker && read_work(&w, gw_speaker_chat(speaker), argv[3], &err) &&
              write_tokens(&w, argv[4], &err) && time_rounds(&w, gw_speaker_model(speaker), &err);
    if (!ok) (void)fprintf(stderr, "decisions: %s\n", err.message);
    gw_arena_free(&w.arena);
    gw_speaker_destroy(speaker);
    return !ok;
}
