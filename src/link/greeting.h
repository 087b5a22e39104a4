// The packets that begin and end a session. They start with a zero byte, as no other packet does.
//
//   greeting    8: 0,  8: 1,  16: version,  64: session,  count: bytes of the channel received,
//               count: the newest tick received,  sized name,  sized scene,  sized wish,  sized
//               type
//   admission   8: 0,  8: 2,  64: session,  flag "resumed", and then
//                 resumed    count: bytes of the channel received,  count: the last tick sent,
//                            flag [count of pages,  64 each: the slots to keep]
//                 else       flag "known" [count: the last command that ran,  64: those refused]
//   farewell    8: 0,  8: 3,  8: a tl_ending,  the reason; or for a redirect "SCENE" or "SCENE URL"
//
// The farewell, and a greeting's first four bytes, are the same in every version.
#ifndef TL_LINK_GREETING_H
#define TL_LINK_GREETING_H

#include "wire/bits.h"

enum {
    TL_PROTOCOL_VERSION = 1,
    TL_MAX_GREETING_NAME = 64,
    TL_MAX_GREETING_SCENE = 48,
    TL_MAX_GREETING_TYPE = 63,
    TL_MAX_REDIRECT_URL = 200,
    TL_MAX_NAMED_SERVERS = 4,
    TL_MAX_FAREWELL = 3 + 255,
};

typedef enum tl_packet_type {
    TL_PACKET_ORDINARY,
    TL_PACKET_GREETING,
    TL_PACKET_ADMISSION,
    TL_PACKET_FAREWELL,
} tl_packet_type;

// Reads nothing of an ordinary packet. The reader fails at a type that there is not.
tl_packet_type tl_read_packet_type(tl_reader *reader);

// A client's asking for a scene.
typedef struct tl_wish {
    char scene[TL_MAX_GREETING_SCENE + 1]; // "" is no wish
    char type[TL_MAX_GREETING_TYPE + 1];   // with which to create it if there is none, or ""
} tl_wish;

void tl_write_wish(tl_writer *writer, const tl_wish *wish);
void tl_read_wish(tl_reader *reader, tl_wish *wish);

bool tl_is_scene_name(const char *text);

// The reader fails unless it is a scene's name, or empty.
void tl_read_scene(tl_reader *reader, char scene[TL_MAX_GREETING_SCENE + 1]);

typedef struct tl_greeting {
    uint64_t session; // to be resumed, or zero
    uint64_t received;
    uint64_t tick;
    char name[TL_MAX_GREETING_NAME + 1];
    char scene[TL_MAX_GREETING_SCENE + 1]; // where the client believes its player is; "" is main
    tl_wish wish;
} tl_greeting;

void tl_write_greeting(tl_writer *writer, const tl_greeting *greeting);
tl_status tl_read_greeting(tl_reader *reader, tl_greeting *greeting, tl_error *error);

// The scene for which a packet is meant, or false if it is no greeting. One that cannot be read is
// for main, which will tell its sender why.
bool tl_greeting_scene(tl_bytes packet, char scene[TL_MAX_GREETING_SCENE + 1]);

typedef struct tl_admission {
    uint64_t session;
    bool resumed;

    // Of a session that is resumed.
    uint64_t received;
    uint64_t tick;
    bool sifts;     // the client must empty every slot but those listed, as of that tick
    uint32_t pages; // masks that follow, which are the caller's to write and read

    // Of the one that the client hoped to resume.
    bool known;
    uint32_t last_command;
    uint64_t refused; // bit n: the command n before the last
} tl_admission;

void tl_write_admission(tl_writer *writer, const tl_admission *admission);
tl_admission tl_read_admission(tl_reader *reader);

// Cuts the reason short, between characters, to fit `most` bytes in all. Returns the size.
size_t tl_write_farewell(uint8_t packet[TL_MAX_FAREWELL], size_t most, const char *reason,
                         tl_ending ending);

// Makes an error of the reason. An ending from a later version counts as a failure.
tl_ending tl_read_farewell(tl_reader *reader, tl_error *reason);

// Where a client is sent.
typedef struct tl_redirect {
    char scene[TL_MAX_GREETING_SCENE + 1];
    char url[TL_MAX_REDIRECT_URL + 1]; // "" for the same server
} tl_redirect;

// Those to which a client can turn if its own fails.
typedef struct tl_server_list {
    uint32_t count;
    char urls[TL_MAX_NAMED_SERVERS][TL_MAX_REDIRECT_URL + 1];
} tl_server_list;

// Whether that many bytes are a URL to which a client may be sent.
bool tl_is_server_url(const char *text, size_t size);

// Writes the farewell that sends a client to a scene, and returns its size. It is never cut short:
// a URL that is NULL, or that no client would take, is left out.
size_t tl_write_redirect(uint8_t packet[TL_MAX_FAREWELL], const char *scene, const char *url);

// Takes apart the text of such a farewell. False if it is malformed.
bool tl_parse_redirect(const char *text, tl_redirect *redirect);

#endif
