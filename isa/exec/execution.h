// Runs a launch one warp step at a time. The caller chooses which blocks exist and in what order
// warps advance, so the same executor serves a plain run, a timed run and a sample.
// An execution belongs to one thread; any number may share a program.
#ifndef WARPTIME_ISA_EXEC_EXECUTION_H
#define WARPTIME_ISA_EXEC_EXECUTION_H

#include "isa/base/hosts.h"
#include "isa/exec/overruns.h"
#include "isa/exec/traits.h"
#include "isa/memory/bindings.h"
#include "isa/memory/memory.h"

struct execution;
struct block;
struct footprint;
struct async_request;

enum slice {
    SLICE_BRANCHES,  // what feeds branches; stores change nothing, and other accesses are not made
    SLICE_ADDRESSES, // what feeds addresses and branches; global stores change nothing
    SLICE_WITH_STORES, // and what feeds global stores, for kernels that read them back
    SLICE_EVERYTHING,  // and what feeds printf; nothing else can be observed
};

// What lets a run do less. It faults where one turns out wrong.
enum assumption {
    // No block comes to the code that hears from others, as in a library's product that is not
    // split. The traits then leave that code out.
    ASSUMES_NO_NEWS = 1,
    ASSUMES_UNREAD_DATA = 2,   // see data_stores.h
    ASSUMES_UNREAD_STORES = 4, // SLICE_ADDRESSES: no address or branch needs a global store
};

// Hears of the active lanes that a guard keeps from floating-point or tensor arithmetic.
struct guard_listener {
    void (*on_stopped)(void *context, uint32_t instruction, lane_mask lanes); // NULL: not counted
    void *context;
};

struct launch_setup {
    uint32_t grid[3];
    uint32_t block[3];
    uint32_t cluster[3]; // in blocks; zeros for none
    uint32_t dynamic_shared_bytes;
    uint32_t sm_count;               // for %nsmid
    uint64_t warp_instruction_limit; // one warp passing it is taken as an endless loop; 0: default
    enum slice slice;
    unsigned assumptions;      // of the first two kinds; the third goes with `slice`
    bool forgives_overruns;    // an access that a card would let pass is no fault
    struct overruns *overruns; // where those are noted; may be NULL
    struct guard_listener guards;
    const enum host *host; // NULL: the best
};

// Why a kernel stopped, as far as CUDA's error codes tell causes apart.
enum fault_kind {
    FAULT_NONE,
    FAULT_OUT_OF_BOUNDS,
    FAULT_MISALIGNED,
    FAULT_ASSERT,
    FAULT_TRAP,
    FAULT_ENDLESS, // a loop, or a deadlock at a barrier
    FAULT_STACK_OVERFLOW,
    FAULT_UNSUPPORTED,
    FAULT_ILLEGAL_INSTRUCTION, // any other misuse, such as a jump to nowhere
};

static inline uint32_t cluster_blocks_of(const struct launch_setup *setup) {
    return setup->cluster[0] ? setup->cluster[0] * setup->cluster[1] * setup->cluster[2] : 1;
}

// Refuses a launch that is beyond the executor's limits, as execution_create would.
bool launch_setup_check(const struct program *program, const struct launch_setup *setup,
                        wt_error *error);

// The kernel reads and writes `memory`; give it a view to keep the original as it is. The program,
// the memory and what the bindings point to are borrowed, and must outlive the execution.
struct execution *execution_create(const struct program *program, const struct launch_setup *setup,
                                   struct memory *memory, const struct bindings *bindings,
                                   wt_error *error);
void execution_free(struct execution *execution);

struct kernel_traits execution_traits(const struct execution *execution);

// Of all its steps so far: about one for each operation that was computed in all lanes.
uint64_t execution_host_cost(const struct execution *execution);

// Whether the listener hears of that instruction. A guard that tests data is too costly to compute.
bool execution_counts_guard(const struct execution *execution, uint32_t instruction);

// After a fault: the assumption that it proved wrong, or 0. The caller then starts again without.
unsigned execution_wrong_assumption(const struct execution *execution);

// The allocations that it has taken values from, and those that it has stored to or would have.
// Executions of one launch's blocks cannot have mattered to each other if no allocation is both.
struct memory_use {
    allocation_set read, changed;
};

struct memory_use execution_memory_use(const struct execution *execution);

// The state of one resident block, to be reused through block_start.
struct block *block_create(struct execution *execution, wt_error *error);
void block_free(struct block *block);

// Blocks are numbered cluster by cluster, and within one by rank.
void block_start(struct block *block, uint64_t linear_block_index, uint32_t sm_index);

// Whether all the blocks of its cluster have been started. Until then it is not to be stepped.
bool block_can_run(const struct block *block);

// How the last instruction of a step ended it.
enum step_end {
    STEP_PLAIN,   // fell through to the next instruction
    STEP_JUMPED,  // the warp goes on elsewhere, or with other lanes
    STEP_ACCESS,  // touched memory; `enabled` may be empty
    STEP_BARRIER, // call block_arrive; step the warp again once it has been released
    STEP_EXITED,  // the last lanes left: call block_retire
    STEP_FAULT,   // see the error
};

// A run of consecutive instructions, each issued once for the `active` lanes. It ends at the latest
// with the first memory access, ordered instruction, taken jump, change of lanes or barrier.
struct step {
    uint32_t first;
    uint32_t count; // at least 1
    lane_mask active;

    // The rest describes the last instruction.
    lane_mask enabled;      // active lanes whose guard held (and that copy bytes, for LDGSTS)
    lane_mask shared_lanes; // enabled lanes by the space they reached; the others are global,
    lane_mask local_lanes;  // or constant when the instruction says so
    lane_mask remote_lanes; // of the shared ones, those that went to another block
    uint32_t sleep_ns;
    // Below 2^13. If not 0, every lane's address is set, and steps of one execution that have the
    // same pattern have the same distances between their lanes' addresses.
    uint32_t pattern;
    // Global: the address. Shared: offset in the block's window. Local: offset in the thread's
    // stack. Constant: bank << 16 | offset. Undefined in lanes not enabled.
    _Alignas(32) uint64_t address[WARP_LANES];
    uint32_t copy_destination[WARP_LANES]; // WORK_ASYNC_COPY: shared offsets
    // A texture or surface access: all that it reaches, of which `address` has a texel a lane. NULL
    // if its guard held in no lane; otherwise valid until the execution's next step.
    const struct footprint *footprint;
    const struct async_request *request; // with STEP_BARRIER: see async.h; NULL for a plain one
};

// `now_cycles` is what the kernel reads from the clock.
enum step_end warp_step(struct block *block, uint32_t warp, uint64_t now_cycles, struct step *step,
                        wt_error *error);

// After a step that ended with a jump back, at instruction `jump`. If that closes a loop of plain
// arithmetic for the same `active` lanes, goes round it quickly, and stops the last trip just
// before the jump.
struct repeats {
    uint32_t first; // instruction of the loop
    uint64_t trips; // 0 if it did nothing
};

struct repeats warp_repeat(struct block *block, uint32_t warp, uint32_t jump, lane_mask active,
                           uint64_t most_instructions);

// Only speeds the host up: says that the warp is soon to be stepped.
void warp_prefetch(const struct execution *execution, const struct block *block, uint32_t warp);

// Both return the warps that may now go on, a bit each; after block_arrive that may include `warp`.
uint32_t block_arrive(struct block *block, uint32_t warp);
uint32_t block_retire(struct block *block, uint32_t warp);

// False, with the barriers and instructions in the error, if its cluster's live warps all wait.
bool block_may_go_on(const struct block *block, wt_error *error);

#endif
