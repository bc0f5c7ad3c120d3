// The columns that may hold counts, under headings that were not understood.
#include "scenario/counts/header_draft.h"

// Whether the columns leave out a way from one of their legs to another. Where the rows give the legs, any
// one of a crossroads stands for all.
static bool lacks_movement(const gw_header_draft *d) {
    const gw_count_header *h = d->header;
    unsigned exits[GW_COMPASS_POINTS] = {0}, legs = 0;
    for (const gw_draft_column *c = d->columns; c < d->columns + h->width; c++) {
        int leg = h->needs_leg ? 0 : c->stream.leg;
        if (!gw_is_movement_column(c) || leg < 0) continue;
        exits[leg] |= 1U << leg | 1U << (c->stream.exit >= 0 ? c->stream.exit
                                                             : (leg + c->stream.veer) % GW_COMPASS_POINTS);
        legs |= exits[leg];
    }
    if (h->needs_leg) return __builtin_popcount(legs) < 4;
    for (int leg = 0; leg < GW_COMPASS_POINTS; leg++) {
        if (legs >> leg & 1 && exits[leg] != legs) return true;
    }
    return false;
}

static bool has_other_use(const gw_count_header *h, int index) {
    bool used = index == h->site || index == h->date || index == h->start || index == h->end ||
                index == h->hour || index == h->minute;
    for (int i = 0; i < h->label_columns; i++) used |= index == h->labels[i].index;
    return used;
}

// Such as "NB Lfet", "Left" under "Nortbound", or no heading at all. `index` may be just past the last
// heading.
static bool is_unread(const gw_header_draft *d, int index) {
    const gw_count_header *h = d->header;
    const gw_draft_column *c = &d->columns[index];
    if (has_other_use(h, index) || c->stream.user == GW_USER_ALL || c->stream.user >= GW_USER_BICYCLE ||
        ((c->own.says | c->says_above) & GW_SAYS_MEASURE) ||
        (c->own.says & (GW_NAMES_NO_COUNT | GW_SAYS_TOTAL)))
        return false;
    if (c->is_count && gw_is_movement_column(c)) return c->stream.leg < 0 && !h->needs_leg;
    if (c->is_count) return c->stream.leg >= 0 && c->stream.veer < 0 && !c->own.stream.user && !h->needs_veer;
    if (c->own.says && !(c->own.says & GW_SAYS_UNKNOWN)) return false;
    if (c->stream.leg >= 0 || c->stream.veer >= 0) return true;
    if (h->needs_veer) return c->own.says && index > 0 && c[-1].is_count && c[-1].stream.user > GW_USER_ALL;
    return (index > 0 && gw_is_movement_column(c - 1)) || (index < h->width && gw_is_movement_column(c + 1));
}

bool gw_find_unread_columns(const gw_header_draft *d, gw_arena *arena, gw_error *err) {
    gw_count_header *h = d->header;
    h->unread = gw_arena_alloc(arena, (size_t)h->width + 1, sizeof *h->unread, err);
    bool lacking = lacks_movement(d);
    for (int i = 0; h->unread && i <= h->width; i++) {
        const gw_draft_column *c = &d->columns[i];
        if (!is_unread(d, i)) continue;
        bool misspelt = i < h->width && (c->own.says & GW_SAYS_UNKNOWN);
        bool among = misspelt && i > 0 && gw_is_movement_column(c - 1) &&
                     (gw_is_movement_column(c + 1) || c->own.stream.leg >= 0);
        bool loses_traffic = (lacking || among) && !(c->says_above & GW_SAYS_UNASSIGNED);
        if (lacking || misspelt || gw_is_movement_column(c))
            h->unread[h->unread_columns++] = (gw_unread_column){i, loses_traffic};
    }
    return h->unread != NULL;
}
