// The CPU's kernels, written once over a vector type. Each instruction set's file includes this after
// defining:
//   OPS                    the name of its table
//   vec, LANES             its vector of floats
//   REGISTER_ROWS          how many pairs of vectors it can keep as running sums
//   ZIP_LOW, ZIP_HIGH      the shuffles that interleave the low and the high halves of two vectors
//   SWAP_HALVES            the shuffle that exchanges the halves of one
//   EVEN_HALVES            the shuffle that takes every other 16-bit element of two vectors, unless it
//                          HAS_BF16_INSTRUCTIONS, and defines to_pairs and add_pair_products with them
//   load_part, store_part  for fewer than LANES floats
//   add_products           fused if the set can, which a compiler may avoid in a lone chain of sums
//   larger, smaller        which give their second argument if either is a NaN
#ifndef GW_NN_CPU_KERNELS_H
#define GW_NN_CPU_KERNELS_H

#include "nn/cpu/attention.h"
#include "nn/cpu/logits.h"
#include "nn/cpu/matmul.h"
#include "nn/cpu/rows.h"

const gw_backend_ops OPS = {
    .close = gw_cpu_close,
    .alloc = gw_cpu_alloc,
    .release = gw_cpu_release,
    .upload = gw_cpu_copy,
    .download = gw_cpu_copy,
    .copy = gw_cpu_copy,
    .zero = gw_cpu_zero,
    .packed_bytes = packed_bytes,
    .pack = pack,
    .matmul = matmul,
    .gather = gather,
    .scatter_add = scatter_add,
    .add_bias = add_bias,
    .add_bias_backward = add_bias_backward,
    .dropout = dropout,
    .rms_norm = rms_norm,
    .rms_norm_backward = rms_norm_backward,
    .swiglu = swiglu,
    .swiglu_backward = swiglu_backward,
    .rope = rope,
    .remember = remember,
    .attention = attention,
    .attention_backward = attention_backward,
    .log_probs = log_probs,
    .log_probs_backward = log_probs_backward,
    .sample = sample,
    .sum_of_squares = gw_cpu_sum_of_squares,
    .adamw = gw_cpu_adamw,
};

#endif
