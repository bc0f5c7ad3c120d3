// HTTP requests through libcurl, with redirects, retries and bounded waits.
// SSL_CERT_FILE, CURL_CA_BUNDLE, SSL_CERT_DIR and the usual proxy variables are honoured.
#ifndef GW_BASE_HTTP_H
#define GW_BASE_HTTP_H

#include <stdint.h>

#include "base/progress.h"
#include "base/text.h"

typedef struct gw_http_def {
    const char *bearer_token;  // or NULL; a redirect to another host, port or scheme does not get it
    double timeout_s;          // how long the server may stay silent, or nearly so
    int max_attempts;          // after network failures and statuses 408, 429, 500 and 502 to 504
    double retry_wait_s;       // before the second attempt; it doubles after each
} gw_http_def;

gw_http_def gw_default_http_def(void);

// A zeroed struct is ready for use. Free it whether or not the request succeeded.
typedef struct gw_http_response {
    int status;          // of the last response, after redirects
    int64_t size_bytes;  // its Content-Length, or -1
    gw_text headers;     // of every response on the way, each ending in NUL
} gw_http_response;

// The last value given for a header, whose name may be in any case; NULL if there was none.
const char *gw_http_header(const gw_http_response *response, const char *name);
void gw_http_response_free(gw_http_response *response);

// Succeeds if the server answered, whatever the status.
bool gw_http_head(const gw_http_def *def, const char *url, gw_http_response *response, gw_error *err);

typedef struct gw_http_target {
    const char *path;    // what this file holds already is taken for the start of the body
    int64_t size_bytes;  // of the whole body; a longer or shorter one is an error
    const char *label;   // for progress
    const gw_progress *progress;
} gw_http_target;

// Succeeds once the whole body is on disk. After a failure the file keeps what arrived.
bool gw_http_download(const gw_http_def *def, const char *url, const gw_http_target *target, gw_error *err);

#endif
