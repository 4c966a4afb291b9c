#include "tests/support/started.h"

#include "isa/arguments/parameters.h"
#include "isa/exec/state.h"

struct started bind_launch(const struct program *program, struct launch_specs specs,
                           wt_error *error) {
    struct started started = {.memory = program ? memory_create(MAX_WRITTEN_BYTES, error) : NULL};
    if (!started.memory)
        return started;
    void *const *parameters =
        arguments_bind(program, specs, started.memory, &started.globals, &started.arena, error);
    started.bindings = started.globals.bindings;
    started.is_bound = parameters && parameters_bind(&started.bindings, program, started.memory,
                                                     parameters, &started.arena, error);
    return started;
}

struct started start_launch(const struct program *program, const struct launch_setup *setup,
                            struct launch_specs specs, wt_error *error) {
    struct started started = bind_launch(program, specs, error);
    if (started.is_bound)
        started.execution =
            execution_create(program, setup, started.memory, &started.bindings, error);
    return started;
}

void started_free(struct started *started) {
    execution_free(started->execution);
    memory_free(started->memory);
    globals_free(&started->globals);
    arena_free(&started->arena);
}

bool run_blocks(const struct started *started, uint32_t resident_blocks, wt_error *error) {
    if (!started->execution)
        return false;
    const uint32_t *grid = &started->execution->launch_values[SPECIAL_CLUSTERS_X];
    struct stretch all = {.end_block = (uint64_t)grid[0] * grid[1] * grid[2],
                          .resident_blocks = resident_blocks};
    return run_stretch(started->execution, &all, error);
}
