#include "lm/tree.h"

#include <stdlib.h>

#include "base/least.h"

int gw_lm_shared_start(const int32_t *a, int a_length, const int32_t *b, int b_length) {
    int shared = 0;
    while (shared < a_length && shared < b_length && a[shared] == b[shared]) shared++;
    return shared;
}

static int by_tokens(const void *left, const void *right) {
    const gw_lm_sequence *a = *(gw_lm_sequence *const *)left;
    const gw_lm_sequence *b = *(gw_lm_sequence *const *)right;
    int shared = gw_lm_shared_start(a->tokens, a->length, b->tokens, b->length);
    if (shared == a->length || shared == b->length) return a->length - b->length;
    return a->tokens[shared] - b->tokens[shared];
}

bool gw_lm_batch_reserve(gw_lm_batch *batch, int row_count, int block_count, gw_arena *arena, gw_error *err) {
    size_t rows = (size_t)row_count;
    *batch = (gw_lm_batch){
        .tokens = gw_arena_alloc(arena, rows, sizeof(int32_t), err),
        .positions = gw_arena_alloc(arena, rows, sizeof(int32_t), err),
        .slots = gw_arena_alloc(arena, rows, sizeof(int32_t), err),
        .output_rows = gw_arena_alloc(arena, rows, sizeof(int32_t), err),
        .blocks = gw_arena_alloc(arena, (size_t)block_count, sizeof(gw_attention_block), err),
        .last_blocks = gw_arena_alloc(arena, (size_t)block_count, sizeof(gw_attention_block), err),
    };
    return !arena->failed;
}

static void add_sequence(gw_lm_batch *batch, gw_lm_sequence *sequence, const gw_lm_sequence *previous) {
    int shared = gw_lm_shared_start(sequence->tokens, sequence->length, previous->tokens, previous->length);
    sequence->first_span = batch->span_count;
    for (int left = shared, i = previous->first_span; left > 0; left -= batch->spans[i++].count) {
        batch->spans[batch->span_count++] =
            (gw_span){batch->spans[i].first, gw_least(left, batch->spans[i].count)};
    }
    int added = sequence->length - shared;
    if (added > 0) batch->spans[batch->span_count++] = (gw_span){batch->row_count, added};
    sequence->span_count = batch->span_count - sequence->first_span;
    if (added == 0) return;
    batch->blocks[batch->block_count++] = (gw_attention_block){.first_span = sequence->first_span,
                                                               .span_count = sequence->span_count,
                                                               .key_count = sequence->length,
                                                               .query_row = batch->row_count,
                                                               .query_count = added,
                                                               .output_row = batch->row_count,
                                                               .inherited_before = batch->inherited_count};
    batch->inherited_count += shared;
    for (int position = shared; position < sequence->length; position++) {
        int row = batch->row_count++;
        batch->tokens[row] = sequence->tokens[position];
        batch->positions[row] = position;
        batch->slots[row] = row;
    }
}

// rows[length - first_output]
static void wanted_rows(const gw_lm_batch *batch, const gw_lm_sequence *sequence, int32_t *rows) {
    int skip = sequence->first_output;
    for (int i = 0; i < sequence->span_count; i++) {
        gw_span span = batch->spans[sequence->first_span + i];
        int skipped = gw_least(skip, span.count);
        for (int row = span.first + skipped; row < span.first + span.count; row++) *rows++ = row;
        skip -= skipped;
    }
}

// A block's outputs run from its first wanted row to its end. `is_wanted` may be tree->outputs_before.
static void choose_outputs(gw_lm_tree *tree, const int32_t *is_wanted) {
    gw_lm_batch *batch = &tree->whole;
    for (int i = 0; i < batch->block_count; i++) {
        gw_attention_block last = batch->blocks[i];
        int end = last.query_row + last.query_count;
        while (last.query_row < end && !is_wanted[last.query_row]) last.query_row++;
        last.query_count = end - last.query_row;
        last.output_row = batch->output_count;
        batch->last_blocks[i] = last;
        for (int row = batch->blocks[i].query_row; row < end; row++) {
            tree->outputs_before[row] = batch->output_count;
            if (row >= last.query_row) batch->output_rows[batch->output_count++] = row;
        }
    }
    tree->outputs_before[batch->row_count] = batch->output_count;
}

bool gw_lm_tree_build(gw_lm_tree *tree, gw_lm_sequence *sequences, int sequence_count, gw_arena *arena,
                      gw_error *err) {
    size_t token_count = 0;
    for (int i = 0; i < sequence_count; i++) token_count += (size_t)sequences[i].length;
    gw_lm_batch *batch = &tree->whole;
    if (!gw_lm_batch_reserve(batch, (int)token_count, sequence_count, arena, err)) return false;
    batch->spans = gw_arena_alloc(arena, token_count, sizeof *batch->spans, err);
    tree->outputs_before = gw_arena_alloc(arena, token_count + 1, sizeof *tree->outputs_before, err);
    int32_t *rows = gw_arena_alloc(arena, token_count, sizeof *rows, err);
    gw_lm_sequence **sorted =
        (gw_lm_sequence **)gw_arena_alloc(arena, (size_t)sequence_count, sizeof(void *), err);
    if (arena->failed) return false;

    for (int i = 0; i < sequence_count; i++) sorted[i] = &sequences[i];
    qsort((void *)sorted, (size_t)sequence_count, sizeof(void *), by_tokens);
    const gw_lm_sequence nothing = {0};
    int32_t *is_wanted = tree->outputs_before;
    for (int i = 0; i < sequence_count; i++) {
        add_sequence(batch, sorted[i], i > 0 ? sorted[i - 1] : &nothing);
        wanted_rows(batch, sorted[i], rows);
        for (int j = 0; j < sorted[i]->length - sorted[i]->first_output; j++) is_wanted[rows[j]] = true;
    }
    choose_outputs(tree, is_wanted);
    return true;
}

void gw_lm_tree_outputs(const gw_lm_tree *tree, const gw_lm_sequence *sequence, int32_t *outputs) {
    wanted_rows(&tree->whole, sequence, outputs);
    for (int i = 0; i < sequence->length - sequence->first_output; i++)
        outputs[i] = tree->outputs_before[outputs[i]];
}

void gw_lm_tree_locate(int32_t *numbers, const gw_lm_tree *part, const gw_lm_sequence *in_part,
                       const gw_lm_tree *whole, const gw_lm_sequence *in_whole, int count) {
    for (int i = 0; i < count; i++) {
        const gw_span *own = part->whole.spans + in_part[i].first_span,
                      *other = whole->whole.spans + in_whole[i].first_span;
        for (int left = in_part[i].length, a = 0, b = 0; left > 0; left--, a++, b++) {
            if (a == own->count) own++, a = 0;
            if (b == other->count) other++, b = 0;
            numbers[own->first + a] = other->first + b;
        }
    }
    for (int i = 0; i < part->whole.output_count; i++)
        numbers[part->whole.row_count + i] = whole->outputs_before[numbers[part->whole.output_rows[i]]];
}

static gw_attention_block clip(gw_attention_block block, int first_row, int end_row, int first_output) {
    int end = block.query_row + block.query_count;
    int cut_after = end - gw_least(end, end_row);
    int cut_before = first_row - gw_least(first_row, block.query_row);
    block.key_count -= cut_after;
    block.query_count -= gw_least(block.query_count, cut_before + cut_after);
    block.query_row += cut_before - first_row;
    block.output_row += cut_before - first_output;
    return block;
}

void gw_lm_tree_window(gw_lm_batch *window, const gw_lm_tree *tree, int first_row, int end_row) {
    const gw_lm_batch *whole = &tree->whole;
    int first_output = tree->outputs_before[first_row];
    window->row_count = end_row - first_row;
    window->output_count = tree->outputs_before[end_row] - first_output;
    window->tokens = whole->tokens + first_row;
    window->positions = whole->positions + first_row;
    window->slots = whole->slots + first_row;
    window->spans = whole->spans;
    window->span_count = whole->span_count;
    for (int i = 0; i < window->output_count; i++) {
        window->output_rows[i] = whole->output_rows[first_output + i] - first_row;
    }
    window->block_count = 0;
    for (int i = 0; i < whole->block_count; i++) {
        gw_attention_block block = clip(whole->blocks[i], first_row, end_row, first_row);
        if (block.query_count == 0) continue;
        window->blocks[window->block_count] = block;
        window->last_blocks[window->block_count++] =
            clip(whole->last_blocks[i], first_row, end_row, first_output);
    }
}
