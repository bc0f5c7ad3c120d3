// A linear head that reads a state's value from the language model's hidden states.
#ifndef GW_TRAIN_ORACLETSC_VALUE_HEAD_H
#define GW_TRAIN_ORACLETSC_VALUE_HEAD_H

#include "base/error.h"

typedef struct gw_value_head {
    int width;
    float *weights;  // [width + 1], the bias last; released with free()
} gw_value_head;

// All its values start at 0.
bool gw_value_head_create(gw_value_head *head, int width, gw_error *err);

double gw_value_of(const gw_value_head *head, const float *state);

typedef struct gw_value_lesson {
    int count;
    const float **states;  // [count][width]
    double *targets;       // [count]
} gw_value_lesson;

// Sets `fitted` to the head with the least mean squared error, plus `ridge` times the squared distance from
// `start` in weights of states scaled to a deviation of 1. So what earlier lessons taught stays, in the
// directions about which this one says little.
bool gw_value_head_fit(gw_value_head *fitted, const gw_value_head *start, const gw_value_lesson *lesson,
                       double ridge, gw_error *err);

// Its file in a checkpoint's folder.
bool gw_value_head_write(const gw_value_head *head, const char *folder, gw_error *err);
bool gw_value_head_read(gw_value_head *head, const char *folder, gw_error *err);

#endif
