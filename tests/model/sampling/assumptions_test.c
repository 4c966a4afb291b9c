// A run that leaves out what it needed starts again, and one that did not need it stays lean.
#include "isa/exec/execution.h"
#include "tests/model/rig.h"
#include "tests/support/snippet.h"
#include "tests/support/started.h"

#include <stdio.h>

// Each element of a product of ones, 16, goes to 0x400, and a count of 5 to 0x600.
#define STORES                                                                                \
    "MOV R4, 0x3c003c00\nMOV R5, R4\nMOV R6, R4\nMOV R7, R4\nHMMA.16816.F32 R8, R4, R4, RZ\n" \
    "F2I.TRUNC.NTZ R8, R8\nSTS [0x400], R8\nMOV R12, 0x5\nSTS [0x600], R12\n"

static double trips_read_at(const char *offset) {
    char setup[512];
    snprintf(setup, sizeof setup, STORES "LDS R30, [%s]", offset);
    return rig_metric((struct rig){.setup = setup, .body = "DADD R20, R20, R22"}, 1,
                      "flop_count_dp") /
           WARP_LANES;
}

Test(assumptions, a_loop_is_as_long_as_shared_memory_says_whatever_wrote_it) {
    cr_assert_eq(trips_read_at("0x600"), 5);
    cr_assert_eq(trips_read_at("0x400"), 16);
}

// The assumption that is proved wrong, or 0.
static unsigned outcome_of(const char *code) {
    struct program *program =
        snippet_program((struct snippet){.code = code, .parameters = "8", .shared_bytes = 1024});
    const struct launch_setup setup = {.grid = {1, 1, 1},
                                       .block = {WARP_LANES, 1, 1},
                                       .sm_count = 1,
                                       .slice = SLICE_ADDRESSES,
                                       .assumptions = ASSUMES_UNREAD_DATA};
    wt_error error;
    struct started started = start_launch(program, &setup, ARGUMENT_SPECS("u32[64]"), &error);
    cr_assert_not_null(started.execution, "%s", error.message);
    cr_assert(execution_traits(started.execution).leaves_out_data);
    const bool has_ended = run_blocks(&started, 1, &error);
    const unsigned wrong = execution_wrong_assumption(started.execution);
    cr_assert_eq(has_ended, wrong == 0, "%s", error.message);
    started_free(&started);
    program_free(program);
    return wrong;
}

#define STEERED_BY(offset) "LDS R9, [" offset "]\nISETP.EQ.AND P0, PT, R9, RZ, PT\n@P0 EXIT\nEXIT\n"

Test(assumptions, products_are_left_out_until_a_load_would_have_seen_one) {
    cr_assert_eq(outcome_of(STORES STEERED_BY("0x600")), 0);
    cr_assert_eq(outcome_of(STORES STEERED_BY("0x400")), ASSUMES_UNREAD_DATA);
    cr_assert_eq(outcome_of(STORES "MOV R2, c[0x0][0x210]\nMOV R3, c[0x0][0x214]\nMOV R13, 0x600\n"
                                   "LDGSTS.E [R13], [R2.64]\n" STEERED_BY("0x600")),
                 ASSUMES_UNREAD_DATA);
}
