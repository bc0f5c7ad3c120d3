// The parts of the program that are optional or slow to load. They lie beside it and are loaded only when
// they are used.
#ifndef GW_BASE_MODULE_H
#define GW_BASE_MODULE_H

#include "base/error.h"

#define GW_BUILT_ALWAYS "and must stay beside it"

typedef struct gw_module_def {
    const char *file;        // greenwise-video.so
    const char *symbol;      // a struct whose first field is the module's GW_VERSION
    const char *built_when;  // completes "It is built with the program "
} gw_module_def;

// Returns the symbol. A module stays loaded.
const void *gw_module_load(const gw_module_def *def, gw_error *err);

#endif
