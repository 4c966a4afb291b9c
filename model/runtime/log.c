#include "model/runtime/log.h"

#include "isa/base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_WARNINGS = 500 };

const char *const operation_kind_names[] = {"kernel", "copy", "memset"};

bool log_open(struct log *log, const char *path, wt_error *error) {
    log->file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    log->is_open = log->file >= 0;
    if (!log->is_open)
        return fail_to_write(path, error);
    snprintf(log->process, sizeof log->process, "%ld.%lld", (long)getpid(),
             (long long)lseek(log->file, 0, SEEK_END));
    return true;
}

void log_close(struct log *log) {
    if (log->is_open)
        close(log->file);
    warnings_free(&log->warned);
}

// Takes the line over.
static bool append(const struct log *log, json_t *line, wt_error *error) {
    json_object_set_new(line, "process", json_string(log->process));
    char *text = log->is_open ? json_dumps(line, JSON_COMPACT | JSON_ANSWER_FLAGS) : NULL;
    json_decref(line);
    if (!text)
        return !log->is_open || OUT_OF_MEMORY(error);
    const size_t length = strlen(text) + 1;
    text[length - 1] = '\n';
    errno = ENOSPC; // the cause of a short write
    const bool ok =
        write(log->file, text, length) == (ssize_t)length || fail_to_write("the log", error);
    free(text);
    return ok;
}

bool log_fault(struct log *log, const char *text, wt_error *error) {
    return append(log, json_pack("{so}", "warning", json_text(text)), error);
}

bool log_warning(struct log *log, const char *text, wt_error *error) {
    const size_t earlier_count = log->warned.count;
    if (earlier_count < MOST_WARNINGS)
        warn(&log->warned, "%s", text);
    else if (earlier_count == MOST_WARNINGS)
        warn(&log->warned, "after %d warnings, all others but faults are left out", MOST_WARNINGS);
    return log->warned.count == earlier_count ||
           log_fault(log, log->warned.lines[earlier_count], error);
}

static json_t *timing_name(const struct log *log, uint64_t timing) {
    return json_sprintf("%s:%" PRIu64, log->process, timing);
}

bool log_lag(struct log *log, bool is_lagging, wt_error *error) {
    return append(log, json_pack("{sb}", "lagging", is_lagging), error);
}

bool log_prediction(struct log *log, const struct job *job, json_t *prediction, uint64_t timing,
                    wt_error *error) {
    json_object_set_new(prediction, "dynamic_shared_bytes",
                        json_count(job->launch.dynamic_shared_bytes));
    return append(
        log, json_pack("{so so}", "timing", timing_name(log, timing), "prediction", prediction),
        error);
}

bool log_operation(struct log *log, const struct logged_operation *operation, struct placed placed,
                   wt_error *error) {
    json_t *line =
        json_pack("{ss sI so so}", "kind", operation_kind_names[operation->kind], "stream",
                  (json_int_t)placed.stream, "start_us", json_number(placed.start_us),
                  "duration_us", json_number(placed.duration_us));
    if (operation->kind == OPERATION_KERNEL) {
        json_object_set_new(line, "timing", timing_name(log, operation->timing));
        json_object_set_new(line, "repeat", json_boolean(operation->is_repeat));
    } else {
        json_object_set_new(line, "name", json_string(operation->name));
        json_object_set_new(line, "bytes", json_count((double)operation->bytes));
    }
    return append(log, line, error);
}
