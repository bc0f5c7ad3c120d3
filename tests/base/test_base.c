#include "support/support.h"

#include <signal.h>
#include <sys/resource.h>

#include "base/folder.h"
#include "base/json.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/settings.h"
#include "base/text.h"

static void errors_stay_on_one_line(void **state) {
    (void)state;
    gw_error err;
    gw_error_set(&err, GW_BAD_INPUT, "road \"%s\"", "a\n\x1b[2Jb");
    gw_error_prefix(&err, "city.json: line %d", 7);
    assert_string_equal(err.message, "city.json: line 7: road \"a  [2Jb\"");
    assert_int_equal(err.status, GW_BAD_INPUT);
}

static void impossible_sizes_are_errors(void **state) {
    (void)state;
    gw_error err;
    CHECK_FAILS(gw_alloc(SIZE_MAX / 2, 16, &err), err, "out of memory");
    gw_arena arena = {0};
    assert_null(gw_arena_alloc(&arena, SIZE_MAX / 2, 16, &err));
    assert_true(arena.failed);
    gw_arena_free(&arena);
}

static void arena_allocations_do_not_overlap(void **state) {
    (void)state;
    enum { COUNT = 200 };
    gw_error err;
    gw_arena arena = {0};
    gw_random random = {1};
    unsigned char *blocks[COUNT];
    int sizes[COUNT];
    for (int i = 0; i < COUNT; i++) {
        sizes[i] = 1 + gw_random_below(&random, i % 20 ? 3000 : 100000);
        blocks[i] = gw_arena_alloc(&arena, sizes[i], 1, &err);
        CHECK_OK(blocks[i], err);
        assert_int_equal(blocks[i][sizes[i] - 1], 0);
        memset(blocks[i], i, sizes[i]);
    }
    for (int i = 0; i < COUNT; i++) assert_true(blocks[i][0] == i && blocks[i][sizes[i] - 1] == i);
    gw_arena_free(&arena);
}

static void text_grows(void **state) {
    (void)state;
    gw_text text = {0};
    assert_string_equal(gw_text_string(&text), "");
    for (int i = 0; i < 1000; i++) gw_text_addf(&text, "%04d,", i);
    assert_int_equal(text.length, 5000);
    assert_string_equal(gw_text_string(&text) + 4990, "0998,0999,");
    gw_text_free(&text);
}

static void random_numbers_follow_their_distributions(void **state) {
    (void)state;
    gw_random published = {1234567};  // the first output of SplitMix64's reference code for this seed
    assert_true(gw_random_next(&published) == 6457827717110365317U);

    enum { DRAWS = 40000 };
    gw_random random = gw_random_stream(3, 1);
    int counts[3] = {0};
    double square_sum = 0;
    for (int i = 0; i < DRAWS; i++) {
        counts[gw_random_weighted(&random, (double[]){1, 0, 3}, 3)]++;
        square_sum += pow(gw_random_normal(&random), 2);
    }
    assert_int_equal(counts[1], 0);
    CHECK_CLOSE((double)counts[2] / DRAWS, 0.75, 0.01);
    CHECK_CLOSE(square_sum / DRAWS, 1, 0.03);
}

static void a_full_disk_leaves_the_old_file(void **state) {
    (void)state;
    gw_error err;
    gw_path path = scratch_file("kept.txt", "old");
    static const char large[1 << 16];
    struct rlimit before;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &before), 0);
    assert_true(signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, before.rlim_max}), 0);
    bool written = gw_file_write(path.text, large, sizeof large, &err);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &before), 0);
    CHECK_FAILS(written, err, "kept.txt: cannot write");

    char *text = gw_file_read(path.text, 3, NULL, &err);
    assert_string_equal(text, "old");
    free(text);
    assert_false(gw_is_file(scratch_path("kept.txt.partial").text));
    CHECK_FAILS(gw_file_read(path.text, 2, NULL, &err), err, "over the limit");
}

static void a_folder_has_one_owner(void **state) {
    (void)state;
    gw_error err;
    gw_folder_lock first, second;
    gw_path folder = scratch_path("runs/one");
    CHECK_OK(gw_folder_claim(&first, folder.text, false, &err), err);
    CHECK_FAILS(gw_folder_claim(&second, folder.text, true, &err), err, "another run");
    gw_folder_release(&first);
    scratch_file("runs/one/notes.txt", "mine");
    CHECK_FAILS(gw_folder_claim(&second, folder.text, false, &err), err, "other work (notes.txt)");
    CHECK_OK(gw_folder_claim(&second, folder.text, true, &err), err);
    gw_folder_release(&second);
}

typedef struct example_def {
    int rounds, mode;
    double rate;
    bool quiet;
} example_def;

static const char *const modes[] = {"fast", "exact", NULL};
static const gw_setting example_settings[] = {
    GW_INT_SETTING(example_def, rounds, 1, 100),
    GW_REAL_SETTING(example_def, rate, 0, 1),
    GW_BOOL_SETTING(example_def, quiet),
    GW_CHOICE_SETTING(example_def, mode, modes),
    {0},
};

static bool read_example(example_def *def, const char *text, gw_error *err) {
    json_t *config = gw_json_parse(text, strlen(text), "config.json", err);
    bool ok = config && gw_settings_read(def, example_settings, config, "a", err);
    json_decref(config);
    return ok;
}

static void settings_are_read_checked_and_recorded(void **state) {
    (void)state;
    gw_error err;
    example_def def = {.rounds = 5, .rate = 0.5};
    CHECK_OK(read_example(&def, "\xef\xbb\xbf{\"a\": {\"Rounds\": 1e1, \"mode\": \"EXACT\"}}", &err), err);
    json_t *record = gw_settings_json(&def, example_settings);
    char *text = json_dumps(record, JSON_COMPACT);
    assert_string_equal(text, "{\"rounds\":10,\"rate\":0.5,\"quiet\":false,\"mode\":\"exact\"}");
    free(text);
    json_decref(record);

    CHECK_FAILS(read_example(&def, "{\"a\": {\"rounds\": 1.5}}", &err), err, "a.rounds: must be a whole");
    CHECK_FAILS(read_example(&def, "{\"a\": {\"rate\": 2}}", &err), err, "from 0 to 1");
    CHECK_FAILS(read_example(&def, "{\"a\": {\"rat\": 1}}", &err), err, "has rounds, rate");
    CHECK_FAILS(read_example(&def, "{\"a\": {\"mode\": 1}}", &err), err, "\"fast\", \"exact\"");
    CHECK_FAILS(read_example(&def, "{\"a\":\n {\"rate\": ", &err), err, "config.json: line 2");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(errors_stay_on_one_line),
        cmocka_unit_test(impossible_sizes_are_errors),
        cmocka_unit_test(arena_allocations_do_not_overlap),
        cmocka_unit_test(text_grows),
        cmocka_unit_test(random_numbers_follow_their_distributions),
        cmocka_unit_test(a_full_disk_leaves_the_old_file),
        cmocka_unit_test(a_folder_has_one_owner),
        cmocka_unit_test(settings_are_read_checked_and_recorded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
