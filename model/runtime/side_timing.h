// Times a launch on a thread of its own, from a snapshot of the card, while the program goes on.
#ifndef WARPTIME_MODEL_RUNTIME_SIDE_TIMING_H
#define WARPTIME_MODEL_RUNTIME_SIDE_TIMING_H

#include "isa/exec/execute_all.h"
#include "model/device/device.h"
#include "model/study/prediction.h"

#include <pthread.h>
#include <stdatomic.h>

struct side_timing {
    struct job job;
    wt_options options;
    struct device_launch on_device;
    struct device card;
    struct globals globals;
    struct arena arena;
    pthread_t thread;

    atomic_bool has_ended;
    // The caller's, once it has ended. Without a prediction, the error says why.
    wt_result *result;
    json_t *prediction;
    wt_error error;
};

// For a job on a device, whose values came out as `outcome`. NULL if the snapshot would cost too
// much of what is gained, or if the host has no room: the caller then times it.
struct side_timing *side_timing_start(const struct job *job, const struct launch_outcome *outcome,
                                      bool reads_memory);
void side_timing_await(struct side_timing *side);
void side_timing_free(struct side_timing *side);

#endif
