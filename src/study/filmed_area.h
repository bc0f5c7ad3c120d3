// Reads an area from the folder that `count` wrote.
#ifndef GW_STUDY_FILMED_AREA_H
#define GW_STUDY_FILMED_AREA_H

#include "study/counted_area.h"

// Refuses one that has no entry lanes.
json_t *gw_film_summary_read(const char *folder, gw_error *err);

// The junction that `import` would make of it. Where no vehicle was seen to cross, its lanes are enough.
gw_scenario *gw_film_scenario(const char *folder, const json_t *summary, const json_t *config, gw_error *err);

// Fills in the rest of an area that has its path and site.
bool gw_film_measure(gw_counted_area *area, const json_t *summary, const gw_ranking_def *def, gw_error *err);

#endif
