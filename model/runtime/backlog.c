#include "model/runtime/backlog.h"

#include <stdlib.h>

void backlog_create(struct backlog *backlog, struct timeline *timeline, struct log *log) {
    *backlog = (struct backlog){.timeline = timeline, .log = log};
    STAILQ_INIT(&backlog->waiting);
}

static bool place(struct backlog *backlog, const struct computed *operation, wt_order *order,
                  wt_error *error) {
    struct placed placed;
    return (timeline_place(backlog->timeline, order, operation->demand, &placed) ||
            OUT_OF_MEMORY(error)) &&
           log_operation(backlog->log, &operation->logged, placed, error);
}

static void warn_of_loss(struct backlog *backlog, const wt_error *cause) {
    wt_error text, ignored;
    error_set(&text, cause->status, "the report lacks an operation: %s", cause->message);
    (void)log_warning(backlog->log, text.message, &ignored);
}

// Gives the demand to the launch and its repeats. After a failure they go on awaiting it.
static void collect_timing(struct backlog *backlog, struct computed *launch) {
    struct side_timing *side = launch->side;
    const uint64_t timing = launch->logged.timing;
    side_timing_await(side);
    backlog->side_timings--;
    if (side->prediction &&
        log_prediction(backlog->log, &side->job, side->prediction, timing, &side->error)) {
        for (struct computed *like = launch; like; like = STAILQ_NEXT(like, next)) {
            if (like->awaits_timing && like->logged.timing == timing) {
                set_kernel_demand(&like->demand, &side->job, side->result);
                like->awaits_timing = false;
            }
        }
        complete_timing(launch->timings, timing, side->result);
    } else {
        warn_of_loss(backlog, &side->error);
        wt_result_free(side->result);
        complete_timing(launch->timings, timing, NULL);
    }
    side_timing_free(side);
}

void backlog_advance(struct backlog *backlog, unsigned most_side_timings) {
    for (struct computed *first; (first = STAILQ_FIRST(&backlog->waiting)) != NULL; free(first)) {
        if (first->side && !first->side->has_ended && backlog->side_timings <= most_side_timings)
            return;
        if (first->side)
            collect_timing(backlog, first);
        wt_error error;
        if (!first->awaits_timing && !place(backlog, first, &first->order, &error))
            warn_of_loss(backlog, &error);
        STAILQ_REMOVE_HEAD(&backlog->waiting, next);
        if (STAILQ_EMPTY(&backlog->waiting))
            (void)log_lag(backlog->log, false, &error);
    }
}

bool backlog_add(struct backlog *backlog, struct computed operation, wt_order *order,
                 wt_error *error) {
    if (!order->may_lag)
        backlog_settle(backlog);
    const bool is_first = STAILQ_EMPTY(&backlog->waiting);
    if (is_first && !operation.awaits_timing)
        return place(backlog, &operation, order, error);
    operation.order = *order;
    backlog->side_timings += operation.side != NULL;
    struct computed *kept = malloc(sizeof *kept);
    if (!kept) {
        backlog_settle(backlog);
        if (operation.side)
            collect_timing(backlog, &operation);
        return OUT_OF_MEMORY(error);
    }
    *kept = operation;
    STAILQ_INSERT_TAIL(&backlog->waiting, kept, next);
    return !is_first || log_lag(backlog->log, true, error);
}
