// The thread that serves a host's port: HTTP, WebSocket, TLS, UDP, tokens and simulated links. It
// knows no world, and shares only the mail with the scene. These functions are for the scene's
// thread.
#ifndef TL_HOST_PORTER_H
#define TL_HOST_PORTER_H

#include "host/host.h"

typedef struct tl_porter tl_porter;

// Copies what it needs of the options. It logs to the site's stream, on a ration of its own. The
// mail must outlive it.
tl_porter *tl_porter_create(const tl_host_options *options, tl_mail *mail, tl_error *error);

// Breaks whatever connections are left. It must not be running.
void tl_porter_destroy(tl_porter *porter);

// After success, tl_porter_stop is owed.
tl_status tl_porter_start(tl_porter *porter, tl_error *error);

// Closes the outbox, and waits until what was in it has been sent and every client told goodbye.
void tl_porter_stop(tl_porter *porter);

// Posts what has been written to the outbox, and wakes the porter for it.
void tl_porter_ring(tl_porter *porter);

#endif
