#include "link/greeting.h"

#include "base/error.h"
#include "base/text.h"
#include "link/frame.h"

enum {
    VERSION_BITS = 16,
    FAREWELL_HEAD = 3,
};

static void write_type(tl_writer *writer, tl_packet_type type) {
    tl_write(writer, (uint64_t)type << 8, 16);
}

tl_packet_type tl_read_packet_type(tl_reader *reader) {
    if (tl_low_bits(tl_peek(reader), 8) != 0) {
        return TL_PACKET_ORDINARY;
    }
    uint64_t type = tl_read(reader, 16) >> 8;
    return tl_expect(reader, type >= TL_PACKET_GREETING && type <= TL_PACKET_FAREWELL)
               ? (tl_packet_type)type
               : TL_PACKET_ORDINARY;
}

void tl_write_greeting(tl_writer *writer, const tl_greeting *greeting) {
    write_type(writer, TL_PACKET_GREETING);
    tl_write(writer, TL_PROTOCOL_VERSION, VERSION_BITS);
    tl_write_64(writer, greeting->session);
    tl_write_count(writer, greeting->received);
    tl_write_count(writer, greeting->tick);
    tl_write_text(writer, greeting->name);
}

tl_status tl_read_greeting(tl_reader *reader, tl_greeting *greeting, tl_error *error) {
    uint64_t version = tl_read(reader, VERSION_BITS);
    if (!reader->failed && version != TL_PROTOCOL_VERSION) {
        return TL_FAIL(error, TL_REFUSED, "the client speaks protocol %u, and this server %d",
                       (unsigned)version, TL_PROTOCOL_VERSION);
    }
    greeting->session = tl_read_64(reader);
    greeting->received = tl_read_count(reader, UINT64_MAX);
    greeting->tick = tl_read_count(reader, UINT64_MAX);
    tl_read_text(reader, greeting->name, TL_MAX_GREETING_NAME);
    if (!tl_expect_end(reader)) {
        return TL_FAIL(error, TL_MALFORMED, "malformed greeting");
    }
    return TL_OK;
}

void tl_write_admission(tl_writer *writer, const tl_admission *admission) {
    write_type(writer, TL_PACKET_ADMISSION);
    tl_write_64(writer, admission->session);
    if (tl_write_flag(writer, admission->resumed)) {
        tl_write_count(writer, admission->received);
        tl_write_count(writer, admission->tick);
        if (tl_write_flag(writer, admission->sifts)) {
            tl_write_count(writer, admission->pages);
        }
    } else if (tl_write_flag(writer, admission->known)) {
        tl_write_count(writer, admission->last_command);
        tl_write_64(writer, admission->refused);
    }
}

tl_admission tl_read_admission(tl_reader *reader) {
    tl_admission admission = {.session = tl_read_64(reader)};
    admission.resumed = tl_read_flag(reader);
    if (admission.resumed) {
        admission.received = tl_read_count(reader, UINT64_MAX);
        admission.tick = tl_read_count(reader, UINT64_MAX);
        admission.sifts = tl_read_flag(reader);
        admission.pages = admission.sifts ? (uint32_t)tl_read_count(reader, TL_MAX_PAGES) : 0;
    } else if (tl_read_flag(reader)) {
        admission.known = true;
        admission.last_command = (uint32_t)tl_read_count(reader, UINT32_MAX);
        admission.refused = tl_read_64(reader);
    }
    tl_expect(reader, admission.session != 0 && tl_reader_left(reader) / 64 == admission.pages);
    return admission;
}

size_t tl_write_farewell(uint8_t packet[TL_MAX_FAREWELL], size_t most, const char *reason,
                         tl_ending ending) {
    size_t size = tl_text_fit(reason, TL_MIN(most, (size_t)TL_MAX_FAREWELL) - FAREWELL_HEAD);
    memcpy(packet, (uint8_t[]){0, TL_PACKET_FAREWELL, (uint8_t)ending}, FAREWELL_HEAD);
    memcpy(packet + FAREWELL_HEAD, reason, size);
    return FAREWELL_HEAD + size;
}

tl_ending tl_read_farewell(tl_reader *reader, tl_error *reason) {
    uint64_t ending = tl_read(reader, 8);
    size_t size = TL_MIN(tl_reader_left(reader) / 8, (size_t)TL_MAX_FAREWELL);
    const uint8_t *text = reader->bytes.data + reader->bits / 8;
    if (size == 0 || text[0] == '\0') {
        tl_error_set(reason, TL_REFUSED, "the server ended the connection, and did not say why");
    } else {
        tl_error_set(reason, TL_REFUSED, "%.*s", (int)size, (const char *)text);
    }
    return ending <= TL_ENDING_REPLACED ? (tl_ending)ending : TL_ENDING_FAILED;
}
