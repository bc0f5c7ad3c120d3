#include "report/chat_export.h"

#include "base/folder.h"
#include "base/json.h"
#include "base/unicode.h"
#include "control/replay/log_reader.h"

enum { VERSION = 1 };

// What becomes of a decision. Only a sound answer is worth imitating.
typedef enum fate { KEPT, WORDLESS, INVALID, UNFAITHFUL, OVERRIDDEN, FATE_COUNT } fate;

static const struct {
    const char *key, *words;
} FATES[FATE_COUNT] = {
    [WORDLESS] = {"no_prompt", "were not a language model's"},
    [INVALID] = {"invalid", "named no valid phase"},
    [UNFAITHFUL] = {"unfaithful", "gave a reason that was found false"},
    [OVERRIDDEN] = {"overridden", "were overruled by the guard"},
};

static fate fate_of(const gw_logged_decision *logged) {
    if (!logged->prompt) return WORDLESS;
    if (logged->fell_back) return INVALID;
    if (json_is_false(logged->faithful)) return UNFAITHFUL;
    return logged->overridden ? OVERRIDDEN : KEPT;
}

static bool add_chat(gw_file_writer *chats, const gw_logged_decision *logged, gw_error *err) {
    json_t *chat = gw_json_built(json_pack("{s[{ss sO} {ss sO}]}", "messages", "role", "user", "content",
                                           logged->prompt, "role", "assistant", "content", logged->answer),
                                 err);
    bool ok = chat &&
              (json_dumpf(chat, chats->stream, 0) == 0 || gw_file_fail(chats->path.text, "write", err)) &&
              gw_file_append(chats, "\n", 1, err);
    json_decref(chat);
    return ok;
}

static bool add_log(gw_file_writer *chats, json_int_t *counts, const char *path, gw_error *err) {
    gw_log_reader reader;
    const gw_logged_decision *logged;
    bool ok = gw_log_open(&reader, path, err) && gw_log_next(&reader, &logged, err);
    while (ok && logged) {
        counts[fate_of(logged)]++;
        ok = (fate_of(logged) != KEPT || add_chat(chats, logged, err)) && gw_log_next(&reader, &logged, err);
    }
    gw_log_close(&reader);
    return ok;
}

static json_t *summary_json(const char *const *logs, int count, const json_int_t *counts, const char *path) {
    json_t *names = json_array();
    for (int i = 0; i < count; i++) names = gw_json_append(names, gw_json_name(logs[i]));
    return json_pack("{si ss so so sI s{sI sI sI sI}}", "version", VERSION, "greenwise", GW_VERSION, "logs",
                     names, "file", gw_json_name(path), "chats", counts[KEPT], "left_out",
                     FATES[WORDLESS].key, counts[WORDLESS], FATES[INVALID].key, counts[INVALID],
                     FATES[UNFAITHFUL].key, counts[UNFAITHFUL], FATES[OVERRIDDEN].key, counts[OVERRIDDEN]);
}

static void add_left_out(gw_text *text, const json_t *summary, const char *before, const char *after) {
    for (int i = KEPT + 1; i < FATE_COUNT; i++) {
        json_int_t count =
            json_integer_value(json_object_get(json_object_get(summary, "left_out"), FATES[i].key));
        if (count > 0) gw_text_addf(text, "%s%lld %s%s", before, count, FATES[i].words, after);
    }
}

static bool fail_empty(const json_t *summary, gw_error *err) {
    gw_text causes = {0};
    add_left_out(&causes, summary, "", "; ");
    gw_error_set(err, GW_BAD_INPUT,
                 "no decision can be exported: %sgive the log of dglight, oracletsc or llm:URL",
                 gw_text_string(&causes));
    gw_text_free(&causes);
    return false;
}

json_t *gw_export_chats(const char *const *logs, int count, const char *folder, gw_error *err) {
    gw_folder_lock lock = {0};
    gw_file_writer chats = {0};
    gw_path path, summary_path;
    json_int_t counts[FATE_COUNT] = {0};
    bool ok = gw_path_join(&path, folder, "chats.jsonl", err) &&
              gw_path_join(&summary_path, folder, "summary.json", err) &&
              gw_folder_claim(&lock, folder, false, err) && gw_file_begin(&chats, path.text, err);
    for (int i = 0; ok && i < count; i++) ok = add_log(&chats, counts, logs[i], err);
    json_t *summary = ok ? gw_json_built(summary_json(logs, count, counts, path.text), err) : NULL;
    ok = summary && (counts[KEPT] > 0 || fail_empty(summary, err)) && gw_file_commit(&chats, err);
    if (ok && !gw_json_write(summary_path.text, summary, err)) {
        (void)remove(path.text);  // or the folder would refuse a second try
        ok = false;
    }
    gw_file_abandon(&chats);
    gw_folder_release(&lock);
    if (ok) return summary;
    json_decref(summary);
    return NULL;
}

void gw_export_text(gw_text *text, const json_t *summary) {
    gw_text_addf(text, "%lld chats are in %s\n", json_integer_value(json_object_get(summary, "chats")),
                 json_string_value(json_object_get(summary, "file")));
    add_left_out(text, summary, "  Left out: ", "\n");
}
