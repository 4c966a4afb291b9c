// PTX in the shapes that nvcc gave it before CUDA 4.1, and PTX with 32-bit addresses.
#include "isa/module/module.h"
#include "tests/support/scratch.h"
#include "tests/support/started.h"

#include <criterion/criterion.h>

#define REGISTERS ".reg .u32 %r<9>; .reg .u64 %rd<2>; .reg .f32 %f<2>; .reg .pred %p<3>;"

// Each kernel takes `out` and `in`, and stores %r1.
#define WIDE(header, body)                                              \
    header ".entry k(.param .u64 out, .param .u64 in) {" REGISTERS body \
           "ld.param.u64 %rd0, [out]; st.global.u32 [%rd0+0], %r1; exit; }"
#define SHORT(header, body)                                                                       \
    header ".entry k(.param .u32 out, .param .u32 in) {" REGISTERS "ld.param.u32 %r2, [in];" body \
           "ld.param.u32 %r0, [out]; st.global.u32 [%r0+0], %r1; exit; }"

#define TESLA ".version 1.4 .target sm_10, map_f64_to_f32 "
#define FERMI ".version 2.1 .target sm_20 "
#define M32 ".version 4.3 .target sm_30 .address_size 32 "
#define COUNTING "u32[8]=iota(10,1)"

static struct program *try_lowering(const char *text, wt_error *error) {
    const struct decode_target target = {.sm_version = 35};
    struct module *module = module_parse(text, text_of(text).length, "old.ptx", error);
    struct program *program = module ? module_decode(module, 0, &target, error) : NULL;
    module_free(module);
    return program;
}

static bool try_run(const char *text, const char *input, uint32_t *result, wt_error *error) {
    const struct launch_setup setup = {
        .grid = {1, 1, 1}, .block = {1, 1, 1}, .slice = SLICE_EVERYTHING};
    struct program *program = try_lowering(text, error);
    struct started started = start_launch(program, &setup, ARGUMENT_SPECS("u32[1]", input), error);
    const bool has_ended = run_blocks(&started, 1, error);
    if (has_ended)
        memory_read(started.memory, allocation_address(0), result, sizeof *result);
    started_free(&started);
    program_free(program);
    return has_ended;
}

static void expect_result(uint32_t wanted, const char *text, const char *input) {
    wt_error error = {0};
    uint32_t result = 0;
    cr_assert(try_run(text, input, &result, &error), "%s: %s", text, error.message);
    cr_expect_eq(result, wanted, "%s gave %#x", text, result);
}

static void expect_failure(const char *mention, const char *text, const char *input) {
    wt_error error = {0};
    uint32_t result = 0;
    cr_assert_not(try_run(text, input, &result, &error), "%s", text);
    assert_mentions(error.message, mention);
}

Test(ptx_legacy, parameters_inside_the_body) {
    expect_result(7,
                  ".version 1.3 .target sm_10 .entry k {" REGISTERS
                  ".param .u64 out; .param .s32 n;"
                  "ld.param.u64 %rd0, [out]; ld.param.s32 %r1, [n]; st.global.u32 [%rd0], %r1; }",
                  "i32:7");
}

Test(ptx_legacy, registers_and_locals_outside_functions_are_shared_by_them) {
    expect_result(12,
                  WIDE(TESLA ".reg .u32 %ra<3>; .local .u32 cell;"
                             ".func f { add.u32 %ra2, %ra1, 5; st.local.u32 [cell], %ra1; ret; }",
                       "mov.u32 %ra1, 3; call f; ld.local.u32 %r1, [cell]; add.u32 %r1, %r1, %ra2; "
                       "add.u32 %r1, %r1, 1;"),
                  COUNTING);
}

Test(ptx_legacy, prototypes_without_semicolons) {
    expect_result(4,
                  WIDE(FERMI
                       ".visible .func (.reg .u32 y) f ()\n.visible .func g ()\n.file 1 \"a.cu\"\n"
                       ".visible .func (.reg .u32 y) f () { mov.u32 y, 4; ret; }",
                       "call (%r1), f;"),
                  COUNTING);
}

Test(ptx_legacy, a_texture_spoils_only_the_kernels_that_use_it) {
    expect_result(1, WIDE(TESLA ".tex .u64 t;", "mov.u32 %r1, 1;"), COUNTING);
    expect_failure(
        "texture references",
        WIDE(TESLA ".tex .u64 t;", "tex.1d.v4.u32.s32 {%r1, %r2, %r3, %r4}, [t, {%r0}];"),
        COUNTING);
}

Test(ptx_legacy, code_for_sm_1x_flushes_subnormals) {
    expect_result(0, WIDE(TESLA, "add.f32 %r1, 0f00000001, 0f00000001;"), COUNTING);
    expect_result(2, WIDE(FERMI, "add.f32 %r1, 0f00000001, 0f00000001;"), COUNTING);
    expect_result(1, WIDE(TESLA, "cvt.rpi.s64.f32 %rd1, 0f00000001; cvt.u32.u64 %r1, %rd1;"),
                  COUNTING);
}

Test(ptx_legacy, functions_are_approximate_unasked_before_version_1_4) {
#define BARE(body)                                                                \
    ".version 1.3 .target sm_10 .entry k {" REGISTERS ".param .u64 out, in;" body \
    "ld.param.u64 %rd0, [out]; st.global.u32 [%rd0], %r1; }"
    expect_result(0x41000000, BARE("ex2.f32 %r1, 3.0;"), COUNTING);
    expect_result(0, BARE("div.f32 %r1, 8.0, 0f7F000000;"), COUNTING);
}

Test(ptx_legacy, short_addresses_reach_buffers_and_variables) {
    expect_result(13, SHORT(M32, "cvta.to.global.u32 %r2, %r2; ld.global.u32 %r1, [%r2+12];"),
                  COUNTING);
    expect_result(11, SHORT(TESLA, "add.u32 %r2, %r2, 8; ld.global.u32 %r1, [%r2+-4];"), COUNTING);
    expect_result(
        9,
        SHORT(M32 ".global .u32 a[2] = {8, 9}; .global .u32 p[2] = {generic(a), 4};",
              "ld.global.v2.u32 {%r3, %r4}, [p]; add.u32 %r3, %r3, %r4; ld.u32 %r1, [%r3];"),
        COUNTING);
    expect_result(
        12,
        M32 ".entry k(.param .u32 out, .param .align 4 .b8 s[8]) {" REGISTERS
            "ld.param.v2.u32 {%r2, %r3}, [s]; add.u32 %r2, %r2, %r3; ld.global.u32 %r1, [%r2];"
            "ld.param.u32 %r0, [out]; st.global.u32 [%r0], %r1; }",
        "{" COUNTING ";u32:8}");
}

Test(ptx_legacy, short_generic_addresses_tell_their_space) {
    expect_result(5,
                  SHORT(M32 ".shared .u32 s[2];",
                        "cvta.shared.u32 %r3, s; st.u32 [%r3+4], 5; "
                        "cvta.to.shared.u32 %r3, %r3; ld.shared.u32 %r1, [%r3+4];"),
                  COUNTING);
    expect_result(6,
                  SHORT(M32 ".const .u32 c = 6; .const .u32 p = generic(c);",
                        "ld.const.u32 %r3, [p]; ld.u32 %r1, [%r3];"),
                  COUNTING);
    expect_result(1,
                  SHORT(M32, ".local .u32 l; cvta.local.u32 %r3, l; isspacep.local %p0, %r3; "
                             "isspacep.global %p1, %r3;"
                             "isspacep.global %p2, %r2; and.pred %p0, %p0, %p2; and.pred %p0, %p0, "
                             "!%p1; selp.u32 %r1, 1, 0, %p0;"),
                  COUNTING);
}

Test(ptx_legacy, short_addresses_have_their_limits_named) {
    expect_failure("byte 32 of argument 1", SHORT(M32, "ld.global.u32 %r1, [%r2+32];"), COUNTING);
    expect_failure("byte -4 of argument 1", SHORT(M32, "ld.global.u32 %r1, [%r2+-4];"), COUNTING);
    expect_failure("in no buffer", SHORT(M32, "ld.global.u32 %r1, [%r2];"), "u32:64");
    expect_failure("less than 4 GB", SHORT(M32, ""), "u32[1073741824]");
    expect_failure("-m64", SHORT(M32 ".extern .func free(.param .b32 p);", "call free, (%r2);"),
                   COUNTING);
}
