#include "model/device/l2_state.h"

#include <stdlib.h>
#include <string.h>

// A physical line has 31 bits. Allocations start in the lower half, and local memory far above.
enum { ALLOCATION_LINE_MASK = (1 << 30) - 1, FIRST_LOCAL_LINE = 3 << 29 };

_Static_assert((int)LOGGED_LINE_BYTES == (int)LINE_BYTES, "the line log has L2's lines");

bool device_create_lasting(struct device *device, const struct gpu_config *gpu, wt_error *error) {
    *device = (struct device){.memory = memory_create_flat(error)};
    return device->memory && device_track_l2(device, gpu, error);
}

bool device_track_l2(struct device *device, const struct gpu_config *gpu, wt_error *error) {
    device->contents = calloc(1, sizeof *device->contents);
    if (!device->contents ||
        !ARRAY_PUSH(&device->placements, (struct placement){.first_line = FIRST_LOCAL_LINE}))
        return OUT_OF_MEMORY(error);
    contents_create(device->contents, gpu);
    return true;
}

static void *duplicate(const void *bytes, size_t size_bytes) {
    void *copy = malloc(size_bytes);
    return copy ? memcpy(copy, bytes, size_bytes) : NULL;
}

bool device_snapshot(struct device *copy, const struct device *device, const bool *wanted,
                     wt_error *error) {
    *copy = (struct device){.memory = memory_snapshot(device->memory, wanted, error),
                            .contents = duplicate(device->contents, sizeof *device->contents),
                            .first_pointer = device->first_pointer};
    bool ok = copy->memory && copy->contents &&
              ARRAY_RESERVE(&copy->placements, device->placements.count);
    for (size_t i = 0; ok && i < device->placements.count; i++) {
        struct placement placement = device->placements.items[i];
        if (placement.stamps) {
            placement.stamps =
                duplicate(placement.stamps, placement.lines * sizeof *placement.stamps);
            ok = placement.stamps != NULL;
        }
        copy->placements.items[copy->placements.count++] = placement;
    }
    return ok || OUT_OF_MEMORY(error);
}

static struct placements placements_of(const struct device *device) {
    return (struct placements){.items = device->placements.items,
                               .count = device->placements.count,
                               .contents = device->contents};
}

// The card's memory is laid out as the pointers are.
bool device_place(struct device *device, size_t allocation, wt_error *error) {
    while (device->placements.count <= allocation + 1)
        if (!ARRAY_PUSH(&device->placements, (struct placement){0}))
            return OUT_OF_MEMORY(error);
    struct placement *placement = &device->placements.items[allocation + 1];
    const struct allocation_info info = memory_allocation(device->memory, allocation);
    if (placement->lines > 0 || info.size_bytes == 0)
        return true;
    *placement = (struct placement){.lines = divide_up(info.size_bytes, LINE_BYTES),
                                    .is_pinned = info.is_pinned};
    if (info.is_pinned)
        return true;
    const uint64_t pointer = memory_pointer(device->memory, allocation_address(allocation));
    device->first_pointer = device->first_pointer ? device->first_pointer : pointer;
    placement->first_line = (pointer - device->first_pointer) / LINE_BYTES & ALLOCATION_LINE_MASK;
    placement->stamps = calloc(placement->lines, sizeof *placement->stamps);
    return placement->stamps || OUT_OF_MEMORY(error);
}

void device_unplace(struct device *device, size_t allocation) {
    if (allocation + 1 >= device->placements.count)
        return;
    struct placement *placement = &device->placements.items[allocation + 1];
    contents_forget(device->contents, placement);
    free(placement->stamps);
    *placement = (struct placement){0};
}

bool device_copy_placements(const struct device *device, uint64_t local_lines, struct arena *arena,
                            struct placements *placements, wt_error *error) {
    *placements = placements_of(device);
    placements->items =
        arena_copy(arena, placements->items, placements->count * sizeof *placements->items);
    if (!placements->items)
        return OUT_OF_MEMORY(error);
    placements->items[LOCAL_PLACEMENT].lines = local_lines;
    return true;
}

void device_use_bytes(struct device *device, uint64_t address, uint64_t bytes, enum visit visit,
                      struct dram_traffic *traffic) {
    const struct placements placements = placements_of(device);
    const uint64_t offset = address & ALLOCATION_OFFSET_MASK;
    const uint64_t first_line = offset / LINE_BYTES;
    const struct line_run run = {placement_of(address / LINE_BYTES), first_line,
                                 divide_up(offset + bytes, LINE_BYTES) - first_line, visit};
    contents_use(device->contents, &placements, run, traffic);
}

// Less those that a forgiven overrun has added.
static uint32_t lines_within(const struct device *device, const struct line_span *span) {
    const uint64_t line = span->address / LINE_BYTES;
    const uint64_t lines = device->placements.items[placement_of(line)].lines;
    const uint64_t left = lines > line_in_allocation(line) ? lines - line_in_allocation(line) : 0;
    return (span->read | span->written) &
           (left < SPAN_LINES ? (uint32_t)bit((unsigned)left) - 1 : UINT32_MAX);
}

void device_use_lines(struct device *device, const struct line_spans *spans) {
    struct dram_traffic ignored = {0};
    for (size_t i = 0; i < spans->count; i++) {
        const struct line_span *span = &spans->items[i];
        for (uint64_t left = lines_within(device, span); left;) {
            const unsigned first = lowest_bit(left);
            const bool is_written = span->written >> first & 1;
            const uint64_t alike = left & (is_written ? span->written : ~span->written);
            const unsigned count = lowest_bit(~(alike >> first));
            device_use_bytes(device, span->address + (uint64_t)first * LINE_BYTES,
                             (uint64_t)count * LINE_BYTES, is_written ? VISIT_WRITE : VISIT_READ,
                             &ignored);
            left &= ~(lowest_bits(count) << first);
        }
    }
}

struct l2_outlook device_l2_outlook(struct device *device, const struct line_spans *spans) {
    const struct l2_contents *contents = device->contents;
    contents_settle(device->contents);
    struct l2_outlook outlook = {0};
    struct contents_sweep sweep = {0};
    double dirtied = 0, redirtied = 0;
    for (size_t i = 0; i < spans->count; i++) {
        const struct line_span *span = &spans->items[i];
        const uint64_t first = span->address / LINE_BYTES;
        uint16_t *stamps = device->placements.items[placement_of(first)].stamps;
        const uint32_t lines = lines_within(device, span);
        outlook.lines += count_bits(lines);
        outlook.pinned_lines += stamps ? 0 : count_bits(lines);
        for (uint32_t left = stamps ? lines : 0; left; left &= left - 1) {
            const unsigned line = lowest_bit(left);
            uint16_t *own = &stamps[line_in_allocation(first) + line];
            const uint16_t stamp = *own;
            const bool is_kept = contents_reach(contents, &sweep, stamp);
            const bool is_read = span->read >> line & 1, is_written = span->written >> line & 1;
            *own |= stamp && !is_kept ? STAMP_DOOMED : 0;
            outlook.missing_reads += is_read && !is_kept;
            outlook.uncopied_reads +=
                is_read && is_kept && !(stamp & STAMP_COPIED) && contents->copied_line_room > 1;
            dirtied += is_written;
            redirtied += is_written && is_kept && contents_is_dirty(contents, stamp);
        }
    }
    outlook.write_backs = larger(contents->dirty_lines - redirtied -
                                     contents_dirty_room(contents, sweep.inserted_lines, dirtied),
                                 0);
    return outlook;
}
