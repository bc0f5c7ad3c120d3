// What every request through libcurl shares. Only base/http*.c include this.
#ifndef GW_BASE_HTTP_CURL_H
#define GW_BASE_HTTP_CURL_H

#include <curl/curl.h>

#include "base/http.h"

bool gw_curl_set_long(CURL *curl, CURLoption option, long value);
bool gw_curl_set_string(CURL *curl, CURLoption option, const char *value);  // NULL or "" changes nothing
bool gw_curl_set_callback(CURL *curl, CURLoption function_option, curl_write_callback function,
                          CURLoption data_option, void *data);

// Refuses a token that could not stand in a header.
bool gw_curl_check_token(const gw_http_def *def, gw_error *err);

// The address, the token, the certificates and the time allowed for connecting.
bool gw_curl_set_up(CURL *curl, const gw_http_def *def, const char *url);

int gw_curl_status(CURL *curl);

// Whether a failure is worth another attempt, and how long to wait before it.
bool gw_curl_may_pass(CURLcode code, int status);
double gw_curl_backoff_s(const gw_http_def *def, int attempts_made);

#endif
