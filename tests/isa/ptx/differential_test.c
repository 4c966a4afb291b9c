// Random kernels from tests/differential leave the same buffer whether ptxas compiled them or the
// lowering did, for every architecture, and whatever the register cap.
#include "isa/module/module.h"
#include "tests/support/scratch.h"
#include "tests/support/started.h"

#include <criterion/criterion.h>

static struct module *load(const char *name) {
    wt_error error = {0};
    struct string path = {0};
    struct string text = {0};
    string_printf(&path, SOURCE_DIR "/tests/differential/%s", name);
    cr_assert(text_load(path.bytes, 16 * MIB, &text, &error), "%s", error.message);
    struct module *module = module_parse(text.bytes, text.length, name, &error);
    cr_assert(module, "%s", error.message);
    string_free(&path);
    string_free(&text);
    return module;
}

static uint32_t crc_of_run(const struct module *module, const char *name,
                           struct decode_target target) {
    const struct launch_setup setup = {
        .grid = {2, 1, 1}, .block = {64, 1, 1}, .slice = SLICE_EVERYTHING};
    wt_error error = {0};
    size_t kernel = 0;
    cr_assert(module_find_kernel(module, name, &kernel, &error), "%s", error.message);
    struct program *program = module_decode(module, kernel, &target, &error);
    struct started started =
        start_launch(program, &setup,
                     ARGUMENT_SPECS("u32[4096]", "u32[1024]=rand(0,4294967296)", "u32:9"), &error);
    cr_assert(run_blocks(&started, 2, &error), "%s: %s", name, error.message);
    const struct checksum checksum = memory_checksum(started.memory, 0, 1);
    cr_assert_gt(checksum.sum, 0);
    started_free(&started);
    program_free(program);
    return checksum.crc32;
}

static void compare_with_ptxas(unsigned sm_version, const char *listing) {
    struct module *ptx = load("kernels/random.ptx");
    struct module *sass = load(listing);
    cr_assert_geq(module_kernel_count(ptx), 10);
    for (size_t i = 0; i < module_kernel_count(ptx); i++) {
        const char *name = module_kernel_name(ptx, i);
        const uint32_t wanted =
            crc_of_run(sass, name, (struct decode_target){.sm_version = sm_version});
        cr_expect_eq(crc_of_run(ptx, name, (struct decode_target){.sm_version = sm_version}),
                     wanted, "%s", name);
        cr_expect_eq(crc_of_run(ptx, name, (struct decode_target){sm_version, .max_registers = 16}),
                     wanted, "%s with spills", name);
    }
    module_free(ptx);
    module_free(sass);
}

Test(differential, kepler) {
    compare_with_ptxas(35, "sm_35/random.sass.gz");
}

Test(differential, maxwell) {
    compare_with_ptxas(52, "sm_52/random.sass.gz");
}

Test(differential, volta) {
    compare_with_ptxas(70, "sm_70/random.sass.gz");
}

Test(differential, hopper) {
    compare_with_ptxas(90, "sm_90/random.sass.gz");
}

// The sum that kernels/constants.ptx leaves, or -1.
static double weighed(const char *file, unsigned sm_version, const char *first_buffer,
                      wt_error *error) {
    const struct launch_setup setup = {
        .grid = {1, 1, 1}, .block = {32, 1, 1}, .slice = SLICE_EVERYTHING};
    struct module *module = load(file);
    struct program *program =
        module_decode(module, 0, &(struct decode_target){.sm_version = sm_version}, error);
    struct started started = start_launch(
        program, &setup, ARGUMENT_SPECS("u32[32]", first_buffer, "u32[2]=iota(3,2)"), error);
    const double sum =
        run_blocks(&started, 1, error) ? memory_checksum(started.memory, 0, 1).sum : -1;
    started_free(&started);
    program_free(program);
    module_free(module);
    return sum;
}

Test(differential, constant_pointers_reach_their_buffers) {
    static const struct {
        const char *file;
        unsigned sm_version;
    } forms[] = {{"kernels/constants.ptx", 35},
                 {"kernels/constants.ptx", 90},
                 {"sm_52/constants.sass.gz", 52},
                 {"sm_70/constants.sass.gz", 70},
                 {"sm_90/constants.sass.gz", 90}};
    wt_error error = {0};
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        cr_expect_eq(weighed(forms[i].file, forms[i].sm_version, "u32[32]=iota(0,1)", &error),
                     496 + 4 * 5 + 28 * 200, "%s: %s", forms[i].file, error.message);
    cr_expect_eq(weighed("kernels/constants.ptx", 70, "u32[16385]", &error), -1);
    assert_mentions(error.message, "a constant bank holds 65536");
}
