#include "train/new_model.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "control/language/explanation.h"
#include "control/language/prompt.h"

enum {
    NUMBER_TOKENS = 200,  // 0 to 199 are one token each; larger numbers are spelled in pieces
    NUMBER_BYTES = 8,
    MAX_VOCABULARY = 1024,
    CONTEXT_TOKENS = 4096,  // room for the 64 phases that a signal may have
};

// One text for each sample: its prompt and every explanation that could answer it.
static const char **write_samples(const gw_learner_source *source, gw_arena *arena, gw_error *err) {
    const char **texts = gw_arena_alloc(arena, source->sample_count, sizeof *texts, err);
    gw_text text = {0};
    for (int i = 0; texts && i < source->sample_count; i++) {
        const gw_situation *situation = &source->samples[i];
        gw_text_clear(&text);
        gw_text_add(&text, "system\nuser\nassistant\n");  // the chat format's own words
        gw_prompt_write_whole(&text, situation);
        for (int p = 0; p < situation->signal->phase_count; p++) {
            if (gw_can_explain(situation, p)) gw_explanation_write(&text, situation, p);
            gw_text_add(&text, "\n");
        }
        texts[i] = gw_text_check(&text, err) ? gw_arena_strdup(arena, text.bytes, err) : NULL;
        if (!texts[i]) texts = NULL;
    }
    gw_text_free(&text);
    return texts;
}

static gw_chat *learn_chat(const gw_learner_source *source, gw_error *err) {
    char numbers[NUMBER_TOKENS][NUMBER_BYTES];
    const char *pieces[NUMBER_TOKENS + 2] = {GW_SIGNAL_OPEN, GW_SIGNAL_CLOSE};
    for (int n = 0; n < NUMBER_TOKENS; n++) {
        (void)snprintf(numbers[n], NUMBER_BYTES, " %d", n);
        pieces[n + 2] = numbers[n];
    }
    gw_arena arena = {0};
    gw_tokenizer_def def = gw_default_tokenizer_def();
    def.texts = write_samples(source, &arena, err);
    def.text_count = source->sample_count;
    def.whole_pieces = pieces;
    def.whole_piece_count = GW_COUNT(pieces);
    def.max_vocab_size = MAX_VOCABULARY;
    gw_chat *chat = def.texts ? gw_chat_create(&def, err) : NULL;
    gw_arena_free(&arena);
    return chat;
}

// A number's embedding starts as waves of its value, slow to fast. Near numbers then start alike, so what is
// learned about common counts carries over to rare ones, while the fast waves still tell 41 from 42.
static void number_embedding(float *row, int width, int number) {
    const double slowest = 1.0 / NUMBER_TOKENS, fastest = 3, amplitude = 0.04;
    for (int i = 0; i < width; i++) {
        double frequency = slowest * pow(fastest / slowest, (double)(i - i % 2) / width);
        row[i] = (float)(amplitude * (i % 2 ? cos(frequency * number) : sin(frequency * number)));
    }
}

static bool seed_numbers(gw_lm *model, const gw_chat *chat, gw_error *err) {
    int width = gw_lm_get_shape(model)->width;
    float *row = gw_alloc(width, sizeof *row, err);
    gw_token_list tokens = {0};
    bool ok = row != NULL;
    for (int n = 0; ok && n < NUMBER_TOKENS; n++) {
        char text[NUMBER_BYTES];
        int length = snprintf(text, sizeof text, " %d", n);
        number_embedding(row, width, n);
        ok = gw_tokenizer_encode(gw_chat_tokenizer(chat), text, length, &tokens, err) &&
             gw_lm_set_embeddings(model, tokens.ids[tokens.count - 1], 1, row, err);
    }
    gw_token_list_free(&tokens);
    free(row);
    return ok;
}

gw_speaker *gw_new_model(const gw_learner_def *def, const gw_learner_source *source, gw_error *err) {
    gw_chat *chat = learn_chat(source, err);
    if (!chat) return NULL;
    gw_lm_shape shape = gw_default_lm_shape();
    shape.vocab_size = gw_chat_vocab_size(chat);
    shape.context_length = CONTEXT_TOKENS;
    shape.layer_count = def->layers;
    shape.width = def->width;
    shape.mlp_width = def->mlp_width;
    shape.head_count = shape.kv_head_count = def->heads;
    shape.head_width = 0;
    const int32_t *stops = gw_chat_stop_tokens(chat, &shape.eos_count);
    memcpy(shape.eos, stops, shape.eos_count * sizeof *stops);

    gw_compute_def compute = gw_speaker_compute(&source->speaker, source->threads);
    gw_lm *model = gw_lm_create(&shape, source->seed, &compute, err);
    if (!model) gw_error_prefix(err, "the \"learner\" settings");
    gw_speaker *speaker = gw_speaker_create(model, chat, &source->speaker, err);
    if (!speaker || seed_numbers(model, chat, err)) return speaker;
    gw_speaker_destroy(speaker);
    return NULL;
}
