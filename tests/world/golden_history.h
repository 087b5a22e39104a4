// A history that must have one hash on every platform, or no prediction would match.
#ifndef TESTS_WORLD_GOLDEN_HISTORY_H
#define TESTS_WORLD_GOLDEN_HISTORY_H

#include <tellus/animation.h>

#include <stdio.h>

#define GOLDEN_HISTORY_HASH UINT64_C(0xDAF658E1FCCA68E8)

// Walks in all directions, most of them interrupted. Gives 0 if any call fails.
static inline uint64_t golden_history_hash(void) {
    const tl_animation *queue = tl_animation_blank();
    char text[96] = "bp=hero plane=cellar xyz=8,0,2.5 open=true tool:'axe'";
    double elapsed = 0;
    for (int i = 0; i <= 500 && queue != NULL; i++) {
        tl_step update;
        const tl_animation *old = queue;
        bool parsed = tl_step_parse(&update, text, NULL) == TL_OK;
        queue = parsed ? tl_animation_animate(old, &update, elapsed, NULL, NULL) : NULL;
        tl_animation_release(old);
        snprintf(text, sizeof text, "action:walk xyz=%d.%d,%d,0 facing=auto duration:3",
                 i * 37 % 101, i, i * 53 % 89 - 44);
        elapsed = i % 5 * 0.9;
    }
    uint64_t hash = queue != NULL ? tl_animation_hash(queue, 0) : 0;
    tl_animation_release(queue);
    return hash;
}

#endif
