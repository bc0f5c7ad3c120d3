// The kernels for any processor, on the 128-bit vectors that SSE2 and NEON have.
#include "nn/cpu/prelude.h"

#define OPS gw_cpu_portable_ops
#define LANES 4
#define REGISTER_ROWS 4
#define ZIP_LOW 0, 4, 1, 5
#define ZIP_HIGH 2, 6, 3, 7
#define SWAP_HALVES 2, 3, 0, 1
#define EVEN_HALVES 0, 2, 4, 6, 8, 10, 12, 14

typedef float vec __attribute__((vector_size(16)));

static vec load_part(const float *from, int count) {
    vec value = {0};
    memcpy(&value, from, (size_t)count * sizeof(float));
    return value;
}

static void store_part(float *to, vec value, int count) {
    memcpy(to, &value, (size_t)count * sizeof(float));
}

INLINE vec add_products(vec sums, vec a, vec b) {
    return sums + a * b;
}

INLINE vec larger(vec a, vec b) {
    for (int i = 0; i < LANES; i++) b[i] = a[i] > b[i] ? a[i] : b[i];
    return b;
}

INLINE vec smaller(vec a, vec b) {
    for (int i = 0; i < LANES; i++) b[i] = a[i] < b[i] ? a[i] : b[i];
    return b;
}

#include "nn/cpu/kernels.h"
