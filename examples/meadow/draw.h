// Draws meadow's island from what the replica holds, with nothing but filled rectangles.
#ifndef MEADOW_DRAW_H
#define MEADOW_DRAW_H

#include <SDL.h>
#include <tellus/native.h>

#define METRE 32.0      // pixels
#define ISLAND 44.0     // its radius, as in main.lua
#define TREE_MIDDLE 1.2 // above its foot

enum {
    WIDTH = 960,
    HEIGHT = 640,
};

typedef struct view {
    SDL_Renderer *renderer;
    double left; // the pixel of the world's origin
    double top;
} view;

const char *state_name(tl_native_state state);

// Centres the view on the hero.
void draw_world(view *seen, tl_native *native);
void draw_status(const view *seen, tl_native *native, tl_native_state state, const char *hint);

#endif
