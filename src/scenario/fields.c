#include "scenario/fields.h"

#include <limits.h>
#include <math.h>

static const char *const KIND_NAMES[] = {
    [GW_NODE_NULL] = "null",       [GW_NODE_BOOL] = "true or false",
    [GW_NODE_NUMBER] = "a number", [GW_NODE_STRING] = "text in quotes",
    [GW_NODE_LIST] = "a list",     [GW_NODE_OBJECT] = "an object",
};

bool gw_fields_locate(const gw_fields *fields, const gw_node *node) {
    if (fields->subject && fields->name) {
        gw_error_prefix(fields->err, "%s \"%.200s\"", fields->subject, fields->name);
    } else if (fields->subject) {
        gw_error_prefix(fields->err, "%s %d", fields->subject, fields->index);
    }
    return gw_document_locate(fields->document, node, fields->err);
}

bool gw_expect_kind(const gw_fields *fields, const gw_node *node, const char *what, gw_node_kind kind) {
    if (node->kind == kind) return true;
    const char *quote = node->key ? "\"" : "";
    return gw_fields_fail(fields, node, "%s%s%s must be %s, not %s", quote, what, quote, KIND_NAMES[kind],
                          KIND_NAMES[node->kind]);
}

const gw_node *gw_field(const gw_fields *fields, const gw_node *object, const char *key, gw_node_kind kind) {
    if (!gw_expect_kind(fields, object, object->key ? object->key : "each entry", GW_NODE_OBJECT))
        return NULL;
    const gw_node *member = gw_node_find(object, key);
    if (member) return gw_expect_kind(fields, member, key, kind) ? member : NULL;
    (void)gw_fields_fail(fields, object, "\"%s\" is missing or null; it must be %s", key, KIND_NAMES[kind]);
    return NULL;
}

bool gw_optional_field(const gw_fields *fields, const gw_node *object, const char *key, gw_node_kind kind,
                       const gw_node **member) {
    *member = gw_node_find(object, key);
    return !*member || gw_expect_kind(fields, *member, key, kind);
}

bool gw_number_field(const gw_fields *fields, const gw_node *object, const char *key, double min, double max,
                     double *value) {
    const gw_node *member = gw_field(fields, object, key, GW_NODE_NUMBER);
    if (!member) return false;
    *value = member->number;
    if (*value >= min && *value <= max) return true;
    return gw_fields_fail(fields, member, "\"%s\" is %.10g; it must be from %.10g to %.10g", key, *value, min,
                          max);
}

bool gw_optional_number_field(const gw_fields *fields, const gw_node *object, const char *key, double min,
                              double max, double *value) {
    return !gw_node_find(object, key) || gw_number_field(fields, object, key, min, max, value);
}

bool gw_expect_integer(const gw_fields *fields, const gw_node *node, const char *what, int *value) {
    if (!gw_expect_kind(fields, node, what, GW_NODE_NUMBER)) return false;
    if (node->number != floor(node->number) || fabs(node->number) > INT_MAX) {
        return gw_fields_fail(fields, node, "%s is %.10g; it must be a whole number of 9 digits at most",
                              what, node->number);
    }
    *value = (int)node->number;
    return true;
}
