#include "isa/ptx/parse/lexer.h"

#include "isa/program/floats.h"

#include <inttypes.h>
#include <string.h>

enum { QUOTED_TOKEN_BYTES = 60 };

static char peek(const struct lexer *lexer, size_t ahead) {
    return (char)(ahead < lexer->rest.length ? lexer->rest.at[ahead] : '\0');
}

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_name_character(char c) {
    return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$';
}

static void skip(struct lexer *lexer, size_t count) {
    for (size_t i = 0; i < count; i++)
        lexer->workspace->line += peek(lexer, i) == '\n';
    lexer->rest = text_after(lexer->rest, count);
}

static void skip_to_line_end(struct lexer *lexer) {
    skip(lexer, text_find(lexer->rest, "\n"));
}

// Line markers left by a preprocessor, and old compilers' debug lines, are as good as comments.
static void skip_blanks(struct lexer *lexer) {
    static const char *const line_comments[] = {"//", "# ", "#line", "@@DWARF"};
    for (size_t before = SIZE_MAX; lexer->rest.length < before;) {
        before = lexer->rest.length;
        while (peek(lexer, 0) && strchr(" \t\n\r\f\v", peek(lexer, 0)))
            skip(lexer, 1);
        for (size_t i = 0; i < COUNT_OF(line_comments); i++)
            if (peek(lexer, 0) == line_comments[i][0] &&
                text_starts_with(lexer->rest, line_comments[i]))
                skip_to_line_end(lexer);
        if (peek(lexer, 0) == '/' && peek(lexer, 1) == '*') {
            const size_t end = 2 + text_find(text_after(lexer->rest, 2), "*/");
            if (end == lexer->rest.length)
                give_up(lexer->workspace, "this comment is never closed");
            skip(lexer, end + 2);
        }
    }
}

static size_t name_length(const struct lexer *lexer, bool takes_dots) {
    size_t length = 1;
    for (;;) {
        const char c = peek(lexer, length);
        if (c == ':' && peek(lexer, length + 1) == ':')
            length += 2;
        else if (is_name_character(c) || (c == '.' && takes_dots))
            length++;
        else
            return length;
    }
}

static size_t number_length(const struct lexer *lexer) {
    size_t length = name_length(lexer, true);
    const bool has_radix =
        peek(lexer, 0) == '0' && peek(lexer, 1) && strchr("xXfFdD", peek(lexer, 1));
    const char sign = peek(lexer, length);
    if (!has_radix && (peek(lexer, length - 1) | ' ') == 'e' && (sign == '+' || sign == '-'))
        for (length++; is_digit(peek(lexer, length));)
            length++;
    return length;
}

static size_t string_length(struct lexer *lexer) {
    size_t length = 1;
    for (; peek(lexer, length) != '"'; length++)
        if (peek(lexer, length) == '\n' || length >= lexer->rest.length)
            give_up(lexer->workspace, "this string is never closed");
    return length + 1;
}

void lexer_advance(struct lexer *lexer) {
    skip_blanks(lexer);
    const char first = peek(lexer, 0);
    size_t length = 1;
    if (lexer->rest.length == 0) {
        lexer->kind = LEXEME_END;
    } else if (is_digit(first) || (first == '.' && is_digit(peek(lexer, 1)))) {
        lexer->kind = LEXEME_NUMBER;
        length = number_length(lexer);
    } else if (first == '.') {
        lexer->kind = LEXEME_DIRECTIVE;
        length = name_length(lexer, false);
    } else if (is_name_character(first) || (first == '%' && is_name_character(peek(lexer, 1)))) {
        lexer->kind = LEXEME_WORD;
        length = name_length(lexer, true);
    } else if (first == '"') {
        lexer->kind = LEXEME_STRING;
        length = string_length(lexer);
    } else {
        lexer->kind = LEXEME_MARK;
        length += (strchr("<>&|", first) && peek(lexer, 1) == first) ||
                  (strchr("<>=!", first) && peek(lexer, 1) == '=');
    }
    lexer->token = text_first(lexer->rest, length);
    lexer->rest = text_after(lexer->rest, length);
    if (lexer->kind == LEXEME_STRING)
        lexer->token = text_first(text_after(lexer->token, 1), length - 2);
}

struct lexer lexer_ahead(const struct lexer *lexer) {
    const uint32_t line = lexer->workspace->line;
    struct lexer ahead = *lexer;
    lexer_advance(&ahead);
    lexer->workspace->line = line;
    return ahead;
}

void lexer_skip_line(struct lexer *lexer) {
    skip_to_line_end(lexer);
    lexer_advance(lexer);
}

bool lexer_at(const struct lexer *lexer, const char *spelling) {
    return lexer->kind != LEXEME_STRING && text_is(lexer->token, spelling);
}

bool lexer_accept(struct lexer *lexer, const char *spelling) {
    if (!lexer_at(lexer, spelling))
        return false;
    lexer_advance(lexer);
    return true;
}

noreturn void lexer_unexpected(struct lexer *lexer, const char *description) {
    if (lexer->kind == LEXEME_END)
        give_up(lexer->workspace, "expected %s, but the file ends; was it cut short?", description);
    give_up(lexer->workspace, "expected %s, not '%.*s'", description,
            TEXT_ARGS(text_first(lexer->token, QUOTED_TOKEN_BYTES)));
}

void lexer_expect(struct lexer *lexer, const char *spelling) {
    if (lexer_accept(lexer, spelling))
        return;
    const char quoted[] = {'\'', spelling[0], '\'', '\0'};
    lexer_unexpected(lexer, spelling[1] ? spelling : quoted);
}

struct text lexer_take(struct lexer *lexer, enum lexeme kind, const char *description) {
    if (lexer->kind != kind)
        lexer_unexpected(lexer, description);
    const struct text token = lexer->token;
    lexer_advance(lexer);
    return token;
}

// ---- Literals.

static bool read_literal(struct text text, struct number *number) {
    static const struct {
        char letter;
        unsigned base;
        enum number_kind kind;
    } radixes[] = {{'x', 16, NUMBER_INTEGER},
                   {'b', 2, NUMBER_INTEGER},
                   {'f', 16, NUMBER_SINGLE},
                   {'d', 16, NUMBER_DOUBLE}};
    number->is_unsigned = text_take_suffix(&text, "U");
    const bool starts_with_zero = text.length > 1 && text.at[0] == '0';
    for (size_t i = 0; starts_with_zero && i < COUNT_OF(radixes); i++)
        if ((text.at[1] | ' ') == radixes[i].letter) {
            number->kind = radixes[i].kind;
            return text_to_u64_base(text_after(text, 2), radixes[i].base, &number->bits);
        }
    if (!text_contains(text, ".") && !text_contains(text, "e") && !text_contains(text, "E"))
        return text_to_u64_base(text, starts_with_zero ? 8 : 10, &number->bits);
    double real = 0;
    const bool is_read = text_to_double(text, &real);
    number->kind = NUMBER_DOUBLE;
    number->bits = double_bits(real);
    return is_read;
}

struct number lexer_literal(struct lexer *lexer) {
    struct number number = {0};
    if (lexer_at(lexer, "WARP_SZ"))
        number.bits = WARP_LANES;
    else if (lexer->kind != LEXEME_NUMBER || !read_literal(lexer->token, &number))
        lexer_unexpected(lexer, "a number");
    number.is_unsigned |= number.bits > INT64_MAX;
    lexer_advance(lexer);
    return number;
}

uint64_t lexer_count(struct lexer *lexer, uint64_t limit) {
    const struct number number = lexer_literal(lexer);
    if (number.kind != NUMBER_INTEGER || number.bits > limit)
        give_up(lexer->workspace, "expected a whole number of at most %" PRIu64, limit);
    return number.bits;
}
