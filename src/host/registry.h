// The registry: which scenes there are, where each is kept, and which server runs it. One machine
// has its own, and the servers of a cluster share one. Its functions are for the realm's thread,
// unless they say otherwise, and none waits for more than about a second.
#ifndef TL_HOST_REGISTRY_H
#define TL_HOST_REGISTRY_H

#include <limits.h>
#include <tellus/scene.h>

enum {
    TL_MAX_SERVER_NAME = 64,
    TL_MAX_SERVER_URL = 200,
};

typedef struct tl_server_card {
    char name[TL_MAX_SERVER_NAME + 1]; // of one run of a server; "" is none, or the only one
    char url[TL_MAX_SERVER_URL + 1];   // at which players reach it
    uint32_t scenes, players;
    bool is_this;
} tl_server_card;

typedef struct tl_scene_card {
    tl_scene_info scene;   // as last described. Of a new one, only who it is, and its first serial
    bool awake;            // it is loaded, or should be
    tl_server_card holder; // while it is
    uint64_t fence;        // rises each time that it changes hands
} tl_scene_card;

static inline bool tl_scene_is_elsewhere(const tl_scene_card *card) {
    return card->awake && card->holder.name[0] != '\0' && !card->holder.is_this;
}

typedef struct tl_scene_claim {
    const char *name;
    const char *type;  // with which to enter it if there is none, or NULL. Main is always there
    bool may_delegate; // if nobody holds it, another server that has less to do may be named
    bool is_full;      // this server is: a new scene is entered only if it goes to another
} tl_scene_claim;

// Where a scene that is held here keeps its world.
typedef struct tl_lodging {
    char folder[PATH_MAX];  // "" if nothing is kept; it may not exist yet
    bool is_vacant;         // no world was ever stored for this card
    struct tl_vault *vault; // for its keeper, until the scene is released; or NULL
} tl_lodging;

typedef enum tl_parting {
    TL_PARTING_ASLEEP, // until someone wants it
    TL_PARTING_AWAKE,  // it should run again soon, here or elsewhere
    TL_PARTING_CLOSED, // its world and name go, and its number is free from its last serial
} tl_parting;

typedef struct tl_registry_news {
    enum {
        TL_NEWS_PARCEL, // that another server forwarded
        TL_NEWS_ORPHAN, // a scene is awake, nobody holds it, and this server should claim it
        TL_NEWS_LOST,   // a scene is no longer this server's; it is still to be released
    } type;
    char scene[TL_MAX_SCENE_NAME + 1];
    tl_bytes parcel; // until the next call
} tl_registry_news;

typedef struct tl_registry tl_registry;

// An implementation begins with this. One that has no other servers leaves list_servers, forward,
// listen, rank, check and retire NULL.
struct tl_registry {
    // TL_OK: the scene is this server's until it is released. TL_STALE: it is for the card's
    // holder. TL_NOT_FOUND: there is none. TL_FULL: there is no room for another. Any other failure
    // passes.
    tl_status (*claim)(tl_registry *self, tl_scene_claim claim, tl_scene_card *card,
                       tl_error *error);

    // For any thread, after a claim, and it may take long. It fences off earlier holders.
    tl_status (*fetch)(tl_registry *self, const tl_scene_card *card, tl_lodging *lodging,
                       tl_error *error);

    // Owed for each claim, once the keeper has closed. The lodging is all zero if none was fetched.
    // It cannot fail: what cannot be done now is done later, or by another server.
    void (*release)(tl_registry *self, const tl_scene_card *card, tl_lodging *lodging,
                    tl_parting parting);

    // Notes the players, capacity and publicity of a scene that is held here. It does not wait.
    void (*describe)(tl_registry *self, const tl_scene_card *card);

    // These answer from memory, and may be a moment behind. The first and last are for any thread.
    bool (*find)(tl_registry *self, const char *name, tl_scene_card *card);
    void (*list)(tl_registry *self, void (*visit)(void *context, const tl_scene_card *card),
                 void *context);
    void (*list_servers)(tl_registry *self,
                         void (*visit)(void *context, const tl_server_card *card), void *context);

    // Sends a parcel on to another server, if it can. It does not wait.
    void (*forward)(tl_registry *self, const tl_server_card *to, tl_bytes parcel);

    // `ring` is called, on any thread, when there may be news. NULL ends that.
    void (*listen)(tl_registry *self, void (*ring)(void *context), void *context);
    bool (*next_news)(tl_registry *self, tl_registry_news *news);

    // For any thread. Schemas, by their hashes, rank in the order in which they were first entered.
    // One that never was has the rank zero.
    tl_status (*rank)(tl_registry *self, uint64_t schema, bool enters, uint64_t *rank,
                      tl_error *error);

    // TL_OK, or why nothing can be stored just now.
    tl_status (*check)(tl_registry *self, tl_error *error);

    // This server is stopping: it should be given no more scenes, and others take those it
    // releases.
    void (*retire)(tl_registry *self);
    void (*destroy)(tl_registry *self);
};

#endif
