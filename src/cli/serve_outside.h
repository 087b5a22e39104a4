// The options of tellus serve that concern the hosts to which a game makes requests.
#ifndef TL_CLI_SERVE_OUTSIDE_H
#define TL_CLI_SERVE_OUTSIDE_H

#include "cli/options.h"
#include "host/host.h"

typedef struct tl_outside_choices {
    tl_texts urls;
    tl_texts headers;
    const char *authorities;
} tl_outside_choices;

// clang-format off
#define TL_OUTSIDE_OPTIONS(choices)                                                          \
    {"--request-url", "HOST=URL", "Send the game's requests for that host here instead",     \
     .texts = &(choices).urls, .secret = true},                                              \
    {"--request-header", "HOST=H", "Add a header to them: 'shop=X-Key: KEY'",             \
     .texts = &(choices).headers, .secret = true},                                           \
    {"--request-ca", "FILE", "Trust these certificates for them, and not the system's",      \
     .text = &(choices).authorities}
// clang-format on

// Returns an exit status. The options then point into the choices.
int tl_outside_choices_take(const tl_outside_choices *choices, const tl_usage *usage,
                            tl_host_options *host);

// A name that is misspelt would send a staging server's requests to the real host.
tl_status tl_outside_choices_check(const tl_outside_choices *choices, tl_game *game,
                                   tl_error *error);

#endif
