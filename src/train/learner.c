#include "train/learner.h"

#include <math.h>
#include <string.h>

#include "base/file.h"
#include "base/hash.h"
#include "lm/fingerprint.h"
#include "lm/hub.h"
#include "train/new_model.h"

#define CHECKPOINT_FILE "learner.safetensors"

const gw_setting gw_learner_settings[] = {
    GW_INT_SETTING(gw_learner_def, layers, 1, 64),
    GW_INT_SETTING(gw_learner_def, width, 8, 4096),
    GW_INT_SETTING(gw_learner_def, heads, 1, 64),
    GW_INT_SETTING(gw_learner_def, mlp_width, 8, 16384),
    GW_INT_SETTING(gw_learner_def, lora_rank, 0, 256),
    GW_REAL_SETTING(gw_learner_def, lora_alpha, 0.001, 1024),
    GW_REAL_SETTING(gw_learner_def, lora_dropout, 0, 0.9),
    GW_REAL_SETTING(gw_learner_def, adam_beta2, 0, 0.99999),
    GW_REAL_SETTING(gw_learner_def, weight_decay, 0, 1),
    GW_REAL_SETTING(gw_learner_def, max_grad_norm, 0, 1e6),
    GW_REAL_SETTING(gw_learner_def, muon_rate, 0, 1000),
    {0},
};

gw_learner_def gw_default_learner_def(void) {
    return (gw_learner_def){.layers = 4,
                            .width = 64,
                            .heads = 4,
                            .mlp_width = 128,
                            .lora_rank = 8,
                            .lora_alpha = 16,
                            .lora_dropout = 0.05,
                            .adam_beta2 = 0.99,
                            .weight_decay = 0.01,
                            .max_grad_norm = 1,
                            .muon_rate = 1.5};
}

// An adapter names the very commit of its base, so that a later upload cannot change what it runs on.
static bool add_adapter(gw_lm *model, const gw_learner_def *def, const gw_learner_source *source,
                        const gw_hub_model *found, gw_error *err) {
    gw_path pinned;
    if (!gw_path_format(&pinned, err, "%.*s@%s", (int)strcspn(source->base, "@"), source->base,
                        found->commit)) {
        return false;
    }
    gw_lora_def lora = gw_default_lora_def();
    lora.rank = def->lora_rank;
    lora.alpha = def->lora_alpha;
    lora.dropout = def->lora_dropout;
    lora.seed = source->seed;
    lora.base_name = found->commit[0] ? pinned.text : NULL;
    return gw_lm_add_lora(model, &lora, err);
}

static bool open_base(gw_learner *learner, const gw_learner_def *def, const gw_learner_source *source,
                      gw_error *err) {
    gw_hub_model found;
    // Rank 0 goes first, so that a cache that the ranks share is filled once.
    if (!gw_ranks_lead(source->ranks)) gw_ranks_meet(source->ranks);
    if (!gw_hub_resolve(&found, source->base, gw_speaker_check_folder, source->progress, err)) return false;
    if (gw_ranks_lead(source->ranks)) gw_ranks_meet(source->ranks);
    learner->speaker = gw_speaker_open(found.folder, &source->speaker, source->threads, err);
    if (!learner->speaker) return false;
    gw_lm *model = gw_speaker_model(learner->speaker);
    learner->weights_fingerprint = GW_HASH_START;
    if (!gw_lm_hash_folder(&learner->weights_fingerprint, gw_lm_base_folder(model), err)) return false;
    learner->base_fingerprint = learner->weights_fingerprint;
    if (!gw_lm_hash_chat(&learner->base_fingerprint, gw_speaker_chat_folder(model, found.folder), err))
        return false;
    // A base that is an adapter has that adapter trained further.
    if (gw_lm_has_lora(model)) return gw_lm_hash_folder(&learner->base_fingerprint, found.folder, err);
    return def->lora_rank == 0 || add_adapter(model, def, source, &found, err);
}

bool gw_learner_open(gw_learner *learner, const gw_learner_def *def, const gw_learner_source *source,
                     gw_error *err) {
    *learner = (gw_learner){.ranks = source->ranks};
    if (source->base && !open_base(learner, def, source, err)) return false;
    if (!source->base) learner->speaker = gw_new_model(def, source, err);
    if (!learner->speaker) return false;
    gw_speaker_spread(learner->speaker, source->ranks);

    gw_adamw_def adamw = gw_default_adamw_def();
    adamw.beta2 = def->adam_beta2;
    adamw.weight_decay = def->weight_decay;
    adamw.max_grad_norm = def->max_grad_norm;
    gw_lm *model = gw_speaker_model(learner->speaker);
    learner->pass = gw_lm_pass_create(model, err);
    if (learner->pass) learner->optimizer = gw_lm_optimizer_create(model, &adamw, err);
    if (learner->optimizer && !source->base) gw_lm_optimizer_use_muon(learner->optimizer, def->muon_rate);
    return learner->optimizer != NULL;
}

void gw_learner_close(gw_learner *learner) {
    gw_lm_optimizer_free(learner->optimizer);
    gw_lm_pass_free(learner->pass);
    gw_speaker_destroy(learner->speaker);
    *learner = (gw_learner){0};
}

bool gw_learner_write_checkpoint(void *learner, const char *folder, gw_error *err) {
    gw_path path;
    return gw_path_join(&path, folder, CHECKPOINT_FILE, err) &&
           gw_lm_optimizer_save(((gw_learner *)learner)->optimizer, path.text, NULL, 0, err);
}

bool gw_learner_read_checkpoint(gw_learner *learner, const char *folder, gw_error *err) {
    gw_path path;
    return gw_path_join(&path, folder, CHECKPOINT_FILE, err) &&
           gw_lm_optimizer_load(learner->optimizer, path.text, err);
}

double gw_learning_rate(double peak, double done) {
    const double rise_share = 0.04, least_share = 0.02;
    return peak * fmax(least_share, fmin(done / rise_share, (1 - done) / (1 - rise_share)));
}
