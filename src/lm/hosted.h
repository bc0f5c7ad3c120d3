// A model behind an OpenAI-compatible chat endpoint: vLLM, Ollama, llama.cpp, OpenAI or Gemini.
// Nothing that it returns holds the key, or the user, password or query of the URL.
#ifndef GW_LM_HOSTED_H
#define GW_LM_HOSTED_H

#include <stdint.h>

#include "base/settings.h"

#define GW_HOSTED_PREFIX "llm:"
#define GW_HOSTED_SECTION "hosted"
// Its own variable, so that a key set for another program is never sent to whatever URL is given here.
#define GW_HOSTED_KEY_VARIABLE "GREENWISE_LLM_KEY"

typedef struct gw_hosted_def {
    char model[256];   // empty for the server's own
    double timeout_s;  // for a whole batch, waits and retries included
    int max_attempts, concurrency;
    int max_answer_tokens, max_reply_kib;
    double temperature;
    bool reasoning;  // sends max_completion_tokens and no temperature, as OpenAI's reasoning models ask
    bool allow_plain_http;  // lets a key or password go unencrypted to another machine
} gw_hosted_def;

gw_hosted_def gw_default_hosted_def(void);
extern const gw_setting gw_hosted_settings[];

// One thread at a time uses it.
typedef struct gw_hosted gw_hosted;

// `url` is the server's, the API's (".../v1") or the endpoint's own. Nothing is sent yet.
gw_hosted *gw_hosted_open(const char *url, const gw_hosted_def *def, gw_error *err);
void gw_hosted_close(gw_hosted *hosted);  // NULL is fine

// The endpoint, fit to be shown and recorded.
const char *gw_hosted_address(const gw_hosted *hosted);

// Both texts are valid UTF-8 from the server, so they may hold control characters.
typedef struct gw_hosted_reply {
    const char *text;                      // NULL if there is no answer
    const char *failure;                   // then why; with an answer, NULL unless it was cut short
    int64_t prompt_tokens, answer_tokens;  // as the server counts them, else 0
} gw_hosted_reply;

// Asks questions[count] at once, each under the same instructions. A request that fails is a reply without
// text, not an error. The replies last until the next call.
const gw_hosted_reply *gw_hosted_ask(gw_hosted *hosted, const char *instructions,
                                     const char *const *questions, int count, gw_error *err);

#endif
