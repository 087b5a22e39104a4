// Freight: entities that do not fit in a packet of a transport that may lose it. Fragments of a
// packet would have to arrive all together, so these go as reliable messages instead. Sections
// leave a slot out from when it is set aside until its message has arrived.
#include "sync/server.h"

#include "base/error.h"

enum {
    MAX_LOAD =
        64 * 1024 // bytes in the channel, beyond which freight waits so that it cannot pile up
};

bool tl_freight_set_aside(const tl_server *server, tl_viewer *viewer, uint32_t slot) {
    tl_page_of(&viewer->knowledge, slot)->freight |= tl_slot_bit(slot);
    return TL_PUSH(server->allocator, &viewer->freight, (tl_shipment){.slot = slot});
}

// A slot that has been emptied while it waited needs no message, and keeps an end of zero.
static tl_status ship(tl_clerk *clerk, tl_viewer *viewer, tl_shipment *shipment, tl_notes *notes,
                      tl_error *error) {
    tl_page *page = tl_page_of(&viewer->knowledge, shipment->slot);
    uint32_t bit = shipment->slot % TL_PAGE_SLOTS;
    if (!(tl_page_held(page) & TL_BIT(bit))) {
        return TL_OK;
    }
    const tl_server *server = clerk->server;
    tl_desk desk = {clerk, viewer, .out = &clerk->message, .notes = notes};
    tl_writer_clear(desk.out);
    tl_write_count(desk.out, TL_SAY_FREIGHT);
    tl_write_count(desk.out, server->history.tick);
    tl_write_slot(desk.out, shipment->slot);
    tl_note(notes, TL_PIECE_FREIGHT, shipment->slot);
    tl_section_write_entity(&desk, page, bit);
    TL_TRY(tl_post_written(server, viewer, desk.out, error));
    tl_note(notes, TL_PIECE_SHIPPED, 0);
    tl_knowledge_ship(page, bit);
    shipment->stamp = tl_viewer_stamp(viewer, server->history.tick);
    shipment->end = viewer->channel.posted;
    return TL_OK;
}

// The packet that acknowledged a message has settled all that went before the message did.
static void land(tl_viewer *viewer) {
    tl_shipment *shipments = viewer->freight.items;
    size_t count = 0;
    for (; count < viewer->shipped && shipments[count].end <= viewer->channel.acknowledged;
         count++) {
        tl_page *page = tl_page_of(&viewer->knowledge, shipments[count].slot);
        page->freight &= ~tl_slot_bit(shipments[count].slot);
        if (shipments[count].end != 0) {
            tl_knowledge_land(page, shipments[count].slot % TL_PAGE_SLOTS, shipments[count].stamp);
        }
    }
    viewer->shipped -= count;
    viewer->freight.count -= count;
    memmove(shipments, shipments + count, viewer->freight.count * sizeof *shipments);
}

tl_status tl_freight_run(tl_clerk *clerk, tl_viewer *viewer, tl_notes *notes, tl_error *error) {
    if (viewer->freight.count == 0) {
        return TL_OK;
    }
    land(viewer);

    // The first never waits, or a steady stream of events would keep it out.
    while (viewer->shipped < viewer->freight.count &&
           (viewer->shipped == 0 || tl_channel_backlog(&viewer->channel) < MAX_LOAD)) {
        TL_TRY(ship(clerk, viewer, &viewer->freight.items[viewer->shipped], notes, error));
        viewer->shipped++;
    }
    return TL_OK;
}
