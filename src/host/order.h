// An order's way through the mail, and its answer's way back. The scene may answer on any later
// tick; after TL_SILENCE_TIMEOUT the porter hangs up, and ignores the answer.
#ifndef TL_HOST_ORDER_H
#define TL_HOST_ORDER_H

#include "host/doors.h"
#include "host/notes.h"

#define TL_PRIVATE "Cache-Control: no-store\r\n"

// ---- For the porter

tl_note tl_order_note(const tl_order *order); // which borrows it

// The error's message, under the HTTP status that suits it.
tl_response tl_order_refusal(const tl_error *error);

// ---- For the scene, who must post the outbox

tl_order tl_order_read(const tl_note *note); // whose body it borrows

// An argument in its query, or NULL.
const char *tl_order_text(const tl_order *order, const char *name);

// Likewise, as a number. It is left alone if the argument is missing and not required.
tl_status tl_order_whole(const tl_order *order, const char *name, bool required, uint64_t *whole,
                         tl_error *error);

// An answer for which there is no memory is not sent, so that the request times out.
void tl_order_answer(tl_mailbox *outbox, tl_line_id line, int status, const char *type,
                     tl_bytes body);
void tl_order_answer_with(tl_mailbox *outbox, tl_line_id line, int status, const char *headers,
                          const char *type, tl_bytes body);

// Sends a backend's command on to the server at a URL, which runs its scene.
void tl_order_redirect(tl_mailbox *outbox, const tl_order *order, const char *url,
                       const char *scene);
void tl_order_refuse(tl_mailbox *outbox, tl_line_id line, const tl_error *error);

#endif
