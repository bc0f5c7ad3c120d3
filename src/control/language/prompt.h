// The question put to a language model, and the phase in its answer.
#ifndef GW_CONTROL_LANGUAGE_PROMPT_H
#define GW_CONTROL_LANGUAGE_PROMPT_H

#include "base/text.h"
#include "control/language/situation.h"

#define GW_SIGNAL_OPEN "<signal>"
#define GW_SIGNAL_CLOSE "</signal>"

// The system message. It is the same in every prompt and comes first, so a model computes it once.
const char *gw_prompt_instructions(void);

// Adds the user message: a line per phase, and nothing but the observation.
void gw_prompt_write(gw_text *text, const gw_situation *situation);

// Adds both messages, as logs show them.
void gw_prompt_write_whole(gw_text *text, const gw_situation *situation);

// The phase that the last <signal>PHASE</signal> names, in any letter case, or GW_NONE.
int gw_answer_phase(const char *answer, const gw_signal *signal);

#endif
