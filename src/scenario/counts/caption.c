#include "scenario/counts/caption.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/memory.h"

typedef enum sense { SAYS, POINT, BOUND, VEER, SLANT, USER, LIGHT, VARIANT } sense;

// Each word has a space on both sides. The French ones are those of Montreal's open data.
static const struct entry {
    sense sense;
    int value;
    const char *words;
} vocabulary[] = {
    {POINT, 0, " n north nord "},
    {POINT, 1, " ne northeast "},
    {POINT, 2, " e east est "},
    {POINT, 3, " se southeast "},
    {POINT, 4, " s south sud "},
    {POINT, 5, " sw southwest "},
    {POINT, 6, " w west ouest "},
    {POINT, 7, " nw northwest "},
    {BOUND, 0, " b bd bnd bound "},
    {VEER, GW_VEER_BACK, " u ut uturn uturns "},
    {VEER, GW_VEER_LEFT, " l lt left lefts lft "},
    {VEER, GW_VEER_AHEAD, " t th thr thru through throughs straight str ahead "},
    {VEER, GW_VEER_RIGHT, " r rt right rights rgt rght "},
    {VEER, GW_VEER_CROSSING, " x xwalk crosswalk crosswalks crossing crossings xing xings "},
    {SLANT, 1, " bear slight soft "},
    {SLANT, -1, " hard sharp "},
    {VARIANT, GW_VEER_RIGHT, " rtor ror "},
    {VARIANT, GW_VEER_CROSSING, " cw ccw clockwise counterclockwise "},
    {VARIANT, -1, " red single unit axle axles rigid "},
    {LIGHT, 0, " light lights legers "},
    {USER, GW_USER_CAR, " car cars auto autos automobile automobiles passenger pc pv lv "},
    {USER, GW_USER_OTHER_LIGHT,
     " van vans pickup pickups motorcycle motorcycles motorbike motorbikes motos mc mcl lgv taxi taxis suv"
     " motorized motorised other others unclassified "},
    {USER, GW_USER_HEAVY,
     " truck trucks heavy heavies hv hgv ogv bus buses busses psv coach coaches articulated semi semis"
     " trailer trailers medium mediums lorry lorries streetcar streetcars tram trams transit camions"
     " ecoliers duals ttst "},
    {USER, GW_USER_BICYCLE,
     " bike bikes bicycle bicycles bicyclist bicyclists cyclist cyclists cycles pcl scooter scooters velos "},
    {USER, GW_USER_PEDESTRIAN, " ped peds pedestrian pedestrians pietons "},
    {SAYS, GW_SAYS_DATE, " date day "},
    {SAYS, GW_SAYS_TIME, " time timestamp dt hhmm "},
    {SAYS, GW_SAYS_PERIOD, " period periode interval intervals bin bins "},
    {SAYS, GW_SAYS_START, " start starts starting begin begins beginning "},
    {SAYS, GW_SAYS_END, " end ends ending finish "},
    {SAYS, GW_SAYS_HOUR, " hour hr "},
    {SAYS, GW_SAYS_MINUTE, " min mins minute minutes "},
    {SAYS, GW_SAYS_SITE, " site location intersection junction int node "},
    {SAYS, GW_SAYS_STUDY, " study "},
    {SAYS, GW_SAYS_ID, " id uid no code px "},
    {SAYS, GW_SAYS_SITE | GW_SAYS_ID, " intid "},
    {SAYS, GW_SAYS_DIRECTION, " direction dir travel heading "},
    {SAYS, GW_SAYS_LEG, " leg arm side approach approche appr app entry entrance entering origin "},
    {SAYS, GW_SAYS_FROM, " from "},
    {SAYS, GW_SAYS_TO, " to exit destination "},
    {SAYS, GW_SAYS_MOVEMENT, " movement movements mvmt mvt move turn turns turning maneuver manoeuvre "},
    {SAYS, GW_SAYS_CLASS, " class classes classification mode category banque "},
    {SAYS, GW_SAYS_COUNT,
     " count counts cnt volume volumes vol vehicle vehicles veh vehs qty quantity flow value "},
    {SAYS, GW_SAYS_TOTAL, " total totals tot all sum subtotal grand combined hourly "},
    {SAYS, GW_SAYS_UNASSIGNED, " unassigned "},
    {SAYS, GW_SAYS_PEAK, " peak "},
    {SAYS, GW_SAYS_MEASURE,
     " pct percent percentage share phf factor lanes speed delay queue los average avg mean pcu pce "
     "rolling "},
    {SAYS, 0,
     " of the on in and only road name nom number num type size data traffic work goods school duty groups"
     " sidewalk commercial fhwa printed breakdown description local am pm motor porteurs articules lourds "
     "vph per mm hh dd yyyy "},
};

enum { MAX_WORDS = 24, MAX_WORD_BYTES = 40 };

typedef struct word {
    const struct entry *entry;  // NULL for a number or an unknown word
    int number;                 // -1 if it is none
    uint32_t hash;
    size_t length;
} word;

typedef struct phrase {
    word words[MAX_WORDS];
    int count;
} phrase;

static const struct entry *look_up(const char *letters, size_t length) {
    char spaced[MAX_WORD_BYTES + 3] = " ";
    memcpy(spaced + 1, letters, length);
    spaced[length + 1] = ' ';
    for (size_t i = 0; i < GW_COUNT(vocabulary); i++) {
        if (strstr(vocabulary[i].words, spaced)) return &vocabulary[i];
    }
    return NULL;
}

static void add_word(phrase *p, const struct entry *entry, const char *letters, size_t length, int number) {
    if (p->count < MAX_WORDS)
        p->words[p->count++] =
            (word){entry, number, (uint32_t)gw_hash(GW_HASH_START, letters, length), length};
}

// Splits "nblt" or "singleunittruck" into words. One or two letters count only in the order point, bound,
// turn, or nearly any word would split.
static bool split(phrase *p, const char *letters, size_t length, const struct entry *before,
                  int pieces_left) {
    for (size_t taken = length; taken > 0 && pieces_left > 0; taken--) {
        const struct entry *entry = look_up(letters, taken);
        if (!entry) continue;
        bool after_point = before && (before->sense == POINT || before->sense == BOUND);
        bool fits = !before
                        ? taken == length || entry->sense == POINT
                        : after_point && (entry->sense == BOUND || (entry->sense == VEER && taken == length));
        // After another word, the "St" of a street is no through movement from the south.
        if (before && before->sense == POINT && entry->sense == VEER && taken < 3 && p->count > 1)
            fits = false;
        if (taken < 3 && !fits) continue;
        int count = p->count;
        if (before && before->sense == POINT && before->value % 2 && entry->sense == VEER)
            add_word(p, look_up("b", 1), "b", 1, -1);  // UTDF's NEL is northeastbound
        add_word(p, entry, letters, taken, -1);
        if (taken == length || split(p, letters + taken, length - taken, entry, pieces_left - 1)) return true;
        p->count = count;
    }
    return false;
}

static bool is_letter(char c) {
    return isalpha((unsigned char)c) || (unsigned char)c >= 0x80;
}

static void read_words(phrase *p, const char *text) {
    while (*text && p->count < MAX_WORDS) {
        char letters[MAX_WORD_BYTES + 1] = "";
        size_t length = 0;
        bool digits = isdigit((unsigned char)*text);
        if (strncmp(text, "\u2013", 3) == 0 || strncmp(text, "\u2014", 3) == 0) text += 3;
        for (; digits ? isdigit((unsigned char)*text) : is_letter(*text); text++) {
            if (length < MAX_WORD_BYTES) letters[length++] = (char)tolower((unsigned char)*text);
        }
        if (!length) {
            if (*text == '%') (void)split(p, "pct", 3, NULL, 1);
            text += *text && !isdigit((unsigned char)*text);
        } else if (digits) {
            add_word(p, NULL, letters, length, length < 9 ? (int)strtol(letters, NULL, 10) : 0);
        } else if (!split(p, letters, length, NULL, 4)) {
            add_word(p, NULL, letters, length, -1);
        }
    }
}

static bool is_sense(const phrase *p, int at, sense wanted) {
    return at >= 0 && at < p->count && p->words[at].entry && p->words[at].entry->sense == wanted;
}

static bool word_says(const phrase *p, int at, unsigned says) {
    return is_sense(p, at, SAYS) && ((unsigned)p->words[at].entry->value & says);
}

// Beside unknown words, a compass point alone is part of a street's name.
static void read_points(gw_caption *caption, const phrase *p) {
    gw_stream *stream = &caption->stream;
    bool spelt_before = false;
    for (int i = 0; i < p->count; i++) {
        if (!is_sense(p, i, POINT)) continue;
        int point = p->words[i].entry->value, before = i - 1;
        if (point % 4 == 0 && p->words[i].length > 2 && is_sense(p, i + 1, POINT) &&
            p->words[i + 1].entry->value % 4 == 2) {  // "north east"
            int side = p->words[++i].entry->value;
            point = point == 0 && side == 6 ? 7 : (point + side) / 2;
        }
        if (is_sense(p, before, SAYS) && !word_says(p, before, ~0U)) before--;  // "from the north"
        bool travels = is_sense(p, i + 1, BOUND);
        bool crossed = is_sense(p, i + 1, VEER) && p->words[i + 1].entry->value == GW_VEER_CROSSING;
        bool enters =
            crossed || word_says(p, before, GW_SAYS_FROM | GW_SAYS_LEG) || word_says(p, i + 1, GW_SAYS_LEG);
        if (!travels && !enters && (caption->says & GW_SAYS_UNKNOWN)) continue;
        // In "I-75 NB Ramp From East", so is an abbreviation beside a point in full.
        bool spelt = (caption->says & GW_SAYS_UNKNOWN) && p->words[i].length > 2;
        if (word_says(p, before, GW_SAYS_TO) ||
            (stream->leg >= 0 && !travels && is_sense(p, before, POINT))) {
            stream->exit = (int8_t)point;
            stream->bare = false;
        } else if (spelt != spelt_before ? spelt : travels || stream->leg < 0 || stream->bare) {
            spelt_before = spelt;
            stream->leg = (int8_t)(travels ? gw_opposite_point(point) : point);
            stream->bare = !travels && !enters;
            stream->by_travel = travels;
        } else if (point == 4 && p->words[i].length == 1) {
            stream->veer = GW_VEER_AHEAD;  // "NB S"
        }
    }
}

static void read_veer(gw_caption *caption, const phrase *p) {
    gw_stream *stream = &caption->stream;
    int slant = 0;
    unsigned turns = 0;
    for (int i = 0; i < p->count; i++) {
        const word *w = &p->words[i];
        bool in_street_name = (caption->says & GW_SAYS_UNKNOWN) && w->length < 3 &&
                              (stream->leg < 0 || (is_sense(p, i - 1, POINT) && !is_sense(p, i - 2, BOUND)));
        if (is_sense(p, i, SLANT)) slant = w->entry->value;
        if (is_sense(p, i, VARIANT) || (w->number > 1 && is_sense(p, i - 1, VEER))) stream->series += w->hash;
        if (is_sense(p, i, VARIANT) && w->entry->value >= 0) stream->veer = (int8_t)w->entry->value;
        if (!is_sense(p, i, VEER) || in_street_name) continue;
        stream->veer = (int8_t)w->entry->value;
        if (stream->veer != GW_VEER_CROSSING && stream->veer != GW_VEER_BACK) turns |= 1U << stream->veer;
    }
    if (turns & (turns - 1) && !(caption->says & GW_SAYS_UNKNOWN)) {  // "Thru/Right" cannot be shared out
        stream->veer = -1;
        caption->says |= GW_SAYS_UNKNOWN;
    }
    if (stream->veer == GW_VEER_LEFT) stream->veer = (int8_t)(GW_VEER_LEFT + slant);
    if (stream->veer == GW_VEER_RIGHT) stream->veer = (int8_t)(GW_VEER_RIGHT - slant);
}

static gw_road_user read_user(gw_caption *caption, const phrase *p) {
    unsigned users = 0;
    uint32_t series = 0;
    bool light = false;
    for (int i = 0; i < p->count; i++) {
        bool names_class = is_sense(p, i, USER) || is_sense(p, i, LIGHT);
        if (names_class || (p->words[i].number >= 0 && is_sense(p, i - 1, USER))) series += p->words[i].hash;
        if (is_sense(p, i, USER)) users |= 1U << p->words[i].entry->value;
        light |= is_sense(p, i, LIGHT);
    }
    bool heavy = users & 1U << GW_USER_HEAVY, other = users & 1U << GW_USER_OTHER_LIGHT;
    caption->stream.series += series;
    if (users & 1U << GW_USER_CAR) return heavy && !light && !other ? GW_USER_ALL : GW_USER_CAR;
    if (heavy) return light || other ? GW_USER_OTHER_LIGHT : GW_USER_HEAVY;  // "pickup truck"
    if (light) return GW_USER_CAR;
    if (users & 1U << GW_USER_PEDESTRIAN) return GW_USER_PEDESTRIAN;
    if (users & 1U << GW_USER_BICYCLE) return GW_USER_BICYCLE;
    if (other) return GW_USER_OTHER_LIGHT;
    return caption->says & GW_SAYS_TOTAL ? GW_USER_ALL : GW_USER_UNSTATED;
}

gw_caption gw_caption_read(const char *text) {
    phrase p = {0};
    read_words(&p, text);
    gw_caption caption = {.stream = GW_NO_STREAM};
    for (int i = 0; i < p.count; i++) {
        const word *w = &p.words[i];
        if (!caption.number && w->number > 0) caption.number = w->number;
        bool ends_street_name =
            w->hash == (uint32_t)gw_hash(GW_HASH_START, "road", 4) && is_sense(&p, i - 1, POINT);
        if ((!w->entry && w->number < 0) || ends_street_name) caption.says |= GW_SAYS_UNKNOWN;
        if (is_sense(&p, i, SAYS)) caption.says |= (unsigned)w->entry->value;
        if (is_sense(&p, i, BOUND) && !is_sense(&p, i - 1, POINT))
            caption.says |= w->length > 2 ? GW_SAYS_DIRECTION : GW_SAYS_UNKNOWN;
    }
    read_points(&caption, &p);
    read_veer(&caption, &p);
    caption.stream.user = (uint8_t)read_user(&caption, &p);
    if (caption.stream.user == GW_USER_ALL && caption.stream.veer < 0) caption.stream.series = 0;
    return caption;
}

void gw_stream_inherit(gw_stream *stream, gw_stream other) {
    if (other.leg >= 0 && (stream->leg < 0 || (stream->bare && !other.bare))) {
        stream->leg = other.leg;
        stream->bare = other.bare;
    }
    if (stream->exit < 0) stream->exit = other.exit;
    if (stream->veer < 0) stream->veer = other.veer;
    if (!stream->user) stream->user = other.user;
    stream->series += other.series;
}

gw_stream gw_stream_under(gw_stream stream, unsigned heading_says) {
    if (heading_says == GW_SAYS_MOVEMENT && stream.bare && stream.leg == 4 && stream.veer < 0) {
        stream = GW_NO_STREAM;  // the S of L, S, R
        stream.veer = GW_VEER_AHEAD;
    }
    if ((heading_says & (GW_SAYS_TO | GW_SAYS_FROM)) == GW_SAYS_TO && stream.leg >= 0 && stream.exit < 0) {
        stream.exit = (int8_t)(stream.by_travel ? gw_opposite_point(stream.leg) : stream.leg);
        stream.leg = -1;
        stream.bare = false;
    }
    if (!stream.bare) return stream;
    if ((heading_says & GW_SAYS_DIRECTION) && !(heading_says & (GW_SAYS_LEG | GW_SAYS_FROM))) {
        stream.leg = (int8_t)gw_opposite_point(stream.leg);
    }
    stream.bare = !(heading_says & (GW_SAYS_DIRECTION | GW_SAYS_LEG | GW_SAYS_FROM));
    return stream;
}
