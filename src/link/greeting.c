#include "link/greeting.h"

#include "base/error.h"
#include "base/text.h"
#include "link/frame.h"

enum {
    VERSION_BITS = 16,
    FAREWELL_HEAD = 3,
};

_Static_assert(FAREWELL_HEAD + TL_MAX_GREETING_SCENE + 1 + TL_MAX_REDIRECT_URL <= TL_MAX_FAREWELL,
               "a redirect is never cut short");

// How much of the start of a text may be a scene's name.
static size_t scene_span(const char *text) {
    size_t size = 0;
    while ((text[size] >= 'a' && text[size] <= 'z') || (text[size] >= '0' && text[size] <= '9') ||
           text[size] == '-' || text[size] == '_') {
        size++;
    }
    return size;
}

bool tl_is_scene_name(const char *text) {
    size_t size = scene_span(text);
    return size > 0 && size <= TL_MAX_GREETING_SCENE && text[size] == '\0';
}

void tl_read_scene(tl_reader *reader, char scene[TL_MAX_GREETING_SCENE + 1]) {
    tl_read_text(reader, scene, TL_MAX_GREETING_SCENE);
    tl_expect(reader, scene[scene_span(scene)] == '\0');
}

void tl_write_wish(tl_writer *writer, const tl_wish *wish) {
    tl_write_text(writer, wish->scene);
    tl_write_text(writer, wish->type);
}

void tl_read_wish(tl_reader *reader, tl_wish *wish) {
    tl_read_scene(reader, wish->scene);
    tl_read_text(reader, wish->type, TL_MAX_GREETING_TYPE);
}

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
    tl_write_text(writer, greeting->scene);
    tl_write_wish(writer, &greeting->wish);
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
    tl_read_scene(reader, greeting->scene);
    tl_read_wish(reader, &greeting->wish);
    if (!tl_expect_end(reader)) {
        return TL_FAIL(error, TL_MALFORMED, "malformed greeting");
    }
    return TL_OK;
}

bool tl_greeting_scene(tl_bytes packet, char scene[TL_MAX_GREETING_SCENE + 1]) {
    tl_reader reader = {.bytes = packet};
    if (tl_read_packet_type(&reader) != TL_PACKET_GREETING) {
        return false;
    }
    tl_greeting greeting;
    bool named = tl_read_greeting(&reader, &greeting, NULL) == TL_OK && greeting.scene[0] != '\0';
    const char *name = named ? greeting.scene : "main";
    memcpy(scene, name, strlen(name) + 1);
    return true;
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
    return ending <= TL_ENDING_MOVED ? (tl_ending)ending : TL_ENDING_FAILED;
}

static bool goes_on_from(const char *text, size_t size, const char *prefix) {
    return size > strlen(prefix) && memcmp(text, prefix, strlen(prefix)) == 0;
}

bool tl_is_server_url(const char *text, size_t size) {
    for (size_t i = 0; i < size; i++) {
        if (text[i] <= ' ' || text[i] > '~') {
            return false;
        }
    }
    return size <= TL_MAX_REDIRECT_URL &&
           (goes_on_from(text, size, "http://") || goes_on_from(text, size, "https://"));
}

size_t tl_write_redirect(uint8_t packet[TL_MAX_FAREWELL], const char *scene, const char *url) {
    size_t size =
        tl_write_farewell(packet, FAREWELL_HEAD + TL_MAX_GREETING_SCENE, scene, TL_ENDING_MOVED);
    tl_bytes address = {(const uint8_t *)url, url != NULL ? strlen(url) : 0};
    if (url == NULL || !tl_is_server_url(url, address.size)) {
        return size;
    }
    packet[size] = ' ';
    memcpy(packet + size + 1, address.data, address.size);
    return size + 1 + address.size;
}

bool tl_parse_redirect(const char *text, tl_redirect *redirect) {
    size_t size = scene_span(text);
    const char *url = text + size + (text[size] == ' ');
    size_t url_size = strlen(url);
    if (size == 0 || size > TL_MAX_GREETING_SCENE ||
        (text[size] != '\0' && (text[size] != ' ' || !tl_is_server_url(url, url_size)))) {
        return false;
    }
    memcpy(redirect->scene, text, size);
    redirect->scene[size] = '\0';
    memcpy(redirect->url, url, url_size + 1);
    return true;
}
