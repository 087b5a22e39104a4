// A real nats-server of the test's own, on a free port of loopback. It keeps its streams in the
// working folder, and does not outlive the test.
#ifndef TESTS_NATS_H
#define TESTS_NATS_H

#include <sys/types.h>

typedef struct nats_server {
    pid_t process;
    int port;
    char url[40];
} nats_server;

// All zero starts a new one. One that was killed comes back with its port and its streams.
void nats_start(nats_server *server);
void nats_kill(nats_server *server);

#endif
