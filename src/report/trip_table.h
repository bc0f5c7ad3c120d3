// trips.csv: each vehicle's travel and waiting time in one run.
#ifndef GW_REPORT_TRIP_TABLE_H
#define GW_REPORT_TRIP_TABLE_H

#include "study/study.h"

typedef struct gw_trip_table gw_trip_table;

// For a study of one run, which must outlive it.
gw_trip_table *gw_trip_table_create(const gw_study *study, const char *folder, gw_error *err);

// Discards whatever was not committed. NULL is fine.
void gw_trip_table_destroy(gw_trip_table *table);

// Adds itself to the listener's step listeners.
void gw_trip_table_listen(gw_trip_table *table, gw_episode_listener *listener);

bool gw_trip_table_commit(gw_trip_table *table, gw_error *err);

// Removes a committed file.
void gw_trip_table_withdraw(gw_trip_table *table);

#endif
