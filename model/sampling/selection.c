#include "model/sampling/selection.h"

#include "model/sampling/replay.h"
#include "model/sampling/tuning.h"

#include <math.h>
#include <stdlib.h>

// Blocks are of one kind if their load is within an eighth of an octave.
enum { KINDS_AN_OCTAVE = 8, KINDS = 40 * KINDS_AN_OCTAVE };

// The i-th of a sequence of fractions that starts at a half, and covers 0 to 1 evenly.
static double even_fraction(uint64_t i) {
    return (double)((i * GOLDEN_RATIO_64 + bit(63)) >> 11) * 0x1p-53;
}

// Where in its part of the grid a run lies. The blocks that draw the last tickets and do the
// closing work must be timed, so there it lies at the end.
static double place_of_run(const struct census *census, uint64_t number) {
    return census->traits.cross_block_instruction >= 0 ? 1 : even_fraction(number);
}

bool select_runs(const struct simulation *simulation, const struct census *census, uint64_t runs,
                 struct run_plan *plan, struct arena *arena) {
    uint64_t *blocks = arena_alloc(arena, plan->block_count, sizeof *blocks);
    const double spare_blocks = (double)(simulation->blocks - plan->block_count) / (double)runs;
    for (uint64_t run = 0, position = 0; blocks && run < runs; run++) {
        const uint64_t left_out =
            (uint64_t)(((double)run + place_of_run(census, run)) * spare_blocks);
        for (; position < (run + 1) * plan->block_count / runs; position++)
            blocks[position] = left_out + position;
    }
    plan->blocks = blocks;
    return blocks != NULL;
}

bool select_middle_sms(const struct simulation *simulation, struct run_plan *plan,
                       struct arena *arena) {
    uint64_t *blocks = arena_alloc(arena, wave_blocks(simulation, plan), sizeof *blocks);
    const uint64_t all_sms = simulation->sms;
    const uint64_t busiest_sms = (simulation->blocks - 1) % all_sms + 1;
    const uint64_t first_sm = busiest_sms > plan->sms ? (busiest_sms - plan->sms) / 2 : 0;
    plan->blocks = blocks;
    for (plan->block_count = 0; blocks; plan->block_count++) {
        const uint64_t block =
            first_sm + plan->block_count % plan->sms + plan->block_count / plan->sms * all_sms;
        if (block >= simulation->blocks)
            return true;
        blocks[plan->block_count] = block;
    }
    return false;
}

static int compare_blocks(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

bool select_whole_clusters(const struct simulation *simulation, const struct census *census,
                           struct run_plan *plan, struct arena *arena) {
    const uint32_t size = simulation->cluster_blocks;
    if (size == 1)
        return true;
    const uint64_t clusters = simulation->blocks / size;
    const uint64_t count = round_up(plan->block_count, size);
    uint64_t *blocks = arena_alloc(arena, count, sizeof *blocks);
    bool *is_taken = arena_alloc(arena, clusters, sizeof *is_taken);
    if (!blocks || !is_taken)
        return false;
    for (uint64_t position = 0; position < count; position += size) {
        uint64_t cluster = plan->blocks[position] / size;
        while (is_taken[cluster])
            cluster = (cluster + 1) % clusters;
        is_taken[cluster] = true;
        for (uint32_t rank = 0; rank < size; rank++)
            blocks[position + rank] = cluster * size + rank;
    }
    if (census->traits.cross_block_instruction >= 0)
        qsort(blocks, count, sizeof *blocks, compare_blocks);
    plan->blocks = blocks;
    plan->block_count = count;
    return true;
}

struct loaded_sm {
    uint32_t index;
    double ended_at;
};

static int compare_loads(const void *a, const void *b) {
    const struct loaded_sm *first = a;
    const struct loaded_sm *second = b;
    const double difference = second->ended_at - first->ended_at;
    return difference != 0 ? (difference > 0) - (difference < 0)
                           : (int)(first->index - second->index);
}

static int compare_indices(const void *a, const void *b) {
    return (int)(((const struct loaded_sm *)a)->index - ((const struct loaded_sm *)b)->index);
}

bool select_telling_sms(const struct simulation *simulation, const struct census *census,
                        struct run_plan *plan, struct arena *arena, wt_error *error) {
    const struct run_plan whole = {.sms = simulation->sms, .block_count = simulation->blocks};
    const uint32_t busy_sms = busy_sm_count(&whole);
    struct loaded_sm *sms = arena_alloc(arena, busy_sms, sizeof *sms);
    uint64_t *blocks = arena_alloc(arena, wave_blocks(simulation, plan), sizeof *blocks);
    if (!sms || !blocks)
        return OUT_OF_MEMORY(error);
    struct replay replay;
    const bool has_replay =
        replay_create(&replay, simulation, whole.sms, census->entries, census->entry_count, error);
    if (has_replay)
        replay_run(&replay, (struct replay_scales){1, 1});
    for (uint32_t i = 0; has_replay && i < busy_sms; i++)
        sms[i] = (struct loaded_sm){i, replay_end_of(&replay, i)};
    replay_free(&replay);
    if (!has_replay)
        return false;
    qsort(sms, busy_sms, sizeof *sms, compare_loads);
    const uint32_t busiest = (plan->sms + 1) / 2;
    for (uint32_t i = busiest; i < plan->sms; i++)
        sms[i] = sms[busiest +
                     (2 * (i - busiest) + 1) * (busy_sms - busiest) / (2 * (plan->sms - busiest))];
    // In this order, those with a block in the last round come first, as they do on the card.
    qsort(sms, plan->sms, sizeof *sms, compare_indices);

    const uint64_t rounds = whole.block_count / whole.sms;
    plan->block_count = rounds * plan->sms;
    for (uint32_t i = 0; i < plan->sms; i++)
        plan->block_count += sms[i].index < whole.block_count % whole.sms;
    for (uint64_t position = 0; position < plan->block_count; position++)
        blocks[position] =
            dealt_position(&whole, sms[dealt_sm(plan, position)].index, position / plan->sms);
    // Blocks that hear from the unlisted ones must come in launch order.
    if (census->traits.cross_block_instruction >= 0)
        qsort(blocks, plan->block_count, sizeof *blocks, compare_blocks);
    plan->blocks = blocks;
    return true;
}

struct selector {
    const struct census *census;
    double part;
    double blocks_per_sm;
    double owed[KINDS]; // blocks of each kind, by which the sample is short of its part so far
    ARRAY(uint64_t) blocks;
};

// What a block takes of its SM's time, and of one of the SM's slots.
static double load_of(const struct selector *selector, const struct census_entry *entry) {
    return entry->cost.work_cycles + entry->cost.path_cycles / selector->blocks_per_sm;
}

static unsigned kind_of(const struct selector *selector, const struct census_entry *entry) {
    return (unsigned)smaller(KINDS_AN_OCTAVE * log2(1 + load_of(selector, entry)), KINDS - 1);
}

// A fraction of a block that one kind is owed passes to the next lighter kind that is there.
static void share_out(struct selector *selector, const struct census_entry *first,
                      const struct census_entry *end, uint64_t *quotas) {
    for (const struct census_entry *entry = first; entry < end; entry++)
        quotas[kind_of(selector, entry)] += entry->count;
    double owed = 0;
    for (unsigned kind = KINDS; kind-- > 0;) {
        selector->owed[kind] += selector->part * (double)quotas[kind];
        owed += selector->owed[kind];
        quotas[kind] = (uint64_t)smaller(larger(round(owed), 0), (double)quotas[kind]);
        selector->owed[kind] -= (double)quotas[kind];
        owed -= (double)quotas[kind];
    }
}

// Goes round from `start`, taking what the quotas allow, so that most are neighbours.
static bool take_from(struct selector *selector, const struct census_entry *first,
                      const struct census_entry *end, double start) {
    uint64_t quotas[KINDS] = {0};
    share_out(selector, first, end, quotas);
    const size_t count = (size_t)(end - first);
    const size_t offset = (size_t)(start * (1 - selector->part) * (double)count);
    for (size_t i = 0; i < count; i++) {
        const struct census_entry *entry = &first[(offset + i) % count];
        uint64_t *quota = &quotas[kind_of(selector, entry)];
        const uint64_t taken = *quota < entry->count ? *quota : entry->count;
        const uint64_t last_start = entry->first + entry->count - taken;
        uint64_t block =
            measured_block_of(entry) < last_start ? measured_block_of(entry) : last_start;
        for (const uint64_t stop = block + taken; block < stop; block++)
            if (!ARRAY_PUSH(&selector->blocks, block))
                return false;
        *quota -= taken;
    }
    return true;
}

static double mean_load(const struct selector *selector, const struct census_entry *first,
                        const struct census_entry *end) {
    double sum = 0;
    for (const struct census_entry *entry = first; entry < end; entry++)
        sum += (double)entry->count * load_of(selector, entry);
    return sum / (double)(end[-1].first + end[-1].count - first->first);
}

// Neighbouring parts of the grid are taken as one while their blocks do about as much work.
static bool take_from_parts(struct selector *selector, const struct census_entry *first,
                            const struct census_entry *end, bool may_merge) {
    const uint64_t part_entries = divide_up(selector->census->entry_count, GRID_PARTS);
    while (first < end) {
        const struct census_entry *stop = first;
        for (double load = 0; stop < end;) {
            const struct census_entry *next =
                (uint64_t)(end - stop) > part_entries ? stop + part_entries : end;
            if (stop == first)
                load = mean_load(selector, stop, next);
            else if (!may_merge || fabs(mean_load(selector, stop, next) / load - 1) > 2 * VARIED)
                break;
            stop = next;
        }
        if (!take_from(selector, first, stop,
                       place_of_run(selector->census, selector->blocks.count)))
            return false;
        first = stop;
    }
    return true;
}

static bool find_last_to_end(const struct simulation *simulation, const struct census *census,
                             const struct census_entry **entry, wt_error *error) {
    struct replay replay;
    const bool ok = replay_create(&replay, simulation, simulation->sms, census->entries,
                                  census->entry_count, error);
    if (ok)
        *entry = &census->entries[replay_run(&replay, (struct replay_scales){1, 1})->last_entry];
    replay_free(&replay);
    return ok;
}

bool select_by_kind(const struct simulation *simulation, const struct census *census, double part,
                    struct run_plan *plan, struct arena *arena, wt_error *error) {
    const struct census_entry *critical = NULL;
    if (!find_last_to_end(simulation, census, &critical, error))
        return false;
    struct selector selector = {
        .census = census, .part = part, .blocks_per_sm = simulation->occupancy.blocks_per_sm};
    const struct census_entry *end = census->entries + census->entry_count;
    const bool may_merge = !census->may_miss_access;
    bool ok;
    if (census->traits.cross_block_instruction < 0 && stands_out(census, &critical->cost)) {
        ok = take_from_parts(&selector, census->entries, critical, may_merge) &&
             ARRAY_PUSH(&selector.blocks, measured_block_of(critical));
        selector.owed[kind_of(&selector, critical)] += part * (double)critical->count - 1;
        ok = ok && take_from_parts(&selector, critical + 1, end, may_merge);
    } else {
        ok = take_from_parts(&selector, census->entries, end, may_merge);
    }
    if (ok) {
        plan->block_count = selector.blocks.count;
        qsort(selector.blocks.items, plan->block_count, sizeof *plan->blocks, compare_blocks);
        plan->blocks =
            arena_copy(arena, selector.blocks.items, plan->block_count * sizeof *plan->blocks);
    }
    free(selector.blocks.items);
    return plan->blocks || OUT_OF_MEMORY(error);
}
