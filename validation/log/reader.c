#include "validation/log/reader.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// nvprof lists events and metrics apart, each kernel by kernel. Bounded, to keep reading linear.
enum { RECENT_ROWS = 256 };

enum outcome reader_out_of_memory(struct reader *reader) {
    (void)OUT_OF_MEMORY(reader->error);
    return LINE_FAILED;
}

enum outcome reader_skip_row(struct reader *reader) {
    if (reader->skipped_rows++ == 0)
        reader->first_skipped_line = reader->lines.number;
    return LINE_READ;
}

bool reader_keep(struct reader *reader, struct text cell, const char **field) {
    // A heading or comment is kept again for each row, so this can outgrow the file.
    reader->kept_bytes += cell.length;
    if (reader->kept_bytes > LOG_LIMIT_BYTES)
        return FAIL(reader->error,
                    "the rows' names and metrics pass %d MiB; profile fewer launches or metrics",
                    LOG_LIMIT_BYTES / MIB);
    char *copy = arena_text(&reader->all->strings, cell);
    if (!copy)
        return OUT_OF_MEMORY(reader->error);
    char *to = copy;
    for (const char *from = copy; *from; from++) {
        from += from[0] == '"' && from[1] == '"';
        *to++ = *from;
    }
    *to = '\0';
    *field = copy;
    return true;
}

bool reader_add_row(struct reader *reader, struct text kernel, wt_timer timer) {
    struct measurement row = {
        .launch = "",
        .device = "",
        .compute_capability = "",
        .suite = "",
        .gpu = "",
        .workload = "",
        .source = "",
        .note = "",
        .series = "",
        .line = reader->lines.number,
        .timer = timer,
        .duration_us = NAN,
        .calls = NAN,
        .overhead_us = NAN,
        .grid = {NAN, NAN, NAN},
        .block = {NAN, NAN, NAN},
        .blocks = NAN,
        .threads = NAN,
        .registers = NAN,
        .static_shared_bytes = NAN,
        .dynamic_shared_bytes = NAN,
        .sm_count = NAN,
        .core_mhz = NAN,
        .l2_mhz = NAN,
        .memory_mhz = NAN,
    };
    struct measurements *all = reader->all;
    if (all->rows.count == LOG_LIMIT_ROWS)
        return FAIL(reader->error, "more than %d kernel rows; profile fewer launches",
                    LOG_LIMIT_ROWS);
    if (!reader_keep(reader, kernel, &row.kernel))
        return false;
    if (!ARRAY_PUSH(&all->rows, row))
        return OUT_OF_MEMORY(reader->error);
    reader->row = &all->rows.items[all->rows.count - 1];
    reader->has_table = true;
    return reader->device.length == 0 || reader_keep(reader, reader->device, &reader->row->device);
}

bool reader_find_or_add_row(struct reader *reader, struct text kernel, wt_timer timer) {
    size_t count = reader->all->rows.count;
    for (size_t i = count; i > reader->table.first_row && count - i < RECENT_ROWS; i--) {
        struct measurement *row = &reader->all->rows.items[i - 1];
        if (text_is(kernel, row->kernel) && text_is(reader->device, row->device)) {
            reader->row = row;
            return true;
        }
    }
    return reader_add_row(reader, kernel, timer);
}

// "==1234== Profiling result:", and the lines that head nvprof's metrics.
static enum outcome read_nvprof_title(struct reader *reader) {
    struct text line = text_trim(reader->lines.line);
    if (text_starts_with(line, "==")) {
        if (text_ends_with(line, "Profiling result:")) {
            reader->is_in_host_section = false;
            reader->device = text_of("");
            reader->table.first_row = reader->all->rows.count;
        }
        if (text_ends_with(line, "API calls:") || text_ends_with(line, "NVTX result:"))
            reader->is_in_host_section = true;
        if (text_contains(line, "== Error") || text_contains(line, "==ERROR=="))
            warn(&reader->all->warnings, "the profiler reported an error; rows may be missing");
        return LINE_READ;
    }
    if (reader->table.kind != TABLE_METRICS)
        return LINE_PASSED;
    if (text_take_prefix(&line, "Device \"")) {
        reader->device = text_take_until(&line, '"');
        return LINE_READ;
    }
    if (text_take_prefix(&line, "Kernel: "))
        return reader_find_or_add_row(reader, line, WT_TIMER_NVPROF) ? LINE_READ : LINE_FAILED;
    return LINE_PASSED;
}

static bool read_lines(struct reader *reader) {
    static enum outcome (*const READERS[])(struct reader *) = {
        own_table_read_comment, read_nvprof_title,  ncu_text_read,
        table_read_row,         table_read_heading,
    };
    while (lines_next(&reader->lines)) {
        enum outcome outcome = LINE_PASSED;
        for (size_t i = 0; i < COUNT_OF(READERS) && outcome == LINE_PASSED; i++)
            outcome = READERS[i](reader);
        if (outcome == LINE_FAILED)
            return false;
    }
    return true;
}

static bool read_pass(struct reader *reader) {
    bool is_read = read_lines(reader);
    if (!is_read)
        error_locate(reader->error, "%s:%u", reader->label, reader->lines.number);
    free(reader->cells.items);
    free(reader->table.ruler.items);
    free(reader->table.columns.items);
    free(reader->ncu_ruler.items);
    free(reader->presets.items);
    return is_read;
}

static void warn_of_gaps(const struct reader *reader, size_t first_row) {
    const char *label = reader->label;
    struct measurements *all = reader->all;
    bool has_figures = false;
    for (size_t i = first_row; i < all->rows.count; i++)
        has_figures |= !isnan(all->rows.items[i].duration_us) || all->rows.items[i].counters.count;
    if (reader->skipped_rows > 0)
        warn(&all->warnings, "%s:%u: this row is cut short or damaged; %u such left out", label,
             reader->first_skipped_line, reader->skipped_rows);
    if (!has_figures)
        warn(&all->warnings, "%s: no kernel in it has a duration or a metric", label);
}

static bool read_log(struct measurements *all, struct text text, const char *label,
                     wt_error *error) {
    struct measurements scratch = {0};
    struct reader survey = {
        .all = &scratch, .label = label, .error = error, .lines.rest = text, .is_survey = true};
    bool is_read = read_pass(&survey);
    measurements_free(&scratch);
    if (!is_read)
        return false;
    if (!survey.has_table && survey.missing_column)
        return FAIL(error, "%s:%u: this table needs a column headed %s", label,
                    survey.missing_column_line, survey.missing_column);
    if (!survey.has_table)
        return FAIL(error,
                    "%s: no table of kernels in it; expected the text or CSV output of nvprof, "
                    "ncu or `nsys stats`, or a measurements file with a `case` column",
                    label);
    struct reader reader = {.all = all,
                            .label = label,
                            .error = error,
                            .lines.rest = text,
                            .marks = survey.marks,
                            .table.first_row = all->rows.count};
    size_t first_row = all->rows.count;
    is_read = read_pass(&reader);
    warn_of_gaps(&reader, first_row);
    return is_read;
}

static bool check_not_report(struct text bytes, const char *label, wt_error *error) {
    static const struct {
        const char *magic, *remedy;
    } REPORTS[] = {
        {"NVR", "ncu --import FILE --csv"},
        {"NVIDIA Tegra Profiler Report", "nsys stats --report cuda_gpu_trace FILE"},
        {"SQLite format 3", "nvprof --import-profile FILE --print-gpu-trace, or nsys stats FILE"},
    };
    bool is_binary = bytes.length > 0 && memchr(bytes.at, '\0', bytes.length);
    for (size_t i = 0; i < COUNT_OF(REPORTS) && is_binary; i++)
        if (text_starts_with(bytes, REPORTS[i].magic))
            return FAIL(error, "%s is a binary report; print it as text with %s", label,
                        REPORTS[i].remedy);
    return true;
}

bool measurements_parse(struct measurements *all, const void *bytes, size_t size, const char *label,
                        wt_error *error) {
    struct string text = {0};
    bool is_read = check_not_report((struct text){bytes, size}, label, error) &&
                   text_decode(bytes, size, label, LOG_LIMIT_BYTES, &text, error);
    text_remove_decoration(&text);
    is_read =
        is_read && read_log(all, (struct text){string_chars(&text), text.length}, label, error);
    string_free(&text);
    return is_read;
}

bool measurements_load(struct measurements *all, const char *path, wt_error *error) {
    struct string bytes = {0};
    bool is_read = bytes_load(path, LOG_LIMIT_BYTES, &bytes, error) &&
                   measurements_parse(all, string_chars(&bytes), bytes.length, path, error);
    string_free(&bytes);
    return is_read;
}
