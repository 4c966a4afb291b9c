// The sequences here are the ones that ptxas writes, checked against C.
#include "tests/isa/exec/harness.h"
#include "tests/support/snippet.h"
#include "tests/support/started.h"

#include <criterion/criterion.h>
#include <string.h>

enum { KEPLER = 35, MAXWELL = 52, THREADS = 512 };

struct thread_words {
    uint64_t x, y, result;
};

static uint64_t edgy_number(uint64_t *state) {
    static const uint32_t edges[] = {0, 1, 0xffff, 0x10000, 0xffff0000, INT32_MAX, 1U << 31, ~0U};
    uint64_t number = 0;
    for (unsigned i = 0; i < 2; i++) {
        const uint64_t random = next_random(state) >> 8;
        number = number << 32 | (random & 1 ? edges[random >> 1 & 7] : (uint32_t)(random >> 4));
    }
    return number;
}

// The code gets x in R4:R5, y in R6:R7 and its thread's number in R0. It leaves a result in R8:R9.
static void run(unsigned sm_version, const char *code, struct thread_words words[THREADS]) {
    struct string text = {0};
    string_printf(&text,
                  "S2R R0, SR_TID.X\n"
                  "IMAD R2, R0, 0x18, c[0x0][0x160]\n"
                  "MOV R3, c[0x0][0x164]\n"
                  "LD.E.64 R4, [R2]\n"
                  "LD.E.64 R6, [R2+0x8]\n"
                  "MOV R8, RZ\n"
                  "MOV R9, RZ\n"
                  "%s"
                  "ST.E.64 [R2+0x10], R8\n"
                  "EXIT\n",
                  code);
    struct program *program = snippet_program((struct snippet){
        .code = text.bytes, .parameters = "8", .sm_version = sm_version, .shared_bytes = 64});
    const struct launch_setup setup = {.grid = {1, 1, 1},
                                       .block = {THREADS, 1, 1},
                                       .warp_instruction_limit = 100000,
                                       .slice = SLICE_EVERYTHING};
    wt_error error = {0};
    struct started started = start_launch(program, &setup, ARGUMENT_SPECS("u64[1536]"), &error);
    cr_assert(started.execution, "%s", error.message);
    uint64_t state = 1;
    for (unsigned i = 0; i < 3 * THREADS; i++)
        memcpy(memory_writable(started.memory, allocation_address(0) + 8 * i, 8, &error),
               &(uint64_t){edgy_number(&state)}, 8);
    cr_assert(run_blocks(&started, 1, &error), "%s", error.message);
    memory_read(started.memory, allocation_address(0), words, THREADS * sizeof *words);
    started_free(&started);
    program_free(program);
    string_free(&text);
}

// `expected` is an expression in x, y, their low words a and b, and the thread's number.
#define CHECK(sm_version, code, expected)                                         \
    do {                                                                          \
        struct thread_words words[THREADS];                                       \
        run(sm_version, code, words);                                             \
        for (unsigned thread = 0; thread < THREADS; thread++) {                   \
            const uint64_t x = words[thread].x;                                   \
            const uint64_t y = words[thread].y;                                   \
            const uint32_t a = (uint32_t)x;                                       \
            const uint32_t b = (uint32_t)y;                                       \
            if (words[thread].result != (uint64_t)(expected))                     \
                cr_assert_fail("%s with low words %#x and %#x", #expected, a, b); \
        }                                                                         \
    } while (0)

Test(prevolta, carries_pass_through_the_condition_codes) {
    CHECK(MAXWELL, "IADD R8.CC, R4, R6\nIADD.X R9, R5, R7\n", x + y);
    CHECK(MAXWELL, "IADD R8.CC, -R4, R6\nIADD.X R9, -R5, R7\n", y - x);
    CHECK(KEPLER, "ISUB R8.CC, R4, R6\nISUB.X R9, R5, R7\n", x - y);
    CHECK(MAXWELL, "IADD3 R8.CC, R4, R6, R6\nIADD3.X R9, R5, R7, R7\n", x + 2 * y);
    CHECK(MAXWELL, "IADD3 R8.CC, R4, -R6, -R6\nIADD3.X R9, R5, -R7, -R7\n", x - 2 * y);
    CHECK(MAXWELL, "LEA R8.CC, R4, R6, 0x3\nLEA.HI.X R9, R4, R7, R5, 0x3\n", 8 * x + y);
    CHECK(KEPLER, "IMAD.U32.U32 R8.CC, R4, R6, R6\nIMAD.U32.U32.HI.X R9, R4, R6, R7\n",
          (uint64_t)a * b + y);
}

Test(prevolta, saved_condition_codes_come_back) {
    CHECK(MAXWELL,
          "IADD R8.CC, R4, R6\nP2R R10, CC, RZ, 0xf\nIADD RZ.CC, -R4, R6\nR2P CC, R10, 0xf\n"
          "IADD.X R9, R5, R7\n",
          x + y);
}

Test(prevolta, wide_comparisons_use_the_low_subtraction) {
    CHECK(MAXWELL, "IADD RZ.CC, R4, -R6\nISET.LE.X.AND R8, R5, R7, PT\n",
          (int64_t)x <= (int64_t)y ? ~0U : 0);
    CHECK(KEPLER, "IADD RZ.CC, R4, -R6\nISET.GT.U32.X.AND R8, R5, R5, PT\n", a > b ? ~0U : 0);
    CHECK(MAXWELL, "IMNMX.XHI R9.CC, R5, R7, PT\nIMNMX.U32.XLO R8, R4, R6, PT\n",
          (int64_t)x < (int64_t)y ? x : y);
    CHECK(KEPLER, "IADD RZ.CC, R4, -R6\nIMNMX.XHI R10, R5, R5, PT\nISET.EQ.X.AND R8, RZ, RZ, PT\n",
          a == b ? ~0U : 0);
    CHECK(KEPLER, "ISUB RZ.CC, R4, R6\nBRA CC.GE, `(skip)\nMOV32I R8, 0x1\nskip:\n",
          (int32_t)a < (int32_t)b);
}

Test(prevolta, xmad_sequences_multiply) {
    CHECK(MAXWELL,
          "XMAD R10, R4, R6, R5\nXMAD.MRG R11, R4, R6.H1, RZ\n"
          "XMAD.PSL.CBCC R8, R4.H1, R11.H1, R10\n",
          a * b + (uint32_t)(x >> 32));
    CHECK(MAXWELL,
          "XMAD R10, R4, R6, RZ\nXMAD R11, R4, R6.H1, RZ\nXMAD R12, R4.H1, R6.H1, RZ\n"
          "XMAD.CHI R10, R4.H1, R6, R10\nIADD3.RS R8, R10, R11, R12\n",
          (uint64_t)a * b >> 32);
    CHECK(MAXWELL,
          "XMAD R10, R4, R6, RZ\nXMAD.U16.S16 R11, R4, R6.H1, RZ\n"
          "XMAD.S16.S16.CSFU R12, R4.H1, R6.H1, RZ\nXMAD.S16.U16.CHI R10, R4.H1, R6, R10\n"
          "IADD3.RS R8, R10, R11, R12\n",
          (uint64_t)((int64_t)(int32_t)a * (int32_t)b) >> 32);
}

Test(prevolta, immediates_are_read_as_the_machine_reads_them) {
    CHECK(MAXWELL, "IADD3 R8, R4, 0xfffff, R6\n", a + b - 1);
    CHECK(MAXWELL, "MOV32I R8, 0x3f800000\nFFMA R8, R8, 2.NEG, RZ\n", 0xc0000000);
    CHECK(KEPLER, "LOP32I.PASS_B R8, RZ, 0x1.INV\n", ~1U);
    CHECK(KEPLER, "BFE.U32 R8, R4, 0xc0d\n", a >> 13 & 0xfff);
    CHECK(KEPLER, "SHF.L R8, RZ, 0x2, R4\n", a << 2);
}

Test(prevolta, lanes_meet_again_at_their_tokens) {
    CHECK(MAXWELL,
          "LOP32I.AND R10, R0, 0x7\nPBK `(after)\nagain:\nISETP.EQ.AND P0, PT, R8, R10, PT\n"
          "@P0 BRK\nIADD32I R8, R8, 0x1\nBRA `(again)\nafter:\nVOTE.ANY R9, PT, PT\n",
          (uint64_t)UINT32_MAX << 32 | thread % 8);
    CHECK(KEPLER,
          "SSY `(met)\nISETP.LT.AND P0, PT, R4, RZ, PT\n@P0 BRA `(other)\nMOV32I.S R8, 0x1\n"
          "other:\nSTS.S [RZ], R4\nmet:\nVOTE.ANY R9, PT, PT\n",
          (uint64_t)UINT32_MAX << 32 | !(a >> 31));
}

Test(prevolta, a_lock_loop_adds_each_lane_once) {
    CHECK(KEPLER,
          "LOP32I.AND R10, R0, 0xc\nSTS [R10], RZ\nBAR.SYNC 0x0\nSSY `(done)\n"
          "PSETP.AND.AND P0, PT, !PT, PT, PT\nagain:\nLDSLK P1, R11, [R10]\n"
          "@P1 IADD32I R11, R11, 0x1\n@P1 STSCUL P0, [R10], R11\n@!P0 BRA `(again)\nNOP.S\n"
          "done:\nBAR.SYNC 0x0\nLDS R8, [R10]\n",
          THREADS / 4);
}

Test(prevolta, generic_addresses_reach_shared_memory) {
    CHECK(MAXWELL,
          "MOV R10, c[0x0][0x0]\nMOV32I R12, 0x7\nSTS [0x4], R12\nLEA R10.CC, R10, 0x4\n"
          "LEA.HI.X P0, R11, R10, RZ, RZ\n@!P0 LD.E R8, [R10], P0\n",
          7);
}

Test(prevolta, the_driver_gives_the_constant_windows_base) {
    CHECK(KEPLER, "MOV R8, c[0x0][0xf0]\nMOV R9, c[0x0][0xf4]\n", CONSTANT_WINDOW + (3 << 16));
    CHECK(MAXWELL, "MOV R8, c[0x0][0xd0]\nMOV R9, c[0x0][0xd4]\n", CONSTANT_WINDOW + (3 << 16));
}

Test(prevolta, a_drain_is_not_a_trap) {
    CHECK(KEPLER, "BPT.DRAIN\nMOV R8, R4\n", a);
}

Test(prevolta, maxwell_control_words_give_pairs_and_scoreboards) {
    struct program *program =
        snippet_program((struct snippet){.sm_version = MAXWELL,
                                         .code = "MOV R2, RZ ; stall=0\n"
                                                 "LDG.E.CI R0, [R2] ; stall=2 write=3\n"
                                                 "LDG.E.CV R1, [R2] ; read=4 yield\n"
                                                 "DEPBAR {1} ; stall=13 wait=3\n"
                                                 "EXIT\n"});
    const struct instruction *code = program->instructions;
    cr_expect(code[0].stall_cycles == 0 && code[1].stall_cycles == 2 && code[3].stall_cycles == 13);
    cr_expect(code[1].write_scoreboard == 3 && code[1].cache_hint == CACHE_READ_ONLY);
    cr_expect(code[2].read_scoreboard == 4 && code[2].yields && code[2].is_ordered);
    cr_expect_eq(code[3].wait_mask, 1 << 1 | 1 << 3);
    program_free(program);
}

Test(prevolta, kepler_waits_are_derived_from_the_dataflow) {
    struct program *program = snippet_program((struct snippet){.sm_version = KEPLER,
                                                               .code = "LD.E R0, [R2] ; stall=0\n"
                                                                       "LDG.E.T R1, [R2]\n"
                                                                       "FADD R4, R5, R5 ; stall=9\n"
                                                                       "FADD R4, R4, R0\n"
                                                                       "TEXDEPBAR 0x0\n"
                                                                       "EXIT\n"});
    const struct instruction *code = program->instructions;
    cr_expect(code[0].stall_cycles == 0 && code[1].stall_cycles == 1 && code[2].stall_cycles == 9);
    cr_expect(code[0].space == SPACE_GLOBAL && code[1].cache_hint == CACHE_READ_ONLY);
    cr_expect_eq(code[2].wait_mask, 0);
    cr_expect_eq(code[3].wait_mask, 1 << code[0].write_scoreboard);
    cr_expect_eq(code[4].drain_scoreboard, code[1].write_scoreboard);
    program_free(program);
}

Test(prevolta, a_label_may_come_before_a_paired_instructions_encoding) {
    struct program *program =
        snippet_program((struct snippet){.sm_version = MAXWELL,
                                         .code = "BRA `(end)\n",
                                         .sections = ".section .text.other\n"
                                                     "/* 0x0 */\n"
                                                     "/*0008*/ { MOV R0, RZ ; /* 0x0 */\n"
                                                     "/*0010*/ RET }\n"
                                                     ".weak end\n"
                                                     "end:\n"
                                                     "/* 0x0 */\n"
                                                     "/*0018*/ EXIT ; /* 0x0 */\n"});
    const int64_t target = program_instruction_at(program, program->ops[0].immediate);
    cr_expect_str_eq(program->annotations[target].text, "EXIT");
    program_free(program);
}

Test(prevolta, a_pairs_halves_may_be_numbered) {
    struct program *program =
        snippet_program((struct snippet){.sm_version = MAXWELL,
                                         .code = "BRA `(start)\n",
                                         .sections = ".section .text.other\n"
                                                     "/* 0x0 */\n"
                                                     "start:\n"
                                                     "/*0008*/ { MOV R2, RZ   SLOT 0; /* 0x0 */\n"
                                                     "/*0010*/ LDG.E R5, [R8]   SLOT 1 }\n"
                                                     "/* 0x0 */\n"
                                                     "/*0018*/ EXIT; /* 0x0 */\n"});
    const int64_t start = program_instruction_at(program, program->ops[0].immediate);
    cr_expect_eq(program->instructions[start + 1].work, WORK_LOAD);
    program_free(program);
}

Test(prevolta, a_control_word_may_be_listed_on_a_paired_instructions_line) {
    struct program *program = snippet_program(
        (struct snippet){.sm_version = MAXWELL,
                         .code = "BRA `(start)\n",
                         .sections = ".section .text.other\n"
                                     "/* 0x0 */\n"
                                     "start:\n"
                                     "/*0008*/ MOV R0, RZ; /* 0x0 */\n"
                                     "/*0010*/ MOV R1, RZ; /* 0x0 */\n"
                                     "/*0018*/ { MOV R2, RZ; /* 0x0 */\n"
                                     "/*0028*/ S2R R3, SR_TID.X; } /* 0x001f8000fda007e7 */\n"
                                     "/* 0x0 */\n"
                                     "/*0030*/ EXIT; /* 0x0 */\n"});
    const int64_t start = program_instruction_at(program, program->ops[0].immediate);
    cr_expect_eq(program->instructions[start + 3].stall_cycles, 7);
    cr_expect_eq(program->instructions[start + 4].stall_cycles, 13);
    program_free(program);
}

static int64_t clamped(int64_t value, int64_t lowest, int64_t highest) {
    return value < lowest ? lowest : value > highest ? highest : value;
}

Test(prevolta, video_instructions) {
    CHECK(MAXWELL, "VADD.U32.U32.SAT R8, R4, -R6, RZ\n",
          (uint32_t)clamped((int64_t)a - b, INT32_MIN, INT32_MAX));
    CHECK(MAXWELL, "VADD.UD.U8.U8.SAT.MRG_8B2 R8, R4, R6.B3, R4\n",
          (a & 0xff00ffff) | (uint32_t)clamped((a & 0xff) + (b >> 24), 0, 255) << 16);
    CHECK(MAXWELL, "VSHL.UD.U8.U8.W.ACC R8, R4.B1, R6, R6\n", ((a >> 8 & 0xff) << b % 32) + b);
    CHECK(MAXWELL, "VSET.LT.S32.U32 R8, R4, R6, RZ\n", (int32_t)a < (int64_t)b);
    CHECK(KEPLER, "VMAD.U16.U16.PO.SHR_15 R8, R4.H1, R6, R6\n",
          ((uint64_t)(a >> 16) * (b & 0xffff) + b + 1) >> 15);
}
