// The instruction probes of tests/kernels, from each stored listing and PTX file, must leave the
// buffers that a GPU left. tests/kernels/check.py runs the rest, which need a toolkit.
#include "isa/base/arena.h"
#include "isa/module/module.h"
#include "tests/support/started.h"

#include <criterion/criterion.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define FOLDER SOURCE_DIR "/tests/kernels/"

enum { MAX_SPECS = 8, LIMIT_BYTES = 16 * MIB, FEWEST_CASES = 30 };

struct target {
    const char *folder, *suffix;
    unsigned sm_version;
    struct arena arena;
    const char *loaded_path; // cases of one source follow one another
    struct module *module;
};

static const char *string_of(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static uint32_t number_of(const json_t *value) {
    return (uint32_t)json_integer_value(value);
}

static struct program *decode(struct target *target, struct text source, const char *kernel_name) {
    wt_error error = {0};
    const char *path = arena_printf(&target->arena, FOLDER "compiled/%s/%.*s.%s.gz", target->folder,
                                    TEXT_ARGS(source), target->suffix);
    if (!target->module || strcmp(path, target->loaded_path) != 0) {
        struct string text = {0};
        cr_assert(text_load(path, LIMIT_BYTES, &text, &error), "%s", error.message);
        module_free(target->module);
        target->module = module_parse(text.bytes, text.length, path, &error);
        target->loaded_path = path;
        string_free(&text);
    }
    size_t kernel = 0;
    cr_assert(target->module && module_find_kernel(target->module, kernel_name, &kernel, &error),
              "%s", error.message);
    struct decode_target card = {.sm_version = target->sm_version};
    struct program *program = module_decode(target->module, kernel, &card, &error);
    cr_assert_not_null(program, "%s", error.message);
    return program;
}

static struct started start(struct target *target, const struct program *program, json_t *launch,
                            wt_error *error) {
    const char *arguments[MAX_SPECS];
    const char *symbols[MAX_SPECS];
    struct launch_specs specs = {.arguments = arguments, .symbols = symbols};
    struct launch_setup setup = {.sm_count = 2, .slice = SLICE_EVERYTHING};
    setup.dynamic_shared_bytes = number_of(json_object_get(launch, "shared"));
    for (size_t axis = 0; axis < COUNT_OF(setup.grid); axis++) {
        setup.grid[axis] = number_of(json_array_get(json_object_get(launch, "grid"), axis));
        setup.block[axis] = number_of(json_array_get(json_object_get(launch, "block"), axis));
    }
    json_t *spec = NULL;
    json_array_foreach(json_object_get(launch, "args"), specs.argument_count, spec) {
        arguments[specs.argument_count] = json_string_value(spec);
    }
    const char *name = NULL;
    json_object_foreach(json_object_get(launch, "symbols"), name, spec) {
        symbols[specs.symbol_count++] =
            arena_printf(&target->arena, "%s=%s", name, json_string_value(spec));
    }
    return start_launch(program, &setup, specs, error);
}

static void check_case(struct target *target, struct text source, json_t *launch) {
    const char *name = string_of(launch, "case");
    struct program *program = decode(target, source, string_of(launch, "kernel"));
    wt_error error = {0};
    struct started started = start(target, program, launch, &error);
    cr_assert(run_blocks(&started, 2, &error), "%s: %s", name, error.message);
    const struct checksum got = memory_checksum(started.memory, 0, 1);
    const json_t *measured = json_array_get(json_object_get(launch, "buffers"), 0);
    double measured_sum = json_number_value(json_object_get(measured, "sum"));
    double tolerance = json_number_value(json_object_get(launch, "tolerance"));
    cr_expect(tolerance > 0 ? fabs(got.sum - measured_sum) <= tolerance * fabs(measured_sum)
                            : got.crc32 == strtoul(string_of(measured, "crc32"), NULL, 16),
              "%s: the sum is %.17g, and the GPU's %.17g", name, got.sum, measured_sum);
    started_free(&started);
    program_free(program);
}

static bool is_for(const json_t *launch, unsigned sm_version) {
    const json_t *last = json_object_get(launch, "last_sm");
    return number_of(json_object_get(launch, "first_sm")) <= sm_version &&
           (!last || sm_version <= number_of(last));
}

// With `only`, the cases of that source, whatever their first SASS.
static void check_source(const char *folder, const char *suffix, unsigned sm_version,
                         const char *only) {
    struct target target = {.folder = folder, .suffix = suffix, .sm_version = sm_version};
    struct string cases = {0};
    wt_error error = {0};
    cr_assert(text_load(FOLDER "cases.jsonl", LIMIT_BYTES, &cases, &error), "%s", error.message);
    unsigned checked = 0;
    for (struct lines lines = {.rest = text_of(cases.bytes)}; lines_next(&lines);) {
        json_t *launch = json_loadb(lines.line.at, lines.line.length, 0, NULL);
        cr_assert_not_null(launch, "cases.jsonl:%u is not JSON", lines.number);
        struct text source = text_of(string_of(launch, "code"));
        if (text_take_prefix(&source, "instructions/") && text_take_suffix(&source, ".cu") &&
            !json_object_get(launch, "flags") &&
            (only ? text_is(source, only) : is_for(launch, sm_version))) {
            check_case(&target, source, launch);
            checked++;
        }
        json_decref(launch);
    }
    cr_assert_geq(checked, FEWEST_CASES);
    module_free(target.module);
    arena_free(&target.arena);
    string_free(&cases);
}

static void check_target(const char *folder, const char *suffix, unsigned sm_version) {
    check_source(folder, suffix, sm_version, NULL);
}

Test(kernels, kepler_code_gives_the_measured_results) {
    check_target("sm_35", "sass", 35);
}

Test(kernels, maxwell_code_gives_the_measured_results) {
    check_target("sm_52", "sass", 52);
}

Test(kernels, volta_code_gives_the_measured_results) {
    check_target("sm_70", "sass", 70);
}

Test(kernels, turing_code_gives_the_measured_results) {
    check_target("sm_75", "sass", 75);
}

Test(kernels, ampere_code_gives_the_measured_results) {
    check_target("sm_80", "sass", 80);
}

Test(kernels, hopper_code_gives_the_measured_results) {
    check_target("sm_90", "sass", 90);
}

Test(kernels, data_centre_blackwell_code_gives_the_measured_results) {
    check_target("sm_100", "sass", 100);
}

Test(kernels, consumer_blackwell_code_gives_the_measured_results) {
    check_target("sm_120", "sass", 120);
}

Test(kernels, lowered_ptx_gives_the_measured_results) {
    check_target("ptx_90", "ptx", 90);
}

Test(kernels, old_cards_have_textures_through_the_lowering) {
    check_source("ptx_90", "ptx", 35, "textures");
    check_source("ptx_90", "ptx", 52, "textures");
}
