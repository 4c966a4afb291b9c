#include "model/gpu/engine.h"

#include "model/gpu/crew.h"
#include "model/gpu/dispatcher.h"
#include "model/gpu/fast_forward.h"

enum { PROGRESS_INSTRUCTIONS = 1 << 19 };

struct engine {
    const struct simulation *simulation;
    const struct run_plan *plan;
    struct kernel_run kernel;
    struct dispatcher dispatcher;
    struct sm_setup setup;
    struct shared_caches caches;
    struct crew crew;
    struct fast_forward forward;
    uint64_t reported_instructions;
};

static bool create_sms(struct engine *engine, struct l2 *l2, struct arena *arena, wt_error *error) {
    const struct run_plan *plan = engine->plan;
    if (!dispatcher_create(&engine->dispatcher, plan, &engine->kernel, l2, arena, error))
        return false;
    engine->setup = (struct sm_setup){
        .kernel = &engine->kernel,
        .sm_count = busy_sm_count(plan),
        .owner = dispatcher_as_owner(&engine->dispatcher),
        .l2 = l2,
        .caches = &engine->caches,
        .arena = arena,
        .error = error,
    };
    if (!shared_caches_create(&engine->caches, &engine->kernel, plan->sms, arena))
        return OUT_OF_MEMORY(error);
    return crew_create(&engine->crew, &engine->setup, &engine->kernel) &&
           fast_forward_create(&engine->forward, plan->skipping, engine->crew.sms, &engine->kernel,
                               arena, error);
}

// A backlog shorter than the epoch goes unseen, so the smallest chips, which have few warps to hide
// one behind and are quick to simulate, take shorter epochs. The SMs of a cluster must hear
// from each other in time.
static cycle epoch_cycles_of(const struct simulation *simulation) {
    const struct gpu_config *gpu = simulation->gpu;
    enum { SMALL_CHIP_SMS = 12 };
    const double size = smaller((double)gpu->chip.sms / SMALL_CHIP_SMS, 1);
    const double cycles = gpu->l2.latency_cycles / 2 * size;
    const double trip_cycles =
        larger(smaller(gpu->cluster.barrier_cycles, gpu->cluster.signal_cycles) +
                   gpu->mbarrier.wake_cycles,
               1);
    return whole_cycle(simulation->cluster_blocks > 1 ? smaller(cycles, trip_cycles) : cycles);
}

// Moves `now` on to when the next SM has work. The first to run changes, so none always wins L2.
static bool run_epoch(struct engine *engine, uint64_t number, cycle length, cycle *now) {
    const cycle start = *now;
    const cycle end = start + length;
    engine->caches.epoch = (struct epoch){(double)start, (double)end};
    l2_begin_epoch(engine->setup.l2, engine->caches.epoch);
    // Drawn among all SMs: an idle one passes its turn on, round to SM 0.
    const uint32_t first_sm = spread(number, engine->plan->sms);
    return crew_run_epoch(&engine->crew, first_sm < engine->setup.sm_count ? first_sm : 0, start,
                          end, now) &&
           !engine->dispatcher.has_failed;
}

static bool report_progress(struct engine *engine) {
    const struct run_plan *plan = engine->plan;
    const uint64_t instructions = crew_instructions(&engine->crew);
    if (instructions - engine->reported_instructions < PROGRESS_INSTRUCTIONS)
        return true;
    engine->reported_instructions = instructions;
    const double fraction =
        plan->expected_instructions > 0
            ? (double)instructions / plan->expected_instructions
            : (double)engine->dispatcher.finished_blocks / (double)plan->block_count;
    return simulation_report_progress(engine->simulation, smaller(fraction, 1),
                                      engine->setup.error);
}

// `end` is by the SMs' clock.
static bool run_epochs(struct engine *engine, struct run_record *record, cycle *end) {
    const cycle epoch_cycles = epoch_cycles_of(engine->simulation);
    const double limit = engine->plan->cost_limit;
    double halfway_at = 0;
    uint64_t halfway_instructions = 0;
    for (cycle now = 0, epoch = 0; now != NEVER; epoch++) {
        if (!fast_forward(&engine->forward, now))
            return false;
        engine->dispatcher.skipped_cycles = (cycle)engine->forward.cycles;
        const uint64_t instructions = engine->kernel.executed.instructions;
        const double at = (double)now + engine->forward.cycles;
        const double cost = limit > 0 ? host_cost_so_far(&engine->forward) : 0;
        if (cost <= limit / 2) {
            halfway_at = at;
            halfway_instructions = instructions;
        } else if (cost >= limit) {
            record->late_instructions_per_cycle =
                (double)(instructions - halfway_instructions) / (at - halfway_at);
            *end = now;
            return true;
        }
        if (!run_epoch(engine, (uint64_t)epoch, epoch_cycles, &now) || !report_progress(engine))
            return false;
    }
    for (unsigned i = 0; i < engine->setup.sm_count; i++)
        *end = later(*end, engine->crew.sms[i].flushed_at);
    return true;
}

static void complete_record(const struct engine *engine, cycle end, struct run_record *record) {
    const struct dispatcher *dispatcher = &engine->dispatcher;
    const struct fast_forward *forward = &engine->forward;
    crew_gather_counts(&engine->crew);
    record->cycles = end + dispatcher->skipped_cycles;
    for (unsigned i = 0; i < engine->setup.sm_count; i++)
        record->sm_end_cycles += (double)dispatcher->sms[i].ended_at;
    record->mean_block_cycles =
        (double)dispatcher->block_cycles / larger((double)dispatcher->finished_blocks, 1);
    record->skipped_instructions = forward->executed.instructions;
    record->doubtful_cycles = forward->doubtful_cycles;
    record->executed = engine->kernel.executed;
    record->activity = activity_of(engine->crew.sms, end);
    activity_add(&record->activity, &(struct activity){0}, &forward->activity, 1);
    record->dram = engine->setup.l2->dram.counters;
    record->instructions = engine->kernel.instruction_counters;
    record->blocks = dispatcher->records;
}

bool engine_run(const struct simulation *simulation, const struct run_plan *plan, struct l2 *l2,
                struct arena *arena, struct run_record *record, wt_error *error) {
    struct engine engine = {.simulation = simulation, .plan = plan};
    *record = (struct run_record){0};
    l2->dram.counters = (struct dram_counters){0};
    cycle end = 0;
    const bool ok = kernel_run_create(&engine.kernel, simulation, arena, error) &&
                    create_sms(&engine, l2, arena, error) && run_epochs(&engine, record, &end);
    if (ok)
        complete_record(&engine, end, record);
    crew_free(&engine.crew);
    dispatcher_free(&engine.dispatcher);
    kernel_run_free(&engine.kernel);
    return ok;
}
