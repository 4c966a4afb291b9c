// The lowering against tests/differential/instructions.txt, which is PTX as ptxas takes it.
#include "isa/ptx/ptx.h"
#include "isa/ptx/translate/translate.h"
#include "tests/support/started.h"

#include <criterion/criterion.h>
#include <string.h>

enum { OLDEST_SM = 35, RECORDED_SM = 90, NEWEST_SM = 120 };

struct line {
    unsigned first_sm;
    struct text outcome;
    struct text statements;
};

static struct string load(const char *path) {
    wt_error error = {0};
    struct string text = {0};
    cr_assert(text_load(path, MIB, &text, &error), "%s", error.message);
    return text;
}

static struct program *lower(const struct line *line, unsigned sm_version, wt_error *error) {
    static const char marker[] = "/* STATEMENTS */";
    struct string frame = load(SOURCE_DIR "/tests/differential/instruction_frame.ptx");
    struct string text = {0};
    const size_t at = text_find(text_of(frame.bytes), marker);
    string_printf(&text, ".version 8.8 .target sm_90 .address_size 64 %.*s%.*s%s", (int)at,
                  frame.bytes, TEXT_ARGS(line->statements), frame.bytes + at + strlen(marker));
    struct ptx_module *module = ptx_parse(text.bytes, text.length, "frame.ptx", error);
    struct program *program =
        module ? ptx_lower(module, 0, sm_version, 0, (struct cancel){0}, error) : NULL;
    ptx_free(module);
    string_free(&text);
    string_free(&frame);
    return program;
}

static void expect_refusal(const struct line *line, unsigned sm_version, const char *mention) {
    wt_error error = {0};
    struct program *program = lower(line, sm_version, &error);
    cr_expect(!program && strstr(error.message, mention), "%.*s on sm_%u: wanted '%s', got '%s'",
              TEXT_ARGS(line->statements), sm_version, mention, error.message);
    program_free(program);
}

static void expect_outcome(const struct line *line, unsigned sm_version) {
    const struct launch_setup setup = {
        .grid = {1, 1, 1}, .block = {64, 1, 1}, .slice = SLICE_EVERYTHING};
    wt_error error = {0};
    struct program *program = lower(line, sm_version, &error);
    struct started started = start_launch(
        program, &setup, ARGUMENT_SPECS("u32[1024]", "u32[1024]=rand(0,4294967296)"), &error);
    const bool has_ended = run_blocks(&started, 1, &error);
    cr_expect(has_ended, "%.*s on sm_%u: %s", TEXT_ARGS(line->statements), sm_version,
              error.message);
    if (has_ended && !text_is(line->outcome, "runs")) {
        const uint32_t crc = memory_checksum(started.memory, 0, 1).crc32;
        uint64_t wanted = 0;
        cr_expect(text_to_u64_base(line->outcome, 16, &wanted) && crc == wanted,
                  "%.*s on sm_%u gave %08x", TEXT_ARGS(line->statements), sm_version, crc);
    }
    started_free(&started);
    program_free(program);
}

static void check_line(const struct line *line, const char *manual) {
    char mention[64];
    struct text feature = line->outcome;
    if (text_take_prefix(&feature, "no ")) {
        snprintf(mention, sizeof mention, "%.*s", TEXT_ARGS(feature));
        expect_refusal(line, NEWEST_SM, mention);
        cr_expect(strstr(manual, mention), "the manual does not say that %s is refused", mention);
        return;
    }
    snprintf(mention, sizeof mention, "needs sm_%u", line->first_sm);
    if (line->first_sm > OLDEST_SM)
        expect_refusal(line, line->first_sm - 1, mention);
    if (line->first_sm > RECORDED_SM) {
        expect_refusal(line, NEWEST_SM, "leaves out what sm_100 added");
        return;
    }
    if (line->first_sm < RECORDED_SM)
        expect_outcome(line, line->first_sm);
    expect_outcome(line, RECORDED_SM);
    if (text_contains(line->statements, "wgmma."))
        expect_refusal(line, NEWEST_SM, "only sm_90 has wgmma");
    else
        expect_outcome(line, NEWEST_SM);
}

Test(ptx_instructions, each_does_what_ptxas_makes_it_do_or_is_refused_as_the_manual_says) {
    struct string table = load(SOURCE_DIR "/tests/differential/instructions.txt");
    struct string manual = load(SOURCE_DIR "/docs/internals/ptx.md");
    const char *refusals = strstr(manual.bytes, "## Refused");
    size_t count = 0;
    cr_assert(refusals);
    for (struct lines lines = {.rest = text_of(table.bytes)}; lines_next(&lines);) {
        struct text rest = lines.line;
        uint64_t first_sm = 0;
        if (rest.length == 0 || rest.at[0] == '#')
            continue;
        cr_assert(text_to_u64(text_trim(text_take_until(&rest, '|')), &first_sm));
        const struct text outcome = text_trim(text_take_until(&rest, '|'));
        check_line(&(struct line){(unsigned)first_sm, outcome, rest}, refusals);
        count++;
    }
    cr_expect_gt(count, 200);
    string_free(&manual);
    string_free(&table);
}

// `call` needs a function, so reader_test.c has it.
Test(ptx_instructions, the_table_has_every_instruction_that_the_lowering_has) {
    struct string table = load(SOURCE_DIR "/tests/differential/instructions.txt");
    for (size_t i = 0; opcode_tables[i]; i++)
        for (const struct ptx_opcode *opcode = opcode_tables[i]; opcode->name; opcode++) {
            bool is_listed = strcmp(opcode->name, "call") == 0;
            for (const char *end = ". ;"; *end; end++) {
                char word[32];
                snprintf(word, sizeof word, " %s%c", opcode->name, *end);
                is_listed |= strstr(table.bytes, word) != NULL;
            }
            cr_expect(is_listed, "%s", opcode->name);
        }
    string_free(&table);
}
