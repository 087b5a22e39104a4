#include "host/directions.h"

#include "base/error.h"
#include "script/http_message.h"

#include <tellus/schema.h>

#include <string.h>

static tl_bytes bytes_of(const char *text) {
    return (tl_bytes){(const uint8_t *)text, strlen(text)};
}

// NULL unless a name comes before it.
static const char *value_of(const char *setting) {
    size_t size = strcspn(setting, "=:/ ");
    return size > 0 && size <= TL_MAX_NAME && setting[size] == '=' ? setting + size + 1 : NULL;
}

tl_status tl_directions_check_urls(tl_host_settings urls, tl_error *error) {
    for (size_t i = 0; i < urls.count; i++) {
        const char *setting = urls.items[i];
        const char *value = value_of(setting);
        if (value == NULL || strchr(value, '?') != NULL) {
            return TL_FAIL(error, TL_INVALID,
                           "expected a host's name and a URL with no query, as in "
                           "shop=https://staging.example.com");
        }
        tl_http_url url;
        TL_TRY(tl_http_parse_url(bytes_of(value), &url, error));
        for (size_t earlier = 0; earlier < i; earlier++) {
            if (strncmp(urls.items[earlier], setting, (size_t)(value - setting)) == 0) {
                return TL_FAIL(error, TL_INVALID, "%.*s is given two URLs",
                               (int)(value - setting - 1), setting);
            }
        }
    }
    return TL_OK;
}

tl_status tl_directions_check_headers(tl_host_settings headers, tl_error *error) {
    for (size_t i = 0; i < headers.count; i++) {
        const char *name = value_of(headers.items[i]);
        const char *colon = name != NULL ? strchr(name, ':') : NULL;
        if (colon == NULL || colon[1 + strspn(colon + 1, " \t")] == '\0') {
            return TL_FAIL(error, TL_INVALID,
                           "expected a host's name and a header, as in 'shop=X-Key: KEY'");
        }
        tl_bytes name_bytes = {(const uint8_t *)name, (size_t)(colon - name)};
        TL_TRY(tl_http_check_header(name_bytes, bytes_of(colon + 1), error));
    }
    return TL_OK;
}

const char *tl_directions_next(tl_host_settings settings, const char *host, size_t *position) {
    size_t size = strlen(host);
    while (*position < settings.count) {
        const char *setting = settings.items[(*position)++];
        if (strncmp(setting, host, size) == 0 && setting[size] == '=') {
            return setting + size + 1;
        }
    }
    return NULL;
}
