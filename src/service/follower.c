#include "service/follower.h"

#include <math.h>

#include "base/json_text.h"
#include "base/least.h"

enum {
    JITTER_TICKS = GW_TICKS_PER_S / 4,  // by which a periodic post may come early
    SLACK_TICKS = GW_TICKS_PER_S,       // in a controller's own timers, which may count whole seconds
    LONG_AGO_TICKS = 86400 * GW_TICKS_PER_S,
    LAST_STEP = 1 << 30,  // four months on, the count starts again
};

static int ticks_in(double duration_s) {
    return (int)lround(fmin(fmax(duration_s * GW_TICKS_PER_S, -LONG_AGO_TICKS), LONG_AGO_TICKS));
}

bool gw_follower_start(gw_follower *follower, const gw_layout *ticking, int signal, double step_s,
                       gw_error *err) {
    *follower = (gw_follower){.late_ticks = ticks_in(step_s)};
    return gw_guard_start(&follower->guard, ticking, signal, err);
}

// ---- The display ----

static void start_again(gw_follower *follower, double time_s) {
    gw_guard *guard = &follower->guard;
    gw_error passed_before;
    (void)gw_guard_start(guard, guard->layout, (int)(guard->signal - guard->layout->signals), &passed_before);
    follower->origin_s = time_s;
}

static void find_green(gw_follower *follower, int step, int phase, int green_ticks) {
    gw_guard_resume(&follower->guard, step, (gw_found_display){GW_FOUND_GREEN, phase, green_ticks});
    follower->changing = follower->may_be_early = false;
}

static void find_change(gw_follower *follower, int step, int from, int to) {
    gw_guard_resume(&follower->guard, step, (gw_found_display){GW_FOUND_CHANGING, to, 0});
    follower->changing = follower->seen_clearing = follower->unadvised = true;
    follower->may_be_early = false;
    follower->from = from;
}

// A green is taken to have just begun unless the post says otherwise, and never to be older than most_ticks.
static void take_over(gw_follower *follower, const gw_post *post, int step, int most_ticks) {
    const gw_signal *signal = follower->guard.signal;
    if (post->colour == GW_SHOWS_GREEN) {
        find_green(follower, step, post->phase,
                   isnan(post->green_s) ? 0 : gw_least(ticks_in(post->green_s), most_ticks));
    } else {
        find_change(follower, step, post->phase,
                    signal->ordered_phases ? signal->phases[post->phase].next
                                           : (post->phase + 1) % signal->phase_count);
    }
}

static void keep_calls(gw_guard *guard, const gw_calls *calls) {
    GW_EACH(m, calls->waiting) gw_guard_call(guard, gw_set_of(m), calls->since_step[m]);
}

// Makes the change under way begin later, but not after `step`, and moves on to that.
static void put_off(gw_follower *follower, int lag_ticks, int step) {
    gw_guard *guard = &follower->guard;
    if (lag_ticks > 0) {
        gw_calls calls = guard->calls;
        int begin_step = gw_least(guard->sequencer.change_step + lag_ticks, step),
            to = guard->sequencer.phase;
        if (follower->unadvised) {
            find_change(follower, begin_step, follower->from, to);
        } else {
            *guard = follower->before;
            gw_guard_advance(guard, begin_step);
            keep_calls(guard, &calls);
            gw_guard_choose(guard, to, GW_NOT_OVERRIDDEN);
        }
        gw_guard_advance(guard, step);
        keep_calls(guard, &calls);
    }
    gw_guard_advance(guard, step);
}

static gw_agreement_with_advice see_old_green(gw_follower *follower, int step) {
    const gw_sequencer *advised = &follower->guard.sequencer;
    int lag_ticks = step - advised->yellow_step;
    bool clears_walks = advised->yellow_step > advised->change_step;
    if (lag_ticks <= (clears_walks ? SLACK_TICKS : 0)) {
        put_off(follower, lag_ticks, step);
        return GW_AS_ADVISED;
    }
    if (step < follower->patience_step) {
        put_off(follower, step - advised->change_step, step);
        return GW_NOT_YET;
    }
    gw_calls calls = follower->guard.calls;
    follower->guard = follower->before;
    follower->changing = false;
    gw_guard_advance(&follower->guard, step);
    keep_calls(&follower->guard, &calls);
    return GW_OTHERWISE;
}

static gw_agreement_with_advice see_change(gw_follower *follower, const gw_post *post, int step) {
    gw_sequencer advised = follower->guard.sequencer;
    bool green = post->colour == GW_SHOWS_GREEN;
    if (green && post->phase == follower->from && !follower->seen_clearing)
        return see_old_green(follower, step);
    if (green && post->phase == advised.phase) {
        put_off(follower, isnan(post->green_s) ? 0 : step - ticks_in(post->green_s) - advised.green_step,
                step);
        follower->changing = step < follower->guard.sequencer.green_step;
        return step + SLACK_TICKS < advised.green_step ? GW_TOO_EARLY : GW_AS_ADVISED;
    }
    if (!green &&
        (post->phase == follower->from || (post->phase == advised.phase && step < advised.green_step))) {
        follower->seen_clearing = true;
        put_off(follower, step - (post->colour == GW_SHOWS_YELLOW ? advised.red_step : advised.green_step),
                step);
        return GW_AS_ADVISED;
    }
    take_over(follower, post, step, step - follower->posted_step);
    return GW_OTHERWISE;
}

static gw_agreement_with_advice see_green(gw_follower *follower, const gw_post *post, int step) {
    gw_guard *guard = &follower->guard;
    int phase = guard->sequencer.phase, unseen_ticks = step - follower->posted_step;
    // Its age may show that the green has ended and come back since the last post.
    int least_ticks =
        gw_least(step - guard->sequencer.green_step, gw_most(unseen_ticks, guard->timing.minimums[phase]));
    bool younger = !isnan(post->green_s) && ticks_in(post->green_s) + SLACK_TICKS < least_ticks;
    if (post->colour != GW_SHOWS_GREEN || post->phase != phase || younger) {
        take_over(follower, post, step, unseen_ticks);
        return GW_OTHERWISE;
    }
    int early_ticks = guard->sequencer.ask_step - step;
    if (follower->may_be_early && early_ticks > 0 && early_ticks <= JITTER_TICKS) {
        follower->origin_s -= (double)early_ticks / GW_TICKS_PER_S;
        step += early_ticks;
    }
    gw_guard_advance(guard, step);
    return GW_AS_ADVISED;
}

// ---- The detectors ----

// A lane whose detector has failed is on recall.
static bool is_calling(const gw_lane_reading *lane) {
    return isnan(lane->queue) ? lane->occupied != 0 : lane->queue > 0;
}

static gw_set lanes_in_use(const gw_signal *signal, const gw_post *post) {
    gw_set used = 0;
    for (int l = 0; l < signal->lane_count; l++) {
        const gw_lane_reading *lane = &post->lanes[l];
        bool in_use = is_calling(lane) || lane->moving > 0 || lane->moving_near > 0 || lane->occupied > 0;
        for (int bin = 0; bin < GW_ARRIVAL_BINS; bin++) in_use |= lane->arrivals[bin] > 0;
        if (in_use) used |= gw_set_of(l);
    }
    return used;
}

// A call is as old as the post allows: a wait that is not given began just after the last post, or at the
// red.
static void place_calls(gw_follower *follower, const gw_post *post, gw_set stopped_before, bool unbroken) {
    gw_guard *guard = &follower->guard;
    const gw_signal *signal = guard->signal;
    int unseen_step = unbroken ? follower->posted_step : guard->step;
    int red_step = gw_least(gw_most(unseen_step, guard->sequencer.yellow_step), guard->step);
    gw_set used = lanes_in_use(signal, post);
    GW_EACH(m, guard->calls.waiting & ~signal->walks) {
        if (!(signal->movements[m].lanes & used)) gw_guard_drop_calls(guard, gw_set_of(m));
    }
    GW_EACH(m, guard->stopped & ~guard->calls.waiting) {
        int since_step = INT32_MAX, earliest_step = gw_set_has(stopped_before, m) ? unseen_step : red_step;
        GW_EACH(l, signal->movements[m].lanes) {
            double wait_s = post->lanes[l].longest_wait_s;
            if (!is_calling(&post->lanes[l])) continue;
            since_step =
                gw_least(since_step, isnan(wait_s) ? earliest_step
                                                   : guard->step - ticks_in(wait_s) - follower->late_ticks);
        }
        if (gw_set_has(post->walk_calls, m)) since_step = earliest_step;
        if (since_step != INT32_MAX)
            gw_guard_call(guard, gw_set_of(m), unbroken ? gw_most(since_step, earliest_step) : since_step);
    }
}

gw_agreement_with_advice gw_follower_see(gw_follower *follower, const gw_post *post,
                                         gw_continuity continuity) {
    double ticks = (post->time_s - follower->origin_s) * GW_TICKS_PER_S;
    if (ticks > LAST_STEP) continuity = GW_FROM_SCRATCH;
    if (continuity == GW_FROM_SCRATCH) start_again(follower, post->time_s);
    int step = continuity == GW_FROM_SCRATCH ? 0 : gw_most((int)lround(ticks), follower->guard.step);
    gw_set stopped_before = follower->guard.stopped;
    follower->posted_step = follower->guard.step;
    gw_agreement_with_advice agreement = GW_AS_ADVISED;
    if (continuity != GW_UNBROKEN) {
        take_over(follower, post, step, LONG_AGO_TICKS);
    } else {
        agreement = follower->changing ? see_change(follower, post, step) : see_green(follower, post, step);
    }
    place_calls(follower, post, stopped_before, continuity == GW_UNBROKEN);
    return agreement;
}

bool gw_follower_has_demand(const gw_follower *follower, const gw_post *post) {
    const gw_guard *guard = &follower->guard;
    return gw_guard_summons(guard) ||
           (gw_signal_lanes_of(guard->signal, guard->stopped) & lanes_in_use(guard->signal, post));
}

void gw_follower_choose(gw_follower *follower, int phase, gw_override_cause cause) {
    gw_guard *guard = &follower->guard;
    gw_sequencer was = guard->sequencer;
    follower->changing = phase != was.phase;
    if (follower->changing) follower->before = *guard;
    gw_guard_choose(guard, phase, cause);
    follower->may_be_early = !follower->changing && guard->sequencer.dark_walks == was.dark_walks;
    follower->seen_clearing = follower->unadvised = false;
    follower->from = was.phase;
    follower->patience_step = guard->sequencer.green_step;
}

gw_junction_reading gw_follower_reading(const gw_follower *follower, const gw_post *post) {
    const gw_guard *guard = &follower->guard;
    return (gw_junction_reading){.phase = guard->sequencer.phase,
                                 .green_s = (double)gw_most(guard->step - guard->sequencer.green_step, 0) /
                                            GW_TICKS_PER_S,
                                 .green = gw_guard_display(guard, guard->step).green,
                                 .summons = gw_guard_summons(guard),
                                 .lanes = post->lanes};
}

// ---- Across a restart. Ages are in ticks before the post. ----

void gw_follower_save(gw_text *text, const gw_follower *follower) {
    const gw_guard *guard = &follower->guard;
    const gw_signal *signal = guard->signal;
    const gw_sequencer *green =
        follower->changing && !follower->unadvised ? &follower->before.sequencer : &guard->sequencer;
    gw_put_string(text, "{\"phase\":", signal->phases[guard->sequencer.phase].name);
    gw_put_integer(text, ",\"green_cs\":", guard->step - green->green_step);
    if (follower->changing) {
        gw_put_string(text, ",\"from\":", signal->phases[follower->from].name);
        gw_put_integer(text, ",\"change_cs\":", guard->step - guard->sequencer.change_step);
        gw_text_add(text, follower->unadvised ? ",\"advised\":false" : ",\"advised\":true");
        gw_text_add(text, follower->seen_clearing ? ",\"clearing\":true" : ",\"clearing\":false");
    }
    gw_text_add(text, ",\"calls_cs\":{");
    GW_EACH(m, guard->calls.waiting) {
        gw_put_string(text, m == gw_set_next(guard->calls.waiting, 0) ? "" : ",", signal->movements[m].name);
        gw_put_integer(text, ":", guard->step - guard->calls.since_step[m]);
    }
    gw_text_add(text, "}}");
}

static int saved_phase(const gw_signal *signal, const json_t *name) {
    return json_is_string(name)
               ? gw_signal_find_phase(signal, json_string_value(name), json_string_length(name))
               : GW_NONE;
}

static int saved_ticks(const json_t *saved, const char *key) {
    return ticks_in(fmax(json_number_value(json_object_get(saved, key)), 0) / GW_TICKS_PER_S);
}

static void restore_calls(gw_guard *guard, const json_t *saved) {
    const json_t *calls = json_object_get(saved, "calls_cs");
    GW_EACH(m, guard->stopped) {
        const char *name = guard->signal->movements[m].name;
        if (json_object_get(calls, name)) gw_guard_call(guard, gw_set_of(m), -saved_ticks(calls, name));
    }
}

bool gw_follower_restore(gw_follower *follower, const json_t *saved, double time_s) {
    gw_guard *guard = &follower->guard;
    const json_t *from_name = json_object_get(saved, "from");
    int phase = saved_phase(guard->signal, json_object_get(saved, "phase")),
        from = saved_phase(guard->signal, from_name);
    if (phase == GW_NONE || (from_name && from == GW_NONE)) return false;
    start_again(follower, time_s);
    int green_step = -saved_ticks(saved, "green_cs"), change_step = -saved_ticks(saved, "change_cs");
    if (!from_name) {
        find_green(follower, 0, phase, -green_step);
    } else if (!json_is_true(json_object_get(saved, "advised"))) {
        find_change(follower, change_step, from, phase);
    } else {
        // The change is made again, from a green that has had its minimum.
        find_green(follower, gw_least(green_step, change_step - guard->timing.longest_minimum), from, 0);
        gw_guard_advance(guard, change_step);
        restore_calls(guard, saved);
        gw_follower_choose(follower, phase, GW_NOT_OVERRIDDEN);
        follower->seen_clearing = json_is_true(json_object_get(saved, "clearing"));
    }
    gw_guard_advance(guard, 0);
    restore_calls(guard, saved);
    return true;
}
