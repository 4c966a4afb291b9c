// The mnemonics of sm_70 to sm_121, a table a file. An older dialect may list them after its own.
#ifndef WARPTIME_ISA_SASS_VOLTA_TABLES_H
#define WARPTIME_ISA_SASS_VOLTA_TABLES_H

#include "isa/sass/decoder.h"

extern const struct mnemonic volta_integer[], volta_bits[], volta_float[], volta_half[],
    volta_tensor[], volta_convert[], volta_memory[], volta_warp[], volta_control[],
    volta_mbarrier[], volta_bulk[], volta_texture[], volta_warpgroup[], volta_elements[],
    volta_blackwell[];

// What WARPSYNC.COLLECTIVE keeps, in slots that no instruction can name: its mask, and a copy of
// the operation's source, which one path may overwrite before the others have read it.
#define COLLECTIVE_MASK REGISTER(SASS_RZ)
#define COLLECTIVE_VALUE REGISTER(SASS_RZ + 1)
#define COLLECTIVE_PREDICATE PREDICATE(SASS_PT)

// FMNMX, and HMNMX2 too.
void volta_decode_extreme(struct decoder *decoder, enum type type);

// OP_MINIMUM if the operand `ahead` is PT, and OP_MAXIMUM if it is !PT. It is not taken.
uint8_t volta_extreme_chosen(struct decoder *decoder, unsigned ahead);

// Marks the instruction as double width if `type` has 64 bits, and returns `type`.
uint8_t volta_note_width(struct decoder *decoder, enum type type);

// One arrival at a barrier object; the result, if there is one, is its state before.
void volta_decode_arrival(struct decoder *decoder);

// Gives a barrier object its count, from an address and the first words of the hardware's layout.
void volta_decode_barrier_setup(struct decoder *decoder);

// Blackwell indexes some of the driver's words by SR_CgaSize, which always reads as 0 here.
bool volta_is_indexed_driver_word(const struct decoder *decoder, const struct field *address);
void volta_describe_driver(struct builder *builder, unsigned sm_version);
slot volta_driver_word(struct decoder *decoder, uint32_t offset_bytes);

#endif
