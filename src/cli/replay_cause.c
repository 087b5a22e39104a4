#include "cli/replay_cause.h"

#include "host/json.h"

#include <inttypes.h>
#include <string.h>

static const struct {
    const char *word;
    const char *phrase;
    const char *towards; // the other scene
} types[] = {
    [TL_CAUSE_START] = {"start", "at the start", NULL},
    [TL_CAUSE_COMMAND] = {"command", "by command", NULL},
    [TL_CAUSE_TIMER] = {"timer", "by timer", NULL},
    [TL_CAUSE_TICK] = {"tick", "by the tick handler", NULL},
    [TL_CAUSE_JOIN] = {"join", "by the joining", NULL},
    [TL_CAUSE_LEAVE] = {"leave", "by the leaving", NULL},
    [TL_CAUSE_STEP] = {"step", "by a step under way", NULL},
    [TL_CAUSE_RELOAD] = {"migration", "by a migration", NULL},
    [TL_CAUSE_REPLY] = {"reply", "by reply", NULL},
    [TL_CAUSE_BACKEND] = {"backend", "by backend command", NULL},
    [TL_CAUSE_OPERATOR] = {"operator", "by an operator", NULL},
    [TL_CAUSE_DEPARTURE] = {"departure", "by the departure", "to"},
    [TL_CAUSE_ARRIVAL] = {"arrival", "by the arrival", "from"},
    [TL_CAUSE_STAY] = {"stay", "by the failed move", "to"},
    [TL_CAUSE_MESSAGE] = {"message", "by message", "from"},
    [TL_CAUSE_BOUNCE] = {"bounce", "by bounced message", "to"},
};

static void copy_name(char *room, const char *name) {
    memcpy(room, name, strlen(name) + 1);
}

tl_cause tl_cause_by_player(tl_cause_type type, const tl_world *world, tl_player player) {
    tl_cause cause = {.type = type, .player = player};
    copy_name(cause.player_name, tl_player_name(world, player));
    return cause;
}

tl_cause tl_cause_by_command(const tl_world *world, tl_player player, int command,
                             const tl_value *arguments) {
    tl_cause cause = tl_cause_by_player(TL_CAUSE_COMMAND, world, player);
    cause.command = tl_schema_shape(tl_world_schema(world), TL_COMMAND, command);
    cause.arguments = arguments;
    copy_name(cause.name, cause.command->name);
    return cause;
}

tl_cause tl_cause_by_timer(const tl_timer_call *call) {
    tl_cause cause = {.type = TL_CAUSE_TIMER, .timer = call->timer, .entity = call->entity};
    copy_name(cause.name, call->name);
    return cause;
}

tl_cause tl_cause_by_reply(const tl_reply *reply) {
    tl_cause cause = {.type = TL_CAUSE_REPLY, .request = reply->request, .fate = reply->fate};
    copy_name(cause.name, reply->name);
    copy_name(cause.to, reply->to);
    return cause;
}

tl_cause tl_cause_by_backend(const tl_call *call) {
    tl_cause cause = {.type = TL_CAUSE_BACKEND, .body = call->message};
    copy_name(cause.name, call->name);
    return cause;
}

tl_cause tl_cause_by_crossing(const tl_world *world, tl_crossing crossing) {
    static const tl_cause_type causes[] = {
        [TL_CROSSING_DEPARTURE] = TL_CAUSE_DEPARTURE, [TL_CROSSING_ARRIVAL] = TL_CAUSE_ARRIVAL,
        [TL_CROSSING_STAY] = TL_CAUSE_STAY,           [TL_CROSSING_MESSAGE] = TL_CAUSE_MESSAGE,
        [TL_CROSSING_BOUNCE] = TL_CAUSE_BOUNCE,
    };
    tl_cause cause = {.type = causes[crossing.tag]};
    if (crossing.player != 0) {
        cause = tl_cause_by_player(cause.type, world, crossing.player);
    }
    copy_name(cause.name, crossing.name != NULL ? crossing.name : "");
    copy_name(cause.scene, crossing.scene);
    return cause;
}

static void write_arguments(FILE *out, const tl_cause *cause) {
    fputs("{", out);
    for (int i = 0; i < cause->command->field_count; i++) {
        tl_json_member(out, (size_t)i, cause->command->fields[i].name);
        tl_json_value(out, cause->arguments[i]);
    }
    fputs("}", out);
}

void tl_cause_write_text(FILE *out, const tl_cause *cause) {
    fputs(types[cause->type].phrase, out);
    if (cause->name[0] != '\0') {
        fprintf(out, " %s", cause->name);
    }
    if (cause->arguments != NULL) {
        fputs(" ", out);
        write_arguments(out, cause);
    }
    if (cause->player != 0) {
        fprintf(out, " of player %" PRIu64 " ", cause->player);
        tl_json_text(out, cause->player_name);
    }
    if (cause->scene[0] != '\0') {
        fprintf(out, " %s scene %s", types[cause->type].towards, cause->scene);
    }
    if (cause->entity != 0) {
        fprintf(out, " of entity %" PRIu64, cause->entity);
    }
    if (cause->request != 0) {
        fprintf(out, " of request %" PRIu64 " to %s (%s)", cause->request, cause->to,
                tl_fate_name(cause->fate));
    }
    if (cause->body.size > 0) {
        fputs(" ", out);
        tl_json_bytes(out, (const char *)cause->body.data, cause->body.size);
    }
}

void tl_cause_write_json(FILE *out, const tl_cause *cause) {
    fprintf(out, "{\"type\": \"%s\"", types[cause->type].word);
    if (cause->name[0] != '\0') {
        fputs(", \"name\": ", out);
        tl_json_text(out, cause->name);
    }
    if (cause->arguments != NULL) {
        fputs(", \"arguments\": ", out);
        write_arguments(out, cause);
    }
    if (cause->player != 0) {
        fputs(", \"player\": ", out);
        tl_json_id(out, cause->player);
        fputs(", \"player_name\": ", out);
        tl_json_text(out, cause->player_name);
    }
    if (cause->scene[0] != '\0') {
        fputs(", \"scene\": ", out);
        tl_json_text(out, cause->scene);
    }
    if (cause->timer != 0) {
        fputs(", \"timer\": ", out);
        tl_json_id(out, cause->timer);
        fputs(", \"entity\": ", out);
        tl_json_id(out, cause->entity);
    }
    if (cause->request != 0) {
        fputs(", \"request\": ", out);
        tl_json_id(out, cause->request);
        fputs(", \"to\": ", out);
        tl_json_text(out, cause->to);
        fprintf(out, ", \"fate\": \"%s\"", tl_fate_name(cause->fate));
    }
    if (cause->body.size > 0) {
        fputs(", \"body\": ", out);
        tl_json_bytes(out, (const char *)cause->body.data, cause->body.size);
    }
    fputs("}", out);
}
