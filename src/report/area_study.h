// What `rank` prints.
#ifndef GW_REPORT_AREA_STUDY_H
#define GW_REPORT_AREA_STUDY_H

#include "study/area_study.h"

json_t *gw_area_study_json(const gw_area_study *study, gw_error *err);
void gw_area_study_text(gw_text *text, const gw_area_study *study);

// For standard error: that the thresholds stood in for a model.
void gw_area_study_warnings(gw_text *text, const gw_area_study *study);

#endif
