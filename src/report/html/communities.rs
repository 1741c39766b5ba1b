//! The pages of found communities and of scored classes.

use maud::{Markup, html};

use super::axis::ChartAxis;
use super::chart::Chart;
use super::{
    Report, format_graph_argument, render_banner, render_command, render_fields, render_notes,
    render_page, render_table,
};
use crate::cluster::{Clustering, Overview, Scores};
use crate::report::text::{Severity, communities as words};
use crate::util::text::{escape_control_chars, format_count};

const NAMES_WIDTH: usize = 120;
const MATRIX_NAME_WIDTH: usize = 28;
const MAX_DISPLAYED_CLASSES: usize = 100;
/// The tint of the cell with the maximum count, in percent. Text must stay readable on it.
const MAX_TINT_PERCENT: f64 = 45.0;

const CONDUCTANCE_DEFINITION: &str = "Conductance is the share of a group's links that cross its border: \
    0 if it is cut off from the rest, and near 1 if it is no group at all.";

const BORDERS_DEFINITION: &str = "Agreement says how many of the links between parents another run \
    cuts too: 0 by chance, and 1 if all. Shift retention is the fraction of the modularity that remains \
    when every border moves by one link. It is near 1 in a lattice.";

impl Report for Clustering {
    fn html(&self) -> String {
        let mut arguments = vec!["delta-cluster".into(), format_graph_argument(&self.graph)];
        arguments.extend(self.graph.read_flags.iter().cloned());
        if self.parent.is_none() {
            arguments.extend(["--resolution".into(), self.resolution.to_string()]);
        }
        arguments.extend([
            "--rounds".into(),
            self.rounds.to_string(),
            "--seed".into(),
            self.seed.to_string(),
        ]);
        let label = format!("verdict: {}", self.verdict.name());
        let explanation = html! { p { (words::explain_verdict(self)) } };
        let body = html! {
            (render_banner(words::get_severity(self), &label, words::format_headline(self), explanation))
            (render_notes(&self.notes))
            h2 { "Modularity" }
            (render_held_out_chart(self).unwrap_or_default())
            (render_fields(&words::collect_fields(self)))
            @if self.borders.is_some() { p.note { (BORDERS_DEFINITION) } }
            h2 { "Communities" }
            (render_level("Community", &self.overview, self.graph.nodes))
            // Parents that are the communities themselves would only repeat them.
            @if let Some(parent) = self.parent.as_ref().filter(|parent| parent.communities < self.communities) {
                h2 { "Parents" }
                p { "Each parent is a group of entire communities, chosen by modularity." }
                (render_level("Parent", &parent.overview, self.graph.nodes))
            }
            h2 { "Settings" }
            p { "This command gives the same communities:" }
            (render_command(&arguments))
        };
        render_page(&format!("{}: {}", self.graph.name, words::format_headline(self)), body)
    }
}

impl Report for Scores {
    fn html(&self) -> String {
        let headline = words::format_scores_headline(self);
        let explanation =
            html! { p { (words::explain_scores(self)) } p { (words::FITTED_PARTITION_WARNING) } };
        let names = words::format_class_names(self, self.overview.largest.len(), MATRIX_NAME_WIDTH);
        let body = html! {
            (render_banner(Severity::Neutral, "given classes", &headline, explanation))
            (render_notes(&self.notes))
            (render_fields(&words::collect_scores_fields(self)))
            h2 { "Sizes" }
            (render_size_histogram(&self.overview, self.graph.nodes, "class"))
            h2 { "Classes" }
            p.note {
                (CONDUCTANCE_DEFINITION) " Local density is the share of pairs of a node's neighbours that "
                "are linked, as a mean over the class."
            }
            (render_table(&words::build_classes_table(self, MAX_DISPLAYED_CLASSES, NAMES_WIDTH)))
            @if let Some(others) = words::describe_omitted_classes(self, MAX_DISPLAYED_CLASSES) { p.note { (others) } }
            (render_link_matrix(&self.overview, &names))
        };
        render_page(&format!("{}: {headline}", self.graph.name), body)
    }
}

/// Renders the sizes, the largest groups and the links between them, for a level whose groups are called `noun`.
fn render_level(noun: &str, overview: &Overview, node_count: u64) -> Markup {
    let ids = overview.largest.iter().map(|group| group.community.to_string());
    html! {
        (render_size_histogram(overview, node_count, &noun.to_lowercase()))
        h3 { "The largest" }
        p.note { (CONDUCTANCE_DEFINITION) }
        div.members { (render_table(&words::build_communities_table(noun, overview, node_count, NAMES_WIDTH))) }
        (render_link_matrix(overview, &Vec::from_iter(ids)))
    }
}

fn render_held_out_chart(clustering: &Clustering) -> Option<Markup> {
    let interval = clustering.held_out_interval?;
    let axis_min = interval[0].min(clustering.modularity).min(0.0);
    let mut chart = Chart::new(ChartAxis::from_linear_range(axis_min, 1.0), None);
    chart.draw_band(interval, "observed");
    chart.draw_marker(clustering.held_out_modularity?, "observed", "On hidden links".into());
    chart.draw_marker(clustering.modularity, "predicted", "On the links that were fitted".into());
    let caption = "A tenth of the links were hidden, the rest were clustered, and the communities \
        were scored on the hidden ones. Without communities that score is near 0, however high \
        the fitted one.";
    Some(chart.render_figure("modularity", "", caption))
}

/// A bar for each doubling of the size.
fn render_size_histogram(overview: &Overview, node_count: u64, noun: &str) -> Markup {
    /// The axis spans at least this many, so that it has ticks and one bar does not fill it.
    const MIN_DOUBLINGS: u32 = 6;
    let doublings = (overview.sizes.largest.ilog2() + 1).max(MIN_DOUBLINGS);
    let axis = ChartAxis::from_log_range(1.0, (1_u64 << doublings) as f64);
    let fractions = overview.sizes.histogram.iter().map(|bin| {
        let middle = f64::from(bin.low) * std::f64::consts::SQRT_2;
        ([middle, middle], f64::from(bin.nodes) / node_count as f64)
    });
    Chart::from_histogram(axis, doublings as usize, fractions, 0.0).render_figure(
        &format!("nodes in the {noun}"),
        "% of nodes",
        &format!("The share of all nodes, by the size of the {noun} that they are in."),
    )
}

/// A table of the arcs between the largest groups.
fn render_link_matrix(overview: &Overview, names: &[String]) -> Markup {
    /// Longer names are rotated, so that ten columns fit the page.
    const MAX_HORIZONTAL_NAME_LEN: usize = 5;
    let has_long_names = names.iter().any(|name| name.chars().count() > MAX_HORIZONTAL_NAME_LEN);
    let matrix = &overview.arcs_between;
    let is_off_diagonal = |row: usize, column: usize| row != column;
    let cells = matrix.iter().enumerate().flat_map(|(row, cells)| {
        cells.iter().enumerate().filter(move |(column, _)| is_off_diagonal(row, *column))
    });
    let max_arc_count = cells.map(|(_, &arcs)| arcs).max().unwrap_or(0).max(1);
    let format_tint = |arcs: u64| {
        let tint_percent = MAX_TINT_PERCENT * arcs as f64 / max_arc_count as f64;
        format!("background: color-mix(in srgb, var(--heat) {tint_percent:.0}%, transparent)")
    };
    html! {
        @if names.len() > 1 {
            h3 { "Links between the largest" }
            p.note {
                "Arcs between each two, both ways together; an undirected edge is two arcs. "
                "The diagonal has the arcs inside each."
            }
            div.scroll { table.matrix."long-names"[has_long_names] {
                thead { tr { th {} @for name in names { th { span { (escape_control_chars(name)) } } } } }
                tbody { @for (row, cells) in matrix.iter().enumerate() { tr {
                    td { (escape_control_chars(&names[row])) }
                    @for (column, &arcs) in cells.iter().enumerate() {
                        @if is_off_diagonal(row, column) {
                            td style=(format_tint(arcs)) title=(format_count(arcs, "arc")) { (abbreviate_count(arcs)) }
                        } @else {
                            td title=(format_count(arcs, "arc")) { strong { (abbreviate_count(arcs)) } }
                        }
                    }
                } } }
            } }
        }
    }
}

/// A count in at most five characters.
fn abbreviate_count(count: u64) -> String {
    match count {
        ..10_000 => count.to_string(),
        10_000..10_000_000 => format!("{}k", (count + 500) / 1000),
        _ => format!("{}M", (count + 500_000) / 1_000_000),
    }
}
