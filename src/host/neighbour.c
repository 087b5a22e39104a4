#include "host/neighbour.h"

#include <arpa/inet.h>
#include <limits.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define FOUND "HTTP/1.1 200 "

enum {
    PATIENCE = 5, // seconds
    MAX_ANSWER = 1024,
};

static bool is_loopback(const tl_address *address) {
    tl_endpoint endpoint = tl_address_endpoint(address);
    return tl_endpoint_is_loopback(&endpoint);
}

bool tl_has_bot_script(const char *folder) {
    char path[PATH_MAX + sizeof TL_BOT_SCRIPT];
    snprintf(path, sizeof path, "%s/" TL_BOT_SCRIPT, folder);
    struct stat facts;
    return lstat(path, &facts) == 0;
}

static tl_told_folder keep_if_it_fits(const char *path) {
    tl_told_folder folder = {0};
    if (strlen(path) < sizeof folder.path) {
        memcpy(folder.path, path, strlen(path));
    }
    return folder;
}

tl_told_folder tl_folder_to_tell(const tl_address *bound, const char *game) {
    char path[PATH_MAX];
    return keep_if_it_fits(is_loopback(bound) && realpath(game, path) != NULL ? path : "");
}

// Returns a blocking socket, or -1.
static int connect_to(const tl_address *server) {
    char port[8];
    snprintf(port, sizeof port, "%u", server->port);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICHOST};
    struct addrinfo *place = NULL;
    if (getaddrinfo(server->host, port, &hints, &place) != 0) {
        return -1;
    }
    const struct timeval patience = {.tv_sec = PATIENCE};
    int descriptor = socket(place->ai_family, SOCK_STREAM, 0);
    if (descriptor >= 0 &&
        (setsockopt(descriptor, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) != 0 ||
         setsockopt(descriptor, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) != 0 ||
         connect(descriptor, place->ai_addr, place->ai_addrlen) != 0)) {
        close(descriptor);
        descriptor = -1;
    }
    freeaddrinfo(place);
    return descriptor;
}

// False unless the whole answer came, fitted, and was in time.
static bool exchange(int descriptor, char answer[MAX_ANSWER]) {
    static const char request[] =
        "GET " TL_BOTS_PATH " HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n";
    if (send(descriptor, request, strlen(request), MSG_NOSIGNAL) != (ssize_t)strlen(request)) {
        return false;
    }
    size_t size = 0;
    for (time_t start = time(NULL); size < MAX_ANSWER - 1 && time(NULL) - start <= PATIENCE;) {
        ssize_t got = recv(descriptor, answer + size, MAX_ANSWER - 1 - size, 0);
        if (got <= 0) {
            answer[size] = '\0';
            return got == 0;
        }
        size += (size_t)got;
    }
    return false;
}

tl_told_folder tl_ask_for_folder(const tl_address *server) {
    int descriptor = is_loopback(server) ? connect_to(server) : -1;
    if (descriptor < 0) {
        return (tl_told_folder){0};
    }
    char answer[MAX_ANSWER];
    bool found = exchange(descriptor, answer) && strncmp(answer, FOUND, strlen(FOUND)) == 0;
    close(descriptor);
    const char *gap = found ? strstr(answer, "\r\n\r\n") : NULL;
    return keep_if_it_fits(gap != NULL && gap[4] == '/' ? gap + 4 : "");
}
