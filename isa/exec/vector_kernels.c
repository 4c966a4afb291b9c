// Vector loops for the operations that addresses, loop counters and plain arithmetic are made of.
// Most are plain loops over the lanes, which the compiler vectorises.
#include "isa/exec/vectors.h"
#include "isa/program/floats.h"
#include "isa/program/scalar.h"

ALWAYS_INLINE uint32_t result_f32(float value) {
    return isnan(value) ? NAN_F32 : float_bits(value);
}

ALWAYS_INLINE uint32_t flushed(uint32_t bits) {
    return bits & (all_if(bits & UINT32_C(0x7f800000)) | UINT32_C(1) << 31);
}

// As integers, the bits of floats sort as the floats do once negative ones are turned round.
ALWAYS_INLINE uint32_t extreme_f32(bool is_minimum, uint32_t a, uint32_t b) {
    int32_t a_rank = (int32_t)(a ^ all_if((int32_t)a < 0) >> 1);
    int32_t b_rank = (int32_t)(b ^ all_if((int32_t)b < 0) >> 1);
    uint32_t takes_a = all_if((a_rank < b_rank) == is_minimum) & ~all_if(isnan(float_of(a)));
    return result_f32(float_of(choose_bits(takes_a | all_if(isnan(float_of(b))), a, b)));
}

// Only what is in range is converted, so that no lane takes a branch.
ALWAYS_INLINE uint32_t truncated_s32(float value) {
    const bool is_inside = fabsf(value) < 0x1p31F;
    const uint32_t bound = (all_if(value > 0) & INT32_MAX) | (all_if(value < 0) << 31);
    return choose_bits(all_if(is_inside), (uint32_t)(int32_t)(is_inside ? value : 0), bound);
}

ALWAYS_INLINE uint32_t truncated_u32(float value) {
    const uint32_t upper = truncated_s32(value - 0x1p31F) | UINT32_C(1) << 31;
    return choose_bits(all_if(value >= 0x1p31F), upper, truncated_s32(value) & all_if(value > 0));
}

ALWAYS_INLINE uint32_t permuted(uint32_t a, uint32_t selectors, uint32_t c, unsigned byte) {
    uint32_t selector = selectors >> 4 * byte;
    uint32_t value = choose_bits(all_if(selector & 4), c, a) >> (selector & 3) * 8;
    return (choose_bits(all_if(selector & 8), all_if(value & 0x80), value) & UINT8_MAX) << 8 * byte;
}

ALWAYS_INLINE uint32_t shifted_left(uint32_t value, uint32_t count) {
    return value << (count & 31) & all_if(count < 32);
}

ALWAYS_INLINE uint32_t shifted_right(uint32_t value, uint32_t count) {
    return value >> (count & 31) & all_if(count < 32);
}

ALWAYS_INLINE uint32_t at_most(uint32_t value, uint32_t limit) {
    return value < limit ? value : limit;
}

ALWAYS_INLINE uint32_t sign_of(uint32_t value) {
    return all_if((int32_t)value < 0);
}

// Words of (high:low) shifted by up to 64; a count that wraps below zero contributes nothing.
ALWAYS_INLINE uint32_t high_of_left(uint32_t high, uint32_t low, uint32_t count) {
    return shifted_left(high, count) | shifted_right(low, 32 - count) |
           shifted_left(low, count - 32);
}

ALWAYS_INLINE uint32_t low_of_right(uint32_t high, uint32_t low, uint32_t count) {
    return shifted_right(low, count) | shifted_left(high, 32 - count) |
           shifted_right(high, count - 32);
}

ALWAYS_INLINE uint32_t byte_of(uint32_t word, unsigned byte, bool is_signed) {
    const uint32_t top = word << (24 - 8 * byte);
    return is_signed ? (uint32_t)((int32_t)top >> 24) : top >> 24;
}

ALWAYS_INLINE uint32_t dot_bytes(uint32_t a, bool is_a_signed, uint32_t b, bool is_b_signed) {
    return byte_of(a, 0, is_a_signed) * byte_of(b, 0, is_b_signed) +
           byte_of(a, 1, is_a_signed) * byte_of(b, 1, is_b_signed) +
           byte_of(a, 2, is_a_signed) * byte_of(b, 2, is_b_signed) +
           byte_of(a, 3, is_a_signed) * byte_of(b, 3, is_b_signed);
}

ALWAYS_INLINE uint32_t reversed(uint32_t word) {
    word = (word & 0x55555555) << 1 | (word >> 1 & 0x55555555);
    word = (word & 0x33333333) << 2 | (word >> 2 & 0x33333333);
    return __builtin_bswap32((word & 0x0f0f0f0f) << 4 | (word >> 4 & 0x0f0f0f0f));
}

#define KERNEL(name)                                                                          \
    static lane_mask name(                                                                    \
        const struct op *op __attribute__((unused)), struct lanes *d __attribute__((unused)), \
        const struct lanes *a __attribute__((unused)),                                        \
        const struct lanes *b __attribute__((unused)),                                        \
        const struct lanes *c __attribute__((unused)), lane_mask p __attribute__((unused)))

// ---- Written for one lane

// Defines `name`: the statement in every lane.
#define IN_EACH_LANE(name, ...)                                                  \
    KERNEL(name) {                                                               \
        unsigned mode = op->mode;                                                \
        uint32_t width = op->type == TYPE_U64 || op->type == TYPE_S64 ? 64 : 32; \
        lane_mask q = 0;                                                         \
        (void)mode, (void)width;                                                 \
        FOR_LANES (lane) {                                                       \
            __VA_ARGS__;                                                         \
        }                                                                        \
        return q;                                                                \
    }                                                                            \
    static lane_kernel name

#define WORD(name, value) IN_EACH_LANE(name, d->word[lane] = (uint32_t)(value))
#define PAIR(name, value) IN_EACH_LANE(name, set_lane_pair(d, lane, (uint64_t)(value)))
#define HALVES(name, low, high)                                                                   \
    IN_EACH_LANE(name, uint32_t first = (low); uint32_t second = (high); d[0].word[lane] = first; \
                 d[1].word[lane] = second)
#define TEST(name, condition) IN_EACH_LANE(name, q |= all_if(condition) & lane_bits.word[lane])

// The lane's sources: as words, signed, high words, pairs and floats.
#define A a->word[lane]
#define B b->word[lane]
#define C c->word[lane]
#define P ((p & lane_bits.word[lane]) != 0)
#define SA ((int32_t)A)
#define SB ((int32_t)B)
#define A_HIGH a[1].word[lane]
#define B_HIGH b[1].word[lane]
#define A64 lane_pair(a, lane)
#define B64 lane_pair(b, lane)
#define C64 lane_pair(c, lane)
#define FA float_of(A)
#define FB float_of(B)
#define ZA float_of(flushed(A))
#define ZB float_of(flushed(B))

WORD(move, A);
WORD(select_word, choose_bits(all_if(P), A, B));
WORD(add, A + B);
WORD(add3, A + B + C);
WORD(subtract, A - B);
WORD(negate, 0 - A);
WORD(absolute, (A ^ sign_of(A)) - sign_of(A));
WORD(multiply, (A * B));
WORD(multiply_add, (A * B) + C);
WORD(multiply_high_u32, ((uint64_t)A * B) >> 32);
WORD(multiply_high_s32, ((int64_t)SA * SB) >> 32);
WORD(minimum_u32, A < B ? A : B);
WORD(minimum_s32, SA < SB ? SA : SB);
WORD(maximum_u32, A > B ? A : B);
WORD(maximum_s32, SA > SB ? SA : SB);
WORD(and_word, (A & B));
WORD(or_word, A | B);
WORD(xor_word, A ^ B);
WORD(not_b, ~B);
WORD(xor3, A ^ B ^ C);
WORD(and_or, (A & B) | C);
WORD(or_and, A | (B & C));
WORD(logic, apply_table(mode, A, B, C));
WORD(shift_add, (A << mode) + B);
WORD(shift_left, shifted_left(A, B));
WORD(shift_right_u32, shifted_right(A, B));
WORD(shift_right_s32, SA >> at_most(B, 31));
WORD(funnel_left_high, high_of_left(C, A, at_most(B, width)));
WORD(funnel_right_low, low_of_right(C, A, at_most(B, width)));
WORD(funnel_right_high_u32, shifted_right(C, B));
WORD(funnel_right_high_s32, (int32_t)C >> at_most(B, 31));
WORD(rotate_left_high, high_of_left(C, A, B &(width - 1)));
WORD(rotate_right_low, low_of_right(C, A, B &(width - 1)));
WORD(insert, choose_bits(shifted_left(~shifted_left(UINT32_MAX, B >> 8 & UINT8_MAX), B &UINT8_MAX),
                         shifted_left(A, B &UINT8_MAX), C));
WORD(reverse_bits, reversed(A));
WORD(find_leading_u32, A == 0 ? -1 : 31 - __builtin_clz(A));
WORD(dot_s8, C + dot_bytes(A, true, B, true));
WORD(dot_u8, C + dot_bytes(A, false, B, false));
WORD(permute_bytes,
     permuted(A, B, C, 0) | permuted(A, B, C, 1) | permuted(A, B, C, 2) | permuted(A, B, C, 3));
WORD(extract_u32, shifted_right(A, B &UINT8_MAX) & ~shifted_left(UINT32_MAX, C &UINT8_MAX));
WORD(low_u16, (uint16_t)A);
WORD(low_s16, (int16_t)A);
WORD(low_u8, (uint8_t)A);
WORD(divide_u32, B == 0 ? UINT32_MAX : A / B);
WORD(divide_s32, B == 0 ? -1 : (int64_t)SA / SB);
WORD(remainder_u32, B == 0 ? UINT32_MAX : A % B);
WORD(remainder_s32, B == 0 ? -1 : (int64_t)SA % SB);
WORD(count_bits, __builtin_popcount(A));

HALVES(move_pair, A, A_HIGH);
HALVES(select_pair, choose_bits(all_if(P), A, B), choose_bits(all_if(P), A_HIGH, B_HIGH));
HALVES(add_pair, A + B, A_HIGH + B_HIGH + (A + B < A));
HALVES(subtract_pair, A - B, A_HIGH - B_HIGH - (A < B));
HALVES(and_pair, (A & B), (A_HIGH & B_HIGH));
HALVES(or_pair, A | B, A_HIGH | B_HIGH);
HALVES(xor_pair, A ^ B, A_HIGH ^ B_HIGH);
HALVES(shift_left_pair, shifted_left(A, B), high_of_left(A_HIGH, A, B));
HALVES(shift_right_u64, low_of_right(A_HIGH, A, B), shifted_right(A_HIGH, B));
HALVES(widen_u32, A, 0);
HALVES(widen_s32, A, sign_of(A));
PAIR(add3_pair, A64 + B64 + C64);
PAIR(multiply_pair, (A64 * B64));
PAIR(multiply_add_pair, (A64 * B64) + C64);

WORD(negate_f32, A ^ UINT32_C(1) << 31);
WORD(absolute_f32, (A & INT32_MAX));
WORD(add_f32, result_f32(FA + FB));
WORD(subtract_f32, result_f32(FA - FB));
WORD(multiply_f32, result_f32((FA * FB)));
WORD(multiply_add_f32, result_f32(fmaf(FA, FB, float_of(C))));
WORD(divide_f32, result_f32(FA / FB));
WORD(add_flushed, flushed(result_f32(ZA + ZB)));
WORD(multiply_flushed, flushed(result_f32((ZA * ZB))));
WORD(multiply_add_flushed, flushed(result_f32(fmaf(ZA, ZB, float_of(flushed(C))))));
TEST(check_division, division_is_hard(A, B));
WORD(minimum_f32, extreme_f32(true, A, B));
WORD(maximum_f32, extreme_f32(false, A, B));
WORD(reciprocal, flushed(result_f32(1 / ZA)));
WORD(reciprocal_root, result_f32((float)(1 / sqrt((double)ZA))));
WORD(f32_to_s32, truncated_s32(FA));
WORD(f32_to_u32, truncated_u32(FA));
HALVES(negate_f64, A, A_HIGH ^ UINT32_C(1) << 31);
HALVES(absolute_f64, A, (A_HIGH & INT32_MAX));
WORD(s32_to_f32, float_bits((float)SA));
WORD(u32_to_f32, float_bits((float)A));

// ---- Written for vectors. Two things defeat the compiler: gathering a bit from each lane into a
// mask, and 64-bit values whose halves lie in separate arrays.

// The 64-bit values of the even lanes, or of the odd ones.
ALWAYS_INLINE pairs evens(const struct lanes *pair, unsigned at) {
    return ((pairs)WORDS_AT(pair, at) & UINT32_MAX) | (pairs)WORDS_AT(pair + 1, at) << 32;
}

ALWAYS_INLINE pairs odds(const struct lanes *pair, unsigned at) {
    return (pairs)WORDS_AT(pair, at) >> 32 | ((pairs)WORDS_AT(pair + 1, at) & UINT64_MAX << 32);
}

ALWAYS_INLINE void store_pairs(struct lanes *pair, unsigned at, pairs even, pairs odd) {
    WORDS_AT(pair, at) = (words)((even & UINT32_MAX) | odd << 32);
    WORDS_AT(pair + 1, at) = (words)(even >> 32 | (odd & UINT64_MAX << 32));
}

ALWAYS_INLINE lane_mask multiply_wide(bool is_signed, struct lanes *d, const struct lanes *a,
                                      const struct lanes *b, const struct lanes *c) {
    FOR_VECTORS (at) {
        const pairs x = (pairs)WORDS_AT(a, at);
        const pairs y = (pairs)WORDS_AT(b, at);
        store_pairs(d, at, wide_products(is_signed, x, y) + evens(c, at),
                    wide_products(is_signed, x >> 32, y >> 32) + odds(c, at));
    }
    return 0;
}

KERNEL(multiply_wide_s32) {
    return multiply_wide(true, d, a, b, c);
}

KERNEL(multiply_wide_u32) {
    return multiply_wide(false, d, a, b, c);
}

KERNEL(add_carry) {
    lane_mask carries = 0;
    FOR_VECTORS (at) {
        const words sum = WORDS_AT(a, at) + WORDS_AT(b, at);
        const words total = sum - lanes_of(p, at);
        carries |= mask_of((sum < WORDS_AT(a, at)) | (total < sum), at);
        WORDS_AT(d, at) = total;
    }
    return carries;
}

struct order {
    lane_mask less, equal, greater;
};

ALWAYS_INLINE lane_mask outcome(const struct op *op, struct order order) {
    const lane_mask unordered = ~(order.less | order.equal | order.greater);
    return (order.less & all_if(op->mode & COMPARE_LESS)) |
           (order.equal & all_if(op->mode & COMPARE_EQUAL)) |
           (order.greater & all_if(op->mode & COMPARE_GREATER)) |
           (unordered & all_if(op->mode & COMPARE_UNORDERED));
}

ALWAYS_INLINE struct order total_order(lane_mask less, lane_mask equal) {
    return (struct order){less, equal, ~(less | equal)};
}

ALWAYS_INLINE struct order order_of_words(bool is_signed, const struct lanes *a,
                                          const struct lanes *b) {
    lane_mask less = 0;
    lane_mask equal = 0;
    FOR_VECTORS (at) {
        const words x = WORDS_AT(a, at);
        const words y = WORDS_AT(b, at);
        less |= mask_of(is_signed ? (signed_words)x < (signed_words)y : x < y, at);
        equal |= mask_of(x == y, at);
    }
    return total_order(less, equal);
}

KERNEL(compare_s32) {
    return outcome(op, order_of_words(true, a, b));
}

KERNEL(compare_u32) {
    return outcome(op, order_of_words(false, a, b));
}

KERNEL(compare_pairs) {
    const struct order low = order_of_words(false, a, b);
    const struct order high = order_of_words(op->type == TYPE_S64, a + 1, b + 1);
    return outcome(op, total_order(high.less | (high.equal & low.less), high.equal & low.equal));
}

ALWAYS_INLINE floats compared_floats(bool flushes, words bits) {
    return (floats)(flushes ? bits & (words)((bits & float_bits(INFINITY)) != 0) : bits);
}

ALWAYS_INLINE struct order order_of_floats(bool flushes, const struct lanes *a,
                                           const struct lanes *b) {
    struct order order = {0};
    FOR_VECTORS (at) {
        const floats x = compared_floats(flushes, WORDS_AT(a, at));
        const floats y = compared_floats(flushes, WORDS_AT(b, at));
        order.less |= mask_of(x < y, at);
        order.equal |= mask_of(x == y, at);
        order.greater |= mask_of(x > y, at);
    }
    return order;
}

KERNEL(compare_f32) {
    return outcome(op, order_of_floats(false, a, b));
}

KERNEL(compare_flushed) {
    return outcome(op, order_of_floats(true, a, b));
}

ALWAYS_INLINE lane_mask mask_of_both(signed_pairs even, signed_pairs odd, unsigned at) {
    return mask_of((signed_words)((pairs)even >> 32 | (pairs)odd << 32), at);
}

KERNEL(compare_f64) {
    struct order order = {0};
    FOR_VECTORS (at) {
        const doubles x[] = {(doubles)evens(a, at), (doubles)odds(a, at)};
        const doubles y[] = {(doubles)evens(b, at), (doubles)odds(b, at)};
        order.less |= mask_of_both(x[0] < y[0], x[1] < y[1], at);
        order.equal |= mask_of_both(x[0] == y[0], x[1] == y[1], at);
        order.greater |= mask_of_both(x[0] > y[0], x[1] > y[1], at);
    }
    return outcome(op, order);
}

ALWAYS_INLINE pairs result_f64(enum opcode code, pairs a, pairs b, pairs c) {
    const doubles result = code == OP_ADD        ? (doubles)a + (doubles)b
                           : code == OP_SUBTRACT ? (doubles)a - (doubles)b
                           : code == OP_MULTIPLY ? (doubles)a * (doubles)b
                                                 : fused((doubles)a, (doubles)b, (doubles)c);
    return (pairs)choose(is_nan(result), (doubles)(NAN_F64 + (pairs){0}), result);
}

#define DOUBLE(name, code)                                                                 \
    KERNEL(name) {                                                                         \
        FOR_VECTORS (at)                                                                   \
            store_pairs(d, at, result_f64(code, evens(a, at), evens(b, at), evens(c, at)), \
                        result_f64(code, odds(a, at), odds(b, at), odds(c, at)));          \
        return 0;                                                                          \
    }                                                                                      \
    static lane_kernel name

DOUBLE(add_f64, OP_ADD);
DOUBLE(subtract_f64, OP_SUBTRACT);
DOUBLE(multiply_f64, OP_MULTIPLY);
DOUBLE(multiply_add_f64, OP_MULTIPLY_ADD);

// ---- Choosing

#define ONLY(type) (UINT32_C(1) << TYPE_##type)
#define WORDS (ONLY(U32) | ONLY(S32))
#define PAIRS (ONLY(U64) | ONLY(S64))
#define UNSIGNED (ONLY(U32) | ONLY(U64))
#define ANY_PAIR (PAIRS | ONLY(F64))
enum { ANY = -1 };

#define ROUNDED(rounding) ((uint32_t)(rounding) << 16)

// The first row that fits is taken.
static const struct choice {
    uint8_t code;
    uint32_t types;
    int variant;        // the mode, or the source type of a conversion or a dot product
    uint32_t modifiers; // flags, and the rounding
    lane_kernel *kernel;
} choices[] = {
    {OP_MOVE, ANY_PAIR, ANY, 0, move_pair},
    {OP_MOVE, ~ANY_PAIR, ANY, 0, move},
    {OP_SELECT, ANY_PAIR, ANY, 0, select_pair},
    {OP_SELECT, ~ANY_PAIR, ANY, 0, select_word},
    {OP_ADD, WORDS, ANY, 0, add},
    {OP_ADD, PAIRS, ANY, 0, add_pair},
    {OP_ADD, ONLY(F32), ANY, 0, add_f32},
    {OP_ADD, ONLY(F64), ANY, 0, add_f64},
    {OP_ADD3, WORDS, ANY, 0, add3},
    {OP_ADD3, PAIRS, ANY, 0, add3_pair},
    {OP_ADD_CARRY, WORDS, ANY, 0, add_carry},
    {OP_SUBTRACT, WORDS, ANY, 0, subtract},
    {OP_SUBTRACT, PAIRS, ANY, 0, subtract_pair},
    {OP_SUBTRACT, ONLY(F32), ANY, 0, subtract_f32},
    {OP_SUBTRACT, ONLY(F64), ANY, 0, subtract_f64},
    {OP_NEGATE, WORDS, ANY, 0, negate},
    {OP_NEGATE, ONLY(F32), ANY, 0, negate_f32},
    {OP_ABSOLUTE, ONLY(S32), ANY, 0, absolute},
    {OP_ABSOLUTE, ONLY(F32), ANY, 0, absolute_f32},
    {OP_MULTIPLY, WORDS, ANY, 0, multiply},
    {OP_MULTIPLY, PAIRS, ANY, 0, multiply_pair},
    {OP_MULTIPLY, ONLY(F32), ANY, 0, multiply_f32},
    {OP_MULTIPLY, ONLY(F64), ANY, 0, multiply_f64},
    {OP_MULTIPLY_ADD, WORDS, ANY, 0, multiply_add},
    {OP_MULTIPLY_ADD, PAIRS, ANY, 0, multiply_add_pair},
    {OP_MULTIPLY_ADD, ONLY(F32), ANY, 0, multiply_add_f32},
    {OP_MULTIPLY_ADD, ONLY(F64), ANY, 0, multiply_add_f64},
    {OP_MULTIPLY_HIGH, ONLY(U32), ANY, 0, multiply_high_u32},
    {OP_MULTIPLY_HIGH, ONLY(S32), ANY, 0, multiply_high_s32},
    {OP_MULTIPLY_WIDE, ONLY(U32), ANY, 0, multiply_wide_u32},
    {OP_MULTIPLY_WIDE, ONLY(S32), ANY, 0, multiply_wide_s32},
    {OP_DIVIDE, ONLY(F32), DIVISION_EXACT, 0, divide_f32},
    {OP_MINIMUM, ONLY(U32), ANY, 0, minimum_u32},
    {OP_MINIMUM, ONLY(S32), ANY, 0, minimum_s32},
    {OP_MAXIMUM, ONLY(U32), ANY, 0, maximum_u32},
    {OP_MAXIMUM, ONLY(S32), ANY, 0, maximum_s32},
    {OP_COMPARE, ONLY(S32), ANY, 0, compare_s32},
    {OP_COMPARE, ONLY(U32), ANY, 0, compare_u32},
    {OP_COMPARE, PAIRS, ANY, 0, compare_pairs},
    {OP_COMPARE, ONLY(F32), ANY, 0, compare_f32},
    {OP_COMPARE, ONLY(F64), ANY, 0, compare_f64},
    {OP_AND, WORDS, ANY, 0, and_word},
    {OP_AND, PAIRS, ANY, 0, and_pair},
    {OP_OR, WORDS, ANY, 0, or_word},
    {OP_OR, PAIRS, ANY, 0, or_pair},
    {OP_XOR, WORDS, ANY, 0, xor_word},
    {OP_XOR, PAIRS, ANY, 0, xor_pair},
    {OP_LOGIC, WORDS, (TABLE_A & TABLE_B), 0, and_word},
    {OP_LOGIC, WORDS, TABLE_A | TABLE_B, 0, or_word},
    {OP_LOGIC, WORDS, TABLE_A ^ TABLE_B, 0, xor_word},
    {OP_LOGIC, WORDS, UINT8_MAX ^ TABLE_B, 0, not_b},
    {OP_LOGIC, WORDS, TABLE_A ^ TABLE_B ^ TABLE_C, 0, xor3},
    {OP_LOGIC, WORDS, (TABLE_A & TABLE_B) | TABLE_C, 0, and_or},
    {OP_LOGIC, WORDS, TABLE_A | (TABLE_B & TABLE_C), 0, or_and},
    {OP_LOGIC, WORDS, ANY, 0, logic},
    {OP_SHIFT_ADD, WORDS, ANY, 0, shift_add},
    {OP_SHIFT_LEFT, WORDS, ANY, 0, shift_left},
    {OP_SHIFT_LEFT, PAIRS, ANY, 0, shift_left_pair},
    {OP_SHIFT_RIGHT, ONLY(U32), ANY, 0, shift_right_u32},
    {OP_SHIFT_RIGHT, ONLY(S32), ANY, 0, shift_right_s32},
    {OP_SHIFT_RIGHT, ONLY(U64), ANY, 0, shift_right_u64},
    {OP_FUNNEL_LEFT, WORDS | PAIRS, ANY, 0, shift_left},
    {OP_FUNNEL_LEFT, WORDS | PAIRS, ANY, FLAG_HIGH, funnel_left_high},
    {OP_FUNNEL_RIGHT, WORDS | ONLY(U64), ANY, 0, funnel_right_low},
    {OP_FUNNEL_RIGHT, UNSIGNED, ANY, FLAG_HIGH, funnel_right_high_u32},
    {OP_FUNNEL_RIGHT, ONLY(S32) | ONLY(S64), ANY, FLAG_HIGH, funnel_right_high_s32},
    {OP_FUNNEL_LEFT, WORDS | PAIRS, ANY, FLAG_HIGH | FLAG_WRAP, rotate_left_high},
    {OP_FUNNEL_RIGHT, WORDS | ONLY(U64), ANY, FLAG_WRAP, rotate_right_low},
    {OP_INSERT, WORDS, ANY, 0, insert},
    {OP_REVERSE_BITS, WORDS, ANY, 0, reverse_bits},
    {OP_FIND_LEADING, ONLY(U32), ANY, 0, find_leading_u32},
    {OP_DOT, ONLY(S8), TYPE_S8, 0, dot_s8},
    {OP_DOT, ONLY(U8), TYPE_U8, 0, dot_u8},
    {OP_COUNT_BITS, WORDS, ANY, 0, count_bits},
    {OP_PERMUTE, WORDS, ANY, 0, permute_bytes},
    {OP_EXTRACT, ONLY(U32), ANY, 0, extract_u32},
    {OP_DIVIDE, ONLY(U32), ANY, 0, divide_u32},
    {OP_DIVIDE, ONLY(S32), ANY, 0, divide_s32},
    {OP_REMAINDER, ONLY(U32), ANY, 0, remainder_u32},
    {OP_REMAINDER, ONLY(S32), ANY, 0, remainder_s32},
    {OP_NEGATE, ONLY(F64), ANY, 0, negate_f64},
    {OP_ABSOLUTE, ONLY(F64), ANY, 0, absolute_f64},
    {OP_ADD, ONLY(F32), ANY, FLAG_FLUSH, add_flushed},
    {OP_MULTIPLY, ONLY(F32), ANY, FLAG_FLUSH, multiply_flushed},
    {OP_MULTIPLY_ADD, ONLY(F32), ANY, FLAG_FLUSH, multiply_add_flushed},
    {OP_COMPARE, ONLY(F32), ANY, FLAG_FLUSH, compare_flushed},
    {OP_CHECK_DIVISION, ONLY(F32) | WORDS, ANY, 0, check_division},
    {OP_MINIMUM, ONLY(F32), ANY, 0, minimum_f32},
    {OP_MAXIMUM, ONLY(F32), ANY, 0, maximum_f32},
    {OP_FUNCTION, ONLY(F32), FUNCTION_RECIPROCAL, FLAG_FLUSH, reciprocal},
    {OP_FUNCTION, ONLY(F32), FUNCTION_RECIPROCAL_ROOT, FLAG_FLUSH, reciprocal_root},
    {OP_CONVERT, ONLY(S32), TYPE_F32, ROUNDED(ROUND_ZERO), f32_to_s32},
    {OP_CONVERT, ONLY(U32), TYPE_F32, ROUNDED(ROUND_ZERO), f32_to_u32},
    {OP_CONVERT, ONLY(U32), TYPE_F32, ROUNDED(ROUND_ZERO) | FLAG_FLUSH, f32_to_u32},
    {OP_CONVERT, WORDS, TYPE_U16, 0, low_u16},
    {OP_CONVERT, WORDS, TYPE_S16, 0, low_s16},
    {OP_CONVERT, WORDS, TYPE_U8, 0, low_u8},
    {OP_CONVERT, PAIRS, TYPE_U32, 0, widen_u32},
    {OP_CONVERT, PAIRS, TYPE_S32, 0, widen_s32},
    {OP_CONVERT, WORDS, TYPE_U64, 0, move},
    {OP_CONVERT, WORDS, TYPE_S64, 0, move},
    {OP_CONVERT, ONLY(F32), TYPE_S32, 0, s32_to_f32},
    {OP_CONVERT, ONLY(F32), TYPE_U32, 0, u32_to_f32},
};

lane_kernel *HOSTED(plain_kernel_for)(const struct op *op) {
    int variant = op->code == OP_CONVERT || op->code == OP_DOT ? op->from : op->mode;
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        const struct choice *choice = &choices[i];
        if (choice->code == op->code && choice->types >> op->type & 1 &&
            choice->modifiers == (op->flags | ROUNDED(op->rounding)) &&
            (choice->variant == ANY || choice->variant == variant))
            return choice->kernel;
    }
    return NULL;
}
