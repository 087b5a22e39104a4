// The program: finds the subcommand, and sees that its output arrived.
#include "base/guess.h"
#include "base/numbers.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/options.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const struct {
    const char *name;
    const char *summary;
    int (*run)(int argc, char **argv);
} commands[] = {
    {"new", "Start a game, in a new folder", tl_cli_new},
    {"serve", "Run a game, and serve it to players", tl_cli_serve},
    {"token", "Issue a token that lets a player in", tl_cli_token},
    {"run", "Play a game at full speed, with no sockets", tl_cli_run},
    {"backup", "Copy a saved world, even while it runs", tl_cli_backup},
    {"restore", "Take a saved world back to a tick, in a new folder", tl_cli_restore},
    {"import", "Copy a saved world into a cluster", tl_cli_import},
    {"export", "Copy a cluster's world into a folder", tl_cli_export},
    {"replay", "Run a saved world again, to verify it or look into it", tl_cli_replay},
    {"check", "Load a game, and try it for mistakes", tl_cli_check},
    {"test", "Run a game's own tests", tl_cli_test},
    {"types", "Print a game's types, in TypeScript", tl_cli_types},
    {"bots", "Play a running game with many real clients", tl_cli_bots},
    {"map", "Describe a Tiled map", tl_cli_map},
    {"rate", "Run a blueprint, and report its items a second", tl_cli_rate},
    {"bench", "Measure what replication and commands cost", tl_cli_bench},
};

static void print_help(void) {
    printf("Usage: tellus COMMAND [OPTIONS]\n\n"
           "An authoritative server for shared game worlds.\n\n");
    for (size_t i = 0; i < TL_COUNT_OF(commands); i++) {
        printf("  %-12s%s\n", commands[i].name, commands[i].summary);
    }
    printf("\n  --help      Show this, or after a command, its options; so does help COMMAND\n"
           "  --version   Show the version\n"
           "\nExample:\n  tellus new my-game\n  tellus serve my-game\n");
}

static int refuse(char *word) {
    tl_option_cut_value(word);
    tl_text_make_printable(word);
    tl_word_guess guess = tl_guess_begin(word);
    for (size_t i = 0; i < TL_COUNT_OF(commands); i++) {
        tl_guess_offer(&guess, commands[i].name);
    }
    tl_guess_offer(&guess, word[0] == '-' ? "--help" : "help");
    tl_guess_offer(&guess, "--version");
    fprintf(stderr, "tellus: unknown %s '%s'", word[0] == '-' ? "option" : "command", word);
    if (guess.best != NULL) {
        fprintf(stderr, "; did you mean '%s'?", guess.best);
    }
    fprintf(stderr, " (see tellus --help)\n");
    return TL_EXIT_USAGE;
}

static int run_command(char *name, int argc, char **argv) {
    for (size_t i = 0; i < TL_COUNT_OF(commands); i++) {
        if (strcmp(name, commands[i].name) == 0) {
            return commands[i].run(argc, argv);
        }
    }
    return refuse(name);
}

static bool is_help(const char *word) {
    return strcmp(word, "help") == 0 || strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static int dispatch(int argc, char **argv) {
    if (argc < 2) {
        fprintf(stderr, "tellus: a command is missing (see tellus --help)\n");
        return TL_EXIT_USAGE;
    }
    if (is_help(argv[1]) && argc > 2 && !is_help(argv[2])) {
        char help[] = "--help";
        return run_command(argv[2], 1, (char *[]){help});
    }
    if (is_help(argv[1])) {
        print_help();
        return TL_EXIT_OK;
    }
    if (strcmp(argv[1], "--version") == 0) {
        printf("tellus %s\n", TL_VERSION);
        return TL_EXIT_OK;
    }
    return run_command(argv[1], argc - 2, argv + 2);
}

// A standard stream that was closed would hand its number to the first socket. Its stand-in can
// only be read, so writing to it still fails.
static void fill_closed_streams(void) {
    int file = -1;
    do {
        file = open("/dev/null", O_RDONLY);
    } while (file >= 0 && file <= STDERR_FILENO);
    if (file >= 0) {
        close(file);
    }
}

int main(int argc, char **argv) {
    fill_closed_streams();
    signal(SIGXFSZ,
           SIG_IGN); // so that a limit on the size of files fails a write, as a full disk does
    int status = dispatch(argc, argv);
    errno = 0;
    bool written = fflush(stdout) == 0 && !ferror(stdout);
    if (!written && status == TL_EXIT_OK) {
        fprintf(stderr, "tellus: cannot write to standard output: %s\n",
                strerror(errno != 0 ? errno : EIO));
        return TL_EXIT_FAILURE;
    }
    return status;
}
