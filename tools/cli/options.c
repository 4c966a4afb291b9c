// Options are parsed, and help is printed, from the same tables. getopt_long is not used because
// it accepts abbreviations, which a later option would break.
#include "tools/cli/command.h"

#include <math.h>
#include <string.h>

enum { HELP_COLUMN = 28, SCREEN_COLUMNS = 100 };

struct parser {
    const struct command *command;
    struct string_list words;
    size_t next;
    struct arena *arena;
    wt_error *error;
};

struct match {
    const struct option_rule *rule;
    size_t offset;
    const char *attached; // the value, if it is in the same word
};

static bool matches(const struct option_rule *rule, const char *word, const char **attached) {
    struct text rest = text_of(word);
    const bool is_short = rule->name[1] != '-';
    if (!text_take_prefix(&rest, rule->name))
        return false;
    const bool has_value = is_short ? rest.length > 0 : text_take_prefix(&rest, "=");
    *attached = has_value ? rest.at : NULL;
    return has_value || rest.length == 0;
}

static struct match find_rule(const struct command *command, const char *word) {
    const char *attached = NULL;
    for (const struct option_group *group = command->groups; group->rules; group++)
        for (const struct option_rule *rule = group->rules; rule->name; rule++)
            if (matches(rule, word, &attached))
                return (struct match){rule, group->offset + rule->offset, attached};
    return (struct match){0};
}

bool is_rule_hidden(const struct command *command, const struct option_rule *rule) {
    return find_rule(command, rule->name).rule != rule;
}

static bool refuse_option(const struct parser *parser, const char *word) {
    const char *name = arena_text(parser->arena, (struct text){word, strcspn(word, "=")});
    const char *remedy =
        arena_printf(parser->arena, "`warptime %s --help` lists them", parser->command->name);
    if (!name || !remedy)
        return OUT_OF_MEMORY(parser->error);
    struct suggestion nearest = {.typed = name};
    for (const struct option_group *group = parser->command->groups; group->rules; group++)
        for (const struct option_rule *rule = group->rules; rule->name; rule++)
            if (rule->name[1] == '-')
                suggestion_offer(&nearest, rule->name);
    return FAIL_UNKNOWN(parser->error, "option", &nearest, remedy);
}

// No list can be longer than the command line, so each is allocated once.
static bool append(const struct parser *parser, struct string_list *list, const char *word) {
    const char **items = (const char **)list->items;
    if (!items)
        items = arena_alloc(parser->arena, parser->words.count, sizeof *items);
    if (!items)
        return OUT_OF_MEMORY(parser->error);
    items[list->count++] = word;
    list->items = items;
    return true;
}

static bool parse_amount(const struct option_rule *rule, const char *words, double *amount,
                         wt_error *error) {
    struct text digits = text_of(words);
    if (strcmp(rule->value_name, "PERCENT") == 0)
        text_take_suffix(&digits, "%");
    return (text_to_double(digits, amount) && isfinite(*amount) && *amount >= 0) ||
           FAIL(error, "%s '%s' is not a number from 0 up, such as 5, 0.5 or 2e7", rule->name,
                words);
}

static bool store(const struct parser *parser, const struct option_rule *rule, void *member,
                  const char *value) {
    switch (rule->kind) {
    case OPTION_FLAG:
        *(bool *)member = true;
        return !value || FAIL(parser->error, "%s takes no value", rule->name);
    case OPTION_WORD:
    case OPTION_OUTPUT:
        *(const char **)member = value;
        return true;
    case OPTION_WORDS:
        return append(parser, member, value);
    case OPTION_COUNT:
        return parse_count(rule->name, value, member, parser->error);
    case OPTION_NUMBER:
        return parse_amount(rule, value, member, parser->error);
    case OPTION_CHOICE:
        return parse_choice(rule->name, value, rule->choices, member, parser->error);
    }
    return false;
}

static bool parse_option(struct parser *parser, const char *word, char *options) {
    const struct match match = find_rule(parser->command, word);
    if (!match.rule)
        return refuse_option(parser, word);
    const char *value = match.attached;
    if (!value && match.rule->kind != OPTION_FLAG) {
        value = parser->next < parser->words.count ? parser->words.items[parser->next++] : NULL;
        if (!value || (strncmp(value, "--", 2) == 0 && find_rule(parser->command, value).rule))
            return FAIL(parser->error, "%s needs a value: %s", word, match.rule->help);
    }
    return store(parser, match.rule, options + match.offset, value);
}

static void mark_numbers_absent(const struct command *command, char *options) {
    const double absent = NAN;
    for (const struct option_group *group = command->groups; group->rules; group++)
        for (const struct option_rule *rule = group->rules; rule->name; rule++)
            if (rule->kind == OPTION_NUMBER)
                memcpy(options + group->offset + rule->offset, &absent, sizeof absent);
}

bool options_parse(const struct command *command, struct string_list words, void *options,
                   struct string_list *operands, struct arena *arena, wt_error *error) {
    struct parser parser = {command, words, 0, arena, error};
    bool takes_options = true;
    *operands = (struct string_list){0};
    mark_numbers_absent(command, options);
    while (parser.next < words.count) {
        const char *word = words.items[parser.next++];
        const bool is_option = takes_options && word[0] == '-' && word[1] != '\0';
        if (is_option && strcmp(word, "--") == 0)
            takes_options = false;
        else if (is_option ? !parse_option(&parser, word, options)
                           : !append(&parser, operands, word))
            return false;
    }
    if (operands->count < command->fewest_operands)
        return FAIL(error, "%s needs %s; `warptime %s --help` has an example", command->name,
                    command->operands, command->name);
    if (operands->count > command->most_operands)
        return FAIL(error,
                    "unexpected '%s'; quote a value that has spaces, and see `warptime %s --help`",
                    operands->items[command->most_operands], command->name);
    return true;
}

static void print_rule(FILE *out, const struct option_rule *rule) {
    int width = fprintf(out, "  %s", rule->name);
    if (rule->value_name)
        width += fprintf(out, " %s", rule->value_name);
    for (size_t i = 0; !rule->value_name && rule->choices && rule->choices[i]; i++)
        width += fprintf(out, "%c%s", i == 0 ? ' ' : '|', rule->choices[i]);
    if (width >= HELP_COLUMN)
        width = SCREEN_COLUMNS;
    struct text rest = text_of(rule->help);
    for (struct text word; (word = text_take_word(&rest)).length > 0;) {
        if (width + 1 + (int)word.length > SCREEN_COLUMNS) {
            fputc('\n', out);
            width = 0;
        }
        const int gap = width < HELP_COLUMN ? HELP_COLUMN - width : 1;
        width += fprintf(out, "%*s%.*s", gap, "", TEXT_ARGS(word));
    }
    fputc('\n', out);
}

void print_command_help(FILE *out, const struct command *command) {
    fprintf(out, "usage: warptime %s %s%s[options]\n\n%s\n", command->name, command->operands,
            command->operands[0] ? " " : "", command->summary);
    if (command->description)
        fprintf(out, "\n%.*s\n", TEXT_ARGS(text_trim(text_of(command->description))));
    for (const struct option_group *group = command->groups; group->rules; group++) {
        if (group->title)
            fprintf(out, "\n%s:\n", group->title);
        for (const struct option_rule *rule = group->rules; rule->name; rule++)
            if (!is_rule_hidden(command, rule))
                print_rule(out, rule);
    }
    fputs("\nexample:\n", out);
    for (struct lines lines = {.rest = text_of(command->example)}; lines_next(&lines);)
        fprintf(out, "  %.*s\n", TEXT_ARGS(lines.line));
}

static const char *const format_names[] = {"text", "json", "csv", NULL};

const struct option_rule format_rules[] = {
    {"--format", OPTION_CHOICE, 0, NULL, "how results are printed (default: text)", format_names},
    {0},
};
