// The pre-tokenizer: cuts text into the pieces that no token may cross.
#ifndef GW_LM_TOKENIZER_SPLIT_H
#define GW_LM_TOKENIZER_SPLIT_H

#include <jansson.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "lm/tokenizer_unicode.h"

enum { GW_MAX_SPLIT_PATTERNS = 16 };

// Each pattern cuts the pieces of the one before it. Its matches are pieces, and so are the gaps.
typedef struct gw_splitter {
    pcre2_code *patterns[GW_MAX_SPLIT_PATTERNS];
    int pattern_count;
} gw_splitter;

// Fills a zeroed splitter from the "pre_tokenizer" of a tokenizer.json. Free it even after a failure.
bool gw_splitter_read(gw_splitter *splitter, const json_t *pre_tokenizer, gw_error *err);
void gw_splitter_free(gw_splitter *splitter);

typedef bool gw_piece_visitor(void *context, gw_span piece, gw_error *err);

// Visits the pieces of valid UTF-8 in order. None is empty.
bool gw_split(const gw_splitter *splitter, gw_span text, gw_piece_visitor *visit, void *context,
              gw_error *err);

// The "type" of one part of a tokenizer.json, or "none".
const char *gw_tokenizer_part_type(const json_t *part);

#endif
