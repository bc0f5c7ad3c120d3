// Arithmetic on the vector type that kernels.h describes.
#ifndef GW_NN_CPU_VECTOR_H
#define GW_NN_CPU_VECTOR_H

typedef float unaligned_vec __attribute__((vector_size(sizeof(vec)), aligned(sizeof(float))));
typedef int32_t ivec __attribute__((vector_size(sizeof(vec))));
typedef uint32_t uvec __attribute__((vector_size(sizeof(vec))));

INLINE int least(int a, int b) {
    return a < b ? a : b;
}

INLINE int most(int a, int b) {
    return a > b ? a : b;
}

INLINE int pieces(int count, int size) {
    return (count + size - 1) / size;
}

INLINE int round_up(int count, int size) {
    return pieces(count, size) * size;
}

// The offset of a row, in a type wide enough for any matrix.
INLINE size_t at(int row, int stride) {
    return (size_t)row * (size_t)stride;
}

INLINE vec splat(float value) {
    return value - (vec){0};
}

INLINE ivec lane_numbers(void) {
    ivec numbers = {0};
    UNROLLED for (int i = 0; i < LANES; i++) numbers[i] = i;
    return numbers;
}

INLINE vec load(const float *from) {
    return *(const unaligned_vec *)from;
}

INLINE void store(float *to, vec value) {
    *(unaligned_vec *)to = value;
}

enum { LINE_BYTES = 64 };

// Starts a line of memory on its way to the second-level cache.
INLINE void fetch(const void *line) {
    __builtin_prefetch(line, 0, 2);
}

// `left` floats remain in the row. Lanes past them read as zero and are not written.
INLINE vec load_within(const float *from, int left) {
    return __builtin_expect(left >= LANES, 1) ? load(from) : load_part(from, most(left, 0));
}

INLINE void store_within(float *to, vec value, int left) {
    if (__builtin_expect(left >= LANES, 1)) {
        store(to, value);
    } else {
        store_part(to, value, most(left, 0));
    }
}

// A packed word is two bf16, or an f32. Its bits are kept as they are.
INLINE vec splat_word(const float *word) {
    uint32_t bits;
    memcpy(&bits, word, sizeof bits);
    return (vec)(bits + (uvec){0});
}

// Rounds to the nearest bf16, which is left in the high half of each lane.
INLINE uvec round_to_bf16(vec value) {
    uvec bits = (uvec)value;
    return bits + 0x7fff + (bits >> 16 & 1);
}

#ifndef HAS_BF16_INSTRUCTIONS
// Rounds two vectors into one of words, each of two neighbours.
INLINE vec to_pairs(vec first, vec second) {
    typedef uint16_t halves __attribute__((vector_size(sizeof(vec))));
    return (vec)__builtin_shufflevector((halves)(round_to_bf16(first) >> 16),
                                        (halves)(round_to_bf16(second) >> 16), EVEN_HALVES);
}

INLINE vec add_pair_products(vec sums, vec a, vec b) {
    sums += (vec)((uvec)a & 0xffff0000) * (vec)((uvec)b & 0xffff0000);
    return sums + (vec)((uvec)a << 16) * (vec)((uvec)b << 16);
}
#endif

INLINE vec choose(ivec mask, vec yes, vec no) {
    return (vec)((mask & (ivec)yes) | (~mask & (ivec)no));
}

INLINE vec zip_low(vec a, vec b) {
    return __builtin_shufflevector(a, b, ZIP_LOW);
}

INLINE vec zip_high(vec a, vec b) {
    return __builtin_shufflevector(a, b, ZIP_HIGH);
}

INLINE float sum_of_lanes(vec value) {
    UNROLLED for (int n = LANES; n > 1; n /= 2) value = zip_low(value, value) + zip_high(value, value);
    return value[0];
}

INLINE float largest_lane(vec value) {
    UNROLLED for (int n = LANES; n > 1; n /= 2) value = larger(zip_low(value, value), zip_high(value, value));
    return value[0];
}

// Lane i of the result is the sum of the lanes of rows[i]. It overwrites the rows.
INLINE vec sums_of_lanes(vec rows[LANES]) {
    UNROLLED for (int n = LANES / 2; n > 0; n /= 2) {
        UNROLLED for (int i = 0; i < n; i++) {
            rows[i] = zip_low(rows[i], rows[i + n]) + zip_high(rows[i], rows[i + n]);
        }
    }
    return rows[0];
}

INLINE void transpose(vec rows[LANES]) {
    UNROLLED for (int n = LANES; n > 1; n /= 2) {
        vec zipped[LANES];
        UNROLLED for (size_t i = 0; i < LANES / 2; i++) {
            zipped[2 * i] = zip_low(rows[i], rows[i + LANES / 2]);
            zipped[2 * i + 1] = zip_high(rows[i], rows[i + LANES / 2]);
        }
        UNROLLED for (int i = 0; i < LANES; i++) rows[i] = zipped[i];
    }
}

// e^x for x up to 80, to about a millionth. It is 0 below -64, which keeps slow subnormal numbers out of
// later products, and it passes a NaN on.
INLINE vec exponential(vec x) {
    const float log2_e = 1.44269504F;
    const float shift = 0x1.8p23F + 127;  // adding it leaves the biased power of two in the low bits
    vec shifted = x * log2_e + shift;
    vec r = x * log2_e - (shifted - shift);
    vec series = (((r * 0.00132647271F + 0.00967151286F) * r + 0.0555073375F) * r + 0.240222421F) * r +
                 0.693146978F;  // minimax for 2^r
    return (vec)((ivec)((series * r + 1) * (vec)((uvec)shifted << 23)) & ~(x < -64));
}

INLINE void copy_row(float *to, const float *from, int width) {
    for (int i = 0; i < width; i += LANES) store_within(to + i, load_within(from + i, width - i), width - i);
}

INLINE void add_row(float *to, const float *from, int width) {
    for (int i = 0; i < width; i += LANES) {
        store_within(to + i, load_within(to + i, width - i) + load_within(from + i, width - i), width - i);
    }
}

INLINE vec load_logits(const float *from, int left) {
    return left >= LANES ? load(from)
                         : choose(lane_numbers() < left, load_part(from, left), splat(-INFINITY));
}

static float largest(const float *values, int count) {
    vec top = splat(-INFINITY);
    for (int i = 0; i < count; i += LANES) top = larger(top, load_logits(values + i, count - i));
    return largest_lane(top);
}

// weights[i] = e^((logits[i] - top) * sharpness), and returns their sum. `weights` may be `logits`, or NULL.
INLINE float exponentiate(float *weights, const float *logits, int count, float top, float sharpness) {
    vec total = {0};
    for (int i = 0; i < count; i += LANES) {
        vec weight = exponential((load_logits(logits + i, count - i) - top) * sharpness);
        if (weights) store_within(weights + i, weight, count - i);
        total += weight;
    }
    return sum_of_lanes(total);
}

#endif
