// Reading profiler output. No file is asked what wrote it: a heading line says what the lines below
// it hold, and anything that fits no table is the program's own output. So mixed and concatenated
// logs need no care of their own.
//
//   reader.c     the walk over lines          facts.c      what each named value means
//   heading.c    what a table holds           table.c      a table's rows
//   own_table.c  our measurements files       ncu_text.c   Nsight Compute's sections
#ifndef WARPTIME_VALIDATION_LOG_READER_H
#define WARPTIME_VALIDATION_LOG_READER_H

#include "validation/log/cells.h"
#include "validation/log/measurement.h"
#include "validation/log/number.h"
#include "validation/log/spelling.h"

#define NO_COLUMN SIZE_MAX

enum role {
    ROLE_OTHER,
    ROLE_KERNEL,
    ROLE_ACTIVITY, // GPU or API, kernel or copy
    ROLE_KIND,     // in the CSV of `warptime run`
    ROLE_DEVICE,
    ROLE_CAPABILITY,
    ROLE_ID,
    ROLE_CALLS,
    ROLE_STREAM,
    ROLE_PROCESS,
    ROLE_GRID,
    ROLE_TOTAL_TIME,
    ROLE_AVERAGE,
    ROLE_METRIC_NAME,
    ROLE_METRIC_UNIT,
    ROLE_METRIC_VALUE,
    ROLE_CASE,
    ROLE_COUNT
};

struct table_column {
    struct text heading;
    struct text name, unit; // the heading's two parts
    size_t end;             // of its heading in the line
    bool is_counter;
    const struct fact *fact; // NULL unless it fills a field of a measurement
};

enum table_kind {
    TABLE_NONE,     // or one that holds no kernels
    TABLE_LAUNCHES, // a row a launch, or a kernel's average
    TABLE_METRICS,  // a row a metric
    TABLE_OWN,
};

struct table {
    enum table_kind kind;
    char delimiter; // 0: aligned text
    cell_list ruler;
    ARRAY(struct table_column) columns;
    size_t column_of[ROLE_COUNT];
    size_t anchor; // a column that holds a number in every row, unlike the program's output
    wt_timer timer;
    bool has_rows;
    bool is_other_activity; // nvprof names the activity only on the first of its rows
    size_t first_row;       // of the measurements that metrics may still be added to
    struct text id;         // of the newest of them
};

// "# gpu: v100"
struct preset {
    struct text column, value;
};

struct reader {
    struct measurements *all;
    const char *label;
    wt_error *error;
    struct lines lines;
    cell_list cells;
    struct table table;
    struct decimal_marks marks;
    bool is_survey;          // a first pass, only to count decimal marks
    bool has_doubtful_count; // already warned of
    size_t kept_bytes;
    bool has_table;
    const char *missing_column; // what the last table of no use lacked
    uint32_t missing_column_line;
    uint32_t skipped_rows, first_skipped_line;
    bool is_in_host_section; // nvprof's API calls and NVTX ranges
    struct text device;      // from a line of its own
    struct measurement *row; // the one that values go to; valid until another is added
    bool is_in_ncu_kernel;
    cell_list ncu_ruler;
    ARRAY(struct preset) presets;
};

enum outcome { LINE_FAILED, LINE_READ, LINE_PASSED };

// ---- reader.c

bool reader_add_row(struct reader *reader, struct text kernel, wt_timer timer);
// Continues a recent row of this table for the same kernel, if there is one.
bool reader_find_or_add_row(struct reader *reader, struct text kernel, wt_timer timer);
bool reader_keep(struct reader *reader, struct text cell, const char **field);
enum outcome reader_out_of_memory(struct reader *reader);
enum outcome reader_skip_row(struct reader *reader); // with a warning

// ---- facts.c

const struct fact *fact_named(struct text name);
bool read_fact(struct reader *reader, const struct fact *fact, struct text name, struct text unit,
               struct text cell);
// Keeps a number as a counter of the row, and as a fact if its name is one. Words are skipped.
bool read_counter(struct reader *reader, struct text name, struct text unit, struct text cell);
// NAN for a blank; anything else but a number is an error. `unit` may be overridden by the cell's.
bool read_quantity(struct reader *reader, struct text name, struct text unit, struct text cell,
                   enum dimension dimension, double *value);

// ---- heading.c

enum outcome table_read_heading(struct reader *reader);
bool table_has(const struct table *table, enum role role);
bool are_headings(const cell_list *cells);

// ---- table.c

enum outcome table_read_row(struct reader *reader);

// ---- ncu_text.c

enum outcome ncu_text_read(struct reader *reader);

// ---- own_table.c

enum outcome own_table_read_comment(struct reader *reader);
// Gives the table's columns our own names. False if none of them holds a duration.
bool own_table_begin(struct reader *reader);
enum outcome own_table_read_row(struct reader *reader);

#endif
