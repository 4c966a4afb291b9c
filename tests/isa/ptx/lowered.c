#include "tests/isa/ptx/lowered.h"

#include "isa/ptx/ptx.h"
#include "tests/support/started.h"

#include <criterion/criterion.h>

enum { LINES_BEFORE_BODY = 95 };

static const char *or_nothing(const char *text) {
    return text ? text : "";
}

struct program *lowered_try(struct lowered lowered, wt_error *error) {
    struct string text = {0};
    string_printf(&text,
                  ".version 8.0\n.target sm_52\n.address_size 64\n%s\n"
                  ".entry test(.param .u64 out, .param .u64 in, .param .u32 seven) %s {"
                  ".reg .b32 %%r<100>; .reg .b64 %%rd<10>; .reg .b16 %%h<4>; .reg .f32 %%f<100>;"
                  ".reg .f64 %%fd<4>; .reg .pred %%p<4>; .reg .b64 %%out, %%offset;"
                  "mov.u32 %%r0, %%tid.x; ld.param.u32 %%r1, [seven]; ld.param.u64 %%rd0, [in];"
                  "mul.wide.u32 %%offset, %%r0, 4;",
                  or_nothing(lowered.before), or_nothing(lowered.directives));
    for (unsigned i = 0; i < LINES_BEFORE_BODY; i++)
        string_add(&text, "\n");
    string_printf(&text,
                  "%s\nld.param.u64 %%out, [out]; add.s64 %%out, %%out, %%offset;"
                  "st.global.u32 [%%out], %%r9; ret; }",
                  lowered.body);
    struct ptx_module *module = ptx_parse(text.bytes, text.length, "test.ptx", error);
    string_free(&text);
    struct program *program =
        module ? ptx_lower(module, 0, lowered.sm_version ? lowered.sm_version : 90,
                           lowered.max_registers, lowered.cancel, error)
               : NULL;
    ptx_free(module);
    return program;
}

struct program *lowered_program(struct lowered lowered) {
    wt_error error = {0};
    struct program *program = lowered_try(lowered, &error);
    cr_assert(program, "%s: %s", lowered.body, error.message);
    return program;
}

bool lowered_run(const struct program *program, uint32_t results[LOWERED_THREADS],
                 wt_error *error) {
    const struct launch_setup setup = {.grid = {1, 1, 1},
                                       .block = {LOWERED_THREADS, 1, 1},
                                       .dynamic_shared_bytes = KIB,
                                       .slice = results ? SLICE_EVERYTHING : SLICE_ADDRESSES};
    struct started started = start_launch(
        program, &setup, ARGUMENT_SPECS("u32[64]", "u32[1024]=iota(0,1)", "u32:7"), error);
    const bool has_ended = run_blocks(&started, 1, error);
    if (has_ended && results)
        memory_read(started.memory, allocation_address(0), results,
                    LOWERED_THREADS * sizeof *results);
    started_free(&started);
    return has_ended;
}

uint32_t lowered_result(struct lowered lowered, unsigned thread) {
    wt_error error = {0};
    uint32_t results[LOWERED_THREADS];
    struct program *program = lowered_program(lowered);
    cr_assert(lowered_run(program, results, &error), "%s: %s", lowered.body, error.message);
    program_free(program);
    return results[thread];
}

static bool is_named(const struct program *program, uint32_t index, const char *prefix) {
    return text_starts_with(text_of(program->annotations[index].text), prefix);
}

uint32_t count_named(const struct program *program, const char *prefix) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < program->instruction_count; i++)
        count += is_named(program, i, prefix);
    return count;
}

const struct instruction *nth_named(const struct program *program, const char *prefix, uint32_t n) {
    for (uint32_t i = 0; i < program->instruction_count; i++)
        if (is_named(program, i, prefix) && n-- == 0)
            return &program->instructions[i];
    cr_assert_fail("too few instructions are named %s", prefix);
    return NULL;
}
