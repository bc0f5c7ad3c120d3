// How a call reports failure: it returns false or NULL and fills a gw_error. The library never prints or
// exits.
#ifndef GREENWISE_ERROR_H
#define GREENWISE_ERROR_H

#include <stdbool.h>

// Marks the library's functions. It exports no other name.
#ifdef __cplusplus
#define GW_API extern "C" __attribute__((visibility("default")))
#else
#define GW_API __attribute__((visibility("default")))
#endif

typedef enum gw_status {
    GW_OK,
    GW_BAD_INPUT,    // a file or value is missing, broken or inconsistent
    GW_BAD_USAGE,    // the request itself is wrong, such as an unknown name
    GW_UNSUPPORTED,  // valid, but not something greenwise does
    GW_NO_MEMORY,
    GW_IO_FAILED,
    GW_RUN_FAILED,  // the work started and could not go on, as when training diverges
    GW_CANCELLED,   // one of the caller's functions stopped the work
} gw_status;

// The caller's, and never NULL. It means something only after a call has failed.
typedef struct gw_error {
    gw_status status;
    char message[1024];  // one line: the file, the place in it, and what to change
} gw_error;

#endif
