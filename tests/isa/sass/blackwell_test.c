// Forms that only Blackwell has, so that no H100 result covers them. The statements are as ptxas
// 13.0 writes them, and the values those that its PTX asks for.
#include "tests/support/snippet.h"
#include "tests/support/started.h"

#include <criterion/criterion.h>
#include <string.h>

// One thread runs `code` with 1, 2, 3 ... 8 as floats in R4 to R11 and a buffer's address in R2.
static void expect_pair(const char *code, double low, double high) {
    struct string whole = {0};
    string_printf(&whole, "LDC.64 R2, c[0x0][0x380]\n");
    for (unsigned i = 0; i < 8; i++)
        string_printf(&whole, "FADD R%u, RZ, %u\n", 4 + i, 1 + i);
    string_printf(&whole,
                  "%s\nLDC.64 R2, c[0x0][0x388]\nSTG.E [R2.64], R12\n"
                  "LDC.64 R2, c[0x0][0x390]\nSTG.E [R2.64], R13\nEXIT",
                  code);
    struct program *program = snippet_program(
        (struct snippet){.code = whole.bytes, .parameters = "8 8 8", .sm_version = 100});
    struct launch_setup setup = {.grid = {1, 1, 1}, .block = {1, 1, 1}, .slice = SLICE_EVERYTHING};
    wt_error error = {0};
    struct started started =
        start_launch(program, &setup, ARGUMENT_SPECS("f32[8]", "f32[1]", "f32[1]"), &error);
    cr_assert(run_blocks(&started, 1, &error), "%s", error.message);
    double got[2] = {0};
    for (size_t i = 0; i < COUNT_OF(got); i++)
        got[i] = memory_checksum(started.memory, 1 + i, 1).sum;
    cr_expect(got[0] == low && got[1] == high, "%s: %g and %g", code, got[0], got[1]);
    started_free(&started);
    program_free(program);
    string_free(&whole);
}

Test(blackwell, two_floats_take_pairs_in_either_order_or_one_value) {
    expect_pair("FFMA2 R12, R4.F32x2.HI_LO, R6.F32x2.HI_LO, R8.F32x2.HI_LO", 8, 14);
    expect_pair("FFMA2 R12, R4.F32x2.LO_HI, 2.5, -R6.F32x2.HI_LO", 2, -1.5);
    expect_pair("FMUL2 R12, R4.F32x2.HI_LO, R7.F32", 4, 8);
    expect_pair("FADD2 R12, -R4.F32x2.HI_LO.NP, R6.F32x2.HI_LO", 2, 6);
    expect_pair("MOV.64 R12, R4\nFADD2 R12, R12.F32x2.LO_HI, RZ.F32", 2, 1);
}

Test(blackwell, halves_meet_floats) {
    expect_pair("F2FP.F16.F32.PACK_AB R0, R6, R5\nFHFMA R12, R0, R0.H1, R4\n"
                "F2FP.BF16.F32.PACK_AB R0, R6, R5\nFHADD.BF16 R13, R0.H1, R11",
                7, 11);
}

Test(blackwell, the_extreme_of_three) {
    expect_pair("FMNMX3 R12, R5, R4, R6, !PT\nFMNMX3 R13, R5, -R7, R6, PT", 3, -4);
}

Test(blackwell, a_wide_load_names_its_high_words_first_and_packs_those_wanted) {
    expect_pair("STG.E.ENL2.256 desc[UR4][R2.64], R4, R8\nLDG.E.64 R12, [R2.64+0x10]", 5, 6);
    expect_pair("STG.E.128 [R2.64], R4\nSTG.E.128 [R2.64+0x10], R8\nMOV R13, R4\n"
                "LDG.E.ENL2.256 R12, R16, desc[UR4][R2.64], 0x1f",
                5, 1);
    expect_pair("STG.E.ENL2.256 desc[UR4][R2.64], R4, R8\n"
                "LDG.E.ENL2.256 R13, R12, desc[UR4][R2.64], 0x84",
                3, 8);
}

// The attribute says that the instruction at 0x10 is an mbarrier.init.
Test(blackwell, a_store_sets_up_a_barrier_object_only_where_the_listing_says_so) {
    struct program *program = snippet_program((struct snippet){
        .code = "STS.64 [R1], R2\nSTS.64 [R1+URZ], R2\nSYNCS.CCTL.IVALL\nEXIT",
        .sections = ".section .nv.info.snippet\n.word 0x00103904, 0x10, 1, 0, 0x00ff0100\n",
        .sm_version = 120});
    cr_expect_eq(program->instructions[0].work, WORK_STORE);
    cr_expect_eq(program->instructions[1].work, WORK_MBARRIER);
    program_free(program);
}

Test(blackwell, the_drivers_copy_between_blocks_is_refused_only_when_reached) {
    for (int is_reached = 0; is_reached < 2; is_reached++) {
        struct program *program = snippet_program((struct snippet){
            .code = is_reached ? "CALL.ABS.NOINC `(__cuda_syscall_cp_async_bulk_unicast)\nEXIT"
                               : "@P0 CALL.ABS.NOINC `(__cuda_syscall_cp_async_bulk_unicast)\nEXIT",
            .sections = ".type __cuda_syscall_cp_async_bulk_unicast,@function\n",
            .parameters = "8",
            .sm_version = 120});
        struct launch_setup setup = {
            .grid = {1, 1, 1}, .block = {1, 1, 1}, .slice = SLICE_EVERYTHING};
        wt_error error = {0};
        struct started started = start_launch(program, &setup, ARGUMENT_SPECS("f32[1]"), &error);
        cr_assert(started.execution, "%s", error.message);
        cr_expect_eq(run_blocks(&started, 1, &error), !is_reached);
        cr_expect(!is_reached || strstr(error.message, "other blocks"), "%s", error.message);
        started_free(&started);
        program_free(program);
    }
}

Test(blackwell, what_is_not_modelled_is_refused_by_name) {
    static const char *const cases[][2] = {
        {"UTCATOMSWS.FIND_AND_SET.ALIGN UP0, UR6, UR6", "tcgen05"},
        {"LDTM R5, tmem[UR6]", "tcgen05"},
        {"QMMA.SF.16832.F32.E4M3.E4M3.E8 R8, R4, R12, R8, R4, R4, URZ", "block-scaled"},
        {"OMMA.SF.16864.F32.E2M1.E2M1.E8 R4, R4, R8, R12, R4, R4, URZ", "block-scaled"},
        {"F2FP.F16.E2M1.UNPACK_B R7, R0", "floats of under 8 bits"},
        {"CREDUX.MIN.F32 UR6, R0", "redux.sync on floats"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        wt_error error = {0};
        cr_assert_null(
            snippet_decode((struct snippet){.code = cases[i][0], .sm_version = 120}, &error));
        cr_expect(strstr(error.message, cases[i][1]), "%s", error.message);
    }
}
