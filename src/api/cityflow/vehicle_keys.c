// CityFlow's names and defaults for what describes a pushed vehicle. The ranges are those of a flow file.
#include <string.h>

#include "api/cityflow/engine.h"

typedef struct key {
    const char *name;
    size_t offset;
    double usual, min, max;
} key;

static const key KEYS[GW_VEHICLE_KEY_COUNT] = {
    {"speed", offsetof(gw_given_vehicle, speed_mps), 0, 0, GW_MAX_GIVEN_SPEED_MPS},
    {"width", offsetof(gw_given_vehicle, width_m), GW_DEFAULT_WIDTH_M, 0, 1000},
    {"length", offsetof(gw_given_vehicle, type.length_m), 5, 0.1, 1000},
    {"maxPosAcc", offsetof(gw_given_vehicle, type.max_accel_mps2), 4.5, 0.01, 1000},
    {"maxNegAcc", offsetof(gw_given_vehicle, type.max_brake_mps2), 4.5, 0.01, 1000},
    {"usualPosAcc", offsetof(gw_given_vehicle, type.usual_accel_mps2), 2.5, 0.01, 1000},
    {"usualNegAcc", offsetof(gw_given_vehicle, type.usual_brake_mps2), 2.5, 0.01, 1000},
    {"minGap", offsetof(gw_given_vehicle, type.min_gap_m), 2, 0, 1000},
    {"maxSpeed", offsetof(gw_given_vehicle, type.max_speed_mps), 16.66667, 0.1, GW_MAX_GIVEN_SPEED_MPS},
    {"headwayTime", offsetof(gw_given_vehicle, type.headway_s), 1, 0, 1000},
};

bool gw_given_vehicle_read(gw_given_vehicle *given, const gw_cityflow_setting *settings, int count,
                           gw_error *err) {
    for (const key *k = KEYS; k < KEYS + GW_VEHICLE_KEY_COUNT; k++) {
        double value = k->usual;
        for (int i = 0; i < count; i++) {
            if (strcmp(settings[i].name, k->name) == 0) value = settings[i].value;
        }
        if (!(value >= k->min && value <= k->max)) {
            return gw_fail(err, GW_BAD_INPUT, "a vehicle's \"%s\" is %g; it must be from %g to %g", k->name,
                           value, k->min, k->max);
        }
        memcpy((char *)given + k->offset, &value, sizeof value);
    }
    return true;
}

void gw_given_vehicle_write(const gw_given_vehicle *given,
                            gw_cityflow_setting settings[GW_VEHICLE_KEY_COUNT]) {
    for (int i = 0; i < GW_VEHICLE_KEY_COUNT; i++) {
        settings[i].name = KEYS[i].name;
        memcpy(&settings[i].value, (const char *)given + KEYS[i].offset, sizeof settings[i].value);
    }
}
