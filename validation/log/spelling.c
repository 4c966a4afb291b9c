#include "validation/log/spelling.h"

// Not isalnum and tolower, which follow the locale of the program that holds the library.
static char lower_case(char c) {
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

// ':' and '=' count, so that a program's own "kernel:  device:" heads no table.
static bool is_significant(char c) {
    return (lower_case(c) >= 'a' && lower_case(c) <= 'z') || (c >= '0' && c <= '9') || c == ':' ||
           c == '=';
}

bool is_spelling_of(struct text heading, const char *known) {
    for (size_t at = 0;; at++, known++) {
        while (at < heading.length && !is_significant(heading.at[at]))
            at++;
        while (*known && !is_significant(*known))
            known++;
        if (at == heading.length || !*known)
            return at == heading.length && !*known;
        if (lower_case(heading.at[at]) != lower_case(*known))
            return false;
    }
}

struct text take_last_word(struct text *heading) {
    while (heading->length > 0 && !is_significant(heading->at[heading->length - 1]))
        heading->length--;
    const struct text whole = *heading;
    while (heading->length > 0 && is_significant(heading->at[heading->length - 1]))
        heading->length--;
    if (!text_take_suffix(heading, "\xc2\xb5")) // the micro sign, or else Greek mu
        text_take_suffix(heading, "\xce\xbc");
    return text_after(whole, heading->length);
}
