// `replay:LOG`: the decisions of an earlier run, from its log, with no model.
#ifndef GW_CONTROL_REPLAY_REPLAY_H
#define GW_CONTROL_REPLAY_REPLAY_H

#include "control/registry.h"

#define GW_REPLAY_SECTION "replay"

extern const gw_setting gw_replay_settings[];
gw_controller_constructor gw_replay_controller_create;

#endif
