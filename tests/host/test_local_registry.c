// The registry of one machine, across restarts.
#include "host/local_registry.h"
#include "support/check.h"

#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static struct {
    char folder[32];
    tl_registry *registry;
} rig;

static const char *path_of(const char *below) {
    static char path[128];
    snprintf(path, sizeof path, "%s/%s", rig.folder, below);
    return path;
}

static size_t count_of(const char *pattern) {
    glob_t found = {0};
    size_t count = glob(path_of(pattern), 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    globfree(&found);
    return count;
}

static void close_registry(void) {
    if (rig.registry != NULL) {
        rig.registry->destroy(rig.registry);
    }
    rig.registry = NULL;
}

static void restart(uint64_t keep_seconds) {
    close_registry();
    rig.registry = tl_local_registry_open(rig.folder, keep_seconds, NULL);
    assert_non_null(rig.registry);
}

static int set_up(void **state) {
    (void)state;
    strcpy(rig.folder, "/tmp/tellus-XXXXXX");
    assert_non_null(mkdtemp(rig.folder));
    restart(3600);
    return 0;
}

static int remove_entry(const char *path, const struct stat *facts, int type, struct FTW *walk) {
    (void)facts;
    (void)type;
    (void)walk;
    return remove(path);
}

static int tear_down(void **state) {
    (void)state;
    close_registry();
    return nftw(rig.folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static tl_status claim(const char *name, const char *type, tl_scene_card *card, tl_error *error) {
    return rig.registry->claim(rig.registry, (tl_scene_claim){name, .type = type}, card, error);
}

// With something that passes for a world.
static tl_scene_card found(const char *name) {
    tl_scene_card card;
    tl_lodging lodging;
    assert_ok(claim(name, "it's \"odd\"", &card, &error));
    assert_ok(rig.registry->fetch(rig.registry, &card, &lodging, &error));
    assert_true(lodging.is_vacant);
    assert_int_equal(mkdir(lodging.folder, 0700), 0);
    char world[PATH_MAX + 16];
    snprintf(world, sizeof world, "%s/world.db", lodging.folder);
    assert_int_equal(close(creat(world, 0600)), 0);
    return card;
}

static void part(tl_scene_card card, uint64_t serial, tl_parting parting) {
    card.scene.serial = serial;
    rig.registry->release(rig.registry, &card, &(tl_lodging){0}, parting);
}

TEST(a_game_with_no_scenes_gains_no_file) {
    tl_scene_card card;
    assert_fails(TL_NOT_FOUND, "no scene cave", claim("cave", NULL, &card, &error));
    assert_int_equal(count_of("*"), 0);
}

TEST(scenes_that_were_awake_are_asked_for_after_a_restart) {
    tl_scene_card asleep = found("asleep");
    asleep.scene.capacity = 4;
    asleep.scene.is_public = true;
    part(asleep, 9, TL_PARTING_ASLEEP);
    tl_scene_card crashed = found("crashed");
    restart(3600);

    tl_registry_news news;
    assert_true(rig.registry->next_news(rig.registry, &news));
    assert_true(news.type == TL_NEWS_ORPHAN && strcmp(news.scene, "crashed") == 0);
    assert_false(rig.registry->next_news(rig.registry, &news));
    tl_scene_card card;
    assert_ok(claim("crashed", NULL, &card, &error));
    assert_true(card.scene.uid == crashed.scene.uid && card.scene.number == 2);
    assert_true(rig.registry->find(rig.registry, "asleep", &card));
    assert_true(!card.awake && card.scene.capacity == 4 && card.scene.is_public);
    assert_string_equal(card.scene.type, "it's \"odd\"");
}

TEST(a_number_that_is_used_again_goes_on_with_its_serials) {
    tl_scene_card first = found("cave");
    part(first, 500, TL_PARTING_CLOSED);
    assert_true(count_of("scenes/cave") == 0 && count_of("closed/*-cave/world.db") == 1);
    restart(0);
    tl_scene_card second = found("cave");
    assert_true(second.scene.number == first.scene.number && second.scene.serial == 500);
    assert_int_not_equal(second.scene.uid, first.scene.uid);
    part(second, 501, TL_PARTING_CLOSED);
    assert_int_equal(count_of("closed/*"), 0);
}

TEST(a_scene_whose_world_is_gone_is_never_made_again_as_itself) {
    tl_scene_card first;
    tl_scene_card second;
    assert_ok(claim("cave", "cave", &first, &error));
    restart(3600);
    assert_ok(claim("cave", "cave", &second, &error));
    assert_int_not_equal(second.scene.uid, first.scene.uid);
    restart(3600);
    assert_fails(TL_NOT_FOUND, "no scene cave", claim("cave", NULL, &second, &error));
}

TEST(a_registry_that_is_damaged_or_missing_is_refused) {
    (void)found("cave");
    close_registry();
    int file = open(path_of("scenes/registry.db"), O_WRONLY);
    assert_int_equal(write(file, "something else", 14), 14);
    close(file);
    assert_gives_nothing(TL_MALFORMED, "registry.db",
                         tl_local_registry_open(rig.folder, 0, &error));
    assert_int_equal(unlink(path_of("scenes/registry.db")), 0);
    assert_gives_nothing(TL_MALFORMED, "restore a backup",
                         tl_local_registry_open(rig.folder, 0, &error));
    assert_int_equal(count_of("scenes/cave/world.db"), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_game_with_no_scenes_gains_no_file),
        FIXTURE_TEST(scenes_that_were_awake_are_asked_for_after_a_restart),
        FIXTURE_TEST(a_number_that_is_used_again_goes_on_with_its_serials),
        FIXTURE_TEST(a_scene_whose_world_is_gone_is_never_made_again_as_itself),
        FIXTURE_TEST(a_registry_that_is_damaged_or_missing_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
