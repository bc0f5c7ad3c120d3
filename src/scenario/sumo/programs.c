#include "scenario/sumo/programs.h"

#include <math.h>
#include <stdlib.h>

#include "scenario/network_builder.h"
#include "scenario/sumo/attributes.h"
#include "scenario/sumo/nema.h"

static const char OFF[] = "off";  // the program that every light has

// SUMO's WAUT: the times at which some lights change programs.
struct gw_timetable {
    double reference_s, period_s;
    const char *program;  // at begin_s
};

// ---- Programs ----

static const char *key_of(gw_programs *own, const char *light_id, const char *id, gw_error *err) {
    size_t size_bytes = strlen(light_id) + strlen(id) + 2;
    char *key = gw_arena_alloc(own->arena, size_bytes, 1, err);
    if (key) (void)snprintf(key, size_bytes, "%s\1%s", light_id, id);  // XML cannot hold that character
    return key;
}

static bool switch_light(gw_programs *own, int program, gw_error *err) {
    const char *id = own->programs[program].light_id;
    int light = gw_names_find(&own->light_ids, id);
    if (light == GW_NONE) {
        light = own->light_count;
        if (!GW_SUMO_GROW(own, lights, light_count, err) || !gw_names_add(&own->light_ids, id, light, err))
            return false;
        own->light_count++;
    }
    own->lights[light] = program;
    return true;
}

// The program that was loaded last is the one that runs. One with no phases only adjusts its namesake.
static bool add_program(gw_programs *own, const gw_program *program, gw_error *err) {
    const char *key = key_of(own, program->light_id, program->id, err);
    if (!key) return false;
    bool known = gw_names_find(&own->program_keys, key) != GW_NONE;
    if (known && program->phase_count == 0) return true;
    if (known) {
        return gw_fail(err, GW_BAD_INPUT, "light \"%s\" has a program \"%s\" already; use another programID",
                       program->light_id, program->id);
    }
    if (program->phase_count == 0 && strcmp(program->id, OFF) != 0) {
        return gw_fail(err, GW_BAD_INPUT, "program \"%s\" of light \"%s\" has no phases", program->id,
                       program->light_id);
    }
    if (!GW_SUMO_GROW(own, programs, program_count, err) ||
        !gw_names_add(&own->program_keys, key, own->program_count, err)) {
        return false;
    }
    own->programs[own->program_count] = *program;
    return switch_light(own, own->program_count++, err);
}

static bool open_program(gw_programs *own, const gw_xml_element *element, gw_error *err) {
    own->open = (gw_program){.first_phase = own->phase_count, .place = element->place};
    own->open.id = gw_arena_strdup(own->arena, gw_xml_find(element, "programID", "<unknown>"), err);
    if (!own->open.id || !gw_xml_copy(element, "id", own->arena, &own->open.light_id, err)) return false;
    own->nema = NULL;
    if (strcmp(gw_xml_find(element, "type", ""), "NEMA") != 0) return true;
    own->nema = gw_nema_create(own->arena, err);
    return own->nema != NULL;
}

bool gw_programs_add_phase(gw_programs *programs, const char *state, double duration_s, gw_error *err) {
    gw_program *program = &programs->open;
    if (program->phase_count == GW_MAX_JUNCTION_LINKS)
        return gw_fail(err, GW_BAD_INPUT, "a program may have %d phases at most", GW_MAX_JUNCTION_LINKS);
    if (!GW_SUMO_GROW(programs, phases, phase_count, err)) return false;
    int letter_count = (int)strlen(state);
    if (program->phase_count++ == 0 || letter_count < program->letter_count)
        program->letter_count = letter_count;
    programs->phases[programs->phase_count++] = (gw_program_phase){state, duration_s};
    return true;
}

static bool read_phase(gw_programs *own, const gw_xml_element *element, gw_error *err) {
    const char *state;
    double duration_s;
    if (!gw_xml_copy(element, "state", own->arena, &state, err) ||
        !gw_xml_time(element, "duration", NULL, &duration_s, err)) {
        return false;
    }
    if (!state[0] || state[strspn(state, "GgyYrsuoO")])
        return gw_fail(err, GW_BAD_INPUT, "state \"%.100s\" must be made of the letters GgyYrsuoO", state);
    if (duration_s <= 0) return gw_fail(err, GW_BAD_INPUT, "a phase's duration must be over 0");
    return own->nema ? gw_nema_read_phase(own->nema, element, state, err)
                     : gw_programs_add_phase(own, state, duration_s, err);
}

// ---- Timetables ----

static bool open_timetable(gw_programs *own, const gw_xml_element *element, gw_error *err) {
    struct gw_timetable timetable;
    const char *id;
    if (!gw_xml_copy(element, "id", own->arena, &id, err) ||
        !gw_xml_copy(element, "startProg", own->arena, &timetable.program, err) ||
        !gw_xml_time(element, "refTime", "0", &timetable.reference_s, err) ||
        !gw_xml_time(element, "period", "0", &timetable.period_s, err) ||
        !GW_SUMO_GROW(own, timetables, timetable_count, err)) {
        return false;
    }
    if (gw_names_find(&own->timetable_ids, id) != GW_NONE)
        return gw_fail(err, GW_BAD_INPUT, "WAUT \"%s\" is defined twice", id);
    own->timetables[own->timetable_count] = timetable;
    return gw_names_add(&own->timetable_ids, id, own->timetable_count++, err);
}

static bool read_switch(gw_programs *own, const gw_xml_element *element, gw_error *err) {
    if (own->timetable_count == 0) return gw_fail(err, GW_BAD_INPUT, "<wautSwitch> must be within a <WAUT>");
    struct gw_timetable *timetable = &own->timetables[own->timetable_count - 1];
    double time_s;
    if (!gw_xml_time(element, "time", NULL, &time_s, err)) return false;
    time_s += timetable->reference_s;
    if (timetable->period_s > 0) time_s = fmod(time_s, timetable->period_s);
    return time_s > own->begin_s || gw_xml_copy(element, "to", own->arena, &timetable->program, err);
}

static bool follow_timetable(gw_programs *own, const gw_xml_element *element, gw_error *err) {
    const char *id, *light_id;
    if (!gw_xml_text(element, "wautID", &id, err) ||
        !gw_xml_copy(element, "junctionID", own->arena, &light_id, err)) {
        return false;
    }
    int timetable = gw_names_find(&own->timetable_ids, id);
    if (timetable == GW_NONE) return gw_fail(err, GW_BAD_INPUT, "no WAUT \"%s\" comes before this", id);
    gw_program wanted = {.light_id = light_id, .id = own->timetables[timetable].program};
    const char *key = key_of(own, light_id, wanted.id, err);
    if (!key) return false;
    int program = gw_names_find(&own->program_keys, key);
    if (program != GW_NONE) return switch_light(own, program, err);
    if (strcmp(wanted.id, OFF) == 0) return add_program(own, &wanted, err);
    return gw_fail(err, GW_BAD_INPUT, "light \"%s\" has no program \"%s\"", light_id, wanted.id);
}

// ---- Elements ----

static bool on_open(void *context, const gw_xml_element *element, gw_error *err) {
    gw_programs *own = context;
    if (gw_xml_is(element, "tlLogic")) return open_program(own, element, err);
    if (gw_xml_is(element, "WAUT")) return open_timetable(own, element, err);
    if (gw_xml_is(element, "wautSwitch")) return read_switch(own, element, err);
    if (gw_xml_is(element, "wautJunction")) return follow_timetable(own, element, err);
    if (!own->open.light_id) return true;
    if (gw_xml_is(element, "phase")) return read_phase(own, element, err);
    return !own->nema || !gw_xml_is(element, "param") || gw_nema_read_param(own->nema, element, err);
}

static bool on_close(void *context, const char *name, gw_error *err) {
    gw_programs *own = context;
    if (!own->open.light_id || strcmp(name, "tlLogic") != 0) return true;
    bool ok = (!own->nema || gw_nema_add_phases(own->nema, own, err)) && add_program(own, &own->open, err);
    own->open = (gw_program){0};
    return ok;
}

gw_xml_handler gw_programs_handler(gw_programs *programs) {
    return (gw_xml_handler){.context = programs, .open = on_open, .close = on_close};
}

void gw_programs_free(gw_programs *programs) {
    free(programs->lights);
    free(programs->programs);
    free(programs->phases);
    free(programs->timetables);
    gw_names_free(&programs->light_ids);
    gw_names_free(&programs->program_keys);
    gw_names_free(&programs->timetable_ids);
}
