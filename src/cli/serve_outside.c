#include "cli/serve_outside.h"

#include "cli/commands.h"

#include <string.h>

int tl_outside_choices_take(const tl_outside_choices *choices, const tl_usage *usage,
                            tl_host_options *host) {
    host->directions = (tl_directions){
        .urls = {choices->urls.items, choices->urls.count},
        .headers = {choices->headers.items, choices->headers.count},
        .authorities = choices->authorities,
    };
    tl_error error;
    if (tl_directions_check_urls(host->directions.urls, &error) != TL_OK) {
        return tl_usage_error(usage, "--request-url: %s", error.message);
    }
    if (tl_directions_check_headers(host->directions.headers, &error) != TL_OK) {
        return tl_usage_error(usage, "--request-header: %s", error.message);
    }
    if (choices->authorities != NULL &&
        tl_directions_check_authorities(choices->authorities, &error) != TL_OK) {
        return tl_usage_error(usage, "--request-ca: %s", error.message);
    }
    return TL_EXIT_OK;
}

static tl_status check_names(const char *option, const tl_texts *settings, tl_game *game,
                             tl_error *error) {
    for (size_t i = 0; i < settings->count; i++) {
        char name[TL_MAX_NAME + 1];
        const char *setting = settings->items[i];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(setting, "="), setting);
        if (tl_game_check_host(game, name, error) != TL_OK) {
            tl_error_prefix(error, "%s", option);
            return error->status;
        }
    }
    return TL_OK;
}

tl_status tl_outside_choices_check(const tl_outside_choices *choices, tl_game *game,
                                   tl_error *error) {
    TL_TRY(check_names("--request-url", &choices->urls, game, error));
    return check_names("--request-header", &choices->headers, game, error);
}
