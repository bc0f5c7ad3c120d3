// The leader of a piece's first vehicle, which lies on a later piece of its path.
#include "traffic/builtin/leaders.h"

static inline const gw_driver *driver_of(const gw_simulator *t, int slot) {
    return gw_driver_of(t, gw_mover(t, slot));
}

static inline void follow_if_close(const gw_simulator *t, gw_concerns *followers, int slot, gw_leader ahead) {
    gw_keep_if(followers, (gw_concern){slot, ahead.at, ahead.gap_m},
               ahead.gap_m < driver_of(t, slot)->free_gap_m);
}

// Each in before_links finds a leader on the links that leave the lane, or looks on to its link's end lane.
static void look_at_links(gw_simulator *t) {
    gw_concerns all = t->before_links, led = {all.items, 0}, lookers = t->before_lanes,
                followers = t->followers;
    for (size_t i = 0; i < all.count; i++) {
        gw_concern first = all.items[i];
        bool has_leader = t->pieces[t->crossings[first.other].from_lane].exiting_count > 0;
        gw_keep_if(&led, first, has_leader);
        first.distance_m += gw_link_piece(t, first.other)->length_m;
        gw_keep_if(&lookers, first,
                   !has_leader & (first.distance_m <= driver_of(t, first.slot)->look_ahead_m));
    }
    for (const gw_concern *first = led.items; first < led.items + led.count; first++) {
        follow_if_close(t, &followers, first->slot,
                        gw_leader_on_exits(t, t->crossings[first->other].from_lane, first->distance_m));
    }
    t->before_links.count = 0;
    t->before_lanes = lookers;
    t->followers = followers;
}

// The link by which a mover leaves a lane farther along its path, having passed `lanes_passed` before it.
static int link_after(gw_simulator *t, int slot, int lane, int lanes_passed) {
    const gw_journey *journey = &t->journeys[t->movers.at[slot]];
    return gw_choose_link(t, lane, journey->road_at + 1 + lanes_passed, journey->last_road_at);
}

// Each in before_lanes finds a leader on the end lane or, if that is short and empty, looks on to its next
// link.
static void look_at_lanes(gw_simulator *t, int lanes_passed) {
    gw_concerns all = t->before_lanes, followers = t->followers;
    for (const gw_concern *first = all.items; first < all.items + all.count; first++) {
        int lane = t->crossings[first->other].to_lane;
        gw_leader ahead = gw_last_on(t, &t->pieces[lane], first->distance_m);
        follow_if_close(t, &followers, first->slot, ahead);
        double distance_m = first->distance_m + t->pieces[lane].length_m;
        if (distance_m > driver_of(t, first->slot)->look_ahead_m || ahead.gap_m < INFINITY) continue;
        int link = link_after(t, first->slot, lane, lanes_passed);
        gw_keep_if(&t->before_links, (gw_concern){first->slot, link, distance_m}, link != GW_NONE);
    }
    t->before_lanes.count = 0;
    t->followers = followers;
}

static void slow_followers(gw_simulator *t) {
    gw_concerns all = t->followers;
    for (const gw_concern *follower = all.items; follower < all.items + all.count; follower++) {
        const gw_vehicle *own = gw_mover(t, follower->slot), *ahead = &t->vehicles[follower->other];
        gw_lower_limit(t, follower->slot,
                       gw_following_speed(gw_driver_of(t, own), own->speed_mps, gw_driver_of(t, ahead),
                                          ahead->speed_mps, follower->distance_m));
    }
}

void gw_follow_across(gw_simulator *t) {
    t->followers.count = 0;
    for (int lanes_passed = 0; t->before_links.count + t->before_lanes.count > 0; lanes_passed++) {
        look_at_links(t);
        look_at_lanes(t, lanes_passed);
    }
    if (t->wish_count > 0) gw_release_wishers(t);
    slow_followers(t);
}
