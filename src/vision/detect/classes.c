#include "vision/detect/classes.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

enum { COCO_CLASSES = 80, DOTA_CLASSES = 15, VISDRONE_CLASSES = 10, LISTED_NAMES = 8 };

const char *const gw_kind_names[GW_KIND_COUNT] = {"car", "truck", "bus", "motorcycle", "bicycle"};

static const char *const kind_words[GW_KIND_COUNT] = {
    [GW_CAR] = "|car|van|minivan|suv|sedan|hatchback|taxi|pickup|pickup truck|jeep|auto|automobile|vehicle|",
    [GW_TRUCK] = "|truck|lorry|trailer|hgv|large vehicle|heavy vehicle|freight car|",
    [GW_BUS] = "|bus|buses|coach|minibus|",
    [GW_MOTORCYCLE] = "|motorcycle|motorbike|motor bike|motor|moped|scooter|tricycle|rickshaw|two wheeler|",
    [GW_BICYCLE] = "|bicycle|bike|cyclist|",
};

static gw_kind kind_of_phrase(const char *phrase, int length) {
    char wanted[GW_LABEL_BYTES + 2];
    (void)snprintf(wanted, sizeof wanted, "|%.*s|", length, phrase);
    int kind = 0;
    while (kind < GW_KIND_COUNT && !strstr(kind_words[kind], wanted)) kind++;
    return (gw_kind)kind;
}

// The whole name, else ever less of its end: "police car" is a car, and "car park" is not.
static gw_kind kind_of(const char *name) {
    for (const char *at = name; at; at = strchr(at, ' ')) {
        at += *at == ' ';
        int length = (int)strlen(at);
        gw_kind kind = kind_of_phrase(at, length);
        if (kind == GW_NO_VEHICLE && length > 1 && at[length - 1] == 's')
            kind = kind_of_phrase(at, length - 1);
        if (kind != GW_NO_VEHICLE) return kind;
    }
    return GW_NO_VEHICLE;
}

static void set_label(gw_classes *classes, int index, const char *name, size_t length) {
    for (; classes->count <= index; classes->count++) classes->labels[classes->count].kind = GW_NO_VEHICLE;
    char *plain = classes->labels[index].name;
    size_t i = 0;
    for (; i < length && i < GW_LABEL_BYTES - 1; i++)
        plain[i] = isalnum((unsigned char)name[i]) ? (char)tolower((unsigned char)name[i]) : ' ';
    while (i > 0 && plain[i - 1] == ' ') i--;
    plain[i] = '\0';
    classes->labels[index].kind = kind_of(plain);
}

static const char *closing_quote(const char *opening) {
    const char *at = opening + 1;
    while (*at && *at != *opening) at += at[0] == '\\' && at[1] ? 2 : 1;
    return at;
}

bool gw_classes_parse(gw_classes *classes, const char *names, gw_error *err) {
    long index = 0;
    for (const char *at = names; *at; at++) {
        if (isdigit((unsigned char)*at)) {
            index = strtol(at, NULL, 10);
            at += strspn(at, "0123456789") - 1;
        } else if (*at == '\'' || *at == '"') {
            const char *end = closing_quote(at);
            if (!*end || index < 0 || index >= GW_MAX_LABELS) {
                return gw_fail(err, GW_BAD_INPUT, "the class names are cut short, or over %d in number",
                               GW_MAX_LABELS);
            }
            if (end[1] == ':') {
                index = strtol(at + 1, NULL, 10);
            } else {
                set_label(classes, (int)index++, at + 1, (size_t)(end - at - 1));
            }
            at = end;
        }
    }
    return true;
}

void gw_classes_guess(gw_classes *classes, int count, bool oriented) {
    const char *names = "";
    if (oriented && count == DOTA_CLASSES) {
        classes->assumed = "the detector names no classes, so they were taken for DOTA's";
        names = "9 'large vehicle' 'small vehicle'";
    } else if (!oriented && count == COCO_CLASSES) {
        classes->assumed = "the detector names no classes, so they were taken for COCO's";
        names = "1 'bicycle' 'car' 'motorcycle' 5 'bus' 7 'truck'";
    } else if (!oriented && count == VISDRONE_CLASSES) {
        classes->assumed = "the detector names no classes, so they were taken for VisDrone's";
        names = "2 'bicycle' 'car' 'van' 'truck' 'tricycle' 'awning tricycle' 'bus' 'motor'";
    }
    set_label(classes, count - 1, "", 0);
    gw_error impossible;
    (void)gw_classes_parse(classes, names, &impossible);
}

// As "3" and "class3" are.
static bool is_placeholder(const char *name) {
    if (strncmp(name, "class", 5) == 0) name += 5;
    return name[strspn(name, " 0123456789")] == '\0';
}

bool gw_classes_settle(gw_classes *classes, bool all, gw_error *err) {
    bool any_vehicle = false, any_name = false;
    for (int i = 0; i < classes->count; i++) {
        any_vehicle |= classes->labels[i].kind != GW_NO_VEHICLE;
        any_name |= !is_placeholder(classes->labels[i].name) && strcmp(classes->labels[i].name, "item") != 0;
    }
    if (!any_name) classes->assumed = "the detector names no classes, so all that it finds counts as a car";
    for (int i = 0; i < classes->count && (all || !any_name); i++) {
        if (classes->labels[i].kind == GW_NO_VEHICLE) classes->labels[i].kind = GW_CAR;
    }
    if (any_vehicle || all || !any_name) return true;
    gw_text names = {0};
    for (int i = 0; i < classes->count && i < LISTED_NAMES; i++)
        gw_text_addf(&names, "%s%s", i ? ", " : "", classes->labels[i].name);
    gw_error_set(
        err, GW_BAD_INPUT,
        "none of its classes is a vehicle by name (%s%s); the setting count.all_classes counts them all",
        gw_text_string(&names), classes->count > LISTED_NAMES ? ", ..." : "");
    gw_text_free(&names);
    return false;
}
