// One pass over the lines, as an assembler would make it, then the symbols are sorted and what was
// declared about them is applied.
#include "isa/sass/listing.h"

#include "isa/base/source_path.h"
#include "isa/program/generation.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define REMEDY "make the listing with 'nvdisasm -hex FILE.cubin'"

// Zeros between initialised data cost memory but no text.
enum { MAX_GAP_BYTES = 64 * MIB, MAX_ALIGNMENT = MIB, MAX_SM_VERSION = 999 };
#define MAX_SECTION_BYTES (UINT64_C(1) << 39)

// .type, .size and .other come before the label they describe.
struct declaration {
    struct text directive, name, value;
    uint32_t line;
};

struct reader {
    struct listing *listing;
    struct section *section; // NULL while skipping
    ARRAY(struct declaration) declarations;
    uint32_t line;
    const char *label; // the latest
    const char *source_file;
    uint32_t source_line;
    bool follows_line_info;
    unsigned missing_words; // of the last instruction's encoding
    uint64_t control_word;
    uint64_t gap_bytes;
    wt_error *error;
};

static const struct {
    const char *prefix;
    enum section_kind kind;
} section_names[] = {
    {".text", SECTION_CODE},
    {".nv.info", SECTION_INFO},
    {".nv.constant", SECTION_CONSTANT},
    {".nv.global.init", SECTION_GLOBAL},
    {".nv.global", SECTION_GLOBAL},
    {".nv.shared", SECTION_SHARED},
    {".nv.local", SECTION_LOCAL},
    {".nv_debug.shared", SECTION_SHARED},
};

uint32_t number_after(struct text text, const char *key) {
    text = text_after(text, text_find(text, key) + strlen(key));
    size_t digits = 0;
    while (digits < text.length && isdigit((unsigned char)text.at[digits]))
        digits++;
    uint64_t number = 0;
    return text_to_u64(text_first(text, digits), &number) ? (uint32_t)number : 0;
}

static bool start_section(struct reader *reader, struct text arguments) {
    struct listing *listing = reader->listing;
    struct text name = text_trim(text_take_until(&arguments, ','));
    reader->section = NULL;
    reader->source_file = NULL;
    reader->source_line = 0;
    for (size_t i = 0; i < COUNT_OF(section_names); i++) {
        struct text rest = name;
        if (!text_take_prefix(&rest, section_names[i].prefix))
            continue;
        struct section section = {.kind = section_names[i].kind};
        section.bank = number_after(name, ".nv.constant");
        text_take_until(&rest, '.');
        section.name = arena_text(&listing->strings, name);
        section.owner = arena_text(&listing->strings, rest);
        if (!section.name || !section.owner || !ARRAY_PUSH(&listing->sections, section))
            return OUT_OF_MEMORY(reader->error);
        reader->section = &listing->sections.items[listing->sections.count - 1];
        break;
    }
    return true;
}

static bool add_zeros(struct reader *reader, uint64_t count) {
    if (count > MAX_SECTION_BYTES - reader->section->size_bytes)
        return FAIL(reader->error, "a section is larger than 512 GiB");
    reader->section->size_bytes += count;
    return true;
}

static bool add_value(struct reader *reader, uint64_t value, uint32_t size_bytes) {
    struct section *section = reader->section;
    uint64_t gap_bytes = section->size_bytes - section->data.count;
    reader->gap_bytes += gap_bytes;
    if (reader->gap_bytes > MAX_GAP_BYTES)
        return FAIL(reader->error, "initialised data holds more than %d MiB of padding",
                    MAX_GAP_BYTES / MIB);
    if (!ARRAY_RESERVE(&section->data, section->size_bytes + size_bytes))
        return OUT_OF_MEMORY(reader->error);
    memset(section->data.items + section->data.count, 0, gap_bytes);
    memcpy(section->data.items + section->size_bytes, &value, size_bytes);
    section->data.count = section->size_bytes += size_bytes;
    return true;
}

static bool add_values(struct reader *reader, struct text values, uint32_t size_bytes) {
    struct section *section = reader->section;
    while (values.length > 0) {
        struct text item = text_trim(text_take_until(&values, ','));
        uint64_t value = 0;
        if (!text_to_u64(item, &value)) {
            struct listed_expression expression = {arena_text(&reader->listing->strings, item),
                                                   reader->label, section->size_bytes, size_bytes,
                                                   reader->line};
            if (!expression.text || !ARRAY_PUSH(&section->expressions, expression))
                return OUT_OF_MEMORY(reader->error);
        }
        if (!add_value(reader, value, size_bytes))
            return false;
    }
    return true;
}

static bool read_data(struct reader *reader, struct text directive, struct text arguments) {
    static const char *const by_size[] = {".byte", ".short", ".word", ".dword"};
    for (unsigned i = 0; i < COUNT_OF(by_size); i++) {
        if (text_is(directive, by_size[i]))
            return add_values(reader, arguments, 1U << i);
    }
    bool aligns = text_is(directive, ".align");
    if (!aligns && !text_is(directive, ".zero"))
        return true;
    uint64_t bytes = 0;
    if (!text_to_u64(arguments, &bytes) || (aligns && (bytes == 0 || bytes > MAX_ALIGNMENT)))
        return FAIL(reader->error, "'%.*s' is not a size", TEXT_ARGS(arguments));
    return add_zeros(reader,
                     aligns ? (bytes - reader->section->size_bytes % bytes) % bytes : bytes);
}

static bool read_directive(struct reader *reader, struct text line) {
    struct text directive = text_take_word(&line);
    line = text_trim(line);
    if (text_is(directive, ".section"))
        return start_section(reader, line);
    if (text_is(directive, ".target")) {
        reader->listing->sm_version = number_after(line, "sm_");
    } else if (text_is(directive, ".headerflags") && text_contains(line, "EF_CUDA_SM")) {
        reader->listing->sm_version = number_after(line, "EF_CUDA_SM");
    } else if (text_is(directive, ".elftype")) {
        reader->listing->is_unlinked = text_contains(line, "ET_REL");
    } else if (text_is(directive, ".type") || text_is(directive, ".size") ||
               text_is(directive, ".other")) {
        struct text name = text_trim(text_take_until(&line, ','));
        struct declaration declaration = {directive, name, text_trim(line), reader->line};
        return ARRAY_PUSH(&reader->declarations, declaration) || OUT_OF_MEMORY(reader->error);
    } else if (reader->section) {
        reader->section->registers += number_after(line, "SHI_REGISTERS=");
        reader->section->barriers += number_after(line, "SHF_BARRIERS=");
        return read_data(reader, directive, line);
    }
    return true;
}

static bool add_symbol(struct reader *reader, struct text name, struct symbol symbol) {
    symbol.name = arena_text(&reader->listing->strings, name);
    // CUDA 11 puts a section's own label after its first variable's.
    if (!text_starts_with(name, ".nv."))
        reader->label = symbol.name;
    return (symbol.name && ARRAY_PUSH(&reader->listing->symbols, symbol)) ||
           OUT_OF_MEMORY(reader->error);
}

// With -gi, the first of several lines names the innermost inlined function.
static bool read_line_info(struct reader *reader, struct text line) {
    if (reader->follows_line_info)
        return true;
    reader->follows_line_info = true;
    struct text file = text_first(line, text_find(line, "\", line "));
    reader->source_line = number_after(line, "\", line ");
    if (reader->source_file && text_is(file, reader->source_file))
        return true;
    char *path = arena_text(&reader->listing->strings, file);
    if (!path)
        return OUT_OF_MEMORY(reader->error);
    reader->source_file = source_path_decode(path);
    return true;
}

// "0x0123456789abcdef */": the next word of an instruction, or a control word between them.
static bool read_encoding(struct reader *reader, struct text comment) {
    struct section *section = reader->section;
    uint64_t word = 0;
    if (!text_to_u64(text_take_word(&comment), &word) || !text_contains(comment, "*/"))
        return FAIL(reader->error, "an instruction's encoding is damaged; " REMEDY);
    bool is_wide = reader->listing->sm_version >= SM_VOLTA;
    if (reader->missing_words > 0) {
        struct code_line *last = &section->code.items[section->code.count - 1];
        last->encoding[is_wide && reader->missing_words == 1] = word;
        reader->missing_words--;
        return true;
    }
    if (!is_wide)
        reader->control_word = word;
    return add_zeros(reader, sizeof word);
}

static bool check_encoding_ended(const struct reader *reader) {
    return reader->missing_words == 0 ||
           FAIL(reader->error,
                "an instruction has no encoding, which holds its stall counts; " REMEDY);
}

static bool read_instruction(struct reader *reader, uint32_t offset_bytes, struct text line) {
    struct section *section = reader->section;
    struct arena *strings = &reader->listing->strings;
    if (!check_encoding_ended(reader))
        return false;
    struct text encoding = text_after(line, text_find(line, "/* 0x"));
    line.length -= encoding.length;
    // Where a control word lies inside a pair, CUDA 8 prints it in place of the second's encoding,
    // which follows on the next line.
    if (offset_bytes == section->size_bytes + sizeof(uint64_t) && text_contains(line, "}") &&
        text_take_prefix(&encoding, "/*")) {
        if (!read_encoding(reader, encoding))
            return false;
        encoding = text_of("");
    }
    if (offset_bytes != section->size_bytes)
        return FAIL(reader->error,
                    "expected the instruction at 0x%llx, so lines are missing; " REMEDY,
                    (unsigned long long)section->size_bytes);
    struct text note = text_after(line, text_find(line, "(*\""));
    line = text_trim(text_first(line, line.length - note.length));
    line = text_take_until(&line, ';');
    text_take_prefix(&line, "{");
    if (!text_contains(line, "{"))
        text_take_suffix(&line, "}");
    line = text_first(line, text_find(line, " SLOT ")); // some versions number a pair's halves
    text_take_until(&note, '"');

    struct code_line code = {
        .text = arena_text(strings, text_trim(line)),
        .note = note.length ? arena_text(strings, text_take_until(&note, '"')) : "",
        .source_file = reader->source_file,
        .source_line = reader->source_line,
        .listing_line = reader->line,
        .offset_bytes = offset_bytes,
        .encoding = {0, reader->control_word},
    };
    if (!code.text || !code.note || !ARRAY_PUSH(&section->code, code))
        return OUT_OF_MEMORY(reader->error);
    reader->follows_line_info = false;
    reader->missing_words = reader->listing->sm_version >= SM_VOLTA ? 2 : 1;
    // Counted now: the second of a dual-issued pair is listed with labels before its encoding.
    return add_zeros(reader, reader->missing_words * sizeof(uint64_t)) &&
           (!text_take_prefix(&encoding, "/*") || read_encoding(reader, encoding));
}

// "0010*/ ...": an instruction, or data.
static bool read_addressed(struct reader *reader, struct text line) {
    uint64_t offset_bytes = 0;
    if (!text_to_u64_base(text_take_until(&line, '*'), 16, &offset_bytes) ||
        !text_take_prefix(&line, "/") || offset_bytes > UINT32_MAX)
        return FAIL(reader->error, "expected an address such as /*0010*/; " REMEDY);
    line = text_trim(line);
    if (text_starts_with(line, "."))
        return read_directive(reader, line);
    if (reader->section->kind != SECTION_CODE)
        return FAIL(reader->error, "an instruction stands outside a .text section; " REMEDY);
    return read_instruction(reader, (uint32_t)offset_bytes, line);
}

static bool read_line(struct reader *reader, struct text line) {
    const struct section *section = reader->section;
    if (text_take_prefix(&line, "//## File \""))
        return read_line_info(reader, line);
    line = text_trim(text_first(line, text_find(line, "//")));
    if (text_take_prefix(&line, "/*")) {
        if (!section)
            return true;
        return text_starts_with(line, " ") ? read_encoding(reader, line)
                                           : read_addressed(reader, line);
    }
    if (text_take_suffix(&line, ":")) {
        if (!section)
            return true;
        struct symbol label = {.section = (size_t)(section - reader->listing->sections.items),
                               .offset_bytes = section->size_bytes};
        return add_symbol(reader, line, label);
    }
    // Anything else is passed over: nvdisasm's own warnings are often saved with its output.
    if (text_starts_with(line, ".section") && !check_encoding_ended(reader))
        return false;
    return !text_starts_with(line, ".") || read_directive(reader, line);
}

static int compare_symbols(const void *a, const void *b) {
    return strcmp(((const struct symbol *)a)->name, ((const struct symbol *)b)->name);
}

static void sort_symbols(struct listing *listing) {
    if (listing->symbols.count > 0)
        qsort(listing->symbols.items, listing->symbols.count, sizeof(struct symbol),
              compare_symbols);
}

static bool add_externals(struct reader *reader) {
    struct listing *listing = reader->listing;
    sort_symbols(listing);
    struct listing sorted = *listing; // new symbols go after those being searched
    for (size_t i = 0; i < reader->declarations.count; i++) {
        const struct declaration *declaration = &reader->declarations.items[i];
        sorted.symbols.items = listing->symbols.items;
        if (text_is(declaration->directive, ".type") &&
            !listing_symbol(&sorted, declaration->name) &&
            !add_symbol(reader, declaration->name,
                        (struct symbol){.section = SIZE_MAX, .is_external = true}))
            return false;
    }
    sort_symbols(listing);
    return true;
}

static bool apply_declaration(struct reader *reader, const struct declaration *declaration) {
    struct listing *listing = reader->listing;
    const struct symbol *found = listing_symbol(listing, declaration->name);
    if (!found)
        return true;
    struct symbol *symbol = &listing->symbols.items[found - listing->symbols.items];
    struct text value = declaration->value;
    reader->line = declaration->line;
    symbol->is_function |= text_is(value, "@function");
    symbol->is_variable |= text_is(value, "@object");
    if (symbol->is_external)
        return true;
    if (text_is(declaration->directive, ".size")) {
        struct symbolic size;
        if (!listing_evaluate(listing, text_take_until(&value, ','), &size, reader->error))
            return false;
        symbol->size_bytes = size.addend;
    } else if (text_contains(value, "STO_CUDA_ENTRY") && !symbol->is_kernel) {
        symbol->is_kernel = true;
        return ARRAY_PUSH(&listing->kernels, symbol) || OUT_OF_MEMORY(reader->error);
    }
    return true;
}

static void attach_info_sections(struct listing *listing) {
    for (size_t i = 0; i < listing->sections.count; i++) {
        const struct section *section = &listing->sections.items[i];
        const struct symbol *owner = listing_symbol(listing, text_of(section->owner));
        if (owner && section->kind == SECTION_INFO)
            listing->symbols.items[owner - listing->symbols.items].info = section;
    }
}

static bool read_listing(struct reader *reader, struct text text) {
    for (struct lines lines = {.rest = text}; lines_next(&lines);) {
        reader->line = lines.number;
        if (!read_line(reader, text_trim(lines.line)))
            return false;
    }
    if (!check_encoding_ended(reader) || !add_externals(reader))
        return false;
    attach_info_sections(reader->listing);
    for (size_t i = 0; i < reader->declarations.count; i++) {
        if (!apply_declaration(reader, &reader->declarations.items[i]))
            return false;
    }
    return true;
}

static const char *what_else(struct text text) {
    if (text_trim(text).length == 0)
        return "the file is empty; did the command that made it fail?";
    if (text_contains(text, "Fatbin ptx code:") || text_contains(text, "Resource usage:"))
        return "this is cuobjdump's output without -sass; give the program or cubin itself";
    if (text_contains(text, "__kernel") || text_contains(text, "get_global_id"))
        return "this is OpenCL source; give the PTX that its driver or clang makes of it";
    if (text_contains(text, "__global__") || text_contains(text, "__device__") ||
        text_contains(text, "#include"))
        return "this is CUDA source, which nvcc compiles only from a file named .cu, .cuh or .h";
    if (text_contains(text, "target triple"))
        return "this is LLVM IR; give the PTX that llc makes of it";
    return "this is neither PTX nor a whole SASS listing; " REMEDY;
}

static bool check_whole(const struct listing *listing, struct text text, wt_error *error) {
    const bool has_target = listing->sm_version != 0 && listing->sm_version <= MAX_SM_VERSION;
    if (has_target && listing->sections.count == 0 && text_contains(text, ".section"))
        return true; // of a file without a kernel
    if (listing->sections.count == 0 || !has_target)
        return FAIL(error, "%s", what_else(text));
    for (size_t i = 0; i < listing->sections.count; i++) {
        if (listing->sections.items[i].kind == SECTION_INFO)
            return true;
    }
    return FAIL(error, "the listing has code alone, without parameters or constants; " REMEDY
                       ", leaving out -c");
}

bool listing_parse(struct listing *listing, struct text text, const char *file_name,
                   wt_error *error) {
    listing->file_name = arena_text(&listing->strings, text_of(file_name));
    if (!listing->file_name)
        return OUT_OF_MEMORY(error);
    struct reader reader = {.listing = listing, .label = "", .error = error};
    bool is_read = read_listing(&reader, text);
    free(reader.declarations.items);
    if (!is_read) {
        error_locate(error, "%s:%u", file_name, reader.line);
        return false;
    }
    if (!check_whole(listing, text, error)) {
        error_locate(error, "%s", file_name);
        return false;
    }
    return true;
}

void listing_free(struct listing *listing) {
    for (size_t i = 0; i < listing->sections.count; i++) {
        free(listing->sections.items[i].data.items);
        free(listing->sections.items[i].expressions.items);
        free(listing->sections.items[i].code.items);
    }
    free(listing->sections.items);
    free(listing->symbols.items);
    free((void *)listing->kernels.items);
    arena_free(&listing->strings);
}
