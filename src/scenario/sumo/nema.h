// A NEMA program lists the phases of two rings, and shows one of each at a time. This turns it into an
// ordinary program: every pair that may run together, each followed by its yellow and its red.
#ifndef GW_SCENARIO_SUMO_NEMA_H
#define GW_SCENARIO_SUMO_NEMA_H

#include "scenario/sumo/programs.h"

typedef struct gw_nema gw_nema;

gw_nema *gw_nema_create(gw_arena *arena, gw_error *err);
bool gw_nema_read_param(gw_nema *nema, const gw_xml_element *element, gw_error *err);
bool gw_nema_read_phase(gw_nema *nema, const gw_xml_element *element, const char *state, gw_error *err);

// Adds to the open program.
bool gw_nema_add_phases(const gw_nema *nema, gw_programs *programs, gw_error *err);

#endif
