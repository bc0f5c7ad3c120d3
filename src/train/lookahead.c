#include "train/lookahead.h"

#include <stdlib.h>

#include "base/least.h"
#include "base/spread.h"

static void *item_at(const gw_lookahead *ahead, int task) {
    return ahead->items + task * ahead->def.item_bytes;
}

static bool collect(void *context, int task, gw_error *err) {
    const gw_lookahead *ahead = context;
    return ahead->def.collect(ahead->def.context, ahead->first + task, item_at(ahead, task), err);
}

static bool carry(void *context, int task, gw_parcel *parcel, gw_error *err) {
    const gw_lookahead *ahead = context;
    return ahead->def.carry(item_at(ahead, task), parcel, err);
}

void *gw_lookahead_get(gw_lookahead *ahead, const gw_lookahead_def *def, int round, gw_error *err) {
    if (round < ahead->first + ahead->count) return item_at(ahead, round - ahead->first);
    gw_lookahead_free(ahead);
    int count = gw_least(def->ranks ? def->ranks->count : 1, def->round_count - round);
    char *items = gw_alloc(count, def->item_bytes, err);
    if (!items) return NULL;
    *ahead = (gw_lookahead){*def, items, round, count};
    gw_spread_def spread = {.task_count = count,
                            .threads = 1,
                            .ranks = def->ranks,
                            .context = ahead,
                            .work = collect,
                            .carry = carry,
                            .to_all = true};
    return gw_spread(&spread, err) ? items : NULL;
}

void gw_lookahead_free(gw_lookahead *ahead) {
    for (int i = 0; i < ahead->count; i++) ahead->def.release(item_at(ahead, i));
    free(ahead->items);
    *ahead = (gw_lookahead){0};
}
