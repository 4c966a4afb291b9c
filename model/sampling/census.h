// What each block of a launch costs, from untimed runs of all of them, or of as many as can be
// afforded and are needed.
#ifndef WARPTIME_MODEL_SAMPLING_CENSUS_H
#define WARPTIME_MODEL_SAMPLING_CENSUS_H

#include "model/sampling/block_meter.h"

// Consecutive blocks, which are all taken to cost what one of them does.
struct census_entry {
    uint64_t first, count;
    struct block_cost cost;
    bool is_guessed; // its block was long, and another long one was run in its place
};

// The one that a scan runs.
static inline uint64_t measured_block_of(const struct census_entry *entry) {
    return entry->first + scramble(entry->first) % entry->count;
}

// The mean block.
struct mean_cost {
    double instructions, line_accesses, work_cycles, path_cycles, untimed_cost;
};

struct census {
    struct kernel_traits traits;
    struct census_entry *entries; // in launch order, covering the grid
    uint64_t entry_count;
    uint64_t seen_blocks; // that were run to their end
    struct mean_cost mean;
    double variation;  // of work: its standard deviation over its mean
    double mean_error; // the standard error of mean work, over that mean
    bool has_outliers;
    bool may_miss_much;   // a block that was not seen could be far slower than these
    bool may_miss_access; // or have quite other addresses

    struct block_meter meter;
    struct arena arena;
};

// Call census_free whatever the outcome.
bool take_census(struct census *census, const struct simulation *simulation, wt_error *error);
void census_free(struct census *census);

// Whether such a block, if it came last, would hold the launch up by much more than the mean one.
bool stands_out(const struct census *census, const struct block_cost *cost);

bool is_regular(const struct census *census);

// A block's own cost, which is measured now if it has not been.
bool census_cost_of(struct census *census, uint64_t block, struct block_cost *cost,
                    wt_error *error);

// Sets the means and `variation` from the entries.
void census_summarise(struct census *census);

#endif
