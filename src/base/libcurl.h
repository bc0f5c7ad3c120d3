// libcurl's functions. It and its dependencies take longer to load than a scenario does, so they are linked
// to a module, which only a command that makes requests loads.
#ifndef GW_BASE_LIBCURL_H
#define GW_BASE_LIBCURL_H

#include <curl/curl.h>

#include "base/module.h"

typedef struct gw_libcurl {
    const char *version;
    __typeof__(curl_easy_init) *easy_init;
    __typeof__(curl_easy_cleanup) *easy_cleanup;
    __typeof__(curl_easy_setopt) *easy_setopt;
    __typeof__(curl_easy_getinfo) *easy_getinfo;
    __typeof__(curl_easy_perform) *easy_perform;
    __typeof__(curl_easy_strerror) *easy_strerror;
    __typeof__(curl_multi_init) *multi_init;
    __typeof__(curl_multi_cleanup) *multi_cleanup;
    __typeof__(curl_multi_add_handle) *multi_add_handle;
    __typeof__(curl_multi_remove_handle) *multi_remove_handle;
    __typeof__(curl_multi_poll) *multi_poll;
    __typeof__(curl_multi_perform) *multi_perform;
    __typeof__(curl_multi_info_read) *multi_info_read;
    __typeof__(curl_slist_append) *slist_append;
    __typeof__(curl_slist_free_all) *slist_free_all;
    __typeof__(curl_url) *url;
    __typeof__(curl_url_cleanup) *url_cleanup;
    __typeof__(curl_url_get) *url_get;
    __typeof__(curl_url_set) *url_set;
    __typeof__(curl_free) *free;
} gw_libcurl;

static inline const gw_libcurl *gw_libcurl_load(gw_error *err) {
    return gw_module_load(&(gw_module_def){"greenwise-curl.so", "gw_libcurl_module", GW_BUILT_ALWAYS}, err);
}

#endif
