#include "base/http_curl.h"

#include <math.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/memory.h"

enum { MAX_CONNECT_S = 30, MAX_BACKOFF_S = 60 };

bool gw_curl_set_long(gw_curl curl, CURLoption option, long value) {
    return curl.library->easy_setopt(curl.handle, option, value) == CURLE_OK;
}

bool gw_curl_set_pointer(gw_curl curl, CURLoption option, const void *value) {
    return curl.library->easy_setopt(curl.handle, option, value) == CURLE_OK;
}

bool gw_curl_set_string(gw_curl curl, CURLoption option, const char *value) {
    return !value || !*value || gw_curl_set_pointer(curl, option, value);
}

bool gw_curl_set_callback(gw_curl curl, CURLoption function_option, curl_write_callback function,
                          CURLoption data_option, void *data) {
    return curl.library->easy_setopt(curl.handle, function_option, function) == CURLE_OK &&
           gw_curl_set_pointer(curl, data_option, data);
}

bool gw_curl_check_token(const gw_http_def *def, gw_error *err) {
    for (const char *at = def->bearer_token; at && *at; at++)
        if (*at <= ' ' || *at > '~')
            return gw_fail(err, GW_BAD_INPUT,
                           "the access token holds a space or a character that is not printable ASCII");
    return true;
}

// A libcurl that was carried here knows only where the certificates were on the machine that built it.
static const char *certificates_file(void) {
    static const char *const variables[] = {"CURL_CA_BUNDLE", "SSL_CERT_FILE"};
    static const char *const files[] = {
        "/etc/ssl/certs/ca-certificates.crt",                 // Debian, Ubuntu, Arch
        "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  // Fedora, RHEL
        "/etc/ssl/ca-bundle.pem",                             // SUSE
        "/etc/ssl/cert.pem",
    };
    for (size_t i = 0; i < GW_COUNT(variables); i++) {
        const char *named = getenv(variables[i]);
        if (named && *named) return named;
    }
    for (size_t i = 0; i < GW_COUNT(files); i++)
        if (gw_is_file(files[i])) return files[i];
    return NULL;
}

bool gw_curl_set_up(gw_curl curl, const gw_http_def *def, const char *url) {
    const char *certificates = certificates_file();
    return gw_curl_set_string(curl, CURLOPT_URL, url) &&
           gw_curl_set_string(curl, CURLOPT_USERAGENT, "greenwise/" GW_VERSION) &&
           gw_curl_set_string(curl, CURLOPT_PROTOCOLS_STR, "http,https") &&
           gw_curl_set_long(curl, CURLOPT_NOSIGNAL, 1) &&
           gw_curl_set_long(curl, CURLOPT_CONNECTTIMEOUT,
                            lround(fmin(ceil(def->timeout_s), MAX_CONNECT_S))) &&
           gw_curl_set_long(curl, CURLOPT_HTTPAUTH, (long)CURLAUTH_BEARER) &&
           gw_curl_set_string(curl, CURLOPT_XOAUTH2_BEARER, def->bearer_token) &&
           gw_curl_set_string(curl, CURLOPT_CAINFO, certificates) &&
           gw_curl_set_string(curl, CURLOPT_PROXY_CAINFO, certificates) &&
           gw_curl_set_string(curl, CURLOPT_CAPATH, getenv("SSL_CERT_DIR"));
}

int gw_curl_status(gw_curl curl) {
    long status = 0;
    curl.library->easy_getinfo(curl.handle, CURLINFO_RESPONSE_CODE, &status);
    return (int)status;
}

bool gw_curl_may_pass(CURLcode code, int status) {
    switch (code) {
    case CURLE_OK:
    case CURLE_HTTP_RETURNED_ERROR:
        return status == 408 || status == 429 || status == 500 || (status >= 502 && status <= 504);
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_OPERATION_TIMEDOUT:
    case CURLE_GOT_NOTHING:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_PARTIAL_FILE:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
        return true;
    default:
        return false;
    }
}

double gw_curl_backoff_s(const gw_http_def *def, int attempts_made) {
    return fmin(ldexp(def->retry_wait_s, attempts_made - 1), MAX_BACKOFF_S);
}
