// OracleTSC's parts, each against its definition.
#include "support/support.h"

#include "control/registry.h"
#include "signal/star.h"
#include "train/oracletsc/ppo.h"
#include "train/oracletsc/reward.h"
#include "train/oracletsc/rollout.h"

static gw_oracletsc_def default_def(void) {
    gw_oracletsc_config settings;
    gw_train_def request = gw_default_train_def();
    gw_error err;
    CHECK_OK(gw_oracletsc_config_read(&settings, &request, &err), err);
    return settings.oracletsc;
}

static void votes_count_valid_answers(void **state) {
    (void)state;
    const gw_reply replies[] = {{.phase = GW_NONE},
                                {.phase = 2},
                                {.phase = 0, .faithfulness = GW_UNFAITHFUL},
                                {.phase = GW_NONE},
                                {.phase = 0, .faithfulness = GW_FAITHFUL},
                                {.phase = GW_NONE}};
    assert_int_equal(gw_votes_for(GW_NONE, replies, 6), 0);
    assert_ptr_equal(gw_majority_reply(replies, 6), &replies[2]);
    assert_ptr_equal(gw_majority_reply(replies, 4), &replies[1]);
    assert_ptr_equal(gw_faithful_reply(0, replies, 6), &replies[4]);
    assert_null(gw_faithful_reply(2, replies, 6));
    // Votes of 2, 0, 1 and 0, of which the first answer's phase has 1.
    CHECK_CLOSE(gw_answer_reward(replies + 1, 5, 4, 2), exp(0.5) / (exp(1) + exp(0.5) + 2), 1e-12);
    assert_true(gw_answer_reward(replies, 6, 4, 2) == 0);
}

static void the_bonus_is_paid_only_above_the_hurdle(void **state) {
    (void)state;
    gw_oracletsc_def def = {.bonus_weight = 2, .invalid_penalty = 10, .unfaithful_penalty = 1};
    gw_step step = {.faithful = true, .answer_reward = 0.75, .intervals = 1, .fall = 4};
    CHECK_CLOSE(gw_step_reward(&step, &def, 3.1), 4 - 3.1 + 2 * 0.75, 1e-12);
    CHECK_CLOSE(gw_step_reward(&step, &def, 4), 0, 1e-12);
    step.intervals = 2;
    CHECK_CLOSE(gw_step_reward(&step, &def, 3), -2, 1e-12);
    step.faithful = false;
    CHECK_CLOSE(gw_step_reward(&step, &def, 3), -3, 1e-12);
    step.phase = GW_NONE;
    CHECK_CLOSE(gw_step_reward(&step, &def, 3), -12, 1e-12);
}

static void the_hurdle_is_a_quantile_of_the_falls_in_an_interval(void **state) {
    (void)state;
    gw_step steps[] = {{.fall = 9, .intervals = 1}, {.fall = -4, .intervals = 1},
                       {.fall = 5, .intervals = 2}, {.fall = 99, .next = GW_NONE},
                       {.fall = 1, .intervals = 1}, {.fall = -1, .intervals = 1}};
    const double quantiles[] = {0, 0.5, 0.75, 1},
                 expected[] = {2.5, 1, 2.5, 9};  // the first is the median of the falls
    for (size_t i = 0; i < GW_COUNT(quantiles); i++) {
        double hurdle;
        gw_error err;
        CHECK_OK(gw_hurdle_from(&hurdle, &(gw_experience){6, .steps = steps}, quantiles[i], &err), err);
        CHECK_CLOSE(hurdle, expected[i], 0);
    }
}

// Three streams take turns, and their steps last from 5 to 25 s.
static void advantages_are_discounted_sums_of_surprises(void **state) {
    (void)state;
    enum { STREAMS = 3, COUNT = 8 * STREAMS, DECISIONS = COUNT - STREAMS };
    const double discount = 0.9, lambda = 0.6;
    gw_random random = {1};
    gw_step steps[COUNT];
    for (int i = 0; i < COUNT; i++) {
        steps[i] = (gw_step){.next = i < DECISIONS ? i + STREAMS : GW_NONE};
        steps[i].elapsed_s = 5 + 20 * gw_random_uniform(&random);
        steps[i].reward = gw_random_normal(&random);
        steps[i].value = gw_random_normal(&random);
    }
    gw_experience experience = {COUNT, .steps = steps};
    gw_estimate_advantages(&experience, discount, lambda);
    for (int i = 0; i < COUNT; i++) {
        double sum = 0, since_s = 0;
        for (int k = i; k < DECISIONS; since_s += steps[k].elapsed_s, k += STREAMS) {
            double surprise = steps[k].reward +
                              pow(discount, steps[k].elapsed_s / 10) * steps[k + STREAMS].value -
                              steps[k].value;
            sum += pow(discount * lambda, since_s / 10) * surprise;
        }
        CHECK_CLOSE(steps[i].advantage, sum, 1e-12);
    }
    gw_normalise_advantages(&experience);
    double sum = 0, squares = 0;
    for (int i = 0; i < DECISIONS; i++) {
        sum += steps[i].advantage;
        squares += steps[i].advantage * steps[i].advantage;
    }
    CHECK_CLOSE(sum, 0, 1e-9);
    CHECK_CLOSE(squares / DECISIONS, 1, 1e-3);
}

static void the_value_head_fits_what_varies_and_keeps_the_rest(void **state) {
    (void)state;
    enum { WIDTH = 3, COUNT = 200 };
    float states[COUNT][WIDTH], start[] = {0, 1, 7, 0}, fitted[WIDTH + 1];
    gw_value_lesson lesson = {COUNT, (const float *[COUNT]){0}, (double[COUNT]){0}};
    gw_random random = {2};
    for (int i = 0; i < COUNT; i++) {
        states[i][0] = (float)(50 + 100 * gw_random_normal(&random));
        states[i][1] = (float)(0.0001 * states[i][0] + 0.01 * gw_random_normal(&random));
        states[i][2] = 3;
        lesson.states[i] = states[i];
        lesson.targets[i] = 0.02 * states[i][0] - 300 * states[i][1] + 26;
    }
    gw_value_head head = {WIDTH, fitted};
    gw_error err;
    CHECK_OK(gw_value_head_fit(&head, &(gw_value_head){WIDTH, start}, &lesson, 1e-6, &err), err);
    const double expected[] = {0.02, -300, 7, 5};
    for (int k = 0; k <= WIDTH; k++) CHECK_CLOSE(fitted[k], expected[k], 1e-3 * fabs(expected[k]));
    CHECK_OK(gw_value_head_fit(&head, &(gw_value_head){WIDTH, start}, &lesson, 1e6, &err), err);
    CHECK_CLOSE(fitted[1], start[1], 1e-3);
}

// ---- With episodes and a model ----

static gw_experience roll_out(const gw_site *site, const gw_oracletsc_def *def, gw_speaker *speaker,
                              int decisions) {
    gw_outing outing = {
        {site->scenario, site->layout, .traffic = gw_default_traffic_def()}, 300, site->layout->signal_count};
    outing.world.traffic.duration_s = 600;
    gw_experience experience = {0};
    gw_error err;
    CHECK_OK(
        gw_roll_out(&(gw_rollout){def, &outing, 1, decisions, speaker, &(gw_random){3}}, &experience, &err),
        err);
    return experience;
}

// The discounted fall in all signals' queues after 300 s, from each one's first decision, worked out by
// parts.
static double fall_by_parts(const gw_site *site, double discount) {
    gw_error err;
    gw_controller fallback = gw_fallback_controller();
    gw_episode_def def = {.traffic = gw_default_traffic_def(), .fallback = &fallback, .track_queues = true};
    def.traffic.duration_s = 600;
    gw_episode *episode = gw_episode_create(site->scenario, site->layout, &def, &err);
    gw_controller *reference =
        gw_controller_create("actuated", &(gw_controller_def){.layout = site->layout}, &err);
    gw_decision *decisions = gw_decisions_create(site->layout, &err);
    CHECK_OK(episode && reference && decisions, err);
    const gw_observation *seen = gw_episode_observation(episode);
    double fall = 0, weights[4] = {0};
    while (!gw_episode_done(episode)) {
        for (int s = 0; s < 4; s++) {
            if (weights[s] > 0 || !seen->signals[s].asked || seen->time_s < 300) continue;
            weights[s] = 1;
            fall += gw_queue_on(&seen->signals[s], gw_set_below(site->layout->signals[s].lane_count));
        }
        double before_s = seen->time_s;
        CHECK_OK(gw_controller_decide(reference, seen, false, decisions, &err) &&
                     gw_episode_advance(episode, decisions, &err),
                 err);
        double kept = pow(discount, (seen->time_s - before_s) / 10);
        for (int s = 0; s < 4; weights[s++] *= kept)
            fall -= weights[s] * (1 - kept) * gw_episode_mean_queues(episode)[s];
    }
    for (int s = 0; s < 4; s++)
        fall -=
            weights[s] * gw_queue_on(&seen->signals[s], gw_set_below(site->layout->signals[s].lane_count));
    gw_decisions_destroy(decisions, site->layout);
    gw_controller_destroy(reference);
    gw_episode_destroy(episode);
    return fall;
}

static void falls_add_up_where_signals_are_asked_at_different_times(void **state) {
    (void)state;
    gw_site site = named_site("grid:2x2", "field");
    gw_oracletsc_def def = default_def();
    gw_experience experience = roll_out(&site, &def, NULL, 1000);
    bool *follows = calloc(experience.count, sizeof *follows), uneven = false;
    for (int i = 0; i < experience.count; i++) experience.steps[i].reward = experience.steps[i].fall;
    gw_estimate_advantages(&experience, def.discount, 1);
    double fall = 0;
    for (int i = 0; i < experience.count; i++) {
        const gw_step *step = &experience.steps[i];
        if (!follows[i]) fall += step->advantage;
        if (gw_is_decision(step)) follows[step->next] = true;
        uneven |= step->intervals > 1.5;
    }
    assert_true(uneven);
    CHECK_CLOSE(fall, fall_by_parts(&site, def.discount), 1e-9);
    free(follows);
    gw_experience_free(&experience);
    gw_site_free(&site);
}

static double batch_loss(gw_learner *learner, const gw_step *const *steps, int count,
                         const gw_oracletsc_def *def, gw_ppo_totals *totals) {
    gw_error err;
    *totals = (gw_ppo_totals){0};
    CHECK_OK(gw_ppo_add_gradients(learner, steps, count, def, totals, &err), err);
    return totals->loss;
}

// Moves the embeddings by `distance` along `direction`.
static void move_embeddings(gw_lm *model, float *table, const float *direction, double distance) {
    const gw_lm_shape *shape = gw_lm_get_shape(model);
    for (int i = 0; i < shape->vocab_size * shape->width; i++) table[i] += (float)(distance * direction[i]);
    gw_error err;
    CHECK_OK(gw_lm_set_embeddings(model, 0, shape->vocab_size, table, &err), err);
}

static void check_gradient(gw_learner *learner, const gw_step *const *steps, int count,
                           const gw_oracletsc_def *def) {
    gw_lm *model = gw_speaker_model(learner->speaker);
    const gw_lm_shape *shape = gw_lm_get_shape(model);
    size_t size = (size_t)shape->vocab_size * shape->width;
    float *gradient = calloc(size, sizeof *gradient), *table = calloc(size, sizeof *table);
    gw_ppo_totals totals;
    batch_loss(learner, steps, count, def, &totals);
    assert_true(totals.clipped > 0 && totals.clipped < totals.choice_tokens && totals.explanation_tokens > 0);
    gw_error err;
    gw_path path = scratch_path("gradients.safetensors");
    gw_safetensors *file =
        gw_lm_save_gradients(model, path.text, &err) ? gw_safetensors_open(path.text, &err) : NULL;
    CHECK_OK(file &&
                 gw_safetensors_read(file, "model.embed_tokens.weight",
                                     GW_SHAPE2(shape->vocab_size, shape->width), gradient, &err) &&
                 gw_lm_get_embeddings(model, 0, shape->vocab_size, table, &err),
             err);
    gw_safetensors_close(file);

    const double rise = 0.01;
    double distance = rise / gw_sum_of_squares(gradient, size);
    move_embeddings(model, table, gradient, distance);
    double above = batch_loss(learner, steps, count, def, &totals);
    move_embeddings(model, table, gradient, -2 * distance);
    CHECK_CLOSE(above - batch_loss(learner, steps, count, def, &totals), 2 * rise, 0.01 * rise);
    free(gradient);
    free(table);
}

static void the_gradient_is_that_of_the_loss(void **state) {
    (void)state;
    enum { DECISIONS = 6 };
    gw_learner learner;
    gw_learner_def shape = gw_default_learner_def();
    shape.layers = 2;
    gw_learner_source source = {.speaker = gw_default_speaker_def(), .threads = 1};
    source.speaker.precision = GW_PRECISION_F32;
    source.speaker.max_answer_tokens = 2;
    gw_value_head head;
    gw_error err;
    CHECK_OK(gw_learner_open(&learner, &shape, &source, &err) &&
                 gw_lm_snapshot(gw_speaker_model(learner.speaker), &err) &&
                 gw_ppo_value_head(&head, &learner, &err),
             err);
    gw_site site = named_site("grid:1x1", "libsignal");
    gw_oracletsc_def def = default_def();
    def.kl_weight = 0.3;
    gw_experience experience = roll_out(&site, &def, learner.speaker, DECISIONS);
    assert_int_equal(experience.count, DECISIONS + 1);
    CHECK_OK(gw_ppo_appraise(&learner, &head, &experience, &def, &err), err);

    // Ratios on either side of each clip, with advantages of either sign.
    const double ratios[DECISIONS] = {0.6, 0.6, 1.3, 1.3, 2, 2};
    float sampled[DECISIONS][2];
    const gw_step *steps[DECISIONS];
    for (int i = 0; i < DECISIONS; i++) {
        gw_step *step = &experience.steps[i];
        assert_int_equal(step->choice.answer_count, 2);  // all of an invalid answer counts
        for (int k = 0; k < 2; k++) {
            CHECK_CLOSE(step->reference_log_probs[k], step->sampled_log_probs[k], 1e-4);
            sampled[i][k] = step->sampled_log_probs[k] - (float)log(ratios[i]);
            step->reference_log_probs[k] += 0.5F;
        }
        step->sampled_log_probs = sampled[i];
        step->advantage = i % 2 ? 1 : -1;
        step->phase = step->situation.green_phase;
        steps[i] = step;
    }
    check_gradient(&learner, steps, DECISIONS, &def);
    for (int i = 0; i < DECISIONS;
         i++) {  // 1.3 is within the upper clip, and would be beyond the lower one's width
        gw_ppo_totals totals;
        batch_loss(&learner, &steps[i], 1, &def, &totals);
        assert_int_equal(totals.clipped > 0, i == 0 || i == 5);
    }
    free(head.weights);
    gw_experience_free(&experience);
    gw_site_free(&site);
    gw_learner_close(&learner);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(votes_count_valid_answers),
        cmocka_unit_test(the_bonus_is_paid_only_above_the_hurdle),
        cmocka_unit_test(the_hurdle_is_a_quantile_of_the_falls_in_an_interval),
        cmocka_unit_test(advantages_are_discounted_sums_of_surprises),
        cmocka_unit_test(the_value_head_fits_what_varies_and_keeps_the_rest),
        cmocka_unit_test(falls_add_up_where_signals_are_asked_at_different_times),
        cmocka_unit_test(the_gradient_is_that_of_the_loss),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
