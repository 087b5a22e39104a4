// Requests and calls. A request ends only between transactions, so the one change to undo is the
// making of the newest.
#include "world/world.h"

#include "base/error.h"
#include "base/hash.h"

const char *tl_fate_name(tl_fate fate) {
    static const char *const names[] = {
        [TL_FATE_REPLIED] = "replied",     [TL_FATE_TIMEOUT] = "timeout",
        [TL_FATE_TOO_LARGE] = "too_large", [TL_FATE_BROKEN] = "broken",
        [TL_FATE_RESTARTED] = "restarted", [TL_FATE_UNREACHABLE] = "unreachable",
        [TL_FATE_OFFLINE] = "offline",
    };
    return (size_t)fate < TL_COUNT_OF(names) ? names[fate] : "unknown";
}

static tl_status check_size(tl_bytes message, tl_error *error) {
    if (message.size > TL_MAX_OUTSIDE_MESSAGE) {
        return TL_FAIL(error, TL_RANGE, "a message has at most %d bytes, not %zu",
                       TL_MAX_OUTSIDE_MESSAGE, message.size);
    }
    return TL_OK;
}

static tl_status check_room(const char *what, size_t count, size_t bytes, tl_error *error) {
    if (count >= TL_MAX_OUTSIDE_WAITING || bytes > TL_MAX_OUTSIDE_BYTES) {
        return TL_FAIL(error, TL_FULL, "at most %d %s can wait at once, with %d MiB in all",
                       TL_MAX_OUTSIDE_WAITING, what, TL_MAX_OUTSIDE_BYTES >> 20);
    }
    return TL_OK;
}

// An empty one takes no memory, and so cannot fail.
static tl_status copy_message(tl_world *world, tl_bytes message, tl_blob **copy, tl_error *error) {
    TL_TRY(check_size(message, error));
    *copy = message.size > 0 ? tl_blob_create(&world->pool, message.data, message.size) : NULL;
    return *copy != NULL || message.size == 0 ? TL_OK : TL_OUT_OF_MEMORY(error);
}

static tl_status check_between_rules(const tl_world *world, tl_error *error) {
    return world->undo.depth == 0
               ? TL_OK
               : TL_FAIL(error, TL_REFUSED, "a rule cannot speak for the outside of its own world");
}

// ---- Requests

// Of the first that is later.
static size_t position_after(const tl_outside *outside, tl_request_id request) {
    size_t low = 0;
    for (size_t high = outside->errands.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (outside->errands.items[middle]->id <= request) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static tl_errand *find(const tl_outside *outside, tl_request_id request) {
    size_t after = position_after(outside, request);
    tl_errand *errand = after > 0 ? outside->errands.items[after - 1] : NULL;
    return errand != NULL && errand->id == request ? errand : NULL;
}

const tl_errand *tl_errand_find(const tl_world *world, tl_request_id request) {
    return find(&world->outside, request);
}

static void free_errand(tl_world *world, tl_errand *errand) {
    tl_blob_release(&world->pool, errand->message);
    tl_blob_release(&world->pool, errand->reply);
    tl_pool_give(&world->pool, errand, sizeof *errand);
}

static void discard(tl_world *world, size_t position) {
    tl_outside *outside = &world->outside;
    tl_errand *errand = outside->errands.items[position];
    outside->errands.count--;
    for (size_t i = position; i < outside->errands.count; i++) {
        outside->errands.items[i] = outside->errands.items[i + 1];
    }
    outside->errand_bytes -= tl_blob_bytes(errand->message).size;
    tl_data_forget(world, (tl_holder){TL_HELD_BY_REQUEST, errand->id});
    free_errand(world, errand);
}

static void undo_start(tl_world *world, const void *note) {
    (void)note;
    discard(world, world->outside.errands.count - 1);
    world->outside.last--;
}

static uint64_t digest_of(const tl_errand *errand) {
    tl_bytes message = tl_blob_bytes(errand->message);
    uint64_t hash = tl_hash_word(tl_hash_word(0, errand->id), errand->due);
    hash = tl_hash_bytes(hash, errand->name, strlen(errand->name));
    hash = tl_hash_bytes(hash, errand->to, strlen(errand->to));
    return tl_hash_bytes(hash, message.data, message.size);
}

static tl_status add(tl_world *world, const tl_request_options *options, tl_error *error) {
    static const tl_undo_action starting = {undo_start, NULL};
    tl_outside *outside = &world->outside;
    if (!TL_RESERVE(world->allocator, &outside->errands, outside->errands.count + 1) ||
        !tl_undo_reserve(world, sizeof outside->last)) {
        return TL_OUT_OF_MEMORY(error);
    }
    tl_blob *message = NULL;
    TL_TRY(copy_message(world, options->message, &message, error));
    tl_errand *errand = tl_pool_take(&world->pool, sizeof *errand);
    if (errand == NULL) {
        tl_blob_release(&world->pool, message);
        return TL_OUT_OF_MEMORY(error);
    }
    *errand = (tl_errand){++outside->last, world->tick + options->timeout, .message = message};
    memcpy(errand->name, options->name, strlen(options->name) + 1);
    memcpy(errand->to, options->to, strlen(options->to) + 1);
    errand->digest = digest_of(errand);
    outside->errands.items[outside->errands.count++] = errand;
    outside->errand_bytes += options->message.size;
    tl_world_touch(world, TL_SUBJECT_REQUEST, errand->id);
    tl_undo_push(world, &starting, &outside->last, sizeof outside->last);
    return TL_OK;
}

static tl_status start(tl_world *world, const tl_request_options *options, tl_error *error) {
    const tl_outside *outside = &world->outside;
    TL_TRY(tl_check_name(options->name, error));
    TL_TRY(tl_check_name(options->to, error));
    if (options->timeout == 0) {
        return TL_FAIL(error, TL_RANGE, "a request's timeout is at least 1 tick");
    }
    TL_TRY(check_size(options->message, error));
    TL_TRY(check_room("requests", outside->errands.count,
                      outside->errand_bytes + options->message.size, error));
    TL_TRY(add(world, options, error));
    if (options->data.tag == TL_DATUM_NONE) {
        return TL_OK;
    }
    tl_data table = tl_request_data(world, outside->last, error);
    return table != 0 ? tl_data_assign(world, table, options->data, error) : TL_NO_MEMORY;
}

tl_request_id tl_request_start(tl_world *world, const tl_request_options *options,
                               tl_error *error) {
    tl_savepoint savepoint = tl_undo_begin(world);
    tl_status status = start(world, options != NULL ? options : &(tl_request_options){0}, error);
    return tl_undo_end(world, savepoint, status) == TL_OK ? world->outside.last : 0;
}

tl_data tl_request_data(tl_world *world, tl_request_id request, tl_error *error) {
    if (find(&world->outside, request) == NULL) {
        tl_error_set(error, TL_NOT_FOUND, "request %llu does not exist, or has ended",
                     (unsigned long long)request);
        return 0;
    }
    return tl_data_of(world, (tl_holder){TL_HELD_BY_REQUEST, request}, error);
}

bool tl_request_next(const tl_world *world, tl_request_id after, tl_open_request *found) {
    size_t position = position_after(&world->outside, after);
    if (position == world->outside.errands.count) {
        return false;
    }
    const tl_errand *errand = world->outside.errands.items[position];
    *found = (tl_open_request){.request = errand->id,
                               .name = errand->name,
                               .to = errand->to,
                               .message = tl_blob_bytes(errand->message),
                               .due = errand->due,
                               .settled = errand->settled};
    return true;
}

tl_status tl_request_settle(tl_world *world, tl_request_id request, tl_fate fate, tl_bytes message,
                            tl_error *error) {
    TL_TRY(check_between_rules(world, error));
    if ((unsigned)fate > TL_FATE_OFFLINE) {
        return TL_FAIL(error, TL_INVALID, "there is no fate %d", (int)fate);
    }
    tl_errand *errand = find(&world->outside, request);
    if (errand == NULL || errand->settled) {
        return TL_FAIL(error, TL_STALE, "request %llu is not waiting for a reply",
                       (unsigned long long)request);
    }
    TL_TRY(copy_message(world, message, &errand->reply, error));
    errand->settled = true;
    errand->fate = fate;
    tl_world_enter(world, (tl_journal_entry){TL_ENTRY_REPLY, .word = request, .fate = fate,
                                             .bytes = tl_blob_bytes(errand->reply)});
    return TL_OK;
}

void tl_requests_abandon(tl_world *world, tl_request_id last, tl_fate fate) {
    const tl_outside *outside = &world->outside;
    for (size_t i = 0; i < outside->errands.count && outside->errands.items[i]->id <= last; i++) {
        (void)tl_request_settle(world, outside->errands.items[i]->id, fate, (tl_bytes){0}, NULL);
    }
}

static void run_reply(tl_world *world, const tl_errand *errand) {
    tl_reply reply = {.request = errand->id,
                      .name = errand->name,
                      .to = errand->to,
                      .fate = errand->settled ? errand->fate : TL_FATE_TIMEOUT,
                      .message = tl_blob_bytes(errand->reply)};
    tl_savepoint savepoint = tl_world_begin_rule(world);
    world->rules.reply(world->rules.context, world, &reply);
    tl_world_end_rule(world, savepoint);
}

// Those that the rule adds are neither settled nor due.
static void run_replies(tl_world *world) {
    for (size_t i = 0; i < world->outside.errands.count;) {
        const tl_errand *errand = world->outside.errands.items[i];
        if (!errand->settled && errand->due > world->tick) {
            i++;
            continue;
        }
        if (world->rules.reply != NULL) {
            run_reply(world, errand);
        }
        tl_world_touch(world, TL_SUBJECT_REQUEST, errand->id);
        discard(world, i);
    }
}

// ---- Calls

tl_status tl_world_call(tl_world *world, const tl_call *call, uint64_t ticket, tl_error *error) {
    tl_outside *outside = &world->outside;
    TL_TRY(check_between_rules(world, error));
    TL_TRY(tl_check_name(call->name, error));
    TL_TRY(check_size(call->message, error));
    TL_TRY(check_room("calls", outside->visitors.count - outside->answered,
                      outside->visitor_bytes + call->message.size, error));
    if (!TL_RESERVE(world->allocator, &outside->visitors, outside->visitors.count + 1)) {
        return TL_OUT_OF_MEMORY(error);
    }
    tl_visitor visitor = {.ticket = ticket};
    TL_TRY(copy_message(world, call->message, &visitor.message, error));
    tl_journal_entry entry = {TL_ENTRY_CALL, .bytes = tl_blob_bytes(visitor.message)};
    memcpy(visitor.name, call->name, strlen(call->name) + 1);
    memcpy(entry.name, visitor.name, sizeof entry.name);
    outside->visitors.items[outside->visitors.count++] = visitor;
    outside->visitor_bytes += call->message.size;
    tl_world_enter(world, entry);
    return TL_OK;
}

tl_status tl_call_answer(tl_world *world, tl_bytes result, tl_error *error) {
    tl_blob **answer = world->outside.answer;
    if (answer == NULL) {
        return TL_FAIL(error, TL_REFUSED, "only the call rule can answer");
    }
    tl_blob *copy = NULL;
    TL_TRY(copy_message(world, result, &copy, error));
    tl_blob_release(&world->pool, *answer);
    *answer = copy;
    return TL_OK;
}

static tl_status call_rule(tl_world *world, const tl_call *call, tl_error *refusal) {
    if (world->rules.call == NULL) {
        return TL_FAIL(refusal, TL_NOT_FOUND, "the world has no call rule");
    }
    tl_error_set(refusal, TL_REFUSED, "refused");
    tl_savepoint savepoint = tl_world_begin_rule(world);
    tl_status status = world->rules.call(world->rules.context, world, call, refusal);
    world->rule_failed |= status != TL_OK;
    return tl_world_end_rule(world, savepoint) || status != TL_OK ? status : TL_REFUSED;
}

static void run_call(tl_world *world, tl_visitor *visitor) {
    tl_blob *answer = NULL;
    tl_error refusal;
    world->outside.answer = &answer;
    visitor->status =
        call_rule(world, &(tl_call){visitor->name, tl_blob_bytes(visitor->message)}, &refusal);
    world->outside.answer = NULL;
    if (visitor->status != TL_OK) { // with no memory, it goes without its reason
        tl_blob_release(&world->pool, answer);
        answer = tl_blob_create(&world->pool, refusal.message, strlen(refusal.message));
    }
    tl_blob_release(&world->pool, visitor->message);
    visitor->message = answer;
}

static void run_calls(tl_world *world) {
    tl_outside *outside = &world->outside;
    tl_visitor *visitors = outside->visitors.items;
    for (size_t i = 0; i < outside->answered; i++) {
        tl_blob_release(&world->pool, visitors[i].message);
    }
    outside->visitors.count -= outside->answered;
    for (size_t i = 0; i < outside->visitors.count; i++) {
        visitors[i] = visitors[outside->answered + i];
        run_call(world, &visitors[i]);
    }
    outside->answered = outside->visitors.count;
    outside->visitor_bytes = 0;
}

bool tl_world_call_result(const tl_world *world, size_t index, tl_call_result *result) {
    if (index >= world->outside.answered) {
        return false;
    }
    const tl_visitor *visitor = &world->outside.visitors.items[index];
    *result = (tl_call_result){visitor->ticket, visitor->status, tl_blob_bytes(visitor->message)};
    return true;
}

// ---- The whole

void tl_outside_deliver(tl_world *world) {
    run_replies(world);
    run_calls(world);
}

void tl_outside_destroy(tl_world *world) {
    tl_outside *outside = &world->outside;
    for (size_t i = 0; i < outside->errands.count; i++) {
        free_errand(world, outside->errands.items[i]);
    }
    for (size_t i = 0; i < outside->visitors.count; i++) {
        tl_blob_release(&world->pool, outside->visitors.items[i].message);
    }
    tl_free(world->allocator, (void *)outside->errands.items);
    tl_free(world->allocator, outside->visitors.items);
}

uint64_t tl_outside_hash(const tl_world *world) {
    uint64_t sum = world->outside.last != 0 ? tl_hash_word(0, world->outside.last) : 0;
    for (size_t i = 0; i < world->outside.errands.count; i++) {
        sum += world->outside.errands.items[i]->digest;
    }
    return sum;
}
