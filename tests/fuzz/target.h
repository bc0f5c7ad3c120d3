// A fuzz target is one parser, and what uses its result, behind libFuzzer's entry signature.
#ifndef GW_TESTS_FUZZ_TARGET_H
#define GW_TESTS_FUZZ_TARGET_H

#include "base/text.h"
#include "support/support.h"

// Parts the files or messages of one input.
#define PART_BREAK "\f"

enum { ACCEPTED = 0, REFUSED = -1, MAX_SEEDS = 32 };

typedef struct seed_list {
    gw_text at[MAX_SEEDS];
    int count;
} seed_list;

typedef struct fuzz_target {
    const char *name;
    int (*run)(const uint8_t *data, size_t size);  // ACCEPTED or REFUSED; any fault fails the test
    void (*add_seeds)(seed_list *seeds);           // each of which it accepts
    int rounds;                                    // in the seeded test
    int least_accepted_percent;                    // of those: about half of what it is seen to accept
} fuzz_target;

extern const fuzz_target cityflow_target, sumo_target, junction_target, timing_target, sensing_target,
    counts_target, workbook_target, traci_target, trip_log_target, safetensors_target, chat_target,
    model_config_target, explanation_target, ranking_target, requests_target, audit_target,
    hosted_answer_target, decisions_target, outlines_target, area_target;

extern const fuzz_target *const fuzz_targets[];  // ends with NULL

// ---- Seeds ----

gw_text *new_seed(seed_list *seeds);
void add_file(gw_text *text, const char *path);

// One seed, of the fixtures that `names` lists with spaces between them.
void add_fixture_seed(seed_list *seeds, const char *names);

// A seed for each fixture that the pattern matches.
void add_matching_seeds(seed_list *seeds, const char *pattern);
void add_text_seeds(seed_list *seeds, const char *const *texts, size_t count);
void free_seeds(seed_list *seeds);

// ---- Inputs ----

typedef struct input {
    const uint8_t *data;
    size_t size;
} input;

// Takes what comes before the next PART_BREAK.
input next_part(input *rest);

// Both are released with free(). The bytes have no room after them, so that reading too far is caught.
char *input_string(input part);
uint8_t *input_bytes(input part);

// Without waiting for the disk.
void write_input(const char *path, input part);

// Writes a part to each of scratch_path(names[count]), and the rest to the last. Returns the first's path.
gw_path write_parts(input whole, const char *const *names, size_t count);

// ACCEPTED if `ok`. A refusal must give its reason in `err`, which started zeroed.
int verdict(bool ok, const gw_error *err);
const char *last_refusal(void);

#endif
