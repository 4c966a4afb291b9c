// Hands the finished nodes to the program builder: an instruction each, with its operations.
#include "isa/ptx/emit/emit.h"
#include "isa/program/group_product.h"
#include "isa/program/scoreboards.h"
#include "isa/ptx/ir/machine.h"

#include <stdio.h>

enum { ANNOTATION_BYTES = 160 };

struct emitter {
    struct ir *ir;
    struct builder *builder;
    const struct ptx_module *module;
    const slot *slots;
};

// ---- Operands.

static slot predicate_slot(const struct emitter *emitter, ref predicate) {
    return emitter->slots[bare(predicate)] ^ (predicate & REF_NEGATE ? SLOT_NOT : 0);
}

static slot word_slot(const struct emitter *emitter, ref word) {
    const struct value *value = value_of(emitter->ir, word);
    if (value->kind == VALUE_CONSTANT)
        return CONSTANT(value->bits >> BANK_SHIFT, value->bits & UINT16_MAX);
    if (value->kind == VALUE_LITERAL && value->bits)
        return builder_literal(emitter->builder, value->bits);
    return emitter->slots[bare(word)];
}

// Where the words lie side by side, or else a temporary: `parts` then says where each one is.
static bool find_run(const struct emitter *emitter, struct word_refs words, slot *parts,
                     slot *run) {
    bool is_in_order = true;
    for (unsigned i = 0; i < word_count(words); i++) {
        parts[i] = word_slot(emitter, words.word[i]);
        is_in_order &= parts[i] == (parts[0] == SLOT_ZERO ? SLOT_ZERO : parts[0] + i);
    }
    *run = is_in_order ? parts[0] : builder_temporary(emitter->builder, word_count(words));
    return is_in_order;
}

static void emit_move(const struct emitter *emitter, slot to, slot from) {
    builder_emit(emitter->builder, (struct op){.code = OP_MOVE, .d = to, .a = from});
}

static slot source_slot(const struct emitter *emitter, const struct node *node,
                        struct word_refs words) {
    const ref modifiers = words.word[0] & REF_MODIFIERS;
    slot parts[MOST_WORDS] = {0};
    slot run = SLOT_ZERO;
    uint64_t bits = 0;
    if (node->op.code == OP_PREDICATE_LOGIC)
        return predicate_slot(emitter, words.word[0]);
    words.word[0] = bare(words.word[0]);
    if (words.word[1] && ir_literal_bits(emitter->ir, words, &bits) && bits)
        run = builder_literal64(emitter->builder, bits);
    else if (!find_run(emitter, words, parts, &run))
        for (unsigned i = 0; i < word_count(words); i++)
            emit_move(emitter, run + i, parts[i]);
    const uint8_t type = (uint8_t)node_source_type(node);
    if (modifiers & REF_ABSOLUTE)
        run = builder_value(emitter->builder,
                            (struct op){.code = OP_ABSOLUTE,
                                        .type = type_is_float(type) ? type : TYPE_S32,
                                        .a = run});
    if (modifiers & REF_NEGATE)
        run =
            builder_value(emitter->builder, (struct op){.code = OP_NEGATE, .type = type, .a = run});
    return run;
}

// ---- Operations.

static void emit_packing_conversion(const struct emitter *emitter, struct op op) {
    struct op half = {.code = OP_CONVERT,
                      .type = op.type == TYPE_F16X2 ? TYPE_F16 : TYPE_BF16,
                      .from = op.from,
                      .rounding = op.rounding,
                      .flags = op.flags,
                      .a = op.a};
    const slot low = builder_value(emitter->builder, half);
    half.a = op.b;
    const slot high = builder_value(emitter->builder, half);
    builder_emit(emitter->builder,
                 (struct op){.code = OP_PERMUTE,
                             .d = op.d,
                             .a = low,
                             .c = high,
                             .b = builder_literal(emitter->builder, JOIN_HALVES)});
}

static void emit_joined_comparison(const struct emitter *emitter, struct op op, uint8_t table) {
    const struct op join = {.code = OP_PREDICATE_LOGIC, .mode = table, .q = op.q, .b = op.p};
    op.p = SLOT_FALSE;
    const slot outcome = builder_test(emitter->builder, op);
    op = join;
    op.a = outcome;
    builder_emit(emitter->builder, op);
}

// They are needed again if the exchange is repeated, by when its result may have replaced them.
static void save_operands(const struct emitter *emitter, const struct node *node, struct op op) {
    for (unsigned i = 0; i < word_count(node->a); i++)
        emit_move(emitter, REGISTER(SAVED_A + i), op.a == SLOT_ZERO ? op.a : op.a + i);
    emit_move(emitter, REGISTER(SAVED_MEMBERS), word_slot(emitter, node->members));
    if (op.code == OP_SHUFFLE) {
        emit_move(emitter, REGISTER(SAVED_B), op.b);
        emit_move(emitter, REGISTER(SAVED_C), op.c);
    }
    if (op.code == OP_VOTE)
        builder_emit(emitter->builder, (struct op){.code = OP_PREDICATE_LOGIC,
                                                   .mode = TABLE_A,
                                                   .q = PREDICATE(SAVED_P),
                                                   .a = op.p});
}

static void emit_operations(const struct emitter *emitter, const struct node *node) {
    struct op op = node->op;
    struct word_refs b = node->b;
    if (op.code == OP_ADD && b.word[0] & REF_NEGATE) {
        op.code = OP_SUBTRACT;
        b.word[0] ^= REF_NEGATE;
    }
    op.a = source_slot(emitter, node, node->a);
    op.b = source_slot(emitter, node, b);
    op.c = source_slot(emitter, node, node->c);
    op.p = predicate_slot(emitter, node->p);
    op.q = emitter->slots[node->q];
    if (op.code == OP_SHIFT_ADD && op.flags & FLAG_HIGH) { // shifts right instead
        const struct op shift = {
            .code = OP_SHIFT_RIGHT, .a = op.a, .b = builder_literal(emitter->builder, op.mode)};
        op = (struct op){.code = OP_ADD, .a = builder_value(emitter->builder, shift), .b = op.b};
    }
    if (node->may_meet)
        save_operands(emitter, node, op);
    if (op.code == OP_JUMP)
        op.immediate = node->target->mark * emitter->ir->target.instruction_bytes;
    slot parts[MOST_WORDS] = {0};
    const bool is_in_place = find_run(emitter, node->d, parts, &op.d);
    if (op.code == OP_REFUSE)
        builder_refuse(emitter->builder, node->refusal);
    else if (op.code == OP_CONVERT && node->b.word[0])
        emit_packing_conversion(emitter, op);
    else if (op.code == OP_COMPARE && node->p)
        emit_joined_comparison(emitter, op, node->join);
    else
        builder_emit(emitter->builder, op);
    for (unsigned i = 0; !is_in_place && i < word_count(node->d); i++)
        emit_move(emitter, parts[i], op.d + i);
}

// ---- Instructions.

// The machine instruction, then the PTX that it came from on one line.
static struct annotation annotate(const struct emitter *emitter, const struct node *node,
                                  char text[ANNOTATION_BYTES]) {
    static const char *const spaces[] = {
        [SPACE_GLOBAL] = "G", [SPACE_LOCAL] = "L", [SPACE_SHARED] = "S"};
    const char *name = node->kind->name;
    const bool is_uniform = node_work(emitter->ir, node) == WORK_UNIFORM && name[0] != 'U';
    const bool shows_space =
        node->op.code >= OP_LOAD && node->op.code <= OP_ATOMIC && node->op.space < COUNT_OF(spaces);
    size_t length =
        (size_t)snprintf(text, ANNOTATION_BYTES, "%s%s%s%s", is_uniform ? "U" : "", name,
                         shows_space ? spaces[node->op.space] : "", node->origin ? " //" : "");
    if (!node->origin)
        return (struct annotation){.text = text};
    struct text rest = node->origin->text;
    for (struct text word = text_take_word(&rest); word.length > 0 && length < ANNOTATION_BYTES;
         word = text_take_word(&rest))
        length +=
            (size_t)snprintf(text + length, ANNOTATION_BYTES - length, " %.*s", TEXT_ARGS(word));
    const struct text key = {(const char *)&node->origin->source_file,
                             sizeof node->origin->source_file};
    const struct source_file *file =
        node->origin->source_line ? table_find(&emitter->module->source_files, key) : NULL;
    return (struct annotation){text, file ? file->name : NULL, node->origin->source_line,
                               node->origin->line};
}

static uint8_t atomic_kind(const struct ir *ir, const struct node *node) {
    if (node->op.mode >= COMBINE_EXCHANGE)
        return ATOMIC_EXCHANGE;
    if (is_literal(ir, node->b.word[0]) && node->b.word[0] != REF_ZERO)
        return ATOMIC_COUNT_LANES; // no other atomic keeps a literal
    return type_is_float(node->op.type) ? ATOMIC_FLOAT : ATOMIC_INTEGER;
}

static void describe(const struct ir *ir, const struct node *node,
                     struct instruction *instruction) {
    instruction->work = (uint8_t)node_work(ir, node);
    instruction->stall_cycles = node->stall_cycles;
    instruction->yields = node->yields;
    instruction->cache_hint = node->cache_hint;
    instruction->is_ordered = node->is_ordered && node->op.code != OP_STORE;
    for (unsigned i = 0; !node->op.space && i < INPUTS; i++)
        if (value_of(ir, node->inputs[i])->kind == VALUE_CONSTANT && !instruction->reads_constant) {
            instruction->reads_constant = true;
            instruction->constant_address = value_of(ir, node->inputs[i])->bits;
        }
    if (instruction->work == WORK_LOAD && !node->op.space) {
        instruction->space = SPACE_CONSTANT;
        instruction->access_bytes = node->d.word[1] ? 2 * WORD_BYTES : WORD_BYTES;
    }
    if (node->op.code == OP_ATOMIC)
        instruction->atomic_kind = atomic_kind(ir, node);
    if (node->op.code == OP_MATRIX)
        instruction->tensor_fmas = matrix_tensor_fmas(&node->op);
    if (instruction->work == WORK_GROUP_PRODUCT) {
        instruction->ends_group = node->op.code == OP_TIMING;
        instruction->tensor_fmas = instruction->ends_group ? 0 : group_tensor_fmas(&node->op);
    }
    if (instruction->work == WORK_ASYNC_COMMIT || instruction->work == WORK_BULK_COMMIT)
        instruction->write_scoreboard = COPY_SCOREBOARD;
    if (instruction->work == WORK_WAIT || instruction->work == WORK_GROUP_WAIT) {
        instruction->drain_scoreboard = COPY_SCOREBOARD;
        instruction->drain_to =
            node->op.immediate < UINT8_MAX ? (uint8_t)node->op.immediate : UINT8_MAX;
    }
}

static uint32_t list_registers(const struct ir *ir, const ref *operands, unsigned count,
                               const uint32_t **list) {
    uint32_t found = 0;
    for (unsigned i = 0; i < count; i++)
        found += is_register(ir, operands[i]);
    uint32_t *registers = NEW(ir->workspace, uint32_t, found);
    *list = registers;
    for (unsigned i = 0; i < count; i++)
        if (is_register(ir, operands[i]))
            *registers++ = bare(operands[i]);
    return found;
}

static struct dataflow dataflow_of(const struct ir *ir, const struct node *node) {
    const bool transfers = node->op.code == OP_JUMP || node->op.code == OP_EXIT;
    struct dataflow flow = {.jump =
                                node->op.code == OP_JUMP ? (int32_t)node->target->mark : NO_JUMP,
                            .falls_through = !transfers || node->guard,
                            .has_variable_latency = has_variable_latency(ir, node)};
    flow.read_count = list_registers(ir, node->inputs, INPUTS, &flow.reads);
    flow.write_count = list_registers(ir, node->outputs, OUTPUTS, &flow.writes);
    return flow;
}

// Makes a node part of the latest instruction, which then waits for its inputs too.
static void join_latest(const struct emitter *emitter, const struct node *node,
                        struct dataflow *flow) {
    struct program *program = builder_program(emitter->builder);
    const struct dataflow own = dataflow_of(emitter->ir, node);
    uint32_t *reads = NEW(emitter->ir->workspace, uint32_t, flow->read_count + own.read_count);
    for (uint32_t i = 0; i < flow->read_count + own.read_count; i++)
        reads[i] = i < own.read_count ? own.reads[i] : flow->reads[i - own.read_count];
    flow->reads = reads;
    flow->read_count += own.read_count;
    if (program->instruction_count > 0)
        program->instructions[program->instruction_count - 1].stall_cycles += node->stall_cycles;
    emit_operations(emitter, node);
}

// ---- Meetings. The members of a .sync instruction may reach it at different times, or stand at
// other instructions of its kind. As in ptxas's code, it then takes a detour behind the kernel:
// wait for all, exchange the saved operands, and wait until all have read them.

enum { DETOUR_INSTRUCTIONS = 4, DETOUR_STALL_CYCLES = 5 };

static uint32_t code_offset(const struct emitter *emitter, size_t index) {
    return (uint32_t)index * emitter->ir->target.instruction_bytes;
}

static void emit_jump_to_detour(const struct emitter *emitter, const struct node *node,
                                size_t index) {
    struct builder *builder = emitter->builder;
    struct op jump = {.code = OP_JUMP_IF_DIVERGED,
                      .immediate = code_offset(emitter, index),
                      .b = REGISTER(SAVED_MEMBERS)};
    if (node->has_groups) {
        const slot present = builder_value(builder, (struct op){.code = OP_VOTE, .p = SLOT_TRUE});
        jump.c = builder_value(builder, (struct op){.code = OP_LOGIC,
                                                    .mode = TABLE_A & (uint8_t)~TABLE_B,
                                                    .a = present,
                                                    .b = jump.b});
    }
    builder_emit(builder, jump);
}

static void emit_detour(const struct emitter *emitter, const struct node *node, size_t index) {
    const slot members = REGISTER(SAVED_MEMBERS);
    const bool shuffles = node->op.code == OP_SHUFFLE;
    const struct op sync = {.code = OP_WARP_SYNC, .flags = FLAG_EXCLUSIVE, .a = members};
    const struct op exchange = {.code = node->op.code,
                                .type = node->op.type,
                                .mode = node->op.mode,
                                .flags = FLAG_ANY_PATH,
                                .d = emitter->slots[node->d.word[0]],
                                .q = emitter->slots[node->q],
                                .a = node->a.word[0] ? REGISTER(SAVED_A) : SLOT_ZERO,
                                .b = shuffles ? REGISTER(SAVED_B) : members,
                                .c = shuffles ? REGISTER(SAVED_C) : SLOT_ZERO,
                                .p = node->p ? PREDICATE(SAVED_P) : SLOT_FALSE};
    const struct op back = {.code = OP_JUMP, .immediate = code_offset(emitter, node->mark + 1)};
    const struct op ops[DETOUR_INSTRUCTIONS] = {sync, exchange, sync, back};
    const char *const names[DETOUR_INSTRUCTIONS] = {"WARPSYNC", node->kind->name, "WARPSYNC",
                                                    "BRA"};
    for (size_t i = 0; i < DETOUR_INSTRUCTIONS; i++) {
        char text[ANNOTATION_BYTES];
        struct node step = {
            .op = ops[i], .origin = node->origin, .stall_cycles = DETOUR_STALL_CYCLES};
        machine_name(&step, names[i]);
        describe(emitter->ir, &step,
                 builder_instruction(emitter->builder, code_offset(emitter, index + i), SLOT_TRUE,
                                     annotate(emitter, &step, text)));
        builder_emit(emitter->builder, ops[i]);
    }
}

void emit_program(struct ir *ir, const struct ptx_module *module) {
    const struct emitter emitter = {ir, ir->builder, module, assign_slots(ir)};
    uint32_t count = 0;
    FOR_BLOCKS (block, ir->blocks) {
        block->mark = count;
        for (size_t i = 0; i < block->nodes.count; i++)
            count += i == 0 || !joins_previous(block->nodes.items[i - 1], block->nodes.items[i]);
    }
    struct dataflow *flows = NEW(ir->workspace, struct dataflow, count);
    const size_t first_detour = count;
    node_list meetings = {0};
    const struct node *previous = NULL;
    count = 0;
    FOR_BLOCKS (block, ir->blocks)
        FOR_NODES (node, block->nodes) {
            const bool joins = joins_previous(previous, node);
            previous = node;
            if (joins) {
                join_latest(&emitter, node, &flows[count - 1]);
                continue;
            }
            char text[ANNOTATION_BYTES];
            const slot guard = node->guard ? predicate_slot(&emitter, node->guard) : SLOT_TRUE;
            describe(ir, node,
                     builder_instruction(ir->builder, code_offset(&emitter, count), guard,
                                         annotate(&emitter, node, text)));
            if (node->op.code != OP_TIMING)
                emit_operations(&emitter, node);
            if (node->may_meet) {
                emit_jump_to_detour(&emitter, node,
                                    first_detour + meetings.count * DETOUR_INSTRUCTIONS);
                node->mark = count;
                PUSH(ir->workspace, &meetings, node);
            }
            flows[count++] = dataflow_of(ir, node);
        }
    struct program *program = builder_program(ir->builder);
    if (program->instruction_count == count &&
        !scoreboards_assign(program->instructions, flows, count, ir->workspace->error))
        longjmp(ir->workspace->escape, 1);
    for (size_t i = 0; i < meetings.count; i++)
        emit_detour(&emitter, meetings.items[i], first_detour + i * DETOUR_INSTRUCTIONS);
}
