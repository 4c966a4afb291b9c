// Operations across lanes, against the PTX ISA's definitions.
#include "isa/exec/collective.h"
#include "isa/program/floats.h"
#include "tests/isa/exec/harness.h"

#include <criterion/criterion.h>

static lane_mask collective_evaluate(const struct op *op, struct lanes *d,
                                     const struct sources *sources, lane_mask enabled) {
    const lane_mask q = ON_HOST(HOST_PORTABLE, evaluate_collective)(op, d, sources, enabled);
    for (enum host host = HOST_PORTABLE + 1; host <= best_host(); host++) {
        struct lanes found = *d;
        cr_assert_eq(ON_HOST(host, evaluate_collective)(op, &found, sources, enabled), q);
        cr_assert_arr_eq(&found, d, sizeof found);
    }
    return q;
}

static struct lanes counting(uint32_t first, uint32_t step) {
    struct lanes lanes;
    for (unsigned lane = 0; lane < WARP_LANES; lane++)
        lanes.word[lane] = first + lane * step;
    return lanes;
}

Test(collectives, shuffles_stay_inside_their_segment) {
    static const struct {
        uint8_t mode;
        uint32_t bound, lane_9, lane_14;
        lane_mask in_range;
    } shuffles[] = {
        {SHUFFLE_INDEX, 0x181f, 11, 11, ALL_LANES},
        {SHUFFLE_UP, 0x1800, 9, 11, 0xf8f8f8f8},
        {SHUFFLE_DOWN, 0x181f, 12, 14, 0x1f1f1f1f},
        {SHUFFLE_BUTTERFLY, 0x181f, 10, 13, ALL_LANES},
    };
    for (size_t i = 0; i < COUNT_OF(shuffles); i++) {
        struct lanes in[] = {counting(0, 1), counting(3, 0), counting(shuffles[i].bound, 0)};
        struct lanes d;
        lane_mask q =
            collective_evaluate(&(struct op){.code = OP_SHUFFLE, .mode = shuffles[i].mode}, &d,
                                &(struct sources){in, in + 1, in + 2, 0}, ALL_LANES);
        cr_assert_eq(q, shuffles[i].in_range);
        cr_assert_eq(d.word[9], shuffles[i].lane_9);
        cr_assert_eq(d.word[14], shuffles[i].lane_14);
    }
}

Test(collectives, only_enabled_lanes_count) {
    struct lanes a = counting((uint32_t)-4, 1U << 31);
    struct sources sources = {.a = &a, .p = 0xff};
    struct lanes d;
    struct op op = {.code = OP_VOTE, .mode = VOTE_ALL};
    cr_assert_eq(collective_evaluate(&op, &d, &sources, 0x3c), ALL_LANES);
    cr_assert_eq(d.word[2], 0x3c);
    cr_assert_eq(collective_evaluate(&op, &d, &sources, 0x13c), 0);
    op = (struct op){.code = OP_MATCH, .mode = VOTE_ANY};
    collective_evaluate(&op, &d, &sources, 0x3c);
    cr_assert_eq(d.word[3], 0x28);
    op = (struct op){.code = OP_REDUCE, .type = TYPE_S32, .mode = COMBINE_MAXIMUM};
    collective_evaluate(&op, &d, &sources, 0x5);
    cr_assert_eq(d.word[0], (uint32_t)-4);
    collective_evaluate(&op, &d, &sources, 0x7);
    cr_assert_eq(d.word[0], INT32_MAX - 3);
}

static int a_at(unsigned row, unsigned k) {
    return (int)(row * 3 + k * k) % 11 - 5;
}

static int b_at(unsigned k, unsigned column) {
    return (int)(k * 5 + column * column) % 7 - 3;
}

static uint32_t halves(int low, int high) {
    return (uint32_t)(float_encode(TYPE_F16, low, ROUND_NEAREST, 0) |
                      float_encode(TYPE_F16, high, ROUND_NEAREST, 0) << 16);
}

Test(collectives, a_16x8x16_product_follows_the_fragment_layout) {
    struct lanes a[4], b[2], c[4], d[4];
    for (unsigned lane = 0; lane < WARP_LANES; lane++) {
        for (unsigned i = 0; i < 4; i++) {
            unsigned row = lane / 4 + i % 2 * 8;
            unsigned k = lane % 4 * 2 + i / 2 * 8;
            a[i].word[lane] = halves(a_at(row, k), a_at(row, k + 1));
            b[i / 2].word[lane] = halves(b_at(k, lane / 4), b_at(k + 1, lane / 4));
            c[i].word[lane] = float_bits((float)lane);
        }
    }
    struct op op = {OP_MATRIX, TYPE_F32, TYPE_F16, TYPE_F16, TYPE_F32, .mode = SHAPE_16X8X16};
    ON_HOST(best_host(), multiply_matrices)(&op, d, &(struct sources){a, b, c, 0});
    for (unsigned lane = 0; lane < WARP_LANES; lane++) {
        for (unsigned i = 0; i < 4; i++) {
            int sum = (int)lane;
            for (unsigned k = 0; k < 16; k++)
                sum += a_at(lane / 4 + i / 2 * 8, k) * b_at(k, lane % 4 * 2 + i % 2);
            cr_assert_eq(d[i].word[lane], float_bits((float)sum));
        }
    }
}

Test(collectives, products_have_the_same_bits_on_every_host) {
    uint64_t seed = 1;
    unsigned compared = 0;
    for (unsigned i = 0; i < 100000; i++) {
        struct op op = {.code = OP_MATRIX,
                        .mode = (uint8_t)(next_random(&seed) % MATRIX_SHAPES),
                        .type = (uint8_t)(next_random(&seed) % TYPES),
                        .from = (uint8_t)(next_random(&seed) % TYPES),
                        .flags = i % 2 ? FLAG_SATURATE : 0};
        op.from_b = op.from;
        op.from_c = op.type;
        if (!op_is_well_formed(&op))
            continue;
        // Without the exponents' top bits, values are finite.
        const uint32_t kept_bits = i % 3 ? 0xbfbfbfbf : UINT32_MAX;
        struct lanes sources[3][MAX_OPERAND_WORDS];
        for (size_t k = 0; k < sizeof sources / sizeof(uint32_t); k++)
            sources[k % 3][k / 3 / WARP_LANES].word[k / 3 % WARP_LANES] =
                (uint32_t)next_random(&seed) & kept_bits;
        struct lanes results[2][MAX_OPERAND_WORDS] = {0};
        const struct sources in = {sources[0], sources[1], sources[2], 0};
        for (enum host host = 0; host <= best_host(); host++) {
            ON_HOST(host, multiply_matrices)(&op, results[host > 0], &in);
            if (host > 0 && memcmp(results[0], results[1], sizeof results[0]) != 0)
                cr_assert_fail("shape %u, type %u from %u", op.mode, op.type, op.from);
        }
        compared++;
    }
    cr_assert_gt(compared, 500);
}
