// Opening the GPU, and its memory.
#include <cstdio>
#include <cstdlib>

#include "nn/cuda/attention.cuh"

extern "C" {
#include "nn/cuda/module.h"
}

static bool note(gw_backend *be, const char *failure) {
    if (failure && be->failure.status == GW_OK)
        gw_error_set(&be->failure, GW_RUN_FAILED, "the GPU failed: %s", failure);
    return be->failure.status == GW_OK;
}

bool gw_cuda_note(gw_backend *be, cudaError_t status) {
    return note(be, status == cudaSuccess ? nullptr : cudaGetErrorString(status));
}

bool gw_cuda_note(gw_backend *be, cublasStatus_t status) {
    return note(be, status == CUBLAS_STATUS_SUCCESS ? nullptr : cublasGetStatusString(status));
}

namespace {

constexpr int OLDEST_CAPABILITY = 8, OVERLAPPING_CAPABILITY = 9;
constexpr int ROW_TILE = 1024;
constexpr size_t BLAS_WORKSPACE_BYTES = 32 << 20;  // what cuBLAS asks for on Hopper

// The table is part of the backend's own memory, since the library has no global state.
struct opened {
    gw_cuda cuda;
    gw_backend_ops ops;
};

void finish(gw_backend *be) {
    gw_cuda_note(be, cudaStreamSynchronize(gw_cuda_of(be)->stream));
}

void *allocate(gw_backend *be, size_t bytes) {
    void *memory = nullptr;
    size_t free_bytes, total_bytes;
    if (cudaMalloc(&memory, bytes ? bytes : 1) != cudaSuccess) {
        cudaGetLastError();  // the caller reports it, and the GPU can still be used
        return nullptr;
    }
    if (gw_cuda_note(be, cudaMemGetInfo(&free_bytes, &total_bytes)))
        be->peak_bytes = max(be->peak_bytes, total_bytes - free_bytes);
    return memory;
}

void release(gw_backend *be, void *memory) {
    if (!memory) return;
    finish(be);
    gw_cuda_note(be, cudaFree(memory));
}

// From ordinary host memory, CUDA has taken the bytes by the time this returns.
void copy(gw_backend *be, void *to, const void *from, size_t bytes) {
    gw_cuda_note(be, cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, gw_cuda_of(be)->stream));
}

void download(gw_backend *be, void *host, const void *from, size_t bytes) {
    copy(be, host, from, bytes);
    finish(be);
}

void zero(gw_backend *be, void *memory, size_t bytes) {
    gw_cuda_note(be, cudaMemsetAsync(memory, 0, bytes, gw_cuda_of(be)->stream));
}

void close_device(gw_backend *be) {
    gw_cuda *cuda = gw_cuda_of(be);
    if (cuda->blas) cublasDestroy(cuda->blas);
    gw_buffer_free(be, &cuda->blas_workspace);
    gw_buffer_free(be, &cuda->rounded);
    gw_buffer_free(be, &cuda->partials);
    if (cuda->stream) cudaStreamDestroy(cuda->stream);
    free(cuda);
}

void fill_table(gw_backend_ops *ops) {
    ops->close = close_device;
    ops->finish = finish;
    ops->alloc = allocate;
    ops->release = release;
    ops->upload = ops->copy = copy;
    ops->download = download;
    ops->zero = zero;
    gw_cuda_add_products(ops);
    gw_cuda_add_rows(ops);
    gw_cuda_add_sums(ops);
    gw_cuda_add_attention(ops);
    gw_cuda_add_attention_backward(ops);
    gw_cuda_add_logits(ops);
}

bool find_gpu(cudaDeviceProp *gpu, gw_error *err) {
    int driver = 0;
    if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0)
        return gw_fail(err, GW_UNSUPPORTED,
                       "no NVIDIA GPU was found, as there is no driver; use --device cpu");
    cudaError_t status = cudaGetDeviceProperties(gpu, 0);
    if (status != cudaSuccess) {
        return gw_fail(err, GW_UNSUPPORTED,
                       "no NVIDIA GPU can be used: %s. Look at nvidia-smi and CUDA_VISIBLE_DEVICES, or use "
                       "--device cpu",
                       cudaGetErrorString(status));
    }
    return gpu->major >= OLDEST_CAPABILITY ||
           gw_fail(err, GW_UNSUPPORTED,
                   "the %s has compute capability %d.%d, and bf16 needs %d.0 (Ampere); use --device cpu",
                   gpu->name, gpu->major, gpu->minor, OLDEST_CAPABILITY);
}

__global__ void nothing() {
}

// It is the code's age that counts, not the GPU's: code for an older one does not await earlier kernels.
bool choose_overlap(gw_cuda *cuda) {
    cudaFuncAttributes code = {};
    bool ok = gw_cuda_note(&cuda->backend, cudaFuncGetAttributes(&code, nothing));
    cuda->overlaps_launches = code.ptxVersion >= 10 * OVERLAPPING_CAPABILITY;
    return ok;
}

bool start(gw_cuda *cuda) {
    gw_backend *be = &cuda->backend;
    size_t total_bytes;
    return choose_overlap(cuda) &&
           gw_cuda_note(be, cudaStreamCreateWithFlags(&cuda->stream, cudaStreamNonBlocking)) &&
           gw_cuda_note(be, cublasCreate(&cuda->blas)) &&
           gw_cuda_note(be, cublasSetStream(cuda->blas, cuda->stream)) &&
           gw_cuda_scratch<char>(be, &cuda->blas_workspace, BLAS_WORKSPACE_BYTES) &&
           gw_cuda_note(be,
                        cublasSetWorkspace(cuda->blas, cuda->blas_workspace.data, BLAS_WORKSPACE_BYTES)) &&
           gw_cuda_note(be, cudaMemGetInfo(&be->free_bytes, &total_bytes));
}

gw_backend *open_device(const gw_compute_def *def, gw_error *err) {
    cudaDeviceProp gpu;
    if (!find_gpu(&gpu, err)) return nullptr;
    opened *device = static_cast<opened *>(calloc(1, sizeof *device));
    if (!device) {
        gw_error_set(err, GW_NO_MEMORY, "out of memory");
        return nullptr;
    }
    fill_table(&device->ops);
    gw_backend *be = &device->cuda.backend;
    be->ops = &device->ops;
    (void)snprintf(be->name, sizeof be->name, "%.*s", static_cast<int>(sizeof be->name) - 1, gpu.name);
    be->precision = def->precision == GW_PRECISION_F32 ? GW_PRECISION_F32 : GW_PRECISION_BF16;
    be->row_tile = ROW_TILE;
    be->head_width_step = 4;
    be->most_head_width = MOST_HEAD_WIDTH;
    if (start(&device->cuda)) return be;
    *err = be->failure;
    gw_error_prefix(err, "opening the %s", be->name);
    close_device(be);
    return nullptr;
}

}  // namespace

extern "C" __attribute__((visibility("default")))
const gw_cuda_entry gw_cuda_module = {GW_VERSION, open_device};
