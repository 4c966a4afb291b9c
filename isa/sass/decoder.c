// Helpers for failing, emitting and reading modifiers. Operands are in operands.c.
#include "isa/sass/decoder.h"

#include <stdarg.h>
#include <stdio.h>

void decoder_fail(struct decoder *decoder, const char *format, ...) {
    if (decoder->has_failed)
        return;
    char cause[sizeof decoder->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    error_set(decoder->error, WT_BAD_INPUT, "%s", cause);
    decoder->has_failed = true;
}

void refuse_feature(struct decoder *decoder, const char *feature) {
    decoder_fail(decoder, "the kernel uses %s, which warptime does not support", feature);
}

slot emit_binary(struct decoder *decoder, enum opcode code, enum type type, slot a, slot b) {
    return emit_value(decoder,
                      (struct op){.code = (uint8_t)code, .type = (uint8_t)type, .a = a, .b = b});
}

slot emit_select(struct decoder *decoder, slot condition, slot if_true, slot if_false) {
    return emit_value(decoder,
                      (struct op){.code = OP_SELECT, .p = condition, .a = if_true, .b = if_false});
}

slot emit_compare(struct decoder *decoder, enum type type, slot a, unsigned comparison, slot b) {
    struct op compare = {.code = OP_COMPARE, .type = (uint8_t)type, .a = a, .b = b};
    compare.mode = (uint8_t)comparison;
    return emit_test(decoder, compare);
}

slot emit_logic(struct decoder *decoder, unsigned table, slot a, slot b, slot c) {
    struct op logic = {.code = OP_PREDICATE_LOGIC, .mode = (uint8_t)table, .a = a, .b = b, .c = c};
    return emit_test(decoder, logic);
}

slot emit_permute(struct decoder *decoder, slot low, uint32_t selector, slot high) {
    slot choice = literal(decoder, selector);
    return emit_value(decoder, (struct op){.code = OP_PERMUTE, .a = low, .b = choice, .c = high});
}

slot emit_extract(struct decoder *decoder, slot word, enum type type, unsigned element) {
    struct op extract = {.code = OP_EXTRACT, .a = word};
    extract.type = type_is_signed(type) ? TYPE_S32 : TYPE_U32;
    extract.b = literal(decoder, element * type_bits(type));
    extract.c = literal(decoder, type_bits(type));
    return emit_value(decoder, extract);
}

slot emit_run(struct decoder *decoder, const slot *words, unsigned count) {
    slot run = builder_temporary(decoder->builder, count);
    for (unsigned i = 0; i < count; i++)
        emit_move(decoder, run + i, words[i]);
    return run;
}

slot emit_is_first_with(struct decoder *decoder, slot key) {
    slot rivals = emit_value(decoder, (struct op){.code = OP_MATCH, .mode = VOTE_ANY, .a = key});
    slot below = emit_value(decoder, (struct op){.code = OP_SPECIAL, .mode = SPECIAL_LANES_BELOW});
    rivals = emit_binary(decoder, OP_AND, TYPE_U32, rivals, below);
    return emit_compare(decoder, TYPE_U32, rivals, COMPARE_EQUAL, SLOT_ZERO);
}

void emit_move(struct decoder *decoder, slot result, slot value) {
    if (result != SLOT_ZERO)
        emit(decoder, (struct op){.code = OP_MOVE, .d = result, .a = value});
}

void emit_set(struct decoder *decoder, slot result, slot condition) {
    if (result != SLOT_ZERO)
        emit(decoder,
             (struct op){.code = OP_PREDICATE_LOGIC, .mode = TABLE_A, .q = result, .a = condition});
}

int require_one_of(struct decoder *decoder, const char *choices) {
    int choice = take_one_of(decoder, choices, -1);
    if (choice >= 0)
        return choice;
    decoder_fail(decoder, "%s is supported only with one of the modifiers %s",
                 decoder->statement.mnemonic, choices);
    return 0;
}

uint8_t take_type(struct decoder *decoder, enum type otherwise) {
    if (take_one_of(decoder, "E2M1 E2M3 E3M2 E8", -1) >= 0)
        refuse_feature(decoder, "floats of under 8 bits or their scales");
    // In the order of enum type.
    static const char names[] =
        "U32 S32 U64 S64 U16 S16 U8 S8 U4 S4 F32 F64 F16 BF16 F16x2 BF16x2 TF32 E4M3 E5M2";
    return (uint8_t)take_one_of(decoder, names, (int)otherwise);
}

uint8_t take_rounding(struct decoder *decoder) {
    int to_integer = take_one_of(decoder, "ROUND TRUNC FLOOR CEIL", ROUND_NEAREST);
    return (uint8_t)take_one_of(decoder, "RN RZ RM RP RNA", to_integer);
}

uint16_t take_float_flags(struct decoder *decoder) {
    static const char *const names[] = {"FTZ", "SAT", "RELU", "SATFINITE", "NAN"};
    static const uint16_t flags[] = {FLAG_FLUSH, FLAG_SATURATE, FLAG_RELU, FLAG_FINITE,
                                     FLAG_KEEP_NAN};
    uint16_t taken = 0;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (take_modifier(decoder, names[i]))
            taken |= flags[i];
    }
    return taken;
}

uint8_t take_comparison(struct decoder *decoder) {
    // A name's position is its set of enum comparison bits.
    return (uint8_t)require_one_of(decoder,
                                   "F LT EQ LE GT NE GE NUM NAN LTU EQU LEU GTU NEU GEU T");
}

uint8_t take_combination(struct decoder *decoder) {
    static const uint8_t tables[] = {TABLE_A & TABLE_B, TABLE_A | TABLE_B, TABLE_A ^ TABLE_B};
    return tables[take_one_of(decoder, "AND OR XOR", 0)];
}

void finish_set_predicate(struct decoder *decoder, const slot results[2], slot first, slot second) {
    uint8_t table = take_combination(decoder);
    slot other = maybe_predicate(decoder, SLOT_TRUE);
    if (results[1] != SLOT_ZERO)
        second = emit_logic(decoder, table, second, other, SLOT_FALSE);

    // Most comparisons combine with nothing, and can write their result themselves.
    struct op *last = builder_last_op(decoder->builder);
    if (table == (TABLE_A & TABLE_B) && other == SLOT_TRUE && last && last->q == first &&
        slot_kind(first) == KIND_TEMPORARY_PREDICATE && results[1] == SLOT_ZERO) {
        last->q = results[0];
        return;
    }
    emit(decoder,
         (struct op){
             .code = OP_PREDICATE_LOGIC, .mode = table, .q = results[0], .a = first, .b = other});
    emit_set(decoder, results[1], second);
}

static uint8_t scoreboard_of(uint32_t bits) {
    enum { NONE = 7 };
    return (bits & NONE) == NONE ? NO_SCOREBOARD : (uint8_t)(bits & NONE);
}

void apply_control_bits(struct instruction *instruction, uint32_t bits) {
    instruction->stall_cycles = bits & 0xf;
    instruction->yields = !(bits >> 4 & 1);
    instruction->write_scoreboard = scoreboard_of(bits >> 5);
    instruction->read_scoreboard = scoreboard_of(bits >> 8);
    instruction->wait_mask |= bits >> 11 & 0x3f;
}
