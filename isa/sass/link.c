#include "isa/sass/link.h"

#include "isa/base/demangle.h"

#include <stdlib.h>
#include <string.h>

enum { CODE_ALIGNMENT = 128, MAX_CODE_BYTES = 1 << 30, WORD_BITS = 32 };
#define UNPLACED UINT32_MAX

static const struct section *section_of(const struct link *link, const struct symbol *symbol) {
    return symbol->is_external ? NULL : &link->listing->sections.items[symbol->section];
}

static enum section_kind kind_of(const struct link *link, const struct symbol *symbol) {
    return symbol && !symbol->is_external ? section_of(link, symbol)->kind : SECTION_OTHER;
}

static uint32_t *value_of(const struct link *link, const struct symbol *symbol) {
    return &link->symbol_values[symbol - link->listing->symbols.items];
}

// Whether the section is data that this kernel sees.
static bool is_loaded(const struct link *link, const struct section *section) {
    return (section->kind == SECTION_CONSTANT || section->kind == SECTION_GLOBAL) &&
           (!*section->owner || strcmp(section->owner, link->kernel->name) == 0);
}

bool link_reach(struct link *link, const struct symbol *symbol, wt_error *error) {
    const struct section *section = section_of(link, symbol);
    uint32_t *offset = section ? &link->section_offsets[symbol->section] : value_of(link, symbol);
    if (*offset != UNPLACED || (section ? section->kind != SECTION_CODE : !symbol->is_function))
        return true;
    *offset = (uint32_t)link->code_bytes;
    link->code_bytes += section ? section->size_bytes : EXTERNAL_CODE_BYTES;
    link->code_bytes += CODE_ALIGNMENT - 1;
    link->code_bytes -= link->code_bytes % CODE_ALIGNMENT;
    if (link->code_bytes > MAX_CODE_BYTES)
        return FAIL(error, "the kernel has more than 1 GiB of code");
    struct placement placement = {section, section ? NULL : symbol, *offset};
    return ARRAY_PUSH(&link->placements, placement) || OUT_OF_MEMORY(error);
}

// Of anything but a __device__ variable. A function that was never placed gets an address that
// faults when called.
static uint64_t address_of(const struct link *link, const struct symbolic *value) {
    const struct symbol *symbol = value->symbol;
    uint64_t address = value->addend + (symbol ? symbol->offset_bytes : 0);
    if (symbol && symbol->is_external && symbol->is_function)
        address += *value_of(link, symbol);
    else if (kind_of(link, symbol) == SECTION_CODE)
        address += link->section_offsets[symbol->section];
    else if (value->is_generic && kind_of(link, symbol) == SECTION_CONSTANT)
        address += CONSTANT_WINDOW + (section_of(link, symbol)->bank << BANK_SHIFT);
    else if (value->is_generic && kind_of(link, symbol) == SECTION_SHARED)
        address += SHARED_WINDOW;
    return value->part == HIGH_WORD ? address >> WORD_BITS : address;
}

static bool is_device_variable(const struct link *link, const struct symbol *symbol) {
    return kind_of(link, symbol) == SECTION_GLOBAL && symbol->is_variable;
}

static bool evaluate(struct link *link, struct text expression, struct symbolic *value,
                     wt_error *error) {
    return listing_evaluate(link->listing, expression, value, error) &&
           (!value->symbol || link_reach(link, value->symbol, error));
}

bool link_number(struct link *link, struct text expression, uint32_t *value, wt_error *error) {
    struct symbolic symbolic;
    if (!evaluate(link, expression, &symbolic, error))
        return false;
    if (is_device_variable(link, symbolic.symbol))
        return FAIL(error, "the address of '%s' cannot stand here",
                    shown_name(symbolic.symbol->name).chars);
    *value = (uint32_t)address_of(link, &symbolic);
    return true;
}

bool link_operand(struct link *link, struct text expression, slot *value, wt_error *error) {
    struct symbolic symbolic;
    if (!evaluate(link, expression, &symbolic, error))
        return false;
    if (is_device_variable(link, symbolic.symbol))
        *value = builder_address_of(link->builder, *value_of(link, symbolic.symbol),
                                    (int64_t)symbolic.addend) +
                 (symbolic.part == HIGH_WORD);
    else
        *value = builder_literal64(link->builder, address_of(link, &symbolic));
    return true;
}

static void declare_variable(struct link *link, const struct symbol *symbol) {
    const struct section *section = section_of(link, symbol);
    struct variable variable = {.name = symbol->name, .size_bytes = symbol->size_bytes};
    if (section->kind == SECTION_CONSTANT) {
        variable.space = SPACE_CONSTANT;
        variable.constant_address = section->bank << BANK_SHIFT | (uint32_t)symbol->offset_bytes;
    } else {
        variable.space = SPACE_GLOBAL;
    }
    if (section->kind == SECTION_GLOBAL && symbol->offset_bytes < section->data.count) {
        size_t listed_bytes = section->data.count - symbol->offset_bytes;
        variable.initial.bytes = section->data.items + symbol->offset_bytes;
        variable.initial.size_bytes =
            listed_bytes < symbol->size_bytes ? listed_bytes : symbol->size_bytes;
    }
    *value_of(link, symbol) = builder_variable(link->builder, variable);
}

static bool declare_variables(struct link *link, wt_error *error) {
    const struct listing *listing = link->listing;
    for (size_t i = 0; i < listing->symbols.count; i++) {
        const struct symbol *symbol = &listing->symbols.items[i];
        const struct section *section = section_of(link, symbol);
        if (!symbol->is_variable || !section || !is_loaded(link, section))
            continue;
        if (symbol->size_bytes > section->size_bytes - symbol->offset_bytes)
            return FAIL(error, "%s: '%s' runs past the end of its section", listing->file_name,
                        shown_name(symbol->name).chars);
        declare_variable(link, symbol);
    }
    return true;
}

// What is being written into: a bank, or the __device__ variable that holds an expression.
struct holder {
    struct relocation place;
    struct contents *contents;
};

static bool write_expression(struct link *link, const struct holder *holder,
                             const struct listed_expression *expression, wt_error *error) {
    struct symbolic value;
    if (!listing_evaluate(link->listing, text_of(expression->text), &value, error))
        return false;
    struct relocation relocation = holder->place;
    relocation.offset_bytes = expression->offset_bytes - holder->place.offset_bytes;
    if (!holder->contents ||
        relocation.offset_bytes + expression->size_bytes > holder->contents->size_bytes)
        return FAIL(error, "'%s' lies outside any variable", expression->text);
    if (!is_device_variable(link, value.symbol)) {
        uint64_t address = address_of(link, &value);
        memcpy((uint8_t *)holder->contents->bytes + relocation.offset_bytes, &address,
               expression->size_bytes);
        return true;
    }
    if (expression->size_bytes != sizeof(uint64_t))
        return FAIL(error, "'%s' is a 32-bit address; compile with -m64", expression->text);
    relocation.variable = *value_of(link, value.symbol);
    relocation.addend = (int64_t)value.addend;
    builder_relocation(link->builder, relocation);
    return true;
}

static struct holder holder_of(struct link *link, const struct section *section,
                               const struct listed_expression *expression) {
    struct program *program = builder_program(link->builder);
    if (section->kind == SECTION_CONSTANT)
        return (struct holder){{.place = RELOCATE_BANK, .holder = section->bank},
                               &program->banks[section->bank]};
    const struct symbol *variable = listing_symbol(link->listing, text_of(expression->label));
    if (!is_device_variable(link, variable) || *value_of(link, variable) >= program->variable_count)
        return (struct holder){0};
    uint32_t index = *value_of(link, variable);
    return (struct holder){
        {.place = RELOCATE_VARIABLE, .holder = index, .offset_bytes = variable->offset_bytes},
        &program->variables[index].initial};
}

static bool write_section(struct link *link, const struct section *section, wt_error *error) {
    if (section->kind == SECTION_CONSTANT) {
        if (section->bank >= CONSTANT_BANKS || section->size_bytes > CONSTANT_BANK_BYTES)
            return FAIL(error, "%s: %s is not a constant bank of at most 64 KiB",
                        link->listing->file_name, section->name);
        if (section->data.count > 0)
            builder_constants(link->builder, section->bank, 0, section->data.items,
                              section->data.count);
    }
    for (size_t i = 0; i < section->expressions.count; i++) {
        const struct listed_expression *expression = &section->expressions.items[i];
        struct holder holder = holder_of(link, section, expression);
        if (!write_expression(link, &holder, expression, error)) {
            error_locate(error, "%s:%u", link->listing->file_name, expression->listing_line);
            return false;
        }
    }
    return true;
}

bool link_write_data(struct link *link, wt_error *error) {
    if (link->listing->is_unlinked)
        return FAIL(error,
                    "%s: relocatable code has no layout yet; compile without -rdc, or link the "
                    "cubin with nvlink",
                    link->listing->file_name);
    for (size_t i = 0; i < link->listing->sections.count; i++) {
        const struct section *section = &link->listing->sections.items[i];
        if (is_loaded(link, section) && !write_section(link, section, error))
            return false;
    }
    return true;
}

// Functions in tables of pointers may be called. The driver's own are left to link_read_info,
// because one table lists them for all kernels.
static bool reach_tabled_functions(struct link *link, const struct section *section,
                                   wt_error *error) {
    for (size_t i = 0; i < section->expressions.count; i++) {
        const struct listed_expression *expression = &section->expressions.items[i];
        struct symbolic value;
        if (!listing_evaluate(link->listing, text_of(expression->text), &value, error)) {
            error_locate(error, "%s:%u", link->listing->file_name, expression->listing_line);
            return false;
        }
        const struct symbol *symbol = value.symbol;
        if (symbol && symbol->is_function && !symbol->is_external && !symbol->is_kernel &&
            !link_reach(link, symbol, error))
            return false;
    }
    return true;
}

static uint32_t *unplaced_array(size_t count) {
    uint32_t *array = malloc(count * sizeof *array);
    for (size_t i = 0; array && i < count; i++)
        array[i] = UNPLACED;
    return array;
}

bool link_start(struct link *link, wt_error *error) {
    const struct listing *listing = link->listing;
    if (kind_of(link, link->kernel) != SECTION_CODE ||
        section_of(link, link->kernel)->code.count == 0)
        return FAIL(error, "%s: kernel '%s' has no code; is the listing cut short?",
                    listing->file_name, shown_name(link->kernel->name).chars);
    link->section_offsets = unplaced_array(listing->sections.count);
    link->symbol_values = unplaced_array(listing->symbols.count);
    if (!link->section_offsets || !link->symbol_values)
        return OUT_OF_MEMORY(error);
    if (!link_reach(link, link->kernel, error) || !declare_variables(link, error))
        return false;
    for (size_t i = 0; i < listing->sections.count; i++) {
        const struct section *section = &listing->sections.items[i];
        if (is_loaded(link, section) && !reach_tabled_functions(link, section, error))
            return false;
    }
    return true;
}

void link_free(struct link *link) {
    free(link->barrier_setups.items);
    free(link->placements.items);
    free(link->section_offsets);
    free(link->symbol_values);
}
