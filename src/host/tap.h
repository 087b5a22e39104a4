// A tap: the packets of one frame to one player, with every bit accounted for, as JSON. It changes
// nothing that anyone is sent. Call these between ticks, on the thread that ticks.
//
//   {"tick": "123", "player": "4", "packets": [{"hex": "52...", "spans": [SPAN...]}...],
//    "packets_left_out": 0}
//
//   SPAN   {"start": 40, "bits": 7, "label": "hero.hp", "value": "87", "entity": "17",
//           "category": "fields", "spans": [SPAN...]}
//
// Bit i of a packet is bit i % 8 of byte i / 8, counting from the least significant. Starts count
// from the packet's. Spans are in order, none is empty, and they tile their parent or packet.
// A span may lack "value" and "entity", and has either "spans" or a "category": headers,
// acknowledgements, messages, addressing, motion, fields, animation, checks or padding; or
// unexplained, which is a fault in the tap. All text is UTF-8, and is cut short at 255 bytes.
//
// Packets are whole. Those after the first 64 KiB, or 20,000 spans, are left out.
#ifndef TL_HOST_TAP_H
#define TL_HOST_TAP_H

#include <jansson.h>
#include <tellus/server.h>

// Asks for the next frame that the player is sent. TL_NOT_FOUND if it has no connection. One at a
// time: it replaces an earlier request, unless it fails. If the player leaves, no frame comes.
tl_status tl_tap_request(tl_server *server, tl_player player, tl_error *error);

// After a tick: a new reference to the breakdown, once, if a frame was captured; or else NULL. When
// memory runs out the request stands.
json_t *tl_tap_take(tl_server *server);

void tl_tap_cancel(tl_server *server);

#endif
