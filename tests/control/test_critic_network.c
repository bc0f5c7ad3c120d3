// The critic's view of a layout, and its network, with weights drawn at random.
#include "control/critic/model.h"
#include "signal/star.h"
#include "support/support.h"

enum { WIDTH = GW_NARROW_WIDTH };

typedef struct fixture {
    gw_critic_model model;
    gw_site site;
    gw_critic_pass pass;
    gw_observation *observation;
    gw_random random;
} fixture;

static void set_up(fixture *f, gw_site site) {
    gw_error err;
    *f = (fixture){.model.discount_s = 60, .site = site, .random = {7}};
    float *weights = (float *)&f->model.weights;
    for (int i = 0; i < GW_CRITIC_FLOATS; i++) weights[i] = (float)(0.2 * gw_random_normal(&f->random));
    f->observation = gw_observation_create(site.layout, &err);
    CHECK_OK(f->observation && gw_critic_pass_init(&f->pass, site.layout, &err), err);
}

static void tear_down(fixture *f) {
    gw_critic_pass_free(&f->pass);
    gw_observation_destroy(f->observation);
    gw_site_free(&f->site);
}

static gw_site grid_site(const char *name, double irregular_share) {
    gw_error err;
    gw_scenario_def def = gw_default_scenario_def();
    def.name = name;
    def.grid.min_block_m = def.grid.max_block_m;
    def.grid.irregular_share = irregular_share;
    gw_protocol protocol = protocol_named("field");
    gw_site site;
    CHECK_OK(gw_site_load(&site, &def, &protocol, &err), err);
    return site;
}

static int lane_named(const gw_signal *signal, const char *name) {
    for (int l = 0; l < signal->lane_count; l++) {
        if (strcmp(signal->lanes[l].name, name) == 0) return l;
    }
    FAIL("no lane is named %s", name);
}

static void set_queue(fixture *f, int s, const char *lane, int queue) {
    const gw_signal *signal = &f->site.layout->signals[s];
    f->observation->lanes[signal->first_lane + lane_named(signal, lane)].queue = queue;
}

static double value_of(fixture *f, int s, const char *phase) {
    double values[GW_MAX_PHASES];
    gw_critic_model_run(&f->model, &f->pass, f->observation);
    gw_critic_model_values(values, &f->model, &f->pass, s);
    return values[phase_named(&f->site.layout->signals[s], phase)];
}

// Sets `grad` for random inputs and a random linear loss, whose derivatives by the costs stay in pass.d.
static void draw_loss(gw_critic_weights *grad, fixture *f) {
    gw_critic_pass *pass = &f->pass;
    for (int r = 0; r < pass->graph.row_count; r++) {
        for (int i = 0; i < WIDTH; i++) pass->inputs.rows[r].at[i] = (float)gw_random_uniform(&f->random);
    }
    for (int p = 0; p < pass->graph.phase_count; p++)
        pass->d.phase_costs[p] = (float)gw_random_normal(&f->random);
    for (int s = 0; s < pass->graph.signal_count; s++) {
        pass->d.signal_costs[s] = (float)gw_random_normal(&f->random);
        pass->inputs.phases[s] = gw_random_below(&f->random, 2);
    }
    gw_narrow_layer transposed[GW_CRITIC_LAYERS];
    for (int l = 0; l < GW_CRITIC_LAYERS; l++)
        gw_narrow_transpose(&transposed[l], &f->model.weights.layers[l]);
    *grad = (gw_critic_weights){0};
    gw_critic_forward(pass, &f->model.weights, pass->inputs);
    gw_critic_backward(grad, pass, &f->model.weights, transposed, pass->inputs);
}

static double loss_along(fixture *f, const float *direction, int first, int count, float step) {
    gw_critic_weights moved = f->model.weights;
    for (int i = 0; i < count; i++) ((float *)&moved)[first + i] += step * direction[i];
    gw_critic_pass *pass = &f->pass;
    gw_critic_forward(pass, &moved, pass->inputs);
    double loss = 0;
    for (int p = 0; p < pass->graph.phase_count; p++)
        loss += (double)pass->d.phase_costs[p] * pass->out.phase_costs[p];
    for (int s = 0; s < pass->graph.signal_count; s++)
        loss += (double)pass->d.signal_costs[s] * pass->out.signal_costs[s];
    return loss;
}

// A hash of which ReLUs were on in the last pass.
static uint64_t active_units(const gw_critic_pass *pass) {
    const gw_narrow_row *outputs[] = {pass->out.encoded, pass->out.lane, pass->out.first, pass->out.second};
    uint64_t hash = 0;
    for (int l = 0; l < 4; l++) {
        for (int i = 0; i < WIDTH * (l < 2 ? pass->graph.row_count : pass->graph.phase_count); i++)
            hash = 3 * hash + (outputs[l][i / WIDTH].at[i % WIDTH] > 0);
    }
    return hash;
}

// The direction is half the gradient's and half random, so an error of size or of direction shows. A
// difference across a ReLU's corner says nothing, so such a draw is made again.
static void check_slope(fixture *f, const void *weights, int count) {
    const float step = 5e-4F;
    int first = (int)(((uintptr_t)weights - (uintptr_t)&f->model.weights) / sizeof(float));
    for (int draw = 0; draw < 200; draw++) {
        gw_critic_weights grad;
        draw_loss(&grad, f);
        const float *gradient = (const float *)&grad + first;
        double norm = 0, expected = 0;
        for (int i = 0; i < count; i++) norm = hypot(norm, gradient[i]);
        assert_true(norm > 0.01);
        float direction[WIDTH * WIDTH];
        for (int i = 0; i < count; i++) {
            direction[i] = (float)(gradient[i] / norm + gw_random_normal(&f->random) / sqrt(count));
            expected += (double)direction[i] * gradient[i];
        }
        double ahead = loss_along(f, direction, first, count, step);
        uint64_t active = active_units(&f->pass);
        double behind = loss_along(f, direction, first, count, -step);
        if (active_units(&f->pass) != active) continue;
        CHECK_CLOSE((ahead - behind) / (2 * step), expected, 0.002 * norm + 0.01);
        return;
    }
    FAIL("every draw crossed a corner");
}

static void gradients_match_finite_differences(void **state) {
    (void)state;
    fixture f;
    set_up(&f, grid_site("grid:2x2", 0.8));
    const gw_critic_weights *weights = &f.model.weights;
    for (int l = 0; l < GW_CRITIC_LAYERS; l++) {
        check_slope(&f, weights->layers[l].weight, WIDTH * WIDTH);
        check_slope(&f, &weights->layers[l].bias, WIDTH);
    }
    for (int current = 0; current < 2; current++)
        check_slope(&f, weights->gates[current], GW_SERVICE_COUNT * WIDTH);
    check_slope(&f, &weights->phase_readout, WIDTH);
    check_slope(&f, &weights->signal_readout, WIDTH);
    check_slope(&f, &weights->total_readout, WIDTH);
    tear_down(&f);
}

static void turning_the_traffic_turns_the_values(void **state) {
    (void)state;
    fixture f;
    set_up(&f, grid_site("grid:1x1", 0));
    const gw_signal *signal = &f.site.layout->signals[0];
    set_queue(&f, 0, "ET", 9);
    f.observation->signals[0].phase = phase_named(signal, "ELWL");
    double served = value_of(&f, 0, "ETWT"), crossed = value_of(&f, 0, "NTST");
    assert_true(fabs(served - crossed) > 0.1);
    set_queue(&f, 0, "ET", 0);
    set_queue(&f, 0, "NT", 9);
    f.observation->signals[0].phase = phase_named(signal, "NLSL");
    CHECK_CLOSE(value_of(&f, 0, "NTST"), served, 0.01);
    CHECK_CLOSE(value_of(&f, 0, "ETWT"), crossed, 0.01);
    tear_down(&f);
}

// The signals run from west to east.
static void a_signal_sees_the_lanes_that_it_feeds_and_is_fed_by(void **state) {
    (void)state;
    static const struct {
        const char *lane;
        int signal;
        bool seen;
    } cases[] = {{"ET", 1, true}, {"SL", 1, true}, {"WT", 1, true}, {"NT", 1, false}, {"ET", 2, false}};
    fixture f;
    set_up(&f, grid_site("grid:1x3", 0));
    double empty = value_of(&f, 0, "ETWT");
    for (size_t i = 0; i < GW_COUNT(cases); i++) {
        set_queue(&f, cases[i].signal, cases[i].lane, 9);
        assert_int_equal(value_of(&f, 0, "ETWT") != empty, cases[i].seen);
        set_queue(&f, cases[i].signal, cases[i].lane, 0);
    }
    tear_down(&f);
}

static bool sees(const gw_critic_graph *graph, gw_critic_side side, int row, int other) {
    for (int i = 0; i < GW_CRITIC_SPAN; i++) {
        if (graph->seen[side][row * GW_CRITIC_SPAN + i] == other) return true;
    }
    return false;
}

// Returns how many rows upstream run straight on into this one's road.
static int check_through_lanes_seen(const fixture *f, const gw_approach *approach, int row) {
    const gw_critic_graph *graph = &f->pass.graph;
    const gw_signal *before = &f->site.layout->signals[approach->neighbour];
    int count = 0;
    for (int other = graph->first_row[approach->neighbour]; other < graph->first_row[approach->neighbour + 1];
         other++) {
        GW_EACH(m, before->lanes[graph->lanes[other]].movements) {
            const gw_signal_movement *movement = &before->movements[m];
            if (movement->turn != GW_TURN_STRAIGHT ||
                movement->network_exit_road != approach->network_neighbour_exit)
                continue;
            assert_true(sees(graph, GW_CRITIC_UPSTREAM, row, other) &&
                        sees(graph, GW_CRITIC_DOWNSTREAM, other, row));
            count++;
        }
    }
    return count;
}

static void through_lanes_are_joined_even_across_a_junction_with_no_signal(void **state) {
    (void)state;
    fixture f;
    set_up(&f, grid_site("grid:6x6", 1));
    const gw_critic_graph *graph = &f.pass.graph;
    int across = 0;
    for (int s = 0; s < graph->signal_count; s++) {
        const gw_signal *signal = &f.site.layout->signals[s];
        for (int row = graph->first_row[s]; row < graph->first_row[s + 1]; row++) {
            const gw_approach *approach = &signal->approaches[signal->lanes[graph->lanes[row]].approach];
            if (approach->neighbour == GW_NONE) continue;
            int count = check_through_lanes_seen(&f, approach, row);
            if (approach->network_neighbour_exit != approach->network_road) across += count;
        }
    }
    assert_true(across > 10);
    tear_down(&f);
}

// The junction where a bay starts has its signal's name and a suffix.
static void a_signal_answers_for_the_queue_behind_its_bays(void **state) {
    (void)state;
    gw_site site = grid_site("grid:4x4", 1);
    const gw_network *network = site.scenario->network;
    int owners[100], bays = 0;
    assert_int_in_range(network->junction_count, 1, GW_COUNT(owners));
    gw_critic_find_owners(owners, site.layout);
    for (int j = 0; j < network->junction_count; j++) {
        if (network->junctions[j].is_virtual) continue;
        assert_int_not_equal(owners[j], GW_NONE);
        const char *owner = site.layout->signals[owners[j]].name;
        assert_memory_equal(network->junctions[j].name, owner, strlen(owner));
        bays += network->junctions[j].phase_count == 0;
    }
    assert_true(bays > 3);
    gw_site_free(&site);
}

static void the_next_arrivals_time_counts_only_if_decisions_are_frequent(void **state) {
    (void)state;
    for (int frequent = 0; frequent < 2; frequent++) {
        fixture f;
        set_up(&f, named_site("grid:1x1", frequent ? "field" : "llmlight"));
        gw_lane_observation *lane = &f.observation->lanes[lane_named(&f.site.layout->signals[0], "ET")];
        *lane = (gw_lane_observation){.moving = 1, .arrivals = {1}, .next_arrival_s = 1};
        double soon = value_of(&f, 0, "ETWT");
        lane->next_arrival_s = 4;
        assert_int_equal(value_of(&f, 0, "ETWT") != soon, frequent);
        tear_down(&f);
    }
}

static int service_of(const fixture *f, int phase, const char *lane) {
    const gw_critic_graph *graph = &f->pass.graph;
    for (int m = graph->first_member[phase]; m < graph->first_member[phase + 1]; m++) {
        if (graph->lanes[graph->members[m].row] == lane_named(&f->site.layout->signals[0], lane))
            return graph->members[m].service;
    }
    return GW_NONE;
}

static void shared_lanes_are_served_in_full_in_part_or_by_giving_way(void **state) {
    (void)state;
    star tee = {3, {0, 180, 270}, .phases = {{30, "01 02 10 12"}, {30, "01 02"}, {30, "20 21 12"}}};
    fixture f;
    set_up(&f, star_site(&tee, "field"));
    assert_int_equal(f.pass.graph.row_count, 3);
    assert_int_equal(service_of(&f, 0, "ELT"), GW_SERVICE_PERMISSIVE);
    assert_int_equal(service_of(&f, 0, "WTR"), GW_SERVICE_PROTECTED);
    assert_int_equal(service_of(&f, 1, "ELT"), GW_SERVICE_PROTECTED);
    assert_int_equal(service_of(&f, 1, "WTR"), GW_NONE);
    assert_int_equal(service_of(&f, 2, "WTR"), GW_SERVICE_PARTIAL);
    const gw_signal *signal = &f.site.layout->signals[0];
    for (int row = 0; row < 3; row++) {
        bool gives_way = f.pass.graph.lanes[row] == lane_named(signal, "ELT");
        assert_int_equal(f.pass.graph.oncoming[row], gives_way ? gw_set_of(lane_named(signal, "WTR")) : 0);
    }
    tear_down(&f);
}

static void values_that_overflow_are_no_answer(void **state) {
    (void)state;
    fixture f;
    set_up(&f, grid_site("grid:1x1", 0));
    f.observation->signals[0].asked = true;
    gw_decision decision = {0};
    gw_critic_model_decide(&f.model, &f.pass, f.observation, &decision);
    assert_true(decision.has_scores);
    f.model.weights.phase_readout.at[0] = INFINITY;
    gw_critic_model_decide(&f.model, &f.pass, f.observation, &decision);
    assert_false(decision.has_scores);
    assert_int_equal(decision.phase, GW_NONE);
    tear_down(&f);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gradients_match_finite_differences),
        cmocka_unit_test(turning_the_traffic_turns_the_values),
        cmocka_unit_test(a_signal_sees_the_lanes_that_it_feeds_and_is_fed_by),
        cmocka_unit_test(through_lanes_are_joined_even_across_a_junction_with_no_signal),
        cmocka_unit_test(a_signal_answers_for_the_queue_behind_its_bays),
        cmocka_unit_test(the_next_arrivals_time_counts_only_if_decisions_are_frequent),
        cmocka_unit_test(shared_lanes_are_served_in_full_in_part_or_by_giving_way),
        cmocka_unit_test(values_that_overflow_are_no_answer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
