// A trainer's --out folder: its record, logs, checkpoints and, at the end, the model's manifest.
//
//     gw_workspace *workspace = gw_workspace_open(&def, err);
//     if (!gw_workspace_finished(workspace)) {
//         if (gw_workspace_state(workspace)) restore from it and from gw_workspace_checkpoint(workspace);
//         work, calling gw_workspace_log and gw_workspace_save;
//         write the model's files into the request's `out`, then gw_workspace_finish;
//     }
//     summary = gw_workspace_summary(workspace, err);
//     gw_workspace_close(workspace);
//
// However the process ends, the folder holds the last saved checkpoint whole. After any call fails, only
// close the workspace.
//
// Among ranks, all make the same calls and see the same state, but only rank 0 touches the folder. So only it
// is to write the model's files.
#ifndef GW_TRAIN_WORKSPACE_H
#define GW_TRAIN_WORKSPACE_H

#include <jansson.h>

#include "control/manifest.h"
#include "train/trainer.h"

#define GW_METRICS_LOG "metrics.jsonl"

typedef struct gw_workspace gw_workspace;

// All of it is recorded, and must be the same on --resume, with the request's protocol, seed, duration,
// variation and scenarios.
typedef struct gw_workspace_def {
    const gw_train_def *request;  // it must outlive the workspace
    const char *method;
    int format;        // of the method's model and checkpoints
    json_t *settings;  // {"section": gw_settings_json(...), ...}; taken over, and NULL is out of memory
    json_t *inputs;    // {"critic": gw_fingerprint_json(...), ...}; taken over; NULL if there are none
} gw_workspace_def;

// Claims and locks the folder. One that holds a run needs `resume` and the same def.
gw_workspace *gw_workspace_open(const gw_workspace_def *def, gw_error *err);
void gw_workspace_close(gw_workspace *workspace);  // NULL is fine

bool gw_workspace_finished(const gw_workspace *workspace);

// The state and the folder of the last checkpoint, until the next is saved. Both are NULL if there is none.
// Numbers in the state are exact.
const json_t *gw_workspace_state(const gw_workspace *workspace);
const char *gw_workspace_checkpoint(const gw_workspace *workspace);

// Appends a line to the log `name`, such as GW_METRICS_LOG. It takes over `line`, and NULL is out of memory.
// A resume drops the lines written since the last checkpoint.
bool gw_workspace_log(gw_workspace *workspace, const char *name, json_t *line, gw_error *err);

// Writes a checkpoint's files into an empty `folder`, through base/file.h so that they reach the disk.
typedef bool gw_checkpoint_writer(void *context, const char *folder, gw_error *err);

// Replaces the last checkpoint, all at once or not at all. It takes over `state`, an object, and NULL is out
// of memory.
bool gw_workspace_save(gw_workspace *workspace, json_t *state, gw_checkpoint_writer *write, void *context,
                       gw_error *err);

// Writes the manifest and removes the checkpoint. It takes over both objects, and NULL is out of memory.
// `model` is what the controller needs to read the model's files. `results` are figures for the user: no
// timings, so that one seed gives the same bytes.
bool gw_workspace_finish(gw_workspace *workspace, json_t *model, json_t *results, gw_error *err);

// Once finished: the manifest, with "out" and "already_finished" added.
json_t *gw_workspace_summary(const gw_workspace *workspace, gw_error *err);

#endif
