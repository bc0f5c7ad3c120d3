#include "lm/fingerprint.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/hash.h"

static int is_model_file(const struct dirent *entry) {
    const char *pattern = "@(config.json|adapter_config.json|tokenizer.json|*.safetensors)";
    return fnmatch(pattern, entry->d_name, FNM_EXTMATCH) == 0;
}

static int is_chat_file(const struct dirent *entry) {
    const char *pattern = "@(tokenizer_config.json|chat_template.jinja|generation_config.json)";
    return fnmatch(pattern, entry->d_name, FNM_EXTMATCH) == 0;
}

static bool hash_file(uint64_t *hash, const char *folder, const char *name, gw_error *err) {
    gw_path path;
    if (!gw_path_join(&path, folder, name, err)) return false;
    FILE *stream = fopen(path.text, "rbe");
    if (!stream) return gw_file_fail(path.text, "open", err);
    char block[1 << 16];
    while (!feof(stream) && !ferror(stream))
        *hash = gw_hash(*hash, block, fread(block, 1, sizeof block, stream));
    bool ok = !ferror(stream) || gw_file_fail(path.text, "read", err);
    (void)fclose(stream);
    return ok;
}

static bool hash_files(uint64_t *hash, const char *folder, int (*is_wanted)(const struct dirent *),
                       gw_error *err) {
    struct dirent **entries;
    int count = scandir(folder, &entries, is_wanted, versionsort);
    if (count < 0) return gw_file_fail(folder, "read the folder", err);
    bool ok = true;
    for (int i = 0; i < count; i++) {
        ok = ok && hash_file(hash, folder, entries[i]->d_name, err);
        free(entries[i]);
    }
    free((void *)entries);
    return ok;
}

bool gw_lm_hash_folder(uint64_t *hash, const char *folder, gw_error *err) {
    return hash_files(hash, folder, is_model_file, err);
}

bool gw_lm_hash_chat(uint64_t *hash, const char *folder, gw_error *err) {
    return hash_files(hash, folder, is_chat_file, err);
}
