// What a server knows of its players, for an operator to look at between ticks.
#ifndef TL_SYNC_SURVEY_H
#define TL_SYNC_SURVEY_H

#include "world/world.h"

#include <tellus/server.h>

typedef struct tl_session_survey {
    tl_connection connection; // zero while the player lingers
    bool reliable;
    bool short_of_budget; // so that news is being held back
    double budget;        // bytes a second
    uint32_t in_view;
    uint32_t mismatches; // that its replica has reported
    bool has_eye;
    tl_spot eye;
    int64_t radius;
} tl_session_survey;

// False if the player has no session.
bool tl_survey_player(const tl_server *server, tl_player player, tl_session_survey *survey);

// Visits each entity that a player has been told of, or is about to be.
void tl_survey_view(const tl_server *server, tl_player player,
                    void (*visit)(void *context, const tl_record *record), void *context);

// The packets whose fates are known, since the session began.
typedef struct tl_fates {
    uint64_t tick; // on which the newest was built
    uint32_t arrived, lost;
} tl_fates;

// Right after a packet from the client: false unless it has acknowledged something new.
bool tl_survey_acknowledged(const tl_server *server, tl_connection connection, tl_fates *fates);

uint64_t tl_survey_mismatches(const tl_server *server); // of all replicas there have been

#endif
