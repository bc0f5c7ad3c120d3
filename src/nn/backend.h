// The table of kernels that networks are written against.
//
// Every pointer in a kernel's arguments is device memory: only the backend may read or write it. Matrices
// are row-major f32, and strides count floats. Kernels do not report failure one by one. The backend
// remembers the first, for gw_backend_check.
#ifndef GW_NN_BACKEND_H
#define GW_NN_BACKEND_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "nn/adamw.h"
#include "nn/compute.h"

typedef struct gw_backend gw_backend;

typedef struct gw_matrix {
    const float *values;
    int stride;
    bool transposed;  // stored as [columns, rows]
} gw_matrix;

// c[rows, columns] = scale * a[rows, depth] b[depth, columns]
typedef struct gw_matmul_args {
    float *c;
    int c_stride;
    bool add;  // to c, instead of setting it
    float scale;
    gw_matrix a, b;
    const void *packed_b;    // from `pack`, in place of b; a is then not transposed
    bool packed_transposed;  // it was b's transpose that was packed
    int rows, columns, depth;
} gw_matmul_args;

enum { GW_MAX_PRODUCTS = 3 };

// Turns an element's number, counted from its row's random start, into the hash that decides its dropout. It
// is a macro so that it takes vectors too.
#define GW_DROPOUT_MIX(hash)                                                                                 \
    ((hash) = ((hash) ^ (hash) >> 16) * 0x85ebca6bU, (hash) = ((hash) ^ (hash) >> 13) * 0xc2b2ae35U)

// Each row holds `groups` vectors of `width`, and each becomes y = weight * x / rms(x). y may be x.
typedef struct gw_norm_args {
    int rows, groups, width, stride;
    float epsilon;
    const float *x, *weight;
    float *y;     // forward
    float *copy;  // forward: gets x, unless NULL
    // Backward sets dx, which may be dy, or adds to it. It adds to d_weight unless that is NULL.
    const float *dy;
    float *dx, *d_weight;
    bool add;
} gw_norm_args;

// Rotates the first head_count heads of each row in place, pairing element i with i + head_width / 2.
typedef struct gw_rope_args {
    float *x;
    int rows, stride, head_count, head_width;
    const int32_t *positions;  // [rows]
    const float *table;        // [position, head_width]: cosines, then sines
    bool inverse;              // the backward pass
} gw_rope_args;

// Keys and values: slot s of head h starts at s * slot_stride + h * head_stride.
typedef struct gw_key_values {
    float *keys, *values;
    size_t slot_stride, head_stride;
} gw_key_values;

typedef struct gw_span {
    int32_t first, count;
} gw_span;

// A run of consecutive tokens. It sees the first key_count slots of its spans, of which the last query_count
// are the queries' own, under a causal mask. The slots of the last span belong to this block alone, and those
// of the others are inherited from earlier blocks.
typedef struct gw_attention_block {
    int32_t first_span, span_count, key_count;
    int32_t query_row, query_count, output_row;
    int32_t inherited_before;  // the inherited slots of all earlier blocks, added up
} gw_attention_block;

typedef struct gw_attention_args {
    int head_count, kv_head_count, head_width;
    int rows;
    const float *qkv;  // [rows, (head_count + 2 * kv_head_count) * head_width]
    gw_key_values memory;
    const int32_t *slots;  // [rows] where `remember` puts the key and value of each row
    const gw_span *spans;
    const gw_attention_block *blocks;
    int block_count;
    int most_queries;     // in any block
    int inherited_count;  // over all blocks, for the backward pass
    bool decoding;        // every block has one query
    float *output;        // [output rows, head_count * head_width]; the backward pass reads its gradient here
    float *d_qkv;         // set by the backward pass, for which slots are the rows of qkv
} gw_attention_args;

// Each row of logits has a list of picks: those from first_pick[row] up to first_pick[row + 1].
typedef struct gw_pick_args {
    float *logits;  // [rows, vocab_size]
    int rows, vocab_size;
    const int32_t *first_pick;  // [rows + 1]
    int32_t *tokens;            // [picks]
    float *log_probs;           // [picks]; the backward pass reads their gradients here
    // For sampling:
    const float *uniforms;  // [picks, 2] in [0, 1)
    float temperature;
    int top_k;
} gw_pick_args;

typedef struct gw_backend_ops {
    void (*close)(gw_backend *be);
    void (*finish)(gw_backend *be);  // waits for the kernels, where they run in the background; or NULL
    void *(*alloc)(gw_backend *be, size_t bytes);  // not zeroed; NULL if there is no room
    void (*release)(gw_backend *be, void *memory);
    void (*upload)(gw_backend *be, void *to, const void *host, size_t bytes);
    void (*download)(gw_backend *be, void *host, const void *from, size_t bytes);
    void (*copy)(gw_backend *be, void *to, const void *from, size_t bytes);
    void (*zero)(gw_backend *be, void *memory, size_t bytes);

    // Lays b[depth, columns] out once for many products, in the backend's precision.
    size_t (*packed_bytes)(const gw_backend *be, int depth, int columns);
    void (*pack)(gw_backend *be, void *packed, gw_matrix b, int depth, int columns);
    // Up to GW_MAX_PRODUCTS, which may run together: none reads or writes what another writes.
    void (*matmul)(gw_backend *be, const gw_matmul_args *products, int count);

    // y[i] = table[index[i]], and table[index[i]] += x[i] wherever index[i] is not `skipped`.
    void (*gather)(gw_backend *be, float *y, const float *table, const int32_t *index, int rows, int width);
    void (*scatter_add)(gw_backend *be, float *table, const float *x, const int32_t *index, int32_t skipped,
                        int rows, int width);
    // y[i] += bias, and d_bias += the sum of dy[i].
    void (*add_bias)(gw_backend *be, float *y, const float *bias, int rows, int width);
    void (*add_bias_backward)(gw_backend *be, float *d_bias, const float *dy, int rows, int width);
    // Sets y to x with a share `rate` zeroed and the rest scaled up, or adds that to y. It is its own
    // backward. Row i has the mask of row numbers[i], unless `numbers` is NULL.
    void (*dropout)(gw_backend *be, float *y, const float *x, int rows, int width, float rate, uint64_t seed,
                    const int32_t *numbers, bool add);
    void (*rms_norm)(gw_backend *be, const gw_norm_args *args);
    void (*rms_norm_backward)(gw_backend *be, const gw_norm_args *args);
    // y[rows, width] = silu(gate) * up, from gate_up[rows, 2 * width]. Backward sets d_gate_up, which may be
    // gate_up.
    void (*swiglu)(gw_backend *be, float *y, const float *gate_up, int rows, int width);
    void (*swiglu_backward)(gw_backend *be, float *d_gate_up, const float *dy, const float *gate_up, int rows,
                            int width);
    void (*rope)(gw_backend *be, const gw_rope_args *args);

    void (*remember)(gw_backend *be, const gw_attention_args *args);
    void (*attention)(gw_backend *be, const gw_attention_args *args);
    void (*attention_backward)(gw_backend *be, const gw_attention_args *args);

    // Sets the log_probs of the given tokens. Backward replaces the logits by their gradients.
    void (*log_probs)(gw_backend *be, const gw_pick_args *args);
    void (*log_probs_backward)(gw_backend *be, const gw_pick_args *args);
    // Sets the tokens, and their log_probs before temperature and top-k.
    void (*sample)(gw_backend *be, const gw_pick_args *args);

    double (*sum_of_squares)(gw_backend *be, const float *values, size_t count);
    void (*adamw)(gw_backend *be, const gw_adamw *adamw, const gw_adamw_update *update);
} gw_backend_ops;

enum { GW_DEVICE_NAME_BYTES = 64 };

struct gw_backend {
    const gw_backend_ops *ops;
    char name[GW_DEVICE_NAME_BYTES];
    gw_precision precision;  // never GW_PRECISION_AUTO
    int row_tile;            // rows are best run in multiples of this
    bool exact_tiles;        // leaving out leading tiles changes no bit of the other rows' results
    int head_width_step, most_head_width;  // that attention takes; 0 if it takes any
    size_t free_bytes, peak_bytes;  // on a GPU: when it was opened, and the most in use since by any program
    gw_error failure;               // the first since the last gw_backend_check
};

// A GPU is first compared with the CPU, in a fraction of a second, and refused if they differ.
gw_backend *gw_backend_open(const gw_compute_def *def, gw_error *err);
gw_backend *gw_backend_open_unchecked(const gw_compute_def *def, gw_error *err);
// False if a kernel has failed since the last check.
bool gw_backend_check(gw_backend *be, gw_error *err);
// Zeroed device memory, to be given back with ops->release.
void *gw_backend_alloc(gw_backend *be, size_t bytes, gw_error *err);

// Device memory that is reused from call to call. A zeroed struct is empty.
typedef struct gw_buffer {
    void *data;
    size_t bytes;
} gw_buffer;

// Makes room for `bytes`. A buffer that has to grow loses its contents.
bool gw_buffer_reserve(gw_backend *be, gw_buffer *buffer, size_t bytes, gw_error *err);
bool gw_buffer_upload(gw_backend *be, gw_buffer *buffer, const void *host, size_t bytes, gw_error *err);
void gw_buffer_free(gw_backend *be, gw_buffer *buffer);

#endif
