#include "isa/sass/dump.h"

#include "isa/base/arithmetic.h"
#include "isa/base/demangle.h"
#include "isa/program/generation.h"
#include "isa/program/signature.h"
#include "isa/sass/listing.h"
#include "isa/sass/records.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#define FUNCTION_MARK "Function : "
#define CODE_MARK "code for sm_"

bool is_dump(struct text text) {
    return text_contains(text, CODE_MARK) && !text_contains(text, ".section");
}

static bool starts_cubin(struct text line) {
    return text_starts_with(line, CODE_MARK) || text_starts_with(line, "Resource usage:") ||
           text_starts_with(line, "Fatbin ");
}

static struct text text_between(const char *start, const char *end) {
    return (struct text){start, (size_t)(end - start)};
}

bool take_dumped_cubin(struct lines *rest, struct dumped_cubin *cubin) {
    const char *resources = NULL;
    struct text line = text_of("");
    while (!text_take_prefix(&line, CODE_MARK)) {
        if (!lines_next(rest))
            return false;
        line = text_trim(rest->line);
        if (starts_cubin(line) && !text_starts_with(line, CODE_MARK))
            resources = text_starts_with(line, "Resource") ? line.at : NULL;
    }
    const char *start = rest->line.at;
    *cubin = (struct dumped_cubin){.resources = text_between(resources ? resources : start, start),
                                   .first_line = rest->number,
                                   .sm_version = number_after(line, "")};
    cubin->is_specific = text_ends_with(line, "a");
    for (struct lines next = *rest; lines_next(&next) && !starts_cubin(text_trim(next.line));)
        *rest = next;
    cubin->code = text_between(start, rest->line.at + rest->line.length);
    return true;
}

// "REG:27 STACK:0 SHARED:0 LOCAL:0 CONSTANT[0]:369"; empty if there is none.
static struct text resources_of(const struct dumped_cubin *cubin, struct text function) {
    for (struct lines lines = {.rest = cubin->resources}; lines_next(&lines);) {
        struct text line = text_trim(lines.line);
        if (text_take_prefix(&line, "Function ") && text_take_suffix(&line, ":") &&
            text_equal(line, function) && lines_next(&lines))
            return lines.line;
    }
    return text_of("");
}

// The highest number that follows `prefix` at the start of a word, plus one; 0 if there is none.
static uint32_t count_numbered(struct text code, const char *prefix, unsigned base) {
    uint32_t count = 0;
    for (size_t at = 0; (at = text_find(code, prefix)) < code.length;) {
        const bool starts_word = at == 0 || !isalnum((unsigned char)code.at[at - 1]);
        code = text_after(code, at + strlen(prefix));
        size_t digits = 0;
        while (digits < code.length && isxdigit((unsigned char)code.at[digits]))
            digits++;
        uint64_t number = 0;
        if (starts_word && text_to_u64_base(text_first(code, digits), base, &number) &&
            number >= count && number < UINT8_MAX)
            count = (uint32_t)number + 1;
    }
    return count;
}

// A barrier that a register names could be any, and then the first is counted.
static uint32_t count_barriers(struct text code) {
    uint32_t count = 0;
    for (struct lines lines = {.rest = code}; lines_next(&lines);) {
        struct text rest = text_after(lines.line, text_find(lines.line, " BAR."));
        if (text_take_word(&rest).length == 0)
            continue;
        const uint32_t named = count_numbered(text_take_word(&rest), "0x", 16);
        count = named > count ? named : count > 0 ? count : 1;
    }
    return count;
}

// Whether the name gives every size, and those add up to what the resources say, if they do.
static bool tells_layout(const struct signature *signature, struct text resources,
                         unsigned sm_version) {
    uint32_t end_bytes = first_parameter_offset_bytes(sm_version);
    for (size_t i = 0; i < signature->parameters.count; i++) {
        const uint32_t size_bytes = signature->parameters.items[i].size_bytes;
        if (size_bytes == 0)
            return false;
        end_bytes = (uint32_t)round_up(end_bytes, size_bytes) + size_bytes;
    }
    return signature->is_known &&
           (resources.length == 0 || end_bytes == number_after(resources, "CONSTANT[0]:"));
}

static void add_record(struct string *out, enum attribute attribute, size_t words) {
    string_printf(out, ".byte %d, %d\n.short %zu\n.word ", RECORD_FORMAT_SIZED, attribute,
                  words * sizeof(uint32_t));
}

static void add_parameter(struct string *out, size_t ordinal, uint32_t offset_bytes,
                          uint32_t size_bytes) {
    add_record(out, KPARAM_INFO_V2, 3);
    string_printf(out, "0, %zu, %u\n", (size_t)offset_bytes << 16 | ordinal, size_bytes);
}

// Parameters that cannot be told apart are listed as one, of no size if even that is unknown.
static void add_parameters(struct string *out, const char *name, struct text resources,
                           unsigned sm_version) {
    const uint32_t base_bytes = first_parameter_offset_bytes(sm_version);
    const uint32_t bank_bytes = number_after(resources, "CONSTANT[0]:");
    struct signature signature = {0};
    out->is_out_of_memory |= !signature_of_symbol(&signature, name);
    add_record(out, PARAM_CBANK, 2);
    string_printf(out, "0, %u\n", base_bytes);
    const bool is_told = tells_layout(&signature, resources, sm_version);
    uint32_t offset_bytes = 0;
    for (size_t i = 0; is_told && i < signature.parameters.count; i++) {
        const uint32_t size_bytes = signature.parameters.items[i].size_bytes;
        add_parameter(out, i, (uint32_t)round_up(offset_bytes, size_bytes), size_bytes);
        offset_bytes = (uint32_t)round_up(offset_bytes, size_bytes) + size_bytes;
    }
    if (!is_told && bank_bytes > base_bytes)
        add_parameter(out, 0, 0, bank_bytes - base_bytes);
    else if (!is_told && resources.length == 0)
        add_parameter(out, 0, 0, 0);
    signature_free(&signature);
}

// A function without a bank 0 is no kernel.
static void describe_function(struct string *out, const struct dumped_cubin *cubin,
                              const char *name, struct text code) {
    const struct text resources = resources_of(cubin, text_of(name));
    if (resources.length > 0 && !text_contains(resources, "CONSTANT[0]"))
        return;
    const uint32_t unnamed_registers = cubin->sm_version >= SM_VOLTA ? 2 : 0; // ptxas keeps them
    string_printf(out, ".type %s,@function\n.other %s,@\"STO_CUDA_ENTRY\"\n", name, name);
    string_printf(out, ".section .nv.shared.%s\n.zero %u\n", name,
                  number_after(resources, "SHARED:"));
    string_printf(out, ".section .nv.info.%s\n.byte 2, %d\n.short %u\n", name, NUM_BARRIERS,
                  count_barriers(code));
    add_record(out, REGCOUNT, 2);
    string_printf(out, "index@(%s), %u\n", name,
                  resources.length > 0 ? number_after(resources, "REG:")
                                       : count_numbered(code, "R", 10) + unnamed_registers);
    add_record(out, FRAME_SIZE, 2);
    string_printf(out, "index@(%s), %u\n", name,
                  number_after(resources, "STACK:") + number_after(resources, "LOCAL:"));
    add_parameters(out, name, resources, cubin->sm_version);
}

// A true call has its return address put in a register first.
static bool returns_after(struct text line, struct text code) {
    enum { INSTRUCTION_BYTES = 16 };
    uint64_t offset_bytes = 0;
    text_take_prefix(&line, "/*");
    text_to_u64_base(text_take_until(&line, '*'), 16, &offset_bytes);
    char operand[32];
    snprintf(operand, sizeof operand, ", 0x%" PRIx64 " ;", offset_bytes + INSTRUCTION_BYTES);
    return text_contains(code, operand);
}

// The target of a relative call or return is dumped as an offset in its function, where nvdisasm
// has a label. ptxas also uses such a call as a plain jump.
static void add_line(struct string *listing, struct text line, const char *function,
                     struct text code) {
    static const char call[] = "CALL.REL.NOINC";
    const size_t call_at = text_find(line, call);
    struct text rest = line;
    const struct text statement = text_take_until(&rest, ';');
    const size_t target_at = text_find(statement, " 0x");
    if (target_at == statement.length ||
        (call_at == line.length && !text_contains(line, "RET.REL")))
        string_printf(listing, "%.*s\n", TEXT_ARGS(line));
    else if (call_at < line.length && !returns_after(line, code))
        string_printf(listing, "%.*sBRA%.*s\n", TEXT_ARGS(text_first(line, call_at)),
                      TEXT_ARGS(text_after(line, call_at + strlen(call))));
    else
        string_printf(listing, "%.*s `(%s+%.*s) ;%.*s\n", TEXT_ARGS(text_first(line, target_at)),
                      function, TEXT_ARGS(text_trim(text_after(statement, target_at))),
                      TEXT_ARGS(rest));
}

// A function's name and the line of flags after it become its section and its label. What
// describes the functions follows all of the code.
bool dump_to_listing(const struct dumped_cubin *cubin, struct string *listing, wt_error *error) {
    struct string descriptions = {0};
    struct string name = {0};
    struct text code = text_of("");
    bool ok = true;
    for (struct lines lines = {.rest = cubin->code}; ok && lines_next(&lines);) {
        struct text line = text_trim(lines.line);
        if (lines.number == 1) {
            string_printf(listing, ".target sm_%u\n", cubin->sm_version);
        } else if (text_take_prefix(&line, FUNCTION_MARK)) {
            string_clear(&name);
            string_add_bytes(&name, line.at, line.length);
            string_printf(listing, ".section .text.%.*s\n%.*s:\n", TEXT_ARGS(line),
                          TEXT_ARGS(line));
            code = text_first(lines.rest, text_find(lines.rest, FUNCTION_MARK));
            describe_function(&descriptions, cubin, string_chars(&name), code);
            ok = text_contains(code, "......") ||
                 FAIL(error, "the code of %s has no end; is the listing cut short?",
                      shown_name(string_chars(&name)).chars);
            lines_next(&lines);
        } else {
            add_line(listing, line, string_chars(&name), code);
        }
    }
    string_add(listing, string_chars(&descriptions));
    ok = ok &&
         (!(listing->is_out_of_memory || descriptions.is_out_of_memory) || OUT_OF_MEMORY(error));
    string_free(&descriptions);
    string_free(&name);
    return ok;
}

static bool reads_other_bank(struct text instruction) {
    return count_numbered(instruction, "c[0x", 16) > 1;
}

static bool needs_resources(const struct instruction *instruction) {
    return instruction->space == SPACE_SHARED || instruction->space == SPACE_LOCAL;
}

static bool review_instructions(const struct program *program, bool has_resources,
                                wt_error *error) {
    for (uint32_t i = 0; i < program->instruction_count; i++) {
        const char *text = program->annotations[i].text;
        if (reads_other_bank(text_of(text)))
            return FAIL(error,
                        "%.120s reads constants that cuobjdump does not list; give the program or "
                        "cubin itself, or its `nvdisasm -hex` listing",
                        text);
        if (!has_resources && needs_resources(&program->instructions[i]))
            return FAIL(error, "the listing does not say how much shared or local memory the "
                               "kernel has; add -res-usage to cuobjdump");
    }
    return true;
}

bool dump_review_program(const struct dumped_cubin *cubin, struct program *program,
                         wt_error *error) {
    const struct text resources = resources_of(cubin, text_of(program->name));
    struct signature signature = {0};
    const bool is_read = signature_of_symbol(&signature, program->name) || OUT_OF_MEMORY(error);
    const bool is_told = tells_layout(&signature, resources, cubin->sm_version);
    signature_free(&signature);
    if (!is_read || !review_instructions(program, resources.length > 0, error))
        return false;
    if (!is_told && program->parameter_count == 1)
        program->parameters[0].kind = PARAMETER_ALL;
    if (resources.length > 0)
        return true;
    warn(&program->warnings, "the register count is taken from the code, and may be a little low; "
                             "add -res-usage to cuobjdump");
    return is_told || FAIL(error,
                           "the listing does not say what parameters %s has; add -res-usage to "
                           "cuobjdump",
                           shown_name(program->name).chars);
}
