// Where each named tensor of a model or an adapter lies in one flat array.
//
// Tensors are grouped into parameters: the query, key and value weights of a layer, say, stack into one
// matrix.
#ifndef GW_LM_LAYOUT_H
#define GW_LM_LAYOUT_H

#include "lm/config.h"
#include "nn/safetensors.h"

enum { GW_PROJECTION_COUNT = 7, GW_QUERY_PROJECTION = 0, GW_VALUE_PROJECTION = 2 };

// One of the linear layers as Hugging Face names them.
typedef struct gw_projection {
    const char *block, *name;  // "self_attn", "q_proj"
    gw_lm_linear linear;
    int first_output, outputs, inputs;
} gw_projection;

void gw_lm_projections(gw_projection projections[GW_PROJECTION_COUNT], const gw_lm_shape *shape);

// The parameters of a model are those of the whole, then those of each layer. An adapter has only the latter.
enum { GW_EMBEDDINGS, GW_FINAL_NORM, GW_HEAD, GW_SHARED_PARAMETERS };
enum {
    GW_ATTENTION_NORM,
    GW_QUERY_NORM,
    GW_KEY_NORM,
    GW_MLP_NORM,
    GW_WEIGHT,                              // + gw_lm_linear
    GW_BIAS = GW_WEIGHT + GW_LINEAR_COUNT,  // + gw_lm_linear
    GW_LAYER_PARAMETERS = GW_BIAS + GW_LINEAR_COUNT,
    GW_LORA_A = 0,                // + gw_lm_linear
    GW_LORA_B = GW_LINEAR_COUNT,  // + the projection
};

static inline int gw_layer_parameter(int layer, int role) {
    return GW_SHARED_PARAMETERS + layer * GW_LAYER_PARAMETERS + role;
}

typedef struct gw_lm_place {
    int rows, columns;  // no rows if the model lacks it
    bool multiplies;    // it is packed for matrix products
    bool on_demand;     // packed is all it needs to be, unless it is trained
    size_t offset;
} gw_lm_place;

typedef struct gw_lm_tensor {
    char name[96];
    gw_shape shape;
    int parameter;
    size_t offset;  // within the parameter
} gw_lm_tensor;

typedef struct gw_lm_layout {
    gw_lm_place *places;  // [parameter_count]
    int parameter_count;
    gw_lm_tensor *tensors;  // [tensor_count]
    int tensor_count;
    size_t value_count;      // over the tensors
    size_t length;           // of the flat array, which has zeros between parameters to align them
    size_t resident_length;  // of its start, which holds all that is not on demand
} gw_lm_layout;

// Both start from a zeroed layout, which the caller frees whether or not they succeed.
bool gw_lm_layout_model(gw_lm_layout *layout, const gw_lm_config *config, gw_error *err);
// Bit i of `targets` adapts projection i.
bool gw_lm_layout_adapter(gw_lm_layout *layout, const gw_lm_shape *shape, int rank, unsigned targets,
                          gw_error *err);
void gw_lm_layout_free(gw_lm_layout *layout);

// The name that PEFT gives one factor, 'A' or 'B', of an adapted projection.
void gw_lm_name_lora_tensor(gw_lm_tensor *tensor, int layer, const gw_projection *projection, char factor);

#endif
