// What every request through libcurl shares. Only base/http*.c include this.
#ifndef GW_BASE_HTTP_CURL_H
#define GW_BASE_HTTP_CURL_H

#include "base/http.h"
#include "base/libcurl.h"

typedef struct gw_curl {
    const gw_libcurl *library;
    CURL *handle;
} gw_curl;

bool gw_curl_set_long(gw_curl curl, CURLoption option, long value);
bool gw_curl_set_string(gw_curl curl, CURLoption option, const char *value);  // NULL or "" changes nothing
bool gw_curl_set_pointer(gw_curl curl, CURLoption option, const void *value);
bool gw_curl_set_callback(gw_curl curl, CURLoption function_option, curl_write_callback function,
                          CURLoption data_option, void *data);

// Refuses a token that could not stand in a header.
bool gw_curl_check_token(const gw_http_def *def, gw_error *err);

// The address, the token, the certificates and the time allowed for connecting.
bool gw_curl_set_up(gw_curl curl, const gw_http_def *def, const char *url);

int gw_curl_status(gw_curl curl);

// Whether a failure is worth another attempt, and how long to wait before it.
bool gw_curl_may_pass(CURLcode code, int status);
double gw_curl_backoff_s(const gw_http_def *def, int attempts_made);

#endif
