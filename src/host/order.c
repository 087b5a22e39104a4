#include "host/order.h"

#include "base/error.h"
#include "base/text.h"
#include "world/schema.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

tl_note tl_order_note(const tl_order *order) {
    return (tl_note){TL_NOTE_ORDER, .body = order->body,
                     .head = {(const uint8_t *)order, sizeof *order}};
}

tl_order tl_order_read(const tl_note *note) {
    tl_order order;
    memcpy(&order, note->body.data, sizeof order);
    order.body = (tl_bytes){note->body.data + sizeof order, note->body.size - sizeof order};
    order.line = note->subject;
    return order;
}

const char *tl_order_text(const tl_order *order, const char *name) {
    size_t size = strlen(name);
    for (const char *at = order->query.text; *at != '\0'; at += strlen(at) + 1) {
        if (strncmp(at, name, size) == 0 && at[size] == '=') {
            return at + size + 1;
        }
    }
    return NULL;
}

tl_status tl_order_whole(const tl_order *order, const char *name, bool required, uint64_t *whole,
                         tl_error *error) {
    const char *text = tl_order_text(order, name);
    if (text == NULL) {
        return required ? TL_FAIL(error, TL_INVALID, "the query lacks %s=N", name) : TL_OK;
    }
    errno = 0;
    *whole = strtoull(text, NULL, 10);
    if (text[0] == '\0' || text[strspn(text, "0123456789")] != '\0' || errno != 0) {
        return TL_FAIL(error, TL_INVALID, "%s must be a whole number, below 2^64", name);
    }
    return TL_OK;
}

tl_response tl_order_refusal(const tl_error *error) {
    tl_status status = error->status;
    char words[sizeof error->message];
    char line[sizeof words + 1];
    memcpy(words, error->message, sizeof words);
    tl_text_make_printable(words);
    snprintf(line, sizeof line, "%s\n", words);
    int code = status == TL_NOT_FOUND                        ? 404
               : status == TL_NO_MEMORY || status == TL_FULL ? 503
                                                             : 400;
    return tl_response_say(&(tl_request){0}, code, TL_PRIVATE, line);
}

static void write_answer(tl_mailbox *outbox, tl_line_id line, const tl_response *start,
                         tl_bytes rest) {
    tl_bytes head = {(const uint8_t *)start->text, start->text_size};
    (void)tl_mailbox_write(outbox, (tl_note){TL_NOTE_ANSWER, 0, line, rest, head});
}

void tl_order_answer_with(tl_mailbox *outbox, tl_line_id line, int status, const char *headers,
                          const char *type, tl_bytes body) {
    tl_response head = tl_response_head(status, headers, type, body.size);
    write_answer(outbox, line, &head, body);
}

void tl_order_answer(tl_mailbox *outbox, tl_line_id line, int status, const char *type,
                     tl_bytes body) {
    tl_order_answer_with(outbox, line, status, TL_PRIVATE, type, body);
}

void tl_order_redirect(tl_mailbox *outbox, const tl_order *order, const char *url,
                       const char *scene) {
    tl_error error;
    if (tl_check_name(order->path, &error) != TL_OK) { // so nothing else gets into a header
        error.status = TL_NOT_FOUND;
        tl_order_refuse(outbox, order->line, &error);
        return;
    }
    char headers[640];
    snprintf(headers, sizeof headers,
             TL_PRIVATE "Location: %.256stellus/backend/%s?scene=%.64s\r\n", url, order->path,
             scene);
    tl_order_answer_with(outbox, order->line, 307, headers, TL_PLAIN_TEXT, (tl_bytes){0});
}

void tl_order_refuse(tl_mailbox *outbox, tl_line_id line, const tl_error *error) {
    tl_response refusal = tl_order_refusal(error);
    write_answer(outbox, line, &refusal, (tl_bytes){0});
}
