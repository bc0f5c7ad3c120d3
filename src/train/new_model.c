#include "train/new_model.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "control/language/explanation.h"
#include "control/language/prompt.h"

enum {
    CONTEXT_TOKENS = 2048,         // room for the 64 phases that a signal may have
    PLAIN_NUMBER = GW_FACT_COUNT,  // in place of a fact: a number as answers give it
    SIZE_FEATURES = 3,             // for each fact, at the start of its numbers' embeddings
};

// Six times the usual size, so that a token still stands out once the layers have added to it.
static const float EMBEDDING_GAIN = 6;
static const double NUMBER_AMPLITUDE = 0.16;

// Most of a head's width then hardly turns over a prompt, and is free to match labels.
static const double ROPE_THETA = 1e6;

// Whether a number, after the name of a fact or plain, is one token. No signal has the others.
static bool is_number_token(int fact, int number) {
    if (fact == GW_FILL) return number >= 50 && number <= 100 && number % 10 == 0;
    if (fact == GW_NEXT_S) return number <= gw_window_s(GW_IN_10_S);
    if (fact == GW_GREEN_LANES) return number < GW_EXACT_BELOW;
    bool few = fact >= GW_IN_5_S && fact <= GW_IN_30_S;
    return number == gw_stated(number) && (!few || number <= 4 * gw_window_s(fact));
}

static double write_number(gw_text *text, int fact, int number) {
    if (!is_number_token(fact, number)) return -1;
    if (fact == PLAIN_NUMBER) {
        gw_text_add(text, " ");
        gw_stated_write(text, number);
    } else {
        gw_prompt_write_fact(text, fact, number);
    }
    return fact == GW_WAIT_S || fact == GW_FILL ? number / 10.0 : number;
}

static void write_sample(gw_text *text, const void *context) {
    (void)context;
    gw_phase_facts phases[GW_MAX_PHASES] = {{{[GW_IN_10_S] = 10, [GW_QUEUED] = 1}, .through = true}};
    gw_situation situation = {.phase_count = GW_MAX_PHASES, .phases = phases};
    for (; situation.green_phase < 2; situation.green_phase++) gw_prompt_write_whole(text, &situation);
    for (int i = 0; i < 2 * GW_MAX_PHASES * GW_CAUSE_COUNT; i++) {
        int turn = i / GW_CAUSE_COUNT, phase = turn / 2;
        situation.green_phase = turn % 2 ? phase : GW_NONE;
        gw_claim claim = {phase, phase, i % GW_CAUSE_COUNT, turn % GW_LOSS_COUNT, GW_IN_10_S};
        gw_answer_write(text, &situation, &claim);
        gw_text_add(text, "\n");
    }
}

static const gw_vocabulary phase_words = {write_sample, NULL, PLAIN_NUMBER + 1, GW_MOST_STATED, write_number};

static gw_chat *learn_chat(const gw_vocabulary *words, gw_error *err) {
    gw_text text = {0};
    words->write_sample(&text, words->context);
    for (int kind = 0; kind < words->kind_count; kind++) {
        for (int number = 0; number <= words->most_number; number++)
            (void)words->write_number(&text, kind, number);
    }
    gw_chat *chat = gw_text_check(&text, err) ? gw_chat_create(text.bytes, err) : NULL;
    gw_text_free(&text);
    return chat;
}

// A number's embedding starts with its size, in places that depend on its fact, so that a head can gather a
// whole line. The second half holds waves of its value, slow to fast, which are the same after any name: near
// numbers start alike, and quoting one is a plain copy, however rare it is.
static void number_embedding(float *row, int width, int fact, int number, double size) {
    const double slowest = 0.02, fastest = 3;
    int half = width / 2;
    for (int i = 0; i < half; i++) {
        row[i] = 0;
        double frequency = slowest * pow(fastest / slowest, (double)(i - i % 2) / half);
        row[half + i] =
            (float)(NUMBER_AMPLITUDE * (i % 2 ? cos(frequency * number) : sin(frequency * number)));
    }
    double features[SIZE_FEATURES] = {2, log1p(size), 4 * tanh(size / 20)};
    for (int i = 0; i < SIZE_FEATURES; i++)
        row[(fact * SIZE_FEATURES + i) % half] = (float)(1.5 * NUMBER_AMPLITUDE * features[i]);
}

static bool seed_embeddings(gw_lm *model, const gw_chat *chat, const gw_vocabulary *words, gw_error *err) {
    int width = gw_lm_get_shape(model)->width;
    float *row = gw_alloc(width, sizeof *row, err);
    gw_token_list tokens = {0};
    gw_text text = {0};
    bool ok = row != NULL;
    for (int token = 0; ok && token < gw_chat_vocab_size(chat); token++) {
        ok = gw_lm_get_embeddings(model, token, 1, row, err);
        for (int i = 0; i < width; i++) row[i] *= EMBEDDING_GAIN;
        ok = ok && gw_lm_set_embeddings(model, token, 1, row, err);
    }
    for (int fact = 0; ok && fact < words->kind_count; fact++) {
        for (int number = 0; ok && number <= words->most_number; number++) {
            gw_text_clear(&text);
            double size = words->write_number(&text, fact, number);
            if (size < 0) continue;
            number_embedding(row, width, fact, number, size);
            ok = gw_text_check(&text, err) &&
                 gw_tokenizer_encode(gw_chat_tokenizer(chat), text.bytes, text.length, &tokens, err) &&
                 gw_lm_set_embeddings(model, tokens.ids[tokens.count - 1], 1, row, err);
        }
    }
    gw_text_free(&text);
    gw_token_list_free(&tokens);
    free(row);
    return ok;
}

gw_speaker *gw_new_model(const gw_learner_def *def, const gw_learner_source *source, gw_error *err) {
    const gw_vocabulary *words = source->vocabulary ? source->vocabulary : &phase_words;
    gw_chat *chat = learn_chat(words, err);
    if (!chat) return NULL;
    gw_lm_shape shape = gw_default_lm_shape();
    shape.vocab_size = gw_chat_vocab_size(chat);
    shape.context_length = CONTEXT_TOKENS;
    shape.layer_count = def->layers;
    shape.width = def->width;
    shape.mlp_width = def->mlp_width;
    shape.head_count = shape.kv_head_count = def->heads;
    shape.head_width = 0;
    shape.rope_theta = ROPE_THETA;
    const int32_t *stops = gw_chat_stop_tokens(chat, &shape.eos_count);
    memcpy(shape.eos, stops, shape.eos_count * sizeof *stops);

    gw_compute_def compute = gw_speaker_compute(&source->speaker, source->threads);
    gw_lm *model = gw_lm_create(&shape, source->seed, &compute, err);
    if (!model) gw_error_prefix(err, "the \"learner\" settings");
    gw_speaker *speaker = gw_speaker_create(model, chat, &source->speaker, err);
    if (!speaker || seed_embeddings(model, chat, words, err)) return speaker;
    gw_speaker_destroy(speaker);
    return NULL;
}
