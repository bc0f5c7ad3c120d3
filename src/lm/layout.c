#include "lm/layout.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

enum { ALIGNMENT = 16, MAX_LAYER_TENSORS = GW_WEIGHT + 2 * GW_PROJECTION_COUNT };

void gw_lm_projections(gw_projection projections[GW_PROJECTION_COUNT], const gw_lm_shape *shape) {
    int queries = shape->head_count * shape->head_width;
    int keys = shape->kv_head_count * shape->head_width;
    const gw_projection all[GW_PROJECTION_COUNT] = {
        {"self_attn", "q_proj", GW_QKV, 0, queries, shape->width},
        {"self_attn", "k_proj", GW_QKV, queries, keys, shape->width},
        {"self_attn", "v_proj", GW_QKV, queries + keys, keys, shape->width},
        {"self_attn", "o_proj", GW_ATTENTION_OUT, 0, shape->width, queries},
        {"mlp", "gate_proj", GW_GATE_UP, 0, shape->mlp_width, shape->width},
        {"mlp", "up_proj", GW_GATE_UP, shape->mlp_width, shape->mlp_width, shape->width},
        {"mlp", "down_proj", GW_DOWN, 0, shape->width, shape->mlp_width},
    };
    memcpy(projections, all, sizeof all);
}

static bool begin(gw_lm_layout *layout, int layer_count, gw_error *err) {
    layout->parameter_count = gw_layer_parameter(layer_count, 0);
    layout->places = gw_alloc((size_t)layout->parameter_count, sizeof *layout->places, err);
    layout->tensors = gw_alloc(GW_SHARED_PARAMETERS + (size_t)layer_count * MAX_LAYER_TENSORS,
                               sizeof *layout->tensors, err);
    return layout->places && layout->tensors;
}

// Stacks a tensor, which the caller names, under the others of its parameter.
static gw_lm_tensor *add(gw_lm_layout *layout, int parameter, gw_shape shape) {
    gw_lm_place *place = &layout->places[parameter];
    place->columns = shape.rank == 2 ? (int)shape.size[1] : 1;
    place->multiplies = shape.rank == 2;
    gw_lm_tensor *tensor = &layout->tensors[layout->tensor_count++];
    *tensor = (gw_lm_tensor){
        .shape = shape, .parameter = parameter, .offset = (size_t)place->rows * (size_t)place->columns};
    place->rows += (int)shape.size[0];
    layout->value_count += gw_shape_count(shape);
    return tensor;
}

GW_PRINTF(2) static void name(gw_lm_tensor *tensor, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(tensor->name, sizeof tensor->name, format, arguments);
    va_end(arguments);
}

static void assign_offsets(gw_lm_layout *layout) {
    for (int on_demand = 0; on_demand <= 1; on_demand++) {
        layout->resident_length = layout->length;
        for (gw_lm_place *place = layout->places; place < layout->places + layout->parameter_count; place++) {
            if (place->on_demand != on_demand) continue;
            place->offset = layout->length;
            layout->length +=
                ((size_t)place->rows * (size_t)place->columns + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
        }
    }
}

static void add_layer(gw_lm_layout *layout, const gw_lm_config *config, int layer) {
    static const char *const NORMS[GW_WEIGHT] = {"input_layernorm", "self_attn.q_norm", "self_attn.k_norm",
                                                 "post_attention_layernorm"};
    for (int role = 0; role < GW_WEIGHT; role++) {
        bool of_head = role == GW_QUERY_NORM || role == GW_KEY_NORM;
        if (of_head && !config->has_head_norms) continue;
        gw_shape shape = GW_SHAPE1(of_head ? config->shape.head_width : config->shape.width);
        name(add(layout, gw_layer_parameter(layer, role), shape), "model.layers.%d.%s.weight", layer,
             NORMS[role]);
    }
    gw_projection projections[GW_PROJECTION_COUNT];
    gw_lm_projections(projections, &config->shape);
    for (const gw_projection *p = projections; p < projections + GW_PROJECTION_COUNT; p++) {
        int weight = gw_layer_parameter(layer, GW_WEIGHT + (int)p->linear);
        name(add(layout, weight, GW_SHAPE2(p->outputs, p->inputs)), "model.layers.%d.%s.%s.weight", layer,
             p->block, p->name);
        layout->places[weight].on_demand = true;
        if (!config->has_bias[p->linear]) continue;
        name(add(layout, gw_layer_parameter(layer, GW_BIAS + (int)p->linear), GW_SHAPE1(p->outputs)),
             "model.layers.%d.%s.%s.bias", layer, p->block, p->name);
    }
}

bool gw_lm_layout_model(gw_lm_layout *layout, const gw_lm_config *config, gw_error *err) {
    const gw_lm_shape *shape = &config->shape;
    if (!begin(layout, shape->layer_count, err)) return false;
    name(add(layout, GW_EMBEDDINGS, GW_SHAPE2(shape->vocab_size, shape->width)), "model.embed_tokens.weight");
    for (int layer = 0; layer < shape->layer_count; layer++) add_layer(layout, config, layer);
    name(add(layout, GW_FINAL_NORM, GW_SHAPE1(shape->width)), "model.norm.weight");
    if (!shape->tied_embeddings) {
        name(add(layout, GW_HEAD, GW_SHAPE2(shape->vocab_size, shape->width)), "lm_head.weight");
        layout->places[GW_HEAD].on_demand = true;
        layout->places[GW_EMBEDDINGS].multiplies = false;
    }
    assign_offsets(layout);
    return true;
}

void gw_lm_name_lora_tensor(gw_lm_tensor *tensor, int layer, const gw_projection *projection, char factor) {
    name(tensor, "base_model.model.model.layers.%d.%s.%s.lora_%c.weight", layer, projection->block,
         projection->name, factor);
}

bool gw_lm_layout_adapter(gw_lm_layout *layout, const gw_lm_shape *shape, int rank, unsigned targets,
                          gw_error *err) {
    if (!begin(layout, shape->layer_count, err)) return false;
    gw_projection projections[GW_PROJECTION_COUNT];
    gw_lm_projections(projections, shape);
    for (int layer = 0; layer < shape->layer_count; layer++) {
        for (int i = 0; i < GW_PROJECTION_COUNT; i++) {
            if (!(targets >> i & 1)) continue;
            const gw_projection *p = &projections[i];
            int a = gw_layer_parameter(layer, GW_LORA_A + (int)p->linear);
            int b = gw_layer_parameter(layer, GW_LORA_B + i);
            gw_lm_name_lora_tensor(add(layout, a, GW_SHAPE2(rank, p->inputs)), layer, p, 'A');
            gw_lm_name_lora_tensor(add(layout, b, GW_SHAPE2(p->outputs, rank)), layer, p, 'B');
        }
    }
    assign_offsets(layout);
    return true;
}

void gw_lm_layout_free(gw_lm_layout *layout) {
    free(layout->places);
    free(layout->tensors);
    *layout = (gw_lm_layout){0};
}
