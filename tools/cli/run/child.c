#include "tools/cli/run/child.h"

#include "isa/toolchain/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum { REDRAW_MILLISECONDS = 250, SIGNALLED_STATUS = 128 };

extern char **environ;

static int spawn(const struct child *child, const sigset_t *mask, pid_t *process) {
    char **argv = (char **)calloc(child->words.count + 1, sizeof *argv);
    if (!argv)
        return ENOMEM;
    memcpy((void *)argv, (const void *)child->words.items, child->words.count * sizeof *argv);
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    spawn_attributes_init(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawnattr_setsigmask(&attributes, mask);
    posix_spawn_file_actions_init(&actions);
    const int input = input_begin_run(child->input);
    if (input != STDIN_FILENO)
        posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    for (int file = STDOUT_FILENO; child->is_silenced && file <= STDERR_FILENO; file++)
        posix_spawn_file_actions_addopen(&actions, file, "/dev/null", O_WRONLY, 0);
    const int failure = posix_spawnp(process, child->path, &actions, &attributes, argv, environ);
    free((void *)argv);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

// The terminal's signals reach the program by themselves.
static void pass_signals_on(struct child *child, int signals, pid_t process) {
    struct signalfd_siginfo received;
    while (read(signals, &received, sizeof received) == sizeof received) {
        if (received.ssi_signo == SIGCHLD)
            continue;
        child->was_told_to_stop = true;
        if (process && received.ssi_code != SI_KERNEL)
            kill(process, (int)received.ssi_signo);
    }
}

static void wait_for(struct child *child, int signals, pid_t process) {
    int status = 0;
    while (waitpid(process, &status, WNOHANG) == 0) {
        struct pollfd waits[] = {{.fd = signals, .events = POLLIN}, input_next_wait(child->input)};
        poll(waits, COUNT_OF(waits), REDRAW_MILLISECONDS);
        pass_signals_on(child, signals, process);
        if (child->needed_path && access(child->needed_path, F_OK) != 0) {
            child->needed_path = NULL;
            kill(process, SIGTERM);
        }
        if (waits[1].revents)
            input_relay(child->input);
        else
            status_line_update(&child->status_line);
    }
    pass_signals_on(child, signals, 0);
    child->ending_signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    child->exit_status =
        child->ending_signal ? SIGNALLED_STATUS + child->ending_signal : WEXITSTATUS(status);
}

bool child_run(struct child *child, wt_error *error) {
    static const int watched[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    if (!input_check(child->input, error))
        return false;
    sigset_t blocked, before;
    sigemptyset(&blocked);
    for (size_t i = 0; i < COUNT_OF(watched); i++)
        sigaddset(&blocked, watched[i]);
    signal(SIGCHLD, SIG_DFL); // if it was ignored, the status would be lost
    sigprocmask(SIG_BLOCK, &blocked, &before);
    const int signals = signalfd(-1, &blocked, SFD_CLOEXEC | SFD_NONBLOCK);
    pid_t process = 0;
    const int failure = signals < 0 ? errno : spawn(child, &before, &process);
    if (!failure)
        wait_for(child, signals, process);
    input_end_run(child->input);
    status_line_end(&child->status_line);
    if (signals >= 0)
        close(signals);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return !failure || FAIL(error, "cannot run %s: %s", child->words.items[0], strerror(failure));
}
