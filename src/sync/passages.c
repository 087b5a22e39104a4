// Players who pass between scenes, and what their clients are told of it.
//
// One who departs keeps its viewer for a moment, with no player. Its last message follows all its
// answers and events, so a client that has that knows the fate of every command.
#include "sync/server.h"

#include "base/error.h"

_Static_assert((int)TL_MAX_GREETING_SCENE == (int)TL_MAX_SCENE_NAME &&
                   (int)TL_MAX_GREETING_TYPE == (int)TL_MAX_NAME &&
                   (int)TL_MAX_REDIRECT_URL == (int)TL_MAX_URL &&
                   (int)TL_MAX_NAMED_SERVERS == (int)TL_MAX_FALLBACKS,
               "the protocol holds any scene and any server");

static const char *url_of(const tl_server *server, const char *scene) {
    const tl_server_options *options = &server->options;
    const char *url = options->locate != NULL ? options->locate(options->context, scene) : NULL;
    return url != NULL && tl_is_server_url(url, strlen(url)) ? url : "";
}

static void set_destination(tl_viewer *viewer, const char *scene) {
    memmove(viewer->destination, scene, strlen(scene) + 1);
}

tl_status tl_passages_redirect(tl_viewer *viewer, const char *scene) {
    set_destination(viewer, scene);
    viewer->ending = TL_ENDING_MOVED;
    viewer->superseded = true;
    return TL_FAIL(&viewer->reason, TL_STALE, "the player is in the scene %s", viewer->destination);
}

size_t tl_passages_write_farewell(const tl_server *server, tl_viewer *viewer) {
    return tl_write_redirect(viewer->farewell, viewer->destination,
                             url_of(server, viewer->destination));
}

// ---- Wishes

static bool is_for_here(const tl_server *server, const tl_wish *wish) {
    return wish->scene[0] == '\0' ||
           strcmp(wish->scene, tl_scene_describe(server->world).name) == 0;
}

static tl_status pass_on(tl_server *server, const tl_viewer *viewer, const tl_wish *wish,
                         tl_error *error) {
    if (viewer->options.account == 0) {
        return TL_FAIL(error, TL_REFUSED, "only a player with an account can change scene");
    }
    return tl_scene_wish(server->world, viewer->options.account, viewer->greeting.name, wish->scene,
                         wish->type, error);
}

static tl_status deny(tl_viewer *viewer, const char *reason) {
    viewer->ending = TL_ENDING_DENIED;
    return TL_FAIL(&viewer->reason, TL_REFUSED, "%s", reason);
}

tl_status tl_passages_route(tl_server *server, tl_viewer *viewer, bool *held) {
    const char *elsewhere = NULL;
    uint64_t account = viewer->options.account;
    tl_abode abode =
        account != 0 ? tl_scene_locate(server->world, account, &elsewhere) : TL_LIVES_HERE;
    if (abode == TL_LIVES_ELSEWHERE) {
        bool came_back = strcmp(viewer->greeting.scene, TL_MAIN_SCENE) == 0; // a new one names none
        *held = came_back && tl_scene_detain(server->world, account);
        return *held ? TL_OK : tl_passages_redirect(viewer, elsewhere);
    }
    *held = abode == TL_ON_ITS_WAY || !is_for_here(server, &viewer->greeting.wish);
    tl_error why;
    if (abode == TL_LIVES_HERE && *held &&
        pass_on(server, viewer, &viewer->greeting.wish, &why) != TL_OK) {
        return deny(viewer, why.message);
    }
    return TL_OK;
}

static tl_status post_verdict(tl_server *server, tl_viewer *viewer, const char *refusal,
                              tl_error *error) {
    tl_write_text(tl_post_begin(server->clerks, TL_SAY_VERDICT), refusal);

    // To the inbox, TL_FULL would mean that the wish is to be taken again.
    tl_status status = tl_post_written(server, viewer, &server->clerks->message, error);
    return status == TL_FULL ? TL_STALE : status;
}

tl_status tl_passages_take_wish(tl_server *server, tl_viewer *viewer, const tl_wish *wish,
                                tl_error *error) {
    if (is_for_here(server, wish)) {
        return post_verdict(server, viewer, "", error);
    }
    if (viewer->allowance.commands < 1) {
        return post_verdict(server, viewer, "too many commands: slow down", error);
    }
    viewer->allowance.commands--;
    tl_error why;
    viewer->wishing = pass_on(server, viewer, wish, &why) == TL_OK;
    return viewer->wishing ? TL_OK : post_verdict(server, viewer, why.message, error);
}

// ---- After the world's step

// A newcomer that is held takes the place of any client that was playing, as it would have here.
static void tell_newcomer(tl_server *server, tl_viewer *viewer, const tl_passage *passage) {
    if (passage->what == TL_PASSAGE_DEPARTED) {
        tl_viewer *incumbent = tl_server_viewer_of(server, passage->player);
        if (incumbent != NULL && viewer->greeting.session == 0) {
            tl_server_judge(server, incumbent, tl_viewer_replace(incumbent));
        }
        tl_server_judge(server, viewer, tl_passages_redirect(viewer, passage->scene));
    } else if (passage->what == TL_PASSAGE_DENIED &&
               strcmp(viewer->greeting.wish.scene, passage->scene) == 0) {
        tl_server_judge(server, viewer, deny(viewer, passage->reason));
    }
}

static void tell_newcomers(tl_server *server) {
    const tl_world *world = server->world;
    for (size_t i = 0; server->restless && i < server->viewers.count; i++) {
        tl_viewer *viewer = server->viewers.items[i];
        for (size_t j = 0; viewer->stage == TL_STAGE_GREETED && j < world->passages.count; j++) {
            if (world->passages.items[j].account == viewer->options.account) {
                tell_newcomer(server, viewer, &world->passages.items[j]);
            }
        }
    }
}

void tl_passages_note(tl_server *server) {
    const tl_world *world = server->world;
    if (world->passages.count == 0) {
        return;
    }
    tell_newcomers(server);
    for (size_t i = 0; i < world->passages.count; i++) {
        const tl_passage *passage = &world->passages.items[i];
        tl_viewer *viewer = tl_server_viewer_of(server, passage->player);
        if (passage->what == TL_PASSAGE_ARRIVED) {
            tl_sessions_await(server, passage->player);
        } else if (passage->what == TL_PASSAGE_DEPARTED && viewer != NULL) {
            viewer->departed = true;
            set_destination(viewer, passage->scene);
        }
    }
    tl_sessions_unite(server);
    tl_round_plan(server);
}

static tl_status post_departure(tl_server *server, tl_viewer *viewer, tl_error *error) {
    tl_writer *message = tl_post_begin(server->clerks, TL_SAY_DEPARTURE);
    tl_write_text(message, viewer->destination);
    tl_write_text(message, url_of(server, viewer->destination));
    return tl_post_written(server, viewer, message, error);
}

void tl_passages_post(tl_server *server) {
    const tl_world *world = server->world;
    for (size_t i = 0; i < world->passages.count; i++) {
        const tl_passage *passage = &world->passages.items[i];
        tl_viewer *viewer = tl_server_viewer_of(server, passage->player);
        if (viewer != NULL && passage->what == TL_PASSAGE_DEPARTED) {
            tl_server_judge(server, viewer, post_departure(server, viewer, &viewer->reason));
            tl_sessions_see_off(server, viewer);
        } else if (viewer != NULL && passage->what == TL_PASSAGE_DENIED && viewer->wishing) {
            viewer->wishing = false;
            tl_server_judge(server, viewer,
                            post_verdict(server, viewer, passage->reason, &viewer->reason));
        }
    }
}
