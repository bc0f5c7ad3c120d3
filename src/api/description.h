// A layout in the public API's terms.
#ifndef GW_API_DESCRIPTION_H
#define GW_API_DESCRIPTION_H

#include <greenwise/description.h>

#include "signal/layout.h"

// It borrows the layout's names. Release it with gw_description_destroy.
gw_description *gw_description_of(const gw_layout *layout, gw_error *err);

#endif
