// All that a world holds, as subjects that have named facts. The dump, a history, a comparison
// and the dashboard each read a world through this, so they agree on what there is and what it is
// called.
#ifndef TL_HOST_FACTS_H
#define TL_HOST_FACTS_H

#include "world/tiles.h"

#include <stdio.h>

typedef enum tl_fact_tag {
    TL_FACT_VALUE,
    TL_FACT_DATUM,
    TL_FACT_SHOWING, // a table, in `datum`
    TL_FACT_ID,
    TL_FACT_DIGITS, // an `id` that is always written as a string
    TL_FACT_STEPS,
    TL_FACT_TILES,
} tl_fact_tag;

// A view, which lasts until the world changes.
typedef struct tl_fact {
    const char *name;
    tl_fact_tag tag;
    union {
        tl_value value;
        tl_datum datum;
        uint64_t id;
        const tl_act *act;        // or NULL
        const tl_tile_grid *grid; // or NULL
    };
} tl_fact;

// An entity's declared fields come last.
typedef struct tl_facts {
    int count;
    int first_field;
    tl_fact items[16 + TL_MAX_FIELDS];
} tl_facts;

// "entity", "player", "timer", "plane", "request" or "world".
const char *tl_subject_word(tl_subject_tag tag);

// A player exists while it is present or has an account.
bool tl_subject_exists(const tl_world *world, tl_subject subject);

// Visits those that exist, by ascending id. Entities are not listed first, for they may be
// millions.
tl_status tl_subjects_visit(const tl_world *world, tl_subject_tag tag,
                            void (*visit)(void *context, tl_subject subject), void *context,
                            tl_error *error);

// False if the subject does not exist.
bool tl_facts_read(const tl_world *world, tl_subject subject, tl_facts *facts);

void tl_fact_write(FILE *out, const tl_world *world, const tl_fact *fact);   // as JSON
void tl_subject_write(FILE *out, const tl_world *world, tl_subject subject); // with all its facts

#endif
