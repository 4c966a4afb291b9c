// An instruction has room for one operand that is not a register: a literal or a constant. Others
// are moved to registers first. Hopper reads constants through uniform registers instead.
#include "isa/ptx/emit/emit.h"
#include "isa/ptx/ir/machine.h"

static bool is_fixed(const struct ir *ir, ref word) {
    return word && !is_register(ir, word) && bare(word) != REF_ZERO && bare(word) != REF_UNDEFINED;
}

static bool is_constant(const struct ir *ir, ref word) {
    return value_of(ir, word)->kind == VALUE_CONSTANT;
}

static bool holds_fixed(const struct ir *ir, struct word_refs words) {
    for (unsigned i = 0; i < MOST_WORDS; i++)
        if (is_fixed(ir, words.word[i]))
            return true;
    return false;
}

static void move_to_registers(struct ir *ir, struct word_refs *words, bool to_uniform) {
    const bool is_hopper = ir->target.sm_version >= SM_HOPPER;
    for (unsigned i = 0; i < MOST_WORDS; i++) {
        const ref word = bare(words->word[i]);
        if (!is_fixed(ir, word) || (to_uniform && !is_constant(ir, word)))
            continue;
        const bool loads = is_hopper && is_constant(ir, word);
        const uint32_t address = value_of(ir, word)->bits;
        const bool is_pair = loads && i + 1 < MOST_WORDS && address % (2 * WORD_BYTES) == 0 &&
                             words->word[i + 1] == ir_constant(ir, address + WORD_BYTES);
        const struct node move = {.op = {.code = OP_MOVE, .type = is_pair ? TYPE_U64 : TYPE_U32},
                                  .a = {{word, is_pair ? words->word[i + 1] : 0}},
                                  .mnemonic = to_uniform ? "ULDC"
                                              : loads    ? "LDC"
                                                         : "MOV"};
        const struct word_refs moved = ir_add(ir, move)->d;
        words->word[i] = moved.word[0] | (words->word[i] & REF_MODIFIERS);
        if (is_pair)
            words->word[i + 1] = moved.word[1];
    }
}

static void keep_in_instruction(struct ir *ir, struct node *node, struct word_refs *words) {
    if (ir->target.sm_version < SM_HOPPER)
        return;
    move_to_registers(ir, words, true);
    // A double's immediate is only its high word; other doubles are built in uniform registers.
    if (node->op.type == TYPE_F64 && is_fixed(ir, words->word[0]))
        for (unsigned i = 0; i < 2; i++) {
            struct node *move = ir_timing(ir, "UMOV", EFFECT_CONVERGENT);
            move->after[0] = words->word[i];
            node->after[i] = move->d.word[0] = ir_value(ir, VALUE_WORD);
            value_of(ir, node->after[i])->definition = move;
        }
}

// Whether the source is a literal that the encoding has a field for, such as a position or a size.
static bool is_field(const struct ir *ir, const struct node *node, const struct word_refs *source) {
    const unsigned code = node->op.code;
    uint64_t bits = 0;
    if (!ir_literal_bits(ir, *source, &bits))
        return false;
    if (code == OP_MULTIPLY_WIDE && source == &node->b)
        return ir->target.sm_version < SM_VOLTA;
    if (code == OP_MULTIPLY_ADD && node->mnemonic)
        return source == &node->b;
    if (code == OP_DIVIDE)
        return source == &node->a;
    return source != &node->a && (code == OP_SHUFFLE || code == OP_EXTRACT || code == OP_COPY ||
                                  code == OP_SHIFT_LEFT || code == OP_SHIFT_RIGHT);
}

static bool counts_lanes(const struct ir *ir, const struct node *node) {
    return node->op.code == OP_ATOMIC && node->op.space == SPACE_SHARED &&
           node->op.mode == COMBINE_ADD && node->op.type <= TYPE_S32 &&
           is_literal(ir, node->b.word[0]) && value_of(ir, node->b.word[0])->bits == 1 &&
           value_of(ir, node->d.word[0])->uses == 0 && ir->target.sm_version >= SM_AMPERE;
}

static void legalise(struct ir *ir, struct node *node) {
    const unsigned code = node->op.code;
    if (code == OP_MOVE || (code >= OP_JUMP && code != OP_SYSTEM) || counts_lanes(ir, node))
        return;
    struct word_refs *sources[] = {&node->b, &node->c, &node->a};
    struct word_refs *kept = NULL;
    for (size_t i = 0; code <= OP_CONVERT && i < COUNT_OF(sources); i++) {
        // Hopper would rather keep a literal, and the others a constant.
        const bool is_preferred =
            is_constant(ir, sources[i]->word[0]) == (ir->target.sm_version < SM_HOPPER);
        if (holds_fixed(ir, *sources[i]) && !is_field(ir, node, sources[i]) &&
            (!kept || is_preferred))
            kept = sources[i];
    }
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        const bool is_stack = node->op.space == SPACE_LOCAL && sources[i] == &node->a;
        if (sources[i] == kept || (op_is_texture(&node->op) && sources[i] == &node->c))
            keep_in_instruction(ir, node, sources[i]);
        else if (!is_field(ir, node, sources[i]) && !is_stack)
            move_to_registers(ir, sources[i], false);
    }
}

// Every kernel starts by setting its stack pointer, and from Ampere on its memory descriptor.
static void add_prologue(struct ir *ir) {
    const unsigned sm_version = ir->target.sm_version;
    const ref stack = ir_launch_value(ir, SPECIAL_STACK_TOP);
    bool reaches_global = false;
    FOR_BLOCKS (block, ir->blocks)
        FOR_NODES (node, block->nodes)
            reaches_global |= node->op.flags & FLAG_WIDE_ADDRESS;
    const node_list nodes = ir_rewrite(ir, ir->blocks.items[0]);
    ir->origin = NULL;
    ir_timing(ir, sm_version >= SM_HOPPER ? "LDC" : "MOV", EFFECT_BOUNDARY)->a.word[0] = stack;
    if (sm_version >= SM_VOLTA && sm_version < SM_TURING)
        ir_timing(ir, "NOP", EFFECT_WRITE);
    FOR_NODES (node, nodes)
        ir_append(ir, node);
    if (sm_version >= SM_AMPERE && reaches_global)
        ir_timing(ir, "ULDC", EFFECT_WRITE)->a.word[0] =
            ir_constant(ir, first_parameter_offset_bytes(sm_version) - 2 * WORD_BYTES);
}

void legalise_operands(struct ir *ir) {
    FOR_BLOCKS (block, ir->blocks) {
        const node_list nodes = ir_rewrite(ir, block);
        FOR_NODES (node, nodes) {
            ir->origin = node->origin;
            legalise(ir, node);
            ir_append(ir, node);
        }
    }
    add_prologue(ir);
}
