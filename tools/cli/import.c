// warptime import: the kernel rows of profiler output, in one shape whatever wrote them.
#include "isa/base/files.h"
#include "tools/cli/command.h"
#include "tools/report/output.h"
#include "validation/log/measurement.h"

#include <math.h>

struct import_options {
    enum format format;
    bool shows_metrics;
};

static const struct column KERNEL_COLUMNS[] = {
    {"duration_us", "duration us", COLUMN_PLAIN, 3},
    {"calls", "calls", COLUMN_PLAIN, 0},
    {"grid", "grid", COLUMN_PLAIN, 0},
    {"block", "block", COLUMN_PLAIN, 0},
    {"registers", "regs", COLUMN_PLAIN, 0},
    {"static_shared_bytes", "static", COLUMN_BYTES, 0},
    {"dynamic_shared_bytes", "dynamic", COLUMN_BYTES, 0},
    {"metric_count", "metrics", COLUMN_PLAIN, 0},
    {"timer", NULL, COLUMN_PLAIN, 0},
    {"core_mhz", NULL, COLUMN_PLAIN, 0},
    {"mem_mhz", NULL, COLUMN_PLAIN, 0},
    {"device", "device", COLUMN_PLAIN, 0},
    {"name", "kernel", COLUMN_PLAIN, 0},
};

static const struct column METRIC_COLUMNS[] = {
    {"line", "line", COLUMN_PLAIN, 0},   {"metric", "metric", COLUMN_PLAIN, 0},
    {"value", "value", COLUMN_PLAIN, 3}, {"unit", "unit", COLUMN_PLAIN, 0},
    {"name", "kernel", COLUMN_PLAIN, 0},
};

static json_t *json_name(const struct measurement *row) {
    return json_text(*row->launch ? row->launch : row->kernel);
}

static json_t *json_sides(const double *sides) {
    return isnan(sides[0] + sides[1] + sides[2])
               ? json_null()
               : json_pack("[ooo]", json_count(sides[0]), json_count(sides[1]),
                           json_count(sides[2]));
}

static double product_of(const double *sides, double stated) {
    return isnan(stated) ? sides[0] * sides[1] * sides[2] : stated;
}

static json_t *json_shape_text(const double *sides, double product) {
    if (!isnan(sides[0] + sides[1] + sides[2]))
        return json_sprintf("%.0fx%.0fx%.0f", sides[0], sides[1], sides[2]);
    return isnan(product) ? json_null() : json_sprintf("%.0f", product);
}

// One name may come with several units, such as Nsight Compute's "Memory Throughput".
static json_t *metrics_json(const struct measurement *row) {
    json_t *metrics = json_array();
    for (size_t i = 0; i < row->counters.count; i++) {
        const struct counter *counter = &row->counters.items[i];
        json_array_append_new(metrics, json_pack("{so so so}", "metric", json_text(counter->name),
                                                 "value", json_number(counter->value), "unit",
                                                 json_stated(counter->unit)));
    }
    return metrics;
}

static json_t *kernel_json(const struct measurement *row) {
    return json_pack("{so so so so so so so so so so so so ss so so so}", "name", json_name(row),
                     "duration_us", json_number(row->duration_us), "calls", json_count(row->calls),
                     "grid", json_sides(row->grid), "block", json_sides(row->block), "blocks",
                     json_count(product_of(row->grid, row->blocks)), "threads_per_block",
                     json_count(product_of(row->block, row->threads)), "registers",
                     json_count(row->registers), "static_shared_bytes",
                     json_count(row->static_shared_bytes), "dynamic_shared_bytes",
                     json_count(row->dynamic_shared_bytes), "device", json_stated(row->device),
                     "compute_capability", json_stated(row->compute_capability), "timer",
                     timer_names[row->timer], "core_mhz", json_number(row->core_mhz), "mem_mhz",
                     json_number(row->memory_mhz), "line", json_count(row->line));
}

// Row by row, since a trace can have a million.
static void print_kernels_json(const struct measurements *all) {
    printf("{\"schema\": %d, \"kernels\": [", JSON_SCHEMA);
    for (size_t i = 0; i < all->rows.count; i++) {
        json_t *kernel = kernel_json(&all->rows.items[i]);
        json_object_set_new(kernel, "metrics", metrics_json(&all->rows.items[i]));
        fputs(i > 0 ? ", " : "", stdout);
        print_json_part(stdout, kernel);
        json_decref(kernel);
    }
    puts("]}");
}

static void print_kernels(const struct measurements *all, enum format format) {
    json_t *kernels = json_array();
    for (size_t i = 0; i < all->rows.count; i++) {
        const struct measurement *row = &all->rows.items[i];
        json_t *kernel = kernel_json(row);
        json_object_set_new(kernel, "grid", json_shape_text(row->grid, row->blocks));
        json_object_set_new(kernel, "block", json_shape_text(row->block, row->threads));
        json_object_set_new(kernel, "metric_count", json_count((double)row->counters.count));
        json_array_append_new(kernels, kernel);
    }
    print_table(stdout, format, KERNEL_COLUMNS, COUNT_OF(KERNEL_COLUMNS), kernels);
    json_decref(kernels);
}

static void print_metrics(const struct measurements *all, enum format format) {
    json_t *lines = json_array();
    for (size_t i = 0; i < all->rows.count; i++) {
        json_t *metrics = metrics_json(&all->rows.items[i]);
        for (size_t m = 0; m < json_array_size(metrics); m++) {
            json_t *metric = json_array_get(metrics, m);
            json_object_set_new(metric, "line", json_count(all->rows.items[i].line));
            json_object_set_new(metric, "name", json_name(&all->rows.items[i]));
        }
        json_array_extend(lines, metrics);
        json_decref(metrics);
    }
    print_table(stdout, format, METRIC_COLUMNS, COUNT_OF(METRIC_COLUMNS), lines);
    json_decref(lines);
}

static int run_import(void *typed, struct string_list logs) {
    const struct import_options *options = typed;
    struct measurements all = {0};
    wt_error error = {0};
    bool is_read = true;
    for (size_t i = 0; i < logs.count && is_read; i++)
        is_read = measurements_load(&all, input_path(logs.items[i]), &error);
    for (size_t i = 0; i < all.warnings.count && is_read; i++)
        report_note("%s", all.warnings.lines[i]);
    if (is_read && options->format == FORMAT_JSON)
        print_kernels_json(&all);
    else if (is_read && options->shows_metrics)
        print_metrics(&all, options->format);
    else if (is_read)
        print_kernels(&all, options->format);
    measurements_free(&all);
    return is_read ? EXIT_DONE : report_failure(&error);
}

static const struct option_rule IMPORT_RULES[] = {
    {"--metrics", OPTION_FLAG, offsetof(struct import_options, shows_metrics), NULL,
     "list every metric instead of the kernels; JSON always holds both", NULL},
    {0},
};

const struct command import_command = {
    .name = "import",
    .summary = "which launches, durations and metrics does this profiler output hold?",
    .operands = "LOG...",
    .fewest_operands = 1,
    .most_operands = SIZE_MAX,
    .description = "LOG is the text or CSV output of nvprof, Nsight Compute or `nsys stats`.",
    .example = "ncu --csv ./app > app.csv\nwarptime import app.csv --format json",
    .groups =
        (const struct option_group[]){{"output", IMPORT_RULES, 0},
                                      {NULL, format_rules, offsetof(struct import_options, format)},
                                      {0}},
    .options_bytes = sizeof(struct import_options),
    .run = run_import,
};
