// Plays games/meadow in a window: click the grass to walk, and a tree to chop it. The hero sets off
// at once, since this runs the rules that the game shares.
//
//   meadow [URL [NAME]]
#include "draw.h"

#include <stdio.h>
#include <string.h>
#include <tellus/shared.h>

typedef struct game {
    tl_native *native;
    tl_native_state state;
    char hint[256];
    Uint64 hint_until;
} game;

static void show_hint(game *self, const char *text) {
    snprintf(self->hint, sizeof self->hint, "%s", text);
    self->hint_until = SDL_GetTicks64() + 3000;
}

static void on_notice(void *context, tl_notice notice, uint64_t subject, const char *text,
                      const tl_value *value) {
    tl_value words;
    if (notice == TL_NOTICE_STATE) {
        printf("%s%s%s\n", state_name((tl_native_state)subject), text[0] != '\0' ? ": " : "", text);
        fflush(stdout);
    } else if (notice == TL_NOTICE_REFUSAL) {
        show_hint(context, text);
    } else if (notice == TL_NOTICE_EVENT && tl_value_named(value, "text", &words)) {
        show_hint(context, words.text); // a hint, or something said
    }
}

static void log_line(void *context, const char *line) {
    (void)context;
    fprintf(stderr, "meadow: %s\n", line);
}

static tl_entity tree_at(tl_native *native, double x, double y) {
    const tl_client *client = tl_native_client(native);
    tl_entity nearest = 0;
    double least = 1.2;
    for (tl_entity each = 0; (each = tl_client_next_entity(client, each)) != 0;) {
        tl_pose pose;
        tl_native_pose(native, each, &pose);
        double across = pose.x - x;
        double down = pose.y - TREE_MIDDLE - y;
        double distance = SDL_sqrt(across * across + down * down);
        if (distance < least && strcmp(tl_native_kind(native, each), "tree") == 0) {
            nearest = each;
            least = distance;
        }
    }
    return nearest;
}

static void click(game *self, const view *seen, int column, int row) {
    double x = (column - seen->left) / METRE;
    double y = (row - seen->top) / METRE;
    tl_entity tree = tree_at(self->native, x, y);
    if (tree != 0) {
        tl_native_put_entity(self->native, "tree", tree);
    } else {
        tl_native_put_number(self->native, "x", SDL_clamp(x, -ISLAND, ISLAND));
        tl_native_put_number(self->native, "y", SDL_clamp(y, -ISLAND, ISLAND));
    }
    tl_error error;
    if (tl_native_send(self->native, tree != 0 ? "chop" : "walk", &error) == 0) {
        show_hint(self, error.message);
    }
}

static void play(game *self, SDL_Renderer *renderer) {
    view seen = {.renderer = renderer};
    for (;;) {
        self->state = tl_native_update(self->native);
        for (SDL_Event event; SDL_PollEvent(&event);) {
            if (event.type == SDL_QUIT) {
                return;
            }
            if (event.type == SDL_MOUSEBUTTONDOWN) {
                click(self, &seen, event.button.x, event.button.y);
            }
        }
        draw_world(&seen, self->native);
        draw_status(&seen, self->native, self->state,
                    SDL_GetTicks64() < self->hint_until ? self->hint : "");
        SDL_RenderPresent(renderer);
        SDL_Delay(10);
    }
}

// One file for each server, since whoever is shown a credential can play as its owner.
static void find_credential(const char *url, char *path, size_t capacity) {
    char *folder = SDL_GetPrefPath("tellus", "meadow");
    size_t start = (size_t)snprintf(path, capacity, "%s", folder != NULL ? folder : "");
    for (size_t at = start; *url != '\0' && at + 3 < capacity; at += 2) {
        snprintf(path + at, 3, "%02x", (unsigned char)*url++);
    }
    SDL_free(folder);
}

static tl_native *join(game *self, const char *url, const char *name, tl_error *error) {
    char path[1024];
    find_credential(url, path, sizeof path);
    char *credential = SDL_LoadFile(path, NULL);
    tl_native_options options = {
        .url = url,
        .name = name,
        .credential = credential,
        .listener = on_notice,
        .context = self,
    };
    tl_native *native = tl_native_create(&options, error);
    if (native != NULL && credential == NULL) {
        FILE *file = fopen(path, "w");
        bool written = file != NULL && fputs(tl_native_credential(native), file) >= 0;
        if (file == NULL || fclose(file) != 0 || !written) {
            fprintf(stderr, "meadow: cannot write %s, so you will be new next time\n", path);
        }
    }
    SDL_free(credential);
    return native;
}

int main(int argc, char **argv) {
    game self = {0};
    tl_error error;
    self.native = join(&self, argc > 1 ? argv[1] : "http://127.0.0.1:7777",
                       argc > 2 ? argv[2] : NULL, &error);
    if (self.native == NULL ||
        tl_client_predict_lua(tl_native_client(self.native), &(tl_lua_options){.log = log_line},
                              &error) != TL_OK) {
        fprintf(stderr, "meadow: %s\n", error.message);
        tl_native_destroy(self.native);
        return 2;
    }
    SDL_Window *window = NULL;
    SDL_Renderer *renderer = NULL;
    bool opened = SDL_Init(SDL_INIT_VIDEO) == 0 &&
                  SDL_CreateWindowAndRenderer(WIDTH, HEIGHT, 0, &window, &renderer) == 0;
    if (opened) {
        SDL_SetWindowTitle(window, "Meadow");
        SDL_SetRenderDrawBlendMode(renderer, SDL_BLENDMODE_BLEND);
        play(&self, renderer);
        SDL_DestroyRenderer(renderer);
        SDL_DestroyWindow(window);
    } else {
        fprintf(stderr, "meadow: cannot open a window: %s\n", SDL_GetError());
    }
    tl_client_stats stats = tl_client_get_stats(tl_native_client(self.native));
    printf("predicted %llu commands, with %llu corrections\n",
           (unsigned long long)stats.predictions, (unsigned long long)stats.corrections);
    tl_native_destroy(self.native);
    SDL_Quit();
    return opened ? 0 : 1;
}
