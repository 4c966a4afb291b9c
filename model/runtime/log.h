// A device's log: a JSON object a line, each appended by one write, so that the lines of several
// processes do not mix and a crash loses none. Every line has `process`, and is one of:
//
//     a warning      warning
//     a prediction   timing (a name for it), prediction (as `predict` prints it, and any html)
//     a kernel       kind, stream, start_us, duration_us, timing, repeat
//     a transfer     kind, stream, start_us, duration_us, name, bytes
//     a change       lagging (whether operations have been computed that are not yet in the log)
#ifndef WARPTIME_MODEL_RUNTIME_LOG_H
#define WARPTIME_MODEL_RUNTIME_LOG_H

#include "model/runtime/timeline.h"
#include "model/study/job.h"
#include "model/study/json.h"

enum operation_kind { OPERATION_KERNEL, OPERATION_COPY, OPERATION_MEMSET, OPERATION_KINDS };

extern const char *const operation_kind_names[OPERATION_KINDS];

// Zero-initialise. One that was never opened takes everything and keeps nothing.
struct log {
    bool is_open;
    int file;
    char process[48]; // its number, and the log's length at the start, since numbers come again
    uint64_t timing_count;
    struct warnings warned;
};

bool log_open(struct log *log, const char *path, wt_error *error);
void log_close(struct log *log);

// These fail if the line could not be written whole.
// A repeat is left out, and so are all after the first few hundred.
bool log_warning(struct log *log, const char *text, wt_error *error);
bool log_fault(struct log *log, const char *text, wt_error *error); // a warning that never is
bool log_lag(struct log *log, bool is_lagging, wt_error *error);
// Takes the prediction over. Launches refer to it by `timing`, a value of `timing_count`.
bool log_prediction(struct log *log, const struct job *job, json_t *prediction, uint64_t timing,
                    wt_error *error);

struct logged_operation {
    enum operation_kind kind;
    uint64_t timing; // of a kernel
    bool is_repeat;
    char name[32]; // of a transfer
    uint64_t bytes;
};

bool log_operation(struct log *log, const struct logged_operation *operation, struct placed placed,
                   wt_error *error);

#endif
