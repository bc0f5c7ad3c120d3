// The models that come with greenwise. Each is the folder models/<method>-<protocol> beside the file that
// holds this code: the program, or a shared library. In a build folder, `models` is a link to the checkout's.
#ifndef GW_CONTROL_SHIPPED_H
#define GW_CONTROL_SHIPPED_H

#include "base/file.h"
#include "signal/protocol.h"

// Fails if none ships for the method and protocol, or if the protocol's settings change what a decision
// means. The folder is an absolute path, so keep it out of results.
bool gw_shipped_model(gw_path *folder, const char *method, const gw_protocol *protocol, gw_error *err);

// Where models/<name> would lie, for a model that serves every protocol.
bool gw_shipped_folder(gw_path *folder, const char *name, gw_error *err);

#endif
