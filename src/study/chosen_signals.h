// The signals that a study's controllers run. The rest keep their own plans.
#ifndef GW_STUDY_CHOSEN_SIGNALS_H
#define GW_STUDY_CHOSEN_SIGNALS_H

#include "base/settings.h"
#include "signal/layout.h"

#define GW_CONTROL_SECTION "control"

extern const gw_setting gw_control_settings[];

// The ids that the config lists, parted by commas, or NULL for all signals.
const char *gw_chosen_signal_ids(const json_t *config);

// [signal_count], released with free().
bool *gw_choose_signals(const char *ids, const gw_layout *layout, gw_error *err);

#endif
