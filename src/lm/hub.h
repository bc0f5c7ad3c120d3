// Finds a model on disk, downloading it from the Hugging Face Hub into the standard cache if need be.
#ifndef GW_LM_HUB_H
#define GW_LM_HUB_H

#include <stdbool.h>

#include "base/file.h"
#include "base/progress.h"

enum { GW_HUB_COMMIT_DIGITS = 40 };

typedef struct gw_hub_model {
    char folder[GW_PATH_BYTES];             // holds config.json or adapter_config.json, and the rest
    char commit[GW_HUB_COMMIT_DIGITS + 1];  // what a name resolved to; empty for a folder
} gw_hub_model;

// Refuses a model from the small files in `folder`. Its tokenizer's may be missing.
typedef bool gw_hub_check(const char *folder, gw_error *err);

// `name` is a folder, which is used as it is, or "owner/model" with an optional "@revision" (a branch,
// tag or commit). Only the files that the engine reads are fetched. The cache answers when the Hub
// cannot be reached, and "name@commit" needs no network once cached.
// `check` is called before any weights are downloaded. It and `progress` may be NULL.
bool gw_hub_resolve(gw_hub_model *model, const char *name, gw_hub_check *check, const gw_progress *progress,
                    gw_error *err);

#endif
