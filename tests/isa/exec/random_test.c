// Seeded random programs, with guards, branches, loops and a stack. A thread interpreted alone must
// see the same addresses as it does in a warp under either slice, and leave the same registers.
#include "isa/exec/state.h"
#include "isa/program/builder.h"
#include "isa/program/scalar.h"
#include "tests/isa/exec/harness.h"

#include <criterion/criterion.h>

enum { VALUES = 10, ADDRESS = 12, COUNTERS = 16, ALL_REGISTERS = 24, PREDICATES = 4 };
enum { WIDTH = 12, HEIGHT = 7, THREADS = WIDTH * HEIGHT, BLOCKS = 2 };
enum { STACK_WORDS = 4, TABLE_WORDS = 64, MAX_DEPTH = 3, CODE_BYTES = 16 };

struct writer {
    struct builder *builder;
    uint64_t seed;
    bool uses_tokens;
};

static uint32_t pick(struct writer *writer, uint32_t choices) {
    return (uint32_t)(next_random(&writer->seed) % choices);
}

static uint32_t here(const struct writer *writer) {
    return builder_program(writer->builder)->instruction_count * CODE_BYTES;
}

// Returns the operation's index.
static uint32_t put(struct writer *writer, slot guard, struct op op) {
    builder_instruction(writer->builder, here(writer), guard, (struct annotation){0});
    builder_emit(writer->builder, op);
    return builder_program(writer->builder)->op_count - 1;
}

static void aim_here(struct writer *writer, uint32_t op) {
    builder_program(writer->builder)->ops[op].immediate = here(writer);
}

static slot number(struct writer *writer, uint32_t value) {
    return builder_literal64(writer->builder, value);
}

static slot any_value(struct writer *writer) {
    static const uint32_t words[] = {0, 1, 2, 4, 7, 31, 40, 256, INT32_MAX - 9, UINT32_MAX - 9};
    return pick(writer, 3) ? REGISTER(pick(writer, VALUES - 1))
                           : number(writer, words[pick(writer, COUNT_OF(words))]);
}

static slot any_predicate(struct writer *writer) {
    return PREDICATE(pick(writer, PREDICATES)) | (pick(writer, 2) ? SLOT_NOT : 0);
}

static slot any_guard(struct writer *writer) {
    return pick(writer, 5) ? SLOT_TRUE : any_predicate(writer);
}

static void put_arithmetic(struct writer *writer) {
    static const uint8_t codes[] = {
        OP_MOVE,      OP_SELECT,   OP_ADD,          OP_ADD,           OP_SUBTRACT,    OP_ADD3,
        OP_ADD_CARRY, OP_MULTIPLY, OP_MULTIPLY_ADD, OP_MULTIPLY_WIDE, OP_SHIFT_LEFT,  OP_SHIFT_ADD,
        OP_COMPARE,   OP_COMPARE,  OP_MINIMUM,      OP_AND,           OP_SHIFT_RIGHT, OP_NEGATE,
        OP_LOGIC,     OP_CONVERT,  OP_FUNNEL_LEFT,  OP_FUNNEL_RIGHT,  OP_SPECIAL,     OP_SPECIAL};
    struct op op;
    do {
        op = (struct op){.code = codes[pick(writer, COUNT_OF(codes))]};
        op.type = (uint8_t)pick(writer, pick(writer, 4) ? 2 : 4);
        op.from = (uint8_t)pick(writer, 4);
        op.mode = (uint8_t)pick(writer, op.code == OP_SPECIAL ? SPECIAL_BLOCK_Y : 8);
        op.flags = op.code >= OP_FUNNEL_LEFT && op.code <= OP_FUNNEL_RIGHT ? FLAG_HIGH : 0;
    } while (!op_is_well_formed(&op));
    op.d = REGISTER(pick(writer, VALUES - 1));
    op.a = any_value(writer);
    op.b = any_value(writer);
    op.c = any_value(writer);
    if (op.code == OP_SELECT || op.code == OP_ADD_CARRY)
        op.p = pick(writer, 2) ? any_predicate(writer) : SLOT_FALSE;
    if (op.code == OP_COMPARE || op.code == OP_ADD_CARRY)
        op.q = PREDICATE(pick(writer, PREDICATES));
    put(writer, any_guard(writer), op);
}

static void put_address(struct writer *writer, slot guard, slot index, uint32_t step, slot base) {
    put(writer, guard,
        (struct op){.code = OP_MULTIPLY_WIDE,
                    .d = REGISTER(ADDRESS),
                    .a = index,
                    .b = number(writer, step),
                    .c = base});
}

static void put_access(struct writer *writer) {
    slot guard = any_guard(writer);
    struct op op = {.code = OP_LOAD, .bytes = 4, .d = REGISTER(pick(writer, VALUES))};
    if (pick(writer, 2)) {
        op.space = SPACE_LOCAL;
        op.immediate = 4 * pick(writer, STACK_WORDS);
        op.code = pick(writer, 2) ? OP_LOAD : OP_STORE;
        op.b = any_value(writer);
    } else {
        slot index = REGISTER(ADDRESS);
        slot mask = number(writer, TABLE_WORDS - 1);
        put(writer, guard,
            (struct op){.code = OP_AND, .d = index, .a = any_value(writer), .b = mask});
        put_address(writer, guard, index, 4, CONSTANT(0, 8));
        op.space = SPACE_GLOBAL;
        op.flags = FLAG_WIDE_ADDRESS;
        op.a = index;
    }
    put(writer, guard, op);
}

static void put_statements(struct writer *writer, unsigned depth);

// A branch round some statements, or a loop whose trips differ by thread.
static void put_branch_or_loop(struct writer *writer, unsigned depth) {
    bool tokens = writer->uses_tokens;
    uint8_t mode = tokens ? (uint8_t)(depth % 2) : (uint8_t)depth;
    uint32_t begin =
        put(writer, SLOT_TRUE,
            (struct op){.code = tokens ? OP_TOKEN_PUSH : OP_CONVERGE_BEGIN, .mode = mode});
    if (pick(writer, 2)) {
        uint32_t skip = put(writer, any_predicate(writer), (struct op){.code = OP_JUMP});
        put_statements(writer, depth + 1);
        aim_here(writer, skip);
    } else {
        slot left = REGISTER(COUNTERS + depth);
        slot three = number(writer, 3);
        put(writer, SLOT_TRUE,
            (struct op){.code = OP_AND, .d = left, .a = any_value(writer), .b = three});
        uint32_t top = here(writer);
        put_statements(writer, depth + 1);
        slot all_ones = number(writer, UINT32_MAX);
        put(writer, SLOT_TRUE,
            (struct op){.code = OP_ADD_CARRY,
                        .d = left,
                        .q = PREDICATE(PREDICATES),
                        .a = left,
                        .b = all_ones});
        put(writer, PREDICATE(PREDICATES), (struct op){.code = OP_JUMP, .immediate = top});
    }
    put(writer, SLOT_TRUE,
        (struct op){.code = tokens ? OP_TOKEN_WAIT : OP_CONVERGE_WAIT, .mode = mode});
    aim_here(writer, begin);
}

static void put_statements(struct writer *writer, unsigned depth) {
    for (unsigned left = depth == 0 ? 40 : 1 + pick(writer, 6); left > 0; left--) {
        uint32_t kind = pick(writer, 16);
        if (kind == 0 && depth < MAX_DEPTH)
            put_branch_or_loop(writer, depth);
        else if (kind < 4)
            put_access(writer);
        else
            put_arithmetic(writer);
    }
}

static void put_results(struct writer *writer) {
    slot thread = REGISTER(COUNTERS);
    slot term = thread + 1;
    static const uint32_t sizes[] = {[SPECIAL_THREAD_X] = WIDTH, [SPECIAL_THREAD_Y] = HEIGHT, 1};
    put(writer, SLOT_TRUE, (struct op){.code = OP_SPECIAL, .mode = SPECIAL_BLOCK_X, .d = thread});
    for (uint8_t axis = 2; axis-- > 0;) {
        slot size = number(writer, sizes[axis]);
        put(writer, SLOT_TRUE, (struct op){.code = OP_SPECIAL, .mode = axis, .d = term});
        put(writer, SLOT_TRUE,
            (struct op){.code = OP_MULTIPLY_ADD, .d = thread, .a = thread, .b = size, .c = term});
    }
    put_address(writer, SLOT_TRUE, thread, 4 * VALUES, CONSTANT(0, 0));
    struct op store = {.code = OP_STORE,
                       .space = SPACE_GLOBAL,
                       .bytes = 8,
                       .flags = FLAG_WIDE_ADDRESS,
                       .a = REGISTER(ADDRESS),
                       .b = REGISTER(0)};
    for (; store.b < REGISTER(VALUES); store.b += 2, store.immediate += 8)
        put(writer, SLOT_TRUE, store);
    put(writer, SLOT_TRUE, (struct op){.code = OP_EXIT});
}

static struct program *random_program(uint64_t seed) {
    wt_error error;
    struct writer writer = {.seed = seed, .uses_tokens = seed % 2};
    writer.builder = builder_create("random", writer.uses_tokens ? 52 : 90, &error);
    builder_parameter(writer.builder, (struct parameter){.offset_bytes = 0, .size_bytes = 8});
    builder_parameter(writer.builder, (struct parameter){.offset_bytes = 8, .size_bytes = 8});
    builder_program(writer.builder)->local_bytes = 4 * STACK_WORDS;
    for (unsigned i = 0; i <= SPECIAL_BLOCK_X; i++)
        put(&writer, SLOT_TRUE,
            (struct op){.code = OP_SPECIAL, .mode = (uint8_t)i, .d = REGISTER(2 * i)});
    put_statements(&writer, 0);
    put_results(&writer);
    struct program *program = builder_finish(writer.builder, &error);
    cr_assert(program, "%s", error.message);
    return program;
}

struct thread {
    uint32_t registers[ALL_REGISTERS];
    uint32_t stack[STACK_WORDS];
    bool predicates[PREDICATES + 2]; // then the loops' and a copied guard
    uint64_t address_hash;
};

static uint64_t hashed(uint64_t hash, uint64_t address) {
    return hash * 1000003 + address + 1;
}

static uint64_t value_of(const struct program *program, const struct thread *thread, slot operand,
                         unsigned words) {
    if (words == 0 || slot_kind(operand) == KIND_ZERO)
        return 0;
    if (slot_kind(operand) == KIND_CONSTANT)
        return allocation_address(slot_number(operand) / 2);
    const uint32_t *at = slot_kind(operand) == KIND_LITERAL ? program->literals : thread->registers;
    at += slot_number(operand);
    return at[0] | (words > 1 ? (uint64_t)at[1] << 32 : 0);
}

static uint32_t bit_of(slot predicate) {
    return slot_kind(predicate) == KIND_PREDICATE ? slot_number(predicate) : PREDICATES + 1;
}

static bool holds(const struct thread *thread, slot predicate) {
    return (slot_kind(predicate) != KIND_ZERO && thread->predicates[bit_of(predicate)]) !=
           (predicate >= SLOT_NOT);
}

static void interpret_op(const struct program *program, const struct op *op,
                         const uint32_t *specials, struct thread *thread) {
    struct op_widths widths = op_widths(op);
    uint64_t a = value_of(program, thread, op->a, widths.a);
    uint64_t b = value_of(program, thread, op->b, widths.b);
    struct scalar_result result = {0};
    if (op->code == OP_SPECIAL) {
        result.d = specials[op->mode];
    } else if (op->code == OP_PREDICATE_LOGIC) {
        result.q = holds(thread, op->a);
    } else if (op_is_memory(op)) {
        uint32_t word = (uint32_t)(a + op->immediate) / 4;
        thread->address_hash = hashed(thread->address_hash, a + op->immediate);
        result.d = op->space == SPACE_LOCAL ? thread->stack[word] : 3 * word;
        if (op->code == OP_STORE && op->space == SPACE_LOCAL)
            thread->stack[word] = (uint32_t)b;
    } else if (op->code <= OP_CONVERT) {
        result = scalar_evaluate(op, a, b, value_of(program, thread, op->c, widths.c),
                                 holds(thread, op->p));
    }
    for (unsigned word = 0; word < widths.d; word++)
        thread->registers[slot_number(op->d) + word] = (uint32_t)(result.d >> 32 * word);
    if (op->q != SLOT_FALSE)
        thread->predicates[bit_of(op->q)] = result.q;
}

static struct thread interpret(const struct program *program, uint32_t index) {
    const uint32_t specials[] = {index % WIDTH, index / WIDTH % HEIGHT, 0, index / THREADS};
    struct thread thread = {0};
    for (uint32_t at = 0; at < program->instruction_count; at++) {
        const struct instruction *instruction = &program->instructions[at];
        for (uint32_t i = 0; i < instruction->op_count; i++) {
            const struct op *op = &program->ops[instruction->first_op + i];
            if (holds(&thread, op->guard) && op->code == OP_JUMP)
                at = op->immediate / CODE_BYTES - 1;
            else if (holds(&thread, op->guard))
                interpret_op(program, op, specials, &thread);
        }
    }
    return thread;
}

struct trace {
    uint64_t steps_hash;
    uint64_t address_hash[BLOCKS * THREADS];
    uint32_t results[BLOCKS * THREADS][VALUES];
};

static void trace_warp(struct trace *trace, struct block *block, uint32_t warp) {
    uint64_t *hashes = &trace->address_hash[block->position[0] * THREADS + warp * WARP_LANES];
    for (enum step_end end = STEP_PLAIN; end != STEP_EXITED;) {
        struct step step;
        wt_error error;
        end = warp_step(block, warp, 0, &step, &error);
        if (end == STEP_FAULT)
            cr_assert_fail("%s", error.message);
        trace->steps_hash = hashed(hashed(trace->steps_hash, step.first + step.count), step.active);
        FOR_LANES_IN (lane, end == STEP_ACCESS ? step.enabled : 0)
            hashes[lane] = hashed(hashes[lane], step.address[lane]);
    }
    block_retire(block, warp);
}

static struct trace trace_of(const struct program *program, enum slice slice) {
    struct launch_setup setup = {
        .grid = {BLOCKS, 1, 1}, .block = {WIDTH, HEIGHT, 1}, .slice = slice};
    wt_error error;
    struct started started =
        start_launch(program, &setup, ARGUMENT_SPECS("u32[2048]", "u32[64]=iota(0,3)"), &error);
    cr_assert(started.execution, "%s", error.message);
    struct block *block = block_create(started.execution, &error);
    struct trace trace = {0};
    for (uint32_t index = 0; index < BLOCKS; index++) {
        block_start(block, index, 0);
        for (uint32_t warp = 0; warp * WARP_LANES < THREADS; warp++)
            trace_warp(&trace, block, warp);
    }
    memory_read(started.memory, allocation_address(0), trace.results, sizeof trace.results);
    block_free(block);
    started_free(&started);
    return trace;
}

Test(random_programs, run_as_their_threads_would_alone) {
    for (unsigned seed = 0; seed < 400; seed++) {
        struct program *program = random_program(seed);
        struct trace sliced = trace_of(program, SLICE_ADDRESSES);
        struct trace whole = trace_of(program, SLICE_EVERYTHING);
        cr_assert_eq(sliced.steps_hash, whole.steps_hash, "seed %u", seed);
        for (uint32_t i = 0; i < BLOCKS * THREADS; i++) {
            struct thread thread = interpret(program, i);
            if (sliced.address_hash[i] != thread.address_hash ||
                whole.address_hash[i] != thread.address_hash ||
                memcmp(whole.results[i], thread.registers, sizeof whole.results[i]) != 0)
                cr_assert_fail("seed %u, thread %u", seed, i);
        }
        program_free(program);
    }
}
