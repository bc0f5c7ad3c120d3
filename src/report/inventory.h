// What `check` prints: a scenario's counts, and each signal as the protocol sees it.
#ifndef GW_REPORT_INVENTORY_H
#define GW_REPORT_INVENTORY_H

#include "base/text.h"
#include "study/site.h"

// `trips` are those due in duration_s, or GW_NONE.
typedef struct gw_inventory {
    const gw_site *site;
    const gw_scenario_def *def;  // what it was loaded from
    int trips;
    double duration_s;
    bool open_ended;  // then duration_s does not apply
} gw_inventory;

// Signals that are alike and follow each other in the file are listed together.
void gw_inventory_text(gw_text *text, const gw_inventory *inventory);
json_t *gw_inventory_json(const gw_inventory *inventory, gw_error *err);

#endif
