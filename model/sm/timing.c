#include "model/sm/timing.h"

#include "isa/base/arithmetic.h"
#include "isa/program/generation.h"
#include "isa/program/group_product.h"
#include "model/parts/cache.h"

#include <string.h>

enum {
    QUEUED_INSTRUCTIONS = 2, // that a pipe with scoreboarded results accepts while busy
    LONGEST_INSTRUCTION_BYTES = 16,
    FP64_TENSOR_COST = 16, // what a multiply-add on doubles counts in an instruction's tensor_fmas
};

// How a kind of work uses the machine.
struct resource {
    enum pipe pipe;
    double lanes; // a cycle an SM; 0 for work that is limited elsewhere
    double latency_cycles;
};

static double half_lanes(const struct pipes_config *pipes, const struct op *arithmetic) {
    const bool is_bf16 =
        arithmetic && (arithmetic->type == TYPE_BF16 || arithmetic->type == TYPE_BF16X2);
    return is_bf16 && pipes->bf16_lanes ? pipes->bf16_lanes : pipes->fp16_lanes;
}

// The rate follows the width of the factors, which `tensor_fmas` holds, and the type of the sums.
static double tensor_lanes(const struct gpu_config *gpu, const struct instruction *instruction,
                           const struct op *product) {
    const struct pipes_config *pipes = &gpu->pipes;
    const enum type sums = product ? product->type : TYPE_F32;
    const double own_fmas = sums == TYPE_F32   ? 0
                            : sums == TYPE_F64 ? pipes->tensor_fp64_fmas * FP64_TENSOR_COST
                                               : pipes->tensor_narrow_fmas;
    const double sm_cycles =
        larger(instruction->tensor_fmas, 1) / (own_fmas > 0 ? own_fmas : pipes->tensor_fmas);
    const double least_cycles = sums == TYPE_F64 ? pipes->tensor_fp64_cycles : 0;
    return WARP_LANES / larger(sm_cycles, least_cycles / gpu->sm.schedulers);
}

static struct resource resource_for(const struct gpu_config *gpu,
                                    const struct instruction *instruction, const struct op *op) {
    const struct pipes_config *pipes = &gpu->pipes;
    const struct latency_config *latency = &gpu->latency;
    const double arithmetic = latency->arithmetic_cycles;
    const enum pipe shift = pipes->shift_shares_integer ? PIPE_INTEGER : PIPE_SHIFT;
    const enum pipe multiply = pipes->multiply_shares_fp32 ? PIPE_FP32 : PIPE_MULTIPLY;
    const enum pipe convert_wide = pipes->has_one_fp64_unit ? PIPE_FP64 : PIPE_SFU;
    const enum pipe access = instruction->space == SPACE_CONSTANT ? PIPE_CONSTANT
                             : instruction->space == SPACE_SHARED ? PIPE_SHARED
                                                                  : PIPE_GLOBAL;
    const double branch_lanes =
        WARP_LANES * gpu->sm.schedulers / larger(gpu->issue.branch_interval_cycles, 1);
    const struct resource resources[WORK_KINDS] = {
        [WORK_FP32] = {PIPE_FP32, pipes->fp32_lanes, arithmetic},
        [WORK_INTEGER] = {PIPE_INTEGER, pipes->integer_lanes, arithmetic},
        [WORK_SHIFT] = {shift, pipes->shift_lanes, arithmetic},
        [WORK_COMPARE] = {shift, pipes->compare_lanes, arithmetic},
        [WORK_MULTIPLY] = {multiply, pipes->multiply_lanes, arithmetic},
        [WORK_MULTIPLY_WIDE] = {multiply, pipes->multiply_wide_lanes, arithmetic},
        [WORK_FP16] = {PIPE_FP16, half_lanes(pipes, op), arithmetic},
        [WORK_FP64] = {PIPE_FP64, pipes->fp64_lanes, latency->fp64_cycles},
        [WORK_SFU] = {PIPE_SFU, pipes->sfu_lanes, latency->sfu_cycles},
        [WORK_CONVERT] = {PIPE_SFU, pipes->convert_lanes, latency->convert_cycles},
        [WORK_CONVERT_WIDE] = {convert_wide, pipes->convert_wide_lanes,
                               larger(latency->convert_cycles, latency->fp64_cycles)},
        [WORK_TENSOR] = {PIPE_TENSOR, tensor_lanes(gpu, instruction, op), latency->tensor_cycles},
        [WORK_UNIFORM] = {PIPE_UNIFORM, pipes->uniform_lanes, arithmetic},
        [WORK_SPECIAL_READ] = {PIPE_SHARED, pipes->special_read_lanes,
                               latency->special_read_cycles},
        [WORK_SHUFFLE] = {PIPE_SHARED, pipes->shuffle_lanes, latency->shuffle_cycles},
        [WORK_WARP_REDUCE] = {PIPE_SFU, pipes->warp_reduce_lanes, latency->warp_reduce_cycles},
        [WORK_BRANCH] = {PIPE_BRANCH, branch_lanes, arithmetic},
        [WORK_CONVERGE] = {PIPE_BRANCH, branch_lanes, arithmetic},
        [WORK_EXIT] = {PIPE_BRANCH, branch_lanes, arithmetic},
        [WORK_BARRIER] = {PIPE_NONE, 0, latency->barrier_cycles},
        [WORK_FENCE] = {PIPE_NONE, 0, latency->fence_cycles},
        [WORK_BLOCK_FENCE] = {PIPE_NONE, 0, latency->block_fence_cycles},
        [WORK_LOAD] = {access, 0, arithmetic},
        [WORK_STORE] = {access, 0, arithmetic},
        [WORK_TEXTURE] = {PIPE_GLOBAL, 0, arithmetic},
        [WORK_SURFACE_STORE] = {PIPE_GLOBAL, 0, arithmetic},
        [WORK_ATOMIC] = {access, 0, arithmetic},
        [WORK_REDUCTION] = {access, 0, arithmetic},
        [WORK_GROUP_PRODUCT] = {PIPE_NONE, 0,
                                instruction->tensor_fmas * gpu->sm.schedulers / gpu->wgmma.fmas},
        [WORK_MBARRIER] = {PIPE_SHARED, 0, arithmetic},
        [WORK_PROXY_FENCE] = {PIPE_NONE, 0, gpu->tma.proxy_fence_cycles},
        [WORK_ASYNC_COPY] = {PIPE_GLOBAL, 0, arithmetic},
    };
    return resources[instruction->work];
}

// Volta makes a product in steps, each on two words of every fragment.
static unsigned fragment_words(const struct op *product, unsigned position) {
    const struct op_widths widths = op_widths(product);
    if (product->mode == SHAPE_8X8X4 && product->from == TYPE_F16)
        return 2;
    return position == 0 ? widths.a : position == 1 ? widths.b : widths.c;
}

static unsigned operand_words(const struct instruction *instruction, const struct op *op,
                              unsigned position) {
    if (instruction->work == WORK_FP64 ||
        (instruction->work == WORK_MULTIPLY_WIDE && position == 2))
        return 2;
    if (op && op->code == OP_MATRIX)
        return fragment_words(op, position);
    if (instruction->space == SPACE_NONE)
        return 1;
    if (position > 0)
        return (unsigned)divide_up(instruction->access_bytes, sizeof(uint32_t));
    return instruction->space == SPACE_GLOBAL || instruction->space == SPACE_GENERIC ? 2 : 1;
}

// For each bank and operand position, the register that an earlier instruction kept, plus 1.
struct reuse_cache {
    uint16_t kept[MAX_REGISTER_BANKS][COUNT_OF(((struct instruction *)0)->source_registers)];
};

static unsigned bank_of(const struct issue_config *issue, unsigned number) {
    return (issue->paired_banks ? (number & 1) | (number >> 1 & 2) : number) %
           issue->register_banks;
}

static void count_bank_reads(const struct issue_config *issue,
                             const struct instruction *instruction, const struct op *op,
                             const struct reuse_cache *reuse, uint8_t *reads) {
    const uint8_t *sources = instruction->source_registers;
    for (unsigned i = 0; i < COUNT_OF(instruction->source_registers); i++) {
        const unsigned number = sources[i];
        if (number == NO_REGISTER || reuse->kept[bank_of(issue, number)][i] == number + 1 ||
            memchr(sources, sources[i], i))
            continue;
        for (unsigned part = number; part < number + operand_words(instruction, op, i); part++)
            reads[bank_of(issue, part)]++;
    }
}

// A kept register stays until that position next reads its bank (Huerta et al. 2025). Accesses to
// memory read their operands another way.
static void update_reuse(const struct issue_config *issue, const struct instruction *instruction,
                         struct reuse_cache *reuse) {
    if (instruction->work == WORK_BRANCH)
        *reuse = (struct reuse_cache){0};
    for (unsigned i = 0; i < COUNT_OF(instruction->source_registers); i++) {
        const unsigned number = instruction->source_registers[i];
        if (number != NO_REGISTER && instruction->space == SPACE_NONE)
            reuse->kept[bank_of(issue, number)][i] =
                (uint16_t)(instruction->reuse_mask & bit(i) ? number + 1 : 0);
    }
}

// Control flow that takes longer than its stall count says.
static void add_control_costs(struct timing *timing, const struct issue_config *issue,
                              const struct program *program,
                              const struct instruction *instruction) {
    for (uint32_t i = 0; i < instruction->op_count; i++) {
        const enum opcode code = program->ops[instruction->first_op + i].code;
        if (code == OP_CONVERGE_WAIT)
            timing->stall_cycles += (uint8_t)issue->converge_cycles;
        if (code == OP_RETURN) {
            timing->stall_cycles += (uint8_t)issue->return_cycles;
            timing->is_return = true;
            timing->is_simple &= issue->return_interval_cycles == 0;
        }
    }
}

static struct timing timing_of(const struct gpu_config *gpu, const struct instruction *instruction,
                               const struct op *op, const struct instruction *before,
                               const struct reuse_cache *reuse) {
    const struct resource resource = resource_for(gpu, instruction, op);
    const double passes = instruction->is_double_width ? 2 : 1;
    const double sm_cycles = resource.lanes > 0 ? passes * WARP_LANES / resource.lanes : 0;
    const bool is_queued = resource.pipe >= FIRST_QUEUE;
    const bool has_scoreboard = instruction->write_scoreboard != NO_SCOREBOARD ||
                                instruction->read_scoreboard != NO_SCOREBOARD;
    // Before Volta, a stall count of 0 pairs two instructions.
    const bool can_pair = gpu->chip.sm_version < SM_VOLTA && (!before || before->stall_cycles > 0);
    const unsigned least_stall = instruction->stall_cycles == 0 && can_pair ? 0
                                 : instruction->yields                      ? 2
                                                                            : 1;
    struct timing timing = {
        .interval_cycles =
            is_queued ? larger(gpu->lsu.interval_cycles,
                               gpu->lsu.word_cycles * instruction->access_bytes / sizeof(uint32_t))
                      : sm_cycles * gpu->sm.schedulers,
        .latency_cycles = (float)resource.latency_cycles,
        .unit_cycles = (float)sm_cycles,
        .constant_address = instruction->constant_address,
        .code_offset = instruction->code_offset,
        .wait_mask = instruction->wait_mask,
        .work = instruction->work,
        .pipe = (uint8_t)resource.pipe,
        .stall_cycles = (uint8_t)later(instruction->stall_cycles, least_stall),
        .write_scoreboard = instruction->write_scoreboard,
        .read_scoreboard = instruction->read_scoreboard,
        .yields = instruction->yields,
        .is_simple = !is_queued && !has_scoreboard && instruction->work <= WORK_EXIT &&
                     instruction->space == SPACE_NONE,
        .reads_operand_cache = instruction->reads_constant && !is_queued,
    };
    if (resource.pipe == PIPE_FP64 && gpu->pipes.has_one_fp64_unit) {
        timing.interval_cycles = sm_cycles; // one scheduler alone can fill the unit
        timing.is_simple = false;
    }
    if (resource.pipe == PIPE_SFU || (has_scoreboard && !is_queued))
        timing.backlog_cycles =
            (uint8_t)smaller(QUEUED_INSTRUCTIONS * timing.interval_cycles, UINT8_MAX);
    timing.closed_stall = timing.interval_cycles <= 1 ? WT_STALL_NOT_SELECTED
                          : is_queued                 ? WT_STALL_MEMORY_QUEUE
                                                      : WT_STALL_PIPE;
    timing.read_lag_cycles =
        (uint8_t)(gpu->issue.bank_window_cycles + operand_words(instruction, op, 2) - 1);
    if (op && op->code == OP_GROUP_MATRIX) {
        timing.unit_cycles = (float)group_shared_bytes(op) / LINE_BYTES;
        timing.reads_a_from_shared = !(op->mode & GROUP_A_IN_REGISTERS);
    }
    if (instruction->work == WORK_MULTIPLY_WIDE)
        timing.halt_cycles = (uint8_t)gpu->issue.wide_multiply_cycles;

    count_bank_reads(&gpu->issue, instruction, op, &(struct reuse_cache){0}, timing.bank_reads[0]);
    count_bank_reads(&gpu->issue, instruction, op, reuse, timing.bank_reads[1]);
    return timing;
}

static bool prints(const struct program *program, const struct instruction *instruction) {
    const struct op *ops = &program->ops[instruction->first_op];
    for (uint32_t i = 0; i < instruction->op_count; i++)
        if (ops[i].code == OP_SYSTEM && ops[i].mode == SYSTEM_PRINT)
            return true;
    return false;
}

// The driver's printf is not simulated. It holds its warp, as a fence does.
static struct timing printf_timing(const struct gpu_config *gpu, struct instruction call) {
    call.work = WORK_BLOCK_FENCE;
    struct timing timing = timing_of(gpu, &call, NULL, NULL, &(struct reuse_cache){0});
    timing.latency_cycles = (float)(gpu->bus.printf_ns * gpu->chip.clock_mhz / 1000);
    return timing;
}

bool timings_create(struct timings *timings, struct arena *arena, const struct gpu_config *gpu,
                    const struct program *program, struct instruction_counters *counters) {
    *timings = (struct timings){
        .items = arena_alloc(arena, program->instruction_count, sizeof *timings->items),
    };
    if (!timings->items)
        return false;
    struct reuse_cache reuse = {0};
    for (uint32_t i = 0; i < program->instruction_count; i++) {
        const struct instruction *instruction = &program->instructions[i];
        timings->items[i] = timing_of(gpu, instruction, program_arithmetic_of(program, instruction),
                                      i ? instruction - 1 : NULL, &reuse);
        update_reuse(&gpu->issue, instruction, &reuse);
        if (prints(program, instruction))
            timings->items[i] = printf_timing(gpu, *instruction);
        add_control_costs(&timings->items[i], &gpu->issue, program, instruction);
        timings->items[i].is_plain =
            timings->items[i].is_simple && timings->items[i].stall_cycles > 0;
        timings->items[i].counters = &counters[i];
        timings->code_bytes = instruction->code_offset + LONGEST_INSTRUCTION_BYTES;
        if (instruction->work == WORK_WAIT && instruction->drain_scoreboard < SCOREBOARDS)
            timings->drained_scoreboards |= (uint16_t)bit(instruction->drain_scoreboard);
    }
    return true;
}

void timings_add_fetch(struct timings *timings, const struct program *program) {
    for (uint32_t i = 0; i < program->instruction_count; i++) {
        struct timing *timing = &timings->items[i];
        timing->needs_fetch[false] = i == 0 || timing[-1].code_offset / CODE_LINE_BYTES !=
                                                   timing->code_offset / CODE_LINE_BYTES;
        timing->needs_fetch[true] = true;
        if (i > 0 && timing->needs_fetch[false])
            timing[-1].is_plain = false;
    }
}

const char *pipe_name(enum pipe pipe) {
    static const char *const names[PIPES] = {
        [PIPE_FP32] = "fp32",
        [PIPE_INTEGER] = "integer",
        [PIPE_SHIFT] = "shift",
        [PIPE_MULTIPLY] = "integer multiply",
        [PIPE_FP16] = "fp16",
        [PIPE_FP64] = "fp64",
        [PIPE_SFU] = "special function",
        [PIPE_TENSOR] = "tensor",
        [PIPE_UNIFORM] = "uniform",
        [PIPE_BRANCH] = "branch",
    };
    return names[pipe];
}
