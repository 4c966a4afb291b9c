// Reporting errors and collecting warnings without printing.
#ifndef WARPTIME_ISA_BASE_DIAGNOSTIC_H
#define WARPTIME_ISA_BASE_DIAGNOSTIC_H

#include "isa/base/error.h"

#include <stdbool.h>
#include <stddef.h>

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

void error_set(wt_error *error, wt_status status, const char *format, ...) PRINTF_LIKE(3);

// Puts "PLACE: " before the message, for callers that know the file, line or option.
void error_locate(wt_error *error, const char *format, ...) PRINTF_LIKE(2);

// For `return FAIL(...)`. Macros, so that analysers see the false.
#define FAIL(error, ...) (error_set(error, WT_BAD_INPUT, __VA_ARGS__), false)
#define OUT_OF_MEMORY(error) \
    (error_set(error, WT_NO_MEMORY, "out of memory; try a smaller input"), false)

// Distinct warnings in order of arrival. Zero-initialise.
struct warnings {
    char **lines;
    size_t count;
};

// Repeats are dropped.
void warn(struct warnings *warnings, const char *format, ...) PRINTF_LIKE(2);
void warnings_free(struct warnings *warnings);

// Finds the known name nearest to a misspelt one: set `typed`, offer each name, read `best`.
struct suggestion {
    const char *typed;
    const char *best; // NULL while nothing is near enough
    size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *name);

// Fails with "unknown KIND 'TYPED'; did you mean 'BEST'?", or with the remedy if nothing is near.
void error_unknown(wt_error *error, const char *kind, const struct suggestion *suggestion,
                   const char *remedy);
#define FAIL_UNKNOWN(...) (error_unknown(__VA_ARGS__), false)

#endif
