#include "train/driver.h"

#include "train/teacher.h"

typedef struct batch {
    int count;
    gw_situation situations[GW_SPEAKER_BATCH];
    int *choices[GW_SPEAKER_BATCH];  // where each one's phase goes
    gw_arena arena;
} batch;

static bool choose(const gw_driver *driver, batch *waiting, gw_error *err) {
    const gw_reply *replies = NULL;
    if (driver->speaker && waiting->count > 0) {
        gw_questions questions = {waiting->situations, waiting->count, .answers_each = 1,
                                  .temperature = driver->temperature, .seed = gw_random_next(driver->random)};
        replies = gw_speaker_ask(driver->speaker, &questions, err);
        if (!replies) return false;
    }
    for (int i = 0; i < waiting->count; i++) {
        if (replies) {
            *waiting->choices[i] = replies[i].phase;
            if (driver->tally) gw_tally_add(driver->tally, &replies[i], 0);
            continue;
        }
        double shares[GW_MAX_PHASES];
        const gw_situation *situation = &waiting->situations[i];
        gw_teacher_shares(shares, &(gw_teacher){GW_TEACHER_QUEUE, driver->softness}, situation, NULL);
        *waiting->choices[i] = gw_random_weighted(driver->random, shares, situation->phase_count);
    }
    waiting->count = 0;
    return true;
}

bool gw_drive(const gw_driver *driver, gw_episode *const *episodes, int episode_count, int *phases,
              gw_error *err) {
    batch waiting = {0};
    bool ok = true;
    for (int e = 0; ok && e < episode_count; e++) {
        const gw_observation *observation = gw_episode_observation(episodes[e]);
        for (int s = 0; ok && s < observation->layout->signal_count; s++, phases++) {
            if (!observation->signals[s].asked) continue;
            int slot = waiting.count++;
            waiting.choices[slot] = phases;
            ok = gw_situation_read(&waiting.situations[slot], observation, s, &waiting.arena, err) &&
                 (waiting.count < GW_SPEAKER_BATCH || choose(driver, &waiting, err));
        }
    }
    ok = ok && choose(driver, &waiting, err);
    gw_arena_free(&waiting.arena);
    return ok;
}
