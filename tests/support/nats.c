#include "support/nats.h"

#include "support/check.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static void become_nats(char *port) {
    char *arguments[] = {"nats-server",      "--jetstream",    "--addr=127.0.0.1",   "--port", port,
                         "--store_dir=nats", "--log=nats.log", "--ports_file_dir=.", NULL};
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    execv(TELLUS_SOURCE_DIR "/fetched/bin/nats-server", arguments);
    execvp("nats-server", arguments);
    execv("/usr/sbin/nats-server", arguments);
    _exit(127);
}

// It writes this file once it is listening.
static int read_port(pid_t process) {
    char text[256] = "";
    snprintf(text, sizeof text, "nats-server_%d.ports", (int)process);
    FILE *file = fopen(text, "r");
    if (file == NULL) {
        return 0;
    }
    bool is_whole = fgets(text, sizeof text, file) != NULL && strchr(text, '}') != NULL;
    assert_int_equal(fclose(file), 0);
    return is_whole ? (int)strtol(strrchr(text, ':') + 1, NULL, 10) : 0;
}

void nats_start(nats_server *server) {
    char port[16];
    snprintf(port, sizeof port, "%d", server->port != 0 ? server->port : -1);
    server->process = fork();
    if (server->process == 0) {
        become_nats(port);
    }
    require(server->process > 0, "cannot fork");
    while ((server->port = read_port(server->process)) == 0) {
        require(waitpid(server->process, NULL, WNOHANG) == 0,
                "nats-server did not start; `sh scripts/setup.sh test` fetches it");
        usleep(5000);
    }
    snprintf(server->url, sizeof server->url, "nats://127.0.0.1:%d", server->port);
}

void nats_kill(nats_server *server) {
    assert_int_equal(kill(server->process, SIGKILL), 0);
    assert_int_equal(waitpid(server->process, NULL, 0), server->process);
}
