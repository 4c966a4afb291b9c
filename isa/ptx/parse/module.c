// The top level of a PTX file: its header, variables, functions and debug sections.
#include "isa/base/demangle.h"
#include "isa/ptx/parse/parser.h"

#include <stdlib.h>

enum { TUNING_LIMIT = 1 << 20, SM_VERSION_LIMIT = 1000 };

static void parse_extents(struct lexer *lexer, uint32_t extents[3]) {
    extents[1] = extents[2] = 1;
    unsigned axis = 0;
    do
        extents[axis++] = (uint32_t)lexer_count(lexer, TUNING_LIMIT);
    while (axis < 3 && lexer_accept(lexer, ","));
}

// Before CUDA 4.1, nvcc ended a prototype without a semicolon.
static bool at_module_directive(const struct parser *parser) {
    static const char *const names[] = {".visible", ".extern", ".weak", ".func",
                                        ".entry",   ".file",   ".tex"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (lexer_at(&parser->lexer, names[i]))
            return true;
    return at_declaration(parser);
}

static void parse_tuning(struct parser *parser, struct ptx_function *function) {
    struct lexer *lexer = &parser->lexer;
    uint32_t ignored[3];
    while (lexer->kind == LEXEME_DIRECTIVE) {
        if (lexer_accept(lexer, ".maxntid")) {
            parse_extents(lexer, function->max_block);
        } else if (lexer_accept(lexer, ".reqntid")) {
            parse_extents(lexer, function->required_block);
        } else if (lexer_accept(lexer, ".minnctapersm") || lexer_accept(lexer, ".maxnctapersm")) {
            function->min_blocks_per_sm = (uint32_t)lexer_count(lexer, TUNING_LIMIT);
        } else if (lexer_accept(lexer, ".maxnreg")) {
            function->max_registers = (uint32_t)lexer_count(lexer, TUNING_LIMIT);
        } else if (lexer_accept(lexer, ".reqnctapercluster")) {
            parse_extents(lexer, function->required_cluster);
        } else if (lexer_accept(lexer, ".explicitcluster")) {
            function->needs_cluster = true;
        } else if (lexer_accept(lexer, ".blocksareclusters")) {
            function->counts_clusters = true;
        } else if (lexer_accept(lexer, ".maxclusterrank") || lexer_accept(lexer, ".abi_preserve") ||
                   lexer_accept(lexer, ".abi_preserve_control")) {
            parse_extents(lexer, ignored);
        } else if (lexer_accept(lexer, ".pragma")) {
            function->forbids_unrolling |= parse_pragma(parser);
        } else if (!lexer_accept(lexer, ".noreturn")) {
            if (!function->is_kernel && at_module_directive(parser))
                return;
            lexer_unexpected(lexer, "a function's body");
        }
    }
}

// The name belongs to the module, but comes between results and parameters, which do not.
static struct ptx_symbol *declare_function(struct parser *parser, struct text name) {
    parser->depth--;
    const size_t in_scope = parser->in_scope.count;
    struct ptx_symbol *symbol =
        scope_declare(parser, (struct ptx_symbol){.name = name, .kind = SYMBOL_FUNCTION});
    parser->in_scope.count = in_scope;
    parser->depth++;
    return symbol;
}

static void parse_function(struct parser *parser, bool is_kernel) {
    struct ptx_function *function = NEW(parser->workspace, struct ptx_function, 1);
    function->is_kernel = is_kernel;
    function->line = parser->workspace->line;
    parser->function = function;
    parser->source_file = parser->source_line = 0;
    const struct scope scope = scope_open(parser);
    skip_attributes(&parser->lexer);
    if (!is_kernel)
        parse_parameters(parser, &function->results);
    const struct text name = lexer_take(&parser->lexer, LEXEME_WORD, "a function's name");
    function->name = workspace_text(parser->workspace, name);
    struct ptx_symbol *symbol = declare_function(parser, name);
    parse_parameters(parser, &function->parameters);
    parse_tuning(parser, function);
    function->has_body = !at_module_directive(parser) && !lexer_accept(&parser->lexer, ";");
    const bool is_defined = symbol->function && symbol->function->has_body;
    if (is_defined && function->has_body)
        give_up(parser->workspace, "'%s' is already defined on line %u",
                shown_name(function->name).chars, symbol->function->line);
    if (!is_defined)
        symbol->function = function;
    if (function->has_body)
        parse_block(parser);
    if (function->has_body && is_kernel)
        PUSH(parser->workspace, &parser->module->kernels, function);
    scope_close(parser, scope);
    parser->function = NULL;
}

static void parse_target(struct parser *parser) {
    do {
        struct text word = lexer_take(&parser->lexer, LEXEME_WORD, "a target such as sm_70");
        uint64_t version = 0;
        parser->module->is_debug_build |= text_is(word, "debug");
        if (!text_take_prefix(&word, "sm_") && !text_take_prefix(&word, "compute_"))
            continue;
        if (!text_take_suffix(&word, "a"))
            text_take_suffix(&word, "f");
        if (!text_to_u64_base(word, 10, &version) || version > SM_VERSION_LIMIT)
            give_up(parser->workspace, "expected a target such as sm_70");
        parser->module->sm_version = (unsigned)version;
    } while (lexer_accept(&parser->lexer, ","));
}

static void parse_alias(struct parser *parser) {
    struct ptx_symbol *symbols[2];
    for (size_t i = 0; i < COUNT_OF(symbols); i++) {
        symbols[i] = table_find(&parser->names, parser->lexer.token);
        if (!symbols[i] || symbols[i]->kind != SYMBOL_FUNCTION)
            lexer_unexpected(&parser->lexer, "a declared function");
        lexer_advance(&parser->lexer);
        lexer_expect(&parser->lexer, i == 0 ? "," : ";");
    }
    symbols[0]->function = symbols[1]->function;
}

static void skip_section(struct lexer *lexer) {
    while (lexer->kind != LEXEME_END && !lexer_at(lexer, "}"))
        lexer_advance(lexer);
    lexer_expect(lexer, "}");
}

static void parse_old_texture(struct parser *parser) {
    lexer_take(&parser->lexer, LEXEME_DIRECTIVE, "a type");
    do
        scope_declare(parser, (struct ptx_symbol){lexer_take(&parser->lexer, LEXEME_WORD, "a name"),
                                                  SYMBOL_GLOBAL, .vector = 1, .alignment_bytes = 1,
                                                  .size_bytes = 1});
    while (lexer_accept(&parser->lexer, ","));
    lexer_expect(&parser->lexer, ";");
}

static void parse_version(struct parser *parser) {
    struct text minor = lexer_take(&parser->lexer, LEXEME_NUMBER, "a version");
    uint64_t parts[2] = {0};
    if (!text_to_u64_base(text_take_until(&minor, '.'), 10, &parts[0]) ||
        !text_to_u64_base(minor, 10, &parts[1]) || (parts[0] | parts[1]) > UINT8_MAX)
        give_up(parser->workspace, "expected a version such as 8.0");
    parser->module->isa_version = (unsigned)(parts[0] * 10 + parts[1]);
}

static void parse_definition(struct parser *parser) {
    struct lexer *lexer = &parser->lexer;
    const bool is_external = lexer_accept(lexer, ".extern");
    if (!is_external && !lexer_accept(lexer, ".visible") && !lexer_accept(lexer, ".weak"))
        lexer_accept(lexer, ".common");
    if (lexer_accept(lexer, ".entry"))
        parse_function(parser, true);
    else if (lexer_accept(lexer, ".func"))
        parse_function(parser, false);
    else if (lexer_accept(lexer, ".tex"))
        parse_old_texture(parser);
    else if (at_declaration(parser))
        parse_declaration(parser, is_external);
    else if (lexer_at(lexer, "#"))
        give_up(parser->workspace, "preprocessor directives are unsupported; run cpp first");
    else
        lexer_unexpected(lexer, "a kernel, a function or a variable");
}

static void parse_top_level(struct parser *parser) {
    struct lexer *lexer = &parser->lexer;
    if (lexer_accept(lexer, ".version")) {
        parse_version(parser);
    } else if (lexer_accept(lexer, ".target")) {
        parse_target(parser);
    } else if (lexer_accept(lexer, ".address_size")) {
        if (!lexer_at(lexer, "32") && !lexer_at(lexer, "64"))
            lexer_unexpected(lexer, "32 or 64");
        parser->module->address_bits = (unsigned)lexer_count(lexer, 64);
    } else if (lexer_at(lexer, ".file")) {
        parse_source_file(parser);
    } else if (lexer_accept(lexer, ".section")) {
        skip_section(lexer);
    } else if (lexer_accept(lexer, ".pragma")) {
        parser->module->forbids_unrolling |= parse_pragma(parser);
    } else if (lexer_accept(lexer, ".alias")) {
        parse_alias(parser);
    } else if (!lexer_accept(lexer, ";")) {
        parse_definition(parser);
    }
}

static void parse_file(void *context) {
    struct parser *parser = context;
    struct workspace *workspace = parser->workspace;
    workspace->file_name = workspace_text(workspace, text_of(workspace->file_name));
    parser->lexer.rest.at = workspace_text(workspace, parser->lexer.rest);
    for (lexer_advance(&parser->lexer); parser->lexer.kind != LEXEME_END;)
        parse_top_level(parser);
    const bool has_version = parser->module->isa_version > 0;
    const bool has_target = parser->module->sm_version > 0;
    workspace->line = 1;
    if (!has_version || !has_target)
        give_up(workspace,
                "this PTX lacks its %s; a whole file starts with lines such as '.version 7.0', "
                "'.target sm_52' and '.address_size 64'",
                has_version  ? ".target line"
                : has_target ? ".version line"
                             : ".version and .target lines");
}

struct ptx_module *ptx_parse(const char *text, size_t size, const char *file_name,
                             wt_error *error) {
    struct ptx_module *module = calloc(1, sizeof *module);
    if (!module) {
        (void)OUT_OF_MEMORY(error);
        return NULL;
    }
    struct workspace *workspace = &module->workspace;
    workspace->file_name = file_name;
    workspace->line = 1;
    workspace->error = error;
    struct parser parser = {{workspace, .rest = {text, size}}, workspace, .module = module};
    if (workspace_run(workspace, parse_file, &parser))
        return module;
    ptx_free(module);
    return NULL;
}

void ptx_free(struct ptx_module *module) {
    if (module)
        arena_free(&module->workspace.arena);
    free(module);
}

unsigned ptx_sm_version(const struct ptx_module *module) {
    return module->sm_version;
}

size_t ptx_kernel_count(const struct ptx_module *module) {
    return module->kernels.count;
}

const char *ptx_kernel_name(const struct ptx_module *module, size_t kernel) {
    return module->kernels.items[kernel]->name;
}
