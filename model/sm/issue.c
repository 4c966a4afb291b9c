// The cycle loop. Every wait is known as soon as the instruction before it has issued, so a warp
// is put to sleep once, until its next instruction can go, and each cycle of that sleep is charged
// to a cause.
#include "model/sm/issue.h"

#include "model/sm/caches.h"
#include "model/sm/spans.h"
#include "model/sm/step.h"
#include "model/sm/units.h"

ALWAYS_INLINE void charge(struct warp *warp, const struct timing *timing, wt_stall cause,
                          cycle until) {
    until = later(until, warp->ready_at);
    timing->counters->stall_cycles[cause] += (uint64_t)(until - warp->ready_at);
    warp->ready_at = until;
}

ALWAYS_INLINE void stall(struct sm *sm, struct warp *warp, const struct timing *timing,
                         wt_stall cause, cycle until) {
    if (sm->reports_spans)
        report_wait(sm, warp, timing, cause, later(until, warp->ready_at));
    charge(warp, timing, cause, until);
}

void warp_stall(struct sm *sm, struct warp *warp, const struct timing *timing, wt_stall cause,
                cycle until) {
    stall(sm, warp, timing, cause, until);
}

ALWAYS_INLINE bool needs_operand(const struct scheduler *scheduler, const struct timing *timing) {
    return timing->reads_operand_cache &&
           timing->constant_address / CONSTANT_LINE_BYTES != scheduler->operand_line;
}

__attribute__((noinline)) static void fetch(struct sm *sm, struct warp *warp, cycle now,
                                            bool has_jumped) {
    stall(sm, warp, warp->next, WT_STALL_FETCH,
          whole_cycle(fetch_instruction(sm, warp, has_jumped, (double)now)));
}

__attribute__((noinline)) static void await_operand(struct sm *sm, struct warp *warp) {
    stall(sm, warp, warp->next, WT_STALL_CONSTANT,
          whole_cycle(read_constant_operand(sm, warp, (double)warp->ready_at)));
}

// Works out when the warp's next instruction can issue.
ALWAYS_INLINE void prepare(struct sm *sm, struct warp *warp, cycle now, bool has_jumped) {
    const struct timing *timing = warp->next;
    if (timing->needs_fetch[has_jumped])
        fetch(sm, warp, now, has_jumped);
    if (needs_operand(warp->scheduler, timing))
        await_operand(sm, warp);
    for (unsigned rest = timing->wait_mask; rest; rest &= rest - 1) {
        const unsigned scoreboard = lowest_bit(rest);
        stall(sm, warp, timing, warp->scoreboard_stall[scoreboard],
              warp->scoreboard_free_at[scoreboard]);
    }
}

void warp_schedule(struct sm *sm, struct warp *warp, cycle now) {
    prepare(sm, warp, warp->ready_at, true);
    scheduler_sleep(warp->scheduler, warp->slot, warp->next->pipe, now,
                    later(warp->ready_at, now + 1));
}

void warp_resume(struct sm *sm, struct warp *warp, cycle now) {
    warp->scheduler->at_barrier &= ~bit(warp->slot);
    if (take_step(sm, warp, now))
        warp_schedule(sm, warp, now);
}

void warp_hold_scoreboard(struct warp *warp, unsigned scoreboard, wt_stall cause,
                          double until_cycles) {
    if (scoreboard == NO_SCOREBOARD)
        return;
    const cycle until = whole_cycle(until_cycles);
    if (until > warp->scoreboard_free_at[scoreboard]) {
        warp->scoreboard_free_at[scoreboard] = until;
        warp->scoreboard_stall[scoreboard] = (uint8_t)cause;
    }
    if (warp->block->kernel->timings.drained_scoreboards & bit(scoreboard))
        warp->entries[warp->entry_count++ % REMEMBERED_ENTRIES] =
            (struct scoreboard_entry){until, (uint8_t)scoreboard};
}

ALWAYS_INLINE void send_to_unit(struct sm *sm, struct warp *warp, cycle now, double started_at) {
    const struct timing *timing = warp->next;
    const struct outcome outcome = unit_execute(sm, warp, timing, now, started_at);
    warp_hold_scoreboard(warp, timing->read_scoreboard,
                         timing->pipe >= FIRST_QUEUE ? WT_STALL_MEMORY_QUEUE : WT_STALL_SHORT_WAIT,
                         outcome.sources_read_at);
    warp_hold_scoreboard(warp, timing->write_scoreboard, outcome.stall, outcome.result_at);
    if (outcome.blocks)
        stall(sm, warp, timing, outcome.stall, whole_cycle(outcome.result_at));
}

ALWAYS_INLINE cycle read_bank(struct scheduler *scheduler, const uint8_t *reads, unsigned bank,
                              cycle now) {
    scheduler->bank_free_at[bank] = later(scheduler->bank_free_at[bank], now) + reads[bank];
    return scheduler->bank_free_at[bank];
}

// A bank gives one operand a cycle. Returns by how many cycles the last read is late.
ALWAYS_INLINE cycle read_registers(struct scheduler *scheduler, const uint8_t *reads, cycle now) {
    cycle done_at = later(read_bank(scheduler, reads, 0, now), read_bank(scheduler, reads, 1, now));
    for (unsigned bank = 2; scheduler->has_many_banks && bank < MAX_REGISTER_BANKS; bank++)
        done_at = later(done_at, read_bank(scheduler, reads, bank, now));
    return done_at - now - 1;
}

// What a warp's last wait is called, from when it was ready until its instruction issues.
ALWAYS_INLINE wt_stall last_wait(const struct scheduler *scheduler, const struct warp *warp,
                                 const struct timing *timing) {
    return scheduler->pipe_opens_at[timing->pipe] > warp->ready_at ? timing->closed_stall
                                                                   : WT_STALL_NOT_SELECTED;
}

// Takes the scheduler's cycle and its register banks. Returns for how long that halts it.
ALWAYS_INLINE cycle take_cycle(struct scheduler *scheduler, unsigned slot,
                               const struct timing *timing, cycle now) {
    const cycle late_cycles =
        read_registers(scheduler, timing->bank_reads[scheduler->last_slot == slot], now);
    const cycle halt_cycles = later(timing->halt_cycles, late_cycles - timing->read_lag_cycles);
    scheduler_halt(scheduler, now, halt_cycles);
    scheduler->last_slot = slot;
    scheduler->greedy_warp = timing->yields ? 0 : bit(slot);
    return halt_cycles;
}

// Returns when the pipe starts on the instruction.
ALWAYS_INLINE double enter_pipe(struct scheduler *scheduler, const struct timing *timing,
                                cycle now) {
    struct server *pipe = &scheduler->pipes[timing->pipe];
    const double started_at = serve(pipe, (double)now, timing->interval_cycles);
    scheduler->pipe_opens_at[timing->pipe] = (cycle)pipe->free_at - timing->backlog_cycles;
    return started_at;
}

// Charges the cycles from when the warp was ready until it may issue again.
ALWAYS_INLINE void charge_issue(struct warp *warp, const struct timing *timing, wt_stall wait,
                                cycle now, cycle halt_cycles) {
    const cycle stall_cycles = timing->stall_cycles;
    uint64_t *counted = timing->counters->stall_cycles;
    counted[WT_STALL_ISSUING]++;
    counted[wait] += (uint64_t)(now - warp->ready_at);
    counted[WT_STALL_DEPENDENCY] += (uint64_t)(stall_cycles - (stall_cycles > 0));
    counted[WT_STALL_PIPE] += (uint64_t)halt_cycles;
    warp->ready_at = now + stall_cycles + halt_cycles;
}

// The same, wait by wait.
__attribute__((noinline)) static void report_issue(struct sm *sm, struct warp *warp, wt_stall wait,
                                                   cycle now, cycle halt_cycles) {
    const struct timing *timing = warp->next;
    timing->counters->stall_cycles[WT_STALL_ISSUING]++;
    stall(sm, warp, timing, wait, now);
    warp->ready_at = now + (timing->stall_cycles > 0);
    stall(sm, warp, timing, WT_STALL_DEPENDENCY, now + timing->stall_cycles);
    stall(sm, warp, timing, WT_STALL_PIPE, warp->ready_at + halt_cycles);
}

// Goes on from the last instruction of a step. False if the warp has nothing to issue for now.
ALWAYS_INLINE bool finish_step(struct sm *sm, struct warp *warp, cycle now) {
    if (warp->is_turned_away) { // only the try that succeeds counts as issued
        warp->last->counters->stall_cycles[WT_STALL_ISSUING]--;
        warp->last->counters->stall_cycles[WT_STALL_CONSTANT]++;
        return true;
    }
    if (warp->end == STEP_BARRIER) {
        warp->scheduler->at_barrier |= bit(warp->slot);
        sm_arrive(sm, warp, now);
        return false;
    }
    if (warp->end == STEP_EXITED) {
        sm_retire(sm, warp, now);
        return false;
    }
    const struct timing *finished = warp->last;
    const lane_mask lanes_before = warp->active;
    if (!take_step(sm, warp, now))
        return false;
    const struct issue_config *config = &sm->gpu->issue;
    const bool has_jumped = warp->next != finished + 1;
    cycle delay_cycles = 0;
    if (has_jumped)
        delay_cycles =
            (cycle)serve(&warp->scheduler->jumps, (double)now, config->jump_interval_cycles) - now +
            config->jump_cycles;
    const bool has_other_lanes = warp->active != lanes_before && finished->work != WORK_EXIT;
    stall(sm, warp, finished, WT_STALL_BRANCH,
          warp->ready_at + delay_cycles + (has_other_lanes ? config->diverge_cycles : 0));
    prepare(sm, warp, now, has_jumped);
    return true;
}

// False if the warp has nothing more to issue for now.
ALWAYS_INLINE bool issue(struct sm *sm, struct scheduler *scheduler, struct warp *warp, cycle now) {
    const struct timing *timing = warp->next;
    const wt_stall wait = last_wait(scheduler, warp, timing);
    const cycle halt_cycles = take_cycle(scheduler, warp->slot, timing, now);
    if (sm->reports_spans)
        report_issue(sm, warp, wait, now, halt_cycles);
    else
        charge_issue(warp, timing, wait, now, halt_cycles);
    const double started_at = enter_pipe(scheduler, timing, now);
    if (!timing->is_simple)
        send_to_unit(sm, warp, now, started_at);

    if (timing == warp->last)
        return finish_step(sm, warp, now);
    warp->next++;
    prepare(sm, warp, now, false);
    return true;
}

// Issues any instruction, or a pair, and sets the scheduler's next cycle.
__attribute__((noinline)) static void issue_any(struct sm *sm, struct scheduler *scheduler,
                                                struct warp *warp, cycle now) {
    bool goes_on = true;
    do
        goes_on = issue(sm, scheduler, warp, now);
    while (goes_on && warp->ready_at == now && scheduler->pipe_opens_at[warp->next->pipe] <= now);
    scheduler->next_at = scheduler_next_turn(scheduler, now);
    if (goes_on)
        scheduler_sleep(scheduler, warp->slot, warp->next->pipe, now,
                        later(warp->ready_at, now + 1));
}

// Whether the warp's next instruction, and the wait for the one after it, concern only the warp and
// its scheduler.
ALWAYS_INLINE bool is_plain(const struct scheduler *scheduler, const struct warp *warp) {
    const struct timing *timing = warp->next;
    return timing->is_plain && timing != warp->last && !needs_operand(scheduler, timing + 1);
}

// Nor can other schedulers tell when a warp jumps.
ALWAYS_INLINE bool is_plain_jump(const struct warp *warp) {
    const struct timing *timing = warp->next;
    return timing == warp->last && warp->end == STEP_JUMPED && timing->is_simple &&
           timing->stall_cycles > 0 && !timing->needs_fetch[true];
}

// As issue_any, for a plain instruction, and for those that follow it before `horizon` while the
// scheduler would be sure to choose this warp again. Most instructions go this way.
ALWAYS_INLINE void issue_plainly(struct scheduler *scheduler, unsigned slot, struct warp *warp,
                                 cycle now, cycle horizon) {
    for (const struct timing *timing = warp->next;;) {
        const wt_stall wait = last_wait(scheduler, warp, timing);
        const bool yields = timing->yields;
        if (timing->stall_cycles == 0) // never so if it is plain; saying it shortens charge_issue
            __builtin_unreachable();
        charge_issue(warp, timing, wait, now, take_cycle(scheduler, slot, timing, now));
        enter_pipe(scheduler, timing, now);
        warp->next = ++timing;
        FOR_LANES_IN (scoreboard, timing->wait_mask)
            charge(warp, timing, warp->scoreboard_stall[scoreboard],
                   warp->scoreboard_free_at[scoreboard]);

        const cycle others_at = scheduler_next_turn(scheduler, now);
        const cycle again_at = later(warp->ready_at, scheduler->pipe_opens_at[timing->pipe]);
        if (again_at + yields > others_at || again_at >= horizon || !is_plain(scheduler, warp)) {
            scheduler->next_at = others_at;
            scheduler_sleep(scheduler, slot, timing->pipe, now, warp->ready_at);
            return;
        }
        now = again_at;
        scheduler_wake(scheduler, now);
        scheduler->last_pipe = timing->pipe;
    }
}

// Runs a scheduler's cycle at `now`, which is the SM's time, and then goes on alone for as long as
// the others cannot tell. They can affect it only by releasing a barrier, or by making room for a
// block, which will not start before `horizon`.
// Kept out of line, which leaves the scheduler's address in a register.
__attribute__((noinline)) static void run_scheduler(struct sm *sm, struct scheduler *scheduler,
                                                    cycle now, cycle horizon) {
    for (const cycle sm_now = now; now == sm_now || (now < horizon && !scheduler->at_barrier);
         now = scheduler->next_at) {
        scheduler_wake(scheduler, now);
        cycle retry_at = scheduler->issue_free_at;
        const unsigned slot =
            retry_at <= now ? scheduler_choose(scheduler, now, &retry_at) : NO_SLOT;
        if (slot == NO_SLOT) {
            scheduler->next_at =
                earlier(scheduler->ready ? retry_at : NEVER, scheduler_next_wake(scheduler, now));
            continue;
        }
        struct warp *warp = scheduler->warps[slot];
        const bool is_private = is_plain(scheduler, warp);
        if (!is_private && now != sm_now && !is_plain_jump(warp))
            return;
        scheduler_take(scheduler, slot);
        if (is_private && !sm->reports_spans)
            issue_plainly(scheduler, slot, warp, now, scheduler->at_barrier ? now : horizon);
        else
            issue_any(sm, scheduler, warp, now);
    }
}

cycle issue_until(struct sm *sm, cycle until) {
    for (;;) {
        uint64_t first = UINT64_MAX; // its time, then its number
#pragma GCC unroll 4
        for (unsigned i = 0; i < MAX_SCHEDULERS; i++) {
            const uint64_t rank = (uint64_t)sm->schedulers[i].next_at * MAX_SCHEDULERS + i;
            first = rank < first ? rank : first;
        }
        const cycle now = (cycle)(first / MAX_SCHEDULERS);
        const cycle end = earlier(until, sm->next_block_at);
        if (now >= end)
            return now;
        struct scheduler *scheduler = &sm->schedulers[first % MAX_SCHEDULERS];
        const cycle horizon = earlier(end, now + sm->costs.turnaround_cycles);
        run_scheduler(sm, scheduler, now, horizon);
    }
}
