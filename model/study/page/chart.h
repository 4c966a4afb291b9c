// Line and scatter charts as SVG.
#ifndef WARPTIME_MODEL_STUDY_PAGE_CHART_H
#define WARPTIME_MODEL_STUDY_PAGE_CHART_H

#include <stdbool.h>
#include <stdio.h>

struct chart_point {
    double x, y;       // a point that is not finite, or not positive on a log axis, leaves a gap
    const char *label; // shown on hover; may be NULL
};

enum chart_style {
    CHART_CURVE, // dots joined by a line
    CHART_DOTS,
    CHART_LINE,
    CHART_MARK,  // large dots, in the colour of the series before
    CHART_GUIDE, // a dashed grey line, such as y = x
};

struct chart_series {
    const char *name; // NULL: not in the legend
    enum chart_style style;
    const struct chart_point *points;
    size_t count;
};

struct chart_axis {
    const char *title;
    bool is_log;    // a linear axis starts at zero
    bool is_binary; // ticks at powers of two or their multiples, for sizes
};

struct chart {
    struct chart_axis x, y;
    const struct chart_series *series;
    size_t series_count;
};

// For a page (html.h): takes the width it is given, while its text keeps its size.
void chart_write(FILE *out, const struct chart *chart);

// A whole .svg file.
void chart_write_svg(FILE *out, const struct chart *chart);

#endif
