// A launch that repeats an earlier one of its kernel takes that one's time. It repeats it if all of
// these agree; values, and which allocations its pointers name, do not count.
#ifndef WARPTIME_MODEL_RUNTIME_REPEATS_H
#define WARPTIME_MODEL_RUNTIME_REPEATS_H

#include "model/device/l2_state.h"
#include "model/runtime/timeline.h"
#include "model/study/job.h"

struct launch_signature {
    uint64_t
        shape_hash; // the grid, block, cluster and shared memory, and whether the code is cached
    uint64_t control_hash; // every warp's path, with its lanes
    uint64_t address_hash; // every access's offset in its allocation
    struct l2_outlook l2;  // each count, to a hundredth of the launch's lines
};

struct timed_before {
    struct launch_signature signature;
    wt_result *result; // NULL while it is being timed
    uint64_t timing;   // its number in the log
    uint64_t saved;    // and in the saved workload, or 0
};

// The latest few hundred. Zero-initialise.
struct timings_so_far {
    ARRAY(struct timed_before) list;
    size_t oldest;
};

const struct timed_before *find_repeat(const struct timings_so_far *timings,
                                       const struct launch_signature *signature);
// False if memory runs out.
bool make_room_for_timing(struct timings_so_far *timings);
// Then takes the result over.
const struct timed_before *remember_timing(struct timings_so_far *timings,
                                           struct timed_before timed);
// Likewise for one that was remembered without. With no result, nothing will repeat it.
void complete_timing(struct timings_so_far *timings, uint64_t timing, wt_result *result);
void timings_so_far_free(struct timings_so_far *timings);

// Sets the time and the share that a launch takes by that result.
void set_kernel_demand(struct demand *demand, const struct job *job, const wt_result *result);

#endif
