// An arena is a list of zeroed blocks, filled front to back.
#include "isa/base/arena.h"

#include "isa/base/arithmetic.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { BLOCK_BYTES = 32 * KIB, HUGE_BLOCK_BYTES = 16 * MIB, FIRST_ITEMS = 8 };

struct arena_block {
    struct arena_block *next;
    size_t used_bytes;
    size_t size_bytes;
    alignas(max_align_t) char bytes[];
};

static struct arena_block *map_block(size_t bytes) {
    void *block = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block == MAP_FAILED)
        return NULL;
#ifdef MADV_HUGEPAGE
    madvise(block, bytes, MADV_HUGEPAGE); // only a hint
#endif
    return block;
}

// A large item gets a block of its own, behind the one being filled.
static struct arena_block *add_block(struct arena *arena, size_t needed_bytes) {
    const size_t usual_bytes = arena->wants_huge_pages ? HUGE_BLOCK_BYTES : BLOCK_BYTES;
    const bool is_large = needed_bytes > usual_bytes / 4;
    const size_t size_bytes = is_large ? needed_bytes : usual_bytes - sizeof(struct arena_block);
    struct arena_block *block = arena->wants_huge_pages ? map_block(sizeof *block + size_bytes)
                                                        : calloc(1, sizeof *block + size_bytes);
    if (!block)
        return NULL;
    struct arena_block **link = is_large && arena->blocks ? &arena->blocks->next : &arena->blocks;
    block->size_bytes = size_bytes;
    block->next = *link;
    *link = block;
    return block;
}

void *arena_alloc(struct arena *arena, size_t count, size_t item_bytes) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, item_bytes, &bytes) || bytes > SIZE_MAX / 4)
        return NULL;
    bytes = round_up(bytes, alignof(max_align_t));
    struct arena_block *block = arena->blocks;
    if (!block || bytes > block->size_bytes - block->used_bytes)
        block = add_block(arena, bytes);
    if (!block)
        return NULL;
    void *memory = block->bytes + block->used_bytes;
    block->used_bytes += bytes;
    return memory;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size) {
    void *copy = arena_alloc(arena, size, 1);
    return copy && size > 0 ? memcpy(copy, bytes, size) : copy;
}

char *arena_text(struct arena *arena, struct text text) {
    char *copy = arena_alloc(arena, text.length + 1, 1);
    return copy && text.length > 0 ? memcpy(copy, text.at, text.length) : copy;
}

char *arena_printf(struct arena *arena, const char *format, ...) {
    va_list values;
    va_start(values, format);
    const int length = vsnprintf(NULL, 0, format, values);
    va_end(values);
    char *words = length < 0 ? NULL : arena_alloc(arena, (size_t)length + 1, 1);
    if (!words)
        return NULL;
    va_start(values, format);
    vsnprintf(words, (size_t)length + 1, format, values);
    va_end(values);
    return words;
}

void arena_free(struct arena *arena) {
    while (arena->blocks) {
        struct arena_block *block = arena->blocks;
        arena->blocks = block->next;
        if (arena->wants_huge_pages)
            munmap(block, sizeof *block + block->size_bytes);
        else
            free(block);
    }
}

bool array_reserve(void *items_address, size_t *capacity, size_t needed, size_t item_bytes) {
    if (needed <= *capacity)
        return true;
    size_t grown = *capacity + *capacity / 2 + FIRST_ITEMS;
    if (grown < needed)
        grown = needed;
    size_t bytes = 0;
    if (__builtin_mul_overflow(grown, item_bytes, &bytes))
        return false;
    // Copied bytewise, since the caller's pointer is not a `void *`.
    void *items = NULL;
    memcpy((void *)&items, items_address, sizeof items);
    items = realloc(items, bytes);
    if (!items)
        return false;
    memcpy(items_address, (void *)&items, sizeof items);
    *capacity = grown;
    return true;
}
