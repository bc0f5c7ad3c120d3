// The `greenwise` command that pip installs. It becomes the program in the package, without starting Python.
#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

// From bin/: the packages of an environment or a user, or those of `pip install --target`. Where Pythons
// share bin/, any copy of this version will do.
static const char PROGRAM[] =
    "/../{lib*/python3*/*-packages,.}/greenwise-" GW_VERSION ".dist-info/../greenwise/greenwise";

// `pattern` has room for twice the path, and PROGRAM.
static void write_pattern(char *pattern, const char *own_file) {
    const char *end = strrchr(own_file, '/');
    for (const char *at = own_file; at < end; at++) {
        if (strchr("\\*?[]{},", *at)) *pattern++ = '\\';
        *pattern++ = *at;
    }
    memcpy(pattern, PROGRAM, sizeof PROGRAM);
}

int main(int argc, char **argv) {
    (void)argc;
    char own_file[PATH_MAX] = {0}, pattern[2 * sizeof own_file + sizeof PROGRAM];
    glob_t found;
    if (readlink("/proc/self/exe", own_file, sizeof own_file - 1) > 0) {
        write_pattern(pattern, own_file);
        errno = glob(pattern, GLOB_BRACE, NULL, &found) == 0 ? 0 : ENOENT;
        if (!errno) execv(found.gl_pathv[0], argv);
    }
    (void)fprintf(stderr,
                  "greenwise: %s cannot start the program in its package: %s; use `python -m greenwise`\n",
                  own_file, strerror(errno));
    return 1;
}
