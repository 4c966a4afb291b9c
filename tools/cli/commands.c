// The subcommands, and what happens around each of them.
#include "isa/base/files.h"
#include "tools/cli/address_space.h"
#include "tools/cli/command.h"
#include "tools/cli/progress.h"
#include "tools/report/output.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <string.h>

extern const struct command program_command;
extern const struct command record_command;
extern const struct command predict_command;
extern const struct command occupancy_command;
extern const struct command kernels_command;
extern const struct command import_command;
extern const struct command validate_command;
extern const struct command calibrate_command;
extern const struct command sweep_command;
extern const struct command compare_command;
extern const struct command gpus_command;
extern const struct command workloads_command;
extern const struct command manual_command;
extern const struct command completion_command;

static const struct command *const commands[] = {
    &program_command, &record_command,    &predict_command, &occupancy_command,  &kernels_command,
    &sweep_command,   &compare_command,   &import_command,  &validate_command,   &calibrate_command,
    &gpus_command,    &workloads_command, &manual_command,  &completion_command,
};

const struct command *command_at(size_t index) {
    return index < COUNT_OF(commands) ? commands[index] : NULL;
}

static void print_message(const char *kind, const char *message) {
    fflush(stdout);
    flockfile(stderr);
    fprintf(stderr, "warptime: %s", kind);
    print_lines(stderr, message);
    fputc('\n', stderr);
    funlockfile(stderr);
}

static FILE *json_error_stream; // NULL unless an error is to take a JSON result's place

// Read from the words themselves, since the failure may be that they do not parse.
static bool asks_for_json(struct string_list words) {
    const char *format = "";
    for (size_t i = 0; i < words.count && strcmp(words.items[i], "--") != 0; i++) {
        struct text word = text_of(words.items[i]);
        if (text_take_prefix(&word, "--format="))
            format = word.at;
        else if (text_is(word, "--format") && i + 1 < words.count)
            format = words.items[++i];
    }
    return strcmp(format, "json") == 0;
}

void note_result_is_printed(void) {
    json_error_stream = NULL;
}

static int print_failure(const char *launch, bool is_repeat, const wt_error *error) {
    const bool is_interrupted = error->status == WT_CANCELLED || was_interrupted();
    const char *message = is_interrupted ? "interrupted" : error->message;
    if (json_error_stream) {
        json_t *object = json_pack("{si so* so}", "schema", JSON_SCHEMA, "launch",
                                   launch ? json_text(launch) : NULL, "error", json_text(message));
        print_json(json_error_stream, object);
        json_decref(object);
    }
    if (!is_repeat && json_error_stream != stderr)
        print_message("", message);
    if (is_interrupted)
        return EXIT_INTERRUPTED;
    return error->status == WT_BAD_INPUT ? EXIT_BAD_INPUT : EXIT_KERNEL_FAULT;
}

int report_failure(const wt_error *error) {
    return print_failure(NULL, false, error);
}

void report_launch_failure(struct launch_failures *failures, const char *launch,
                           const wt_error *error) {
    const bool is_repeat = strcmp(error->message, failures->last.message) == 0;
    const int status = print_failure(launch, is_repeat, error);
    if (failures->status == EXIT_DONE || status == EXIT_INTERRUPTED)
        failures->status = status;
    failures->last = *error;
}

void report_note(const char *format, ...) {
    char message[sizeof(wt_error)];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    print_message("note: ", message);
}

static void print_overview(FILE *out) {
    fputs("warptime predicts how long a CUDA kernel takes on an NVIDIA GPU, without one.\n\n"
          "usage: warptime COMMAND [options]\n\n",
          out);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(out, "  %-11s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\n`warptime COMMAND --help` lists a command's options.\n\n"
          "example:\n  warptime predict saxpy-1048576 --gpu v100\n",
          out);
}

static const struct command *find_command(const char *name, wt_error *error) {
    struct suggestion nearest = {.typed = name};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(name, commands[i]->name) == 0)
            return commands[i];
        suggestion_offer(&nearest, commands[i]->name);
    }
    error_unknown(error, "command", &nearest, "`warptime --help` lists the commands");
    return NULL;
}

static bool is_help(const char *word) {
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static bool asks_for_help(struct string_list words) {
    for (size_t i = 0; i < words.count && strcmp(words.items[i], "--") != 0; i++)
        if (is_help(words.items[i]))
            return true;
    return false;
}

static int run_command(const char *name, struct string_list words, bool only_help) {
    wt_error error = {0};
    const struct command *command = find_command(name, &error);
    if (!command)
        return report_failure(&error);
    if (json_error_stream && command->reports_on_stderr)
        json_error_stream = stderr;
    if (only_help || asks_for_help(words)) {
        print_command_help(stdout, command);
        return EXIT_DONE;
    }
    struct arena arena = {0};
    struct string_list operands = {0};
    void *options = arena_alloc(&arena, 1, command->options_bytes);
    const bool is_parsed = (options || OUT_OF_MEMORY(&error)) &&
                           options_parse(command, words, options, &operands, &arena, &error) &&
                           outputs_prepare(command, options, operands, &error);
    const int status = is_parsed ? command->run(options, operands) : report_failure(&error);
    arena_free(&arena);
    return status;
}

static int dispatch(struct string_list words) {
    if (words.count == 0) {
        print_overview(stderr);
        return EXIT_BAD_INPUT;
    }
    json_error_stream = asks_for_json(words) ? stdout : NULL;
    const char *first = words.items[0];
    const struct string_list rest = {words.items + 1, words.count - 1};
    if (strcmp(first, "--version") == 0 || strcmp(first, "version") == 0) {
        puts("warptime " WARPTIME_VERSION);
        return EXIT_DONE;
    }
    if (!is_help(first) && strcmp(first, "help") != 0)
        return run_command(first, rest, false);
    if (rest.count > 0)
        return run_command(rest.items[0], rest, true);
    print_overview(stdout);
    return EXIT_DONE;
}

int run_command_line(int count, char **words) {
    // A closed pipe or a file-size limit then shows as a write error, and temporary files still go.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    catch_interrupts();
    spare_address_space();
    const int status = dispatch(
        (struct string_list){(const char *const *)words + 1, count > 0 ? (size_t)count - 1 : 0});
    note_result_is_printed();
    wt_error error = {0};
    if (stream_finish(stdout, "the output", &error))
        return status;
    if (errno != EPIPE) // a reader such as `head` that has seen enough needs no telling
        report_failure(&error);
    return status == EXIT_DONE || status == EXIT_THRESHOLD_MISSED ? EXIT_BAD_INPUT : status;
}
