// One decision picked from a run to be shown with its reason: the busiest that stood as the controller made
// it.
#ifndef GW_REPORT_EXAMPLE_H
#define GW_REPORT_EXAMPLE_H

#include "episode/episode.h"

// A zeroed struct has seen nothing. Release it with gw_text_free(&example->text).
typedef struct gw_example {
    gw_text text;  // what the controller saw, chose and said; empty if it never gave a reason
    int queue;     // at that signal
    bool uses_language;
} gw_example;

void gw_example_consider(gw_example *example, const gw_decision_record *record);

#endif
