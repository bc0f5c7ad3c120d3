#include "support/support.h"

#include "train/cases.h"
#include "train/held_out.h"
#include "train/policy_loss.h"

static const gw_policy_loss_def loss_def = {.clip_low = 0.2, .clip_high = 0.5, .kl_weight = 0.02};

static void the_loss_has_its_hand_worked_values(void **state) {
    (void)state;
    // The ratio is 2 and r is 1/4, so the KL estimate is 1/4 + ln 4 - 1.
    gw_policy_token token = {log(0.4), log(0.2), log(0.1), .advantage = 1};
    double kl = 0.25 + log(4) - 1;
    CHECK_CLOSE(gw_policy_token_loss(&loss_def, &token).kl, kl, 1e-12);
    CHECK_CLOSE(gw_policy_token_loss(&loss_def, &token).value, -1.5 + 0.02 * kl, 1e-12);
    token.advantage = -1;  // a loss is never clipped
    CHECK_CLOSE(gw_policy_token_loss(&loss_def, &token).value, 2 + 0.02 * kl, 1e-12);
    token.sampled_log_prob = log(0.8);
    CHECK_CLOSE(gw_policy_token_loss(&loss_def, &token).value, 0.8 + 0.02 * kl, 1e-12);
}

static void its_gradient_matches_finite_differences(void **state) {
    (void)state;
    gw_random random = {5};
    for (int trial = 0; trial < 500; trial++) {
        gw_policy_token token = {-2 * gw_random_uniform(&random), -2 * gw_random_uniform(&random),
                                 -2 * gw_random_uniform(&random), gw_random_normal(&random)};
        gw_policy_token above = token, below = token;
        above.log_prob += 1e-7;
        below.log_prob -= 1e-7;
        double rise =
            gw_policy_token_loss(&loss_def, &above).value - gw_policy_token_loss(&loss_def, &below).value;
        CHECK_CLOSE(gw_policy_token_loss(&loss_def, &token).gradient, rise / 2e-7, 1e-5);
    }
}

static void advantages_are_standardised_and_a_level_group_has_none(void **state) {
    (void)state;
    double advantages[4];
    assert_true(gw_group_advantages(advantages, (double[]){1, 0, 0, 0}, 4));
    CHECK_CLOSE(advantages[0], 0.75 / 0.5001, 1e-12);
    CHECK_CLOSE(advantages[3], -0.25 / 0.5001, 1e-12);
    assert_false(gw_group_advantages(advantages, (double[]){0.1, 0.1, 0.1}, 3));
}

static void scores_are_a_stretched_softmax(void **state) {
    (void)state;
    double values[] = {-1.10, -1.00, -1.05}, softmax[3], total = 0, scores[3];
    for (int p = 0; p < 3; p++) total += exp(values[p] / 0.05);
    for (int p = 0; p < 3; p++) softmax[p] = exp(values[p] / 0.05) / total;
    gw_scores_from_values(scores, values, 3, gw_set_below(3), 0.05);
    for (int p = 0; p < 3; p++)
        CHECK_CLOSE(scores[p], (softmax[p] - softmax[0]) / (softmax[1] - softmax[0]), 1e-12);

    gw_reply reply = {.phase = 1, .faithfulness = GW_UNFAITHFUL};
    CHECK_CLOSE(gw_reply_score(&reply, scores, false), 1, 0);
    CHECK_CLOSE(gw_reply_score(&reply, scores, true), 0, 0);
    reply.phase = GW_NONE;
    CHECK_CLOSE(gw_reply_score(&reply, scores, false), 0, 0);

    gw_scores_from_values(scores, (double[]){-900, -900}, 2, gw_set_below(2), 0.05);
    CHECK_CLOSE(scores[0] + scores[1], 2, 0);
}

static void the_gain_is_paired(void **state) {
    (void)state;
    json_t *before = json_pack("{s[fff]}", "scores", 0.0, 0.5, 0.7);
    json_t *after = json_pack("{s[fff]}", "scores", 0.1, 0.7, 1.0);
    json_t *gain = gw_held_out_gain(before, after);
    CHECK_CLOSE(json_real_value(json_object_get(gain, "mean")), 0.2, 1e-12);
    CHECK_CLOSE(json_real_value(json_object_get(gain, "standard_error")), 0.1 / sqrt(3), 1e-12);
    json_decref(before);
    json_decref(after);
    json_decref(gain);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_loss_has_its_hand_worked_values),
        cmocka_unit_test(its_gradient_matches_finite_differences),
        cmocka_unit_test(advantages_are_standardised_and_a_level_group_has_none),
        cmocka_unit_test(scores_are_a_stretched_softmax),
        cmocka_unit_test(the_gain_is_paired),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
