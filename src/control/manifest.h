// The file that makes a folder a model. Training writes it last, so a folder that has one is complete.
#ifndef GW_CONTROL_MANIFEST_H
#define GW_CONTROL_MANIFEST_H

#include <jansson.h>
#include <stdint.h>

#include "base/error.h"
#include "signal/protocol.h"

#define GW_MANIFEST_FILE "greenwise.json"
#define GW_TRAINING_FILE "training.json"  // written first: what a run was asked to do

enum { GW_RECORD_LIMIT_BYTES = 16 << 20 };  // for either file

// A fingerprint as 16 hexadecimal digits. NULL if out of memory.
json_t *gw_fingerprint_json(uint64_t fingerprint);

// Names a setting in which `protocol` gives a decision another meaning than `trained` did, which is from
// gw_protocol_json. It is NULL if there is none.
bool gw_find_changed_meaning(const char **setting, const json_t *trained, const gw_protocol *protocol,
                             gw_error *err);

// Reads the manifest of the model in `folder`:
//
//     {"method", "format", "greenwise", "scenarios", "protocol", "settings", "inputs", "model", "results"}
//
// Refuses a folder that is half trained, was made by another method or in another `format`, or was trained
// under a protocol whose decisions mean something else: another name, phase rule, asking rule or interval.
// `protocol` is NULL for a model that serves any.
json_t *gw_manifest_read(const char *folder, const char *method, int format, const gw_protocol *protocol,
                         gw_error *err);

#endif
