#include "lm/endpoint.h"

#include <arpa/inet.h>
#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/libcurl.h"

static const char CHAT_PATH[] = "/chat/completions", HIDDEN[] = "(hidden)";

typedef struct parsed_url {
    const gw_libcurl *library;
    CURLU *handle;
} parsed_url;

// NULL if the URL has no such part.
static char *part(gw_endpoint *endpoint, parsed_url url, CURLUPart which, unsigned flags, gw_error *err) {
    char *found = NULL;
    if (url.library->url_get(url.handle, which, &found, flags) != CURLUE_OK) return NULL;
    char *kept = gw_arena_strdup(&endpoint->arena, found, err);
    url.library->free(found);
    return kept;
}

static bool keep_secret(gw_endpoint *endpoint, const char *secret, gw_error *err) {
    if (!secret || !*secret) return true;
    if (endpoint->secret_count == GW_MAX_SECRETS)
        return gw_fail(err, GW_BAD_USAGE, "the model's URL has too many values after its \"?\"");
    endpoint->secrets[endpoint->secret_count++] = secret;
    return true;
}

static bool keep_query_values(gw_endpoint *endpoint, char *query, gw_error *err) {
    for (char *field; (field = strsep(&query, "&"));) {
        const char *equals = strchr(field, '=');
        if (!keep_secret(endpoint, equals ? equals + 1 : field, err)) return false;
    }
    return true;
}

// A server may repeat them as they are, or as the Authorization header has them.
static bool keep_credentials(gw_endpoint *endpoint, const char *user, const char *password, gw_error *err) {
    char *pair = gw_format(err, "%s:%s", user, password ? password : "");
    size_t length = pair ? strlen(pair) : 0;
    unsigned char *base64 = pair ? gw_arena_alloc(&endpoint->arena, length / 3 + 2, 4, err) : NULL;
    if (base64) EVP_EncodeBlock(base64, (const unsigned char *)pair, (int)length);
    free(pair);
    return base64 && keep_secret(endpoint, (const char *)base64, err) && keep_secret(endpoint, user, err) &&
           keep_secret(endpoint, password, err);
}

static bool is_loopback(const char *host) {
    struct in_addr address;
    if (inet_pton(AF_INET, host, &address) == 1) return ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET;
    return strcasecmp(host, "localhost") == 0 || strcmp(host, "[::1]") == 0;
}

static bool complete_path(parsed_url url, char *path, gw_error *err) {
    size_t length = strlen(path), tail = strlen(CHAT_PATH);
    while (length > 0 && path[length - 1] == '/') path[--length] = '\0';
    bool complete = length >= tail && strcmp(path + length - tail, CHAT_PATH) == 0;
    char *whole = gw_format(err, "%s%s", length ? path : "/v1", complete ? "" : CHAT_PATH);
    bool ok = whole && url.library->url_set(url.handle, CURLUPART_PATH, whole, 0) == CURLUE_OK;
    free(whole);
    return ok;
}

// A key may also have been pasted into the path.
static const char *public_url(gw_endpoint *endpoint, parsed_url url, gw_error *err) {
    const char *whole = part(endpoint, url, CURLUPART_URL, 0, err);
    gw_text text = {0};
    if (whole) gw_endpoint_add_without_secrets(&text, endpoint, whole, GW_MIN_SECRET_BYTES);
    const char *kept =
        whole && gw_text_check(&text, err) ? gw_arena_strdup(&endpoint->arena, text.bytes, err) : NULL;
    gw_text_free(&text);
    return kept;
}

static bool name_publicly(gw_endpoint *endpoint, parsed_url url, const char *given_path, gw_error *err) {
    const CURLUPart hidden[] = {CURLUPART_USER, CURLUPART_PASSWORD, CURLUPART_QUERY, CURLUPART_FRAGMENT};
    for (size_t i = 0; i < GW_COUNT(hidden); i++) {
        if (url.library->url_set(url.handle, hidden[i], NULL, 0) != CURLUE_OK) return false;
    }
    endpoint->address = public_url(endpoint, url, err);
    if (url.library->url_set(url.handle, CURLUPART_PATH, given_path, 0) == CURLUE_OK)
        endpoint->given = public_url(endpoint, url, err);
    return endpoint->address && endpoint->given;
}

static bool take_apart(gw_endpoint *endpoint, parsed_url url, const char *key, gw_error *err) {
    const char *scheme = part(endpoint, url, CURLUPART_SCHEME, 0, err);
    const char *host = part(endpoint, url, CURLUPART_HOST, 0, err);
    char *path = part(endpoint, url, CURLUPART_PATH, 0, err);
    const char *given_path = part(endpoint, url, CURLUPART_PATH, 0, err);
    endpoint->model = part(endpoint, url, CURLUPART_FRAGMENT, 0, err);
    // After a query, a fragment may be the rest of a key.
    if (endpoint->model && part(endpoint, url, CURLUPART_QUERY, 0, err)) return false;
    if (!scheme || !host || !path || !given_path ||
        (strcmp(scheme, "http") != 0 && strcmp(scheme, "https") != 0) || !complete_path(url, path, err)) {
        return false;
    }
    const char *user = part(endpoint, url, CURLUPART_USER, CURLU_URLDECODE, err);
    endpoint->encrypted = strcmp(scheme, "https") == 0;
    endpoint->loopback = is_loopback(host);
    endpoint->has_password = user != NULL;
    endpoint->url = part(endpoint, url, CURLUPART_URL, 0, err);
    bool ok =
        keep_secret(endpoint, key, err) &&
        (!user || keep_credentials(endpoint, user,
                                   part(endpoint, url, CURLUPART_PASSWORD, CURLU_URLDECODE, err), err)) &&
        keep_query_values(endpoint, part(endpoint, url, CURLUPART_QUERY, CURLU_URLDECODE, err), err) &&
        keep_query_values(endpoint, part(endpoint, url, CURLUPART_QUERY, 0, err), err);
    return ok && endpoint->url && name_publicly(endpoint, url, given_path, err) && !endpoint->arena.failed;
}

// After an unescaped "/", "?" or "#" in a password, the user would be taken for the host, and shown.
static bool has_stray_at(const char *url) {
    const char *host = strstr(url, "://");
    return host && strchr(host + 3 + strcspn(host + 3, "/?#"), '@');
}

bool gw_endpoint_parse(gw_endpoint *endpoint, const char *url, const char *key, gw_error *err) {
    *endpoint = (gw_endpoint){0};
    gw_error problem = {GW_BAD_USAGE,
                        "the model's URL cannot be read; write it as llm:http://localhost:8000/v1, "
                        "with any / ? # or @ in a password or query percent-encoded"};
    const gw_libcurl *library = gw_libcurl_load(err);
    if (!library) return false;
    parsed_url parsed = {library, library->url()};
    bool ok = parsed.handle && !has_stray_at(url) &&
              library->url_set(parsed.handle, CURLUPART_URL, url, 0) == CURLUE_OK &&
              take_apart(endpoint, parsed, key, &problem);
    library->url_cleanup(parsed.handle);
    if (!ok) *err = problem;
    return ok;
}

void gw_endpoint_add_without_secrets(gw_text *text, const gw_endpoint *endpoint, const char *words,
                                     size_t min_bytes) {
    size_t lengths[GW_MAX_SECRETS];
    for (int i = 0; i < endpoint->secret_count; i++) lengths[i] = strlen(endpoint->secrets[i]);
    while (*words) {
        size_t hidden = 0;
        for (int i = 0; i < endpoint->secret_count; i++) {
            if (lengths[i] >= min_bytes && lengths[i] > hidden &&
                strncmp(words, endpoint->secrets[i], lengths[i]) == 0)
                hidden = lengths[i];
        }
        gw_text_add_bytes(text, hidden ? HIDDEN : words, hidden ? strlen(HIDDEN) : 1);
        words += hidden ? hidden : 1;
    }
}
