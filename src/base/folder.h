// Making and removing folders, and claiming one for a run's output.
#ifndef GW_BASE_FOLDER_H
#define GW_BASE_FOLDER_H

#include "base/error.h"

// Makes the folder and any missing parents.
bool gw_folder_make(const char *path, gw_error *err);

// Removes a folder and all in it, without following links. A missing folder is no error.
bool gw_folder_remove(const char *path, gw_error *err);

// Held from gw_folder_claim until gw_folder_release or the end of the process. A zeroed struct holds nothing.
typedef struct gw_folder_lock {
    bool held;
    int descriptor;
} gw_folder_lock;

// Makes the folder if needed and locks it. Refuses one that another run is writing, and, unless
// `may_hold_work`, one that holds anything but the partial files of a run that was killed.
bool gw_folder_claim(gw_folder_lock *lock, const char *path, bool may_hold_work, gw_error *err);
void gw_folder_release(gw_folder_lock *lock);

#endif
