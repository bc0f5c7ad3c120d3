// Gives the other ranks a checkpoint that only rank 0 can read, since they need share no disk with it.
#ifndef GW_TRAIN_CHECKPOINT_COPY_H
#define GW_TRAIN_CHECKPOINT_COPY_H

#include "base/process.h"
#include "base/ranks.h"

// Rank 0 sends the files in `folder`. Each other rank opens `scratch` and gets them in its folder.
bool gw_checkpoint_copy(gw_process *scratch, const char *folder, gw_ranks *ranks, gw_error *err);

#endif
