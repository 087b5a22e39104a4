// Which scene a client is bound for, and through which server it should look for it.
#include "client/client.h"

#include "base/error.h"
#include "base/text.h"

enum {
    QUICK_HOPS = 6, // redirects in a row that are followed at once

    // In seconds, for a client that has another server to turn to.
    PATIENCE_IN_PLAY = 3, // a server says something every second
    PATIENCE_IN_A_MOVE = 4,
    PATIENCE_IN_A_SEARCH = 2,
    SEARCH = 15, // after which the fault may be a slow link, or every server's
};

static void copy(char *to, const char *text) {
    memmove(to, text, strlen(text) + 1);
}

// ---- Servers

static uint32_t count_fallbacks(const tl_itinerary *way) {
    return way->fallbacks != NULL ? way->fallbacks->count : 0;
}

// False when memory runs out.
static bool make_room_for_fallbacks(tl_client *client) {
    if (client->way.fallbacks == NULL) {
        client->way.fallbacks = tl_allocate(&client->options.allocator, 1, sizeof(tl_server_list));
    }
    return client->way.fallbacks != NULL;
}

// After the last of the fallbacks comes the server at which it first came in.
static const char *guide_of(const tl_itinerary *way) {
    return way->guide < count_fallbacks(way) ? way->fallbacks->urls[way->guide] : "";
}

// A server names only the others, and those may all fail while it goes on.
static void make_present_server_guide(tl_itinerary *way) {
    tl_server_list *list = way->fallbacks;
    way->guide = 0;
    while (way->guide < list->count && strcmp(guide_of(way), way->url) != 0) {
        way->guide++;
    }
    if (way->guide == list->count && way->url[0] != '\0') {
        list->count += list->count < TL_MAX_NAMED_SERVERS;
        way->guide = list->count - 1;
        copy(list->urls[way->guide], way->url);
    }
}

void tl_client_follow(tl_client *client, const tl_redirect *redirect) {
    copy(client->greeting.scene, redirect->scene);
    if (redirect->url[0] != '\0') {
        if (make_room_for_fallbacks(client)) { // or else its guide is where it came in
            make_present_server_guide(&client->way);
        }
        copy(client->way.url, redirect->url);
    }
    client->way.redirected = true;
}

// A guide that answers is kept, though it may name the server that has failed for a while yet.
void tl_client_choose_way(tl_client *client) {
    tl_itinerary *way = &client->way;
    way->hops = way->redirected ? way->hops + 1 : 0;
    if (!way->redirected) {
        way->lost_at = way->lost ? way->lost_at : client->now;
        way->lost = true;
        if (strcmp(guide_of(way), way->url) == 0) {
            way->guide = way->guide < count_fallbacks(way) ? way->guide + 1 : 0;
        }
        way->astray |= way->url[0] != '\0';
        copy(way->url, guide_of(way));
    }
    way->redirected = false;
}

tl_route tl_client_route(const tl_client *client) {
    const tl_itinerary *way = &client->way;
    tl_route route = {way->url, .is_move = way->hops > 0 && way->hops <= QUICK_HOPS};
    if (way->url[0] == '\0' && count_fallbacks(way) == 0 && !way->astray) {
        return route;
    }
    if (!way->lost) {
        route.patience = client->admitted ? PATIENCE_IN_PLAY : PATIENCE_IN_A_MOVE;
    } else if (client->now - way->lost_at < SEARCH) {
        route.patience = PATIENCE_IN_A_SEARCH;
    }
    return route;
}

static void read_url(tl_reader *reader, char url[TL_MAX_REDIRECT_URL + 1]) {
    tl_read_text(reader, url, TL_MAX_REDIRECT_URL);
    tl_expect(reader, url[0] == '\0' || tl_is_server_url(url, strlen(url)));
}

tl_status tl_client_read_fallbacks(tl_client *client, tl_reader *reader, tl_error *error) {
    if (!make_room_for_fallbacks(client)) {
        return TL_OUT_OF_MEMORY(error);
    }
    tl_server_list *list = client->way.fallbacks;
    list->count = (uint32_t)tl_read_count(reader, TL_MAX_NAMED_SERVERS);
    for (uint32_t i = 0; i < list->count; i++) {
        read_url(reader, list->urls[i]);
    }
    client->way.guide = 0;
    return TL_OK;
}

// It has every answer, so the session has nothing left to tell.
void tl_client_read_departure(tl_client *client, tl_reader *reader) {
    tl_redirect redirect;
    tl_read_scene(reader, redirect.scene);
    read_url(reader, redirect.url);
    if (tl_expect_end(reader)) {
        tl_client_follow(client, &redirect);
        client->greeting.session = 0;
        client->departed = true;
        client->wish_granted = strcmp(client->wish.scene, redirect.scene) == 0;
    }
}

// ---- Wishes

static tl_status post_wish(tl_client *client, tl_error *error) {
    tl_write_wish(tl_client_begin_message(client, TL_SAY_WISH), &client->wish);
    return tl_client_post(client, error);
}

tl_status tl_client_wish(tl_client *client, const char *scene, const char *type, tl_error *error) {
    type = type != NULL ? type : "";
    TL_TRY(tl_client_check_health(client, error));
    if (scene == NULL || !tl_is_scene_name(scene)) {
        return TL_FAIL(error, TL_INVALID, "a scene's name is 1 to %d of a-z, 0-9, - and _",
                       TL_MAX_GREETING_SCENE);
    }
    TL_TRY(tl_text_check(type, "a scene's type", TL_MAX_GREETING_TYPE, error));
    if (client->wish.scene[0] != '\0') {
        return TL_FAIL(error, TL_FULL, "a scene has been asked for already");
    }
    copy(client->wish.scene, scene);
    copy(client->wish.type, type);
    client->wish_granted = false;
    if (client->stats.sessions == 0) {
        client->greeting.wish = client->wish;
    } else if (client->schema != NULL && post_wish(client, error) != TL_OK) {
        client->wish.scene[0] = '\0';
        return TL_NO_MEMORY;
    }
    return TL_OK;
}

void tl_client_tell_verdict(tl_client *client, const char *refusal) {
    const tl_client_callbacks *callbacks = &client->options.callbacks;
    bool awaited = client->wish.scene[0] != '\0';
    client->wish.scene[0] = '\0';
    if (awaited && callbacks->verdict != NULL) {
        callbacks->verdict(callbacks->context, refusal);
    }
}

// One that was granted is not made again, or a scene that turns players away would get it for ever.
tl_status tl_client_renew_wish(tl_client *client, bool *settled, tl_error *error) {
    *settled = client->wish.scene[0] != '\0' &&
               (client->wish_granted || strcmp(client->wish.scene, client->scene) == 0);
    return client->wish.scene[0] == '\0' || *settled ? TL_OK : post_wish(client, error);
}

const char *tl_client_scene(const tl_client *client) {
    return client->scene;
}

const char *tl_client_scene_type(const tl_client *client) {
    return client->scene_type;
}
