// The calibration figures of docs/junction.md: `make build/junction && build/junction`.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "scenario/junction/capacity.h"
#include "traffic/survey.h"

enum { SEEDS = 20, DAYS = 5, QUEUED = 12 };

static const double SPEEDS_KMH[] = {30, 50, 65, 80};

static void print_error(double found, double expected) {
    printf(" %+6.1f%%", 100 * (found / expected - 1));
}

static void saturation(void) {
    puts("Saturation flow against the setting. At 30, 50, 65 and 80 km/h: through | left | right | cars per "
         "heavy");
    for (int vph = 1400; vph <= 2200; vph += 200) {
        printf("%d", vph);
        for (int column = 0; column < 3; column++) {
            int move = (int[]){NBT, NBL, NBR}[column];
            for (size_t i = 0; i < GW_COUNT(SPEEDS_KMH); i++)
                print_error(survey_saturation_vph(vph, SPEEDS_KMH[i], move, 0, QUEUED),
                            vph * gw_way_factor(gw_way_of(move)));
            printf(" |");
        }
        for (size_t i = 0; i < GW_COUNT(SPEEDS_KMH); i++)
            printf(" %.2f",
                   1 + (vph / survey_saturation_vph(vph, SPEEDS_KMH[i], NBT, 0.2, QUEUED) - 1) / 0.2);
        puts("");
    }
}

static void delay_row(delay_case trial) {
    static const double LOADS[] = {0.2, 0.4, 0.6, 0.7, 0.8, 0.9};
    printf("%4.0f %3.0f %d %4.0f %3.0f ", trial.saturation_vph, trial.speed_kmh, trial.lane_count,
           trial.cycle_s, trial.green_s);
    for (size_t i = 0; i < GW_COUNT(LOADS); i++) {
        trial.load = LOADS[i];
        printf(" %+6.1f%%", 100 * survey_webster_error(trial, SEEDS));
    }
    printf(" | %+6.1f%%", 100 * ideal_webster_error(trial, SEEDS));
    trial.counts = RANDOM_DAY;
    printf(" | %+6.1f%%\n", 100 * survey_webster_error(trial, DAYS));
}

static void delay(void) {
    static const double TIMINGS_S[][2] = {{40, 15}, {60, 25},  {90, 20}, {90, 40},
                                          {90, 60}, {120, 55}, {150, 70}};
    puts("\nDelay against Webster's. Saturation, km/h, lanes, cycle, green; v/c 0.2, 0.4, 0.6, 0.7, 0.8, 0.9 "
         "for an hour\n"
         "of even counts | an ideal queue at 0.9 in those hours | 0.9 for days of random counts");
    for (int lanes = 1; lanes <= 3; lanes++) {
        for (size_t i = 0; i < GW_COUNT(TIMINGS_S); i++)
            delay_row((delay_case){1900, 50, TIMINGS_S[i][0], TIMINGS_S[i][1], 0, lanes, EVEN_HOUR});
    }
    for (int vph = 1400; vph <= 2200; vph += 400) {
        for (size_t i = 0; i < GW_COUNT(SPEEDS_KMH); i++)
            delay_row((delay_case){vph, SPEEDS_KMH[i], 70, 30, 0, 1, EVEN_HOUR});
    }
}

static void permitted_lefts(void) {
    puts("\nPermitted lefts an hour, with 40 s of green in 90. Opposing lanes and flow, simulated, by "
         "formula");
    for (int lanes = 1; lanes <= 2; lanes++) {
        for (int opposing = 0; opposing <= 750 * lanes; opposing += 150 * lanes) {
            gw_intersection *site = new_site(1900, 50);
            add_lane(site, NBL, 1200);
            for (int lane = 0; lane < lanes; lane++) add_lane(site, SBT, opposing);
            set_green(site, 1U << SBT, 1U << NBL, 40, 90);
            double served = survey_served(site, NBL, SEEDS);
            gw_flows flows = gw_mean_flows(site);
            printf("%d %4d %4.0f %4.0f\n", lanes, opposing, served,
                   gw_intersection_capacity(site, &flows).groups[0].capacity_vph);
            free(site);
        }
    }
}

int main(void) {
    saturation();
    delay();
    permitted_lefts();
    return 0;
}
