// A language model with its tokenizer, asked about situations. Controllers and trainers both ask through
// this, so a model meets the same tokens in training and at work.
#ifndef GW_CONTROL_LANGUAGE_SPEAKER_H
#define GW_CONTROL_LANGUAGE_SPEAKER_H

#include "base/ranks.h"
#include "base/settings.h"
#include "control/language/cause.h"
#include "episode/controller.h"
#include "lm/chat.h"
#include "lm/sampler.h"

typedef struct gw_speaker_def {
    gw_device device;
    gw_compute_job job;  // no setting: a trainer fills it in
    gw_precision precision;
    int activation_mib;  // see gw_compute_def
    int max_answer_tokens;
    double temperature;  // when it runs signals; 0 takes the likeliest token
    int top_k;           // whenever it samples; 0 keeps every token
} gw_speaker_def;

gw_speaker_def gw_default_speaker_def(void);
extern const gw_setting gw_speaker_settings[];  // the "lm" section of a config

gw_compute_def gw_speaker_compute(const gw_speaker_def *def, int threads);

typedef struct gw_speaker gw_speaker;

// Takes over `model` and `chat`, even if it fails. Either may be NULL from a call that has filled `err`.
gw_speaker *gw_speaker_create(gw_lm *model, gw_chat *chat, const gw_speaker_def *def, gw_error *err);

// Refuses an unsupported config, tokenizer or chat template, without the weights. It is a gw_hub_check.
bool gw_speaker_check_folder(const char *folder, gw_error *err);

// Where the tokenizer of the model opened from `folder` is. An adapter with none of its own uses its base's.
const char *gw_speaker_chat_folder(const gw_lm *model, const char *folder);

// Opens a Hugging Face model or adapter folder.
gw_speaker *gw_speaker_open(const char *folder, const gw_speaker_def *def, int threads, gw_error *err);
bool gw_speaker_save(gw_speaker *speaker, const char *folder, gw_error *err);
void gw_speaker_destroy(gw_speaker *speaker);

// From now on, every rank must ask the same questions, and each answers a part of them.
void gw_speaker_spread(gw_speaker *speaker, gw_ranks *ranks);

gw_lm *gw_speaker_model(gw_speaker *speaker);
const gw_chat *gw_speaker_chat(const gw_speaker *speaker);

// Appends the prompt's tokens. Fails if they leave no room for an answer in the model's context.
bool gw_speaker_encode_prompt(gw_speaker *speaker, const gw_situation *situation, gw_token_list *tokens,
                              gw_error *err);

typedef struct gw_reply {
    const int32_t *prompt;  // [prompt_count]
    int prompt_count;
    int phase;  // GW_NONE if it names no valid phase
    gw_lm_answer answer;
    const char *text;
    gw_faithfulness faithfulness;
    gw_claim claim;  // what it says, if it is faithful
} gw_reply;

// The most situations worth asking about at once, which bounds the model's cache in a large city.
enum { GW_SPEAKER_BATCH = 64 };

typedef struct gw_questions {
    const gw_situation *situations;  // [count]
    int count;
    int answers_each;
    double temperature;
    uint64_t seed;
} gw_questions;

typedef struct gw_plain_reply {
    const char *text;
    int prompt_tokens, answer_tokens;
} gw_plain_reply;

// For prompts that are not about a signal's phases: the likeliest answer to each of questions[count], under
// the same instructions. The replies last until the next call.
const gw_plain_reply *gw_speaker_ask_plain(gw_speaker *speaker, const char *instructions,
                                           const char *const *questions, int count, gw_error *err);

// Samples freely, with no grammar. Returns [count * answers_each] replies, situation after situation,
// which last until the next call.
const gw_reply *gw_speaker_ask(gw_speaker *speaker, const gw_questions *questions, gw_error *err);

#endif
