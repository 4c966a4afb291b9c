#define _GNU_SOURCE // posix_spawn_file_actions_addchdir_np

#include "isa/toolchain/process.h"

#include "isa/base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { POLL_NANOSECONDS = 2000000 };

static bool add_if_new(const char *path, struct word_list *found) {
    struct stat facts;
    if (!path)
        return false;
    if (stat(path, &facts) != 0 || !S_ISREG(facts.st_mode) || access(path, X_OK) != 0)
        return true;
    for (size_t i = 0; i < found->count; i++)
        if (is_same_file(found->items[i], path))
            return true;
    return ARRAY_PUSH(found, path);
}

static bool search(const char *folders, const char *subfolder, const char *name,
                   struct arena *arena, struct word_list *found) {
    for (struct text rest = text_of(folders ? folders : ""); rest.length > 0;) {
        const struct text folder = text_take_until(&rest, ':');
        if (folder.length > 0 &&
            !add_if_new(arena_printf(arena, "%.*s%s/%s", TEXT_ARGS(folder), subfolder, name),
                        found))
            return false;
    }
    return true;
}

bool find_tools(const char *name, struct arena *arena, struct word_list *found, wt_error *error) {
    const char *chosen = getenv("WARPTIME_CUDA");
    const bool ok = chosen ? search(chosen, "", name, arena, found) &&
                                 search(chosen, "/bin", name, arena, found)
                           : search(getenv("PATH"), "", name, arena, found) &&
                                 search(getenv("CUDA_HOME"), "/bin", name, arena, found) &&
                                 search(getenv("CUDA_PATH"), "/bin", name, arena, found) &&
                                 search("/usr/local/cuda", "/bin", name, arena, found);
    return ok || OUT_OF_MEMORY(error);
}

// Without LD_PRELOAD: the library may be running inside a program that has stand-ins preloaded.
static bool copy_environment(struct word_list *variables) {
    for (char **variable = environ; variable && *variable; variable++)
        if (!text_starts_with(text_of(*variable), "LD_PRELOAD=") &&
            !ARRAY_PUSH(variables, *variable))
            return false;
    return ARRAY_PUSH(variables, NULL);
}

void spawn_attributes_init(posix_spawnattr_t *attributes, short flags) {
    sigset_t restored;
    sigemptyset(&restored);
    sigaddset(&restored, SIGPIPE);
    sigaddset(&restored, SIGXFSZ);
    posix_spawnattr_init(attributes);
    posix_spawnattr_setsigdefault(attributes, &restored);
    posix_spawnattr_setflags(attributes, (short)(flags | POSIX_SPAWN_SETSIGDEF));
}

static int spawn(const char *const *words, const char *folder, FILE *output, FILE *messages,
                 pid_t *child) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    spawn_attributes_init(&attributes, 0);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(messages), STDERR_FILENO);
    if (folder)
        posix_spawn_file_actions_addchdir_np(&actions, folder);
    struct word_list variables = {0};
    const int failure = copy_environment(&variables)
                            ? posix_spawn(child, words[0], &actions, &attributes,
                                          (char *const *)words, (char *const *)variables.items)
                            : ENOMEM;
    free((void *)variables.items);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

static bool wait_for(pid_t child, const char *tool, struct cancel cancel, int *status,
                     wt_error *error) {
    const struct timespec pause = {.tv_nsec = POLL_NANOSECONDS};
    bool is_cancelled = false;
    for (;; nanosleep(&pause, NULL)) {
        const pid_t ended = waitpid(child, status, WNOHANG);
        if (ended < 0)
            return FAIL(error, "lost track of %s: %s", tool, strerror(errno));
        // Asked after its end too, since Ctrl-C reaches the tool as well.
        if (!is_cancelled && cancel.is_requested && cancel.is_requested(cancel.context)) {
            is_cancelled = true;
            error_set(error, WT_CANCELLED, "interrupted");
            if (!ended)
                kill(child, SIGTERM);
        }
        if (ended)
            return !is_cancelled;
    }
}

static bool run_to_end(const char *const *words, const char *folder, struct cancel cancel,
                       FILE *output, FILE *messages, bool *succeeded, wt_error *error) {
    pid_t child = 0;
    const int failure = spawn(words, folder, output, messages, &child);
    if (failure != 0)
        return FAIL(error, "cannot run %s: %s", words[0], strerror(failure));
    int status = 0;
    if (!wait_for(child, words[0], cancel, &status, error))
        return false;
    *succeeded = WIFEXITED(status) && WEXITSTATUS(status) == 0;
    return !WIFSIGNALED(status) ||
           FAIL(error, "%s was ended by a signal: %s", words[0], strsignal(WTERMSIG(status)));
}

static bool read_back(FILE *file, const char *tool, struct string *out, wt_error *error) {
    rewind(file);
    if (stream_load(file, TOOL_FILE_LIMIT_BYTES, out, error))
        return true;
    error_locate(error, "the output of %s", tool);
    return false;
}

// Files rather than pipes, so a talkative tool cannot block.
bool run_process(const char *const *words, const char *folder, struct cancel cancel,
                 struct string *output, struct string *messages, bool *succeeded, wt_error *error) {
    FILE *output_file = tmpfile();
    FILE *message_file = tmpfile();
    const bool ok =
        ((output_file && message_file) ||
         FAIL(error, "cannot make a temporary file: %s", strerror(errno))) &&
        run_to_end(words, folder, cancel, output_file, message_file, succeeded, error) &&
        read_back(output_file, words[0], output, error) &&
        read_back(message_file, words[0], messages, error);
    if (output_file)
        fclose(output_file);
    if (message_file)
        fclose(message_file);
    return ok;
}
