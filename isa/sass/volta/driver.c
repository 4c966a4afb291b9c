// What the driver puts in constant bank 0, before the parameters. The offsets are those that ptxas
// reads for PTX's special registers.
#include "isa/sass/volta/tables.h"

enum { FIRST_INDEXED_WORD = 0x250, INDEXED_BYTES = 0x80, NOWHERE = UINT16_MAX };

enum filling {
    FIXED,            // `value`
    LAUNCH,           // the enum special in `value`
    RESERVED_SIZE,    // the driver's bytes of shared memory
    PARAMETERS_PLACE, // the first one's offset
    RESERVED_PLACE,   // where they start: before Hopper, after the kernel's own
    GRID_BARRIER_LOW, // the address of the words that cooperative groups count blocks in
    GRID_BARRIER_HIGH,
};

static const struct driver_word {
    uint16_t offset_bytes;
    uint8_t filling;
    uint32_t value;
    enum { ALL_CARDS, BEFORE_HOPPER, HOPPER_ONLY } cards;
} driver_words[] = {
    {0x000, LAUNCH, SPECIAL_BLOCK_SIZE_X, ALL_CARDS},
    {0x004, LAUNCH, SPECIAL_BLOCK_SIZE_Y, ALL_CARDS},
    {0x008, LAUNCH, SPECIAL_BLOCK_SIZE_Z, ALL_CARDS},
    {0x00c, LAUNCH, SPECIAL_GRID_SIZE_X, ALL_CARDS},
    {0x010, LAUNCH, SPECIAL_GRID_SIZE_Y, ALL_CARDS},
    {0x014, LAUNCH, SPECIAL_GRID_SIZE_Z, ALL_CARDS},
    {0x018, FIXED, 0, ALL_CARDS},
    {0x01c, FIXED, SHARED_WINDOW >> 32, ALL_CARDS},
    {0x020, FIXED, 0, ALL_CARDS},
    {0x024, FIXED, LOCAL_WINDOW >> 32, ALL_CARDS},
    {0x028, LAUNCH, SPECIAL_STACK_TOP, ALL_CARDS},
    {0x02c, LAUNCH, SPECIAL_DYNAMIC_SHARED_BYTES, ALL_CARDS},
    {0x030, FIXED, 1, ALL_CARDS}, // %gridid
    {0x034, FIXED, 0, ALL_CARDS},
    {0x10c, LAUNCH, SPECIAL_SM_COUNT, ALL_CARDS},
    {0x114, RESERVED_SIZE, 0, ALL_CARDS},

    {0x040, FIXED, 0, BEFORE_HOPPER}, // bank 0 as a generic address
    {0x044, FIXED, CONSTANT_WINDOW >> 32, BEFORE_HOPPER},
    {0x050, FIXED, 3 * CONSTANT_BANK_BYTES, BEFORE_HOPPER}, // bank 3 as a generic address
    {0x054, FIXED, CONSTANT_WINDOW >> 32, BEFORE_HOPPER},
    {0x08c, GRID_BARRIER_HIGH, 0, BEFORE_HOPPER},
    {0x090, GRID_BARRIER_LOW, 0, BEFORE_HOPPER},
    {0x118, FIXED, 0, BEFORE_HOPPER}, // the descriptor of global accesses
    {0x11c, FIXED, 0, BEFORE_HOPPER},
    {0x124, RESERVED_PLACE, 0, BEFORE_HOPPER},

    {0x044, GRID_BARRIER_HIGH, 0, HOPPER_ONLY},
    {0x048, GRID_BARRIER_LOW, 0, HOPPER_ONLY},
    {0x06c, FIXED, 0, HOPPER_ONLY}, // where the reserved bytes start
    {0x0c0, FIXED, 0, HOPPER_ONLY}, // banks 0 and 3 as generic addresses
    {0x0c4, FIXED, CONSTANT_WINDOW >> 32, HOPPER_ONLY},
    {0x0d0, FIXED, 3 * CONSTANT_BANK_BYTES, HOPPER_ONLY},
    {0x0d4, FIXED, CONSTANT_WINDOW >> 32, HOPPER_ONLY},
    {0x13c, LAUNCH, SPECIAL_TOTAL_SHARED_BYTES, HOPPER_ONLY},
    {0x140, LAUNCH, SPECIAL_IS_CLUSTERED, HOPPER_ONLY},
    {0x144, LAUNCH, SPECIAL_CLUSTER_SIZE_X, HOPPER_ONLY},
    {0x148, LAUNCH, SPECIAL_CLUSTER_SIZE_Y, HOPPER_ONLY},
    {0x14c, LAUNCH, SPECIAL_CLUSTER_SIZE_Z, HOPPER_ONLY},
    {0x150, LAUNCH, SPECIAL_CLUSTER_RECIPROCAL_X, HOPPER_ONLY},
    {0x154, LAUNCH, SPECIAL_CLUSTER_RECIPROCAL_Y, HOPPER_ONLY},
    {0x158, LAUNCH, SPECIAL_CLUSTER_RECIPROCAL_Z, HOPPER_ONLY},
    {0x15c, LAUNCH, SPECIAL_CLUSTERS_X, HOPPER_ONLY},
    {0x160, LAUNCH, SPECIAL_CLUSTERS_Y, HOPPER_ONLY},
    {0x164, LAUNCH, SPECIAL_CLUSTERS_Z, HOPPER_ONLY},
    {0x188, LAUNCH, SPECIAL_CLUSTER_BLOCKS, HOPPER_ONLY},
    {0x198, PARAMETERS_PLACE, 0, HOPPER_ONLY}, // the parameters as a generic address
    {0x19c, FIXED, CONSTANT_WINDOW >> 32, HOPPER_ONLY},
    {0x208, FIXED, 0, HOPPER_ONLY}, // the descriptor of global accesses
    {0x20c, FIXED, 0, HOPPER_ONLY},
};

// Blackwell has Hopper's words in other places.
static const struct {
    uint16_t hopper_offset_bytes, offset_bytes, size_bytes;
} blackwell_moves[] = {
    {0x000, 0x360, 12}, {0x00c, 0x370, 12}, {0x020, 0x2f8, 8},  {0x028, 0x37c, 4},
    {0x02c, 0x2ac, 4},  {0x030, 0x140, 8},  {0x040, 0x250, 48}, {0x0d0, 0x120, 8},
    {0x10c, 0x2d0, 4},  {0x114, 0x16c, 4},  {0x13c, 0x2bc, 4},  {0x140, 0x36c, 4},
    {0x144, 0x2a0, 12}, {0x150, 0x2b0, 12}, {0x15c, 0x2c0, 12}, {0x188, 0x2cc, 4},
    {0x198, 0x348, 16}, {0x208, 0x358, 8},
};

// Or NOWHERE.
static uint32_t offset_of(const struct driver_word *word, unsigned sm_version) {
    if (word->cards == (sm_version >= SM_HOPPER ? BEFORE_HOPPER : HOPPER_ONLY))
        return NOWHERE;
    if (sm_version < SM_BLACKWELL)
        return word->offset_bytes;
    for (size_t i = 0; i < COUNT_OF(blackwell_moves); i++) {
        uint32_t within = (uint32_t)word->offset_bytes - blackwell_moves[i].hopper_offset_bytes;
        if (within < blackwell_moves[i].size_bytes)
            return blackwell_moves[i].offset_bytes + within;
    }
    return NOWHERE;
}

bool volta_is_indexed_driver_word(const struct decoder *decoder, const struct field *address) {
    return decoder->has_read_cga_size && address->bank == 0 &&
           (uint64_t)address->integer - FIRST_INDEXED_WORD < INDEXED_BYTES;
}

void volta_describe_driver(struct builder *builder, unsigned sm_version) {
    for (size_t i = 0; i < COUNT_OF(driver_words); i++) {
        const struct driver_word *word = &driver_words[i];
        uint32_t offset_bytes = offset_of(word, sm_version);
        if (offset_bytes == NOWHERE)
            continue;
        uint32_t value = word->value;
        if (word->filling == RESERVED_SIZE)
            value = builder_program(builder)->reserved_shared_bytes;
        else if (word->filling == PARAMETERS_PLACE)
            value = first_parameter_offset_bytes(sm_version);
        if (word->filling == LAUNCH)
            builder_launch_value(builder, offset_bytes, value);
        else
            builder_constants(builder, 0, offset_bytes, &value, sizeof value);
    }
}

// The block gets the bytes only if the kernel asks where they are.
static slot reserved_place(struct decoder *decoder) {
    enum { ALIGNMENT = 16 };
    builder_program(decoder->builder)->reserved_shared_bytes = DRIVER_SHARED_BYTES;
    slot total =
        emit_value(decoder, (struct op){.code = OP_SPECIAL, .mode = SPECIAL_TOTAL_SHARED_BYTES});
    slot start = emit_binary(decoder, OP_SUBTRACT, TYPE_U32, total,
                             literal(decoder, DRIVER_SHARED_BYTES - (ALIGNMENT - 1)));
    return emit_binary(decoder, OP_AND, TYPE_U32, start, literal(decoder, ~(ALIGNMENT - 1U)));
}

static slot grid_barrier_address(struct decoder *decoder) {
    struct variable words = {.name = "grid barrier", .space = SPACE_GLOBAL, .size_bytes = 8};
    if (decoder->grid_barrier == SLOT_ZERO)
        decoder->grid_barrier =
            builder_address_of(decoder->builder, builder_variable(decoder->builder, words), 0);
    return decoder->grid_barrier;
}

slot volta_driver_word(struct decoder *decoder, uint32_t offset_bytes) {
    const struct driver_word *word = NULL;
    for (size_t i = 0; i < COUNT_OF(driver_words) && !word; i++) {
        if (offset_of(&driver_words[i], decoder->sm_version) == (offset_bytes & ~3U))
            word = &driver_words[i];
    }
    if (!word && offset_bytes < first_parameter_offset_bytes(decoder->sm_version))
        warn(&builder_program(decoder->builder)->warnings,
             "the kernel reads c[0x0][%#x], a value from the driver that is taken as 0",
             offset_bytes);
    switch (word ? word->filling : FIXED) {
    case RESERVED_PLACE:
        return reserved_place(decoder);
    case GRID_BARRIER_LOW:
        return grid_barrier_address(decoder);
    case GRID_BARRIER_HIGH:
        return next_word(grid_barrier_address(decoder));
    default:
        return CONSTANT(0, offset_bytes);
    }
}
