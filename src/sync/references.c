// References, which each viewer is told as its own slots, and so cannot share with others.
#include "sync/server.h"

#include "base/error.h"

static void write_named_slot(const tl_viewer *viewer, tl_writer *writer, uint32_t slot) {
    if (slot != TL_NO_SLOT) {
        tl_page_of(viewer->knowledge, slot)->exposed |= tl_slot_bit(slot);
    }
    tl_write_slot(writer, slot);
}

static void write_held(void *context, tl_writer *writer, tl_entity entity) {
    const tl_viewer *viewer = context;
    write_named_slot(viewer, writer, tl_knowledge_find(viewer->knowledge, entity));
}

static void write_held_or_parting(void *context, tl_writer *writer, tl_entity entity) {
    const tl_viewer *viewer = context;
    uint32_t slot = tl_table_get(&viewer->knowledge->slot_of, entity);
    const tl_page *page = slot != TL_ABSENT ? tl_page_of(viewer->knowledge, slot) : NULL;
    bool named = page != NULL && ((tl_page_held(page) | page->parting) & tl_slot_bit(slot)) != 0;
    write_named_slot(viewer, writer, named ? slot : TL_NO_SLOT);
}

tl_naming tl_slot_naming(tl_viewer *viewer, bool with_parting) {
    return (tl_naming){.context = viewer,
                       .write = with_parting ? write_held_or_parting : write_held};
}

void tl_references_notice(const tl_server *server, tl_viewer *viewer, tl_entity target) {
    const tl_referrers *referrers = &server->history.referrers;
    const tl_backlink *link = NULL;
    while (!viewer->recheck_all && (link = tl_referrers_next(referrers, target, link)) != NULL) {
        tl_entity referrer = server->world->records.items[link->record].id;
        uint32_t slot = tl_knowledge_find(viewer->knowledge, referrer);
        if (slot != TL_NO_SLOT) {
            tl_page_of(viewer->knowledge, slot)->recheck |= tl_slot_bit(slot);
        }
        viewer->rewired = true;

        // Past the size of the view, going through the view is less work.
        viewer->recheck_all = ++viewer->links_followed > viewer->knowledge->key_count;
    }
}

// An entity's references, in the viewer's terms, are the value that told compares.
static bool rewire_slot(tl_server *server, tl_viewer *viewer, uint32_t slot) {
    const tl_world *world = server->world;
    const tl_page *page = tl_page_of(viewer->knowledge, slot);
    const tl_record *record = &world->records.items[page->slots->tag[slot % TL_PAGE_SLOTS]];
    bool owned = (page->owned & tl_slot_bit(slot)) != 0;
    int last = owned ? TL_PART_PRIVATE_REFERENCES : TL_PART_PUBLIC_REFERENCES;
    tl_naming naming = tl_slot_naming(viewer, false);
    tl_writer_clear(&server->message);
    for (int name = TL_PART_PUBLIC_REFERENCES; name <= last; name++) {
        const tl_part *part = &tl_world_plan(world, record->kind)->parts[name];
        tl_cell row[TL_MAX_FIELDS];
        tl_world_gather(world, record, part, row);
        tl_row_write(&server->message, part, row, &naming);
    }
    return !server->message.failed &&
           tl_knowledge_set_value(viewer->knowledge, slot, tl_writer_bytes(&server->message));
}

tl_status tl_references_update(tl_server *server, tl_viewer *viewer, tl_error *error) {
    if (!viewer->rewired) {
        return TL_OK;
    }
    for (uint32_t i = 0; i < viewer->knowledge->pages.count; i++) {
        tl_page *page = &viewer->knowledge->pages.items[i];
        TL_EACH_BIT (bit, viewer->recheck_all ? page->refers : page->recheck) {
            if (!rewire_slot(server, viewer, i * TL_PAGE_SLOTS + (uint32_t)bit)) {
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
