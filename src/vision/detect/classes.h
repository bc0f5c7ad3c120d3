// Which of a model's classes are vehicles. Data sets number them differently, so they go by name.
#ifndef GW_VISION_DETECT_CLASSES_H
#define GW_VISION_DETECT_CLASSES_H

#include "base/error.h"

enum { GW_MAX_LABELS = 4096, GW_LABEL_BYTES = 32 };

typedef enum gw_kind { GW_CAR, GW_TRUCK, GW_BUS, GW_MOTORCYCLE, GW_BICYCLE, GW_NO_VEHICLE } gw_kind;

enum { GW_KIND_COUNT = GW_NO_VEHICLE };

extern const char *const gw_kind_names[GW_KIND_COUNT];

// A zeroed struct has no classes.
typedef struct gw_classes {
    int count;
    struct {
        char name[GW_LABEL_BYTES];  // lower-case letters, digits and spaces
        gw_kind kind;
    } labels[GW_MAX_LABELS];
    const char *assumed;  // what was taken for granted for want of names, or NULL
} gw_classes;

// From a Python dict or list, or the same in JSON: {0: 'person', 1: 'bicycle'}.
bool gw_classes_parse(gw_classes *classes, const char *names, gw_error *err);

// For a model with `count` classes and no names.
void gw_classes_guess(gw_classes *classes, int count, bool oriented);

// Fails if no class is a vehicle. With `all`, each class that is not counts as a car.
bool gw_classes_settle(gw_classes *classes, bool all, gw_error *err);

#endif
