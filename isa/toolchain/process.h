// Finding and running other programs.
#ifndef WARPTIME_ISA_TOOLCHAIN_PROCESS_H
#define WARPTIME_ISA_TOOLCHAIN_PROCESS_H

#include "isa/base/arena.h"
#include "isa/base/cancel.h"

#include <spawn.h>

enum { TOOL_FILE_LIMIT_BYTES = 256 * MIB };

struct word_list {
    const char **items;
    size_t count;
    size_t capacity;
};

// Every executable of that name in $WARPTIME_CUDA's folders if it is set, and otherwise in $PATH,
// $CUDA_HOME, $CUDA_PATH and /usr/local/cuda. The caller frees `found->items`.
bool find_tools(const char *name, struct arena *arena, struct word_list *found, wt_error *error);

// With these flags, and without the ignoring of signals that a child would inherit from warptime.
void spawn_attributes_init(posix_spawnattr_t *attributes, short flags);

// Runs `words` with stdin empty, in `folder` unless that is NULL. `output` gets stdout and
// `messages` stderr; they may be one string. False only if it could not be run to its end.
bool run_process(const char *const *words, const char *folder, struct cancel cancel,
                 struct string *output, struct string *messages, bool *succeeded, wt_error *error);

#endif
