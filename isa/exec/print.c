// Device printf. The arguments lie in a buffer, each aligned to its size, with floats widened to
// doubles; the host's printf formats them one at a time, as it does for the driver.
#include "isa/base/arithmetic.h"
#include "isa/base/decimal_point.h"
#include "isa/exec/access.h"
#include "isa/program/floats.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_STRING_BYTES = MIB, MAX_FIELD_BYTES = 64 * KIB, MAX_FLAGS = 5 };

bool add_device_string(const struct step_context *context, unsigned lane, uint64_t pointer,
                       size_t most_bytes, struct string *text) {
    for (size_t length = 0; length < most_bytes; length++) {
        char character[2] = {0};
        if (!read_generic(context, lane, pointer + length, character, 1))
            return false;
        if (character[0] == '\0')
            break;
        string_add(text, character);
    }
    return true;
}

struct printer {
    const struct step_context *context;
    unsigned lane;
    const char *format; // what is left of it
    uint64_t next_argument;
    int32_t argument_count;
};

// Zero if it is outside memory.
static uint64_t take_argument(struct printer *printer, unsigned size_bytes) {
    const uint64_t pointer = round_up(printer->next_argument, size_bytes);
    uint64_t bits = 0;
    (void)read_generic(printer->context, printer->lane, pointer, &bits, size_bytes);
    printer->next_argument = pointer + size_bytes;
    printer->argument_count++;
    return bits;
}

// A width or a precision.
static int take_number(struct printer *printer) {
    long number = 0;
    if (*printer->format == '*') {
        printer->format++;
        number = (int32_t)take_argument(printer, sizeof(int32_t));
    }
    for (; *printer->format >= '0' && *printer->format <= '9'; printer->format++)
        number = number > MAX_FIELD_BYTES ? number : number * 10 + (*printer->format - '0');
    return labs(number) > MAX_FIELD_BYTES ? MAX_FIELD_BYTES : (int)number;
}

struct conversion {
    char flags[MAX_FLAGS + 1];
    int width, precision; // a negative precision is none
    unsigned integer_bits;
    char letter;
};

static struct conversion take_conversion(struct printer *printer) {
    struct conversion conversion = {.precision = -1, .integer_bits = 32};
    for (; *printer->format && strchr("#0+- ", *printer->format); printer->format++)
        if (!strchr(conversion.flags, *printer->format))
            conversion.flags[strlen(conversion.flags)] = *printer->format;
    conversion.width = take_number(printer);
    if (*printer->format == '.') {
        printer->format++;
        conversion.precision = take_number(printer);
    }
    for (; *printer->format && strchr("hlLzjt", *printer->format); printer->format++)
        conversion.integer_bits = *printer->format != 'h'         ? 64
                                  : conversion.integer_bits == 16 ? 8
                                                                  : 16;
    conversion.letter = *printer->format;
    printer->format += conversion.letter != '\0';
    return conversion;
}

static void add_padded(struct string *text, const struct conversion *conversion,
                       const char *words) {
    const bool is_left = strchr(conversion->flags, '-');
    string_printf(text, "%*s", is_left ? -abs(conversion->width) : conversion->width, words);
}

static void add_string(struct printer *printer, const struct conversion *conversion,
                       struct string *text) {
    const uint64_t pointer = take_argument(printer, sizeof pointer);
    const size_t most_bytes =
        conversion->precision < 0 ? MAX_STRING_BYTES : (size_t)conversion->precision;
    struct string words = {0};
    add_device_string(printer->context, printer->lane, pointer, most_bytes, &words);
    add_padded(text, conversion, pointer == 0 ? "(null)" : string_chars(&words));
    string_free(&words);
}

static void add_pointer(struct string *text, const struct conversion *conversion,
                        uint64_t pointer) {
    char digits[sizeof "0x" + 2 * sizeof pointer];
    (void)snprintf(digits, sizeof digits, "%#llx", (unsigned long long)pointer);
    add_padded(text, conversion, pointer == 0 ? "(nil)" : digits);
}

static void add_number(struct printer *printer, const struct conversion *conversion,
                       struct string *text) {
    const bool is_integer = strchr("diouxX", conversion->letter);
    char format[sizeof "%*.*lld" + MAX_FLAGS];
    (void)snprintf(format, sizeof format, "%%%s*.*%s%c", conversion->flags, is_integer ? "ll" : "",
                   conversion->letter);
    const uint64_t bits =
        take_argument(printer, is_integer && conversion->integer_bits < 64 ? 4 : 8);
    const unsigned spare_bits = 64 - conversion->integer_bits;
    if (!is_integer)
        string_printf(text, format, conversion->width, conversion->precision, double_of(bits));
    else if (strchr("di", conversion->letter))
        string_printf(text, format, conversion->width, conversion->precision,
                      (long long)(bits << spare_bits) >> spare_bits);
    else
        string_printf(text, format, conversion->width, conversion->precision,
                      (unsigned long long)(bits << spare_bits >> spare_bits));
}

// What is no conversion is printed as it stands.
static void add_conversion(struct printer *printer, struct string *text) {
    const char *start = printer->format++;
    const struct conversion conversion = take_conversion(printer);
    if (conversion.letter == '%')
        string_add(text, "%");
    else if (conversion.letter == 'c')
        string_printf(text, strchr(conversion.flags, '-') ? "%-*c" : "%*c", conversion.width,
                      (char)take_argument(printer, sizeof(int32_t)));
    else if (conversion.letter == 's')
        add_string(printer, &conversion, text);
    else if (conversion.letter == 'p')
        add_pointer(text, &conversion, take_argument(printer, sizeof(uint64_t)));
    else if (conversion.letter && strchr("diouxXeEfFgGaA", conversion.letter))
        add_number(printer, &conversion, text);
    else
        string_printf(text, "%.*s", (int)(printer->format - start), start);
}

int32_t print_formatted(const struct step_context *context, unsigned lane, uint64_t format_pointer,
                        uint64_t arguments_pointer, struct string *text) {
    struct string format = {0};
    const bool is_readable =
        add_device_string(context, lane, format_pointer, MAX_STRING_BYTES, &format);
    struct printer printer = {context, lane, string_chars(&format), arguments_pointer, 0};
    const locale_t previous = decimal_point_begin();
    while (*printer.format) {
        const size_t plain = strcspn(printer.format, "%");
        string_printf(text, "%.*s", (int)plain, printer.format);
        printer.format += plain;
        if (*printer.format)
            add_conversion(&printer, text);
    }
    decimal_point_end(previous);
    string_free(&format);
    return is_readable ? printer.argument_count : -1;
}
