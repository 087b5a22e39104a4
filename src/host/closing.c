#include "host/closing.h"

#include "base/numbers.h"
#include "base/text.h"

#include <string.h>

enum {
    CODE_SIZE = 2,
    MAX_REASON = TL_MAX_CLOSE_PAYLOAD - CODE_SIZE,
};

tl_bytes tl_closing_write(tl_closing closing, uint8_t room[TL_MAX_CLOSE_PAYLOAD]) {
    // Browsers discard a reason that ends within a character.
    size_t size = tl_text_fit(closing.reason, MAX_REASON);
    room[0] = (uint8_t)(closing.code >> 8);
    room[1] = (uint8_t)closing.code;
    memcpy(room + CODE_SIZE, closing.reason, size);
    return (tl_bytes){room, CODE_SIZE + size};
}

tl_closing tl_closing_read(tl_bytes payload, char room[TL_MAX_CLOSE_PAYLOAD]) {
    if (payload.size < CODE_SIZE) {
        return (tl_closing){TL_CLOSE_NORMAL, "", true};
    }
    size_t size = TL_MIN(payload.size - CODE_SIZE, (size_t)MAX_REASON);
    memcpy(room, payload.data + CODE_SIZE, size);
    room[size] = '\0';
    return (tl_closing){(tl_close_code)(payload.data[0] << 8 | payload.data[1]), room, true};
}
