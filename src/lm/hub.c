#include "lm/hub.h"

#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "lm/hub_cache.h"
#include "lm/hub_environment.h"

enum { MAX_INDEX_BYTES = 64 << 20 };

#define SHARD_INDEX "model.safetensors.index.json"
#define HOW_TO_LOG_IN "set HF_TOKEN or run `hf auth login`"

typedef struct resolver {
    gw_hub_environment environment;
    gw_path repository;  // "owner/name"
    const char *revision;
    gw_hub_cache cache;
    bool online;  // false while only the cache is consulted
    gw_hub_check *check;
    const gw_progress *progress;
} resolver;

static gw_http_def http_def(const resolver *r, double timeout_s) {
    gw_http_def def = gw_default_http_def();
    def.bearer_token = r->environment.token.text;
    def.timeout_s = timeout_s;
    return def;
}

// A revision such as refs/pr/1 is one part of the URL. Its other characters need no escaping.
static bool file_url(gw_path *url, const resolver *r, const char *revision, const char *name, gw_error *err) {
    gw_text escaped = {0};
    for (const char *at = revision; *at; at++) gw_text_addf(&escaped, *at == '/' ? "%%%X" : "%c", *at);
    bool ok = gw_text_check(&escaped, err) &&
              gw_path_format(url, err, "%s/%s/resolve/%s/%s", r->environment.endpoint.text,
                             r->repository.text, gw_text_string(&escaped), name);
    gw_text_free(&escaped);
    return ok;
}

static bool has_error_code(const gw_http_response *response, const char *code) {
    const char *given = gw_http_header(response, "X-Error-Code");
    return given && strcmp(given, code) == 0;
}

// The Hub answers 401 for a model that does not exist, so as not to give private ones away.
static bool fail_status(const resolver *r, const gw_http_response *response, gw_error *err) {
    const char *hub = r->environment.endpoint.text;
    int status = response->status;
    if (has_error_code(response, "GatedRepo"))
        return gw_fail(err, GW_BAD_INPUT,
                       "this model is gated; accept its terms at %s/%s, then " HOW_TO_LOG_IN, hub,
                       r->repository.text);
    if (has_error_code(response, "RevisionNotFound"))
        return gw_fail(err, GW_BAD_INPUT, "this model has no branch, tag or commit \"%s\"", r->revision);
    if (status == 401 || status == 403 || status == 404)
        return gw_fail(
            err, GW_BAD_INPUT, "%s %s (status %d); check the name, and for a private model %s", hub,
            status == 403 ? "refuses access to a model of this name" : "shows no model of this name", status,
            r->environment.token.text[0] ? "check that your token is valid and may read it" : HOW_TO_LOG_IN);
    return gw_fail(err, GW_IO_FAILED, "%s answered with status %d; try again later", hub, status);
}

// A large file redirects to storage, and is described by the X-Linked headers of that redirect.
static bool describes_file(const gw_http_response *response) {
    return response->status == 200 ||
           (gw_http_header(response, "X-Linked-Etag") && gw_http_header(response, "X-Linked-Size"));
}

static bool read_description(gw_hub_file *file, const gw_http_response *response, gw_error *err) {
    const char *etag = gw_http_header(response, "X-Linked-Etag"),
               *size = gw_http_header(response, "X-Linked-Size");
    if (!etag) etag = gw_http_header(response, "ETag");
    if (!etag) etag = "";
    if (strncmp(etag, "W/", 2) == 0) etag += 2;
    etag += *etag == '"';
    size_t length = strcspn(etag, "\"");
    (void)snprintf(file->etag, sizeof file->etag, "%.*s", (int)length, etag);
    file->size_bytes = size ? strtoll(size, NULL, 10) : response->size_bytes;
    if (length >= sizeof file->etag || !gw_hub_is_safe_name(file->etag) || strchr(file->etag, '/') ||
        file->size_bytes < 0)
        return gw_fail(err, GW_IO_FAILED, "%s: the server gave no usable ETag and size", file->url);
    return true;
}

static bool act_on(resolver *r, gw_hub_file *file, const gw_http_response *response, gw_error *err) {
    if (describes_file(response)) {
        gw_http_def http = http_def(r, r->environment.download_timeout_s);
        return read_description(file, response, err) &&
               gw_hub_cache_add(&r->cache, file, &http, r->progress, err);
    }
    if (response->status != 404) return fail_status(r, response, err);
    // A mirror's bare 404 may only mean that it does not carry the file.
    return !gw_http_header(response, "X-Repo-Commit") || gw_hub_cache_mark_absent(&r->cache, file->name, err);
}

// Brings a file into the snapshot if the model has it.
static bool want(resolver *r, const char *name, gw_error *err) {
    if (!r->online || gw_hub_cache_has(&r->cache, name) || gw_hub_cache_knows_absent(&r->cache, name))
        return true;
    gw_path url;
    gw_http_def http = http_def(r, r->environment.etag_timeout_s);
    gw_http_response response = {0};
    bool ok = file_url(&url, r, r->cache.commit, name, err) &&
              gw_http_head(&http, url.text, &response, err) &&
              act_on(r, &(gw_hub_file){.name = name, .url = url.text}, &response, err);
    gw_http_response_free(&response);
    return ok;
}

static bool has(const resolver *r, const char *name, gw_error *err) {
    return gw_hub_cache_has(&r->cache, name) || gw_fail(err, GW_BAD_INPUT, "this model has no %s", name);
}

static bool need(resolver *r, const char *name, gw_error *err) {
    return want(r, name, err) && has(r, name, err);
}

static bool need_listed_shards(resolver *r, json_t *weight_map, gw_error *err) {
    if (json_object_size(weight_map) == 0)
        return gw_fail(err, GW_BAD_INPUT, SHARD_INDEX " has no weight_map");
    const char *tensor;
    json_t *shard;
    json_object_foreach(weight_map, tensor, shard) {
        if (!json_is_string(shard) || !gw_hub_is_safe_name(json_string_value(shard)))
            return gw_fail(err, GW_BAD_INPUT,
                           SHARD_INDEX ": \"%s\" is not given a plain file name inside the model's folder",
                           tensor);
        if (!need(r, json_string_value(shard), err)) return false;
    }
    return true;
}

static bool need_weights(resolver *r, gw_error *err) {
    if (!want(r, "model.safetensors", err)) return false;
    if (gw_hub_cache_has(&r->cache, "model.safetensors")) return true;
    if (!want(r, SHARD_INDEX, err)) return false;
    if (!gw_hub_cache_has(&r->cache, SHARD_INDEX))
        return gw_fail(
            err, GW_UNSUPPORTED,
            "this model has no safetensors weights; PyTorch .bin and GGUF files are not supported");
    gw_path path;
    json_t *index = gw_hub_cache_snapshot_path(&path, &r->cache, SHARD_INDEX, err)
                        ? gw_json_read(path.text, MAX_INDEX_BYTES, err)
                        : NULL;
    bool ok = index && need_listed_shards(r, json_object_get(index, "weight_map"), err);
    json_decref(index);
    return ok;
}

// Weights can take an hour to come, so a model that will be refused is refused first.
static bool check_before(const resolver *r, const char *weights, gw_error *err) {
    if (!r->online || !r->check || gw_hub_cache_has(&r->cache, weights)) return true;
    gw_path folder;
    return gw_hub_cache_snapshot_path(&folder, &r->cache, "", err) && r->check(folder.text, err);
}

static bool want_tokenizer(resolver *r, gw_error *err) {
    return want(r, "tokenizer_config.json", err) && want(r, "tokenizer.json", err);
}

// Weights come last, so a snapshot that has them is not short of an optional file.
static bool gather(resolver *r, gw_error *err) {
    if (!want(r, "adapter_config.json", err) || !want(r, "chat_template.jinja", err)) return false;
    if (gw_hub_cache_has(&r->cache, "adapter_config.json"))
        return want_tokenizer(r, err) && check_before(r, "adapter_model.safetensors", err) &&
               need(r, "adapter_model.safetensors", err);
    return need(r, "config.json", err) && want(r, "generation_config.json", err) && want_tokenizer(r, err) &&
           check_before(r, "model.safetensors", err) && has(r, "tokenizer_config.json", err) &&
           has(r, "tokenizer.json", err) && need_weights(r, err);
}

static bool ask_about(const resolver *r, const char *name, const gw_http_def *http,
                      gw_http_response *response, gw_error *err) {
    gw_path url;
    return file_url(&url, r, r->revision, name, err) && gw_http_head(http, url.text, response, err);
}

static bool read_commit(resolver *r, const gw_http_response *response, gw_error *err) {
    if (!describes_file(response)) return fail_status(r, response, err);
    const char *commit = gw_http_header(response, "X-Repo-Commit");
    if (!commit || !gw_hub_is_commit(commit))
        return gw_fail(err, GW_IO_FAILED, "%s does not answer as a Hugging Face Hub does",
                       r->environment.endpoint.text);
    memcpy(r->cache.commit, commit, sizeof r->cache.commit);
    return true;
}

// Every file is then fetched by this commit, so a push in between cannot mix two versions.
static bool ask_commit(resolver *r, bool can_fall_back, gw_error *err) {
    gw_http_def http = http_def(r, r->environment.etag_timeout_s);
    if (can_fall_back) http.max_attempts = 1;
    gw_http_response response = {0};
    bool ok = ask_about(r, "config.json", &http, &response, err) &&
              (response.status != 404 || ask_about(r, "adapter_config.json", &http, &response, err));
    if (ok && has_error_code(&response, "EntryNotFound"))
        ok = gw_fail(err, GW_UNSUPPORTED,
                     "the repository of this name has neither config.json nor adapter_config.json");
    ok = ok && read_commit(r, &response, err);
    gw_http_response_free(&response);
    return ok;
}

static bool find_snapshot(resolver *r, gw_error *err) {
    bool cached = gw_hub_cache_recall(&r->cache, r->revision) && gather(r, err);
    if (cached && (r->environment.offline || gw_hub_is_commit(r->revision))) return true;
    if (r->environment.offline)
        return gw_fail(err, GW_BAD_INPUT,
                       "no such folder exists, and %s has no whole copy of a model of this name; unset "
                       "HF_HUB_OFFLINE to download it",
                       r->environment.cache.text);
    if (!ask_commit(r, cached, err)) {
        if (!cached) return gw_fail_within(err, "no such folder exists, and it cannot be downloaded");
        gw_progress_report(r->progress, "using the cached model", 0, 0, err->message);
        return true;
    }
    r->online = true;
    return gather(r, err) && gw_hub_cache_remember(&r->cache, r->revision, err);
}

static bool read_name(resolver *r, const char *name, gw_error *err) {
    size_t length = strcspn(name, "@");
    r->revision = name[length] ? name + length + 1 : "main";
    if (!gw_path_format(&r->repository, err, "%.*s", (int)length, name)) return false;
    const char *repository = r->repository.text, *slash = strchr(repository, '/');
    if (!gw_hub_is_safe_name(repository) || !slash || strchr(slash + 1, '/') || strstr(repository, "--"))
        return gw_fail(err, GW_BAD_INPUT,
                       "no such folder exists; give a model's folder, or a Hugging Face name as OWNER/MODEL");
    return gw_hub_is_safe_name(r->revision) ||
           gw_fail(err, GW_BAD_INPUT, "no such folder exists, and \"%s\" is not a branch, tag or commit",
                   r->revision);
}

static bool resolve_name(gw_hub_model *model, const char *name, gw_hub_check *check,
                         const gw_progress *progress, gw_error *err) {
    resolver r = {.check = check, .progress = progress};
    gw_path snapshot;
    if (!read_name(&r, name, err) || !gw_hub_read_environment(&r.environment, err) ||
        !gw_hub_cache_locate(&r.cache, r.environment.cache.text, r.repository.text, err) ||
        !find_snapshot(&r, err) || !gw_hub_cache_snapshot_path(&snapshot, &r.cache, "", err))
        return gw_fail_within(err, "%s", name);
    memcpy(model->folder, snapshot.text, strlen(snapshot.text) + 1);
    memcpy(model->commit, r.cache.commit, sizeof model->commit);
    return true;
}

bool gw_hub_resolve(gw_hub_model *model, const char *name, gw_hub_check *check, const gw_progress *progress,
                    gw_error *err) {
    *model = (gw_hub_model){0};
    if (gw_is_file(name))
        return gw_fail(err, GW_BAD_INPUT, "%s: this is a file; give the model's folder", name);
    if (!gw_is_folder(name)) return resolve_name(model, name, check, progress, err);
    (void)snprintf(model->folder, sizeof model->folder, "%s", name);  // the system has accepted its length
    return true;
}
