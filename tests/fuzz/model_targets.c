// A language model's files, and its answers.
#include "base/memory.h"
#include "control/language/explanation.h"
#include "control/language/prompt.h"
#include "control/llm/answer.h"
#include "control/ranking/answer.h"
#include "control/ranking/quotes.h"
#include "control/ranking/spoken.h"
#include "fuzz/target.h"
#include "lm/chat.h"
#include "lm/config.h"
#include "nn/safetensors.h"
#include "signal/star.h"

static void check_utf8(const char *text) {
    json_t *valid = json_string(text);
    assert_non_null(valid);
    json_decref(valid);
}

// ---- safetensors ----

// A header and then the data, between which the length is worked out here. One part is taken as the whole
// file.
static gw_path write_tensors(input rest) {
    gw_text file = {0};
    input header = next_part(&rest);
    if (rest.size > 0) gw_text_add_bytes(&file, &(uint64_t){header.size}, sizeof(uint64_t));
    gw_text_add_bytes(&file, header.data, header.size);
    gw_text_add_bytes(&file, rest.data, rest.size);
    gw_path path = scratch_path("model.safetensors");
    write_input(path.text, (input){(const uint8_t *)gw_text_string(&file), file.length});
    gw_text_free(&file);
    return path;
}

static int run_safetensors(const uint8_t *data, size_t size) {
    gw_error err = {0};
    gw_safetensors *file = gw_safetensors_open(write_tensors((input){data, size}).text, &err);
    int result = verdict(file, &err);
    for (size_t i = 0; file && i < gw_safetensors_count(file); i++) {
        gw_shape shape;
        const char *name = gw_safetensors_name(file, i);
        assert_true(gw_safetensors_find(file, name, &shape) && gw_shape_count(shape) <= size);
        float *values = gw_alloc(gw_shape_count(shape), sizeof *values, &err);
        (void)verdict(values && gw_safetensors_read(file, name, shape, values, &err), &err);
        free(values);
    }
    if (file) (void)gw_safetensors_metadata(file, "format");
    gw_safetensors_close(file);
    return result;
}

static void seed_safetensors(seed_list *seeds) {
    gw_text_add(new_seed(seeds),
                "{\"__metadata__\":{\"format\":\"pt\"},\"a\":{\"dtype\":\"F32\",\"shape\":[2,3],\"data_"
                "offsets\":[0,24]},"
                "\"b\":{\"dtype\":\"BF16\",\"shape\":[4],\"data_offsets\":[24,32]},"
                "\"c\":{\"dtype\":\"F16\",\"shape\":[],\"data_offsets\":[32,34]},"
                "\"d\":{\"dtype\":\"I64\",\"shape\":[0,7,1],\"data_offsets\":[34,34]}}" PART_BREAK
                "abcdefghijklmnopqrstuvwxyzABCDEFGH");
    gw_error err;
    gw_path path = scratch_path("seed.safetensors");
    gw_tensor tensor = {"weight", GW_SHAPE2(1, 2), (float[]){1, -2}};
    CHECK_OK(gw_safetensors_write(path.text, &tensor, 1, &(gw_metadata){"format", "pt"}, 1, &err), err);
    add_file(new_seed(seeds), path.text);
}

const fuzz_target safetensors_target = {"safetensors", run_safetensors, seed_safetensors, 1000, 1};

// ---- Tokenizer and chat template ----

static bool converse(const gw_chat *chat, const char *words, gw_error *err) {
    gw_token_list tokens = {0};
    bool ok = gw_chat_encode_prompt(chat, NULL, words, &tokens, err) &&
              gw_chat_encode_prompt(chat, words, "", &tokens, err) &&
              gw_chat_encode_answer(chat, words, &tokens, err);
    for (int i = 0; i < tokens.count; i++)
        assert_int_in_range(tokens.ids[i], 0, gw_chat_vocab_size(chat) - 1);
    char *text = ok ? gw_chat_decode(chat, tokens.ids, tokens.count, err) : NULL;
    if (text) check_utf8(text);
    ok = text != NULL;
    free(text);
    gw_token_list_free(&tokens);
    return ok;
}

static int run_chat(const uint8_t *data, size_t size) {
    static const char *const names[] = {"chat/tokenizer.json", "chat/tokenizer_config.json",
                                        "chat/chat_template.jinja"};
    gw_error err = {0};
    input rest = {data, size};
    char *words = input_string(next_part(&rest));
    for (size_t i = 0; i < GW_COUNT(names); i++) {
        (void)remove(scratch_path(names[i]).text);
        if (rest.size > 0) write_input(scratch_path(names[i]).text, next_part(&rest));
    }
    gw_chat *chat = gw_chat_open(scratch_path("chat").text, &err);
    bool ok = chat && converse(chat, words, &err);
    gw_chat_free(chat);
    free(words);
    return verdict(ok, &err);
}

static void seed_chat(seed_list *seeds) {
    static const char *const families[] = {"llama3", "llama3.1", "qwen2", "qwen3", "smollm2"};
    static const char *const names[] = {"tokenizer.json", "tokenizer_config.json", "chat_template.jinja"};
    for (size_t f = 0; f < GW_COUNT(families); f++) {
        gw_text *seed = new_seed(seeds);
        gw_text_add(seed, " It's 12345 queued=7,\r\n\n  e\u0301 路 <think><|im_end|> <signal>A</signal> ");
        for (size_t i = 0; i < GW_COUNT(names); i++) {
            gw_error err;
            gw_path path;
            CHECK_OK(gw_path_format(&path, &err, "%s/%s/%s", fixture_path("tokenizers").text, families[f],
                                    names[i]),
                     err);
            gw_text_add(seed, PART_BREAK);
            if (gw_is_file(path.text)) add_file(seed, path.text);
        }
    }
}

const fuzz_target chat_target = {"chat", run_chat, seed_chat, 150, 3};

// ---- config.json ----

static int run_model_config(const uint8_t *data, size_t size) {
    static const char *const names[] = {"model/config.json", "model/generation_config.json"};
    gw_error err = {0};
    gw_lm_config config = {0};
    write_parts((input){data, size}, names, GW_COUNT(names));
    bool ok = gw_lm_config_read(&config, scratch_path("model").text, &err);
    gw_lm_config_free(&config);
    return verdict(ok, &err);
}

static void seed_model_config(seed_list *seeds) {
    add_fixture_seed(seeds, "lm/llama/config.json lm/llama/generation_config.json");
    add_fixture_seed(seeds, "lm/llama-biased/config.json lm/llama-biased/generation_config.json");
    add_fixture_seed(seeds, "lm/qwen2/config.json lm/qwen2/generation_config.json");
    add_fixture_seed(seeds, "lm/qwen3/config.json lm/qwen3/generation_config.json");
}

const fuzz_target model_config_target = {"model_config", run_model_config, seed_model_config, 200, 15};

// ---- A controller's answer: accepted if it is found true or untrue ----

static gw_phase_facts facts[] = {
    {{[GW_QUEUED] = 45, [GW_IN_10_S] = 2, [GW_IN_20_S] = 6, [GW_WAIT_S] = 30}, true},
    {{[GW_QUEUED] = 8, [GW_IN_10_S] = 5, [GW_IN_20_S] = 5, [GW_WAIT_S] = 35, [GW_BLOCKED] = 8}, true},
    {{[GW_QUEUED] = 1, [GW_WAIT_S] = 100}, false},
    {{[GW_IN_10_S] = 7, [GW_IN_20_S] = 7}, false},
};
static const gw_situation situation = {GW_COUNT(facts), .green_phase = 1, GW_IN_10_S, 84, facts};

static int run_explanation(const uint8_t *data, size_t size) {
    char *answer = input_string((input){data, size});
    gw_claim claim;
    int phase = gw_answer_phase(answer, situation.phase_count);
    gw_faithfulness found = gw_explanation_check(answer, &situation, &claim);
    free(answer);
    assert_int_in_range(phase, GW_NONE, situation.phase_count - 1);
    if (found == GW_FAITHFUL) assert_true(claim.phase == phase && gw_claim_holds(&claim, &situation));
    return found == GW_UNCHECKED ? REFUSED : ACCEPTED;
}

static void seed_explanation(seed_list *seeds) {
    for (gw_cause cause = GW_CAUSE_QUEUE; cause < GW_CAUSE_COUNT; cause++) {
        for (int loss = (int)cause % 3; loss < GW_LOSS_COUNT; loss += 3)
            gw_answer_write(new_seed(seeds), &situation,
                            &(gw_claim){0, 1 + loss % 3, cause, loss, GW_IN_10_S});
    }
    gw_claim claim;
    assert_true(gw_claim_make(&claim, &situation, 0, gw_runner_up(&situation, 0)));
    gw_answer_write(new_seed(seeds), &situation, &claim);
}

const fuzz_target explanation_target = {"explanation", run_explanation, seed_explanation, 2000, 10};

// ---- A chat model's answer, in any words: accepted if it names a phase ----

static int run_hosted_answer(const uint8_t *data, size_t size) {
    static gw_site site;  // its signal has four phases, as the situation does
    if (!site.layout) site = named_site("grid:1x1", "llmlight");
    gw_error err;
    gw_decision decision = {.phase = GW_NONE};
    char *answer = input_string((input){data, size});
    CHECK_OK(gw_llm_answer_read(&decision, answer, &situation, site.layout, 0, &err), err);
    free(answer);
    assert_int_in_range(decision.phase, GW_NONE, situation.phase_count - 1);
    gw_text_free(&decision.reason);
    return decision.phase == GW_NONE ? REFUSED : ACCEPTED;
}

static void seed_hosted_answer(seed_list *seeds) {
    static const char *const answers[] = {
        "<think>A or B?</think> **Phase B**, surely. \\<signal\\>NTST\\</signal\\>", "Answer: C",
        "```json\n{\"phase\": \"B\"}\n```"};
    add_text_seeds(seeds, answers, GW_COUNT(answers));
    seed_explanation(seeds);
}

const fuzz_target hosted_answer_target = {"hosted_answer", run_hosted_answer, seed_hosted_answer, 500, 40};

// ---- A ranker's answer: accepted if an area gets its label ----

static int run_ranking(const uint8_t *data, size_t size) {
    static const gw_area_facts area = {
        .lane_count = 4, .lanes = {3, 17, 9, 12}, .volume = 41, .capacity = 74};
    char *answer = input_string((input){data, size});
    gw_ranking_def def = gw_default_ranking_def();
    gw_error err;
    gw_text spoken = {0};
    CHECK_OK(gw_add_spoken(&spoken, answer, &err), err);
    const char *said = gw_text_string(&spoken);
    int result = REFUSED;
    for (int count = 1; count <= 3; count += 2) {
        gw_rank ranks[3];
        CHECK_OK(gw_ranking_answer_read(ranks, count, answer, &err), err);
        for (gw_rank *rank = ranks; rank < ranks + count; rank++) {
            if (rank->by != GW_RANKED_BY_MODEL) continue;
            // The label is the model's own word, unless JSON's escapes spell it.
            assert_true(strcasestr(said, gw_priority_names[rank->priority]) || strchr(said, '\\') ||
                        (rank->priority == GW_PRIORITY_MEDIUM && strcasestr(said, "moderate")));
            check_utf8(rank->reason);
            CHECK_OK(gw_rank_check_quotes(rank, &area, &def, &err), err);
            result = ACCEPTED;
        }
    }
    gw_text_free(&spoken);
    free(answer);
    return result;
}

static void seed_ranking(seed_list *seeds) {
    static const char *const answers[] = {
        "Area 1: high. Its mean count of 41 is 55.4% of its capacity of 74.\nArea 2: low. The busiest lane "
        "has 17.",
        "Sure!\r\n\r\n1. **Area 2:** LOW – quiet\r\n2. **Area 1** - Medium priority: lanes [3, 17, 9, 12]",
        "### Area 1\n\n- **Priority:** High\n- **Reason:** 50 of 60.\n\n### Area 2\nMean: 3\nLabel: low",
        "| Rank | Area | Label | Why |\n|-|-|-|-|\n| 1 | 2 | High | full |\n| 2 | 1 | Low | 0.55 |",
        "**High priority (70% or more):**\n- Areas 2 and 3: full\n\nMedium: none\nLow: Area 1, 2 a minute",
        "```json\n[{\"reason\": \"full\", \"priority\": \"High\", \"area\": 1},\n{\"label\": \"low\", "
        "\"area\": \"Area 2\"}]\n```",
        "{\"Area 2\": \"low\", \"area_1\": {\"label\": \"moderate\", \"reason\": \"busy\"}}",
        "<think>Area 1: low. No.</think>\nArea 1 (41/74) doesn’t warrant high priority but is medium "
        "priority.",
        "Medium. Half full."};
    add_text_seeds(seeds, answers, GW_COUNT(answers));
}

const fuzz_target ranking_target = {"ranking", run_ranking, seed_ranking, 2000, 40};
