#include "support/annals.h"

#include "base/error.h"

#include <stdlib.h>

enum {
    SCRIPT_SIZE = 600,
    MOST_ENTRIES = 400,
};

static tl_bytes fill(uint8_t *data, size_t size, uint64_t seed) {
    tl_random random = {seed};
    random_fill(&random, data, size);
    return (tl_bytes){data, size};
}

static tl_bytes script_at(uint64_t position, uint8_t data[SCRIPT_SIZE]) {
    return fill(data, SCRIPT_SIZE, ~(position / ANNALS_REIGN));
}

static tl_stretch stretch_at(uint64_t position, uint8_t data[MOST_ENTRIES]) {
    return (tl_stretch){position, position * ANNALS_TICKS, (int64_t)position,
                        fill(data, position * 37 % MOST_ENTRIES, position)};
}

static tl_snapshot_info info_at(uint64_t position) {
    return (tl_snapshot_info){.position = position,
                              .tick = position * ANNALS_TICKS,
                              .script = annals_script_id(position),
                              .time = (int64_t)position};
}

uint64_t annals_script_id(uint64_t position) {
    uint8_t script[SCRIPT_SIZE];
    return tl_archive_script_id(script_at(position, script));
}

tl_archive *annals_create(const char *folder, tl_error *error) {
    uint8_t script[SCRIPT_SIZE];
    uint8_t snapshot[100];
    return tl_archive_create(folder, script_at(0, script), info_at(0),
                             fill(snapshot, sizeof snapshot, sizeof snapshot), error);
}

tl_archive *annals_begin(const char *folder) {
    tl_error error;
    tl_archive *archive = annals_create(folder, &error);
    require(archive != NULL, "%s", error.message);
    return archive;
}

tl_archive *annals_resume(const char *folder) {
    tl_error failure;
    tl_archive *archive = tl_archive_claim(folder, &failure);
    require(archive != NULL, "%s", failure.message);
    assert_ok(tl_archive_begin_writing(archive, &error));
    return archive;
}

tl_status annals_append(tl_archive *archive, uint64_t count, tl_error *error) {
    for (uint64_t i = 0; i < count; i++) {
        uint64_t position = tl_archive_end(archive).position + 1;
        if (position % ANNALS_REIGN == 0) {
            uint8_t script[SCRIPT_SIZE];
            TL_TRY(tl_archive_add_script(archive, script_at(position, script), error));
        }
        uint8_t entries[MOST_ENTRIES];
        tl_stretch stretch = stretch_at(position, entries);
        TL_TRY(tl_archive_append(archive, &stretch, 1, error));
    }
    return TL_OK;
}

tl_packed_snapshot *annals_pack(const tl_archive *archive, size_t size) {
    uint64_t position = tl_archive_end(archive).position;
    uint8_t *data = malloc(size + 1);
    tl_packed_snapshot *packed =
        tl_snapshot_pack(info_at(position), fill(data, size, position + size), NULL);
    free(data);
    assert_non_null(packed);
    return packed;
}

tl_status annals_snapshot(tl_archive *archive, size_t size, tl_error *error) {
    tl_packed_snapshot *packed = annals_pack(archive, size);
    tl_status status = TL_OK;
    for (bool done = false; !done && status == TL_OK;) {
        status = tl_archive_add_snapshot(archive, packed, &done, error);
    }
    tl_packed_snapshot_destroy(packed);
    return status;
}

tl_status annals_prune(tl_archive *archive, tl_retention retention, tl_error *error) {
    for (bool done = false; !done;) {
        TL_TRY(tl_archive_prune(archive, retention, tl_archive_end(archive).time, &done, error));
    }
    return TL_OK;
}

static bool same(tl_bytes a, tl_bytes b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static tl_status verify_script(tl_archive *archive, uint64_t position, tl_writer *read,
                               tl_error *error) {
    TL_TRY(tl_archive_read_script(archive, annals_script_id(position), read, error));
    uint8_t script[SCRIPT_SIZE];
    require(same(tl_writer_bytes(read), script_at(position, script)), "a script is wrong");
    return TL_OK;
}

static tl_status verify_snapshot(tl_archive *archive, tl_snapshot_info info, tl_writer *read,
                                 tl_error *error) {
    tl_snapshot_info expected = info_at(info.position);
    expected.stored_size = info.stored_size;
    assert_memory_equal(&info, &expected, sizeof info);
    TL_TRY(tl_archive_read_snapshot(archive, info, read, error));
    tl_bytes bytes = tl_writer_bytes(read);
    uint8_t *data = malloc(bytes.size + 1);
    require(same(bytes, fill(data, bytes.size, info.position + bytes.size)), "a snapshot is wrong");
    free(data);
    return verify_script(archive, info.position, read, error);
}

static tl_status verify(tl_archive *archive, tl_writer *read, tl_error *error) {
    size_t count = 0;
    const tl_snapshot_info *infos = tl_archive_snapshots(archive, &count);
    for (size_t i = 0; i < count; i++) {
        assert_true(i == 0 || infos[i - 1].position < infos[i].position);
        TL_TRY(verify_snapshot(archive, infos[i], read, error));
    }
    tl_stretch end = tl_archive_end(archive);
    assert_true(end.last_tick == end.position * ANNALS_TICKS && end.time == (int64_t)end.position);
    for (uint64_t position = infos[0].position + 1; position <= end.position; position++) {
        uint8_t entries[MOST_ENTRIES];
        tl_stretch expected = stretch_at(position, entries);
        tl_stretch found;
        TL_TRY(tl_archive_read_stretch(archive, position, &found, error));
        require(found.position == position && found.last_tick == expected.last_tick &&
                    found.time == expected.time && same(found.entries, expected.entries),
                "a stretch is wrong");
        if (position % ANNALS_REIGN == 0) {
            TL_TRY(verify_script(archive, position, read, error));
        }
    }
    return TL_OK;
}

tl_status annals_verify(tl_archive *archive, tl_error *error) {
    tl_writer read = {.allocator = &(tl_allocator){0}};
    tl_status status = verify(archive, &read, error);
    tl_writer_free(&read);
    return status;
}

uint64_t annals_end(const char *folder) {
    tl_error failure;
    tl_archive *archive = tl_archive_open(folder, &failure);
    require(archive != NULL, "%s", failure.message);
    assert_ok(annals_verify(archive, &error));
    uint64_t position = tl_archive_end(archive).position;
    assert_ok(tl_archive_close(archive, &error));
    return position;
}
