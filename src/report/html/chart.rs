//! Charts in SVG. Horizontal positions are percentages, so text keeps its size on a narrow screen.

use maud::{Markup, html};

use super::axis::{AxisTick, ChartAxis};
use crate::report::numbers;
use crate::util::text::escape_control_chars;

/// The CSS class of a line or a set of points.
pub(super) type CssClass = &'static str;

pub(super) struct Chart {
    x: ChartAxis,
    x_ticks: Vec<AxisTick>,
    y: Option<ChartAxis>,
    height: f64,
    shapes: Vec<Markup>,
    legend: Vec<(CssClass, String)>,
}

/// The fraction of the width that the bar of zeros and the gap after it use.
const ZEROS_GUTTER: f64 = 0.08;
/// The following lengths are in pixels.
const POINT_RADIUS: f64 = 2.5;
const CHART_HEIGHT: f64 = 190.0;
const STRIP_HEIGHT: f64 = 34.0;
const TOP_MARGIN: f64 = 24.0;
const BOTTOM_MARGIN: f64 = 42.0;

impl Chart {
    /// A chart, or with no `y` a strip along one axis.
    pub fn new(x: ChartAxis, y: Option<ChartAxis>) -> Self {
        Self {
            x,
            x_ticks: x.compute_ticks(),
            y,
            height: if y.is_some() { CHART_HEIGHT } else { STRIP_HEIGHT },
            shapes: Vec::new(),
            legend: Vec::new(),
        }
    }

    /// Replaces the default ticks of the horizontal axis with `x_ticks`.
    pub fn with_ticks(self, x_ticks: Vec<AxisTick>) -> Self {
        Self { x_ticks, ..self }
    }

    /// Returns a histogram with `bar_count` bars of equal width. Each of `fractions` is spread
    /// uniformly between its two bounds. `zero_fraction` gets a separate bar, left of the axis.
    pub fn from_histogram(
        mut x: ChartAxis,
        bar_count: usize,
        fractions: impl Iterator<Item = ([f64; 2], f64)>,
        zero_fraction: f64,
    ) -> Self {
        let mut heights = vec![0.0; bar_count];
        for (bounds, fraction) in fractions {
            let [low, high] = bounds.map(|bound| x.normalize_value(bound) * bar_count as f64);
            // A single value gets a tiny width, and one far off the axis is moved nearer.
            let high = high.max(low + 1e-9);
            let low = low.max(-1e3);
            for (bar, height) in
                heights.iter_mut().enumerate().take(high.ceil() as usize).skip(low as usize)
            {
                *height += 100.0 * fraction * (high.min(bar as f64 + 1.0) - low.max(bar as f64))
                    / (high - low);
            }
        }
        x.gutter = if zero_fraction > 0.0 { ZEROS_GUTTER } else { 0.0 };
        let max_height = heights.iter().copied().fold(100.0 * zero_fraction, f64::max);
        let mut chart = Self::new(x, Some(ChartAxis::from_max_value(max_height)));
        for (bar, &height) in heights.iter().enumerate().filter(|(_, height)| **height > 0.0) {
            let sides = [0.06, 0.94]
                .map(|side| x.compute_width_fraction((bar as f64 + side) / bar_count as f64));
            chart.draw_bar(sides, height, "bars");
        }
        if zero_fraction > 0.0 {
            chart.draw_bar([0.0, ZEROS_GUTTER / 2.0], 100.0 * zero_fraction, "zeros");
            let middle = format_css_percent(ZEROS_GUTTER / 4.0);
            let y = TOP_MARGIN + chart.height + 18.0;
            chart.shapes.push(html! { text x=(middle) y=(y) text-anchor="middle" { "0" } });
            chart.legend.push((
                "zeros",
                format!("In no triangle: {}", numbers::format_percent(zero_fraction)),
            ));
        }
        chart
    }

    fn draw_bar(&mut self, [left, right]: [f64; 2], height: f64, style: CssClass) {
        let bottom = TOP_MARGIN + self.height;
        let top = self.compute_y_position(height).min(bottom - 1.0);
        let [x, width] = [left, right - left].map(format_css_percent);
        let [y, height] = [top, bottom - top].map(|pixels| format!("{pixels:.1}"));
        self.shapes.push(html! { rect.(style) x=(x) y=(y) width=(width) height=(height) {} });
    }

    /// A value's horizontal position, as a percentage of the width.
    fn format_x_position(&self, value: f64) -> String {
        format_css_percent(self.x.compute_width_fraction(self.x.normalize_value(value)))
    }

    /// A value's vertical position, in pixels from the top.
    fn compute_y_position(&self, value: f64) -> f64 {
        let position = self.y.map_or(0.0, |y| y.normalize_value(value).clamp(0.0, 1.0));
        ((TOP_MARGIN + self.height * (1.0 - position)) * 10.0).round() / 10.0
    }

    /// A vertical line, if `value` is on the axis.
    pub fn draw_marker(&mut self, value: f64, style: CssClass, label: String) {
        if self.x.contains(value) {
            let x = self.format_x_position(value);
            self.shapes.push(
                html! { line.series.(style) x1=(x) x2=(x) y1=(TOP_MARGIN) y2=(TOP_MARGIN + self.height) {} },
            );
            self.legend.push((style, label));
        }
    }

    pub fn draw_band(&mut self, bounds: [f64; 2], style: CssClass) {
        let [low, high] =
            bounds.map(|bound| self.x.compute_width_fraction(self.x.normalize_value(bound)));
        let [x, width] = [low, high - low].map(format_css_percent);
        let height = self.height;
        self.shapes.push(
            html! { rect.band.(style) x=(x) width=(width) y=(TOP_MARGIN) height=(height) {} },
        );
    }

    /// Draws a labelled range of a strip. `name` is also its CSS class.
    pub fn draw_x_zone(&mut self, bounds: [f64; 2], name: CssClass) {
        self.draw_band(bounds, name);
        let middle = self.format_x_position(bounds[0].midpoint(bounds[1]));
        self.shapes
            .push(html! { text x=(middle) y=(TOP_MARGIN - 6.0) text-anchor="middle" { (name) } });
    }

    /// A horizontal line through the middle of a strip.
    pub fn draw_whisker(&mut self, bounds: [f64; 2], style: CssClass) {
        let [x1, x2] = bounds.map(|bound| self.format_x_position(bound));
        let y = TOP_MARGIN + self.height / 2.0;
        self.shapes.push(html! { line.series.(style) x1=(x1) x2=(x2) y1=(y) y2=(y) {} });
    }

    /// Draws a labelled range of the vertical axis, across the entire chart. `name` is also its CSS
    /// class.
    pub fn draw_y_zone(&mut self, [low, high]: [f64; 2], name: CssClass) {
        let top = self.compute_y_position(high);
        let height = format!("{:.1}", self.compute_y_position(low) - top);
        self.shapes.push(html! {
            rect.band.(name) x="0" width="100%" y=(top) height=(height) {}
            text x="4" y=(top + 13.0) { (name) }
        });
    }

    /// Points joined by lines.
    pub fn draw_series(&mut self, points: &[[f64; 2]], style: CssClass, label: &str) {
        self.draw_line(points, style, label);
        self.draw_circles(points, style, POINT_RADIUS);
    }

    /// A line through points, which are not shown themselves.
    pub fn draw_line(&mut self, points: &[[f64; 2]], style: CssClass, label: &str) {
        self.shapes.push(html! {
            @for pair in self.filter_visible_points(points).windows(2) {
                line.series.(style) x1=(self.format_x_position(pair[0][0])) y1=(self.compute_y_position(pair[0][1]))
                    x2=(self.format_x_position(pair[1][0])) y2=(self.compute_y_position(pair[1][1])) {}
            }
        });
        self.legend.push((style, label.into()));
    }

    /// Draws highlighted points. If `points` is empty, the legend gets no entry.
    pub fn draw_highlights(&mut self, points: &[[f64; 2]], style: CssClass, label: &str) {
        if !points.is_empty() {
            self.draw_circles(points, style, 2.0 * POINT_RADIUS);
            self.legend.push((style, label.into()));
        }
    }

    fn draw_circles(&mut self, points: &[[f64; 2]], style: CssClass, radius: f64) {
        self.shapes.push(html! {
            @for [x, y] in self.filter_visible_points(points) {
                circle.(style) cx=(self.format_x_position(x)) cy=(self.compute_y_position(y)) r=(radius) {}
            }
        });
    }

    fn filter_visible_points(&self, points: &[[f64; 2]]) -> Vec<[f64; 2]> {
        let is_visible = |[x, y]: &[f64; 2]| {
            self.x.contains(*x) && self.y.is_some_and(|y_axis| y_axis.contains(*y))
        };
        points.iter().copied().filter(is_visible).collect()
    }

    pub fn render_figure(self, x_title: &str, y_title: &str, caption: &str) -> Markup {
        let bottom = TOP_MARGIN + self.height;
        let format_axis_title = |title: &str, axis: Option<ChartAxis>| {
            format!(
                "{title}{}",
                if axis.as_ref().is_some_and(ChartAxis::is_log) { " (log scale)" } else { "" }
            )
        };
        html! {
            figure {
                ul.legend {
                    @for (style, label) in &self.legend { li class=(style) { (escape_control_chars(label)) } }
                }
                div.plot {
                    svg width="100%" height=(bottom + BOTTOM_MARGIN) role="img" aria-label=(caption) {
                        text x="-50" y="12" { (format_axis_title(y_title, self.y)) }
                        @for AxisTick { value, label } in self.y.iter().flat_map(ChartAxis::compute_ticks) {
                            line.grid x1="0" x2="100%" y1=(self.compute_y_position(value)) y2=(self.compute_y_position(value)) {}
                            text x="-6" y=(self.compute_y_position(value) + 4.0) text-anchor="end" { (label) }
                        }
                        @for shape in &self.shapes { (shape) }
                        line.axis x1=(format_css_percent(self.x.gutter)) x2="100%" y1=(bottom) y2=(bottom) {}
                        @for AxisTick { value, label } in &self.x_ticks {
                            @let x = self.format_x_position(*value);
                            line.axis x1=(x) x2=(x) y1=(bottom) y2=(bottom + 4.0) {}
                            text x=(x) y=(bottom + 18.0) text-anchor="middle" { (label) }
                        }
                        text x="50%" y=(bottom + 36.0) text-anchor="middle" {
                            (format_axis_title(x_title, Some(self.x)))
                        }
                    }
                }
                figcaption { (caption) }
            }
        }
    }
}

fn format_css_percent(fraction: f64) -> String {
    format!("{:.2}%", 100.0 * fraction)
}
