#include "tests/isa/exec/harness.h"

#include "isa/exec/state.h"
#include "tests/support/snippet.h"

#include <criterion/criterion.h>

struct program *attempt_program(const char *code) {
    struct string text = {0};
    string_printf(&text,
                  "LDC R1, c[0x0][0x28]\n"
                  "S2R R2, SR_TID.X\n"
                  "S2R R3, SR_CTAID.X\n"
                  "IMAD R3, R3, c[0x0][0x0], R2\n"
                  "ULDC.64 UR4, c[0x0][0x218]\n"
                  "MOV R4, UR4\n"
                  "MOV R5, UR5\n"
                  "MOV R0, 0x4\n"
                  "IMAD.WIDE R6, R3, R0, c[0x0][0x210]\n"
                  "MOV R0, RZ\n"
                  "%s"
                  "STG.E [R6.64], R0\n"
                  "EXIT\n",
                  code);
    struct program *program = snippet_program(
        (struct snippet){.code = string_chars(&text),
                         .parameters = "8 8",
                         .shared_bytes = 1024,
                         .local_bytes = 64,
                         .sections = ".type vprintf,@function\n.type malloc,@function\n"});
    string_free(&text);
    return program;
}

struct started attempt_start(const struct program *program, struct attempt attempt) {
    struct launch_setup setup = {
        .grid = {attempt.blocks ? attempt.blocks : 1, 1, 1},
        .block = {attempt.threads ? attempt.threads : WARP_LANES, 1, 1},
        .warp_instruction_limit = attempt.instruction_limit,
        .slice = attempt.addresses_only ? SLICE_ADDRESSES : SLICE_EVERYTHING,
    };
    wt_error error;
    struct started started =
        start_launch(program, &setup, ARGUMENT_SPECS("u32[1048576]", "u32[64]=iota(0,1)"), &error);
    cr_assert(started.execution, "%s", error.message);
    return started;
}

struct attempted attempt_run(struct attempt attempt) {
    struct program *program = attempt_program(attempt.code);
    struct started started = attempt_start(program, attempt);
    struct attempted result = {0};
    result.has_ended = run_blocks(
        &started, attempt.resident_blocks ? attempt.resident_blocks : UINT32_MAX, &result.error);
    result.needs_stores = execution_wrong_assumption(started.execution) == ASSUMES_UNREAD_STORES;
    result.cross_block_instruction = execution_traits(started.execution).cross_block_instruction;
    memory_read(started.memory, allocation_address(0), result.words, sizeof result.words);
    started_free(&started);
    program_free(program);
    return result;
}

struct attempted attempt_finish(struct attempt attempt) {
    struct attempted result = attempt_run(attempt);
    cr_assert(result.has_ended, "%s", result.error.message);
    return result;
}

static bool step_each_warp(struct block *block, uint64_t *issued, wt_error *error) {
    FOR_LANES_IN (warp, block->live_warps) {
        if (block->status[warp] != WARP_RUNNING)
            continue;
        struct step step;
        enum step_end end = warp_step(block, warp, *issued, &step, error);
        if (end == STEP_FAULT)
            return false;
        *issued += step.count;
        if (end == STEP_BARRIER)
            block_arrive(block, warp);
        if (end == STEP_EXITED)
            block_retire(block, warp);
    }
    return true;
}

uint64_t attempt_interleave(struct attempt attempt, wt_error *error) {
    struct program *program = attempt_program(attempt.code);
    struct started started = attempt_start(program, attempt);
    for (uint32_t i = 0; i == 0 || i < attempt.blocks; i++)
        block_start(block_create(started.execution, error), i, 0);
    uint64_t issued = 0;
    bool is_sound = true;
    for (uint64_t before = 1; is_sound && before != issued;) {
        before = issued;
        for (struct block *block = started.execution->blocks; block && is_sound;
             block = block->next)
            is_sound = step_each_warp(block, &issued, error);
    }
    while (started.execution->blocks)
        block_free(started.execution->blocks);
    started_free(&started);
    program_free(program);
    return is_sound ? issued : 0;
}

uint64_t next_random(uint64_t *state) {
    *state = *state * UINT64_C(6364136223846793005) + 1442695040888963407;
    return (*state ^ *state >> 29) * UINT64_C(0xbf58476d1ce4e5b9) >> 7 ^ *state << 40;
}
