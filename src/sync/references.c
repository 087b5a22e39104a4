// References, which each viewer is told as its own slots, and so cannot share with others.
#include "sync/server.h"

#include "base/error.h"

static void write_name(void *context, tl_writer *writer, tl_entity entity) {
    const tl_namer *namer = context;
    const tl_viewer *viewer = namer->viewer;
    uint32_t slot = tl_viewer_slot_of(namer->server, viewer, entity);
    if (slot == TL_NO_SLOT && namer->with_parting) {
        const tl_leaver *leaver = tl_viewer_leaver(viewer, entity);
        uint32_t stamp = tl_viewer_stamp(viewer, namer->server->history.tick);
        slot = leaver != NULL && leaver->stamp == stamp ? leaver->slot : TL_NO_SLOT;
    }
    if (slot != TL_NO_SLOT) {
        tl_page_of(&viewer->knowledge, slot)->exposed |= tl_slot_bit(slot);
    }
    tl_write_slot(writer, slot);
}

tl_naming tl_slot_naming(tl_namer *namer) {
    return (tl_naming){.context = namer, .write = write_name};
}

void tl_references_notice(const tl_server *server, tl_viewer *viewer, tl_entity target) {
    const tl_referrers *referrers = &server->history.referrers;
    const tl_backlink *link = NULL;
    while (!viewer->recheck_all && (link = tl_referrers_next(referrers, target, link)) != NULL) {
        uint32_t seat = server->world->records.items[link->record].seat;
        uint32_t slot = tl_gaze_slot_of_seat(&viewer->gaze, seat);
        if (slot != TL_NO_SLOT) {
            tl_page_of(&viewer->knowledge, slot)->recheck |= tl_slot_bit(slot);
        }
        viewer->rewired = true;

        // Past the size of the view, going through the view is less work.
        viewer->recheck_all = ++viewer->links_followed > viewer->knowledge.held_count;
    }
}

// An entity's references, in the viewer's terms, are the value that told compares.
static bool rewire_slot(tl_clerk *clerk, tl_viewer *viewer, uint32_t slot) {
    const tl_world *world = clerk->server->world;
    const tl_page *page = tl_page_of(&viewer->knowledge, slot);
    const tl_record *record = &world->records.items[page->slots->tag[slot % TL_PAGE_SLOTS]];
    bool owned = (page->owned & tl_slot_bit(slot)) != 0;
    int last = owned ? TL_PART_PRIVATE_REFERENCES : TL_PART_PUBLIC_REFERENCES;
    tl_namer namer = {clerk->server, viewer, .with_parting = false};
    tl_naming naming = tl_slot_naming(&namer);
    tl_writer_clear(&clerk->message);
    for (int name = TL_PART_PUBLIC_REFERENCES; name <= last; name++) {
        const tl_part *part = &tl_world_plan(world, record->kind)->parts[name];
        tl_cell row[TL_MAX_FIELDS];
        tl_world_gather(world, record, part, row);
        tl_row_write(&clerk->message, part, row, &naming);
    }
    return !clerk->message.failed &&
           tl_knowledge_set_value(&viewer->knowledge, slot, tl_writer_bytes(&clerk->message));
}

tl_status tl_references_update(tl_clerk *clerk, tl_viewer *viewer, tl_error *error) {
    if (!viewer->rewired) {
        return TL_OK;
    }
    for (uint32_t i = 0; i < viewer->knowledge.pages.count; i++) {
        tl_page *page = &viewer->knowledge.pages.items[i];
        TL_EACH_BIT (bit, viewer->recheck_all ? page->refers : page->recheck) {
            if (!rewire_slot(clerk, viewer, i * TL_PAGE_SLOTS + (uint32_t)bit)) {
                return TL_OUT_OF_MEMORY(error);
            }
        }
        page->recheck = 0;
    }
    viewer->recheck_all = false;
    viewer->rewired = false;
    viewer->links_followed = 0;
    return TL_OK;
}
