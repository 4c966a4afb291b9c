// The shape of each operation: which types and modes it takes, and how wide its operands are.
#include "isa/program/op.h"

#include "isa/base/arithmetic.h"
#include "isa/program/group_product.h"
#include "isa/program/instruction.h"

#include <string.h>

#define ONLY(type) (UINT32_C(1) << (type))
#define WORDS (ONLY(TYPE_U32) | ONLY(TYPE_S32))
#define INTEGERS (WORDS | ONLY(TYPE_U64) | ONLY(TYPE_S64))
#define PACKED (ONLY(TYPE_F16X2) | ONLY(TYPE_BF16X2))
#define FLOATS (ONLY(TYPE_F32) | ONLY(TYPE_F64) | ONLY(TYPE_F16) | ONLY(TYPE_BF16) | PACKED)
#define NUMBERS (INTEGERS | FLOATS)
#define BYTES (ONLY(TYPE_U8) | ONLY(TYPE_S8))
#define SHORTS (ONLY(TYPE_U16) | ONLY(TYPE_S16))
#define ANY (ONLY(TYPES) - 1)

enum { ANY_MODE = 256 };

// Widths that are not a plain count of words.
enum { TYPED = 100, SOURCE, ADDRESS, ACCESS, MODE, FRAGMENT, CHANNELS, POSITION };

static const struct signature {
    uint32_t types;
    uint16_t modes; // how many; 0 where the mode is unused
    struct op_widths widths;
} signatures[OPCODES] = {
    [OP_MOVE] = {ANY, 0, {TYPED, TYPED, 0, 0}},
    [OP_SELECT] = {ANY, 0, {TYPED, TYPED, TYPED, 0}},
    [OP_ADD] = {NUMBERS, 0, {TYPED, TYPED, TYPED, 0}},
    [OP_SUBTRACT] = {NUMBERS, 0, {TYPED, TYPED, TYPED, 0}},
    [OP_MULTIPLY] = {NUMBERS, 0, {TYPED, TYPED, TYPED, 0}},
    [OP_MULTIPLY_ADD] = {NUMBERS, 0, {TYPED, TYPED, TYPED, TYPED}},
    [OP_DIVIDE] = {NUMBERS, 0, {TYPED, TYPED, TYPED, 0}},
    [OP_MINIMUM] = {NUMBERS, 0, {TYPED, TYPED, TYPED, 0}},
    [OP_MAXIMUM] = {NUMBERS, 0, {TYPED, TYPED, TYPED, 0}},
    [OP_ABSOLUTE] = {NUMBERS, 0, {TYPED, TYPED, 0, 0}},
    [OP_NEGATE] = {NUMBERS, 0, {TYPED, TYPED, 0, 0}},
    [OP_COMPARE] = {NUMBERS & ~PACKED, 16, {0, TYPED, TYPED, 0}},
    [OP_ADD3] = {INTEGERS, 0, {TYPED, TYPED, TYPED, TYPED}},
    [OP_ADD_CARRY] = {WORDS, 0, {1, 1, 1, 0}},
    [OP_MULTIPLY_HIGH] = {INTEGERS, 0, {TYPED, TYPED, TYPED, 0}},
    [OP_MULTIPLY_WIDE] = {WORDS, 0, {2, 1, 1, 2}},
    [OP_REMAINDER] = {INTEGERS, 0, {TYPED, TYPED, TYPED, 0}},
    [OP_AND] = {INTEGERS, 0, {TYPED, TYPED, TYPED, 0}},
    [OP_OR] = {INTEGERS, 0, {TYPED, TYPED, TYPED, 0}},
    [OP_XOR] = {INTEGERS, 0, {TYPED, TYPED, TYPED, 0}},
    [OP_SHIFT_LEFT] = {INTEGERS, 0, {TYPED, TYPED, 1, 0}},
    [OP_SHIFT_RIGHT] = {INTEGERS, 0, {TYPED, TYPED, 1, 0}},
    [OP_LOGIC] = {WORDS, ANY_MODE, {1, 1, 1, 1}},
    [OP_SHIFT_ADD] = {WORDS, 32, {1, 1, 1, 0}},
    [OP_FUNNEL_LEFT] = {INTEGERS, 0, {1, 1, 1, 1}},
    [OP_FUNNEL_RIGHT] = {INTEGERS, 0, {1, 1, 1, 1}},
    [OP_PERMUTE] = {WORDS, 0, {1, 1, 1, 1}},
    [OP_EXTRACT] = {WORDS, 0, {1, 1, 1, 1}},
    [OP_INSERT] = {WORDS, 0, {1, 1, 1, 1}},
    [OP_COUNT_BITS] = {WORDS, 0, {1, 1, 0, 0}},
    [OP_FIND_LEADING] = {WORDS, 0, {1, 1, 0, 0}},
    [OP_REVERSE_BITS] = {WORDS, 0, {1, 1, 0, 0}},
    [OP_DOT] = {BYTES | SHORTS, 0, {1, 1, 1, 1}},
    [OP_SQUARE_ROOT] = {FLOATS, 0, {TYPED, TYPED, 0, 0}},
    [OP_ROUND] = {FLOATS, 0, {TYPED, TYPED, 0, 0}},
    [OP_FUNCTION] = {FLOATS & ~ONLY(TYPE_F64), FUNCTION_RECIPROCAL_ROOT_64H + 1, {1, 1, 0, 0}},
    [OP_CHECK_DIVISION] = {ANY, 0, {0, 1, 1, 0}},
    [OP_CONVERT] = {ANY & ~PACKED, 0, {TYPED, SOURCE, 0, 0}},
    [OP_PREDICATE_LOGIC] = {ANY, ANY_MODE, {0, 0, 0, 0}},
    [OP_SPECIAL] = {ANY, SPECIALS, {1, 0, 0, 0}},
    [OP_SHUFFLE] = {ANY, SHUFFLE_BUTTERFLY + 1, {1, 1, 1, 1}},
    [OP_VOTE] = {ANY, VOTE_SAME + 1, {1, 0, 1, 0}},
    [OP_MATCH] = {INTEGERS, VOTE_ANY + 1, {1, TYPED, 1, 0}},
    [OP_REDUCE] = {WORDS, COMBINE_XOR + 1, {1, 1, 1, 0}},
    [OP_FIRST_LANE] = {ANY, 0, {1, 1, 0, 0}},
    [OP_MATRIX] = {WORDS | FLOATS, MATRIX_SHAPES, {FRAGMENT, FRAGMENT, FRAGMENT, FRAGMENT}},
    [OP_TRANSPOSE] = {ANY, 0, {1, 1, 0, 0}},
    [OP_GROUP_MATRIX] = {ANY, 0, {FRAGMENT, FRAGMENT, FRAGMENT, FRAGMENT}},
    [OP_LOAD] = {ANY, 0, {ACCESS, ADDRESS, 0, 0}},
    [OP_STORE] = {ANY, 0, {0, ADDRESS, ACCESS, 0}},
    [OP_ATOMIC] = {NUMBERS | SHORTS, COMBINE_ARRIVE + 1, {ACCESS, ADDRESS, ACCESS, ACCESS}},
    [OP_LOAD_MATRIX] = {ANY, 5, {MODE, ADDRESS, 0, 0}},
    [OP_STORE_MATRIX] = {ANY, 5, {0, ADDRESS, MODE, 0}},
    [OP_COPY] = {ANY, 0, {0, ADDRESS, 1, 1}},
    [OP_TOUCH] = {ANY, 0, {0, ADDRESS, 0, 0}},
    [OP_SAMPLE] = {ANY, IMAGE_SHAPES, {CHANNELS, POSITION, 2, 1}},
    [OP_FETCH] = {ANY, IMAGE_SHAPES, {CHANNELS, POSITION, 2, 1}},
    [OP_GATHER] = {ANY, IMAGE_SHAPES, {CHANNELS, POSITION, 2, 1}},
    [OP_QUERY] = {ANY, IMAGE_1D + 1, {CHANNELS, 1, 0, 1}},
    [OP_SURFACE_LOAD] = {ANY, IMAGE_SHAPES, {ACCESS, POSITION, 0, 1}},
    [OP_SURFACE_STORE] = {ANY, IMAGE_SHAPES, {0, POSITION, ACCESS, 1}},
    [OP_JUMP] = {ANY, 0, {0, 1, 0, 0}},
    [OP_CALL] = {ANY, 0, {0, 1, 0, 0}},
    [OP_RETURN] = {ANY, 0, {0, 1, 0, 0}},
    [OP_EXIT] = {ANY, 0, {0, 0, 0, 0}},
    [OP_JUMP_IF_DIVERGED] = {ANY, 0, {0, 0, 1, 1}},
    [OP_CONVERGE_BEGIN] = {ANY, CONVERGENCE_REGISTERS, {0, 0, 0, 0}},
    [OP_CONVERGE_WAIT] = {ANY, CONVERGENCE_REGISTERS, {0, 0, 0, 0}},
    [OP_CONVERGE_BREAK] = {ANY, CONVERGENCE_REGISTERS, {0, 0, 0, 0}},
    [OP_CONVERGE_READ] = {ANY, CONVERGENCE_REGISTERS, {1, 0, 0, 0}},
    [OP_CONVERGE_WRITE] = {ANY, CONVERGENCE_REGISTERS, {0, 1, 0, 0}},
    [OP_WARP_SYNC] = {ANY, 0, {0, 1, 0, 0}},
    [OP_YIELD] = {ANY, 0, {0, 0, 0, 0}},
    [OP_TOKEN_PUSH] = {ANY, TOKEN_RETURN + 1, {0, 0, 0, 0}},
    [OP_TOKEN_WAIT] = {ANY, TOKEN_RETURN + 1, {0, 0, 0, 0}},
    [OP_BARRIER] = {ANY, BARRIER_CLUSTER_WAIT + 1, {0, 1, 1, 0}},
    [OP_BARRIER_RESULT] = {ANY, VOTE_SAME + 1, {1, 0, 0, 0}},
    [OP_MBARRIER] = {ANY, MBARRIER_WAIT + 1, {1, 1, 1, 1}},
    [OP_BULK] = {ANY, BULK_FORGET_MAP + 1, {0, 2, BULK_WORDS, BULK_WORDS}},
    [OP_SLEEP] = {ANY, 0, {0, 1, 0, 0}},
    [OP_SYSTEM] = {ANY, SYSTEM_CALLS, {2, 2, 2, 1}},
    [OP_TRAP] = {ANY, 0, {0, 0, 0, 0}},
    [OP_REFUSE] = {ANY, 0, {0, 0, 0, 0}},
};

unsigned type_bits(enum type type) {
    static const uint8_t bits[TYPES] = {
        [TYPE_U32] = 32,    [TYPE_S32] = 32,  [TYPE_U64] = 64, [TYPE_S64] = 64,  [TYPE_U16] = 16,
        [TYPE_S16] = 16,    [TYPE_U8] = 8,    [TYPE_S8] = 8,   [TYPE_U4] = 4,    [TYPE_S4] = 4,
        [TYPE_F32] = 32,    [TYPE_F64] = 64,  [TYPE_F16] = 16, [TYPE_BF16] = 16, [TYPE_F16X2] = 32,
        [TYPE_BF16X2] = 32, [TYPE_TF32] = 32, [TYPE_E4M3] = 8, [TYPE_E5M2] = 8,
    };
    return bits[type];
}

bool type_is_signed(enum type type) {
    return type == TYPE_S32 || type == TYPE_S64 || type == TYPE_S16 || type == TYPE_S8 ||
           type == TYPE_S4;
}

bool type_is_float(enum type type) {
    return type >= TYPE_F32;
}

struct matrix_size matrix_size(enum matrix_shape shape) {
    static const struct matrix_size sizes[MATRIX_SHAPES] = {
        {8, 8, 4},  {8, 8, 16},  {8, 8, 32},  {16, 8, 4},
        {16, 8, 8}, {16, 8, 16}, {16, 8, 32}, {16, 8, 64},
    };
    return sizes[shape];
}

// Types count by their width, except that A100 and H100 multiply doubles at a sixteenth of the rate
// of halves. Volta's 8x8x4 is four products, made in four steps, or in two when the sums are
// halves.
uint32_t matrix_tensor_fmas(const struct op *op) {
    const struct matrix_size size = matrix_size(op->mode);
    const uint32_t fmas = (uint32_t)size.m * size.n * size.k;
    if (op->from == TYPE_F64)
        return 16 * fmas;
    if (op->mode == SHAPE_8X8X4 && op->type == TYPE_F16)
        return 2 * fmas;
    return fmas * type_bits(op->from) / type_bits(TYPE_F16);
}

static uint8_t words_of_bits(unsigned bits) {
    return (uint8_t)((bits + 31) / 32);
}

static struct op_widths fragment_widths(const struct op *op) {
    if (op->mode == SHAPE_8X8X4 && op->from != TYPE_F64)
        return (struct op_widths){2, 2, 2, 2};
    struct matrix_size size = matrix_size(op->mode);
    return (struct op_widths){
        .d = words_of_bits(type_bits(op->type) * size.m * size.n / WARP_LANES),
        .a = words_of_bits(type_bits(op->from) * size.m * size.k / WARP_LANES),
        .b = words_of_bits(type_bits(op->from_b) * size.k * size.n / WARP_LANES),
        .c = words_of_bits(type_bits(op->from_c) * size.m * size.n / WARP_LANES),
    };
}

static uint8_t width_of(const struct op *op, uint8_t width) {
    switch (width) {
    case TYPED:
        return words_of_bits(type_bits(op->type));
    case SOURCE:
        return words_of_bits(type_bits(op->from));
    case ADDRESS:
        return op->flags & FLAG_WIDE_ADDRESS ? 2 : 1;
    case ACCESS:
        return words_of_bits(op->bytes * 8U);
    case CHANNELS:
        return (uint8_t)count_bits(op->immediate & ALL_CHANNELS);
    case POSITION:
        return (uint8_t)(shape_coordinates(op->mode) + (op->mode >= IMAGE_LAYERED));
    case MODE:
        return op->mode;
    default:
        return width;
    }
}

struct op_widths op_widths(const struct op *op) {
    if (op->code == OP_MATRIX)
        return fragment_widths(op);
    if (op->code == OP_GROUP_MATRIX)
        return group_widths(op);
    struct op_widths widths = signatures[op->code].widths;
    if (op->code == OP_SYSTEM && op->mode == SYSTEM_ASSERT)
        widths.c = 4;
    if (op->code == OP_SYSTEM && op->mode != SYSTEM_MALLOC)
        widths.d = 1;
    return (struct op_widths){width_of(op, widths.d), width_of(op, widths.a),
                              width_of(op, widths.b), width_of(op, widths.c)};
}

static bool is_sound_access(const struct op *op) {
    bool is_whole = op->bytes != 0 && (op->bytes & (op->bytes - 1)) == 0;
    bool has_space = op->space > SPACE_NONE && op->space <= SPACE_GENERIC;
    switch (op->code) {
    case OP_LOAD:
        return has_space && is_whole && op->bytes <= 32;
    case OP_STORE:
        return has_space && op->space != SPACE_CONSTANT && is_whole && op->bytes <= 32;
    case OP_ATOMIC:
        return has_space && op->space != SPACE_CONSTANT && is_whole && op->bytes <= 16 &&
               op->bytes * 8U >= type_bits(op->type);
    case OP_COPY:
        return is_whole && op->bytes >= 4 && op->bytes <= 16;
    case OP_TOUCH:
        return has_space;
    case OP_SAMPLE:
    case OP_FETCH:
    case OP_GATHER:
    case OP_QUERY:
        return op->immediate >> GATHER_SHIFT < 4;
    case OP_SURFACE_LOAD:
    case OP_SURFACE_STORE:
        return is_whole && op->bytes <= 16 && op->immediate <= BOUNDARY_TRAP;
    default:
        return op->mode == 1 || op->mode == 2 || op->mode == 4;
    }
}

static bool is_sound_matrix(const struct op *op) {
    struct op_widths widths = fragment_widths(op);
    uint32_t used = ONLY(op->type) | ONLY(op->from) | ONLY(op->from_b) | ONLY(op->from_c);
    if (used & (PACKED | ONLY(TYPE_U64) | ONLY(TYPE_S64)) ||
        type_bits(op->from) != type_bits(op->from_b) || type_bits(op->type) < 16 ||
        type_bits(op->from_c) < 16)
        return false;
    if (op->mode == SHAPE_8X8X4 && op->from != TYPE_F64)
        return op->from == TYPE_F16 && op->immediate < (op->type == TYPE_F16 ? 2U : 4U) &&
               !(used & ~(ONLY(TYPE_F16) | ONLY(TYPE_F32)));
    return matrix_size(op->mode).k * type_bits(op->from) >= 128 &&
           (op->from == TYPE_F64 ? matrix_size(op->mode).k <= 16 : widths.a <= 4);
}

bool op_is_well_formed(const struct op *op) {
    if (op->code >= OPCODES || op->type >= TYPES || op->from >= TYPES || op->from_b >= TYPES ||
        op->from_c >= TYPES || op->rounding > ROUND_AWAY)
        return false;
    const struct signature *signature = &signatures[op->code];
    if (!(signature->types & ONLY(op->type)) ||
        (signature->modes != 0 && op->mode >= signature->modes))
        return false;
    if (op_is_memory(op))
        return is_sound_access(op);
    if (op->code == OP_MATRIX)
        return is_sound_matrix(op);
    if (op->code == OP_GROUP_MATRIX)
        return group_is_well_formed(op);
    return op->code != OP_CONVERT || !(ONLY(op->from) & PACKED);
}

enum system_call system_call_named(const char *name) {
    static const char *const names[] = {[SYSTEM_PRINT] = "vprintf",
                                        [SYSTEM_ASSERT] = "__assertfail",
                                        [SYSTEM_MALLOC] = "malloc",
                                        [SYSTEM_FREE] = "free"};
    enum system_call call = 0;
    while (call < SYSTEM_CALLS && strcmp(names[call], name) != 0)
        call++;
    return call;
}

uint64_t permute_selectors(unsigned mode) {
    static const uint64_t selectors[] = {0x6543543243213210, 0x0123701267015670,
                                         0x3333222211110000, 0x3333322232113210,
                                         0x3210221011100000, 0x3232101032321010};
    return selectors[mode];
}
