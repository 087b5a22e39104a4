// The numbering and acknowledgement of the server's packets.
//
//   header   count: 0, or 2 and up: the distance from an acknowledged packet (0 stands for 1), then
//                   12: that packet's number,  flag "as many ticks later" [or else count: ticks]
//                   1: no such packet, then count: the number,  64: the tick
//   ack      16: the newest packet,  then going back: count: further packets received,
//            flag "more" [count: packets missing, less one; and so on from a received one]
//
// A packet counts as lost once a later one is acknowledged without it. Nothing depends on a timer.
#ifndef TL_LINK_FLIGHT_H
#define TL_LINK_FLIGHT_H

#include "base/memory.h"
#include "wire/bits.h"

enum {
    TL_WINDOW_PACKETS = 128, // a client with this much unacknowledged is sent no more
    TL_WINDOW_BYTES = 256 * 1024,

    // Over a reliable transport a client waits for this much before it acknowledges.
    TL_LAZY_PACKETS = 8,
    TL_LAZY_BYTES = 32 * 1024,

    TL_RECEIPTS = 256, // packets that a client remembers
};

// Packets are numbered from 1.
typedef struct tl_header {
    uint64_t number;
    uint64_t tick;
    uint64_t settled; // a packet that arrived, and up to which the server knows every fate; or 0
} tl_header;

// ---- The server's end

typedef struct tl_sent {
    uint64_t number;
    uint64_t tick;
    uint32_t size;
    bool probe; // it says nothing, and only asks for an acknowledgement
    bool arrived;
} tl_sent;

// What has been sent and settled since the tally was last cleared. Times are in ticks.
typedef struct tl_tally {
    size_t sent; // bytes
    uint32_t arrived;
    uint32_t lost;
    size_t bytes;      // that arrived
    uint64_t quickest; // round trip
    uint64_t latest;   // when
} tl_tally;

typedef struct tl_ack {
    uint64_t newest;                    // zero for none
    uint64_t arrived[TL_RECEIPTS / 64]; // bit n: the packet n before that
} tl_ack;

// Set the first three members, and leave the rest zero.
typedef struct tl_flight {
    const tl_allocator *allocator;
    bool reliable;
    double window; // bytes, if the link holds less than the most that there may be
    tl_ack ack;    // the latest, until it is needed: taking it in would be a wait for memory
    tl_sent last;
    TL_ARRAY(tl_sent) unanswered;
    size_t bytes;    // in those
    size_t news;     // how many of those are no probes
    size_t answered; // how many of those, from the first, have a fate that is not yet settled
    tl_sent settled; // the newest that is known to have arrived
    tl_tally tally;
    uint32_t arrived, lost; // ever; they wrap round
} tl_flight;

void tl_flight_free(tl_flight *flight);

static inline bool tl_flight_is_open(const tl_flight *flight) {
    size_t packets = flight->unanswered.count;
    return packets < TL_WINDOW_PACKETS && flight->bytes < TL_WINDOW_BYTES &&
           (packets < 2 * (size_t)TL_LAZY_PACKETS || (double)flight->bytes < flight->window);
}

// Writes the header of the next packet, which need not be sent after all.
tl_header tl_flight_write_header(const tl_flight *flight, tl_writer *writer, uint64_t tick);

// Records that it was sent. False when memory runs out.
bool tl_flight_send(tl_flight *flight, tl_sent sent);

// Reads an ack, and notes the fates that it tells.
void tl_flight_read_ack(tl_flight *flight, tl_reader *reader);

// The newest packet that the latest ack names, if no ack before it did and it is yet to be settled.
const tl_sent *tl_flight_just_acknowledged(const tl_flight *flight);

typedef void tl_fate_callback(void *context, uint64_t number, bool arrived);

// Reports the fates noted so far, in order, unless the transport is reliable. Opens the window.
void tl_flight_settle(tl_flight *flight, uint64_t tick, tl_fate_callback *settle, void *context);

// For a new transport: gives up whatever is unanswered as lost, and relies on no earlier packet.
void tl_flight_resume(tl_flight *flight, tl_fate_callback *settle, void *context);

// ---- The client's end. All zero is its start.

typedef struct tl_receipts {
    tl_header newest;

    // Of the packets up to that, by their numbers' low bits.
    uint64_t received[TL_RECEIPTS / 64];
    uint32_t ticks[TL_RECEIPTS]; // the low bits, which outlast a session
} tl_receipts;

// Reads a header and records its packet. False for a repeat, or a packet from before the newest
// tick, which must be ignored: so a replica only ever moves forwards.
bool tl_receipts_read_header(tl_receipts *receipts, tl_reader *reader, tl_header *header);

// Whether every packet between the header's settled one and itself has arrived.
bool tl_receipts_are_complete(const tl_receipts *receipts, const tl_header *header);

void tl_receipts_write_ack(const tl_receipts *receipts, tl_writer *writer);

#endif
