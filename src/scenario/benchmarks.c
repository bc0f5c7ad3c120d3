#include "scenario/benchmarks.h"

#include <stdlib.h>
#include <strings.h>

#include "base/memory.h"
#include "scenario/scenario.h"

#define LLMTSC "https://github.com/yyccbb/FYP_LLMTSC/tree/111f84abca34b1953083613be86c56f3eaa782e6/data/"
#define LIBSIGNAL                                                                                            \
    "https://github.com/DaRL-LibSignal/LibSignal/tree/127af9f93902778e556de2eedb2b606c4c9447e6/data/"        \
    "raw_data/"
#define RESCO                                                                                                \
    "https://github.com/LucasAlegre/sumo-rl/tree/41e4c63eb4652c27ec18bc553048bb251f01cddf/sumo_rl/nets/"     \
    "RESCO/"
#define SUMO(name) {name, "sumo/" name, name ".net.xml", name ".rou.xml", RESCO name, name ".sumocfg"}
#define CITYFLOW(name, folder, roadnet, flows, source)                                                       \
    {name, "cityflow/" folder, roadnet, flows, source, NULL}

struct gw_benchmark {
    const char *name;
    const char *folder, *roadnet, *flows;
    const char *source;
    const char *config;  // SUMO's, which names the other two
};

static const gw_benchmark BENCHMARKS[] = {
    CITYFLOW("jinan1", "jinan", "roadnet_3_4.json", "anon_3_4_jinan_real.json", LLMTSC "Jinan"),
    CITYFLOW("jinan2", "jinan", "roadnet_3_4.json", "anon_3_4_jinan_real_2000.json", LLMTSC "Jinan"),
    CITYFLOW("jinan3", "jinan", "roadnet_3_4.json", "anon_3_4_jinan_real_2500.json", LLMTSC "Jinan"),
    CITYFLOW("hangzhou1", "hangzhou", "roadnet_4_4.json", "anon_4_4_hangzhou_real.json", LLMTSC "Hangzhou"),
    CITYFLOW("hangzhou2", "hangzhou", "roadnet_4_4.json", "anon_4_4_hangzhou_real_5816.json",
             LLMTSC "Hangzhou"),
    CITYFLOW("cityflow1x1", "hangzhou_1x1", "roadnet.json", "flow.json",
             LIBSIGNAL "hangzhou_1x1_bc-tyc_18041610_1h"),
    CITYFLOW("atlanta", "atlanta", "roadnet_atlanta.json", "atlanta.json", LIBSIGNAL "atlanta_1x5"),
    CITYFLOW("cologne3-cityflow", "cologne3", "cologne3_roadnet_red.json", "cologne3_flow.json",
             LIBSIGNAL "cologne3"),
    CITYFLOW("manhattan", "manhattan", "roadnet_16_3.json", "anon_16_3_newyork_real.json",
             LIBSIGNAL "manhattan_16x3"),
    SUMO("cologne1"),
    SUMO("cologne3"),
    SUMO("ingolstadt1"),
    SUMO("ingolstadt21"),
};

const char *gw_benchmark_name(int index) {
    return index >= 0 && index < (int)GW_COUNT(BENCHMARKS) ? BENCHMARKS[index].name : NULL;
}

const gw_benchmark *gw_find_benchmark(const char *name) {
    for (size_t i = 0; i < GW_COUNT(BENCHMARKS); i++) {
        if (strcasecmp(BENCHMARKS[i].name, name) == 0) return &BENCHMARKS[i];
    }
    return NULL;
}

static bool find_root(gw_path *root, const char *data_folder, gw_error *err) {
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (data_folder && data_folder[0]) return gw_path_format(root, err, "%s", data_folder);
    if (cache && cache[0]) return gw_path_join(root, cache, "greenwise", err);
    if (home && home[0]) return gw_path_join(root, home, ".cache/greenwise", err);
    return gw_fail(err, GW_BAD_INPUT, "HOME is not set; set GREENWISE_DATA to the folder of benchmarks");
}

bool gw_benchmark_find_files(gw_benchmark_files *files, const gw_benchmark *benchmark,
                             const char *data_folder, gw_error *err) {
    const char *names[] = {benchmark->roadnet, benchmark->flows, benchmark->config};
    gw_path root, folder, *paths[] = {&files->roadnet, &files->flows, &files->config};
    if (!find_root(&root, data_folder, err) || !gw_path_join(&folder, root.text, benchmark->folder, err))
        return false;
    files->config.text[0] = '\0';
    for (size_t i = 0; i < GW_COUNT(names) && names[i]; i++) {
        if (!gw_path_join(paths[i], folder.text, names[i], err)) return false;
        if (gw_is_file(paths[i]->text)) continue;
        return gw_fail(
            err, GW_BAD_INPUT,
            "%s: %s is missing; download %s%s%s and %s into that folder from %s, or set GREENWISE_DATA "
            "to a folder that holds %s",
            benchmark->name, paths[i]->text, benchmark->config ? benchmark->config : "",
            benchmark->config ? ", " : "", benchmark->roadnet, benchmark->flows, benchmark->source,
            benchmark->folder);
    }
    return true;
}
