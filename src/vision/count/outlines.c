#include "vision/count/outlines.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/json.h"
#include "base/text.h"

// LabelMe keeps a copy of the frame in the file.
enum { MAX_FILE_BYTES = 256 << 20, MAX_LABEL_BYTES = 200, UNNUMBERED = -1 };

static const double OVERHANG_SHARE = 0.01;  // of the frame: a slip of the mouse
static const double ASPECT_TOLERANCE = 0.02;

gw_xy gw_bound_heading(gw_bound bound) {
    return (gw_xy){(bound == GW_EB) - (bound == GW_WB), (bound == GW_SB) - (bound == GW_NB)};
}

gw_bound gw_heading_bound(gw_xy heading) {
    if (fabs(heading.x) > fabs(heading.y)) return heading.x > 0 ? GW_EB : GW_WB;
    return heading.y > 0 ? GW_SB : GW_NB;
}

bool gw_outline_has(const gw_outline *outline, gw_xy point) {
    return gw_bounds_have(outline->bounds, point) && gw_polygon_has(outline->polygon, point);
}

// ---- Labels ----

static bool is_word(const char *word, size_t length, const char *wanted) {
    return length == strlen(wanted) && strncasecmp(word, wanted, length) == 0;
}

// "NB", "northbound", "north bound", or a movement such as "NBL" or "NBTR".
static bool names_bound(const char *word, size_t length, gw_bound bound) {
    static const char *const points[GW_BOUND_COUNT] = {"north", "south", "east", "west"};
    size_t point_length = strlen(points[bound]);
    if (strncasecmp(word, points[bound], point_length) == 0)
        return strncasecmp(word + point_length + strspn(word + point_length, " -_"), "bound", 5) == 0;
    return strncasecmp(word, gw_bound_name((int)bound), 2) == 0 && 2 + strspn(word + 2, "ULTRultr") == length;
}

static void read_label(gw_outline *outline, const char *label) {
    bool has_bound = false, is_exit = false;
    outline->index = UNNUMBERED;
    for (const char *at = label; *at;) {
        size_t letters = 0, digits = strspn(at, "0123456789");
        while (isalpha((unsigned char)at[letters])) letters++;
        for (int bound = 0; bound < GW_BOUND_COUNT && !has_bound; bound++) {
            has_bound = names_bound(at, letters, (gw_bound)bound);
            outline->bound = (gw_bound)bound;
        }
        is_exit |=
            is_word(at, letters, "exit") || is_word(at, letters, "out") || is_word(at, letters, "departure");
        long number = digits ? strtol(at, NULL, 10) : -1;
        if (has_bound && number >= 0 && number <= GW_MAX_LEG_LANES * 2) outline->index = (int)number;
        at += letters + digits ? letters + digits : 1;
    }
    outline->role = !has_bound ? GW_OUTLINE_ZONE : is_exit ? GW_OUTLINE_EXIT : GW_OUTLINE_ENTRY;
}

static bool is_taken(const gw_outlines *outlines, const char *name) {
    for (int i = 0; i < outlines->count; i++) {
        if (strcmp(outlines->items[i].name, name) == 0) return true;
    }
    return false;
}

static const char *unique_name(gw_outlines *outlines, const char *label, gw_error *err) {
    gw_text name = {0};
    gw_text_add(&name, label);
    for (int copy = 2; !name.failed && is_taken(outlines, gw_text_string(&name)); copy++) {
        gw_text_clear(&name);
        gw_text_addf(&name, "%s (%d)", label, copy);
    }
    char *kept =
        gw_text_check(&name, err) ? gw_arena_strdup(&outlines->arena, gw_text_string(&name), err) : NULL;
    gw_text_free(&name);
    return kept;
}

// ---- Shapes ----

static bool set_polygon(gw_outlines *outlines, gw_polygon *polygon, const gw_xy *corners, int count,
                        gw_error *err) {
    *polygon =
        (gw_polygon){gw_arena_copy(&outlines->arena, corners, (size_t)count, sizeof *corners, err), count};
    return polygon->corners;
}

static bool set_rectangle(gw_outlines *outlines, gw_polygon *polygon, gw_bounds bounds, gw_error *err) {
    gw_xy corners[4];
    gw_bounds_corners(corners, bounds);
    return set_polygon(outlines, polygon, corners, 4, err);
}

// `drawn` is the size of the picture that it was drawn on.
static bool read_polygon(gw_outlines *outlines, gw_polygon *polygon, const json_t *shape, gw_xy drawn,
                         gw_xy frame, gw_error *err) {
    const char *type = json_string_value(json_object_get(shape, "shape_type"));
    const json_t *points = json_object_get(shape, "points");
    size_t count = json_array_size(points);
    bool is_rectangle = type && strcasestr(type, "rectangle");
    if (type && !is_rectangle && !strcasestr(type, "polygon") && !strcasestr(type, "rotation"))
        return gw_fail(err, GW_BAD_INPUT, "it is a %s; draw a polygon or a rectangle", type);
    if (count < (is_rectangle ? 2U : 3U) || count > GW_MAX_CORNERS)
        return gw_fail(err, GW_BAD_INPUT, "it has %zu points; give it from 3 to %d", count, GW_MAX_CORNERS);
    gw_xy corners[GW_MAX_CORNERS];
    gw_bounds allowed = gw_bounds_grown((gw_bounds){.high = drawn}, OVERHANG_SHARE * fmax(drawn.x, drawn.y));
    for (size_t i = 0; i < count; i++) {
        gw_xy point;
        if (json_unpack(json_array_get(points, i), "[FF!]", &point.x, &point.y) != 0)
            return gw_fail(err, GW_BAD_INPUT, "point %zu must be two numbers, [x, y]", i + 1);
        if (!gw_bounds_have(allowed, point)) {
            return gw_fail(
                err, GW_BAD_INPUT,
                "the point (%g, %g) is outside the frame, which is %gx%g; draw on this video's first frame",
                point.x, point.y, drawn.x, drawn.y);
        }
        corners[i] = (gw_xy){point.x * frame.x / drawn.x, point.y * frame.y / drawn.y};
    }
    bool ok = count == 2 ? set_rectangle(outlines, polygon, gw_polygon_bounds((gw_polygon){corners, 2}), err)
                         : set_polygon(outlines, polygon, corners, (int)count, err);
    return ok && (gw_polygon_area_within(*polygon, (gw_bounds){.high = frame}) >= 1 ||
                  gw_fail(err, GW_BAD_INPUT, "it encloses no part of the frame"));
}

static bool read_shapes(gw_outlines *outlines, const json_t *file, gw_xy frame, gw_error *err) {
    const json_t *shapes = json_object_get(file, "shapes");
    if (json_array_size(shapes) == 0 || json_array_size(shapes) > GW_MAX_OUTLINES) {
        return gw_fail(err, GW_BAD_INPUT, "\"shapes\" must list from 1 to %d outlines, as LabelMe saves them",
                       GW_MAX_OUTLINES);
    }
    gw_xy drawn = {json_number_value(json_object_get(file, "imageWidth")),
                   json_number_value(json_object_get(file, "imageHeight"))};
    if (drawn.x < 1 || drawn.y < 1) drawn = frame;
    if (fabs(drawn.x / drawn.y / (frame.x / frame.y) - 1) > ASPECT_TOLERANCE) {
        return gw_fail(
            err, GW_BAD_INPUT,
            "the outlines were drawn on a picture of %gx%g, which is not the shape of this frame, %gx%g; "
            "draw them on its first frame",
            drawn.x, drawn.y, frame.x, frame.y);
    }
    for (size_t i = 0; i < json_array_size(shapes); i++) {
        const json_t *shape = json_array_get(shapes, i);
        const char *label = json_string_value(json_object_get(shape, "label"));
        if (!label || !*label || strlen(label) > MAX_LABEL_BYTES)
            return gw_fail(err, GW_BAD_INPUT, "outline %zu needs a label of up to %d bytes", i + 1,
                           MAX_LABEL_BYTES);
        gw_outline *outline = &outlines->items[i];
        outline->name = unique_name(outlines, label, err);
        if (!outline->name || !read_polygon(outlines, &outline->polygon, shape, drawn, frame, err))
            return gw_fail_within(err, "outline \"%s\"", label);
        read_label(outline, label);
        outline->bounds = gw_polygon_bounds(outline->polygon);
        outlines->count++;
    }
    return true;
}

// ---- The junction ----

static bool are_siblings(const gw_outline *a, const gw_outline *b) {
    return a->role == b->role && a->bound == b->bound && a->role != GW_OUTLINE_ZONE;
}

// The mean middle of these siblings, or of all the other entries and exits. NaN if there are none.
static gw_xy middle_of(const gw_outlines *outlines, const gw_outline *outline, bool siblings) {
    gw_xy sum = {0};
    double count = 0;
    for (const gw_outline *other = outlines->items; other < outlines->items + outlines->count; other++) {
        if (other->role == GW_OUTLINE_ZONE || are_siblings(outline, other) != siblings) continue;
        sum = gw_xy_plus(sum, gw_polygon_middle(other->polygon));
        count++;
    }
    return count > 0 ? gw_xy_times(sum, 1 / count) : (gw_xy){NAN, NAN};
}

// Along its longest edge: towards the junction for an entry, and away from it for an exit.
static gw_xy travel_heading(const gw_outlines *outlines, const gw_outline *outline) {
    gw_xy along = {0},
          towards = gw_xy_minus(middle_of(outlines, outline, false), middle_of(outlines, outline, true));
    for (int i = 0, last = outline->polygon.count - 1; i < outline->polygon.count; last = i++) {
        gw_xy edge = gw_xy_minus(outline->polygon.corners[i], outline->polygon.corners[last]);
        if (gw_xy_length(edge) > gw_xy_length(along)) along = edge;
    }
    if (outline->role == GW_OUTLINE_EXIT) towards = gw_xy_times(towards, -1);
    if (isnan(towards.x)) towards = gw_bound_heading(outline->bound);
    return gw_xy_times(along, gw_xy_dot(along, towards) < 0 ? -1 : 1);
}

// Siblings go by their numbers, from 1 or 0, or if any has none, by where they lie.
static int find_index(const gw_outlines *outlines, const gw_outline *outline) {
    bool all_numbered = true, from_zero = false;
    int to_the_left = 0;
    gw_xy heading = travel_heading(outlines, outline);
    for (const gw_outline *other = outlines->items; other < outlines->items + outlines->count; other++) {
        if (!are_siblings(outline, other)) continue;
        all_numbered &= other->index != UNNUMBERED;
        from_zero |= other->index == 0;
        gw_xy apart = gw_xy_minus(gw_polygon_middle(other->polygon), gw_polygon_middle(outline->polygon));
        to_the_left += gw_xy_cross(heading, apart) < 0;
    }
    if (outline->role == GW_OUTLINE_ZONE) return 0;
    return all_numbered ? outline->index - !from_zero : to_the_left;
}

// Vehicles must be followed through the junction too, which lies between the inner ends of the lanes. With no
// exits they are followed some way beyond it, and with too few lanes to place it, everywhere.
static bool choose_watched(gw_outlines *outlines, gw_error *err) {
    gw_bounds junction = GW_NO_BOUNDS;

    for (const gw_outline *outline = outlines->items; outline < outlines->items + outlines->count;
         outline++) {
        outlines->watched[outlines->watched_count++] = outline->polygon;
        if (outline->role == GW_OUTLINE_ZONE) continue;
        *(outline->role == GW_OUTLINE_ENTRY ? &outlines->entries : &outlines->exits) |=
            gw_set_of((int)outline->bound);
        gw_xy centre = middle_of(outlines, outline, false), inner = outline->polygon.corners[0];
        for (int i = 1; i < outline->polygon.count; i++) {
            gw_xy corner = outline->polygon.corners[i];
            if (gw_xy_distance(corner, centre) < gw_xy_distance(inner, centre)) inner = corner;
        }
        gw_bounds_add(&junction, inner);
    }
    if (!outlines->entries) return true;
    if (gw_set_size(outlines->entries) < 3 && gw_set_size(outlines->exits) < 3) {
        outlines->watched_count = 0;
        return true;
    }
    double side = fmax(junction.high.x - junction.low.x, junction.high.y - junction.low.y);
    junction = gw_bounds_grown(junction, side * (gw_set_size(outlines->exits) < 3 ? 0.75 : 0.25));
    return set_rectangle(outlines, &outlines->watched[outlines->watched_count++], junction, err);
}

bool gw_outlines_read(gw_outlines *outlines, const char *path, int width, int height, gw_error *err) {
    if (!path) {
        gw_outline *all = &outlines->items[outlines->count++];
        *all = (gw_outline){.name = "frame", .role = GW_OUTLINE_ZONE, .bounds = {{-1e6, -1e6}, {1e6, 1e6}}};
        return set_rectangle(outlines, &all->polygon, all->bounds, err);
    }
    json_t *file = gw_json_read_reals(path, MAX_FILE_BYTES, err);
    bool ok =
        file && (read_shapes(outlines, file, (gw_xy){width, height}, err) || gw_fail_within(err, "%s", path));
    json_decref(file);
    if (!ok) return false;
    int indices[GW_MAX_OUTLINES], count = outlines->count;
    for (int i = 0; i < count; i++) indices[i] = find_index(outlines, &outlines->items[i]);
    for (int i = 0; i < count; i++) outlines->items[i].index = indices[i];
    return choose_watched(outlines, err);
}

void gw_outlines_free(gw_outlines *outlines) {
    gw_arena_free(&outlines->arena);
}
