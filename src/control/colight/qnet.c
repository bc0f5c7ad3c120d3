#include "control/colight/qnet.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

gw_narrow_layer *gw_qnet_alloc(gw_qnet_shape shape, gw_error *err) {
    return gw_narrow_alloc(gw_qnet_layer_count(shape), sizeof(gw_narrow_layer), err);
}

void gw_qnet_copy(gw_narrow_layer *to, const gw_narrow_layer *from, gw_qnet_shape shape) {
    memcpy(to, from, gw_qnet_layer_count(shape) * sizeof *to);
}

void gw_qnet_randomise(gw_narrow_layer *weights, gw_qnet_shape shape, double deviation, gw_random *random) {
    for (int l = 0; l < gw_qnet_layer_count(shape); l++) {
        weights[l] = (gw_narrow_layer){0};
        int outputs = l == GW_QNET_OUTPUT ? shape.phases : GW_NARROW_WIDTH;
        for (int i = 0; i < GW_NARROW_WIDTH; i++) {
            for (int o = 0; o < outputs; o++)
                weights[l].weight[i].at[o] = deviation * gw_random_normal(random);
        }
    }
}

// Hands out the next `rows` rows of a block.
static gw_narrow_row *take_rows(gw_narrow_row **next, int rows) {
    *next += rows;
    return *next - rows;
}

bool gw_qnet_pass_init(gw_qnet_pass *pass, gw_qnet_shape shape, int capacity, gw_error *err) {
    *pass = (gw_qnet_pass){.shape = shape, .capacity = capacity};
    gw_narrow_row **arrays[] = {&pass->input,    &pass->dq,     &pass->q,      &pass->hidden,
                                &pass->encoded,  &pass->mixed,  &pass->merged, &pass->dhidden,
                                &pass->dencoded, &pass->dmixed, &pass->dmerged};
    // A head has three arrays of rows and its shares, which fit in a fourth. The gradient has one more head.
    int array_count = (int)GW_COUNT(arrays) + 4 * (shape.heads + 1);
    gw_narrow_row *next = pass->input = gw_narrow_alloc(capacity, array_count * sizeof *next, err);
    pass->seen = gw_alloc(capacity, shape.neighbours * sizeof *pass->seen, err);
    if (!pass->input || !pass->seen) {
        gw_qnet_pass_free(pass);
        return false;
    }
    for (size_t i = 0; i < GW_COUNT(arrays); i++) *arrays[i] = take_rows(&next, capacity);
    for (int h = 0; h <= shape.heads; h++) {
        gw_narrow_head *head = h < shape.heads ? &pass->heads[h] : &pass->dhead;
        head->query = take_rows(&next, capacity);
        head->key = take_rows(&next, capacity);
        head->value = take_rows(&next, capacity);
        head->share = (float *)take_rows(&next, capacity);
    }
    return true;
}

void gw_qnet_pass_free(gw_qnet_pass *pass) {
    free(pass->input);
    free(pass->seen);
    *pass = (gw_qnet_pass){0};
}

static gw_narrow_row *cleared(gw_narrow_row *rows, int count) {
    return memset(rows, 0, count * sizeof *rows);
}

// A junction's key and value are the same for all who look at it, so they are computed once per row.
void gw_qnet_forward(gw_qnet_pass *pass, const gw_narrow_layer *weights) {
    int rows = pass->rows;
    gw_narrow_graph graph = {rows, pass->shape.neighbours, pass->seen};
    gw_narrow_forward(pass->hidden, pass->input, &weights[GW_QNET_ENCODE1], rows, true);
    gw_narrow_forward(pass->encoded, pass->hidden, &weights[GW_QNET_ENCODE2], rows, true);
    cleared(pass->mixed, rows);
    for (int h = 0; h < pass->shape.heads; h++) {
        const gw_narrow_head *head = &pass->heads[h];
        const gw_narrow_layer *layers = &weights[GW_QNET_HEADS + 3 * h];
        gw_narrow_forward(head->query, pass->encoded, &layers[0], rows, true);
        gw_narrow_forward(head->key, pass->encoded, &layers[1], rows, true);
        gw_narrow_forward(head->value, pass->encoded, &layers[2], rows, true);
        gw_narrow_attend_forward(pass->mixed, head, &graph, 1.F / pass->shape.heads);
    }
    gw_narrow_forward(pass->merged, pass->mixed, &weights[GW_QNET_MERGE], rows, true);
    gw_narrow_forward(pass->q, pass->merged, &weights[GW_QNET_OUTPUT], rows, false);
}

void gw_qnet_backward(gw_narrow_layer *grad, gw_qnet_pass *pass, const gw_narrow_layer *transposed) {
    int rows = pass->rows;
    gw_narrow_graph graph = {rows, pass->shape.neighbours, pass->seen};
    gw_narrow_backward(cleared(pass->dmerged, rows), &grad[GW_QNET_OUTPUT], pass->dq, NULL, pass->merged,
                       &transposed[GW_QNET_OUTPUT], rows);
    gw_narrow_backward(cleared(pass->dmixed, rows), &grad[GW_QNET_MERGE], pass->dmerged, pass->merged,
                       pass->mixed, &transposed[GW_QNET_MERGE], rows);
    cleared(pass->dencoded, rows);
    for (int h = 0; h < pass->shape.heads; h++) {
        const gw_narrow_head *head = &pass->heads[h], *dhead = &pass->dhead;
        gw_narrow_attend_backward(dhead, pass->dmixed, head, &graph, 1.F / pass->shape.heads);
        gw_narrow_row *outputs[] = {head->query, head->key, head->value};
        gw_narrow_row *doutputs[] = {dhead->query, dhead->key, dhead->value};
        for (int i = 0, l = GW_QNET_HEADS + 3 * h; i < 3; i++, l++) {
            gw_narrow_backward(pass->dencoded, &grad[l], doutputs[i], outputs[i], pass->encoded,
                               &transposed[l], rows);
        }
    }
    gw_narrow_backward(cleared(pass->dhidden, rows), &grad[GW_QNET_ENCODE2], pass->dencoded, pass->encoded,
                       pass->hidden, &transposed[GW_QNET_ENCODE2], rows);
    gw_narrow_backward(NULL, &grad[GW_QNET_ENCODE1], pass->dhidden, pass->hidden, pass->input, NULL, rows);
}
