// The greenwise half of lm_agreement.py.
//
//     lm_agreement MODEL FOLDER
//
// Reads FOLDER/conversations.json. Trains a LoRA adapter, all the weights, and a new small model for a few
// steps each, and saves each to a subfolder with what greenwise computes from it.
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/json.h"
#include "base/memory.h"
#include "lm/chat.h"
#include "lm/hub.h"
#include "lm/optimizer.h"
#include "lm/pass.h"

enum { MAX_EXAMPLES = 8, MAX_PICKS = 1024, STEPS = 2 };
typedef enum kind { ADAPTER, FULL, NEW, KIND_COUNT } kind;

typedef struct job {
    gw_hub_model base;
    const char *folder;
    gw_token_list tokens[MAX_EXAMPLES];
    gw_lm_example examples[MAX_EXAMPLES];
    int count, pick_count, vocab_size;
    float log_probs[MAX_PICKS], mean_loss_gradients[MAX_PICKS];
} job;

static bool add_example(job *j, const gw_chat *chat, json_t *conversation, gw_error *err) {
    const char *user;
    const char *answer;
    if (j->count == MAX_EXAMPLES || json_unpack(conversation, "[ss]", &user, &answer) != 0) {
        return gw_fail(err, GW_BAD_INPUT, "give up to %d pairs of question and answer", MAX_EXAMPLES);
    }
    gw_token_list *tokens = &j->tokens[j->count];
    if (!gw_chat_encode_prompt(chat, NULL, user, tokens, err)) return false;
    int prompt_count = tokens->count;
    if (!gw_chat_encode_answer(chat, answer, tokens, err)) return false;
    int answer_count = tokens->count - prompt_count;
    j->examples[j->count++] =
        (gw_lm_example){tokens->ids, prompt_count, tokens->ids + prompt_count, answer_count};
    j->pick_count += answer_count;
    return j->pick_count <= MAX_PICKS || gw_fail(err, GW_BAD_INPUT, "the answers are too long");
}

static bool read_examples(job *j, gw_error *err) {
    gw_path path;
    gw_chat *chat = gw_chat_open(j->base.folder, err);
    json_t *conversations = chat && gw_path_join(&path, j->folder, "conversations.json", err)
                                ? gw_json_read(path.text, 1 << 20, err)
                                : NULL;
    json_t *all = json_array();
    bool ok = conversations != NULL;
    for (size_t i = 0; ok && i < json_array_size(conversations); i++) {
        ok = add_example(j, chat, json_array_get(conversations, i), err);
        for (int k = 0; ok && k < j->tokens[i].count; k++)
            json_array_append_new(all, json_integer(j->tokens[i].ids[k]));
    }
    for (int i = 0; ok && i < j->pick_count; i++) j->mean_loss_gradients[i] = -1.0F / (float)j->pick_count;
    if (ok) j->vocab_size = gw_chat_vocab_size(chat);
    ok = ok && gw_path_join(&path, j->folder, "tokens.json", err) && gw_json_write(path.text, all, err);
    json_decref(all);
    json_decref(conversations);
    gw_chat_free(chat);
    return ok;
}

static bool add_gradients(job *j, gw_lm_pass *pass, gw_error *err) {
    return gw_lm_forward(pass, j->examples, j->count, 0, j->log_probs, err) &&
           gw_lm_backward(pass, j->mean_loss_gradients, err);
}

// Writes <folder>/<precision>.safetensors and <precision>-gradients.safetensors.
static bool write_results(job *j, gw_lm *model, gw_lm_pass *pass, const char *folder, gw_error *err) {
    const char *precision = gw_precision_names[gw_lm_precision(model)];
    int vocab_size = gw_lm_get_shape(model)->vocab_size;
    float *logits = gw_alloc((size_t)vocab_size, sizeof *logits, err);
    const gw_tensor tensors[] = {{"logits", GW_SHAPE1(vocab_size), logits},
                                 {"log_probs", GW_SHAPE1(j->pick_count), j->log_probs}};
    gw_path path;
    bool ok =
        logits && gw_lm_next_logits(pass, j->examples[0].prompt, j->examples[0].prompt_count, logits, err) &&
        add_gradients(j, pass, err) && gw_path_format(&path, err, "%s/%s.safetensors", folder, precision) &&
        gw_safetensors_write(path.text, tensors, GW_COUNT(tensors), NULL, 0, err) &&
        gw_path_format(&path, err, "%s/%s-gradients.safetensors", folder, precision) &&
        gw_lm_save_gradients(model, path.text, err);
    free(logits);
    return ok;
}

// Takes over the model, which may be NULL from a failure. With steps, it is trained and saved first.
static bool use_model(job *j, gw_lm *model, int step_count, double learning_rate, const char *folder,
                      gw_error *err) {
    gw_adamw_def def = gw_default_adamw_def();
    gw_lm_pass *pass = model ? gw_lm_pass_create(model, err) : NULL;
    gw_lm_optimizer *optimizer = pass ? gw_lm_optimizer_create(model, &def, err) : NULL;
    bool ok = optimizer != NULL;
    for (int step = 0; ok && step < step_count; step++) {
        ok = add_gradients(j, pass, err) && gw_lm_optimizer_step(optimizer, learning_rate, NULL, err);
    }
    ok = ok && (step_count == 0 || gw_lm_save(model, folder, err)) &&
         write_results(j, model, pass, folder, err);
    gw_lm_optimizer_free(optimizer);
    gw_lm_pass_free(pass);
    gw_lm_free(model);
    return ok;
}

static gw_lm *make_model(const job *j, kind which, gw_error *err) {
    gw_compute_def exact = {.thread_count = 1, .precision = GW_PRECISION_F32};
    gw_lm_shape shape = gw_default_lm_shape();
    shape.vocab_size = j->vocab_size;
    if (which == NEW) return gw_lm_create(&shape, 1, &exact, err);
    gw_lm *model = gw_lm_open(j->base.folder, &exact, err);
    gw_lora_def lora = gw_default_lora_def();
    if (!model || which == FULL || gw_lm_add_lora(model, &lora, err)) return model;
    gw_lm_free(model);
    return NULL;
}

static bool run(job *j, gw_error *err) {
    static const char *const NAMES[KIND_COUNT] = {"adapter", "full", "new"};
    static const double LEARNING_RATES[KIND_COUNT] = {5e-4, 1e-5, 1e-3};
    gw_compute_def fastest = {.thread_count = 1};
    for (kind which = ADAPTER; which < KIND_COUNT; which++) {
        gw_path folder;
        if (!gw_path_join(&folder, j->folder, NAMES[which], err) ||
            !use_model(j, make_model(j, which, err), STEPS, LEARNING_RATES[which], folder.text, err) ||
            (which == ADAPTER &&
             !use_model(j, gw_lm_open(folder.text, &fastest, err), 0, 0, folder.text, err))) {
            return false;
        }
    }
    return true;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        (void)fputs("usage: lm_agreement MODEL FOLDER\n", stderr);
        return 2;
    }
    job j = {.folder = argv[2]};
    gw_error err;
    bool ok = gw_hub_resolve(&j.base, argv[1], NULL, NULL, &err) && read_examples(&j, &err) && run(&j, &err);
    if (!ok) (void)fprintf(stderr, "lm_agreement: %s\n", err.message);
    for (int i = 0; i < MAX_EXAMPLES; i++) gw_token_list_free(&j.tokens[i]);
    return !ok;
}
