// A capture: one frame to one player, with words for every bit. The frame's own writers say what
// each piece is as they write it (link/notes.h). They then copy nothing from other viewers or from
// the shared codes, which by design changes no byte.
//
//   capture.c           the request, and a frame's start and end
//   capture_pieces.c    words for each note
//   capture_messages.c  and for messages, which were written earlier and so are read back
#ifndef TL_SYNC_CAPTURE_H
#define TL_SYNC_CAPTURE_H

#include "sync/server.h"
#include "sync/spans.h"

// No further packet is captured once there is this much.
enum {
    TL_CAPTURE_BYTES = 64 * 1024,
    TL_CAPTURE_SPANS = 20000,
};

// Of spans.
enum {
    TL_DEPTH_PACKET,
    TL_DEPTH_SECTION, // or message, or any other piece of a packet
    TL_DEPTH_ENTITY,
    TL_DEPTH_FIELD,
};

// Each packet is a span, whose bits are counted from `origin` at the first of the bytes.
typedef struct tl_captured {
    uint64_t tick;
    tl_player player;
    TL_ARRAY(uint8_t) bytes;
    uint64_t origin;
    tl_sheet sheet;
    size_t packets_left_out;
} tl_captured;

// These three are for between ticks. A request replaces any other, and what that has captured.
// TL_NOT_FOUND: the player has no connection.
tl_status tl_capture_request(tl_server *server, tl_player player, tl_error *error);
void tl_capture_cancel(tl_server *server);

// NULL until a frame has been sent, and captured without running out of memory.
const tl_captured *tl_capture_result(const tl_server *server);

// Around a frame of the player's. The first gives NULL if one has been captured already.
tl_notes *tl_capture_begin(const tl_desk *desk);
void tl_capture_end(tl_notes *notes);

// ---- Between its own files

typedef struct tl_capture {
    tl_notes notes; // first, so that it leads to the rest
    tl_captured frame;
    bool done;

    // Of the frame in hand.
    const tl_desk *desk;
    size_t first_parcel;
    bool full;
    tl_table leavers; // by slot
    tl_sheet freight; // shipped on this tick, by bits of the stream
    tl_sheet message;
    uint64_t bookmark; // where some message of the stream starts
    tl_pool pool;
    uint32_t costs[TL_MAX_FIELDS];

    // What is being written: in the outbox, or else freight.
    const tl_writer *out;
    tl_sheet *sheet;
    uint32_t slot;
} tl_capture;

void tl_capture_take(tl_notes *notes, tl_piece piece, uint64_t number);

// Who had a slot on a tick: zero for TL_NO_SLOT, and otherwise perhaps TL_FORGOTTEN_ENTITY.
tl_entity tl_capture_holder(const tl_capture *capture, uint32_t slot, uint64_t tick);
const char *tl_capture_kind(const tl_capture *capture, tl_entity entity); // or else "entity"

// Bits that are read back, as they were written on some tick, to be given spans in a sheet.
typedef struct tl_reading {
    tl_capture *capture;
    tl_reader reader;
    uint64_t tick;
    tl_sheet *sheet;
    tl_span like;
} tl_reading;

tl_naming tl_reading_naming(tl_reading *reading);
void tl_reading_take_row(tl_reading *reading, const tl_plan *plan, int part_name);

// A span for one field of a part, up to `end`.
void tl_capture_field(tl_sheet *sheet, tl_span like, uint64_t end, const tl_plan *plan, int field,
                      tl_cell cell);

// Spans for the bytes of the viewer's stream, from `position` on, that have just been written.
void tl_capture_fragment(tl_capture *capture, uint64_t position);

// Keeps the message that has just been posted, whose entity has its spans in `message`.
void tl_capture_keep_freight(tl_capture *capture);

#endif
