// A temporary folder for a test to work in, and pictures of the files in a folder.
#ifndef TESTS_SCRATCH_H
#define TESTS_SCRATCH_H

#include "support/check.h"

// A fixture: the test runs in an empty folder, which is removed afterwards.
int scratch_enter(void **state);
int scratch_leave(void **state);
#define SCRATCH_TEST(name) cmocka_unit_test_setup_teardown(name, scratch_enter, scratch_leave)

void remove_tree(const char *path);

typedef struct file_image {
    char name[32];
    uint8_t *data;
    size_t size;
} file_image;

typedef struct folder_image {
    file_image files[8];
    size_t count;
} folder_image;

// Never of a folder that this process is writing a world to: it would drop SQLite's locks.
folder_image image_take(const char *folder);
void image_free(folder_image *image);
file_image *image_file(folder_image *image, const char *name); // or NULL

// Makes the folder hold those files and no others.
void image_put(const folder_image *image, const char *folder);

// Fails the test unless it holds those files and no others.
void assert_untouched(folder_image *image, const char *folder);

// The sizes of its files, without opening any.
uint64_t folder_size(const char *folder);

// Runs in a child process, whose failure fails the test. Nothing is closed at its end.
void run_apart(void (*body)(void));

#endif
