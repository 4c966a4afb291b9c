// Finds each measured row's launch and card. What the user types comes first, then what the row
// says, then the workload.
#include "isa/base/parallel.h"
#include "validation/compare/pairing.h"
#include "validation/compare/rows.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct named_workload {
    const char *name;
    struct workload workload;
    size_t *newest_pair; // of each launch, plus one
};

// ---- Launches

static struct named_workload *workload_named(struct comparisons *all, const char *name,
                                             wt_error *error) {
    for (size_t i = 0; i < all->workloads.count; i++)
        if (strcmp(all->workloads.items[i]->name, name) == 0)
            return all->workloads.items[i];
    struct named_workload *named = arena_alloc(&all->arena, 1, sizeof *named);
    if (!named || !ARRAY_PUSH(&all->workloads, named)) {
        (void)OUT_OF_MEMORY(error);
        return NULL;
    }
    named->name = name;
    if (!launches_resolve(name, &all->selection->typed, all->selection->run.data_folder,
                          &named->workload, error))
        return NULL;
    named->newest_pair =
        arena_alloc(&all->arena, named->workload.launches.count + 1, sizeof(size_t));
    return named->newest_pair || OUT_OF_MEMORY(error) ? named : NULL;
}

static const char *name_of(const struct launch_text *launch) {
    return launch->name ? launch->name : launch->kernel ? launch->kernel : launch->code;
}

static bool leave_unpaired(struct comparisons *all, const char *name, const struct measurement *row,
                           const char *reason, wt_error *error) {
    return ARRAY_PUSH(&all->unpaired, (struct unpaired){name, row, reason}) || OUT_OF_MEMORY(error);
}

// Remembers its last answer, since a trace asks the same thing row after row.
struct card_finder {
    const struct measurement *asked;
    const char *answer;
};

static const char *card_for(const struct comparisons *all, struct card_finder *finder,
                            const struct measurement *row, const struct launch_text *launch,
                            wt_error *error) {
    const struct measurement *asked = finder->asked;
    if (all->selection->typed.gpu || *row->gpu)
        return all->selection->typed.gpu ? all->selection->typed.gpu : row->gpu;
    if (all->recorded_path && launch->gpu)
        return launch->gpu;
    if (!asked || strcmp(asked->device, row->device) != 0 ||
        strcmp(asked->compute_capability, row->compute_capability) != 0 ||
        asked->sm_count != row->sm_count)
        *finder = (struct card_finder){row, card_of(row)};
    if (finder->answer || (launch->gpu && !*row->device))
        return finder->answer ? finder->answer : launch->gpu;
    if (*row->device)
        error_set(error, WT_BAD_INPUT,
                  "no %s known as '%s'%s; choose one with --gpu (`warptime gpus` lists them)",
                  is_device_name_cut(row->device) ? "single shipped card is" : "shipped card is",
                  row->device,
                  is_device_name_cut(row->device) ? ", a name that nvprof may have cut" : "");
    else
        error_set(error, WT_BAD_INPUT, "the measurements do not name their card; give --gpu");
    return NULL;
}

static bool add_row(struct comparisons *all, struct named_workload *named, size_t index,
                    const struct measurement *row, const char *card, wt_error *error) {
    const struct launch_text *launch = &named->workload.launches.items[index];
    size_t *newest = &named->newest_pair[index];
    if (!is_wanted_name(all->selection, name_of(launch)))
        return true;
    const struct comparison *last = *newest ? &all->pairs.items[*newest - 1] : NULL;
    bool is_repeat = last && !*row->launch && last->rows.items[0]->timer == row->timer &&
                     strcmp(last->card, card) == 0;
    if (!is_repeat) {
        struct comparison pair = {.name = name_of(launch), .source = launch, .card = card};
        if (!ARRAY_PUSH(&all->pairs, pair))
            return OUT_OF_MEMORY(error);
        *newest = all->pairs.count;
    }
    struct comparison *pair = &all->pairs.items[*newest - 1];
    return ARRAY_PUSH(&pair->rows, row) || OUT_OF_MEMORY(error);
}

static bool pair_by_name(struct comparisons *all, const char *workload,
                         const struct measurement *row, wt_error *error) {
    struct card_finder finder = {0};
    if (!workload && !*row->workload)
        return FAIL(error, "the measurements name no workload; give it before the options");
    struct named_workload *named = workload_named(all, workload ? workload : row->workload, error);
    if (!named)
        return false;
    for (size_t i = 0; i < named->workload.launches.count; i++) {
        const struct launch_text *launch = &named->workload.launches.items[i];
        if (strcmp(name_of(launch), row->launch) == 0) {
            const char *card = card_for(all, &finder, row, launch, error);
            return card && add_row(all, named, i, row, card, error);
        }
    }
    // A workload given with the shipped suites picks from them.
    return (workload && uses_shipped_suites(all)) ||
           leave_unpaired(all, row->launch, row,
                          all->recorded_path && *row->note ? row->note : "no launch has this name",
                          error);
}

static bool identify(struct comparisons *all, const struct launch_text *launch, const char *card,
                     struct launch_identity *identity, wt_error *error) {
    struct launch_text text = *launch;
    struct job job;
    text.gpu = card;
    if (!job_prepare(&job, &text, all->code, error))
        return false;
    identity->symbol = wt_kernel_describe(job.kernel).name;
    memcpy(identity->grid, job.launch.grid, sizeof identity->grid);
    memcpy(identity->block, job.launch.block, sizeof identity->block);
    identity->dynamic_shared_bytes = job.launch.dynamic_shared_bytes;
    identity->calls = launch->calls;
    job_free(&job);
    return true;
}

static bool pair_by_shape(struct comparisons *all, const char *workload,
                          const struct measurement *rows, size_t count, wt_error *error) {
    static const char *const REASONS[] = {
        [NO_SUCH_KERNEL] = "no launch runs this kernel",
        [NO_SUCH_SHAPE] = "no launch of this kernel has its grid, block and shared size",
        [AMBIGUOUS] = "several launches fit; profile each once, or choose with --launch",
        [NOT_SAVED] = "no saved launch stands for this call of the kernel",
    };
    if (!workload)
        return FAIL(error, "a profiler's log needs the workload or code that was profiled; give it "
                           "before the options");
    struct named_workload *named = workload_named(all, workload, error);
    if (!named)
        return false;
    const struct launch_text *launches = named->workload.launches.items;
    size_t launch_count = named->workload.launches.count;
    struct launch_identity *identities =
        arena_alloc(&all->arena, launch_count + 1, sizeof *identities);
    struct pairing *pairings = arena_alloc(&all->arena, count, sizeof *pairings);
    struct card_finder finder = {0};
    if (!identities || !pairings)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < launch_count; i++) {
        const char *card = card_for(all, &finder, rows, &launches[i], error);
        if (!card || !identify(all, &launches[i], card, &identities[i], error))
            return false;
    }
    bool is_paired = pair_rows(rows, count, identities, launch_count, pairings, error);
    for (size_t i = 0; i < count && is_paired; i++) {
        const struct measurement *row = &rows[i];
        if (pairings[i].outcome != PAIRED) {
            is_paired = leave_unpaired(all, row->kernel, row, REASONS[pairings[i].outcome], error);
            continue;
        }
        const char *card = card_for(all, &finder, row, &launches[pairings[i].launch], error);
        is_paired = card && add_row(all, named, pairings[i].launch, row, card, error);
    }
    return is_paired;
}

// `card` picks among the shipped suites, and is NULL otherwise.
static bool pair_all(struct comparisons *all, const char *workload, const char *card,
                     wt_error *error) {
    const struct measurement *rows = all->measurements.rows.items;
    size_t count = all->measurements.rows.count;
    const char *suite = all->selection->suite;
    bool has_card = !card, has_suite = !suite || strcmp(suite, "all") == 0;
    for (size_t i = 0, end = 1; i < count; i = end++) {
        while (end < count && !*rows[i].launch && !*rows[end].launch)
            end++;
        bool is_on_card = !card || strcmp(card, rows[i].gpu) == 0;
        has_card |= is_on_card;
        has_suite = has_suite || text_is_ignoring_case(text_of(suite), rows[i].suite);
        if (is_on_card && is_wanted_row(all->selection, &rows[i]) &&
            !(*rows[i].launch ? pair_by_name(all, workload, &rows[i], error)
                              : pair_by_shape(all, workload, &rows[i], end - i, error)))
            return false;
    }
    return (has_card && has_suite) || fail_without_suite(all, has_card ? NULL : card, error);
}

static bool list_unmeasured(struct comparisons *all, const struct named_workload *named,
                            wt_error *error) {
    for (size_t i = 0; i < named->workload.launches.count; i++) {
        const char *name = name_of(&named->workload.launches.items[i]);
        if (!named->newest_pair[i] && is_wanted_name(all->selection, name) &&
            !leave_unpaired(all, name, NULL, "no row measures this launch", error))
            return false;
    }
    return true;
}

// ---- Jobs

static bool take_median(struct comparison *pair, struct arena *arena) {
    double *durations = arena_alloc(arena, pair->rows.count, sizeof *durations);
    size_t count = 0;
    for (size_t i = 0; i < pair->rows.count && durations; i++)
        if (pair->rows.items[i]->duration_us > 0)
            durations[count++] = pair->rows.items[i]->duration_us;
    pair->measured_us = count ? gsl_stats_median(durations, 1, count) : NAN;
    return durations;
}

static bool prepare_pair(void *context, size_t index) {
    struct comparisons *all = context;
    struct comparison *pair = &all->pairs.items[index];
    const struct measurement *row = pair->rows.items[0];
    struct launch_text text = *pair->source;
    text.gpu = pair->card;
    if (!all->selection->typed.timer)
        text.timer = timer_names[row->timer];
    if (row->has_cache)
        text.cache = cache_state_names[row->cache];
    else if (!text.cache && row->timer == WT_TIMER_NCU) // it flushes them unless told not to
        text.cache = cache_state_names[WT_CACHE_COLD];
    pair->has_job = job_prepare(&pair->job, &text, all->code, &pair->failure);
    return true;
}

static void thin_out(struct comparisons *all) {
    size_t kept = 0;
    for (size_t i = 0; i < all->pairs.count; i++) {
        if (all->selection->every == 0 || i % all->selection->every == 0)
            all->pairs.items[kept++] = all->pairs.items[i];
        else
            free(all->pairs.items[i].rows.items);
    }
    all->pairs.count = kept;
}

static bool check_paired(const struct comparisons *all, wt_error *error) {
    if (all->pairs.count > 0)
        return true;
    if (all->unpaired.count == 0)
        return FAIL(error, "no measured row is left to compare; widen --only, --use or --cache");
    const struct unpaired *first = &all->unpaired.items[0];
    return FAIL(error, "no row pairs with a launch. The first, %.200s on line %u: %s", first->name,
                first->row->line, first->reason);
}

bool comparisons_gather(struct comparisons *all, const char *workload,
                        const struct selection *selection, wt_error *error) {
    wt_gpu *gpu = NULL;
    all->selection = selection;
    all->code = code_cache_create(&selection->run, error);
    if (!all->code || (selection->typed.gpu && !(gpu = launch_load_gpu(&selection->typed, error))))
        return false;
    const bool is_loaded = load_rows(all, workload, error), is_shipped = uses_shipped_suites(all);
    const char *card = gpu && is_shipped ? wt_gpu_name(gpu) : NULL;
    const bool is_paired =
        is_loaded && pair_all(all, workload, card, error) && check_paired(all, error);
    wt_gpu_free(gpu);
    if (!is_paired || (workload && !is_shipped && selection->use == USE_ALL &&
                       !list_unmeasured(all, all->workloads.items[0], error)))
        return false;
    thin_out(all);
    for (size_t i = 0; i < all->pairs.count; i++)
        if (!take_median(&all->pairs.items[i], &all->arena))
            return OUT_OF_MEMORY(error);
    return parallel_for(all->pairs.count, selection->run.threads, prepare_pair, all);
}

void comparisons_free(struct comparisons *all) {
    for (size_t i = 0; i < all->pairs.count; i++) {
        struct comparison *pair = &all->pairs.items[i];
        wt_result_free(pair->result);
        if (pair->has_job)
            job_free(&pair->job);
        free(pair->rows.items);
    }
    for (size_t i = 0; i < all->workloads.count; i++)
        workload_free(&all->workloads.items[i]->workload);
    free(all->pairs.items);
    free(all->unpaired.items);
    free(all->workloads.items);
    code_cache_free(all->code);
    measurements_free(&all->measurements);
    arena_free(&all->arena);
}
