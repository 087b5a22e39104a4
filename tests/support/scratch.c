#include "support/scratch.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

int scratch_enter(void **state) {
    // In memory where that can be had, since these tests sync thousands of times.
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/tellus-XXXXXX",
             access("/dev/shm", W_OK) == 0 ? "/dev/shm" : "/tmp");
    *state = mkdtemp(path) != NULL ? strdup(path) : NULL;
    return *state != NULL && chmod(path, 0755) == 0 ? chdir(path) : -1;
}

int scratch_leave(void **state) {
    remove_tree(*state);
    free(*state);
    return chdir(TELLUS_SOURCE_DIR);
}

static int remove_one(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts;
    (void)kind;
    (void)place;
    return remove(path);
}

void remove_tree(const char *path) {
    nftw(path, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

static const char *next_name(DIR *listing) {
    const struct dirent *entry = readdir(listing);
    while (entry != NULL && entry->d_name[0] == '.') {
        entry = readdir(listing);
    }
    return entry != NULL ? entry->d_name : NULL;
}

folder_image image_take(const char *folder) {
    folder_image image = {0};
    DIR *listing = opendir(folder);
    require(listing != NULL, "cannot list %s", folder);
    for (const char *name; (name = next_name(listing)) != NULL;) {
        require(image.count < TL_COUNT_OF(image.files), "%s has too many files", folder);
        file_image *taken = &image.files[image.count++];
        snprintf(taken->name, sizeof taken->name, "%.31s", name);
        int file = openat(dirfd(listing), name, O_RDONLY);
        struct stat facts;
        require(file >= 0 && fstat(file, &facts) == 0, "cannot open %s", name);
        taken->size = (size_t)facts.st_size;
        taken->data = malloc(taken->size + 1);
        assert_int_equal(read(file, taken->data, taken->size), taken->size);
        close(file);
    }
    closedir(listing);
    return image;
}

void image_free(folder_image *image) {
    for (size_t i = 0; i < image->count; i++) {
        free(image->files[i].data);
    }
    image->count = 0;
}

file_image *image_file(folder_image *image, const char *name) {
    for (size_t i = 0; i < image->count; i++) {
        if (strcmp(image->files[i].name, name) == 0) {
            return &image->files[i];
        }
    }
    return NULL;
}

void image_put(const folder_image *image, const char *folder) {
    remove_tree(folder);
    assert_int_equal(mkdir(folder, 0700), 0);
    for (size_t i = 0; i < image->count; i++) {
        const file_image *put = &image->files[i];
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", folder, put->name);
        int file = open(path, O_WRONLY | O_CREAT, 0600);
        require(file >= 0, "cannot make %s", path);
        assert_int_equal(write(file, put->data, put->size), put->size);
        close(file);
    }
}

void assert_untouched(folder_image *image, const char *folder) {
    folder_image now = image_take(folder);
    for (size_t i = 0; i < now.count; i++) {
        const file_image *is = &now.files[i];
        const file_image *was = image_file(image, is->name);
        require(was != NULL, "%s was made", is->name);
        require(was->size == is->size && memcmp(was->data, is->data, is->size) == 0,
                "%s was changed", is->name);
    }
    require(now.count == image->count, "a file was removed");
    image_free(&now);
}

uint64_t folder_size(const char *folder) {
    DIR *listing = opendir(folder);
    require(listing != NULL, "cannot list %s", folder);
    uint64_t size = 0;
    for (const char *name; (name = next_name(listing)) != NULL;) {
        struct stat facts;
        assert_int_equal(fstatat(dirfd(listing), name, &facts, 0), 0);
        size += (uint64_t)facts.st_size;
    }
    closedir(listing);
    return size;
}

void run_apart(void (*body)(void)) {
    fflush(NULL);
    pid_t child = fork();
    require(child >= 0, "cannot fork");
    if (child == 0) {
        setenv("CMOCKA_TEST_ABORT", "1", 1); // or it would go on to run the other tests
        body();
        _exit(0);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    require(WIFEXITED(status) && WEXITSTATUS(status) == 0, "the child process failed");
}
