// Letters between scenes, and the parcels in which they go. Both may come from anywhere, so reading
// takes nothing on trust. docs/format.md has the layout.
#ifndef TL_WORLD_SCENE_LETTER_H
#define TL_WORLD_SCENE_LETTER_H

#include "world/scene.h"

// These numbers are in files.
typedef enum tl_missive_type {
    // To have one of these twice, or late, does no harm.
    TL_MISSIVE_OPEN,
    TL_MISSIVE_ASK, // for a seat
    TL_MISSIVE_GRANT,
    TL_MISSIVE_DENY,
    TL_MISSIVE_CANCEL,
    TL_MISSIVE_TRAVEL,
    TL_MISSIVE_LANDED,
    TL_MISSIVE_RETURN,
    TL_MISSIVE_NOTICE, // to main, of where an account now lives
    TL_MISSIVE_HANG_UP,

    // These must be had once, and so need a line: see scene_post.c.
    TL_MISSIVE_MESSAGE,
    TL_MISSIVE_CLOSE,
    TL_MISSIVE_BAN,

    // These again do no harm twice: see scene_probe.c.
    TL_MISSIVE_PROBE,
    TL_MISSIVE_DISOWN,
    TL_MISSIVE_TYPES,
} tl_missive_type;

static inline bool tl_missive_needs_line(tl_missive_type type) {
    return type >= TL_MISSIVE_MESSAGE && type <= TL_MISSIVE_BAN;
}

// The others only settle what is under way, and a scene that is closing still takes them.
static inline bool tl_missive_is_new_business(tl_missive_type type) {
    return type <= TL_MISSIVE_ASK || tl_missive_needs_line(type);
}

// How a player makes its move. These numbers are in files too.
typedef enum tl_passing {
    TL_PASSING_PRESENT,
    TL_PASSING_WISHED,
    TL_PASSING_ABSENT,
} tl_passing;

typedef struct tl_scene_name {
    char text[TL_MAX_SCENE_NAME + 1];
} tl_scene_name;

// A letter. What its type does not use is zero.
typedef struct tl_missive {
    tl_missive_type type;
    uint64_t account;
    uint64_t move;   // which the source has named
    uint64_t ticket; // for a seat, which the destination has named
    uint64_t count;  // of the account's moves, or of the scenes that have passed a ban on
    double seconds;  // of a ban, or that a traveller owes for the scenes that it has made
    tl_passing passing;
    tl_scene_name scene;        // of a notice
    char name[TL_MAX_NAME + 1]; // of a message, or of a type of scene
    char reason[TL_MAX_REASON + 1];
    tl_bytes bytes; // a table, baggage, or a charter: a byte that is 1 for a client's, and a table
} tl_missive;

void tl_missive_write(tl_writer *writer, const tl_missive *letter);
bool tl_missive_read(tl_bytes bytes, tl_missive *letter); // whose own lie in those

static inline tl_missive_type tl_missive_type_of(tl_bytes bytes) {
    return (tl_missive_type)bytes.data[0];
}

// Whether it has a scene made, if there is none.
static inline bool tl_missive_makes_scene(const tl_missive *letter) {
    return letter->type <= TL_MISSIVE_ASK && letter->name[0] != '\0';
}

tl_scene_name tl_scene_name_of(const char *text); // which has been checked
tl_scene_name tl_read_scene_name(tl_reader *reader);

// Copies as much of some UTF-8 as fits.
void tl_reason_copy(char reason[TL_MAX_REASON + 1], const char *text);

enum {
    TL_MAX_PARCEL_HEAD = 320, // bytes, which is all that a receipt has
    TL_LETTER_MARGIN = 24,    // bytes in a parcel about each letter
};

typedef struct tl_parcel {
    bool is_receipt;
    tl_scene_name to;
    tl_scene_name from;
    uint64_t writer; // the uid of the scene that wrote the letters
    uint64_t quoted; // the line on which they were sent, or zero

    // Of a receipt.
    uint64_t line;    // on which to go on, or zero
    uint64_t had;     // the letters up to this number
    uint64_t refused; // and those after them up to this one, or zero
    char reason[TL_MAX_REASON + 1];

    tl_reader letters; // at the first
} tl_parcel;

// Letters follow the head, by ascending number.
void tl_parcel_write_head(tl_writer *writer, const tl_parcel *parcel);
void tl_parcel_write_letter(tl_writer *writer, uint64_t number, tl_bytes letter);
void tl_parcel_post_receipt(const tl_parcel *receipt, tl_post_callback *post, void *context);

// Checks all of it, so that its letters can then be read with no fear.
tl_status tl_parcel_open(tl_bytes bytes, tl_parcel *parcel, tl_error *error);
bool tl_parcel_next(tl_reader *letters, uint64_t *number, tl_bytes *letter);

// A wish in the journal, beside its account.
typedef struct tl_wish {
    char player_name[TL_MAX_PLAYER_NAME + 1];
    tl_scene_name scene;
    char type[TL_MAX_NAME + 1];
} tl_wish;

bool tl_wish_read(tl_bytes bytes, tl_wish *wish);

// A receipt that as yet says nothing.
tl_parcel tl_parcel_answer(const tl_parcel *parcel);

#endif
