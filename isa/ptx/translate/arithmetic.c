// Integer and floating-point arithmetic.
#include "isa/ptx/translate/translate.h"

#define DOUBLE_ONE UINT64_C(0x3ff0000000000000)
#define SIGN_BIT UINT32_C(0x80000000)

static bool has_rounding(const struct translator *t) {
    for (size_t i = 0; i < t->modifier_count; i++)
        if (t->modifiers[i].length == 2 && t->modifiers[i].at[0] == 'r')
            return true;
    return false;
}

// An instruction that is one operation on sources of its own type.
static struct node plain_node(struct translator *t, const struct data_type *type) {
    struct node node = {.op = {.code = t->opcode->code, .type = (uint8_t)working_type(type)},
                        .may_contract = !has_rounding(t)};
    take_float_modifiers(t, &node.op);
    if (node.op.type >= TYPE_F16 && node.op.rounding != ROUND_NEAREST)
        refuse_statement(t, "is unsupported: 16-bit floats round only to nearest");
    const struct op_widths widths = op_widths(&node.op);
    const size_t count = 2U + (widths.b > 0) + (widths.c > 0);
    const bool sees_high_bits = node.op.code >= OP_DIVIDE && node.op.code != OP_NEGATE;
    require_operands(t, count, count);
    struct word_refs *sources[] = {&node.a, &node.b, &node.c};
    for (size_t i = 1; i < count; i++)
        *sources[i - 1] = sees_high_bits ? read_extended(t, i, type) : read_source(t, i, type);
    return node;
}

// .xorsign.abs chooses between magnitudes, and multiplies the signs.
static struct word_refs signed_extreme(struct translator *t, const struct data_type *type) {
    struct ir *ir = t->ir;
    struct node node = plain_node(t, type);
    const uint32_t signs = type->type == TYPE_F32 ? SIGN_BIT : SIGN_BIT | SIGN_BIT >> 16;
    const ref product = ir_word(ir, OP_XOR, TYPE_U32, node.a.word[0], node.b.word[0], 0);
    node.a = ir_binary(ir, OP_ABSOLUTE, type->type, node.a, WORDS(0));
    node.b = ir_binary(ir, OP_ABSOLUTE, type->type, node.b, WORDS(0));
    const ref size = ir_add(ir, node)->d.word[0];
    return WORDS(ir_word(ir, OP_OR, TYPE_U32, size,
                         ir_with_literal(ir, OP_AND, TYPE_U32, product, signs), 0));
}

static void translate_plain(struct translator *t) {
    if (translate_packed_pair(t))
        return;
    const struct data_type *type = take_arithmetic_type(t);
    const bool clamps_at_zero = type->type == TYPE_S32 && take_modifier(t, "relu");
    const bool is_extreme = t->opcode->code == OP_MINIMUM || t->opcode->code == OP_MAXIMUM;
    if (is_extreme && type->type == TYPE_F32 && t->statement->operand_count == 4)
        require_sm(t, t->statement->text, SM_BLACKWELL);
    take_modifier(t, "oob"); // only TMA makes the NaN that it looks for
    struct word_refs result = is_extreme && take_modifier(t, "xorsign") && take_modifier(t, "abs")
                                  ? signed_extreme(t, type)
                                  : ir_add(t->ir, plain_node(t, type))->d;
    if (clamps_at_zero)
        result = ir_binary(t->ir, OP_MAXIMUM, TYPE_S32, result, WORDS(REF_ZERO));
    write_result(t, type, result);
}

// ---- Integers. The carry is the hardware's: a subtraction adds the complement.

static struct word_refs add_with_carry(struct translator *t, struct word_refs a, struct word_refs b,
                                       bool subtracts, bool takes_carry) {
    struct ir *ir = t->ir;
    ref carry = takes_carry ? t->carry : subtracts ? REF_TRUE : REF_FALSE;
    struct word_refs sum = {0};
    for (unsigned i = 0; i < word_count(a); i++) {
        const ref addend =
            subtracts ? ir_with_literal(ir, OP_XOR, TYPE_U32, b.word[i], UINT32_MAX) : b.word[i];
        const struct node *node = ir_add(
            ir, (struct node){
                    .op = {.code = OP_ADD_CARRY}, .a = {{a.word[i]}}, .b = {{addend}}, .p = carry});
        sum.word[i] = node->d.word[0];
        carry = node->q;
    }
    if (take_modifier(t, "cc"))
        ir_copy(ir, t->carry, carry);
    return sum;
}

static bool uses_carry(const struct translator *t) {
    return t->opcode->mode || text_contains(t->statement->opcode, ".cc");
}

static void translate_add(struct translator *t) {
    if (!uses_carry(t)) {
        translate_plain(t);
        return;
    }
    const struct data_type *type = take_arithmetic_type(t);
    const struct word_refs a = read_source(t, 1, type);
    const struct word_refs b = read_source(t, 2, type);
    write_result(t, type, add_with_carry(t, a, b, t->opcode->code == OP_SUBTRACT, t->opcode->mode));
}

enum product_part { PRODUCT_LOW, PRODUCT_HIGH, PRODUCT_WIDE };
static const char *const product_parts[] = {"lo", "hi", "wide", NULL};

static struct word_refs multiply_wide(struct ir *ir, enum type type, struct word_refs a,
                                      struct word_refs b) {
    const struct op op = {.code = OP_MULTIPLY_WIDE, .type = (uint8_t)type};
    return ir_add(ir, (struct node){.op = op, .a = a, .b = b, .c = {{REF_ZERO, REF_ZERO}}})->d;
}

static struct word_refs integer_product(struct translator *t, const struct data_type *type,
                                        enum product_part part) {
    struct ir *ir = t->ir;
    const enum type working = working_type(type);
    const struct word_refs a =
        part == PRODUCT_LOW ? read_source(t, 1, type) : read_extended(t, 1, type);
    const struct word_refs b =
        part == PRODUCT_LOW ? read_source(t, 2, type) : read_extended(t, 2, type);
    if (part == PRODUCT_HIGH && type->bits >= WORD_BITS)
        return ir_binary(ir, OP_MULTIPLY_HIGH, working, a, b);
    if (part == PRODUCT_WIDE && type->bits == WORD_BITS)
        return multiply_wide(ir, working, a, b);
    const struct word_refs product = ir_binary(ir, OP_MULTIPLY, working, a, b);
    if (part != PRODUCT_HIGH)
        return product;
    return WORDS(ir_with_literal(ir, OP_SHIFT_RIGHT, working, product.word[0], type->bits));
}

static void finish_product(struct translator *t, const struct data_type *type,
                           struct word_refs product) {
    const bool adds = t->opcode->code == OP_MULTIPLY_ADD;
    require_operands(t, 3U + adds, 3U + adds);
    if (adds && uses_carry(t)) {
        product = add_with_carry(t, product, read_source(t, 3, type), false, t->opcode->mode);
    } else if (adds) {
        const struct op op = {.code = OP_ADD,
                              .type = (uint8_t)working_type(type),
                              .flags = take_modifier(t, "sat") ? FLAG_SATURATE : 0};
        product =
            ir_add(t->ir, (struct node){.op = op, .a = product, .b = read_source(t, 3, type)})->d;
    }
    write_result(t, type, product);
}

static void translate_multiply(struct translator *t) {
    const int part = take_any_of(t, product_parts);
    if (part == NO_CHOICE) {
        translate_plain(t);
        return;
    }
    const struct data_type *type = take_arithmetic_type(t);
    if (type_is_float(type->type) || (part == PRODUCT_WIDE && type->bits > WORD_BITS))
        refuse_statement(t, "is unsupported for this type");
    const struct word_refs product = integer_product(t, type, (enum product_part)part);
    if (part == PRODUCT_WIDE)
        type = type_called(type->bits == WORD_BITS ? "b64" : "b32");
    finish_product(t, type, product);
}

static void translate_multiply_24(struct translator *t) {
    struct ir *ir = t->ir;
    const bool is_high = require_any_of(t, product_parts) == PRODUCT_HIGH;
    const bool is_signed = type_is_signed(take_data_type(t)->type);
    const struct data_type field = {"", is_signed ? TYPE_S32 : TYPE_U32, 24};
    const struct word_refs a = read_extended(t, 1, &field);
    const struct word_refs b = read_extended(t, 2, &field);
    struct word_refs product = is_high ? multiply_wide(ir, field.type, a, b)
                                       : ir_binary(ir, OP_MULTIPLY, field.type, a, b);
    if (is_high)
        product = WORDS(ir_word(ir, OP_FUNNEL_RIGHT, TYPE_U32, product.word[0], ir_literal(ir, 16),
                                product.word[1]));
    finish_product(t, type_called(is_signed ? "s32" : "u32"), product);
}

static void translate_absolute_difference(struct translator *t) {
    struct ir *ir = t->ir;
    const struct data_type *type = take_arithmetic_type(t);
    const enum type working = working_type(type);
    const struct word_refs a = read_extended(t, 1, type);
    const struct word_refs b = read_extended(t, 2, type);
    const struct word_refs greater = ir_binary(ir, OP_MAXIMUM, working, a, b);
    const struct word_refs lesser = ir_binary(ir, OP_MINIMUM, working, a, b);
    const struct word_refs difference = ir_binary(ir, OP_SUBTRACT, working, greater, lesser);
    write_result(t, type, ir_binary(ir, OP_ADD, working, difference, read_source(t, 3, type)));
}

static void translate_dot(struct translator *t) {
    const bool takes_shorts = t->opcode->mode;
    const bool is_high = takes_shorts && require_any_of(t, product_parts) == PRODUCT_HIGH;
    const bool is_a_signed = type_is_signed(take_data_type(t)->type);
    const bool is_b_signed = type_is_signed(take_data_type(t)->type);
    const struct op op = {.code = OP_DOT,
                          .type = (uint8_t)((takes_shorts ? TYPE_U16 : TYPE_U8) + is_a_signed),
                          .from = is_b_signed ? TYPE_S8 : TYPE_U8,
                          .flags = is_high ? FLAG_HIGH : 0};
    const struct node node = {
        .op = op, .a = {{read_word(t, 1)}}, .b = {{read_word(t, 2)}}, .c = {{read_word(t, 3)}}};
    write_word(t, ir_add(t->ir, node)->d.word[0]);
}

// ---- Division and the special functions. A mnemonic names the steps that select.c charges.

static bool take_approximation(struct translator *t, const struct data_type *type) {
    const bool is_implied =
        t->module->isa_version < ISA_EXPLICIT && type->type == TYPE_F32 && !has_rounding(t);
    return take_modifier(t, "approx") || is_implied;
}

static void translate_divide(struct translator *t) {
    const bool is_full = take_modifier(t, "full");
    const struct data_type *type = take_arithmetic_type(t);
    const bool is_approximate = take_approximation(t, type);
    struct node node = plain_node(t, type);
    node.op.mode = is_approximate && !is_full ? DIVISION_APPROXIMATE : DIVISION_EXACT;
    if (is_approximate || is_full)
        node.mnemonic = is_full                      ? "FDIV.FULL"
                        : node.op.flags & FLAG_FLUSH ? "FDIV.FAST"
                                                     : "FDIV.APPROX";
    write_result(t, type, ir_add(t->ir, node)->d);
}

static struct word_refs exact_function(struct ir *ir, struct op op, struct word_refs a) {
    const enum function function = op.mode;
    const struct word_refs one =
        op.type == TYPE_F64 ? ir_literals(ir, DOUBLE_ONE, 2) : ir_literals(ir, ONE_F32, 1);
    op.mode = 0;
    op.code = OP_SQUARE_ROOT;
    if (function == FUNCTION_ROOT)
        return ir_add(ir, (struct node){.op = op, .a = a})->d;
    if (function == FUNCTION_RECIPROCAL_ROOT)
        a = ir_add(ir, (struct node){.op = op, .a = a, .mnemonic = "DRSQRT"})->d;
    op.code = OP_DIVIDE;
    const char *mnemonic = function == FUNCTION_RECIPROCAL_ROOT ? "DFMA"
                           : op.type == TYPE_F64                ? "DRCP"
                                                                : "FRCP";
    return ir_add(ir, (struct node){.op = op, .a = one, .b = a, .mnemonic = mnemonic})->d;
}

static struct word_refs approximate_function(struct ir *ir, struct op op, struct word_refs a) {
    struct node node = {.op = op, .a = a};
    if (op.type == TYPE_F64) {
        node.op.type = TYPE_F32;
        node.op.mode =
            op.mode == FUNCTION_RECIPROCAL ? FUNCTION_RECIPROCAL_64H : FUNCTION_RECIPROCAL_ROOT_64H;
        node.a = WORDS(a.word[1]);
        return WORDS(REF_ZERO, ir_add(ir, node)->d.word[0]);
    }
    if (op.mode == FUNCTION_SINE || op.mode == FUNCTION_COSINE) {
        const struct op scale = {.code = OP_MULTIPLY, .type = TYPE_F32, .rounding = ROUND_ZERO};
        node.a =
            ir_add(ir,
                   (struct node){.op = scale, .a = a, .b = ir_literals(ir, TURNS_A_RADIAN_F32, 1)})
                ->d;
    } else if (op.type == TYPE_F32 && !(op.flags & FLAG_FLUSH) && op.mode != FUNCTION_TANH) {
        node.mnemonic = "MUFU.SCALED";
    }
    return ir_add(ir, node)->d;
}

static void translate_function(struct translator *t) {
    const struct data_type *type = take_arithmetic_type(t);
    const bool is_approximate = take_approximation(t, type);
    struct op op = {.code = OP_FUNCTION, .type = type->type, .mode = t->opcode->mode};
    take_float_modifiers(t, &op);
    require_operands(t, 2, 2);
    const bool is_double = type->type == TYPE_F64;
    const bool is_exact = !is_approximate || (is_double && !(op.flags & FLAG_FLUSH));
    if (!type_is_float(type->type) || ((is_exact || is_double) && op.mode > FUNCTION_ROOT) ||
        (is_exact && !is_double && type->type != TYPE_F32))
        refuse_statement(t, "is unsupported for this type");
    const struct word_refs a = read_source(t, 1, type);
    write_result(t, type,
                 is_exact ? exact_function(t->ir, op, a) : approximate_function(t->ir, op, a));
}

static void translate_copy_sign(struct translator *t) {
    const struct data_type *type = take_arithmetic_type(t);
    const unsigned top = type_words(type) - 1;
    struct word_refs result = read_source(t, 2, type);
    const struct op op = {.code = OP_LOGIC,
                          .mode = (TABLE_A & TABLE_B) | (TABLE_C & (uint8_t)~TABLE_B)};
    const struct node node = {.op = op,
                              .a = {{read_source(t, 1, type).word[top]}},
                              .b = {{ir_literal(t->ir, SIGN_BIT)}},
                              .c = {{result.word[top]}}};
    result.word[top] = ir_add(t->ir, node)->d.word[0];
    write_result(t, type, result);
}

// The mode says: takes the carry; takes 16-bit elements; the function.
const struct ptx_opcode arithmetic_opcodes[] = {
    {"add", translate_add, OP_ADD, false},
    {"sub", translate_add, OP_SUBTRACT, false},
    {"addc", translate_add, OP_ADD, true},
    {"subc", translate_add, OP_SUBTRACT, true},
    {"mul", translate_multiply, OP_MULTIPLY, false},
    {"mad", translate_multiply, OP_MULTIPLY_ADD, false},
    {"madc", translate_multiply, OP_MULTIPLY_ADD, true},
    {"mul24", translate_multiply_24, OP_MULTIPLY, false},
    {"mad24", translate_multiply_24, OP_MULTIPLY_ADD, false},
    {"fma", translate_plain, OP_MULTIPLY_ADD, 0},
    {"min", translate_plain, OP_MINIMUM, 0},
    {"max", translate_plain, OP_MAXIMUM, 0},
    {"abs", translate_plain, OP_ABSOLUTE, 0},
    {"neg", translate_plain, OP_NEGATE, 0},
    {"rem", translate_plain, OP_REMAINDER, 0},
    {"div", translate_divide, OP_DIVIDE, 0},
    {"sad", translate_absolute_difference, 0, 0},
    {"dp4a", translate_dot, 0, false},
    {"dp2a", translate_dot, 0, true},
    {"rcp", translate_function, 0, FUNCTION_RECIPROCAL},
    {"rsqrt", translate_function, 0, FUNCTION_RECIPROCAL_ROOT},
    {"sqrt", translate_function, 0, FUNCTION_ROOT},
    {"ex2", translate_function, 0, FUNCTION_EXP2},
    {"lg2", translate_function, 0, FUNCTION_LOG2},
    {"sin", translate_function, 0, FUNCTION_SINE},
    {"cos", translate_function, 0, FUNCTION_COSINE},
    {"tanh", translate_function, 0, FUNCTION_TANH},
    {"copysign", translate_copy_sign, 0, 0},
    {0},
};
