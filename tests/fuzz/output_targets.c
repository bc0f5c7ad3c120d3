// What greenwise or a drawing tool wrote, and a user may have edited since.

#include "base/folder.h"
#include "base/json.h"
#include "control/registry.h"
#include "episode/episode.h"
#include "fuzz/target.h"
#include "report/chat_export.h"
#include "signal/star.h"
#include "study/counted_area.h"
#include "vision/count/outlines.h"

// ---- decisions.jsonl: accepted if it can be replayed ----

static bool replay(const char *path, gw_error *err) {
    static gw_site site;
    if (!site.layout) site = named_site("grid:1x1", "llmlight");
    gw_path spec;
    CHECK_OK(gw_path_format(&spec, err, "replay:%s", path), *err);
    gw_controller *controller =
        gw_controller_create(spec.text, &(gw_controller_def){.layout = site.layout}, err);
    gw_episode_def def = gw_default_episode_def();
    def.traffic.duration_s = 40;
    gw_episode *episode = controller ? gw_episode_create(site.scenario, site.layout, &def, err) : NULL;
    bool ok = episode && gw_episode_run(episode, controller, NULL, err);
    gw_episode_destroy(episode);
    gw_controller_destroy(controller);
    return ok;
}

static int run_decisions(const uint8_t *data, size_t size) {
    gw_error err = {0};
    gw_path path = write_parts((input){data, size}, (const char *[]){"decisions.jsonl"}, 1);
    gw_path folder = scratch_path("chats");
    json_t *summary = gw_export_chats((const char *[]){path.text}, 1, folder.text, &err);
    (void)verdict(summary, &err);
    json_decref(summary);
    CHECK_OK(gw_folder_remove(folder.text, &err), err);
    return verdict(replay(path.text, &err), &err);
}

static void seed_decisions(seed_list *seeds) {
    add_fixture_seed(seeds, "fuzz/decisions.jsonl");
}

const fuzz_target decisions_target = {"decisions", run_decisions, seed_decisions, 150, 3};

// ---- Lane outlines ----

static int run_outlines(const uint8_t *data, size_t size) {
    static gw_outlines outlines;
    outlines = (gw_outlines){0};
    gw_error err = {0};
    gw_path path = write_parts((input){data, size}, (const char *[]){"lanes.json"}, 1);
    bool ok = gw_outlines_read(&outlines, path.text, 200, 200, &err);
    for (int i = 0; ok && i < outlines.count; i++) assert_true(outlines.items[i].index >= 0);
    gw_outlines_free(&outlines);
    return verdict(ok, &err);
}

static void seed_outlines(seed_list *seeds) {
    add_fixture_seed(seeds, "fuzz/outlines.json");
}

const fuzz_target outlines_target = {"outlines", run_outlines, seed_outlines, 500, 14};

// ---- The folder that `count` writes, as `rank` reads it ----

static int run_area(const uint8_t *data, size_t size) {
    static gw_counted_area area;
    area = (gw_counted_area){0};
    gw_error err = {0};
    gw_path folder = scratch_path("area");
    gw_protocol protocol;
    gw_ranking_def ranking = gw_default_ranking_def();
    CHECK_OK(gw_folder_make(folder.text, &err) && gw_protocol_find(&protocol, "field", &err), err);
    (void)write_parts((input){data, size},
                      (const char *[]){"area/summary.json", "area/lanes.csv", "area/counts.csv"}, 3);
    bool ok = gw_counted_area_load(&area, folder.text, &(gw_area_reading){&protocol, &ranking, NULL}, &err);
    gw_site_free(&area.site);
    return verdict(ok, &err);
}

static void seed_area(seed_list *seeds) {
    add_fixture_seed(seeds, "fuzz/area/summary.json fuzz/area/lanes.csv fuzz/area/counts.csv");
}

const fuzz_target area_target = {"area", run_area, seed_area, 150, 22};
