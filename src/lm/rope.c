#include "lm/rope.h"

#include <math.h>
#include <string.h>

#include "lm/fields.h"

static bool read_llama3(gw_rope_scaling *scaling, const json_t *fields, gw_error *err) {
    return gw_lm_field_real(fields, "low_freq_factor", &scaling->slow_turns, err) &&
           gw_lm_field_real(fields, "high_freq_factor", &scaling->fast_turns, err) &&
           ((scaling->slow_turns > 0 && scaling->fast_turns > scaling->slow_turns) ||
            gw_fail(err, GW_BAD_INPUT, "llama3 RoPE needs 0 < low_freq_factor < high_freq_factor"));
}

static double yarn_amplitude(double factor, double strength) {
    return factor > 1 ? 1 + 0.1 * strength * log(factor) : 1;
}

static bool read_yarn(gw_rope_scaling *scaling, const json_t *fields, gw_error *err) {
    double above = 0;
    double below = 0;
    scaling->whole_ramp = true;
    if (!gw_lm_field_real(fields, "beta_slow", &scaling->slow_turns, err) ||
        !gw_lm_field_real(fields, "beta_fast", &scaling->fast_turns, err) ||
        !gw_lm_field_bool(fields, "truncate", &scaling->whole_ramp, err) ||
        !gw_lm_field_real(fields, "mscale", &above, err) ||
        !gw_lm_field_real(fields, "mscale_all_dim", &below, err)) {
        return false;
    }
    if (scaling->slow_turns == 0) scaling->slow_turns = 1;
    if (scaling->fast_turns == 0) scaling->fast_turns = 32;
    scaling->amplitude = above > 0 && below > 0
                             ? yarn_amplitude(scaling->factor, above) / yarn_amplitude(scaling->factor, below)
                             : yarn_amplitude(scaling->factor, 1);
    return gw_lm_field_real(fields, "attention_factor", &scaling->amplitude, err);
}

static bool read_type(gw_rope_type *type, const json_t *fields, gw_error *err) {
    static const char *const NAMES[] = {"default", "linear", "llama3", "yarn"};
    const char *name = NAMES[GW_ROPE_PLAIN];
    if (!gw_lm_field_text(fields, "type", &name, err) || !gw_lm_field_text(fields, "rope_type", &name, err))
        return false;
    for (*type = GW_ROPE_PLAIN; *type <= GW_ROPE_YARN; ++*type) {
        if (strcmp(name, NAMES[*type]) == 0) return true;
    }
    return gw_fail(err, GW_UNSUPPORTED, "RoPE scaling \"%s\" is not supported; linear, llama3 and yarn are",
                   name);
}

bool gw_rope_read(gw_rope_scaling *scaling, gw_lm_shape *shape, const json_t *config, gw_error *err) {
    const char *key = gw_lm_field_is_on(config, "rope_scaling") ? "rope_scaling" : "rope_parameters";
    const json_t *fields = gw_lm_field(config, key);
    if (fields && !json_is_object(fields)) return gw_fail(err, GW_BAD_INPUT, "%s must be an object", key);
    *scaling = (gw_rope_scaling){.original_length = shape->context_length};
    shape->rope_theta = 10000;
    double rotated_share = 1;
    const json_t *places[] = {config, fields};
    for (int i = 0; i < 2; i++) {
        if (!gw_lm_field_real(places[i], "rope_theta", &shape->rope_theta, err) ||
            !gw_lm_field_real(places[i], "partial_rotary_factor", &rotated_share, err) ||
            !gw_lm_field_real(places[1 - i], "original_max_position_embeddings", &scaling->original_length,
                              err)) {
            return false;
        }
    }
    if (rotated_share != 1) return gw_fail(err, GW_UNSUPPORTED, "partial_rotary_factor is not supported");
    if (!read_type(&scaling->type, fields, err)) return false;
    if (scaling->type == GW_ROPE_PLAIN) return true;
    if (scaling->type == GW_ROPE_YARN) scaling->factor = shape->context_length / scaling->original_length;
    if (!gw_lm_field_real(fields, "factor", &scaling->factor, err)) return false;
    if (scaling->factor < 1 || scaling->original_length < 1) {
        return gw_fail(err, GW_BAD_INPUT, "%s needs a factor and an original length of 1 or more", key);
    }
    if (scaling->type == GW_ROPE_LLAMA3) return read_llama3(scaling, fields, err);
    return scaling->type != GW_ROPE_YARN || read_yarn(scaling, fields, err);
}

// The wave, as a fractional index, that turns so many times in the original length.
static double wave_with_turns(double turns, const gw_rope_scaling *scaling, const gw_lm_shape *shape) {
    return shape->head_width * log(scaling->original_length / (2 * M_PI * turns)) /
           (2 * log(shape->rope_theta));
}

// From 0 for a wave that is kept to 1 for one that is slowed fully.
static double slowed_share(int wave, double frequency, const gw_rope_scaling *scaling,
                           const gw_lm_shape *shape) {
    double share = 1;
    if (scaling->type == GW_ROPE_LLAMA3) {
        double turns = scaling->original_length * frequency / (2 * M_PI);
        share = (scaling->fast_turns - turns) / (scaling->fast_turns - scaling->slow_turns);
    } else if (scaling->type == GW_ROPE_YARN) {
        double low = wave_with_turns(scaling->fast_turns, scaling, shape);
        double high = wave_with_turns(scaling->slow_turns, scaling, shape);
        low = fmax(scaling->whole_ramp ? floor(low) : low, 0);
        high = fmin(scaling->whole_ramp ? ceil(high) : high, shape->head_width - 1);
        share = (wave - low) / (high == low ? 0.001 : high - low);
    }
    return fmin(fmax(share, 0), 1);
}

void gw_rope_fill(float *table, int position_count, const gw_rope_scaling *scaling,
                  const gw_lm_shape *shape) {
    int half = shape->head_width / 2;
    double amplitude = scaling->type == GW_ROPE_YARN ? scaling->amplitude : 1;
    for (int wave = 0; wave < half; wave++) {
        double frequency = pow(shape->rope_theta, -(double)wave / half);
        if (scaling->type != GW_ROPE_PLAIN) {
            frequency *= 1 + slowed_share(wave, frequency, scaling, shape) * (1 / scaling->factor - 1);
        }
        for (int position = 0; position < position_count; position++) {
            float *row = table + (size_t)position * (size_t)shape->head_width;
            double angle = (float)position * (float)frequency;  // rounded as in the models' training
            row[wave] = (float)(amplitude * cos(angle));
            row[half + wave] = (float)(amplitude * sin(angle));
        }
    }
}
