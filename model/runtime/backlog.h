// Operations that have been computed, and wait to take their places on the timeline and in the log.
// They do so in order, and so queue behind any launch that is still being timed.
#ifndef WARPTIME_MODEL_RUNTIME_BACKLOG_H
#define WARPTIME_MODEL_RUNTIME_BACKLOG_H

#include "model/runtime/log.h"
#include "model/runtime/repeats.h"
#include "model/runtime/side_timing.h"

#include <sys/queue.h>

struct computed {
    struct logged_operation logged;
    wt_order order;
    struct demand demand;

    // Of a launch.
    bool awaits_timing;       // its own or the one that it repeats, which will fill in the demand
    struct side_timing *side; // its own
    struct timings_so_far *timings; // of its kernel
    STAILQ_ENTRY(computed) next;
};

struct backlog {
    struct timeline *timeline;
    struct log *log;
    STAILQ_HEAD(, computed) waiting;
    unsigned side_timings; // among those
};

void backlog_create(struct backlog *backlog, struct timeline *timeline, struct log *log);

// Places the operation and sets the order's `end_us`, unless it may lag and has to. Takes over its
// side timing.
bool backlog_add(struct backlog *backlog, struct computed operation, wt_order *order,
                 wt_error *error);

// Places what is ready, and waits until at most so many launches are being timed.
void backlog_advance(struct backlog *backlog, unsigned most_side_timings);

static inline void backlog_settle(struct backlog *backlog) {
    backlog_advance(backlog, 0);
}

#endif
