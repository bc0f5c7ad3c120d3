// The body of narrow.c's matrix product, included once for each width of register, because compilers keep
// a vector in registers only when its type has the register's own size. Define LANES (floats in a
// register), HEIGHT (rows summed at once) and TARGET before including it.
typedef float WITH_LANES(floats) __attribute__((vector_size(LANES * sizeof(float)), may_alias));
typedef int32_t WITH_LANES(mask) __attribute__((vector_size(LANES * sizeof(float))));

TARGET INLINE void WITH_LANES(multiply_tile)(const product *p, int first, int height) {
    typedef WITH_LANES(floats) floats;
    typedef WITH_LANES(mask) mask;
    enum { PARTS = WIDTH / LANES };
    floats sum[HEIGHT * PARTS];
#pragma GCC unroll 16
    for (int i = 0; i < height * PARTS; i++) {
        sum[i] = ((const floats *)&p->start[(first + i / PARTS) * p->start_step])[i % PARTS];
    }
    const float *a = p->a + first * p->a_row_step;
    for (int k = 0; k < p->depth; k++, a += p->a_depth_step) {
#pragma GCC unroll 16
        for (int i = 0; i < height * PARTS; i++) {
            sum[i] += a[i / PARTS * p->a_row_step] * ((const floats *)&p->b[k])[i % PARTS];
        }
    }
    floats *c = (floats *)&p->c[first];
    int32_t cleared_if_negative = p->relu ? -1 : 0;
#pragma GCC unroll 16
    for (int i = 0; i < height * PARTS; i++) {
        c[i] = (floats)((mask)sum[i] & ~((sum[i] < 0) & cleared_if_negative));
    }
}

TARGET static void WITH_LANES(multiply)(product p) {
    int m = 0;
    for (; m + HEIGHT <= p.rows; m += HEIGHT) WITH_LANES(multiply_tile)(&p, m, HEIGHT);
    for (; m < p.rows; m++) WITH_LANES(multiply_tile)(&p, m, 1);
}

#undef LANES
#undef HEIGHT
#undef TARGET
