#include "model/runtime/side_timing.h"

#include "model/device/l2_state.h"

#include <signal.h>
#include <stdlib.h>

// Textures' descriptors and the like are read without being among a launch's lines.
enum { ALWAYS_COPIED_BYTES = 4 * KIB };

// A snapshot may take a small part of the time that timing would. Its books count as bytes too.
enum {
    FREE_BYTES = MIB,
    BYTES_AN_INSTRUCTION = 16,
    BYTES_A_SPAN = 2 * SPAN_BYTES,
    MOST_BYTES = 256 * MIB,
    BYTES_AN_ALLOCATION = 512,
};

static void mark(bool *is_copied, const struct memory *memory, uint64_t address) {
    if (allocation_of(address) < memory_allocation_count(memory))
        is_copied[allocation_of(address)] = true;
}

// By allocation, or NULL.
static bool *choose_copied(const struct memory *memory, const struct globals *globals,
                           const struct line_spans *lines, bool reads_memory, struct arena *arena) {
    const size_t count = memory_allocation_count(memory);
    bool *is_copied = arena_alloc(arena, count + 1, sizeof *is_copied);
    for (size_t i = 0; is_copied && i < count; i++)
        is_copied[i] = memory_allocation(memory, i).size_bytes <= ALWAYS_COPIED_BYTES;
    if (!is_copied || !reads_memory)
        return is_copied;
    for (size_t i = 0; i < lines->count; i++)
        mark(is_copied, memory, lines->items[i].address);
    for (uint32_t i = 0; i < globals->program->variable_count; i++)
        mark(is_copied, memory, globals->homes[i]);
    mark(is_copied, memory, globals->bindings.heap.address);
    return is_copied;
}

static bool is_worth_copying(const struct memory *memory, const bool *is_copied,
                             const struct launch_outcome *outcome) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < memory_allocation_count(memory); i++) {
        const uint64_t size_bytes = memory_allocation(memory, i).size_bytes;
        const uint64_t stamp_bytes = size_bytes / LINE_BYTES * sizeof(uint16_t);
        bytes += BYTES_AN_ALLOCATION + stamp_bytes + (is_copied[i] ? size_bytes : 0);
    }
    return bytes <= MOST_BYTES && bytes <= FREE_BYTES + BYTES_A_SPAN * outcome->lines.count +
                                               BYTES_AN_INSTRUCTION * outcome->warp_instructions;
}

static bool copy_constants(struct side_timing *side, const struct globals *globals) {
    side->globals = (struct globals){.program = globals->program, .bindings = globals->bindings};
    for (size_t i = 0; i < CONSTANT_BANKS; i++) {
        struct contents *bank = &side->globals.bindings.banks[i];
        if (globals->changed_banks[i])
            bank->bytes = arena_copy(&side->arena, bank->bytes, bank->size_bytes);
        if (globals->changed_banks[i] && !bank->bytes)
            return false;
    }
    return true;
}

static void *const *copy_parameters(const struct program *program, void *const *parameters,
                                    struct arena *arena) {
    void **copies = (void **)arena_alloc(arena, program->parameter_count + 1, sizeof *copies);
    for (uint32_t i = 0; copies && i < program->parameter_count; i++) {
        copies[i] = arena_copy(arena, parameters[i], program->parameters[i].size_bytes);
        if (!copies[i])
            return NULL;
    }
    return copies;
}

static bool take_snapshot(struct side_timing *side, const struct device_launch *live,
                          const struct launch_outcome *outcome, bool reads_memory) {
    const struct memory *memory = live->device->memory;
    const bool *is_copied =
        choose_copied(memory, live->globals, &outcome->lines, reads_memory, &side->arena);
    side->on_device = (struct device_launch){
        &side->card, &side->globals,
        copy_parameters(live->globals->program, live->parameters, &side->arena),
        live->is_code_cached};
    return is_copied && side->on_device.parameters &&
           is_worth_copying(memory, is_copied, outcome) && copy_constants(side, live->globals) &&
           device_snapshot(&side->card, live->device, is_copied, &side->error);
}

static void *time_snapshot(void *context) {
    struct side_timing *side = context;
    side->result = job_predict(&side->job, &side->options, &side->error);
    side->prediction = side->result ? prediction_json(&side->job, side->result) : NULL;
    if (side->result && !side->prediction)
        (void)OUT_OF_MEMORY(&side->error);
    device_free(&side->card);
    side->has_ended = true;
    return NULL;
}

// The thread outlasts the call, and must not take the program's signals.
static bool start_thread(struct side_timing *side) {
    sigset_t all, callers;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &callers);
    const bool has_started = pthread_create(&side->thread, NULL, time_snapshot, side) == 0;
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
    return has_started;
}

struct side_timing *side_timing_start(const struct job *job, const struct launch_outcome *outcome,
                                      bool reads_memory) {
    struct side_timing *side = calloc(1, sizeof *side);
    if (!side)
        return NULL;
    side->job = *job;
    side->job.on_device = &side->on_device;
    side->options.threads = 1;
    if (take_snapshot(side, job->on_device, outcome, reads_memory) && start_thread(side))
        return side;
    side_timing_free(side);
    return NULL;
}

void side_timing_await(struct side_timing *side) {
    pthread_join(side->thread, NULL);
}

void side_timing_free(struct side_timing *side) {
    device_free(&side->card);
    arena_free(&side->arena);
    free(side);
}
