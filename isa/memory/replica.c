// A replica has the allocations of another process or of a real card, at the pointers that they had
// there. Nothing is mapped at those, so any number of replicas can share a process.
#include "isa/memory/allocation.h"

#include <inttypes.h>
#include <stdlib.h>

struct memory *memory_create_replica(wt_error *error) {
    struct memory *memory = memory_create(UINT64_MAX, error);
    if (memory)
        memory->is_replica = true;
    return memory;
}

static uint64_t end_of(const struct allocation *allocation) {
    return allocation->pointer + allocation->info.size_bytes;
}

static const struct allocation *by_pointer(const struct memory *memory, size_t place) {
    return &memory->allocations.items[memory->in_pointer_order.items[place]];
}

bool replica_put(struct memory *memory, size_t number, struct allocation allocation,
                 wt_error *error) {
    const size_t count = memory->in_pointer_order.count;
    const bool is_taken =
        number < memory->allocations.count && memory->allocations.items[number].pointer != 0;
    if (is_taken || allocation.info.size_bytes > MAX_ALLOCATION_BYTES || allocation.pointer == 0 ||
        allocation.pointer >= STRAY_POINTER / 2 || allocation.pointer % PADDING_BYTES != 0 ||
        (count > 0 && allocation.pointer < end_of(by_pointer(memory, count - 1))))
        return FAIL(error, "allocation %zu cannot lie at 0x%" PRIx64, number, allocation.pointer);
    while (memory->allocations.count <= number)
        if (!ARRAY_PUSH(&memory->allocations,
                        (struct allocation){.info.argument = NOT_AN_ARGUMENT}))
            return OUT_OF_MEMORY(error);
    if (!ARRAY_PUSH(&memory->in_pointer_order, number))
        return OUT_OF_MEMORY(error);
    memory->allocations.items[number] = allocation;
    memory->next_pointer = (end_of(&allocation) / SLACK_BYTES + 3) * SLACK_BYTES;
    return true;
}

bool memory_replicate(struct memory *memory, size_t allocation, struct allocation_info info,
                      uint64_t pointer, const uint8_t *bytes, wt_error *error) {
    const struct fill fill = {.type = element_type_named(text_of("u8"), error)};
    return replica_put(memory, allocation,
                       (struct allocation){info, pointer, (uint8_t *)bytes, fill}, error);
}

struct numbered_pointer {
    uint64_t pointer;
    size_t number;
};

static int by_rising_pointer(const void *left, const void *right) {
    const struct numbered_pointer *a = left, *b = right;
    return (a->pointer > b->pointer) - (a->pointer < b->pointer);
}

static bool replicate_as_now(struct memory *replica, const struct memory *flat, size_t number,
                             bool is_wanted, wt_error *error) {
    const struct allocation *original = &flat->allocations.items[number];
    if (!original->bytes) // it has been released
        return true;
    uint8_t *bytes = is_wanted ? arena_alloc(&replica->pages, 1, padded_bytes(original)) : NULL;
    if (bytes)
        memory_read(flat, allocation_address(number), bytes, original->info.size_bytes);
    return (bytes || !is_wanted || OUT_OF_MEMORY(error)) &&
           memory_replicate(replica, number, original->info, original->pointer, bytes, error);
}

struct memory *memory_snapshot(const struct memory *flat, const bool *wanted, wt_error *error) {
    const size_t count = flat->allocations.count;
    struct numbered_pointer *order = calloc(count + 1, sizeof *order);
    struct memory *replica = order || OUT_OF_MEMORY(error) ? memory_create_replica(error) : NULL;
    bool ok = replica != NULL;
    for (size_t i = 0; ok && i < count; i++)
        order[i] = (struct numbered_pointer){flat->allocations.items[i].pointer, i};
    if (ok)
        qsort(order, count, sizeof *order, by_rising_pointer);
    for (size_t i = 0; ok && i < count; i++)
        ok = replicate_as_now(replica, flat, order[i].number, wanted[order[i].number], error);
    free(order);
    if (ok)
        return replica;
    memory_free(replica);
    return NULL;
}

// A pointer between two allocations counts from the nearer one.
uint64_t replica_address(const struct memory *memory, uint64_t pointer) {
    const size_t count = memory->in_pointer_order.count;
    size_t above = 0;
    for (size_t high = count; above < high;) {
        const size_t middle = (above + high) / 2;
        if (by_pointer(memory, middle)->pointer <= pointer)
            above = middle + 1;
        else
            high = middle;
    }
    const uint64_t end = above > 0 ? end_of(by_pointer(memory, above - 1)) : 0;
    const uint64_t past = above == 0 ? UINT64_MAX : pointer < end ? 0 : pointer - end;
    const uint64_t before =
        above < count ? by_pointer(memory, above)->pointer - pointer : UINT64_MAX;
    if (past >= SLACK_BYTES && before > SLACK_BYTES)
        return pointer | STRAY_POINTER;
    const size_t nearest = memory->in_pointer_order.items[past <= before ? above - 1 : above];
    return allocation_address(nearest) + pointer - memory->allocations.items[nearest].pointer;
}
