#include "train/ranker/lesson.h"

#include <math.h>

#include "control/ranking/prompt.h"

// Vehicles a minute: twice what twenty lanes can carry.
enum { MOST_NUMBER = 600 };

static void write_sample(gw_text *text, const void *def) {
    gw_area_facts facts = {.lane_count = 1};
    gw_ranking_instructions_write(text, def);
    gw_text_add(text, "\n");
    gw_ranking_question_write(text, &facts, 1);
    for (int priority = 0; priority < GW_PRIORITY_COUNT; priority++) {
        gw_text_add(text, "\n");
        gw_ranking_label_write(text, priority);
        gw_ranking_reason_write(text, &facts, priority);
    }
}

static double write_number(gw_text *text, int kind, int number) {
    (void)kind;
    gw_text_addf(text, " %d", number);
    return number;
}

gw_vocabulary gw_ranker_vocabulary(const gw_ranking_def *def) {
    return (gw_vocabulary){write_sample, def, 1, MOST_NUMBER, write_number};
}

static double log_uniform(gw_random *random, double least, double most) {
    return least * pow(most / least, gw_random_uniform(random));
}

// Any number of lanes, any capacity, and loads from none to a jam. `signal` becomes the area's.
static gw_area stretch(const gw_area *from, gw_signal *signal, gw_random *random) {
    const double least_capacity = 8, most_load = 4;
    *signal = (gw_signal){.lane_count = (int)log_uniform(random, 2, GW_SET_CAPACITY + 1)};
    double load = gw_area_volume_over_capacity(from), sum = 0;
    if (load > 1) load *= log_uniform(random, 1, most_load);
    gw_area area = {.signal = signal,
                    .capacity_per_minute = log_uniform(random, least_capacity, MOST_NUMBER / fmax(load, 1))};
    area.per_minute = load * area.capacity_per_minute;
    for (int l = 0; l < signal->lane_count; l++)
        sum += area.lane_per_minute[l] = exp(gw_random_normal(random));
    for (int l = 0; l < signal->lane_count; l++) area.lane_per_minute[l] *= area.per_minute / sum;
    return area;
}

typedef struct writer {
    const gw_chat *chat;
    gw_text instructions, text;
    gw_imitation taught;
} writer;

static bool add_case(writer *self, const gw_area *area, const gw_ranking_def *def, gw_error *err) {
    gw_area_facts facts = gw_area_facts_of(area);
    gw_priority priority = gw_threshold_priority(area, def);
    gw_token_list *tokens = &self->taught.tokens;
    gw_text *text = &self->text;
    gw_passage label = {.prompt = tokens->count, .share = 1};
    gw_text_clear(text);
    gw_ranking_question_write(text, &facts, 1);
    if (!gw_text_check(text, err) ||
        !gw_chat_encode_prompt(self->chat, self->instructions.bytes, text->bytes, tokens, err))
        return false;
    label.prompt_count = tokens->count - label.prompt;
    label.answer = tokens->count;

    gw_text_clear(text);
    gw_ranking_label_write(text, priority);
    if (!gw_tokenizer_encode(gw_chat_tokenizer(self->chat), text->bytes, text->length, tokens, err) ||
        !gw_imitation_add(&self->taught, label, err)) {
        return false;
    }
    gw_passage whole = {label.prompt, label.prompt_count, tokens->count,
                        .label_count = tokens->count - label.answer};
    gw_ranking_reason_write(text, &facts, priority);
    return gw_text_check(text, err) && gw_chat_encode_answer(self->chat, text->bytes, tokens, err) &&
           gw_imitation_add(&self->taught, whole, err);
}

bool gw_ranker_teach(gw_learner *learner, const gw_ranker_lesson *lesson, gw_warm_loss *loss, gw_error *err) {
    writer self = {.chat = gw_speaker_chat(learner->speaker)};
    gw_random *random = lesson->step.random;
    gw_ranking_instructions_write(&self.instructions, lesson->ranking);
    bool ok = gw_text_check(&self.instructions, err);
    for (int i = 0; ok && i < lesson->step.case_count; i++) {
        gw_signal signal;
        gw_area area = lesson->areas[i];
        if (gw_random_uniform(random) < lesson->stretched_share) area = stretch(&area, &signal, random);
        ok = add_case(&self, &area, lesson->ranking, err);
    }
    ok = ok && gw_imitate(learner, &self.taught, &lesson->step, loss, err);
    gw_imitation_free(&self.taught);
    gw_text_free(&self.instructions);
    gw_text_free(&self.text);
    return ok;
}
