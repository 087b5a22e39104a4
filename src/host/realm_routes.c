// Where each connection, order and parcel is to go. A scene that is wanted is loaded.
#include "host/realm.h"

#include "host/exposition.h"
#include "link/greeting.h"

#include <stdlib.h>

#define PUBLIC "Access-Control-Allow-Origin: *\r\n"

// A line whose answer there is no memory for times out.
static void answer(tl_realm *self, tl_line_id line, tl_note note) {
    note.subject = line;
    (void)tl_mailbox_write(&self->mail.outbox, note);
}

static tl_status reach(tl_realm *self, const char *name, tl_place **place, tl_scene_card *card,
                       tl_error *error) {
    return tl_realm_reach(self, (tl_scene_claim){.name = name}, (tl_bytes){0}, place, card, error);
}

// ---- Connections

void tl_realm_route_greeting(tl_realm *realm, const tl_note *note) {
    char name[TL_MAX_SCENE_NAME + 1] = TL_MAIN_SCENE;
    if (!tl_greeting_scene(note->body, name) || tl_scene_check_name(name, NULL) != TL_OK) {
        strcpy(name, TL_MAIN_SCENE); // whose server will say what is wrong
    }
    tl_place *place = NULL;
    tl_scene_card card;
    tl_error error;
    tl_status status = reach(realm, name, &place, &card, &error);
    uint8_t packet[TL_MAX_FAREWELL];
    if (status == TL_OK) {
        tl_mail_address address = {&place->venue->mail};
        answer(realm, note->subject,
               (tl_note){TL_NOTE_BIND, .head = TL_BYTES_OF(address), .body = note->body});
    } else if (status == TL_STALE || status == TL_NOT_FOUND) {
        size_t size = status == TL_STALE ? tl_write_redirect(packet, name, card.holder.url)
                                         : tl_write_redirect(packet, TL_MAIN_SCENE, NULL);
        answer(realm, note->subject, (tl_note){TL_NOTE_REDIRECT, .body = {packet, size}});
    } else {
        answer(realm, note->subject,
               (tl_note){TL_NOTE_REFUSED, TL_FULL, .body = tl_note_body_of(error.message)});
    }
}

// ---- Orders

static void pass_order(tl_realm *self, const tl_place *place, const tl_order *order) {
    struct {
        tl_mail_address address;
        tl_order order;
    } head = {{&place->venue->mail}, *order};
    _Static_assert(sizeof head == sizeof head.address + sizeof head.order, "they lie end to end");
    answer(self, order->line,
           (tl_note){TL_NOTE_BIND, .head = TL_BYTES_OF(head), .body = order->body});
}

typedef void report(tl_realm *realm, const tl_order *order, FILE *out);

// The text is the caller's to free, unless this fails.
static tl_status write_report(tl_realm *self, const tl_order *order, report *write, char **text,
                              size_t *size, tl_error *error) {
    FILE *out = open_memstream(text, size);
    if (out == NULL) {
        return TL_OUT_OF_MEMORY(error);
    }
    write(self, order, out);
    bool whole = !ferror(out);
    if (fclose(out) != 0 || !whole) {
        free(*text);
        return TL_OUT_OF_MEMORY(error);
    }
    return TL_OK;
}

// Metrics go on to the main scene, if that is here, to have its own added.
static tl_status send_report(tl_realm *self, tl_order order, report *write, tl_error *error) {
    char *text = NULL;
    size_t size = 0;
    TL_TRY(write_report(self, &order, write, &text, &size, error));
    order.body = (tl_bytes){(const uint8_t *)text, size};
    const tl_place *main = tl_realm_find(self, TL_MAIN_SCENE);
    if (order.door == TL_DOOR_METRICS && tl_place_is_open(main)) {
        pass_order(self, main, &order);
    } else {
        tl_order_answer_with(
            &self->mail.outbox, order.line, 200, order.door == TL_DOOR_SCENES ? PUBLIC : "",
            order.door == TL_DOOR_METRICS ? TL_PROMETHEUS_TEXT : TL_JSON, order.body);
    }
    free(text);
    return TL_OK;
}

// A backend's command wakes its scene. Looking at one does not.
static tl_status direct_order(tl_realm *self, const tl_order *order, const char *name,
                              tl_error *error) {
    TL_TRY(tl_scene_check_name(name, error));
    tl_place *place = tl_realm_find(self, name);
    tl_scene_card card;
    tl_status status = order->door == TL_DOOR_BACKEND ? reach(self, name, &place, &card, error)
                       : tl_place_is_open(place)      ? TL_OK
                       : self->stopping
                           ? TL_FAIL(error, TL_FULL, "the server is stopping")
                           : TL_FAIL(error, TL_NOT_FOUND, "the scene %s is not running here", name);
    if (status == TL_OK) {
        pass_order(self, place, order);
    } else if (status == TL_STALE) {
        tl_order_redirect(&self->mail.outbox, order, card.holder.url, name);
    } else {
        return error->status = status == TL_NOT_FOUND ? status : TL_FULL;
    }
    return TL_OK;
}

static tl_status route_order(tl_realm *self, tl_order order, tl_error *error) {
    const char *scene = tl_order_text(&order, "scene");
    if (order.door == TL_DOOR_SCENES) {
        return send_report(self, order, tl_realm_write_public_scenes, error);
    }
    if (order.door == TL_DOOR_OPERATOR && strcmp(order.path, "scenes") == 0) {
        return send_report(self, order, tl_realm_write_scenes, error);
    }
    if (order.door == TL_DOOR_METRICS && scene == NULL) {
        return send_report(self, order, tl_realm_write_metrics, error);
    }
    return direct_order(self, &order, scene != NULL ? scene : TL_MAIN_SCENE, error);
}

void tl_realm_route_order(tl_realm *realm, const tl_note *note) {
    tl_error error;
    if (route_order(realm, tl_order_read(note), &error) != TL_OK) {
        tl_order_refuse(&realm->mail.outbox, note->subject, &error);
    }
}

// ---- Parcels. One that cannot go now is dropped, for its sender will repeat it.

static void route_bounce(void *realm, tl_bytes receipt) {
    tl_realm_route_parcel(realm, receipt, false);
}

static void route_receipt(tl_realm *self, tl_bytes receipt, const char *to, bool was_forwarded) {
    tl_place *place = tl_realm_find(self, to);
    tl_scene_card card;
    if (tl_place_is_open(place)) {
        tl_place_tell(place, (tl_note){TL_NOTE_PARCEL, .body = receipt});
    } else if (!was_forwarded && self->registry != NULL &&
               self->registry->find(self->registry, to, &card) && tl_scene_is_elsewhere(&card)) {
        self->registry->forward(self->registry, &card.holder, receipt);
    }
}

void tl_realm_route_parcel(tl_realm *realm, tl_bytes parcel, bool was_forwarded) {
    tl_envelope envelope;
    tl_error error;
    if (tl_parcel_read(parcel, &envelope, &error) != TL_OK) {
        tl_log_warning(&realm->log, "a parcel was not taken: %s", error.message);
        return;
    }
    if (envelope.is_receipt) {
        route_receipt(realm, parcel, envelope.to, was_forwarded);
        return;
    }
    bool founds = envelope.type[0] != '\0';
    tl_scene_claim claim = {envelope.to, founds ? envelope.type : NULL,
                            .may_delegate = !was_forwarded};
    tl_place *place = NULL;
    tl_scene_card card;
    tl_status status =
        tl_realm_reach(realm, claim, founds ? parcel : (tl_bytes){0}, &place, &card, &error);
    if (status == TL_OK) {
        tl_place_tell(place, (tl_note){TL_NOTE_PARCEL, .body = parcel});
    } else if (status == TL_STALE && !was_forwarded) {
        realm->registry->forward(realm->registry, &card.holder, parcel);
    } else if (status == TL_NOT_FOUND || status == TL_FULL) { // so there is no such scene
        tl_parcel_bounce(parcel, error.message, route_bounce, realm);
    }
}
