#include "api/results.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void gw_results_free(gw_results *results) {
    json_decref(results->summary);
    gw_text_free(&results->json);
    gw_text_free(&results->text);
    gw_text_free(&results->warnings);
}

void gw_results_destroy(gw_results *results) {
    if (results) gw_results_free(results);
    free(results);
}

const char *gw_results_json(const gw_results *results) {
    return gw_text_string(&results->json);
}

const char *gw_results_tables(const gw_results *results) {
    return gw_text_string(&results->text);
}

const char *gw_results_warnings(const gw_results *results) {
    return gw_text_string(&results->warnings);
}

static const json_t *member(const json_t *value, const char *key, size_t length) {
    if (!json_is_array(value)) return json_object_getn(value, key, length);
    char *end;
    size_t index = strtoul(key, &end, 10);
    return length > 0 && end == key + length ? json_array_get(value, index) : NULL;
}

double gw_results_number(const gw_results *results, const char *path) {
    const json_t *value = results->summary;
    do {
        size_t length = strcspn(path, ".");
        value = member(value, path, length);
        path += length;
    } while (*path++);
    return json_is_number(value) ? json_number_value(value) : NAN;
}
