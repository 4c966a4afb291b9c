// `warptime manual` and `warptime completion`: the man page and the shell's completion, written
// from the tables that parse the command line, so that they cannot drift from it.
#include "tools/cli/command.h"

// ---- The man page

static void write_roff(const char *words) {
    fputs("\\&", stdout);
    for (; *words; words++) {
        switch (*words) {
        case '\\':
            fputs("\\e", stdout);
            break;
        case '-':
            fputs("\\-", stdout);
            break;
        case '\'':
            fputs("\\(aq", stdout);
            break;
        case '\n':
            fputs(words[1] == '\n' ? "\n" : "\n\\&", stdout);
            break;
        default:
            putchar(*words);
        }
    }
}

static void write_paragraph(const char *before, const char *words, const char *after) {
    fputs(before, stdout);
    write_roff(words);
    fputs(after, stdout);
}

static void write_choices(const char *const *choices, const char *separator) {
    for (size_t i = 0; choices[i]; i++)
        printf("%s%s", i ? separator : "", choices[i]);
}

static void for_each_rule(const struct command *command,
                          void (*visit)(const struct command *, const struct option_rule *)) {
    for (const struct option_group *group = command->groups; group->rules; group++) {
        for (const struct option_rule *rule = group->rules; rule->name; rule++) {
            if (!is_rule_hidden(command, rule))
                visit(command, rule);
        }
    }
}

static void write_option(const struct command *command, const struct option_rule *rule) {
    (void)command;
    write_paragraph(".TP\n\\fB", rule->name, "\\fR ");
    if (rule->value_name)
        write_paragraph("\\fI", rule->value_name, "\\fR");
    else if (rule->choices)
        write_choices(rule->choices, "|");
    write_paragraph("\n", rule->help, "\n");
}

static int run_manual(void *options, struct string_list operands) {
    (void)options, (void)operands;
    puts(".TH WARPTIME 1\n"
         ".SH NAME\n"
         "warptime \\- predict how long a CUDA kernel takes, and why, without a GPU\n"
         ".SH SYNOPSIS\n"
         "\\fBwarptime\\fR \\fICOMMAND\\fR [\\fIFILE\\fR] [\\fIOPTION\\fR]...\n"
         ".SH DESCRIPTION\n"
         "warptime runs a compiled kernel on the CPU and charges each instruction its time on a\n"
         "described NVIDIA GPU. Results go to standard output, notes and progress to standard\n"
         "error. The same input gives the same output at any thread count.\n"
         ".SH COMMANDS");
    const struct command *command = NULL;
    for (size_t i = 0; (command = command_at(i)); i++) {
        printf(".SS \"warptime %s %s\"\n", command->name, command->operands);
        write_paragraph("", command->summary, "\n");
        if (command->description)
            write_paragraph(".PP\n", command->description, "\n");
        write_paragraph(".PP\n.EX\n", command->example, "\n.EE\n");
        for_each_rule(command, write_option);
    }
    puts(".SH EXIT STATUS\n"
         ".TP\n0\nDone.\n"
         ".TP\n1\nA threshold of validate or compare was missed.\n"
         ".TP\n2\nBad input or usage, or output that could not be written.\n"
         ".TP\n3\nThe kernel faulted, deadlocked or passed a limit.\n"
         ".TP\n130\nInterrupted.\n"
         ".SH ENVIRONMENT\n"
         ".TP\n.B WARPTIME_DATA\nThe folder of shipped workloads and measurements.\n"
         ".TP\n.B WARPTIME_CUDA\nFolders of NVIDIA tools to try in turn, separated by colons.\n"
         ".TP\n.B WARPTIME_CACHE\nWhere compiled kernels and unfinished sweeps are kept. The "
         "default is\n"
         "\\fI$XDG_CACHE_HOME/warptime\\fR, or \\fI~/.cache/warptime\\fR.\n"
         ".SH SEE ALSO\n"
         "The manual in \\fIshare/doc/warptime\\fR under the installation's prefix.");
    return EXIT_DONE;
}

// ---- Completion

static void write_name(const struct command *command, const struct option_rule *rule) {
    (void)command;
    printf(" %s", rule->name);
}

static void write_value_case(const struct command *command, const struct option_rule *rule) {
    if (!rule->choices)
        return;
    printf("    '%s %s') words='", command->name, rule->name);
    write_choices(rule->choices, " ");
    puts("' ;;");
}

static int run_completion(void *options, struct string_list operands) {
    (void)options, (void)operands;
    const struct command *command = NULL;
    fputs("# Bash completion for warptime. Where nothing here matches, file names do.\n"
          "_warptime() {\n"
          "    local typed=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} words=\n"
          "    case \"${COMP_WORDS[1]} $before\" in\n"
          "    *' --gpu') words='",
          stdout);
    for (size_t i = 0; wt_gpu_shipped_name(i); i++)
        printf("%s%s", i ? " " : "", wt_gpu_shipped_name(i));
    puts("' ;;");
    for (size_t i = 0; (command = command_at(i)); i++)
        for_each_rule(command, write_value_case);
    puts("    esac\n    case \"${COMP_WORDS[1]} $typed\" in");
    for (size_t i = 0; (command = command_at(i)); i++) {
        printf("    '%s -'*) words='--help", command->name);
        for_each_rule(command, write_name);
        puts("' ;;");
    }
    fputs("    esac\n    [ \"$COMP_CWORD\" -gt 1 ] || words='--help --version", stdout);
    for (size_t i = 0; (command = command_at(i)); i++)
        printf(" %s", command->name);
    puts("'\n"
         "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$typed\")\n"
         "}\n"
         "complete -o default -F _warptime warptime");
    return EXIT_DONE;
}

static const struct option_group no_groups[] = {{0}};

const struct command manual_command = {
    .name = "manual",
    .summary = "the man page",
    .operands = "",
    .example = "warptime manual | man -l -",
    .groups = no_groups,
    .run = run_manual,
};

const struct command completion_command = {
    .name = "completion",
    .summary = "a completion script for bash",
    .operands = "",
    .example = "source <(warptime completion)",
    .groups = no_groups,
    .run = run_completion,
};
