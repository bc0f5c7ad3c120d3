// The kernels for AVX2.
#include "nn/cpu/prelude.h"

#ifdef __x86_64__
BEGIN_TARGET("avx2,fma")

#define OPS gw_cpu_avx2_ops
#define LANES 8
#define REGISTER_ROWS 4
#define ZIP_LOW 0, 8, 1, 9, 2, 10, 3, 11
#define ZIP_HIGH 4, 12, 5, 13, 6, 14, 7, 15
#define SWAP_HALVES 4, 5, 6, 7, 0, 1, 2, 3
#define EVEN_HALVES 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30

typedef float vec __attribute__((vector_size(32)));

INLINE __m256i first_lanes(int count) {
    return _mm256_cmpgt_epi32(_mm256_set1_epi32(count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}

INLINE vec load_part(const float *from, int count) {
    return _mm256_maskload_ps(from, first_lanes(count));
}

INLINE void store_part(float *to, vec value, int count) {
    _mm256_maskstore_ps(to, first_lanes(count), value);
}

INLINE vec add_products(vec sums, vec a, vec b) {
    return _mm256_fmadd_ps(a, b, sums);
}

INLINE vec larger(vec a, vec b) {
    return _mm256_max_ps(a, b);
}

INLINE vec smaller(vec a, vec b) {
    return _mm256_min_ps(a, b);
}

#include "nn/cpu/kernels.h"

END_TARGET
#endif
