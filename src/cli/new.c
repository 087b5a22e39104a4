// tellus new: writes a small game into a new or empty folder.
#include "base/numbers.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/embedded.h"
#include "cli/options.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_FOLDER = PATH_MAX - 64 // bytes, which leaves room for the name of any file
};

static tl_status check_empty(const char *folder, tl_error *error) {
    DIR *listing = opendir(folder);
    if (listing == NULL) {
        return errno == ENOENT
                   ? TL_OK
                   : TL_FAIL(error, TL_SYSTEM, "cannot use %s: %s", folder, strerror(errno));
    }
    tl_status status = TL_OK;
    for (const struct dirent *entry = readdir(listing); entry != NULL; entry = readdir(listing)) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0) {
            status = TL_FAIL(error, TL_REFUSED, "%s is not empty (it has %s): name a new folder",
                             folder, entry->d_name);
            break;
        }
    }
    closedir(listing);
    return status;
}

// Makes each folder on the way to a file.
static tl_status make_folders(char *path, tl_error *error) {
    for (char *slash = strchr(path + 1, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(path, 0777) != 0 && errno != EEXIST) {
            return TL_FAIL(error, TL_SYSTEM, "cannot make %s: %s", path, strerror(errno));
        }
        *slash = '/';
    }
    return TL_OK;
}

// It never replaces a file, and leaves none if it fails.
static tl_status write_file(const char *folder, const tl_embedded_file *file, tl_error *error) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, file->name);
    TL_TRY(make_folders(path, error));
    FILE *stream = fopen(path, "wbx");
    if (stream == NULL) {
        return TL_FAIL(error, TL_SYSTEM, "cannot make %s: %s", path, strerror(errno));
    }
    bool written = fwrite(file->content.data, 1, file->content.size, stream) == file->content.size;
    if (fclose(stream) != 0 || !written) {
        tl_error_set(error, TL_SYSTEM, "cannot write %s: %s", path, strerror(errno));
        (void)unlink(path);
        return TL_SYSTEM;
    }
    return TL_OK;
}

// Empties the folder again, so that a second try is not refused.
static void take_back(const char *folder, size_t written) {
    for (size_t i = 0; i <= written; i++) {
        const char *name = tl_starter_files[i].name;
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", folder, name);
        if (i < written) {
            (void)unlink(path);
        }
        if (strchr(name, '/') != NULL) {
            snprintf(path, sizeof path, "%s/%.*s", folder, (int)strcspn(name, "/"), name);
            (void)rmdir(path); // which works once its last file has gone
        }
    }
}

static tl_status write_game(const char *folder, tl_error *error) {
    if (strlen(folder) > MAX_FOLDER) {
        return TL_FAIL(error, TL_FULL, "the path is longer than %d bytes", MAX_FOLDER);
    }
    TL_TRY(check_empty(folder, error));
    for (size_t i = 0; i < tl_starter_file_count; i++) {
        if (write_file(folder, &tl_starter_files[i], error) != TL_OK) {
            take_back(folder, i);
            return TL_SYSTEM;
        }
    }
    return TL_OK;
}

// Prints a path so that it can be pasted into a shell.
static void print_path(const char *path) {
    char text[PATH_MAX];
    snprintf(text, sizeof text, "%s%s", path[0] == '-' ? "./" : "", path);
    tl_text_make_printable(text);
    if (strpbrk(text, " !\"#$&'()*;<=>?[\\]^`{|}~") == NULL) {
        printf("%s", text);
        return;
    }
    printf("'");
    for (const char *at = text; *at != '\0'; at++) {
        if (*at == '\'') {
            printf("'\\''");
        } else {
            printf("%c", *at);
        }
    }
    printf("'");
}

// With the program as it was called, for it need not be on the PATH.
static void suggest(const char *purpose, const char *command, const char *folder) {
    printf("\n%s:\n  ", purpose);
    print_path(program_invocation_name);
    printf(" %s ", command);
    print_path(folder);
    printf("\n");
}

int tl_cli_new(int argc, char **argv) {
    const char *folder = "";
    const tl_option options[] = {{"DIR", NULL, "A new or empty folder", .text = &folder}};
    const tl_usage usage = {
        .command = "new",
        .summary = "Starts a game: writes a small one, with a page and tests, into a folder.",
        .example = "tellus new my-game",
        .options = options,
        .option_count = TL_COUNT_OF(options),
    };
    int status = TL_EXIT_OK;
    if (!tl_options_parse(&usage, argc, argv, &status)) {
        return status;
    }
    tl_error error;
    if (write_game(folder, &error) != TL_OK) {
        return tl_command_failure(&usage, "%s", error.message);
    }
    printf("Made a game. Its rules are in main.lua, and its page is in public/.\n");
    suggest("To play it, run this and open the address that it prints", "serve", folder);
    suggest("To test it", "test", folder);
    return TL_EXIT_OK;
}
