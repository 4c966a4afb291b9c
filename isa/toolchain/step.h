// One run of one NVIDIA tool, without a shell, with its result cached by content.
#ifndef WARPTIME_ISA_TOOLCHAIN_STEP_H
#define WARPTIME_ISA_TOOLCHAIN_STEP_H

#include "isa/toolchain/process.h"

enum tool_product {
    WRITES_FILE,     // after -o
    PRINTS_RESULT,   // on stdout
    COMPILES_SOURCE, // after -o, from headers too, and leaves its PTX
    EXTRACTS_FILES,  // into its working folder
};

struct tool_step {
    const char *tool; // its path
    const struct word_list *options;
    enum tool_product product;
    const char *source_path; // a file that is read in place,
    struct text input;       // or else these bytes,
    const char *input_name;  // in a file of this name
    struct cancel cancel;
};

struct tool_result {
    bool succeeded;
    struct string output;
    struct string left;     // packed files: see scratch.h
    struct string messages; // of a failure
};

// False only if the tool could not be run. The caller frees the result either way.
bool run_step(const struct tool_step *step, struct tool_result *result, wt_error *error);
void tool_result_free(struct tool_result *result);

#endif
