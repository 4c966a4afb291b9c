// Pairs of halves or of bfloat16s.
#include "isa/sass/volta/tables.h"

static enum type take_pair_type(struct decoder *decoder) {
    return take_modifier(decoder, "BF16_V2") ? TYPE_BF16X2 : TYPE_F16X2;
}

static enum type element_type(enum type pair_type) {
    return pair_type == TYPE_BF16X2 ? TYPE_BF16 : TYPE_F16;
}

static slot emit_conversion(struct decoder *decoder, enum type type, enum type from, slot value) {
    struct op convert = {.code = OP_CONVERT, .type = (uint8_t)type, .from = (uint8_t)from};
    convert.a = value;
    return emit_value(decoder, convert);
}

// A source marked .F32 is a float, rounded and used for both halves.
static slot take_pair(struct decoder *decoder, enum type type) {
    if (!take_word(&peek_field(decoder, 0)->suffixes, "F32"))
        return take_source(decoder, type);
    slot half =
        emit_conversion(decoder, element_type(type), TYPE_F32, take_source(decoder, TYPE_F32));
    return emit_permute(decoder, half, 0x1010, SLOT_ZERO);
}

// ptxas loads a constant through this pipe, as -RZ * RZ + constant.
static bool decode_constant_load(struct decoder *decoder, const struct op *op) {
    struct field *a = peek_field(decoder, 0);
    const struct field *b = peek_field(decoder, 1);
    if (op->code != OP_MULTIPLY_ADD || op->flags != 0 || a->kind != FIELD_REGISTER ||
        a->number != SASS_RZ || b->kind != FIELD_REGISTER || b->number != SASS_RZ ||
        peek_field(decoder, 2)->kind != FIELD_REAL || !take_sign(&a->is_negated))
        return false;
    take_bare_source(decoder, op->type);
    take_bare_source(decoder, op->type);
    emit_move(decoder, op->d, take_source(decoder, op->type));
    return true;
}

// With .F32 the result is one float, from the low halves.
static void decode_arithmetic(struct decoder *decoder) {
    struct op op = {.code = decoder->row->code, .type = (uint8_t)take_pair_type(decoder)};
    op.flags = take_float_flags(decoder);
    op.d = take_result(decoder);
    bool widens = take_modifier(decoder, "F32");
    if (!widens && decode_constant_load(decoder, &op))
        return;
    slot *sources[] = {&op.a, &op.b, &op.c};
    for (unsigned i = 0; i < (op.code == OP_MULTIPLY_ADD ? 3U : 2U); i++) {
        *sources[i] = take_pair(decoder, op.type);
        if (widens)
            *sources[i] = emit_conversion(decoder, TYPE_F32, element_type(op.type), *sources[i]);
    }
    if (widens)
        op.type = TYPE_F32;
    emit(decoder, op);
}

static void decode_extreme(struct decoder *decoder) {
    volta_decode_extreme(decoder, take_pair_type(decoder));
}

static void take_and_compare(struct decoder *decoder, enum type type, slot holds[2]) {
    struct op compare = {.code = OP_COMPARE, .type = (uint8_t)element_type(type)};
    compare.mode = take_comparison(decoder);
    compare.flags = take_float_flags(decoder);
    slot a = take_pair(decoder, type);
    slot b = take_pair(decoder, type);
    for (unsigned half = 0; half < 2; half++) {
        compare.a = emit_extract(decoder, a, TYPE_U16, half);
        compare.b = emit_extract(decoder, b, TYPE_U16, half);
        holds[half] = emit_test(decoder, compare);
    }
}

// A predicate for each half, or with .H_AND one for both and its opposite.
static void decode_compare(struct decoder *decoder) {
    slot results[2];
    slot holds[2];
    results[0] = take_result_predicate(decoder);
    results[1] = take_result_predicate(decoder);
    take_and_compare(decoder, take_pair_type(decoder), holds);
    if (take_modifier(decoder, "H_AND")) {
        holds[0] = emit_logic(decoder, TABLE_A & TABLE_B, holds[0], holds[1], SLOT_FALSE);
        holds[1] = holds[0] ^ SLOT_NOT;
    }
    finish_set_predicate(decoder, results, holds[0], holds[1]);
}

// All ones in each half, or with .BF the number 1.
static void decode_set(struct decoder *decoder) {
    enum type type = take_pair_type(decoder);
    uint32_t one = type == TYPE_BF16X2 ? ONE_BF16 : ONE_F16;
    uint32_t if_true = take_modifier(decoder, "BF") ? one : UINT16_MAX;
    slot result = take_result(decoder);
    slot holds[2];
    take_and_compare(decoder, type, holds);
    uint8_t table = take_combination(decoder);
    slot other = take_predicate(decoder);
    slot halves[2];
    for (unsigned half = 0; half < 2; half++) {
        slot is_set = emit_logic(decoder, table, holds[half], other, SLOT_FALSE);
        halves[half] = emit_select(decoder, is_set, literal(decoder, if_true << 16 * half), 0);
    }
    emit(decoder, (struct op){.code = OP_OR, .d = result, .a = halves[0], .b = halves[1]});
}

const struct mnemonic volta_half[] = {
    {"HFMA2", decode_arithmetic, WORK_FP16, OP_MULTIPLY_ADD, .inert = "MMA OOB"},
    {"HADD2", decode_arithmetic, WORK_FP16, .code = OP_ADD},
    {"HMUL2", decode_arithmetic, WORK_FP16, .code = OP_MULTIPLY},
    {"HMNMX2", decode_extreme, .work = WORK_COMPARE},
    {"HSETP2", decode_compare, .work = WORK_FP16},
    {"HSET2", decode_set, .work = WORK_FP16},
    {0},
};
