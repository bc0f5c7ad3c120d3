#include "base/suggest.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/least.h"
#include "base/text.h"

enum { MIN_PART_LETTERS = 3, FAR = INT_MAX };

static const char NAME_ENDS[] = ",\":[=";

// A name in lower case, without what parts its words: people differ in both.
typedef struct letters {
    char text[GW_MAX_SUGGESTED_BYTES + 1];
    int count;  // 0 for a name that is too long
} letters;

static letters letters_of(const char *name) {
    letters kept = {0};
    size_t length = strcspn(name, NAME_ENDS);
    for (size_t i = 0; length <= GW_MAX_SUGGESTED_BYTES && i < length; i++) {
        if (!strchr("-_ ", name[i])) kept.text[kept.count++] = (char)tolower((unsigned char)name[i]);
    }
    return kept;
}

// The fewest letters to add, drop, change or swap with a neighbour.
static int count_slips(const letters *a, const letters *b) {
    int slips[GW_MAX_SUGGESTED_BYTES + 1][GW_MAX_SUGGESTED_BYTES + 1] = {0};  // between their first i and j
    for (int i = 0; i <= a->count; i++) {
        for (int j = 0; j <= b->count; j++) {
            slips[i][j] = i + j;
            if (i == 0 || j == 0) continue;
            slips[i][j] = gw_least(gw_least(slips[i - 1][j], slips[i][j - 1]) + 1,
                                   slips[i - 1][j - 1] + (a->text[i - 1] != b->text[j - 1]));
            if (i > 1 && j > 1 && a->text[i - 1] == b->text[j - 2] && a->text[i - 2] == b->text[j - 1])
                slips[i][j] = gw_least(slips[i][j], slips[i - 2][j - 2] + 1);
        }
    }
    return slips[a->count][b->count];
}

// A name is near with one slip in three letters, or if what was typed is a part of it. One that only lacks
// its end, as a setting does without its unit, comes before another as many slips away.
static int remoteness(const letters *typed, const letters *name) {
    int slips = count_slips(typed, name);
    const char *part = typed->count >= MIN_PART_LETTERS ? strstr(name->text, typed->text) : NULL;
    return part || 3 * slips <= typed->count ? 2 * slips + (part != name->text) : FAR;
}

gw_suggestion gw_suggest(const char *typed, const char *names) {
    gw_suggestion suggestion = {0};
    letters wanted = letters_of(typed);
    int nearest = FAR;
    for (const char *name = names; wanted.count > 0 && *name; name += strcspn(name, ",")) {
        name += strspn(name, ", \"");
        letters listed = letters_of(name);
        int remote = remoteness(&wanted, &listed);
        if (remote >= nearest) continue;
        nearest = remote;
        (void)snprintf(suggestion.text, sizeof suggestion.text, " (did you mean %.*s?)",
                       (int)strcspn(name, NAME_ENDS), name);
    }
    return suggestion;
}

int gw_find_listed(const char *name, const char *const *names, int count, const char *kind, gw_error *err) {
    for (int i = 0; i < count; i++) {
        if (strcmp(name, names[i]) == 0) return i;
    }
    gw_text list = {0};
    for (int i = 0; i < count; i++) gw_text_addf(&list, "%s%s", i ? ", " : "", names[i]);
    gw_error_set(err, GW_BAD_USAGE, "unknown %s \"%.100s\"%s; choose from %s", kind, name,
                 gw_suggest(name, gw_text_string(&list)).text, gw_text_string(&list));
    gw_text_free(&list);
    return -1;
}
