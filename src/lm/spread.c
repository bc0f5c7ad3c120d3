#include "lm/spread.h"

#include <stdlib.h>
#include <string.h>

#include "lm/model_parts.h"

// ---- Sampling ----

typedef struct answer_sheet {
    gw_lm_answer *answers;
    gw_part own;
    gw_arena *arena;
} answer_sheet;

static void carry_answers(void *context, gw_parcel *parcel) {
    answer_sheet *sheet = context;
    gw_part part = sheet->own;
    GW_PARCEL_VALUE(parcel, part);
    for (gw_lm_answer *answer = sheet->answers + part.first; answer < sheet->answers + part.end; answer++) {
        GW_PARCEL_VALUE(parcel, answer->token_count);
        GW_PARCEL_VALUE(parcel, answer->finished);
        gw_parcel_array(parcel, (void *)&answer->tokens, answer->token_count, sizeof(int32_t), sheet->arena);
        gw_parcel_array(parcel, (void *)&answer->log_probs, answer->token_count, sizeof(float), sheet->arena);
    }
}

static int answers_before(const gw_lm_request *requests, int end) {
    int count = 0;
    for (int i = 0; i < end; i++) count += requests[i].answer_count;
    return count;
}

const gw_lm_answer *gw_lm_spread_sample(gw_ranks *ranks, gw_lm_sampler *sampler, const gw_sampling_def *def,
                                        const gw_lm_request *requests, int request_count, gw_arena *arena,
                                        gw_error *err) {
    gw_part part = gw_ranks_part(ranks, 0, request_count);
    const gw_lm_answer *own = gw_lm_sample(sampler, def, requests + part.first, part.end - part.first, err);
    if (!own || !ranks) return own;
    answer_sheet sheet = {gw_arena_alloc(arena, answers_before(requests, request_count), sizeof *own, err),
                          {answers_before(requests, part.first), answers_before(requests, part.end)},
                          arena};
    if (!sheet.answers) return NULL;
    memcpy(sheet.answers + sheet.own.first, own, (sheet.own.end - sheet.own.first) * sizeof *own);
    return gw_ranks_exchange(ranks, carry_answers, &sheet, err) ? sheet.answers : NULL;
}

// ---- Dividing a batch ----

typedef struct share {
    gw_lm_example *examples;  // [the batch's count] this rank's, then the others'
    int own_count;
    int *places,
        *first_tokens;  // [own_count] of each in the batch: among its examples, and its answers' tokens
    int token_count;    // in the whole batch's answers
    float *numbers;     // one for each of this rank's answer tokens
    gw_arena arena;
} share;

// Prompts are numbered as they first appear, and dealt in turn.
static int number_prompt(const int32_t **prompts, int *prompt_count, const int32_t *prompt) {
    for (int p = *prompt_count - 1; p >= 0; p--) {
        if (prompts[p] == prompt) return p;
    }
    prompts[*prompt_count] = prompt;
    return (*prompt_count)++;
}

static bool take_share(share *own, const gw_lm_spread_batch *batch, gw_error *err) {
    *own = (share){0};
    const int32_t **prompts =
        (const int32_t **)gw_arena_alloc(&own->arena, batch->count, sizeof(void *), err);
    own->examples = gw_arena_alloc(&own->arena, batch->count, sizeof *own->examples, err);
    own->places = gw_arena_alloc(&own->arena, batch->count, sizeof(int), err);
    own->first_tokens = gw_arena_alloc(&own->arena, batch->count, sizeof(int), err);
    if (own->arena.failed) return false;
    for (int i = 0, prompt_count = 0, others = batch->count; i < batch->count; i++) {
        const gw_lm_example *example = &batch->examples[i];
        if (number_prompt(prompts, &prompt_count, example->prompt) % batch->ranks->count ==
            batch->ranks->rank) {
            own->places[own->own_count] = i;
            own->first_tokens[own->own_count] = own->token_count;
            own->examples[own->own_count++] = *example;
        } else {
            own->examples[--others] = *example;
        }
        own->token_count += example->answer_count;
    }
    own->numbers = gw_arena_alloc(&own->arena, own->token_count, sizeof(float), err);
    return own->numbers != NULL;
}

// Each number is 0 on all ranks but one, so the sums are exact.
static void gather_log_probs(float *log_probs, const share *own, gw_ranks *ranks) {
    memset(log_probs, 0, own->token_count * sizeof *log_probs);
    for (int i = 0, t = 0; i < own->own_count; t += own->examples[i++].answer_count)
        memcpy(log_probs + own->first_tokens[i], own->numbers + t,
               own->examples[i].answer_count * sizeof(float));
    gw_ranks_sum_floats(ranks, log_probs, own->token_count);
}

// `states` starts with those of this rank's examples.
static void gather_states(float *states, const share *own, const gw_lm_spread_batch *batch) {
    size_t width = 2 * (size_t)gw_lm_get_shape(batch->model)->width;
    for (int place = batch->count - 1, i = own->own_count - 1; place >= 0; place--) {
        if (i >= 0 && own->places[i] == place) {
            memmove(states + place * width, states + i-- * width, width * sizeof *states);
        } else {
            memset(states + place * width, 0, width * sizeof *states);
        }
    }
    gw_ranks_sum_floats(batch->ranks, states, batch->count * width);
}

// ---- Passes ----

static bool score(gw_lm_pass *pass, gw_lm_weights weights, const gw_lm_example *examples, int count,
                  float *log_probs, float *states, gw_error *err) {
    return states ? gw_lm_score_with_states(pass, weights, examples, count, log_probs, states, err)
                  : gw_lm_score(pass, weights, examples, count, log_probs, err);
}

bool gw_lm_spread_score(const gw_lm_spread_batch *batch, gw_lm_weights weights, float *log_probs,
                        float *states, gw_error *err) {
    if (!batch->ranks)
        return score(batch->pass, weights, batch->examples, batch->count, log_probs, states, err);
    share own;
    bool ok = take_share(&own, batch, err) &&
              (own.own_count == 0 ||
               score(batch->pass, weights, own.examples, own.own_count, own.numbers, states, err));
    if (ok) gather_log_probs(log_probs, &own, batch->ranks);
    if (ok && states) gather_states(states, &own, batch);
    gw_arena_free(&own.arena);
    return ok;
}

bool gw_lm_spread_forward(const gw_lm_spread_batch *batch, uint64_t dropout_seed, float *log_probs,
                          gw_error *err) {
    if (!batch->ranks)
        return gw_lm_forward(batch->pass, batch->examples, batch->count, dropout_seed, log_probs, err);
    share own;
    bool ok = take_share(&own, batch, err) &&
              (own.own_count == 0 || gw_lm_forward_part(batch->pass, own.examples, batch->count,
                                                        own.own_count, dropout_seed, own.numbers, err));
    if (ok) gather_log_probs(log_probs, &own, batch->ranks);
    gw_arena_free(&own.arena);
    return ok;
}

// Through the host, some at a time, since they may lie on a GPU.
static bool sum_gradients(gw_ranks *ranks, gw_lm *model, gw_error *err) {
    const size_t most = 1 << 22;
    gw_lm_values *trainable = gw_lm_trainable(model);
    gw_backend *be = model->backend;
    size_t length = trainable->layout->length;
    float *host = gw_alloc(length < most ? length : most, sizeof *host, err);
    if (!host) return false;
    for (size_t at = 0; at < length; at += most) {
        size_t count = length - at < most ? length - at : most;
        be->ops->download(be, host, trainable->gradients + at, count * sizeof *host);
        gw_ranks_sum_floats(ranks, host, count);
        be->ops->upload(be, trainable->gradients + at, host, count * sizeof *host);
    }
    free(host);
    return gw_backend_check(be, err);
}

bool gw_lm_spread_backward(const gw_lm_spread_batch *batch, const float *log_prob_gradients, gw_error *err) {
    if (!batch->ranks) return gw_lm_backward(batch->pass, log_prob_gradients, err);
    share own;
    bool ok = take_share(&own, batch, err);
    for (int i = 0, t = 0; ok && i < own.own_count; t += own.examples[i++].answer_count) {
        memcpy(own.numbers + t, log_prob_gradients + own.first_tokens[i],
               own.examples[i].answer_count * sizeof(float));
    }
    ok = ok && (own.own_count == 0 || gw_lm_backward(batch->pass, own.numbers, err));
    gw_arena_free(&own.arena);
    return ok && sum_gradients(batch->ranks, batch->model, err);
}
