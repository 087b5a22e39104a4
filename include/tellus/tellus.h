// All of Tellus. Each header below also stands alone.
#ifndef TELLUS_TELLUS_H
#define TELLUS_TELLUS_H

#include <tellus/animation.h>
#include <tellus/client.h>
#include <tellus/data.h>
#include <tellus/delta.h>
#include <tellus/handler.h>
#include <tellus/items.h>
#include <tellus/meter.h>
#include <tellus/motion.h>
#include <tellus/native.h>
#include <tellus/netsim.h>
#include <tellus/outside.h>
#include <tellus/queue.h>
#include <tellus/rewind.h>
#include <tellus/scene.h>
#include <tellus/server.h>
#include <tellus/step.h>
#include <tellus/system.h>
#include <tellus/tiles.h>
#include <tellus/timer.h>
#include <tellus/token.h>
#include <tellus/told.h>
#include <tellus/world.h>

#endif
