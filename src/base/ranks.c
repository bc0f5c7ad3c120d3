#include "base/ranks.h"

#include <stdlib.h>

#include "base/hash.h"
#include "base/json.h"

gw_part gw_ranks_part(const gw_ranks *ranks, int first, int end) {
    if (!ranks) return (gw_part){first, end};
    int64_t count = end - first;
    return (gw_part){first + (int)(count * ranks->rank / ranks->count),
                     first + (int)(count * (ranks->rank + 1) / ranks->count)};
}

void gw_ranks_meet(gw_ranks *ranks) {
    if (ranks) ranks->meet(ranks);
}

void gw_ranks_sum_floats(gw_ranks *ranks, float *values, size_t count) {
    if (ranks) ranks->sum(ranks, values, count, sizeof *values);
}

void gw_ranks_sum_doubles(gw_ranks *ranks, double *values, size_t count) {
    if (ranks) ranks->sum(ranks, values, count, sizeof *values);
}

static bool receive(gw_ranks *ranks, int sender, size_t size_bytes, gw_carrier *carry, void *context,
                    gw_error *err) {
    char *bytes = gw_alloc(size_bytes, 1, err);
    if (!bytes) return false;
    ranks->broadcast(ranks, bytes, size_bytes, sender);
    gw_parcel parcel = gw_parcel_of(bytes, size_bytes);
    carry(context, &parcel);
    free(bytes);
    return gw_parcel_check(&parcel, err);
}

static bool pass_round(gw_ranks *ranks, int sender_count, gw_carrier *carry, void *context, gw_error *err) {
    gw_parcel own = {0};
    if (ranks->rank < sender_count) carry(context, &own);
    double *sizes = gw_parcel_check(&own, err) ? gw_alloc(sender_count, sizeof *sizes, err) : NULL;
    bool ok = sizes != NULL;
    if (ok) {
        if (ranks->rank < sender_count) sizes[ranks->rank] = (double)own.packed.length;
        gw_ranks_sum_doubles(ranks, sizes, sender_count);
    }
    for (int sender = 0; ok && sender < sender_count; sender++) {
        if (sizes[sender] == 0) continue;
        if (sender == ranks->rank) {
            ranks->broadcast(ranks, own.packed.bytes, own.packed.length, sender);
        } else {
            ok = receive(ranks, sender, (size_t)sizes[sender], carry, context, err);
        }
    }
    free(sizes);
    gw_text_free(&own.packed);
    return ok;
}

bool gw_ranks_tell(gw_ranks *ranks, gw_carrier *carry, void *context, gw_error *err) {
    return !ranks || pass_round(ranks, 1, carry, context, err);
}

bool gw_ranks_exchange(gw_ranks *ranks, gw_carrier *carry, void *context, gw_error *err) {
    return !ranks || pass_round(ranks, ranks->count, carry, context, err);
}

bool gw_ranks_agree(gw_ranks *ranks, uint64_t hash) {
    uint64_t leaders = hash;
    if (ranks) ranks->broadcast(ranks, &leaders, sizeof leaders, 0);
    return leaders == hash;
}

bool gw_ranks_check_same(gw_ranks *ranks, const json_t *value, const char *what, gw_error *err) {
    if (!ranks) return true;
    gw_text text = {0};
    gw_json_dump_to(&text, value, JSON_COMPACT);
    bool ok = gw_text_check(&text, err) &&
              (gw_ranks_agree(ranks, gw_hash(GW_HASH_START, text.bytes, text.length)) ||
               gw_fail(err, GW_BAD_INPUT, "its %s are not rank 0's; give every machine the same", what));
    gw_text_free(&text);
    return ok;
}
