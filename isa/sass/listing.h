// An `nvdisasm -hex` listing, read back into the object file it describes: sections of data or
// code, symbols and relocations. Instructions stay text until their kernel is decoded.
#ifndef WARPTIME_ISA_SASS_LISTING_H
#define WARPTIME_ISA_SASS_LISTING_H

#include "isa/base/arena.h"

struct code_line {
    const char *text;        // "@P0 FADD R0, R1, R2": no braces, semicolon or (*"notes"*)
    const char *note;        // what stood in (*"..."*), or ""
    const char *source_file; // NULL without line info
    uint32_t source_line;
    uint32_t listing_line;
    uint32_t offset_bytes; // in its section
    // From sm_70 on, the instruction's low and high words. Before that, the instruction and the
    // control word that leads its group.
    uint64_t encoding[2];
};

// Data written as an expression over symbols.
struct listed_expression {
    const char *text;
    const char *label; // the last one before it, or ""
    uint64_t offset_bytes;
    uint32_t size_bytes;
    uint32_t listing_line;
};

enum section_kind {
    SECTION_OTHER, // debugging tables and notes, which are skipped
    SECTION_CODE,
    SECTION_INFO,
    SECTION_CONSTANT,
    SECTION_GLOBAL,
    SECTION_SHARED,
    SECTION_LOCAL,
};

struct section {
    const char *name;
    enum section_kind kind;
    const char *owner; // the function it belongs to, or "" for the whole module
    uint32_t bank;     // SECTION_CONSTANT
    uint64_t size_bytes;
    ARRAY(uint8_t) data; // the rest, up to `size_bytes`, is zeros
    ARRAY(struct listed_expression) expressions;
    ARRAY(struct code_line) code;
    uint32_t registers, barriers; // where the section's own header gives them
};

// Labels are symbols too.
struct symbol {
    const char *name;
    size_t section;
    uint64_t offset_bytes;
    uint64_t size_bytes;
    const struct section *info; // a function's own .nv.info, or NULL
    bool is_variable, is_function, is_kernel;
    bool is_external; // declared but not defined, so it has no section
};

struct listing {
    const char *file_name;
    unsigned sm_version;
    bool is_unlinked; // compiled with -rdc
    ARRAY(struct section) sections;
    ARRAY(struct symbol) symbols; // sorted by name
    ARRAY(const struct symbol *) kernels;
    struct arena strings;
};

// `listing` starts zeroed, and needs listing_free even after a failure.
bool listing_parse(struct listing *listing, struct text text, const char *file_name,
                   wt_error *error);
void listing_free(struct listing *listing);

const struct symbol *listing_symbol(const struct listing *listing, struct text name); // or NULL

// The decimal number that follows `key`, or 0.
uint32_t number_after(struct text text, const char *key);

// The value of an expression, as far as it is known before symbols are given addresses.
struct symbolic {
    const struct symbol *symbol; // NULL for a plain number
    uint64_t addend;
    enum { WHOLE_VALUE, LOW_WORD, HIGH_WORD } part;
    bool is_generic; // asks for a generic address
};

// index@(name) gives the position in `symbols`.
bool listing_evaluate(const struct listing *listing, struct text expression, struct symbolic *value,
                      wt_error *error);

#endif
