#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

// Messages quote users' files, and must stay one line that is safe to print on a terminal.
static void blank_control_characters(char *text) {
    for (; *text; text++) {
        if ((unsigned char)*text < ' ' || *text == '\x7f') *text = ' ';
    }
}

void gw_error_set(gw_error *err, gw_status status, const char *format, ...) {
    char message[sizeof err->message];  // an argument may be err->message itself
    va_list args;
    va_start(args, format);
    (void)vsnprintf(message, sizeof message, format, args);
    va_end(args);
    blank_control_characters(message);
    err->status = status;
    memcpy(err->message, message, strlen(message) + 1);
}

void gw_error_prefix(gw_error *err, const char *format, ...) {
    char place[sizeof err->message];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(place, sizeof place, format, args);
    va_end(args);
    gw_error_set(err, err->status, "%s: %s", place, err->message);
}
