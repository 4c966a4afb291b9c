// Global memory: a list of allocations, one for each buffer or __device__ variable. A sparse memory
// computes contents on demand, so reading costs nothing and a page is kept only once it has been
// written. A flat one is host memory, for whole programs.
// One thread may write to a memory, or any number may read it and hold views of it.
#ifndef WARPTIME_ISA_MEMORY_MEMORY_H
#define WARPTIME_ISA_MEMORY_MEMORY_H

#include "isa/base/diagnostic.h"
#include "isa/program/instruction.h"

// A global address is (allocation + 1) << ALLOCATION_SHIFT | offset. Allocations are numbered in
// the order in which they were added, and a released number is given out again. A pointer is what
// the kernel holds: the address itself, unless the memory is flat or has 32-bit pointers.
enum { ALLOCATION_SHIFT = 40, MAX_ALLOCATIONS = 4096, NOT_AN_ARGUMENT = -1 };

#define ALLOCATION_OFFSET_MASK ((UINT64_C(1) << ALLOCATION_SHIFT) - 1)
#define MAX_ALLOCATION_BYTES (UINT64_C(1) << (ALLOCATION_SHIFT - 1))
#define MAX_WRITTEN_BYTES (UINT64_C(4) << 30)
#define STRAY_POINTER (UINT64_C(1) << 63) // marks the address of a pointer into no allocation

// No other allocation lies this near to either end of one.
enum { SLACK_BYTES = 1 << 20 };

struct allocation_info {
    uint64_t size_bytes;
    int argument; // whose buffer it is, or NOT_AN_ARGUMENT
    bool is_pinned;
    uint64_t padding_bytes; // at its end, which a checksum leaves out
};

// Allocations by their number modulo 64; a clash only makes an answer more cautious.
typedef uint64_t allocation_set;

static inline allocation_set allocation_bit(size_t allocation) {
    return (allocation_set)1 << allocation % 64;
}

static inline uint64_t allocation_address(size_t allocation) {
    return (uint64_t)(allocation + 1) << ALLOCATION_SHIFT;
}

// Past every allocation for an address near null.
static inline size_t allocation_of(uint64_t address) {
    return (size_t)(address >> ALLOCATION_SHIFT) - 1;
}

struct fill;
struct memory;

// Writing more than `written_limit_bytes` (usually MAX_WRITTEN_BYTES) of distinct pages fails.
struct memory *memory_create(uint64_t written_limit_bytes, wt_error *error);
void memory_free(struct memory *memory);

// A memory that starts with the allocations and contents of `base`, and keeps its own writes to
// itself: pages are copied on write. `base` may be a view too. It is only read, and must neither
// change nor be freed while the view is in use. A view gains and loses no allocations.
struct memory *memory_view(const struct memory *base, wt_error *error);

// Gives a view's writes to its base, which is flat and no view. The view is then fit only to free.
void memory_commit(const struct memory *view);

// Serves as a view does, but if the base is small enough, all contents are computed now, on up to
// `threads` threads, and accesses are then as quick as in a flat memory.
struct memory *memory_copy(const struct memory *base, unsigned threads, wt_error *error);

// ---- Pointers

// Before any allocation is added. Allocations then lie end to end below 4 GiB.
void memory_shorten_pointers(struct memory *memory);
size_t memory_pointer_bytes(const struct memory *memory);
uint64_t memory_pointer(const struct memory *memory, uint64_t address);

// The reverse. A pointer just outside an allocation counts from it, so check with memory_contains.
uint64_t memory_address(const struct memory *memory, uint64_t pointer);

// ---- Flat memory. Pointers are host addresses, which the host may follow. They are the same in
// every run, for the first such memory of a process. The limits on a sparse memory do not apply.

struct memory *memory_create_flat(wt_error *error);

// Zeros, which cost nothing until they are touched.
bool memory_allocate(struct memory *memory, struct allocation_info info, uint64_t *pointer,
                     wt_error *error);

// Makes a pinned allocation of the caller's own bytes, which may not overlap another. It starts
// up to 15 bytes early, so that an offset is aligned when its pointer is.
bool memory_register(struct memory *memory, void *bytes, uint64_t size_bytes, wt_error *error);

// Whether the pointer lies where only the card's allocations can, though perhaps none does.
bool memory_is_reserved(const struct memory *memory, uint64_t pointer);

// Undoes either. The allocation has no bytes until its number is given out again.
void memory_release(struct memory *memory, size_t allocation);

// ---- A replica: some of another memory's allocations, with their numbers and pointers

struct memory *memory_create_replica(wt_error *error);

// In the order of their pointers, and before any other is added. The bytes are borrowed, with room
// for padding, so write only through views.
bool memory_replicate(struct memory *memory, size_t allocation, struct allocation_info info,
                      uint64_t pointer, const uint8_t *bytes, wt_error *error);

// A replica of all a flat memory's allocations, with its own copy of those that are `wanted`, by
// number. The others read as zeros.
struct memory *memory_snapshot(const struct memory *flat, const bool *wanted, wt_error *error);

// ---- Allocations

// Adds the next allocation, which holds `fill` and takes over its file.
bool memory_add(struct memory *memory, struct allocation_info info, struct fill *fill,
                wt_error *error);

// The same, holding `initial` (borrowed; may be NULL) and then zeros: for a __device__ variable.
bool memory_add_variable(struct memory *memory, uint64_t size_bytes, const void *initial,
                         size_t initial_bytes, wt_error *error);

// The number that the next allocation will have; and in a sparse memory its pointer, for contents
// that point into themselves.
size_t memory_next_allocation(const struct memory *memory);
uint64_t memory_next_pointer(const struct memory *memory);

// Sets an allocation's first `size_bytes`. It may take over the fill's file, and borrow its bytes.
bool memory_fill(struct memory *memory, size_t allocation, struct fill *fill, uint64_t size_bytes,
                 wt_error *error);

size_t memory_allocation_count(const struct memory *memory); // released ones too
struct allocation_info memory_allocation(const struct memory *memory, size_t allocation);

// ---- A warp's accesses, of 1, 2, 4, 8 or 16 bytes a lane, each aligned and inside an allocation

// Sets words[i][lane] to the access's i-th 32-bit word, zero-extended. Other lanes keep theirs.
void memory_gather(const struct memory *memory, const uint64_t address[WARP_LANES], lane_mask lanes,
                   unsigned access_bytes, uint32_t *const words[]);
bool memory_scatter(struct memory *memory, const uint64_t address[WARP_LANES], lane_mask lanes,
                    unsigned access_bytes, const uint32_t *const words[], wt_error *error);

// The bytes of one aligned access, for the caller to set.
uint8_t *memory_writable(struct memory *memory, uint64_t address, size_t size_bytes,
                         wt_error *error);

// The quick way: all of an allocation's bytes, or NULL unless they can be used in place.
const uint8_t *memory_bytes_to_read(const struct memory *memory, size_t allocation);
uint8_t *memory_bytes_to_write(struct memory *memory, size_t allocation);

// ---- Any range inside one allocation

bool memory_contains(const struct memory *memory, uint64_t address, uint64_t size_bytes);
void memory_read(const struct memory *memory, uint64_t address, void *bytes, size_t size_bytes);
bool memory_write(struct memory *memory, uint64_t address, const void *bytes, size_t size_bytes,
                  wt_error *error);

// The sum of an allocation's elements and the CRC-32 of its bytes.
struct checksum {
    double sum;
    uint32_t crc32;
};

struct checksum memory_checksum(const struct memory *memory, size_t allocation, unsigned threads);

#endif
