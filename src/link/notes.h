// Notes: how the writers of a frame say what its bits are, to a capture (sync/capture.h). Nearly
// always there is none, and they are given NULL.
#ifndef TL_LINK_NOTES_H
#define TL_LINK_NOTES_H

#include <tellus/base.h>

// Beside each is the number that goes with it.
typedef enum tl_piece {
    // What is about to be written.
    TL_PIECE_PACKET,
    TL_PIECE_SECTION, // the page
    TL_PIECE_FREIGHT, // the slot; up to TL_PIECE_SHIPPED, all is in the clerk's message
    TL_PIECE_WHOLE,   // the slot's bit
    TL_PIECE_UPDATE,  // likewise

    // What has been written since the last note.
    TL_PIECE_ADMISSION,
    TL_PIECE_HEADER,
    TL_PIECE_ACK,           // the bytes received
    TL_PIECE_FRAGMENT_HEAD, // its position in the stream
    TL_PIECE_FRAGMENT,      // likewise
    TL_PIECE_CHANNEL,       // whether it has anything
    TL_PIECE_LEAD,          // the roster
    TL_PIECE_EXCEPTIONS,    // those
    TL_PIECE_SKIP,          // the slot's bit
    TL_PIECE_LEAVE,         // likewise
    TL_PIECE_STEADY,        // likewise
    TL_PIECE_OP,            // that
    TL_PIECE_KIND,
    TL_PIECE_UNCHANGED, // the track
    TL_PIECE_BASELINE,  // likewise
    TL_PIECE_MOTION,
    TL_PIECE_ACT,
    TL_PIECE_ROW,     // the track
    TL_PIECE_DELTA,   // likewise
    TL_PIECE_OWNED,   // whether it is
    TL_PIECE_REWIRED, // whether references follow
    TL_PIECE_REFERENCES,
    TL_PIECE_TRAILER,
    TL_PIECE_DIGEST, // that
    TL_PIECE_MARK,   // the command, above a bit for "whole"
    TL_PIECE_NO_MARK,
    TL_PIECE_PADDING,

    // What has become of it.
    TL_PIECE_REWOUND,
    TL_PIECE_SHIPPED,
} tl_piece;

typedef struct tl_notes {
    void (*take)(struct tl_notes *notes, tl_piece piece, uint64_t number);
    uint32_t *costs; // for the writer of a row's delta to fill in
} tl_notes;

static inline void tl_note(tl_notes *notes, tl_piece piece, uint64_t number) {
    if (__builtin_expect(notes != NULL, 0)) {
        notes->take(notes, piece, number);
    }
}

#endif
