// Echoes. A section is the same for all who hold the same entities in the same slots, and have been
// told as much of them, unless it has something that is one viewer's own. In a crowd most are, so
// a worker remembers where in its outbox it wrote each, and copies it for the next who needs it.
#ifndef TL_SYNC_ECHO_H
#define TL_SYNC_ECHO_H

#include "sync/knowledge.h"

enum {
    TL_ECHO_PAGES = 64,
    TL_ECHO_WAYS = 4,
    TL_ECHO_SLOTS = TL_PAGE_SLOTS / 4, // sent; a smaller section is soon written anew
};

// All that the body of a section depends on.
typedef struct tl_gist {
    uint64_t cast;
    uint64_t tick;
    uint64_t ages; // of what is known, and of the roster
    uint64_t sending, roster, fresh, gone;
} tl_gist;

// Places are bits of the outbox.
typedef struct tl_echo {
    tl_gist gist;
    size_t lead; // where it starts, if it is for the next page and the same basis; else `body`
    size_t body;
    size_t end;
} tl_echo;

typedef struct tl_echoes {
    tl_echo at[TL_ECHO_PAGES][TL_ECHO_WAYS];
} tl_echoes;

static inline tl_echo *tl_echo_of(tl_echoes *echoes, uint32_t number, const tl_page *page,
                                  uint32_t stamp) {
    return &echoes->at[number % TL_ECHO_PAGES][(page->cast + stamp - page->stamp) % TL_ECHO_WAYS];
}

static inline tl_gist tl_gist_of(const tl_page *page, uint64_t tick, uint32_t stamp,
                                 uint64_t sending, uint64_t roster) {
    uint64_t known_age = (sending & ~page->fresh) != 0 ? stamp - page->known : 0;
    uint32_t roster_age = roster != 0 ? stamp - page->stamp : 0;
    return (tl_gist){page->cast,
                     tick,
                     known_age << 32 | roster_age,
                     sending,
                     roster,
                     page->fresh & sending,
                     page->gone & sending};
}

static inline bool tl_gist_equal(const tl_gist *a, const tl_gist *b) {
    return ((a->cast ^ b->cast) | (a->tick ^ b->tick) | (a->ages ^ b->ages) |
            (a->sending ^ b->sending) | (a->roster ^ b->roster) | (a->fresh ^ b->fresh) |
            (a->gone ^ b->gone)) == 0;
}

#endif
