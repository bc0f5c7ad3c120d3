// The record of what a training run was asked to do, which a resume must match.
#ifndef GW_TRAIN_RECORD_H
#define GW_TRAIN_RECORD_H

#include "train/workspace.h"

// As it reads back from a file. It borrows the def's JSON.
json_t *gw_training_record(const gw_workspace_def *def, gw_error *err);

// Names the first difference that would change the result. The scenarios' names and greenwise's version
// may differ.
bool gw_training_record_check(const json_t *stored, const json_t *asked, gw_error *err);

// A path as a string, or words that stand for it if JSON cannot hold it. NULL if out of memory.
json_t *gw_path_json(const char *path);

#endif
