// Synchro's combined UTDF file, which states a junction's lanes and timing beside its hourly volumes.
#ifndef GW_SCENARIO_COUNTS_SYNCHRO_H
#define GW_SCENARIO_COUNTS_SYNCHRO_H

#include "scenario/counts/book.h"
#include "scenario/counts/counts.h"

bool gw_is_synchro_network(const gw_book *book);

// Fills and completes counts->junction.
bool gw_synchro_read(gw_counts *counts, const gw_book *book, const gw_counts_def *def, gw_error *err);

#endif
