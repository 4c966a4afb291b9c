#include "isa/ptx/parse/workspace.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MEMORY_LIMIT_MIB = 768, FIRST_ITEMS = 4, FIRST_TABLE_ENTRIES = 64 };
enum { STEPS_BETWEEN_ASKING = 1 << 14 };

struct table_entry {
    struct text key;
    void *pointer;
};

bool workspace_run(struct workspace *workspace, void (*job)(void *), void *context) {
    if (setjmp(workspace->escape))
        return false;
    job(context);
    return true;
}

noreturn void give_up(struct workspace *workspace, const char *format, ...) {
    char cause[sizeof workspace->error->message];
    va_list values;
    va_start(values, format);
    vsnprintf(cause, sizeof cause, format, values);
    va_end(values);
    error_set(workspace->error, WT_BAD_INPUT, "%s:%u: %s", workspace->file_name, workspace->line,
              cause);
    longjmp(workspace->escape, 1);
}

// Counts a small piece of work, and now and then gives up if the caller has cancelled.
static void workspace_step(struct workspace *workspace) {
    const struct cancel cancel = workspace->cancel;
    if (workspace->steps++ % STEPS_BETWEEN_ASKING != 0 || !cancel.is_requested ||
        !cancel.is_requested(cancel.context))
        return;
    error_set(workspace->error, WT_CANCELLED, "interrupted");
    longjmp(workspace->escape, 1);
}

void *workspace_alloc(struct workspace *workspace, size_t count, size_t item_bytes) {
    const size_t left_bytes = (size_t)MEMORY_LIMIT_MIB * MIB - workspace->allocated_bytes;
    if (count > left_bytes / item_bytes)
        give_up(workspace, "this PTX needs more than %d MiB to process; compile it with ptxas",
                MEMORY_LIMIT_MIB);
    workspace->allocated_bytes += count * item_bytes;
    void *memory = arena_alloc(&workspace->arena, count, item_bytes);
    if (!memory) {
        (void)OUT_OF_MEMORY(workspace->error);
        longjmp(workspace->escape, 1);
    }
    return memory;
}

char *workspace_text(struct workspace *workspace, struct text text) {
    char *copy = NEW(workspace, char, text.length + 1);
    return text.length ? memcpy(copy, text.at, text.length) : copy;
}

void make_room(struct workspace *workspace, void *items_address, size_t *capacity, size_t needed,
               size_t item_bytes) {
    workspace_step(workspace); // every pass keeps adding to some list
    if (needed <= *capacity)
        return;
    size_t larger = *capacity ? 2 * *capacity : FIRST_ITEMS;
    larger = larger < needed ? needed : larger;
    void *old_items = NULL;
    void *items = workspace_alloc(workspace, larger, item_bytes);
    memcpy((void *)&old_items, items_address, sizeof old_items);
    if (old_items)
        memcpy(items, old_items, *capacity * item_bytes);
    memcpy(items_address, (void *)&items, sizeof items);
    *capacity = larger;
}

// FNV-1a, then linear probing.
static struct table_entry *probe(const struct table *table, struct text key) {
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < key.length; i++)
        hash = (hash ^ (uint8_t)key.at[i]) * UINT64_C(0x100000001b3);
    for (size_t at = hash ^ hash >> 32;; at++) {
        struct table_entry *entry = &table->entries[at & (table->capacity - 1)];
        if (!entry->key.at || text_equal(entry->key, key))
            return entry;
    }
}

void *table_find(const struct table *table, struct text key) {
    return table->count ? probe(table, key)->pointer : NULL;
}

void **table_place(struct workspace *workspace, struct table *table, struct text key) {
    if (2 * table->count >= table->capacity) {
        const struct table old = *table;
        table->capacity = old.capacity ? 2 * old.capacity : FIRST_TABLE_ENTRIES;
        table->entries = NEW(workspace, struct table_entry, table->capacity);
        for (size_t i = 0; i < old.capacity; i++)
            if (old.entries[i].key.at)
                *probe(table, old.entries[i].key) = old.entries[i];
    }
    struct table_entry *entry = probe(table, key);
    table->count += !entry->key.at;
    entry->key = key;
    return &entry->pointer;
}
