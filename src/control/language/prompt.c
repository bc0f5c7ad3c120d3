#include "control/language/prompt.h"

#include <ctype.h>
#include <string.h>

enum { LETTERS = 26 };

const char *gw_prompt_instructions(void) {
    return "You run a traffic signal. Each line counts the vehicles of one phase: queued, within some "
           "seconds "
           "of the line, moving, and in its busiest lane, then the longest wait in seconds. If any, it adds "
           "those upstream, flowing on green, yielding, on a lane served in part, or blocked by a full exit, "
           "and the fill of a crowded lane in percent. Choose the phase that cuts delay most. Name the "
           "cause, "
           "say why the next best loses, then answer " GW_SIGNAL_OPEN "LETTER" GW_SIGNAL_CLOSE ".";
}

void gw_label_write(gw_text *text, int phase) {
    char letters[] = {(char)('A' + phase / LETTERS - 1), (char)('A' + phase % LETTERS), 0};
    gw_text_add(text, letters + (phase < LETTERS));
}

int gw_label_phase(const char *label, size_t length, int phase_count) {
    int number = 0;
    for (size_t i = 0; i < length && number <= phase_count; i++) {
        int letter = toupper((unsigned char)label[i]) - 'A';
        if (letter < 0 || letter >= LETTERS) return GW_NONE;
        number = number * LETTERS + letter + 1;
    }
    return number >= 1 && number <= phase_count ? number - 1 : GW_NONE;
}

void gw_prompt_write_fact(gw_text *text, gw_fact fact, int stated) {
    gw_text_addf(text, " %s=", gw_fact_names[fact]);
    gw_stated_write(text, stated);
}

// Fine timing matters only where a green can be held for just a few seconds more.
static bool is_shown(const gw_situation *situation, gw_fact fact, int stated) {
    bool fine = fact == GW_IN_15_S || fact == GW_NEXT_S || fact == GW_GREEN_LANES;
    return (stated > 0 || (int)fact < GW_FIRST_RARE_FACT) && (!fine || situation->window <= GW_IN_15_S);
}

void gw_prompt_write(gw_text *text, const gw_situation *situation) {
    for (int p = 0; p < situation->phase_count; p++) {
        gw_label_write(text, p);
        for (int f = 0; f < GW_FACT_COUNT; f++) {
            int stated = situation->phases[p].at[f];
            if (is_shown(situation, f, stated)) gw_prompt_write_fact(text, f, stated);
        }
        gw_text_add(text, situation->phases[p].through ? " through lanes" : " turn lanes");
        gw_text_add(text, p == situation->green_phase ? " green\n" : " red\n");
    }
}

void gw_prompt_write_whole(gw_text *text, const gw_situation *situation) {
    gw_text_addf(text, "%s\n\n", gw_prompt_instructions());
    gw_prompt_write(text, situation);
}

int gw_answer_phase(const char *answer, int phase_count) {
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
    return gw_label_phase(name, (size_t)(end - name), phase_count);
}
