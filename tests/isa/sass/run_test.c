// Instructions whose meaning shows only in library code, which tests/kernels cannot store.
#include "tests/support/snippet.h"
#include "tests/support/started.h"

#include <criterion/criterion.h>

// Runs `code` in one block, with the thread's index in R0, and adds up what each leaves in R2.
static double total_of(const char *code, unsigned sm_version, uint32_t threads) {
    struct string whole = {0};
    string_printf(&whole,
                  "S2R R0, SR_TID.X\n%s\n"
                  "MOV R9, 0x4\nIMAD.WIDE.U32 R8, R0, R9, c[0x0][%#x]\nSTG.E [R8.64], R2\nEXIT",
                  code, sm_version == 90 ? 0x210 : 0x160);
    struct program *program = snippet_program((struct snippet){
        .code = whole.bytes, .parameters = "8", .shared_bytes = 8, .sm_version = sm_version});
    struct launch_setup setup = {
        .grid = {1, 1, 1}, .block = {threads, 1, 1}, .slice = SLICE_EVERYTHING};
    wt_error error = {0};
    struct started started = start_launch(program, &setup, ARGUMENT_SPECS("i32[64]"), &error);
    cr_assert(run_blocks(&started, 1, &error), "%s", error.message);
    const double total = memory_checksum(started.memory, 0, 1).sum;
    started_free(&started);
    program_free(program);
    string_free(&whole);
    return total;
}

// ptxas passes on the third operand of vabsdiff4, which PTX ignores when all four bytes are
// written.
Test(sass_run, byte_distances_read_their_third_operand_only_to_accumulate) {
    cr_expect_eq(total_of("MOV R3, 0x100\nVABSDIFF4.U8 R2, R0, 0x203, R3", 90, 1), 0x203);
    cr_expect_eq(total_of("MOV R3, 0x100\nVABSDIFF4.U8.ACC R2, R0, 0x203, R3", 90, 1), 0x105);
}

Test(sass_run, lanes_in_two_copies_of_a_collective_vote_together) {
    const char *code = "ISETP.LT.AND P0, PT, R0, 0x5, PT\n"
                       "LOP3.LUT P1, RZ, R0, 0x1, RZ, 0xc0, !PT\n"
                       "MOV R4, 0xffffffff\n"
                       "@P1 BRA `(odd)\n"
                       "WARPSYNC.COLLECTIVE R4, `(done)\nVOTE.ALL R2, P0, P0\nENDCOLLECTIVE\n"
                       "BRA `(done)\n"
                       "odd:\n"
                       "WARPSYNC.COLLECTIVE R4, `(done)\nVOTE.ALL R2, P0, P0\nENDCOLLECTIVE\n"
                       "done:";
    cr_assert_eq(total_of(code, 90, 32), 32 * 0x1f);
}

Test(sass_run, lanes_in_two_copies_of_a_collective_swap_values_in_place) {
    const char *code = "LOP3.LUT P1, R2, R0, 0x1, RZ, 0xc0, !PT\n"
                       "MOV R4, 0xffffffff\n"
                       "@P1 BRA `(odd)\n"
                       "WARPSYNC.COLLECTIVE R4, `(done)\nSHFL.BFLY PT, R2, R2, 0x1, 0x1f\n"
                       "ENDCOLLECTIVE\nBRA `(done)\n"
                       "odd:\n"
                       "WARPSYNC.COLLECTIVE R4, `(done)\nSHFL.BFLY PT, R2, R2, 0x1, 0x1f\n"
                       "ENDCOLLECTIVE\n"
                       "done:";
    cr_assert_eq(total_of(code, 90, 32), 16);
}

Test(sass_run, a_guard_that_fails_in_one_lane_sends_all_down_the_divergent_path) {
    const char *code = "ISETP.EQ.AND P0, PT, R0, 0x9, PT\n"
                       "MOV R2, 0x1\n"
                       "@!P0 BRA.DIV ~URZ, `(done)\n"
                       "MOV R2, RZ\n"
                       "done:";
    cr_assert_eq(total_of(code, 80, 32), 32);
    cr_assert_eq(total_of(code, 80, 8), 0);
}

// Of 48 arrivals at a barrier that expects 10, those of phases 1 and 3 get a token with its top
// bit.
Test(sass_run, a_barrier_object_flips_its_phase_and_starts_again) {
    const char *ampere = "MOV R4, 0x3ffffff6\nMOV R5, 0x7ffffff6\nSTS.64 [RZ], R4\nBAR.SYNC 0x0\n"
                         "ATOMS.ARRIVE.64 R4, [URZ]\n"
                         "SHF.R.U32.HI R2, RZ, 0x1f, R5";
    const char *hopper = "UMOV UR4, 0x1fffec\nUMOV UR5, 0x7fffb000\n"
                         "SYNCS.EXCH.64 URZ, [URZ+0x400], UR4\nBAR.SYNC 0x0\n"
                         "SYNCS.ARRIVE.TRANS64.A1T0 R4, [URZ+0x400], RZ\nBAR.SYNC 0x0\n"
                         "SYNCS.PHASECHK.TRANS64.TRYWAIT P0, [URZ+0x400], R5\n"
                         "SEL R2, RZ, 0x1, !P0";
    cr_assert_eq(total_of(ampere, 80, 48), 20);
    cr_assert_eq(total_of(hopper, 90, 48), 20);
}

Test(sass_run, a_fragment_of_doubles_can_be_negated) {
    const char *code = "MOV R4, RZ\nMOV R5, 0x40080000\n" // 3.0
                       "DMMA.8x8x4 R12, -R4, R4, RZ\n"
                       "F2I.F64 R2, R14";
    cr_assert_eq(total_of(code, 90, 32), 32 * 4 * -9);
}

// With no product, thread t's first sum is element t & 2 of the halves in thread t & ~2.
Test(sass_run, volta_moves_half_sums_into_the_layout_of_floats) {
    const char *code = "I2F.F16 R4, R0\nMOV R5, RZ\n"
                       "HMMA.884.F32.F16.STEP0 R6, RZ.ROW, RZ.COL, R4\n"
                       "F2I R2, R6";
    cr_assert_eq(total_of(code, 70, 32), 1 + 9 + 17 + 25 + 33 + 41 + 49 + 57);
}

Test(sass_run, xorsign_gives_the_larger_magnitude_the_product_of_the_signs) {
    const char *code = "MOV R4, 0xc0400000\nMOV R5, 0x40a00000\n" // -3 and 5
                       "FMNMX.XORSIGN R2, |R4|, |R5|, !PT\n"
                       "F2I R2, R2";
    cr_assert_eq(total_of(code, 86, 1), -5);
}

Test(sass_run, a_block_on_ampere_gets_the_reserved_bytes_after_its_own) {
    const char *code = "MOV R2, c[0x0][0x124]\nSTS [R2+0x200], R0";
    cr_assert_geq(total_of(code, 80, 1), 8);
}

Test(sass_run, an_extended_comparison_without_its_last_operand_takes_it_as_true) {
    const char *code = "MOV R3, 0x5\n"
                       "ISETP.LT.AND.EX P1, PT, R0, R3, PT\n"
                       "MOV R2, RZ\n"
                       "@P1 MOV R2, 0x1";
    cr_assert_eq(total_of(code, 70, 32), 6); // lanes 0 to 4, and the tie in lane 5
}

Test(sass_run, two_bit_integers_are_clamped_and_packed) {
    cr_expect_eq(
        total_of("MOV R3, 0x9\nMOV R4, 0xfffffff0\nI2IP.S2.S32.SAT R2, R3, R4, R3.28", 90, 1),
        0x96);
}

Test(sass_run, a_branch_on_any_lane_takes_all) {
    const char *code =
        "ISETP.EQ.AND P0, PT, R0, 0x5, PT\nMOV R2, 0x1\n@P0 BRA.U.ANY `(over)\nMOV R2, RZ\nover:";
    cr_expect_eq(total_of(code, 90, 64), 32);
}

Test(sass_run, parameters_have_a_generic_address) {
    cr_expect_eq(
        total_of("MOV R4, c[0x0][0x40]\nMOV R5, c[0x0][0x44]\nLD.E R2, [R4.64+0x0]", 80, 3), 3 * 3);
    cr_expect_eq(total_of("LDC.64 R4, c[0x0][0x198]\nLD.E R2, [R4.64+-0x210]", 90, 3), 3 * 3);
}

Test(sass_run, an_arrival_that_drops_out_is_not_awaited_again) {
    const char *code =
        "UMOV UR4, 0x1ffffc\nSYNCS.EXCH.64 URZ, [URZ+0x400], UR4\n"
        "SYNCS.ARRIVE.TRANS64.OPTOUT.A1T0 RZ, [URZ+0x400], RZ\n"
        "SYNCS.ARRIVE.TRANS64.A1T0 RZ, [URZ+0x400], RZ\n"
        "SYNCS.ARRIVE.TRANS64.A1T0 RZ, [URZ+0x400], RZ\n"
        "MOV R3, 0x80000000\nSYNCS.PHASECHK.TRANS64 P0, [URZ+0x400], R3\nSEL R2, RZ, 0x1, !P0";
    cr_expect_eq(total_of(code, 90, 1), 1);
}

// cuBLAS's kernels start the barriers of empty buffers so, and the first wait passes.
Test(sass_run, a_barrier_object_can_start_in_its_odd_phase) {
    const char *code = "UMOV UR4, 0x1ffffa\nUMOV UR5, 0xffffe800\n"
                       "SYNCS.EXCH.64 URZ, [URZ+0x400], UR4\n"
                       "SYNCS.PHASECHK.TRANS64 P0, [URZ+0x400], RZ\nSEL R2, RZ, 0x1, !P0";
    cr_expect_eq(total_of(code, 90, 1), 1);
}

Test(sass_run, hoppers_driver_gives_the_generic_address_of_the_first_bank) {
    const char *code = "LDC.64 R4, c[0x0][0xc0]\nLD.E R2, [R4.64]"; // the block's size
    cr_expect_eq(total_of(code, 90, 3), 3 * 3);
}

Test(sass_run, a_barrier_objects_count_of_bytes_wraps) {
    const char *code = "UMOV UR4, 0x1ffffc\nSYNCS.EXCH.64 URZ, [URZ+0x400], UR4\n"
                       "MOV R4, 0x7ff80000\n"
                       "SYNCS.ARRIVE.TRANS64 RZ, [URZ+0x400], R4\n"
                       "SYNCS.ARRIVE.TRANS64 RZ, [URZ+0x400], R4\n"
                       "SYNCS.PHASECHK.TRANS64 P0, [URZ+0x400], RZ\nSEL R2, RZ, 0x1, !P0";
    cr_expect_eq(total_of(code, 90, 1), 1);
}
