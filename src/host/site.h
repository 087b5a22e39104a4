// The routes: what an HTTP request is answered with.
#ifndef TL_HOST_SITE_H
#define TL_HOST_SITE_H

#include "host/doors.h"
#include "host/guests.h"
#include "host/log.h"
#include "host/neighbour.h"

typedef struct tl_site {
    const char *public_folder; // the game's, at /
    const char *web_folder;    // the browser client's, at /tellus/
    tl_log *log;
    tl_told_folder for_bots;
    tl_guests *guests;   // NULL if there are to be none
    const char *origins; // of other sites whose pages may play; see origin.h

    // Whether an origin is that of another server of the same game. It may be NULL.
    bool (*is_fellow)(void *fellows, const char *origin);
    void *fellows;

    tl_doors doors;
    const char *unready; // a line that says why players should not be sent here; or NULL
    bool shares_scripts; // so pages need the larger client

    // Answer only to "localhost" and "127.0.0.1". Another site could point its own name at
    // loopback, and its pages would then pass for ours.
    bool localhost_only;
} tl_site;

// Whether the answer must wait for the body, which is then of a bounded size.
bool tl_site_needs_body(const tl_site *site, const tl_request *request);

bool tl_site_allows_origin(const tl_site *site, const tl_request *request);

// Gives the response; or else an order, for the scene to answer.
tl_response tl_site_answer(const tl_site *site, const tl_request *request, tl_order *order);

#endif
