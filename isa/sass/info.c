// What the .nv.info sections say of a kernel and of its callees.
#include "isa/program/generation.h"
#include "isa/sass/link.h"
#include "isa/sass/records.h"
#include "isa/sass/sass.h"

#include <stdlib.h>
#include <string.h>

struct info {
    struct link *link;
    struct program *program;
    bool is_kernel;
    uint32_t parameter_base;
    ARRAY(struct parameter) parameters; // by ordinal
    wt_error *error;
};

static const struct symbol *symbol_at(const struct info *info, const struct record *record,
                                      size_t index) {
    const struct listing *listing = info->link->listing;
    uint32_t position = word_at(record, index);
    return position < listing->symbols.count ? &listing->symbols.items[position] : NULL;
}

static uint32_t larger(uint32_t a, uint32_t b) {
    return a > b ? a : b;
}

static bool read_parameter(struct info *info, const struct record *record) {
    uint16_t ordinal = 0;
    const struct parameter parameter = parameter_in(record, &ordinal);
    if (ordinal >= MAX_PARAMETERS)
        return FAIL(info->error, "more than %d parameters", MAX_PARAMETERS);
    while (info->parameters.count <= ordinal) {
        if (!ARRAY_PUSH(&info->parameters, (struct parameter){0}))
            return OUT_OF_MEMORY(info->error);
    }
    info->parameters.items[ordinal] = parameter;
    return true;
}

// These name the function they describe.
static void read_resource(struct info *info, const struct record *record) {
    struct program *program = info->program;
    uint32_t value = word_at(record, 1);
    if (symbol_at(info, record, 0) != info->link->kernel)
        return;
    if (record->attribute == REGCOUNT)
        program->registers = value;
    else if (value == UINT32_MAX)
        program->has_unbounded_stack = true;
    else
        program->local_bytes = larger(program->local_bytes, value);
}

static bool read_kernel_record(struct info *info, const struct record *record) {
    struct program *program = info->program;
    switch (record->attribute) {
    case PARAM_CBANK:
        info->parameter_base = (uint16_t)word_at(record, 1);
        return true;
    case KPARAM_INFO:
    case KPARAM_INFO_V2:
        return read_parameter(info, record);
    case MAX_THREADS:
        program->max_block_threads = word_at(record, 0) * word_at(record, 1) * word_at(record, 2);
        return true;
    case REQNTID:
        for (size_t axis = 0; axis < COUNT_OF(program->required_block); axis++)
            program->required_block[axis] = word_at(record, axis);
        return true;
    case EXPLICIT_CACHING:
        info->link->caches_loads = true;
        return true;
    case REGCOUNT:
    case FRAME_SIZE:
    case MIN_STACK_SIZE:
        read_resource(info, record);
        return true;
    case CTA_PER_CLUSTER:
        for (size_t axis = 0; axis < COUNT_OF(program->required_cluster); axis++)
            program->required_cluster[axis] = word_at(record, axis);
        return true;
    case EXPLICIT_CLUSTER:
        program->needs_cluster = true;
        return true;
    default:
        return true;
    }
}

static bool read_record(struct info *info, const struct record *record) {
    if (record->attribute == NUM_BARRIERS)
        info->program->barriers = larger(info->program->barriers, record->value);
    for (size_t i = 0; record->attribute == EXTERNS && i < record->words; i++) {
        const struct symbol *external = symbol_at(info, record, i);
        if (external && !link_reach(info->link, external, info->error))
            return false;
    }
    return !info->is_kernel || read_kernel_record(info, record);
}

static bool read_records(struct info *info, struct text rest) {
    for (struct record record; take_record(&rest, &record);)
        if (!read_record(info, &record))
            return false;
    return rest.length < RECORD_HEADER_BYTES ||
           FAIL(info->error, "a record runs past the end; is the listing cut short?");
}

// The section's bytes with their expressions worked out. The caller frees them either way.
static bool evaluate_section(const struct listing *listing, const struct section *section,
                             struct string *bytes, wt_error *error) {
    if (section->data.count > 0)
        string_add_bytes(bytes, section->data.items, section->data.count);
    // A last record of one byte is followed by padding that is not listed.
    string_add_bytes(bytes, (const uint8_t[RECORD_HEADER_BYTES]){0}, RECORD_HEADER_BYTES - 1);
    if (bytes->is_out_of_memory)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < section->expressions.count; i++) {
        const struct listed_expression *expression = &section->expressions.items[i];
        struct symbolic value = {0};
        if (!listing_evaluate(listing, text_of(expression->text), &value, error))
            return false;
        memcpy(bytes->bytes + expression->offset_bytes, &value.addend, expression->size_bytes);
    }
    return true;
}

static bool read_section(struct info *info, const struct section *section) {
    struct string bytes = {0};
    const bool is_read = evaluate_section(info->link->listing, section, &bytes, info->error) &&
                         read_records(info, (struct text){bytes.bytes, bytes.length});
    string_free(&bytes);
    if (!is_read)
        error_locate(info->error, "%s: %s", info->link->listing->file_name, section->name);
    return is_read;
}

static bool read_kernel(struct info *info, const struct section *code) {
    const struct listing *listing = info->link->listing;
    info->program->registers = code->registers;
    if (listing->sm_version >= SM_HOPPER)
        info->program->reserved_shared_bytes = DRIVER_SHARED_BYTES;
    for (size_t i = 0; i < listing->sections.count; i++) {
        const struct section *section = &listing->sections.items[i];
        bool is_own = strcmp(section->owner, code->owner) == 0;
        if (section->kind == SECTION_SHARED && is_own)
            info->program->static_shared_bytes =
                static_shared_bytes_of(section->size_bytes, listing->sm_version);
        if (section->kind == SECTION_INFO && (is_own || !*section->owner) &&
            !read_section(info, section))
            return false;
    }
    for (size_t i = 0; i < info->parameters.count; i++) {
        struct parameter parameter = info->parameters.items[i];
        parameter.offset_bytes += info->parameter_base;
        builder_parameter(info->link->builder, parameter);
    }
    return true;
}

bool link_read_info(struct link *link, const struct section *code, wt_error *error) {
    struct info info = {.link = link, .program = builder_program(link->builder), .error = error};
    info.program->barriers = larger(info.program->barriers, code->barriers);
    info.is_kernel = code == &link->listing->sections.items[link->kernel->section];
    if (!info.is_kernel) {
        const struct symbol *function = listing_symbol(link->listing, text_of(code->owner));
        return !function || !function->info || read_section(&info, function->info);
    }
    bool is_read = read_kernel(&info, code);
    free(info.parameters.items);
    return is_read;
}

bool link_find_barrier_setups(struct link *link, const struct section *code, wt_error *error) {
    enum { ENTRY_WORDS = 4, KIND_WORD = 3, KIND_MASK = 0xff, INITIALISE = 0 };
    const struct symbol *function = listing_symbol(link->listing, text_of(code->owner));
    link->barrier_setups.count = 0;
    if (!function || !function->info)
        return true;
    struct string bytes = {0};
    bool ok = evaluate_section(link->listing, function->info, &bytes, error);
    struct text rest = {bytes.bytes, bytes.length};
    for (struct record record; ok && take_record(&rest, &record);) {
        const size_t words = record.attribute == MBARRIER_INSTR_OFFSETS ? record.words : 0;
        for (size_t at = 0; ok && at + ENTRY_WORDS <= words; at += ENTRY_WORDS)
            if ((word_at(&record, at + KIND_WORD) & KIND_MASK) == INITIALISE)
                ok =
                    ARRAY_PUSH(&link->barrier_setups, word_at(&record, at)) || OUT_OF_MEMORY(error);
    }
    string_free(&bytes);
    return ok;
}

bool link_is_barrier_setup(const struct link *link, uint32_t offset_bytes) {
    for (size_t i = 0; i < link->barrier_setups.count; i++)
        if (link->barrier_setups.items[i] == offset_bytes)
            return true;
    return false;
}

static bool note_section(const struct listing *listing, const struct section *section,
                         const struct symbol *kernel, struct kernel_resources *resources,
                         wt_error *error) {
    struct string bytes = {0};
    const size_t symbol_index = (size_t)(kernel - listing->symbols.items);
    const bool ok =
        evaluate_section(listing, section, &bytes, error) &&
        (note_resources((struct text){bytes.bytes, bytes.length}, symbol_index, resources) ||
         OUT_OF_MEMORY(error));
    string_free(&bytes);
    return ok;
}

bool sass_resources(const struct listing *listing, const struct symbol *kernel,
                    struct kernel_resources *resources, wt_error *error) {
    resources->sm_version = listing->sm_version;
    resources->registers = listing->sections.items[kernel->section].registers;
    for (size_t i = 0; i < listing->sections.count; i++) {
        const struct section *section = &listing->sections.items[i];
        const bool is_own = strcmp(section->owner, kernel->name) == 0;
        if (section->kind == SECTION_SHARED && is_own)
            resources->static_shared_bytes =
                static_shared_bytes_of(section->size_bytes, listing->sm_version);
        if (section->kind == SECTION_INFO && (is_own || !*section->owner) &&
            !note_section(listing, section, kernel, resources, error))
            return false;
    }
    return true;
}
