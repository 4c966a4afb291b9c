#include "isa/arguments/bind.h"

#include "isa/arguments/spec.h"
#include "isa/base/arithmetic.h"
#include "isa/memory/lent.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_SYMBOL_STREAM = 1000, LONGEST_QUOTE = 200 };

static bool finish(struct spec *spec, const char *text, bool is_done, wt_error *error) {
    if (!is_done)
        error_locate(error, "'%.*s'", LONGEST_QUOTE, text);
    spec_free(spec);
    return is_done;
}

static bool borrow(struct spec_field *field, struct lent_arrays arrays, wt_error *error) {
    if (field->array_index >= arrays.count)
        return FAIL(error, "there is no such array: only a caller of wt_ask can lend one; save the "
                           "data, and use file(path)");
    field->fill.bytes = arrays.starts[field->array_index];
    field->fill.byte_count = arrays.sizes_bytes[field->array_index];
    return field->fill.byte_count == field->buffer_bytes ||
           FAIL(error,
                "the array holds %" PRIu64 " bytes, and the buffer %" PRIu64
                "; give its own type and count",
                field->fill.byte_count, field->buffer_bytes);
}

static bool parse_for(const struct memory *memory, struct spec *spec, const char *text,
                      uint64_t stream, wt_error *error) {
    bool ok = spec_parse(spec, text, stream, memory_pointer_bytes(memory), error);
    for (size_t i = 0; ok && i < spec->fields.count; i++)
        ok = !spec->fields.items[i].is_lent ||
             borrow(&spec->fields.items[i], memory_lent(memory), error);
    return ok;
}

static bool bind_object(struct memory *memory, struct spec_field *field, int argument,
                        uint8_t *bytes, wt_error *error) {
    const uint64_t size_bytes = image_bytes(&field->texture.image);
    const struct allocation_info info = {.size_bytes = size_bytes,
                                         .argument = argument,
                                         .padding_bytes = size_bytes - field->buffer_bytes};
    field->texture.address = allocation_address(memory_next_allocation(memory));
    uint32_t handle = 0;
    if (!memory_add(memory, info, &field->fill, error) ||
        !texture_add(memory, field->texture, &handle, error))
        return false;
    memcpy(bytes, &handle, sizeof handle);
    return true;
}

static bool bind_map(struct memory *memory, struct spec_field *field, int argument, uint8_t *bytes,
                     wt_error *error) {
    const struct allocation_info info = {.size_bytes = field->buffer_bytes, .argument = argument};
    uint8_t map[TENSOR_MAP_BYTES];
    field->map.map.pointer = memory_next_pointer(memory);
    if (!memory_add(memory, info, &field->fill, error) ||
        !tensor_map_encode(&field->map.map, field->map.is_in_buffer ? map : bytes, error))
        return false;
    if (!field->map.is_in_buffer)
        return true;
    const uint64_t pointer = memory_next_pointer(memory);
    memcpy(bytes, &pointer, sizeof pointer);
    return memory_add_variable(memory, sizeof map, NULL, 0, error) &&
           memory_write(memory, memory_address(memory, pointer), map, sizeof map, error);
}

// A scalar's bits, or the address of a new allocation.
static bool bind_field(struct memory *memory, struct spec_field *field, int argument,
                       uint8_t *bytes, wt_error *error) {
    if (field->is_object)
        return bind_object(memory, field, argument, bytes, error);
    if (field->is_map)
        return bind_map(memory, field, argument, bytes, error);
    if (!field->is_buffer) {
        memcpy(bytes, &field->fill.constant_bits, field->fill.type->size_bytes);
        return true;
    }
    const uint64_t address = memory_next_pointer(memory);
    field->fill.first_node_address = address;
    memcpy(bytes, &address, memory_pointer_bytes(memory));
    const struct allocation_info info = {
        .size_bytes = field->buffer_bytes, .argument = argument, .is_pinned = field->is_pinned};
    return memory_add(memory, info, &field->fill, error);
}

static bool bind_fields(struct memory *memory, struct spec *spec, int argument, uint8_t *bytes,
                        wt_error *error) {
    memset(bytes, 0, spec->size_bytes);
    for (size_t i = 0; i < spec->fields.count; i++) {
        struct spec_field *field = &spec->fields.items[i];
        if (!bind_field(memory, field, argument, bytes + field->offset_bytes, error))
            return false;
    }
    return true;
}

static bool is_array(const struct spec *spec) {
    return !spec->is_struct && spec->fields.items[0].is_buffer &&
           !spec->fields.items[0].is_object && !spec->fields.items[0].is_map;
}

static bool check_parameter(const struct memory *memory, const struct spec *spec, size_t size_bytes,
                            wt_error *error) {
    if (spec->size_bytes == size_bytes)
        return true;
    const char *remedy = size_bytes == TENSOR_MAP_BYTES  ? "a tensormap(...) or a struct"
                         : size_bytes > sizeof(uint64_t) ? "a struct such as {f32[16];i32:5}"
                         : size_bytes != memory_pointer_bytes(memory) ? "a scalar of that size"
                         : size_bytes == sizeof(uint64_t) ? "a buffer or a 64-bit scalar"
                                                          : "a buffer or a 32-bit scalar";
    return FAIL(error, "the parameter takes %zu bytes, but this %s takes %zu; give %s", size_bytes,
                spec->is_struct  ? "struct"
                : is_array(spec) ? "buffer's address"
                                 : "scalar",
                spec->size_bytes, spec->is_struct ? "every field, padding too" : remedy);
}

bool bind_argument(struct memory *memory, const char *spec, unsigned position, void *bytes,
                   size_t size_bytes, wt_error *error) {
    struct spec parsed;
    const bool is_bound = parse_for(memory, &parsed, spec, position, error) &&
                          check_parameter(memory, &parsed, size_bytes, error) &&
                          bind_fields(memory, &parsed, (int)position, bytes, error);
    return finish(&parsed, spec, is_bound, error);
}

// A struct is aligned as its largest field is.
static size_t alignment_of(const struct memory *memory, const struct spec *spec) {
    size_t alignment_bytes = 1;
    for (size_t i = 0; i < spec->fields.count; i++) {
        const struct spec_field *field = &spec->fields.items[i];
        const size_t size_bytes =
            field->is_buffer ? memory_pointer_bytes(memory) : field->fill.type->size_bytes;
        alignment_bytes = size_bytes > alignment_bytes ? size_bytes : alignment_bytes;
    }
    return alignment_bytes;
}

bool bind_argument_list(struct memory *memory, const char *const *specs, size_t spec_count,
                        void *bytes, size_t size_bytes, wt_error *error) {
    size_t end_bytes = 0;
    for (unsigned i = 0; i < spec_count; i++) {
        struct spec parsed;
        bool ok = parse_for(memory, &parsed, specs[i], i, error);
        const size_t alignment_bytes = ok ? alignment_of(memory, &parsed) : 1;
        const size_t start_bytes = round_up(end_bytes, alignment_bytes);
        end_bytes = start_bytes + parsed.size_bytes;
        ok = ok && (end_bytes > size_bytes ||
                    bind_fields(memory, &parsed, (int)i, (uint8_t *)bytes + start_bytes, error));
        if (!finish(&parsed, specs[i], ok, error))
            return false;
    }
    return end_bytes == size_bytes ||
           FAIL(error,
                "the kernel's parameters take %zu bytes in all, and these arguments %zu; give one "
                "--arg for each, in order",
                size_bytes, end_bytes);
}

// An array stands for its elements here, not for their address.
static uint64_t symbol_bytes(const struct spec *spec) {
    return is_array(spec) ? spec->fields.items[0].buffer_bytes : spec->size_bytes;
}

static bool parse_symbol(const struct memory *memory, struct spec *spec, const char *text,
                         unsigned position, uint64_t variable_bytes, wt_error *error) {
    if (!parse_for(memory, spec, text, FIRST_SYMBOL_STREAM + (uint64_t)position, error))
        return false;
    const struct spec_field *array = is_array(spec) ? &spec->fields.items[0] : NULL;
    if (array && (array->is_pinned || array->fill.kind == FILL_CYCLE))
        return FAIL(error, "pinned: and cycle() are for buffers; put the buffer in braces if the "
                           "variable points to it");
    return symbol_bytes(spec) <= variable_bytes ||
           FAIL(error,
                "%" PRIu64 " bytes do not fit the variable's %" PRIu64 "; give fewer elements, or "
                "put a buffer in braces if the variable points to it",
                symbol_bytes(spec), variable_bytes);
}

bool bind_constant(struct memory *memory, const char *spec, unsigned position, void *bytes,
                   size_t size_bytes, wt_error *error) {
    struct spec parsed;
    bool is_set = parse_symbol(memory, &parsed, spec, position, size_bytes, error);
    if (is_set && is_array(&parsed))
        fill_read(&parsed.fields.items[0].fill, 0, bytes, symbol_bytes(&parsed));
    else if (is_set)
        is_set = bind_fields(memory, &parsed, NOT_AN_ARGUMENT, bytes, error);
    return finish(&parsed, spec, is_set, error);
}

static bool set_variable(struct memory *memory, size_t allocation, struct spec *spec,
                         wt_error *error) {
    const uint64_t size_bytes = symbol_bytes(spec);
    if (is_array(spec))
        return memory_fill(memory, allocation, &spec->fields.items[0].fill, size_bytes, error);
    uint8_t *bytes = malloc(size_bytes);
    const bool is_set =
        (bytes || OUT_OF_MEMORY(error)) &&
        bind_fields(memory, spec, NOT_AN_ARGUMENT, bytes, error) &&
        memory_write(memory, allocation_address(allocation), bytes, size_bytes, error);
    free(bytes);
    return is_set;
}

bool bind_variable(struct memory *memory, size_t allocation, const char *spec, unsigned position,
                   wt_error *error) {
    struct spec parsed;
    const uint64_t variable_bytes = memory_allocation(memory, allocation).size_bytes;
    const bool is_set = parse_symbol(memory, &parsed, spec, position, variable_bytes, error) &&
                        set_variable(memory, allocation, &parsed, error);
    return finish(&parsed, spec, is_set, error);
}
