// Lights as SUMO spells them.
#ifndef GW_TRAFFIC_SUMO_LETTERS_H
#define GW_TRAFFIC_SUMO_LETTERS_H

#include "base/text.h"
#include "scenario/scenario.h"

// Sets `state` to the letters that show lights[the junction's movement_count] (gw_light). Lights that are a
// phase of the plan get that phase's own letters.
void gw_spell_lights(gw_text *state, const gw_scenario *scenario, int junction, const uint8_t *lights);

#endif
