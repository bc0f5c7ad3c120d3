// Notices that a model on disk has changed.
#ifndef GW_LM_FINGERPRINT_H
#define GW_LM_FINGERPRINT_H

#include <stdint.h>

#include "base/error.h"

// Continues `hash`, which begins as GW_HASH_START, over the weights, configuration and tokenizer in a model's
// or adapter's folder. It does not depend on where they lie.
bool gw_lm_hash_folder(uint64_t *hash, const char *folder, gw_error *err);

// The same, over the files that say how a prompt is wrapped and where an answer ends.
bool gw_lm_hash_chat(uint64_t *hash, const char *folder, gw_error *err);

#endif
