// Moves, and conversions between types and between address spaces.
#include "isa/ptx/translate/translate.h"

static void translate_move(struct translator *t) {
    static const char *const vectors[] = {"v2", "v4", NULL};
    const int vector = take_any_of(t, vectors);
    const struct data_type *type = take_data_type(t);
    require_operands(t, 2, 2);
    if (vector == NO_CHOICE) {
        write_result(t, type, read_source(t, 1, type));
        return;
    }
    const unsigned count = 2U << vector;
    write_vector(t, operand_at(t, 0), type, count, read_vector(t, operand_at(t, 1), type, count));
}

static struct word_refs convert_integer(struct translator *t, const struct data_type *to,
                                        const struct data_type *from) {
    struct word_refs a = read_extended(t, 1, from);
    if (take_modifier(t, "sat")) {
        const struct op op = {.code = OP_CONVERT,
                              .type = to->type,
                              .from = (uint8_t)working_type(from),
                              .flags = FLAG_SATURATE};
        return ir_add(t->ir, (struct node){.op = op, .a = a})->d;
    }
    if (to->bits <= WORD_BITS)
        return WORDS(a.word[0]);
    return a.word[1] ? a : WORDS(a.word[0], sign_word(t->ir, a.word[0], from->type));
}

// Two 8-bit floats in a 16-bit register, to or from anything else.
static struct word_refs convert_byte_pair(struct translator *t, struct op op,
                                          const struct data_type *from) {
    struct ir *ir = t->ir;
    const bool widens = op.type == TYPE_F16X2;
    ref low = read_word(t, from->type == TYPE_F32 ? 2 : 1);
    ref high = from->type == TYPE_F32
                   ? read_word(t, 1)
                   : ir_with_literal(ir, OP_SHIFT_RIGHT, TYPE_U32, low, from->bits / 2U);
    op.type = widens ? TYPE_F16 : op.type;
    op.from = from->type == TYPE_F16X2 ? TYPE_F16 : from->type;
    low = ir_add(ir, (struct node){.op = op, .a = {{low}}})->d.word[0];
    high = ir_add(ir, (struct node){.op = op, .a = {{high}}})->d.word[0];
    return WORDS(
        ir_word(ir, OP_PERMUTE, TYPE_U32, low, ir_literal(ir, widens ? JOIN_HALVES : 0x40), high));
}

static struct word_refs convert_float(struct translator *t, const struct data_type *to,
                                      const struct data_type *from) {
    static const char *const to_whole[] = {"rni", "rzi", "rmi", "rpi", NULL};
    struct node node = {.op = {.code = OP_CONVERT, .type = to->type, .from = from->type}};
    take_float_modifiers(t, &node.op);
    const int whole = take_any_of(t, to_whole);
    if (whole != NO_CHOICE)
        node.op.rounding = (uint8_t)whole;
    if (to->type >= TYPE_E4M3 || from->type >= TYPE_E4M3)
        return convert_byte_pair(t, node.op, from);
    node.a = read_source(t, 1, from);
    if (to->type == TYPE_F16X2 || to->type == TYPE_BF16X2) {
        if (from->type != TYPE_F32)
            refuse_statement(t, "is unsupported for this type");
        node.b = node.a; // the high half comes first
        node.a = read_source(t, 2, from);
    } else if (to == from && whole != NO_CHOICE) {
        node.op.code = OP_ROUND;
    } else if (to == from) { // only flushes or saturates, as adding -0 does
        node.op.code = node.op.flags ? OP_ADD : OP_MOVE;
        if (node.op.flags)
            node.b = ir_literals(t->ir, UINT64_C(1) << (to->bits - 1), type_words(to));
    }
    return ir_add(t->ir, node)->d;
}

// cvt.pack: saturates two words and shifts them into a third.
static void translate_pack(struct translator *t) {
    struct ir *ir = t->ir;
    take_modifier(t, "sat");
    static const char *const narrowest[] = {"u2", "s2", NULL};
    static const struct data_type two_bits[] = {{"u2", TYPE_U4, 2}, {"s2", TYPE_S4, 2}};
    const int choice = take_any_of(t, narrowest);
    const struct data_type *to = choice == NO_CHOICE ? take_data_type(t) : &two_bits[choice];
    take_data_type(t);
    if (to->bits > 16 || to->bits == 1 || type_is_float(to->type))
        refuse_statement(t, "is unsupported for this type");
    ref packed = take_modifier(t, "b32") ? read_word(t, 3) : REF_ZERO;
    const uint32_t lowest = type_is_signed(to->type) ? -(1U << (to->bits - 1)) : 0;
    const uint32_t mask = (1U << to->bits) - 1;
    for (size_t i = 1; i <= 2; i++) {
        ref part = ir_with_literal(ir, OP_MAXIMUM, TYPE_S32, read_word(t, i), lowest);
        part = ir_with_literal(ir, OP_MINIMUM, TYPE_S32, part, lowest + mask);
        packed = ir_word(ir, OP_OR, TYPE_U32, ir_with_literal(ir, OP_AND, TYPE_U32, part, mask),
                         ir_with_literal(ir, OP_SHIFT_LEFT, TYPE_U32, packed, to->bits), 0);
    }
    write_word(t, packed);
}

static void translate_convert(struct translator *t) {
    if (take_modifier(t, "pack")) {
        translate_pack(t);
        return;
    }
    const struct data_type *to = take_data_type(t);
    const struct data_type *from = take_data_type(t);
    if (to->bits < 8 || from->bits < 8 || to->bits > 64 || from->bits > 64)
        refuse_statement(t, "is unsupported for this type");
    const bool has_float = type_is_float(to->type) || type_is_float(from->type);
    write_result(t, to, has_float ? convert_float(t, to, from) : convert_integer(t, to, from));
}

// Where the space's generic addresses start. Kernel parameters are constants.
static uint64_t take_window(struct translator *t) {
    if (take_modifier(t, "param") || take_modifier(t, "param::entry"))
        return window_of(t, SPACE_CONSTANT);
    const enum space space = take_space(t);
    if (space == SPACE_GENERIC)
        refuse_statement(t, "is unsupported");
    return window_of(t, space);
}

static void translate_convert_address(struct translator *t) {
    const bool leaves_window = take_modifier(t, "to");
    const uint64_t window =
        t->has_generic_constants && take_modifier(t, "const") ? 0 : take_window(t);
    const struct data_type *type = take_data_type(t);
    if (type->bits != (has_short_addresses(t) ? 32 : 64))
        refuse_statement(t, "does not match the file's .address_size");
    struct word_refs address = read_source(t, 1, type);
    if (has_short_addresses(t))
        address.word[0] = ir_with_literal(t->ir, leaves_window ? OP_SUBTRACT : OP_ADD, TYPE_U32,
                                          address.word[0], (uint32_t)window);
    else if (window)
        address.word[1] =
            leaves_window ? REF_ZERO : ir_literal(t->ir, (uint32_t)(window >> WORD_BITS));
    write_result(t, type, address);
}

// A window is known by the bits above its offsets. Buffers lie above the windows, or with 32-bit
// addresses below them.
static void translate_is_in_space(struct translator *t) {
    struct ir *ir = t->ir;
    const bool is_short = has_short_addresses(t);
    const unsigned shift = WORD_BITS - (is_short ? LOW_WINDOW_SHIFT : 0);
    const bool is_any_block = text_contains(t->statement->opcode, "::cluster");
    const uint64_t window = take_window(t);
    const struct word_refs address = read_source(t, 1, type_called("u64"));
    const ref top = is_short ? ir_with_literal(ir, OP_SHIFT_RIGHT, TYPE_U32, address.word[0], shift)
                             : address.word[1];
    const uint64_t bound = window ? window : window_of(t, is_short ? SPACE_CONSTANT : SPACE_LOCAL);
    const unsigned comparison = window ? COMPARE_EQUAL : is_short ? COMPARE_LESS : COMPARE_GREATER;
    ref is_inside =
        ir_compare(ir, comparison, TYPE_U32, WORDS(top), ir_literals(ir, bound >> shift, 1));
    if (window == SHARED_WINDOW && t->module->uses_ranks && !is_any_block)
        is_inside = ir_predicate_logic(ir, TABLE_A & TABLE_B, is_inside,
                                       ir_compare(ir, COMPARE_EQUAL, TYPE_U32,
                                                  WORDS(rank_in_address(ir, address.word[0])),
                                                  WORDS(ir_special(ir, SPECIAL_CLUSTER_RANK))));
    write_predicate(t, operand_at(t, 0), is_inside);
}

const struct ptx_opcode conversion_opcodes[] = {
    {"mov", translate_move, 0, 0},
    {"cvt", translate_convert, 0, 0},
    {"cvta", translate_convert_address, 0, 0},
    {"isspacep", translate_is_in_space, 0, 0},
    {0},
};
