// The parts of a step, for the two loops over a warp's tasks: warp_step's and dense_step's.
#ifndef WARPTIME_ISA_EXEC_STEP_H
#define WARPTIME_ISA_EXEC_STEP_H

#include "isa/exec/access.h"

ALWAYS_INLINE struct step_context context_of(struct block *block, uint32_t warp_index,
                                             struct step *step, wt_error *error) {
    struct execution *execution = block->execution;
    return (struct step_context){
        .execution = execution,
        .block = block,
        .warp = warp_of(block, warp_index),
        .operands = {registers_of(block, warp_index), execution->plan.pool},
        .lane_storage = {lane_storage_of(block, warp_index), execution->plan.pool_lane_storage},
        .step = step,
        .error = error,
    };
}

// A step under way.
struct stepping {
    uint64_t now_cycles;
    lane_mask active;
    enum step_end end; // until it ends: STEP_ACCESS if its last instruction has made one
};

ALWAYS_INLINE struct stepping begin_step(const struct step_context *context, uint64_t now_cycles) {
    struct step *step = context->step;
    step->first = context->warp->next;
    step->active = step->enabled = context->warp->active;
    step->shared_lanes = step->local_lanes = step->remote_lanes = 0;
    step->sleep_ns = step->pattern = 0;
    step->footprint = NULL;
    step->request = NULL;
    return (struct stepping){now_cycles, context->warp->active, STEP_PLAIN};
}

ALWAYS_INLINE struct task *first_task(const struct step_context *context) {
    const struct script *script = &context->execution->plan.script;
    return &script->tasks[script->entries[context->warp->next]];
}

bool compute_other(const struct step_context *context, struct task *task, lane_mask enabled,
                   uint64_t now_cycles);
enum step_end go_elsewhere(const struct step_context *context, const struct task *last,
                           enum step_end end);

static inline void combine_predicates(struct warp_state *warp, const struct task *task,
                                      lane_mask enabled) {
    set_predicate(warp, task, enabled,
                  apply_table(task->mode, predicate_at(warp, task->a), predicate_at(warp, task->b),
                              predicate_at(warp, task->c)));
}

static inline void count_guard(const struct execution *execution, const struct task *task,
                               lane_mask active, lane_mask enabled) {
    if (enabled != active && !execution->run_ahead)
        execution->guards.on_stopped(execution->guards.context, task->instruction,
                                     active & ~enabled);
}

static inline void read_position(const struct step_context *context, struct task *task,
                                 lane_mask enabled) {
    const struct execution *execution = context->execution;
    struct base_and_pattern position =
        task->mode <= SPECIAL_THREAD_Z
            ? execution->thread_positions[context->warp->index][task->mode]
            : (struct base_and_pattern){context->block->position[task->mode - SPECIAL_BLOCK_X],
                                        PATTERN_UNIFORM};
    if (may_write_all(context->warp, task, enabled)) {
        *operand_at(context, task->d) = position;
        return;
    }
    execution->loops.spread(draft_of(context), &execution->patterns->offsets[position.pattern],
                            position.base);
    commit_result(context, task, draft_of(context), enabled);
}

static inline bool access(const struct step_context *context, const struct task *task,
                          lane_mask enabled) {
    struct step *step = context->step;
    step->enabled = enabled;
    if (task->action == ACTION_LOAD && enabled == ALL_LANES)
        return load_in_all_lanes(context, task);
    if (enabled == 0 ||
        (task->action == ACTION_GLOBAL_ADDRESS && locate_in_allocation(context, task, enabled)))
        return true;
    if (task->action != ACTION_WINDOW_ADDRESS || !locate_in_window(context, task, enabled))
        return access_execute(context, task, enabled);
    step->shared_lanes = task->access.space == SPACE_SHARED ? enabled : 0;
    step->local_lanes = task->access.space == SPACE_LOCAL ? enabled : 0;
    return true;
}

static inline enum step_end jump(const struct step_context *context, const struct task *task,
                                 lane_mask enabled) {
    struct warp_state *warp = context->warp;
    lane_mask taken = enabled & ~predicate_at(warp, task->p);
    if (taken == 0)
        return STEP_PLAIN;
    if (taken != warp->active)
        return control_execute(context, task, enabled);
    warp->next = task->target;
    return STEP_JUMPED;
}

static inline void count_step(const struct step_context *context, const struct task *last) {
    struct warp_state *warp = context->warp;
    uint32_t count = last->instruction + 1 - context->step->first;
    context->step->count = count;
    warp->executed += count;
    context->execution->since_exit += count;
}

static inline enum step_end fall_through(const struct step_context *context,
                                         const struct task *last, enum step_end end) {
    context->warp->next = last->instruction + 1;
    if (last->is_ordered)
        note_poll(context->warp);
    count_step(context, last);
    return end;
}

ALWAYS_INLINE bool end_step(struct stepping *stepping, enum step_end end) {
    stepping->end = end;
    return false;
}

// Any task but ACTION_COMPUTE. False if it ends the step.
ALWAYS_INLINE bool perform(const struct step_context *context, struct stepping *stepping,
                           struct task *task, lane_mask enabled) {
    const struct execution *execution = context->execution;
    enum step_end end = STEP_PLAIN;
    switch (task->action) {
    case ACTION_GLOBAL_ADDRESS:
    case ACTION_WINDOW_ADDRESS:
    case ACTION_LOAD:
    case ACTION_ACCESS:
        if (!access(context, task, enabled))
            return end_step(stepping, STEP_FAULT);
        stepping->end = STEP_ACCESS;
        return !task->ends_step || end_step(stepping, fall_through(context, task, STEP_ACCESS));
    case ACTION_POSITION:
        if (enabled)
            read_position(context, task, enabled);
        return true;
    case ACTION_PREDICATES:
        if (enabled)
            combine_predicates(context->warp, task, enabled);
        return true;
    case ACTION_OTHER:
        return !enabled || compute_other(context, task, enabled, stepping->now_cycles) ||
               end_step(stepping, STEP_FAULT);
    case ACTION_JUMP:
        end = jump(context, task, enabled);
        break;
    case ACTION_CONTROL:
        end = enabled ? control_execute(context, task, enabled) : STEP_PLAIN;
        break;
    case ACTION_COUNT_GUARD:
        count_guard(execution, task, stepping->active, enabled);
        return true;
    case ACTION_STOP:
        return end_step(stepping, fall_through(context, task, stepping->end));
    default:
        fault_at(context, FAULT_ILLEGAL_INSTRUCTION, task->instruction,
                 first_lane(stepping->active), "the kernel ran past its last instruction");
        return end_step(stepping, STEP_FAULT);
    }
    if (end == STEP_PLAIN)
        return true;
    if (stepping->end == STEP_PLAIN)
        context->step->enabled = enabled;
    end = end == STEP_FAULT ? end : go_elsewhere(context, task, end);
    return end_step(stepping,
                    end == STEP_JUMPED && stepping->end == STEP_ACCESS ? STEP_ACCESS : end);
}

// How far a warp may get before its caller must see it.
struct turn_limits {
    uint32_t instruction; // that it is at, or beyond
    uint64_t executed;    // by it, in all
};

// As warp_step, for an execution that keeps every word in lane storage. Within the limits, plain
// loads and stores and the jumps of a whole warp do not end its steps: it tells the execution's
// trace of those itself, and the step starts at the last such jump's target.
typedef enum step_end dense_stepper(const struct step_context *context, uint64_t now_cycles,
                                    struct turn_limits limits);
dense_stepper ALL_HOSTED(dense_step);

// Runs the warp's tasks before `jump` on lane storage, and again while all its lanes would take
// that. Returns how often.
typedef uint64_t dense_repeater(const struct step_context *context, const struct task *jump,
                                uint64_t most_trips);
dense_repeater ALL_HOSTED(dense_trips);

#endif
