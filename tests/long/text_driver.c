// Gives check_text.py the tokenizer, the chat formats and the hub.
//
//   text_driver resolve NAME        prints the model's folder
//   text_driver encode FOLDER       reads [[system, text], ...]; prints [text's ids, prompt's ids] for each
//   text_driver copy FOLDER OUT     opens a tokenizer and saves it
//   text_driver learn OUT           reads [text, ...]; learns a tokenizer and saves it
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/memory.h"
#include "base/text.h"
#include "lm/chat.h"
#include "lm/hub.h"

static json_t *read_input(gw_error *err) {
    return gw_json_read("/dev/stdin", (size_t)1 << 30, err);
}

static void print_ids(const char *before, gw_token_list *tokens, const char *after) {
    printf("%s[", before);
    for (int i = 0; i < tokens->count; i++) printf(i ? ",%d" : "%d", tokens->ids[i]);
    printf("]%s", after);
    tokens->count = 0;
}

static bool encode(const gw_chat *chat, gw_error *err) {
    json_t *cases = read_input(err);
    gw_token_list ids = {0}, prompt = {0};
    bool ok = cases != NULL;
    for (size_t i = 0; ok && i < json_array_size(cases); i++) {
        const char *system = json_string_value(json_array_get(json_array_get(cases, i), 0));
        const char *text = json_string_value(json_array_get(json_array_get(cases, i), 1));
        ok = gw_tokenizer_encode(gw_chat_tokenizer(chat), text, strlen(text), &ids, err) &&
             gw_chat_encode_prompt(chat, system, text, &prompt, err);
        print_ids("[", &ids, ",");
        print_ids("", &prompt, "]\n");
    }
    gw_token_list_free(&ids);
    gw_token_list_free(&prompt);
    json_decref(cases);
    return ok;
}

static gw_chat *learn(gw_error *err) {
    json_t *samples = read_input(err);
    gw_text sample = {0};
    for (size_t i = 0; i < json_array_size(samples); i++)
        gw_text_add(&sample, json_string_value(json_array_get(samples, i)));
    gw_chat *chat =
        samples && gw_text_check(&sample, err) ? gw_chat_create(gw_text_string(&sample), err) : NULL;
    gw_text_free(&sample);
    json_decref(samples);
    return chat;
}

static bool run(int argc, char **argv, gw_error *err) {
    if (argc < 3)
        return gw_fail(err, GW_BAD_USAGE, "usage: text_driver resolve|encode|copy|learn ARGUMENT...");
    if (strcmp(argv[1], "resolve") == 0) {
        gw_hub_model model;
        return gw_hub_resolve(&model, argv[2], NULL, NULL, err) && puts(model.folder) >= 0;
    }
    gw_chat *chat = strcmp(argv[1], "learn") == 0 ? learn(err) : gw_chat_open(argv[2], err);
    bool ok = chat &&
              (strcmp(argv[1], "encode") == 0 ? encode(chat, err) : gw_chat_save(chat, argv[argc - 1], err));
    gw_chat_free(chat);
    return ok;
}

int main(int argc, char **argv) {
    gw_error err = {0};
    if (run(argc, argv, &err)) return 0;
    (void)fprintf(stderr, "%s\n", err.message);
    return 1;
}
