#include "model/sampling/sample.h"

#include "model/gpu/host_cost.h"
#include "model/sampling/selection.h"
#include "model/sampling/tuning.h"

#include <math.h>

struct sample whole_launch(const struct simulation *simulation) {
    return (struct sample){.plan = {.sms = simulation->sms, .block_count = simulation->blocks},
                           .share = 1};
}

// Irregular launches gain so much from more blocks that they count on skipping. A long block is
// then timed for some windows, and run untimed for its lines and to skip.
static double cost_of_launch(const struct census *census) {
    double sum = 0;
    for (uint64_t i = 0; i < census->entry_count; i++) {
        const struct block_cost *cost = &census->entries[i].cost;
        const bool has_traffic = cost->line_accesses > HEAVY_TRAFFIC / 5 * cost->instructions;
        const double timed_cycles =
            WINDOWS_A_BLOCK *
            (double)(has_traffic ? SKIPPING.memory_window_cycles : SKIPPING.window_cycles);
        const double timed_share = timed_cycles / larger(cost->path_cycles, cost->work_cycles);
        const double whole_cost = timed_cost(cost->instructions, cost->line_accesses);
        sum += (double)census->entries[i].count *
               (is_regular(census)
                    ? whole_cost
                    : smaller(whole_cost, timed_share * whole_cost + 3 * cost->untimed_cost));
    }
    return sum;
}

// One wave over data that only just fits in L2 feels every line that a sample adds or lacks.
static bool is_on_edge_of_l2(const struct simulation *simulation, double waves) {
    double bytes = 0;
    for (size_t i = 0; i < memory_allocation_count(simulation->memory); i++)
        bytes += (double)memory_allocation(simulation->memory, i).size_bytes;
    const double fill = bytes / LINE_BYTES / l2_capacity_lines(simulation->gpu);
    return waves <= 1 && simulation->launch->cache == WT_CACHE_WARM && fill > 0.5 && fill < 1;
}

struct sample_size {
    uint32_t sms;
    double kept_waves; // infinite for all
};

static struct sample_size size_sample(const struct simulation *simulation,
                                      const struct census *census) {
    const uint32_t all_sms = simulation->sms;
    const double busy_sms = smaller((double)simulation->blocks, all_sms);
    const double waves = (double)simulation->blocks / all_sms / simulation->occupancy.blocks_per_sm;
    const double cost = cost_of_launch(census);
    const double sm_cost = cost / busy_sms;
    const bool has_traffic = census->mean.line_accesses > HEAVY_TRAFFIC * census->mean.instructions;
    const double wanted_sms =
        smaller(has_traffic || !is_regular(census) ? WANTED_SMS : 1, busy_sms);
    const bool is_touchy = census->has_outliers ||
                           (has_traffic && cost < HIGH_COST && is_on_edge_of_l2(simulation, waves));
    const double budget =
        is_touchy ? HIGH_COST : smaller(larger(USUAL_COST, wanted_sms * sm_cost), HIGH_COST);
    // Where a few blocks do all the work, only the whole GPU shows which of them meet on an SM.
    const double worthwhile_saving = census->variation > LONG_BLOCK ? 3 : 1.5;
    // Only the whole GPU shows which blocks' bulk copies merge, and libraries order tiles for that.
    const bool has_tiles = census->mean.line_accesses > TILE_TRAFFIC * census->mean.instructions;
    const bool is_one_wave_of_copies = waves <= 1 && has_tiles && census->traits.has_async_work;
    if (cost <= (is_one_wave_of_copies ? COPIED_TILES_COST : worthwhile_saving * budget))
        return (struct sample_size){all_sms, INFINITY};

    const double wave_cycles = census->mean.work_cycles * simulation->occupancy.blocks_per_sm;
    const double steady_waves =
        has_tiles ? smaller(STEADY_WAVES, larger(STEADY_CYCLES / wave_cycles, 2)) : STEADY_WAVES;
    const double steady_sm_cost = sm_cost * smaller(steady_waves / waves, 1);
    uint32_t sms = (uint32_t)larger(
        larger(budget / sm_cost, smaller(wanted_sms, budget / steady_sm_cost)) + 1e-6, 1);
    if (!is_regular(census) && sms > 2 * WANTED_SMS) // more would add little but cost
        sms = (uint32_t)(2 * WANTED_SMS);
    sms -= sms > 1 ? sms % simulation->gpu->l2.partitions : 0;
    sms = (uint32_t)round_up(sms, simulation->cluster_blocks);
    // The first wave starts on an empty GPU, so it takes two to see the pace.
    return (struct sample_size){sms, larger(floor(budget / (sms * sm_cost / waves) + 1e-6), 2)};
}

static bool choose_regular(const struct simulation *simulation, const struct census *census,
                           struct sample_size size, struct arena *arena, struct sample *sample) {
    struct run_plan *plan = &sample->plan;
    const double blocks = (double)simulation->blocks;
    const double busy_sms = smaller(blocks, simulation->sms);
    const uint64_t wave = wave_blocks(simulation, plan);
    plan->block_count = (uint64_t)ceil(blocks * size.sms / busy_sms - 1e-6);
    const uint64_t waves = plan->block_count / wave;
    if ((double)waves > size.kept_waves)
        sample->left_out_blocks = (waves - (uint64_t)size.kept_waves) * wave;
    plan->block_count -= sample->left_out_blocks;
    const uint64_t runs = census->may_miss_access ? divide_up(plan->block_count, wave) : 1;
    const bool ok = (is_one_wave(simulation)
                         ? select_middle_sms(simulation, plan, arena)
                         : select_runs(simulation, census, runs < GRID_PARTS ? runs : GRID_PARTS,
                                       plan, arena)) &&
                    select_whole_clusters(simulation, census, plan, arena);
    sample->share = (double)(plan->block_count + sample->left_out_blocks) / blocks;
    return ok;
}

static bool choose_irregular(const struct simulation *simulation, struct census *census,
                             struct sample_size size, struct arena *arena, struct sample *sample,
                             wt_error *error) {
    struct run_plan *plan = &sample->plan;
    const double blocks = (double)simulation->blocks;
    sample->share = (double)size.sms / simulation->sms;
    const double part =
        smaller(sample->share, size.kept_waves * (double)wave_blocks(simulation, plan) / blocks);
    if (is_one_wave(simulation) ? !select_telling_sms(simulation, census, plan, arena, error)
                                : !select_by_kind(simulation, census, part, plan, arena, error))
        return false;
    if (select_whole_clusters(simulation, census, plan, arena))
        sample->costs = arena_alloc(arena, plan->block_count, sizeof *sample->costs);
    if (!sample->costs)
        return OUT_OF_MEMORY(error);
    double work_cycles = 0;
    for (uint64_t i = 0; i < plan->block_count; i++) {
        sample->costs[i] = (struct census_entry){.first = i, .count = 1};
        if (!census_cost_of(census, plan->blocks[i], &sample->costs[i].cost, error))
            return false;
        work_cycles += sample->costs[i].cost.work_cycles;
    }
    if (is_one_wave(simulation))
        sample->share = smaller(work_cycles / (census->mean.work_cycles * blocks), 1);
    return true;
}

bool plan_sample(const struct simulation *simulation, struct census *census, struct arena *arena,
                 struct sample *sample, wt_error *error) {
    *sample = whole_launch(simulation);
    struct run_plan *plan = &sample->plan;
    const struct sample_size size = size_sample(simulation, census);
    if (size.sms < plan->sms || size.kept_waves < INFINITY) {
        plan->sms = size.sms;
        if (is_regular(census)
                ? !(choose_regular(simulation, census, size, arena, sample) || OUT_OF_MEMORY(error))
                : !choose_irregular(simulation, census, size, arena, sample, error))
            return false;
    }
    double lines = (double)plan->block_count * census->mean.line_accesses;
    plan->expected_instructions = (double)plan->block_count * census->mean.instructions;
    for (uint64_t i = 0; sample->costs && i < plan->block_count; i++) {
        plan->expected_instructions +=
            sample->costs[i].cost.instructions - census->mean.instructions;
        lines += sample->costs[i].cost.line_accesses - census->mean.line_accesses;
    }
    if (timed_cost(plan->expected_instructions, lines) > (is_regular(census) ? 2 : 1.5) * HIGH_COST)
        plan->skipping = SKIPPING;
    // The pace of a run's start says less of how it ends the fewer waves it has, and the less
    // alike.
    plan->cost_limit = (is_regular(census) && !is_one_wave(simulation) ? 2 : 8) * HIGH_COST;
    // Only where blocks are very long does the start stand for the whole.
    if (simulation->was_cut_short && census->mean.work_cycles > STEADY_CYCLES / 2)
        plan->cost_limit = ROUGH_COST;
    return true;
}
