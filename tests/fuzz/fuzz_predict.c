// A client that predicts, and its server, when packets between them are altered.
//
// Callbacks go on agreeing with what the client shows, poses are finite, the server runs no more
// inputs than it has had ticks, and all memory is given back.
#include "script.h"

#include "predict/duel.h"

enum {
    RUN,
    HOLD,
    SEND,
    ALTER_DOWN,
    ALTER_UP,
    STARVE,
    OPS,
};

// Alters the next packet that is on its way over a link, by pairs of a place and some bits.
static void alter(duel *game, tl_netsim *link, tl_bytes edits) {
    uint8_t altered[1200];
    tl_bytes packet;
    if (!tl_netsim_receive(link, game->now + 1, &packet) || packet.size > sizeof altered) {
        return;
    }
    memcpy(altered, packet.data, packet.size);
    packet.data = altered;
    while (edits.size > 0) {
        size_t place = (size_t)take_number(&edits, 1) % packet.size;
        altered[place] ^= (uint8_t)take_number(&edits, 1);
    }
    if (link == game->down) {
        (void)tl_client_receive(game->client, packet, game->now, NULL);
    } else {
        (void)tl_server_receive(game->server, game->connection, packet, NULL);
    }
}

static void play(duel *game, script_record next) {
    int number =
        next.op != ALTER_DOWN && next.op != ALTER_UP ? (int)take_number(&next.bytes, 1) : 0;
    const tl_value numbers[] = {tl_number(number % 3 - 1), tl_number((number >> 2) % 3 - 1)};
    const tl_value thing[] = {tl_reference(duel_find(game, number >> 6))};
    if (next.op == RUN) {
        duel_run(game, (double)(number % 16) / RATE);
    } else if (next.op == HOLD) {
        (void)tl_client_hold_input(game->client, number < 200 ? MOVE : -1, numbers, NULL);
    } else if (next.op == SEND) {
        int command = (number >> 3) % (PING + 1);
        (void)tl_client_send(game->client, command, command == TAKE ? thing : numbers, NULL);
    } else if (next.op == STARVE) {
        heap_refuse(&game->heap, (size_t)number, 1);
    } else {
        alter(game, next.op == ALTER_DOWN ? game->down : game->up, next.bytes);
    }
}

void fuzz_run(tl_bytes input) {
    duel *game = duel_open(1, (tl_conditions){.delay = 0.05}, input.size % 2 == 0);
    game->troubled = true;
    tl_entity_spawn(game->world, COIN, 0, (tl_pose){0}, NULL);
    int records = 0;
    for (script_record next = {0}; script_next(&input, OPS, &next); records++) {
        if (records < 64) {
            play(game, next);
        }
        for (int kind = HERO; kind <= COIN; kind++) {
            tl_pose pose = duel_drawn(game, kind);
            require(isfinite(pose.x + pose.y + pose.z + pose.facing), "a pose is not finite");
        }
    }
    assert_true((uint64_t)game->moves_run <= tl_world_tick(game->world));
    duel_close(game);
}

void fuzz_make_seeds(void) {
    for (uint64_t seed = 1; seed <= 8; seed++) {
        tl_random random = {seed};
        script made = {0};
        for (int i = 0; i < 30; i++) {
            uint16_t bytes = (uint16_t)tl_random_next(&random);
            int op = (int)tl_random_below(&random, i < 20 ? SEND + 1 : OPS);
            script_add(&made, op, &bytes, sizeof bytes);
        }
        fuzz_save_seed(&made);
    }
}
