#include "cluster/origins.h"

#include "cluster/values.h"

#include <ctype.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#define PREFIX "origin."

static uint32_t this_hour(void) {
    return (uint32_t)(time(NULL) / 3600);
}

// As a browser spells it: in lower case, with no path, and with no port if that is the scheme's.
// Whoever has a domain can choose its subdomains, so this must withstand a search.
static uint64_t hash_of(const char *url) {
    char origin[TL_MAX_SERVER_URL + 1] = "";
    size_t size = 0;
    for (int slashes = 0; size < TL_MAX_SERVER_URL && url[size] != '\0'; size++) {
        slashes += url[size] == '/';
        if (slashes == 3) {
            break;
        }
        origin[size] = (char)tolower((unsigned char)url[size]);
    }
    const char *usual = strncmp(origin, "https:", 6) == 0 ? ":443" : ":80";
    const char *port = strrchr(origin, ':');
    size -= port != NULL && strcmp(port, usual) == 0 ? strlen(usual) : 0;
    uint64_t hash[crypto_generichash_BYTES_MIN / sizeof(uint64_t)];
    crypto_generichash((uint8_t *)hash, sizeof hash, (const uint8_t *)origin, size, NULL, 0);
    return hash[0];
}

tl_status tl_own_origins_start(tl_own_origins *origins, tl_error *error) {
    return uv_mutex_init(&origins->lock) == 0 ? TL_OK : TL_OUT_OF_MEMORY(error);
}

void tl_own_origins_free(tl_own_origins *origins) {
    tl_table_free(&origins->hour_of, NULL);
}

tl_status tl_own_origins_announce(tl_broker *broker, const char *url, tl_error *error) {
    char key[TL_MAX_BROKER_KEY];
    snprintf(key, sizeof key, PREFIX "%s", tl_id_format(hash_of(url)).text);
    tl_value_text value;
    TL_TRY(tl_sighting_write(url, this_hour(), &value, error));
    uint64_t sequence = 0;
    return tl_broker_put(broker, TL_DIRECTORY, key, tl_value_bytes(&value), &sequence, error);
}

// One that there is no memory for is heard of again within the hour.
void tl_own_origins_hear(tl_own_origins *origins, const tl_stored *message) {
    uint32_t hour = 0;
    if (strncmp(message->key, PREFIX, strlen(PREFIX)) == 0 &&
        tl_sighting_read(message->body, &hour)) {
        uv_mutex_lock(&origins->lock);
        (void)tl_table_set(&origins->hour_of, NULL, tl_id_parse(message->key + strlen(PREFIX)),
                           hour);
        uv_mutex_unlock(&origins->lock);
    }
}

bool tl_own_origins_have(tl_own_origins *origins, const char *origin) {
    uint64_t hash = hash_of(origin);
    uv_mutex_lock(&origins->lock);
    uint32_t hour = tl_table_get(&origins->hour_of, hash);
    uv_mutex_unlock(&origins->lock);
    return hour != TL_ABSENT && hour + TL_ORIGIN_HOURS >= this_hour();
}
