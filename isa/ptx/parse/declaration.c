// Registers, parameters and variables, with their types and initial contents.
#include "isa/program/floats.h"
#include "isa/ptx/parse/parser.h"

#define VARIABLE_LIMIT_BYTES (UINT64_C(1) << 39)
enum { ALIGNMENT_LIMIT_BYTES = 1 << 20, RANGE_LIMIT = 1 << 22, DIMENSION_LIMIT = 8 };

static const struct data_type data_types[] = {
    {"pred", TYPE_U32, 1},     {"b8", TYPE_U8, 8},        {"b16", TYPE_U16, 16},
    {"b32", TYPE_U32, 32},     {"b64", TYPE_U64, 64},     {"b128", TYPE_U64, 128},
    {"u8", TYPE_U8, 8},        {"u16", TYPE_U16, 16},     {"u32", TYPE_U32, 32},
    {"u64", TYPE_U64, 64},     {"s8", TYPE_S8, 8},        {"s16", TYPE_S16, 16},
    {"s32", TYPE_S32, 32},     {"s64", TYPE_S64, 64},     {"f16", TYPE_F16, 16},
    {"f16x2", TYPE_F16X2, 32}, {"bf16", TYPE_BF16, 16},   {"bf16x2", TYPE_BF16X2, 32},
    {"f32", TYPE_F32, 32},     {"f64", TYPE_F64, 64},     {"tf32", TYPE_TF32, 32},
    {"u4", TYPE_U4, 4},        {"s4", TYPE_S4, 4},        {"e4m3", TYPE_E4M3, 8},
    {"e5m2", TYPE_E5M2, 8},    {"e4m3x2", TYPE_E4M3, 16}, {"e5m2x2", TYPE_E5M2, 16},
};

static const char *const storage_names[] = {
    [SYMBOL_REGISTER] = ".reg",  [SYMBOL_PARAMETER] = ".param", [SYMBOL_LOCAL] = ".local",
    [SYMBOL_SHARED] = ".shared", [SYMBOL_CONSTANT] = ".const",  [SYMBOL_GLOBAL] = ".global",
};

const struct data_type *data_type_named(struct text name) {
    for (size_t i = 0; name.length > 0 && i < COUNT_OF(data_types); i++)
        if (name.at[0] == data_types[i].name[0] && text_is(name, data_types[i].name))
            return &data_types[i];
    return NULL;
}

uint64_t number_as(struct number number, const struct data_type *type) {
    const bool wants_double = type->bits == 64;
    double real = double_of(number.bits);
    if (number.kind == NUMBER_INTEGER && (type->type == TYPE_F32 || type->type == TYPE_F64))
        real = (double)(int64_t)number.bits;
    else if (number.kind == NUMBER_SINGLE && wants_double)
        real = float_of((uint32_t)number.bits);
    else if (number.kind != NUMBER_DOUBLE || wants_double)
        return number.bits;
    return wants_double ? double_bits(real) : float_bits((float)real);
}

static int storage_at(const struct parser *parser) {
    for (size_t i = 0; i < COUNT_OF(storage_names); i++)
        if (lexer_at(&parser->lexer, storage_names[i]))
            return (int)i;
    return -1;
}

bool at_declaration(const struct parser *parser) {
    return storage_at(parser) >= 0;
}

// What follows .ptr describes the memory pointed to, not the parameter.
static void parse_pointer_attributes(struct parser *parser, struct ptx_symbol *symbol) {
    symbol->points_to_constants = storage_at(parser) == SYMBOL_CONSTANT;
    if (at_declaration(parser))
        lexer_advance(&parser->lexer);
    if (lexer_accept(&parser->lexer, ".align"))
        lexer_count(&parser->lexer, ALIGNMENT_LIMIT_BYTES);
}

// Neither .managed nor .unified matters to one device.
void skip_attributes(struct lexer *lexer) {
    if (!lexer_accept(lexer, ".attribute"))
        return;
    lexer_expect(lexer, "(");
    do {
        if (lexer_accept(lexer, ".managed"))
            continue;
        lexer_expect(lexer, ".unified");
        lexer_expect(lexer, "(");
        lexer_literal(lexer);
        lexer_expect(lexer, ",");
        lexer_literal(lexer);
        lexer_expect(lexer, ")");
    } while (lexer_accept(lexer, ","));
    lexer_expect(lexer, ")");
}

// Everything before the name.
static struct ptx_symbol parse_storage_and_type(struct parser *parser) {
    struct lexer *lexer = &parser->lexer;
    if (!at_declaration(parser))
        lexer_unexpected(lexer, ".param or .reg");
    struct ptx_symbol symbol = {.kind = (enum symbol_kind)storage_at(parser), .vector = 1};
    bool is_opaque = false;
    for (lexer_advance(lexer); lexer->kind == LEXEME_DIRECTIVE;) {
        const struct data_type *type = data_type_named(text_after(lexer->token, 1));
        if (type && (type->bits >= 8 || (type->bits == 1 && symbol.kind == SYMBOL_REGISTER))) {
            symbol.type = type;
            lexer_advance(lexer);
        } else if (lexer_accept(lexer, ".align")) {
            symbol.alignment_bytes = (uint32_t)lexer_count(lexer, ALIGNMENT_LIMIT_BYTES);
        } else if (lexer_at(lexer, ".v2") || lexer_at(lexer, ".v4")) {
            symbol.vector = (uint32_t)(lexer->token.at[2] - '0');
            lexer_advance(lexer);
        } else if (lexer_accept(lexer, ".ptr")) {
            parse_pointer_attributes(parser, &symbol);
        } else if (lexer_at(lexer, ".attribute")) {
            skip_attributes(lexer);
        } else if (lexer_accept(lexer, ".texref") || lexer_accept(lexer, ".samplerref") ||
                   lexer_accept(lexer, ".surfref")) {
            is_opaque = true;
        } else {
            lexer_unexpected(lexer, "a type");
        }
    }
    if (is_opaque && symbol.kind == SYMBOL_PARAMETER) // a handle
        symbol.type = data_type_named(text_of("b64"));
    if (!symbol.type && !(is_opaque && symbol.kind == SYMBOL_GLOBAL))
        lexer_unexpected(lexer, "a type");
    if (symbol.alignment_bytes & (symbol.alignment_bytes - 1))
        give_up(parser->workspace, "an alignment must be a power of two");
    symbol.size_bytes = symbol.type ? (symbol.type->bits + 7U) / 8 * symbol.vector : 1;
    if (symbol.alignment_bytes < symbol.size_bytes)
        symbol.alignment_bytes = (uint32_t)symbol.size_bytes;
    return symbol;
}

// The bytes that one item spans inside each level of an initialiser's braces.
struct strides {
    uint64_t bytes[DIMENSION_LIMIT + 1];
    unsigned count;
};

// The name with its range or its dimensions. An open first dimension leaves the size 0.
static struct ptx_symbol *parse_declarator(struct parser *parser, struct ptx_symbol symbol,
                                           struct strides *strides) {
    struct lexer *lexer = &parser->lexer;
    symbol.name = lexer_take(lexer, LEXEME_WORD, "a name");
    if (lexer_accept(lexer, "<")) {
        if (symbol.kind != SYMBOL_REGISTER)
            give_up(parser->workspace, "'%.*s<...>': ranges of names are supported only for .reg",
                    TEXT_ARGS(symbol.name));
        const uint32_t range = (uint32_t)lexer_count(lexer, RANGE_LIMIT);
        symbol.range = range ? range : 1;
        lexer_expect(lexer, ">");
    }
    const uint64_t element_bytes = symbol.size_bytes;
    for (strides->count = 0; lexer_accept(lexer, "["); lexer_expect(lexer, "]")) {
        const uint64_t extent = lexer_at(lexer, "]") ? 0 : lexer_expression(lexer).bits;
        if (strides->count == DIMENSION_LIMIT || symbol.kind == SYMBOL_REGISTER)
            give_up(parser->workspace, "'%.*s' has too many dimensions", TEXT_ARGS(symbol.name));
        const uint64_t largest = strides->count ? strides->bytes[0] : element_bytes;
        if (extent > VARIABLE_LIMIT_BYTES / (1 + (largest | symbol.size_bytes)))
            give_up(parser->workspace, "'%.*s' is larger than any GPU's memory",
                    TEXT_ARGS(symbol.name));
        symbol.size_bytes *= extent;
        for (unsigned i = 0; i < strides->count; i++)
            strides->bytes[i] *= extent;
        strides->bytes[strides->count++] = element_bytes;
    }
    return scope_declare(parser, symbol);
}

static void put_bytes(struct parser *parser, struct ptx_symbol *symbol, uint64_t offset_bytes,
                      uint64_t bits) {
    const size_t size_bytes = symbol->type->bits / 8U;
    if (symbol->size_bytes && offset_bytes + size_bytes > symbol->size_bytes)
        give_up(parser->workspace, "'%.*s' has more initial values than elements",
                TEXT_ARGS(symbol->name));
    make_room(parser->workspace, (void *)&symbol->initial.items, &symbol->initial.capacity,
              offset_bytes + size_bytes, 1);
    for (size_t i = 0; i < size_bytes && i < sizeof bits; i++)
        symbol->initial.items[offset_bytes + i] = (uint8_t)(bits >> 8 * i);
    symbol->initial.count = offset_bytes + size_bytes;
}

static struct initial_address parse_initial_address(struct parser *parser, uint64_t offset_bytes) {
    struct lexer *lexer = &parser->lexer;
    struct initial_address address = {offset_bytes, .is_generic = lexer_accept(lexer, "generic")};
    if (address.is_generic)
        lexer_expect(lexer, "(");
    const struct text name = lexer_take(lexer, LEXEME_WORD, "a name");
    struct ptx_symbol *symbol = table_find(&parser->names, name);
    if (!symbol || symbol->kind < SYMBOL_CONSTANT || symbol->kind > SYMBOL_FUNCTION)
        give_up(parser->workspace, "'%.*s' is not a declared variable or function",
                TEXT_ARGS(name));
    symbol->is_addressed = true;
    address.symbol = symbol;
    if (address.is_generic)
        lexer_expect(lexer, ")");
    if (lexer_at(lexer, "+") || lexer_at(lexer, "-"))
        address.addend = (int64_t)lexer_expression(lexer).bits;
    return address;
}

// A number, an address, or one byte of an address: 0xFF00(table). The low byte stands for all.
static void parse_initial_value(struct parser *parser, struct ptx_symbol *symbol,
                                uint64_t offset_bytes) {
    struct lexer *lexer = &parser->lexer;
    uint64_t bits = 0;
    if (lexer->kind == LEXEME_WORD && !lexer_at(lexer, "WARP_SZ")) {
        PUSH(parser->workspace, &symbol->addresses, parse_initial_address(parser, offset_bytes));
    } else {
        bits = number_as(lexer_expression(lexer), symbol->type);
        if (lexer_accept(lexer, "(")) {
            const struct initial_address address = parse_initial_address(parser, offset_bytes);
            if (bits == UINT8_MAX)
                PUSH(parser->workspace, &symbol->addresses, address);
            lexer_expect(lexer, ")");
            bits = 0;
        }
    }
    put_bytes(parser, symbol, offset_bytes, bits);
}

static void parse_initialiser(struct parser *parser, struct ptx_symbol *symbol,
                              const struct strides *strides, unsigned level,
                              uint64_t offset_bytes) {
    struct lexer *lexer = &parser->lexer;
    if (level > strides->count || !lexer_accept(lexer, "{")) {
        parse_initial_value(parser, symbol, offset_bytes);
        return;
    }
    while (!lexer_accept(lexer, "}")) {
        const bool is_nested = lexer_at(lexer, "{") && level < strides->count;
        parse_initialiser(parser, symbol, strides, level + 1, offset_bytes);
        offset_bytes += is_nested ? strides->bytes[level] : symbol->type->bits / 8U;
        if (!lexer_at(lexer, "}"))
            lexer_expect(lexer, ",");
    }
}

void parse_declaration(struct parser *parser, bool is_external) {
    struct lexer *lexer = &parser->lexer;
    struct ptx_symbol common = parse_storage_and_type(parser);
    common.is_external = is_external;
    do {
        struct strides strides;
        struct ptx_symbol *symbol = parse_declarator(parser, common, &strides);
        if (symbol->kind == SYMBOL_PARAMETER && parser->function->is_kernel &&
            parser->module->isa_version < ISA_EXPLICIT)
            PUSH(parser->workspace, &parser->function->parameters, symbol);
        if (!lexer_accept(lexer, "="))
            continue;
        if (symbol->kind < SYMBOL_CONSTANT)
            give_up(parser->workspace, "only .global and .const variables take initial values");
        if (symbol->type)
            parse_initialiser(parser, symbol, &strides, 0, 0);
        while (!symbol->type && lexer->kind != LEXEME_END && !lexer_at(lexer, ";"))
            lexer_advance(lexer);
        if (symbol->size_bytes == 0)
            symbol->size_bytes = symbol->initial.count;
    } while (lexer_accept(lexer, ","));
    lexer_expect(lexer, ";");
}

void parse_parameters(struct parser *parser, symbol_list *parameters) {
    struct lexer *lexer = &parser->lexer;
    if (!lexer_accept(lexer, "(") || lexer_accept(lexer, ")"))
        return;
    do {
        struct strides strides;
        const struct ptx_symbol common = parse_storage_and_type(parser);
        if (common.kind > SYMBOL_PARAMETER)
            give_up(parser->workspace, "a parameter must be .param or .reg");
        PUSH(parser->workspace, parameters, parse_declarator(parser, common, &strides));
    } while (lexer_accept(lexer, ","));
    lexer_expect(lexer, ")");
}
