// The packets that begin and end a session. They start with a zero byte, as no other packet does.
//
//   greeting    8: 0,  8: 1,  16: version,  64: session,  count: bytes of the channel received,
//               count: the newest tick received,  sized name
//   admission   8: 0,  8: 2,  64: session,  flag "resumed", and then
//                 resumed    count: bytes of the channel received,  count: the last tick sent,
//                            flag [count of pages,  64 each: the slots to keep]
//                 else       flag "known" [count: the last command that ran,  64: those refused]
//   farewell    8: 0,  8: 3,  8: a tl_ending,  the reason
//
// The farewell, and a greeting's first four bytes, are the same in every version.
#ifndef TL_LINK_GREETING_H
#define TL_LINK_GREETING_H

#include "wire/bits.h"

enum {
    TL_PROTOCOL_VERSION = 1,
    TL_MAX_GREETING_NAME = 64,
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

typedef struct tl_greeting {
    uint64_t session; // to be resumed, or zero
    uint64_t received;
    uint64_t tick;
    char name[TL_MAX_GREETING_NAME + 1];
} tl_greeting;

void tl_write_greeting(tl_writer *writer, const tl_greeting *greeting);
tl_status tl_read_greeting(tl_reader *reader, tl_greeting *greeting, tl_error *error);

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

#endif
