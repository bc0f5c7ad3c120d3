// Chooses phases in training episodes: by sampling a model, or without one by the longest-queue rule.
#ifndef GW_TRAIN_DRIVER_H
#define GW_TRAIN_DRIVER_H

#include "episode/episode.h"
#include "train/cases.h"

typedef struct gw_driver {
    gw_speaker *speaker;  // may be NULL
    double temperature;   // the speaker's
    double softness;      // the rule's
    gw_random *random;
    gw_tally *tally;  // counts the speaker's answers; may be NULL
} gw_driver;

// Fills phases[episode_count, signal_count] for the signals that are asked, with GW_NONE for an invalid
// answer. The episodes are of one layout.
bool gw_drive(const gw_driver *driver, gw_episode *const *episodes, int episode_count, int *phases,
              gw_error *err);

#endif
