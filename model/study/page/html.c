#include "model/study/page/html.h"

#include "isa/base/text.h"

#include <assert.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static const char *const style_rules[] = {
    ":root{color-scheme:light dark;--ink:#1b2330;--dim:#5b6675;--rule:#dde2e9;--page:#f3f5f8;"
    "--card:#fff;--tint:#eaf2f9;--accent:#0072b2;--hot:#d55e00}",
    "@media(prefers-color-scheme:dark){:root{--ink:#e3e8ef;--dim:#9aa6b6;--rule:#333d4b;"
    "--page:#11161d;--card:#1a212b;--tint:#223244;--accent:#56b4e9}}",
    "*{box-sizing:border-box}",
    "body{margin:0 auto;max-width:1080px;padding:24px 12px;background:var(--page);"
    "color:var(--ink);font:15px/1.45 system-ui,sans-serif}",
    "h1{margin:0;font-size:26px}h2{margin:0 0 4px;font-size:18px}h3{margin:0;font-size:15px}",
    "h1,h2,h3,p,li,.tiles dd,.legend span{overflow-wrap:anywhere}",
    "p{margin:0 0 12px}.lead,footer,small{color:var(--dim)}footer{font-size:13px}",
    "section,.tiles div{background:var(--card);border:1px solid var(--rule);border-radius:8px}",
    "section{margin:0 0 14px;padding:14px}",
    ".tiles{display:grid;grid-template-columns:repeat(auto-fit,minmax(150px,1fr));gap:10px;"
    "margin:0 0 14px}",
    ".tiles div{padding:10px 14px}.tiles dt{color:var(--dim);font-size:13px}",
    ".tiles dd{margin:0;font-size:20px;font-weight:600}",
    ".pair{display:grid;grid-template-columns:repeat(auto-fit,minmax(min(300px,100%),1fr));"
    "gap:0 14px}",
    ".warning,.finding{border-left:4px solid var(--hot);padding:2px 10px;margin:0 0 12px}",
    ".finding p{margin:0}a{color:var(--accent)}",
    ".bar{display:grid;grid-template-columns:8.5em 1fr 5em;gap:8px;align-items:center}",
    ".bar i{display:block;height:12px;border-radius:3px;background:var(--accent)}",
    ".bar>span:nth-child(2){background:var(--tint);border-radius:3px}",
    ".bar>span:last-child,.n{text-align:right;font-variant-numeric:tabular-nums}",
    ".scroll{overflow-x:auto}table{border-collapse:collapse;width:100%;font-size:14px}",
    "th{color:var(--dim);font-weight:600;text-align:left}",
    "td,th{padding:4px 8px;border-bottom:1px solid var(--rule);white-space:nowrap}",
    "td.prose{white-space:normal;overflow-wrap:anywhere;min-width:12em}tr.mark,tr:target{"
    "background:var(--tint)}",
    "code,.code{font:12.5px/1.4 ui-monospace,monospace}",
    "section:has(.beside){margin-inline:clamp(-360px,528px - 48vw,0px)}",
    ".beside{display:grid;grid-template-columns:repeat(auto-fit,minmax(min(460px,100%),1fr));gap:"
    "14px}",
    ".beside .scroll{max-height:80vh;overflow:auto;scroll-padding:60px}",
    ".beside th{position:sticky;top:0;background:var(--card)}",
    ".beside td{padding:1px 8px;border:0;font-size:12.5px;vertical-align:top}",
    "td.source{white-space:pre-wrap;tab-size:4;width:100%;min-width:16em}",
    ".heat td{text-align:center;color:#111;border:2px solid var(--card)}",
    ".heat th{text-align:center;border:0}.heat td.none{color:var(--dim)}",
    "figure{margin:0 0 8px}figcaption{font-size:13px;color:var(--dim)}",
    ".plot{padding:12px 20px 42px 48px}.plot>svg{display:block;overflow:visible;width:100%}",
    "svg text{fill:var(--dim);font-size:12px}svg .grid{stroke:var(--rule)}",
    ".legend{display:flex;flex-wrap:wrap;gap:2px 14px;font-size:13px}",
    ".legend i{display:inline-block;width:10px;height:10px;margin-right:5px;border-radius:5px}",
    ".legend i.line{width:14px;height:3px;vertical-align:middle}",
    ".memory{display:block;width:100%}.memory text{fill:var(--ink)}",
    ".memory .name{font-size:14px;font-weight:600}.memory .idle{opacity:.4}",
    ".memory rect{fill:var(--tint);stroke:var(--accent)}.memory .logical rect{stroke:#009e73;"
    "fill:#009e7322}",
    ".memory line{stroke:var(--accent)}.memory polygon{fill:var(--accent)}",
    ".memory.narrow{display:none;max-width:440px;margin:auto}",
    "@media(max-width:760px){.memory.wide{display:none}.memory.narrow{display:block}"
    "h1{font-size:21px}section{padding:12px 10px}}",
};

// Escaped for element content and quoted attributes, in HTML and SVG alike.
static void html_text(FILE *out, const char *text) {
    static const char special[] = "&<>\"'";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
    for (struct text rest = text_of(text); rest.length > 0;) {
        const struct text character = text_take_character(&rest);
        const char *found = strchr(special, *character.at);
        if (found)
            fputs(entities[found - special], out);
        else if ((unsigned char)*character.at < ' ') // XML forbids control characters
            fputc(' ', out);
        else
            fwrite(character.at, 1, character.length, out);
    }
}

// `format` points just past a '%'; returns the conversion's last character.
static const char *convert(FILE *out, const char *format, va_list *values) {
    char *after_precision = NULL;
    if (*format == '.') {
        int precision = (int)strtol(format + 1, &after_precision, 10);
        fprintf(out, *after_precision == 'f' ? "%.*f" : "%.*g", precision, va_arg(*values, double));
        return after_precision;
    }
    switch (*format) {
    case 's':
        html_text(out, va_arg(*values, const char *));
        return format;
    case 'u':
        fprintf(out, "%u", va_arg(*values, unsigned));
        return format;
    case 'z':
        fprintf(out, "%zu", va_arg(*values, size_t));
        return format + 1;
    default:
        assert(*format == '%');
        fputc('%', out);
        return format;
    }
}

void html_printf(FILE *out, const char *format, ...) {
    va_list values;
    va_start(values, format);
    for (; *format; format++) {
        if (*format == '%')
            format = convert(out, format + 1, &values);
        else
            fputc(*format, out);
    }
    va_end(values);
}

void page_begin(FILE *out, const char *title, const char *subtitle) {
    html_printf(out,
                "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
                "<meta name=viewport content='width=device-width,initial-scale=1'>\n"
                "<title>%s</title>\n<style>\n",
                title);
    for (size_t i = 0; i < COUNT_OF(style_rules); i++)
        fprintf(out, "%s\n", style_rules[i]);
    html_printf(out, "</style>\n<h1>%s</h1>\n<p class=lead>%s</p>\n", title, subtitle);
}

void page_end(FILE *out) {
    fputs("<footer>Made by warptime, a timing model of NVIDIA GPUs.</footer>\n</html>\n", out);
}

void section_begin(FILE *out, const char *heading, const char *lead) {
    html_printf(out, "<section>\n<h2>%s</h2>\n", heading);
    if (lead)
        html_printf(out, "<p class=lead>%s</p>\n", lead);
}

void section_end(FILE *out) {
    fputs("</section>\n", out);
}

struct tile tile_of(const char *label, const char *format, ...) {
    struct tile tile = {.label = label};
    va_list values;
    va_start(values, format);
    vsnprintf(tile.value, sizeof tile.value, format, values);
    va_end(values);
    return tile;
}

void page_tiles(FILE *out, const struct tile *tiles, size_t count) {
    fputs("<dl class=tiles>\n", out);
    for (size_t i = 0; i < count; i++)
        html_printf(out, "<div><dt>%s<dd>%s</div>\n", tiles[i].label, tiles[i].value);
    fputs("</dl>\n", out);
}

void page_bar(FILE *out, const char *label, double fraction, const char *value) {
    html_printf(out,
                "<div class=bar><span>%s</span><span><i style='width:%.1f%%'></i></span>"
                "<span>%s</span></div>\n",
                label, 100 * fmin(fmax(fraction, 0), 1), value);
}

void page_warning(FILE *out, const char *text) {
    html_printf(out, "<p class=warning>%s</p>\n", text);
}

void page_table_begin(FILE *out, const char *const *headings, size_t count) {
    fputs("<div class=scroll><table>\n<tr>", out);
    for (size_t i = 0; i < count; i++) {
        if (headings[i][0] == '>')
            html_printf(out, "<th class=n>%s", headings[i] + 1);
        else
            html_printf(out, "<th>%s", headings[i]);
    }
    fputc('\n', out);
}

void page_table_end(FILE *out) {
    fputs("</table></div>\n", out);
}
