#include "model/runtime/repeats.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_TIMINGS = 512 };

static const double L2_TOLERANCE = 0.01;

static bool is_near(const struct l2_outlook *a, const struct l2_outlook *b) {
    const double lines = L2_TOLERANCE * a->lines;
    return fabs(a->lines - b->lines) <= lines &&
           fabs(a->missing_reads - b->missing_reads) <= lines &&
           fabs(a->uncopied_reads - b->uncopied_reads) <= lines &&
           fabs(a->write_backs - b->write_backs) <= lines && a->pinned_lines == b->pinned_lines;
}

const struct timed_before *find_repeat(const struct timings_so_far *timings,
                                       const struct launch_signature *signature) {
    for (size_t i = 0; i < timings->list.count; i++) {
        const struct launch_signature *earlier = &timings->list.items[i].signature;
        if (earlier->shape_hash == signature->shape_hash &&
            earlier->control_hash == signature->control_hash &&
            earlier->address_hash == signature->address_hash &&
            is_near(&earlier->l2, &signature->l2))
            return &timings->list.items[i];
    }
    return NULL;
}

bool make_room_for_timing(struct timings_so_far *timings) {
    return ARRAY_RESERVE(&timings->list, timings->list.count + 1);
}

const struct timed_before *remember_timing(struct timings_so_far *timings,
                                           struct timed_before timed) {
    const bool is_full = timings->list.count == MOST_TIMINGS;
    struct timed_before *slot =
        &timings->list.items[is_full ? timings->oldest++ % MOST_TIMINGS : timings->list.count++];
    if (is_full)
        wt_result_free(slot->result);
    *slot = timed;
    return slot;
}

void complete_timing(struct timings_so_far *timings, uint64_t timing, wt_result *result) {
    for (size_t i = 0; i < timings->list.count; i++) {
        struct timed_before *timed = &timings->list.items[i];
        if (timed->timing == timing) {
            *timed = result ? *timed : (struct timed_before){.timing = timing};
            timed->result = result;
            return;
        }
    }
    wt_result_free(result);
}

void timings_so_far_free(struct timings_so_far *timings) {
    for (size_t i = 0; i < timings->list.count; i++)
        wt_result_free(timings->list.items[i].result);
    free(timings->list.items);
}

// A kernel leaves room for others only if it leaves both block slots and throughput.
void set_kernel_demand(struct demand *demand, const struct job *job, const wt_result *result) {
    const uint32_t *grid = job->launch.grid;
    const double blocks = (double)grid[0] * grid[1] * grid[2];
    const double sms = smaller(blocks / gpu_config_of(job->gpu)->chip.sms, 1);
    const double throughput = result->usage_count ? result->usages[0].fraction * sms : 0;
    demand->alone_us = result->duration_us;
    demand->share = larger(result->waves, throughput);
}
