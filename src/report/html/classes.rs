//! The page of an estimated class model.

use maud::{Markup, html};

use super::axis::ChartAxis;
use super::chart::Chart;
use super::heat_map::render_heat_map;
use super::{
    Report, render_banner, render_command, render_fields, render_notes, render_page, render_table,
};
use crate::estimate::ClassModel;
use crate::report::numbers::format_percent;
use crate::report::text::classes::{self as words, ClassView};
use crate::report::text::{GRAPH_PLACEHOLDER, TextTable, format_path_argument, row};
use crate::util::text::format_thousands;

/// A table's cell wraps, so only an extremely long name is truncated.
const NAME_WIDTH: usize = 200;

impl Report for ClassModel {
    fn html(&self) -> String {
        let classes = words::select_largest_classes(self, self.classes.len());
        let explanation = html! {
            p {
                "The class model gives each pair of classes one probability of an arc, p."
                @if !self.exact { " Ranges in brackets are 95% intervals." }
            }
        };
        let body = html! {
            (render_banner(words::get_severity(self), "class model", &words::format_headline(self), explanation))
            (render_notes(self.notes.iter().filter(|note| !words::is_detail_note(note))))
            (render_fields(&words::collect_fields(self)))
            @if classes.len() > 1 { h2 { "The probability of an arc" } (render_heat_map(self)) }
            h2 { "Classes" }
            p.note {
                "Degrees are out-degrees. Arcs inside is the share of a class's outgoing arcs that "
                "end in the same class."
                @if self.classes.iter().any(|class| !class.reliable) {
                    " A question mark flags a class with few seeds."
                }
            }
            (render_table(&build_overview_table(self, &classes)))
            h2 { "Degrees" }
            (render_degree_plot(self))
            details {
                summary { "Ranges of degrees, details and planarity" }
                (render_notes(self.notes.iter().filter(|note| words::is_detail_note(note))))
                (render_fields(&words::collect_detail_fields(self)))
                p.note {
                    "The model's degrees are the range that would hold 95% of a class's "
                    "out-degrees if the model held. Centralities are class means, not scores of "
                    "nodes, and leave out the model's own error."
                }
                (render_table(&build_details_table(self, &classes)))
            }
            h2 { "Settings" }
            p { "This command gives the same digits:" }
            (render_command(&build_arguments(self)))
        };
        render_page(&format!("{}: class model", self.graph), body)
    }
}

fn build_arguments(model: &ClassModel) -> Vec<String> {
    let graph = if model.has_no_path { GRAPH_PLACEHOLDER } else { &model.graph };
    let mut arguments = row!["delta-estimate", "classes", format_path_argument(graph)];
    arguments.extend(model.read_flags.iter().cloned());
    arguments.extend([
        if model.exact { "--exact".into() } else { format!("--sample-size={}", model.sample_size) },
        format!("--beta={}", model.beta),
        format!("--seed={}", model.seed),
    ]);
    // An α whose centralities overflow is the default, and would be rejected as an explicit
    // argument.
    if model.classes.iter().any(|class| class.katz.estimate.is_some()) {
        arguments.push(format!("--katz-alpha={}", model.katz_alpha));
    }
    if model.probabilities.iter().any(|pair| pair.imputed) {
        arguments.push("--impute".into());
    }
    arguments
}

/// Returns a table with a row for each class: its name, and then the cells from `format_cells`.
fn build_class_table(
    header: &[&str],
    classes: &[ClassView<'_>],
    format_cells: impl Fn(ClassView<'_>) -> Vec<String>,
) -> TextTable {
    let named_classes = classes.iter().zip(words::format_class_names(classes, NAME_WIDTH));
    let rows = named_classes
        .map(|(&view, name)| [row![name + view.get_warning_suffix()], format_cells(view)].concat());
    TextTable::new(header, rows)
}

fn build_overview_table(model: &ClassModel, classes: &[ClassView<'_>]) -> TextTable {
    let header = ["Class", "Nodes", "Mean degree", "Arcs inside", "p within"];
    build_class_table(&header, classes, |view| {
        row![
            format_thousands(view.class.size),
            view.format_mean_degree(),
            view.format_internal_fraction(),
            words::format_with_interval(model, view.get_internal_probability()),
        ]
    })
}

fn build_details_table(model: &ClassModel, classes: &[ClassView<'_>]) -> TextTable {
    let header =
        ["Class", "95% of degrees", "Model's degrees", "Mean in-degree", "Eigenvector", "Katz"];
    build_class_table(&header, classes, |view| {
        let class = view.class;
        let [low, high] = class.model_degree_interval;
        row![
            view.format_degree_range(),
            format!("{low}-{high}"),
            words::format_with_interval(model, class.degree),
            words::format_with_interval(model, class.eigenvector),
            words::format_with_interval(model, class.katz),
        ]
    })
}

fn render_degree_plot(model: &ClassModel) -> Markup {
    /// The minimum distance between points as a fraction of the axis, so that the page does not
    /// grow with the graph.
    const MIN_SPACING: f64 = 0.01;
    let distribution = &model.degree_distribution;
    let fractions_below = std::iter::once(&0.0).chain(&distribution.cumulative_shares);
    let mut points = Vec::new();
    for (&degree, fraction_below) in distribution.degrees.iter().zip(fractions_below) {
        if degree > 0 {
            points.push([f64::from(degree), 1.0 - fraction_below]);
        }
    }
    let x = ChartAxis::from_values(points.iter().map(|&[degree, _]| degree));
    let y = ChartAxis::from_values(points.iter().map(|&[_, fraction]| fraction));
    points.dedup_by(|[next, _], [previous, _]| {
        x.normalize_value(*next) - x.normalize_value(*previous) < MIN_SPACING
    });
    let mut chart = Chart::new(x, Some(y));
    chart.draw_series(&points, "observed", "Share of nodes with at least this out-degree");
    let caption = match model.exact {
        true => "Counted over all nodes.".into(),
        false => format!(
            "From the seeds. Every share is within {} of the whole graph's, 95 times in 100, so \
             the far tail is rough.",
            format_percent(distribution.band)
        ),
    };
    chart.render_figure("out-degree", "share", &caption)
}
