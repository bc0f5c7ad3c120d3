// The kernels for AVX-512.
#include "nn/cpu/prelude.h"

#ifdef __x86_64__
BEGIN_TARGET("avx512f,avx512bw,avx512dq,avx512vl,avx2,fma")
#if defined(__SANITIZE_ADDRESS__) && !defined(__clang__)
// GCC 15 would copy structs with aligned 64-byte stores to a sanitizer's stack frames, which are aligned
// to 32.
#pragma GCC target("prefer-vector-width=256")
#endif

#define OPS gw_cpu_avx512_ops
#define LANES 16
#define REGISTER_ROWS 8
#define ZIP_LOW 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23
#define ZIP_HIGH 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31
#define SWAP_HALVES 8, 9, 10, 11, 12, 13, 14, 15, 0, 1, 2, 3, 4, 5, 6, 7
#define HAS_BF16_INSTRUCTIONS

typedef float vec __attribute__((vector_size(64)));

INLINE vec load_part(const float *from, int count) {
    return _mm512_maskz_loadu_ps((__mmask16)((1U << count) - 1), from);
}

INLINE void store_part(float *to, vec value, int count) {
    _mm512_mask_storeu_ps(to, (__mmask16)((1U << count) - 1), value);
}

INLINE vec add_products(vec sums, vec a, vec b) {
    return _mm512_fmadd_ps(a, b, sums);
}

INLINE vec larger(vec a, vec b) {
    return _mm512_max_ps(a, b);
}

INLINE vec smaller(vec a, vec b) {
    return _mm512_min_ps(a, b);
}

// These two run only where the processor has bf16. They are in assembly so that the rest need not assume it.
INLINE vec to_pairs(vec first, vec second) {
    vec words;
    __asm__ volatile("vcvtne2ps2bf16 %1, %2, %0" : "=v"(words) : "v"(first), "v"(second));
    return words;
}

INLINE vec add_pair_products(vec sums, vec a, vec b) {
    __asm__ volatile("vdpbf16ps %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));
    return sums;
}

#include "nn/cpu/kernels.h"

END_TARGET
#endif
