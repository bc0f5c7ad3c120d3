// The bodies that `serve` is sent, and the audit log that it finds when it starts.
#include "base/clock.h"
#include "base/folder.h"
#include "base/json_text.h"
#include "fuzz/target.h"
#include "service/client.h"
#include "service/listing.h"
#include "service/request.h"

#define LOG_FOLDER "audit"
#define LOG_FILE LOG_FOLDER "/audit-000001.jsonl"

// Two signals, one of which has crossings.
static const gw_site *town(void) {
    static gw_site site;
    if (!site.layout) site = limited_site(fixture_path("sumo/town.sumocfg").text, "{}");
    return &site;
}

static void remove_log(void) {
    gw_error err;
    CHECK_OK(gw_folder_remove(scratch_path(LOG_FOLDER).text, &err), err);
}

static void check_json(const char *bytes, size_t length) {
    json_error_t fault;
    json_t *value = json_loadb(bytes, length, JSON_DECODE_INT_AS_REAL, &fault);
    if (!value) FAIL("%s, in %.*s", fault.text, (int)length, bytes);
    json_decref(value);
}

static void check_log_from(size_t offset) {
    if (!gw_is_file(scratch_path(LOG_FILE).text)) return;
    gw_text log = {0};
    add_file(&log, scratch_path(LOG_FILE).text);
    for (const char *line = gw_text_string(&log) + offset; *line; line = strchr(line, '\n') + 1)
        check_json(line, strcspn(line, "\n"));
    gw_text_free(&log);
}

typedef struct tally {
    int unreadable, repeated;
} tally;

static void send_body(gw_advisor *advisor, input body, tally *found) {
    gw_error err = {0};
    gw_exchange exchange = {.body = {.bytes = input_string(body), .length = body.size},
                            .arrived_s = gw_clock_s()};
    gw_request *request = gw_request_read(&exchange, town()->layout, gw_advisor_signals(advisor), &err);
    found->unreadable += verdict(request, &err) == REFUSED;
    if (request) {
        gw_case *open[GW_MAX_POSTS];
        int open_count = 0;
        for (int i = 0; i < request->count; i++) {
            if (request->cases[i].result == GW_RESULT_OPEN) open[open_count++] = &request->cases[i];
        }
        found->unreadable += request->count - open_count;
        CHECK_OK(open_count == 0 || gw_advisor_answer(advisor, open, open_count, &err), err);
        for (int i = 0; i < open_count; i++) found->repeated += open[i]->result == GW_RESULT_REPEATED;
        gw_request_answer(request, &exchange);
        gw_request_destroy(request);
        check_json(exchange.answer.bytes, exchange.answer.length);
    }
    gw_text_free(&exchange.answer);
    free(exchange.body.bytes);
}

// Destroys the advisor.
static tally send_bodies(gw_advisor *advisor, input rest) {
    tally found = {0};
    while (rest.size > 0) send_body(advisor, next_part(&rest), &found);
    gw_advisor_destroy(advisor);
    return found;
}

static int run_requests(const uint8_t *data, size_t size) {
    remove_log();
    tally found = send_bodies(open_advisor(town(), "advanced-maxpressure", LOG_FOLDER), (input){data, size});
    check_log_from(0);
    return found.unreadable ? REFUSED : ACCEPTED;
}

static json_t *post_at(int s, double time_s) {
    json_t *listing = gw_junction_listing(town()->layout, s);
    json_t *post = json_incref(json_object_get(listing, "example"));
    json_object_set_new(post, "time_s", json_real(time_s));
    json_object_set(post, "walk_calls", json_object_get(listing, "crossings"));
    json_decref(listing);
    return post;
}

static void add_body(gw_text *seed, json_t *body) {
    if (seed->length > 0) gw_text_add(seed, PART_BREAK);
    gw_text_add_json(seed, body);
}

// A green, then its clearance, from both signals at once.
static void add_first_bodies(gw_text *seed) {
    add_body(seed, json_pack("[oo]", post_at(0, 0), post_at(1, 0)));
    json_t *clearing = post_at(0, 20);
    json_object_set_new(clearing, "display", json_string("yellow"));
    add_body(seed, json_pack("[oo]", clearing, post_at(1, 2)));
}

static void seed_requests(seed_list *seeds) {
    add_first_bodies(new_seed(seeds));
    json_t *full = post_at(0, 8.5), *lanes = json_object_get(full, "lanes");
    json_object_set_new(full, "restart", json_false());
    json_object_set_new(lanes, town()->layout->signals[0].lanes[0].name,
                        json_pack("{si s[iii] si si sf si si sf si si}", "queue", 4, "arrivals", 1, 0, 2,
                                  "moving", 3, "moving_near", 3, "next_arrival_s", 2.5, "longest_wait_s", 40,
                                  "exit_queue", 3, "exit_mean_queue", 1.5, "exit_room_m", 80, "upstream", 6));
    json_object_set_new(lanes, town()->layout->signals[0].lanes[1].name, json_pack("{sb}", "occupied", true));
    gw_text *seed = new_seed(seeds);
    add_body(seed, post_at(0, 1));
    add_body(seed, full);
}

const fuzz_target requests_target = {"requests", run_requests, seed_requests, 100, 10};

// The first post repeats the log's last, so a log is accepted if it answers that.
static int run_audit(const uint8_t *data, size_t size) {
    remove_log();
    write_input(scratch_path(LOG_FILE).text, (input){data, size});
    gw_error err = {0};
    gw_advisor *advisor = try_advisor(town(), "advanced-maxpressure", LOG_FOLDER, &err);
    if (!advisor) return verdict(false, &err);
    gw_text bodies = {0};
    add_body(&bodies, json_pack("[ooo]", post_at(1, 2), post_at(0, 21), post_at(1, 3)));
    tally found = send_bodies(advisor, (input){(const uint8_t *)bodies.bytes, bodies.length});
    assert_int_equal(found.unreadable, 0);
    gw_text_free(&bodies);
    const uint8_t *last_end = memrchr(data, '\n', size);
    check_log_from(last_end ? (size_t)(last_end + 1 - data) : 0);
    return found.repeated ? ACCEPTED : REFUSED;
}

static void seed_audit(seed_list *seeds) {
    gw_text bodies = {0};
    add_first_bodies(&bodies);
    assert_int_equal(run_requests((const uint8_t *)bodies.bytes, bodies.length), ACCEPTED);
    gw_text_free(&bodies);
    add_file(new_seed(seeds), scratch_path(LOG_FILE).text);
}

const fuzz_target audit_target = {"audit", run_audit, seed_audit, 100, 40};
