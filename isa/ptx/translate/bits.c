// Logic, shifts and bit fields.
#include "isa/ptx/translate/translate.h"

static const struct data_type *take_bit_type(struct translator *t) {
    const struct data_type *type = take_data_type(t);
    if (type->bits < 16 || type->bits > 64 || type_is_float(type->type))
        refuse_statement(t, "is unsupported for this type");
    return type;
}

static struct word_refs each_word(struct ir *ir, enum opcode code, struct word_refs a,
                                  struct word_refs b) {
    for (unsigned i = 0; i < word_count(a); i++)
        a.word[i] = ir_word(ir, code, TYPE_U32, a.word[i], b.word[i], 0);
    return a;
}

// The mode is the table for predicates; `not` is `xor` with ones.
static void translate_logic(struct translator *t) {
    const bool is_unary = t->opcode->mode == (uint8_t)~TABLE_A;
    require_operands(t, 3U - is_unary, 3U - is_unary);
    if (take_modifier(t, "pred")) {
        const ref a = read_predicate(t, operand_at(t, 1));
        const ref b = is_unary ? REF_FALSE : read_predicate(t, operand_at(t, 2));
        write_predicate(t, operand_at(t, 0), ir_predicate_logic(t->ir, t->opcode->mode, a, b));
        return;
    }
    const struct data_type *type = take_bit_type(t);
    const struct word_refs a = read_source(t, 1, type);
    const struct word_refs b =
        is_unary ? ir_literals(t->ir, UINT64_MAX, 2) : read_source(t, 2, type);
    write_result(t, type, each_word(t->ir, t->opcode->code, a, b));
}

static void translate_logical_not(struct translator *t) {
    struct ir *ir = t->ir;
    const struct data_type *type = take_bit_type(t);
    const ref is_zero = ir_compare(ir, COMPARE_EQUAL, working_type(type), read_extended(t, 1, type),
                                   ir_literals(ir, 0, type_words(type)));
    write_result(t, type, WORDS(ir_select(ir, is_zero, ir_literal(ir, 1), REF_ZERO), REF_ZERO));
}

// With .and or .or, a predicate says whether the result is not zero, combined with another.
static void translate_table(struct translator *t) {
    static const char *const joins[] = {"and", "or", NULL};
    struct ir *ir = t->ir;
    const int join = take_any_of(t, joins);
    const size_t count = join == NO_CHOICE ? 5 : 6;
    take_bit_type(t);
    require_operands(t, count, count);
    const struct op op = {.code = OP_LOGIC, .mode = (uint8_t)operand_at(t, 4)->number.bits};
    struct node node = {
        .op = op, .a = {{read_word(t, 1)}}, .b = {{read_word(t, 2)}}, .c = {{read_word(t, 3)}}};
    node.d = ir_add(ir, node)->d;
    if (join == NO_CHOICE) {
        write_word(t, node.d.word[0]);
        return;
    }
    node.q =
        ir_predicate_logic(ir, join ? TABLE_A | TABLE_B : TABLE_A & TABLE_B,
                           ir_compare(ir, COMPARE_NOT_EQUAL, TYPE_U32, node.d, WORDS(REF_ZERO)),
                           read_predicate(t, operand_at(t, 5)));
    write_word_and_predicate(t, &node);
}

static void translate_shift(struct translator *t) {
    const struct data_type *type = take_bit_type(t);
    const struct word_refs a =
        t->opcode->code == OP_SHIFT_LEFT ? read_source(t, 1, type) : read_extended(t, 1, type);
    write_result(t, type,
                 ir_binary(t->ir, t->opcode->code, working_type(type), a, WORDS(read_word(t, 2))));
}

static bool take_wrap(struct translator *t) {
    static const char *const modes[] = {"clamp", "wrap", NULL};
    return require_any_of(t, modes);
}

static void translate_funnel(struct translator *t) {
    static const char *const directions[] = {"r", "l", NULL};
    const bool is_left = require_any_of(t, directions);
    const struct op op = {.code = is_left ? OP_FUNNEL_LEFT : OP_FUNNEL_RIGHT,
                          .flags = (is_left ? FLAG_HIGH : 0) | (take_wrap(t) ? FLAG_WRAP : 0)};
    take_bit_type(t);
    const struct node node = {
        .op = op, .a = {{read_word(t, 1)}}, .b = {{read_word(t, 3)}}, .c = {{read_word(t, 2)}}};
    write_word(t, ir_add(t->ir, node)->d.word[0]);
}

static void translate_permute(struct translator *t) {
    static const char *const modes[] = {"f4e", "b4e", "rc8", "ecl", "ecr", "rc16", NULL};
    struct ir *ir = t->ir;
    take_bit_type(t);
    const int mode = take_any_of(t, modes);
    ref selector = read_word(t, 3);
    if (mode != NO_CHOICE) {
        const ref choice = ir_with_literal(ir, OP_AND, TYPE_U32, selector, 3);
        const ref bit = ir_with_literal(ir, OP_SHIFT_LEFT, TYPE_U32, choice, 4);
        selector = ir_binary(ir, OP_SHIFT_RIGHT, TYPE_U64,
                             ir_literals(ir, permute_selectors((unsigned)mode), 2), WORDS(bit))
                       .word[0];
    }
    write_word(t, ir_word(ir, OP_PERMUTE, TYPE_U32, read_word(t, 1), selector, read_word(t, 2)));
}

static void translate_count(struct translator *t) {
    struct ir *ir = t->ir;
    const struct word_refs a = read_extended(t, 1, take_bit_type(t));
    ref count = REF_ZERO;
    for (unsigned i = 0; i < word_count(a); i++)
        count = ir_word(ir, OP_ADD, TYPE_U32, count,
                        ir_word(ir, OP_COUNT_BITS, TYPE_U32, a.word[i], 0, 0), 0);
    write_word(t, count);
}

static ref leading_position(struct ir *ir, struct word_refs a, enum type type) {
    if (!a.word[1])
        return ir_word(ir, OP_FIND_LEADING, type, a.word[0], 0, 0);
    const ref sign = sign_word(ir, a.word[1], type);
    a = each_word(ir, OP_XOR, a, WORDS(sign, sign));
    const ref has_high =
        ir_compare(ir, COMPARE_NOT_EQUAL, TYPE_U32, WORDS(a.word[1]), WORDS(REF_ZERO));
    const ref word = ir_select(ir, has_high, a.word[1], a.word[0]);
    const ref base = ir_select(ir, has_high, ir_literal(ir, WORD_BITS), REF_ZERO);
    return ir_word(ir, OP_ADD, TYPE_U32, ir_word(ir, OP_FIND_LEADING, TYPE_U32, word, 0, 0), base,
                   0);
}

// The mode says: counts leading zeros.
static void translate_find(struct translator *t) {
    struct ir *ir = t->ir;
    const struct data_type *type = take_bit_type(t);
    const ref position = leading_position(ir, read_extended(t, 1, type), working_type(type));
    const ref from_top =
        ir_word(ir, OP_SUBTRACT, TYPE_U32, ir_literal(ir, type->bits - 1U), position, 0);
    if (take_modifier(t, "shiftamt")) {
        const ref is_none =
            ir_compare(ir, COMPARE_LESS, TYPE_S32, WORDS(position), WORDS(REF_ZERO));
        write_word(t, ir_select(ir, is_none, position, from_top));
    } else {
        write_word(t, t->opcode->mode ? from_top : position);
    }
}

static void translate_reverse(struct translator *t) {
    const struct data_type *type = take_bit_type(t);
    const struct word_refs a = each_word(t->ir, OP_REVERSE_BITS, read_source(t, 1, type), WORDS(0));
    write_result(t, type, a.word[1] ? WORDS(a.word[1], a.word[0]) : a);
}

static ref low_byte(struct translator *t, size_t index) {
    return ir_with_literal(t->ir, OP_AND, TYPE_U32, read_word(t, index), UINT8_MAX);
}

// Ones in the low `length` bits.
static struct word_refs low_mask(struct ir *ir, ref length, unsigned count) {
    const struct word_refs ones = ir_literals(ir, UINT64_MAX, count);
    const enum type type = count == 2 ? TYPE_U64 : TYPE_U32;
    return each_word(ir, OP_XOR, ir_binary(ir, OP_SHIFT_LEFT, type, ones, WORDS(length)), ones);
}

static void translate_extract(struct translator *t) {
    struct ir *ir = t->ir;
    const struct data_type *type = take_bit_type(t);
    struct word_refs a = read_source(t, 1, type);
    if (type->bits <= WORD_BITS) {
        write_word(t, ir_word(ir, OP_EXTRACT, working_type(type), a.word[0], read_word(t, 2),
                              read_word(t, 3)));
        return;
    }
    const ref length = low_byte(t, 3);
    const ref kept = ir_with_literal(ir, OP_MINIMUM, TYPE_U32, length, type->bits);
    const struct word_refs spare =
        WORDS(ir_word(ir, OP_SUBTRACT, TYPE_U32, ir_literal(ir, type->bits), kept, 0));
    a = ir_binary(ir, OP_SHIFT_RIGHT, type->type, a, WORDS(low_byte(t, 2)));
    a = ir_binary(ir, OP_SHIFT_LEFT, type->type, a, spare);
    write_result(t, type, ir_binary(ir, OP_SHIFT_RIGHT, type->type, a, spare));
}

static void translate_insert(struct translator *t) {
    struct ir *ir = t->ir;
    const struct data_type *type = take_bit_type(t);
    const struct word_refs field = read_source(t, 1, type);
    const struct word_refs base = read_source(t, 2, type);
    const ref position = low_byte(t, 3);
    const ref length = low_byte(t, 4);
    if (type->bits <= WORD_BITS) {
        const ref shifted_length = ir_with_literal(ir, OP_SHIFT_LEFT, TYPE_U32, length, 8);
        const ref place = ir_word(ir, OP_ADD, TYPE_U32, shifted_length, position, 0);
        write_word(t, ir_word(ir, OP_INSERT, TYPE_U32, field.word[0], place, base.word[0]));
        return;
    }
    const struct word_refs mask =
        ir_binary(ir, OP_SHIFT_LEFT, TYPE_U64, low_mask(ir, length, 2), WORDS(position));
    const struct word_refs moved = ir_binary(ir, OP_SHIFT_LEFT, TYPE_U64, field, WORDS(position));
    const struct word_refs changes =
        each_word(ir, OP_AND, each_word(ir, OP_XOR, moved, base), mask);
    write_result(t, type, each_word(ir, OP_XOR, base, changes));
}

static ref bit_count(struct translator *t, size_t index, bool wraps) {
    return ir_with_literal(t->ir, wraps ? OP_AND : OP_MINIMUM, TYPE_U32, read_word(t, index),
                           wraps ? WORD_BITS - 1 : WORD_BITS);
}

static void translate_extend(struct translator *t) {
    const ref length = bit_count(t, 2, take_wrap(t));
    const enum type type = working_type(take_bit_type(t));
    write_word(t, ir_word(t->ir, OP_EXTRACT, type_is_signed(type) ? TYPE_S32 : TYPE_U32,
                          read_word(t, 1), REF_ZERO, length));
}

static void translate_mask(struct translator *t) {
    const bool wraps = take_wrap(t);
    take_bit_type(t);
    const struct word_refs mask = low_mask(t->ir, bit_count(t, 2, wraps), 1);
    write_word(t, ir_word(t->ir, OP_SHIFT_LEFT, TYPE_U32, mask.word[0], bit_count(t, 1, wraps), 0));
}

// fns: the position of the nth set bit from a base, upwards or downwards. A binary search over the
// bits that remain, on the reversed word when going down.
static void translate_find_nth(struct translator *t) {
    struct ir *ir = t->ir;
    take_bit_type(t);
    const ref offset = read_word(t, 3);
    const ref goes_down = ir_compare(ir, COMPARE_LESS, TYPE_S32, WORDS(offset), WORDS(REF_ZERO));
    const ref stays = ir_compare(ir, COMPARE_EQUAL, TYPE_U32, WORDS(offset), WORDS(REF_ZERO));
    const ref flip = ir_select(ir, goes_down, ir_literal(ir, WORD_BITS - 1), REF_ZERO);
    const ref base = ir_word(ir, OP_XOR, TYPE_U32, read_word(t, 2), flip, 0);
    const ref reach = ir_select(ir, stays, ir_literal(ir, 1), ir_literal(ir, UINT32_MAX));
    const ref size = ir_word(ir, OP_ABSOLUTE, TYPE_S32, offset, 0, 0);
    const struct word_refs wanted = WORDS(ir_with_literal(ir, OP_MAXIMUM, TYPE_U32, size, 1));
    ref bits = read_word(t, 1);
    bits = ir_select(ir, goes_down, ir_word(ir, OP_REVERSE_BITS, TYPE_U32, bits, 0, 0), bits);
    bits = ir_word(ir, OP_AND, TYPE_U32, bits, ir_word(ir, OP_SHIFT_LEFT, TYPE_U32, reach, base, 0),
                   0);
    ref position = REF_ZERO;
    for (uint32_t step = WORD_BITS / 2; step > 0; step /= 2) {
        const ref further = ir_with_literal(ir, OP_ADD, TYPE_U32, position, step);
        const ref below = ir_word(ir, OP_AND, TYPE_U32, bits, low_mask(ir, further, 1).word[0], 0);
        const ref count = ir_word(ir, OP_COUNT_BITS, TYPE_U32, below, 0, 0);
        position = ir_select(ir, ir_compare(ir, COMPARE_LESS, TYPE_U32, WORDS(count), wanted),
                             further, position);
    }
    const ref total = ir_word(ir, OP_COUNT_BITS, TYPE_U32, bits, 0, 0);
    write_word(t, ir_select(ir, ir_compare(ir, COMPARE_LESS, TYPE_U32, WORDS(total), wanted),
                            ir_literal(ir, UINT32_MAX),
                            ir_word(ir, OP_XOR, TYPE_U32, position, flip, 0)));
}

const struct ptx_opcode bit_opcodes[] = {
    {"and", translate_logic, OP_AND, TABLE_A &TABLE_B},
    {"or", translate_logic, OP_OR, TABLE_A | TABLE_B},
    {"xor", translate_logic, OP_XOR, TABLE_A ^ TABLE_B},
    {"not", translate_logic, OP_XOR, (uint8_t)~TABLE_A},
    {"cnot", translate_logical_not, 0, 0},
    {"lop3", translate_table, 0, 0},
    {"shl", translate_shift, OP_SHIFT_LEFT, 0},
    {"shr", translate_shift, OP_SHIFT_RIGHT, 0},
    {"shf", translate_funnel, 0, 0},
    {"prmt", translate_permute, 0, 0},
    {"popc", translate_count, 0, 0},
    {"clz", translate_find, 0, true},
    {"bfind", translate_find, 0, false},
    {"fns", translate_find_nth, 0, 0},
    {"brev", translate_reverse, 0, 0},
    {"bfe", translate_extract, 0, 0},
    {"bfi", translate_insert, 0, 0},
    {"szext", translate_extend, 0, 0},
    {"bmsk", translate_mask, 0, 0},
    {0},
};
