#include "link/channel.h"

enum {
    NUMBER_BITS = 16,
    WINDOW_MESSAGES = 4096, // unacknowledged; far below what the numbers can tell apart
    WINDOW_BYTES = 32 * 1024,
};

void tl_channel_free(tl_channel *channel) {
    tl_free(channel->allocator, channel->queue.items);
}

bool tl_channel_post(tl_channel *channel, tl_bytes message) {
    size_t backlog = tl_channel_backlog(channel);
    if (channel->oldest > 0 && channel->oldest >= backlog) {
        memmove(channel->queue.items, channel->queue.items + channel->oldest, backlog);
        channel->queue.count = backlog;
        channel->cursor -= channel->oldest;
        channel->oldest = 0;
    }
    uint32_t size = (uint32_t)message.size;
    size_t start = channel->queue.count;
    if (!TL_EXTEND(channel->allocator, &channel->queue, start + sizeof size + size)) {
        return false;
    }
    memcpy(channel->queue.items + start, &size, sizeof size);
    memcpy(channel->queue.items + start + sizeof size, message.data, size);
    channel->queued++;
    return true;
}

// Gives the message at `*place` in the queue, and steps past it.
static tl_bytes step_over(const tl_channel *channel, size_t *place) {
    uint32_t size = 0;
    memcpy(&size, channel->queue.items + *place, sizeof size);
    *place += sizeof size + size;
    return (tl_bytes){channel->queue.items + *place - size, size};
}

static void go_back(tl_channel *channel) {
    channel->sent = channel->acknowledged;
    channel->cursor = channel->oldest;
}

static void acknowledge(tl_channel *channel, uint64_t count) {
    for (; channel->acknowledged < count; channel->acknowledged++) {
        step_over(channel, &channel->oldest);
        channel->progressed = true;
    }
    if (channel->sent < channel->acknowledged) {
        go_back(channel);
    }
}

static bool can_send(const tl_channel *channel, uint64_t limit) {
    return channel->sent < TL_MIN(channel->queued, limit) &&
           channel->sent - channel->acknowledged < WINDOW_MESSAGES &&
           channel->cursor - channel->oldest < WINDOW_BYTES;
}

bool tl_channel_poll(tl_channel *channel, double now, uint64_t limit) {
    if (channel->progressed || channel->sent == channel->acknowledged) {
        channel->waiting_since = now;
        channel->progressed = false;
    } else if (now - channel->waiting_since >= channel->patience) {
        channel->waiting_since = now;
        go_back(channel);
    }
    return can_send(channel, limit);
}

static bool next_fits(const tl_channel *channel, const tl_writer *writer, size_t end_bit) {
    size_t place = channel->cursor;
    size_t size = step_over(channel, &place).size;
    return writer->bits + 8 * size + 2 * (size_t)tl_bit_width(size + 1) + 8 <= end_bit;
}

bool tl_channel_write(tl_channel *channel, tl_writer *writer, size_t end_bit, uint64_t limit) {
    bool sending = can_send(channel, limit);
    if (!tl_write_flag(writer, sending || channel->owes_ack)) {
        return false;
    }
    if (tl_write_flag(writer, channel->owes_ack)) {
        tl_write(writer, tl_low_bits(channel->taken, NUMBER_BITS), NUMBER_BITS);
        channel->owes_ack = false;
    }
    if (tl_write_flag(writer, sending)) {
        tl_write(writer, tl_low_bits(channel->sent, NUMBER_BITS), NUMBER_BITS);
    }
    while (sending) {
        tl_bytes message = step_over(channel, &channel->cursor);
        tl_write_count(writer, message.size);
        tl_write_padding(writer);
        tl_write_bits(writer, message.data, 8 * message.size);
        channel->sent++;
        sending = can_send(channel, limit) && next_fits(channel, writer, end_bit);
        tl_write_flag(writer, sending);
    }
    channel->ever_sent = TL_MAX(channel->ever_sent, channel->sent);
    if (channel->patience == 0) {
        acknowledge(channel, channel->sent);
    }
    return true;
}

static tl_bytes read_message(tl_delivery *delivery) {
    tl_reader *reader = &delivery->reader;
    size_t size = (size_t)tl_read_count(reader, reader->bytes.size);
    tl_read(reader, (int)(tl_reader_left(reader) % 8));
    tl_bytes message = {0};
    if (tl_expect(reader, size <= tl_reader_left(reader) / 8)) {
        message = (tl_bytes){reader->bytes.data + reader->bits / 8, size};
        reader->bits += 8 * size;
    }
    delivery->more = tl_read_flag(reader);
    delivery->number++;
    return message;
}

tl_delivery tl_channel_read(tl_channel *channel, tl_reader *reader) {
    if (!tl_read_flag(reader)) {
        return (tl_delivery){0};
    }
    if (tl_read_flag(reader)) {
        uint16_t ahead = (uint16_t)(tl_read(reader, NUMBER_BITS) - channel->acknowledged);
        if (!reader->failed && ahead <= channel->ever_sent - channel->acknowledged) {
            acknowledge(channel, channel->acknowledged + ahead);
        }
    }
    if (!tl_read_flag(reader)) {
        return (tl_delivery){0};
    }
    uint16_t first = (uint16_t)tl_read(reader, NUMBER_BITS);
    tl_delivery delivery = {*reader, first, true};
    tl_delivery skipped = delivery;
    while (skipped.more) {
        read_message(&skipped);
    }
    *reader = skipped.reader;
    channel->owes_ack = true;
    delivery.more = !reader->failed;
    return delivery;
}

bool tl_channel_peek(const tl_channel *channel, tl_delivery *delivery, tl_bytes *message) {
    while (delivery->more) {
        bool expected = delivery->number == (uint16_t)channel->taken;
        *message = read_message(delivery);
        if (expected) {
            return true;
        }
    }
    return false;
}
