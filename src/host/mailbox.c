#include "host/mailbox.h"

#include "base/error.h"

#include <string.h>

// It is followed by the body.
typedef struct heading {
    uint64_t subject;
    uint32_t size;
    uint16_t type;
    uint16_t detail;
} heading;

tl_status tl_mailbox_start(tl_mailbox *mailbox, tl_error *error) {
    *mailbox = (tl_mailbox){0};
    int status = uv_mutex_init(&mailbox->mutex);
    if (status != 0) {
        return TL_FAIL(error, TL_SYSTEM, "cannot make a mutex: %s", uv_strerror(status));
    }
    return TL_OK;
}

void tl_mailbox_free(tl_mailbox *mailbox) {
    uv_mutex_destroy(&mailbox->mutex);
    tl_free(NULL, mailbox->written.items);
    tl_free(NULL, mailbox->posted.items);
    tl_free(NULL, mailbox->taken.items);
}

// There is room.
static void append(tl_notes *notes, const void *bytes, size_t size) {
    if (size > 0) {
        memcpy(notes->items + notes->count, bytes, size);
        notes->count += size;
    }
}

static void swap(tl_notes *a, tl_notes *b) {
    tl_notes was = *a;
    *a = *b;
    *b = was;
}

bool tl_mailbox_write(tl_mailbox *mailbox, tl_note note) {
    tl_notes *written = &mailbox->written;
    size_t size = note.head.size + note.body.size;
    heading head = {note.subject, (uint32_t)size, note.type, note.detail};
    if (head.size != size || !TL_RESERVE(NULL, written, written->count + sizeof head + size)) {
        return false;
    }
    append(written, &head, sizeof head);
    append(written, note.head.data, note.head.size);
    append(written, note.body.data, note.body.size);
    return true;
}

bool tl_mailbox_post(tl_mailbox *mailbox) {
    tl_notes *written = &mailbox->written;
    tl_notes *posted = &mailbox->posted;
    if (written->count == 0) {
        return false;
    }
    uv_mutex_lock(&mailbox->mutex);
    if (posted->count == 0) {
        swap(written, posted);
    } else if (TL_RESERVE(NULL, posted, posted->count + written->count)) {
        append(posted, written->items, written->count);
        written->count = 0;
    }
    uv_mutex_unlock(&mailbox->mutex);
    return written->count == 0;
}

size_t tl_mailbox_backlog(tl_mailbox *mailbox) {
    uv_mutex_lock(&mailbox->mutex);
    size_t posted = mailbox->posted.count;
    uv_mutex_unlock(&mailbox->mutex);
    return posted + mailbox->written.count;
}

void tl_mailbox_close(tl_mailbox *mailbox) {
    (void)tl_mailbox_post(mailbox);
    uv_mutex_lock(&mailbox->mutex);
    mailbox->closed = true;
    uv_mutex_unlock(&mailbox->mutex);
}

bool tl_mailbox_take(tl_mailbox *mailbox) {
    mailbox->taken.count = 0;
    mailbox->read = 0;
    uv_mutex_lock(&mailbox->mutex);
    swap(&mailbox->taken, &mailbox->posted);
    bool open = !mailbox->closed;
    uv_mutex_unlock(&mailbox->mutex);
    return open;
}

bool tl_mailbox_read(tl_mailbox *mailbox, tl_note *note) {
    if (mailbox->read == mailbox->taken.count) {
        return false;
    }
    const uint8_t *at = mailbox->taken.items + mailbox->read;
    heading head;
    memcpy(&head, at, sizeof head);
    *note = (tl_note){head.type, head.detail, head.subject, .body = {at + sizeof head, head.size}};
    mailbox->read += sizeof head + head.size;
    return true;
}
