// The subcommands. Each takes the arguments after its own name, and returns the exit status.
#ifndef TL_CLI_COMMANDS_H
#define TL_CLI_COMMANDS_H

enum {
    TL_EXIT_OK = 0,
    TL_EXIT_FAILURE = 1,
    TL_EXIT_USAGE = 2,
};

int tl_cli_new(int argc, char **argv);
int tl_cli_serve(int argc, char **argv);
int tl_cli_token(int argc, char **argv);
int tl_cli_run(int argc, char **argv);
int tl_cli_backup(int argc, char **argv);
int tl_cli_restore(int argc, char **argv);
int tl_cli_import(int argc, char **argv);
int tl_cli_export(int argc, char **argv);
int tl_cli_replay(int argc, char **argv);
int tl_cli_check(int argc, char **argv);
int tl_cli_test(int argc, char **argv);
int tl_cli_types(int argc, char **argv);
int tl_cli_bots(int argc, char **argv);
int tl_cli_map(int argc, char **argv);
int tl_cli_rate(int argc, char **argv);
int tl_cli_bench(int argc, char **argv);

#endif
