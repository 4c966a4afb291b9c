// Condition codes, and the instructions that compare. Every code is computed wherever .CC asks; the
// ones that nothing reads cost nothing to run.
#include "isa/sass/prevolta/prevolta.h"

struct result take_coded_result(struct decoder *decoder) {
    struct result result = {.sets_codes = take_word(&peek_field(decoder, 0)->suffixes, "CC")};
    result.value = take_result(decoder);
    if (result.value == SLOT_ZERO)
        result.value = builder_temporary(decoder->builder, 1);
    return result;
}

static void set_code(struct decoder *decoder, slot code, unsigned table, slot a, slot b) {
    struct op logic = {.code = OP_PREDICATE_LOGIC, .mode = (uint8_t)table, .q = code};
    logic.a = a;
    logic.b = b;
    emit(decoder, logic);
}

static slot is_negative(struct decoder *decoder, slot value) {
    return emit_compare(decoder, TYPE_S32, value, COMPARE_LESS, SLOT_ZERO);
}

// A word that extends a wider value is zero only if the words below it were.
static void set_zero_and_sign(struct decoder *decoder, slot value, bool is_extended) {
    slot is_zero = emit_compare(decoder, TYPE_U32, value, COMPARE_EQUAL, SLOT_ZERO);
    set_code(decoder, CC_ZERO, TABLE_A & TABLE_B, is_zero, is_extended ? CC_ZERO : SLOT_TRUE);
    emit_set(decoder, CC_SIGN, is_negative(decoder, value));
    emit_set(decoder, CC_SECOND_CARRY, SLOT_FALSE);
}

void finish_coded_result(struct decoder *decoder, struct result result) {
    if (!result.sets_codes)
        return;
    set_zero_and_sign(decoder, result.value, take_modifier(decoder, "X"));
    emit_set(decoder, CC_CARRY, SLOT_FALSE);
    emit_set(decoder, CC_OVERFLOW, SLOT_FALSE);
}

struct addend take_addend(struct decoder *decoder) {
    const bool is_negated = take_sign(&peek_field(decoder, 0)->is_negated);
    return (struct addend){take_source(decoder, TYPE_S32), is_negated};
}

static void emit_plain_sum(struct decoder *decoder, slot result, struct addend a, struct addend b) {
    struct op sum = {.code = a.is_negated || b.is_negated ? OP_SUBTRACT : OP_ADD, .d = result};
    sum.type = TYPE_S32;
    sum.flags = take_modifier(decoder, "SAT") ? FLAG_SATURATE : 0;
    sum.a = a.is_negated ? b.value : a.value;
    sum.b = a.is_negated ? a.value : b.value;
    emit(decoder, sum);
}

// The adder negates by inverting, and the missing one comes in as the carry.
void emit_sum(struct decoder *decoder, struct result result, struct addend a, struct addend b) {
    if (a.is_negated && b.is_negated)
        decoder_fail(decoder, "%s cannot negate both addends", decoder->statement.mnemonic);
    const bool is_extended = take_modifier(decoder, "X");
    const bool adds_one = take_modifier(decoder, "PO");
    if (!is_extended && !adds_one && !result.sets_codes) {
        emit_plain_sum(decoder, result.value, a, b);
        return;
    }
    struct op sum = {.code = OP_ADD_CARRY};
    sum.a = a.is_negated ? emit_inverted(decoder, a.value) : a.value;
    sum.b = b.is_negated ? emit_inverted(decoder, b.value) : b.value;
    const bool carries_one = adds_one || a.is_negated || b.is_negated;
    sum.p = is_extended ? CC_CARRY : carries_one ? SLOT_TRUE : SLOT_FALSE;
    if (result.sets_codes) {
        // Before the result can overwrite an addend.
        struct op unlike = {.code = OP_LOGIC, .mode = (TABLE_A ^ TABLE_C) & (TABLE_B ^ TABLE_C)};
        unlike.a = sum.a;
        unlike.b = sum.b;
        unlike.c = emit_value(decoder, sum);
        emit_set(decoder, CC_OVERFLOW, is_negative(decoder, emit_value(decoder, unlike)));
        sum.q = CC_CARRY;
    }
    sum.d = result.value;
    emit(decoder, sum);
    if (result.sets_codes)
        set_zero_and_sign(decoder, result.value, is_extended);
}

// ---- Testing the codes

enum { SIGN = TABLE_A, ZERO = TABLE_B, OVERFLOW = TABLE_C, CARRY = TABLE_C, ALL = 0xff };
#define NOT(table) (ALL ^ (table))

// Sign and zero together mean "not a number".
static const struct {
    const char *name;
    uint8_t table;
    bool reads_carry;
} code_tests[] = {
    {"F", 0, false},
    {"LT", (SIGN & NOT(ZERO)) ^ OVERFLOW, false},
    {"EQ", NOT(SIGN) & ZERO, false},
    {"LE", SIGN ^ (ZERO | OVERFLOW), false},
    {"GT", NOT(SIGN ^ OVERFLOW) & NOT(ZERO), false},
    {"NE", NOT(ZERO), false},
    {"GE", NOT(SIGN ^ OVERFLOW), false},
    {"NUM", NOT(SIGN &ZERO), false},
    {"NAN", SIGN &ZERO, false},
    {"LTU", SIGN ^ OVERFLOW, false},
    {"EQU", ZERO, false},
    {"LEU", (SIGN ^ OVERFLOW) | ZERO, false},
    {"GTU", NOT(SIGN ^ (ZERO | OVERFLOW)), false},
    {"NEU", SIGN | NOT(ZERO), false},
    {"GEU", (NOT(SIGN) | ZERO) ^ OVERFLOW, false},
    {"T", ALL, false},
    {"OFF", NOT(OVERFLOW), false},
    {"OFT", OVERFLOW, false},
    {"SFF", NOT(SIGN), false},
    {"SFT", SIGN, false},
    {"LO", NOT(CARRY), true},
    {"LS", ZERO | NOT(CARRY), true},
    {"HI", CARRY &NOT(ZERO), true},
    {"HS", CARRY, true},
};

// The operand is CC.NEU, or a bare CC with the test among the modifiers.
static slot take_code_test(struct decoder *decoder) {
    struct text name = take_field(decoder, FIELD_NAME)->text;
    const bool is_named = text_take_prefix(&name, "CC.");
    for (size_t i = 0; i < COUNT_OF(code_tests); i++)
        if (is_named ? text_is(name, code_tests[i].name)
                     : take_modifier(decoder, code_tests[i].name))
            return emit_logic(decoder, code_tests[i].table, CC_SIGN, CC_ZERO,
                              code_tests[i].reads_carry ? CC_CARRY : CC_OVERFLOW);
    decoder_fail(decoder, "%s lacks a known test of the condition codes",
                 decoder->statement.mnemonic);
    return SLOT_FALSE;
}

slot maybe_condition(struct decoder *decoder) {
    return next_is(decoder, FIELD_NAME) ? take_code_test(decoder) : SLOT_TRUE;
}

// P2R and R2P save and restore the codes, or else the predicates as they do later.
static void decode_save_or_restore(struct decoder *decoder) {
    const bool saves = next_is(decoder, FIELD_REGISTER);
    if (!text_is(peek_field(decoder, saves)->text, "CC")) {
        decode_as(decoder, decoder->row->name);
        return;
    }
    const unsigned byte = (unsigned)take_one_of(decoder, "B0 B1 B2 B3", 0);
    slot result = saves ? take_result(decoder) : SLOT_ZERO;
    take_field(decoder, FIELD_NAME);
    slot word = saves ? take_source(decoder, TYPE_U32) : take_element(decoder, TYPE_U8);
    take_integer(decoder); // a mask, which ptxas always gives as all the codes
    for (uint32_t bit = 0; CC_ZERO + bit <= CC_IN_SHARED; bit++) {
        slot mask = literal(decoder, 1U << (8 * byte + bit));
        slot with = emit_binary(decoder, OP_OR, TYPE_U32, word, mask);
        if (saves)
            word = emit_select(decoder, CC_ZERO + bit, with,
                               emit_binary(decoder, OP_XOR, TYPE_U32, with, mask));
        else
            emit_set(decoder, CC_ZERO + bit,
                     emit_compare(decoder, TYPE_U32, word, COMPARE_EQUAL, with));
    }
    emit_move(decoder, result, word);
}

// ---- Comparing

// With .X these are high words. Where they are equal, the subtraction of the low words decides.
static slot extend_comparison(struct decoder *decoder, struct op high) {
    const unsigned table = (high.mode & COMPARE_LESS ? NOT(CARRY) & NOT(ZERO) : 0) |
                           (high.mode & COMPARE_EQUAL ? ZERO : 0) |
                           (high.mode & COMPARE_GREATER ? CARRY & NOT(ZERO) : 0);
    slot low = emit_logic(decoder, table, SLOT_FALSE, CC_ZERO, CC_CARRY);
    slot is_tied = emit_compare(decoder, TYPE_U32, high.a, COMPARE_EQUAL, high.b);
    return emit_logic(decoder, (TABLE_A & TABLE_B) | (NOT(TABLE_A) & TABLE_C), is_tied, low,
                      emit_test(decoder, high));
}

static struct op take_comparing_modifiers(struct decoder *decoder, uint8_t comparison) {
    struct op compare = {.code = OP_COMPARE, .mode = comparison};
    compare.type = take_type(decoder, decoder->row->type);
    compare.flags = take_modifier(decoder, "FTZ") ? FLAG_FLUSH : 0;
    return compare;
}

// The row's type says what is compared: two sources, or for CSETP and CSET the codes.
static slot take_test(struct decoder *decoder) {
    if (decoder->row->code == OP_PREDICATE_LOGIC)
        return take_code_test(decoder);
    struct op compare = take_comparing_modifiers(decoder, take_comparison(decoder));
    compare.a = take_source(decoder, compare.type);
    compare.b = take_source(decoder, compare.type);
    return take_modifier(decoder, "X") ? extend_comparison(decoder, compare)
                                       : emit_test(decoder, compare);
}

static void decode_set_predicate(struct decoder *decoder) {
    slot results[2];
    results[0] = take_result_predicate(decoder);
    results[1] = take_result_predicate(decoder);
    slot test = take_test(decoder);
    finish_set_predicate(decoder, results, test, test ^ SLOT_NOT);
}

// All ones where the test holds, or with .BF the float 1.
static void finish_set(struct decoder *decoder, struct result result, slot test) {
    const uint8_t table = take_combination(decoder);
    struct op select = {.code = OP_SELECT, .d = result.value};
    select.p = emit_logic(decoder, table, test, maybe_predicate(decoder, SLOT_TRUE), SLOT_FALSE);
    select.a = literal(decoder, take_modifier(decoder, "BF") ? ONE_F32 : UINT32_MAX);
    emit(decoder, select);
    finish_coded_result(decoder, result);
}

static void decode_set(struct decoder *decoder) {
    const struct result result = take_coded_result(decoder);
    finish_set(decoder, result, take_test(decoder));
}

static slot take_two_predicates(struct decoder *decoder, slot *with_first_inverted) {
    const uint8_t table = take_combination(decoder);
    slot first = take_predicate(decoder);
    slot second = take_predicate(decoder);
    *with_first_inverted = emit_logic(decoder, table, first ^ SLOT_NOT, second, SLOT_FALSE);
    return emit_logic(decoder, table, first, second, SLOT_FALSE);
}

static void decode_psetp(struct decoder *decoder) {
    slot results[2];
    results[0] = take_result_predicate(decoder);
    results[1] = take_result_predicate(decoder);
    slot second = SLOT_FALSE;
    slot first = take_two_predicates(decoder, &second);
    finish_set_predicate(decoder, results, first, second);
}

static void decode_pset(struct decoder *decoder) {
    const struct result result = take_coded_result(decoder);
    slot unused = SLOT_FALSE;
    finish_set(decoder, result, take_two_predicates(decoder, &unused));
}

// d = c compared with zero ? a : b. The listing leaves out FCMP's .GT.
static void decode_choose(struct decoder *decoder) {
    const bool is_bare = decoder->statement.modifiers.count == 0 ||
                         (decoder->statement.modifiers.count == 1 &&
                          text_is(text_of(decoder->statement.modifiers.text[0]), "FTZ"));
    struct op compare =
        take_comparing_modifiers(decoder, is_bare ? COMPARE_GREATER : take_comparison(decoder));
    struct op select = {.code = OP_SELECT, .d = take_result(decoder)};
    select.a = take_source(decoder, compare.type);
    select.b = take_source(decoder, compare.type);
    compare.a = take_source(decoder, compare.type);
    select.p = emit_test(decoder, compare);
    emit(decoder, select);
}

// The minimum if the predicate holds, else the maximum. For 64 bits, .XHI notes in the codes how
// the high words compared, and .XLO follows that unless they were equal.
static void decode_imnmx(struct decoder *decoder) {
    enum { WHOLE = -1, HIGH, LOW };
    const int part = take_one_of(decoder, "XHI XLO", WHOLE);
    const enum type type = take_type(decoder, TYPE_S32);
    const struct result result = take_coded_result(decoder);
    slot a = take_source(decoder, type);
    slot b = take_source(decoder, type);
    slot wants_least = take_predicate(decoder);
    slot is_less = emit_compare(decoder, type, a, COMPARE_LESS, b);
    if (part == HIGH && result.sets_codes) {
        emit_set(decoder, CC_ZERO, emit_compare(decoder, type, a, COMPARE_EQUAL, b));
        emit_set(decoder, CC_SIGN, is_less);
    } else if (part == LOW) {
        is_less =
            emit_logic(decoder, (ZERO & TABLE_C) | (NOT(ZERO) & SIGN), CC_SIGN, CC_ZERO, is_less);
    }
    slot takes_b = emit_logic(decoder, TABLE_A ^ TABLE_B, is_less, wants_least, SLOT_FALSE);
    emit(decoder, (struct op){.code = OP_SELECT, .d = result.value, .p = takes_b, .a = b, .b = a});
    if (part == WHOLE)
        finish_coded_result(decoder, result);
}

const struct mnemonic prevolta_conditions[] = {
    {"ISETP", decode_set_predicate, WORK_COMPARE, OP_COMPARE, TYPE_S32, NULL},
    {"CSETP", decode_set_predicate, WORK_COMPARE, OP_PREDICATE_LOGIC, 0, NULL},
    {"PSETP", decode_psetp, WORK_COMPARE, 0, 0, NULL},
    {"ISET", decode_set, WORK_COMPARE, OP_COMPARE, TYPE_S32, NULL},
    {"FSET", decode_set, WORK_COMPARE, OP_COMPARE, TYPE_F32, NULL},
    {"DSET", decode_set, WORK_FP64, OP_COMPARE, TYPE_F64, NULL},
    {"CSET", decode_set, WORK_COMPARE, OP_PREDICATE_LOGIC, 0, NULL},
    {"PSET", decode_pset, WORK_COMPARE, 0, 0, NULL},
    {"P2R", decode_save_or_restore, WORK_SHIFT, 0, 0, NULL},
    {"R2P", decode_save_or_restore, WORK_SHIFT, 0, 0, NULL},
    {"ICMP", decode_choose, WORK_COMPARE, 0, TYPE_S32, NULL},
    {"FCMP", decode_choose, WORK_COMPARE, 0, TYPE_F32, NULL},
    {"IMNMX", decode_imnmx, WORK_COMPARE, 0, 0, NULL},
    {0},
};
