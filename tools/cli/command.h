// A subcommand is a table: its options, its help and the function that runs it.
// To add one, define a `const struct command` and list it in commands.c.
#ifndef WARPTIME_TOOLS_CLI_COMMAND_H
#define WARPTIME_TOOLS_CLI_COMMAND_H

#include "model/workload/launch_text.h"

#include <stdio.h>

enum exit_status {
    EXIT_DONE = 0,
    EXIT_THRESHOLD_MISSED = 1,
    EXIT_BAD_INPUT = 2, // also output that could not be written
    EXIT_KERNEL_FAULT = 3,
    EXIT_INTERRUPTED = 130,
};

// The type of the member that an option fills. Members start at zero.
enum option_kind {
    OPTION_FLAG,   // bool
    OPTION_WORD,   // const char *
    OPTION_OUTPUT, // const char *; a file to write, which is checked before any work
    OPTION_WORDS,  // struct string_list; may be repeated
    OPTION_COUNT,  // uint32_t
    OPTION_NUMBER, // double, finite and not negative; NAN if not given
    OPTION_CHOICE, // unsigned, or an enum: the index in `choices`
};

struct option_rule {
    const char *name; // "--grid"; a name such as "-D" also takes its value attached
    enum option_kind kind;
    size_t offset;          // of the member, in the group's struct
    const char *value_name; // "SHAPE"; NULL for flags and choices
    const char *help;
    const char *const *choices; // ends in NULL; with OPTION_WORD, only for help and completion
};

// Rules that fill one struct, which sits at `offset` in the command's options.
// An earlier group's rule hides a later one of the same name.
struct option_group {
    const char *title;
    const struct option_rule *rules; // ends with a NULL name
    size_t offset;
};

// --format, for a group whose offset is that of an `enum format`.
extern const struct option_rule format_rules[];

struct command {
    const char *name;
    const char *summary;  // the question that it answers
    const char *operands; // "FILE", "[FILE]", "LOG..." or ""
    size_t fewest_operands, most_operands;
    const char *description;           // optional lines for --help
    const char *example;               // whole command lines
    const struct option_group *groups; // ends with NULL rules
    size_t options_bytes;
    bool reports_on_stderr; // stdout belongs to the program that it runs
    // `options` is the filled struct, which the command may change. Returns the exit status.
    int (*run)(void *options, struct string_list operands);
};

const struct command *command_at(size_t index); // NULL past the last

// The whole program: picks the command, parses its options, runs it, and checks stdout.
int run_command_line(int count, char **words);

// Fills `options` and `operands` from `words`, which follow the command's name.
bool options_parse(const struct command *command, struct string_list words, void *options,
                   struct string_list *operands, struct arena *arena, wt_error *error);
// Refuses an OPTION_OUTPUT that cannot be written, or that would replace an input or another
// output. One that is stdout gets that to itself.
bool outputs_prepare(const struct command *command, const void *options,
                     struct string_list operands, wt_error *error);
// An earlier group's rule hides a later one of the same name.
bool is_rule_hidden(const struct command *command, const struct option_rule *rule);
void print_command_help(FILE *out, const struct command *command);

// Prints "warptime: MESSAGE" on stderr and returns the exit status that goes with it. With
// --format json it also prints {"schema": 1, "error": MESSAGE} in the result's place.
int report_failure(const wt_error *error);

// A launch that fails is reported and the rest still run. Zero-initialise.
struct launch_failures {
    int status; // the first one's, or EXIT_INTERRUPTED
    wt_error last;
};

// As report_failure, but a repeat of the last message, as from a wrong card, is left out of stderr.
void report_launch_failure(struct launch_failures *failures, const char *launch,
                           const wt_error *error);

// From then on a failure goes to stderr alone, so that stdout stays one JSON value.
void note_result_is_printed(void);
// Prints "warptime: note: ..." on stderr.
void report_note(const char *format, ...) PRINTF_LIKE(1);

#endif
