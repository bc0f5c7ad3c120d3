// What the page replays of one run: vehicles, lights and decisions, in clips of five minutes that unpack on
// their own. Past its budget it keeps one clip of every 2, 4, 8 and so on: the one that starts with the most
// vehicles.
#ifndef GW_REPORT_HTML_PLAYBACK_H
#define GW_REPORT_HTML_PLAYBACK_H

#include "base/file.h"
#include "base/parcel.h"
#include "episode/episode.h"

typedef struct gw_playback gw_playback;

// It keeps one clip, however small the budget.
gw_playback *gw_playback_create(const gw_scenario *scenario, const gw_layout *layout, double budget_bytes,
                                gw_error *err);
void gw_playback_destroy(gw_playback *replay);  // NULL is fine

bool gw_playback_add_step(gw_playback *replay, const gw_step_record *record, gw_error *err);
void gw_playback_add_decision(gw_playback *replay, const gw_decision_record *record);

// After the last step, and before what follows.
bool gw_playback_finish(gw_playback *replay, gw_error *err);

// A finished replay, into one that was only created.
bool gw_playback_carry(gw_playback *replay, gw_parcel *parcel, gw_error *err);

// The list of its clips, which are named by `number`. NULL if out of memory.
json_t *gw_playback_json(const gw_playback *replay, int number);
bool gw_playback_write(const gw_playback *replay, int number, gw_file_writer *page, gw_error *err);

#endif
