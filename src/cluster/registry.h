// host/registry.h, after what it needs.
#include <tellus/scene.h>

#include "host/registry.h"
