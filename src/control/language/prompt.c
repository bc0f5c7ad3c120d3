#include "control/language/prompt.h"

#include <ctype.h>
#include <string.h>

_Static_assert(GW_ARRIVING_S == 15 && GW_FOLLOWING_S == 30, "the instructions state these times");

const char *gw_prompt_instructions(void) {
    return "You run a traffic signal. For each phase you get its vehicles: queued, arriving within 15 s, "
           "following within 30 s, farther back, upstream, and queued at its exit. Choose the phase that "
           "cuts waiting most. Say why, and why the runner-up loses, then answer " GW_SIGNAL_OPEN
           "PHASE" GW_SIGNAL_CLOSE ".";
}

void gw_prompt_write(gw_text *text, const gw_situation *situation) {
    for (int p = 0; p < situation->signal->phase_count; p++) {
        const gw_phase_facts *facts = &situation->phases[p];
        gw_text_addf(text, "- %s %s: queued %d arriving %d following %d farther %d upstream %d exit %d\n",
                     situation->signal->phases[p].name, p == situation->green_phase ? "green" : "red",
                     facts->queued, facts->arriving, facts->following, facts->farther, facts->upstream,
                     facts->exit);
    }
}

void gw_prompt_write_whole(gw_text *text, const gw_situation *situation) {
    gw_text_addf(text, "%s\n\n", gw_prompt_instructions());
    gw_prompt_write(text, situation);
}

int gw_answer_phase(const char *answer, const gw_signal *signal) {
    const char *name = NULL, *end = NULL;
    for (const char *at = answer; (at = strcasestr(at, GW_SIGNAL_OPEN));) {
        at += strlen(GW_SIGNAL_OPEN);
        const char *close = at + strcspn(at, "<");
        if (strncasecmp(close, GW_SIGNAL_CLOSE, strlen(GW_SIGNAL_CLOSE)) != 0) continue;
        name = at;
        end = close;
    }
    if (!name) return GW_NONE;
    while (name < end && isspace((unsigned char)*name)) name++;
    while (end > name && isspace((unsigned char)end[-1])) end--;
    return gw_signal_find_phase(signal, name, (size_t)(end - name));
}
