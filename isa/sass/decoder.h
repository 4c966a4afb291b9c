// What an architecture's dialect is made of: tables of mnemonics, each with a function that takes
// the statement's modifiers and operands in turn and emits operations. Whatever a function leaves
// untaken is refused. The first failure sticks, so the functions need not check as they go.
#ifndef WARPTIME_ISA_SASS_DECODER_H
#define WARPTIME_ISA_SASS_DECODER_H

#include "isa/program/builder.h"
#include "isa/program/generation.h"
#include "isa/sass/listing.h"
#include "isa/sass/statement.h"

struct decoder;
struct link;

struct mnemonic {
    const char *name;                        // NULL ends a table
    void (*decode)(struct decoder *decoder); // NULL: no operands, and nothing to compute
    uint8_t work;                            // enum work; `decode` may change it
    uint8_t code, type;                      // for a function that several rows share
    const char *inert; // modifiers that change nothing modelled, separated by spaces
};

struct dialect {
    unsigned first_sm_version, last_sm_version;
    const struct mnemonic *const *tables; // ends in NULL; the first row of a name wins
    const char *return_text;              // the statement that ends a call to printf and its like
    // Fills the driver's part of constant bank 0.
    void (*describe_driver)(struct builder *builder, unsigned sm_version);
    // A word of bank 0 as an operand, for the few that must be computed. May be NULL.
    slot (*driver_word)(struct decoder *decoder, uint32_t offset_bytes);
    // Reads the control bits. Runs after the row's function, before leftovers are refused.
    void (*finish_instruction)(struct decoder *decoder);
    // A NaN's payload is not in the text: this gives the immediate's 32 bits (a double's high
    // word).
    uint32_t (*immediate_bits)(const struct decoder *decoder);
    bool (*finish_program)(struct program *program, wt_error *error); // may be NULL
};

// NULL if the dialect has no such row.
const struct mnemonic *find_mnemonic(const struct dialect *dialect, const char *name);

extern const struct dialect kepler_dialect;  // sm_35 and sm_37
extern const struct dialect maxwell_dialect; // sm_50 to sm_62
extern const struct dialect volta_dialect;   // sm_70 to sm_121

struct decoder {
    const struct dialect *dialect;
    struct builder *builder;
    struct link *link;
    unsigned sm_version;
    wt_error *error;
    bool has_failed;

    // These last from one instruction to the next.
    uint8_t barrier_vote;   // enum vote of the latest BAR.RED, for the B2R that follows it
    bool is_in_collective;  // between WARPSYNC.COLLECTIVE and ENDCOLLECTIVE
    slot grid_barrier;      // its address, once the kernel has asked
    bool has_read_cga_size; // SR_CgaSize

    // The instruction in hand.
    const struct code_line *line;
    const struct mnemonic *row;
    struct instruction *instruction;
    uint32_t code_offset;
    slot guard;
    struct statement statement;
    unsigned fields_taken;
    unsigned source_position; // where the next source goes in `source_registers`
    struct field missing;     // stands in for an operand that is not there
};

void decoder_fail(struct decoder *decoder, const char *format, ...) PRINTF_LIKE(2);
void refuse_feature(struct decoder *decoder, const char *feature); // "textures"

// ---- Emitting

static inline void emit(struct decoder *decoder, struct op op) {
    builder_emit(decoder->builder, op);
}

static inline slot emit_value(struct decoder *decoder, struct op op) {
    return builder_value(decoder->builder, op);
}

static inline slot emit_test(struct decoder *decoder, struct op op) {
    return builder_test(decoder->builder, op);
}

static inline slot literal(struct decoder *decoder, uint32_t bits) {
    return builder_literal(decoder->builder, bits);
}

// The next word of a wide value; RZ stays RZ.
static inline slot next_word(slot value) {
    return value == SLOT_ZERO ? value : value + 1;
}

slot emit_binary(struct decoder *decoder, enum opcode code, enum type type, slot a, slot b);
slot emit_select(struct decoder *decoder, slot condition, slot if_true, slot if_false);
slot emit_compare(struct decoder *decoder, enum type type, slot a, unsigned comparison, slot b);
slot emit_logic(struct decoder *decoder, unsigned table, slot a, slot b, slot c); // of predicates
slot emit_permute(struct decoder *decoder, slot low, uint32_t selector, slot high);
slot emit_extract(struct decoder *decoder, slot word, enum type type, unsigned element);
slot emit_run(struct decoder *decoder, const slot *words, unsigned count); // copies, side by side
// Holds in the lowest of the enabled lanes that have each value of `key`.
slot emit_is_first_with(struct decoder *decoder, slot key);
void emit_move(struct decoder *decoder, slot result, slot value);
void emit_set(struct decoder *decoder, slot result, slot condition);

// ---- Modifiers

static inline bool take_modifier(struct decoder *decoder, const char *word) {
    return take_word(&decoder->statement.modifiers, word);
}

static inline int take_one_of(struct decoder *decoder, const char *choices, int otherwise) {
    return take_choice(&decoder->statement.modifiers, choices, otherwise);
}

int require_one_of(struct decoder *decoder, const char *choices);
uint8_t take_type(struct decoder *decoder, enum type otherwise); // .U16, .F64, .E4M3...
uint8_t take_rounding(struct decoder *decoder);                  // .RZ, .RM, .TRUNC, .FLOOR...
uint16_t take_float_flags(struct decoder *decoder);              // .FTZ .SAT .RELU .NAN .SATFINITE
uint8_t take_comparison(struct decoder *decoder);                // .LT, .GEU, .NAN...
// .AND, .OR or .XOR, as a table that combines its inputs a and b.
uint8_t take_combination(struct decoder *decoder);

// ---- Operands, from left to right

// The next operand, or the one `ahead` of it, without taking it; FIELD_NONE past the last.
struct field *peek_field(struct decoder *decoder, unsigned ahead);
bool next_is(struct decoder *decoder, enum field_kind kind);
struct field *take_field(struct decoder *decoder, enum field_kind kind);

// Reads a sign (`is_negated`...) and clears it, which marks it as understood.
bool take_sign(bool *sign);

slot take_result(struct decoder *decoder);
slot take_result_predicate(struct decoder *decoder);  // PT becomes SLOT_ZERO
slot maybe_result_predicate(struct decoder *decoder); // SLOT_ZERO if something else is next
slot predicate_slot(struct field *field);             // takes its "!"
slot take_predicate(struct decoder *decoder);
slot maybe_predicate(struct decoder *decoder, slot otherwise);

// A register, immediate, constant or symbol, with |x|, -x and ~x applied as `type` means them.
// Notes the register or constant in the instruction.
slot take_source(struct decoder *decoder, enum type type);
// The same, leaving the signs to the caller.
slot take_bare_source(struct decoder *decoder, enum type type);
// The element of a source that .B1, .H1 and their like choose, in the low bits.
slot take_element(struct decoder *decoder, enum type type);

uint32_t take_integer(struct decoder *decoder);
// A name made of `prefix` and a number below `count`: B3, SB0.
uint8_t take_numbered(struct decoder *decoder, const char *prefix, unsigned count);
// A label or function as a code offset, or a number as it stands.
uint32_t take_target(struct decoder *decoder);

// Sets `a` and `immediate` from [R2+0x10] or c[0x3][R2+0x10]. Reads FLAG_WIDE_ADDRESS.
void take_address(struct decoder *decoder, struct op *access);

// ---- Whole results that several instructions share

// Takes the last predicate and .AND, .OR or .XOR, and writes `first` and `second` combined with it.
void finish_set_predicate(struct decoder *decoder, const slot results[2], slot first, slot second);

// The 21 control bits that Maxwell introduced: stall, yield, two scoreboards and the wait mask.
void apply_control_bits(struct instruction *instruction, uint32_t bits);

#endif
