#include "train/checkpoint_copy.h"

#include <dirent.h>
#include <stdlib.h>

// One with no name ends the list.
typedef struct sent_file {
    gw_text name, contents;
} sent_file;

static void carry_file(void *context, gw_parcel *parcel) {
    sent_file *file = context;
    gw_parcel_text(parcel, &file->name);
    gw_parcel_text(parcel, &file->contents);
}

static bool send_file(const char *folder, const char *name, gw_ranks *ranks, gw_error *err) {
    sent_file file = {0};
    gw_path path;
    if (!gw_path_join(&path, folder, name, err)) return false;
    file.contents.bytes = gw_file_read(path.text, SIZE_MAX / 2, &file.contents.length, err);
    gw_text_add(&file.name, name);
    bool ok = file.contents.bytes && gw_ranks_tell(ranks, carry_file, &file, err);
    free(file.contents.bytes);
    gw_text_free(&file.name);
    return ok;
}

static bool send_files(const char *folder, gw_ranks *ranks, gw_error *err) {
    DIR *listing = opendir(folder);
    if (!listing) return gw_file_fail(folder, "read the folder", err);
    bool ok = true;
    for (const struct dirent *entry; ok && (entry = readdir(listing));)
        ok = !gw_is_file_in(folder, entry->d_name) || send_file(folder, entry->d_name, ranks, err);
    (void)closedir(listing);
    return ok && gw_ranks_tell(ranks, carry_file, &(sent_file){0}, err);
}

static bool receive_files(const char *folder, gw_ranks *ranks, gw_error *err) {
    sent_file file = {0};
    bool ok = gw_ranks_tell(ranks, carry_file, &file, err);
    while (ok && file.name.length > 0) {
        gw_path path;
        ok = gw_path_join(&path, folder, file.name.bytes, err) &&
             gw_file_write(path.text, gw_text_string(&file.contents), file.contents.length, err) &&
             gw_ranks_tell(ranks, carry_file, &file, err);
    }
    gw_text_free(&file.name);
    gw_text_free(&file.contents);
    return ok;
}

bool gw_checkpoint_copy(gw_process *scratch, const char *folder, gw_ranks *ranks, gw_error *err) {
    if (ranks->rank == 0) return send_files(folder, ranks, err);
    return gw_process_open(scratch, err) && receive_files(scratch->folder.text, ranks, err);
}
