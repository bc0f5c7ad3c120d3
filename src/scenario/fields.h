// Typed, range-checked reads from a gw_document, whose errors give the file, the line and the subject.
#ifndef GW_SCENARIO_FIELDS_H
#define GW_SCENARIO_FIELDS_H

#include "scenario/document.h"

typedef struct gw_fields {
    const gw_document *document;
    gw_error *err;
    const char *subject;  // what is being read, such as "road"; NULL for the file as a whole
    const char *name;     // the subject's name, or NULL to give its index
    int index;
} gw_fields;

// Adds the node's place and the subject to the error already set. Always false.
bool gw_fields_locate(const gw_fields *fields, const gw_node *node);

#define gw_fields_fail(fields, node, ...)                                                                    \
    (gw_error_set((fields)->err, GW_BAD_INPUT, __VA_ARGS__), gw_fields_locate(fields, node), gw_false())

// `what` names the node in the message.
bool gw_expect_kind(const gw_fields *fields, const gw_node *node, const char *what, gw_node_kind kind);

// A member that must be there.
const gw_node *gw_field(const gw_fields *fields, const gw_node *object, const char *key, gw_node_kind kind);

// A member that may be absent, which leaves *member NULL.
bool gw_optional_field(const gw_fields *fields, const gw_node *object, const char *key, gw_node_kind kind,
                       const gw_node **member);

bool gw_number_field(const gw_fields *fields, const gw_node *object, const char *key, double min, double max,
                     double *value);

// Leaves *value as it is if the member is absent.
bool gw_optional_number_field(const gw_fields *fields, const gw_node *object, const char *key, double min,
                              double max, double *value);

bool gw_expect_integer(const gw_fields *fields, const gw_node *node, const char *what, int *value);

#endif
