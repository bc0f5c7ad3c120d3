// The question put to a language model, and the phase in its answer.
//
// Phases go by letters, in the order of the signal's plan, so that a model needs to know no junction's names.
#ifndef GW_CONTROL_LANGUAGE_PROMPT_H
#define GW_CONTROL_LANGUAGE_PROMPT_H

#include "control/language/situation.h"

#define GW_SIGNAL_OPEN "<signal>"
#define GW_SIGNAL_CLOSE "</signal>"

// The system message. It is the same in every prompt and comes first, so a model computes it once.
const char *gw_prompt_instructions(void);

// Adds the user message: a line per phase, and nothing but the observation.
void gw_prompt_write(gw_text *text, const gw_situation *situation);

// Adds one of a line's items, as " queued=12".
void gw_prompt_write_fact(gw_text *text, gw_fact fact, int stated);

// Adds both messages, as logs show them.
void gw_prompt_write_whole(gw_text *text, const gw_situation *situation);

// Adds A to Z, then AA, AB and so on.
void gw_label_write(gw_text *text, int phase);

// The phase with this label, in any letter case, or GW_NONE. `label` need not end in NUL.
int gw_label_phase(const char *label, size_t length, int phase_count);

// The phase that the last <signal>LETTER</signal> names, or GW_NONE.
int gw_answer_phase(const char *answer, int phase_count);

#endif
