#include "lm/pass.h"

#include <stdlib.h>
#include <string.h>

#include "lm/transformer.h"

// A pick is an answer token. The kernels want picks in the order of their rows, and callers in their own.
struct gw_lm_pass {
    gw_lm *model;
    gw_lm_transformer *transformer;
    gw_arena arena;  // the host arrays of the latest batch
    gw_lm_sequence *sequences;
    gw_lm_tree tree;
    int pick_count;
    int32_t *place;  // [pick_count] of each of the caller's picks, in the kernels' order
    float *numbers;  // [pick_count] in the kernels' order
    gw_buffer first_pick, tokens, log_probs, row_numbers;
    bool can_go_backward;
    uint64_t version;
};

gw_lm_pass *gw_lm_pass_create(gw_lm *model, gw_error *err) {
    gw_lm_pass *pass = gw_alloc(1, sizeof *pass, err);
    if (!pass) return NULL;
    *pass = (gw_lm_pass){.model = model, .transformer = gw_lm_transformer_create(model, err)};
    if (pass->transformer) return pass;
    free(pass);
    return NULL;
}

void gw_lm_pass_free(gw_lm_pass *pass) {
    if (!pass) return;
    gw_buffer_free(pass->model->backend, &pass->first_pick);
    gw_buffer_free(pass->model->backend, &pass->tokens);
    gw_buffer_free(pass->model->backend, &pass->log_probs);
    gw_buffer_free(pass->model->backend, &pass->row_numbers);
    gw_lm_transformer_free(pass->transformer);
    gw_arena_free(&pass->arena);
    free(pass);
}

static void forget_batch(gw_lm_pass *pass) {
    gw_arena_free(&pass->arena);
    pass->arena = (gw_arena){0};
    pass->pick_count = 0;
    pass->can_go_backward = false;
}

static bool check_examples(const gw_lm *model, const gw_lm_example *examples, int count, gw_error *err) {
    if (count < 1) return gw_fail(err, GW_BAD_USAGE, "a batch needs at least one example");
    int64_t token_count = 0;
    for (const gw_lm_example *e = examples; e < examples + count; e++) {
        if (!gw_lm_check_length(model, e->prompt_count, e->answer_count, err) ||
            !gw_lm_check_tokens(model, "prompt", e->prompt, e->prompt_count, err) ||
            !gw_lm_check_tokens(model, "answer", e->answer, e->answer_count, err)) {
            return false;
        }
        token_count += e->prompt_count + e->answer_count;
    }
    return token_count <= GW_LM_MAX_BATCH_TOKENS ||
           gw_fail(err, GW_BAD_INPUT, "a batch has over %d tokens; use a smaller one",
                   GW_LM_MAX_BATCH_TOKENS);
}

// An answer's last token is scored but never read, so it needs no row.
static gw_lm_sequence *join_examples(gw_lm_pass *pass, const gw_lm_example *examples, int count,
                                     gw_error *err) {
    gw_lm_sequence *sequences = gw_arena_alloc(&pass->arena, (size_t)count, sizeof *sequences, err);
    for (int i = 0; sequences && i < count; i++) {
        const gw_lm_example *e = &examples[i];
        int length = e->prompt_count + e->answer_count - 1;
        int32_t *tokens = gw_arena_alloc(&pass->arena, (size_t)length, sizeof *tokens, err);
        if (!tokens) return NULL;
        memcpy(tokens, e->prompt, (size_t)e->prompt_count * sizeof *tokens);
        memcpy(tokens + e->prompt_count, e->answer, (size_t)(e->answer_count - 1) * sizeof *tokens);
        sequences[i] =
            (gw_lm_sequence){.tokens = tokens, .length = length, .first_output = e->prompt_count - 1};
        pass->pick_count += e->answer_count;
    }
    return sequences;
}

// A counting sort of the picks by their output.
static bool place_picks(gw_lm_pass *pass, const gw_lm_tree *tree, const gw_lm_sequence *sequences,
                        const gw_lm_example *examples, int count, gw_error *err) {
    size_t picks = (size_t)pass->pick_count;
    size_t outputs = (size_t)tree->whole.output_count;
    int32_t *place = pass->place = gw_arena_alloc(&pass->arena, picks, sizeof *place, err);
    int32_t *tokens = gw_arena_alloc(&pass->arena, picks, sizeof *tokens, err);
    int32_t *first_pick = gw_arena_alloc(&pass->arena, outputs + 2, sizeof *first_pick, err);
    pass->numbers = gw_arena_alloc(&pass->arena, picks, sizeof *pass->numbers, err);
    if (pass->arena.failed) return false;
    for (int i = 0, pick = 0; i < count; pick += examples[i++].answer_count) {
        gw_lm_tree_outputs(tree, &sequences[i], place + pick);
    }
    for (size_t pick = 0; pick < picks; pick++) first_pick[place[pick] + 2]++;
    for (size_t output = 0; output < outputs; output++) first_pick[output + 2] += first_pick[output + 1];
    for (int i = 0, pick = 0; i < count; i++) {
        for (int j = 0; j < examples[i].answer_count; j++, pick++) {
            place[pick] = first_pick[place[pick] + 1]++;
            tokens[place[pick]] = examples[i].answer[j];
        }
    }
    gw_backend *be = pass->model->backend;
    return gw_buffer_upload(be, &pass->first_pick, first_pick, (outputs + 1) * sizeof *first_pick, err) &&
           gw_buffer_upload(be, &pass->tokens, tokens, picks * sizeof *tokens, err) &&
           gw_buffer_reserve(be, &pass->log_probs, picks * sizeof(float), err);
}

static gw_pick_args picks_of(const gw_lm_pass *pass) {
    return (gw_pick_args){
        .first_pick = pass->first_pick.data, .tokens = pass->tokens.data, .log_probs = pass->log_probs.data};
}

static bool score(gw_lm_pass *pass, const gw_lm_run *run, const gw_lm_example *examples, int count,
                  float *log_probs, gw_error *err) {
    forget_batch(pass);
    if (!check_examples(pass->model, examples, count, err)) return false;
    pass->sequences = join_examples(pass, examples, count, err);
    if (!pass->sequences || !gw_lm_tree_build(&pass->tree, pass->sequences, count, &pass->arena, err) ||
        !place_picks(pass, &pass->tree, pass->sequences, examples, count, err) ||
        !gw_lm_transformer_forward(pass->transformer, run, &pass->tree.whole, err)) {
        return false;
    }
    gw_backend *be = pass->model->backend;
    gw_lm_transformer_pick(pass->transformer, be->ops->log_probs, picks_of(pass));
    be->ops->download(be, pass->numbers, pass->log_probs.data, (size_t)pass->pick_count * sizeof(float));
    if (!gw_backend_check(be, err)) return false;
    for (int i = 0; i < pass->pick_count; i++) log_probs[i] = pass->numbers[pass->place[i]];
    return gw_lm_check_results(log_probs, pass->pick_count, err);
}

bool gw_lm_score(gw_lm_pass *pass, gw_lm_weights weights, const gw_lm_example *examples, int example_count,
                 float *log_probs, gw_error *err) {
    gw_lm_run run = {.reference = weights == GW_LM_REFERENCE};
    return score(pass, &run, examples, example_count, log_probs, err);
}

// `outputs` and `rows` are host copies of the transformer's states.
static void read_prompt_states(float *states, const gw_lm_tree *tree, const gw_lm_sequence *sequence,
                               const float *outputs, const float *rows, size_t width) {
    float *sum = memset(states + width, 0, width * sizeof *states);
    int row = 0, left = sequence->first_output + 1;
    for (const gw_span *span = tree->whole.spans + sequence->first_span; left > 0; span++) {
        for (int i = 0; i < span->count && left > 0; i++, left--) {
            row = span->first + i;
            for (size_t k = 0; k < width; k++) sum[k] += rows[(size_t)row * width + k];
        }
    }
    memcpy(states, outputs + (size_t)tree->outputs_before[row] * width, width * sizeof *states);
}

bool gw_lm_score_with_states(gw_lm_pass *pass, gw_lm_weights weights, const gw_lm_example *examples,
                             int example_count, float *log_probs, float *states, gw_error *err) {
    if (!gw_lm_score(pass, weights, examples, example_count, log_probs, err)) return false;
    size_t width = (size_t)pass->model->config.shape.width, row_bytes = width * sizeof(float);
    size_t output_count = (size_t)pass->tree.whole.output_count,
           row_count = (size_t)pass->tree.whole.row_count;
    float *outputs = gw_arena_alloc(&pass->arena, output_count, row_bytes, err);
    float *rows = gw_arena_alloc(&pass->arena, row_count, row_bytes, err);
    if (!outputs || !rows) return false;
    gw_backend *be = pass->model->backend;
    be->ops->download(be, outputs, gw_lm_transformer_output_states(pass->transformer),
                      output_count * row_bytes);
    be->ops->download(be, rows, gw_lm_transformer_row_states(pass->transformer), row_count * row_bytes);
    for (int i = 0; i < example_count; i++)
        read_prompt_states(states + (size_t)i * 2 * width, &pass->tree, &pass->sequences[i], outputs, rows,
                           width);
    return gw_backend_check(be, err);
}

static bool number_rows(gw_lm_pass *pass, const gw_lm_example *examples, int count, int part_count,
                        gw_error *err) {
    forget_batch(pass);
    if (!check_examples(pass->model, examples, count, err)) return false;
    gw_lm_tree whole, part;
    gw_lm_sequence *in_whole = join_examples(pass, examples, count, err),
                   *in_part = join_examples(pass, examples, part_count, err);
    if (!in_whole || !in_part || !gw_lm_tree_build(&whole, in_whole, count, &pass->arena, err) ||
        !gw_lm_tree_build(&part, in_part, part_count, &pass->arena, err)) {
        return false;
    }
    size_t number_count = (size_t)part.whole.row_count + (size_t)part.whole.output_count;
    int32_t *numbers = gw_arena_alloc(&pass->arena, number_count, sizeof *numbers, err);
    if (!numbers) return false;
    gw_lm_tree_locate(numbers, &part, in_part, &whole, in_whole, part_count);
    return gw_buffer_upload(pass->model->backend, &pass->row_numbers, numbers, number_count * sizeof *numbers,
                            err);
}

bool gw_lm_forward_part(gw_lm_pass *pass, const gw_lm_example *examples, int example_count, int part_count,
                        uint64_t dropout_seed, float *log_probs, gw_error *err) {
    gw_lm_run run = {.keep = true, .dropout_seed = dropout_seed};
    if (part_count < example_count && dropout_seed && gw_lm_has_lora(pass->model)) {
        if (!number_rows(pass, examples, example_count, part_count, err)) return false;
        run.row_numbers = &pass->row_numbers;
    }
    pass->version = pass->model->version;
    return pass->can_go_backward = score(pass, &run, examples, part_count, log_probs, err);
}

bool gw_lm_forward(gw_lm_pass *pass, const gw_lm_example *examples, int example_count, uint64_t dropout_seed,
                   float *log_probs, gw_error *err) {
    return gw_lm_forward_part(pass, examples, example_count, example_count, dropout_seed, log_probs, err);
}

bool gw_lm_backward(gw_lm_pass *pass, const float *log_prob_gradients, gw_error *err) {
    if (!pass->can_go_backward || pass->version != pass->model->version) {
        return gw_fail(err, GW_BAD_USAGE,
                       "a backward pass must follow its forward pass, on the same weights");
    }
    pass->can_go_backward = false;
    for (int i = 0; i < pass->pick_count; i++) pass->numbers[pass->place[i]] = log_prob_gradients[i];
    gw_backend *be = pass->model->backend;
    be->ops->upload(be, pass->log_probs.data, pass->numbers, (size_t)pass->pick_count * sizeof(float));
    return gw_lm_transformer_backward(pass->transformer, picks_of(pass), err);
}

bool gw_lm_next_logits(gw_lm_pass *pass, const int32_t *tokens, int token_count, float *logits,
                       gw_error *err) {
    forget_batch(pass);
    const int32_t any_token = 0;
    gw_lm_sequence sequence = {.tokens = tokens, .length = token_count, .first_output = token_count - 1};
    gw_lm_tree tree;
    if (!check_examples(pass->model, &(gw_lm_example){tokens, token_count, &any_token, 1}, 1, err) ||
        !gw_lm_tree_build(&tree, &sequence, 1, &pass->arena, err) ||
        !gw_lm_transformer_forward(pass->transformer, &(gw_lm_run){0}, &tree.whole, err)) {
        return false;
    }
    gw_backend *be = pass->model->backend;
    int count = pass->model->config.shape.vocab_size;
    be->ops->download(be, logits, gw_lm_transformer_first_logits(pass->transformer),
                      (size_t)count * sizeof *logits);
    return gw_backend_check(be, err) && gw_lm_check_results(logits, count, err);
}
