#include "lm/chat_template.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"

// Pieces of the families' templates. How they are spaced and quoted does not matter: see outline().
#define EACH_MESSAGE "{% for message in messages %}"
#define IF_TOOLS "{% if tools %}"
#define CHATML_TURN(content) "{{ '<|im_start|>' + message.role + '\\n' + " content " + '<|im_end|>\\n' }}"
#define CHATML_ANSWER "{% endfor %}{% if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}"
#define CHATML_ENDING CHATML_ANSWER "{% endif %}"
#define QWEN3_ENDING                                                                                         \
    CHATML_ANSWER "{% if enable_thinking is defined and enable_thinking is false %}"                         \
                  "{{ '<think>\\n\\n</think>\\n\\n' }}{% endif %}{% endif %}"
#define QWEN_SYSTEM                                                                                          \
    "{% else %}{% if messages[0].role == 'system' %}"                                                        \
    "{{ '<|im_start|>system\\n' + messages[0].content + '<|im_end|>\\n' }}"
#define LLAMA_TURN                                                                                           \
    "'<|start_header_id|>' + message.role + '<|end_header_id|>\\n\\n' + message.content | trim + "           \
    "'<|eot_id|>'"
#define LLAMA_ANSWER "{{ '<|start_header_id|>assistant<|end_header_id|>\\n\\n' }}"
#define LLAMA_ENDING "{% if add_generation_prompt %}" LLAMA_ANSWER "{% endif %}"
#define LLAMA3_TURNS                                                                                         \
    "{% set loop_messages = messages %}{% for message in loop_messages %}{% set content = " LLAMA_TURN " %}" \
    "{% if loop.index0 == 0 %}{% set content = bos_token + content %}{% endif %}{{ content }}{% endfor %}"
#define LLAMA31_SYSTEM                                                                                       \
    "{% set system_message = messages[0].content | trim %}{% set messages = messages[1:] %}"                 \
    "{% else %}{% set system_message = '' %}{% endif %}{{ "                                                  \
    "'<|start_header_id|>system<|end_header_id|>\\n\\n' }}"
#define LLAMA31_DATE                                                                                         \
    "{{ 'Cutting Knowledge Date: December 2023\\n' }}{{ 'Today Date: ' + date_string + '\\n\\n' }}"

const gw_chat_markup gw_chatml_markup = {
    .text_start = "",
    .role_start = "<|im_start|>",
    .role_end = "\n",
    .turn_end = "<|im_end|>",
    .turn_gap = "\n",
    .markers = {"<|im_start|>", "<|im_end|>"},
    .other_stops = {"<|endoftext|>"},
    .plain_template = EACH_MESSAGE CHATML_TURN("message.content") CHATML_ENDING,
};

const gw_chat_markup gw_llama3_markup = {
    .text_start = "<|begin_of_text|>",
    .role_start = "<|start_header_id|>",
    .role_end = "<|end_header_id|>\n\n",
    .turn_end = "<|eot_id|>",
    .turn_gap = "",
    .trims = true,
    .markers = {"<|begin_of_text|>", "<|start_header_id|>", "<|end_header_id|>", "<|eot_id|>"},
    .other_stops = {"<|end_of_text|>", "<|eom_id|>"},
    .plain_template = LLAMA3_TURNS LLAMA_ENDING,
};

static const gw_chat_format CHATML = {"chatml", &gw_chatml_markup, NULL, ""};
static const gw_chat_format QWEN3 = {"qwen3", &gw_chatml_markup, NULL, "<think>\n\n</think>\n\n"};
static const gw_chat_format LLAMA3 = {"llama3", &gw_llama3_markup, NULL, ""};
static const gw_chat_format LLAMA31 = {
    "llama3.1", &gw_llama3_markup, "Cutting Knowledge Date: December 2023\nToday Date: 26 Jul 2024\n\n", ""};

// A template has a format if it starts with the first part, has the others in order, and ends with the
// last. Between them lies what only tools and later turns reach.
typedef struct signature {
    const gw_chat_format *format;
    const char *parts[8];  // NULL after the last
} signature;

static const signature SIGNATURES[] = {
    {&CHATML, {EACH_MESSAGE CHATML_TURN("message.content") CHATML_ENDING}},
    {&CHATML,  // SmolLM2 and Qwen2, around their default system prompts
     {EACH_MESSAGE "{% if loop.first and messages[0].role != 'system' %}",
      "{% endif %}" CHATML_TURN("message.content") CHATML_ENDING}},
    {&CHATML, {IF_TOOLS, QWEN_SYSTEM, CHATML_TURN("message.content"), CHATML_ENDING}},  // Qwen2.5
    {&CHATML, {IF_TOOLS, QWEN_SYSTEM, CHATML_TURN("content"), CHATML_ENDING}},          // Qwen3 Instruct
    {&QWEN3, {IF_TOOLS, QWEN_SYSTEM, CHATML_TURN("message.content"), QWEN3_ENDING}},
    {&QWEN3, {IF_TOOLS, QWEN_SYSTEM, CHATML_TURN("content"), QWEN3_ENDING}},
    {&LLAMA3, {LLAMA3_TURNS LLAMA_ENDING}},
    {&LLAMA3, {LLAMA3_TURNS LLAMA_ANSWER}},  // as first released
    {&LLAMA31,
     {"{{ bos_token }}", "{% set date_string = '26 Jul 2024' %}", LLAMA31_SYSTEM, LLAMA31_DATE,
      "{{ system_message }}{{ '<|eot_id|>' }}", "{{ " LLAMA_TURN " }}", LLAMA_ENDING}},
};

// In an outline a string stands between two of these, with its escapes undone.
#define QUOTE "\x1f"

static bool ends_with(const gw_text *text, const char *ending) {
    size_t length = strlen(ending);
    return text->length >= length && strcmp(gw_text_string(text) + text->length - length, ending) == 0;
}

static void drop_last(gw_text *text, size_t length) {
    text->length -= length;
    text->bytes[text->length] = '\0';
}

// `at` is an opening quote. Returns what follows the string. 'a' + 'b' becomes 'ab'.
static const char *outline_string(gw_text *out, const char *at) {
    if (ends_with(out, QUOTE "+"))
        drop_last(out, 2);
    else
        gw_text_add(out, QUOTE);
    char quote = *at++;
    for (; *at && *at != quote; at++) {
        char c = *at;
        if (c == '\\' && at[1]) {
            c = *++at;
            if (!strchr("nt\\'\"", c)) gw_text_add(out, "\\");
            c = (char)(c == 'n' ? '\n' : c == 't' ? '\t' : c);
        }
        if (*at != '\r') gw_text_add_bytes(out, &c, 1);  // Jinja reads CRLF as a line feed
    }
    gw_text_add(out, QUOTE);
    return *at ? at + 1 : at;
}

// The length of a name in ['name'] at `at`, or 0.
static size_t subscript_length(const char *at) {
    if (at[0] != '[' || (at[1] != '\'' && at[1] != '"')) return 0;
    size_t length = strspn(at + 2, "abcdefghijklmnopqrstuvwxyz_");
    return at[2 + length] == at[1] && at[3 + length] == ']' ? length : 0;
}

// `at` is just inside "{{" or "{%". Returns what follows `closing`.
static const char *outline_tag(gw_text *out, const char *at, const char *closing) {
    gw_text_add(out, "{");
    if (*at == '-') at++;
    while (*at && strncmp(at + (*at == '-'), closing, 2) != 0) {
        size_t name_length = subscript_length(at);
        if (name_length) {
            gw_text_addf(out, ".%.*s", (int)name_length, at + 2);
            at += name_length + 4;
        } else if (*at == '\'' || *at == '"') {
            at = outline_string(out, at);
        } else {
            if (!isspace((unsigned char)*at)) gw_text_add_bytes(out, at, 1);
            at++;
        }
    }
    if (!*at) return at;
    gw_text_add(out, "}");
    // These two only mark the answer for training.
    if (ends_with(out, "{generation}")) drop_last(out, strlen("{generation}"));
    if (ends_with(out, "{endgeneration}")) drop_last(out, strlen("{endgeneration}"));
    return at + (*at == '-') + 2;
}

// A template without its comments and layout, and with one spelling for strings and for attributes.
static void outline(gw_text *out, const char *at) {
    while (*at) {
        if (at[0] == '{' && at[1] == '#') {
            const char *end = strstr(at, "#}");
            at = end ? end + 2 : at + strlen(at);
        } else if (at[0] == '{' && (at[1] == '{' || at[1] == '%')) {
            at = outline_tag(out, at + 2, at[1] == '{' ? "}}" : "%}");
        } else {
            if (!isspace((unsigned char)*at)) gw_text_add_bytes(out, at, 1);
            at++;
        }
    }
}

static bool matches(const gw_text *template, const signature *s, gw_text *part) {
    const char *at = gw_text_string(template);
    for (int i = 0; s->parts[i]; i++) {
        gw_text_clear(part);
        outline(part, s->parts[i]);
        const char *found = strstr(at, gw_text_string(part));
        if (!found || (i == 0 && found != at)) return false;
        at = found + part->length;
    }
    return ends_with(template, gw_text_string(part));
}

// ChatML's default system prompt is a whole system turn in one string.
static void find_default_system(gw_text *default_system, const char *template) {
    static const char opening[] = "{" QUOTE "<|im_start|>system\n", closing[] = "<|im_end|>\n" QUOTE "}";
    for (const char *at = strstr(template, opening); at; at = strstr(at, opening)) {
        at += strlen(opening);
        size_t length = strcspn(at, QUOTE), closing_length = strcspn(closing, QUOTE);
        if (length >= closing_length &&
            strncmp(at + length - closing_length, closing, strlen(closing)) == 0) {
            gw_text_add_bytes(default_system, at, length - closing_length);
            return;
        }
    }
}

const gw_chat_format *gw_chat_recognize(const char *template, gw_text *default_system, gw_error *err) {
    gw_text whole = {0}, part = {0};
    outline(&whole, template);
    const gw_chat_format *format = NULL;
    for (size_t i = 0; !format && i < GW_COUNT(SIGNATURES); i++)
        if (matches(&whole, &SIGNATURES[i], &part)) format = SIGNATURES[i].format;
    find_default_system(default_system, gw_text_string(&whole));
    bool ok =
        gw_text_check(&whole, err) && gw_text_check(&part, err) && gw_text_check(default_system, err) &&
        (format || gw_fail(err, GW_UNSUPPORTED,
                           "this chat template is not supported, only those of SmolLM2, Qwen2, Qwen2.5, "
                           "Qwen3 (not the thinking-only models), Llama 3 to 3.2, and plain ChatML"));
    gw_text_free(&whole);
    gw_text_free(&part);
    return ok ? format : NULL;
}
