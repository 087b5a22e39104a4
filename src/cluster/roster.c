#include "cluster/roster.h"

#include "base/hash.h"
#include "cluster/feed.h"
#include "cluster/values.h"
#include "host/schedule.h"

#include <stdio.h>
#include <string.h>

#define LONGEST_GAP (3 * (uint64_t)TL_BEAT_MILLISECONDS * TL_MILLISECOND)

enum {
    GRACE_BEATS = 4,       // for an heir
    FORGOTTEN_BEATS = 600, // after its lease
    SCENE_WEIGHT = 8,      // in players
};

typedef struct tl_peer {
    tl_load load;
    char url[TL_MAX_SERVER_URL + 1];
    uint32_t most_scenes;
    tl_standing said;
    uint64_t heard; // at which of this server's beats
    uint64_t sequence;
} peer;

// ---- With the lock held

// NULL for want of memory.
static peer *find_or_add(tl_roster *self, uint64_t server) {
    uint32_t index = tl_table_get(&self->peer_of, server);
    if (index != TL_ABSENT) {
        return &self->peers.items[index];
    }
    size_t count = self->peers.count;
    if (!TL_RESERVE(NULL, &self->peers, count + 1) ||
        !tl_table_set(&self->peer_of, NULL, server, (uint32_t)count)) {
        return NULL;
    }
    self->peers.items[self->peers.count++] = (peer){.load.server = server, .heard = self->beats};
    return &self->peers.items[count];
}

static tl_standing standing_of(const tl_roster *self, const peer *one) {
    uint64_t silence = one->load.server == self->id ? 0 : self->beats - one->heard;
    uint64_t lease = one->said == TL_GONE ? 0 : self->lease;
    if (silence > lease + GRACE_BEATS) {
        return TL_LONG_GONE;
    }
    return silence > lease ? TL_GONE : one->said;
}

static bool can_take_scenes(const tl_roster *self, const peer *one) {
    return one->url[0] != '\0' && standing_of(self, one) == TL_SERVING &&
           one->load.scenes < one->most_scenes;
}

// After a gap of its own, the fault was not the others', and their leases start again.
static void count_beat(tl_roster *self) {
    uint64_t now = uv_hrtime();
    bool had_gap = now - self->beat_time > LONGEST_GAP;
    self->beat_time = now;
    for (size_t i = self->peers.count; i-- > 0;) {
        peer *one = &self->peers.items[i];
        if (had_gap && standing_of(self, one) < TL_GONE) {
            one->heard = self->beats;
        } else if (self->beats - one->heard > self->lease + FORGOTTEN_BEATS) {
            uint64_t server = one->load.server;
            *one = self->peers.items[--self->peers.count];
            (void)tl_table_set(&self->peer_of, NULL, one->load.server, (uint32_t)i);
            tl_table_remove(&self->peer_of, server);
        }
    }
    self->beats++;
}

static void fill_card(const tl_roster *self, const peer *one, tl_server_card *card) {
    *card = (tl_server_card){
        .scenes = one->load.scenes,
        .players = one->load.players,
        .is_this = one->load.server == self->id,
    };
    snprintf(card->name, sizeof card->name, "%s", tl_id_format(one->load.server).text);
    memcpy(card->url, one->url, sizeof card->url);
}

// ---- Beats

// An old key with this server's URL is most likely its own last run's, which need not be waited
// for.
static void take_beat(tl_roster *self, const tl_stored *message, bool is_old) {
    uint64_t server = tl_id_parse(message->key);
    tl_beat beat;
    if (server == 0 || !tl_beat_read(message->body, &beat)) {
        return;
    }
    uv_mutex_lock(&self->lock);
    if (server == self->id && !is_old) {
        count_beat(self);
    }
    peer *one = find_or_add(self, server);
    if (one != NULL && message->sequence > one->sequence) {
        bool is_replaced = is_old && server != self->id && strcmp(beat.url, self->url) == 0;
        memcpy(one->url, beat.url, sizeof one->url);
        one->most_scenes = beat.most_scenes;
        one->said = beat.gone || is_replaced ? TL_GONE : beat.retiring ? TL_RETIRING : TL_SERVING;
        one->heard = self->beats;
        one->sequence = message->sequence;
    }
    uv_mutex_unlock(&self->lock);
}

static void hear_new(void *roster, const tl_stored *message) {
    take_beat(roster, message, false);
}

static void hear_old(void *roster, const tl_stored *message) {
    take_beat(roster, message, true);
}

tl_status tl_roster_start(tl_roster *roster, tl_error *error) {
    peer *this = uv_mutex_init(&roster->lock) == 0 ? find_or_add(roster, roster->id) : NULL;
    if (this == NULL) {
        return TL_OUT_OF_MEMORY(error);
    }
    snprintf(this->url, sizeof this->url, "%s", roster->url);
    return tl_broker_listen(roster->broker, TL_SERVERS, ">", hear_new, roster, error);
}

void tl_roster_free(tl_roster *roster) {
    tl_free(NULL, roster->peers.items);
    tl_table_free(&roster->peer_of, NULL);
}

tl_status tl_roster_load(tl_roster *roster, tl_error *error) {
    tl_feed keys = {roster->broker, TL_SERVERS, ">", hear_old, .context = roster};
    return tl_feed_catch_up(&keys, error);
}

tl_status tl_roster_beat(tl_roster *roster, tl_standing standing, tl_error *error) {
    tl_beat beat = {.most_scenes = roster->most_scenes,
                    .retiring = standing == TL_RETIRING,
                    .gone = standing == TL_GONE};
    snprintf(beat.url, sizeof beat.url, "%s", roster->url);
    tl_value_text value;
    TL_TRY(tl_beat_write(&beat, &value, error));
    uint64_t sequence = 0;
    return tl_broker_put(roster->broker, TL_SERVERS, tl_id_format(roster->id).text,
                         tl_value_bytes(&value), &sequence, error);
}

// ---- Questions

tl_standing tl_roster_look_up(tl_roster *roster, uint64_t server, tl_server_card *card) {
    uv_mutex_lock(&roster->lock);
    const peer *found = find_or_add(roster, server);
    peer one = found != NULL ? *found : (peer){.load.server = server, .heard = roster->beats};
    tl_standing standing = standing_of(roster, &one);
    uv_mutex_unlock(&roster->lock);
    if (card != NULL) {
        fill_card(roster, &one, card);
    }
    return standing;
}

void tl_roster_list(tl_roster *roster, void (*visit)(void *context, const tl_server_card *card),
                    void *context) {
    uv_mutex_lock(&roster->lock);
    for (size_t i = 0; i < roster->peers.count; i++) {
        const peer *one = &roster->peers.items[i];
        if (one->url[0] != '\0' && standing_of(roster, one) < TL_GONE) {
            tl_server_card card;
            fill_card(roster, one, &card);
            visit(context, &card);
        }
    }
    uv_mutex_unlock(&roster->lock);
}

void tl_roster_weigh(tl_roster *roster, const tl_load *loads, size_t count) {
    uv_mutex_lock(&roster->lock);
    for (size_t i = 0; i < roster->peers.count; i++) {
        tl_load *load = &roster->peers.items[i].load;
        *load = (tl_load){.server = load->server};
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t index = tl_table_get(&roster->peer_of, loads[i].server);
        if (index != TL_ABSENT) {
            roster->peers.items[index].load = loads[i];
        }
    }
    uv_mutex_unlock(&roster->lock);
}

static uint64_t weight_of(const peer *one) {
    return (uint64_t)one->load.scenes * SCENE_WEIGHT + one->load.players;
}

// One that has missed a few beats may be dead, and a scene that it was given would wait for its
// lease.
uint64_t tl_roster_choose(tl_roster *roster, bool is_full) {
    uv_mutex_lock(&roster->lock);
    peer *best = &roster->peers.items[tl_table_get(&roster->peer_of, roster->id)];
    for (size_t i = 0; i < roster->peers.count; i++) {
        peer *one = &roster->peers.items[i];
        if (one->load.server != roster->id && can_take_scenes(roster, one) &&
            roster->beats - one->heard <= 2 && (is_full || weight_of(one) < weight_of(best))) {
            best = one;
            is_full = false;
        }
    }
    best->load.scenes++;
    uint64_t chosen = best->load.server;
    uv_mutex_unlock(&roster->lock);
    return chosen;
}

bool tl_roster_is_heir(tl_roster *roster, uint64_t uid) {
    uint64_t bid = tl_hash_word(uid, roster->id);
    bool is_heir = true;
    uv_mutex_lock(&roster->lock);
    for (size_t i = 0; i < roster->peers.count && is_heir; i++) {
        const peer *one = &roster->peers.items[i];
        is_heir = !can_take_scenes(roster, one) || tl_hash_word(uid, one->load.server) <= bid;
    }
    uv_mutex_unlock(&roster->lock);
    return is_heir;
}
