#include "base/http.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/file.h"
#include "base/http_curl.h"

enum { MAX_REDIRECTS = 10, MIN_BYTES_PER_S = 100 };

typedef struct transfer {
    gw_curl curl;
    char reason[CURL_ERROR_SIZE];
    gw_http_response *response;
    // The rest is for downloads.
    const gw_http_target *target;
    int descriptor;
    int64_t written_bytes;
    bool body_started;  // in this attempt
    bool too_long;
    int write_errno;
} transfer;

gw_http_def gw_default_http_def(void) {
    return (gw_http_def){.timeout_s = 10, .max_attempts = 4, .retry_wait_s = 0.25};
}

const char *gw_http_header(const gw_http_response *response, const char *name) {
    const char *value = NULL;
    size_t name_length = strlen(name);
    for (size_t at = 0; at < response->headers.length; at += strlen(response->headers.bytes + at) + 1) {
        const char *line = response->headers.bytes + at;
        if (strncasecmp(line, name, name_length) == 0 && line[name_length] == ':')
            value = line + name_length + 1;
    }
    return value ? value + strspn(value, " \t") : NULL;
}

void gw_http_response_free(gw_http_response *response) {
    gw_text_free(&response->headers);
}

static size_t keep_header(char *line, size_t one, size_t size, void *context) {
    gw_text *headers = context;
    size_t length = one * size;
    while (length > 0 && (unsigned char)line[length - 1] <= ' ') length--;
    gw_text_add_bytes(headers, line, length);
    gw_text_add_bytes(headers, "", 1);
    return size;
}

static bool write_all(transfer *t, const char *bytes, size_t size) {
    while (size > 0) {
        ssize_t written = pwrite(t->descriptor, bytes, size, t->written_bytes);
        if (written < 0 && errno == EINTR) continue;
        if (written < 0) return false;
        bytes += written;
        size -= (size_t)written;
        t->written_bytes += written;
    }
    return true;
}

// Returning less than `size` ends the transfer.
static size_t keep_body(char *bytes, size_t one, size_t size, void *context) {
    transfer *t = context;
    if (!t->body_started && gw_curl_status(t->curl) != 206) t->written_bytes = 0;  // the server starts afresh
    t->body_started = true;
    t->too_long = (int64_t)(one * size) > t->target->size_bytes - t->written_bytes;
    if (t->too_long) return 0;
    if (!write_all(t, bytes, size)) {
        t->write_errno = errno;
        return 0;
    }
    gw_progress_report(t->target->progress, t->target->label, (double)t->written_bytes,
                       (double)t->target->size_bytes, NULL);
    gw_error found_again;
    return gw_progress_check(t->target->progress, &found_again) ? size : 0;
}

static bool set_options(transfer *t, const gw_http_def *def, const char *url) {
    gw_curl curl = t->curl;
    long timeout_s = lround(ceil(def->timeout_s));
    return gw_curl_set_pointer(curl, CURLOPT_ERRORBUFFER, t->reason) && gw_curl_set_up(curl, def, url) &&
           gw_curl_set_string(curl, CURLOPT_REDIR_PROTOCOLS_STR,
                              strncasecmp(url, "https:", 6) == 0 ? "https" : "http,https") &&
           gw_curl_set_long(curl, CURLOPT_FOLLOWLOCATION, 1) &&
           gw_curl_set_long(curl, CURLOPT_MAXREDIRS, MAX_REDIRECTS) &&
           gw_curl_set_long(curl, CURLOPT_LOW_SPEED_LIMIT, MIN_BYTES_PER_S) &&
           gw_curl_set_long(curl, CURLOPT_LOW_SPEED_TIME, timeout_s) &&
           gw_curl_set_callback(curl, CURLOPT_HEADERFUNCTION, keep_header, CURLOPT_HEADERDATA,
                                &t->response->headers) &&
           (t->target ? gw_curl_set_long(curl, CURLOPT_FAILONERROR, 1) &&
                            gw_curl_set_callback(curl, CURLOPT_WRITEFUNCTION, keep_body, CURLOPT_WRITEDATA, t)
                      : gw_curl_set_long(curl, CURLOPT_NOBODY, 1) &&
                            gw_curl_set_long(curl, CURLOPT_TIMEOUT, timeout_s));
}

static CURLcode attempt(transfer *t) {
    const gw_libcurl *library = t->curl.library;
    char range[32];
    (void)snprintf(range, sizeof range, "%" PRId64 "-", t->written_bytes);
    CURLcode code = library->easy_setopt(t->curl.handle, CURLOPT_RANGE, t->written_bytes > 0 ? range : NULL);
    gw_text_clear(&t->response->headers);
    t->body_started = false;
    if (code == CURLE_OK) code = library->easy_perform(t->curl.handle);
    curl_off_t size_bytes = -1;
    library->easy_getinfo(t->curl.handle, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &size_bytes);
    t->response->size_bytes = size_bytes;
    t->response->status = gw_curl_status(t->curl);
    return code;
}

static bool attempt_repeatedly(transfer *t, const gw_http_def *def, const char *url, gw_error *err) {
    CURLcode code = attempt(t);
    for (int made = 1; made < def->max_attempts && gw_curl_may_pass(code, t->response->status); made++) {
        usleep((useconds_t)(1e6 * gw_curl_backoff_s(def, made)));
        code = attempt(t);
    }
    if (t->write_errno) {
        errno = t->write_errno;
        return gw_file_fail(t->target->path, "write", err);
    }
    if (t->too_long)
        return gw_fail(err, GW_IO_FAILED, "%s: the server sent more than the %" PRId64 " bytes expected", url,
                       t->target->size_bytes);
    if (code != CURLE_OK)
        return gw_fail(err, GW_IO_FAILED, "%s: %s", url,
                       t->reason[0] ? t->reason : t->curl.library->easy_strerror(code));
    return gw_text_check(&t->response->headers, err);
}

static bool perform(transfer *t, const gw_http_def *def, const char *url, gw_error *err) {
    const gw_libcurl *library = gw_curl_check_token(def, err) ? gw_libcurl_load(err) : NULL;
    if (!library) return false;
    t->curl = (gw_curl){library, library->easy_init()};
    bool ok = t->curl.handle && set_options(t, def, url)
                  ? attempt_repeatedly(t, def, url, err)
                  : gw_fail(err, GW_IO_FAILED, "%s: libcurl cannot set up the request", url);
    library->easy_cleanup(t->curl.handle);
    return ok;
}

bool gw_http_head(const gw_http_def *def, const char *url, gw_http_response *response, gw_error *err) {
    transfer t = {.response = response};
    return perform(&t, def, url, err);
}

static bool complete_file(transfer *t, const gw_http_def *def, const char *url, gw_error *err) {
    const gw_http_target *target = t->target;
    t->written_bytes = lseek(t->descriptor, 0, SEEK_END);
    if (t->written_bytes < 0 || t->written_bytes > target->size_bytes) {
        if (ftruncate(t->descriptor, 0) != 0) return gw_file_fail(target->path, "write", err);
        t->written_bytes = 0;
    }
    bool performed = t->written_bytes == target->size_bytes || perform(t, def, url, err);
    if (!gw_progress_check(target->progress, err) || !performed) return false;
    if (t->written_bytes != target->size_bytes)
        return gw_fail(err, GW_IO_FAILED, "%s: the server sent %" PRId64 " of the %" PRId64 " bytes expected",
                       url, t->written_bytes, target->size_bytes);
    return fsync(t->descriptor) == 0 || gw_file_fail(target->path, "write", err);
}

bool gw_http_download(const gw_http_def *def, const char *url, const gw_http_target *target, gw_error *err) {
    gw_http_response response = {0};
    transfer t = {.response = &response, .target = target};
    t.descriptor = open(target->path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (t.descriptor < 0) return gw_file_fail(target->path, "write", err);
    bool ok = complete_file(&t, def, url, err);
    close(t.descriptor);
    gw_http_response_free(&response);
    return ok;
}
