#include <stdio.h>

#include "base/memory.h"
#include "nn/safetensors.h"
#include "support/support.h"

static gw_safetensors *open_made(const char *header, const void *data, size_t data_bytes, gw_error *err) {
    gw_path path = scratch_path("made.safetensors");
    FILE *file = fopen(path.text, "wb");
    if (!file) FAIL("cannot write %s", path.text);
    uint64_t length = strlen(header);
    size_t written =
        fwrite(&length, 1, 8, file) + fwrite(header, 1, length, file) + fwrite(data, 1, data_bytes, file);
    assert_int_equal(fclose(file), 0);
    assert_int_equal(written, 8 + length + data_bytes);
    return gw_safetensors_open(path.text, err);
}

static void reads_back_what_it_writes_and_never_writes_a_nan(void **state) {
    (void)state;
    gw_error err;
    gw_path path = scratch_path("tensors.safetensors");
    float values[6] = {1, -2, 1e-40F, 3e38F, 0, 6};
    const gw_tensor tensors[] = {{"z", GW_SHAPE2(2, 3), values}, {"empty", GW_SHAPE1(0), values}};
    CHECK_OK(gw_safetensors_write(path.text, tensors, 2, &(gw_metadata){"key", "a \"value\""}, 1, &err), err);
    CHECK_FAILS(
        gw_safetensors_write(path.text, &(gw_tensor){"z", GW_SHAPE1(1), &(float){NAN}}, 1, NULL, 0, &err),
        err, "NaN");
    gw_safetensors *file = gw_safetensors_open(path.text, &err);
    float read[6];
    CHECK_OK(file && gw_safetensors_read(file, "z", GW_SHAPE2(2, 3), read, &err), err);
    assert_memory_equal(read, values, sizeof values);
    assert_string_equal(gw_safetensors_metadata(file, "key"), "a \"value\"");
    CHECK_FAILS(gw_safetensors_read(file, "z", GW_SHAPE2(3, 2), read, &err), err, "[2, 3]");
    CHECK_FAILS(gw_safetensors_read(file, "y", GW_SHAPE1(1), read, &err), err, "y is missing");
    gw_safetensors_close(file);
}

static void converts_half_precision(void **state) {
    (void)state;
    gw_error err;
    const uint16_t data[] = {0x3c00, 0x8001, 0x7bff, 0x03ff, 0xc049, 0x7c00, 7};
    gw_safetensors *file = open_made("{\"h\":{\"dtype\":\"F16\",\"shape\":[4],\"data_offsets\":[0,8]},"
                                     "\"b\":{\"dtype\":\"BF16\",\"shape\":[1],\"data_offsets\":[8,10]},"
                                     "\"inf\":{\"dtype\":\"F16\",\"shape\":[1],\"data_offsets\":[10,12]},"
                                     "\"i\":{\"dtype\":\"I8\",\"shape\":[2],\"data_offsets\":[12,14]}}",
                                     data, sizeof data, &err);
    float read[5];
    CHECK_OK(file && gw_safetensors_read(file, "h", GW_SHAPE1(4), read, &err) &&
                 gw_safetensors_read(file, "b", GW_SHAPE1(1), read + 4, &err),
             err);
    const float expected[] = {1, -0x1p-24F, 65504, 1023 * 0x1p-24F, -3.140625F};
    assert_memory_equal(read, expected, sizeof expected);
    CHECK_FAILS(gw_safetensors_read(file, "inf", GW_SHAPE1(1), read, &err), err, "infinity");
    CHECK_FAILS(gw_safetensors_read(file, "i", GW_SHAPE1(2), read, &err), err, "type I8");
    gw_safetensors_close(file);
}

static void refuses_unsound_headers(void **state) {
    (void)state;
    static const char *const CASES[][2] = {
        {"[]", "not a JSON object"},
        {"{}", "too long"},
        {"{\"a\":{\"dtype\":\"F32\",\"shape\":[2]}}", "data_offsets"},
        {"{\"a\":{\"dtype\":\"F4\",\"shape\":[2],\"data_offsets\":[0,8]}}", "F4"},
        {"{\"a\":{\"dtype\":\"F32\",\"shape\":[3],\"data_offsets\":[0,8]}}", "does not fit"},
        {"{\"a\":{\"dtype\":\"F32\",\"shape\":[-2,-1],\"data_offsets\":[0,8]}}", "invalid"},
        {"{\"a\":{\"dtype\":\"F32\",\"shape\":[4611686018427387906],\"data_offsets\":[0,8]}}", "invalid"},
        {"{\"a\":{\"dtype\":\"F32\",\"shape\":[1],\"data_offsets\":[4,8]}}", "gap"},
        {"{\"a\":{\"dtype\":\"F32\",\"shape\":[4],\"data_offsets\":[0,16]}}", "truncated"},
    };
    gw_error err;
    for (size_t i = 0; i < GW_COUNT(CASES); i++) {
        CHECK_FAILS(open_made(CASES[i][0], (float[2]){0}, 8, &err), err, CASES[i][1]);
    }
    CHECK_FAILS(gw_safetensors_open(scratch_file("empty", "").text, &err), err, "too short");
    CHECK_FAILS(gw_safetensors_open(scratch_file("pointer", "version 1 of a pointer file").text, &err), err,
                "not a safetensors file");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_back_what_it_writes_and_never_writes_a_nan),
        cmocka_unit_test(converts_half_precision),
        cmocka_unit_test(refuses_unsound_headers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
