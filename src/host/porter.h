// The thread that serves a host's port: HTTP, WebSocket, TLS, UDP, tokens and simulated links. It
// knows no world, and shares only mail with the other threads.
#ifndef TL_HOST_PORTER_H
#define TL_HOST_PORTER_H

#include "host/host.h"

typedef struct tl_porter tl_porter;

// Copies what it needs of the options. It logs to the site's stream, on a ration of its own. The
// realm's mail must outlive it.
tl_porter *tl_porter_create(const tl_host_options *options, tl_mail *realm, tl_error *error);

// Breaks whatever connections are left. It must not be running.
void tl_porter_destroy(tl_porter *porter);

// After success, tl_porter_stop is owed.
tl_status tl_porter_start(tl_porter *porter, tl_error *error);

// Closes the realm's outbox, and waits until what was in it has been sent and every client told
// goodbye.
void tl_porter_stop(tl_porter *porter);

// For the writer of an outbox: posts it, and wakes the porter for it. The mail must then last until
// the porter has forgotten it.
void tl_porter_ring(tl_porter *porter, tl_mail *mail);

#endif
