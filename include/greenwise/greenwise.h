// The whole of the C API.
#ifndef GREENWISE_GREENWISE_H
#define GREENWISE_GREENWISE_H

#include <greenwise/cityflow.h>
#include <greenwise/commands.h>
#include <greenwise/controller.h>
#include <greenwise/description.h>
#include <greenwise/env.h>
#include <greenwise/error.h>
#include <greenwise/options.h>
#include <greenwise/pilot.h>
#include <greenwise/progress.h>

// Such as "0.1.0".
GW_API const char *gw_version(void);

// Ends the idle threads that this thread's calls have left, until a call next needs them. Do so before a
// fork, or the child would wait for ever for threads that it does not have.
GW_API void gw_release_threads(void);

#endif
