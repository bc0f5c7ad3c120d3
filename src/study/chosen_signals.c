#include "study/chosen_signals.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/suggest.h"

typedef struct control_def {
    char signals[1 << 16];
} control_def;

const gw_setting gw_control_settings[] = {GW_TEXT_SETTING(control_def, signals), {0}};

const char *gw_chosen_signal_ids(const json_t *config) {
    const char *key;
    json_t *value;
    json_object_foreach(json_object_get(config, GW_CONTROL_SECTION), key, value) {
        if (strcasecmp(key, gw_control_settings->name) == 0) return json_string_value(value);
    }
    return NULL;
}

static char *trim(char *id) {
    for (size_t length = strlen(id); length > 0 && id[length - 1] == ' ';) id[--length] = '\0';
    return id + strspn(id, " ");
}

bool *gw_choose_signals(const char *ids, const gw_layout *layout, gw_error *err) {
    bool *chosen = gw_alloc((size_t)layout->signal_count, sizeof *chosen, err);
    const char **names = (const char **)gw_alloc((size_t)layout->signal_count, sizeof *names, err);
    char *copy = gw_strdup(ids, err);
    bool ok = chosen && names && copy;
    for (int s = 0; ok && s < layout->signal_count; s++) names[s] = layout->signals[s].name;
    for (char *rest = copy; ok && rest;) {
        int s = gw_find_listed(trim(strsep(&rest, ",")), names, layout->signal_count, "signal", err);
        ok = s >= 0 || gw_fail_within(err, "--signals");
        if (ok) chosen[s] = true;
    }
    free(copy);
    free((void *)names);
    if (ok) return chosen;
    free(chosen);
    return NULL;
}
