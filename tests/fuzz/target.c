#include "fuzz/target.h"

#include <glob.h>
#include <libgen.h>

#include "base/folder.h"
#include "base/memory.h"

const fuzz_target *const fuzz_targets[] = {&cityflow_target,    &sumo_target,          &junction_target,
                                           &timing_target,      &sensing_target,       &counts_target,
                                           &workbook_target,    &traci_target,         &trip_log_target,
                                           &safetensors_target, &chat_target,          &model_config_target,
                                           &explanation_target, &ranking_target,       &requests_target,
                                           &audit_target,       &hosted_answer_target, &decisions_target,
                                           &outlines_target,    &area_target,          NULL};

gw_text *new_seed(seed_list *seeds) {
    if (seeds->count == MAX_SEEDS) FAIL("too many seeds");
    return &seeds->at[seeds->count++];
}

void add_file(gw_text *text, const char *path) {
    gw_error err;
    size_t size_bytes;
    char *bytes = gw_file_read(path, 1 << 24, &size_bytes, &err);
    CHECK_OK(bytes, err);
    gw_text_add_bytes(text, bytes, size_bytes);
    free(bytes);
}

void add_fixture_seed(seed_list *seeds, const char *names) {
    gw_text *seed = new_seed(seeds);
    char copy[GW_PATH_BYTES], *rest = copy;
    (void)snprintf(copy, sizeof copy, "%s", names);
    while (rest) {
        add_file(seed, fixture_path(strsep(&rest, " ")).text);
        if (rest) gw_text_add(seed, PART_BREAK);
    }
}

void add_matching_seeds(seed_list *seeds, const char *pattern) {
    glob_t found;
    int status = glob(fixture_path(pattern).text, 0, NULL, &found);
    if (status == GLOB_NOMATCH) return;
    assert_int_equal(status, 0);
    for (size_t i = 0; i < found.gl_pathc; i++) add_file(new_seed(seeds), found.gl_pathv[i]);
    globfree(&found);
}

void add_text_seeds(seed_list *seeds, const char *const *texts, size_t count) {
    for (size_t i = 0; i < count; i++) gw_text_add(new_seed(seeds), texts[i]);
}

void free_seeds(seed_list *seeds) {
    while (seeds->count > 0) gw_text_free(&seeds->at[--seeds->count]);
}

input next_part(input *rest) {
    const uint8_t *end = memchr(rest->data, *PART_BREAK, rest->size);
    input part = {rest->data, end ? (size_t)(end - rest->data) : rest->size};
    size_t taken = part.size + (end != NULL);
    *rest = (input){rest->data + taken, rest->size - taken};
    return part;
}

static void *copy_into(size_t size_bytes, input part) {
    gw_error err;
    void *copy = gw_alloc(size_bytes, 1, &err);
    CHECK_OK(copy, err);
    return memcpy(copy, part.data, part.size);
}

char *input_string(input part) {
    return copy_into(part.size + 1, part);
}

uint8_t *input_bytes(input part) {
    return copy_into(part.size, part);
}

void write_input(const char *path, input part) {
    gw_error err;
    char folder[GW_PATH_BYTES];
    (void)snprintf(folder, sizeof folder, "%s", path);
    CHECK_OK(gw_folder_make(dirname(folder), &err), err);
    (void)remove(path);  // a file system may flush a file that is overwritten
    FILE *stream = fopen(path, "wbe");
    if (!stream) FAIL("cannot write %s", path);
    size_t written = fwrite(part.data, 1, part.size, stream);
    assert_true(fclose(stream) == 0 && written == part.size);
}

gw_path write_parts(input whole, const char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++)
        write_input(scratch_path(names[i]).text, i + 1 < count ? next_part(&whole) : whole);
    return scratch_path(names[0]);
}

static gw_error refusal;

const char *last_refusal(void) {
    return refusal.message;
}

int verdict(bool ok, const gw_error *err) {
    if (ok) return ACCEPTED;
    if (err->status == GW_OK || err->status == GW_NO_MEMORY || !err->message[0])
        FAIL("refused with no good reason: \"%s\"", err->message);
    refusal = *err;
    return REFUSED;
}
