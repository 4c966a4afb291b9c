// What `record` and the recorder inside the program tell each other, through a scratch folder. The
// processes that use CUDA are numbered as they start, and each has its own files:
//
//     timed-N      the first run's lines:   kernel ORDER NANOSECONDS KEY
//                                           graph ORDER NANOSECONDS KEY
//                                           start ORDER    stop ORDER    lost COUNT
//     plan-N       JSON: for each KEY, the group that each chosen call of it stands for
//     captured-N   the second run's lines:  saved GROUP NUMBER    unsaved GROUP CAUSE
#ifndef WARPTIME_MODEL_RECORD_NOTES_H
#define WARPTIME_MODEL_RECORD_NOTES_H

#include "isa/base/diagnostic.h"
#include "model/warptime.h"

#include <limits.h>
#include <stdio.h>

struct note_path {
    char chars[PATH_MAX];
};

struct note_path note_path(const char *folder, const char *kind, unsigned process);
// Makes the file of the next process.
FILE *notes_create(const char *folder, const char *kind, unsigned *process, wt_error *error);

// A KEY is the same for launches of one kernel in one shape. Free it.
char *launch_key(const char *kernel, const wt_launch *shape);
const char *kernel_of_key(const char *key);

#endif
