// Which warp a scheduler issues next. Sets of warps are bit masks over its slots, and warps that
// cannot issue yet sleep in a calendar, so neither a choice nor an idle cycle costs a scan.
#ifndef WARPTIME_MODEL_SM_SCHEDULER_H
#define WARPTIME_MODEL_SM_SCHEDULER_H

#include "model/parts/server.h"
#include "model/sm/timing.h"

#include <string.h>

enum { CALENDAR_CYCLES = 64, NO_SLOT = MAX_WARPS_PER_SM };

struct scheduler {
    cycle next_at;       // nothing can happen before
    cycle issue_free_at; // register banks and replays hold up every warp
    uint64_t ready;
    uint64_t greedy_warp; // the last warp to issue, unless it yielded
    unsigned last_slot;   // whose operands the reuse cache holds
    unsigned last_pipe;
    uint32_t operand_line; // of constants, known to be at hand
    bool has_many_banks;   // more than two
    uint64_t at_barrier;
    cycle bank_free_at[MAX_REGISTER_BANKS];

    cycle halted_until;
    cycle halted_cycles;    // the calendar stands still while the scheduler is halted
    uint64_t busy_buckets;  // a bit for each bucket in which some warp wakes
    uint64_t long_sleepers; // those past the calendar's end
    cycle first_long_wake;

    uint64_t wanting[PIPES]; // warps by the pipe of their next instruction
    cycle pipe_opens_at[PIPES];
    struct server pipes[PIPES];
    struct server jumps;

    uint8_t pipe_of[MAX_WARPS_PER_SM];
    uint64_t calendar[CALENDAR_CYCLES];
    uint64_t resident;
    uint64_t older[MAX_WARPS_PER_SM]; // for each warp, those of blocks that started before its own
    uint64_t from_oldest;             // the slots from those of the oldest block upwards
    uint64_t had_turn;                // in each block, the warps up to the last one that issued
    uint64_t siblings[MAX_WARPS_PER_SM]; // for each warp, those of its block
    struct warp *warps[MAX_WARPS_PER_SM];
    cycle wake_at[MAX_WARPS_PER_SM];

    uint64_t empty_slots;
    cycle slot_free_at[MAX_WARPS_PER_SM];

    struct window queues[PIPES - FIRST_QUEUE];
    double queue_entries[PIPES - FIRST_QUEUE][MAX_QUEUE_ENTRIES];
    struct window products; // that await the tensor core
    double product_entries[MAX_QUEUE_ENTRIES];
};

// Of the candidates, one whose block started first. Slots mostly refill in turn, so the first
// guess is usually right.
static inline unsigned scheduler_oldest(const struct scheduler *scheduler, uint64_t candidates) {
    const uint64_t likely = candidates & scheduler->from_oldest;
    unsigned slot = lowest_bit(likely ? likely : candidates);
    while (candidates & scheduler->older[slot])
        slot = lowest_bit(candidates & scheduler->older[slot]);
    return slot;
}

static inline void note_oldest(struct scheduler *scheduler) {
    if (scheduler->resident)
        scheduler->from_oldest = -bit(scheduler_oldest(scheduler, scheduler->resident));
}

static inline void scheduler_admit(struct scheduler *scheduler, unsigned slot) {
    for (uint64_t rest = scheduler->resident; rest; rest &= rest - 1)
        scheduler->older[lowest_bit(rest)] &= ~bit(slot);
    scheduler->older[slot] = scheduler->resident & ~scheduler->siblings[slot];

    scheduler->resident |= bit(slot);
    note_oldest(scheduler);
}

static inline void scheduler_dismiss(struct scheduler *scheduler, unsigned slot) {
    scheduler->resident &= ~bit(slot);
    scheduler->greedy_warp = 0;
    note_oldest(scheduler);
}

static inline unsigned bucket_of(const struct scheduler *scheduler, cycle at) {
    return (uint64_t)(at - scheduler->halted_cycles) % CALENDAR_CYCLES;
}

// Stops the pipeline after an issue at `now`. Stall counts stop with it, so every short wait grows.
static inline void scheduler_halt(struct scheduler *scheduler, cycle now, cycle cycles) {
    scheduler->halted_cycles += cycles;
    scheduler->halted_until = scheduler->issue_free_at = now + 1 + cycles;
}

// Forgets when and for what each warp is to wake.
static inline void scheduler_clear(struct scheduler *scheduler) {
    scheduler->ready = scheduler->at_barrier = 0;
    scheduler->busy_buckets = scheduler->long_sleepers = 0;
    scheduler->next_at = scheduler->first_long_wake = NEVER;
    memset(scheduler->wanting, 0, sizeof scheduler->wanting);
    memset(scheduler->calendar, 0, sizeof scheduler->calendar);
}

// Makes a warp ready for `pipe` at `at`, which is after `now`.
static inline void scheduler_sleep(struct scheduler *scheduler, unsigned slot, enum pipe pipe,
                                   cycle now, cycle at) {
    scheduler->pipe_of[slot] = (uint8_t)pipe;
    scheduler->wanting[pipe] |= bit(slot);
    at = later(at, scheduler->halted_until);
    scheduler->next_at = earlier(scheduler->next_at, at);
    if (at - now < CALENDAR_CYCLES) {
        const unsigned bucket = bucket_of(scheduler, at);
        scheduler->calendar[bucket] |= bit(slot);
        scheduler->busy_buckets |= bit(bucket);
    } else {
        scheduler->long_sleepers |= bit(slot);
        scheduler->wake_at[slot] = at;
        scheduler->first_long_wake = earlier(scheduler->first_long_wake, at);
    }
}

// During a halt, the bucket of `now` is that of a cycle past, and so of one that is far off.
static inline void scheduler_wake(struct scheduler *scheduler, cycle now) {
    const unsigned bucket = bucket_of(scheduler, later(now, scheduler->halted_until));
    scheduler->ready |= scheduler->calendar[bucket];
    scheduler->calendar[bucket] = 0;
    scheduler->busy_buckets &= ~bit(bucket);
    if (now < scheduler->first_long_wake)
        return;
    uint64_t woken = 0;
    scheduler->first_long_wake = NEVER;
    for (uint64_t rest = scheduler->long_sleepers; rest; rest &= rest - 1) {
        const cycle at = scheduler->wake_at[lowest_bit(rest)];
        woken |= at <= now ? rest & -rest : 0;
        scheduler->first_long_wake = earlier(scheduler->first_long_wake, at <= now ? NEVER : at);
    }
    scheduler->long_sleepers ^= woken;
    scheduler->ready |= woken;
}

static inline cycle scheduler_next_wake(const struct scheduler *scheduler, cycle now) {
    now = later(now, scheduler->halted_until);
    const unsigned bucket = bucket_of(scheduler, now);
    const uint64_t buckets = scheduler->busy_buckets;
    const uint64_t from_now = buckets >> bucket | buckets << (-bucket % CALENDAR_CYCLES);
    return earlier(buckets ? now + lowest_bit(from_now) : NEVER, scheduler->first_long_wake);
}

// The oldest block goes first, and its warps take turns.
static inline unsigned scheduler_first(const struct scheduler *scheduler, uint64_t candidates) {
    const uint64_t in_block =
        candidates & scheduler->siblings[scheduler_oldest(scheduler, candidates)];
    const uint64_t due = in_block & ~scheduler->had_turn;
    return lowest_bit(due ? due : in_block);
}

// Stays with the last warp, else takes the first whose pipe is open. With none to take, returns
// NO_SLOT and sets `retry_at` to when a wanted pipe opens.
static inline unsigned scheduler_choose(const struct scheduler *scheduler, cycle now,
                                        cycle *retry_at) {
    // The pipe used last is the likeliest to be closed, and ruling it out takes no branch.
    const cycle last_opens_at = scheduler->pipe_opens_at[scheduler->last_pipe];
    const uint64_t blocked =
        scheduler->wanting[scheduler->last_pipe] & -(uint64_t)(last_opens_at > now);
    *retry_at = scheduler->ready & blocked ? last_opens_at : NEVER;
    for (uint64_t candidates = scheduler->ready & ~blocked; candidates;) {
        const unsigned slot = candidates & scheduler->greedy_warp
                                  ? lowest_bit(scheduler->greedy_warp)
                                  : scheduler_first(scheduler, candidates);
        const unsigned pipe = scheduler->pipe_of[slot];
        if (scheduler->pipe_opens_at[pipe] <= now)
            return slot;
        *retry_at = earlier(*retry_at, scheduler->pipe_opens_at[pipe]);
        candidates &= ~scheduler->wanting[pipe];
    }
    return NO_SLOT;
}

static inline void scheduler_take(struct scheduler *scheduler, unsigned slot) {
    const uint64_t siblings = scheduler->siblings[slot];
    scheduler->had_turn = (scheduler->had_turn & ~siblings) | (siblings & (2 * bit(slot) - 1));
    scheduler->ready &= ~bit(slot);
    scheduler->last_pipe = scheduler->pipe_of[slot];
    scheduler->wanting[scheduler->last_pipe] &= ~bit(slot);
}

// After an issue: the first cycle at which a warp that is ready or asleep might follow.
static inline cycle scheduler_next_turn(const struct scheduler *scheduler, cycle now) {
    const bool has_choice = scheduler->ready & ~scheduler->wanting[scheduler->last_pipe];
    if (has_choice && scheduler->issue_free_at == scheduler->halted_until)
        return earlier(scheduler->issue_free_at, scheduler->first_long_wake);
    const cycle turn_at = later(scheduler->issue_free_at,
                                has_choice ? 0 : scheduler->pipe_opens_at[scheduler->last_pipe]);
    return earlier(scheduler->ready ? turn_at : NEVER, scheduler_next_wake(scheduler, now));
}

#endif
