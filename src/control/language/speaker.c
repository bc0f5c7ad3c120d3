#include "control/language/speaker.h"

#include <stdlib.h>

#include "base/random.h"
#include "control/language/explanation.h"
#include "control/language/prompt.h"
#include "lm/spread.h"

struct gw_speaker {
    gw_speaker_def def;
    gw_lm *model;
    gw_chat *chat;
    gw_lm_sampler *sampler;
    gw_ranks *ranks;
    gw_text text;
    gw_token_list prompts;  // those of the last call, end to end
    gw_arena arena;         // its requests, replies and their texts
};

const gw_setting gw_speaker_settings[] = {
    GW_CHOICE_SETTING(gw_speaker_def, device, gw_device_names),
    GW_CHOICE_SETTING(gw_speaker_def, precision, gw_precision_names),
    GW_INT_SETTING(gw_speaker_def, activation_mib, 0, 1000000),
    GW_INT_SETTING(gw_speaker_def, max_answer_tokens, 1, 8192),
    GW_REAL_SETTING(gw_speaker_def, temperature, 0, 10),
    GW_INT_SETTING(gw_speaker_def, top_k, 0, 1000000),
    {0},
};

gw_speaker_def gw_default_speaker_def(void) {
    return (gw_speaker_def){.precision = GW_PRECISION_AUTO, .max_answer_tokens = 96, .top_k = 50};
}

gw_compute_def gw_speaker_compute(const gw_speaker_def *def, int threads) {
    gw_compute_def compute = gw_default_compute_def();
    compute.device = def->device;
    compute.job = def->job;
    compute.precision = def->precision;
    compute.activation_mib = def->activation_mib;
    compute.thread_count = threads;
    return compute;
}

static bool check_vocabulary(const gw_speaker *speaker, gw_error *err) {
    int tokens = gw_chat_vocab_size(speaker->chat), rows = gw_lm_get_shape(speaker->model)->vocab_size;
    return tokens <= rows ||
           gw_fail(err, GW_BAD_INPUT, "tokenizer.json has %d tokens, but the model only %d", tokens, rows);
}

gw_speaker *gw_speaker_create(gw_lm *model, gw_chat *chat, const gw_speaker_def *def, gw_error *err) {
    gw_speaker *speaker = model && chat ? gw_alloc(1, sizeof *speaker, err) : NULL;
    if (!speaker) {
        gw_lm_free(model);
        gw_chat_free(chat);
        return NULL;
    }
    *speaker = (gw_speaker){.def = *def, .model = model, .chat = chat};
    if (check_vocabulary(speaker, err)) speaker->sampler = gw_lm_sampler_create(model, err);
    if (speaker->sampler) return speaker;
    gw_speaker_destroy(speaker);
    return NULL;
}

bool gw_speaker_check_folder(const char *folder, gw_error *err) {
    if (!gw_lm_check_config(folder, err)) return false;
    if (!gw_chat_is_in(folder)) return true;
    gw_chat *chat = gw_chat_open(folder, err);
    bool supported = chat != NULL;
    gw_chat_free(chat);
    return supported;
}

const char *gw_speaker_chat_folder(const gw_lm *model, const char *folder) {
    return gw_lm_has_lora(model) && !gw_chat_is_in(folder) ? gw_lm_base_folder(model) : folder;
}

gw_speaker *gw_speaker_open(const char *folder, const gw_speaker_def *def, int threads, gw_error *err) {
    gw_compute_def compute = gw_speaker_compute(def, threads);
    gw_lm *model = gw_lm_open(folder, &compute, err);
    gw_chat *chat = model ? gw_chat_open(gw_speaker_chat_folder(model, folder), err) : NULL;
    bool read = chat != NULL;
    gw_speaker *speaker = gw_speaker_create(model, chat, def, err);
    if (read && !speaker) gw_error_prefix(err, "%s", folder);
    return speaker;
}

bool gw_speaker_save(gw_speaker *speaker, const char *folder, gw_error *err) {
    return gw_lm_save(speaker->model, folder, err) && gw_chat_save(speaker->chat, folder, err);
}

void gw_speaker_destroy(gw_speaker *speaker) {
    if (!speaker) return;
    gw_lm_sampler_free(speaker->sampler);
    gw_lm_free(speaker->model);
    gw_chat_free(speaker->chat);
    gw_text_free(&speaker->text);
    gw_token_list_free(&speaker->prompts);
    gw_arena_free(&speaker->arena);
    free(speaker);
}

void gw_speaker_spread(gw_speaker *speaker, gw_ranks *ranks) {
    speaker->ranks = ranks;
}

gw_lm *gw_speaker_model(gw_speaker *speaker) {
    return speaker->model;
}

const gw_chat *gw_speaker_chat(const gw_speaker *speaker) {
    return speaker->chat;
}

bool gw_speaker_encode_prompt(gw_speaker *speaker, const gw_situation *situation, gw_token_list *tokens,
                              gw_error *err) {
    gw_text_clear(&speaker->text);
    gw_prompt_write(&speaker->text, situation);
    int first = tokens->count;
    if (!gw_text_check(&speaker->text, err) ||
        !gw_chat_encode_prompt(speaker->chat, gw_prompt_instructions(), speaker->text.bytes, tokens, err)) {
        return false;
    }
    int count = tokens->count - first, context = gw_lm_get_shape(speaker->model)->context_length;
    if (count + speaker->def.max_answer_tokens <= context) return true;
    return gw_fail(err, GW_BAD_INPUT,
                   "the prompt for a signal of %d phases is too long for the model: its %d tokens and an "
                   "answer of up to %d (lm.max_answer_tokens) exceed the context of %d",
                   situation->phase_count, count, speaker->def.max_answer_tokens, context);
}

// For when the list of prompts has stopped moving.
static void point_at_prompts(const gw_speaker *speaker, gw_lm_request *requests, int count) {
    for (int i = 0, first = 0; i < count; first += requests[i++].prompt_count)
        requests[i].prompt = speaker->prompts.ids + first;
}

static const gw_lm_answer *sample(gw_speaker *speaker, const gw_lm_request *requests, int count,
                                  double temperature, gw_error *err) {
    gw_sampling_def sampling = gw_default_sampling_def();
    sampling.temperature = temperature;
    sampling.top_k = speaker->def.top_k;
    sampling.max_new_tokens = speaker->def.max_answer_tokens;
    sampling.stop = gw_chat_stop_tokens(speaker->chat, &sampling.stop_count);
    return gw_lm_spread_sample(speaker->ranks, speaker->sampler, &sampling, requests, count, &speaker->arena,
                               err);
}

static const char *decode(gw_speaker *speaker, const gw_lm_answer *answer, gw_error *err) {
    char *text = gw_chat_decode(speaker->chat, answer->tokens, answer->token_count, err);
    const char *kept = text ? gw_arena_strdup(&speaker->arena, text, err) : NULL;
    free(text);
    return kept;
}

const gw_plain_reply *gw_speaker_ask_plain(gw_speaker *speaker, const char *instructions,
                                           const char *const *questions, int count, gw_error *err) {
    gw_arena_free(&speaker->arena);
    gw_plain_reply *replies = gw_arena_alloc(&speaker->arena, count, sizeof *replies, err);
    gw_lm_request *requests = gw_arena_alloc(&speaker->arena, count, sizeof *requests, err);
    if (!replies || !requests) return NULL;
    speaker->prompts.count = 0;
    for (int i = 0; i < count; i++) {
        int first = speaker->prompts.count;
        if (!gw_chat_encode_prompt(speaker->chat, instructions, questions[i], &speaker->prompts, err))
            return NULL;
        requests[i] = (gw_lm_request){.prompt_count = speaker->prompts.count - first, .answer_count = 1};
    }
    point_at_prompts(speaker, requests, count);
    const gw_lm_answer *answers = sample(speaker, requests, count, 0, err);
    if (!answers) return NULL;
    for (int i = 0; i < count; i++) {
        replies[i] = (gw_plain_reply){decode(speaker, &answers[i], err), requests[i].prompt_count,
                                      answers[i].token_count};
        if (!replies[i].text) return NULL;
    }
    return replies;
}

static gw_lm_request *make_requests(gw_speaker *speaker, const gw_questions *questions, gw_error *err) {
    gw_lm_request *requests = gw_arena_alloc(&speaker->arena, questions->count, sizeof *requests, err);
    if (!requests) return NULL;
    gw_token_list *prompts = &speaker->prompts;
    prompts->count = 0;
    for (int i = 0; i < questions->count; i++) {
        int first = prompts->count;
        if (!gw_speaker_encode_prompt(speaker, &questions->situations[i], prompts, err)) return NULL;
        requests[i] = (gw_lm_request){.prompt_count = prompts->count - first,
                                      .answer_count = questions->answers_each,
                                      .seed = gw_random_stream(questions->seed, i).state};
    }
    point_at_prompts(speaker, requests, questions->count);
    return requests;
}

static bool read_reply(gw_speaker *speaker, gw_reply *reply, const gw_situation *situation, gw_error *err) {
    reply->text = decode(speaker, &reply->answer, err);
    if (!reply->text) return false;
    reply->phase = gw_answer_phase(reply->text, situation->phase_count);
    reply->faithfulness = gw_explanation_check(reply->text, situation, &reply->claim);
    return true;
}

const gw_reply *gw_speaker_ask(gw_speaker *speaker, const gw_questions *questions, gw_error *err) {
    gw_arena_free(&speaker->arena);
    int reply_count = questions->count * questions->answers_each;
    gw_reply *replies = gw_arena_alloc(&speaker->arena, reply_count, sizeof *replies, err);
    const gw_lm_request *requests = replies ? make_requests(speaker, questions, err) : NULL;
    if (!requests) return NULL;
    const gw_lm_answer *answers = sample(speaker, requests, questions->count, questions->temperature, err);
    if (!answers) return NULL;

    for (int r = 0; r < reply_count; r++) {
        int i = r / questions->answers_each;
        replies[r] = (gw_reply){
            .prompt = requests[i].prompt, .prompt_count = requests[i].prompt_count, .answer = answers[r]};
        if (!read_reply(speaker, &replies[r], &questions->situations[i], err)) return NULL;
    }
    return replies;
}
