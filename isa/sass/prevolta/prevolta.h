// What the Kepler, Maxwell and Pascal dialects share. These machines differ from later ones in
// three ways: carries and some branches go through condition codes, divergence goes through a stack
// of tokens, and generic addresses of shared and local memory have 32 bits.
#ifndef WARPTIME_ISA_SASS_PREVOLTA_PREVOLTA_H
#define WARPTIME_ISA_SASS_PREVOLTA_PREVOLTA_H

#include "isa/program/scoreboards.h"
#include "isa/sass/decoder.h"

// The condition codes live in predicates that no instruction can name.
#define CC_ZERO PREDICATE(8)
#define CC_SIGN PREDICATE(9)
#define CC_CARRY PREDICATE(10)
#define CC_OVERFLOW PREDICATE(11)
#define CC_SECOND_CARRY PREDICATE(12) // IADD3 can carry two
#define CC_IN_SHARED PREDICATE(13)    // LEA's low word lay in the shared window

// Generic addresses of shared and local memory: a base, and an offset of this many bits.
enum { NARROW_WINDOW_BITS = 24 };
#define NARROW_WINDOW(window) ((uint32_t)((window) >> (32 - NARROW_WINDOW_BITS)))

// Kepler counts reads through the read-only cache itself, and TEXDEPBAR waits on the count.
enum { TEXTURE_SCOREBOARD = COPY_SCOREBOARD };

// R3, or R3.CC.
struct result {
    slot value; // a temporary for RZ.CC
    bool sets_codes;
};

struct result take_coded_result(struct decoder *decoder);

// For a result already written: sets zero and sign from it if asked, and clears the carries.
void finish_coded_result(struct decoder *decoder, struct result result);

struct addend {
    slot value;
    bool is_negated;
};

struct addend take_addend(struct decoder *decoder);

// The adder that ends most integer instructions. Takes .X, which adds the carry.
void emit_sum(struct decoder *decoder, struct result result, struct addend a, struct addend b);

// CC.NEU and its like as a predicate; true if the next operand is something else.
slot maybe_condition(struct decoder *decoder);

static inline slot emit_inverted(struct decoder *decoder, slot value) {
    return emit_binary(decoder, OP_XOR, TYPE_U32, value, literal(decoder, UINT32_MAX));
}

// Decodes the statement, or what is left of it, as Volta's instruction of that name.
static inline void decode_as(struct decoder *decoder, const char *name) {
    find_mnemonic(&volta_dialect, name)->decode(decoder);
}

extern const struct mnemonic prevolta_conditions[], prevolta_integer[], prevolta_float[],
    prevolta_memory[], prevolta_control[], prevolta_video[];

#endif
