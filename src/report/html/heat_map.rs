//! The heat map of a class model: the arc probability for each ordered pair of classes.

use maud::{Markup, html};

use crate::estimate::{ClassModel, Probability};
use crate::report::numbers::{format_number, format_significant};
use crate::report::text::classes::{self as words, ClassView};
use crate::util::text::escape_control_chars;

/// With more classes, the rows would be too low for their names.
const MAX_CLASSES: usize = 48;
/// Up to this many classes, each cell is large enough to display its value.
const MAX_LABELLED_CLASSES: usize = 8;
/// Above this many, the squares shrink so that the map fits the page.
const MAX_FULL_SIZE_CLASSES: usize = 14;
const NAME_WIDTH: usize = 32;

/// Colour intensities on a logarithmic scale, between the minimum and maximum positive probability.
struct ColorScale {
    min_probability: f64,
    max_probability: f64,
}

impl ColorScale {
    /// The intensity of the minimum probability, in percent. It must be distinguishable from a
    /// probability of 0.
    const MIN_INTENSITY: f64 = 10.0;
    /// From this intensity on, text is readable only in the background colour.
    const INVERTED_TEXT_INTENSITY: f64 = 58.0;
    const LEGEND_STEPS: u32 = 4;

    /// Returns `None` if none of `probabilities` is positive.
    fn new(probabilities: impl Iterator<Item = f64> + Clone) -> Option<Self> {
        let positive = probabilities.filter(|&p| p > 0.0);
        Some(Self {
            min_probability: positive.clone().reduce(f64::min)?,
            max_probability: positive.reduce(f64::max)?,
        })
    }

    /// Returns the colour intensity of `p`, in percent.
    fn compute_intensity(&self, p: f64) -> f64 {
        if p == 0.0 {
            0.0
        } else if self.min_probability == self.max_probability {
            100.0
        } else {
            let position = libm::log(p / self.min_probability)
                / libm::log(self.max_probability / self.min_probability);
            Self::MIN_INTENSITY + (100.0 - Self::MIN_INTENSITY) * position
        }
    }

    fn format_style(&self, p: f64) -> String {
        format!("--depth:{:.0}%", self.compute_intensity(p))
    }

    /// Returns probabilities that are evenly spaced over the scale.
    fn compute_legend_values(&self) -> Vec<f64> {
        let span = self.max_probability / self.min_probability;
        let compute_step_factor =
            |step| libm::pow(span, f64::from(step) / f64::from(Self::LEGEND_STEPS));
        let mut values = Vec::from_iter(
            (0..=Self::LEGEND_STEPS).map(|step| self.min_probability * compute_step_factor(step)),
        );
        values.dedup_by_key(|p| format_number(*p));
        values
    }
}

pub(super) fn render_heat_map(model: &ClassModel) -> Markup {
    let classes = words::select_largest_classes(model, MAX_CLASSES);
    let pairs =
        classes.iter().flat_map(|from| classes.iter().map(|&to| from.get_probability_to(to)));
    let Some(scale) = ColorScale::new(pairs.clone().filter_map(|pair| pair.p)) else {
        return html! { p { "No arc was seen among these classes." } };
    };
    let has_zeros = pairs.clone().any(|pair| pair.p == Some(0.0));
    let has_unknown = pairs.clone().any(|pair| pair.p.is_none());
    let class_count = classes.len();
    let map = HeatMap {
        model,
        names: words::format_class_names(&classes, NAME_WIDTH),
        classes: &classes,
        scale,
    };
    html! {
        figure {
            div.scroll { (map.render_cells()) }
            ul.scale aria-label="Colour scale" {
                @if has_unknown { li { span.unknown {} "no value" } }
                @if has_zeros { li { span {} "0" } }
                @for p in map.scale.compute_legend_values() {
                    li { span style=(map.scale.format_style(p)) {} (format_number(p)) }
                }
            }
            figcaption {
                "The probability of an arc from a node of the row's class to a node of the column's, "
                "on a logarithmic scale. "
                @if class_count < model.classes.len() {
                    "These are the " (class_count) " largest classes; the JSON has all. "
                }
                @if has_unknown {
                    "A pair has no value if it is a lone node with itself"
                    @if !model.exact { ", or if neither class was sampled" }
                    ". "
                }
                "Point at a square for its value."
            }
        }
    }
}

struct HeatMap<'a> {
    model: &'a ClassModel,
    classes: &'a [ClassView<'a>],
    names: Vec<String>,
    scale: ColorScale,
}

impl HeatMap<'_> {
    fn is_labelled(&self) -> bool {
        self.classes.len() <= MAX_LABELLED_CLASSES
    }

    fn render_cells(&self) -> Markup {
        let class_count = self.classes.len();
        let is_compact = class_count > MAX_FULL_SIZE_CLASSES;
        html! {
            table.heat.labelled[self.is_labelled()].fine[is_compact] style=(format!("--count:{class_count}")) {
                thead { tr {
                    td {}
                    @for name in &self.names { th scope="col" { span { (escape_control_chars(name)) } } }
                } }
                tbody { @for (row, name) in self.names.iter().enumerate() { tr {
                    th scope="row" { (escape_control_chars(name)) }
                    @for column in 0..class_count { (self.render_cell(row, column)) }
                } } }
            }
        }
    }

    fn render_cell(&self, row: usize, column: usize) -> Markup {
        let pair = self.classes[row].get_probability_to(self.classes[column]);
        let title = format!(
            "{} → {}: {}",
            self.names[row],
            self.names[column],
            self.format_probability(pair)
        );
        let title = escape_control_chars(&title);
        let Some(p) = pair.p else { return html! { td.unknown title=(title) {} } };
        let is_dark = self.is_labelled()
            && self.scale.compute_intensity(p) >= ColorScale::INVERTED_TEXT_INTENSITY;
        html! {
            td class=[is_dark.then_some("deep")] style=(self.scale.format_style(p)) title=(title) {
                @if self.is_labelled() { (format_significant(p, 2)) }
            }
        }
    }

    fn format_probability(&self, pair: &Probability) -> String {
        let imputed = if pair.imputed { ", imputed" } else { "" };
        words::format_with_interval(self.model, words::to_estimate(pair)) + imputed
    }
}
