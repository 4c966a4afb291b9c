// Moves, logic, shifts and bit fields, and the predicates as data.
#include "isa/sass/volta/tables.h"

static uint8_t take_width(struct decoder *decoder) {
    return volta_note_width(decoder, take_modifier(decoder, "64") ? TYPE_U64 : TYPE_U32);
}

// MOV may name the lanes of each quad that it writes.
static void decode_move(struct decoder *decoder) {
    enum { WHOLE_QUAD = 0xf };
    struct op move = {.code = OP_MOVE, .type = take_width(decoder)};
    move.d = take_result(decoder);
    decoder->source_position = 1;
    move.a = take_source(decoder, move.type);
    if (move.d != SLOT_ZERO)
        emit(decoder, move);
    if (next_is(decoder, FIELD_INTEGER) && take_integer(decoder) != WHOLE_QUAD)
        refuse_feature(decoder, "a move to part of a quad");
}

static void decode_select(struct decoder *decoder) {
    struct op select = {.code = OP_SELECT, .d = take_result(decoder)};
    select.type = take_width(decoder);
    const enum type type = select.type == TYPE_U64 ? TYPE_U64 : decoder->row->type;
    select.a = take_source(decoder, type);
    select.b = take_source(decoder, type);
    select.p = take_predicate(decoder);
    emit(decoder, select);
}

static void take_three_sources(struct decoder *decoder, struct op *op) {
    op->d = take_result(decoder);
    op->a = take_source(decoder, TYPE_U32);
    op->b = take_source(decoder, TYPE_U32);
    op->c = take_source(decoder, TYPE_U32);
}

// The optional predicate is "the result is not zero", or-ed (.PAND: and-ed) with the last operand.
static void decode_logic(struct decoder *decoder) {
    slot result_predicate = maybe_result_predicate(decoder);
    struct op logic = {.code = OP_LOGIC};
    take_three_sources(decoder, &logic);
    logic.mode = (uint8_t)take_integer(decoder);
    slot other = maybe_predicate(decoder, SLOT_FALSE);
    unsigned table = take_modifier(decoder, "PAND") ? TABLE_A & TABLE_B : TABLE_A | TABLE_B;
    if (result_predicate == SLOT_ZERO) {
        emit(decoder, logic);
        return;
    }
    slot value = emit_value(decoder, logic);
    slot is_set = emit_compare(decoder, TYPE_U32, value, COMPARE_NOT_EQUAL, SLOT_ZERO);
    emit_set(decoder, result_predicate, emit_logic(decoder, table, is_set, other, SLOT_FALSE));
    emit_move(decoder, logic.d, value);
}

static slot take_predicate_or_sign(struct decoder *decoder) {
    if (!take_word(&peek_field(decoder, 0)->suffixes, "SIGN"))
        return take_predicate(decoder);
    return emit_compare(decoder, TYPE_S32, take_source(decoder, TYPE_S32), COMPARE_LESS, SLOT_ZERO);
}

static void decode_predicate_logic(struct decoder *decoder) {
    struct op logic = {.code = OP_PREDICATE_LOGIC, .q = take_result_predicate(decoder)};
    slot second_result = take_result_predicate(decoder);
    logic.a = take_predicate_or_sign(decoder);
    logic.b = take_predicate_or_sign(decoder);
    logic.c = take_predicate_or_sign(decoder);
    logic.mode = (uint8_t)take_integer(decoder);
    uint32_t second_table = take_integer(decoder);
    slot second = second_result == SLOT_ZERO
                      ? SLOT_FALSE
                      : emit_logic(decoder, second_table, logic.a, logic.b, logic.c);
    emit(decoder, logic);
    emit_set(decoder, second_result, second);
}

static void decode_funnel_shift(struct decoder *decoder) {
    bool is_left = require_one_of(decoder, "R L");
    struct op shift = {.code = is_left ? OP_FUNNEL_LEFT : OP_FUNNEL_RIGHT};
    shift.type = take_type(decoder, TYPE_U32);
    shift.flags = take_modifier(decoder, "HI") ? FLAG_HIGH : 0;
    shift.flags |= take_modifier(decoder, "W") ? FLAG_WRAP : 0;
    take_three_sources(decoder, &shift);
    // The word that bits move away from is simply shifted.
    if (type_bits(shift.type) == 32 && shift.flags == (is_left ? 0 : FLAG_HIGH))
        shift = (struct op){.code = is_left ? OP_SHIFT_LEFT : OP_SHIFT_RIGHT,
                            .type = shift.type,
                            .d = shift.d,
                            .a = is_left ? shift.a : shift.c,
                            .b = shift.b};
    emit(decoder, shift);
}

// A mode chooses among four fixed selectors by the low two bits of b.
static void decode_permute(struct decoder *decoder) {
    int mode = take_one_of(decoder, "F4E B4E RC8 ECL ECR RC16", -1);
    struct op permute = {.code = OP_PERMUTE};
    take_three_sources(decoder, &permute);
    if (mode >= 0) {
        slot choice = emit_binary(decoder, OP_AND, TYPE_U32, permute.b, literal(decoder, 3));
        slot shift = emit_binary(decoder, OP_SHIFT_LEFT, TYPE_U32, choice, literal(decoder, 4));
        slot table = builder_literal64(decoder->builder, permute_selectors((unsigned)mode));
        permute.b = emit_binary(decoder, OP_SHIFT_RIGHT, TYPE_U64, table, shift);
    }
    emit(decoder, permute);
}

static void decode_unary(struct decoder *decoder) {
    struct op op = {.code = decoder->row->code, .d = take_result(decoder)};
    op.a = take_source(decoder, TYPE_U32);
    emit(decoder, op);
}

// .SH counts from the top instead, and still gives all ones if there is no such bit.
static void decode_find_leading(struct decoder *decoder) {
    struct op find = {.code = OP_FIND_LEADING, .type = take_type(decoder, TYPE_S32)};
    slot result = take_result(decoder);
    slot result_predicate = maybe_result_predicate(decoder);
    find.a = take_source(decoder, TYPE_U32);
    slot position = emit_value(decoder, find);
    slot is_found = emit_compare(decoder, TYPE_S32, position, COMPARE_GREATER_EQUAL, SLOT_ZERO);
    if (take_modifier(decoder, "SH")) {
        slot from_top = emit_binary(decoder, OP_XOR, TYPE_U32, position, literal(decoder, 31));
        position = emit_select(decoder, is_found, from_top, position);
    }
    emit_move(decoder, result, position);
    emit_set(decoder, result_predicate, is_found);
}

// A count of bits: clamped to a word, or with .W taken modulo it.
static slot take_bit_count(struct decoder *decoder, bool wraps) {
    slot count = take_source(decoder, TYPE_U32);
    return emit_binary(decoder, wraps ? OP_AND : OP_MINIMUM, TYPE_U32, count,
                       literal(decoder, wraps ? 31 : 32));
}

static void decode_bit_mask(struct decoder *decoder) {
    bool wraps = take_modifier(decoder, "W");
    struct op place = {.code = OP_SHIFT_LEFT, .d = take_result(decoder)};
    place.b = take_bit_count(decoder, wraps);
    struct op ones = {.code = OP_EXTRACT, .a = literal(decoder, UINT32_MAX)};
    ones.c = take_bit_count(decoder, wraps);
    place.a = emit_value(decoder, ones);
    emit(decoder, place);
}

static void decode_extend(struct decoder *decoder) {
    struct op extract = {.code = OP_EXTRACT, .type = take_type(decoder, TYPE_S32)};
    extract.d = take_result(decoder);
    extract.a = take_source(decoder, TYPE_U32);
    extract.c = take_bit_count(decoder, take_modifier(decoder, "W"));
    emit(decoder, extract);
}

// PR or UPR: all the predicates, as the bits of a byte. Returns the first.
static slot take_predicate_file(struct decoder *decoder) {
    struct text name = take_field(decoder, FIELD_NAME)->text;
    if (!text_is(name, "PR") && !text_is(name, "UPR"))
        decoder_fail(decoder, "%s is supported only on PR", decoder->row->name);
    return text_is(name, "PR") ? PREDICATE(0) : UNIFORM_PREDICATE(0);
}

static void decode_predicates_to_register(struct decoder *decoder) {
    unsigned shift = 8 * (unsigned)take_one_of(decoder, "B0 B1 B2 B3", 0);
    slot result = take_result(decoder);
    slot first = take_predicate_file(decoder);
    bool is_whole = next_is(decoder, FIELD_NONE);
    slot value = is_whole ? SLOT_ZERO : take_source(decoder, TYPE_U32);
    uint32_t mask = is_whole ? UINT8_MAX : take_integer(decoder) & UINT8_MAX;
    value = emit_binary(decoder, OP_AND, TYPE_U32, value, literal(decoder, ~(mask << shift)));
    for (unsigned i = 0; i < SASS_PT; i++) {
        if (mask >> i & 1) {
            slot bit = emit_select(decoder, first + i, literal(decoder, 1U << (shift + i)), 0);
            value = emit_binary(decoder, OP_OR, TYPE_U32, value, bit);
        }
    }
    emit_move(decoder, result, value);
}

static void decode_register_to_predicates(struct decoder *decoder) {
    slot first = take_predicate_file(decoder);
    slot byte = take_element(decoder, TYPE_U8);
    uint32_t mask = next_is(decoder, FIELD_NONE) ? UINT8_MAX : take_integer(decoder);
    for (unsigned i = 0; i < SASS_PT; i++) {
        if (mask >> i & 1) {
            slot bit = emit_binary(decoder, OP_AND, TYPE_U32, byte, literal(decoder, 1U << i));
            emit(decoder,
                 (struct op){
                     .code = OP_COMPARE, .mode = COMPARE_NOT_EQUAL, .q = first + i, .a = bit});
        }
    }
}

const struct mnemonic volta_bits[] = {
    {"MOV", decode_move, .work = WORK_INTEGER},
    {"UMOV", decode_move, .work = WORK_UNIFORM},
    {"SEL", decode_select, .work = WORK_INTEGER},
    {"USEL", decode_select, .work = WORK_UNIFORM},
    {"FSEL", decode_select, WORK_INTEGER, .type = TYPE_F32},
    {"LOP3", decode_logic, WORK_INTEGER, .inert = "LUT"},
    {"ULOP3", decode_logic, WORK_UNIFORM, .inert = "LUT"},
    {"PLOP3", decode_predicate_logic, WORK_INTEGER, .inert = "LUT"},
    {"UPLOP3", decode_predicate_logic, WORK_UNIFORM, .inert = "LUT"},
    {"SHF", decode_funnel_shift, .work = WORK_SHIFT},
    {"USHF", decode_funnel_shift, .work = WORK_UNIFORM},
    {"PRMT", decode_permute, .work = WORK_SHIFT},
    {"UPRMT", decode_permute, .work = WORK_UNIFORM},
    {"POPC", decode_unary, WORK_SFU, .code = OP_COUNT_BITS},
    {"UPOPC", decode_unary, WORK_UNIFORM, .code = OP_COUNT_BITS},
    {"BREV", decode_unary, WORK_SFU, .code = OP_REVERSE_BITS},
    {"UBREV", decode_unary, WORK_UNIFORM, .code = OP_REVERSE_BITS},
    {"FLO", decode_find_leading, .work = WORK_SFU},
    {"UFLO", decode_find_leading, .work = WORK_UNIFORM},
    {"BMSK", decode_bit_mask, .work = WORK_SHIFT},
    {"UBMSK", decode_bit_mask, .work = WORK_UNIFORM},
    {"SGXT", decode_extend, .work = WORK_SHIFT},
    {"USGXT", decode_extend, .work = WORK_UNIFORM},
    {"P2R", decode_predicates_to_register, .work = WORK_INTEGER},
    {"UP2UR", decode_predicates_to_register, .work = WORK_UNIFORM},
    {"R2P", decode_register_to_predicates, .work = WORK_INTEGER},
    {"UR2UP", decode_register_to_predicates, .work = WORK_UNIFORM},
    {0},
};
