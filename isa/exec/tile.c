#include "isa/exec/tile.h"

#include "isa/base/arithmetic.h"
#include "isa/program/scalar.h"

#include <string.h>

// A swizzle reorders the granules of each line, by the line's number.
enum { GRANULE_BYTES = 16, SWIZZLED_LINE_BYTES = 128, LONGEST_ROW_BYTES = 256 * 8 };

// What lies outside a tensor of any floating-point type, in each half word.
enum { FILLING_NAN = 0x7ff7 };

uint32_t tile_pitch_bytes(const struct box *box) {
    return box->map.swizzle ? (uint32_t)GRANULE_BYTES << box->map.swizzle : box_row_bytes(box);
}

static uint32_t swizzled(const struct box *box, uint32_t offset) {
    return offset ^ offset / SWIZZLED_LINE_BYTES % (1U << box->map.swizzle) * GRANULE_BYTES;
}

static void fill(uint8_t *row, uint32_t bytes, bool with_nans) {
    const uint16_t filling = with_nans ? FILLING_NAN : 0;
    for (uint32_t at = 0; at < bytes; at += sizeof filling)
        memcpy(row + at, &filling, sizeof filling);
}

static void round_to_tf32(uint8_t *row, uint32_t bytes) {
    const struct op rounding = {.code = OP_CONVERT, .type = TYPE_TF32, .from = TYPE_F32};
    for (uint32_t at = 0, word = 0; at < bytes; at += sizeof word) {
        memcpy(&word, row + at, sizeof word);
        word = (uint32_t)scalar_evaluate(&rounding, word, 0, 0, false).d;
        memcpy(row + at, &word, sizeof word);
    }
}

void tile_load(uint8_t *shared, uint32_t offset, const struct box *box,
               const struct memory *memory) {
    const uint32_t row_bytes = box_row_bytes(box);
    const uint32_t pitch_bytes = tile_pitch_bytes(box);
    uint8_t buffer[LONGEST_ROW_BYTES];
    for (struct box_walk walk = box_walk(box); box_next_row(&walk); offset += pitch_bytes) {
        const struct box_row *inside = &walk.row;
        uint8_t *row = box->map.swizzle ? buffer : shared + offset;
        if (inside->bytes < row_bytes)
            fill(row, row_bytes, box->map.fills_nan);
        if (inside->bytes > 0)
            memory_read(memory, inside->address, row + inside->skipped_bytes, inside->bytes);
        if (box->map.element >= MAP_TF32)
            round_to_tf32(row + inside->skipped_bytes, inside->bytes);
        for (uint32_t at = 0; box->map.swizzle && at < row_bytes; at += GRANULE_BYTES)
            memcpy(shared + swizzled(box, offset + at), row + at, GRANULE_BYTES);
    }
}

void combine_bytes(uint8_t *target, const uint8_t *source, size_t bytes,
                   const struct op *reduction) {
    if (!reduction) {
        memmove(target, source, bytes);
        return;
    }
    const size_t element_bytes = type_bits(reduction->type) / 8;
    for (size_t at = 0; at < bytes; at += element_bytes) {
        uint64_t element = 0;
        uint64_t operand = 0;
        memcpy(&element, target + at, element_bytes);
        memcpy(&operand, source + at, element_bytes);
        element = scalar_combine(reduction, element, operand, 0);
        memcpy(target + at, &element, element_bytes);
    }
}

// The card writes whole granules, even past the end of the tensor's row.
static bool store_row(const uint8_t *row, struct box_row inside, const struct op *reduction,
                      struct memory *memory, wt_error *error) {
    inside.bytes = (uint32_t)round_up(inside.bytes, GRANULE_BYTES);
    if (!reduction)
        return memory_write(memory, inside.address, row, inside.bytes, error);
    uint8_t old[LONGEST_ROW_BYTES];
    for (size_t at = 0; at < inside.bytes; at += sizeof old) {
        const size_t bytes = inside.bytes - at < sizeof old ? inside.bytes - at : sizeof old;
        memory_read(memory, inside.address + at, old, bytes);
        combine_bytes(old, row + at, bytes, reduction);
        if (!memory_write(memory, inside.address + at, old, bytes, error))
            return false;
    }
    return true;
}

bool tile_store(const uint8_t *shared, uint32_t offset, const struct box *box,
                const struct op *reduction, struct memory *memory, wt_error *error) {
    const uint32_t pitch_bytes = tile_pitch_bytes(box);
    uint8_t buffer[SWIZZLED_LINE_BYTES];
    for (struct box_walk walk = box_walk(box); box_next_row(&walk); offset += pitch_bytes) {
        for (uint32_t at = 0; box->map.swizzle && at < pitch_bytes; at += GRANULE_BYTES)
            memcpy(buffer + at, shared + swizzled(box, offset + at), GRANULE_BYTES);
        if (walk.row.bytes > 0 && !store_row(box->map.swizzle ? buffer : shared + offset, walk.row,
                                             reduction, memory, error))
            return false;
    }
    return true;
}
