// What reports say of an imported junction. For any other scenario these add nothing.
#ifndef GW_REPORT_JUNCTION_H
#define GW_REPORT_JUNCTION_H

#include <jansson.h>

#include "base/text.h"
#include "scenario/scenario.h"

// The controller's name, or "plan (assumed)" for a plan that nobody gave.
const char *gw_controller_label(const char *controller, const gw_scenario *scenario);

// A headed list, if `lines` holds any.
void gw_add_assumption_lines(gw_text *text, const json_t *lines);
void gw_add_assumptions(gw_text *text, const gw_scenario *scenario);

// Sets `assumptions` and `plan_assumed`.
bool gw_set_assumptions(json_t *object, const gw_scenario *scenario, gw_error *err);

// Its own plan, and by lane group the capacity, v/c and Webster's delay. The second sets `junction`.
void gw_add_capacity(gw_text *text, const gw_scenario *scenario);
bool gw_set_capacity(json_t *object, const gw_scenario *scenario, gw_error *err);

#endif
