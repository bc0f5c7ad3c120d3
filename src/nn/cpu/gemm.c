#include "nn/cpu/gemm.h"

#include <oneapi/dnnl/dnnl.h>
#include <oneapi/dnnl/dnnl_debug.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/memory.h"

enum { A, B, C, SCRATCHPAD, ARGUMENT_COUNT };
enum { TABLE_SIZE = 4096 };  // a model uses a few hundred shapes

typedef struct product {
    gw_gemm_shape shape;
    dnnl_primitive_t primitive;
    dnnl_exec_arg_t arguments[ARGUMENT_COUNT];
    size_t scratchpad_bytes;
} product;

struct gw_gemm {
    bool bf16;
    dnnl_engine_t engine;
    dnnl_stream_t stream;
    void *scratchpad;
    size_t scratchpad_bytes;
    int product_count;
    product *products[TABLE_SIZE];  // a hash table with linear probing
};

static bool succeeded(dnnl_status_t status, gw_error *err) {
    return status == dnnl_success ||
           gw_fail(err, status == dnnl_out_of_memory ? GW_NO_MEMORY : GW_RUN_FAILED,
                   "oneDNN failed in a matrix product: %s", dnnl_status2str(status));
}

static bool has_x86_set(dnnl_cpu_isa_t set) {
#ifdef __x86_64__
    return (dnnl_get_effective_cpu_isa() & set) == set;
#else
    (void)set;
    return false;
#endif
}

static bool has_bf16(void) {
    return has_x86_set(dnnl_cpu_isa_avx512_core_bf16);
}

static bool has_matrix_unit(void) {
    return has_x86_set(dnnl_cpu_isa_avx512_core_amx);
}

static int part_depth(void) {
    return has_x86_set(dnnl_cpu_isa_avx512_core) ? 512 : 1024;
}

static void free_product(product *entry) {
    if (!entry) return;
    for (int i = 0; i < ARGUMENT_COUNT; i++) dnnl_memory_destroy(entry->arguments[i].memory);
    dnnl_primitive_destroy(entry->primitive);
    free(entry);
}

static void forget_products(gw_gemm *gemm) {
    for (int i = 0; i < TABLE_SIZE; i++) {
        free_product(gemm->products[i]);
        gemm->products[i] = NULL;
    }
    gemm->product_count = 0;
}

static void destroy(gw_gemm *gemm) {
    if (!gemm) return;
    forget_products(gemm);
    if (gemm->stream) dnnl_stream_destroy(gemm->stream);
    if (gemm->engine) dnnl_engine_destroy(gemm->engine);
    free(gemm->scratchpad);
    free(gemm);
}

static gw_gemm *create(bool bf16, gw_error *err) {
    gw_gemm *gemm = gw_alloc(1, sizeof *gemm, err);
    if (!gemm) return NULL;
    gemm->bf16 = bf16;
    if (succeeded(dnnl_engine_create(&gemm->engine, dnnl_cpu, 0), err) &&
        succeeded(dnnl_stream_create(&gemm->stream, gemm->engine, dnnl_stream_default_flags), err)) {
        return gemm;
    }
    destroy(gemm);
    return NULL;
}

static dnnl_status_t strided(dnnl_memory_desc_t *layout, int rows, int columns, int stride,
                             dnnl_data_type_t type) {
    return dnnl_memory_desc_create_with_strides(layout, 2, (dnnl_dims_t){rows, columns}, type,
                                                (dnnl_dims_t){stride, 1});
}

static bool describe_operands(dnnl_memory_desc_t *layouts, const gw_gemm_shape *shape, bool bf16,
                              gw_error *err) {
    dnnl_status_t panels =
        bf16 ? dnnl_memory_desc_create_with_tag(&layouts[B], 2, (dnnl_dims_t){shape->depth, shape->columns},
                                                dnnl_bf16, dnnl_BA16a64b2a)
             : strided(&layouts[B], shape->depth, shape->columns, GW_PANEL_COLUMNS, dnnl_f32);
    return succeeded(panels, err) &&
           succeeded(
               strided(&layouts[A], shape->rows, shape->depth, shape->depth, bf16 ? dnnl_bf16 : dnnl_f32),
               err) &&
           succeeded(strided(&layouts[C], shape->rows, shape->columns, shape->c_stride, dnnl_f32), err);
}

static bool describe_product(dnnl_primitive_desc_t *description, const gw_gemm *gemm,
                             const gw_gemm_shape *shape, gw_error *err) {
    dnnl_memory_desc_t layouts[SCRATCHPAD] = {0};
    dnnl_primitive_attr_t attributes = NULL;
    dnnl_post_ops_t sum = NULL;
    bool ok =
        describe_operands(layouts, shape, gemm->bf16, err) &&
        succeeded(dnnl_primitive_attr_create(&attributes), err) &&
        succeeded(dnnl_primitive_attr_set_scratchpad_mode(attributes, dnnl_scratchpad_mode_user), err) &&
        succeeded(dnnl_post_ops_create(&sum), err) &&
        (!shape->add || succeeded(dnnl_post_ops_append_sum(sum, 1, 0, dnnl_f32), err)) &&
        succeeded(dnnl_primitive_attr_set_post_ops(attributes, sum), err) &&
        succeeded(dnnl_matmul_primitive_desc_create(description, gemm->engine, layouts[A], layouts[B], NULL,
                                                    layouts[C], attributes),
                  err);
    dnnl_post_ops_destroy(sum);
    dnnl_primitive_attr_destroy(attributes);
    for (int i = 0; i < SCRATCHPAD; i++) dnnl_memory_desc_destroy(layouts[i]);
    return ok;
}

static product *create_product(const gw_gemm *gemm, const gw_gemm_shape *shape, gw_error *err) {
    static const int NAMES[] = {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST, DNNL_ARG_SCRATCHPAD};
    product *entry = gw_alloc(1, sizeof *entry, err);
    dnnl_primitive_desc_t description = NULL;
    bool ok = entry && describe_product(&description, gemm, shape, err) &&
              succeeded(dnnl_primitive_create(&entry->primitive, description), err);
    for (int i = 0; ok && i < ARGUMENT_COUNT; i++) {
        const_dnnl_memory_desc_t layout =
            dnnl_primitive_desc_query_md(description, dnnl_query_exec_arg_md, NAMES[i]);
        if (i == SCRATCHPAD) entry->scratchpad_bytes = dnnl_memory_desc_get_size(layout);
        entry->arguments[i].arg = NAMES[i];
        ok = succeeded(
            dnnl_memory_create(&entry->arguments[i].memory, layout, gemm->engine, DNNL_MEMORY_NONE), err);
    }
    dnnl_primitive_desc_destroy(description);
    if (!ok) {
        free_product(entry);
        return NULL;
    }
    entry->shape = *shape;
    return entry;
}

static product *find_product(gw_gemm *gemm, const gw_gemm_shape *shape, gw_error *err) {
    if (gemm->product_count >= TABLE_SIZE / 2) forget_products(gemm);
    size_t slot = gw_hash(GW_HASH_START, shape, sizeof *shape) % TABLE_SIZE;
    for (; gemm->products[slot]; slot = (slot + 1) % TABLE_SIZE) {
        if (memcmp(&gemm->products[slot]->shape, shape, sizeof *shape) == 0) return gemm->products[slot];
    }
    gemm->product_count++;
    return gemm->products[slot] = create_product(gemm, shape, err);
}

static bool run(gw_gemm *gemm, const gw_gemm_shape *shape, float *c, const void *a, const void *b,
                gw_error *err) {
    product *entry = find_product(gemm, shape, err);
    if (!entry || !gw_reserve(&gemm->scratchpad, &gemm->scratchpad_bytes, entry->scratchpad_bytes, 1, err)) {
        return false;
    }
    void *data[] = {(void *)a, (void *)b, c, gemm->scratchpad};
    int count = entry->scratchpad_bytes > 0 ? ARGUMENT_COUNT : SCRATCHPAD;
    for (int i = 0; i < count; i++) {
        if (!succeeded(dnnl_memory_set_data_handle(entry->arguments[i].memory, data[i]), err)) return false;
    }
    return succeeded(dnnl_primitive_execute(entry->primitive, gemm->stream, count, entry->arguments), err);
}

__attribute__((visibility("default")))
const gw_gemm_ops gw_gemm_module = {GW_VERSION, has_bf16, has_matrix_unit, part_depth, create, destroy, run};
