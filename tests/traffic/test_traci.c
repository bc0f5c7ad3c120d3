// The client's reading of replies, with this test in SUMO's place at the other end of a socket pair.
#include <sys/socket.h>
#include <unistd.h>

#include "base/random.h"
#include "support/support.h"
#include "traffic/sumo/view.h"

static void put_count(gw_text *bytes, size_t count) {
    gw_text_add_bytes(bytes, (uint8_t[]){0, 0, (uint8_t)(count >> 8), (uint8_t)count}, 4);
}

static void put_string(gw_text *bytes, const char *string) {
    put_count(bytes, strlen(string));
    gw_text_add(bytes, string);
}

static void put_answer(gw_text *bytes, uint8_t command, uint8_t variable, uint8_t tag) {
    gw_text_add_bytes(
        bytes, (uint8_t[]){7, command, 0, 0, 0, 0, 0, 9, command + 0x10, variable, 0, 0, 0, 0, tag}, 15);
}

static void put_eight(gw_text *bytes, uint8_t variable) {
    put_answer(bytes, GW_TRACI_GET_VEHICLE, variable, GW_TRACI_DOUBLE);
    gw_text_add_bytes(bytes, (uint8_t[8]){0x40, 0x20}, 8);
}

// What SUMO says in the two halves of a look at one car that has stood for 8 s, 8 m into `lane`, and one that
// waits to enter `road`.
static void put_look(gw_text halves[2], const char *lane, const char *road) {
    put_answer(&halves[0], GW_TRACI_GET_VEHICLE, GW_TRACI_IDS, GW_TRACI_STRINGS);
    put_count(&halves[0], 1);
    put_string(&halves[0], "car");
    put_answer(&halves[0], GW_TRACI_GET_SIMULATION, GW_TRACI_PENDING_IDS, GW_TRACI_STRINGS);
    put_count(&halves[0], 1);
    put_string(&halves[0], "late");
    put_answer(&halves[1], GW_TRACI_GET_VEHICLE, GW_TRACI_LANE, GW_TRACI_STRING);
    put_string(&halves[1], lane);
    put_eight(&halves[1], GW_TRACI_POSITION);
    put_eight(&halves[1], GW_TRACI_WAITING_TIME);
    put_eight(&halves[1], GW_TRACI_TIME_LOSS);
    put_answer(&halves[1], GW_TRACI_GET_VEHICLE, GW_TRACI_ROUTE_EDGES, GW_TRACI_STRINGS);
    put_count(&halves[1], 1);
    put_string(&halves[1], road);
}

// The first half is handed over, and the second comes through the socket.
static bool look(gw_view *view, const gw_text *first, const gw_text *second, gw_error *err) {
    int ends[2];
    gw_traci traci;
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    CHECK_OK(gw_traci_open(&traci, ends[0], err), *err);
    assert_int_equal(write(ends[1], second->bytes, second->length), second->length);
    shutdown(ends[1], SHUT_WR);
    const uint8_t *start = (const uint8_t *)first->bytes;
    gw_traci_reader reply = {.at = start, .end = start + first->length};
    bool ok = gw_view_look(view, &traci, reply, view->now.step + 10, err);
    gw_traci_close(&traci);
    close(ends[1]);
    return ok;
}

static void damage(gw_text *bytes, gw_random *random) {
    int at = gw_random_below(random, (int)bytes->length);
    if (gw_random_below(random, 4) == 0) bytes->length = (size_t)at;
    bytes->bytes[at] = (char)gw_random_below(random, 256);
}

static void a_damaged_reply_is_refused_or_harmless(void **state) {
    (void)state;
    gw_error err;
    gw_path config = fixture_path("sumo/town.sumocfg");
    gw_scenario_def def = gw_default_scenario_def();
    def.name = config.text;
    gw_scenario *town = gw_scenario_load(&def, &err);
    gw_view view;
    CHECK_OK(town && gw_view_init(&view, town, GW_TRACK_DELAYS, &err), err);
    gw_random random = gw_random_stream(1, 0);
    int refused = 0;
    for (int round = 0; round < 4000; round++) {
        int lane = gw_random_below(&random, town->network->lane_count);
        gw_text halves[2] = {0}, message = {0};
        put_look(halves, town->network->lanes[lane].name, town->network->roads[0].name);
        put_count(&message, 4 + halves[1].length);
        gw_text_add_bytes(&message, halves[1].bytes, halves[1].length);
        bool whole = round % 4 == 0;
        if (!whole) damage(round % 4 == 1 ? &halves[0] : &message, &random);
        bool ok = look(&view, &halves[0], &message, &err);
        if (whole) {
            CHECK_OK(ok, err);
            assert_int_equal(view.runs[lane].count, 1);
            assert_int_equal(view.vehicles[0].stop_step, view.now.step - 8);
            CHECK_CLOSE(view.vehicles[0].position_m, fmin(8, town->network->lanes[lane].length_m), 0);
        }
        if (!ok) assert_non_null(strstr(err.message, "SUMO"));
        if (!ok) gw_view_clear(&view);
        refused += !ok;
        for (int i = 0; i < 3; i++) gw_text_free(i < 2 ? &halves[i] : &message);
    }
    assert_int_in_range(refused, 1500, 3000);
    gw_view_free(&view);
    gw_scenario_destroy(town);
}

static void a_refusal_is_told_in_sumos_words(void **state) {
    (void)state;
    gw_error err;
    static const uint8_t STATUS[] = {9, GW_TRACI_SET_LIGHT, 0xff, 0, 0, 0, 2, 'n', 'o'};
    gw_traci_reader reader = {.at = STATUS, .end = STATUS + sizeof STATUS};
    gw_traci_status(&reader);
    CHECK_FAILS(gw_traci_finish(&reader, &err), err, "SUMO refused a request: no");
}

static void writing_to_a_closed_connection_is_an_error_and_no_signal(void **state) {
    (void)state;
    gw_error err;
    int ends[2];
    gw_traci traci;
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    CHECK_OK(gw_traci_open(&traci, ends[0], &err), err);
    close(ends[1]);
    gw_traci_step(&traci, 1);
    CHECK_FAILS(gw_traci_exchange(&traci, &(gw_traci_reader){0}, &err), err, "connection to SUMO broke");
    gw_traci_close(&traci);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_damaged_reply_is_refused_or_harmless),
        cmocka_unit_test(a_refusal_is_told_in_sumos_words),
        cmocka_unit_test(writing_to_a_closed_connection_is_an_error_and_no_signal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
