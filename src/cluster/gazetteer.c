// A deed is erased without a tombstone, for names are not bounded. Numbers are, and keep their
// keys: so a copy learns that a scene has gone from its number's being free, or another's.
#include "cluster/gazetteer.h"

#include "base/hash.h"
#include "base/numbers.h"
#include "host/schedule.h"

#include <sodium.h>
#include <stdio.h>
#include <string.h>

#define SCENE "scene."
#define NUMBER "number."

typedef struct tl_number_entry {
    tl_number_deed deed;
    uint64_t user; // the hash of the name of the scene that was last seen with it
} number_entry;

typedef struct key_text {
    char text[TL_MAX_BROKER_KEY];
} key_text;

static key_text key_of_scene(const char *name) {
    key_text key;
    snprintf(key.text, sizeof key.text, SCENE "%s", name);
    return key;
}

static key_text key_of_number(uint16_t number) {
    key_text key;
    snprintf(key.text, sizeof key.text, NUMBER "%u", number);
    return key;
}

// The seed is secret, so two names share a hash only by a chance of one in 2^64.
static uint64_t hash_of(const tl_gazetteer *self, const char *name) {
    return tl_hash_bytes(self->seed, name, strlen(name));
}

// ---- The copy, with the lock held

static tl_deed *find(tl_gazetteer *self, uint64_t hash) {
    uint32_t index = tl_table_get(&self->deed_of, hash);
    return index != TL_ABSENT ? &self->deeds.items[index] : NULL;
}

static void drop(tl_gazetteer *self, tl_deed *deed) {
    uint64_t hash = hash_of(self, deed->scene.name);
    *deed = self->deeds.items[--self->deeds.count];
    (void)tl_table_set(&self->deed_of, NULL, hash_of(self, deed->scene.name),
                       (uint32_t)(deed - self->deeds.items));
    tl_table_remove(&self->deed_of, hash);
}

static bool has_lost_its_number(const tl_gazetteer *self, const tl_deed *deed) {
    const tl_number_deed *number = &self->numbers.items[deed->scene.number].deed;
    return number->revision > deed->revision && number->owner != deed->scene.uid;
}

static void drop_if_gone(tl_gazetteer *self, uint64_t hash) {
    tl_deed *deed = find(self, hash);
    if (deed != NULL && has_lost_its_number(self, deed)) {
        drop(self, deed);
    }
}

static bool keep_deed(tl_gazetteer *self, tl_deed deed) {
    uint64_t hash = hash_of(self, deed.scene.name);
    size_t count = self->deeds.count;
    if (!TL_EXTEND(NULL, &self->numbers, (size_t)deed.scene.number + 1) ||
        !TL_RESERVE(NULL, &self->deeds, count + 1) ||
        !tl_table_reserve(&self->deed_of, NULL, count + 1)) {
        return false;
    }
    tl_deed *known = find(self, hash);
    if (known == NULL) {
        (void)tl_table_set(&self->deed_of, NULL, hash, (uint32_t)self->deeds.count++);
        known = &self->deeds.items[count];
    } else if (known->revision >= deed.revision) {
        return true;
    }
    deed.seen_at = uv_hrtime();
    *known = deed;
    if (has_lost_its_number(self, known)) {
        drop(self, known);
        return true;
    }
    number_entry *number = &self->numbers.items[deed.scene.number];
    tl_deed *last_user =
        deed.scene.number != 0 && number->user != hash ? find(self, number->user) : NULL;
    number->user = hash;
    if (last_user != NULL && last_user->scene.number == deed.scene.number &&
        last_user->revision < deed.revision) {
        drop(self, last_user);
    }
    return true;
}

static bool keep_number(tl_gazetteer *self, uint16_t number, tl_number_deed deed) {
    if (!TL_EXTEND(NULL, &self->numbers, (size_t)number + 1)) {
        return false;
    }
    number_entry *entry = &self->numbers.items[number];
    if (entry->deed.revision < deed.revision) {
        entry->deed = deed;
        self->taken = deed.owner == 0 ? TL_MIN(self->taken, (size_t)number - 1) : self->taken;
        drop_if_gone(self, entry->user);
    }
    return true;
}

// ---- Hearing

static tl_status take(tl_gazetteer *self, const tl_stored *message, tl_error *error) {
    bool is_scene = strncmp(message->key, SCENE, strlen(SCENE)) == 0;
    bool is_number = strncmp(message->key, NUMBER, strlen(NUMBER)) == 0;
    if (!is_scene && !is_number) {
        tl_own_origins_hear(&self->origins, message);
        return TL_OK;
    }
    unsigned long number = is_number ? strtoul(message->key + strlen(NUMBER), NULL, 10) : 0;
    tl_deed deed;
    tl_number_deed number_deed;
    if (is_scene ? !tl_deed_read(message->body, message->key + strlen(SCENE), &deed)
                 : number == 0 || number > UINT16_MAX ||
                       !tl_number_deed_read(message->body, &number_deed)) {
        return TL_FAIL(error, TL_MALFORMED, "the directory's key %s makes no sense", message->key);
    }
    deed.revision = message->sequence;
    number_deed.revision = message->sequence;
    uv_mutex_lock(&self->lock);
    bool kept = is_scene ? keep_deed(self, deed) : keep_number(self, (uint16_t)number, number_deed);
    uv_mutex_unlock(&self->lock);
    if (self->changed != NULL) {
        self->changed(self->context);
    }
    return kept ? TL_OK : TL_OUT_OF_MEMORY(error);
}

// What cannot be taken now is read again, and reported, if its scene is claimed.
static void hear(void *gazetteer, const tl_stored *message) {
    tl_gazetteer *self = gazetteer;
    tl_error error;
    if (take(self, message, &error) != TL_OK) {
        uv_mutex_lock(&self->lock);
        self->failure = error;
        uv_mutex_unlock(&self->lock);
    }
}

tl_status tl_gazetteer_start(tl_gazetteer *gazetteer, tl_error *error) {
    gazetteer->feed = (tl_feed){gazetteer->broker, TL_DIRECTORY, ">", hear, .context = gazetteer};
    randombytes_buf(&gazetteer->seed, sizeof gazetteer->seed);
    TL_TRY(tl_own_origins_start(&gazetteer->origins, error));
    return uv_mutex_init(&gazetteer->lock) == 0 ? TL_OK : TL_OUT_OF_MEMORY(error);
}

void tl_gazetteer_free(tl_gazetteer *gazetteer) {
    tl_own_origins_free(&gazetteer->origins);
    tl_free(NULL, gazetteer->deeds.items);
    tl_free(NULL, gazetteer->numbers.items);
    tl_table_free(&gazetteer->deed_of, NULL);
}

// ---- From memory

bool tl_gazetteer_find(tl_gazetteer *gazetteer, const char *name, tl_deed *deed) {
    uv_mutex_lock(&gazetteer->lock);
    const tl_deed *found = find(gazetteer, hash_of(gazetteer, name));
    if (found != NULL) {
        *deed = *found;
    }
    uv_mutex_unlock(&gazetteer->lock);
    return found != NULL;
}

void tl_gazetteer_list(tl_gazetteer *gazetteer, void (*visit)(void *context, const tl_deed *deed),
                       void *context) {
    uv_mutex_lock(&gazetteer->lock);
    for (size_t i = 0; i < gazetteer->deeds.count; i++) {
        visit(context, &gazetteer->deeds.items[i]);
    }
    uv_mutex_unlock(&gazetteer->lock);
}

static tl_number_deed number_at(const tl_gazetteer *self, size_t number) {
    return number < self->numbers.count ? self->numbers.items[number].deed : (tl_number_deed){0};
}

tl_number_deed tl_gazetteer_number(tl_gazetteer *gazetteer, uint16_t number) {
    uv_mutex_lock(&gazetteer->lock);
    tl_number_deed deed = number_at(gazetteer, number);
    uv_mutex_unlock(&gazetteer->lock);
    return deed;
}

uint16_t tl_gazetteer_find_number(tl_gazetteer *gazetteer, uint64_t owner) {
    uv_mutex_lock(&gazetteer->lock);
    size_t number = owner == 0 ? gazetteer->taken + 1 : 1;
    while (number < gazetteer->numbers.count && number_at(gazetteer, number).owner != owner) {
        number++;
    }
    bool found = number <= UINT16_MAX && number_at(gazetteer, number).owner == owner;
    gazetteer->taken = owner == 0 ? number - 1 : gazetteer->taken;
    uv_mutex_unlock(&gazetteer->lock);
    return found ? (uint16_t)number : 0;
}

// ---- With NATS

static tl_status refresh(tl_gazetteer *self, const char *key, tl_error *error) {
    tl_stored last;
    TL_TRY(tl_broker_get_last(self->broker, TL_DIRECTORY, key, &last, error));
    tl_status status = take(self, &last, error);
    tl_stored_free(&last);
    return status;
}

// Whether the copy is now without it.
static bool forget(tl_gazetteer *self, const char *name, uint64_t up_to, uint64_t seen_by) {
    uv_mutex_lock(&self->lock);
    tl_deed *known = find(self, hash_of(self, name));
    bool goes = known != NULL && known->revision <= up_to &&
                (known->scene.closed || known->seen_at <= seen_by);
    if (goes) {
        drop(self, known);
    }
    uv_mutex_unlock(&self->lock);
    return goes || known == NULL;
}

// A leader that has just been chosen may not yet have what this server heard a moment ago.
tl_status tl_gazetteer_read(tl_gazetteer *gazetteer, const char *name, tl_deed *deed,
                            tl_error *error) {
    key_text key = key_of_scene(name);
    tl_stored last = {0};
    tl_status status = tl_broker_get_last(gazetteer->broker, TL_DIRECTORY, key.text, &last, error);
    if (status == TL_NOT_FOUND) {
        return forget(gazetteer, name, UINT64_MAX, uv_hrtime() - 15 * TL_SECOND)
                   ? TL_FAIL(error, TL_NOT_FOUND, "there is no scene named %s", name)
                   : TL_FAIL(error, TL_SYSTEM, "the scene %s is just being made or closed", name);
    }
    status = status == TL_OK ? take(gazetteer, &last, error) : status;
    if (status == TL_OK && !tl_gazetteer_find(gazetteer, name, deed)) {
        (void)tl_deed_read(last.body, name, deed); // it is closed, and only has yet to be erased
        deed->revision = last.sequence;
    }
    tl_stored_free(&last);
    return status;
}

tl_status tl_gazetteer_read_number(tl_gazetteer *gazetteer, uint16_t number, tl_error *error) {
    return refresh(gazetteer, key_of_number(number).text, error);
}

static tl_status write_value(tl_gazetteer *self, const char *key, const tl_value_text *value,
                             uint64_t *revision, tl_error *error) {
    TL_TRY(tl_broker_swap(self->broker, TL_DIRECTORY, key, tl_value_bytes(value), revision, error));
    return take(self, &(tl_stored){*revision, .key = key, .body = tl_value_bytes(value)}, error);
}

tl_status tl_gazetteer_write(tl_gazetteer *gazetteer, tl_deed *deed, tl_error *error) {
    tl_value_text value;
    TL_TRY(tl_deed_write(deed, &value, error));
    tl_status status =
        write_value(gazetteer, key_of_scene(deed->scene.name).text, &value, &deed->revision, error);
    tl_deed later;
    tl_status read =
        status == TL_STALE ? tl_gazetteer_read(gazetteer, deed->scene.name, &later, error) : TL_OK;
    return read == TL_OK || read == TL_NOT_FOUND ? status : read;
}

tl_status tl_gazetteer_write_number(tl_gazetteer *gazetteer, uint16_t number, tl_number_deed *deed,
                                    tl_error *error) {
    tl_value_text value;
    TL_TRY(tl_number_deed_write(deed, &value, error));
    tl_status status =
        write_value(gazetteer, key_of_number(number).text, &value, &deed->revision, error);
    TL_TRY(status == TL_STALE ? tl_gazetteer_read_number(gazetteer, number, error) : TL_OK);
    return status;
}

tl_status tl_gazetteer_erase(tl_gazetteer *gazetteer, const tl_deed *deed, tl_error *error) {
    const char *name = deed->scene.name;
    TL_TRY(tl_broker_delete(gazetteer->broker, TL_DIRECTORY, deed->revision, error));
    (void)forget(gazetteer, name, deed->revision, UINT64_MAX);
    return TL_OK;
}
