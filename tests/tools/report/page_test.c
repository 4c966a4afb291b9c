#include "model/study/page/chart.h"
#include "model/study/page/html.h"
#include "tests/tools/program.h"

#include <string.h>
#include <unistd.h>
#include <utime.h>

TestSuite(page, .init = program_enter, .fini = program_leave);

#define MARKUP "<script>document.body.innerHTML=1</script><b>"
#define MARKUP_AS_TEXT "&lt;script&gt;document.body.innerHTML=1&lt;/script&gt;&lt;b&gt;"

static void put_saxpy_named_with_markup(const char *path) {
    struct string listing = {0};
    struct string renamed = {0};
    cr_assert(text_load(SOURCE_DIR "/workloads/reference/sm_90/stream.sass.gz", MIB, &listing,
                        &(wt_error){0}));
    const char *rest = listing.bytes;
    for (const char *name = NULL; (name = strstr(rest, "saxpy")); rest = name + strlen("saxpy"))
        string_printf(&renamed, "%.*s%s", (int)(name - rest), rest, MARKUP);
    string_add(&renamed, rest);
    put_file(path, renamed.bytes);
    string_free(&listing);
    string_free(&renamed);
}

// The document as Chromium holds it once any script has run; NULL if there is no Chromium.
static const char *document_in_browser(const char *path) {
    const char *const line[] = {"chromium",
                                "--headless",
                                "--disable-gpu",
                                "--disable-quic",
                                "--no-first-run",
                                "--disable-background-networking",
                                "--disable-component-update",
                                "--disable-sync",
                                "--user-data-dir=profile",
                                "--window-size=1400,900",
                                "--dump-dom",
                                path,
                                geteuid() == 0 ? "--no-sandbox"
                                               : NULL, // it will not start as root otherwise
                                NULL};
    const struct run run = run_program((struct conditions){0}, line);
    return run.status == CANNOT_RUN ? NULL : succeeded(run).out;
}

Test(page, a_kernel_name_holding_markup_stays_text_in_a_browser) {
#define LAUNCH                                                                                  \
    "k.sass", "--kernel", MARKUP, "--gpu", "h100-sxm", "--grid", "1", "--block", "64", "--arg", \
        "f32[64]", "--arg", "f32[64]", "--arg", "f32:1", "--arg", "i32:64"
    put_saxpy_named_with_markup("k.sass");
    succeeded(WARPTIME("predict", LAUNCH, "--html", "predict.html"));
    succeeded(WARPTIME("sweep", LAUNCH, "--vary", "block=32,64,2048", "--vary", "kernel=" MARKUP,
                       "--html", "sweep.html"));
    put_file("both.html", arena_printf(scratch_arena(), "%s%s", file_text("predict.html"),
                                       file_text("sweep.html")));
    const char *document = document_in_browser("both.html");
    if (!document)
        cr_skip_test("chromium is not on the PATH");
    assert_mentions(document, "<code>" MARKUP_AS_TEXT "</code>");
    assert_mentions(document, "<h1>" MARKUP_AS_TEXT " on h100-sxm</h1>");
    cr_assert_null(strstr(document, "</b>"));
    cr_assert_null(strstr(document, "\n<script"));
}

// Line 6 stores with a stride of 128 bytes, and the last instruction is a header's.
#define SCATTER_PTX                                                                               \
    ".version 6.0\n.target sm_50\n.address_size 64\n"                                             \
    ".file 1 \"k.cu\"\n.file 2 \"secret.key\"\n"                                                  \
    ".entry k(.param .u64 data) {\n.reg .u32 thread;\n.reg .u64 address;\n"                       \
    ".loc 1 5 0\nmov.u32 thread, %tid.x;\nld.param.u64 address, [data];\n"                        \
    ".loc 1 6 0\nmad.wide.u32 address, thread, 128, address;\nst.global.u32 [address], thread;\n" \
    ".loc 2 1 0\nret;\n}\n"
#define SCATTER \
    "predict", "k.ptx", "--gpu=v100", "--grid=1", "--block=64", "--arg=u32[2048]", "--html=k.html"

static void put_scatter(const char *source) {
    put_file("k.cu", source);
    put_file("secret.key", "hunter2\n");
    put_file("k.ptx", SCATTER_PTX);
}

Test(page, source_stands_beside_the_listing_in_a_browser_and_stays_text) {
    // It says where the two panes are, whether each link leads somewhere, and what line 6 shows.
    static const char probe[] =
        "<script>const [source, listing] = document.querySelectorAll('.beside>div');"
        "const a = source.getBoundingClientRect(), b = listing.getBoundingClientRect();"
        "const links = [...document.querySelectorAll('.beside a')];"
        "const row = links.find(link => link.textContent == '6').closest('tr');"
        "document.title = [a.top == b.top && a.right <= b.left,"
        " document.documentElement.scrollWidth <= innerWidth,"
        " links.every(link => document.getElementById(link.hash.slice(1))),"
        " row.cells[0].textContent.endsWith(' us'), row.cells[1].textContent.endsWith('%'),"
        " row.cells[2].textContent, row.cells[4].textContent.trim()].join('|');</script>";
    put_scatter("far\r\nnear\r\n\r\nk() {\r\n  i = tid;\r\n  data[32 * i] = i; // " MARKUP
                "\r\n}\r\n");
    succeeded(WARPTIME(SCATTER));
    put_file("probed.html", arena_printf(scratch_arena(), "%s%s", file_text("k.html"), probe));
    const char *document = document_in_browser("probed.html");
    if (!document)
        cr_skip_test("chromium is not on the PATH");
    // Each of two warps moves 32 sectors where 4 would do.
    assert_mentions(document,
                    "<title>true|true|true|true|true|56|data[32 * i] = i; // " MARKUP_AS_TEXT);
    assert_mentions(document, ">near\n");
    cr_assert_null(strstr(document, ">far\n"));
}

Test(page, source_that_may_not_be_the_codes_is_marked_and_no_other_file_is_quoted) {
    put_scatter("short\n");
    succeeded(WARPTIME(SCATTER));
    assert_mentions(file_text("k.html"), "(past the end of the file)");
    assert_mentions(file_text("k.html"), "secret.key (not found, or not a source file)");
    cr_assert_null(strstr(file_text("k.html"), "hunter2"));
    cr_assert_null(strstr(file_text("k.html"), "changed after"));

    cr_assert_eq(utime("k.ptx", &(struct utimbuf){0}), 0);
    succeeded(WARPTIME(SCATTER));
    assert_mentions(file_text("k.html"), "k.cu (changed after the code was compiled");
}

Test(page, a_prediction_is_self_contained_and_carries_its_counters) {
    succeeded(WARPTIME("predict", "saxpy-65536", "--gpu", "h100-sxm", "--grid", "16", "--html",
                       "p.html"));
    const char *page = file_text("p.html");
    const char *const parts[] = {">256 requests<", ">1.02k transactions<", ">32 KiB read<",
                                 "DRAM roof",      "FP32 GFLOP/s",         "FFMA"};
    const char *const fetches[] = {"http", "src=", "url(", "<link", "<script"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        assert_mentions(page, parts[i]);
    for (size_t i = 0; i < COUNT_OF(fetches); i++)
        cr_assert_null(strstr(page, fetches[i]), "%s", fetches[i]);
}

Test(page, bytes_that_are_not_utf8_are_replaced_in_pages_and_json) {
#define DAMAGED "é\xff-\xe6\x97"
#define REPAIRED "é\xef\xbf\xbd-\xef\xbf\xbd\xef\xbf\xbd"
    put_file("w.cfg", "version = 1; launches = ({ name = \"" DAMAGED "\"; code = \"" SOURCE_DIR
                      "/workloads/reference/sm_70/stream.sass.gz\"; kernel = \"empty\"; grid = 1; "
                      "block = 32; });");
    const struct run run =
        succeeded(WARPTIME("predict", "w.cfg", "--gpu=v100", "--format=json", "--html=p.html"));
    cr_assert_str_eq(text_at(run.json, "launch"), REPAIRED);
    assert_mentions(file_text("p.html"), REPAIRED);
    cr_assert_null(strchr(file_text("p.html"), '\xff'));

    put_file("rows.csv", "case,duration_us\n" DAMAGED ",2\n");
    const struct run compared = succeeded(
        WARPTIME("validate", "w.cfg", "--measured=rows.csv", "--gpu=v100", "--format=json"));
    cr_assert_str_eq(text_at(compared.json, "launches.0.name"), REPAIRED);
}

Test(page, only_the_format_is_markup) {
    FILE *out = fopen("out", "w");
    html_printf(out, "<a title='%s'>%.1f%% %zu", "'\"&<>", 12.34, (size_t)7);
    fclose(out);
    cr_assert_str_eq(file_text("out"), "<a title='&#39;&quot;&amp;&lt;&gt;'>12.3% 7");
}

Test(page, a_chart_places_points_by_its_scales_and_skips_what_has_no_place) {
    const struct chart_point points[] = {
        {1, 0, NULL}, {10, 25, NULL}, {0, 1, NULL}, {100, 100, NULL}};
    const struct chart_series series = {"s", CHART_CURVE, points, COUNT_OF(points)};
    FILE *out = fopen("out", "w");
    chart_write(out, &(struct chart){{.title = "x", .is_log = true}, {.title = "y"}, &series, 1});
    fclose(out);
    assert_mentions(file_text("out"), "cx='50.00%' cy='75.00%'");
    cr_assert_null(strstr(file_text("out"), "inf"));
}

Test(page, a_chart_of_any_one_value_has_ticks) {
    const double values[] = {-6e17, -1e15, -1, 0, 5e-324, 1e-20, 1e15, 1.7e308};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        const struct chart_series series = {"s", CHART_CURVE,
                                            &(struct chart_point){1, values[i], NULL}, 1};
        FILE *out = fopen("out", "w");
        chart_write(out, &(struct chart){{.title = "x"}, {.title = "y"}, &series, 1});
        fclose(out);
        assert_mentions(file_text("out"), "y1='100.00%' y2='100.00%'");
        cr_expect(!strstr(file_text("out"), "nan") && !strstr(file_text("out"), "inf"), "%g",
                  values[i]);
    }
}
