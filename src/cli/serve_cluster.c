#include "cli/serve_cluster.h"

#include "cli/commands.h"
#include "cli/serve_options.h"
#include "host/key.h"
#include "link/greeting.h"

#include <sodium.h>
#include <string.h>

static bool needs_url(const tl_serve_options *asked) {
    const char *host = asked->address.host;
    return host[strspn(host, "0.:")] == '\0' || asked->host.proxies.count > 0 ||
           asked->host.certificate != NULL;
}

int tl_cluster_choices_check(const tl_serve_options *asked, const tl_usage *usage) {
    const tl_cluster_options *cluster = &asked->cluster;
    const tl_broker_options *nats = &cluster->nats;
    if (nats->urls == NULL) {
        bool is_meant = cluster->url != NULL || nats->user != NULL || nats->token != NULL ||
                        nats->credentials != NULL || nats->authority != NULL ||
                        nats->certificate != NULL;
        return is_meant ? tl_usage_error(usage, "--url and the settings for NATS need --cluster")
                        : TL_EXIT_OK;
    }
    tl_error error;
    if (tl_broker_check_options(nats, &error) != TL_OK) {
        return tl_usage_error(usage, "--cluster: %s", error.message);
    }
    if (asked->saving.sync) {
        return tl_usage_error(
            usage, "--sync means nothing with --cluster, where it is NATS that keeps the world");
    }
    if (cluster->url == NULL && needs_url(asked)) {
        return tl_usage_error(usage, "--cluster needs --url, at which players reach this one "
                                     "server, when it has TLS, a proxy or all addresses");
    }
    if (cluster->url != NULL &&
        (!tl_is_server_url(cluster->url, strlen(cluster->url)) ||
         strlen(cluster->url) > TL_MAX_SERVER_URL || strpbrk(cluster->url, "@?#") != NULL)) {
        return tl_usage_error(usage,
                              "--url must be like https://one.example.com/, in at most %d bytes",
                              TL_MAX_SERVER_URL);
    }
    return TL_EXIT_OK;
}

// A file that is there founds a new cluster, and must agree with an old one. One that is not gets
// the cluster's key, for a backend to have.
tl_status tl_serve_join(tl_serve_options *asked, const char *url, tl_log *log, tl_error *error) {
    tl_host_options *host = &asked->host;
    tl_key own;
    tl_status read =
        asked->key_path != NULL ? tl_key_read(&own, asked->key_path, error) : TL_NOT_FOUND;
    TL_TRY(read == TL_NOT_FOUND ? tl_key_generate(&own, error) : read);

    tl_cluster_options *cluster = &asked->cluster;
    cluster->url = cluster->url != NULL ? cluster->url : url;
    cluster->folder = asked->saving.folder;
    cluster->most_scenes = tl_host_most_kept_scenes(host->scenes.most_loaded);
    cluster->log = log;
    host->key = own;
    host->scenes.registry = tl_cluster_join(cluster, &host->key, error);
    if (host->scenes.registry == NULL) {
        return error->status;
    }
    host->is_one_of_many = true;
    host->site.is_fellow = tl_cluster_has_origin;
    host->site.fellows = host->scenes.registry;
    if (read == TL_OK && sodium_memcmp(own.bytes, host->key.bytes, TL_KEY_SIZE) != 0) {
        return TL_FAIL(
            error, TL_REFUSED,
            "%s is not the cluster's key; name a file that does not exist, and it gets that",
            asked->key_path);
    }
    return read != TL_OK && asked->key_path != NULL
               ? tl_key_write(&host->key, asked->key_path, error)
               : TL_OK;
}
