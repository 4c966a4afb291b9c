// Decodes a kernel's section and each one that it reaches, an instruction at a time, by the tables
// of the listing's dialect.
#include "isa/sass/sass.h"

#include "isa/sass/decoder.h"
#include "isa/sass/link.h"

#include <string.h>

static const struct dialect *const dialects[] = {&kepler_dialect, &maxwell_dialect, &volta_dialect};

// By the start of the mnemonic, on any architecture.
static const struct {
    const char *prefixes;
    const char *feature;
} unsupported[] = {
    {"TXD TMML", "texture gradients"},
    {"SUATOM SURED", "surface atomics"},
    {"TEX TLD TXQ SULD SUST SUQUERY SUCLAMP SUBFM SUEAU",
     "textures and surfaces in SASS from before sm_70 (give the PTX)"},
    {"UTC LDTM STTM UVIRTCOUNT", "tcgen05 (tensor memory and its matrix instructions)"},
    {"OMMA", "block-scaled matrix products"},
    {"UGETNEXTWORKID", "cluster launch control"},
    {"UMEMSETS", "st.bulk"},
    {"BMMA", "single-bit matrix products"},
    {"LDGMC", "multimem (reductions across GPUs)"},
};

const struct mnemonic *find_mnemonic(const struct dialect *dialect, const char *name) {
    for (const struct mnemonic *const *table = dialect->tables; *table; table++) {
        for (const struct mnemonic *row = *table; row->name; row++) {
            if (row->name[0] == name[0] && strcmp(row->name, name) == 0)
                return row;
        }
    }
    return NULL;
}

static void refuse_mnemonic(struct decoder *decoder) {
    const char *name = decoder->statement.mnemonic;
    for (size_t i = 0; i < COUNT_OF(unsupported); i++) {
        for (struct text rest = text_of(unsupported[i].prefixes); rest.length > 0;) {
            struct text prefix = text_take_word(&rest);
            if (strncmp(name, prefix.at, prefix.length) == 0)
                refuse_feature(decoder, unsupported[i].feature);
        }
    }
    decoder_fail(decoder, "unknown opcode %s for sm_%u", name, decoder->sm_version);
}

static void refuse_leftovers(struct decoder *decoder) {
    struct statement *statement = &decoder->statement;
    while (decoder->row->inert && take_one_of(decoder, decoder->row->inert, -1) >= 0)
        continue;
    const char *modifier = leftover_word(&statement->modifiers);
    if (modifier)
        decoder_fail(decoder, "unknown modifier .%s of %s", modifier, statement->mnemonic);
    for (unsigned i = 0; i < statement->field_count; i++) {
        const struct field *field = &statement->fields[i];
        if (i >= decoder->fields_taken || leftover_word(&field->suffixes) || field->is_negated ||
            field->is_absolute || field->is_inverted)
            decoder_fail(decoder, "%s does not take '%.*s' as operand %u", statement->mnemonic,
                         TEXT_ARGS(field->text), i + 1);
    }
}

static void decode_statement(struct decoder *decoder) {
    const struct code_line *line = decoder->line;
    struct annotation annotation = {line->text, line->source_file, line->source_line,
                                    line->listing_line};
    decoder->guard = predicate_slot(&decoder->statement.guard);
    decoder->instruction =
        builder_instruction(decoder->builder, decoder->code_offset, decoder->guard, annotation);
    decoder->instruction->work = decoder->row->work;
    decoder->fields_taken = 0;
    decoder->source_position = 0;
    if (decoder->row->decode)
        decoder->row->decode(decoder);
    decoder->dialect->finish_instruction(decoder);
    refuse_leftovers(decoder);
}

static bool decode_line(struct decoder *decoder, const struct code_line *line,
                        uint32_t section_offset) {
    decoder->line = line;
    decoder->code_offset = section_offset + line->offset_bytes;
    bool is_parsed = statement_parse(line->text, &decoder->statement, decoder->error);
    decoder->row = find_mnemonic(decoder->dialect, decoder->statement.mnemonic);
    // An unsupported feature is named even when its operands have a syntax of their own.
    if (!decoder->row && *decoder->statement.mnemonic)
        refuse_mnemonic(decoder);
    else if (decoder->row && is_parsed)
        decode_statement(decoder);
    else
        decoder->has_failed = true;
    if (decoder->has_failed)
        error_locate(decoder->error, "%s:%u: %.120s", decoder->link->listing->file_name,
                     line->listing_line, line->text);
    return !decoder->has_failed;
}

static bool refuse_external(struct decoder *decoder, const char *name) {
    static const char *const launch_marks[] = {"CDP", "cudaLaunch", "GetParameterBuffer", "_cnp"};
    for (size_t i = 0; i < COUNT_OF(launch_marks); i++) {
        if (strstr(name, launch_marks[i]))
            refuse_feature(decoder, "device-side launch");
    }
    decoder_fail(decoder, "the kernel calls '%s', which is not in this file; %s", name,
                 strstr(name, "cuda") ? "the device runtime is unsupported" : "link it in first");
    error_locate(decoder->error, "%s", decoder->link->listing->file_name);
    return false;
}

// One instruction that does the function's work, and a return.
static bool decode_external(struct decoder *decoder, const struct placement *placement) {
    enum { FIRST_ARGUMENT = 4, RETURN_OFFSET = 16 };
    const char *name = placement->external->name;
    const enum system_call call = system_call_named(name);
    // sm_120's code holds a call to one of these for whenever a copy's target is another block.
    const bool is_remote_copy = text_starts_with(text_of(name), "__cuda_syscall_cp_async_bulk");
    if (call == SYSTEM_CALLS && !is_remote_copy)
        return refuse_external(decoder, name);

    struct instruction *instruction = builder_instruction(
        decoder->builder, placement->code_offset, SLOT_TRUE, (struct annotation){.text = name});
    instruction->work = WORK_INTEGER;
    instruction->stall_cycles = 1;
    if (is_remote_copy) {
        builder_refuse(decoder->builder, "bulk copies to other blocks on sm_120");
        return true;
    }
    // Arguments start in R4, and so does the result.
    emit(decoder, (struct op){.code = OP_SYSTEM,
                              .mode = (uint8_t)call,
                              .d = REGISTER(FIRST_ARGUMENT),
                              .a = REGISTER(FIRST_ARGUMENT),
                              .b = REGISTER(FIRST_ARGUMENT + 2),
                              .c = REGISTER(FIRST_ARGUMENT + 4)});
    struct code_line line = {.text = decoder->dialect->return_text, .note = ""};
    if (!decode_line(decoder, &line, placement->code_offset + RETURN_OFFSET))
        return false;
    decoder->instruction->stall_cycles = 1;
    decoder->instruction->write_scoreboard = decoder->instruction->read_scoreboard = NO_SCOREBOARD;
    return true;
}

static bool decode_section(struct decoder *decoder, const struct placement *placement) {
    const struct section *section = placement->section;
    if (!link_find_barrier_setups(decoder->link, section, decoder->error))
        return false;
    for (size_t i = 0; i < section->code.count; i++) {
        if (!decode_line(decoder, &section->code.items[i], placement->code_offset))
            return false;
    }
    return link_read_info(decoder->link, section, decoder->error);
}

// The listed stack size leaves out recursion and alloca. They show as more writes to the stack
// pointer than the two that set it and make the kernel's own frame.
static void note_moving_stack(struct program *program) {
    enum { STACK_POINTER = 1 };
    unsigned writes = 0;
    for (uint32_t i = 0; i < program->op_count; i++)
        writes += program->ops[i].d == REGISTER(STACK_POINTER);
    program->has_unbounded_stack |= writes > (program->local_bytes > 0 ? 2U : 1U);
}

// With -dlcm=ca the loads are spelt as ever; an attribute of the kernel says what they mean.
static void cache_plain_loads(struct program *program) {
    for (uint32_t i = 0; i < program->instruction_count; i++) {
        struct instruction *load = &program->instructions[i];
        if (load->work == WORK_LOAD && load->cache_hint == CACHE_DEFAULT &&
            (load->space == SPACE_GLOBAL || load->space == SPACE_GENERIC))
            load->cache_hint = CACHE_ALL;
    }
}

static bool decode_kernel(struct decoder *decoder) {
    struct link *link = decoder->link;
    if (!link_start(link, decoder->error))
        return false;
    for (size_t i = 0; i < link->placements.count; i++) {
        struct placement placement = link->placements.items[i]; // the array may move
        if (!(placement.section ? decode_section : decode_external)(decoder, &placement))
            return false;
    }
    if (!link_write_data(link, decoder->error))
        return false;
    note_moving_stack(builder_program(decoder->builder));
    if (link->caches_loads)
        cache_plain_loads(builder_program(decoder->builder));
    decoder->dialect->describe_driver(decoder->builder, decoder->sm_version);
    return true;
}

static const struct dialect *find_dialect(const struct listing *listing, wt_error *error) {
    for (size_t i = 0; i < COUNT_OF(dialects); i++) {
        if (dialects[i]->first_sm_version <= listing->sm_version &&
            listing->sm_version <= dialects[i]->last_sm_version)
            return dialects[i];
    }
    error_set(error, WT_BAD_INPUT,
              "%s: SASS for sm_%u is not supported; compile for sm_35 to sm_121, or give the PTX",
              listing->file_name, listing->sm_version);
    return NULL;
}

struct program *sass_decode(const struct listing *listing, const struct symbol *kernel,
                            wt_error *error) {
    const struct dialect *dialect = find_dialect(listing, error);
    struct builder *builder =
        dialect ? builder_create(kernel->name, listing->sm_version, error) : NULL;
    if (!builder)
        return NULL;
    struct link link = {.listing = listing, .kernel = kernel, .builder = builder};
    struct decoder decoder = {.dialect = dialect,
                              .builder = builder,
                              .link = &link,
                              .sm_version = listing->sm_version,
                              .error = error};
    bool is_decoded = decode_kernel(&decoder);
    link_free(&link);
    if (!is_decoded) {
        builder_free(builder);
        return NULL;
    }
    struct program *program = builder_finish(builder, error);
    if (program && dialect->finish_program && !dialect->finish_program(program, error)) {
        program_free(program);
        program = NULL;
    }
    if (!program)
        error_locate(error, "%s", listing->file_name);
    return program;
}
