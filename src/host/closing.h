// Why a WebSocket ended, and how a close frame says so: a code of two bytes, then the reason.
#ifndef TL_HOST_CLOSING_H
#define TL_HOST_CLOSING_H

#include <tellus/base.h>

enum {
    TL_MAX_CLOSE_PAYLOAD = 125
};

typedef enum tl_close_code {
    TL_CLOSE_NORMAL = 1000,
    TL_CLOSE_GOING_AWAY = 1001,
    TL_CLOSE_BAD_FRAME = 1002,
    TL_CLOSE_NOT_BINARY = 1003,
    TL_CLOSE_LOST = 1006, // there was no close frame
    TL_CLOSE_DROPPED = 1008,
    TL_CLOSE_TOO_LARGE = 1009,
    TL_CLOSE_TRY_AGAIN = 1013,
} tl_close_code;

typedef struct tl_closing {
    tl_close_code code;
    const char *reason; // may be ""
    bool by_peer;       // and so the reason may be any text at all
} tl_closing;

// Each gives a result that points into `room`. A long reason is cut short.
tl_bytes tl_closing_write(tl_closing closing, uint8_t room[TL_MAX_CLOSE_PAYLOAD]);
tl_closing tl_closing_read(tl_bytes payload, char room[TL_MAX_CLOSE_PAYLOAD]);

#endif
