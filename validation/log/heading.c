// A table's heading line, which says whether the table holds kernels, and how.
#include "validation/log/reader.h"

static const struct {
    const char *name;
    enum role role;
} HEADINGS[] = {
    {"Name", ROLE_KERNEL},
    {"Kernel", ROLE_KERNEL},
    {"Kernel Name", ROLE_KERNEL},
    {"Operation", ROLE_KERNEL},
    {"Type", ROLE_ACTIVITY},
    {"Category", ROLE_ACTIVITY},
    {"Kind", ROLE_KIND},
    {"Device", ROLE_DEVICE},
    {"CC", ROLE_CAPABILITY},
    {"ID", ROLE_ID},
    {"Calls", ROLE_CALLS},
    {"Instances", ROLE_CALLS},
    {"Invocations", ROLE_CALLS},
    {"Stream", ROLE_STREAM},
    {"Strm", ROLE_STREAM},
    {"PID", ROLE_PROCESS},
    {"Process ID", ROLE_PROCESS},
    {"Grid Size", ROLE_GRID},
    {"Grid X", ROLE_GRID},
    {"GrdX", ROLE_GRID},
    {"GridXYZ", ROLE_GRID},
    {"Total Time", ROLE_TOTAL_TIME},
    {"Avg", ROLE_AVERAGE},
    {"Average", ROLE_AVERAGE},
    {"Metric Name", ROLE_METRIC_NAME},
    {"Event Name", ROLE_METRIC_NAME},
    {"Metric Unit", ROLE_METRIC_UNIT},
    {"Metric Value", ROLE_METRIC_VALUE},
    {"case", ROLE_CASE},
};

static const char DELIMITERS[] = {',', ';', '\t', '|', 0};

bool table_has(const struct table *table, enum role role) {
    return table->column_of[role] != NO_COLUMN;
}

static enum role role_of(struct text name) {
    for (size_t i = 0; i < COUNT_OF(HEADINGS); i++)
        if (is_spelling_of(name, HEADINGS[i].name))
            return HEADINGS[i].role;
    return ROLE_OTHER;
}

static bool is_known_heading(struct text name) {
    return role_of(name) != ROLE_OTHER || fact_named(name);
}

// "Avg (ns)" has its unit apart, and so have "Avg [ns]" and "avg_ns".
static struct table_column column_headed(const struct cell *cell) {
    struct table_column column = {
        .heading = cell->text, .name = cell->text, .unit = text_of(""), .end = cell->end};
    struct text rest = cell->text;
    if (text_take_suffix(&rest, ")") && text_contains(rest, "(")) {
        column.name = text_trim(text_take_until(&rest, '('));
        column.unit = rest;
        return column;
    }
    rest = cell->text;
    const struct text unit = take_last_word(&rest);
    if (unit_named(unit).dimension != DIMENSION_NONE && is_known_heading(rest)) {
        column.name = text_trim(rest);
        text_take_suffix(&column.name, "_");
        column.unit = unit;
    }
    return column;
}

bool are_headings(const cell_list *cells) {
    size_t known = 0;
    for (size_t i = 0; i < cells->count; i++) {
        enum role role = role_of(column_headed(&cells->items[i]).name);
        known += role == ROLE_CASE ? 2 : role != ROLE_OTHER;
    }
    return known >= 2 && cells->count >= 2;
}

// "inst_executed" and "launch__grid_size", but not a heading respelt as "grid_x". Nsight Compute's
// raw page has little but counters, however they are spelt.
static bool is_counter_heading(struct text name, bool is_raw_page) {
    static const char *const LABELS[] = {"Correlation ID", "Context", "Host Name", "Process Name",
                                         "Kernel Time"};
    if (text_contains(name, "__") || text_is(name, "ipc"))
        return true;
    for (size_t i = 0; i < COUNT_OF(LABELS); i++)
        if (is_spelling_of(name, LABELS[i]))
            return false;
    return (is_raw_page || text_contains(name, "_")) && !is_known_heading(name);
}

static enum table_kind kind_of(const struct table *table) {
    if (table_has(table, ROLE_CASE))
        return TABLE_OWN;
    if (table->anchor == NO_COLUMN)
        return TABLE_NONE;
    // nvprof's aligned metrics name their kernel on a line of its own.
    if (table_has(table, ROLE_METRIC_NAME) && (!table->delimiter || table_has(table, ROLE_KERNEL)))
        return TABLE_METRICS;
    if (!table_has(table, ROLE_KERNEL) || table_has(table, ROLE_METRIC_VALUE))
        return TABLE_NONE;
    if (table_has(table, ROLE_CALLS) &&
        (table_has(table, ROLE_AVERAGE) || table_has(table, ROLE_TOTAL_TIME))) {
        // Nsight Systems counts instances of kernels, but calls of API functions.
        struct text calls = table->columns.items[table->column_of[ROLE_CALLS]].name;
        bool is_api = table_has(table, ROLE_TOTAL_TIME) && is_spelling_of(calls, "Calls");
        return is_api ? TABLE_NONE : TABLE_LAUNCHES;
    }
    return table_has(table, ROLE_GRID) || table_has(table, ROLE_STREAM) ? TABLE_LAUNCHES
                                                                        : TABLE_NONE;
}

static void interpret_columns(struct table *table) {
    static const enum role ANCHORS[] = {ROLE_ID, ROLE_CALLS, ROLE_STREAM, ROLE_PROCESS, ROLE_GRID};
    for (size_t role = 0; role < ROLE_COUNT; role++)
        table->column_of[role] = NO_COLUMN;
    for (size_t i = table->columns.count; i-- > 0;) {
        struct table_column *column = &table->columns.items[i];
        column->fact = fact_named(column->name);
        table->column_of[role_of(column->name)] = i;
    }
    const bool is_raw_page = table_has(table, ROLE_ID) && !table_has(table, ROLE_METRIC_NAME);
    for (size_t i = 0; i < table->columns.count; i++)
        table->columns.items[i].is_counter =
            is_counter_heading(table->columns.items[i].name, is_raw_page);
    table->anchor = NO_COLUMN;
    for (size_t i = 0; i < COUNT_OF(ANCHORS) && table->anchor == NO_COLUMN; i++)
        table->anchor = table->column_of[ANCHORS[i]];
    table->kind = kind_of(table);
    table->timer = table_has(table, ROLE_ID) || table_has(table, ROLE_METRIC_UNIT)
                       ? WT_TIMER_NCU
                       : WT_TIMER_NVPROF;
    table->has_rows = table->is_other_activity = false;
    table->id = text_of("");
    if (table->kind == TABLE_METRICS && table_has(table, ROLE_AVERAGE)) {
        table->columns.items[table->column_of[ROLE_AVERAGE]].fact = NULL;
        if (!table_has(table, ROLE_METRIC_VALUE))
            table->column_of[ROLE_METRIC_VALUE] = table->column_of[ROLE_AVERAGE];
    }
    if (table_has(table, ROLE_TOTAL_TIME)) {
        // Early Nsight Systems gave no unit here, and meant nanoseconds.
        const enum role role = table_has(table, ROLE_AVERAGE) ? ROLE_AVERAGE : ROLE_TOTAL_TIME;
        struct table_column *time = &table->columns.items[table->column_of[role]];
        if (time->unit.length == 0)
            time->unit = text_of("ns");
    }
}

static bool has_column(const struct table *table, const char *name) {
    const struct fact *fact = fact_named(text_of(name));
    for (size_t i = 0; i < table->columns.count; i++)
        if (table->columns.items[i].fact == fact && !table->columns.items[i].is_counter)
            return true;
    return false;
}

// Profilers print these together, so one that is absent was renamed or deleted.
static void warn_of_lost_columns(struct reader *reader) {
    enum { MOST_NAMES = 6 };
    static const char *const SETS[][MOST_NAMES + 1] = {
        {"Grid X", "Grid Y", "Grid Z", "Block X", "Block Y", "Block Z"},
        {"Grid Size", "Block Size"},
        {"Registers Per Thread", "Static SMem", "Dynamic SMem"},
    };
    for (size_t set = 0; set < COUNT_OF(SETS); set++) {
        bool has_some = false;
        for (const char *const *name = SETS[set]; *name; name++)
            has_some |= has_column(&reader->table, *name);
        for (const char *const *name = SETS[set]; *name && has_some; name++)
            if (!has_column(&reader->table, *name))
                warn(&reader->all->warnings,
                     "%s: found no column for '%s'; if there is one, give it that heading",
                     reader->label, *name);
    }
}

// NULL for a table that is whole, but of other things than kernels.
static const char *missing_column(const struct table *table) {
    if (table_has(table, ROLE_CASE))
        return "duration_us, warm_ns or cold_ns";
    if (!table_has(table, ROLE_KERNEL))
        return "Name or Kernel Name";
    if (table_has(table, ROLE_METRIC_VALUE) && !table_has(table, ROLE_METRIC_NAME))
        return "Metric Name";
    const bool has_time = table_has(table, ROLE_AVERAGE) || table_has(table, ROLE_TOTAL_TIME);
    if (table_has(table, ROLE_CALLS))
        return has_time ? NULL : "Avg, for the average time";
    for (size_t i = 0; i < table->columns.count; i++)
        if (is_spelling_of(table->columns.items[i].name, "Num Calls") ||
            is_spelling_of(table->columns.items[i].name, "Count")) // API calls, and copies
            return NULL;
    return has_time ? "Calls or Instances" : NULL;
}

static void review_columns(struct reader *reader) {
    struct table *table = &reader->table;
    if (table->kind == TABLE_OWN && !own_table_begin(reader))
        table->kind = TABLE_NONE;
    if (table->kind == TABLE_LAUNCHES || table->kind == TABLE_METRICS)
        warn_of_lost_columns(reader);
    if (table->kind == TABLE_NONE && missing_column(table)) {
        reader->missing_column = missing_column(table);
        reader->missing_column_line = reader->lines.number;
    }
}

static bool start_table(struct reader *reader, char delimiter) {
    struct table *table = &reader->table;
    struct lines next = reader->lines;
    table->delimiter = delimiter;
    table->columns.count = table->ruler.count = 0;
    if (!delimiter && lines_next(&next) && !cells_of_ruler(&table->ruler, next.line))
        return false;
    if (table->ruler.count != reader->cells.count)
        table->ruler.count = 0;
    for (size_t i = 0; i < reader->cells.count; i++)
        if (!ARRAY_PUSH(&table->columns, column_headed(&reader->cells.items[i])))
            return false;
    interpret_columns(table);
    review_columns(reader);
    reader->has_table |= table->kind != TABLE_NONE;
    reader->is_in_ncu_kernel = false;
    reader->row = NULL;
    return true;
}

enum outcome table_read_heading(struct reader *reader) {
    for (size_t i = 0; i < COUNT_OF(DELIMITERS); i++) {
        if (!cells_split(&reader->cells, reader->lines.line, DELIMITERS[i]))
            return reader_out_of_memory(reader);
        if (are_headings(&reader->cells))
            return start_table(reader, DELIMITERS[i]) ? LINE_READ : reader_out_of_memory(reader);
    }
    return LINE_PASSED;
}

// ---- Rows
