#include "report/events/intervals.h"

#include <string.h>

#define NONE GW_EVENT_NONE

// What is logged on entering each interval from the one before.
static const gw_event_code entering[GW_HEAD_KIND_COUNT][GW_INTERVAL_COUNT][2] = {
    [GW_HEAD_PHASE] = {{GW_EVENT_RED_CLEARANCE_END, NONE},
                       {GW_EVENT_GREEN, NONE},
                       {GW_EVENT_GREEN_END, GW_EVENT_YELLOW},
                       {GW_EVENT_YELLOW_END, GW_EVENT_RED_CLEARANCE}},
    [GW_HEAD_OVERLAP] = {{GW_EVENT_OVERLAP_OFF, NONE},
                         {GW_EVENT_OVERLAP_GREEN, NONE},
                         {GW_EVENT_OVERLAP_YELLOW, NONE},
                         {GW_EVENT_OVERLAP_RED_CLEARANCE, NONE}},
    [GW_HEAD_WALK] = {{NONE, NONE},
                      {GW_EVENT_WALK, NONE},
                      {GW_EVENT_WALK_CLEARANCE, NONE},
                      {GW_EVENT_DONT_WALK, NONE}},
};

// One signal in one step.
typedef struct moment {
    gw_intervals *intervals;
    const gw_step_record *record;
    const gw_signal_state *state;
    int signal;
    gw_events *events;
} moment;

static gw_event_code termination_code(const moment *now) {
    static const gw_event_code codes[] = {[GW_TERMINATION_UNSTATED] = NONE,
                                          [GW_GAP_OUT] = GW_EVENT_GAP_OUT,
                                          [GW_MAX_OUT] = GW_EVENT_MAX_OUT,
                                          [GW_FORCE_OFF] = GW_EVENT_FORCE_OFF};
    gw_ending ending = now->state->guard ? now->state->guard->ending : GW_ENDED_BY_CHOICE;
    if (ending == GW_ENDED_BY_CHOICE) return codes[now->intervals->termination];
    return ending == GW_ENDED_AT_MAXIMUM ? GW_EVENT_MAX_OUT : GW_EVENT_FORCE_OFF;
}

static bool something_may_go(const moment *now) {
    gw_display before = now->intervals->shown, shown = now->state->shown;
    return (shown.green & ~before.green) || (shown.green & before.permissive & ~shown.permissive);
}

// A plan has no light for it, so there it lasts as under the guard, unless the plan moves on sooner.
static bool is_flashing(const moment *now, int m, int began_step) {
    if (now->state->guard) return gw_set_has(now->state->flashing_walks, m);
    const gw_layout *layout = now->record->layout;
    const gw_signal *signal = &layout->signals[now->signal];
    return gw_set_has(signal->cleared_walks, m) && !something_may_go(now) &&
           now->record->step < began_step + gw_flashing_steps(signal, m, layout);
}

// A plan does not say which of its red is a clearance, so that lasts until something else may go.
static bool clearance_is_over(const moment *now, int red_step) {
    const gw_step_record *record = now->record;
    if (now->state->guard) return record->step >= now->state->guard->sequencer.green_step;
    return something_may_go(now) ||
           (record->step - red_step) * record->layout->step_s >= record->layout->protocol.max_all_red_s;
}

static bool is_over(const moment *now, const gw_head *head, int h, bool green) {
    switch (now->intervals->of_head[h]) {
    case GW_INTERVAL_RED:
        return green;
    case GW_INTERVAL_GREEN:
        return !green;
    case GW_INTERVAL_YELLOW:
        return !gw_set_has(now->state->shown.yellow, head->lead) &&
               !is_flashing(now, head->lead, now->intervals->began_step[h]);
    default:
        return green || clearance_is_over(now, now->intervals->began_step[h]);
    }
}

// No interval is skipped, even if it takes no time: analyses drop a cycle that lacks one.
static void follow_head(const moment *now, const gw_head *head, int h) {
    gw_intervals *own = now->intervals;
    const gw_layout *layout = now->record->layout;
    bool green = gw_head_is_green(head, now->state->shown, &layout->signals[now->signal], layout->network);
    // They also sort a tenth's events by code, which would put this yellow's end in the next cycle.
    bool green_after_yellow = green && own->of_head[h] == GW_INTERVAL_YELLOW;
    while (is_over(now, head, h, green)) {
        int next = own->of_head[h] = (own->of_head[h] + 1) % GW_INTERVAL_COUNT;
        int64_t tenths =
            gw_tenths_of(now->record->time_s) - (green_after_yellow && next != GW_INTERVAL_GREEN);
        own->began_step[h] = now->record->step;
        for (int i = 0; i < 2; i++)
            gw_events_add(now->events, tenths, now->signal, entering[head->kind][next][i], head->number);
        if (head->kind == GW_HEAD_PHASE && next == GW_INTERVAL_YELLOW)
            gw_events_add(now->events, tenths, now->signal, termination_code(now), head->number);
    }
}

// The guard's calls are those at the end of the step.
static void follow_calls(const moment *now, const gw_head *head, int h) {
    const gw_guard *guard = now->state->guard;
    gw_set callers =
        head->kind == GW_HEAD_WALK ? guard->signal->button_walks & head->movements : head->movements;
    bool called = guard->calls.waiting & callers;
    if (head->kind == GW_HEAD_OVERLAP || called == gw_set_has(now->intervals->called_heads, h)) return;
    now->intervals->called_heads ^= gw_set_of(h);
    gw_event_code placed = head->kind == GW_HEAD_WALK ? GW_EVENT_BUTTON : GW_EVENT_CALL;
    gw_event_code dropped = head->kind == GW_HEAD_WALK ? NONE : GW_EVENT_CALL_DROPPED;
    gw_events_add(now->events, gw_tenths_of(now->record->time_s + now->record->layout->step_s), now->signal,
                  called ? placed : dropped, head->number);
}

void gw_intervals_follow(gw_intervals *intervals, const gw_heads *heads, const gw_step_record *record,
                         int signal, gw_events *events) {
    moment now = {intervals, record, &record->signals[signal], signal, events};
    gw_set calls = now.state->guard ? now.state->guard->calls.waiting : 0;
    if (!intervals->is_changing && calls == intervals->calls &&
        memcmp(&intervals->shown, &now.state->shown, sizeof(gw_display)) == 0)
        return;
    intervals->is_changing = false;
    for (int h = 0; h < heads->count; h++) {
        follow_head(&now, &heads->at[h], h);
        if (now.state->guard) follow_calls(&now, &heads->at[h], h);
        intervals->is_changing |= intervals->of_head[h] > GW_INTERVAL_GREEN;
    }
    intervals->calls = calls;
    intervals->shown = now.state->shown;
}
