#include "link/channel.h"

enum {
    OFFSET_BITS = 24,
    WINDOW = 64 * 1024, // bytes unacknowledged; far below what offsets can tell apart
    MAX_RUNS = 64,      // that a receiver keeps track of
    LONG_SIZE = 255,
    FEW_BYTES = 256,
    WARY_SECONDS = 10,

    // At their longest, with the flag that ends their list.
    RUN_BITS = 1 + 2 * 37 + 1,
    FRAGMENT_HEAD_BITS = 1 + OFFSET_BITS + 33 + 7 + 1,
};

#define FIRST_ROUND_TRIP 0.15
#define SHORTEST_ROUND_TRIP 0.01
#define LONGEST_ROUND_TRIP 2.0
#define LONG_AGO (-1e300)

void tl_channel_free(tl_channel *channel) {
    tl_free(channel->allocator, channel->out.bytes.items);
    tl_free(channel->allocator, channel->in.bytes.items);
    tl_free(channel->allocator, channel->flying.items);
    tl_free(channel->allocator, channel->early.items);
}

static uint8_t *at(const tl_stream *stream, uint64_t position) {
    return stream->bytes.items + (position - stream->base);
}

// Makes a stream hold a run, and may forget what lies before it.
static bool cover(const tl_channel *channel, tl_stream *stream, tl_run run) {
    size_t done = (size_t)(run.start - stream->base);
    if (done > 0 && done >= stream->bytes.count - done) {
        stream->bytes.count -= done;
        memmove(stream->bytes.items, stream->bytes.items + done, stream->bytes.count);
        stream->base = run.start;
    }
    return TL_EXTEND(channel->allocator, &stream->bytes, (size_t)(run.end - stream->base));
}

// ---- Sending

TL_ALWAYS_INLINE bool post(tl_channel *channel, tl_bytes message, const uint64_t *kept) {
    uint32_t size = (uint32_t)message.size;
    uint32_t head = size < LONG_SIZE ? size : size << 8 | LONG_SIZE;
    size_t head_size = size < LONG_SIZE ? 1 : sizeof head;
    uint64_t end = channel->posted + head_size + size;
    if (!cover(channel, &channel->out, (tl_run){*kept, end})) {
        return false;
    }
    memcpy(at(&channel->out, channel->posted), &head, head_size);
    memcpy(at(&channel->out, end - size), message.data, size);
    channel->posted = end;
    return true;
}

bool tl_channel_post(tl_channel *channel, tl_bytes message) {
    return post(channel, message, &channel->acknowledged);
}

bool tl_channel_post_keeping(tl_channel *channel, tl_bytes message, tl_landmarks *landmarks) {
    if (channel->acknowledged >= landmarks->next) {
        bool idle = channel->acknowledged == channel->posted;
        *landmarks = (tl_landmarks){idle ? channel->posted : landmarks->next, channel->posted};
    }
    return post(channel, message, &landmarks->kept);
}

tl_bytes tl_channel_posted(const tl_channel *channel, tl_run run) {
    return (tl_bytes){at(&channel->out, run.start), (size_t)(run.end - run.start)};
}

static size_t read_size(tl_reader *reader) {
    size_t size = (size_t)tl_read(reader, 8);
    return size == LONG_SIZE ? (size_t)tl_read(reader, 24) : size;
}

tl_run tl_channel_message_at(const tl_channel *channel, uint64_t position) {
    tl_reader reader = {.bytes = tl_channel_posted(channel, (tl_run){position, channel->posted})};
    size_t size = read_size(&reader);
    return (tl_run){position + reader.bits / 8, position + reader.bits / 8 + size};
}

static double round_trip(const tl_channel *channel) {
    return channel->round_trip > 0 ? channel->round_trip : FIRST_ROUND_TRIP;
}

static bool is_overdue(const tl_channel *channel, const tl_fragment *fragment) {
    double waited = channel->now - fragment->sent_at;
    return waited < 0 || waited >= 1.125 * round_trip(channel) + channel->least_patience;
}

// On a link that has lately lost something, a few bytes are cheaper to repeat than to wait for.
static bool is_due_again(const tl_channel *channel, const tl_fragment *fragment) {
    bool few = channel->sent - channel->acknowledged <= FEW_BYTES;
    bool wary = channel->insistent || channel->now < channel->wary_until;
    bool rides =
        channel->insistent && channel->posted > channel->sent && channel->now > fragment->sent_at;
    return is_overdue(channel, fragment) ||
           (few &&
            (rides || (wary && channel->now - fragment->sent_at > 0.9 * channel->least_patience)));
}

// What has not been sent yet, and may be.
static tl_run unsent(const tl_channel *channel, uint64_t limit) {
    uint64_t end = TL_MIN(channel->posted, limit);
    end = channel->sure ? end : TL_MIN(end, channel->acknowledged + WINDOW);
    return (tl_run){channel->sent, TL_MAX(end, channel->sent)};
}

static bool has_fragment(const tl_channel *channel, uint64_t limit) {
    bool found = unsent(channel, limit).end > channel->sent;
    for (size_t i = 0; !found && i < channel->flying.count; i++) {
        const tl_fragment *fragment = &channel->flying.items[i];
        found = fragment->run.start < limit && is_due_again(channel, fragment);
    }
    return found;
}

bool tl_channel_poll(tl_channel *channel, double now, uint64_t limit) {
    channel->now = now;
    return has_fragment(channel, limit);
}

// Returns as much of the run as fitted, which may be nothing.
static tl_run write_fragment(const tl_channel *channel, tl_writer *writer, size_t end_bit,
                             tl_run run, tl_notes *notes) {
    size_t room = (end_bit - TL_MIN(end_bit, writer->bits + FRAGMENT_HEAD_BITS)) / 8;
    size_t size = (size_t)TL_MIN(run.end - run.start, (uint64_t)room);
    if (size > 0) {
        tl_write_flag(writer, true);
        tl_write(writer, tl_low_bits(run.start, OFFSET_BITS), OFFSET_BITS);
        tl_write_count(writer, size - 1);
        tl_write_padding(writer);
        tl_note(notes, TL_PIECE_FRAGMENT_HEAD, run.start);
        tl_write_bits(writer, at(&channel->out, run.start), 8 * size);
        tl_note(notes, TL_PIECE_FRAGMENT, run.start);
    }
    return (tl_run){run.start, run.start + size};
}

// Makes one fragment of those from `first` on that adjoin and are due again.
static void gather(tl_channel *channel, size_t first) {
    tl_fragment *fragments = channel->flying.items;
    size_t after = first + 1;
    for (;
         after < channel->flying.count && fragments[after].run.start == fragments[first].run.end &&
         is_due_again(channel, &fragments[after]);
         after++) {
        fragments[first].run.end = fragments[after].run.end;
    }
    memmove(fragments + first + 1, fragments + after,
            (channel->flying.count - after) * sizeof *fragments);
    channel->flying.count -= after - first - 1;
}

// There is room in the list for one fragment to be split, and only the last to be written can be.
static void write_again(tl_channel *channel, tl_writer *writer, size_t end_bit, uint64_t limit,
                        tl_notes *notes) {
    for (size_t i = 0; i < channel->flying.count; i++) {
        tl_fragment *fragment = &channel->flying.items[i];
        if (fragment->run.start >= limit || !is_due_again(channel, fragment)) {
            continue;
        }
        gather(channel, i);
        tl_run run = write_fragment(channel, writer, end_bit, fragment->run, notes);
        if (run.end == run.start) {
            return;
        }
        if (is_overdue(channel, fragment)) {
            channel->wary_until = channel->now + WARY_SECONDS;
        }
        bool split = run.end < fragment->run.end;
        if (split) {
            memmove(fragment + 1, fragment, (channel->flying.count++ - i) * sizeof *fragment);
            fragment[1].run.start = run.end;
        }
        *fragment = (tl_fragment){run, fragment->first_sent_at, channel->now};
        if (split) {
            return;
        }
    }
}

static void write_ack(const tl_channel *channel, tl_writer *writer, size_t end_bit) {
    tl_write(writer, tl_low_bits(channel->received, OFFSET_BITS), OFFSET_BITS);
    end_bit -= (end_bit - writer->bits) / 2;
    uint64_t reached = channel->received;
    for (size_t i = 0;
         tl_write_flag(writer, i < channel->early.count && writer->bits + RUN_BITS <= end_bit);
         i++) {
        tl_run run = channel->early.items[i];
        tl_write_count(writer, run.start - reached - 1);
        tl_write_count(writer, run.end - run.start - 1);
        reached = run.end;
    }
}

bool tl_channel_write_noting(tl_channel *channel, tl_writer *writer, size_t end_bit, uint64_t limit,
                             tl_notes *notes) {
    if (!tl_write_flag(writer, channel->owes_ack || has_fragment(channel, limit))) {
        return false;
    }
    if (!channel->sure &&
        !TL_RESERVE(channel->allocator, &channel->flying, channel->flying.count + 2)) {
        writer->failed = true;
        return true;
    }
    // Fragments are often the reply to what was last received, whose ack may have been lost.
    if (tl_write_flag(writer, channel->owes_ack || (!channel->sure && channel->received > 0))) {
        write_ack(channel, writer, end_bit);
        tl_note(notes, TL_PIECE_ACK, channel->received);
        channel->owes_ack = false;
    }
    write_again(channel, writer, end_bit, limit, notes);
    tl_run run = write_fragment(channel, writer, end_bit, unsent(channel, limit), notes);
    if (run.end > run.start && !channel->sure) {
        channel->flying.items[channel->flying.count++] =
            (tl_fragment){run, channel->now, channel->now};
    }
    channel->sent = run.end;
    tl_write_flag(writer, false);
    return true;
}

bool tl_channel_write(tl_channel *channel, tl_writer *writer, size_t end_bit, uint64_t limit) {
    return tl_channel_write_noting(channel, writer, end_bit, limit, NULL);
}

// Loss, of a fragment or of its ack, can only make a round trip seem longer than it is.
static void note_round_trip(tl_channel *channel, double seconds) {
    double known = round_trip(channel);
    double error = TL_MIN(TL_MAX(seconds, SHORTEST_ROUND_TRIP), 2 * known) - known;
    channel->round_trip = TL_MIN(known + error / (error > 0 ? 16 : 2), LONGEST_ROUND_TRIP);
}

// Forgets the fragments that lie within a run.
static void land(tl_channel *channel, tl_run run) {
    size_t kept = 0;
    for (size_t i = 0; i < channel->flying.count; i++) {
        tl_fragment fragment = channel->flying.items[i];
        if (fragment.run.start < run.start || fragment.run.end > run.end) {
            fragment.run.start = TL_MAX(fragment.run.start, channel->acknowledged);
            channel->flying.items[kept++] = fragment;
        } else {
            note_round_trip(channel, channel->now - fragment.first_sent_at);
        }
    }
    channel->flying.count = kept;
}

// One that is out of date says nothing.
static void read_ack(tl_channel *channel, tl_reader *reader) {
    uint64_t ahead = tl_low_bits(tl_read(reader, OFFSET_BITS) - channel->acknowledged, OFFSET_BITS);
    bool current = !reader->failed && ahead <= channel->sent - channel->acknowledged;
    channel->acknowledged += current ? ahead : 0;
    tl_run run = {0, channel->acknowledged};
    for (int runs = 0; tl_expect(reader, runs <= MAX_RUNS); runs++) {
        if (current) {
            land(channel, run);
        }
        if (!tl_read_flag(reader)) {
            return;
        }
        run.start = run.end + tl_read_count(reader, TL_BIT(OFFSET_BITS)) + 1;
        run.end = run.start + tl_read_count(reader, TL_BIT(OFFSET_BITS)) + 1;
    }
}

bool tl_channel_resume(tl_channel *channel, uint64_t received) {
    if (received < channel->acknowledged || received > channel->sent) {
        return false;
    }
    for (size_t i = 0; i < channel->flying.count; i++) {
        channel->flying.items[i].sent_at = LONG_AGO;
    }
    channel->acknowledged = received;
    channel->sent = channel->sure ? received : channel->sent;
    land(channel, (tl_run){0, received});
    return true;
}

// ---- Receiving

// Notes a run, joined with those that it touches. There is room in the list for one more.
static void note_run(tl_channel *channel, tl_run run) {
    tl_run *runs = channel->early.items;
    size_t first = 0;
    while (first < channel->early.count && runs[first].end < run.start) {
        first++;
    }
    size_t after = first;
    for (; after < channel->early.count && runs[after].start <= run.end; after++) {
        run = (tl_run){TL_MIN(run.start, runs[after].start), TL_MAX(run.end, runs[after].end)};
    }
    size_t listed = run.start > channel->received;
    size_t rest = channel->early.count - after;
    memmove(runs + first + listed, runs + after, rest * sizeof *runs);
    channel->early.count = first + listed + rest;
    if (listed > 0) {
        runs[first] = run;
    } else {
        channel->received = run.end;
    }
}

// What there is no room for is ignored, and so comes again. False when memory runs out.
static bool take_fragment(tl_channel *channel, uint64_t offset, tl_bytes bytes) {
    uint64_t beyond = tl_low_bits(offset + bytes.size - channel->received, OFFSET_BITS);
    uint64_t end = channel->received + beyond;
    size_t size = (size_t)TL_MIN(beyond, (uint64_t)bytes.size);
    if (size == 0 || beyond > size + WINDOW ||
        end - channel->taken > channel->most + 2 * (uint64_t)WINDOW ||
        (beyond > size && channel->early.count == MAX_RUNS)) {
        return true;
    }
    if (!cover(channel, &channel->in, (tl_run){channel->taken, end}) ||
        !TL_RESERVE(channel->allocator, &channel->early, channel->early.count + 1)) {
        return false;
    }
    memcpy(at(&channel->in, end - size), bytes.data + bytes.size - size, size);
    note_run(channel, (tl_run){end - size, end});
    return true;
}

bool tl_channel_read(tl_channel *channel, tl_reader *reader) {
    if (!tl_read_flag(reader)) {
        return true;
    }
    if (tl_read_flag(reader)) {
        read_ack(channel, reader);
    }
    bool room = true;
    while (room && tl_read_flag(reader)) {
        uint64_t offset = tl_read(reader, OFFSET_BITS);
        size_t size = (size_t)tl_read_count(reader, reader->bytes.size) + 1;
        tl_bytes bytes = tl_read_in_place(reader, size);
        if (!reader->failed) {
            room = take_fragment(channel, offset, bytes);
            channel->owes_ack = true;
        }
    }
    return room;
}

tl_status tl_channel_peek(const tl_channel *channel, tl_bytes *message) {
    if (channel->received == channel->taken) {
        return TL_NOT_FOUND;
    }
    tl_reader reader = {
        .bytes = {at(&channel->in, channel->taken), (size_t)(channel->received - channel->taken)}};
    size_t size = read_size(&reader);
    *message = (tl_bytes){reader.bytes.data + reader.bits / 8, size};
    if (size > channel->most) {
        return TL_RANGE;
    }
    return !reader.failed && size <= tl_reader_left(&reader) / 8 ? TL_OK : TL_NOT_FOUND;
}

void tl_channel_take(tl_channel *channel, tl_bytes message) {
    channel->taken += (uint64_t)(message.data + message.size - at(&channel->in, channel->taken));
}
