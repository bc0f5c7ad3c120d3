// Where a fleet's vehicles are, and the orders in which CityFlow lists them. A step changes few of the
// vehicles, so each order is mended and never sorted anew.
#include <stdlib.h>
#include <string.h>

#include "api/cityflow/fleet.h"

void gw_fleet_forget_survey(gw_fleet *fleet) {
    fleet->is_surveyed = fleet->by_priority.is_current = fleet->by_id.is_current = false;
}

static inline int survey_piece(gw_fleet *fleet, int piece, int *running) {
    gw_vehicles on = gw_fleet_on_piece(fleet, piece);
    for (int i = 0; i < on.count; i++) {
        running[i] = on.at[i].id;
        fleet->sightings[on.at[i].id] = (gw_sighting){&on.at[i], piece};
    }
    return on.count;
}

void gw_fleet_take_survey(gw_fleet *fleet) {
    for (int i = 0; i < fleet->running_count; i++)
        fleet->sightings[fleet->running[i]] = (gw_sighting){.drivable = GW_CITYFLOW_GONE};
    int count = 0;
    for (int piece = 0; piece < fleet->piece_count; piece++) {
        fleet->piece_starts[piece] = count;
        count += survey_piece(fleet, piece, &fleet->running[count]);
    }
    fleet->piece_starts[fleet->piece_count] = fleet->running_count = count;
    fleet->is_surveyed = true;
}

// The pool is seldom packed anew, and a vehicle on any other piece shows whether it was.
void gw_fleet_survey_again(gw_fleet *fleet, int piece) {
    survey_piece(fleet, piece, &fleet->running[fleet->piece_starts[piece]]);
    if (fleet->running_count == fleet->piece_starts[piece + 1] - fleet->piece_starts[piece]) return;
    int other = fleet->piece_starts[piece] > 0 ? 0 : fleet->piece_starts[piece + 1];
    gw_sighting witness = fleet->sightings[fleet->running[other]];
    if (gw_fleet_on_piece(fleet, witness.drivable).at != witness.vehicle) gw_fleet_take_survey(fleet);
}

// ---- Orders ----

static gw_newcomer key_of(const gw_fleet *fleet, const gw_order *order, int vehicle) {
    if (order == &fleet->by_id) return (gw_newcomer){.id = fleet->names[vehicle].text, .vehicle = vehicle};
    return (gw_newcomer){.priority = fleet->tickets[vehicle].place.priority, .vehicle = vehicle};
}

static int compare_keys(const void *left, const void *right) {
    const gw_newcomer *a = left, *b = right;
    if (a->id) return strcmp(a->id, b->id);
    return a->priority != b->priority ? (a->priority > b->priority) - (a->priority < b->priority)
                                      : a->vehicle - b->vehicle;
}

// How many of the order's first `count` come before the key.
static int count_before(const gw_fleet *fleet, const gw_order *order, int count, const gw_newcomer *key) {
    int low = 0;
    while (low < count) {
        int middle = (low + count) / 2;
        gw_newcomer other = key_of(fleet, order, order->all[middle]);
        if (compare_keys(key, &other) > 0) {
            low = middle + 1;
        } else {
            count = middle;
        }
    }
    return low;
}

// From the last, so that none of the others moves twice.
static void merge_newcomers(gw_fleet *fleet, gw_order *order) {
    int count = 0, unmoved = order->all_count;
    for (; order->known_count < fleet->count; order->known_count++) {
        if (fleet->sightings[order->known_count].drivable != GW_CITYFLOW_GONE)
            fleet->newcomers[count++] = key_of(fleet, order, order->known_count);
    }
    qsort(fleet->newcomers, count, sizeof *fleet->newcomers, compare_keys);
    order->all_count += count;
    for (; count > 0; count--) {
        const gw_newcomer *newcomer = &fleet->newcomers[count - 1];
        int place = count_before(fleet, order, unmoved, newcomer);
        memmove(&order->all[place + count], &order->all[place], (unmoved - place) * sizeof *order->all);
        order->all[place + count - 1] = newcomer->vehicle;
        unmoved = place;
    }
}

static const gw_order *mend(gw_fleet *fleet, gw_order *order) {
    if (order->is_current) return order;
    gw_fleet_survey(fleet);
    merge_newcomers(fleet, order);
    int all_count = 0, running_count = 0;
    for (int i = 0, end = order->all_count; i < end; i++) {
        int vehicle = order->all[i], drivable = fleet->sightings[vehicle].drivable;
        order->all[all_count] = order->running[running_count] = vehicle;
        all_count += drivable != GW_CITYFLOW_GONE;
        running_count += drivable >= 0;
    }
    order->all_count = all_count;
    order->running_count = running_count;
    order->is_current = true;
    return order;
}

gw_cityflow_list gw_fleet_list(gw_fleet *fleet, gw_cityflow_listing listing) {
    const gw_order *order =
        mend(fleet, listing == GW_CITYFLOW_RUNNING_BY_ID ? &fleet->by_id : &fleet->by_priority);
    return listing == GW_CITYFLOW_WITH_WAITING ? (gw_cityflow_list){order->all, order->all_count}
                                               : (gw_cityflow_list){order->running, order->running_count};
}

int gw_fleet_find(gw_fleet *fleet, const char *id) {
    const gw_order *order = mend(fleet, &fleet->by_id);
    int place = count_before(fleet, order, order->all_count, &(gw_newcomer){.id = id});
    bool found = place < order->all_count && strcmp(fleet->names[order->all[place]].text, id) == 0;
    return found ? order->all[place] : GW_NONE;
}
