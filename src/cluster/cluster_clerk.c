// The clerk writes releases and descriptions, fills the gaps in what was heard, and looks through
// the directory for scenes that this server has lost, or should take.
#include "cluster/cluster_parts.h"
#include "host/schedule.h"

#include <stdio.h>
#include <string.h>

#define LONGEST_REST (200 * TL_MILLISECOND)
#define LAST_EFFORT (3 * TL_SECOND)

enum {
    SHORTEST_REST =
        20,           // milliseconds, so that a busy directory is not gone through for each change
    MOST_WRITES = 64, // in a round
};

typedef struct clerk {
    tl_cluster *cluster;
    uint64_t now;
    uint64_t caught_up_at;

    // Of one look through the directory.
    bool seeks_orphans;
    TL_ARRAY(tl_load) loads;
    tl_table load_of;
    tl_deed unburied; // its revision is zero if there is none
} clerk;

void tl_cluster_wake_clerk(void *cluster) {
    tl_cluster *self = cluster;
    uv_mutex_lock(&self->lock);
    self->clerk_is_due = true;
    uv_cond_signal(&self->for_clerk);
    uv_mutex_unlock(&self->lock);
}

static tl_registry_news news_of(unsigned type, const char *name) {
    tl_registry_news news = {.type = type};
    snprintf(news.scene, sizeof news.scene, "%s", name);
    return news;
}

// ---- Tenures

// With the lock held.
static void end_tenure(tl_cluster *cluster, tl_tenure *tenure) {
    uint64_t uid = tenure->scene.uid;
    *tenure = cluster->tenures.items[--cluster->tenures.count];
    (void)tl_table_set(&cluster->tenure_of, NULL, tenure->scene.uid,
                       (uint32_t)(tenure - cluster->tenures.items));
    tl_table_remove(&cluster->tenure_of, uid);
}

// Releases come first. A scene is described at most once a second.
static size_t choose_writes(clerk *self, tl_tenure due[MOST_WRITES]) {
    tl_cluster *cluster = self->cluster;
    size_t count = 0;
    uv_mutex_lock(&cluster->lock);
    for (int releases = 1; releases >= 0; releases--) {
        for (size_t i = 0; i < cluster->tenures.count && count < MOST_WRITES; i++) {
            tl_tenure *one = &cluster->tenures.items[i];
            if (releases ? one->is_released
                         : one->has_news && self->now - one->described_at >= TL_SECOND) {
                one->has_news = false;
                one->described_at = self->now;
                due[count++] = *one;
            }
        }
    }
    uv_mutex_unlock(&cluster->lock);
    return count;
}

// Whether a release may still be owed.
static bool write_deeds(clerk *self) {
    tl_cluster *cluster = self->cluster;
    tl_tenure due[MOST_WRITES];
    size_t count = choose_writes(self, due);
    tl_status status = TL_OK;
    for (const tl_tenure *one = due; one < due + count; one++) {
        if (status != TL_SYSTEM) {
            status = tl_lease_amend(&cluster->gazetteer, &one->scene, one->fence,
                                    one->is_released ? &one->parting : NULL, NULL);
        }
        uv_mutex_lock(&cluster->lock);
        tl_tenure *tenure = tl_cluster_find_tenure(cluster, one->scene.uid);
        if (tenure != NULL && tenure->fence == one->fence && status == TL_OK && one->is_released) {
            end_tenure(cluster, tenure);
        } else if (tenure != NULL && status != TL_OK) {
            tenure->has_news = !tenure->is_released;
        }
        uv_mutex_unlock(&cluster->lock);
    }
    return count > 0 && due[0].is_released;
}

// A tenure begins after the copy of the directory has its deed, so the copy is never the older.
static void find_losses(tl_cluster *cluster) {
    for (size_t i = 0;; i++) {
        uv_mutex_lock(&cluster->lock);
        bool is_there = i < cluster->tenures.count;
        tl_tenure held = is_there ? cluster->tenures.items[i] : (tl_tenure){0};
        uv_mutex_unlock(&cluster->lock);
        if (!is_there) {
            return;
        }
        tl_deed deed;
        if (held.is_released || held.is_lost ||
            (tl_gazetteer_find(&cluster->gazetteer, held.scene.name, &deed) &&
             deed.scene.uid == held.scene.uid && deed.fence == held.fence)) {
            continue;
        }
        uv_mutex_lock(&cluster->lock);
        tl_tenure *tenure = &cluster->tenures.items[i]; // only this thread moves them
        if (tenure->fence == held.fence && !tenure->is_released) {
            tenure->is_lost = tl_cluster_tell(cluster, news_of(TL_NEWS_LOST, held.scene.name));
            if (tenure->bookkeeper != NULL) {
                tl_bookkeeper_limit(tenure->bookkeeper, 0);
            }
        }
        uv_mutex_unlock(&cluster->lock);
    }
}

// ---- The directory

static void weigh(clerk *self, const tl_deed *deed) {
    uint32_t index = tl_table_get(&self->load_of, deed->holder);
    if (index == TL_ABSENT) {
        index = (uint32_t)self->loads.count;
        if (!TL_PUSH(NULL, &self->loads, ((tl_load){.server = deed->holder})) ||
            !tl_table_set(&self->load_of, NULL, deed->holder, index)) {
            return;
        }
    }
    self->loads.items[index].scenes++;
    self->loads.items[index].players += deed->scene.players;
}

// With the lock held. A new scene that was given to this server waits for the parcel that founds
// it.
static bool falls_to_this_server(clerk *self, const tl_deed *deed) {
    tl_roster *roster = &self->cluster->roster;
    bool has_waited = self->now > deed->seen_at + TL_HEIR_GRACE;
    if (tl_cluster_find_tenure(self->cluster, deed->scene.uid) != NULL) {
        return false;
    }
    if (deed->holder == roster->id) {
        return deed->fence > 0 || has_waited;
    }
    tl_standing standing = deed->holder != 0 ? tl_roster_look_up(roster, deed->holder, NULL)
                           : has_waited      ? TL_LONG_GONE
                                             : TL_GONE;
    return standing == TL_LONG_GONE ||
           (standing == TL_GONE && tl_roster_is_heir(roster, deed->scene.uid));
}

static void look_at(void *context, const tl_deed *deed) {
    clerk *self = context;
    if (!deed->awake && !deed->scene.closed) {
        return;
    }
    if (deed->awake && deed->holder != 0) {
        weigh(self, deed);
    }
    uv_mutex_lock(&self->cluster->lock);
    if (self->seeks_orphans && falls_to_this_server(self, deed)) {
        if (deed->scene.closed) {
            self->unburied = *deed;
        } else {
            (void)tl_cluster_tell(self->cluster, news_of(TL_NEWS_ORPHAN, deed->scene.name));
        }
    }
    uv_mutex_unlock(&self->cluster->lock);
}

// Orphans are named again for as long as they are such, but not while the last are still unread.
static void look_through_directory(clerk *self) {
    tl_cluster *cluster = self->cluster;
    uv_mutex_lock(&cluster->lock);
    self->seeks_orphans = !cluster->retiring && cluster->orphans == 0;
    uv_mutex_unlock(&cluster->lock);
    self->loads.count = 0;
    tl_table_clear(&self->load_of);
    self->unburied.revision = 0;
    tl_gazetteer_list(&cluster->gazetteer, look_at, self);
    tl_roster_weigh(&cluster->roster, self->loads.items, self->loads.count);
    if (self->unburied.revision != 0) {
        (void)tl_lease_bury(&cluster->gazetteer, &self->unburied, NULL); // or else next time
    }
}

static void fill_gaps(tl_feed *feed, bool is_due) {
    if (atomic_load(&feed->has_gap) || (is_due && tl_feed_may_be_behind(feed))) {
        (void)tl_feed_catch_up(feed, NULL); // or else next time
    }
}

// Claims fail at once while the directory is in trouble, so it is for this to find that it is over.
static void catch_up(clerk *self) {
    tl_cluster *cluster = self->cluster;
    if (tl_broker_check(cluster->broker, TL_DIRECTORY, NULL) != TL_OK) {
        tl_deed deed;
        (void)tl_gazetteer_read(&cluster->gazetteer, TL_MAIN_SCENE, &deed, NULL);
    }
    bool is_due = self->now - self->caught_up_at >= TL_SECOND;
    self->caught_up_at = is_due ? self->now : self->caught_up_at;
    fill_gaps(&cluster->gazetteer.feed, is_due);
    fill_gaps(&cluster->parcels, is_due);
}

// ---- The thread

// False when it is stopping.
static bool rest(tl_cluster *cluster) {
    uv_sleep(SHORTEST_REST);
    uv_mutex_lock(&cluster->lock);
    if (!cluster->clerk_is_due && !cluster->stopping) {
        (void)uv_cond_timedwait(&cluster->for_clerk, &cluster->lock, LONGEST_REST);
    }
    cluster->clerk_is_due = false;
    bool goes_on = !cluster->stopping;
    uv_mutex_unlock(&cluster->lock);
    return goes_on;
}

void tl_cluster_run_clerk(void *cluster) {
    clerk self = {.cluster = cluster};
    do {
        self.now = uv_hrtime();
        (void)write_deeds(&self);
        catch_up(&self);
        find_losses(cluster);
        look_through_directory(&self);
    } while (rest(cluster));

    for (uint64_t began = uv_hrtime(); write_deeds(&self) && uv_hrtime() - began < LAST_EFFORT;) {
        uv_sleep(SHORTEST_REST);
    }
    tl_free(NULL, self.loads.items);
    tl_table_free(&self.load_of, NULL);
}
