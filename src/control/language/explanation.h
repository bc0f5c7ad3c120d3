// The explanations that a model is taught to give, and the check that one is true:
//
//     Serve ETWT: 12 queued and 3 arriving within 15 s. NTST, with 8 queued and 5 arriving, loses on
//     its shorter queue. <signal>ETWT</signal>
#ifndef GW_CONTROL_LANGUAGE_EXPLANATION_H
#define GW_CONTROL_LANGUAGE_EXPLANATION_H

#include "control/language/situation.h"
#include "episode/controller.h"

// Whether a true reason exists why the runner-up, the busiest other phase, loses to `phase`. One always
// does for some phase with the longest queue.
bool gw_can_explain(const gw_situation *situation, int phase);

// Adds a whole answer, tag included, for a phase that gw_can_explain.
void gw_explanation_write(gw_text *text, const gw_situation *situation, int phase);

// Faithful if every number is the observed one, the reason why another phase loses is true, and the phase
// argued for is the one in the tag. Text of any other form is unchecked.
gw_faithfulness gw_explanation_check(const char *answer, const gw_situation *situation);

#endif
