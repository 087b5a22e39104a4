// Reliable, ordered messages in both directions, riding in packets that may be lost.
//
//   flag "any"  [flag [16: next message expected]
//                flag [16: number of the first message,  each: size, padding, bytes, flag "more"]]
//
// The receiver takes only the message that it expects next. The sender goes back to the oldest
// unacknowledged message when it has waited too long.
#ifndef TL_LINK_CHANNEL_H
#define TL_LINK_CHANNEL_H

#include "base/memory.h"
#include "wire/bits.h"

// Set the first two members, and leave the rest zero.
typedef struct tl_channel {
    const tl_allocator *allocator;
    double patience; // seconds before sending again; 0 if what is sent is sure to be taken

    TL_ARRAY(uint8_t) queue; // each message is a 32-bit size and its bytes
    size_t oldest;           // where in the queue the first unacknowledged message is
    size_t cursor;           // and the next to send

    // Counts of messages.
    uint64_t queued;
    uint64_t sent;
    uint64_t ever_sent;
    uint64_t acknowledged;
    uint64_t taken;

    double waiting_since;
    bool progressed; // an acknowledgement has come since the clock was last seen
    bool owes_ack;
} tl_channel;

void tl_channel_free(tl_channel *channel);

// False when memory runs out.
bool tl_channel_post(tl_channel *channel, tl_bytes message);

static inline size_t tl_channel_backlog(const tl_channel *channel) {
    return channel->queue.count - channel->oldest;
}

// Whether there is a message to send now, among the first `limit` of the channel's life.
bool tl_channel_poll(tl_channel *channel, double now, uint64_t limit);

// Writes any acknowledgement that is owed, and messages until the writer would pass `end_bit`,
// but at least one. Returns whether it wrote either.
bool tl_channel_write(tl_channel *channel, tl_writer *writer, size_t end_bit, uint64_t limit);

// The messages of one packet.
typedef struct tl_delivery {
    tl_reader reader;
    uint16_t number;
    bool more;
} tl_delivery;

// Takes the acknowledgement and steps over the messages, which are for tl_channel_peek.
tl_delivery tl_channel_read(tl_channel *channel, tl_reader *reader);

// Gives the next message in order, if the delivery has it. Unless it is then taken, it comes again.
bool tl_channel_peek(const tl_channel *channel, tl_delivery *delivery, tl_bytes *message);

static inline void tl_channel_take(tl_channel *channel) {
    channel->taken++;
}

#endif
