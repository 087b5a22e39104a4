#ifndef TL_NATIVE_LISTING_H
#define TL_NATIVE_LISTING_H

#include "base/memory.h"

#include <tellus/native.h>

typedef TL_ARRAY(tl_listed_scene) tl_listed_scenes;

// Takes the scenes from all that a server sent. The list starts empty, and is the caller's to free.
tl_status tl_listing_read(const char *text, tl_listed_scenes *scenes, tl_error *error);

#endif
