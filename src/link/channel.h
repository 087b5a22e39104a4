// Reliable, ordered messages in both directions, riding in packets that may be lost.
//
// Each direction is a stream of bytes, in which a message is its size (8 bits, or 255 and then 24)
// and its bytes. A packet carries any fragments of the stream, so a message may be of any size.
//
//   channel    flag "any"  [flag [ack]  each: flag "more", fragment]
//   ack        24: bytes received with no gap,  each run beyond: flag "more", count: gap, count:
//   size fragment   24: offset,  count: size,  padding,  bytes
//
// Sizes and gaps are written less one. A fragment is sent again if its ack is overdue.
#ifndef TL_LINK_CHANNEL_H
#define TL_LINK_CHANNEL_H

#include "base/memory.h"
#include "link/notes.h"
#include "wire/bits.h"

typedef struct tl_run {
    uint64_t start;
    uint64_t end;
} tl_run;

typedef struct tl_fragment {
    tl_run run;
    double first_sent_at;
    double sent_at;
} tl_fragment;

// The bytes of a stream from `base` on.
typedef struct tl_stream {
    TL_ARRAY(uint8_t) bytes;
    uint64_t base;
} tl_stream;

// Set the first four members, and leave the rest zero. Positions are offsets in a stream.
typedef struct tl_channel {
    const tl_allocator *allocator;
    bool sure;             // what is sent arrives, unless the transport ends
    double least_patience; // seconds, beyond a round trip, before sending again
    size_t most;           // bytes in a message from the other end

    uint64_t acknowledged;
    uint64_t sent;
    uint64_t posted;
    bool owes_ack;
    TL_ARRAY(tl_fragment) flying; // in order; none if it is sure
    tl_stream out;
    double now;
    double round_trip;
    bool insistent;    // a few bytes that are unacknowledged go again with any that are new
    double wary_until; // of loss; an owner with no bytes to spare may clear it

    uint64_t taken;
    uint64_t received;
    TL_ARRAY(tl_run) early; // beyond a gap, in order
    tl_stream in;
} tl_channel;

void tl_channel_free(tl_channel *channel);

// False when memory runs out.
bool tl_channel_post(tl_channel *channel, tl_bytes message);

// Where two messages start, for an owner who may want to read back what it has posted. An ack can
// fall within a message, so the stream is then kept from the first, which is never after the ack.
typedef struct tl_landmarks {
    uint64_t kept;
    uint64_t next;
} tl_landmarks;

bool tl_channel_post_keeping(tl_channel *channel, tl_bytes message, tl_landmarks *landmarks);

// Of what is so kept: the message whose size lies at a position, and the bytes of a run.
tl_run tl_channel_message_at(const tl_channel *channel, uint64_t position);
tl_bytes tl_channel_posted(const tl_channel *channel, tl_run run);

static inline size_t tl_channel_backlog(const tl_channel *channel) {
    return (size_t)(channel->posted - channel->acknowledged);
}

// How much the other end will have by the time that it reads what is sent next.
static inline uint64_t tl_channel_assured(const tl_channel *channel) {
    return channel->sure ? channel->sent : channel->acknowledged;
}

// Whether there is something to send now, short of the position `limit`.
bool tl_channel_poll(tl_channel *channel, double now, uint64_t limit);

// Writes any ack that is owed, and fragments up to `end_bit`, which must leave 24 bytes. Returns
// whether it wrote either. If memory runs out, the writer fails.
bool tl_channel_write(tl_channel *channel, tl_writer *writer, size_t end_bit, uint64_t limit);
bool tl_channel_write_noting(tl_channel *channel, tl_writer *writer, size_t end_bit, uint64_t limit,
                             tl_notes *notes);

// Takes in an ack and fragments. False when memory runs out; the reader fails if they are damaged.
bool tl_channel_read(tl_channel *channel, tl_reader *reader);

// Goes on over a new transport, given how much the other end has received. False if it cannot have.
bool tl_channel_resume(tl_channel *channel, uint64_t received);

// Gives the next message, which lasts until the next read. Unless it is taken, it comes again.
// TL_NOT_FOUND: it has not all arrived. TL_RANGE: it is over the limit, and has only its size.
tl_status tl_channel_peek(const tl_channel *channel, tl_bytes *message);
void tl_channel_take(tl_channel *channel, tl_bytes message);

#endif
