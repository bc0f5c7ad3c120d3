// What the rules share, and `plan`, which decides nothing.
#include "control/rules.h"

#include <stdlib.h>

#include "base/json.h"

static void destroy(gw_controller *self) {
    free(self);
}

void *gw_rule_create(size_t size_bytes, gw_controller_decider *decide, gw_error *err) {
    gw_controller *rule = gw_alloc(1, size_bytes, err);
    if (rule) *rule = (gw_controller){.decide = decide, .destroy = destroy};
    return rule;
}

gw_controller *gw_rule_configure(gw_controller *rule, void *def, const gw_setting *table,
                                 const json_t *config, const char *section, gw_error *err) {
    if (gw_settings_read(def, table, config, section, err))
        rule->settings = gw_json_built(json_pack("{so}", section, gw_settings_json(def, table)), err);
    if (rule->settings) return rule;
    gw_controller_destroy(rule);
    return NULL;
}

gw_controller *gw_plan_create(const gw_controller_def *def, gw_error *err) {
    (void)def;
    return gw_rule_create(sizeof(gw_controller), NULL, err);
}
