#include "host/local_registry.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/numbers.h"
#include "base/table.h"
#include "host/card_file.h"
#include "store/archive.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <uv.h>

enum {
    LONGEST_BELOW = 128 // bytes of a path within the folder
};

typedef struct local {
    tl_registry registry;
    char folder[PATH_MAX - LONGEST_BELOW]; // or ""
    uint64_t keep_seconds;
    tl_card_file file;
    uint64_t spent_serial;
    uint64_t numbers[(UINT16_MAX + 1) / 64]; // in use
    uint64_t key_seed;
    size_t next_orphan; // among the cards that there were at first

    uv_mutex_t lock; // for changing these, and for reading them from other threads
    TL_ARRAY(tl_scene_card) cards;
    tl_table card_of;
} local;

static bool keeps(const local *self) {
    return self->folder[0] != '\0';
}

// ---- Cards in memory

static uint64_t key_of(const local *self, const char *name) {
    return tl_hash_bytes(self->key_seed, name, strlen(name));
}

static tl_scene_card *card_of(const local *self, const char *name) {
    uint32_t index = tl_table_get(&self->card_of, key_of(self, name));
    return index != TL_ABSENT ? &self->cards.items[index] : NULL;
}

static tl_status add_card(void *context, const tl_scene_card *card, tl_error *error) {
    local *self = context;
    uint16_t number = card->scene.number;
    if (card_of(self, card->scene.name) != NULL ||
        (self->numbers[number / 64] & TL_BIT(number % 64))) {
        return TL_FAIL(error, TL_MALFORMED, "the scene %s has the name or the number of another",
                       card->scene.name);
    }
    uv_mutex_lock(&self->lock);
    bool room = TL_RESERVE(NULL, &self->cards, self->cards.count + 1) &&
                tl_table_set(&self->card_of, NULL, key_of(self, card->scene.name),
                             (uint32_t)self->cards.count);
    if (room) {
        self->cards.items[self->cards.count++] = *card;
        self->numbers[number / 64] |= TL_BIT(number % 64);
    }
    uv_mutex_unlock(&self->lock);
    return room ? TL_OK : TL_OUT_OF_MEMORY(error);
}

static void remove_card(local *self, const char *name) {
    tl_scene_card *card = card_of(self, name);
    if (card == NULL) {
        return;
    }
    uv_mutex_lock(&self->lock);
    uint64_t key = key_of(self, card->scene.name);
    self->numbers[card->scene.number / 64] &= ~TL_BIT(card->scene.number % 64);
    *card = self->cards.items[--self->cards.count];
    (void)tl_table_set(&self->card_of, NULL, key_of(self, card->scene.name),
                       (uint32_t)(card - self->cards.items));
    tl_table_remove(&self->card_of, key);
    uv_mutex_unlock(&self->lock);
}

static void replace_card(local *self, const tl_scene_card *card) {
    uv_mutex_lock(&self->lock);
    tl_scene_card *known = card_of(self, card->scene.name);
    if (known != NULL) {
        *known = *card;
    }
    uv_mutex_unlock(&self->lock);
}

// ---- Folders

static void path_of(const local *self, const char *part, const char *name, char path[PATH_MAX]) {
    snprintf(path, PATH_MAX, "%s/%.16s/%.96s", self->folder, part, name);
}

// A new name survives a power cut only once its folder has been synced.
static tl_status make_part(const local *self, const char *part, tl_error *error) {
    char path[PATH_MAX];
    path_of(self, part, "", path);
    if (mkdir(path, 0700) != 0) {
        return errno == EEXIST
                   ? TL_OK
                   : TL_FAIL(error, TL_SYSTEM, "cannot make %s: %s", path, strerror(errno));
    }
    int folder = open(self->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool synced = folder >= 0 && fsync(folder) == 0;
    int cause = errno;
    if (folder >= 0) {
        close(folder);
    }
    return synced ? TL_OK
                  : TL_FAIL(error, TL_SYSTEM, "cannot sync %s: %s", self->folder, strerror(cause));
}

static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}

// A world's folder holds only files.
static void delete_world(const char *path) {
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder != NULL && (entry = readdir(folder)) != NULL;) {
        (void)unlinkat(dirfd(folder), entry->d_name, 0);
    }
    if (folder != NULL) {
        closedir(folder);
    }
    (void)rmdir(path);
}

// Their names begin with a time of a fixed width. What cannot be deleted only takes room.
static void prune_closed(const local *self) {
    char path[PATH_MAX];
    struct dirent **entries = NULL;
    path_of(self, "closed", "", path);
    int count = scandir(path, &entries, is_visible, alphasort);
    for (int i = 0; i < count; i++) {
        char *end = NULL;
        uint64_t closed_at = strtoull(entries[i]->d_name, &end, 10) / 1000000;
        bool spent = count - i > TL_MAX_CLOSED_WORLDS ||
                     closed_at + self->keep_seconds <= (uint64_t)time(NULL);
        if (spent && *end == '-' && closed_at > 0) {
            path_of(self, "closed", entries[i]->d_name, path);
            delete_world(path);
        }
        free(entries[i]);
    }
    free((void *)entries);
}

static tl_status put_aside(const local *self, const char *name, tl_error *error) {
    char from[PATH_MAX];
    path_of(self, "scenes", name, from);
    if (access(from, F_OK) != 0) {
        return TL_OK;
    }
    TL_TRY(make_part(self, "closed", error));
    struct timespec now = {0};
    (void)timespec_get(&now, TIME_UTC);
    char label[96];
    char to[PATH_MAX];
    snprintf(label, sizeof label, "%011lld%06ld-%s", (long long)now.tv_sec, now.tv_nsec / 1000,
             name);
    path_of(self, "closed", label, to);
    if (rename(from, to) != 0) {
        return TL_FAIL(error, TL_SYSTEM, "cannot move %s: %s", from, strerror(errno));
    }
    prune_closed(self);
    return TL_OK;
}

static bool is_vacant(const local *self, const char *name) {
    char path[PATH_MAX];
    tl_error error;
    path_of(self, "scenes", name, path);
    return tl_archive_check_vacant(path, &error) == TL_OK;
}

// ---- Cards on disk

static tl_status store(local *self, const tl_scene_card *card, tl_error *error) {
    if (!keeps(self)) {
        return TL_OK;
    }
    TL_TRY(make_part(self, "scenes", error));
    return tl_card_file_put(&self->file, card, error);
}

static tl_status spend(local *self, const char *name, uint64_t serial, tl_error *error) {
    serial = TL_MAX(serial, self->spent_serial);
    if (keeps(self)) {
        TL_TRY(make_part(self, "scenes", error));
        TL_TRY(tl_card_file_strike(&self->file, name, serial, error));
    }
    self->spent_serial = serial;
    return TL_OK;
}

// The card goes first. A world that a crash then leaves is put aside when its name is next used.
static tl_status strike(local *self, const tl_scene_info *scene, tl_error *error) {
    tl_scene_info struck = *scene;
    TL_TRY(spend(self, struck.name, struck.serial, error));
    remove_card(self, struck.name);
    return keeps(self) ? put_aside(self, struck.name, error) : TL_OK;
}

static tl_status enter(local *self, const tl_scene_card *card, tl_error *error) {
    TL_TRY(add_card(self, card, error));
    tl_status status = keeps(self) ? put_aside(self, card->scene.name, error) : TL_OK;
    status = status == TL_OK ? store(self, card, error) : status;
    if (status != TL_OK) {
        remove_card(self, card->scene.name);
    }
    return status;
}

static tl_status enter_new(local *self, tl_scene_claim claim, tl_scene_card *card,
                           tl_error *error) {
    size_t word = 0;
    while (word < TL_COUNT_OF(self->numbers) && self->numbers[word] == UINT64_MAX) {
        word++;
    }
    if (word == TL_COUNT_OF(self->numbers)) {
        return TL_FAIL(error, TL_FULL, "a game has at most %d scenes beside main", UINT16_MAX);
    }
    *card =
        (tl_scene_card){.scene.serial = self->spent_serial, .awake = true, .holder.is_this = true};
    card->scene.number = (uint16_t)(64 * word + (size_t)__builtin_ctzll(~self->numbers[word]));
    randombytes_buf(&card->scene.uid, sizeof card->scene.uid);
    card->scene.uid |= 1; // zero is main's
    snprintf(card->scene.name, sizeof card->scene.name, "%s", claim.name);
    snprintf(card->scene.type, sizeof card->scene.type, "%s", claim.type);
    return enter(self, card, error);
}

// ---- As a registry

// A card with no world is of a scene that was never stored, or has been deleted by hand. To make it
// afresh under the same uid would have others take its letters for repeats.
static tl_status claim(tl_registry *registry, tl_scene_claim wanted, tl_scene_card *card,
                       tl_error *error) {
    local *self = (local *)registry;
    const tl_scene_card *known = card_of(self, wanted.name);
    if (known != NULL && keeps(self) && is_vacant(self, wanted.name)) {
        TL_TRY(strike(self, &known->scene, error));
        known = NULL;
    }
    if (known == NULL) {
        return wanted.type != NULL && !wanted.is_full
                   ? enter_new(self, wanted, card, error)
                   : TL_FAIL(error, TL_NOT_FOUND, "there is no scene %s", wanted.name);
    }
    *card = *known;
    card->awake = true;
    card->holder.is_this = true;
    TL_TRY(known->awake ? TL_OK : store(self, card, error));
    replace_card(self, card);
    return TL_OK;
}

static tl_status fetch(tl_registry *registry, const tl_scene_card *card, tl_lodging *lodging,
                       tl_error *error) {
    (void)error;
    const local *self = (local *)registry;
    *lodging = (tl_lodging){.is_vacant = !keeps(self) || is_vacant(self, card->scene.name)};
    if (keeps(self)) {
        path_of(self, "scenes", card->scene.name, lodging->folder);
    }
    return TL_OK;
}

// If the file cannot be written, it still has the scene as awake: the next start loads it, and
// comes to the same end.
static void release(tl_registry *registry, const tl_scene_card *card, tl_lodging *lodging,
                    tl_parting parting) {
    (void)lodging;
    local *self = (local *)registry;
    tl_scene_card left = {card->scene, .awake = parting != TL_PARTING_ASLEEP};
    tl_error ignored;
    replace_card(self, &left);
    if (parting == TL_PARTING_CLOSED) {
        (void)strike(self, &card->scene, &ignored);
    } else if (parting == TL_PARTING_ASLEEP) {
        (void)store(self, &left, &ignored);
    }
}

static void describe(tl_registry *registry, const tl_scene_card *card) {
    replace_card((local *)registry, card);
}

static bool find(tl_registry *registry, const char *name, tl_scene_card *card) {
    local *self = (local *)registry;
    uv_mutex_lock(&self->lock);
    const tl_scene_card *found = card_of(self, name);
    *card = found != NULL ? *found : (tl_scene_card){0};
    uv_mutex_unlock(&self->lock);
    return found != NULL;
}

static void list(tl_registry *registry, void (*visit)(void *context, const tl_scene_card *card),
                 void *context) {
    const local *self = (local *)registry;
    for (size_t i = 0; i < self->cards.count; i++) {
        visit(context, &self->cards.items[i]);
    }
}

// From the last to the first, since a card that is struck gives its place to the last.
static bool next_news(tl_registry *registry, tl_registry_news *news) {
    local *self = (local *)registry;
    while ((self->next_orphan = TL_MIN(self->next_orphan, self->cards.count)) > 0) {
        const tl_scene_card *card = &self->cards.items[--self->next_orphan];
        if (card->awake && !card->holder.is_this) {
            *news = (tl_registry_news){.type = TL_NEWS_ORPHAN};
            memcpy(news->scene, card->scene.name, sizeof news->scene);
            return true;
        }
    }
    return false;
}

static void destroy(tl_registry *registry) {
    local *self = (local *)registry;
    tl_card_file_close(&self->file);
    tl_table_free(&self->card_of, NULL);
    tl_free(NULL, self->cards.items);
    uv_mutex_destroy(&self->lock);
    tl_free(NULL, self);
}

// ---- Opening

// Or else each scene would be put aside as its name was used again.
static tl_status check_no_scenes(const local *self, tl_error *error) {
    char path[PATH_MAX];
    struct dirent **entries = NULL;
    path_of(self, "scenes", "", path);
    int count = scandir(path, &entries, is_visible, NULL);
    for (int i = 0; i < count; i++) {
        free(entries[i]);
    }
    free((void *)entries);
    return count <= 0
               ? TL_OK
               : TL_FAIL(error, TL_MALFORMED,
                         "%s holds scenes, and " TL_CARD_FILE " is missing: restore a backup",
                         path);
}

static tl_status read_folder(local *self, const char *folder, tl_error *error) {
    if ((size_t)snprintf(self->folder, sizeof self->folder, "%s", folder) >= sizeof self->folder) {
        return TL_FAIL(error, TL_RANGE, "the data folder's path is too long");
    }
    path_of(self, "scenes", TL_CARD_FILE, self->file.path);
    tl_status status = tl_card_file_read(&self->file, &self->spent_serial, add_card, self, error);
    self->next_orphan = self->cards.count;
    return status == TL_NOT_FOUND ? check_no_scenes(self, error) : status;
}

tl_registry *tl_local_registry_open(const char *folder, uint64_t keep_seconds, tl_error *error) {
    local *self = tl_allocate(NULL, 1, sizeof *self);
    if (self == NULL || uv_mutex_init(&self->lock) != 0) {
        tl_free(NULL, self);
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    self->registry = (tl_registry){.claim = claim,
                                   .fetch = fetch,
                                   .release = release,
                                   .describe = describe,
                                   .find = find,
                                   .list = list,
                                   .next_news = next_news,
                                   .destroy = destroy};
    self->keep_seconds = keep_seconds;
    self->numbers[0] = 1; // main's
    randombytes_buf(&self->key_seed, sizeof self->key_seed);
    if (folder != NULL && read_folder(self, folder, error) != TL_OK) {
        destroy(&self->registry);
        return NULL;
    }
    return &self->registry;
}

uint64_t tl_local_registry_spent_serial(const tl_registry *registry) {
    return ((const local *)registry)->spent_serial;
}

tl_status tl_local_registry_spend(tl_registry *registry, uint64_t serial, tl_error *error) {
    return spend((local *)registry, NULL, serial, error);
}

tl_status tl_local_registry_enter(tl_registry *registry, const tl_scene_card *card,
                                  tl_error *error) {
    return enter((local *)registry, &(tl_scene_card){card->scene, .awake = card->awake}, error);
}
