#include "control/language/explanation.h"

#include <ctype.h>
#include <string.h>

#include "control/language/prompt.h"

typedef enum cause { SHORTER_QUEUE, FEWER_ARRIVALS, COST_OF_CHANGE, TIE, CAUSE_COUNT } cause;

static const char *const cause_words[CAUSE_COUNT] = {
    [SHORTER_QUEUE] = "on its shorter queue",
    [FEWER_ARRIVALS] = "on its fewer arrivals",
    [COST_OF_CHANGE] = "because a change costs green time",
    [TIE] = "a tie",
};

// How strongly a cause speaks for `phase` over `rival`; it is true if this is above 0.
static double cause_margin(cause why, const gw_situation *situation, int phase, int rival) {
    int more_queued = situation->phases[phase].queued - situation->phases[rival].queued;
    int more_arriving = situation->phases[phase].arriving - situation->phases[rival].arriving;
    if (why == SHORTER_QUEUE) return more_queued;
    if (why == FEWER_ARRIVALS) return more_arriving;
    // Any difference in vehicles outweighs these two.
    if (why == COST_OF_CHANGE) return phase == situation->green_phase ? 0.5 : 0;
    return more_queued == 0 && more_arriving == 0 ? 0.25 : 0;
}

static cause strongest_cause(const gw_situation *situation, int phase, int rival) {
    cause best = SHORTER_QUEUE;
    for (cause why = FEWER_ARRIVALS; why < CAUSE_COUNT; why++) {
        if (cause_margin(why, situation, phase, rival) > cause_margin(best, situation, phase, rival)) {
            best = why;
        }
    }
    return best;
}

static int runner_up(const gw_situation *situation, int phase) {
    int busiest = GW_NONE, most = -1;
    for (int p = 0; p < situation->signal->phase_count; p++) {
        int vehicles = situation->phases[p].queued + situation->phases[p].arriving;
        if (p == phase || vehicles <= most) continue;
        busiest = p;
        most = vehicles;
    }
    return busiest;
}

bool gw_can_explain(const gw_situation *situation, int phase) {
    int rival = runner_up(situation, phase);
    return cause_margin(strongest_cause(situation, phase, rival), situation, phase, rival) > 0;
}

void gw_explanation_write(gw_text *text, const gw_situation *situation, int phase) {
    int rival = runner_up(situation, phase);
    const gw_phase *phases = situation->signal->phases;
    const gw_phase_facts *own = &situation->phases[phase], *other = &situation->phases[rival];
    gw_text_addf(text, "Serve %s: %d queued and %d arriving within %d s. ", phases[phase].name, own->queued,
                 own->arriving, GW_ARRIVING_S);
    gw_text_addf(text, "%s, with %d queued and %d arriving, loses %s. ", phases[rival].name, other->queued,
                 other->arriving, cause_words[strongest_cause(situation, phase, rival)]);
    gw_text_addf(text, GW_SIGNAL_OPEN "%s" GW_SIGNAL_CLOSE, phases[phase].name);
}

// Reads an answer from left to right, noting apart whether it has the form and whether it is true.
typedef struct reader {
    const char *at;
    bool readable, truthful;
} reader;

// Passes `words` if they come next, whatever their case and spacing.
static bool skip_words(reader *in, const char *words) {
    const char *at = in->at;
    for (; *words; words++) {
        if (*words == ' ') continue;
        while (isspace((unsigned char)*at)) at++;
        if (tolower((unsigned char)*at) != tolower((unsigned char)*words)) return false;
        at++;
    }
    while (isspace((unsigned char)*at)) at++;
    in->at = at;
    return true;
}

static void read_words(reader *in, const char *words) {
    if (!skip_words(in, words)) in->readable = false;
}

static void read_number(reader *in, int observed, const char *words_after) {
    enum { FAR_TOO_MANY = 100000000 };
    if (!isdigit((unsigned char)*in->at)) in->readable = false;
    int number = 0;
    for (; isdigit((unsigned char)*in->at); in->at++) {
        if (number < FAR_TOO_MANY) number = 10 * number + (*in->at - '0');
    }
    if (number != observed) in->truthful = false;
    read_words(in, words_after);
}

// A name that is no phase here makes the answer false, and reading goes on as if it were the first.
static int read_phase(reader *in, const gw_signal *signal, const char *words_after) {
    size_t length = strcspn(in->at, " \t\r\n:,.<");
    int phase = gw_signal_find_phase(signal, in->at, length);
    in->at += length;
    read_words(in, words_after);
    if (phase != GW_NONE) return phase;
    in->truthful = false;
    return 0;
}

gw_faithfulness gw_explanation_check(const char *answer, const gw_situation *situation) {
    reader in = {.at = answer, .readable = true, .truthful = true};
    read_words(&in, "Serve");
    int phase = read_phase(&in, situation->signal, ":");
    read_number(&in, situation->phases[phase].queued, "queued and");
    read_number(&in, situation->phases[phase].arriving, "arriving within");
    read_number(&in, GW_ARRIVING_S, "s.");

    int rival = read_phase(&in, situation->signal, ", with");
    read_number(&in, situation->phases[rival].queued, "queued and");
    read_number(&in, situation->phases[rival].arriving, "arriving, loses");
    cause why = SHORTER_QUEUE;
    while (why < CAUSE_COUNT && !skip_words(&in, cause_words[why])) why++;
    read_words(&in, "." GW_SIGNAL_OPEN);
    int tagged = read_phase(&in, situation->signal, GW_SIGNAL_CLOSE);

    if (!in.readable || why == CAUSE_COUNT || *in.at) return GW_UNCHECKED;
    bool holds = rival != phase && cause_margin(why, situation, phase, rival) > 0;
    return in.truthful && holds && tagged == phase ? GW_FAITHFUL : GW_UNFAITHFUL;
}
