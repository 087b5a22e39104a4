#include "support/check.h"
#include "support/heap.h"

#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <tellus/queue.h>

typedef struct pair {
    uint64_t entity;
    uint32_t sequence;
} pair;

static test_heap heap;

static tl_queue *make_queue(tl_queue_options options) {
    heap = (test_heap){0};
    options.allocator = heap_allocator(&heap);
    tl_queue *queue = tl_queue_create(&options, NULL);
    assert_non_null(queue);
    return queue;
}

static void destroy_queue(tl_queue *queue) {
    tl_queue_destroy(queue);
    assert_int_equal(heap.blocks, 0);
}

// A command's number and payload follow from its sequence number, so any batch can be checked.
static tl_command command_for(uint64_t entity, uint32_t sequence) {
    static const uint8_t letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    tl_bytes payload = {letters + sequence % 7, sequence * 5 % 41};
    return (tl_command){entity, (uint16_t)(sequence * 3), sequence, payload};
}

static tl_status submit(tl_queue *queue, uint64_t entity, uint32_t sequence, tl_error *error) {
    tl_command command = command_for(entity, sequence);
    return tl_queue_submit(queue, &command, error);
}

static void assert_command(const tl_command *actual, pair expected) {
    tl_command wanted = command_for(expected.entity, expected.sequence);
    assert_int_equal(actual->entity, wanted.entity);
    assert_int_equal(actual->sequence, wanted.sequence);
    assert_int_equal(actual->number, wanted.number);
    assert_int_equal(actual->payload.size, wanted.payload.size);
    assert_memory_equal(actual->payload.data, wanted.payload.data, wanted.payload.size);
}

static tl_status drain(tl_queue *queue, bool fair, size_t budget, tl_batch *batch) {
    return (fair ? tl_queue_drain_fair : tl_queue_drain)(queue, budget, batch, NULL);
}

static void assert_drains(tl_queue *queue, bool fair, size_t budget, const pair *expected,
                          size_t count) {
    tl_batch batch;
    assert_int_equal(drain(queue, fair, budget, &batch), TL_OK);
    assert_int_equal(batch.count, count);
    for (size_t i = 0; i < count; i++) {
        assert_command(&batch.commands[i], expected[i]);
    }
}

#define ASSERT_DRAINS(queue, fair, budget, ...)                     \
    assert_drains(queue, fair, budget, (const pair[]){__VA_ARGS__}, \
                  TL_COUNT_OF(((const pair[]){__VA_ARGS__})))

static void assert_stats(tl_queue *queue, uint64_t pending, uint64_t executed, uint64_t dropped) {
    tl_queue_stats stats = tl_queue_get_stats(queue);
    assert_int_equal(stats.pending, pending);
    assert_int_equal(stats.executed, executed);
    assert_int_equal(stats.dropped, dropped);
}

TEST(drains_by_entity_and_then_by_sequence) {
    for (int fair = 0; fair < 2; fair++) {
        tl_queue *queue = make_queue((tl_queue_options){0});
        assert_ok(submit(queue, 9, 1, &error));
        assert_ok(submit(queue, 4, 2, &error));
        assert_ok(submit(queue, 9, 5, &error));
        assert_ok(submit(queue, 7, 1, &error));
        assert_fails(TL_STALE, "2 of entity 4 is not above 2", submit(queue, 4, 2, &error));
        assert_stats(queue, 4, 0, 1);
        ASSERT_DRAINS(queue, fair, 0, {4, 2}, {7, 1}, {9, 1}, {9, 5});
        assert_stats(queue, 0, 4, 1);
        assert_drains(queue, fair, 0, NULL, 0);
        destroy_queue(queue);
    }
}

TEST(sequence_numbers_start_above_zero_and_outlast_a_drain) {
    tl_queue *queue = make_queue((tl_queue_options){0});
    assert_int_equal(submit(queue, 0, 0, NULL), TL_STALE);
    assert_ok(submit(queue, UINT64_MAX, UINT32_MAX, &error));
    assert_ok(submit(queue, 0, 8, &error));
    ASSERT_DRAINS(queue, true, 1, {0, 8});
    ASSERT_DRAINS(queue, true, 1, {UINT64_MAX, UINT32_MAX});
    assert_int_equal(submit(queue, 0, 7, NULL), TL_STALE);
    assert_int_equal(submit(queue, UINT64_MAX, 1, NULL), TL_STALE);
    assert_stats(queue, 0, 2, 3);
    destroy_queue(queue);
}

TEST(only_the_fair_drain_serves_high_entities_under_a_budget) {
    tl_queue *queue = make_queue((tl_queue_options){0});
    for (uint32_t sequence = 1; sequence <= 4; sequence++) {
        for (uint64_t entity = 1; entity <= 3; entity++) {
            assert_ok(submit(queue, entity, sequence, &error));
        }
    }
    ASSERT_DRAINS(queue, true, 2, {1, 1}, {2, 1});
    ASSERT_DRAINS(queue, true, 2, {1, 2}, {3, 1});
    ASSERT_DRAINS(queue, false, 3, {1, 3}, {1, 4}, {2, 2});
    ASSERT_DRAINS(queue, true, 3, {2, 3}, {2, 4}, {3, 2});
    assert_stats(queue, 2, 10, 0);
    destroy_queue(queue);
}

TEST(a_refusal_does_not_use_up_the_sequence_number) {
    tl_queue *queue = make_queue((tl_queue_options){.depth = 2, .max_payload = 15});
    assert_ok(submit(queue, 1, 1, &error));
    assert_fails(TL_RANGE, "20 bytes is over the limit of 15", submit(queue, 1, 4, &error));
    assert_ok(submit(queue, 1, 2, &error));
    assert_fails(TL_FULL, "2 commands waiting", submit(queue, 1, 3, &error));
    assert_ok(submit(queue, 2, 3, &error));
    ASSERT_DRAINS(queue, false, 1, {1, 1});
    assert_ok(submit(queue, 1, 3, &error));
    assert_stats(queue, 3, 1, 0);
    destroy_queue(queue);
}

TEST(defaults_and_bad_arguments) {
    static const uint8_t large[65537];
    tl_queue *queue = tl_queue_create(NULL, NULL);
    tl_command command = {.sequence = 1, .payload = {large, sizeof large}};
    assert_int_equal(tl_queue_submit(queue, &command, NULL), TL_RANGE);
    command.payload = (tl_bytes){NULL, 1};
    assert_fails(TL_INVALID, "no data", tl_queue_submit(queue, &command, &error));
    command.payload = (tl_bytes){large, sizeof large - 1};
    assert_ok(tl_queue_submit(queue, &command, &error));
    for (command.payload = (tl_bytes){0}; command.sequence++ < 256;) {
        assert_ok(tl_queue_submit(queue, &command, &error));
    }
    assert_int_equal(tl_queue_submit(queue, &command, NULL), TL_FULL);
    tl_queue_destroy(queue);
    tl_queue_destroy(NULL);
    tl_queue_options options = {.max_payload = UINT32_MAX};
    assert_gives_nothing(TL_RANGE, "max_payload", tl_queue_create(&options, &error));
}

TEST(forgetting_frees_memory_and_spares_the_batch_in_hand) {
    tl_queue *queue = make_queue((tl_queue_options){0});
    tl_batch batch;
    assert_ok(submit(queue, 1, 3, &error));
    assert_ok(tl_queue_drain(queue, 0, &batch, &error));
    size_t bytes = heap.bytes;
    for (uint64_t entity = 1; entity <= 1000; entity++) {
        assert_ok(submit(queue, entity, 4, &error));
        assert_ok(submit(queue, entity, 5, &error));
        tl_queue_forget(queue, entity);
    }
    tl_queue_forget(queue, 12345);
    assert_int_equal(heap.bytes, bytes);
    assert_ok(submit(queue, 1, 1, &error));
    assert_command(&batch.commands[0], (pair){1, 3});
    assert_stats(queue, 1, 1, 0);
    destroy_queue(queue);
}

TEST(a_steady_state_allocates_nothing) {
    tl_queue *queue = make_queue((tl_queue_options){0});
    size_t requests = 0;
    for (uint32_t round = 1; round <= 200; round++) {
        requests = round <= 100 ? heap.requests : requests;
        for (uint64_t entity = 0; entity < 50; entity++) {
            assert_ok(submit(queue, entity, round, &error));
        }
        tl_batch batch;
        assert_int_equal(drain(queue, round % 2, 0, &batch), TL_OK);
    }
    assert_int_equal(heap.requests, requests);
    destroy_queue(queue);
}

TEST(a_drain_that_runs_out_of_memory_loses_nothing) {
    tl_queue *queue = make_queue((tl_queue_options){0});
    assert_ok(submit(queue, 2, 1, &error));
    assert_ok(submit(queue, 1, 1, &error));
    heap_refuse(&heap, 0, 2);
    tl_batch batch;
    assert_fails(TL_NO_MEMORY, "memory", tl_queue_drain(queue, 0, &batch, &error));
    assert_fails(TL_NO_MEMORY, "memory", tl_queue_drain_fair(queue, 1, &batch, &error));
    ASSERT_DRAINS(queue, true, 1, {1, 1});
    assert_stats(queue, 1, 1, 0);
    destroy_queue(queue);

    heap_refuse(&heap, 0, 1);
    tl_queue_options options = {.allocator = heap_allocator(&heap)};
    assert_gives_nothing(TL_NO_MEMORY, "memory", tl_queue_create(&options, &error));
}

// ---- The queue against a plain model, while memory runs out now and then.

enum {
    MODEL_ENTITIES = 12,
    MODEL_DEPTH = 6,
};

typedef struct model {
    uint32_t waiting[MODEL_ENTITIES][MODEL_DEPTH];
    size_t counts[MODEL_ENTITIES];
    uint32_t last[MODEL_ENTITIES];
    int next_turn;
    tl_queue_stats stats;
} model;

static uint64_t model_id(int index) {
    return (uint64_t)index * (UINT64_MAX / (MODEL_ENTITIES - 1));
}

static void submit_to_both(tl_queue *queue, model *plain, int index, uint32_t sequence) {
    size_t refusals = heap.refusals;
    tl_status status = submit(queue, model_id(index), sequence, NULL);
    if (sequence <= plain->last[index]) {
        assert_int_equal(status, TL_STALE);
        plain->stats.dropped++;
    } else if (plain->counts[index] == MODEL_DEPTH) {
        assert_int_equal(status, TL_FULL);
    } else if (heap.refusals > refusals) {
        assert_int_equal(status, TL_NO_MEMORY);
    } else {
        assert_int_equal(status, TL_OK);
        plain->waiting[index][plain->counts[index]++] = sequence;
        plain->last[index] = sequence;
        plain->stats.pending++;
    }
}

static void pick_in_model(model *plain, bool fair, size_t wanted, size_t *picks) {
    int index = fair ? plain->next_turn : 0;
    while (wanted > 0) {
        bool has_more = picks[index] < plain->counts[index];
        picks[index] += has_more;
        wanted -= has_more;
        index = fair || !has_more ? (index + 1) % MODEL_ENTITIES : index;
    }
    plain->next_turn = fair ? index : plain->next_turn;
}

static void drain_both(tl_queue *queue, model *plain, bool fair, size_t budget) {
    size_t refusals = heap.refusals;
    tl_batch batch;
    tl_status status = drain(queue, fair, budget, &batch);
    assert_int_equal(status, heap.refusals > refusals ? TL_NO_MEMORY : TL_OK);
    if (status != TL_OK) {
        return;
    }
    size_t wanted = budget == 0 ? plain->stats.pending : TL_MIN(budget, plain->stats.pending);
    size_t picks[MODEL_ENTITIES] = {0};
    pick_in_model(plain, fair, wanted, picks);
    assert_int_equal(batch.count, wanted);
    const tl_command *next = batch.commands;
    for (int index = 0; index < MODEL_ENTITIES; index++) {
        uint32_t *waiting = plain->waiting[index];
        for (size_t i = 0; i < picks[index]; i++) {
            assert_command(next++, (pair){model_id(index), waiting[i]});
        }
        plain->counts[index] -= picks[index];
        memmove(waiting, waiting + picks[index], plain->counts[index] * sizeof *waiting);
    }
    plain->stats.pending -= wanted;
    plain->stats.executed += wanted;
}

static void matches_the_model(uint64_t seed) {
    tl_random random = {seed};
    tl_queue *queue = make_queue((tl_queue_options){.depth = MODEL_DEPTH});
    model plain = {0};
    for (int step = 0; step < 1000; step++) {
        heap_refuse(&heap, (size_t)random_int(&random, 0, 3), random_chance(&random, 0.3));
        int index = random_int(&random, 0, random_int(&random, 0, MODEL_ENTITIES - 1));
        if (random_chance(&random, 0.85)) {
            int sequence = (int)plain.last[index] + random_int(&random, -1, 4);
            submit_to_both(queue, &plain, index, (uint32_t)TL_MAX(sequence, 0));
        } else if (random_chance(&random, 0.8)) {
            bool fair = random_chance(&random, 0.7);
            drain_both(queue, &plain, fair, (size_t)random_int(&random, 0, 8));
        } else {
            tl_queue_forget(queue, model_id(index));
            plain.stats.pending -= plain.counts[index];
            plain.counts[index] = 0;
            plain.last[index] = 0;
        }
        assert_stats(queue, plain.stats.pending, plain.stats.executed, plain.stats.dropped);
    }
    destroy_queue(queue);
}

TEST(matches_a_plain_model) {
    check_seeds(100, matches_the_model);
}

// ---- Threads. Every producer offers every command, so each must be accepted from exactly one.

enum {
    PRODUCERS = 4,
    SHARED_ENTITIES = 8,
    COMMANDS_EACH = 1000,
};

static void *produce(void *queue) {
    for (uint32_t sequence = 1; sequence <= COMMANDS_EACH; sequence++) {
        for (uint64_t entity = 0; entity < SHARED_ENTITIES; entity++) {
            while (submit(queue, entity, sequence, NULL) == TL_FULL) {
                sched_yield();
            }
        }
        tl_queue_forget(queue, SHARED_ENTITIES);
    }
    return NULL;
}

TEST(threads_get_each_command_through_once_and_in_order) {
    tl_queue *queue = make_queue((tl_queue_options){.depth = 64});
    pthread_t threads[PRODUCERS];
    for (int i = 0; i < PRODUCERS; i++) {
        assert_int_equal(pthread_create(&threads[i], NULL, produce, queue), 0);
    }
    const uint64_t total = SHARED_ENTITIES * COMMANDS_EACH;
    uint32_t last[SHARED_ENTITIES] = {0};
    for (size_t round = 0; tl_queue_get_stats(queue).executed < total; round++) {
        tl_batch batch;
        assert_int_equal(drain(queue, round % 2, round % 3 * 100, &batch), TL_OK);
        for (size_t i = 0; i < batch.count; i++) {
            uint64_t entity = batch.commands[i].entity % SHARED_ENTITIES;
            assert_command(&batch.commands[i], (pair){entity, ++last[entity]});
        }
        if (batch.count == 0) {
            sched_yield();
        }
    }
    for (int i = 0; i < PRODUCERS; i++) {
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    }
    assert_stats(queue, 0, total, total * (PRODUCERS - 1));
    destroy_queue(queue);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(drains_by_entity_and_then_by_sequence),
        cmocka_unit_test(sequence_numbers_start_above_zero_and_outlast_a_drain),
        cmocka_unit_test(only_the_fair_drain_serves_high_entities_under_a_budget),
        cmocka_unit_test(a_refusal_does_not_use_up_the_sequence_number),
        cmocka_unit_test(defaults_and_bad_arguments),
        cmocka_unit_test(forgetting_frees_memory_and_spares_the_batch_in_hand),
        cmocka_unit_test(a_steady_state_allocates_nothing),
        cmocka_unit_test(a_drain_that_runs_out_of_memory_loses_nothing),
        cmocka_unit_test(matches_a_plain_model),
        cmocka_unit_test(threads_get_each_command_through_once_and_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
