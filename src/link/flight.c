#include "link/flight.h"

enum {
    SETTLED_BITS = 12,
    ACK_BITS = 16,
    ABSOLUTE = 1,
    MAX_DISTANCE = 200, // between the window and the client's memory, with room for probes
};

// The last number up to `newest` that ends in these bits, or 0.
static uint64_t read_number(tl_reader *reader, int bits, uint64_t newest) {
    uint64_t back = tl_low_bits(newest - tl_read(reader, bits), bits);
    return back < newest ? newest - back : 0;
}

void tl_flight_free(tl_flight *flight) {
    tl_free(flight->allocator, flight->unanswered.items);
}

tl_header tl_flight_write_header(const tl_flight *flight, tl_writer *writer, uint64_t tick) {
    tl_header header = {flight->last.number + 1, tick, flight->settled.number};
    uint64_t distance = header.number - header.settled;
    if (header.settled == 0 || distance > MAX_DISTANCE) {
        header.settled = 0;
        tl_write_count(writer, ABSOLUTE);
        tl_write_count(writer, header.number);
        tl_write_64(writer, tick);
        return header;
    }
    tl_write_count(writer, distance == 1 ? 0 : distance);
    tl_write(writer, tl_low_bits(header.settled, SETTLED_BITS), SETTLED_BITS);
    if (!tl_write_flag(writer, tick == flight->settled.tick + distance)) {
        tl_write_count(writer, tick - flight->settled.tick);
    }
    return header;
}

bool tl_flight_send(tl_flight *flight, tl_sent sent) {
    // Only probes go beyond the window, and a long silence must not pile them up.
    if (flight->unanswered.count < MAX_DISTANCE) {
        if (!TL_PUSH(flight->allocator, &flight->unanswered, sent)) {
            return false;
        }
        flight->bytes += sent.size;
        flight->news += !sent.probe;
    }
    flight->tally.sent += sent.size;
    flight->last = sent;
    if (flight->reliable) {
        flight->settled = sent;
    }
    return true;
}

static void read_arrivals(tl_reader *reader, tl_ack *ack) {
    for (uint64_t back = 0; tl_expect(reader, back < TL_RECEIPTS);) {
        uint64_t last = back + tl_read_count(reader, TL_RECEIPTS - 1 - back);
        for (; back <= last; back++) {
            ack->arrived[back / 64] |= TL_BIT(back % 64);
        }
        if (!tl_read_flag(reader)) {
            break;
        }
        back += tl_read_count(reader, TL_RECEIPTS) + 1;
    }
}

static void take_in_ack(tl_flight *flight) {
    const tl_ack *ack = &flight->ack;
    for (; ack->newest != 0 && flight->answered < flight->unanswered.count; flight->answered++) {
        tl_sent *sent = &flight->unanswered.items[flight->answered];
        if (sent->number > ack->newest) {
            break;
        }
        uint64_t back = ack->newest - sent->number;
        sent->arrived = back < TL_RECEIPTS && (ack->arrived[back / 64] & TL_BIT(back % 64)) != 0;
    }
    flight->ack.newest = 0;
}

void tl_flight_read_ack(tl_flight *flight, tl_reader *reader) {
    take_in_ack(flight);
    flight->ack = (tl_ack){.newest = read_number(reader, ACK_BITS, flight->last.number)};
    read_arrivals(reader, &flight->ack);
    if (!tl_expect(reader, flight->ack.newest != 0)) {
        flight->ack.newest = 0;
    }
}

const tl_sent *tl_flight_just_acknowledged(const tl_flight *flight) {
    for (size_t i = flight->answered; flight->ack.newest != 0 && i < flight->unanswered.count;
         i++) {
        if (flight->unanswered.items[i].number == flight->ack.newest) {
            return &flight->unanswered.items[i];
        }
    }
    return NULL;
}

void tl_flight_settle(tl_flight *flight, uint64_t tick, tl_fate_callback *settle, void *context) {
    take_in_ack(flight);
    if (flight->answered == 0) {
        return;
    }
    tl_sent *packets = flight->unanswered.items;
    tl_tally *tally = &flight->tally;

    // Only the newest packet is sure to have been acknowledged as soon as it arrived.
    uint64_t trip = tick - packets[flight->answered - 1].tick;
    tally->quickest = tally->latest != 0 ? TL_MIN(tally->quickest, trip) : trip;
    tally->latest = tick;
    for (size_t i = 0; i < flight->answered; i++) {
        bool arrived = packets[i].arrived || flight->reliable;
        tally->arrived += arrived;
        tally->lost += !arrived;
        flight->arrived += arrived;
        flight->lost += !arrived;
        tally->bytes += arrived ? packets[i].size : 0;
        flight->bytes -= packets[i].size;
        flight->news -= !packets[i].probe;
        if (!flight->reliable) {
            flight->settled = packets[i].arrived ? packets[i] : flight->settled;
            settle(context, packets[i].number, packets[i].arrived);
        }
    }
    flight->unanswered.count -= flight->answered;
    memmove(packets, packets + flight->answered, flight->unanswered.count * sizeof *packets);
    flight->answered = 0;
}

void tl_flight_resume(tl_flight *flight, tl_fate_callback *settle, void *context) {
    for (size_t i = 0; !flight->reliable && i < flight->unanswered.count; i++) {
        settle(context, flight->unanswered.items[i].number, false);
    }
    flight->unanswered.count = 0;
    flight->bytes = 0;
    flight->news = 0;
    flight->answered = 0;
    flight->ack.newest = 0;
    flight->settled = (tl_sent){0};
    flight->tally = (tl_tally){0};
}

static bool has(const tl_receipts *receipts, uint64_t number) {
    return receipts->newest.number - number < TL_RECEIPTS &&
           (receipts->received[number % TL_RECEIPTS / 64] & TL_BIT(number % 64)) != 0;
}

static void record(tl_receipts *receipts, const tl_header *header) {
    if (header->number > receipts->newest.number) {
        uint64_t missed = TL_MIN(header->number - receipts->newest.number - 1, TL_RECEIPTS);
        for (uint64_t number = header->number - missed; number < header->number; number++) {
            receipts->received[number % TL_RECEIPTS / 64] &= ~TL_BIT(number % 64);
        }
        receipts->newest = *header;
    }
    receipts->received[header->number % TL_RECEIPTS / 64] |= TL_BIT(header->number % 64);
    receipts->ticks[header->number % TL_RECEIPTS] = (uint32_t)header->tick;
}

bool tl_receipts_read_header(tl_receipts *receipts, tl_reader *reader, tl_header *header) {
    uint64_t distance = tl_read_count(reader, MAX_DISTANCE);
    if (distance == ABSOLUTE) {
        *header = (tl_header){.number = tl_read_count(reader, INT64_MAX)};
        header->tick = tl_read_64(reader);
        tl_expect(reader, header->number != 0);
    } else {
        header->settled = read_number(reader, SETTLED_BITS, receipts->newest.number);
        header->number = header->settled + TL_MAX(distance, 1U);
        uint32_t ago =
            (uint32_t)receipts->newest.tick - receipts->ticks[header->settled % TL_RECEIPTS];
        header->tick = receipts->newest.tick - ago;
        header->tick +=
            tl_read_flag(reader) ? TL_MAX(distance, 1U) : tl_read_count(reader, INT64_MAX);
        if (!has(receipts, header->settled)) {
            return false;
        }
    }
    if (reader->failed || has(receipts, header->number) || header->tick < receipts->newest.tick ||
        header->number + TL_RECEIPTS <= receipts->newest.number) {
        return false;
    }
    record(receipts, header);
    return true;
}

bool tl_receipts_are_complete(const tl_receipts *receipts, const tl_header *header) {
    uint64_t number = header->settled;
    while (number < header->number && has(receipts, number)) {
        number++;
    }
    return number == header->number;
}

// How many packets from `number` down, and above `floor`, share one fate.
static uint64_t run_length(const tl_receipts *receipts, uint64_t number, uint64_t floor) {
    uint64_t length = 0;
    while (number - length > floor && has(receipts, number - length) == has(receipts, number)) {
        length++;
    }
    return length;
}

void tl_receipts_write_ack(const tl_receipts *receipts, tl_writer *writer) {
    uint64_t number = receipts->newest.number;
    uint64_t floor = TL_MAX(receipts->newest.settled, number - TL_MIN(number, TL_RECEIPTS));
    tl_write(writer, tl_low_bits(number, ACK_BITS), ACK_BITS);
    for (;;) {
        uint64_t received = run_length(receipts, number, floor);
        uint64_t missing = run_length(receipts, number - received, floor);
        number -= received + missing;
        tl_write_count(writer, received - 1);
        if (!tl_write_flag(writer, number > floor)) {
            return;
        }
        tl_write_count(writer, missing - 1);
    }
}
