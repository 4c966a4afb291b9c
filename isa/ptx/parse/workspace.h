// Memory and failure for the PTX reader and the lowering. Both are deep walks that can fail at any
// point, and everything they allocate lives in one arena, so a failure jumps straight back to the
// entry point, which frees it.
#ifndef WARPTIME_ISA_PTX_PARSE_WORKSPACE_H
#define WARPTIME_ISA_PTX_PARSE_WORKSPACE_H

#include "isa/base/arena.h"
#include "isa/base/cancel.h"

#include <setjmp.h>
#include <stdnoreturn.h>

struct workspace {
    struct arena arena;
    size_t allocated_bytes;
    const char *file_name;
    uint32_t line; // being worked on
    wt_error *error;
    struct cancel cancel; // may be empty
    uint32_t steps;
    jmp_buf escape;
};

// Calls `job`; false, with the error set, if it gave up.
bool workspace_run(struct workspace *workspace, void (*job)(void *), void *context);

// Reports "FILE:LINE: ..." as bad input.
noreturn void give_up(struct workspace *workspace, const char *format, ...) PRINTF_LIKE(2);

void *workspace_alloc(struct workspace *workspace, size_t count, size_t item_bytes); // zeroed
#define NEW(workspace, type, count) ((type *)workspace_alloc(workspace, count, sizeof(type)))

char *workspace_text(struct workspace *workspace, struct text text); // NUL-terminated

// PUSH grows an ARRAY inside the workspace.
void make_room(struct workspace *workspace, void *items_address, size_t *capacity, size_t needed,
               size_t item_bytes);
#define PUSH(workspace, array, ...)                                                        \
    (make_room(workspace, (void *)&(array)->items, &(array)->capacity, (array)->count + 1, \
               sizeof((array)->items[0])),                                                 \
     (array)->items[(array)->count] = (__VA_ARGS__), (void)(array)->count++)

// A hash table from runs of bytes, which must outlive it, to pointers. Zero-initialise.
struct table {
    struct table_entry *entries;
    size_t count;
    size_t capacity;
};

void *table_find(const struct table *table, struct text key);
// Where the key's pointer is kept, NULL at first. Lasts until the next call.
void **table_place(struct workspace *workspace, struct table *table, struct text key);

#endif
