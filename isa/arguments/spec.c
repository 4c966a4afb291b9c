#include "isa/arguments/spec.h"

#include "isa/arguments/array_file.h"
#include "isa/arguments/object_spec.h"
#include "isa/base/arithmetic.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_QUOTE = 120 };
#define QUOTED(text) TEXT_ARGS(text_first(text, LONGEST_QUOTE))

struct parser {
    struct spec *spec;
    uint64_t stream;
    size_t pointer_bytes;
    wt_error *error;
};

// Of one member, with its fields' offsets counted from its own start.
struct c_layout {
    size_t size_bytes;
    size_t alignment;
};

static bool parse_real(struct text text, double *value, wt_error *error) {
    text = text_trim(text);
    if (text_to_double(text, value))
        return true;
    // As in C source: 0.5f.
    struct text bare = text;
    if (text_take_suffix(&bare, "f") && text_to_double(bare, value))
        return true;
    return FAIL(error, "'%.*s' is not a number%s", QUOTED(text),
                text_contains(text, ",") ? "; write a decimal point, and no separators" : "");
}

// Exact to 64 bits. Hexadecimal may give a signed type's bit pattern.
static bool parse_integer(struct text text, const struct element_type *type, uint64_t *bits,
                          wt_error *error) {
    struct text digits = text;
    const bool is_negative = text_take_prefix(&digits, "-");
    uint64_t magnitude = 0;
    if (!text_to_u64(digits, &magnitude)) {
        double value = 0;
        if (!parse_real(text, &value, error))
            return false;
        if (value != floor(value) || fabs(value) > 0x1p53 || (value < 0 && !is_negative))
            return FAIL(error, "'%.*s' is not a whole number that fits %s", QUOTED(text),
                        type->name);
        magnitude = (uint64_t)fabs(value);
    }
    const uint64_t all_ones = element_mask(type);
    const bool is_pattern = text_is_ignoring_case(text_first(text, 2), "0x");
    const uint64_t largest = type->is_signed && !is_pattern ? all_ones / 2 : all_ones;
    const uint64_t most_negative = type->is_signed ? all_ones / 2 + 1 : 0;
    if (magnitude > (is_negative ? most_negative : largest))
        return FAIL(error, "%.*s does not fit %s; use a wider type or change its sign",
                    QUOTED(text), type->name);
    *bits = (is_negative ? 0 - magnitude : magnitude) & all_ones;
    return true;
}

static bool parse_constant(struct text text, struct fill *fill, wt_error *error) {
    fill->kind = FILL_CONSTANT;
    if (!fill->type->fraction_bits)
        return parse_integer(text_trim(text), fill->type, &fill->constant_bits, error);
    double value = 0;
    if (!parse_real(text, &value, error))
        return false;
    fill->constant_bits = element_bits(fill->type, value);
    return true;
}

static bool parse_pair(struct text text, const char *form, double pair[2], wt_error *error) {
    const struct text first = text_take_until(&text, ',');
    if (!text.length || text_contains(text, ","))
        return FAIL(error, "write %s with two numbers, using decimal points", form);
    if (!parse_real(first, &pair[0], error) || !parse_real(text, &pair[1], error))
        return false;
    return isfinite(pair[1] - pair[0]) || FAIL(error, "the numbers in %s must be finite", form);
}

static bool parse_iota(struct text text, uint64_t count, struct fill *fill, wt_error *error) {
    double pair[2];
    if (!parse_pair(text, "iota(start,step)", pair, error))
        return false;
    fill->kind = FILL_IOTA;
    fill->base = pair[0];
    fill->scale = pair[1];
    if (!fill->type->fraction_bits && fabs(pair[0]) + fabs(pair[1]) * (double)count >= 0x1p63)
        return FAIL(error, "iota passes 2^63; use a smaller start or step");
    return true;
}

static bool parse_rand(struct text text, struct fill *fill, wt_error *error) {
    double pair[2];
    if (!parse_pair(text, "rand(low,high)", pair, error))
        return false;
    if (pair[0] > pair[1])
        return FAIL(error, "rand(low,high) has its bounds the wrong way round");
    const double span = ldexp(1, (int)(CHAR_BIT * fill->type->size_bytes));
    const double lowest = fill->type->is_signed ? -span / 2 : 0;
    if (!fill->type->fraction_bits && (pair[0] < lowest || pair[1] > lowest + span))
        return FAIL(error, "rand's bounds for %s must be within %.0f and %.0f", fill->type->name,
                    lowest, lowest + span);
    fill->kind = FILL_RAND;
    fill->base = pair[0];
    fill->scale = pair[1] - pair[0];
    return true;
}

static bool parse_count(struct text text, uint64_t *count, wt_error *error) {
    return parse_integer(text_trim(text), element_type_named(text_of("u64"), error), count, error);
}

static bool parse_cycle(struct text text, uint64_t count, struct fill *fill, wt_error *error) {
    uint64_t step = 0;
    if (!parse_count(text, &step, error))
        return false;
    if (strcmp(fill->type->name, "u64") != 0 || !step || step > count)
        return FAIL(error, "cycle(step) needs a u64 buffer and a step from 1 to its count");
    fill->kind = FILL_CYCLE;
    fill->node_count = (count + step - 1) / step;
    fill->node_bytes = step * sizeof(uint64_t);
    return true;
}

// A count of 0 takes the file's.
static bool parse_file(struct text text, uint64_t *count, struct fill *fill, wt_error *error) {
    char *path = text_copy(text);
    if (!path)
        return OUT_OF_MEMORY(error);
    const bool is_open = array_file_open(fill, path, error);
    free(path);
    if (!is_open)
        return false;
    const uint64_t present = fill->byte_count / fill->type->size_bytes;
    if (*count && *count != present)
        return FAIL(error, "the file holds %" PRIu64 " %s elements; write that count, or %s[]",
                    present, fill->type->name, fill->type->name);
    *count = present;
    return true;
}

static bool parse_fill(struct text text, uint64_t *count, struct spec_field *field,
                       wt_error *error) {
    struct fill *fill = &field->fill;
    if (!text_contains(text, "(")) {
        const bool is_parsed = parse_constant(text, fill, error);
        if (!fill->constant_bits)
            fill->kind = FILL_BYTES;
        return is_parsed;
    }
    const struct text name = text_trim(text_take_until(&text, '('));
    if (!text_take_suffix(&text, ")"))
        return FAIL(error, "the fill lacks its closing ')'");
    if (text_is(name, "iota"))
        return parse_iota(text, *count, fill, error);
    if (text_is(name, "rand"))
        return parse_rand(text, fill, error);
    if (text_is(name, "cycle"))
        return parse_cycle(text, *count, fill, error);
    if (text_is(name, "file"))
        return parse_file(text, count, fill, error);
    field->is_lent = text_is(name, "array");
    if (field->is_lent)
        return parse_count(text, &field->array_index, error);
    return FAIL(error,
                "'%.*s' is not a fill; use a number, iota(start,step), rand(low,high), "
                "cycle(step) or file(path)",
                QUOTED(name));
}

// `text` follows the ']'.
static bool parse_contents(struct text text, uint64_t count, struct spec_field *field,
                           wt_error *error) {
    text = text_trim(text);
    if (text.length && !text_take_prefix(&text, "="))
        return FAIL(error, "'%.*s' follows the count; a fill starts with '='", QUOTED(text));
    if (text.length && !parse_fill(text, &count, field, error))
        return false;
    field->buffer_bytes = count * field->fill.type->size_bytes;
    return true;
}

// `text` follows the '['.
static bool parse_buffer(struct text text, struct spec_field *field, wt_error *error) {
    if (!text_contains(text, "]"))
        return FAIL(error, "the count lacks its closing ']'");
    const struct text count_text = text_trim(text_take_until(&text, ']'));
    uint64_t count = 0;
    if (count_text.length && !parse_count(count_text, &count, error))
        return false;
    if (count > MAX_ALLOCATION_BYTES / field->fill.type->size_bytes)
        return FAIL(error, "a buffer holds at most %" PRIu64 " GiB; use fewer elements",
                    MAX_ALLOCATION_BYTES >> 30);
    return parse_contents(text, count, field, error) &&
           (count_text.length || field->fill.mapping ||
            FAIL(error, "the count may be left out only with =file(path)"));
}

static bool parse_object(struct text text, struct spec_field *field, wt_error *error) {
    field->is_buffer = field->is_object = true;
    if (!object_spec_take(&text, &field->texture, &field->fill.type, error))
        return false;
    const struct image *image = &field->texture.image;
    const uint64_t count = image_level(image, image->levels).offset_bytes / channel_bytes(image);
    return parse_contents(text, count, field, error);
}

static bool parse_field(struct parser *parser, struct text text, struct c_layout *layout) {
    wt_error *error = parser->error;
    struct spec *spec = parser->spec;
    if (spec->fields.count == MAX_SPEC_FIELDS)
        return FAIL(error, "a struct holds at most %d fields", MAX_SPEC_FIELDS);
    if (!ARRAY_PUSH(&spec->fields, (struct spec_field){0}))
        return OUT_OF_MEMORY(error);
    struct spec_field *field = &spec->fields.items[spec->fields.count - 1];

    field->fill.stream = parser->stream;
    if (is_object_spec(text)) {
        *layout = (struct c_layout){sizeof(uint64_t), sizeof(uint64_t)};
        parser->stream += SPEC_STREAM_STRIDE;
        return parse_object(text, field, error);
    }
    if (text_starts_with(text, "tensormap")) {
        field->is_buffer = field->is_map = true;
        parser->stream += SPEC_STREAM_STRIDE;
        if (!map_spec_take(&text, &field->map, error))
            return false;
        *layout = field->map.is_in_buffer
                      ? (struct c_layout){sizeof(uint64_t), sizeof(uint64_t)}
                      : (struct c_layout){TENSOR_MAP_BYTES, TENSOR_MAP_ALIGNMENT};
        field->fill.type = field->map.type;
        return parse_contents(text, field->map.element_count, field, error);
    }
    field->is_pinned = text_take_prefix(&text, "pinned:");
    field->is_buffer = text_find(text, "[") < text_find(text, ":");
    if (!field->is_buffer && (field->is_pinned || !text_contains(text, ":")))
        return FAIL(error, "write a scalar as i32:5, a buffer as f32[1024] or pinned:f32[1024], "
                           "and a struct as {f32[16];i32:5}");
    const struct text type = text_take_until(&text, field->is_buffer ? '[' : ':');
    field->fill.type = element_type_named(text_trim(type), error);
    if (!field->fill.type)
        return false;
    const size_t size_bytes =
        field->is_buffer ? parser->pointer_bytes : field->fill.type->size_bytes;
    *layout = (struct c_layout){size_bytes, size_bytes};
    if (!field->is_buffer)
        return parse_constant(text, &field->fill, error);
    parser->stream += SPEC_STREAM_STRIDE;
    return parse_buffer(text, field, error);
}

// Up to the next ';' outside braces and parentheses.
static struct text take_member(struct text *text) {
    size_t length = 0;
    for (long depth = 0; length < text->length && (depth > 0 || text->at[length] != ';');
         length++) {
        const char letter = text->at[length];
        depth += (letter == '{' || letter == '(') - (letter == '}' || letter == ')');
    }
    const struct text member = text_first(*text, length);
    *text = text_trim(text_after(*text, length + 1));
    return text_trim(member);
}

static bool parse_member(struct parser *parser, struct text text, unsigned depth,
                         struct c_layout *layout) {
    if (!text_take_prefix(&text, "{"))
        return parse_field(parser, text, layout);
    if (!text_take_suffix(&text, "}"))
        return FAIL(parser->error, "the struct lacks its closing '}'");
    if (depth == MAX_SPEC_DEPTH)
        return FAIL(parser->error, "structs nest at most %d deep", MAX_SPEC_DEPTH);
    struct spec *spec = parser->spec;
    spec->is_struct = true;
    *layout = (struct c_layout){0, 1};
    for (text = text_trim(text); text.length;) {
        const size_t first = spec->fields.count;
        struct c_layout member = {0};
        if (!parse_member(parser, take_member(&text), depth + 1, &member))
            return false;
        const size_t offset = round_up(layout->size_bytes, member.alignment);
        for (size_t i = first; i < spec->fields.count; i++)
            spec->fields.items[i].offset_bytes += offset;
        layout->size_bytes = offset + member.size_bytes;
        if (member.alignment > layout->alignment)
            layout->alignment = member.alignment;
    }
    // An empty struct, such as a functor, takes one byte in C++.
    layout->size_bytes = layout->size_bytes ? round_up(layout->size_bytes, layout->alignment) : 1;
    return true;
}

bool spec_parse(struct spec *spec, const char *text, uint64_t stream, size_t pointer_bytes,
                wt_error *error) {
    *spec = (struct spec){0};
    struct parser parser = {spec, stream, pointer_bytes, error};
    struct c_layout layout = {0};
    if (!parse_member(&parser, text_trim(text_of(text)), 0, &layout))
        return false;
    spec->size_bytes = layout.size_bytes;
    return true;
}

void spec_free(struct spec *spec) {
    for (size_t i = 0; i < spec->fields.count; i++)
        fill_release(&spec->fields.items[i].fill);
    free(spec->fields.items);
    *spec = (struct spec){0};
}
