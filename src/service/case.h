// One post, from its arrival to its answer.
#ifndef GW_SERVICE_CASE_H
#define GW_SERVICE_CASE_H

#include "base/json_text.h"
#include "episode/episode.h"
#include "service/follower.h"
#include "service/timeline.h"

typedef enum gw_result {
    GW_RESULT_OPEN,
    GW_RESULT_ANSWERED,
    GW_RESULT_REPEATED,
    GW_RESULT_INVALID,
    GW_RESULT_UNKNOWN_JUNCTION,
    GW_RESULT_CONFLICT,
    GW_RESULT_STALE,
    GW_RESULT_FUTURE,
    GW_RESULT_UNLOGGED,
    GW_RESULT_COUNT
} gw_result;

const char *gw_result_name(gw_result result);
int gw_result_status(gw_result result);  // in HTTP

// What the guard found when the post came.
typedef enum gw_moment {
    GW_MOMENT_CLEARING,  // a change is under way
    GW_MOMENT_TOO_SOON,  // for a decision
    GW_MOMENT_RESTING,   // nobody is at a red
    GW_MOMENT_DECIDING,
} gw_moment;

typedef struct gw_case {
    gw_post post;
    const char *text;  // the post as it was sent
    size_t text_bytes;
    double received_s;  // Unix time
    double arrived_s;   // the same on gw_clock_s

    gw_result result;
    gw_text answer;  // JSON: the advice, or an error

    // With GW_RESULT_ANSWERED.
    gw_timeliness timeliness;
    gw_agreement_with_advice agreement;
    int expected_phase;  // on display, or next, by the last advice
    gw_moment moment;
    gw_outcome outcome;  // with GW_MOMENT_DECIDING
} gw_case;

// Adds {"error": {"status", "code", "message", "field"}}. `field` may be empty.
void gw_error_answer(gw_text *text, int status, const char *code, const char *field, const char *message);

// Sets the result, and makes the answer an error.
void gw_case_refuse(gw_case *item, gw_result result, const char *field, const char *format, ...) GW_PRINTF(4);

// The same for its `timeliness`, as judged by this timeline.
void gw_case_refuse_time(gw_case *item, const gw_timeline *line, const gw_serve_def *limits);

#endif
