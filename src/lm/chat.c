#include "lm/chat.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/json.h"
#include "lm/chat_template.h"
#include "lm/tokenizer_internal.h"

enum { MAX_CONFIG_BYTES = 64 << 20, MAX_TEMPLATE_BYTES = 1 << 20 };

struct gw_chat {
    gw_tokenizer *tokenizer;
    json_t *config;  // tokenizer_config.json, as it will be saved
    const gw_chat_format *format;
    gw_text default_system;
    int32_t stops[GW_CHAT_MAX_OTHER_STOPS + 2];  // with the end of a turn and the config's eos_token
    int stop_count;
};

// The first of a family's tokens that the tokenizer lacks, or NULL.
static const char *missing_marker(const gw_tokenizer *tokenizer, const gw_chat_markup *markup) {
    for (int i = 0; i < GW_CHAT_MAX_MARKERS && markup->markers[i]; i++)
        if (gw_tokenizer_find_added(tokenizer, markup->markers[i]) < 0) return markup->markers[i];
    return NULL;
}

static void add_stop(gw_chat *chat, const char *content) {
    int32_t id = content ? gw_tokenizer_find_added(chat->tokenizer, content) : -1;
    for (int i = 0; i < chat->stop_count; i++)
        if (chat->stops[i] == id) return;
    if (id >= 0) chat->stops[chat->stop_count++] = id;
}

static void list_stops(gw_chat *chat) {
    const gw_chat_markup *markup = chat->format->markup;
    const json_t *eos = json_object_get(chat->config, "eos_token");
    add_stop(chat, markup->turn_end);
    add_stop(chat, json_string_value(json_is_object(eos) ? json_object_get(eos, "content") : eos));
    for (int i = 0; i < GW_CHAT_MAX_OTHER_STOPS; i++) add_stop(chat, markup->other_stops[i]);
}

// Any other class makes transformers use its own idea of the pre-tokenizer in place of the file's.
static bool complete_config(gw_chat *chat, const char *template, gw_error *err) {
    const gw_chat_markup *markup = chat->format->markup;
    return gw_json_set(chat->config, "tokenizer_class", json_string("PreTrainedTokenizerFast"), err) &&
           (!markup->text_start[0] ||
            gw_json_set(chat->config, "bos_token", json_string(markup->text_start), err)) &&
           gw_json_set(chat->config, "eos_token", json_string(markup->turn_end), err) &&
           gw_json_set(chat->config, "chat_template", json_string(template), err);
}

static bool adopt_template(gw_chat *chat, const char *template, gw_error *err) {
    if (!gw_utf8_check((gw_span){template, strlen(template)}, err)) return false;
    chat->format = gw_chat_recognize(template, &chat->default_system, err);
    if (!chat->format) return false;
    const gw_chat_markup *markup = chat->format->markup;
    const char *missing = missing_marker(chat->tokenizer, markup);
    if (missing)
        return gw_fail(err, GW_BAD_INPUT, "the chat template needs the token %s, which tokenizer.json lacks",
                       missing);
    // Some fine-tunes do not mark these as special, which would let a user's text end its own turn.
    for (int i = 0; i < GW_CHAT_MAX_MARKERS && markup->markers[i]; i++)
        chat->tokenizer->vocab[gw_tokenizer_find_added(chat->tokenizer, markup->markers[i])].special = true;
    list_stops(chat);
    return complete_config(chat, template, err);
}

static bool adopt_plain_template(gw_chat *chat, gw_error *err) {
    const gw_chat_markup *const families[] = {&gw_chatml_markup, &gw_llama3_markup};
    for (size_t i = 0; i < GW_COUNT(families); i++)
        if (!missing_marker(chat->tokenizer, families[i]))
            return adopt_template(chat, families[i]->plain_template, err);
    return gw_fail(
        err, GW_UNSUPPORTED,
        "there is no chat template, and the tokenizer has the special tokens of neither ChatML nor Llama 3");
}

static bool adopt_template_file(gw_chat *chat, const char *path, gw_error *err) {
    size_t size;
    char *template = gw_file_read(path, MAX_TEMPLATE_BYTES, &size, err);
    bool ok = template && (adopt_template(chat, template + gw_json_mark_bytes(template, size), err) ||
                           gw_fail_within(err, "%s", path));
    free(template);
    return ok;
}

// The config holds one template, a list of named ones, or none.
static bool adopt_config_template(gw_chat *chat, gw_error *err) {
    const json_t *given = json_object_get(chat->config, "chat_template"), *template = given;
    if (!given || json_is_null(given)) return adopt_plain_template(chat, err);
    for (size_t i = 0; i < json_array_size(given); i++) {
        const char *name = json_string_value(json_object_get(json_array_get(given, i), "name"));
        if (name && strcmp(name, "default") == 0)
            template = json_object_get(json_array_get(given, i), "template");
    }
    if (!json_is_string(template))
        return gw_fail(err, GW_BAD_INPUT,
                       "chat_template must be a string, or a list with one named \"default\"");
    return adopt_template(chat, json_string_value(template), err);
}

// For "no limit", transformers writes a model_max_length of 31 digits. The other whole numbers are made
// integers again, to be saved as they came.
static bool read_config(gw_chat *chat, const char *path, gw_error *err) {
    chat->config = gw_json_read_reals(path, MAX_CONFIG_BYTES, err);
    if (!chat->config) return false;
    if (!json_is_object(chat->config))
        return gw_fail(err, GW_BAD_INPUT, "%s: this must be a JSON object", path);
    const char *key;
    const json_t *value;
    json_object_foreach(chat->config, key, value) {
        double number = json_real_value(value);
        bool whole = json_is_real(value) && number == trunc(number) && fabs(number) < 0x1p63;
        if (whole && !gw_json_set(chat->config, key, json_integer((json_int_t)number), err)) return false;
    }
    return true;
}

static bool read_folder(gw_chat *chat, const char *folder, gw_error *err) {
    gw_path tokenizer, config, template;
    if (!gw_is_folder(folder)) return gw_fail(err, GW_BAD_INPUT, "%s: this folder does not exist", folder);
    if (!gw_path_join(&tokenizer, folder, "tokenizer.json", err) ||
        !gw_path_join(&config, folder, "tokenizer_config.json", err) ||
        !gw_path_join(&template, folder, "chat_template.jinja", err))
        return false;
    chat->tokenizer = gw_tokenizer_load(tokenizer.text, err);
    if (!chat->tokenizer || !read_config(chat, config.text, err)) return false;
    if (gw_is_file(template.text)) return adopt_template_file(chat, template.text, err);
    return adopt_config_template(chat, err) || gw_fail_within(err, "%s", config.text);
}

// Every prompt has the names of the roles, which the sample need not.
static bool learn(gw_chat *chat, const char *sample, gw_error *err) {
    static const char *const special_tokens[] = {"<|endoftext|>", "<|im_start|>", "<|im_end|>"};
    char *with_roles = gw_format(err, "system\nuser\nassistant\n%s", sample);
    if (!with_roles) return false;
    gw_tokenizer_def def = {with_roles, special_tokens, GW_COUNT(special_tokens)};
    chat->tokenizer = gw_tokenizer_learn(&def, err);
    free(with_roles);
    if (!chat->tokenizer) return false;
    chat->config = gw_json_built(
        json_pack("{s:s, s:b}", "pad_token", special_tokens[0], "clean_up_tokenization_spaces", 0), err);
    return chat->config && adopt_plain_template(chat, err);
}

gw_chat *gw_chat_open(const char *folder, gw_error *err) {
    gw_chat *chat = gw_alloc(1, sizeof *chat, err);
    if (chat && read_folder(chat, folder, err)) return chat;
    gw_chat_free(chat);
    return NULL;
}

bool gw_chat_is_in(const char *folder) {
    return gw_is_file_in(folder, "tokenizer.json") || gw_is_file_in(folder, "tokenizer_config.json");
}

gw_chat *gw_chat_create(const char *sample, gw_error *err) {
    gw_chat *chat = gw_alloc(1, sizeof *chat, err);
    if (chat && learn(chat, sample, err)) return chat;
    gw_chat_free(chat);
    return NULL;
}

bool gw_chat_save(const gw_chat *chat, const char *folder, gw_error *err) {
    gw_path path;
    return gw_path_join(&path, folder, "tokenizer.json", err) &&
           gw_tokenizer_save(chat->tokenizer, path.text, err) &&
           gw_path_join(&path, folder, "tokenizer_config.json", err) &&
           gw_json_write(path.text, chat->config, err);
}

void gw_chat_free(gw_chat *chat) {
    if (!chat) return;
    gw_tokenizer_free(chat->tokenizer);
    json_decref(chat->config);
    gw_text_free(&chat->default_system);
    free(chat);
}

const gw_tokenizer *gw_chat_tokenizer(const gw_chat *chat) {
    return chat->tokenizer;
}

int gw_chat_vocab_size(const gw_chat *chat) {
    return gw_tokenizer_vocab_size(chat->tokenizer);
}

const char *gw_chat_format_name(const gw_chat *chat) {
    return chat->format->name;
}

const int32_t *gw_chat_stop_tokens(const gw_chat *chat, int *count) {
    *count = chat->stop_count;
    return chat->stops;
}

// All the text between two special tokens is encoded in one go, since tokens may span its parts.
typedef struct writer {
    const gw_chat *chat;
    gw_token_list *tokens;
    gw_text pending;
} writer;

static bool flush(writer *w, gw_error *err) {
    bool ok = gw_text_check(&w->pending, err) &&
              gw_tokenizer_encode(w->chat->tokenizer, w->pending.bytes, w->pending.length, w->tokens, err);
    gw_text_clear(&w->pending);
    return ok;
}

// The format's own text, in which special tokens count.
static bool write_markup(writer *w, const char *markup, gw_error *err) {
    for (gw_span rest = {markup, strlen(markup)}; rest.size > 0;) {
        int32_t id = gw_tokenizer_added_at(w->chat->tokenizer, rest);
        if (id < 0)
            gw_text_add_bytes(&w->pending, rest.bytes, 1);
        else if (!flush(w, err) || !gw_token_list_append(w->tokens, &id, 1, err))
            return false;
        rest = gw_span_part(rest, id < 0 ? 1 : w->chat->tokenizer->vocab[id].text.size, rest.size);
    }
    return true;
}

// The caller's text, in which they do not, and the end of its turn.
static bool write_content(writer *w, const char *content, gw_error *err) {
    const gw_chat_markup *markup = w->chat->format->markup;
    gw_span text = {content, strlen(content)};
    if (!gw_tokenizer_check_text(text, err)) return false;
    if (markup->trims) text = gw_utf8_trim(text);
    gw_text_add_bytes(&w->pending, text.bytes, text.size);
    return write_markup(w, markup->turn_end, err);
}

static bool start_turn(writer *w, const char *role, const char *start, gw_error *err) {
    const gw_chat_markup *markup = w->chat->format->markup;
    return write_markup(w, markup->role_start, err) && write_markup(w, role, err) &&
           write_markup(w, markup->role_end, err) && write_markup(w, start ? start : "", err);
}

static bool write_turn(writer *w, const char *role, const char *start, const char *content, gw_error *err) {
    return (start_turn(w, role, start, err) && write_content(w, content, err) &&
            write_markup(w, w->chat->format->markup->turn_gap, err)) ||
           gw_fail_within(err, "the %s message", role);
}

bool gw_chat_encode_prompt(const gw_chat *chat, const char *system, const char *user, gw_token_list *tokens,
                           gw_error *err) {
    const gw_chat_format *format = chat->format;
    if (!system && (chat->default_system.length > 0 || format->system_start))
        system = gw_text_string(&chat->default_system);
    writer w = {.chat = chat, .tokens = tokens};
    bool ok = write_markup(&w, format->markup->text_start, err) &&
              (!system || write_turn(&w, "system", format->system_start, system, err)) &&
              write_turn(&w, "user", NULL, user, err) &&
              start_turn(&w, "assistant", format->answer_start, err) && flush(&w, err);
    gw_text_free(&w.pending);
    return ok;
}

bool gw_chat_encode_answer(const gw_chat *chat, const char *answer, gw_token_list *tokens, gw_error *err) {
    writer w = {.chat = chat, .tokens = tokens};
    bool ok = write_content(&w, answer, err) || gw_fail_within(err, "the answer");
    gw_text_free(&w.pending);
    return ok;
}

char *gw_chat_decode(const gw_chat *chat, const int32_t *ids, int count, gw_error *err) {
    return gw_tokenizer_decode(chat->tokenizer, ids, count, err);
}
