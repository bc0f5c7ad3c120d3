// What the sources of the narrow layers share.
#ifndef GW_NN_NARROW_KERNEL_H
#define GW_NN_NARROW_KERNEL_H

#include <stdint.h>

#ifdef __x86_64__
#define KERNEL __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define KERNEL
#endif
#define INLINE static inline __attribute__((always_inline))

// e^x for x <= 0, to a relative error of 3e-7, in a form that vectorises. Below e^-30 it is 0, which
// keeps slow denormal numbers out of the gradients.
INLINE float exp_negative(float x) {
    float clamped = x > -30 ? x : -30;
    int32_t power = (int32_t)(clamped * 1.44269504F - 0.5F);
    float r = clamped - (float)power * 0.693359375F + (float)power * 2.12194440e-4F;
    float series = 1 + r * (1 + r * (0.5F + r * (1 / 6.F + r * (1 / 24.F + r * (1 / 120.F + r / 720)))));
    union {
        int32_t bits;
        float value;
    } scale = {(power + 127) << 23};
    return x < -30 ? 0 : series * scale.value;
}

#endif
