#include "lm/hub_environment.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

// Some sites set a timeout of years to mean "be patient".
enum { DEFAULT_TIMEOUT_S = 10, MAX_TIMEOUT_S = 600 };

// The first of two variables that is set and not empty, or NULL. `older_name` may be NULL.
static const char *variable(const char *name, const char *older_name) {
    const char *value = getenv(name);
    if (value && *value) return value;
    return older_name ? variable(older_name, NULL) : NULL;
}

static bool is_on(const char *value) {
    return value && (strcmp(value, "1") == 0 || strcasecmp(value, "on") == 0 ||
                     strcasecmp(value, "yes") == 0 || strcasecmp(value, "true") == 0);
}

// `folder`, with "~" standing for the home folder, followed by `rest`.
static bool expand(gw_path *path, const char *folder, const char *rest, gw_error *err) {
    if (folder[0] != '~' || (folder[1] != '/' && folder[1] != '\0'))
        return gw_path_format(path, err, "%s%s", folder, rest);
    const char *home = variable("HOME", NULL);
    if (!home)
        return gw_fail(err, GW_BAD_INPUT,
                       "HOME is not set; set HF_HOME to a folder for the Hugging Face cache");
    return gw_path_format(path, err, "%s%s%s", home, folder + 1, rest);
}

// `given` if it is set, and otherwise `name` in Hugging Face's home folder.
static bool locate(gw_path *path, const char *given, const char *name, gw_error *err) {
    if (given) return expand(path, given, "", err);
    const char *hf_home = variable("HF_HOME", NULL), *caches = variable("XDG_CACHE_HOME", NULL);
    gw_path home;
    return (hf_home ? expand(&home, hf_home, "", err)
                    : expand(&home, caches ? caches : "~/.cache", "/huggingface", err)) &&
           gw_path_join(path, home.text, name, err);
}

static bool keep_token(gw_path *token, const char *text, gw_error *err) {
    static const char space[] = " \t\r\n";
    text += strspn(text, space);
    size_t length = strlen(text);
    while (length > 0 && strchr(space, text[length - 1])) length--;
    if (length >= sizeof token->text)
        return gw_fail(err, GW_BAD_INPUT, "the Hugging Face token is too long to be one");
    memcpy(token->text, text, length);
    token->text[length] = '\0';
    return true;
}

static bool read_token(gw_path *token, gw_error *err) {
    token->text[0] = '\0';
    if (is_on(variable("HF_HUB_DISABLE_IMPLICIT_TOKEN", NULL))) return true;
    const char *given = variable("HF_TOKEN", "HUGGING_FACE_HUB_TOKEN");
    if (given) return keep_token(token, given, err);
    gw_path path;
    gw_error no_home;
    if (!locate(&path, variable("HF_TOKEN_PATH", NULL), "token", &no_home) || !gw_is_file(path.text))
        return true;
    char *stored = gw_file_read(path.text, sizeof token->text, NULL, err);
    bool ok = stored && keep_token(token, stored, err);
    free(stored);
    return ok;
}

static bool read_timeout(double *timeout_s, const char *name, gw_error *err) {
    const char *text = variable(name, NULL);
    char *end = NULL;
    double given_s = text ? strtod(text, &end) : 0;
    if ((text && *end) || !(given_s >= 0))
        return gw_fail(err, GW_BAD_INPUT, "%s is \"%s\"; it must be a number of seconds", name, text);
    *timeout_s = given_s == 0 ? DEFAULT_TIMEOUT_S : fmin(given_s, MAX_TIMEOUT_S);
    return true;
}

static bool read_endpoint(gw_path *endpoint, gw_error *err) {
    const char *url = variable("HF_ENDPOINT", NULL);
    if (!url) url = "https://huggingface.co";
    if (strncasecmp(url, "https://", 8) != 0 && strncasecmp(url, "http://", 7) != 0)
        return gw_fail(err, GW_BAD_INPUT, "HF_ENDPOINT is \"%s\"; it must start with https:// or http://",
                       url);
    size_t length = strlen(url);
    while (url[length - 1] == '/') length--;
    return gw_path_format(endpoint, err, "%.*s", (int)length, url);
}

bool gw_hub_read_environment(gw_hub_environment *environment, gw_error *err) {
    environment->offline = is_on(variable("HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"));
    return locate(&environment->cache, variable("HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"), "hub", err) &&
           read_endpoint(&environment->endpoint, err) && read_token(&environment->token, err) &&
           read_timeout(&environment->etag_timeout_s, "HF_HUB_ETAG_TIMEOUT", err) &&
           read_timeout(&environment->download_timeout_s, "HF_HUB_DOWNLOAD_TIMEOUT", err);
}
