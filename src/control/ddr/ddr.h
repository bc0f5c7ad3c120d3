// `ddr` gives the junctions ranked high or medium to the learner, and the low ones to `actuated`.
// `ddr-unranked` gives them all to the learner.
#ifndef GW_CONTROL_DDR_DDR_H
#define GW_CONTROL_DDR_DDR_H

#include "base/settings.h"
#include "control/registry.h"

#define GW_AREAS_SECTION "areas"
extern const gw_setting gw_areas_settings[];

gw_controller_constructor gw_ddr_create, gw_ddr_unranked_create;

#endif
