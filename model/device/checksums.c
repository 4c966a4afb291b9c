#include "model/device/checksums.h"

#include "isa/base/parallel.h"
#include "isa/exec/execute_all.h"

#include <stdlib.h>
#include <time.h>

enum { POLL_NS = 50000000, SECOND_NS = 1000000000 };

static bool sum_buffers(const struct memory *memory, unsigned threads, struct checksums *checksums,
                        wt_error *error) {
    const size_t allocations = memory_allocation_count(memory);
    checksums->buffers = calloc(allocations + 1, sizeof *checksums->buffers);
    if (!checksums->buffers)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < allocations; i++) {
        const int argument = memory_allocation(memory, i).argument;
        if (argument == NOT_AN_ARGUMENT)
            continue;
        const struct checksum checksum = memory_checksum(memory, i, threads);
        checksums->buffers[checksums->buffer_count++] = (wt_buffer){
            .argument = (unsigned)argument, .sum = checksum.sum, .crc32 = checksum.crc32};
    }
    return true;
}

// The timing has already counted up to 1, so this only lets the caller cancel.
static bool caller_goes_on(const struct checksums *checksums) {
    wt_error ignored;
    return simulation_report_progress(checksums->simulation, 1, &ignored);
}

// The caller is asked only on its own thread.
static bool may_go_on(void *context, double fraction) {
    (void)fraction;
    const struct checksums *checksums = context;
    return checksums->has_thread ? !checksums->is_cancelled : caller_goes_on(checksums);
}

static void compute(struct checksums *checksums) {
    const struct simulation *simulation = checksums->simulation;
    wt_error *error = &checksums->error;
    const struct execute_options options = {.threads = simulation->options->threads,
                                            .resident_blocks = simulation->sms *
                                                               simulation->occupancy.blocks_per_sm,
                                            .on_progress = may_go_on,
                                            .context = checksums};
    struct launch_setup setup = simulation->setup;
    setup.overruns = setup.overruns ? &checksums->overruns : NULL;
    struct launch_outcome outcome = {0};
    struct memory *memory = memory_copy(simulation->memory, options.threads, error);
    checksums->has_succeeded = memory &&
                               execute_all(simulation->program, &setup, memory,
                                           &simulation->bindings, &options, &outcome, error) &&
                               sum_buffers(memory, options.threads, checksums, error);
    launch_outcome_free(&outcome);
    memory_free(memory);
}

static void *compute_aside(void *context) {
    struct checksums *checksums = context;
    compute(checksums);
    pthread_mutex_lock(&checksums->lock);
    checksums->has_ended = true;
    pthread_cond_signal(&checksums->has_changed);
    pthread_mutex_unlock(&checksums->lock);
    return NULL;
}

void checksums_start(struct checksums *checksums, const struct simulation *simulation) {
    *checksums = (struct checksums){.simulation = simulation,
                                    .lock = PTHREAD_MUTEX_INITIALIZER,
                                    .has_changed = PTHREAD_COND_INITIALIZER};
    checksums->has_thread =
        simulation->options->checksums && thread_count(simulation->options->threads) > 1;
    if (checksums->has_thread &&
        pthread_create(&checksums->thread, NULL, compute_aside, checksums) != 0)
        checksums->has_thread = false;
}

static bool ends_soon(struct checksums *checksums) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += (until.tv_nsec + POLL_NS) / SECOND_NS;
    until.tv_nsec = (until.tv_nsec + POLL_NS) % SECOND_NS;
    pthread_mutex_lock(&checksums->lock);
    if (!checksums->has_ended)
        pthread_cond_timedwait(&checksums->has_changed, &checksums->lock, &until);
    const bool has_ended = checksums->has_ended;
    pthread_mutex_unlock(&checksums->lock);
    return has_ended;
}

bool checksums_report(struct checksums *checksums, wt_result *result, wt_error *error) {
    const struct simulation *simulation = checksums->simulation;
    if (!simulation->options->checksums)
        return true;
    if (!checksums->has_thread)
        compute(checksums);
    while (checksums->has_thread && !ends_soon(checksums))
        if (!simulation_report_progress(simulation, 1, error))
            return false;
    if (!checksums->has_succeeded) {
        *error = checksums->error;
        return false;
    }
    if (simulation->setup.overruns)
        overruns_add_all(simulation->setup.overruns, &checksums->overruns);
    result->buffers = checksums->buffers;
    result->buffer_count = checksums->buffer_count;
    checksums->buffers = NULL;
    return true;
}

void checksums_free(struct checksums *checksums) {
    checksums->is_cancelled = true;
    if (checksums->has_thread)
        pthread_join(checksums->thread, NULL);
    overruns_free(&checksums->overruns);
    free(checksums->buffers);
}
