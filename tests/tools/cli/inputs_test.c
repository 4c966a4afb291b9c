// What the commands say of the code and the arguments that they are given.
#include "tests/tools/cli/stand_ins.h"

TestSuite(inputs, .init = stand_ins_enter, .fini = program_leave);

#define PTX_HEADER ".version 7.0\n.target sm_70\n.address_size 64\n"
#define ONE_WARP "--gpu", "v100", "--grid", "1", "--block", "32", "--format", "json"

Test(inputs, kernels_lists_a_listing_without_decoding_it) {
    const struct run run = succeeded(WARPTIME("kernels", SHIPPED "sm_70/stream.sass.gz", "--kernel",
                                              "saxpy", "--format", "json"));
    const struct run decoded =
        succeeded(WARPTIME("occupancy", SHIPPED "sm_70/stream.sass.gz", SAXPY_ON("v100")));
    cr_assert_eq(json_array_size(member(run.json, "kernels")), 1);
    cr_assert_eq(number_at(run.json, "kernels.0.registers"), number_at(decoded.json, "registers"));
    cr_assert_str_eq(text_at(run.json, "kernels.0.architectures.0"), "sm_70");
    cr_assert_eq(json_array_size(member(run.json, "kernels.0.parameters")), 4);
    cr_assert_eq(number_at(run.json, "kernels.0.parameters.0.size_bytes"), 8);
    cr_assert_eq(number_at(run.json, "kernels.0.parameters.3.size_bytes"), 4);
}

Test(inputs, kernels_gives_types_from_the_name_or_from_ptx) {
    put_file("k.ptx",
             PTX_HEADER ".entry plain(.param .f32 a, .param .b8 b[12]) { ret; }\n"
                        ".entry _Z1kPKf4pairIidE(.param .u64 a, .param .b8 b[16]) { ret; }");
    const struct run run = succeeded(WARPTIME("kernels", "k.ptx", "--format", "json"));
    cr_assert_str_eq(text_at(run.json, "kernels.0.declaration"), "plain(.f32, .b8[12])");
    cr_assert(json_is_null(member(run.json, "kernels.0.registers")));
    cr_assert_str_eq(text_at(run.json, "kernels.1.parameters.0.type"), "float const*");
    cr_assert_str_eq(text_at(run.json, "kernels.1.parameters.1.type"), "pair<int, double>");
    cr_assert_eq(number_at(run.json, "kernels.1.parameters.1.size_bytes"), 16);
    assert_mentions(succeeded(WARPTIME("kernels", "k.ptx", "--format", "csv")).out,
                    "compute_70,8 16,");
    assert_failed(WARPTIME("kernels", "k.ptx", "--kernel", "plian"), 2, "did you mean 'plain'");
}

Test(inputs, code_may_come_by_a_terminal_or_a_web_page) {
    put_file("k.ptx",
             "\x1b[35m" PTX_HEADER "\x1b[0m.entry\xc2\xa0k(.param\xc2\xa0.f32 a) { ret; }");
    const struct run run = succeeded(WARPTIME("kernels", "k.ptx", "--format", "json"));
    cr_assert_str_eq(text_at(run.json, "kernels.0.declaration"), "k(.f32)");
}

Test(inputs, kernels_lists_every_architecture_of_a_program) {
    put_file("app", "!<arch>\n");
    put_cubin("held/1.sm_70.cubin", (struct fake_cubin){.kernel = "k", .sm_version = 70});
    put_cubin("held/2.sm_90a.cubin", (struct fake_cubin){.kernel = "k", .sm_version = 90});
    put_file("held/3.sm_70.ptx", PTX_HEADER ".entry k() { ret; }");
    assert_mentions(succeeded(WARPTIME("kernels", "app")).out, "sm_70, sm_90a, compute_70");
    cr_assert_str_eq(calls(), "cuobjdump\n");
}

Test(inputs, every_command_gives_its_error_as_json) {
    const char *const commands[] = {"predict",  "occupancy", "kernels", "sweep",     "import",
                                    "validate", "calibrate", "gpus",    "workloads", "predcit"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        const struct run runs[] = {WARPTIME(commands[i], "./absent.ptx", "--format", "json"),
                                   WARPTIME(commands[i], "--nonsense", "--format=json")};
        for (size_t j = 0; j < COUNT_OF(runs); j++) {
            cr_assert_eq(number_at(runs[j].json, "schema"), 1);
            assert_failed(runs[j], 2, text_at(runs[j].json, "error"));
        }
    }
    const struct run run = WARPTIME("run", "--gpu", "v100", "--format", "json", "./absent");
    assert_failed(run, 2, "{\"schema\": 1, \"error\": ");
    cr_assert_str_empty(run.out);
    cr_assert_str_empty(WARPTIME("gpus", "absent").out);
}

Test(inputs, a_workload_has_an_object_for_each_launch_that_fails) {
    put_file("k.ptx", PTX_HEADER ".entry k() { ret; }");
    put_file("w.cfg", "version = 1; code = \"k.ptx\"; grid = 1; block = 32; launches = ("
                      "{name = \"a\"; kernel = \"absent\";}, {name = \"b\";});");
    const char *const commands[] = {"predict", "occupancy"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        const struct run one =
            WARPTIME(commands[i], "w.cfg", "--gpu", "v100", "--format", "json", "--no-toolchain");
        cr_assert_eq(one.status, 2);
        cr_assert_str_eq(text_at(one.json, "launch"), "a");
        assert_mentions(strchr(one.out, '\n'), "\"registers\"");
        const struct run both = WARPTIME(commands[i], "w.cfg", "--gpu", "v1", "--format", "json");
        assert_mentions(strchr(both.out, '\n'), "\"launch\": \"b\", \"error\"");
    }
}

Test(inputs, an_argument_of_the_wrong_type_is_reported) {
    put_file("k.ptx", PTX_HEADER ".entry single(.param .f32 a) { ret; }\n"
                                 ".entry wide(.param .f64 a) { ret; }\n"
                                 ".entry word(.param .u64 a) { ret; }\n"
                                 ".entry bits(.param .b32 a) { ret; }\n"
                                 ".entry _Z7pointerPf(.param .u64 a) { ret; }\n"
                                 ".entry _Z5countj(.param .b32 a) { ret; }\n");
    const char *const cases[][3] = {
        {"single", "i32:2", "give f32:"},
        {"wide", "f32[4]", "give f64:"},
        {"word", "f64:1", "give i64:"},
        {"pointer", "i64:5", "give a buffer"},
        {"count", "f32:5", "give i32:"},
        {"single", "f32:2", NULL},
        {"single", "u32:0x3f800000", NULL},
        {"word", "f32[4]", NULL},
        {"bits", "f32:2", NULL},
        {"pointer", "u64:0", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct run run = succeeded(WARPTIME("predict", "k.ptx", ONE_WARP, "--no-toolchain",
                                                  "--kernel", cases[i][0], "--arg", cases[i][1]));
        if (cases[i][2])
            assert_mentions(run.out, cases[i][2]);
        else
            cr_assert_null(strstr(run.out, "reads its bits"), "%s", cases[i][1]);
    }
}

Test(inputs, sass_has_the_types_of_the_ptx_that_it_came_from) {
    const struct run run = succeeded(WARPTIME("predict", SHIPPED "ptx/stream.ptx.gz", ONE_WARP,
                                              "--kernel", "saxpy", "--arg", "f32[32]", "--arg",
                                              "f32[32]", "--arg", "i32:2", "--arg", "i32:32"));
    cr_assert(json_is_false(member(run.json, "lowered")));
    assert_mentions(run.out, "argument 2, 'i32:2', is an integer");
}

// Stores its second parameter through its first, after a call and a jump. The stall counts are made
// up.
#define ENCODED " ; /* 0x0000000000000000 */\n/* 0x000fc00000000000 */\n"
static void put_dump(const char *name, const char *resources, const char *second) {
    struct string dump = {0};
    for (unsigned sm_version = 70; sm_version <= 80; sm_version += 10) {
        string_add(&dump, "Fatbin elf code:\n================\n");
        if (resources)
            string_printf(&dump, "Resource usage:\n Common:\n  GLOBAL:0\n Function %s:\n  %s\n",
                          name, resources);
        string_printf(&dump,
                      "\tcode for sm_%u\n\t\tFunction : %s\n\t.headerflags @\"\"\n"
                      "/*0000*/ MOV R2, c[0x0][0x160]" ENCODED
                      "/*0010*/ MOV R3, c[0x0][0x164]" ENCODED "/*0020*/ MOV R6, 0x40" ENCODED
                      "/*0030*/ CALL.REL.NOINC 0x80" ENCODED "/*0040*/ CALL.REL.NOINC 0x60" ENCODED
                      "/*0050*/ EXIT" ENCODED "/*0060*/ STG.E.SYS [R2], R5" ENCODED
                      "/*0070*/ EXIT" ENCODED "/*0080*/ %s" ENCODED
                      "/*0090*/ RET.REL.NODEC R6 0x0" ENCODED "\t\t..........\n",
                      sm_version, name, second);
    }
    put_file("dump.sass", dump.bytes);
    string_free(&dump);
}

static struct run run_dump(void) {
    return WARPTIME("predict", "dump.sass", ONE_WARP, "--arg", "i32[1]", "--arg", "i32:7",
                    "--checksums");
}

#define RESOURCES "REG:12 STACK:0 SHARED:256 LOCAL:0 CONSTANT[0]:364"
#define FROM_PARAMETER "MOV R5, c[0x0][0x168]"

Test(inputs, cuobjdumps_listing_runs) {
    const char *const names[] = {"_Z1kPii", "plain"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        put_dump(names[i], RESOURCES, FROM_PARAMETER);
        const struct run run = succeeded(run_dump());
        cr_assert_eq(number_at(run.json, "buffers.0.sum"), 7);
        cr_assert_eq(number_at(run.json, "registers"), 12);
        cr_assert_eq(number_at(run.json, "shared_bytes"), 256);
    }
    assert_failed(WARPTIME("predict", "dump.sass", ONE_WARP, "--arg", "i32[1]"), 2,
                  "12 bytes in all");
    put_dump("_Z1kPii", NULL, FROM_PARAMETER);
    const struct run bare = succeeded(run_dump());
    cr_assert_eq(number_at(bare.json, "buffers.0.sum"), 7);
    assert_mentions(bare.out, "register count is taken from the code");
}

Test(inputs, what_cuobjdump_leaves_out_is_not_guessed) {
    put_dump("_Z1kPii", RESOURCES, "MOV R5, c[0x3][0x0]");
    assert_failed(run_dump(), 2, "constants that cuobjdump does not list");
    put_dump("_Z1kPii", NULL, "LDS R5, [RZ]");
    assert_failed(run_dump(), 2, "how much shared or local memory");
    put_dump("plain", NULL, FROM_PARAMETER);
    assert_failed(run_dump(), 2, "what parameters plain has");
    put_file("dump.sass", "\tcode for sm_70\n\t\tFunction : k\n\n/*0000*/ EXIT" ENCODED);
    assert_failed(run_dump(), 2, "cut short");
}
