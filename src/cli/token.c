// tellus token: issues a connect token, as a game's backend would.
#include "base/numbers.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "host/key.h"

#include <sodium.h>
#include <stdio.h>
#include <time.h>

static void print_token(const tl_token *token, bool binary) {
    if (binary) {
        (void)fwrite(token->bytes, 1, sizeof token->bytes, stdout); // main checks the stream
        return;
    }
    char text[sodium_base64_ENCODED_LEN(TL_TOKEN_SIZE, sodium_base64_VARIANT_ORIGINAL)];
    puts(sodium_bin2base64(text, sizeof text, token->bytes, sizeof token->bytes,
                           sodium_base64_VARIANT_ORIGINAL));
}

int tl_cli_token(int argc, char **argv) {
    tl_token_options asked = {.now = (uint64_t)time(NULL)};
    const char *path = NULL;
    uint64_t lifetime = 0;
    uint64_t timeout = 0;
    bool binary = false;
    const tl_option options[] = {
        {"--token-key", "FILE", "The key that the server has", true, .text = &path},
        {"--account", "ID", "The player's lasting id, from 1 to 2^63 - 1", true,
         .whole = &asked.account},
        {"--name", "NAME", "The player's name", true, .text = &asked.name},
        {"--address", "LIST", "The server's numeric addresses, with ports", true,
         .text = &asked.addresses},
        {"--lifetime", "S", "Seconds in which to connect (30)", .whole = &lifetime, .min = 1,
         .max = TL_MAX_TOKEN_LIFETIME},
        {"--timeout", "S", "Seconds of silence that end a connection over UDP (10)",
         .whole = &timeout, .min = 1, .max = TL_MAX_TOKEN_LIFETIME},
        {"--binary", NULL, "Write the 2,048 bytes themselves, not base64", .flag = &binary},
    };
    const tl_usage usage = {
        .command = "token",
        .summary = "Prints a token that lets one player make one connection.",
        .example =
            "tellus new my-game\n"
            "tellus serve my-game --token-key game.key  # in another terminal\n"
            "tellus token --token-key game.key --account 42 --name Ann --address 127.0.0.1:7777",
        .options = options,
        .option_count = TL_COUNT_OF(options),
    };
    int status = TL_EXIT_OK;
    if (!tl_options_parse(&usage, argc, argv, &status)) {
        return status;
    }
    asked.lifetime = (uint32_t)lifetime;
    asked.timeout = (uint32_t)timeout;

    tl_key key;
    tl_token token;
    tl_error error;
    if (tl_key_read(&key, path, &error) != TL_OK) {
        const char *hint =
            error.status == TL_NOT_FOUND ? "; tellus serve --token-key makes it" : "";
        return tl_command_failure(&usage, "%s%s", error.message, hint);
    }
    if (tl_token_issue(&key, &asked, &token, &error) != TL_OK) {
        return error.status == TL_SYSTEM ? tl_command_failure(&usage, "%s", error.message)
                                         : tl_usage_error(&usage, "%s", error.message);
    }
    print_token(&token, binary);
    return TL_EXIT_OK;
}
