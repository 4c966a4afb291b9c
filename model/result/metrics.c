// The counters under nvprof's names.
#include "model/result/report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Per-thread work, from the lanes that passed each instruction. Flops leave out the lanes that a
// guard stopped; those under a guard that was not computed are all counted, and are also unsure.
struct thread_work {
    double instructions;
    double flops[WORK_KINDS];
    double unsure_flops;
};

static double flops_a_lane(const struct instruction *instruction, const struct op *op) {
    if (op_is_product(op))
        return 2.0 * instruction->tensor_fmas / WARP_LANES;
    const double results = op->type == TYPE_F16X2 || op->type == TYPE_BF16X2 ? 2 : 1;
    return op->code == OP_MULTIPLY_ADD ? 2 * results : results;
}

static struct thread_work count_thread_work(const struct timed_launch *timed) {
    const struct program *program = timed->simulation->program;
    struct thread_work work = {0};
    double lanes = 0;
    for (uint32_t i = 0; i < program->instruction_count; i++) {
        const struct instruction *instruction = &program->instructions[i];
        const struct instruction_counters *counters = &timed->record.instructions[i];
        const struct op *op = program_arithmetic_of(program, instruction);
        lanes += (double)counters->lanes_change;
        work.instructions += lanes;
        if (!op)
            continue;
        const double flops =
            (lanes - (double)counters->stopped_lanes) * flops_a_lane(instruction, op);
        work.flops[instruction->work] += flops;
        if (program->ops[instruction->first_op].guard != SLOT_TRUE &&
            !counters->counts_stopped_lanes)
            work.unsure_flops += flops;
    }
    return work;
}

static double ratio(double part, double whole) {
    return whole > 0 ? part / whole : 0;
}

static double hit_percent(struct hit_count count) {
    return 100 * ratio(count.hits, count.hits + count.misses);
}

static double per_request(const struct traffic *traffic) {
    return ratio(traffic->transactions, traffic->requests);
}

static double used_percent(const struct traffic *traffic) {
    return 100 * ratio(traffic->used_bytes, traffic->sectors * SECTOR_BYTES);
}

// Maxwell can send a sector more than once, and its profiler counts each time.
static double stored_percent(const struct traffic *stores) {
    return 100 *
           ratio(stores->used_bytes, larger(stores->sectors, stores->transactions) * SECTOR_BYTES);
}

static bool add_metrics(wt_result *result, const wt_metric *metrics, size_t count) {
    wt_metric *all = realloc(result->metrics, (result->metric_count + count) * sizeof *all);
    if (!all)
        return false;
    memcpy(all + result->metric_count, metrics, count * sizeof *all);
    result->metrics = all;
    result->metric_count += count;
    return true;
}

#define TOTAL(name, value, meaning) \
    { name, meaning, round(value), true }
// Of the run's instructions, and of its lines, each scaled to the launch.
#define COUNT(name, value, meaning) TOTAL(name, (value)*scale, meaning)
#define MOVED(name, value, meaning) TOTAL(name, (value)*traffic_scale, meaning)
#define RATE(name, value, meaning) \
    { name, meaning, value, false }

// Only a kernel that runs wgmma has this.
static bool add_wgmma_metrics(wt_result *result, const struct timed_launch *timed, double flops) {
    const struct gpu_config *gpu = timed->simulation->gpu;
    const double peak = 2 * gpu->wgmma.fmas * gpu->chip.sms * (double)result->cycles;
    const wt_metric use =
        RATE("wgmma_utilization", 100 * flops * timed->estimate.count_scale / peak,
             "percent of the whole card's peak for wgmma, at that clock");
    return flops == 0 || add_metrics(result, &use, 1);
}

// Only a kernel that makes bulk copies has these.
static bool add_bulk_metrics(wt_result *result, const struct timed_launch *timed) {
    const struct bulk_counters *bulk = &timed->record.activity.kernel.bulk;
    const double traffic_scale = timed->estimate.traffic_scale;
    double warp_cycles = 0;
    for (uint32_t i = 0; i < timed->simulation->program->instruction_count; i++)
        for (unsigned stall = 0; stall < WT_STALL_KINDS; stall++)
            warp_cycles += (double)timed->record.instructions[i].stall_cycles[stall];
    const wt_metric metrics[] = {
        MOVED("tma_load_bytes", bulk->loaded_bytes, "that bulk copies ask of global memory"),
        MOVED("tma_store_bytes", bulk->stored_bytes, "that they store or reduce there"),
        RATE("tma_bytes_in_flight", bulk->byte_cycles / timed->record.activity.sm_load.active,
             "asked for and not yet landed, on an active SM: the depth of its pipelines in use"),
        RATE("tma_wait", 100 * bulk->wait_cycles / warp_cycles,
             "percent of the warps' time spent waiting for them"),
    };
    return bulk->loaded_bytes + bulk->stored_bytes == 0 ||
           add_metrics(result, metrics, COUNT_OF(metrics));
}

// Only a kernel that uses textures or surfaces has these.
static bool add_texture_metrics(wt_result *result, const struct timed_launch *timed) {
    const double scale = timed->estimate.count_scale;
    const struct traffic *t = timed->record.activity.kernel.traffic;
    const struct hit_count sectors = timed->record.activity.kernel.texture_sectors;
    if (t[TEXTURE_LOADS].requests + t[SURFACE_LOADS].requests + t[SURFACE_STORES].requests == 0)
        return true;
    const wt_metric metrics[] = {
        COUNT("texture_load_requests", t[TEXTURE_LOADS].requests, "warp-wide texture loads"),
        COUNT("surface_load_requests", t[SURFACE_LOADS].requests, "warp-wide surface loads"),
        COUNT("surface_store_requests", t[SURFACE_STORES].requests, "warp-wide surface stores"),
        COUNT("tex_cache_transactions", sectors.hits + sectors.misses,
              "sectors that those loads ask for, quad by quad"),
        RATE("tex_cache_hit_rate", hit_percent(sectors), "percent of them found in the cache"),
    };
    return add_metrics(result, metrics, COUNT_OF(metrics));
}

bool report_metrics(wt_result *result, const struct timed_launch *timed) {
    const double scale = timed->estimate.count_scale;
    const double traffic_scale = timed->estimate.traffic_scale;
    const struct kernel_counters *c = &timed->record.activity.kernel;
    const struct memory_counters *m = &timed->record.activity.memory;
    const struct dram_counters *dram = &timed->estimate.dram;
    const struct traffic *t = c->traffic;
    const struct thread_work work = count_thread_work(timed);
    const double instructions = (double)timed->record.executed.instructions;
    const double sm_cycles = timed->record.activity.sm_load.active;
    double warp_cycles = 0;
    for (unsigned stall = 0; stall < WT_STALL_KINDS; stall++)
        warp_cycles += result->stall_cycles[stall] / scale;
    const double occupancy = ratio(warp_cycles, sm_cycles * timed->simulation->gpu->sm.max_warps);
    const double lanes_percent = 100 * ratio(work.instructions, instructions * WARP_LANES);
    const double l1_reads = t[GLOBAL_LOADS].sectors + t[LOCAL_LOADS].sectors;
    const double l1_writes = t[GLOBAL_STORES].sectors + t[LOCAL_STORES].sectors;
    const double l2_reads = m->l2_sectors[USE_READ] + m->l2_sectors[USE_ATOMIC];
    const double l2_writes = m->l2_sectors[USE_WRITE] + m->l2_sectors[USE_ATOMIC];
    const double l2_misses = dram->missed_sectors / traffic_scale + m->host_read_sectors;
    const struct hit_count l2 = {larger(l2_reads + m->l2_sectors[USE_WRITE] - l2_misses, 0),
                                 l2_misses};
    const char *const pieces = "the pieces that they split into";
    const char *const wavefronts = "their passes over the banks";

    const wt_metric metrics[] = {
        COUNT("inst_executed", instructions, "warp instructions"),
        COUNT("inst_issued", instructions + c->replays, "warp instructions, with replays"),
        RATE("ipc", ratio(instructions, sm_cycles), "warp instructions an active SM cycle"),
        RATE("achieved_occupancy", occupancy, "mean warps on an active SM, over its limit"),
        RATE("warp_execution_efficiency", lanes_percent, "percent of lanes active"),
        COUNT("global_load_requests", t[GLOBAL_LOADS].requests, "warp-wide global loads"),
        MOVED("gld_transactions", t[GLOBAL_LOADS].transactions, pieces),
        RATE("gld_transactions_per_request", per_request(&t[GLOBAL_LOADS]), "pieces a load"),
        RATE("gld_efficiency", used_percent(&t[GLOBAL_LOADS]), "percent of moved bytes used"),
        COUNT("global_store_requests", t[GLOBAL_STORES].requests, "warp-wide global stores"),
        MOVED("gst_transactions", t[GLOBAL_STORES].transactions, pieces),
        RATE("gst_transactions_per_request", per_request(&t[GLOBAL_STORES]), "pieces a store"),
        RATE("gst_efficiency", stored_percent(&t[GLOBAL_STORES]), "percent of moved bytes used"),
        COUNT("atomic_requests", t[GLOBAL_ATOMICS].requests, "warp-wide global atomics"),
        MOVED("atomic_transactions", t[GLOBAL_ATOMICS].transactions, pieces),
        COUNT("local_load_requests", t[LOCAL_LOADS].requests, "warp-wide local loads"),
        MOVED("local_load_transactions", t[LOCAL_LOADS].transactions, pieces),
        COUNT("local_store_requests", t[LOCAL_STORES].requests, "warp-wide local stores"),
        MOVED("local_store_transactions", t[LOCAL_STORES].transactions, pieces),
        COUNT("shared_load_requests", t[SHARED_LOADS].requests, "warp-wide shared loads"),
        COUNT("shared_load_transactions", t[SHARED_LOADS].transactions, wavefronts),
        COUNT("shared_store_requests", t[SHARED_STORES].requests, "warp-wide shared stores"),
        COUNT("shared_store_transactions", t[SHARED_STORES].transactions, wavefronts),
        COUNT("shared_atomic_requests", t[SHARED_ATOMICS].requests, "warp-wide shared atomics"),
        COUNT("shared_atomic_transactions", t[SHARED_ATOMICS].transactions, wavefronts),
        COUNT("constant_requests", t[CONSTANT_LOADS].requests, "constant loads, not operands"),
        COUNT("constant_transactions", t[CONSTANT_LOADS].transactions, "their distinct addresses"),
        RATE("constant_hit_rate", hit_percent(c->constant_lines), "percent of their lines at hand"),
        RATE("l1_hit_rate", hit_percent(timed->record.activity.l1_sectors),
             "percent of sectors found in L1"),
        MOVED("l1_read_bytes", l1_reads * SECTOR_BYTES, "global and local sectors loaded"),
        MOVED("l1_write_bytes", l1_writes * SECTOR_BYTES, "global and local sectors stored"),
        RATE("l2_hit_rate", hit_percent(l2), "percent of sectors that needed no memory read"),
        MOVED("l2_read_transactions", l2_reads, "32-byte sectors read from L2"),
        MOVED("l2_write_transactions", l2_writes, "32-byte sectors written to L2"),
        MOVED("l2_read_bytes", l2_reads * SECTOR_BYTES, "bytes read from L2"),
        MOVED("l2_write_bytes", l2_writes * SECTOR_BYTES, "bytes written to L2"),
        TOTAL("dram_read_transactions", dram->read_sectors, "32-byte sectors read from DRAM"),
        TOTAL("dram_write_transactions", dram->write_sectors, "32-byte sectors written to DRAM"),
        TOTAL("dram_read_bytes", dram->read_sectors * SECTOR_BYTES, "bytes read from DRAM"),
        TOTAL("dram_write_bytes", dram->write_sectors * SECTOR_BYTES, "bytes written to DRAM"),
        MOVED("sysmem_read_bytes", m->host_read_sectors * SECTOR_BYTES, "bytes from the host"),
        MOVED("sysmem_write_bytes", m->host_write_sectors * SECTOR_BYTES, "bytes to the host"),
        COUNT("flop_count_sp", work.flops[WORK_FP32], "FP32 adds and multiplies"),
        COUNT("flop_count_dp", work.flops[WORK_FP64], "FP64 adds and multiplies"),
        COUNT("flop_count_hp", work.flops[WORK_FP16], "16-bit adds and multiplies"),
        COUNT("flop_count_tensor", work.flops[WORK_TENSOR] + work.flops[WORK_GROUP_PRODUCT],
              "tensor adds and multiplies, as if FP16"),
        COUNT("flop_count_sp_special", work.flops[WORK_SFU], "special functions, such as roots"),
        COUNT("flop_count_unsure", work.unsure_flops,
              "of all those, under guards on data; unless 0, the counts are upper bounds"),
        RATE("sm_clock_mhz", timed->simulation->gpu->chip.clock_mhz,
             "the SM clock that was assumed"),
    };
    return add_metrics(result, metrics, COUNT_OF(metrics)) && add_texture_metrics(result, timed) &&
           add_bulk_metrics(result, timed) &&
           add_wgmma_metrics(result, timed, work.flops[WORK_GROUP_PRODUCT]);
}
