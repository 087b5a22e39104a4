#include "host/directions.h"

#include "base/error.h"
#include "base/memory.h"
#include "script/http_message.h"

#include <tellus/schema.h>

#include <errno.h>
#include <libwebsockets.h>
#include <stdio.h>
#include <string.h>

#define CERTIFICATE "-----BEGIN CERTIFICATE-----"

enum {
    MAX_AUTHORITIES = 16 << 20 // bytes
};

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

static bool is_certificate(const char *text, size_t size) {
    struct lws_x509_cert *certificate = NULL;
    bool parsed =
        lws_x509_create(&certificate) == 0 && lws_x509_parse_from_pem(certificate, text, size) == 0;
    lws_x509_destroy(&certificate);
    return parsed;
}

// The library cannot read OpenSSL's "trusted" form, so that passes unread.
static tl_status check_certificates(const char *path, const char *text, tl_error *error) {
    lws_set_log_level(0, NULL);
    int count = 0;
    for (const char *at = strstr(text, CERTIFICATE), *next; at != NULL; at = next) {
        next = strstr(at + 1, CERTIFICATE);
        count++;
        if (!is_certificate(at, next != NULL ? (size_t)(next - at) : strlen(at))) {
            return TL_FAIL(error, TL_MALFORMED, "certificate %d of %s is damaged", count, path);
        }
    }
    if (count == 0 && strstr(text, "-----BEGIN TRUSTED CERTIFICATE-----") == NULL) {
        return TL_FAIL(error, TL_MALFORMED,
                       "%s has no certificate in PEM, which begins " CERTIFICATE, path);
    }
    return TL_OK;
}

static tl_status read_text(const char *path, char text[MAX_AUTHORITIES + 1], tl_error *error) {
    FILE *file = fopen(path, "rbe");
    size_t size = file != NULL ? fread(text, 1, MAX_AUTHORITIES + 1, file) : 0;
    int cause = file == NULL || ferror(file) ? errno : size > MAX_AUTHORITIES ? EFBIG : 0;
    if (file != NULL) {
        (void)fclose(file);
    }
    if (cause != 0) {
        return TL_FAIL(error, TL_SYSTEM, "cannot read %s: %s", path, strerror(cause));
    }
    text[size] = '\0';
    return TL_OK;
}

tl_status tl_directions_check_authorities(const char *path, tl_error *error) {
    char *text = tl_reallocate(NULL, NULL, MAX_AUTHORITIES + 1);
    tl_status status = text != NULL ? read_text(path, text, error) : TL_OUT_OF_MEMORY(error);
    status = status == TL_OK ? check_certificates(path, text, error) : status;
    tl_free(NULL, text);
    return status;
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
