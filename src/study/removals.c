#include "study/removals.h"

#include <stdlib.h>
#include <string.h>

#include "control/language/explanation.h"

bool gw_removals_init(gw_removals *removals, const gw_layout *layout, uint64_t seed,
                      const gw_diagnose_def *def, gw_error *err) {
    *removals = (gw_removals){.layout = layout};
    int most_lanes = 0;
    for (int s = 0; s < layout->signal_count; s++) {
        if (layout->signals[s].lane_count > most_lanes) most_lanes = layout->signals[s].lane_count;
    }
    return gw_sample_init(&removals->sample, def->removals,
                          sizeof(gw_removal) + most_lanes * sizeof(gw_lane_observation), seed, err);
}

void gw_removals_free(gw_removals *removals) {
    free(removals->sample.items);
}

static gw_removal *removal_at(const gw_removals *removals, int index) {
    return (gw_removal *)gw_sample_at(&removals->sample, index);
}

// ---- During the run ----

static gw_cause unnamed_cause(const gw_claim *claim, const gw_situation *situation) {
    if (claim->cause != GW_CAUSE_QUEUE && claim->cause != GW_CAUSE_ARRIVALS) return GW_CAUSE_NONE;
    gw_claim other = *claim;
    other.cause = claim->cause == GW_CAUSE_QUEUE ? GW_CAUSE_ARRIVALS : GW_CAUSE_QUEUE;
    return gw_claim_holds(&other, situation) ? other.cause : GW_CAUSE_NONE;
}

static void offer(gw_removals *removals, const gw_decision_record *record, const gw_situation *situation) {
    gw_claim claim;
    if (gw_explanation_check(gw_text_string(&record->decision->answer), situation, &claim) != GW_FAITHFUL)
        return;
    gw_removal *removal = gw_sample_offer(&removals->sample, record);
    if (!removal) return;
    removal->claim = claim;
    removal->causes[GW_NAMED] = claim.cause;
    removal->causes[GW_UNNAMED] = unnamed_cause(&claim, situation);
    removal->seen = record->observation->signals[record->signal];
    memcpy(removal->lanes, removal->seen.lanes,
           removals->layout->signals[record->signal].lane_count * sizeof *removal->lanes);
    removal->seen.lanes = NULL;
}

static bool on_decision(void *context, const gw_decision_record *record, gw_error *err) {
    if (record->outcome->fell_back) return true;
    gw_arena arena = {0};
    gw_situation situation;
    bool ok = gw_situation_read(&situation, record->observation, record->signal, &arena, err);
    if (ok) offer(context, record, &situation);
    gw_arena_free(&arena);
    return ok;
}

gw_episode_listener gw_removals_listener(gw_removals *removals) {
    return (gw_episode_listener){.on_decision = on_decision, .context = removals};
}

// ---- Asking again ----

// Each signal has its own line of removals. The first of every line make one observation, and so one batch.
typedef struct inquiry {
    gw_removals *removals;
    gw_controller *controller;
    const gw_progress *progress;
    gw_observation *observation;
    gw_decision *decisions;
    int *first;  // [signal_count] an index in the sample, or GW_NONE
    int *next;   // [the sample's count]
} inquiry;

// Returns how many there are.
static int line_up(inquiry *in, gw_removed kind) {
    int count = 0;
    for (int s = 0; s < in->removals->layout->signal_count; s++) in->first[s] = GW_NONE;
    for (int i = in->removals->sample.count - 1; i >= 0; i--) {
        const gw_removal *removal = removal_at(in->removals, i);
        if (removal->causes[kind] == GW_CAUSE_NONE) continue;
        in->next[i] = in->first[removal->moment.signal];
        in->first[removal->moment.signal] = i;
        count++;
    }
    return count;
}

static void show_without_cause(gw_observation *observation, const gw_removal *removal, gw_removed kind) {
    int s = removal->moment.signal;
    const gw_signal *signal = &observation->layout->signals[s];
    observation->signals[s] = removal->seen;
    observation->signals[s].lanes = memcpy(&observation->lanes[signal->first_lane], removal->lanes,
                                           signal->lane_count * sizeof *removal->lanes);
    observation->asked_count++;
    gw_claim claim = removal->claim;
    claim.cause = removal->causes[kind];
    gw_cause_remove(observation, s, &claim);
}

static bool ask_batch(inquiry *in, gw_removed kind, gw_error *err) {
    int signal_count = in->removals->layout->signal_count;
    in->observation->asked_count = 0;
    for (int s = 0; s < signal_count; s++) {
        in->observation->signals[s].asked = false;
        if (in->first[s] != GW_NONE)
            show_without_cause(in->observation, removal_at(in->removals, in->first[s]), kind);
    }
    if (!gw_controller_decide(in->controller, in->observation, false, in->decisions, err)) return false;
    for (int s = 0; s < signal_count; s++) {
        if (in->first[s] == GW_NONE) continue;
        removal_at(in->removals, in->first[s])->answers[kind] = in->decisions[s].phase;
        in->first[s] = in->next[in->first[s]];
    }
    return true;
}

static bool ask_all(inquiry *in, gw_removed kind, gw_error *err) {
    for (int done = 0, total = line_up(in, kind); done < total;) {
        if (!ask_batch(in, kind, err)) return false;
        done += in->observation->asked_count;
        gw_progress_report(in->progress, kind == GW_NAMED ? "removing causes" : "removing other causes", done,
                           total, NULL);
    }
    return true;
}

static bool ask_again(gw_removals *removals, gw_controller *controller, const gw_progress *progress,
                      gw_error *err) {
    const gw_layout *layout = removals->layout;
    inquiry in = {.removals = removals,
                  .controller = controller,
                  .progress = progress,
                  .observation = gw_observation_create(layout, err),
                  .decisions = gw_decisions_create(layout, err),
                  .first = gw_alloc(layout->signal_count, sizeof(int), err),
                  .next = gw_alloc(removals->sample.count, sizeof(int), err)};
    bool ok = in.observation && in.decisions && in.first && in.next && ask_all(&in, GW_NAMED, err) &&
              ask_all(&in, GW_UNNAMED, err);
    gw_observation_destroy(in.observation);
    gw_decisions_destroy(in.decisions, layout);
    free(in.first);
    free(in.next);
    return ok;
}

// ---- Rates ----

typedef struct selection {
    const gw_removals *removals;
    gw_removed kind;
    gw_cause named;  // GW_CAUSE_NONE for any
    bool with_both;
} selection;

static gw_change_rate count_changes(const selection *chosen, gw_gap left_out) {
    gw_change_rate rate = {0};
    for (int i = 0; i < chosen->removals->sample.count; i++) {
        const gw_removal *removal = removal_at(chosen->removals, i);
        if (gw_gap_has(left_out, i) ||
            (chosen->named != GW_CAUSE_NONE && removal->causes[GW_NAMED] != chosen->named) ||
            (chosen->with_both && removal->causes[GW_UNNAMED] == GW_CAUSE_NONE)) {
            continue;
        }
        int answer = removal->answers[chosen->kind];
        rate.removals++;
        rate.invalid += answer == GW_NONE;
        rate.changed += answer != GW_NONE && answer != removal->claim.phase;
    }
    return rate;
}

static void measure_share(double *share, const void *context, gw_gap left_out) {
    gw_change_rate rate = count_changes(context, left_out);
    *share = (double)rate.changed / rate.removals;
}

static bool measure_rate(gw_change_rate *rate, selection chosen, gw_error *err) {
    *rate = count_changes(&chosen, (gw_gap){0});
    gw_jackknife_def def = {chosen.removals->sample.count, chosen.removals->block_count, 1, measure_share,
                            &chosen};
    if (!gw_jackknife(&rate->share, &def, err)) return false;
    rate->share = gw_interval_within(rate->share, 0, 1);
    return true;
}

bool gw_removals_finish(gw_removals *removals, gw_controller *controller, const gw_diagnose_def *def,
                        const gw_progress *progress, gw_error *err) {
    gw_sample_sort(&removals->sample);
    removals->block_count = gw_sample_blocks(&removals->sample, def->block_s);
    bool ok = ask_again(removals, controller, progress, err) &&
              measure_rate(&removals->overall, (selection){.removals = removals}, err);
    for (gw_cause cause = GW_CAUSE_NONE + 1; ok && cause < GW_CAUSE_COUNT; cause++)
        ok = measure_rate(&removals->by_cause[cause], (selection){.removals = removals, .named = cause}, err);
    for (gw_removed kind = GW_NAMED; ok && kind < GW_REMOVED_KINDS; kind++)
        ok = measure_rate(&removals->control[kind],
                          (selection){.removals = removals, .kind = kind, .with_both = true}, err);
    return ok;
}
