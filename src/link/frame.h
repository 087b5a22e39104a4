// The format of frames and messages, for both ends. docs/protocol.md gives the reasons.
//
//   from a client   flag [ack]  channel
//   from a server   header  channel  sections  [trailer]  padding
//
// greeting.h has the packets that come before and after these.
//
// A viewer's entities lie in numbered slots, 64 to a page, and a section brings one page up to
// date:
//
//   section     lead: which page
//               basis: an acknowledged packet. The slots that it left moving are the roster.
//               count of exceptions,  the gap to each one's slot,  each one's op and what that
//               needs for each slot of the roster that is no exception: a steady motion
//
//   UPDATE      flag [age, motion]  flag [age, public delta]  if owned: flag [age, private delta]
//               if the kind has references: flag [references]
//   STEP        likewise, but the public delta is always there, with an act (world/act.h) after its
//               age. An entity whose act leads has a motion that is all zero, and is not sent.
//   WHOLE       kind  motion  public row  flag [act]  flag "owned" [private row]  references
//   LEAVE, SKIP nothing; a skip is for a slot of the roster that is not sent
//
//   trailer     flag [digest]  flag [8: the last command that has run,  flag "the frame is whole"]
//
//   references  the public ones, and the private ones if owned, in a whole number of bytes
#ifndef TL_LINK_FRAME_H
#define TL_LINK_FRAME_H

#include "base/hash.h"
#include "link/notes.h"
#include "wire/motion.h"

enum {
    TL_PAGE_SLOTS = 64,
    TL_MAX_PAGES = 1 << 14,
    TL_DIGEST_BITS = 32,
    TL_MAX_SERVER_MESSAGE = 1 << 20,
    TL_COMMAND_WINDOW = 64, // commands that a client sends before it waits for answers
    TL_MARK_BITS = 8,
    TL_TRAILER_BITS = 3 + 1 + TL_DIGEST_BITS + 1 + TL_MARK_BITS + 1, // at most
    TL_STAMP_BITS = 16,
    TL_SEEN_BITS = 20,
};

#define TL_NO_SLOT UINT32_MAX

// A message begins with its type, as a count.
typedef enum tl_client_message {
    // number,  if predicted or an input: flag [the tick to run on],  if an input: flag "held",
    // if it rewinds: flag [the moment seen],  if it has references: the client's tick,  row
    TL_SAY_COMMAND,
    TL_SAY_MISMATCH,
    TL_SAY_RENEWED, // it has taken a later welcome, and its commands from here on follow that
    TL_SAY_WISH,    // sized scene,  sized type
} tl_client_message;

typedef enum tl_server_message {
    TL_SAY_ANSWER,  // sequence,  flag "refused" [sized reason | else flag [the tick,  result]];
                    // those before it were carried out, and have no result
    TL_SAY_EVENT,   // number,  if it has references: the tick,  row
    TL_SAY_STATUS,  // the tick,  the avatar's slot,  sized name of the plane
    TL_SAY_FREIGHT, // the tick,  slot,  op and what that needs: an entity too large for a packet
    TL_SAY_TILES,   // flag "whole" [sized plane,  unless that is empty a grid | else edits]
    TL_SAY_WELCOME, // packets and bytes a second that are a flood,  bytes in a command,  schema,
                    // sized scene,  sized type
    TL_SAY_SHARED,  // aligned bytes, for a predictor
    TL_SAY_SCENERY, // its size,  an offset in it,  the aligned bytes from there

    TL_SAY_DEPARTURE, // sized scene,  sized URL or nothing; no command that is unanswered has run
    TL_SAY_VERDICT,   // sized reason why a wish is refused, or nothing if it is for this very scene
    TL_SAY_FALLBACKS, // how many,  the sized URL of each
} tl_server_message;

typedef enum tl_op {
    TL_OP_WHOLE,
    TL_OP_LEAVE,
    TL_OP_SKIP,
    TL_OP_STEP,
    TL_OP_UPDATE,
} tl_op;

// What the sections of one packet are written relative to.
typedef struct tl_sections {
    uint64_t settled; // from the header
    uint64_t basis;   // of the last section that named one; at first `settled`
    uint32_t page;    // the one after the last section's
} tl_sections;

typedef enum tl_lead {
    TL_LEAD_SECTION,
    TL_LEAD_TRAILER,
    TL_LEAD_END,
} tl_lead;

// A `basis` of 0 is none.
void tl_write_section_lead(tl_writer *writer, tl_sections *sections, uint32_t page, uint64_t basis);

// Gives a section's page and basis.
tl_lead tl_read_lead(tl_reader *reader, tl_sections *sections, uint32_t *page, uint64_t *basis);

// What a packet may end with. A mark tells a client that predicts which commands its state
// reflects.
typedef struct tl_trailer {
    bool has_digest;
    uint64_t digest;
    bool has_mark;
    uint32_t ran; // of which only the low bits are sent
    bool whole;   // this packet ends a frame that held all that was due
} tl_trailer;

// It must have a digest or a mark.
void tl_write_trailer(tl_writer *writer, tl_trailer trailer, tl_notes *notes);
tl_trailer tl_read_trailer(tl_reader *reader); // after its lead

// The slots of a page that are exceptions, and the op of each in turn.
void tl_write_exceptions(tl_writer *writer, uint64_t slots);
uint64_t tl_read_exceptions(tl_reader *reader);
void tl_write_op(tl_writer *writer, tl_op op);
tl_op tl_read_op(tl_reader *reader);

// Ticks from the last on which a baseline held good, 1 to TL_MOTION_MAX_AGE.
static inline void tl_write_age(tl_writer *writer, int age) {
    tl_write_count(writer, (uint64_t)age - 1);
}

static inline int tl_read_age(tl_reader *reader) {
    return (int)tl_read_count(reader, TL_MOTION_MAX_AGE - 1) + 1;
}

// A reference, which may be TL_NO_SLOT.
void tl_write_slot(tl_writer *writer, uint32_t slot);
uint32_t tl_read_slot(tl_reader *reader);

// A digest is the sum over all held slots of the second of these, which is fed from the first.
static inline uint32_t tl_digest_public(int kind, const int32_t pose[TL_AXES], uint64_t row_hash) {
    uint64_t words[2];
    memcpy(words, pose, sizeof words);
    return (uint32_t)tl_hash_word(tl_hash_word(row_hash + (uint64_t)kind, words[0]), words[1]);
}

static inline uint64_t tl_digest_slot(uint32_t slot, uint32_t public_digest, uint64_t personal) {
    return tl_hash_word(personal, (uint64_t)slot << 32 | public_digest);
}

// What is the viewer's own: 0 for another's entity with no references.
uint64_t tl_digest_personal(bool owned, uint64_t private_hash, tl_bytes references);

#endif
