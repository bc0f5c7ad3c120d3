// Notices that a model on disk has changed.
#ifndef GW_LM_FINGERPRINT_H
#define GW_LM_FINGERPRINT_H

#include "lm/model.h"

// A hash of the weights, configuration and tokenizer in `folder`, from which `model` was opened, and of
// those of its base if it is an adapter. It does not depend on where they lie.
bool gw_lm_fingerprint(const gw_lm *model, const char *folder, uint64_t *fingerprint, gw_error *err);

#endif
