// The rows under a heading line, delimited or aligned: all of nvprof's and Nsight Systems' output,
// and Nsight Compute's CSV.
#include "validation/log/reader.h"

#include <ctype.h>
#include <math.h>

static struct text cell_of(const struct reader *reader, enum role role) {
    return cell_at(&reader->cells, reader->table.column_of[role]);
}

// An aligned row with blanks in it has too few cells. Each belongs under the heading that it ends
// nearest to, for nvprof aligns them to the right; names run on past the last heading.
static bool spread_under_headings(cell_list *cells, const struct table *table) {
    size_t count = cells->count, next = table->columns.count;
    if (!ARRAY_RESERVE(cells, next))
        return false;
    cells->count = next;
    while (next > 0) {
        struct cell placed = {.text = text_of("")};
        size_t left_end = next > 1 ? table->columns.items[next - 2].end : 0;
        if (count == next || (count > 0 && cells->items[count - 1].end > left_end + 1))
            placed = cells->items[--count];
        cells->items[--next] = placed;
    }
    return true;
}

static bool split_row(struct reader *reader) {
    const struct table *table = &reader->table;
    cell_list *cells = &reader->cells;
    size_t width = table->columns.count;
    if (table->ruler.count > 0)
        return cells_split_under(cells, reader->lines.line, &table->ruler);
    if (!cells_split(cells, reader->lines.line, table->delimiter))
        return false;
    if (!table->delimiter && cells->count > width) { // wide gaps inside the name
        struct cell *last = &cells->items[width - 1];
        last->text = text_trim(text_after(reader->lines.line, last->start));
    }
    // A line far narrower than its table is no row, and padding it would cost more than its length.
    bool has_blanks = cells->count < width && 2 * cells->count >= width;
    return table->delimiter || !has_blanks || spread_under_headings(cells, table);
}

static bool is_anchored(struct reader *reader) {
    struct text cell = cell_at(&reader->cells, reader->table.anchor);
    struct number number;
    struct decimal_marks ignored = {0};
    if (reader->table.anchor == reader->table.column_of[ROLE_GRID] && text_starts_with(cell, "("))
        return true;
    return number_read(cell, &ignored, &number) && number.unit.length == 0;
}

static bool read_units(struct reader *reader) {
    struct table *table = &reader->table;
    if (table->has_rows || reader->cells.count < table->columns.count ||
        cell_of(reader, ROLE_KERNEL).length > 0 || !table_has(table, ROLE_KERNEL))
        return false;
    for (size_t i = 0; i < table->columns.count; i++)
        if (cell_at(&reader->cells, i).length > 0 && table->columns.items[i].unit.length == 0)
            table->columns.items[i].unit = cell_at(&reader->cells, i);
    return true;
}

// nvprof ends a name with a correlation id: "scale(float*) [105]".
static struct text kernel_name(const struct reader *reader) {
    struct text name = cell_of(reader, ROLE_KERNEL), rest = name;
    if (!text_take_suffix(&rest, "]"))
        return name;
    while (rest.length > 0 && isdigit((unsigned char)rest.at[rest.length - 1]))
        rest.length--;
    return text_take_suffix(&rest, " [") ? rest : name;
}

// Nsight Compute gives only a device's index.
static struct text device_name(const struct reader *reader) {
    double index;
    struct text device = cell_of(reader, ROLE_DEVICE);
    return text_to_double(device, &index) ? text_of("") : device;
}

// A spreadsheet takes "8.0" for a number, and saves it as "8" or "8,0".
static bool read_capability(struct reader *reader) {
    struct text cell = cell_of(reader, ROLE_CAPABILITY);
    struct number number;
    char digits[sizeof "100.0"];
    if (number_read(cell, &(struct decimal_marks){0}, &number) && number.value > 0 &&
        number.value < 100) {
        const unsigned tenths = (unsigned)lround(10 * number.value);
        cell = (struct text){digits, (size_t)snprintf(digits, sizeof digits, "%u.%u",
                                                      tenths / 10 % 1000, tenths % 10)};
    }
    return reader_keep(reader, cell, &reader->row->compute_capability);
}

static bool read_columns(struct reader *reader) {
    for (size_t i = 0; i < reader->table.columns.count && i < reader->cells.count; i++) {
        const struct table_column *column = &reader->table.columns.items[i];
        struct text cell = cell_at(&reader->cells, i);
        if (column->is_counter ? !read_counter(reader, column->name, column->unit, cell)
                               : column->fact && !read_fact(reader, column->fact, column->name,
                                                            column->unit, cell))
            return false;
    }
    return *reader->row->compute_capability || read_capability(reader);
}

// A summary may give only the total.
static bool read_total(struct reader *reader) {
    const struct table *table = &reader->table;
    struct measurement *row = reader->row;
    if (!table_has(table, ROLE_TOTAL_TIME) || table_has(table, ROLE_AVERAGE) || !(row->calls > 0))
        return true;
    const struct table_column *column = &table->columns.items[table->column_of[ROLE_TOTAL_TIME]];
    double total_us = NAN;
    if (!read_quantity(reader, column->name, column->unit, cell_of(reader, ROLE_TOTAL_TIME),
                       DIMENSION_TIME, &total_us))
        return false;
    row->duration_us = total_us / row->calls;
    return true;
}

static bool is_transfer(const struct reader *reader) {
    const struct text kind = cell_of(reader, ROLE_KIND);
    return text_starts_with(kernel_name(reader), "[") || text_is(kind, "copy") ||
           text_is(kind, "memset");
}

static bool read_launch(struct reader *reader) {
    struct table *table = &reader->table;
    struct text activity = cell_of(reader, ROLE_ACTIVITY), name = kernel_name(reader);
    if (activity.length > 0)
        table->is_other_activity =
            !text_starts_with(activity, "GPU activities") && !text_is(activity, "CUDA_KERNEL");
    if (table->is_other_activity || reader->is_in_host_section || is_transfer(reader))
        return true;
    reader->device = device_name(reader);
    return reader_add_row(reader, name, table->timer) && read_columns(reader) && read_total(reader);
}

// Nsight Compute numbers each launch, or sums up by kernel and shape; nvprof sums up by kernel.
static bool select_metric_row(struct reader *reader) {
    struct table *table = &reader->table;
    struct text name = kernel_name(reader);
    reader->device = device_name(reader);
    if (table->timer == WT_TIMER_NVPROF)
        return reader_find_or_add_row(reader, name, table->timer) && read_columns(reader);
    // The cells from the start of the line to the section's name identify the launch.
    size_t section = table->column_of[ROLE_METRIC_NAME];
    size_t end = reader->cells.items[section > 0 ? section - 1 : 0].start;
    struct text id = text_first(reader->lines.line, end);
    if (table_has(table, ROLE_ID))
        id = cell_of(reader, ROLE_ID);
    if (reader->row && text_equal(id, table->id) && text_is(name, reader->row->kernel))
        return true;
    table->id = id;
    return reader_add_row(reader, name, table->timer) && read_columns(reader);
}

static bool read_metric(struct reader *reader) {
    bool has_kernel = table_has(&reader->table, ROLE_KERNEL);
    if (!has_kernel && !reader->row)
        return true;
    return (has_kernel ? select_metric_row(reader) : read_columns(reader)) &&
           read_counter(reader, cell_of(reader, ROLE_METRIC_NAME),
                        cell_of(reader, ROLE_METRIC_UNIT), cell_of(reader, ROLE_METRIC_VALUE));
}

static bool is_cut_short(const struct reader *reader) {
    const struct table *table = &reader->table;
    if (table_has(table, ROLE_KERNEL) && cell_of(reader, ROLE_KERNEL).length == 0)
        return true;
    if (table->kind == TABLE_METRICS) // its rows may stop before the columns for rules
        return reader->cells.count <= table->column_of[ROLE_METRIC_NAME];
    return reader->cells.count < table->columns.count;
}

// cudaMalloc and cuInit, but not cutlass::gemm.
static bool is_api_call(struct text name) {
    return (text_take_prefix(&name, "cuda") || text_take_prefix(&name, "cu")) && name.length > 0 &&
           isupper((unsigned char)name.at[0]);
}

// In CSV, a line as wide as the table that names a kernel can hardly be the program's output.
// Copies and API calls have no stream or grid, and are no loss.
static enum outcome read_other_line(struct reader *reader) {
    const struct table *table = &reader->table;
    struct text name = kernel_name(reader);
    if (are_headings(&reader->cells))
        return LINE_PASSED;
    if (read_units(reader))
        return LINE_READ;
    bool is_damaged = table->delimiter && reader->cells.count == table->columns.count &&
                      name.length > 0 && !is_transfer(reader) && !is_api_call(name);
    return is_damaged ? reader_skip_row(reader) : LINE_PASSED;
}

enum outcome table_read_row(struct reader *reader) {
    struct table *table = &reader->table;
    if (table->kind == TABLE_NONE)
        return LINE_PASSED;
    if (!split_row(reader))
        return reader_out_of_memory(reader);
    if (table->kind == TABLE_OWN)
        return own_table_read_row(reader);
    if (!is_anchored(reader))
        return read_other_line(reader);
    if (is_cut_short(reader))
        return reader_skip_row(reader);
    table->has_rows = true;
    bool is_read = table->kind == TABLE_LAUNCHES ? read_launch(reader) : read_metric(reader);
    return is_read ? LINE_READ : LINE_FAILED;
}
