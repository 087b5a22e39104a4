// What the realm asks of a cluster.
#include "cluster/cluster_parts.h"
#include "host/schedule.h"
#include "host/scrap.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    MOST_PARCEL_BYTES =
        64 << 20 // that wait for the realm. More are dropped, for senders repeat them
};

static tl_cluster *cluster_of(tl_registry *registry) {
    return (tl_cluster *)registry;
}

tl_tenure *tl_cluster_find_tenure(tl_cluster *cluster, uint64_t uid) {
    uint32_t index = tl_table_get(&cluster->tenure_of, uid);
    return index != TL_ABSENT ? &cluster->tenures.items[index] : NULL;
}

static tl_tenure *tenure_of(tl_cluster *self, const tl_scene_card *card) {
    tl_tenure *tenure = tl_cluster_find_tenure(self, card->scene.uid);
    return tenure != NULL && tenure->fence == card->fence ? tenure : NULL;
}

// A holder that is gone, or that has yet to say where it is, is none.
static tl_scene_card card_of(tl_cluster *self, const tl_deed *deed) {
    tl_scene_card card = {deed->scene, deed->awake, .fence = deed->fence};
    if (deed->holder != 0 &&
        (tl_roster_look_up(&self->roster, deed->holder, &card.holder) >= TL_GONE ||
         card.holder.url[0] == '\0')) {
        card.holder = (tl_server_card){0};
    }
    return card;
}

// ---- Claims

static bool is_closing_here(tl_cluster *self, const char *name) {
    tl_deed deed;
    if (!tl_gazetteer_find(&self->gazetteer, name, &deed)) {
        return false;
    }
    uv_mutex_lock(&self->lock);
    const tl_tenure *tenure = tl_cluster_find_tenure(self, deed.scene.uid);
    bool is_closing = tenure != NULL && tenure->is_released && tenure->parting == TL_PARTING_CLOSED;
    uv_mutex_unlock(&self->lock);
    return is_closing && !deed.scene.closed;
}

// It replaces one whose release the clerk has yet to write. Without one, the deed is an orphan.
static tl_status begin_tenure(tl_cluster *self, const tl_deed *deed, tl_error *error) {
    uv_mutex_lock(&self->lock);
    tl_tenure *tenure = tl_cluster_find_tenure(self, deed->scene.uid);
    size_t count = self->tenures.count;
    if (tenure == NULL && TL_RESERVE(NULL, &self->tenures, count + 1) &&
        tl_table_set(&self->tenure_of, NULL, deed->scene.uid, (uint32_t)count)) {
        tenure = &self->tenures.items[self->tenures.count++];
    }
    if (tenure != NULL) {
        *tenure = (tl_tenure){deed->scene, .fence = deed->fence};
    }
    uv_mutex_unlock(&self->lock);
    return tenure != NULL ? TL_OK : TL_OUT_OF_MEMORY(error);
}

// A directory that has just failed to answer is left to the clerk to try, so that the realm's
// thread does not wait for it once for each scene.
static tl_status claim(tl_registry *registry, tl_scene_claim wanted, tl_scene_card *card,
                       tl_error *error) {
    tl_cluster *self = cluster_of(registry);
    TL_TRY(tl_scene_check_name(wanted.name, error));
    tl_deed deed;
    if (tl_gazetteer_find(&self->gazetteer, wanted.name, &deed) && !deed.scene.closed) {
        *card = card_of(self, &deed);
        if (card->holder.name[0] != '\0' && !card->holder.is_this) {
            return TL_FAIL(error, TL_STALE, "another server has the scene %s", wanted.name);
        }
    }
    TL_TRY(tl_broker_check(self->broker, TL_DIRECTORY, error));
    if (is_closing_here(self, wanted.name)) {
        return TL_FAIL(error, TL_SYSTEM, "the scene %s is closing", wanted.name);
    }
    tl_status status = tl_lease_take(&self->gazetteer, &self->roster, wanted, &deed, error);
    if (status != TL_OK && status != TL_STALE) {
        return status;
    }
    *card = card_of(self, &deed);
    if (card->holder.name[0] == '\0') {
        return TL_FAIL(error, TL_SYSTEM, "the server that has the scene %s is silent", wanted.name);
    }
    return status == TL_OK ? begin_tenure(self, &deed, error) : status;
}

static void set_bookkeeper(tl_cluster *self, const tl_scene_card *card, tl_bookkeeper *bookkeeper) {
    uv_mutex_lock(&self->lock);
    tl_tenure *tenure = tenure_of(self, card);
    if (tenure != NULL) {
        tenure->bookkeeper = bookkeeper;
    }
    uv_mutex_unlock(&self->lock);
}

// An empty ledger is also what a scene leaves that was taken and closed while this server stalled.
static tl_status check_still_held(tl_cluster *self, const tl_scene_card *card, tl_error *error) {
    tl_deed deed;
    tl_status status = tl_gazetteer_read(&self->gazetteer, card->scene.name, &deed, error);
    if (status == TL_NOT_FOUND ||
        (status == TL_OK && (deed.scene.uid != card->scene.uid || deed.fence != card->fence))) {
        return TL_FAIL(error, TL_STALE, "another server has taken the scene over");
    }
    return status;
}

static tl_status fetch(tl_registry *registry, const tl_scene_card *card, tl_lodging *lodging,
                       tl_error *error) {
    tl_cluster *self = cluster_of(registry);
    *lodging = (tl_lodging){0};
    tl_bookkeeper *bookkeeper = tl_bookkeeper_create(self->broker, card->scene.uid, card->fence);
    if (bookkeeper == NULL) {
        return TL_OUT_OF_MEMORY(error);
    }
    set_bookkeeper(self, card, bookkeeper);
    tl_lodging made = {0};
    tl_workroom_name(&self->workroom, card, made.folder);
    tl_status status = tl_bookkeeper_fence(bookkeeper, error);
    status = status == TL_OK ? tl_bookkeeper_fetch(bookkeeper, made.folder, &made.is_vacant, error)
                             : status;
    status = status == TL_OK && made.is_vacant ? check_still_held(self, card, error) : status;
    if (status != TL_OK) {
        set_bookkeeper(self, card, NULL);
        tl_bookkeeper_destroy(bookkeeper);
        return status;
    }
    made.vault = tl_bookkeeper_vault(bookkeeper);
    *lodging = made;
    return TL_OK;
}

static void release(tl_registry *registry, const tl_scene_card *card, tl_lodging *lodging,
                    tl_parting parting) {
    tl_cluster *self = cluster_of(registry);
    uv_mutex_lock(&self->lock);
    tl_tenure *tenure = tenure_of(self, card);
    if (tenure != NULL) {
        *tenure = (tl_tenure){card->scene, card->fence, .is_released = true, .parting = parting};
    }
    uv_mutex_unlock(&self->lock);
    tl_cluster_wake_clerk(self);
    if (lodging->vault != NULL) {
        tl_bookkeeper_destroy((tl_bookkeeper *)lodging->vault);
        tl_scrap_folder(lodging->folder);
    }
    *lodging = (tl_lodging){0};
}

static void describe(tl_registry *registry, const tl_scene_card *card) {
    tl_cluster *self = cluster_of(registry);
    uv_mutex_lock(&self->lock);
    tl_tenure *tenure = tenure_of(self, card);
    if (tenure != NULL) {
        const tl_scene_info *told = &tenure->scene;
        tenure->has_news |= told->players != card->scene.players ||
                            told->capacity != card->scene.capacity ||
                            told->is_public != card->scene.is_public;
        tenure->scene = card->scene;
    }
    uv_mutex_unlock(&self->lock);
    tl_cluster_wake_clerk(self);
}

// ---- Looking

static bool find(tl_registry *registry, const char *name, tl_scene_card *card) {
    tl_cluster *self = cluster_of(registry);
    tl_deed deed;
    bool found = tl_gazetteer_find(&self->gazetteer, name, &deed) && !deed.scene.closed;
    if (found) {
        *card = card_of(self, &deed);
    }
    return found;
}

typedef struct listing {
    tl_cluster *self;
    void (*visit)(void *context, const tl_scene_card *card);
    void *context;
} listing;

static void list_one(void *context, const tl_deed *deed) {
    const listing *work = context;
    if (!deed->scene.closed) {
        tl_scene_card card = card_of(work->self, deed);
        work->visit(work->context, &card);
    }
}

static void list(tl_registry *registry, void (*visit)(void *context, const tl_scene_card *card),
                 void *context) {
    tl_cluster *self = cluster_of(registry);
    tl_gazetteer_list(&self->gazetteer, list_one, &(listing){self, visit, context});
}

static void list_servers(tl_registry *registry,
                         void (*visit)(void *context, const tl_server_card *card), void *context) {
    tl_roster_list(&cluster_of(registry)->roster, visit, context);
}

static tl_status read_rank(tl_broker *broker, const char *key, uint64_t *rank, tl_error *error) {
    tl_stored found;
    TL_TRY(tl_broker_get_last(broker, TL_WORLDS, key, &found, error));
    *rank = found.sequence;
    tl_stored_free(&found);
    return TL_OK;
}

// A schema's rank is the sequence of the one message under its hash.
static tl_status rank_schema(tl_registry *registry, uint64_t schema, bool enters, uint64_t *rank,
                             tl_error *error) {
    tl_broker *broker = cluster_of(registry)->broker;
    char key[32];
    snprintf(key, sizeof key, "schemas.%016" PRIx64, schema);
    tl_error cause;
    *rank = 0;
    tl_status status = read_rank(broker, key, rank, &cause);
    if (status == TL_NOT_FOUND) {
        tl_bytes body = {(const uint8_t *)key, strlen(key)};
        status = enters ? tl_broker_swap(broker, TL_WORLDS, key, body, rank, &cause) : TL_OK;
    }
    status = status == TL_STALE ? read_rank(broker, key, rank, &cause) : status;
    return status == TL_OK ? TL_OK : TL_FAIL(error, TL_SYSTEM, "%s", cause.message);
}

static tl_status check(tl_registry *registry, tl_error *error) {
    for (tl_stream stream = 0; stream < TL_STREAM_COUNT; stream++) {
        TL_TRY(tl_broker_check(cluster_of(registry)->broker, stream, error));
    }
    return TL_OK;
}

// ---- News

bool tl_cluster_tell(tl_cluster *cluster, tl_registry_news news) {
    tl_tidings *tidings = tl_allocate(NULL, 1, sizeof *tidings + news.parcel.size);
    if (tidings == NULL) {
        return false;
    }
    if (news.parcel.size > 0) {
        news.parcel.data = memcpy(tidings->parcel, news.parcel.data, news.parcel.size);
    }
    tidings->news = news;
    *(cluster->first != NULL ? &cluster->last->next : &cluster->first) = tidings;
    cluster->last = tidings;
    cluster->parcel_bytes += news.parcel.size;
    cluster->orphans += news.type == TL_NEWS_ORPHAN;
    if (cluster->ring != NULL) {
        cluster->ring(cluster->context);
    }
    return true;
}

void tl_cluster_hear_parcel(void *cluster, const tl_stored *message) {
    tl_cluster *self = cluster;
    uv_mutex_lock(&self->lock);
    if (self->parcel_bytes < MOST_PARCEL_BYTES) {
        (void)tl_cluster_tell(self, (tl_registry_news){TL_NEWS_PARCEL, .parcel = message->body});
    }
    uv_mutex_unlock(&self->lock);
}

static void forward(tl_registry *registry, const tl_server_card *to, tl_bytes parcel) {
    if (tl_id_parse(to->name) != 0) {
        tl_broker_post(cluster_of(registry)->broker, TL_PARCELS, to->name, parcel);
    }
}

static void listen_for_news(tl_registry *registry, void (*ring)(void *context), void *context) {
    tl_cluster *self = cluster_of(registry);
    uv_mutex_lock(&self->lock);
    self->ring = ring;
    self->context = context;
    uv_mutex_unlock(&self->lock);
}

static bool next_news(tl_registry *registry, tl_registry_news *news) {
    tl_cluster *self = cluster_of(registry);
    tl_free(NULL, self->told);
    uv_mutex_lock(&self->lock);
    self->told = self->first;
    if (self->told != NULL) {
        *news = self->told->news;
        self->first = self->told->next;
        self->parcel_bytes -= news->parcel.size;
        self->orphans -= news->type == TL_NEWS_ORPHAN;
    }
    uv_mutex_unlock(&self->lock);
    return self->told != NULL;
}

static void retire(tl_registry *registry) {
    tl_cluster *self = cluster_of(registry);
    uv_mutex_lock(&self->lock);
    self->retiring = true;
    self->pulse_is_due = true;
    uv_cond_signal(&self->for_pulse);
    uv_mutex_unlock(&self->lock);
}

tl_registry tl_cluster_functions(void) {
    return (tl_registry){
        .claim = claim,
        .fetch = fetch,
        .release = release,
        .describe = describe,
        .find = find,
        .list = list,
        .list_servers = list_servers,
        .forward = forward,
        .listen = listen_for_news,
        .next_news = next_news,
        .rank = rank_schema,
        .check = check,
        .retire = retire,
    };
}
