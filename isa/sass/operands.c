// From operands as written to slots. Signs and selectors become operations on temporaries.
#include "isa/program/floats.h"
#include "isa/sass/decoder.h"
#include "isa/sass/link.h"

#include <math.h>

enum { WORD_BITS = 32 };

struct field *peek_field(struct decoder *decoder, unsigned ahead) {
    unsigned index = decoder->fields_taken + ahead;
    if (index < decoder->statement.field_count)
        return &decoder->statement.fields[index];
    decoder->missing = (struct field){.number = SASS_RZ, .uniform_number = SASS_RZ};
    return &decoder->missing;
}

bool next_is(struct decoder *decoder, enum field_kind kind) {
    return peek_field(decoder, 0)->kind == kind;
}

static void reject_operand(struct decoder *decoder, const char *wanted) {
    decoder_fail(decoder, "operand %u of %s should be %s", decoder->fields_taken,
                 decoder->statement.mnemonic, wanted);
}

struct field *take_field(struct decoder *decoder, enum field_kind kind) {
    static const char *const descriptions[] = {
        [FIELD_NONE] = "absent",
        [FIELD_REGISTER] = "a register",
        [FIELD_PREDICATE] = "a predicate",
        [FIELD_INTEGER] = "an integer",
        [FIELD_REAL] = "a real number",
        [FIELD_CONSTANT] = "a constant",
        [FIELD_ADDRESS] = "an address",
        [FIELD_SYMBOL] = "a label",
        [FIELD_SET] = "a set",
        [FIELD_DESCRIPTORS] = "a pair of descriptors",
        [FIELD_NAME] = "a name",
    };
    struct field *field = peek_field(decoder, 0);
    decoder->fields_taken++;
    if (field->kind != kind)
        reject_operand(decoder, descriptions[kind]);
    return field;
}

bool take_sign(bool *sign) {
    bool was_set = *sign;
    *sign = false;
    return was_set;
}

static slot register_slot(uint8_t number, bool is_uniform) {
    return number == SASS_RZ ? SLOT_ZERO : is_uniform ? UNIFORM(number) : REGISTER(number);
}

slot take_result(struct decoder *decoder) {
    const struct field *field = take_field(decoder, FIELD_REGISTER);
    return register_slot(field->number, field->is_uniform);
}

static slot bare_predicate(const struct field *field, slot if_constant) {
    if (field->number >= SASS_PT)
        return if_constant;
    return field->is_uniform ? UNIFORM_PREDICATE(field->number) : PREDICATE(field->number);
}

slot take_result_predicate(struct decoder *decoder) {
    return bare_predicate(take_field(decoder, FIELD_PREDICATE), SLOT_ZERO);
}

slot maybe_result_predicate(struct decoder *decoder) {
    return next_is(decoder, FIELD_PREDICATE) ? take_result_predicate(decoder) : SLOT_ZERO;
}

slot predicate_slot(struct field *field) {
    return bare_predicate(field, SLOT_TRUE) ^ (take_sign(&field->is_inverted) ? SLOT_NOT : 0);
}

slot take_predicate(struct decoder *decoder) {
    return predicate_slot(take_field(decoder, FIELD_PREDICATE));
}

slot maybe_predicate(struct decoder *decoder, slot otherwise) {
    return next_is(decoder, FIELD_PREDICATE) ? take_predicate(decoder) : otherwise;
}

static void note_source(struct decoder *decoder, const struct field *field) {
    struct instruction *instruction = decoder->instruction;
    unsigned position = decoder->source_position++;
    if (position >= COUNT_OF(instruction->source_registers) || field->is_uniform)
        return;
    instruction->source_registers[position] = field->number;
    instruction->reuse_mask |= (uint8_t)((unsigned)field->is_reused << position);
}

static uint32_t real_bits(double value, enum type type) {
    if (type == TYPE_F16 || type == TYPE_F16X2)
        return (uint32_t)float_encode(TYPE_F16, value, ROUND_NEAREST, 0);
    const uint32_t bits = float_bits((float)value);
    return type == TYPE_BF16 || type == TYPE_BF16X2 ? bits >> 16 : bits;
}

// A pair of halves is written as two numbers, the high one first.
static slot real_slot(struct decoder *decoder, double value, enum type type) {
    bool is_pair = type == TYPE_F16X2 || type == TYPE_BF16X2;
    double low = is_pair ? take_field(decoder, FIELD_REAL)->real : 0;
    bool is_nan = isnan(value) || isnan(low);
    uint32_t encoded = is_nan ? decoder->dialect->immediate_bits(decoder) : 0;
    if (type == TYPE_F64)
        return builder_literal64(decoder->builder,
                                 is_nan ? (uint64_t)encoded << WORD_BITS : double_bits(value));
    if (is_nan)
        return literal(decoder, encoded);
    uint32_t bits = real_bits(value, type);
    return literal(decoder, is_pair ? bits << 16 | real_bits(low, type) : bits);
}

static uint32_t evaluate(struct decoder *decoder, struct text expression) {
    uint32_t value = 0;
    if (!decoder->has_failed && !link_number(decoder->link, expression, &value, decoder->error))
        decoder->has_failed = true;
    return value;
}

static uint32_t bracket_offset(struct decoder *decoder, const struct field *field) {
    return (uint32_t)field->integer + (field->symbol.at ? evaluate(decoder, field->symbol) : 0);
}

static slot constant_slot(struct decoder *decoder, const struct field *field) {
    // The upper half of a bank is listed with negative offsets.
    uint32_t offset = bracket_offset(decoder, field) % CONSTANT_BANK_BYTES;
    if (field->number != SASS_RZ || field->uniform_number != SASS_RZ)
        reject_operand(decoder, "a constant at a fixed offset");
    decoder->instruction->reads_constant = true;
    decoder->instruction->constant_address = (uint32_t)field->bank << BANK_SHIFT | offset;
    slot word = field->bank == 0 && decoder->dialect->driver_word
                    ? decoder->dialect->driver_word(decoder, offset)
                    : CONSTANT(field->bank, offset);
    if (offset % sizeof(uint32_t) == 0)
        return word;
    slot shift = literal(decoder, offset % sizeof(uint32_t) * 8);
    return emit_binary(decoder, OP_SHIFT_RIGHT, TYPE_U32, word, shift);
}

static slot symbol_slot(struct decoder *decoder, const struct field *field) {
    slot value = SLOT_ZERO;
    if (!decoder->has_failed && !link_operand(decoder->link, field->text, &value, decoder->error))
        decoder->has_failed = true;
    return value;
}

slot take_bare_source(struct decoder *decoder, enum type type) {
    const struct field *field = take_field(decoder, peek_field(decoder, 0)->kind);
    note_source(decoder, field);
    switch (field->kind) {
    case FIELD_REGISTER:
        return register_slot(field->number, field->is_uniform);
    case FIELD_INTEGER:
        return type_bits(type) > WORD_BITS
                   ? builder_literal64(decoder->builder, (uint64_t)field->integer)
                   : literal(decoder, (uint32_t)field->integer);
    case FIELD_REAL:
        return real_slot(decoder, field->real, type);
    case FIELD_CONSTANT:
        return constant_slot(decoder, field);
    case FIELD_SYMBOL:
        return symbol_slot(decoder, field);
    default:
        reject_operand(decoder, "a register, a number or a constant");
        return SLOT_ZERO;
    }
}

static slot apply_signs(struct decoder *decoder, struct field *field, enum type type, slot value) {
    if (!type_is_float(type))
        type = type_bits(type) > WORD_BITS ? TYPE_S64 : TYPE_S32;
    if (take_sign(&field->is_absolute))
        value = emit_binary(decoder, OP_ABSOLUTE, type, value, SLOT_ZERO);
    if (take_sign(&field->is_negated))
        value = emit_binary(decoder, OP_NEGATE, type, value, SLOT_ZERO);
    if (!type_is_float(type) && take_sign(&field->is_inverted)) {
        slot ones = builder_literal64(decoder->builder, UINT64_MAX);
        value = emit_binary(decoder, OP_XOR, type, value, ones);
    }
    return value;
}

static slot apply_swizzle(struct decoder *decoder, struct field *field, slot pair) {
    static const uint32_t selectors[] = {0x1010, 0x3232, 0x1032};
    int swizzle = take_choice(&field->suffixes, "H0_H0 H1_H1 H1_H0", -1);
    if (swizzle >= 0)
        return emit_permute(decoder, pair, selectors[swizzle], SLOT_ZERO);
    if (take_word(&field->suffixes, "H0_NH1"))
        return emit_binary(decoder, OP_XOR, TYPE_U32, pair, literal(decoder, 1U << 31));
    take_word(&field->suffixes, "H0_H1");
    return pair;
}

slot take_source(struct decoder *decoder, enum type type) {
    struct field *field = peek_field(decoder, 0);
    slot value = take_bare_source(decoder, type);
    if (type == TYPE_F16X2 || type == TYPE_BF16X2)
        value = apply_swizzle(decoder, field, value);
    return apply_signs(decoder, field, type, value);
}

slot take_element(struct decoder *decoder, enum type type) {
    if (type_bits(type) >= WORD_BITS)
        return take_source(decoder, type);
    struct field *field = peek_field(decoder, 0);
    slot word = take_bare_source(decoder, type);
    int half = take_choice(&field->suffixes, "H0 H1 H0_H0 H1_H1", 0) % 2;
    int byte = take_choice(&field->suffixes, "B0 B1 B2 B3", 2 * half);
    slot element = emit_extract(decoder, word, type, (unsigned)byte * 8 / type_bits(type));
    return apply_signs(decoder, field, type, element);
}

uint32_t take_integer(struct decoder *decoder) {
    return (uint32_t)take_field(decoder, FIELD_INTEGER)->integer;
}

uint8_t take_numbered(struct decoder *decoder, const char *prefix, unsigned count) {
    struct text name = take_field(decoder, FIELD_NAME)->text;
    uint64_t number = 0;
    if (text_take_prefix(&name, prefix) && text_to_u64(name, &number) && number < count)
        return (uint8_t)number;
    decoder_fail(decoder, "operand %u of %s should be one of %s0 to %s%u", decoder->fields_taken,
                 decoder->statement.mnemonic, prefix, prefix, count - 1);
    return 0;
}

uint32_t take_target(struct decoder *decoder) {
    if (next_is(decoder, FIELD_INTEGER))
        return take_integer(decoder);
    return evaluate(decoder, take_field(decoder, FIELD_SYMBOL)->text);
}

static slot scaled_index(struct decoder *decoder, struct field *field, bool is_wide) {
    slot index = register_slot(field->number, false);
    int scale = take_choice(&field->suffixes, "X1 X2 X4 X8 X16", 0);
    if (scale > 0)
        return emit_binary(decoder, OP_SHIFT_LEFT, TYPE_U32, index,
                           literal(decoder, (uint32_t)scale));
    if (is_wide && take_word(&field->suffixes, "U32"))
        return emit_value(
            decoder,
            (struct op){.code = OP_CONVERT, .type = TYPE_U64, .from = TYPE_U32, .a = index});
    return index;
}

void take_address(struct decoder *decoder, struct op *access) {
    bool is_constant = next_is(decoder, FIELD_CONSTANT);
    struct field *field = take_field(decoder, is_constant ? FIELD_CONSTANT : FIELD_ADDRESS);
    note_source(decoder, field);
    if (take_word(&field->suffixes, "64"))
        access->flags |= FLAG_WIDE_ADDRESS;
    bool is_wide = access->flags & FLAG_WIDE_ADDRESS;
    slot index = scaled_index(decoder, field, is_wide);
    slot base = register_slot(field->uniform_number, true);
    if (index == SLOT_ZERO || base == SLOT_ZERO)
        access->a = index | base;
    else
        access->a = emit_binary(decoder, OP_ADD, is_wide ? TYPE_U64 : TYPE_U32, index, base);

    access->immediate = bracket_offset(decoder, field);
    if (is_constant && access->a == SLOT_ZERO)
        access->immediate %= CONSTANT_BANK_BYTES;
    access->immediate += (uint32_t)field->bank << BANK_SHIFT;
}
