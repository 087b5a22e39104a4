// Options from TELLUS_ variables. Others use that prefix too, so not every stranger is a mistake.
#include "base/numbers.h"
#include "cli/commands.h"
#include "cli/options_parts.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const tl_provenance from = {.source = TL_FROM_ENVIRONMENT};

static bool begins_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

// For a service named tellus, or tellus-anything, Kubernetes gives each pod TELLUS_SERVICE_HOST,
// TELLUS_PORT=tcp://10.0.0.1:7777, TELLUS_PORT_7777_TCP_ADDR and the like. So do Docker's links.
static bool describes_a_service(const char *name, const char *value) {
    if (strstr(name, "_SERVICE_HOST") != NULL || strstr(name, "_SERVICE_PORT") != NULL) {
        return true;
    }
    for (const char *port = strstr(name, "_PORT"); port != NULL; port = strstr(port + 1, "_PORT")) {
        const char *rest = port + strlen("_PORT");
        bool numbered = rest[0] == '_' && rest[1] >= '0' && rest[1] <= '9';
        bool link = begins_with(value, "tcp://") || begins_with(value, "udp://") ||
                    begins_with(value, "sctp://");
        if (numbered || (rest[0] == '\0' && link)) {
            return true;
        }
    }
    return false;
}

static bool is_read_elsewhere(const char *name) {
    static const char *const names[] = {"TELLUS_CHROMIUM", "TELLUS_LUA_SOURCE",
                                        "TELLUS_PROGRESS_DELAY", "TELLUS_SEEDS", "TELLUS_WEB_OUT"};
    for (size_t i = 0; i < TL_COUNT_OF(names); i++) {
        if (strcmp(name, names[i]) == 0) {
            return true;
        }
    }
    return false;
}

// A slip in TELLUS_DATA would lose a world, so a near miss stops the program.
static int take_stranger(const tl_usage *usage, const char *name, const char *entry) {
    if (tl_option_guess(usage, name, from.source) != NULL) {
        return tl_option_unknown(usage, name, from);
    }
    tl_texts *ignored = &usage->sources->ignored;
    if (ignored->count < TL_MAX_REPEATS) {
        ignored->items[ignored->count++] = entry;
    }
    return TL_EXIT_OK;
}

// An empty variable counts as none, since that is what a template makes of one that is not set.
static int take_variable(const tl_usage *usage, const char *entry) {
    size_t size = strcspn(entry, "=");
    const char *value = entry + size + (entry[size] == '=');
    char name[4 * TL_MAX_SPELLING];
    snprintf(name, sizeof name, "%.*s", (int)size, entry);
    if (value[0] == '\0' || describes_a_service(name, value) || is_read_elsewhere(name)) {
        return TL_EXIT_OK;
    }
    const tl_option *option = tl_option_find(usage, name, from.source);
    if (option == NULL) {
        return take_stranger(usage, name, entry);
    }
    bool beaten = usage->sources->of[option - usage->options].source > from.source;
    return beaten ? TL_EXIT_OK : tl_option_store(usage, option, value, from);
}

int tl_options_read_environment(const tl_usage *usage) {
    int status = TL_EXIT_OK;
    for (char **entry = environ; *entry != NULL && status == TL_EXIT_OK; entry++) {
        if (begins_with(*entry, TL_VARIABLE_PREFIX)) {
            status = take_variable(usage, *entry);
        }
    }
    return status;
}
