// Warpgroup products beyond what the card's own results in tests/kernels show.
#include "isa/exec/group_sums.h"
#include "isa/program/floats.h"
#include "tests/support/snippet.h"
#include "tests/support/started.h"

#include <criterion/criterion.h>
#include <stdlib.h>

enum { COLUMNS = 16, SUM_WORDS = 8 };

static struct op product_of(enum type sums, enum type factors) {
    return (struct op){OP_GROUP_MATRIX, (uint8_t)sums, (uint8_t)factors, (uint8_t)factors,
                       .immediate = COLUMNS};
}

static void fill(void *bytes, size_t count, unsigned mask, unsigned *seed) {
    for (size_t i = 0; i < count; i++)
        ((uint8_t *)bytes)[i] = (uint8_t)((unsigned)rand_r(seed) & mask);
}

// A NaN in A's last row sends every sum the slow way, and spoils only that row.
Test(group_matrix, the_quick_way_gives_the_bits_of_the_definition_on_every_host) {
    const struct op products[] = {product_of(TYPE_F32, TYPE_F16), product_of(TYPE_F16, TYPE_F16),
                                  product_of(TYPE_F32, TYPE_E4M3), product_of(TYPE_F16, TYPE_E5M2)};
    static struct factors factors;
    unsigned seed = 1;
    for (const struct op *op = products; op < products + COUNT_OF(products); op++) {
        struct lanes old[SUM_WORDS] = {0};
        struct lanes sums[HOSTS + 1][SUM_WORDS] = {0};
        fill(&factors, sizeof factors, 0xbb, &seed);
        ON_HOST(HOST_PORTABLE, group_sums)(op, &factors, old, NULL);
        fill(&factors, sizeof factors, 0xbb, &seed);
        for (enum host host = 0; host <= best_host(); host++) {
            memcpy(sums[host], old, sizeof old);
            ON_HOST(host, group_sums)(op, &factors, sums[host], sums[host]);
            cr_assert_arr_eq(sums[0], sums[host], sizeof sums[0]);
        }
        memset(factors.rows[GROUP_WARP_ROWS - 1].bytes, 0xff, 2);
        ON_HOST(best_host(), group_sums)(op, &factors, sums[HOSTS], old);
        cr_assert_arr_neq(sums[0], sums[HOSTS], sizeof sums[0]);
        for (unsigned word = 0; word < SUM_WORDS; word++)
            cr_assert_arr_eq(sums[0][word].word, sums[HOSTS][word].word, 28 * sizeof(uint32_t));
    }
}

Test(group_matrix, a_sum_of_8_bit_floats_keeps_13_bits) {
    enum { ONE_E4M3 = 0x38 };
    const struct op op = product_of(TYPE_F32, TYPE_E4M3);
    static struct factors ones;
    memset(&ones, ONE_E4M3, sizeof ones);
    struct lanes sums[SUM_WORDS] = {{{float_bits(8192), float_bits(16384)}}};
    ON_HOST(best_host(), group_sums)(&op, &ones, sums, sums);
    cr_assert_eq(float_of(sums[0].word[0]), 8192 + 32);
    cr_assert_eq(float_of(sums[0].word[1]), 16384);
}

static bool run_with_descriptor_out_of_bounds(enum slice slice, wt_error *error) {
    struct program *program = snippet_program(
        (struct snippet){.parameters = "8",
                         .shared_bytes = 1024,
                         .code = "UMOV UR6, 0x400\n"
                                 "HGMMA.64x8x16.F32 R4, gdesc[UR4], RZ, !UPT, gsb0\n"
                                 "WARPGROUP.DEPBAR.LE gsb0, 0x0\n"
                                 "LDC.64 R2, c[0x0][0x210]\n"
                                 "STG.E [R2.64], R4\n"
                                 "EXIT\n"});
    const struct launch_setup setup = {.grid = {1, 1, 1}, .block = {128, 1, 1}, .slice = slice};
    struct started started = start_launch(program, &setup, ARGUMENT_SPECS("f32[1]"), error);
    const bool has_ended = run_blocks(&started, 1, error);
    started_free(&started);
    program_free(program);
    return has_ended;
}

Test(group_matrix, factors_are_read_and_checked_only_where_values_are_wanted) {
    wt_error error = {0};
    cr_assert(run_with_descriptor_out_of_bounds(SLICE_ADDRESSES, &error), "%s", error.message);
    cr_assert_not(run_with_descriptor_out_of_bounds(SLICE_EVERYTHING, &error));
    cr_assert(strstr(error.message, "reaches shared address 16384"), "%s", error.message);
}

Test(group_matrix, a_shape_that_the_types_do_not_have_is_refused) {
    static const char *const statements[] = {
        "HGMMA.64x8x32.F32 R4, gdesc[UR4], R4", "HGMMA.64x12x16.F32 R4, gdesc[UR4], R4",
        "HGMMA.64x264x16.F32 R4, gdesc[UR4], R4", "IGMMA.64x8x32.S8.S8 R4, gdesc[UR4].tnspB, R4"};
    for (size_t i = 0; i < COUNT_OF(statements); i++) {
        wt_error error = {0};
        cr_assert_null(snippet_decode((struct snippet){.code = statements[i]}, &error));
        cr_assert(strstr(error.message, "does not have this shape"), "%s", error.message);
    }
}

// Each warp reads what the last of its own warpgroup wrote; the other warpgroup never comes.
Test(group_matrix, arrive_and_wait_make_a_barrier_for_one_warpgroup) {
    struct program *program =
        snippet_program((struct snippet){.parameters = "8",
                                         .shared_bytes = 1024,
                                         .code = "S2R R0, SR_TID.X\n"
                                                 "ISETP.GE.AND P0, PT, R0, 0x80, PT\n"
                                                 "@!P0 BRA `(end)\n"
                                                 "SHF.L.U32 R4, R0, 0x2, RZ\n"
                                                 "STS [R4+0x400], R0\n"
                                                 "WARPGROUP.ARRIVE\n"
                                                 "WARPGROUP.WAIT\n"
                                                 "LDS R5, [0x7fc]\n"
                                                 "LDC.64 R2, c[0x0][0x210]\n"
                                                 "IADD3 R2, R2, R4, RZ\n"
                                                 "STG.E [R2.64], R5\n"
                                                 "end:\n"
                                                 "BAR.SYNC 0x0\n"
                                                 "EXIT\n"});
    const struct launch_setup setup = {
        .grid = {1, 1, 1}, .block = {256, 1, 1}, .slice = SLICE_EVERYTHING};
    wt_error error = {0};
    struct started started = start_launch(program, &setup, ARGUMENT_SPECS("u32[256]"), &error);
    cr_assert(run_blocks(&started, 1, &error), "%s", error.message);
    cr_assert_eq(memory_checksum(started.memory, 0, 1).sum, 128 * 255);
    started_free(&started);
    program_free(program);
}
