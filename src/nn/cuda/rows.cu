// Kernels that work on each element by itself.
#include "nn/cuda/elements.cuh"

extern "C" {
#include "base/random.h"
}

namespace {

void gather(gw_backend *be, float *y, const float *table, const int32_t *index, int rows, int width) {
    set_elements(be, y, rows, width, [=] __device__(int row, int column) -> float {
        return table[at(index[row], width) + column];
    });
}

void add_bias(gw_backend *be, float *y, const float *bias, int rows, int width) {
    set_elements(be, y, rows, width, [=] __device__(int row, int column) -> float {
        return y[at(row, width) + column] + bias[column];
    });
}

void dropout(gw_backend *be, float *y, const float *x, int rows, int width, float rate, uint64_t seed,
             const int32_t *numbers, bool add) {
    uint32_t threshold = static_cast<uint32_t>(rate * 0x1p32);
    float scale = 1 / (1 - rate);
    set_elements(be, y, rows, width, [=] __device__(int row, int column) -> float {
        gw_random random = gw_random_stream(seed, numbers ? numbers[row] : row);
        uint32_t hash = static_cast<uint32_t>(gw_random_next(&random)) + column;
        GW_DROPOUT_MIX(hash);
        size_t place = at(row, width) + column;
        float kept = x[place] * scale;
        return (hash >= threshold ? kept : 0) + (add ? y[place] : 0);
    });
}

__device__ float sigmoid(float x) {
    return 1 / (1 + __expf(-x));
}

void swiglu(gw_backend *be, float *y, const float *gate_up, int rows, int width) {
    set_elements(be, y, rows, width, [=] __device__(int row, int column) -> float {
        const float *gate = gate_up + at(row, 2 * width) + column;
        return *gate * sigmoid(*gate) * gate[width];
    });
}

void swiglu_backward(gw_backend *be, float *d_gate_up, const float *dy, const float *gate_up, int rows,
                     int width) {
    for_elements(
        be, rows, width,
        [=] __device__(int row, int column) -> float3 {
            const float *gate = gate_up + at(row, 2 * width) + column;
            return {*gate, gate[width], dy[at(row, width) + column]};
        },
        [=] __device__(int row, int column, float3 read) {
            float gate = read.x, up = read.y, open = sigmoid(gate), passed = read.z * open;
            float *d_gate = d_gate_up + at(row, 2 * width) + column;
            *d_gate = passed * up * (1 + gate * (1 - open));
            d_gate[width] = passed * gate;
        });
}

// A row's pairs are counted head after head.
__device__ float *real_part(const gw_rope_args &args, int row, int pair) {
    int half = args.head_width / 2;
    return args.x + at(row, args.stride) + pair + pair / half * half;
}

void rope(gw_backend *be, const gw_rope_args *given) {
    gw_rope_args args = *given;
    int half = args.head_width / 2;
    for_elements(
        be, args.rows, args.head_count * half,
        [=] __device__(int row, int pair) -> float2 {
            const float *x = real_part(args, row, pair);
            const float *angle = args.table + at(args.positions[row], args.head_width) + pair % half;
            float cosine = *angle, sine = args.inverse ? -angle[half] : angle[half];
            return {*x * cosine - x[half] * sine, x[half] * cosine + *x * sine};
        },
        [=] __device__(int row, int pair, float2 turned) {
            float *x = real_part(args, row, pair);
            *x = turned.x;
            x[half] = turned.y;
        });
}

__global__ void update_values(gw_adamw adamw, gw_adamw_update update) {
    await_earlier_kernels();
    size_t i = at(blockIdx.x, THREADS) + threadIdx.x;
    if (i < adamw.count) {
        gw_adamw_update_one(adamw.values + i, adamw.gradients + i, adamw.first_moment + i,
                            adamw.second_moment + i, update);
    }
}

void adamw(gw_backend *be, const gw_adamw *adamw, const gw_adamw_update *update) {
    launch(be, update_values, {dim3(pieces(adamw->count, THREADS))}, *adamw, *update);
}

}  // namespace

void gw_cuda_add_rows(gw_backend_ops *ops) {
    ops->gather = gather;
    ops->add_bias = add_bias;
    ops->dropout = dropout;
    ops->swiglu = swiglu;
    ops->swiglu_backward = swiglu_backward;
    ops->rope = rope;
    ops->adamw = adamw;
}
