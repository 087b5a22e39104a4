#include "link/frame.h"

// A lead is a count: the next page, the trailer, or from here up a zig-zagged jump between pages.
// A packet ends where only padding is left, which no count can be mistaken for.
enum {
    NEXT_PAGE,
    TRAILER,
};

enum {
    OP_BITS = 2,
    SLOT_SHIFT = 6,
};

void tl_write_section_lead(tl_writer *writer, tl_sections *sections, uint32_t page,
                           uint64_t basis) {
    uint64_t jump = tl_zigzag((int64_t)page - sections->page);
    tl_write_count(writer, jump == 0 ? NEXT_PAGE : TRAILER + jump);
    sections->page = page + 1;
    if (!tl_write_flag(writer, basis == sections->basis)) {
        tl_write_count(writer, basis != 0 ? sections->settled - basis + 1 : 0);
        sections->basis = basis != 0 ? basis : sections->basis;
    }
}

void tl_write_trailer(tl_writer *writer, tl_trailer trailer, tl_notes *notes) {
    tl_write_count(writer, TRAILER);
    tl_write_flag(writer, trailer.has_digest);
    tl_note(notes, TL_PIECE_TRAILER, 0);
    if (trailer.has_digest) {
        tl_write(writer, tl_low_bits(trailer.digest, TL_DIGEST_BITS), TL_DIGEST_BITS);
        tl_note(notes, TL_PIECE_DIGEST, tl_low_bits(trailer.digest, TL_DIGEST_BITS));
    }
    if (tl_write_flag(writer, trailer.has_mark)) {
        tl_write(writer, tl_low_bits(trailer.ran, TL_MARK_BITS), TL_MARK_BITS);
        tl_write_flag(writer, trailer.whole);
    }
    tl_note(notes, trailer.has_mark ? TL_PIECE_MARK : TL_PIECE_NO_MARK,
            (uint64_t)trailer.ran << 1 | trailer.whole);
}

tl_trailer tl_read_trailer(tl_reader *reader) {
    tl_trailer trailer = {.has_digest = tl_read_flag(reader)};
    trailer.digest = trailer.has_digest ? tl_read(reader, TL_DIGEST_BITS) : 0;
    trailer.has_mark = tl_read_flag(reader);
    trailer.ran = trailer.has_mark ? (uint32_t)tl_read(reader, TL_MARK_BITS) : 0;
    trailer.whole = trailer.has_mark && tl_read_flag(reader);
    tl_expect_end(reader);
    return trailer;
}

tl_lead tl_read_lead(tl_reader *reader, tl_sections *sections, uint32_t *page, uint64_t *basis) {
    if (tl_reader_is_at_end(reader)) {
        return TL_LEAD_END;
    }
    uint64_t lead = tl_read_count(reader, 2 * TL_MAX_PAGES + TRAILER);
    if (lead == TRAILER) {
        return TL_LEAD_TRAILER;
    }
    *page = (uint32_t)(sections->page + (lead == NEXT_PAGE ? 0 : tl_unzigzag(lead - TRAILER)));
    sections->page = *page + 1;
    *basis = sections->basis;
    if (!tl_read_flag(reader)) {
        uint64_t back = tl_read_count(reader, sections->settled);
        *basis = back != 0 ? sections->settled - back + 1 : 0;
        sections->basis = back != 0 ? *basis : sections->basis;
    }
    return tl_expect(reader, *page < TL_MAX_PAGES) ? TL_LEAD_SECTION : TL_LEAD_END;
}

// The Rice shift that suits the gaps between this many slots of a page.
static int gap_shift(uint64_t count) {
    return TL_MAX(5 - tl_bit_width(count), 0);
}

void tl_write_exceptions(tl_writer *writer, uint64_t slots) {
    if (slots == 0) {
        tl_write_count(writer, 0);
        return;
    }
    uint64_t count = (uint64_t)__builtin_popcountll(slots);
    uint64_t next = 0;
    tl_write_count(writer, count);
    TL_EACH_BIT (bit, slots) {
        tl_write_rice(writer, (uint32_t)(bit - next), gap_shift(count));
        next = bit + 1;
    }
}

uint64_t tl_read_exceptions(tl_reader *reader) {
    uint64_t count = tl_read_count(reader, TL_PAGE_SLOTS);
    uint64_t slots = 0;
    uint64_t next = 0;
    for (uint64_t i = 0; i < count; i++, next++) {
        next += tl_read_rice(reader, gap_shift(count));
        if (!tl_expect(reader, next < TL_PAGE_SLOTS)) {
            return 0;
        }
        slots |= TL_BIT(next);
    }
    return slots;
}

void tl_write_op(tl_writer *writer, tl_op op) {
    if (tl_write_flag(writer, op != TL_OP_UPDATE)) {
        tl_write(writer, op, OP_BITS);
    }
}

tl_op tl_read_op(tl_reader *reader) {
    tl_op op = tl_read_flag(reader) ? (tl_op)tl_read(reader, OP_BITS) : TL_OP_UPDATE;
    return reader->failed ? TL_OP_SKIP : op;
}

void tl_write_slot(tl_writer *writer, uint32_t slot) {
    if (tl_write_flag(writer, slot != TL_NO_SLOT)) {
        tl_write_rice(writer, slot, SLOT_SHIFT);
    }
}

uint32_t tl_read_slot(tl_reader *reader) {
    if (!tl_read_flag(reader)) {
        return TL_NO_SLOT;
    }
    uint32_t slot = tl_read_rice(reader, SLOT_SHIFT);
    return tl_expect(reader, slot < TL_MAX_PAGES * TL_PAGE_SLOTS) ? slot : TL_NO_SLOT;
}

uint64_t tl_digest_personal(bool owned, uint64_t private_hash, tl_bytes references) {
    uint64_t hash = owned ? tl_hash_word(private_hash, 1) : 0;
    return references.size > 0 ? tl_hash_bytes(hash, references.data, references.size) : hash;
}
