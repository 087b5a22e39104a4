#include "host/origin.h"

#include "base/error.h"

#include <string.h>
#include <strings.h>

tl_status tl_origins_check(const char *list, tl_error *error) {
    if (strcmp(list, "*") == 0) {
        return TL_OK;
    }
    for (const char *at = list;; at++) {
        size_t size = strcspn(at, ",");
        size_t scheme = strcspn(at, ":/, *");
        size_t host = strncmp(at + scheme, "://", 3) == 0 ? strcspn(at + scheme + 3, "/?#, *") : 0;
        if (scheme == 0 || host == 0 || scheme + 3 + host != size) {
            return TL_FAIL(error, TL_INVALID,
                           "'%.*s' is no origin, such as https://example.com, with no path",
                           (int)size, at);
        }
        at += size;
        if (*at == '\0') {
            return TL_OK;
        }
    }
}

static bool is_listed(const char *list, const char *origin) {
    while (*list != '\0') {
        size_t size = strcspn(list, ",");
        if (size == strlen(origin) && strncasecmp(list, origin, size) == 0) {
            return true;
        }
        list += size + (list[size] == ',');
    }
    return false;
}

// Either scheme will do, since a proxy may be the one that speaks TLS.
static bool is_own(const char *origin, const char *host) {
    return (strncmp(origin, "http://", 7) == 0 && strcasecmp(origin + 7, host) == 0) ||
           (strncmp(origin, "https://", 8) == 0 && strcasecmp(origin + 8, host) == 0);
}

bool tl_origins_allow(const char *list, const char *origin, const char *host) {
    return origin[0] == '\0' || is_own(origin, host) ||
           (list != NULL && (strcmp(list, "*") == 0 || is_listed(list, origin)));
}
