// A pilot of a few blocks shows what seeing them all would cost. Kernels that follow data are best
// seen with their addresses; where that is too dear, branches alone still find the slow blocks.
#include "model/sampling/census.h"

#include "model/sampling/tuning.h"

#include <math.h>
#include <stdlib.h>

struct pilot {
    double mean_cost, least_cost; // to the host, a block; 0 if none could be finished
};

void census_summarise(struct census *census) {
    struct mean_cost sum = {0};
    double blocks = 0;
    double squares = 0;
    for (uint64_t i = 0; i < census->entry_count; i++) {
        const struct block_cost *cost = &census->entries[i].cost;
        const double count = (double)census->entries[i].count;
        blocks += count;
        sum.instructions += count * cost->instructions;
        sum.line_accesses += count * cost->line_accesses;
        sum.work_cycles += count * cost->work_cycles;
        sum.path_cycles += count * cost->path_cycles;
        sum.untimed_cost += count * cost->untimed_cost;
        squares += count * cost->work_cycles * cost->work_cycles;
    }
    const struct mean_cost mean = {sum.instructions / blocks, sum.line_accesses / blocks,
                                   sum.work_cycles / blocks, sum.path_cycles / blocks,
                                   sum.untimed_cost / blocks};
    census->mean = mean;
    census->variation = sqrt(larger(squares / blocks / pow(mean.work_cycles, 2) - 1, 0));
}

bool stands_out(const struct census *census, const struct block_cost *cost) {
    const struct simulation *simulation = &census->meter.simulation;
    const double blocks_an_sm = larger((double)simulation->blocks / simulation->sms, 1);
    const double waves = larger(blocks_an_sm / simulation->occupancy.blocks_per_sm, 1);
    const struct mean_cost *mean = &census->mean;
    const double launch_cycles =
        larger(blocks_an_sm * mean->work_cycles, waves * mean->path_cycles);
    return larger(cost->work_cycles - mean->work_cycles, cost->path_cycles - mean->path_cycles) >
           VARIED * launch_cycles;
}

bool is_regular(const struct census *census) {
    return census->variation <= VARIED && !census->has_outliers;
}

// The entries are spread evenly, so differences between neighbours measure what chance contributed.
static double error_of_mean(const struct census *census, uint64_t blocks) {
    if (census->seen_blocks == blocks)
        return 0;
    if (census->seen_blocks < 2)
        return census->may_miss_much ? UNSEEN_MARGIN : 0;
    double variance = 0;
    double guessed = 0;
    double long_variance = 0;
    double long_seen = 0;
    for (uint64_t i = 1; i < census->entry_count; i++) {
        const struct census_entry *entry = &census->entries[i];
        const double count = (double)entry->count;
        const double step = entry->cost.work_cycles - entry[-1].cost.work_cycles;
        variance += count * (count - 1) * step * step / 2;
        guessed += entry->is_guessed ? count : 0;
        long_seen += entry[-1].is_guessed && !entry->is_guessed;
        long_variance += entry[-1].is_guessed && entry->is_guessed ? step * step / 2 : 0;
    }
    variance += pow(guessed / larger(long_seen, 1), 2) * long_variance;
    return sqrt(variance) / (census->mean.work_cycles * (double)blocks);
}

// A step near the golden section of `count`, by which all of 0 to count - 1 come round once, evenly
// spread however soon one stops.
static uint64_t even_step(uint64_t count) {
    for (uint64_t step = (uint64_t)((double)count * (sqrt(5) - 1) / 2) + 1;; step++) {
        uint64_t divisor = count;
        for (uint64_t rest = step, next; rest; divisor = rest, rest = next)
            next = divisor % rest;
        if (divisor == 1)
            return step;
    }
}

static int compare_entries(const void *a, const void *b) {
    const uint64_t first = ((const struct census_entry *)a)->first;
    const uint64_t second = ((const struct census_entry *)b)->first;
    return (first > second) - (first < second);
}

// Each block of the pilot then stands for an equal part of the grid.
static void spread_over_grid(struct census *census, uint64_t blocks) {
    qsort(census->entries, census->entry_count, sizeof *census->entries, compare_entries);
    for (uint64_t i = 0, first = 0; i < census->entry_count; i++) {
        census->entries[i].first = first;
        census->entries[i].count = (blocks - first) / (census->entry_count - i);
        first += census->entries[i].count;
    }
}

static bool run_pilot(struct census *census, bool must_finish, struct pilot *pilot,
                      wt_error *error) {
    struct block_meter *meter = &census->meter;
    const uint64_t blocks = meter->simulation.blocks;
    const uint64_t step = even_step(blocks);
    double spent = 0;
    *pilot = (struct pilot){.least_cost = INFINITY};
    census->entry_count = 0;
    for (uint64_t index = blocks / 2;
         census->entry_count < PILOT_BLOCKS && census->entry_count < blocks && spent < PILOT_COST;
         index = (index + step) % blocks) {
        struct census_entry *entry = &census->entries[census->entry_count];
        *entry = (struct census_entry){.first = index};
        if (!measure_block(meter, index, must_finish ? 0 : PILOT_COST, &entry->cost, error))
            return false;
        if (meter->run.was_cut_short) {
            *pilot = (struct pilot){0};
            return true;
        }
        census->entry_count++;
        spent += functional_cost(&meter->run);
        pilot->least_cost = smaller(pilot->least_cost, functional_cost(&meter->run));
    }
    pilot->mean_cost = spent / (double)census->entry_count;
    census->seen_blocks = census->entry_count;
    spread_over_grid(census, blocks);
    census_summarise(census);
    return true;
}

// A guessed entry takes the cost of the nearest long one that was measured.
static void guess_long_blocks(struct census_entry *entries, const uint32_t *long_ones,
                              uint64_t count) {
    for (uint64_t start = 0, end; start < count; start = end + 1) {
        for (end = start; end < count && entries[long_ones[end]].is_guessed;)
            end++;
        for (uint64_t i = start; i < end; i++) {
            const bool takes_next = start == 0 || (end < count && end - i < i - start + 1);
            entries[long_ones[i]].cost = entries[long_ones[takes_next ? end : start - 1]].cost;
        }
    }
}

// Runs as many to their end as the budget allows.
static bool measure_long_blocks(struct census *census, double budget, wt_error *error) {
    uint32_t *long_ones = arena_alloc(&census->arena, census->entry_count, sizeof *long_ones);
    if (!long_ones)
        return OUT_OF_MEMORY(error);
    uint64_t count = 0;
    for (uint32_t i = 0; i < census->entry_count; i++)
        if (census->entries[i].is_guessed)
            long_ones[count++] = i;
    census->seen_blocks = census->entry_count - count;
    const uint64_t step = count ? even_step(count) : 0;
    for (uint64_t done = 0, at = 0; done < count && (done < 2 || budget > 0); done++) {
        struct census_entry *entry = &census->entries[long_ones[at]];
        if (!measure_block(&census->meter, measured_block_of(entry), 0, &entry->cost, error))
            return false;
        entry->is_guessed = false;
        census->seen_blocks++;
        budget -= functional_cost(&census->meter.run);
        at = (at + step) % count;
    }
    guess_long_blocks(census->entries, long_ones, count);
    return true;
}

// Sees one block in each of `count` equal parts of the grid, in launch order. The first and the
// last block, which often differ, are parts by themselves. A block that passes `cost_limit` waits.
static bool scan(struct census *census, uint64_t count, double cost_limit, wt_error *error) {
    const uint64_t blocks = census->meter.simulation.blocks;
    census->entries = arena_alloc(&census->arena, count, sizeof *census->entries);
    if (!census->entries)
        return OUT_OF_MEMORY(error);
    census->entry_count = count;
    double spent = 0;
    for (uint64_t i = 0, first = 0; i < count; first += census->entries[i++].count) {
        struct census_entry *entry = &census->entries[i];
        entry->first = first;
        entry->count = i == 0 || i + 1 == count ? 1 : (blocks - 1 - first) / (count - 1 - i);
        if (!measure_block(&census->meter, measured_block_of(entry), cost_limit, &entry->cost,
                           error))
            return false;
        entry->is_guessed = census->meter.run.was_cut_short;
        spent += functional_cost(&census->meter.run);
    }
    if (!measure_long_blocks(census, larger(CENSUS_COST - spent, CENSUS_COST / 4), error))
        return false;
    census_summarise(census);
    return true;
}

static bool scan_if_needed(struct census *census, struct pilot pilot, bool wants_all,
                           wt_error *error) {
    const struct simulation *simulation = &census->meter.simulation;
    const double blocks = (double)simulation->blocks;
    const double cost_limit = LONG_BLOCK * pilot.least_cost;
    const double affordable = CENSUS_COST / smaller(pilot.mean_cost, cost_limit);
    const double count = wants_all && affordable >= blocks
                             ? blocks
                             : smaller(pow(census->variation / PRECISION, 2), affordable / 2);
    const uint64_t entries = (uint64_t)smaller(smaller(count, blocks), CENSUS_ENTRIES);
    if (entries <= census->entry_count || (entries < 3 && entries < simulation->blocks))
        return true;
    return block_meter_restart(&census->meter, false, error) &&
           scan(census, entries, cost_limit, error);
}

// Whether blocks that run the same instructions do unlike work, so that their addresses differ.
static bool do_accesses_differ(const struct census *census) {
    for (const struct census_entry *a = census->entries; a < census->entries + census->entry_count;
         a++)
        for (const struct census_entry *b = census->entries; b < a; b++)
            if (a->cost.instructions == b->cost.instructions &&
                fabsf(a->cost.work_cycles / b->cost.work_cycles - 1) > 2 * VARIED)
                return true;
    return false;
}

static bool see_blocks(struct census *census, wt_error *error) {
    struct block_meter *meter = &census->meter;
    const uint64_t blocks = meter->simulation.blocks;
    census->traits = execution_traits(meter->run.executor.execution);
    if (census->traits.cross_block_instruction >=
        0) // each block must find what the earlier ones left
        return scan(census, blocks < CENSUS_ENTRIES ? blocks : CENSUS_ENTRIES, 0, error);

    // An access past a buffer's end is most likely in the last block.
    struct block_cost last;
    struct pilot pilot;
    if (!run_pilot(census, false, &pilot, error) ||
        (census->entry_count < blocks &&
         !measure_block(meter, blocks - 1, PILOT_COST, &last, error)) ||
        !meter_may_miss_much(meter, &census->may_miss_much, error))
        return false;
    census->may_miss_access = census->traits.follows_data || do_accesses_differ(census);
    const bool is_affordable =
        pilot.mean_cost > 0 && pilot.mean_cost * (double)blocks <= CENSUS_COST;
    const bool wants_branches =
        pilot.mean_cost == 0 ||
        (census->may_miss_much && !(census->may_miss_access && is_affordable));
    const bool only_branches = wants_branches && meter->simulation.setup.slice == SLICE_ADDRESSES;
    if ((only_branches || pilot.mean_cost == 0) &&
        (!block_meter_restart(meter, only_branches, error) ||
         !run_pilot(census, true, &pilot, error) ||
         !meter_may_miss_much(meter, &census->may_miss_much, error)))
        return false;
    const bool wants_addresses = census->may_miss_access || census->traits.selects_by_block;
    return scan_if_needed(census, pilot,
                          census->may_miss_much || (wants_addresses && !only_branches), error);
}

bool take_census(struct census *census, const struct simulation *simulation, wt_error *error) {
    *census = (struct census){0};
    census->entries = arena_alloc(&census->arena, PILOT_BLOCKS, sizeof *census->entries);
    if (!census->entries)
        return OUT_OF_MEMORY(error);
    if (!block_meter_create(&census->meter, simulation, error) || !see_blocks(census, error))
        return false;
    for (uint64_t i = 0; i < census->entry_count; i++)
        census->has_outliers = census->has_outliers || stands_out(census, &census->entries[i].cost);
    census->mean_error = error_of_mean(census, simulation->blocks);
    if (census->seen_blocks == simulation->blocks) {
        census->may_miss_much = false;
        census->may_miss_access &= census->meter.simulation.setup.slice == SLICE_BRANCHES;
    }
    return true;
}

void census_free(struct census *census) {
    block_meter_free(&census->meter);
    arena_free(&census->arena);
}

static const struct census_entry *census_entry_of(const struct census *census, uint64_t block) {
    const struct census_entry *entry = census->entries;
    for (uint64_t left = census->entry_count; left > 1; left -= left / 2)
        entry += entry[left / 2].first <= block ? left / 2 : 0;
    return entry;
}

bool census_cost_of(struct census *census, uint64_t block, struct block_cost *cost,
                    wt_error *error) {
    const struct census_entry *entry = census_entry_of(census, block);
    *cost = entry->cost;
    const bool is_known = census->seen_blocks == census->meter.simulation.blocks ||
                          (entry->count == 1 && !entry->is_guessed);
    return is_known || measure_block(&census->meter, block, 0, cost, error);
}
