#include "draw.h"

#include <stdio.h>
#include <string.h>

enum {
    MAX_FIGURES = 2048,
    DOT = 2, // pixels to a dot of a letter
};

#define RADIANS 0.017453292519943295 // in a degree

// Colours are 0xRRGGBBAA.
#define INK 0x2B2A26FFU
#define PAPER 0xFFF8E7FFU
#define WOOD 0x7A5230FFU

typedef struct figure {
    tl_entity entity;
    tl_pose pose;
} figure;

// ---- Shapes

static void fill(const view *seen, double x, double y, double width, double height, Uint32 color) {
    SDL_SetRenderDrawColor(seen->renderer, (Uint8)(color >> 24), (Uint8)(color >> 16),
                           (Uint8)(color >> 8), (Uint8)color);
    SDL_RenderFillRect(seen->renderer,
                       &(SDL_Rect){(int)SDL_floor(x), (int)SDL_floor(y), (int)width, (int)height});
}

// These two are in metres, about their middle.
static void box(const view *seen, double x, double y, double width, double height, Uint32 color) {
    fill(seen, seen->left + (x - width / 2) * METRE, seen->top + (y - height / 2) * METRE,
         width * METRE, height * METRE, color);
}

static void oval(const view *seen, double x, double y, double wide, double tall, Uint32 color) {
    double middle = seen->top + y * METRE;
    int last = (int)SDL_min(middle + tall * METRE, HEIGHT);
    for (int row = (int)SDL_max(middle - tall * METRE, 0); row <= last; row++) {
        double height = (row + 0.5 - middle) / (tall * METRE);
        double half = wide * METRE * SDL_sqrt(SDL_max(0, 1 - height * height));
        if (half >= 0.5) {
            fill(seen, seen->left + x * METRE - half, row, 2 * half, 1, color);
        }
    }
}

// A glyph is five rows of three dots, and each octal digit a row. Other characters are blank.
static void write_text(const view *seen, double x, double y, const char *text, Uint32 color) {
    static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.:,-'";
    static const Uint16 glyphs[] = {
        025755, 065656, 034443, 065556, 074647, 074644, 034553, 055755, 072227, 011152, 055655,
        044447, 057755, 065555, 025552, 065644, 025573, 065655, 034216, 072222, 055557, 055552,
        055775, 055255, 055222, 071247, 075557, 026227, 061247, 061216, 055711, 074616, 034757,
        071222, 075757, 075716, 000002, 002020, 000024, 000700, 022000,
    };
    for (int place = 0; text[place] != '\0'; place++) {
        const char *found = strchr(letters, SDL_toupper((unsigned char)text[place]));
        for (int dot = 0; found != NULL && dot < 15; dot++) {
            int column = 4 * place + dot % 3;
            int row = dot / 3;
            if (glyphs[found - letters] >> (14 - dot) & 1) {
                fill(seen, x + column * DOT, y + row * DOT, DOT, DOT, color);
            }
        }
    }
}

static void label(const view *seen, double x, double y, const char *text, Uint32 ground) {
    if (text[0] != '\0') {
        fill(seen, x, y, (double)strlen(text) * 4 * DOT + 14, 5 * DOT + 12, ground);
        write_text(seen, x + 8, y + 6, text, PAPER);
    }
}

// ---- Figures

static tl_value field(const tl_native *native, tl_entity entity, const char *name) {
    tl_value value;
    tl_native_get(native, entity, name, &value);
    return value;
}

static bool is(tl_value value, const char *text) {
    return tl_value_equal(value, tl_text(text));
}

static bool is_busy_with(tl_native *native, tl_entity entity, const char *action) {
    tl_value value;
    return tl_native_step(native, entity, "action", &value) && is(value, action) &&
           tl_native_progress(native, entity) < 1;
}

// -1 if it faces left, and otherwise 1.
static double side_of(const figure *drawn) {
    return SDL_cos(drawn->pose.facing * RADIANS) < 0 ? -1 : 1;
}

static void draw_tree(const view *seen, tl_native *native, tl_entity tree, double x, double y) {
    if (field(native, tree, "chops_left").number == 0) {
        box(seen, x, y - 0.12, 0.44, 0.26, WOOD);
        oval(seen, x, y - 0.25, 0.22, 0.1, 0xE0BE86FF);
        return;
    }
    box(seen, x, y - 0.45, 0.3, 0.9, WOOD);
    if (is_busy_with(native, tree, "shake")) {
        double progress = tl_native_progress(native, tree);
        x += 0.15 * (1 - progress) * SDL_sin(25 * progress);
    }
    tl_value species = field(native, tree, "species");
    if (is(species, "pine")) {
        for (int tier = 0; tier < 4; tier++) {
            oval(seen, x, y - 0.8 - 0.42 * tier, 0.85 - 0.2 * tier, 0.38,
                 0x2C6B4BFF + 0x05090400U * (Uint32)tier);
        }
        return;
    }
    oval(seen, x, y - 1.45, 1, 0.85, 0x3E8340FF);
    oval(seen, x - 0.15, y - 1.62, 0.72, 0.58, 0x529A4AFF);
    for (int apple = 0; is(species, "apple") && apple < 5; apple++) {
        oval(seen, x + 0.6 * SDL_cos(1.3 * apple), y - 1.45 + 0.5 * SDL_sin(1.3 * apple), 0.1, 0.1,
             0xE0483CFF);
    }
}

static void draw_hero(const view *seen, tl_native *native, const figure *hero) {
    static const Uint32 shirts[8] = {0xD9534FFF, 0x3F7FD0FF, 0xE8A33AFF, 0x8E5BC4FF,
                                     0x2FA79AFF, 0xE274A6FF, 0x5C6670FF, 0xC7C23CFF};
    double side = side_of(hero);
    double x = hero->pose.x;
    double y = hero->pose.y;
    bool walking = is_busy_with(native, hero->entity, "walk");
    double stride = walking ? 0.08 * SDL_sin(tl_native_draw_tick(native)) : 0;
    box(seen, x - 0.1, y - 0.12 + stride, 0.13, 0.26, INK);
    box(seen, x + 0.1, y - 0.12 - stride, 0.13, 0.26, INK);
    oval(seen, x, y - 0.48, 0.27, 0.34,
         shirts[(int)field(native, hero->entity, "color").number & 7]);
    oval(seen, x, y - 0.95, 0.22, 0.22, 0xF4CDA5FF);
    oval(seen, x + 0.1 * side, y - 0.97, 0.04, 0.05, INK);
    if (is_busy_with(native, hero->entity, "chop")) {
        double swing = 1.5 * (1 - tl_native_progress(native, hero->entity));
        for (int bit = 2; bit <= 7; bit++) {
            double size = bit < 7 ? 0.1 : 0.24;
            box(seen, x + 0.1 * bit * side * SDL_cos(swing), y - 0.5 - 0.1 * bit * SDL_sin(swing),
                size, size, bit < 7 ? WOOD : 0xC9CED4FF);
        }
    }
    tl_value name = field(native, hero->entity, "name");
    if (name.tag == TL_VALUE_TEXT) {
        write_text(seen, seen->left + x * METRE - 2.0 * DOT * name.count,
                   seen->top + (y - 1.65) * METRE, name.text, INK);
    }
}

static void draw_figure(const view *seen, tl_native *native, const figure *drawn) {
    tl_value kind = tl_text(tl_native_kind(native, drawn->entity));
    double x = drawn->pose.x;
    double y = drawn->pose.y;
    oval(seen, x, y, is(kind, "tree") ? 0.6 : 0.35, 0.16, 0x00000028);
    if (is(kind, "tree")) {
        draw_tree(seen, native, drawn->entity, x, y);
    } else if (is(kind, "hero")) {
        draw_hero(seen, native, drawn);
    } else if (is(kind, "animal")) {
        bool sheep = is(field(native, drawn->entity, "species"), "sheep");
        double size = sheep ? 0.42 : 0.22;
        double side = side_of(drawn);
        oval(seen, x, y - 0.8 * size, size, 0.75 * size, sheep ? PAPER : 0xB08D68FF);
        oval(seen, x + side * size, y - 1.2 * size, 0.14, 0.14, sheep ? 0x4A4440FF : 0xC4A37EFF);
    } else if (is(kind, "campfire")) {
        double flame = 0.36 + 0.05 * SDL_sin(tl_native_draw_tick(native));
        box(seen, x, y - 0.05, 0.8, 0.16, WOOD);
        oval(seen, x, y - flame, 0.26, flame, 0xF07F2EFF);
        oval(seen, x, y - 0.24, 0.13, 0.18, 0xFFD95AFF);
    } else if (is(kind, "chest")) {
        box(seen, x, y - 0.28, 0.85, 0.56, 0x9A6635FF);
        box(seen, x, y - 0.36, 0.85, 0.07, 0xF0C850FF);
    } else if (is(kind, "door") || is(kind, "gate")) {
        box(seen, x, y - 0.15, 1, 0.7, 0x8C8C84FF);
        box(seen, x, y - 0.15, 0.76, 0.48, WOOD);
    }
}

static int compare_depth(const void *a, const void *b) {
    double gap = ((const figure *)a)->pose.y - ((const figure *)b)->pose.y;
    return (gap > 0) - (gap < 0);
}

// ---- The picture

void draw_world(view *seen, tl_native *native) {
    const tl_client *client = tl_native_client(native);
    tl_pose centre;
    tl_native_pose(native, tl_client_avatar(client), &centre);
    seen->left = SDL_round(WIDTH / 2.0 - centre.x * METRE);
    seen->top = SDL_round(HEIGHT / 2.0 - centre.y * METRE);

    fill(seen, 0, 0, WIDTH, HEIGHT, 0x4AA3CFFF);
    oval(seen, 0, 0, ISLAND + 1, ISLAND + 1, 0xEEDCA4FF);
    oval(seen, 0, 0, ISLAND - 1.5, ISLAND - 1.5, 0x86BF5CFF);
    for (int tuft = 0; tuft < 1500; tuft++) { // on a sunflower's spiral, which fills a disc evenly
        double reach = (ISLAND - 3) * SDL_sqrt(tuft / 1500.0);
        box(seen, reach * SDL_cos(2.4 * tuft), reach * SDL_sin(2.4 * tuft), 0.1, 0.13,
            tuft % 7 == 0 ? PAPER : 0x6FA84BFF);
    }
    oval(seen, 0, 0, 2.3, 1.55, 0xCDB884FF);

    static figure figures[MAX_FIGURES];
    size_t count = 0;
    for (tl_entity each = 0; count < MAX_FIGURES && (each = tl_client_next_entity(client, each));) {
        figures[count].entity = each;
        tl_native_pose(native, each, &figures[count++].pose);
    }
    SDL_qsort(figures, count, sizeof *figures, compare_depth);
    for (size_t i = 0; i < count; i++) {
        draw_figure(seen, native, &figures[i]);
    }
}

const char *state_name(tl_native_state state) {
    static const char *const names[] = {"waiting", "needs a token", "connecting", "connected",
                                        "ended"};
    return names[state];
}

void draw_status(const view *seen, tl_native *native, tl_native_state state, const char *hint) {
    if (state != TL_NATIVE_CONNECTED) {
        fill(seen, 0, 0, WIDTH, HEIGHT, 0x20242880);
    }
    label(seen, 12, 12, state_name(state), state == TL_NATIVE_CONNECTED ? 0x2F6B3AFF : 0xB5482FFF);
    label(seen, 12, 40, tl_native_reason(native), INK);
    label(seen, 12, HEIGHT - 62, hint, INK);

    tl_value bag = field(native, tl_client_avatar(tl_native_client(native)), "bag");
    tl_value wood;
    tl_value apples;
    tl_value_named(&bag, "wood", &wood);
    tl_value_named(&bag, "apple", &apples);
    char text[64];
    snprintf(text, sizeof text, "wood %.0f   apples %.0f", wood.number, apples.number);
    label(seen, 12, HEIGHT - 34, text, WOOD);
}
