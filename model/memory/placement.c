#include "model/memory/placement.h"

enum { PAGE_LINES = (2 << 20) / LINE_BYTES, LEAST_ALIGNMENT_LINES = 512 / LINE_BYTES };

bool placements_create(struct placements *placements, struct arena *arena,
                       const struct memory *memory, uint64_t local_bytes) {
    *placements = (struct placements){.count = memory_allocation_count(memory) + 1};
    placements->items = arena_alloc(arena, placements->count, sizeof *placements->items);
    if (!placements->items)
        return false;

    uint64_t next_line = 0;
    for (size_t i = placements->count; i-- > 0;) {
        const struct allocation_info info =
            i == LOCAL_PLACEMENT ? (struct allocation_info){.size_bytes = local_bytes}
                                 : memory_allocation(memory, i - 1);
        const uint64_t lines = divide_up(info.size_bytes, LINE_BYTES);
        // cudaMalloc packs small buffers, so they cannot count on more than its least alignment.
        const uint64_t offset = lines < PAGE_LINES / 2 ? LEAST_ALIGNMENT_LINES : 0;
        placements->items[i] = (struct placement){.first_line = (uint32_t)(next_line + offset),
                                                  .lines = lines,
                                                  .is_pinned = info.is_pinned};
        next_line += round_up(lines, PAGE_LINES);
    }
    return true;
}

uint64_t device_lines(const struct placements *placements) {
    uint64_t lines = 0;
    for (size_t i = 0; i < placements->count; i++)
        lines += placements->items[i].is_pinned ? 0 : placements->items[i].lines;
    return lines;
}
