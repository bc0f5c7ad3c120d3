#include "control/ranking/answer.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/unicode.h"
#include "control/ranking/pattern.h"

#define LABEL "(high|medium|moderate|low)"
#define LABEL_KEY "(?:priority|label|rank|ranking|level|classification)"
// Not "medium-high" or "high, medium or low", though a reason may start "High count".
#define ALONE "\\b(?!(?:[-/–]|,? (?:or|to|and) )(?:high|medium|low)\\b|, (?:high|medium|low)(?:,| or | and ))"
// Not "High traffic on one lane".
#define ENDED "(?: priority)?(?=\\h*(?:[^\\w\\h]|$)| (?:because|since|as|due|with)\\b)"

enum {
    NAMED_AREA,
    NUMBERED_ROW,
    HEADING,
    LEADING_LABEL,
    STATED_LABEL,
    KEYED_REASON,
    PARAGRAPH,
    AREA_KEY,
    PATTERN_COUNT
};

static const char *const sources[PATTERN_COUNT] = {
    [NAMED_AREA] = "(?|^[^\\w\\n]{0,20}(?:[0-9]{1,3}[.)] )?(?:for )?area[ #]{0,2}([0-9]{1,6})\\b"
                   "(?!(?:,| and| &) (?:area )?[0-9])|\\barea ([0-9]{1,6}):)",
    [NUMBERED_ROW] = "^[^\\w\\n]{0,20}([0-9]{1,6})\\h{0,20}[.:)|](?![0-9])",
    [HEADING] = "^[^\\w\\n]{0,20}" LABEL "(?:[ -]priority)?(?: areas?)?[^\\w\\n]{0,20}$",
    [LEADING_LABEL] = "\\A[\\W0-9]*+(?:" LABEL_KEY "\\W{1,9}|is )?" LABEL ALONE ENDED,
    [STATED_LABEL] = "(?|\\b" LABEL_KEY "(?: is|\\h?[:=])\\W{1,9}" LABEL ALONE
                     "|(?<!not |not a |n't |n't a |or |than |-)\\b" LABEL "[ -]priority"
                     "|(?<!not |n't )\\b(?:classified|ranked|labell?ed|rated|considered)(?: as)? " LABEL ALONE
                     "|(?:^|[|→>]|\\b(?:it|area) is)\\h{0,20}" LABEL "\\h{0,20}(?:[|.]|$))",
    [KEYED_REASON] = "\\b(?:reason|reasoning|justification|explanation|rationale)\\h?[:=]",
    [PARAGRAPH] = "\\w(?:[^\\n]++|\\n(?!\\h*\\n))*+",
    [AREA_KEY] = "\\A(?:area[ _#]{0,2})?([0-9]{1,6})\\z",
};

typedef struct reader {
    gw_pattern patterns[PATTERN_COUNT];
    gw_rank *ranks;
    int count;
    bool *contradicted;  // [count]
    gw_error *err;
} reader;

static gw_span span_of(const char *text) {
    return (gw_span){text, strlen(text)};
}

static gw_span span_from(gw_span text, size_t start) {
    return (gw_span){text.bytes + start, text.size - start};
}

static int priority_named(const char *word) {
    if (strncasecmp(word, "h", 1) == 0) return GW_PRIORITY_HIGH;
    return strncasecmp(word, "l", 1) == 0 ? GW_PRIORITY_LOW : GW_PRIORITY_MEDIUM;
}

bool gw_rank_set_reason(gw_rank *rank, const char *words, size_t length, gw_error *err) {
    static const char CUT[] = "...";
    gw_text printable = {0};
    gw_text_add_printable(&printable, words, length);
    const char *from = gw_text_string(&printable);
    size_t size = 0, room = sizeof rank->reason - sizeof CUT;
    for (; *from && size < room; from++) {
        if (!strchr(" \n|", *from))
            rank->reason[size++] = *from;
        else if (size > 0 && rank->reason[size - 1] != ' ')
            rank->reason[size++] = ' ';
    }
    for (; size > 0 && (*from & 0xc0) == 0x80; from--) size--;  // not within a character
    while (size > 0 && rank->reason[size - 1] == ' ') size--;
    (void)snprintf(rank->reason + size, sizeof CUT, "%s", *from ? CUT : "");
    bool ok = gw_text_check(&printable, err);
    gw_text_free(&printable);
    return ok;
}

// `area` counts from 1. Of two passages that agree, the first with a reason speaks.
static bool note(reader *self, long area, int priority, gw_span reason) {
    if (area < 1 || area > self->count || priority == GW_NONE) return true;
    gw_rank *rank = &self->ranks[area - 1];
    if (rank->by == GW_RANKED_BY_MODEL && (int)rank->priority != priority)
        self->contradicted[area - 1] = true;
    rank->by = GW_RANKED_BY_MODEL;
    rank->priority = priority;
    return rank->reason[0] || gw_rank_set_reason(rank, reason.bytes, reason.size, self->err);
}

// ---- Words ----

// The one label that a passage gives, or GW_NONE. *reason_start is past a label that it begins with.
static int find_label(const reader *self, gw_span passage, size_t *reason_start) {
    gw_match match = {0};
    if (gw_pattern_next(&self->patterns[LEADING_LABEL], passage, &match)) {
        *reason_start = match.end;
        return priority_named(match.group);
    }
    int priority = GW_NONE;
    while (gw_pattern_next(&self->patterns[STATED_LABEL], passage, &match)) {
        if (priority != GW_NONE && priority != priority_named(match.group)) return GW_NONE;
        priority = priority_named(match.group);
    }
    return priority;
}

// All that is said of one area. `heading` is the label that it is listed under, or GW_NONE.
static bool read_passage(reader *self, long area, gw_span passage, int heading) {
    gw_match key = {0}, words = {0};
    int priority = find_label(self, passage, &words.end);
    if (gw_pattern_next(&self->patterns[KEYED_REASON], passage, &key)) words.end = key.end;
    gw_span reason = span_of("");
    if (gw_pattern_next(&self->patterns[PARAGRAPH], passage, &words))
        reason = (gw_span){passage.bytes + words.start, words.end - words.start};
    return note(self, area, priority, reason) && note(self, area, heading, reason);
}

static bool read_passages(reader *self, gw_span text, const gw_pattern *starts, int heading) {
    gw_match start = {0};
    for (bool more = gw_pattern_next(starts, text, &start); more;) {
        gw_match own = start;
        more = gw_pattern_next(starts, text, &start);
        gw_span passage = {text.bytes + own.end, (more ? start.start : text.size) - own.end};
        if (!read_passage(self, strtol(own.group, NULL, 10), passage, heading)) return false;
    }
    return true;
}

// "High priority:", and then the areas that are.
static bool read_groups(reader *self, gw_span text) {
    gw_match heading = {0};
    for (bool more = gw_pattern_next(&self->patterns[HEADING], text, &heading); more;) {
        gw_match own = heading;
        more = gw_pattern_next(&self->patterns[HEADING], text, &heading);
        gw_span group = {text.bytes + own.end, (more ? heading.start : text.size) - own.end};
        if (!read_passages(self, group, &self->patterns[NAMED_AREA], priority_named(own.group))) return false;
    }
    return true;
}

static bool read_words(reader *self, gw_span text) {
    gw_match area = {0}, heading = {0};
    if (!gw_pattern_next(&self->patterns[NAMED_AREA], text, &area)) {
        if (self->count == 1) return read_passage(self, 1, text, GW_NONE);
        return read_passages(self, text, &self->patterns[NUMBERED_ROW], GW_NONE);
    }
    if (gw_pattern_next(&self->patterns[HEADING], text, &heading) && heading.start < area.start)
        return read_groups(self, text);
    return read_passages(self, text, &self->patterns[NAMED_AREA], GW_NONE);
}

// ---- JSON ----

static long area_named(const reader *self, const char *name) {
    gw_match match = {0};
    return name && gw_pattern_next(&self->patterns[AREA_KEY], span_of(name), &match)
               ? strtol(match.group, NULL, 10)
               : 0;
}

// The value of the first key that starts with one of the words, in any case.
static const json_t *field(const json_t *object, const char *const *words) {
    const char *key;
    const json_t *value;
    for (; *words; words++) {
        json_object_foreach((json_t *)object, key, value) {
            if (strncasecmp(key, *words, strlen(*words)) == 0 &&
                (json_is_string(value) || json_is_integer(value)))
                return value;
        }
    }
    return NULL;
}

// `area` is what the key above this value named, or 0. Jansson bounds the depth.
static bool read_json(reader *self, const json_t *value, long area) {  // NOLINT(misc-no-recursion)
    static const char *const area_keys[] = {"area", "id", "number", NULL};
    static const char *const label_keys[] = {"label", "priority", "level", "class", "rank", NULL};
    static const char *const reason_keys[] = {"reason", "explanation", "justification", "rationale", NULL};
    if (json_is_string(value)) return read_passage(self, area, span_of(json_string_value(value)), GW_NONE);
    const char *label = json_string_value(field(value, label_keys));
    if (label) {
        const json_t *name = field(value, area_keys);
        const char *reason = json_string_value(field(value, reason_keys));
        if (name)
            area = json_is_integer(name) ? (long)json_integer_value(name)
                                         : area_named(self, json_string_value(name));
        else if (self->count == 1)
            area = 1;
        size_t unused;
        return note(self, area, find_label(self, span_of(label), &unused), span_of(reason ? reason : ""));
    }
    const char *key;
    const json_t *part;
    json_object_foreach((json_t *)value, key, part) {
        if (!read_json(self, part, area_named(self, key))) return false;
    }
    for (size_t i = 0; i < json_array_size(value); i++) {
        if (!read_json(self, json_array_get(value, i), 0)) return false;
    }
    return true;
}

// ---- The whole answer ----

// Without its thinking, which may never end, and without Markdown's emphasis.
static void add_spoken(gw_text *text, const char *answer) {
    static const char THOUGHT_END[] = "</think>";
    const char *thought_end = strstr(answer, THOUGHT_END);
    if (thought_end) answer = thought_end + strlen(THOUGHT_END);
    if (strstr(answer, "<think>")) return;
    while (*answer) {
        size_t length = strcspn(answer, "*`");
        gw_text_add_printable(text, answer, length);
        answer += length + (answer[length] != '\0');
    }
}

static bool read_spoken(reader *self, gw_span text) {
    gw_span rest = span_from(text, strcspn(text.bytes, "[{"));
    json_t *value = json_loadb(rest.bytes, rest.size, JSON_DISABLE_EOF_CHECK, NULL);
    bool ok = read_json(self, value, 0), found = false;
    json_decref(value);
    for (int i = 0; i < self->count; i++) found |= self->ranks[i].by == GW_RANKED_BY_MODEL;
    return ok && (found || read_words(self, text));
}

bool gw_ranking_answer_read(gw_rank *ranks, int count, const char *answer, gw_error *err) {
    for (int i = 0; i < count; i++) ranks[i] = (gw_rank){.by = GW_RANKED_BY_FALLBACK};
    reader self = {
        .ranks = ranks, .count = count, .contradicted = gw_alloc(count, sizeof(bool), err), .err = err};
    gw_text spoken = {0};
    add_spoken(&spoken, answer);
    bool ok = self.contradicted && gw_text_check(&spoken, err) &&
              gw_patterns_compile(self.patterns, sources, PATTERN_COUNT, err) &&
              read_spoken(&self, span_of(gw_text_string(&spoken)));
    for (int i = 0; ok && i < count; i++) {
        if (self.contradicted[i]) ranks[i] = (gw_rank){.by = GW_RANKED_BY_FALLBACK};
    }
    gw_patterns_free(self.patterns, PATTERN_COUNT);
    gw_text_free(&spoken);
    free(self.contradicted);
    return ok;
}
