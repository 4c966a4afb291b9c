// Comparisons, and choices between two values.
#include "isa/ptx/translate/translate.h"

static void translate_test(struct translator *t) {
    static const char *const tests[] = {"finite", "infinite",  "number", "notanumber",
                                        "normal", "subnormal", NULL};
    static const uint8_t against_infinity[] = {COMPARE_LESS,      COMPARE_EQUAL, COMPARE_ORDERED,
                                               COMPARE_UNORDERED, COMPARE_LESS,  COMPARE_LESS};
    enum { NORMAL = 4, SUBNORMAL };
    struct ir *ir = t->ir;
    const unsigned test = require_any_of(t, tests);
    const struct data_type *type = take_arithmetic_type(t);
    const unsigned count = type_words(type);
    const struct word_refs size =
        ir_binary(ir, OP_ABSOLUTE, type->type, read_source(t, 1, type), WORDS(0));
    const uint64_t infinity = count == 2 ? UINT64_C(0x7ff) << 52 : UINT64_C(0xff) << 23;
    ref holds =
        ir_compare(ir, against_infinity[test], type->type, size, ir_literals(ir, infinity, count));
    if (test >= NORMAL) { // zero counts as normal
        const struct word_refs smallest = ir_literals(ir, infinity & -infinity, count);
        const ref is_small = ir_compare(ir, COMPARE_LESS, type->type, size, smallest);
        const ref is_positive =
            ir_compare(ir, COMPARE_GREATER, type->type, size, ir_literals(ir, 0, count));
        const ref is_subnormal = ir_predicate_logic(ir, TABLE_A & TABLE_B, is_small, is_positive);
        holds = test == SUBNORMAL
                    ? is_subnormal
                    : ir_predicate_logic(ir, TABLE_A & TABLE_B, holds, is_subnormal ^ REF_NEGATE);
    }
    write_predicate(t, operand_at(t, 0), holds);
}

// The two outcomes of setp: the comparison and its negation, or one for each packed half.
static struct word_refs compare_sources(struct translator *t, const struct data_type *type) {
    // In the order of enum comparison, from 1.
    static const char *const names[] = {"lt",  "eq",  "le",  "gt",  "ne",  "ge",  "num",
                                        "nan", "ltu", "equ", "leu", "gtu", "neu", "geu",
                                        "lo",  "ls",  "hi",  "hs",  NULL};
    static const uint8_t unsigned_forms[] = {COMPARE_LESS, COMPARE_LESS_EQUAL, COMPARE_GREATER,
                                             COMPARE_GREATER_EQUAL};
    static const char *const joins[] = {"and", "or", "xor", NULL};
    static const uint8_t tables[] = {TABLE_A & TABLE_B, TABLE_A | TABLE_B, TABLE_A ^ TABLE_B};
    enum { FIRST_UNSIGNED_FORM = 14 };
    struct ir *ir = t->ir;
    require_arithmetic_type(t, type);
    const unsigned choice = require_any_of(t, names);
    const bool is_packed = type->type == TYPE_F16X2 || type->type == TYPE_BF16X2;
    struct node node = {.op = {.code = OP_COMPARE, .type = (uint8_t)working_type(type)},
                        .a = read_extended(t, 1, type),
                        .b = read_extended(t, 2, type)};
    node.op.mode = choice < FIRST_UNSIGNED_FORM ? (uint8_t)(choice + 1)
                                                : unsigned_forms[choice - FIRST_UNSIGNED_FORM];
    if (is_packed)
        node.op.type = type->type == TYPE_F16X2 ? TYPE_F16 : TYPE_BF16;
    take_float_modifiers(t, &node.op);
    const ref first = ir_add(ir, node)->q;
    struct word_refs outcomes = WORDS(first, first ^ REF_NEGATE);
    if (is_packed) {
        node.a.word[0] = ir_with_literal(ir, OP_SHIFT_RIGHT, TYPE_U32, node.a.word[0], 16);
        node.b.word[0] = ir_with_literal(ir, OP_SHIFT_RIGHT, TYPE_U32, node.b.word[0], 16);
        outcomes.word[1] = ir_add(ir, node)->q;
    }
    const int join = take_any_of(t, joins);
    for (unsigned i = 0; join != NO_CHOICE && i < 2; i++)
        outcomes.word[i] = ir_predicate_logic(ir, tables[join], outcomes.word[i],
                                              read_predicate(t, operand_at(t, 3)));
    return outcomes;
}

static void translate_set_predicate(struct translator *t) {
    const struct word_refs outcomes = compare_sources(t, take_data_type(t));
    const struct ptx_operand *result = operand_at(t, 0);
    write_predicate(t, result->kind == PTX_PAIR ? &result->items[0] : result, outcomes.word[0]);
    if (result->kind == PTX_PAIR)
        write_predicate(t, &result->items[1], outcomes.word[1]);
}

static void translate_set(struct translator *t) {
    static const uint32_t ones[TYPES] = {[TYPE_F32] = ONE_F32,
                                         [TYPE_F16] = ONE_F16,
                                         [TYPE_BF16] = ONE_BF16,
                                         [TYPE_F16X2] = ONE_F16 << 16 | ONE_F16,
                                         [TYPE_BF16X2] = ONE_BF16 << 16 | ONE_BF16};
    struct ir *ir = t->ir;
    const struct data_type *result = take_data_type(t);
    const struct data_type *type = take_data_type(t);
    const struct word_refs outcomes = compare_sources(t, type);
    const uint32_t truth = ones[result->type] ? ones[result->type] : UINT32_MAX;
    const bool is_packed = type->type == TYPE_F16X2 || type->type == TYPE_BF16X2;
    const uint32_t first_mask = is_packed ? UINT16_MAX : UINT32_MAX;
    const ref low = ir_select(ir, outcomes.word[0], ir_literal(ir, truth & first_mask), REF_ZERO);
    const ref high = ir_select(ir, outcomes.word[1], ir_literal(ir, truth & ~first_mask), REF_ZERO);
    require_arithmetic_type(t, result);
    write_result(t, result, WORDS(ir_word(ir, OP_OR, TYPE_U32, low, high, 0)));
}

static void translate_select(struct translator *t) {
    struct ir *ir = t->ir;
    const struct data_type *type = take_data_type(t);
    ref condition = 0;
    if (t->opcode->mode) {
        const struct data_type *tested = take_arithmetic_type(t);
        struct node node = {.op = {.code = OP_COMPARE,
                                   .type = (uint8_t)working_type(tested),
                                   .mode = COMPARE_GREATER_EQUAL},
                            .a = read_extended(t, 3, tested),
                            .b = ir_literals(ir, 0, type_words(tested))};
        take_float_modifiers(t, &node.op);
        condition = ir_add(ir, node)->q;
    } else {
        condition = read_predicate(t, operand_at(t, 3));
    }
    if (type->bits < 16)
        refuse_statement(t, "is unsupported for this type");
    struct word_refs result = read_source(t, 1, type);
    const struct word_refs other = read_source(t, 2, type);
    for (unsigned i = 0; i < type_words(type); i++)
        result.word[i] = ir_select(ir, condition, result.word[i], other.word[i]);
    write_result(t, type, result);
}

// The mode says: selects by a number's sign.
const struct ptx_opcode comparison_opcodes[] = {
    {"testp", translate_test, 0, 0},     {"setp", translate_set_predicate, 0, 0},
    {"set", translate_set, 0, 0},        {"selp", translate_select, 0, false},
    {"slct", translate_select, 0, true}, {0},
};
