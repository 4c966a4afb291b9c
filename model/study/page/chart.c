// Everything in the plot area is placed in percent, so the area stretches with the page and only
// the margins and the text have a size in pixels.
#include "model/study/page/chart.h"

#include "model/study/page/html.h"

#include <math.h>

enum { MOST_INTERVALS = 6, PLOT_HEIGHT_PX = 280, SVG_LEGEND_TOP_PX = 380, SVG_LEGEND_ROW_PX = 18 };

// The first six are Okabe and Ito's, which colour-blind readers can tell apart.
static const char *const colours[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                      "#e69f00", "#56b4e9", "#8c6d31", "#7b61c9"};

// An axis from `low` to `high` with a tick each `step`; in logarithms if `base` is not 0.
struct scale {
    double base;
    double low, high, step;
};

struct plot {
    FILE *out;
    const struct chart *chart;
    struct scale x, y;
};

// Past these, a linear axis cannot be divided into ticks.
static const double FARTHEST_VALUE = 1e15, SHORTEST_RANGE = 1e-15;

// Not finite if the value has no place.
static double along(const struct scale *scale, double value) {
    if (scale->base > 0)
        return log(value) / log(scale->base);
    return fabs(value) <= FARTHEST_VALUE ? value : NAN;
}

static double percent(const struct scale *scale, double value) {
    return 100 * (along(scale, value) - scale->low) / (scale->high - scale->low);
}

static double round_step(double least, bool is_binary) {
    if (is_binary)
        return exp2(ceil(log2(fmax(least, 1))));
    double decade = pow(10, floor(log10(least)));
    double mantissa = least / decade;
    return decade * (mantissa <= 1 ? 1 : mantissa <= 2 ? 2 : mantissa <= 5 ? 5 : 10);
}

static struct scale fit_scale(const struct chart *chart, const struct chart_axis *axis) {
    const double slack = 1e-9; // keeps a rounded logarithm from adding a tick
    struct scale scale = {.base = !axis->is_log ? 0 : axis->is_binary ? 2 : 10};
    double low = axis->is_log ? INFINITY : 0;
    double high = -INFINITY;
    for (size_t s = 0; s < chart->series_count; s++) {
        for (size_t i = 0; i < chart->series[s].count; i++) {
            const struct chart_point *point = &chart->series[s].points[i];
            double at = along(&scale, axis == &chart->x ? point->x : point->y);
            low = isfinite(at) ? fmin(low, at) : low;
            high = isfinite(at) ? fmax(high, at) : high;
        }
    }
    low = isfinite(low) ? low : 0;
    high = high - low >= SHORTEST_RANGE ? high : low + 1;
    double least = (high - low) / MOST_INTERVALS;
    scale.step = axis->is_log ? ceil(least) : round_step(least, axis->is_binary);
    double unit = axis->is_log ? 1 : scale.step;
    scale.low = floor(low / unit + slack) * unit;
    scale.high = fmax(ceil(high / unit - slack) * unit, scale.low + unit);
    return scale;
}

static void write_tick_value(FILE *out, double value, bool is_binary) {
    static const char *const prefixes[] = {"", "k", "M", "G", "T"};
    const double unit = is_binary ? 1024 : 1000;
    const double longest_plain = 9999;
    size_t prefix = 0;
    while (fabs(value) > (prefix ? unit - 1 : longest_plain) && prefix + 1 < COUNT_OF(prefixes)) {
        value /= unit;
        prefix++;
    }
    html_printf(out, "%.4g%s</text>\n", value, prefixes[prefix]);
}

static void write_ticks(const struct plot *plot, const struct scale *scale) {
    int intervals = (int)floor((scale->high - scale->low) / scale->step + 1e-6);
    for (int i = 0; i <= intervals; i++) {
        double tick = scale->low + i * scale->step;
        double value = scale->base > 0 ? pow(scale->base, tick) : tick;
        double at = percent(scale, value);
        if (scale == &plot->x)
            html_printf(plot->out,
                        "<line class='grid' x1='%.2f%%' x2='%.2f%%' y2='100%%'/>"
                        "<text x='%.2f%%' y='100%%' dy='17' text-anchor='middle'>",
                        at, at, at);
        else
            html_printf(plot->out,
                        "<line class='grid' y1='%.2f%%' y2='%.2f%%' x2='100%%'/>"
                        "<text y='%.2f%%' dx='-7' dy='4' text-anchor='end'>",
                        100 - at, 100 - at, 100 - at);
        const struct chart_axis *axis = scale == &plot->x ? &plot->chart->x : &plot->chart->y;
        write_tick_value(plot->out, value, axis->is_binary);
    }
}

static const char *colour_of(const struct chart *chart, size_t index) {
    if (chart->series[index].style == CHART_GUIDE)
        return "#8892a0";
    size_t coloured = 0;
    for (size_t i = 0; i <= index; i++)
        coloured += chart->series[i].style != CHART_GUIDE && chart->series[i].style != CHART_MARK;
    return colours[(coloured - 1) % COUNT_OF(colours)];
}

static bool has_dots(const struct chart_series *series) {
    return series->style != CHART_LINE && series->style != CHART_GUIDE;
}

static void write_series(const struct plot *plot, size_t index) {
    const struct chart_series *series = &plot->chart->series[index];
    const char *colour = colour_of(plot->chart, index);
    html_printf(plot->out, "<g fill='%s' stroke='%s' stroke-width='%u' stroke-dasharray='%s'>\n",
                colour, colour, series->style == CHART_GUIDE ? 1U : 2U,
                series->style == CHART_GUIDE ? "5 4" : "none");
    double last_x = NAN;
    double last_y = NAN;
    for (size_t i = 0; i < series->count; i++) {
        const struct chart_point *point = &series->points[i];
        double x = percent(&plot->x, point->x);
        double y = 100 - percent(&plot->y, point->y);
        if (series->style != CHART_DOTS && isfinite(x + y + last_x + last_y))
            html_printf(plot->out, "<line x1='%.2f%%' y1='%.2f%%' x2='%.2f%%' y2='%.2f%%'/>\n",
                        last_x, last_y, x, y);
        if (has_dots(series) && isfinite(x + y))
            html_printf(plot->out,
                        "<circle cx='%.2f%%' cy='%.2f%%' r='%u' fill-opacity='.7' "
                        "stroke-width='1'><title>%s</title></circle>\n",
                        x, y, series->style == CHART_MARK ? 6U : 3U,
                        point->label ? point->label : "");
        last_x = x;
        last_y = y;
    }
    fputs("</g>\n", plot->out);
}

static void write_plot(FILE *out, const struct chart *chart) {
    const struct plot plot = {out, chart, fit_scale(chart, &chart->x), fit_scale(chart, &chart->y)};
    write_ticks(&plot, &plot.x);
    write_ticks(&plot, &plot.y);
    html_printf(out, "<text x='50%%' y='100%%' dy='36' text-anchor='middle'>%s</text>\n",
                chart->x.title);
    for (size_t i = 0; i < chart->series_count; i++)
        write_series(&plot, i);
}

void chart_write(FILE *out, const struct chart *chart) {
    html_printf(out,
                "<figure><figcaption>%s</figcaption><div class=plot>"
                "<svg height='%u' role='img' aria-label='%s against %s'>\n",
                chart->y.title, (unsigned)PLOT_HEIGHT_PX, chart->y.title, chart->x.title);
    write_plot(out, chart);
    fputs("</svg></div><div class=legend>\n", out);
    for (size_t i = 0; i < chart->series_count; i++) {
        if (chart->series[i].name)
            html_printf(out, "<span><i class='%s' style='background:%s'></i>%s</span>\n",
                        has_dots(&chart->series[i]) ? "" : "line", colour_of(chart, i),
                        chart->series[i].name);
    }
    fputs("</div></figure>\n", out);
}

void chart_write_svg(FILE *out, const struct chart *chart) {
    size_t height_px = SVG_LEGEND_TOP_PX;
    for (size_t i = 0; i < chart->series_count; i++)
        height_px += chart->series[i].name ? SVG_LEGEND_ROW_PX : 0;
    html_printf(out,
                "<svg xmlns='http://www.w3.org/2000/svg' width='520' viewBox='0 0 520 %zu'>\n"
                "<style>text{font:12px sans-serif;fill:#445}.grid{stroke:#dde2e9}</style>\n"
                "<rect width='100%%' height='100%%' fill='#fff'/><text x='8' y='18'>%s</text>\n"
                "<svg x='56' y='32' width='440' height='296' overflow='visible'>\n",
                height_px, chart->y.title);
    write_plot(out, chart);
    fputs("</svg>\n", out);
    size_t row_px = SVG_LEGEND_TOP_PX;
    for (size_t i = 0; i < chart->series_count; i++) {
        if (!chart->series[i].name)
            continue;
        html_printf(out,
                    "<circle cx='60' cy='%zu' r='5' fill='%s'/><text x='72' y='%zu' dy='4'>%s"
                    "</text>\n",
                    row_px, colour_of(chart, i), row_px, chart->series[i].name);
        row_px += SVG_LEGEND_ROW_PX;
    }
    fputs("</svg>\n", out);
}
