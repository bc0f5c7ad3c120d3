// Runs an ONNX file on ONNX Runtime.
#include <onnxruntime_c_api.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "vision/module/module.h"

#ifdef __FLT16_MAX__
typedef _Float16 half;
#else
typedef float half;  // such models are then refused
#endif

struct gw_model_file {
    const OrtApi *ort;
    OrtEnv *environment;
    OrtSession *session;
    OrtAllocator *allocator;
    OrtMemoryInfo *memory;
    char *input_name, *output_name;
    ONNXTensorElementDataType input_type;
};

static bool check(const gw_model_file *model, OrtStatus *status, gw_error *err) {
    if (!status) return true;
    gw_error_set(err, GW_BAD_INPUT, "ONNX Runtime: %s", model->ort->GetErrorMessage(status));
    model->ort->ReleaseStatus(status);
    return false;
}

// Whatever matters comes back as a status too.
static void ignore_log(void *context, OrtLoggingLevel level, const char *category, const char *id,
                       const char *place, const char *message) {
    (void)context, (void)level, (void)category, (void)id, (void)place, (void)message;
}

static bool describe(const gw_model_file *model, const OrtTensorTypeAndShapeInfo *info, gw_shape *shape,
                     ONNXTensorElementDataType *type, gw_error *err) {
    size_t rank = 0;
    if (!info) return gw_fail(err, GW_UNSUPPORTED, "the model's input is not a tensor");
    if (!check(model, model->ort->GetDimensionsCount(info, &rank), err) ||
        !check(model, model->ort->GetTensorElementType(info, type), err)) {
        return false;
    }
    if (rank > GW_MAX_TENSOR_RANK) return gw_fail(err, GW_UNSUPPORTED, "a tensor has %zu dimensions", rank);
    if (*type != ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT &&
        (*type != ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16 || sizeof(half) != 2)) {
        return gw_fail(err, GW_UNSUPPORTED, "the model takes or gives ONNX type %d; export it with float32",
                       (int)*type);
    }
    shape->rank = (int)rank;
    return check(model, model->ort->GetDimensions(info, shape->sizes, rank), err);
}

// A thread to a run, with runs side by side, wastes none of the time that sharing each layer out would.
static bool start_session(gw_model_file *model, const char *path, gw_error *err) {
    const OrtApi *ort = model->ort;
    OrtSessionOptions *options = NULL;
    bool ok =
        check(model,
              ort->CreateEnvWithCustomLogger(ignore_log, NULL, ORT_LOGGING_LEVEL_FATAL, "greenwise",
                                             &model->environment),
              err) &&
        check(model, ort->DisableTelemetryEvents(model->environment), err) &&
        check(model, ort->CreateSessionOptions(&options), err) &&
        check(model, ort->SetIntraOpNumThreads(options, 1), err) &&
        // Fused, YOLO's activations leave the convolutions' blocked layout, and each costs two reorderings.
        check(model,
              ort->AddSessionConfigEntry(options, "optimization.disable_specified_optimizers",
                                         "QuickGeluFusion"),
              err) &&
        check(model, ort->CreateSession(model->environment, path, options, &model->session), err) &&
        check(model, ort->GetAllocatorWithDefaultOptions(&model->allocator), err) &&
        check(model, ort->CreateCpuMemoryInfo(OrtArenaAllocator, OrtMemTypeDefault, &model->memory), err);
    ort->ReleaseSessionOptions(options);
    return ok;
}

static bool find_ends(gw_model_file *model, gw_shape *input, gw_error *err) {
    const OrtApi *ort = model->ort;
    size_t input_count = 0;
    if (!check(model, ort->SessionGetInputCount(model->session, &input_count), err)) return false;
    if (input_count != 1)
        return gw_fail(err, GW_UNSUPPORTED, "unknown model layout: %zu inputs, not one picture", input_count);
    OrtTypeInfo *type = NULL;
    const OrtTensorTypeAndShapeInfo *info = NULL;
    bool ok =
        check(model, ort->SessionGetInputName(model->session, 0, model->allocator, &model->input_name),
              err) &&
        check(model, ort->SessionGetOutputName(model->session, 0, model->allocator, &model->output_name),
              err) &&
        check(model, ort->SessionGetInputTypeInfo(model->session, 0, &type), err) &&
        check(model, ort->CastTypeInfoToTensorInfo(type, &info), err) &&
        describe(model, info, input, &model->input_type, err);
    ort->ReleaseTypeInfo(type);
    return ok;
}

gw_model_file *gw_model_file_open(const char *path, gw_shape *input, gw_error *err) {
    const OrtApi *ort = OrtGetApiBase()->GetApi(ORT_API_VERSION);
    if (!ort)
        gw_error_set(err, GW_UNSUPPORTED, "ONNX Runtime is older than the one greenwise was built with");
    gw_model_file *model = ort ? gw_alloc(1, sizeof *model, err) : NULL;
    if (!model) return NULL;
    model->ort = ort;
    if (start_session(model, path, err) && find_ends(model, input, err)) return model;
    gw_model_file_close(model);
    return NULL;
}

void gw_model_file_close(gw_model_file *model) {
    if (!model) return;
    if (model->input_name) model->allocator->Free(model->allocator, model->input_name);
    if (model->output_name) model->allocator->Free(model->allocator, model->output_name);
    model->ort->ReleaseMemoryInfo(model->memory);
    model->ort->ReleaseSession(model->session);
    model->ort->ReleaseEnv(model->environment);
    free(model);
}

bool gw_model_file_metadata(const gw_model_file *model, const char *key, gw_text *value, gw_error *err) {
    const OrtApi *ort = model->ort;
    OrtModelMetadata *metadata = NULL;
    char *found = NULL;
    bool ok =
        check(model, ort->SessionGetModelMetadata(model->session, &metadata), err) &&
        check(model, ort->ModelMetadataLookupCustomMetadataMap(metadata, model->allocator, key, &found), err);
    if (found) {
        gw_text_add(value, found);
        model->allocator->Free(model->allocator, found);
    }
    ort->ReleaseModelMetadata(metadata);
    return ok && gw_text_check(value, err);
}

static size_t value_count(const gw_shape *shape) {
    size_t count = 1;
    for (int i = 0; i < shape->rank; i++) count *= (size_t)shape->sizes[i];
    return count;
}

static bool copy_output(const gw_model_file *model, OrtValue *value, float **output, gw_shape *shape,
                        gw_error *err) {
    OrtTensorTypeAndShapeInfo *info = NULL;
    ONNXTensorElementDataType type;
    void *values = NULL;
    bool ok = check(model, model->ort->GetTensorTypeAndShape(value, &info), err) &&
              describe(model, info, shape, &type, err) &&
              check(model, model->ort->GetTensorMutableData(value, &values), err);
    model->ort->ReleaseTensorTypeAndShapeInfo(info);
    size_t count = ok ? value_count(shape) : 0;
    *output = ok ? gw_alloc(count, sizeof **output, err) : NULL;
    if (!*output) return false;
    if (type == ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16) {
        for (size_t i = 0; i < count; i++) (*output)[i] = (float)((const half *)values)[i];
    } else if (count > 0) {
        memcpy(*output, values, count * sizeof **output);
    }
    return true;
}

bool gw_model_file_run(const gw_model_file *model, float *input, const gw_shape *input_shape, float **output,
                       gw_shape *output_shape, gw_error *err) {
    const OrtApi *ort = model->ort;
    size_t count = value_count(input_shape), size_bytes = count * sizeof *input;
    half *halves = NULL;
    if (model->input_type == ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16) {
        halves = gw_alloc(count, sizeof *halves, err);
        if (!halves) return false;
        for (size_t i = 0; i < count; i++) halves[i] = (half)input[i];
        size_bytes = count * sizeof *halves;
    }
    OrtValue *given = NULL, *result = NULL;
    bool ok =
        check(model,
              ort->CreateTensorWithDataAsOrtValue(model->memory, halves ? (void *)halves : input, size_bytes,
                                                  input_shape->sizes, (size_t)input_shape->rank,
                                                  model->input_type, &given),
              err) &&
        check(model,
              ort->Run(model->session, NULL, (const char *[]){model->input_name}, (const OrtValue *[]){given},
                       1, (const char *[]){model->output_name}, 1, &result),
              err) &&
        copy_output(model, result, output, output_shape, err);
    ort->ReleaseValue(result);
    ort->ReleaseValue(given);
    free(halves);
    return ok;
}
