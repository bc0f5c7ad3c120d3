// Token sequences merged into a prefix tree, so that a start which several share is run once.
//
// Sorted, each sequence shares a start with the one before and adds the rest as new rows. So every sequence
// is a few spans of rows, and its new rows are one block of attention.
#ifndef GW_LM_TREE_H
#define GW_LM_TREE_H

#include "base/memory.h"
#include "nn/backend.h"

enum { GW_LM_MAX_BATCH_TOKENS = 1 << 26 };

typedef struct gw_lm_sequence {
    const int32_t *tokens;
    int length;
    int first_output;  // logits are wanted from this position to the end
    // Set by gw_lm_tree_build:
    int first_span, span_count;
} gw_lm_sequence;

// The rows that go through the model in one call. The last layer computes only the output rows.
typedef struct gw_lm_batch {
    int row_count, output_count, block_count, span_count, inherited_count;
    bool decoding;                        // every block is one row, and every row an output
    int32_t *tokens, *positions, *slots;  // [row_count]
    int32_t *output_rows;                 // [output_count]
    gw_attention_block *blocks;           // [block_count]
    gw_attention_block *last_blocks;      // [block_count] for the last layer
    gw_span *spans;                       // [span_count]
} gw_lm_batch;

typedef struct gw_lm_tree {
    gw_lm_batch whole;        // each row's slot is its own number
    int32_t *outputs_before;  // [row_count + 1] so also the place of an output row among the outputs
} gw_lm_tree;

// Room for a batch of up to these sizes, other than its spans.
bool gw_lm_batch_reserve(gw_lm_batch *batch, int row_count, int block_count, gw_arena *arena, gw_error *err);

bool gw_lm_tree_build(gw_lm_tree *tree, gw_lm_sequence *sequences, int sequence_count, gw_arena *arena,
                      gw_error *err);

// outputs[length - first_output]: which output holds the logits at each wanted position of a sequence.
void gw_lm_tree_outputs(const gw_lm_tree *tree, const gw_lm_sequence *sequence, int32_t *outputs);

// For a `part` built from the first `count` sequences of `whole`: numbers[row_count + output_count] gets the
// place in `whole` of each of its rows, and then of each of its outputs.
void gw_lm_tree_locate(int32_t *numbers, const gw_lm_tree *part, const gw_lm_sequence *in_part,
                       const gw_lm_tree *whole, const gw_lm_sequence *in_whole, int count);

// Rows [first_row, end_row) as a batch, for running with the earlier rows in a key-value cache.
void gw_lm_tree_window(gw_lm_batch *window, const gw_lm_tree *tree, int first_row, int end_row);

// How many tokens two lists start with in common.
int gw_lm_shared_start(const int32_t *a, int a_length, const int32_t *b, int b_length);

#endif
