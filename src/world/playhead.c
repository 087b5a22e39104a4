// The playhead. It keeps the queue in which it last moved, as its memory of what was played.
#include "world/animation.h"

static void move_to(tl_playhead *playhead, const tl_animation *queue, int age, tl_step *step) {
    tl_hashed_step entry = tl_animation_entry(queue, age);
    tl_step_load(step, entry.step, TL_ALL_PAIRS);
    tl_animation_retain(queue);
    tl_animation_release(playhead->queue);
    *playhead = (tl_playhead){entry.hash, queue};
}

tl_cue tl_playhead_next(tl_playhead *playhead, const tl_animation *queue, tl_step *step) {
    const tl_animation *played = playhead->queue;
    int age = played != NULL ? tl_animation_find(queue, playhead->reached) : -1;
    if (age == 0) {
        return TL_CUE_NONE;
    }
    if (age > 0) {
        move_to(playhead, queue, age - 1, step);
        return TL_CUE_PLAY;
    }
    if (played != NULL) {
        age = tl_animation_find_shared(played, tl_animation_find(played, playhead->reached), queue);
    }
    if (age >= 0) {
        move_to(playhead, played, age, step);
        return TL_CUE_REWIND;
    }
    move_to(playhead, queue, 0, step);
    return TL_CUE_SNAP;
}

void tl_playhead_reset(tl_playhead *playhead) {
    tl_animation_release(playhead->queue);
    *playhead = (tl_playhead){0};
}
