// Where one thing is in a world, as people spell it:
//
//     12.hp    12.bag.wood    player:3.data.quests[2]    plane:cellar.tiles[4][7]    world.random
#ifndef TL_CLI_REPLAY_WHERE_H
#define TL_CLI_REPLAY_WHERE_H

#include "host/facts.h"

// A plain value: the text of each key lies at `integer` in `text`.
typedef struct tl_where {
    tl_subject subject; // a plane goes by its name instead, since two worlds may number it apart
    char plane[TL_MAX_NAME + 1];
    char name[TL_MAX_NAME + 1]; // of a fact; or empty, for the subject itself
    bool built_in;              // it is no field, even if one has the name
    tl_datum keys[TL_MAX_DATA_DEPTH + 1];
    int key_count;
    char text[1024];
    size_t text_size;
} tl_where;

tl_status tl_where_parse(tl_where *where, const char *text, tl_error *error);
void tl_where_write(FILE *out, const tl_where *where);

// False if there is no room for it.
bool tl_where_add_key(tl_where *where, tl_datum key);

tl_subject tl_where_subject(const tl_where *where, const tl_world *world);

// Among the facts of its subject. False if none has its name; a key that is missing reads as none.
bool tl_where_find(const tl_where *where, const tl_world *world, const tl_facts *facts,
                   tl_fact *found);

#endif
