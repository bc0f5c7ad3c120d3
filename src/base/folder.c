#include "base/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

bool gw_folder_make(const char *path, gw_error *err) {
    if (!*path) return gw_fail(err, GW_BAD_USAGE, "the name of a folder is empty");
    gw_path partial;
    if (!gw_path_format(&partial, err, "%s/", path)) return false;
    for (char *slash = strchr(partial.text + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(partial.text, 0777) != 0 && !gw_is_folder(partial.text)) {
            return gw_file_fail(partial.text, "make a folder", err);
        }
        *slash = '/';
    }
    return true;
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *walk) {
    (void)info, (void)type, (void)walk;
    return remove(path);
}

bool gw_folder_remove(const char *path, gw_error *err) {
    enum { OPEN_FOLDERS = 16 };
    if (nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) == 0 || errno == ENOENT) return true;
    return gw_file_fail(path, "remove", err);
}

static int is_work(const struct dirent *entry) {
    const char *name = entry->d_name;
    return strcmp(name, ".") != 0 && strcmp(name, "..") != 0 && fnmatch("*.partial", name, 0) != 0;
}

static bool check_holds_no_work(const char *path, gw_error *err) {
    struct dirent **entries;
    int count = scandir(path, &entries, is_work, alphasort);
    if (count < 0) return gw_file_fail(path, "read the folder", err);
    if (count > 0) {
        gw_error_set(err, GW_BAD_INPUT, "%s: the folder holds other work (%s); choose a new or empty one",
                     path, entries[0]->d_name);
    }
    for (int i = 0; i < count; i++) free(entries[i]);
    free((void *)entries);
    return count == 0;
}

bool gw_folder_claim(gw_folder_lock *lock, const char *path, bool may_hold_work, gw_error *err) {
    *lock = (gw_folder_lock){0};
    if (!gw_folder_make(path, err)) return false;
    lock->descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock->descriptor < 0) return gw_file_fail(path, "open the folder", err);
    lock->held = true;
    bool ok = flock(lock->descriptor, LOCK_EX | LOCK_NB) == 0;
    if (!ok && errno == EWOULDBLOCK) {
        gw_error_set(err, GW_BAD_INPUT, "%s: another run is writing to this folder; choose another", path);
    } else if (!ok) {
        gw_file_fail(path, "lock the folder", err);
    }
    ok = ok && (may_hold_work || check_holds_no_work(path, err));
    if (!ok) gw_folder_release(lock);
    return ok;
}

void gw_folder_release(gw_folder_lock *lock) {
    if (lock->held) (void)close(lock->descriptor);
    lock->held = false;
}
