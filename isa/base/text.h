// Text as every reader needs it: files as people save them, views into them, numbers, and strings
// that grow. Nothing here depends on the locale.
#ifndef WARPTIME_ISA_BASE_TEXT_H
#define WARPTIME_ISA_BASE_TEXT_H

#include "isa/base/diagnostic.h"

#include <stdint.h>
#include <stdio.h>

enum { KIB = 1024, MIB = 1024 * KIB };

// ---- Growing strings. Zero-initialise. A failed allocation sticks, so check once at the end.

struct string {
    char *bytes; // NUL-terminated; NULL until something is added
    size_t length;
    size_t capacity;
    bool is_out_of_memory;
};

void string_add(struct string *string, const char *words);
void string_add_bytes(struct string *string, const void *bytes, size_t count);
void string_printf(struct string *string, const char *format, ...) PRINTF_LIKE(2);
const char *string_chars(const struct string *string); // never NULL
void string_clear(struct string *string);              // keeps the memory
void string_free(struct string *string);

// ---- Loading. `out` starts zeroed and is left zeroed on failure; errors name the path or label.

// A file's bytes as they are. Pipes work too.
bool bytes_load(const char *path, size_t limit_bytes, struct string *out, wt_error *error);

// Adds the rest of an open file to `out`, which the caller frees whatever the result.
bool stream_load(FILE *file, size_t limit_bytes, struct string *out, wt_error *error);

// Plain or gzipped text in UTF-8 or UTF-16, with or without a BOM, with any line ending. The result
// is UTF-8 with "\n" endings and no NUL inside. The limit applies after unpacking.
bool text_load(const char *path, size_t limit_bytes, struct string *out, wt_error *error);
bool text_decode(const void *bytes, size_t size, const char *label, size_t limit_bytes,
                 struct string *out, wt_error *error);

// For a tool's output that came by a terminal or a web page: drops colour codes, and makes no-break
// spaces plain.
void text_remove_decoration(struct string *text);

// ---- Views. A view owns nothing and need not end in a NUL.

struct text {
    const char *at;
    size_t length;
};

// printf("%.*s", TEXT_ARGS(name))
#define TEXT_ARGS(text) (int)(text).length, (text).at

struct text text_of(const char *words);
struct text text_first(struct text text, size_t count); // both stop at the end
struct text text_after(struct text text, size_t count);
struct text text_trim(struct text text);
char *text_copy(struct text text); // malloc'ed, or NULL

bool text_equal(struct text a, struct text b);
bool text_is(struct text text, const char *words);
bool text_is_ignoring_case(struct text text, const char *words);
bool text_starts_with(struct text text, const char *prefix);
bool text_ends_with(struct text text, const char *suffix);
size_t text_find(struct text text, const char *words); // text.length if absent
bool text_contains(struct text text, const char *words);

// These remove what they match, and change nothing if it is not there.
bool text_take_prefix(struct text *text, const char *prefix);
bool text_take_suffix(struct text *text, const char *suffix);
// The part before the first `separator`, which is dropped; everything if there is none.
struct text text_take_until(struct text *text, char separator);
// The next run of non-blank characters; empty at the end.
struct text text_take_word(struct text *text);

// The length of the UTF-8 character that `text` starts with; 0 if that is not valid UTF-8.
size_t text_character_bytes(struct text text);
// The next character, as valid UTF-8: U+FFFD stands for each byte that is part of none.
struct text text_take_character(struct text *text);

// The folder part of a path: "." if it has none.
struct text folder_of(const char *path);

// for (struct lines lines = {.rest = text}; lines_next(&lines);) use(lines.line, lines.number);
struct lines {
    struct text rest;
    struct text line; // without its "\n"
    uint32_t number;  // from 1
};

bool lines_next(struct lines *lines);

// ---- Numbers. The whole text must be the number; false on anything else, or on overflow.

bool text_to_u64(struct text text, uint64_t *value); // decimal, or hexadecimal after 0x
bool text_to_i64(struct text text, int64_t *value);  // the same with an optional sign
bool text_to_u64_base(struct text text, unsigned base, uint64_t *value); // bare digits
bool text_to_double(struct text text, double *value); // as strtod in the C locale: inf and nan too

#endif
