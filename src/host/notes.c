#include "host/notes.h"

#include "base/error.h"

tl_status tl_mail_start(tl_mail *mail, void (*ring)(void *context), void *context,
                        tl_error *error) {
    *mail = (tl_mail){.ring = ring, .context = context};
    TL_TRY(tl_mailbox_start(&mail->inbox, error));
    tl_status status = tl_mailbox_start(&mail->outbox, error);
    if (status != TL_OK) {
        tl_mailbox_free(&mail->inbox);
    }
    return status;
}

void tl_mail_free(tl_mail *mail) {
    tl_mailbox_free(&mail->inbox);
    tl_mailbox_free(&mail->outbox);
}
