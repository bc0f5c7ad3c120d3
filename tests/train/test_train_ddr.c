// DDR's rule for the best lane, its replay memory, and Q-learning through time.
#include "signal/star.h"
#include "support/support.h"
#include "train/ddr/fit.h"
#include "train/ddr/play.h"

static gw_ddr_def def_for(int reward) {
    gw_error err;
    gw_train_def request = gw_default_train_def();
    gw_ddr_def def;
    CHECK_OK(gw_ddr_def_read(&def, &request, &err), err);
    def.reward = reward;
    def.history = 4;
    return def;
}

static gw_ddr_student *student_of(const gw_ddr_def *def, uint64_t seed) {
    gw_error err;
    gw_ddr_student *student = gw_ddr_student_create(def, &(gw_random){seed}, &err);
    CHECK_OK(student, err);
    return student;
}

static void the_best_lane_is_the_one_whose_green_releases_most(void **state) {
    (void)state;
    gw_site site = named_site("grid:1x1", "field");
    const gw_signal *signal = site.layout->signals;
    gw_ddr_junction junction = gw_ddr_junction_of(signal);
    assert_int_equal(junction.lane_count, 8);  // right turns are always green
    enum { EL, ET, ER, WL, WT, WR, NL, NT, LANES = 12 };
    gw_lane_observation lanes[LANES] = {[EL] = {.queue = 3},
                                        [ET] = {.queue = 1, .moving = 9, .moving_near = 4},
                                        [ER] = {.queue = 50},
                                        [WT] = {.queue = 2},
                                        [NT] = {.moving = 4, .moving_near = 4, .green = true}};
    gw_signal_observation seen = {.lanes = lanes};
    gw_ddr_counts counts = gw_ddr_count(&junction, &seen);
    CHECK_CLOSE(gw_ddr_release(&junction, &counts, phase_named(signal, "ETWT")), 1 + 4 / 4. + 2, 0);
    CHECK_CLOSE(gw_ddr_release(&junction, &counts, phase_named(signal, "NTST")), 4, 0);
    assert_true(gw_ddr_best_phases(&junction, &counts) == gw_set_of(phase_named(signal, "ELET")));
    lanes[NT].queue = 1000;
    counts = gw_ddr_count(&junction, &seen);
    assert_true(gw_ddr_best_phases(&junction, &counts) ==
                (gw_set_of(phase_named(signal, "NTST")) | gw_set_of(phase_named(signal, "NLNT"))));
    gw_site_free(&site);
}

static void the_ring_keeps_the_newest_and_draws_them_evenly(void **state) {
    (void)state;
    gw_error err;
    gw_ddr_replay replay;
    CHECK_OK(gw_ddr_replay_init(&replay, 4, &err), err);
    for (int n = 0; n < 10; n++) gw_ddr_replay_add(&replay, &(gw_ddr_sequence){.steps[0].phase = n});
    int draws[10] = {0};
    gw_random random = {1};
    for (int i = 0; i < 4000; i++) draws[gw_ddr_replay_draw(&replay, &random)->steps[0].phase]++;
    for (int n = 0; n < 10; n++) CHECK_CLOSE(draws[n], n < 6 ? 0 : 1000, n < 6 ? 0 : 100);
    free(replay.sequences);
}

// Fills the replay memory with random choices at one junction.
static gw_ddr_tally play_at_random(gw_ddr_replay *replay, const gw_ddr_student *student) {
    gw_error err;
    gw_site site = named_site("grid:1x1", "field");
    gw_world world = {site.scenario, site.layout, .traffic = gw_default_traffic_def()};
    gw_ddr_player player = {student->def,          &student->model, .areas = 1,
                            .decisions_left = 200, .epsilon = 1,    .replay = replay};
    CHECK_OK(gw_ddr_replay_init(replay, 100, &err) && gw_ddr_play(&player, &world, NULL, &err), err);
    gw_site_free(&site);
    return player.tally;
}

static void sequences_follow_one_another_and_falls_in_queue_add_up(void **state) {
    (void)state;
    gw_ddr_def def = def_for(GW_DDR_QUEUE_FALL);
    gw_ddr_student *student = student_of(&def, 1);
    gw_ddr_replay replay;
    gw_ddr_tally tally = play_at_random(&replay, student);
    assert_int_equal(tally.decisions, 200);
    assert_int_equal(replay.ring.added, 200 / def.history);
    CHECK_CLOSE((double)tally.best_picks, tally.chance, 15);
    const gw_ddr_sequence *first = replay.sequences, *last = &first[replay.ring.added - 1];
    double reward = 0;
    int fall = 0;
    for (const gw_ddr_sequence *at = first; at <= last; at++) {
        if (at < last) assert_memory_equal(&at->counts[def.history], &at[1].counts[0], sizeof(gw_ddr_counts));
        for (int i = 0; i < def.history; i++) {
            reward += at->steps[i].reward;
            assert_true(at->counts[i + 1].green == at->junction.served[at->steps[i].phase]);
        }
    }
    for (int l = 0; l < first->junction.lane_count; l++)
        fall += first->counts[0].queued[l] - last->counts[def.history].queued[l];
    assert_true(fall < 0);
    assert_int_equal(tally.queue_fall, fall);
    CHECK_CLOSE(reward, fall / 10., 1e-4);
    free(replay.sequences);
    gw_ddr_student_destroy(student);
}

// Along each layer's own gradient, the loss must rise at the rate of that gradient's length.
static void check_gradient(int reward) {
    gw_ddr_def def = def_for(reward);
    gw_ddr_student *student = student_of(&def, 2), *target = student_of(&def, 3);
    gw_ddr_replay replay;
    play_at_random(&replay, student);
    for (int b = 0; b < def.batch; b++) {
        replay.sequences[5 * b].junction.hindered[b] = gw_set_below(4);
        student->batch[b] = &replay.sequences[5 * b];
    }
    // With no bias, an empty lane would sit on the corner of every ReLU.
    for (int i = 0; i < GW_NARROW_WIDTH; i++)
        student->model.weights.encoder.bias.at[i] = i % 2 ? 0.3F : -0.3F;
    gw_ddr_batch_loss(student, &target->model.weights);
    target->grad = student->grad;
    for (int layer = 0; layer < GW_DDR_LAYERS; layer++) {
        float *weights = student->adam.values + layer * GW_NARROW_LAYER_FLOATS;
        const float *grad = target->adam.gradients + layer * GW_NARROW_LAYER_FLOATS;
        double length = sqrt(gw_sum_of_squares(grad, GW_NARROW_LAYER_FLOATS)), step = 2e-3, losses[3];
        assert_true(length > 1e-5);
        const double moves[] = {step, -2 * step, step};
        for (int m = 0; m < 3; m++) {
            for (int i = 0; i < GW_NARROW_LAYER_FLOATS; i++)
                weights[i] += (float)(moves[m] * grad[i] / length);
            losses[m] = gw_ddr_batch_loss(student, &target->model.weights);
        }
        CHECK_CLOSE((losses[0] - losses[1]) / (2 * step), length, 0.02 * length);
    }
    free(replay.sequences);
    gw_ddr_student_destroy(student);
    gw_ddr_student_destroy(target);
}

static void gradients_agree_with_finite_differences(void **state) {
    (void)state;
    check_gradient(GW_DDR_BEST_LANE);
    check_gradient(GW_DDR_QUEUE_FALL);
}

// One of two lanes is busier at the first step and they are alike after it, but its green pays throughout.
static gw_ddr_sequence remembering_task(int busier, gw_random *random) {
    gw_ddr_sequence sequence = {
        .junction = {.watched = 3, .lane_count = 2, .phase_count = 2, .served = {1, 2}}};
    for (int i = 0; i <= GW_DDR_MAX_HISTORY; i++) sequence.counts[i] = (gw_ddr_counts){.present = {2, 2}};
    sequence.counts[0].present[busier] = 10;
    for (int i = 0; i < GW_DDR_MAX_HISTORY; i++) {
        int phase = gw_random_below(random, 2);
        sequence.steps[i] = (gw_ddr_step){phase, phase == busier, 0};
    }
    return sequence;
}

static void it_learns_what_only_memory_can_tell(void **state) {
    (void)state;
    gw_error err;
    gw_ddr_def def = def_for(GW_DDR_BEST_LANE);
    def.updates = 300;
    gw_ddr_student *student = student_of(&def, 4);
    gw_random random = {5};
    gw_ddr_replay replay;
    CHECK_OK(gw_ddr_replay_init(&replay, 64, &err), err);
    for (int i = 0; i < 64; i++)
        replay.sequences[gw_ring_push(&replay.ring)] = remembering_task(i % 2, &random);
    double loss, scores[2];
    CHECK_OK(gw_ddr_fit(student, &replay, &student->model.weights, 3e-3, &random, &loss, &err), err);
    for (int busier = 0; busier < 2; busier++) {
        const gw_ddr_sequence *task = &replay.sequences[busier];
        gw_ddr_history history = {0};
        for (int i = 0; i < def.history; i++) gw_ddr_history_add(&history, &task->counts[i], def.history);
        gw_ddr_score(scores, &student->pass, &student->model.weights, &task->junction, &history);
        assert_true(scores[busier] > scores[!busier] + 2);
        gw_ddr_history_add(&history, &task->counts[1], def.history);  // which pushes the clue out
        gw_ddr_score(scores, &student->pass, &student->model.weights, &task->junction, &history);
        CHECK_CLOSE(scores[0], scores[1], 0);
    }
    free(replay.sequences);
    gw_ddr_student_destroy(student);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_best_lane_is_the_one_whose_green_releases_most),
        cmocka_unit_test(the_ring_keeps_the_newest_and_draws_them_evenly),
        cmocka_unit_test(sequences_follow_one_another_and_falls_in_queue_add_up),
        cmocka_unit_test(gradients_agree_with_finite_differences),
        cmocka_unit_test(it_learns_what_only_memory_can_tell),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
