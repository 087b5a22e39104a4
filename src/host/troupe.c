#include "host/troupe.h"

void tl_troupe_free(tl_troupe *troupe) {
    tl_bot_script_destroy(troupe->script);
    tl_free(NULL, troupe->sightings.items);
}

// False if this bot has no script to follow.
static bool follow_script(tl_troupe *troupe, uint32_t number, const tl_senses *senses,
                          tl_random *random) {
    if (troupe->script == NULL || number < troupe->inventors) {
        return false;
    }
    tl_bot_turn turn = {
        .senses = senses,
        .number = number + 1,
        .temperament = tl_hash_word(tl_hash_word(1, troupe->seed), number),
        .seed = tl_random_next(random),
    };
    tl_bot_script_play(troupe->script, &turn);
    return true;
}

static tl_status send_invention(const tl_troupe *troupe, const tl_senses *senses, tl_error *error) {
    const tl_invention *invention = &troupe->invention;
    if (tl_schema_manner(senses->schema, TL_COMMAND, invention->command).input) {
        return senses->hold(senses->context, invention->command, invention->args, error);
    }
    tl_status status = senses->send(senses->context, invention->command, invention->args, error);
    return status == TL_FULL ? TL_OK : status;
}

tl_status tl_troupe_play_remote(tl_troupe *troupe, uint32_t number, tl_remote_player *player,
                                tl_random *random, double now, tl_error *error) {
    player->sightings = &troupe->sightings;
    tl_senses senses = tl_senses_of_client(player, now);
    if (senses.schema == NULL || follow_script(troupe, number, &senses, random) ||
        !tl_invent_command(player->client, random, &troupe->invention)) {
        return TL_OK;
    }
    return send_invention(troupe, &senses, error);
}

tl_status tl_troupe_play_local(tl_troupe *troupe, uint32_t number, tl_local_player *player,
                               tl_random *random, tl_error *error) {
    player->sightings = &troupe->sightings;
    tl_senses senses = tl_senses_of_world(player);
    if (follow_script(troupe, number, &senses, random) ||
        !tl_invent_command_in_world(player->world, player->id, random, &troupe->invention)) {
        return TL_OK;
    }
    return send_invention(troupe, &senses, error);
}
