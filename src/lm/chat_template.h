// The chat formats, and how to tell them from a Jinja template without running it.
#ifndef GW_LM_CHAT_TEMPLATE_H
#define GW_LM_CHAT_TEMPLATE_H

#include "base/text.h"

enum { GW_CHAT_MAX_MARKERS = 4, GW_CHAT_MAX_OTHER_STOPS = 2 };

// What the formats of one family share. A turn is: role_start, role, role_end, content, turn_end, turn_gap.
typedef struct gw_chat_markup {
    const char *text_start;  // once, before the first turn
    const char *role_start, *role_end, *turn_end, *turn_gap;
    bool trims;                                        // white space from both ends of each content
    const char *markers[GW_CHAT_MAX_MARKERS];          // the tokens in the above; NULL after the last
    const char *other_stops[GW_CHAT_MAX_OTHER_STOPS];  // beside turn_end, where the tokenizer has them
    const char *plain_template;                        // the family's simplest, for a model that has none
} gw_chat_markup;

typedef struct gw_chat_format {
    const char *name;
    const gw_chat_markup *markup;
    const char *system_start;  // if set, there is always a system turn, and it starts with this
    const char *answer_start;  // written for the model after its role
} gw_chat_format;

extern const gw_chat_markup gw_chatml_markup, gw_llama3_markup;

// The format of a template; NULL if it is none of those known. Adds the template's default system prompt,
// if it has one, to `default_system`.
const gw_chat_format *gw_chat_recognize(const char *template, gw_text *default_system, gw_error *err);

#endif
