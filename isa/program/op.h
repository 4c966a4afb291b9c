// What instructions compute, as a small set of simple operations on 32 lanes. A reader spells each
// machine instruction as zero or more of these, using temporaries for operand negation, half
// selection, condition codes and the like. An operation that feeds nothing costs nothing to run.
#ifndef WARPTIME_ISA_PROGRAM_OP_H
#define WARPTIME_ISA_PROGRAM_OP_H

#include <stdbool.h>
#include <stdint.h>

// An operand: a kind and a number. A value slot is 32 bits a lane, and wider values and vectors
// take consecutive slots, low word first (`slot + 1` is always the next word). A predicate slot is
// one bit a lane, and may be read through SLOT_NOT.
typedef uint32_t slot;

enum slot_kind {
    KIND_ZERO,      // reads as 0 or false at any width; writes are dropped: RZ, PT as a result
    KIND_REGISTER,  // any number, so virtual registers fit
    KIND_UNIFORM,   // written in all lanes, if any lane is enabled
    KIND_TEMPORARY, // lives until the end of its instruction
    KIND_LITERAL,   // an immediate or a variable's address
    KIND_CONSTANT,  // a word of a constant bank
    KIND_PREDICATE,
    KIND_UNIFORM_PREDICATE,
    KIND_TEMPORARY_PREDICATE,
    SLOT_KINDS
};

enum { SLOT_KIND_SHIFT = 24, SLOT_NUMBERS = 1 << SLOT_KIND_SHIFT };

#define SLOT(kind, number) ((slot)(kind) << SLOT_KIND_SHIFT | (slot)(number))
#define SLOT_ZERO ((slot)0)
#define SLOT_NOT ((slot)1 << 31)
#define SLOT_FALSE SLOT_ZERO
#define SLOT_TRUE SLOT_NOT
#define REGISTER(number) SLOT(KIND_REGISTER, number)
#define UNIFORM(number) SLOT(KIND_UNIFORM, number)
#define PREDICATE(number) SLOT(KIND_PREDICATE, number)
#define UNIFORM_PREDICATE(number) SLOT(KIND_UNIFORM_PREDICATE, number)
#define CONSTANT(bank, offset_bytes) \
    SLOT(KIND_CONSTANT, (slot)(bank) << 14 | (slot)(offset_bytes) >> 2)

static inline enum slot_kind slot_kind(slot operand) {
    return (enum slot_kind)((operand & ~SLOT_NOT) >> SLOT_KIND_SHIFT);
}

static inline uint32_t slot_number(slot operand) {
    return operand & (SLOT_NUMBERS - 1);
}

// Where generic addresses reach the other spaces. Each window is 4 GiB, so its high word tells.
#define CONSTANT_WINDOW UINT64_C(0xfc00000000) // plus bank << 16 | offset
#define SHARED_WINDOW UINT64_C(0xfd00000000)
#define LOCAL_WINDOW UINT64_C(0xfe00000000)

// In a cluster, a shared address is an offset plus this many bytes times its block's rank. Only
// generic accesses heed the rank.
enum { RANK_BYTES = 1 << 24, MAX_CLUSTER_BLOCKS = 16 };

// Code from before Volta, or with 32-bit addresses, finds the windows at this many bits less.
enum { LOW_WINDOW_SHIFT = 8 };

// Types narrower than a word sit in its low bits. Integer results are extended to the word.
enum type {
    TYPE_U32,
    TYPE_S32,
    TYPE_U64,
    TYPE_S64,
    TYPE_U16,
    TYPE_S16,
    TYPE_U8,
    TYPE_S8,
    TYPE_U4,
    TYPE_S4,
    TYPE_F32,
    TYPE_F64,
    TYPE_F16,
    TYPE_BF16,
    TYPE_F16X2,
    TYPE_BF16X2,
    TYPE_TF32, // laid out as F32, with the low 13 bits clear
    TYPE_E4M3,
    TYPE_E5M2,
    TYPES
};

// "Integer" below is U32, S32, U64 or S64; "float" is F32, F64, F16, BF16, F16X2 or BF16X2.
// Operands are of `type` unless said. All sources are read before any result is written.
enum opcode {
    OP_MOVE,   // d = a; any type
    OP_SELECT, // d = p ? a : b; any type

    // Integer or float.
    OP_ADD,          // d = a + b. S32 honours FLAG_SATURATE
    OP_SUBTRACT,     // d = a - b
    OP_MULTIPLY,     // d = a * b, the low half for integers
    OP_MULTIPLY_ADD, // d = a * b + c, fused
    OP_DIVIDE,       // d = a / b, exactly rounded; all ones for an integer over 0; enum division
    OP_MINIMUM,      // d = the lesser; a NaN loses, unless FLAG_KEEP_NAN
    OP_MAXIMUM,
    OP_ABSOLUTE, // d = |a|
    OP_NEGATE,   // d = -a; for floats both touch only the sign bits, but for FLAG_FLUSH
    OP_COMPARE,  // q = a `mode` b (enum comparison); no packed types

    // Integer.
    OP_ADD3,          // d = a + b + c
    OP_ADD_CARRY,     // d = a + b + p; q = the carry out. 32 bits
    OP_MULTIPLY_HIGH, // d = the high half of a * b
    OP_MULTIPLY_WIDE, // d = a * b + c, where d and c have 64 bits and `type` is U32 or S32
    OP_REMAINDER,     // d = a % b; all ones over 0
    OP_AND,
    OP_OR,
    OP_XOR,
    OP_SHIFT_LEFT,  // d = a << b, where b is a U32, clamped to the width
    OP_SHIFT_RIGHT, // arithmetic for signed types

    // 32 bits only.
    OP_LOGIC,        // d = bitwise table `mode` of a (0xf0), b (0xcc), c (0xaa), as LOP3
    OP_SHIFT_ADD,    // d = (a << `mode`) + b, as LEA; mode < 32
    OP_FUNNEL_LEFT,  // d = a word of (c:a) << b, as SHF: the low one, or with FLAG_HIGH the high.
    OP_FUNNEL_RIGHT, // b is clamped to the width of `type`, or with FLAG_WRAP taken modulo it
    OP_PERMUTE,      // d = the bytes of (c:a) that the nibbles of b choose, as PRMT
    OP_EXTRACT,      // d = the (c & 255) bits of a from bit (b & 255), extended by `type`
    OP_INSERT,       // d = c with the (b >> 8 & 255) bits from bit (b & 255) taken from a, as BFI
    OP_COUNT_BITS,   // d = the number of bits set in a
    OP_FIND_LEADING, // d = the position of the highest bit of a (S32: unlike its sign), or all ones
    OP_REVERSE_BITS,
    OP_DOT, // d = c + sum of a's elements (`type`: 8 or 16 bits) times b's bytes (`from`: U8 or
            // S8). 16-bit elements meet the low two bytes, or with FLAG_HIGH the high two

    // Float.
    OP_SQUARE_ROOT,    // d = the root of a, exactly rounded; F32 or F64
    OP_ROUND,          // d = a rounded to a whole number by `rounding`
    OP_FUNCTION,       // d = `mode`(a) (enum function), as MUFU; not F64
    OP_CHECK_DIVISION, // q = a / b needs the slow path, as FCHK; F32

    // d = a, from `from` to `type`, by `rounding`; no packed types (join halves with OP_PERMUTE).
    // Float to integer clamps. FLAG_SATURATE clamps between integers, and a float result to [0, 1].
    OP_CONVERT,

    OP_PREDICATE_LOGIC, // q = table `mode` of the predicates a (0xf0), b (0xcc), c (0xaa)
    OP_SPECIAL,         // d = `mode` (enum special)

    // Across the enabled lanes.
    OP_SHUFFLE, // d = a from the lane that `mode` (enum shuffle), b and c give; q = it was in range
    OP_VOTE,    // d = the lanes where p holds; q = `mode` (enum vote) of them
    OP_MATCH,   // d = the lanes with the same a (U32 or U64). VOTE_ALL in `mode`: q = all are the
                // same, and d = 0 if not. Otherwise give VOTE_ANY
    OP_REDUCE,  // d = `mode` (enum combine) over a; U32 or S32
    OP_FIRST_LANE, // d = a of the lowest enabled lane, as R2UR
    OP_MATRIX,    // d = a * b + c on fragments of shape `mode` (enum matrix_shape), laid out as for
                  // PTX's mma. `from` is a's type, `from_b` is b's, `from_c` is c's, `type` is d's
    OP_TRANSPOSE, // d = the 8x8 matrix of 16-bit elements in a, transposed, as MOVM
    OP_GROUP_MATRIX, // d = a * b + c with factors in shared memory; see group_product.h

    // Memory; at most one an instruction. The address is a + (int32_t)`immediate` in `space`, where
    // a has 64 bits with FLAG_WIDE_ADDRESS. A constant address is bank << 16 | offset.
    OP_LOAD,  // d = `bytes` (1 to 32) at the address; 1 and 2 are sign-extended if `type` is signed
    OP_STORE, // `bytes` at the address = b
    OP_ATOMIC, // d = old value; new value = `mode` (enum combine) of it and b. `bytes` may hold
               // several elements of `type`
    OP_LOAD_MATRIX, // d = `mode` (1, 2 or 4) 8x8 matrices from shared rows, as LDSM; FLAG_TRANSPOSE
    OP_STORE_MATRIX, // the reverse, from b, as STSM
    OP_COPY,         // `bytes` at shared offset b = c bytes from the global address, then zeros
    OP_TOUCH,        // reports the address and moves nothing; never faults: prefetches

    // Memory too, through the object whose handle is c. `mode` is an enum image_shape, and a has a
    // word for each coordinate and then the layer. b is the level and the offsets (struct
    // position). d has a word for each channel in the mask `immediate`.
    OP_SAMPLE, // d = the filtered texel at float coordinates, as TEX
    OP_FETCH,  // d = the texel at integer coordinates, as TLD
    OP_GATHER, // d = channel `immediate` >> GATHER_SHIFT of the four texels round a point, as TLD4
    OP_QUERY,  // d = the width, height, depth and levels, as TXQ; a is the level
    // The first coordinate counts bytes, and `immediate` is an enum boundary.
    OP_SURFACE_LOAD,  // d = `bytes` (1 to 16), zero-extended
    OP_SURFACE_STORE, // `bytes` = b

    // Control; the last operation of its instruction. A target is a code offset: `immediate`, plus
    // a where a is not SLOT_ZERO. Jumps, calls, returns, exits and breaks take the enabled lanes
    // where p does NOT hold, so that an unset p means all: give a second condition inverted.
    OP_JUMP,
    OP_CALL,   // FLAG_STACK: pushes the return address (CAL); otherwise the code passes it itself
    OP_RETURN, // FLAG_STACK: pops it; otherwise jumps to the target, the instruction after a call
    OP_EXIT,
    OP_JUMP_IF_DIVERGED, // jumps if some live lane of the mask b is not active, or c is not 0, as
                         // BRA.DIV; FLAG_INVERT: otherwise, as BRA.CONV

    // Convergence from Volta on; `mode` is the barrier register, 0 to 15. More than one divergent
    // path may be under way, and a path that spins gives way to the others.
    OP_CONVERGE_BEGIN, // BSSY: the register = the enabled lanes
    OP_CONVERGE_WAIT,  // BSYNC: waits for the register's live lanes
    OP_CONVERGE_BREAK, // BREAK: takes lanes out of the register
    OP_CONVERGE_READ,  // BMOV: d = the register; FLAG_CLEAR then empties it
    OP_CONVERGE_WRITE, // BMOV: the register = a
    OP_WARP_SYNC,      // waits for the live lanes of the mask a
    OP_YIELD,          // lets another path of the warp run

    // Convergence before Volta: a stack of tokens; `mode` is an enum token.
    OP_TOKEN_PUSH, // SSY, PBK, PCNT, PRET: notes the target and the active lanes
    OP_TOKEN_WAIT, // SYNC or .S, BRK, CONT: lanes sleep until the nearest such token is popped

    // Block barriers: a is the barrier, b the thread count or 0 for all, `mode` an enum barrier.
    OP_BARRIER,        // also offers p to the barrier's reduction
    OP_BARRIER_RESULT, // of the warp's last barrier: d = threads whose p held; q = `mode` (enum
                       // vote) of them. An instruction of its own, as B2R; not a control operation

    // Control too, since they may wait or end a wait. Their shared addresses lead to other blocks
    // of the cluster only if `space` is SPACE_GENERIC.
    OP_MBARRIER, // `mode` (enum mbarrier_action) on the barrier object at a + `immediate`
    OP_BULK,     // `mode` (enum bulk_action), in the form `immediate`. a has 64 bits: the global
                 // address, or the tensor map's. b is an enum bulk_word each, c four coordinates

    OP_SLEEP,  // a nanoseconds
    OP_SYSTEM, // `mode` (enum system_call) on a and b, which have 64 bits, and c; d = its result
    OP_TRAP,   // faults
    OP_REFUSE, // faults, naming an unsupported feature; see builder_refuse
    OPCODES
};

enum op_flag {
    FLAG_FLUSH = 1 << 0,    // subnormal sources and results become zero: .FTZ
    FLAG_SATURATE = 1 << 1, // a float result is clamped to [0, 1], and NaN becomes 0
    FLAG_RELU = 1 << 2,     // a negative float result becomes 0
    FLAG_FINITE = 1 << 3,   // a conversion clamps to the largest finite value: .SATFINITE
    FLAG_KEEP_NAN = 1 << 4,
    FLAG_HIGH = 1 << 5,
    FLAG_WRAP = 1 << 6,
    FLAG_WIDE_ADDRESS = 1 << 7,
    FLAG_TRANSPOSE = 1 << 8,
    FLAG_STACK = 1 << 9,
    FLAG_WARPGROUP = FLAG_HIGH, // OP_BARRIER: the warpgroup's own, in place of a
    FLAG_INVERT = 1 << 10,
    FLAG_CLEAR = 1 << 11,
    FLAG_A_BY_COLUMN = 1 << 12, // SHAPE_8X8X4 on halves, where a is otherwise by row
    FLAG_B_BY_ROW = 1 << 13,    // and b by column
    FLAG_EXCLUSIVE = 1 << 14,   // OP_WARP_SYNC: lanes with different masks go on apart
    FLAG_ANY_PATH = 1 << 15,    // lanes not enabled take part: any in a shuffle, else those of b
};

enum rounding { ROUND_NEAREST, ROUND_ZERO, ROUND_DOWN, ROUND_UP, ROUND_AWAY /* ties: .RNA */ };

// The outcomes for which a comparison holds, as bits: GEU is GREATER | EQUAL | UNORDERED.
enum comparison {
    COMPARE_LESS = 1,
    COMPARE_EQUAL = 2,
    COMPARE_GREATER = 4,
    COMPARE_UNORDERED = 8,
    COMPARE_LESS_EQUAL = COMPARE_LESS | COMPARE_EQUAL,
    COMPARE_NOT_EQUAL = COMPARE_LESS | COMPARE_GREATER,
    COMPARE_GREATER_EQUAL = COMPARE_GREATER | COMPARE_EQUAL,
    COMPARE_ORDERED = COMPARE_LESS | COMPARE_EQUAL | COMPARE_GREATER,
};

// Inputs of OP_LOGIC and OP_PREDICATE_LOGIC: a table is an expression in these.
enum { TABLE_A = 0xf0, TABLE_B = 0xcc, TABLE_C = 0xaa };

enum function {
    FUNCTION_RECIPROCAL,
    FUNCTION_RECIPROCAL_ROOT,
    FUNCTION_ROOT,
    FUNCTION_EXP2,
    FUNCTION_LOG2,
    FUNCTION_SINE, // of a in whole turns, as the hardware takes it: radians / 2 pi
    FUNCTION_COSINE,
    FUNCTION_TANH,
    FUNCTION_RECIPROCAL_64H, // from a double's high word to one, with `type` F32
    FUNCTION_RECIPROCAL_ROOT_64H,
};

enum special {
    SPECIAL_THREAD_X,
    SPECIAL_THREAD_Y,
    SPECIAL_THREAD_Z,
    SPECIAL_BLOCK_X,
    SPECIAL_BLOCK_Y,
    SPECIAL_BLOCK_Z,
    SPECIAL_LANE,
    SPECIAL_WARP,
    SPECIAL_SM,
    SPECIAL_CLUSTER_RANK,
    SPECIAL_LANES_EQUAL,
    SPECIAL_LANES_BELOW,
    SPECIAL_LANES_UP_TO,
    SPECIAL_LANES_ABOVE,
    SPECIAL_LANES_FROM,
    SPECIAL_CLOCK_LOW, // cycles; the global timer reads the same
    SPECIAL_CLOCK_HIGH,
    // The rest are the same for a whole launch, so builder_launch_value takes them too.
    SPECIAL_BLOCK_SIZE_X,
    SPECIAL_BLOCK_SIZE_Y,
    SPECIAL_BLOCK_SIZE_Z,
    SPECIAL_GRID_SIZE_X,
    SPECIAL_GRID_SIZE_Y,
    SPECIAL_GRID_SIZE_Z,
    SPECIAL_SM_COUNT,
    SPECIAL_DYNAMIC_SHARED_BYTES,
    SPECIAL_TOTAL_SHARED_BYTES, // reserved, static and dynamic
    SPECIAL_STACK_TOP,          // the local address from which the stack grows down
    SPECIAL_IS_CLUSTERED,
    SPECIAL_CLUSTER_BLOCKS,
    SPECIAL_CLUSTER_SIZE_X,
    SPECIAL_CLUSTER_SIZE_Y,
    SPECIAL_CLUSTER_SIZE_Z,
    SPECIAL_CLUSTER_RECIPROCAL_X, // of its size, as F32, rounded up
    SPECIAL_CLUSTER_RECIPROCAL_Y,
    SPECIAL_CLUSTER_RECIPROCAL_Z,
    SPECIAL_CLUSTERS_X, // in the grid
    SPECIAL_CLUSTERS_Y,
    SPECIAL_CLUSTERS_Z,
    SPECIALS
};

// An approximate F32 division multiplies by a reciprocal, which is 0 for a divisor over 2^126.
enum division { DIVISION_EXACT, DIVISION_APPROXIMATE };

enum shuffle { SHUFFLE_INDEX, SHUFFLE_UP, SHUFFLE_DOWN, SHUFFLE_BUTTERFLY };
enum vote { VOTE_ALL, VOTE_ANY, VOTE_SAME };

enum combine {
    COMBINE_ADD,
    COMBINE_MINIMUM,
    COMBINE_MAXIMUM,
    COMBINE_AND,
    COMBINE_OR,
    COMBINE_XOR,
    COMBINE_INCREMENT, // old >= b ? 0 : old + 1
    COMBINE_DECREMENT, // old == 0 || old > b ? b : old - 1
    COMBINE_EXCHANGE,
    COMBINE_COMPARE_SWAP, // old == b ? c : old
    // A barrier object, as U64. The high word counts b arrivals up to 2^31, which flips its top
    // bit; it then starts again from the low word, which is 2^30 less the arrivals in a phase.
    // b's high word says how many of the arrivals drop out of later phases.
    COMBINE_ARRIVE,
};

// M x N x K. SHAPE_8X8X4 on F64 is one product; on F16 it is Volta's four, and one operation is one
// step: `immediate` (0 to 3; for F16 sums 0 or 1) says which two registers of the fragment c and d
// are.
enum matrix_shape {
    SHAPE_8X8X4,
    SHAPE_8X8X16,
    SHAPE_8X8X32,
    SHAPE_16X8X4,
    SHAPE_16X8X8,
    SHAPE_16X8X16,
    SHAPE_16X8X32,
    SHAPE_16X8X64,
    MATRIX_SHAPES
};

enum image_shape {
    IMAGE_1D,
    IMAGE_2D,
    IMAGE_3D,
    IMAGE_CUBE,
    IMAGE_LAYERED, // a bit, for any but IMAGE_3D
    IMAGE_1D_LAYERED = IMAGE_LAYERED,
    IMAGE_2D_LAYERED,
    IMAGE_CUBE_LAYERED = IMAGE_LAYERED | IMAGE_CUBE,
    IMAGE_SHAPES
};

enum { ALL_CHANNELS = 0xf, GATHER_SHIFT = 4 };

// What a surface access does outside the image.
enum boundary { BOUNDARY_ZERO, BOUNDARY_CLAMP, BOUNDARY_TRAP };

enum token { TOKEN_SYNC, TOKEN_BREAK, TOKEN_CONTINUE, TOKEN_RETURN };
enum barrier { BARRIER_WAIT, BARRIER_ARRIVE, BARRIER_CLUSTER_ARRIVE, BARRIER_CLUSTER_WAIT };

// A token has a phase's parity in its top bit, and from bit 11 up, 2^20 less the arrivals pending.
enum mbarrier_action {
    MBARRIER_INITIALISE,   // for b arrivals a phase, starting with that of the token c
    MBARRIER_ARRIVE,       // b times, expecting c more bytes (negative: they came); d = a token
    MBARRIER_DROP,         // the same, and later phases expect b fewer
    MBARRIER_AFTER_COPIES, // as MBARRIER_ARRIVE, once the warp's OP_COPYs have landed
    MBARRIER_TEST,         // q = the phase of the token b has ended
    MBARRIER_WAIT,         // the same, but may sleep until it has
};

enum bulk_action {
    BULK_LOAD,
    BULK_STORE,
    BULK_PREFETCH,   // into L2
    BULK_SHARE,      // from the block's shared address a to another block
    BULK_FETCH_MAP,  // into the unit's cache
    BULK_FORGET_MAP, // the fence that must follow a change to a tensor map
};

enum bulk_form {
    BULK_RANK = 7, // a field: the tensor's dimensions, or 0 for plain bytes
    BULK_IM2COL = 1 << 3,
    BULK_MULTICAST = 1 << 4,
    BULK_EACH_LANE = 1 << 5, // otherwise a warp makes one copy
    BULK_REDUCES = 1 << 6,   // on elements of the map's type, or else of `type`
    BULK_COMBINE_SHIFT = 8,  // to an enum combine
};

enum bulk_word {
    BULK_TILE, // shared addresses
    BULK_BARRIER,
    BULK_EXTRA, // low half: plain bytes / 16, or im2col's offsets. High half: multicast's ranks
    BULK_LAST_COORDINATE,
    BULK_WORDS
};

enum system_call {
    SYSTEM_PRINT,  // prints the format at a with the arguments at b; d (32 bits) = their number
    SYSTEM_ASSERT, // faults with the condition at a and the file name at b. c has four words: the
                   // line, one unused, and the address of the function's name
    SYSTEM_MALLOC, // d (64 bits) = a bytes of the heap, or 0
    SYSTEM_FREE,   // gives back the block at a
    SYSTEM_CALLS
};

// Leave unused fields zero.
struct op {
    uint8_t code; // enum opcode
    uint8_t type; // enum type
    uint8_t from, from_b, from_c;
    uint8_t mode;
    uint8_t rounding; // enum rounding
    uint8_t space;    // enum space
    uint8_t bytes;
    uint16_t flags; // enum op_flag
    uint32_t immediate;
    slot d, q;       // the value and the predicate written
    slot a, b, c, p; // the values and the predicate read
    slot guard;      // set by the builder, from the instruction's
};

// How many consecutive slots each value operand covers; 0 where unused or a predicate.
struct op_widths {
    uint8_t d, a, b, c;
};

// The bits of numbers that both readers spell instructions with.
enum { ONE_F32 = 0x3f800000, ONE_F16 = 0x3c00, ONE_BF16 = 0x3f80, TURNS_A_RADIAN_F32 = 0x3e22f983 };
enum { JOIN_HALVES = 0x5410 }; // the selector of OP_PERMUTE that packs two low halves

enum { MAX_OPERAND_WORDS = 128, CONVERGENCE_REGISTERS = 16 };

struct matrix_size {
    uint8_t m, n, k;
};

// Whether the fields, other than the operands, make sense together. The rest assume it.
bool op_is_well_formed(const struct op *op);
struct op_widths op_widths(const struct op *op);
struct matrix_size matrix_size(enum matrix_shape shape);
uint32_t matrix_tensor_fmas(const struct op *op); // as an instruction's `tensor_fmas` counts them

// The function that the driver supplies under this name, or SYSTEM_CALLS.
enum system_call system_call_named(const char *name);

// OP_PERMUTE's four selectors, the first lowest, for the mode F4E, B4E, RC8, ECL, ECR or RC16.
uint64_t permute_selectors(unsigned mode);

static inline bool op_is_product(const struct op *op) {
    return op->code == OP_MATRIX || op->code == OP_GROUP_MATRIX;
}

static inline bool op_is_memory(const struct op *op) {
    return op->code >= OP_LOAD && op->code <= OP_SURFACE_STORE;
}

static inline bool op_is_texture(const struct op *op) {
    return op->code >= OP_SAMPLE && op->code <= OP_SURFACE_STORE;
}

// Whether it writes memory and returns nothing of it.
static inline bool op_is_store(const struct op *op) {
    return op->code == OP_STORE || op->code == OP_SURFACE_STORE ||
           (op->code == OP_BULK && op->mode == BULK_STORE);
}

// Not counting the layer.
static inline unsigned shape_coordinates(unsigned shape) {
    return shape % IMAGE_LAYERED == IMAGE_CUBE ? 3 : shape % IMAGE_LAYERED + 1;
}

static inline bool op_has_target(const struct op *op) {
    return op->code == OP_JUMP || op->code == OP_CALL || op->code == OP_JUMP_IF_DIVERGED ||
           op->code == OP_TOKEN_PUSH || (op->code == OP_RETURN && !(op->flags & FLAG_STACK));
}

unsigned type_bits(enum type type);
bool type_is_signed(enum type type); // a signed integer
bool type_is_float(enum type type);

#endif
