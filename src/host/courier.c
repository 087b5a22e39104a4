#include "host/courier.h"

#include "base/error.h"
#include "host/mailbox.h"
#include "host/transfer.h"

enum {
    LONGEST_WAIT = 1000 // milliseconds
};

// Heads a note to the courier, whose subject is the request and whose body is the message. Coming
// back, a note has the route as its type and the fate as its detail.
typedef struct label {
    uint32_t milliseconds;
    char host[TL_MAX_NAME + 1];
} label;

typedef struct trip {
    tl_transfer transfer;
    tl_request_id request;
    uint16_t route;
} trip;

struct tl_courier {
    const tl_directions *directions;
    tl_mailbox requests;
    tl_mailbox deliveries;
    CURLM *multi;
    uv_thread_t thread;
    TL_ARRAY(trip *) trips; // the thread's
};

// ---- On its thread

static void deliver(tl_courier *self, tl_note note) {
    if (!tl_mailbox_write(&self->deliveries, note)) {
        tl_note bare = {note.type, TL_FATE_BROKEN, .subject = note.subject};
        (void)tl_mailbox_write(&self->deliveries, bare); // or else it times out
    }
}

static void free_trip(trip *ended) {
    if (ended != NULL) {
        tl_transfer_free(&ended->transfer);
        tl_free(NULL, ended);
    }
}

static tl_status set_out(tl_courier *self, trip *made, const tl_note *note, tl_error *error) {
    if (made == NULL || !TL_RESERVE(NULL, &self->trips, self->trips.count + 1)) {
        return TL_OUT_OF_MEMORY(error);
    }
    label head;
    memcpy(&head, note->body.data, sizeof head);
    tl_bytes message = {note->body.data + sizeof head, note->body.size - sizeof head};
    *made = (trip){.request = note->subject, .route = note->type};
    TL_TRY(tl_transfer_prepare(&made->transfer, self->directions, head.host, message,
                               (long)head.milliseconds, error));
    CURLMcode code = curl_multi_add_handle(self->multi, made->transfer.easy);
    if (code != CURLM_OK) {
        return TL_FAIL(error, TL_SYSTEM, "libcurl: %s", curl_multi_strerror(code));
    }
    self->trips.items[self->trips.count++] = made;
    return TL_OK;
}

static void begin_trip(tl_courier *self, const tl_note *note) {
    trip *made = tl_allocate(NULL, 1, sizeof *made);
    tl_error error;
    if (set_out(self, made, note, &error) != TL_OK) {
        tl_bytes words = {(const uint8_t *)error.message, strlen(error.message)};
        deliver(self, (tl_note){note->type, TL_FATE_UNREACHABLE, note->subject, .body = words});
        free_trip(made);
    }
}

static void end_trip(tl_courier *self, size_t index) {
    trip *ended = self->trips.items[index];
    self->trips.items[index] = self->trips.items[--self->trips.count];
    (void)curl_multi_remove_handle(self->multi, ended->transfer.easy);
    free_trip(ended);
}

static void conclude_trip(tl_courier *self, const CURL *easy, CURLcode code) {
    for (size_t i = 0; i < self->trips.count; i++) {
        trip *done = self->trips.items[i];
        if (done->transfer.easy == easy) {
            tl_note note = {done->route, .subject = done->request};
            note.detail =
                (uint16_t)tl_transfer_conclude(&done->transfer, code, &note.head, &note.body);
            deliver(self, note);
            end_trip(self, i);
            return;
        }
    }
}

static void run(void *argument) {
    tl_courier *self = argument;
    while (tl_mailbox_take(&self->requests)) {
        for (tl_note note; tl_mailbox_read(&self->requests, &note);) {
            begin_trip(self, &note);
        }
        int count = 0;
        (void)curl_multi_perform(self->multi, &count);
        for (const CURLMsg *news; (news = curl_multi_info_read(self->multi, &count)) != NULL;) {
            if (news->msg == CURLMSG_DONE) {
                conclude_trip(self, news->easy_handle, news->data.result);
            }
        }
        (void)tl_mailbox_post(&self->deliveries);
        (void)curl_multi_poll(self->multi, NULL, 0, LONGEST_WAIT, NULL);
    }
    while (self->trips.count > 0) {
        end_trip(self, 0);
    }
}

// ---- On the thread that ticks

static tl_status start_thread(tl_courier *self, tl_error *error) {
    CURLcode code = curl_global_init(CURL_GLOBAL_DEFAULT);
    if (code != CURLE_OK) {
        return TL_FAIL(error, TL_SYSTEM, "cannot start libcurl: %s", curl_easy_strerror(code));
    }
    self->multi = curl_multi_init();
    int status = self->multi != NULL ? uv_thread_create(&self->thread, run, self) : UV_ENOMEM;
    if (status != 0) {
        (void)curl_multi_cleanup(self->multi);
        curl_global_cleanup();
        return TL_FAIL(error, TL_SYSTEM, "cannot start a thread: %s", uv_strerror(status));
    }
    return TL_OK;
}

static tl_status set_up(tl_courier *self, tl_error *error) {
    TL_TRY(tl_mailbox_start(&self->requests, error));
    tl_status status = tl_mailbox_start(&self->deliveries, error);
    if (status == TL_OK && (status = start_thread(self, error)) != TL_OK) {
        tl_mailbox_free(&self->deliveries);
    }
    if (status != TL_OK) {
        tl_mailbox_free(&self->requests);
    }
    return status;
}

tl_courier *tl_courier_start(const tl_directions *directions, tl_error *error) {
    tl_courier *self = tl_allocate(NULL, 1, sizeof *self);
    if (self == NULL) {
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    self->directions = directions;
    if (set_up(self, error) != TL_OK) {
        tl_free(NULL, self);
        return NULL;
    }
    return self;
}

void tl_courier_stop(tl_courier *courier) {
    if (courier == NULL) {
        return;
    }
    tl_mailbox_close(&courier->requests);
    (void)curl_multi_wakeup(courier->multi);
    uv_thread_join(&courier->thread);
    (void)curl_multi_cleanup(courier->multi);
    curl_global_cleanup();
    tl_mailbox_free(&courier->requests);
    tl_mailbox_free(&courier->deliveries);
    tl_free(NULL, (void *)courier->trips.items);
    tl_free(NULL, courier);
}

tl_status tl_courier_send(tl_courier *courier, const tl_open_request *request, uint16_t route,
                          uint32_t milliseconds, tl_error *error) {
    label head = {.milliseconds = milliseconds};
    memcpy(head.host, request->to, strlen(request->to) + 1);
    tl_note note = {route, 0, request->request, request->message, {(uint8_t *)&head, sizeof head}};
    return tl_mailbox_write(&courier->requests, note) ? TL_OK : TL_OUT_OF_MEMORY(error);
}

void tl_courier_flush(tl_courier *courier) {
    if (tl_mailbox_post(&courier->requests)) {
        (void)curl_multi_wakeup(courier->multi);
    }
}

void tl_courier_collect(tl_courier *courier) {
    (void)tl_mailbox_take(&courier->deliveries);
}

bool tl_courier_next(tl_courier *courier, tl_delivery *delivery) {
    tl_note note;
    if (!tl_mailbox_read(&courier->deliveries, &note)) {
        return false;
    }
    *delivery = (tl_delivery){note.subject, note.type, (tl_fate)note.detail, note.body};
    return true;
}
