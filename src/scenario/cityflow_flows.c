#include <math.h>

#include "scenario/cityflow.h"
#include "scenario/demand_builder.h"
#include "scenario/fields.h"

static const double MAX_TIME_S = 1e10;
static const double ENDLESS = -1;

static bool read_type(const gw_fields *fields, const gw_node *flow, gw_vehicle_type *type) {
    const gw_node *vehicle = gw_field(fields, flow, "vehicle", GW_NODE_OBJECT);
    return vehicle && gw_number_field(fields, vehicle, "length", 0.1, 1000, &type->length_m) &&
           gw_number_field(fields, vehicle, "maxPosAcc", 0.01, 1000, &type->max_accel_mps2) &&
           gw_number_field(fields, vehicle, "maxNegAcc", 0.01, 1000, &type->max_brake_mps2) &&
           gw_number_field(fields, vehicle, "usualPosAcc", 0.01, 1000, &type->usual_accel_mps2) &&
           gw_number_field(fields, vehicle, "usualNegAcc", 0.01, 1000, &type->usual_brake_mps2) &&
           gw_number_field(fields, vehicle, "minGap", 0, 1000, &type->min_gap_m) &&
           gw_number_field(fields, vehicle, "maxSpeed", 0.1, 1000, &type->max_speed_mps) &&
           gw_number_field(fields, vehicle, "headwayTime", 0, 1000, &type->headway_s);
}

// It moves nothing, so one that makes no sense is no reason to refuse the file.
static float width_m(const gw_node *flow) {
    const gw_node *width = gw_node_find(gw_node_find(flow, "vehicle"), "width");
    return width && width->kind == GW_NODE_NUMBER ? (float)fmin(fmax(width->number, 0), 1000) : 0;
}

static bool read_route(const gw_fields *fields, const gw_node *flow, gw_demand_builder *builder) {
    const gw_node *route = gw_field(fields, flow, "route", GW_NODE_LIST);
    if (!route) return false;
    for (const gw_node *name = gw_node_first(route); name < gw_node_after(route);
         name = gw_node_after(name)) {
        if (!gw_expect_kind(fields, name, "each road of a route", GW_NODE_STRING)) return false;
        int road = gw_find_road(builder->network, name->string);
        if (road == GW_NONE) {
            return gw_fields_fail(fields, name,
                                  "the network has no road \"%.200s\"; check that these flows belong to it",
                                  name->string);
        }
        if (!gw_demand_add_road(builder, road, fields->err)) return gw_fields_locate(fields, name);
    }
    return true;
}

static bool read_flow(void *context, const gw_document *document, const gw_node *flow, gw_error *err) {
    gw_demand_builder *builder = context;
    gw_fields fields = {
        .document = document, .err = err, .subject = "flow", .index = builder->demand.flow_count};
    gw_vehicle_type type;
    double start_s = 0, end_s = ENDLESS, interval_s;
    if (!read_type(&fields, flow, &type) || !read_route(&fields, flow, builder) ||
        !gw_number_field(&fields, flow, "interval", 0.001, MAX_TIME_S, &interval_s) ||
        !gw_optional_number_field(&fields, flow, "startTime", 0, MAX_TIME_S, &start_s) ||
        !gw_optional_number_field(&fields, flow, "endTime", ENDLESS, MAX_TIME_S, &end_s)) {
        return false;
    }
    if (end_s == ENDLESS) end_s = INFINITY;
    if (end_s < start_s) {
        return gw_fields_fail(&fields, flow, "it ends at %g s, before it starts at %g s; -1 means never",
                              end_s, start_s);
    }
    if (!gw_demand_add_flow(builder, &type, start_s, end_s, interval_s, err))
        return gw_fields_locate(&fields, flow);
    builder->demand.flows[fields.index].width_m = width_m(flow);
    return true;
}

gw_demand *gw_cityflow_read_flows(const char *path, const gw_network *network, gw_error *err) {
    gw_demand_builder builder = {.network = network};
    gw_document *document = gw_document_read(path, read_flow, &builder, err);
    bool ok = document && gw_cityflow_expect(path, gw_document_root(document), GW_CITYFLOW_FLOWS, err);
    gw_document_destroy(document);
    return gw_demand_finish(&builder, ok, err);
}
