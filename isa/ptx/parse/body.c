// A function's body: labels, instructions with their operands, and the directives between them.
#include "isa/base/source_path.h"
#include "isa/ptx/parse/parser.h"

static struct ptx_operand parse_operand(struct parser *parser, unsigned depth);

// Moves the operands from `first` on off the stack to where they will stay.
static struct ptx_operand finish_list(struct parser *parser, enum ptx_operand_kind kind,
                                      size_t first) {
    struct ptx_operand list = {.kind = (uint8_t)kind, .count = parser->operand_stack.count - first};
    list.items = NEW(parser->workspace, struct ptx_operand, list.count);
    for (size_t i = 0; i < list.count; i++) {
        struct ptx_operand *item = &list.items[i];
        *item = parser->operand_stack.items[first + i];
        if (item->name.length > 0)
            scope_resolve(parser, item);
    }
    parser->operand_stack.count = first;
    return list;
}

static void push_operand(struct parser *parser, struct ptx_operand operand) {
    PUSH(parser->workspace, &parser->operand_stack, operand);
}

static struct ptx_operand parse_list(struct parser *parser, enum ptx_operand_kind kind,
                                     const char *closer, unsigned depth) {
    const size_t first = parser->operand_stack.count;
    if (depth > NESTING_LIMIT)
        give_up(parser->workspace, "operands nest more than %d deep", NESTING_LIMIT);
    if (!lexer_at(&parser->lexer, closer))
        do
            push_operand(parser, parse_operand(parser, depth + 1));
        while (lexer_accept(&parser->lexer, ","));
    if (!lexer_at(&parser->lexer, closer))
        lexer_expect(&parser->lexer, closer);
    return finish_list(parser, kind, first);
}

static struct ptx_operand parse_enclosed(struct parser *parser, enum ptx_operand_kind kind,
                                         const char *closer, unsigned depth) {
    const struct ptx_operand list = parse_list(parser, kind, closer, depth);
    lexer_advance(&parser->lexer);
    return list;
}

// array[3] is the address of that element.
static void parse_index(struct parser *parser, struct ptx_operand *operand) {
    struct ptx_symbol *array = table_find(&parser->names, operand->name);
    if (!array || !array->type || array->kind == SYMBOL_REGISTER)
        give_up(parser->workspace, "'%.*s' is not a declared array", TEXT_ARGS(operand->name));
    array->is_addressed = true;
    operand->kind = PTX_ADDRESS;
    operand->number.bits =
        lexer_expression(&parser->lexer).bits * array->vector * (array->type->bits / 8U);
    lexer_expect(&parser->lexer, "]");
}

static bool is_name(struct lexer lexer) {
    return lexer.kind == LEXEME_WORD && !lexer_at(&lexer, "WARP_SZ");
}

static bool at_negation(const struct lexer *lexer) {
    return lexer_at(lexer, "!") || lexer_at(lexer, "-");
}

static struct ptx_operand parse_name(struct parser *parser) {
    struct lexer *lexer = &parser->lexer;
    struct ptx_operand operand = {.kind = PTX_NAME, .is_negated = at_negation(lexer)};
    if (operand.is_negated)
        lexer_advance(lexer);
    if (lexer_accept(lexer, "_"))
        return (struct ptx_operand){.kind = PTX_SINK};
    operand.name = lexer_take(lexer, LEXEME_WORD, "an operand");
    if (lexer_at(lexer, "+") || lexer_at(lexer, "-"))
        operand.number = lexer_expression(lexer);
    else if (lexer_accept(lexer, "["))
        parse_index(parser, &operand);
    return operand;
}

static struct ptx_operand parse_primary(struct parser *parser, unsigned depth) {
    struct lexer *lexer = &parser->lexer;
    if (lexer_accept(lexer, "{"))
        return parse_enclosed(parser, PTX_VECTOR, "}", depth);
    if (lexer_accept(lexer, "[")) {
        // Textures and tensor copies put several operands in the brackets.
        const struct ptx_operand list = parse_enclosed(parser, PTX_LIST, "]", depth);
        if (list.count != 1 || list.items[0].kind > PTX_NUMBER)
            return list;
        struct ptx_operand address = list.items[0];
        address.kind = PTX_ADDRESS;
        return address;
    }
    if (is_name(at_negation(lexer) ? lexer_ahead(lexer) : *lexer))
        return parse_name(parser);
    return (struct ptx_operand){.kind = PTX_NUMBER, .number = lexer_expression(lexer)};
}

static struct ptx_operand parse_operand(struct parser *parser, unsigned depth) {
    const struct ptx_operand operand = parse_primary(parser, depth);
    if (!lexer_accept(&parser->lexer, "|"))
        return operand;
    const size_t first = parser->operand_stack.count;
    push_operand(parser, operand);
    push_operand(parser, parse_name(parser));
    return finish_list(parser, PTX_PAIR, first);
}

// Only here does a parenthesis open a list rather than an expression.
static struct ptx_operand parse_call_operands(struct parser *parser) {
    const size_t first = parser->operand_stack.count;
    do
        push_operand(parser, lexer_accept(&parser->lexer, "(")
                                 ? parse_enclosed(parser, PTX_LIST, ")", 1)
                                 : parse_name(parser));
    while (lexer_accept(&parser->lexer, ","));
    return finish_list(parser, PTX_LIST, first);
}

static struct ptx_statement statement_here(const struct parser *parser) {
    return (struct ptx_statement){.line = parser->workspace->line,
                                  .text = parser->lexer.token,
                                  .source_file = parser->source_file,
                                  .source_line = parser->source_line};
}

static void parse_label(struct parser *parser, struct ptx_statement statement) {
    struct lexer *lexer = &parser->lexer;
    struct ptx_symbol *label =
        scope_declare(parser, (struct ptx_symbol){.name = statement.opcode, .kind = SYMBOL_LABEL});
    if (lexer_accept(lexer, ".branchtargets")) {
        struct ptx_operand *targets = NEW(parser->workspace, struct ptx_operand, 1);
        *targets = parse_enclosed(parser, PTX_LIST, ";", 0);
        label->targets = targets;
    } else if (lexer_at(lexer, ".callprototype") || lexer_at(lexer, ".calltargets")) {
        while (lexer->kind != LEXEME_END && !lexer_accept(lexer, ";"))
            lexer_advance(lexer);
    } else {
        statement.label = label;
        PUSH(parser->workspace, &parser->function->statements, statement);
    }
}

// Before version 2.3 a file does not state the size of its addresses, so its code must show it.
static bool shows_short_address(const struct ptx_statement *statement) {
    static const char *const near_spaces[] = {".shared", ".local", ".const", ".param"};
    if (text_starts_with(statement->opcode, "cvta"))
        return text_ends_with(statement->opcode, ".u32");
    for (size_t i = 0; i < COUNT_OF(near_spaces); i++)
        if (text_contains(statement->opcode, near_spaces[i]))
            return false;
    for (size_t i = 0; i < statement->operand_count; i++) {
        const struct ptx_symbol *base = statement->operands[i].symbol;
        if (statement->operands[i].kind == PTX_ADDRESS && base && base->kind == SYMBOL_REGISTER)
            return base->type->bits == 32;
    }
    return false;
}

static void parse_statement(struct parser *parser) {
    struct lexer *lexer = &parser->lexer;
    struct ptx_statement statement = statement_here(parser);
    if (lexer_accept(lexer, "@")) {
        const size_t first = parser->operand_stack.count;
        push_operand(parser, parse_name(parser));
        statement.guard = finish_list(parser, PTX_LIST, first).items;
    }
    statement.opcode = lexer_take(lexer, LEXEME_WORD, "an instruction");
    parser->module->uses_ranks |= text_starts_with(statement.opcode, "mapa.") ||
                                  text_starts_with(statement.opcode, "getctarank.");
    if (!statement.guard && lexer_accept(lexer, ":")) {
        parse_label(parser, statement);
        return;
    }
    const bool is_call = text_starts_with(statement.opcode, "call");
    const struct ptx_operand list =
        is_call ? parse_call_operands(parser) : parse_list(parser, PTX_LIST, ";", 0);
    statement.operands = list.items;
    statement.operand_count = list.count;
    statement.text.length = (size_t)(lexer->token.at - statement.text.at);
    lexer_expect(lexer, ";");
    if (parser->module->address_bits == 0 && shows_short_address(&statement))
        parser->module->address_bits = 32;
    for (size_t i = 0; !is_call && i < list.count; i++)
        if (list.items[i].kind == PTX_NAME && list.items[i].symbol)
            list.items[i].symbol->is_addressed = true;
    PUSH(parser->workspace, &parser->function->statements, statement);
}

bool parse_pragma(struct parser *parser) {
    bool forbids_unrolling = false;
    do
        forbids_unrolling |=
            text_is(lexer_take(&parser->lexer, LEXEME_STRING, "a string"), "nounroll");
    while (lexer_accept(&parser->lexer, ","));
    lexer_expect(&parser->lexer, ";");
    return forbids_unrolling;
}

// Directives without a semicolon end with their line, or with the last operand that they need.
static void skip_optional_operands(struct parser *parser, uint32_t line) {
    if (parser->workspace->line == line && lexer_at(&parser->lexer, ","))
        lexer_skip_line(&parser->lexer);
}

void parse_source_file(struct parser *parser) {
    const uint32_t line = parser->workspace->line;
    lexer_advance(&parser->lexer);
    struct source_file *file = NEW(parser->workspace, struct source_file, 1);
    file->number = (uint32_t)lexer_count(&parser->lexer, UINT32_MAX);
    struct text name = lexer_take(&parser->lexer, LEXEME_STRING, "a file name");
    if (parser->lexer.kind == LEXEME_STRING) // clang may give the folder first
        name = lexer_take(&parser->lexer, LEXEME_STRING, "a file name");
    file->name = source_path_decode(workspace_text(parser->workspace, name));
    const struct text key = {(const char *)&file->number, sizeof file->number};
    *table_place(parser->workspace, &parser->module->source_files, key) = file;
    skip_optional_operands(parser, line);
}

static void parse_location(struct parser *parser) {
    const uint32_t line = parser->workspace->line;
    lexer_advance(&parser->lexer);
    parser->source_file = (uint32_t)lexer_count(&parser->lexer, UINT32_MAX);
    parser->source_line = (uint32_t)lexer_count(&parser->lexer, UINT32_MAX);
    if (parser->lexer.kind == LEXEME_NUMBER)
        lexer_advance(&parser->lexer);
    skip_optional_operands(parser, line);
}

void parse_block(struct parser *parser) {
    struct lexer *lexer = &parser->lexer;
    lexer_expect(lexer, "{");
    const struct scope scope = scope_open(parser);
    while (!lexer_accept(lexer, "}")) {
        struct ptx_statement pragma = statement_here(parser);
        if (lexer->kind == LEXEME_WORD || lexer_at(lexer, "@")) {
            parse_statement(parser);
        } else if (lexer_at(lexer, "{")) {
            parse_block(parser);
        } else if (lexer_at(lexer, ".loc")) {
            parse_location(parser);
        } else if (lexer_at(lexer, ".file")) {
            parse_source_file(parser);
        } else if (lexer_accept(lexer, ".pragma")) {
            pragma.opcode = pragma.text;
            if (parse_pragma(parser))
                PUSH(parser->workspace, &parser->function->statements, pragma);
        } else if (lexer_accept(lexer, ".extern")) {
            parse_declaration(parser, true);
        } else if (at_declaration(parser)) {
            parse_declaration(parser, false);
        } else if (!lexer_accept(lexer, ";")) {
            lexer_unexpected(lexer, "an instruction, a declaration or '}'");
        }
    }
    scope_close(parser, scope);
}
