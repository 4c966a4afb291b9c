// An allocation's sum is that of its pages' sums, in order, so it is the same on any number of
// threads.
#include "isa/base/arithmetic.h"
#include "isa/base/parallel.h"
#include "isa/memory/elements.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { PIECE_PAGES = 512, PIECE_BYTES = PIECE_PAGES * PAGE_BYTES, MOST_PIECES = 1024 };

struct piece {
    uint64_t address;
    size_t size_bytes;
    double page_sums[PIECE_PAGES];
    uint32_t crc32;
};

struct summing {
    const struct memory *memory;
    struct piece *pieces;
};

static bool sum_piece(void *context, size_t index) {
    const struct summing *summing = context;
    const struct element_loops *loops = ON_HOST(best_host(), element_loops);
    struct piece *piece = &summing->pieces[index];
    const size_t allocation = allocation_of(piece->address);
    const struct element_type *type = summing->memory->allocations.items[allocation].fill.type;
    const uint8_t *in_place = memory_bytes_to_read(summing->memory, allocation);
    for (size_t at = 0; at < piece->size_bytes; at += SUMMED_BYTES) {
        _Alignas(64) uint8_t copied[SUMMED_BYTES];
        const size_t count = (size_t)earlier((int64_t)(piece->size_bytes - at), SUMMED_BYTES);
        const uint8_t *bytes = copied;
        if (in_place && count == SUMMED_BYTES)
            bytes = in_place + (piece->address & ALLOCATION_OFFSET_MASK) + at;
        else
            memory_read(summing->memory, piece->address + at, copied, count);
        piece->crc32 = count == SUMMED_BYTES ? loops->continue_crc32(piece->crc32, bytes)
                                             : (uint32_t)crc32_z(piece->crc32, bytes, count);
        const size_t whole_elements = count - count % type->size_bytes;
        memset(copied + whole_elements, 0, SUMMED_BYTES - whole_elements);
        loops->sum_pages(type, bytes, &piece->page_sums[at / PAGE_BYTES]);
    }
    return true;
}

struct checksum memory_checksum(const struct memory *memory, size_t allocation, unsigned threads) {
    const struct allocation_info info = memory->allocations.items[allocation].info;
    const uint64_t size_bytes = info.size_bytes - info.padding_bytes;
    const size_t wanted = (size_t)earlier((int64_t)divide_up(size_bytes, PIECE_BYTES), MOST_PIECES);
    struct piece one;
    struct piece *many = wanted > 1 ? malloc(wanted * sizeof *many) : NULL;
    struct summing summing = {memory, many ? many : &one};
    struct checksum checksum = {0};
    for (uint64_t done = 0; done < size_bytes;) {
        size_t count = 0;
        for (; count < (many ? wanted : 1) && done < size_bytes; done += PIECE_BYTES)
            summing.pieces[count++] = (struct piece){
                .address = allocation_address(allocation) + done,
                .size_bytes = (size_t)earlier((int64_t)(size_bytes - done), PIECE_BYTES)};
        parallel_for(count, threads, sum_piece, &summing);
        for (const struct piece *piece = summing.pieces; piece < summing.pieces + count; piece++) {
            for (size_t page = 0; page * PAGE_BYTES < piece->size_bytes; page++)
                checksum.sum += piece->page_sums[page];
            checksum.crc32 =
                (uint32_t)crc32_combine(checksum.crc32, piece->crc32, (z_off_t)piece->size_bytes);
        }
    }
    free(many);
    return checksum;
}
