// A junction for each node that vehicles reach, and one for all the nodes of a signal.
#include "scenario/sumo/import.h"

typedef struct node_use {
    int light;  // or GW_NONE
    bool has_road;
    bool has_way_on;  // other than back
} node_use;

typedef struct light_use {
    bool has_node, has_link, shares_node;
    int node_count, junction;  // if it is a signal
    gw_point position_sum;
} light_use;

typedef struct survey {
    node_use *nodes;    // [the net's node_count]
    light_use *lights;  // [the programs' light_count]
} survey;

static const gw_program *program_of(const gw_programs *programs, int light) {
    return &programs->programs[programs->lights[light]];
}

static bool note_light(survey *found, const gw_net *net, const gw_net_connection *connection, gw_error *err) {
    int light = gw_names_find(&net->programs->light_ids, connection->light_id);
    if (light == GW_NONE)
        return gw_fail(err, GW_BAD_INPUT, "no <tlLogic> has the id \"%.200s\"", connection->light_id);
    const gw_program *program = program_of(net->programs, light);
    if (program->phase_count > 0 && connection->letter >= program->letter_count) {
        return gw_fail(err, GW_BAD_INPUT, "linkIndex is %d, but the program at %s:%ld has only %d letters",
                       connection->letter, program->place.path, program->place.line, program->letter_count);
    }
    node_use *node = &found->nodes[gw_net_node_of(net, connection)];
    if (node->light != GW_NONE && node->light != light)
        found->lights[light].shares_node = found->lights[node->light].shares_node = true;
    node->light = light;
    found->lights[light].has_node = true;
    found->lights[light].has_link |= gw_net_is_link(net, connection);
    return true;
}

static bool survey_net(survey *found, const gw_net *net, gw_error *err) {
    for (int n = 0; n < net->node_count; n++) found->nodes[n].light = GW_NONE;
    for (int l = 0; l < net->lane_count; l++) {
        if (!gw_net_is_road_lane(net, l)) continue;
        const gw_net_edge *edge = gw_net_edge_of(net, l);
        found->nodes[edge->from_node].has_road = found->nodes[edge->to_node].has_road = true;
    }
    for (int c = 0; c < net->connection_count; c++) {
        const gw_net_connection *connection = &net->connections[c];
        int node = gw_net_node_of(net, connection);
        found->nodes[node].has_way_on |= gw_net_is_link(net, connection) && connection->direction != 't';
        if (!connection->light_id || net->nodes[node].is_railway) continue;
        if (!note_light(found, net, connection, err)) return gw_fail_at(err, connection->place);
    }
    return true;
}

// SUMO keeps the other lights: those that are off, stop no vehicle, or share a node.
static void keep_signals(survey *found, const gw_import *import) {
    const gw_net *net = import->net;
    for (int n = 0; n < net->node_count; n++) {
        if (found->nodes[n].light == GW_NONE) continue;
        light_use *light = &found->lights[found->nodes[n].light];
        if (import->config->lights_off || !light->has_link || light->shares_node ||
            program_of(net->programs, found->nodes[n].light)->phase_count == 0) {
            found->nodes[n].light = GW_NONE;
            continue;
        }
        light->junction = GW_NONE;
        light->node_count++;
        light->position_sum.x_m += net->nodes[n].position.x_m;
        light->position_sum.y_m += net->nodes[n].position.y_m;
    }
}

static bool add_signal(gw_import *import, light_use *light, const gw_program *program, gw_error *err) {
    gw_point middle = {light->position_sum.x_m / light->node_count,
                       light->position_sum.y_m / light->node_count};
    light->junction = import->network->junction_count;
    import->programs[light->junction] = program;
    return gw_network_add_junction(import->network, program->light_id, middle, 0, false, err);
}

// Lights and nodes are named apart in SUMO, so a node may have to give up its name.
static bool add_plain(gw_import *import, const survey *found, int n, gw_error *err) {
    const gw_net_node *node = &import->net->nodes[n];
    int namesake = gw_names_find(&import->net->programs->light_ids, node->id);
    gw_path name;
    bool taken = namesake != GW_NONE && found->lights[namesake].node_count > 0;
    if (taken && !gw_path_format(&name, err, "%s (node)", node->id)) return false;
    return gw_network_add_junction(import->network, taken ? name.text : node->id, node->position, 0,
                                   !found->nodes[n].has_way_on, err);
}

static bool add_node(gw_import *import, survey *found, int n, gw_error *err) {
    const node_use *node = &found->nodes[n];
    if (node->light == GW_NONE) {
        if (!node->has_road) return true;
        import->node_junctions[n] = import->network->junction_count;
        return add_plain(import, found, n, err);
    }
    light_use *light = &found->lights[node->light];
    const gw_program *program = program_of(import->net->programs, node->light);
    if (light->junction == GW_NONE && !add_signal(import, light, program, err)) return false;
    import->node_junctions[n] = light->junction;
    return true;
}

bool gw_import_junctions(gw_import *import, gw_error *err) {
    const gw_net *net = import->net;
    size_t node_count = (size_t)net->node_count;
    survey found = {
        gw_arena_alloc(import->scratch, node_count, sizeof(node_use), err),
        gw_arena_alloc(import->scratch, (size_t)net->programs->light_count, sizeof(light_use), err)};
    import->node_junctions = gw_import_indices(import, net->node_count, err);
    import->programs = (const gw_program **)gw_arena_alloc(import->scratch, node_count, sizeof(void *), err);
    if (import->scratch->failed || !survey_net(&found, net, err)) return false;
    keep_signals(&found, import);
    for (int n = 0; n < net->node_count; n++) {
        if (!add_node(import, &found, n, err)) return gw_fail_at(err, net->nodes[n].place);
    }
    for (int i = 0; i < net->programs->light_count; i++)
        import->sumo->other_light_count += found.lights[i].has_node && found.lights[i].node_count == 0;
    return true;
}
