// An execution together with the memory and arguments that it runs on.
#ifndef WARPTIME_TESTS_SUPPORT_STARTED_H
#define WARPTIME_TESTS_SUPPORT_STARTED_H

#include "isa/arguments/arguments.h"
#include "isa/exec/execution.h"

#define ARGUMENT_SPECS(...)                                            \
    ((struct launch_specs){.arguments = (const char *[]){__VA_ARGS__}, \
                           .argument_count = COUNT_OF(((const char *[]){__VA_ARGS__}))})

struct started {
    struct execution *execution; // NULL after an error
    struct memory *memory;
    bool is_bound;
    struct globals globals;
    struct bindings bindings;
    struct arena arena;
};

// Both pass on the failure of a NULL program, and the first makes no execution. Free the result
// whatever the outcome.
struct started bind_launch(const struct program *program, struct launch_specs specs,
                           wt_error *error);
struct started start_launch(const struct program *program, const struct launch_setup *setup,
                            struct launch_specs specs, wt_error *error);
void started_free(struct started *started);

// Runs every block without timing, keeping up to `resident_blocks` alive at once. Passes on a
// failure to start.
bool run_blocks(const struct started *started, uint32_t resident_blocks, wt_error *error);

#endif
