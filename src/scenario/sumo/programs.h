// The signal programs of a net and its additional files, and which of them each light starts with.
#ifndef GW_SCENARIO_SUMO_PROGRAMS_H
#define GW_SCENARIO_SUMO_PROGRAMS_H

#include "scenario/names.h"
#include "scenario/sumo/xml.h"

typedef struct gw_program_phase {
    const char *state;  // a letter for each link index
    double duration_s;
} gw_program_phase;

typedef struct gw_program {
    const char *light_id, *id;
    int first_phase, phase_count;  // it has none if it switches the light off
    int letter_count;              // in its shortest state
    gw_xml_place place;
} gw_program;

// Start with a zeroed struct that has `arena` and `begin_s` set.
typedef struct gw_programs {
    gw_arena *arena;
    double begin_s;
    int light_count, program_count, phase_count, timetable_count;
    int *lights;  // each one's program at begin_s
    gw_program *programs;
    gw_program_phase *phases;
    struct gw_timetable *timetables;
    gw_names light_ids, program_keys, timetable_ids;
    struct {
        size_t lights, programs, phases, timetables;
    } capacity;
    gw_program open;       // the <tlLogic> being read, if it has an id
    struct gw_nema *nema;  // and its rings, if it has them
} gw_programs;

// Takes <tlLogic> and <WAUT>, and passes over all else.
gw_xml_handler gw_programs_handler(gw_programs *programs);
void gw_programs_free(gw_programs *programs);

// Adds to the open program. `state` must outlive the programs.
bool gw_programs_add_phase(gw_programs *programs, const char *state, double duration_s, gw_error *err);

#endif
