// One streaming multiprocessor: its resident blocks, their warps, and the units they share.
//
// sm.c starts and ends blocks, warp_allocation.c gives their warps slots, issue.c moves warps from
// instruction to instruction, and units.c times the instructions that leave the scheduler for a
// queue.
#ifndef WARPTIME_MODEL_SM_SM_H
#define WARPTIME_MODEL_SM_SM_H

#include "model/memory/l1.h"
#include "model/sm/fences.h"
#include "model/sm/owner.h"
#include "model/sm/regroup.h"
#include "model/sm/scheduler.h"
#include "model/sm/shared_caches.h"
#include "model/sm/tensor_unit.h"
#include "model/sm/texture_unit.h"
#include "model/sm/tma_unit.h"

enum { REMEMBERED_ENTRIES = 16 };

// A scoreboard's holder, for instructions that wait for all but the latest few.
struct scoreboard_entry {
    cycle until;
    uint8_t scoreboard;
};

// For skip.c.
struct warp_pace {
    uint64_t instructions_at_mark;
    float latest;  // instructions in the latest window
    double credit; // what it may still skip
};

// What an access asks of the shared memory of other blocks.
struct remote_access {
    unsigned lanes, sectors, lines;
};

struct warp {
    // The executor runs a step ahead; these are that step's instructions still to issue.
    const struct timing *next, *last;
    enum step_end end;
    lane_mask active;
    cycle ready_at;
    uint64_t instructions;
    struct resident_block *block;
    struct scheduler *scheduler;
    uint8_t slot; // in the scheduler
    uint8_t slot_in_sm;
    uint8_t index_in_block;
    uint8_t entry_count;
    uint8_t scoreboard_stall[SCOREBOARDS]; // what waiting on each is called
    bool is_turned_away;                   // its last instruction has to issue again
    uint32_t sleep_ns;

    cycle scoreboard_free_at[SCOREBOARDS];
    cycle stores_taken_at, writes_sent_at, writes_done_at, copies_done_at;
    cycle bulk_read_at;                // by when its bulk copies have read their sources
    const struct async_request *async; // of the step's last instruction, or NULL
    struct landing landing;            // of that, once it has issued
    struct remote_access remote;       // of the last instruction
    struct requester requester;
    struct coalesced_request request; // of the step's last instruction
    struct scoreboard_entry entries[REMEMBERED_ENTRIES];
    struct product_groups products;
    cycle span_start;
    struct warp_pace pace;
};

struct resident_block {
    struct kernel_run *kernel;
    struct block *state;
    struct warp *warps;
    struct block_order order;
    uint64_t instructions;  // of the warps that have exited
    uint32_t live, waiting; // warps, a bit each
    cycle stores_taken_at; // by shared memory, from the warps at a barrier: it cannot overtake them
    cycle free_at;         // once no warp is live
    bool is_held;          // until the rest of its cluster has started
    struct regrouping regrouping;
};

// What it takes to start a block.
struct launch_costs {
    double dispatch_period_cycles; // between one SM's turns
    double warp_start_cycles;
    cycle tracing_issue_cycles; // that each warp loses to the tracing profiler
    cycle turnaround_cycles;    // from a block's end to the next start in its slot
};

struct launch_costs launch_costs_of(const struct simulation *launch);

// What the SMs of a run have in common.
struct sm_setup {
    const struct kernel_run *kernel; // for which the slots, the carve-out and the caches are set
    uint32_t sm_count;               // of those that get a block
    struct sm_owner owner;
    struct l2 *l2;
    const struct shared_caches *caches;
    const struct turns *turns; // NULL on one thread
    struct arena *arena;
    wt_error *error;
};

struct sm {
    const struct gpu_config *gpu;
    const struct sm_setup *setup;
    unsigned index;
    bool has_failed; // see the setup's error
    bool reports_spans;
    struct launch_costs costs;
    cycle next_at; // of anything
    cycle next_block_at;
    cycle runs_until; // of its latest run
    bool is_alerted;  // by another SM: see async.h
    bool has_alerted; // another, in this run
    struct scheduler schedulers[MAX_SCHEDULERS];

    struct resident_block *blocks;
    // A bit each. The offered have their warp slots, and await a block.
    uint64_t empty_block_slots, offered_block_slots;
    unsigned next_scheduler; // for the next block's first warp
    uint32_t live_blocks;
    double dispatch_at; // this SM's next turn at the GPU's block dispatcher
    struct server launcher;

    struct l1 l1;
    struct factor_reads factor_reads;
    struct server load_store_port; // from all schedulers to L1 and shared memory
    struct server barriers, block_fences, returns, constant_port, fp64_unit;
    struct server constant_link;   // to the second level
    struct window constant_misses; // indexed loads that wait for a line
    struct texture_unit texture;
    struct tma_unit tma;
    struct fence_batch fences;
    struct server cluster_port; // to the shared memory of other SMs
    struct read_only_cache *code, constants, operands[MAX_SCHEDULERS];

    cycle active_since, active_cycles, finished_at;
    cycle flushed_at; // its last write is far enough on its way for the launch to end
};

// Zero-initialise first, and call sm_free whatever the outcome. False if memory runs out.
bool sm_create(struct sm *sm, const struct sm_setup *setup, unsigned index);
void sm_free(struct sm *sm);

// Runs the cycles from `from` to before `until`. Returns when the SM next has work, or NEVER.
cycle sm_run(struct sm *sm, cycle from, cycle until);

// For issue.c: a warp has issued a barrier, or its last instruction.
void sm_arrive(struct sm *sm, struct warp *warp, cycle now);
void sm_retire(struct sm *sm, struct warp *warp, cycle now);

#endif
