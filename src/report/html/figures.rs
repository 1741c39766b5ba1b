//! The figures of one graph's run.

use maud::{Markup, html};

use super::axis::ChartAxis;
use super::chart::{Chart, CssClass};
use crate::delta::{NeighborhoodSizeBin, Outcome, Strength};
use crate::report::numbers::{format_distinct, format_number};
use crate::report::text::run::format_advantage;

/// Markers closer than this fraction of an axis are repeated in a zoomed strip.
const MIN_MARKER_DISTANCE: f64 = 0.03;

/// The advantage on the scale of strengths.
pub(super) fn render_strength_chart(outcome: &Outcome) -> Option<Markup> {
    let test = outcome.hidden_links?;
    let (advantage, interval) = test.advantage.zip(test.interval)?;
    let mut scale = Chart::new(ChartAxis::from_linear_range(interval[0].min(0.0), 1.0), None);
    scale.draw_x_zone([0.0, Strength::WEAK_ADVANTAGE], "none");
    scale.draw_x_zone([Strength::WEAK_ADVANTAGE, Strength::MODERATE_ADVANTAGE], "weak");
    scale.draw_x_zone([Strength::MODERATE_ADVANTAGE, Strength::STRONG_ADVANTAGE], "moderate");
    scale.draw_x_zone([Strength::STRONG_ADVANTAGE, 1.0], "strong");
    scale.draw_whisker(interval, "found");
    let label = format!("This graph: {}, with its 95% interval", format_advantage(advantage));
    scale.draw_marker(advantage, "found", label);
    let caption = "How predictable hidden links are, beyond what the degrees tell.";
    Some(html! { h3 { "Strength" } (scale.render_figure("advantage", "", caption)) })
}

pub(super) fn render_density_charts(outcome: &Outcome) -> Markup {
    html! {
        @if let Some(figures) = render_density_histogram(outcome) { h3 { "Local densities" } (figures) }
        @if let Some(figure) = render_delta_histogram(outcome) { h3 { "How much δ varies between reps" } (figure) }
        @if let Some(figure) = render_density_by_size(outcome) { h3 { "Density by neighbourhood size" } (figure) }
    }
}

/// A vertical line on the chart of local densities.
struct DensityMarker {
    value: f64,
    style: CssClass,
    label: String,
    /// The 95% interval, which only the observed mean has.
    interval: Option<[f64; 2]>,
}

fn create_density_markers(outcome: &Outcome) -> Option<[DensityMarker; 3]> {
    let global = outcome.graph.density?;
    let mean = outcome.mean_local_density?;
    let predicted = outcome.mean_expected_density?;
    let interval = outcome.delta_interval?.map(|delta| (delta + 1.0) * global);
    let [mean_text, predicted_text, global_text] = format_distinct([mean, predicted, global]);
    let create_marker =
        |value, style, label, interval| DensityMarker { value, style, label, interval };
    Some([
        create_marker(mean, "observed", format!("Mean: {mean_text}"), Some(interval)),
        create_marker(
            predicted,
            "predicted",
            format!("Mean that degrees predict: {predicted_text}"),
            None,
        ),
        create_marker(global, "global", format!("Global density: {global_text}"), None),
    ])
}

fn draw_markers(chart: &mut Chart, markers: &[DensityMarker]) {
    for marker in markers {
        chart.draw_marker(marker.value, marker.style, marker.label.clone());
    }
}

fn render_density_histogram(outcome: &Outcome) -> Option<Markup> {
    const BAR_COUNT: usize = 48;
    let markers = create_density_markers(outcome)?;
    let bins = outcome.distribution.build_fine_bins(outcome.graph.density?);

    // The axis excludes 0.1% of the nodes at each end, so that a few outliers cannot compress the
    // others into one bar.
    let node_count: u64 = bins.iter().map(|bin| bin.nodes).sum();
    let outlier_count = node_count / 1000;
    let mut axis_values = Vec::from_iter(markers.iter().map(|marker| marker.value));
    let mut nodes_before = 0;
    for bin in &bins {
        if nodes_before + bin.nodes > outlier_count && nodes_before < node_count - outlier_count {
            axis_values.extend([bin.low, bin.high]);
        }
        nodes_before += bin.nodes;
    }
    let axis = ChartAxis::from_values(axis_values.into_iter().filter(|&value| value > 0.0));

    let sampled_count = outcome.sampled_nodes as f64;
    let fractions = bins.iter().map(|bin| ([bin.low, bin.high], bin.nodes as f64 / sampled_count));
    let mut chart =
        Chart::from_histogram(axis, BAR_COUNT, fractions, 1.0 - outcome.triangle_share?);
    draw_markers(&mut chart, &markers);
    let caption = "Groups that close triangles put the mean to the right of both other lines.";
    Some(html! {
        (chart.render_figure("local density", "% of measured nodes", caption))
        (render_zoomed_strip(&markers, axis).unwrap_or_default())
    })
}

/// Renders a zoomed strip for the `markers` that overlap on `axis`, if any do.
fn render_zoomed_strip(markers: &[DensityMarker], axis: ChartAxis) -> Option<Markup> {
    let is_overlapping = |marker: &&DensityMarker| {
        let distance = |other: &DensityMarker| {
            (axis.normalize_value(other.value) - axis.normalize_value(marker.value)).abs()
        };
        // The count includes the marker itself.
        markers.iter().filter(|other| distance(other) < MIN_MARKER_DISTANCE).count() > 1
    };
    let overlapping = Vec::from_iter(markers.iter().filter(is_overlapping));
    if overlapping.is_empty() {
        return None;
    }
    let interval = overlapping.iter().find_map(|marker| marker.interval);
    let axis_values =
        overlapping.iter().map(|marker| marker.value).chain(interval.into_iter().flatten());
    let mut strip = Chart::new(ChartAxis::from_values(axis_values), None);
    let mut caption = String::from("A close-up of the lines that crowd together above.");
    if let Some(interval) = interval.filter(|[low, high]| high > low) {
        strip.draw_band(interval, "observed");
        caption += " The band is the mean's 95% interval.";
    }
    draw_markers(&mut strip, markers);
    Some(strip.render_figure("density", "", &caption))
}

fn render_delta_histogram(outcome: &Outcome) -> Option<Markup> {
    let deltas = Vec::from_iter(outcome.trials.iter().filter_map(|trial| trial.delta));
    let low = deltas.iter().copied().reduce(f64::min)?;
    let high = deltas.iter().copied().reduce(f64::max)?;
    if low == high {
        return None;
    }
    let predicted = outcome.mean_expected_density? / outcome.graph.density? - 1.0;
    /// A marker more than this many ranges away would compress the bars.
    const MAX_MARKER_DISTANCE: f64 = 4.0;
    let shows_predicted =
        (low - predicted).max(predicted - high) < MAX_MARKER_DISTANCE * (high - low);
    let axis = ChartAxis::from_values([low, high, if shows_predicted { predicted } else { low }]);
    let bar_count = (2 * deltas.len().isqrt()).clamp(8, 40);
    let mut chart = Chart::from_histogram(
        axis,
        bar_count,
        deltas.iter().map(|&delta| ([delta; 2], 1.0 / deltas.len() as f64)),
        0.0,
    );
    let mean = deltas.iter().sum::<f64>() / deltas.len() as f64;
    chart.draw_marker(mean, "observed", format!("Mean of the reps: {}", format_number(mean)));
    let label = format!("δ that the degrees alone predict: {}", format_number(predicted));
    let caption = match shows_predicted {
        true => "Each rep is an independent sample.".into(),
        false => format!("Each rep is an independent sample. Outside the chart is the {label}."),
    };
    chart.draw_marker(predicted, "predicted", label);
    Some(chart.render_figure("δ", "% of reps", &caption))
}

fn render_density_by_size(outcome: &Outcome) -> Option<Markup> {
    let bins =
        Some(outcome.distribution.compute_means_by_size()).filter(|bins| !bins.is_empty())?;
    let points = |value: fn(&NeighborhoodSizeBin) -> f64| {
        Vec::from_iter(bins.iter().map(|bin| [bin.neighbors, value(bin)]))
    };
    let observed = points(|bin| bin.density);
    let predicted = points(|bin| bin.expected);
    let densities = || observed.iter().chain(&predicted).map(|point| point[1]);
    let without_zeros = ChartAxis::from_values(densities().filter(|&density| density > 0.0));
    let y =
        if without_zeros.is_log() { without_zeros } else { ChartAxis::from_values(densities()) };
    let mut chart =
        Chart::new(ChartAxis::from_values(bins.iter().map(|bin| bin.neighbors)), Some(y));
    chart.draw_series(&observed, "observed", "Observed");
    chart.draw_series(&predicted, "predicted", "Predicted by degrees");
    let zeros_notice = if y.is_log() && densities().any(|density| density == 0.0) {
        " Means of 0 are not drawn."
    } else {
        ""
    };
    let caption = format!(
        "Means over nodes of like size. Where the lines meet, the degrees explain the \
         density.{zeros_notice}"
    );
    Some(chart.render_figure("neighbours", "mean density", &caption))
}
