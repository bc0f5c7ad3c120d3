// A model's tokenizer together with its chat format: messages in, tokens out, and back.
// A gw_chat never changes once made, so threads may share one.
#ifndef GW_LM_CHAT_H
#define GW_LM_CHAT_H

#include "lm/tokenizer.h"

typedef struct gw_chat gw_chat;

// Reads a Hugging Face folder: tokenizer.json, and the chat template in chat_template.jinja or
// tokenizer_config.json. An unknown template is refused. A base model with no template gets the
// format whose special tokens it has.
gw_chat *gw_chat_open(const char *folder, gw_error *err);

// Whether the folder has tokenizer.json or tokenizer_config.json. An adapter's may have neither.
bool gw_chat_is_in(const char *folder);

// Learns a tokenizer for a new model from a sample text. The format is ChatML with no default system prompt.
gw_chat *gw_chat_create(const char *sample, gw_error *err);

// Writes tokenizer.json and tokenizer_config.json into a folder that exists, for gw_chat_open and
// for AutoTokenizer in transformers.
bool gw_chat_save(const gw_chat *chat, const char *folder, gw_error *err);
void gw_chat_free(gw_chat *chat);

const gw_tokenizer *gw_chat_tokenizer(const gw_chat *chat);
int gw_chat_vocab_size(const gw_chat *chat);

// "chatml", "qwen3", "llama3" or "llama3.1".
const char *gw_chat_format_name(const gw_chat *chat);

// The tokens that end an answer, *count of them. The first is the end-of-turn token.
const int32_t *gw_chat_stop_tokens(const gw_chat *chat, int *count);

// Appends a conversation of one question, up to where the answer starts. With `system` NULL, the
// template's default system prompt is used, if it has one.
bool gw_chat_encode_prompt(const gw_chat *chat, const char *system, const char *user, gw_token_list *tokens,
                           gw_error *err);

// Appends an answer and the end-of-turn token: what the model should say after a prompt.
bool gw_chat_encode_answer(const gw_chat *chat, const char *answer, gw_token_list *tokens, gw_error *err);

// The text of sampled ids, for the caller to free; always valid UTF-8, without special tokens.
char *gw_chat_decode(const gw_chat *chat, const int32_t *ids, int count, gw_error *err);

#endif
