// Loading undoes, in this order, what tools and editors do to text: gzip, UTF-16, a byte-order
// mark, and carriage returns. Each step replaces the contents, so at most two copies exist at once.
#include "isa/base/text.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define ZLIB_CONST
#include <zlib.h>

enum { CHUNK_BYTES = 32 * KIB, GZIP_WINDOW = MAX_WBITS + 16, UTF16_UNIT_BYTES = 2 };

static bool refuse_size(size_t limit_bytes, wt_error *error) {
    const bool in_mib = limit_bytes >= MIB;
    return FAIL(error, "larger than the limit of %zu %s for this kind of file; use a smaller one",
                in_mib ? limit_bytes / MIB : limit_bytes, in_mib ? "MiB" : "bytes");
}

static bool add_within(struct string *out, const void *bytes, size_t count, size_t limit_bytes,
                       wt_error *error) {
    if (count > limit_bytes - out->length)
        return refuse_size(limit_bytes, error);
    string_add_bytes(out, bytes, count);
    return !out->is_out_of_memory || OUT_OF_MEMORY(error);
}

bool stream_load(FILE *file, size_t limit_bytes, struct string *out, wt_error *error) {
    struct stat facts;
    if (fstat(fileno(file), &facts) == 0 && (uint64_t)facts.st_size > limit_bytes &&
        S_ISREG(facts.st_mode))
        return refuse_size(limit_bytes, error);
    char chunk[CHUNK_BYTES];
    do {
        const size_t count = fread(chunk, 1, sizeof chunk, file);
        if (ferror(file))
            return FAIL(error, "cannot read: %s", strerror(errno));
        if (!add_within(out, chunk, count, limit_bytes, error))
            return false;
    } while (!feof(file));
    return true;
}

static bool discard(struct string *out, const char *label, wt_error *error) {
    string_free(out);
    error_locate(error, "%s", label);
    return false;
}

bool bytes_load(const char *path, size_t limit_bytes, struct string *out, wt_error *error) {
    FILE *file = fopen(path, "rbe");
    if (!file)
        return FAIL(error, "%s: cannot open: %s", path, strerror(errno));
    const bool ok = stream_load(file, limit_bytes, out, error);
    fclose(file);
    return ok || discard(out, path, error);
}

static bool is_gzip(const unsigned char *bytes, size_t size) {
    return size >= 2 && bytes[0] == 0x1f && bytes[1] == 0x8b;
}

static bool inflate_members(z_stream *stream, size_t limit_bytes, struct string *out,
                            wt_error *error) {
    unsigned char chunk[CHUNK_BYTES];
    for (;;) {
        stream->next_out = chunk;
        stream->avail_out = sizeof chunk;
        const int state = inflate(stream, Z_NO_FLUSH);
        if (state == Z_MEM_ERROR)
            return OUT_OF_MEMORY(error);
        if (state != Z_OK && state != Z_STREAM_END)
            return FAIL(error, "the gzip data is damaged or cut short; copy or compress it again");
        if (!add_within(out, chunk, sizeof chunk - stream->avail_out, limit_bytes, error))
            return false;
        if (state == Z_STREAM_END) {
            if (!is_gzip(stream->next_in, stream->avail_in))
                return true;
            inflateReset(stream);
        }
    }
}

static bool unpack(struct string *contents, size_t limit_bytes, wt_error *error) {
    z_stream stream = {.next_in = (const unsigned char *)contents->bytes,
                       .avail_in = (unsigned)contents->length};
    if (!is_gzip(stream.next_in, contents->length))
        return true;
    if (inflateInit2(&stream, GZIP_WINDOW) != Z_OK)
        return OUT_OF_MEMORY(error);
    struct string unpacked = {0};
    const bool ok = inflate_members(&stream, limit_bytes, &unpacked, error);
    inflateEnd(&stream);
    string_free(contents);
    *contents = unpacked;
    return ok;
}

// iconv's name for the contents if they are UTF-16, or NULL. Without a byte-order mark, UTF-16
// shows in the zero halves of its first two ASCII characters.
static const char *utf16_name(const struct string *contents) {
    const char *bytes = contents->bytes;
    const bool has_two_units = contents->length >= 4;
    if (strncmp(bytes, "\xff\xfe", 2) == 0 ||
        (has_two_units && bytes[0] && !bytes[1] && bytes[2] && !bytes[3]))
        return "UTF-16LE";
    if (strncmp(bytes, "\xfe\xff", 2) == 0 ||
        (has_two_units && !bytes[0] && bytes[1] && !bytes[2] && bytes[3]))
        return "UTF-16BE";
    return NULL;
}

static bool convert_to_utf8(struct string *contents, wt_error *error) {
    const char *encoding = utf16_name(contents);
    if (!encoding)
        return true;
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return FAIL(error, "cannot read %s: %s; save it as UTF-8", encoding, strerror(errno));
    struct string converted = {0};
    char *from = contents->bytes;
    for (size_t left_bytes = contents->length; left_bytes >= UTF16_UNIT_BYTES;) {
        char chunk[CHUNK_BYTES];
        char *to = chunk;
        size_t free_bytes = sizeof chunk;
        const bool is_half_a_pair =
            iconv(converter, &from, &left_bytes, &to, &free_bytes) == (size_t)-1 &&
            errno != E2BIG && left_bytes >= UTF16_UNIT_BYTES;
        string_add_bytes(&converted, chunk, sizeof chunk - free_bytes);
        if (is_half_a_pair) { // as a console leaves where it cuts a line
            string_add(&converted, "\xef\xbf\xbd");
            from += UTF16_UNIT_BYTES;
            left_bytes -= UTF16_UNIT_BYTES;
        }
    }
    iconv_close(converter);
    string_free(contents);
    *contents = converted;
    return !converted.is_out_of_memory || OUT_OF_MEMORY(error);
}

// Marks are dropped at the start of any line, since joined files carry one each.
static void tidy_lines(struct string *contents) {
    static const char mark[] = "\xef\xbb\xbf";
    char *to = contents->bytes;
    if (!strchr(to, '\r') && !strstr(to, mark))
        return;
    for (const char *from = to; *from;) {
        if ((to == contents->bytes || to[-1] == '\n') && strncmp(from, mark, strlen(mark)) == 0) {
            from += strlen(mark);
        } else if (*from == '\r') {
            // Converting line endings twice leaves several returns before one newline.
            const size_t returns = strspn(from, "\r");
            const bool ends_in_newline = from[returns] == '\n';
            const size_t newlines = ends_in_newline ? 1 : returns;
            from += returns + ends_in_newline;
            memset(to, '\n', newlines);
            to += newlines;
        } else {
            *to++ = *from++;
        }
    }
    *to = '\0';
    contents->length = (size_t)(to - contents->bytes);
}

static bool decode(struct string *contents, size_t limit_bytes, wt_error *error) {
    if (!unpack(contents, limit_bytes, error) || !convert_to_utf8(contents, error))
        return false;
    // Compilers hand over PTX with its terminating NUL.
    while (contents->length > 0 && contents->bytes[contents->length - 1] == '\0')
        contents->length--;
    if (strlen(contents->bytes) != contents->length)
        return FAIL(error, "this is binary data, where a text file is needed");
    tidy_lines(contents);
    return true;
}

bool text_load(const char *path, size_t limit_bytes, struct string *out, wt_error *error) {
    return bytes_load(path, limit_bytes, out, error) &&
           (decode(out, limit_bytes, error) || discard(out, path, error));
}

bool text_decode(const void *bytes, size_t size, const char *label, size_t limit_bytes,
                 struct string *out, wt_error *error) {
    return (add_within(out, bytes, size, limit_bytes, error) && decode(out, limit_bytes, error)) ||
           discard(out, label, error);
}

static size_t colour_code_length(const char *at) {
    if (at[0] != '\x1b' || at[1] != '[')
        return 0;
    const size_t length = 2 + strspn(at + 2, "0123456789;");
    return at[length] == 'm' || at[length] == 'K' ? length + 1 : 0;
}

void text_remove_decoration(struct string *text) {
    if (!strpbrk(string_chars(text), "\x1b\xa0"))
        return;
    char *to = text->bytes;
    for (const char *from = text->bytes; *from;) {
        if (from[0] == '\xc2' && from[1] == '\xa0') {
            *to++ = ' ';
            from += 2;
        } else if (colour_code_length(from) > 0) {
            from += colour_code_length(from);
        } else {
            *to++ = *from++;
        }
    }
    *to = '\0';
    text->length = (size_t)(to - text->bytes);
}
