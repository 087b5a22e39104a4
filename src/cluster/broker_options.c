// From an operator's settings to libnats's.
#include "base/numbers.h"
#include "cluster/broker_parts.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_URLS = 32,
    MAX_URLS_SIZE = 8192,
};

typedef struct url_list {
    char text[MAX_URLS_SIZE];
    const char *items[MAX_URLS];
    int count;
    bool is_secure;
} url_list;

static const char *host_of(const char *url) {
    const char *at = strrchr(url, '@');
    return at != NULL ? at + 1 : strstr(url, "://") + 3;
}

static bool is_host_and_port(const char *text) {
    size_t host = text[0] == '[' ? strspn(text, "[0123456789abcdefABCDEF:.")
                                 : strspn(text, "0123456789abcdefghijklmnopqrstuvwxyz"
                                                "ABCDEFGHIJKLMNOPQRSTUVWXYZ.-_");
    if (host == 0 || (text[0] == '[' && text[host++] != ']')) {
        return false;
    }
    if (text[host] != ':') {
        return text[host] == '\0';
    }
    char *end = NULL;
    long port = strtol(text + host + 1, &end, 10);
    return *end == '\0' && port > 0 && port <= UINT16_MAX;
}

// A URL may hold a password, so one that is wrong is named only by its place.
static tl_status split(const char *urls, url_list *list, tl_error *error) {
    *list = (url_list){0};
    if (snprintf(list->text, sizeof list->text, "%s", urls) >= MAX_URLS_SIZE) {
        return TL_FAIL(error, TL_RANGE, "the URLs have more than %d bytes", MAX_URLS_SIZE - 1);
    }
    char *rest = list->text;
    for (char *url; (url = strsep(&rest, ",")) != NULL;) {
        if (list->count == MAX_URLS) {
            return TL_FAIL(error, TL_RANGE, "there are more than %d URLs", MAX_URLS);
        }
        list->items[list->count++] = url;
        bool is_secure = strncmp(url, "tls://", 6) == 0;
        if ((!is_secure && strncmp(url, "nats://", 7) != 0) || !is_host_and_port(host_of(url))) {
            return TL_FAIL(error, TL_INVALID,
                           "URL %d is not of the form nats://HOST:PORT or tls://HOST:PORT",
                           list->count);
        }
        list->is_secure |= is_secure;
    }
    return TL_OK;
}

tl_status tl_broker_check_options(const tl_broker_options *options, tl_error *error) {
    url_list list;
    TL_TRY(split(options->urls, &list, error));
    size_t size = strspn(options->name, "abcdefghijklmnopqrstuvwxyz0123456789-");
    if (size == 0 || size > TL_MAX_CLUSTER_NAME || options->name[size] != '\0') {
        return TL_FAIL(error, TL_INVALID, "a cluster's name is 1 to %d of a-z, 0-9 and -",
                       TL_MAX_CLUSTER_NAME);
    }
    if ((options->user == NULL) != (options->password == NULL)) {
        return TL_FAIL(error, TL_INVALID, "a user and a password for NATS go together");
    }
    if ((options->certificate == NULL) != (options->key == NULL)) {
        return TL_FAIL(error, TL_INVALID, "a certificate and a key for NATS go together");
    }
    if ((options->user != NULL) + (options->token != NULL) + (options->credentials != NULL) > 1) {
        return TL_FAIL(error, TL_INVALID,
                       "NATS takes only one of a user, a token and a .creds file");
    }
    return TL_OK;
}

static tl_status check_file(const char *path, tl_error *error) {
    if (path != NULL && access(path, R_OK) != 0) {
        return TL_FAIL(error, TL_INVALID, "cannot read %s: %s", path, strerror(errno));
    }
    return TL_OK;
}

static tl_status set(natsStatus status, tl_error *error) {
    return status == NATS_OK ? TL_OK
                             : TL_FAIL(error, TL_INVALID, "cannot use the settings for NATS: %s",
                                       tl_nats_explain(status));
}

static tl_status set_identity(natsOptions *to, const tl_broker_options *from, tl_error *error) {
    const char *files[] = {from->credentials, from->authority, from->certificate, from->key};
    for (size_t i = 0; i < TL_COUNT_OF(files); i++) {
        TL_TRY(check_file(files[i], error));
    }
    TL_TRY(set(natsOptions_SetUserInfo(to, from->user, from->password), error));
    TL_TRY(set(natsOptions_SetToken(to, from->token), error));
    if (from->credentials != NULL) {
        TL_TRY(set(natsOptions_SetUserCredentialsFromFiles(to, from->credentials, NULL), error));
    }
    if (from->authority != NULL) {
        TL_TRY(set(natsOptions_LoadCATrustedCertificates(to, from->authority), error));
    }
    if (from->certificate != NULL) {
        TL_TRY(set(natsOptions_LoadCertificatesChain(to, from->certificate, from->key), error));
    }
    return TL_OK;
}

// A NATS server that has fallen silent is left after three pings.
static tl_status set_patience(natsOptions *to, tl_error *error) {
    TL_TRY(set(natsOptions_SetTimeout(to, TL_NATS_TIMEOUT), error));
    TL_TRY(set(natsOptions_SetWriteDeadline(to, TL_NATS_TIMEOUT), error));
    TL_TRY(set(natsOptions_SetPingInterval(to, TL_NATS_TIMEOUT), error));
    TL_TRY(set(natsOptions_SetMaxPingsOut(to, 2), error));
    TL_TRY(set(natsOptions_SetMaxReconnect(to, -1), error));
    TL_TRY(set(natsOptions_SetReconnectWait(to, 200), error));
    TL_TRY(set(natsOptions_SetReconnectJitter(to, 100, 100), error));
    TL_TRY(set(natsOptions_SetFailRequestsOnDisconnect(to, true), error));
    return set(natsOptions_SetSendAsap(to, true), error);
}

tl_status tl_broker_configure(tl_broker *broker, tl_error *error) {
    const tl_broker_options *options = &broker->options;
    url_list list;
    TL_TRY(tl_broker_check_options(options, error));
    TL_TRY(split(options->urls, &list, error));
    for (int i = 0; i < list.count; i++) {
        size_t used = strlen(broker->hosts);
        snprintf(broker->hosts + used, sizeof broker->hosts - used, "%s%s", i > 0 ? "," : "",
                 host_of(list.items[i]));
    }
    TL_TRY(set(natsOptions_Create(&broker->settings), error));
    natsOptions *to = broker->settings;
    TL_TRY(set(natsOptions_SetServers(to, list.items, list.count), error));
    TL_TRY(set(natsOptions_SetName(to, "tellus"), error));
    bool is_secure = list.is_secure || options->authority != NULL || options->certificate != NULL;
    TL_TRY(set(natsOptions_SetSecure(to, is_secure), error));
    TL_TRY(set_identity(to, options, error));
    return set_patience(to, error);
}
