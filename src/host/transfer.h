// One HTTP request in libcurl's hands: from a message of a world's to the message of its reply.
#ifndef TL_HOST_TRANSFER_H
#define TL_HOST_TRANSFER_H

#include "host/directions.h"
#include "wire/bits.h"

#include <tellus/outside.h>

#include <curl/curl.h>

// Begin with all zero, and keep it in place.
typedef struct tl_transfer {
    CURL *easy;
    struct curl_slist *sent_headers;
    tl_writer head; // of the reply, as its message has it
    tl_writer body;
    size_t head_seen;   // bytes, with those of interim replies
    const char *excess; // what the reply had too much of, or NULL
    char trouble[CURL_ERROR_SIZE];
} tl_transfer;

// Makes `easy` ready to be added to a multi handle. Even after a failure, tl_transfer_free is owed.
tl_status tl_transfer_prepare(tl_transfer *transfer, const tl_directions *directions,
                              const char *host, tl_bytes message, long milliseconds,
                              tl_error *error);

// The message is `head` and then `body`, which last as long as the transfer.
tl_fate tl_transfer_conclude(tl_transfer *transfer, CURLcode code, tl_bytes *head, tl_bytes *body);

void tl_transfer_free(tl_transfer *transfer);

#endif
