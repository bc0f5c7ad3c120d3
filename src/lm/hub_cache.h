// One model's folder in the Hugging Face cache, laid out as huggingface_hub has it:
//
//   models--OWNER--NAME/blobs/ETAG               a file's contents
//                       snapshots/COMMIT/FILE    a link to its blob
//                       refs/REVISION            the commit of a branch or tag
//                       .no_exist/COMMIT/FILE    marks a file that the commit does not have
//   .locks/models--OWNER--NAME/ETAG.lock         held while that blob is written
#ifndef GW_LM_HUB_CACHE_H
#define GW_LM_HUB_CACHE_H

#include "base/file.h"
#include "base/http.h"
#include "lm/hub.h"

typedef struct gw_hub_cache {
    gw_path folder, locks;
    char commit[GW_HUB_COMMIT_DIGITS + 1];  // the snapshot in use
} gw_hub_cache;

// A file as the Hub describes it.
typedef struct gw_hub_file {
    const char *name, *url;
    char etag[129];
    int64_t size_bytes;
} gw_hub_file;

// Whether `name` is made of letters, digits, "._-" and slashes, and stays inside any folder it is joined to.
bool gw_hub_is_safe_name(const char *name);
bool gw_hub_is_commit(const char *text);

// Sets the paths for a repository, "owner/name", under the cache's root. Writes nothing.
bool gw_hub_cache_locate(gw_hub_cache *cache, const char *root, const char *repository, gw_error *err);

// Sets the commit to what `revision` last resolved to. False if that is not known.
bool gw_hub_cache_recall(gw_hub_cache *cache, const char *revision);
bool gw_hub_cache_remember(const gw_hub_cache *cache, const char *revision, gw_error *err);

bool gw_hub_cache_snapshot_path(gw_path *path, const gw_hub_cache *cache, const char *name, gw_error *err);
bool gw_hub_cache_has(const gw_hub_cache *cache, const char *name);
bool gw_hub_cache_knows_absent(const gw_hub_cache *cache, const char *name);
bool gw_hub_cache_mark_absent(const gw_hub_cache *cache, const char *name, gw_error *err);

// Puts a file in the snapshot, downloading its blob if that is not there yet.
bool gw_hub_cache_add(const gw_hub_cache *cache, const gw_hub_file *file, const gw_http_def *http,
                      const gw_progress *progress, gw_error *err);

#endif
