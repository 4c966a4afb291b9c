// The reference kernels must compute on every architecture what they did on an H100.
// Set WARPTIME_TEST_INSTRUCTIONS=2e7 to take in the larger launches.
#include "isa/module/module.h"
#include "model/workload/workload.h"
#include "tests/support/started.h"
#include "validation/log/cells.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_BUFFERS = 8, RESIDENT_BLOCKS = 64, MEASURED_SM = 90, PORTABLE_PTX_SM = 60 };
static const double QUICK_INSTRUCTIONS = 1e5;
static const double TOLERANCE = 1e-4; // tensor cores and approximate functions round their own way

struct form {
    unsigned sm_version;
    bool is_ptx;
};

struct measured {
    const struct launch_text *launch;
    double instructions;
    struct text sums; // "0:12.5 1:3"
};

static struct workload workload;
static struct string table;
static ARRAY(struct measured) launches;

static size_t column_of(const cell_list *header, const char *name) {
    size_t column = 0;
    while (column < header->count && !text_is(cell_at(header, column), name))
        column++;
    cr_assert_lt(column, header->count);
    return column;
}

static void load_launches(void) {
    wt_error error = {0};
    cr_assert(workload_load(&workload, SOURCE_DIR "/workloads/reference", &error) &&
                  text_load(SOURCE_DIR "/validation/measured/h100-sxm.csv", MIB, &table, &error),
              "%s", error.message);
    cell_list header = {0};
    cell_list cells = {0};
    for (struct lines lines = {.rest = text_of(table.bytes)}; lines_next(&lines);) {
        if (text_starts_with(lines.line, "#"))
            continue;
        cr_assert(cells_split(header.count ? &cells : &header, lines.line, ','));
        struct measured row = {.sums = cell_at(&cells, column_of(&header, "sums"))};
        if (!row.sums.length)
            continue;
        text_to_double(cell_at(&cells, column_of(&header, "inst_executed")), &row.instructions);
        row.launch =
            workload_find(&workload, arena_text(&workload.arena, cell_at(&cells, 0)), &error);
        cr_assert(row.launch && ARRAY_PUSH(&launches, row), "%s", error.message);
    }
    free(header.items);
    free(cells.items);
}

static void free_launches(void) {
    free(launches.items);
    string_free(&table);
    workload_free(&workload);
}

TestSuite(reference_sums, .init = load_launches, .fini = free_launches);

static bool compiles_for(const struct launch_text *launch, struct form form) {
    const bool needs_volta =
        strcmp(launch->kernel, "hgemm_wmma") == 0 || strcmp(launch->kernel, "axpy_half2") == 0;
    return !needs_volta || (form.sm_version >= 70 && !form.is_ptx);
}

static struct program *decode(const struct launch_text *launch, struct form form) {
    wt_error error = {0};
    struct string text = {0};
    char *path =
        workload_code_path(launch, form.is_ptx ? PORTABLE_PTX_SM : form.sm_version, &error);
    cr_assert(path && text_load(path, 16 * MIB, &text, &error), "%s", error.message);
    struct module *module = module_parse(text.bytes, text.length, path, &error);
    size_t kernel = 0;
    cr_assert(module && module_find_kernel(module, launch->kernel, &kernel, &error), "%s",
              error.message);
    struct program *program = module_decode(
        module, kernel, &(struct decode_target){.sm_version = form.sm_version}, &error);
    cr_assert(program, "%s", error.message);
    cr_assert_eq(program->is_lowered, form.is_ptx);
    module_free(module);
    string_free(&text);
    free(path);
    return program;
}

// By argument. With `first_block_only`, just the first buffer, which is the one written.
static void compute_sums(const struct launch_text *text, struct form form, bool first_block_only,
                         double sums[MAX_BUFFERS]) {
    wt_error error = {0};
    wt_launch launch = {0};
    cr_assert(launch_parse(text, &launch, &error), "%s", error.message);
    struct launch_setup setup = {.dynamic_shared_bytes = launch.dynamic_shared_bytes,
                                 .slice = SLICE_EVERYTHING};
    for (unsigned axis = 0; axis < 3; axis++) {
        setup.grid[axis] = launch.grid[axis] && !first_block_only ? launch.grid[axis] : 1;
        setup.block[axis] = launch.block[axis] ? launch.block[axis] : 1;
    }
    struct program *program = decode(text, form);
    const struct launch_specs specs = {launch.arguments, launch.argument_count, launch.symbols,
                                       launch.symbol_count};
    struct started started = start_launch(program, &setup, specs, &error);
    cr_assert(run_blocks(&started, RESIDENT_BLOCKS, &error), "%s on sm_%u: %s", text->name,
              form.sm_version, error.message);
    for (size_t i = 0; i < (first_block_only ? 1 : memory_allocation_count(started.memory)); i++) {
        const int argument = memory_allocation(started.memory, i).argument;
        if (argument >= 0)
            sums[argument] = memory_checksum(started.memory, i, 1).sum;
    }
    started_free(&started);
    program_free(program);
}

static void expect_sum(const struct measured *row, struct form form, double got, double wanted) {
    cr_expect(fabs(got - wanted) <= TOLERANCE * fmax(fabs(wanted), 1),
              "%s from %s for sm_%u: %.12g, not %.12g", row->launch->name,
              form.is_ptx ? "PTX" : "SASS", form.sm_version, got, wanted);
}

static void check_measured_sums(const struct measured *row, struct form form) {
    double sums[MAX_BUFFERS] = {0};
    compute_sums(row->launch, form, false, sums);
    struct text rest = row->sums;
    for (struct text pair; (pair = text_take_word(&rest)).length;) {
        uint64_t argument = 0;
        double wanted = 0;
        cr_assert(text_to_u64(text_take_until(&pair, ':'), &argument) &&
                  text_to_double(pair, &wanted));
        expect_sum(row, form, sums[argument], wanted);
    }
}

static void check_form(struct form form) {
    double limit = QUICK_INSTRUCTIONS;
    const char *asked = getenv("WARPTIME_TEST_INSTRUCTIONS");
    cr_assert(!asked || text_to_double(text_of(asked), &limit));
    unsigned checked = 0;
    for (size_t i = 0; i < launches.count; i++) {
        const struct measured *row = &launches.items[i];
        if (row->instructions <= limit && compiles_for(row->launch, form)) {
            check_measured_sums(row, form);
            checked++;
        }
    }
    cr_assert_geq(checked, 10);
    cr_log_info("sm_%u: %u launches", form.sm_version, checked);
}

Test(reference_sums, kepler_sass) {
    check_form((struct form){35, false});
}

Test(reference_sums, maxwell_sass) {
    check_form((struct form){52, false});
}

Test(reference_sums, volta_sass) {
    check_form((struct form){70, false});
}

Test(reference_sums, blackwell_sass) {
    check_form((struct form){100, false});
    check_form((struct form){120, false});
}

Test(reference_sums, kepler_ptx) {
    check_form((struct form){35, true});
}

Test(reference_sums, maxwell_ptx) {
    check_form((struct form){52, true});
}

Test(reference_sums, volta_ptx) {
    check_form((struct form){70, true});
}

static bool is_smallest_of_its_kernel(const struct measured *row) {
    for (const struct measured *other = launches.items; other < launches.items + launches.count;
         other++) {
        const bool is_before = other->instructions < row->instructions ||
                               (other->instructions == row->instructions && other < row);
        if (is_before && strcmp(other->launch->kernel, row->launch->kernel) == 0)
            return false;
    }
    return true;
}

// Most kernels have no launch that is quick in full, so one block of each is compared with the code
// that was measured.
Test(reference_sums, one_block_of_each_kernel_agrees_with_hopper) {
    static const struct form forms[] = {{35, false},  {52, false},  {70, false},
                                        {100, false}, {120, false}, {35, true}};
    for (size_t i = 0; i < launches.count; i++) {
        const struct measured *row = &launches.items[i];
        if (row->instructions <= QUICK_INSTRUCTIONS || !is_smallest_of_its_kernel(row))
            continue;
        double wanted[MAX_BUFFERS] = {0};
        compute_sums(row->launch, (struct form){MEASURED_SM, false}, true, wanted);
        for (size_t j = 0; j < COUNT_OF(forms); j++) {
            double sums[MAX_BUFFERS] = {0};
            if (!compiles_for(row->launch, forms[j]))
                continue;
            compute_sums(row->launch, forms[j], true, sums);
            expect_sum(row, forms[j], sums[0], wanted[0]);
        }
    }
}
