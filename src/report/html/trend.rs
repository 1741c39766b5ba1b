//! The page of a run in a history: its alerts, the trend by date, and then the run's own page.

use jiff::ToSpan;
use maud::{Markup, html};

use super::axis::{AxisTick, ChartAxis};
use super::chart::{Chart, CssClass};
use super::{Report, render_banner, render_page, run};
use crate::delta::Strength;
use crate::history::{Baseline, Date, Recorded, RunMetrics};
use crate::report::text::{Severity, alerts};
use crate::util::text::{escape_control_chars, format_count};

/// The charts show this many of the latest runs, so that the page does not grow for ever.
const MAX_CHARTED_RUNS: usize = 366;
/// The list shows this many of the latest runs that had alerts or were accepted.
const MAX_LISTED_RUNS: usize = 20;
/// More dates than this would not fit side by side on a narrow screen.
const MAX_DATE_TICKS: i32 = 4;

impl Report for Recorded {
    fn html(&self) -> String {
        let headline = alerts::format_headline(self);
        let explanation = html! {
            @for alert in &self.entry.alerts { p { (escape_control_chars(&alert.message)) } }
            @if let Some(step) = alerts::suggest_next_step(self) { p { strong { "Next: " } (step) } }
            p { (alerts::describe_baseline(self)) }
        };
        let severity =
            if self.entry.alerts.is_empty() { Severity::Neutral } else { Severity::Alert };
        let label = alerts::format_label(self);
        let body = html! {
            (render_banner(severity, &label, &headline, explanation))
            @if let Some(trend) = TrendCharts::new(self).filter(|trend| trend.runs.len() > 1) {
                (trend.render_charts())
            }
            (render_alert_list(&self.runs))
            h2 { "This run" }
            (run::render_finding_body(&self.finding))
        };
        render_page(&format!("{label}: {headline}"), body)
    }
}

/// The runs that are charted.
struct TrendCharts<'r> {
    runs: &'r [RunMetrics],
    /// Each run's day, where the latest run's is 0 and earlier ones are negative.
    days: Vec<f64>,
    current_date: Date,
}

impl<'r> TrendCharts<'r> {
    fn new(recorded: &'r Recorded) -> Option<Self> {
        let runs = &recorded.runs[recorded.runs.len().saturating_sub(MAX_CHARTED_RUNS)..];
        let current_run = runs.last()?;
        let mut days = vec![0.0; runs.len()];
        let mut next_day = 0.0;
        for (day, run) in days.iter_mut().zip(runs).rev() {
            *day = run.count_days_since(current_run).unwrap_or(next_day - 1.0);
            next_day = *day;
        }
        Some(Self { runs, days, current_date: current_run.date? })
    }

    fn render_charts(&self) -> Markup {
        let undated_count = self.runs.iter().filter(|run| run.date.is_none()).count() as u64;
        html! {
            h2 { "Trend" }
            @if undated_count > 0 {
                p.note { "The history has " (format_count(undated_count, "run")) " without a date, drawn a day apart." }
            }
            @if let Some(figure) = self.render_strength_chart() { h3 { "Strength" } (figure) }
            @if let Some(figure) = self.render_excess_chart() { h3 { "Excess" } (figure) }
            @if let Some(figure) = self.render_size_chart("arcs", |run| run.arcs, |baseline| baseline.arcs) {
                h3 { "Size" } (figure)
            }
            (self.render_size_chart("nodes", |run| run.nodes, |baseline| baseline.nodes).unwrap_or_default())
        }
    }

    fn render_strength_chart(&self) -> Option<Markup> {
        let get_advantage = |run: &RunMetrics| Some(run.advantage?.value);
        let min_advantage = self.runs.iter().filter_map(get_advantage).reduce(f64::min)?;
        let mut chart =
            self.create_empty_chart(ChartAxis::from_linear_range(min_advantage.min(0.0), 1.0));
        chart.draw_y_zone([0.0, Strength::WEAK_ADVANTAGE], "none");
        chart.draw_y_zone([Strength::WEAK_ADVANTAGE, Strength::MODERATE_ADVANTAGE], "weak");
        chart.draw_y_zone([Strength::MODERATE_ADVANTAGE, Strength::STRONG_ADVANTAGE], "moderate");
        chart.draw_y_zone([Strength::STRONG_ADVANTAGE, 1.0], "strong");
        self.draw_runs(&mut chart, get_advantage, |baseline| baseline.advantage);
        let caption = "How predictable hidden links are, beyond what the degrees tell.";
        Some(chart.render_figure("date", "advantage", caption))
    }

    /// Returns `None` if no run had a significant excess, as in a bipartite graph.
    fn render_excess_chart(&self) -> Option<Markup> {
        self.runs.iter().filter_map(|run| run.excess).find(|excess| excess.is_significant)?;
        let chart = self.build_chart(|run| Some(run.excess?.value), |baseline| baseline.excess)?;
        let caption = "The density among a node's neighbours, beyond what their degrees predict.";
        Some(chart.render_figure("date", "excess", caption))
    }

    fn render_size_chart(
        &self,
        noun: &str,
        get_run_value: fn(&RunMetrics) -> u64,
        get_baseline_value: fn(&Baseline) -> u64,
    ) -> Option<Markup> {
        let chart = self.build_chart(
            |run| Some(get_run_value(run) as f64),
            |baseline| Some(get_baseline_value(baseline) as f64),
        )?;
        let caption = format!("The number of {noun}. Its baseline is the last healthy run.");
        Some(chart.render_figure("date", noun, &caption))
    }

    /// Returns a chart whose vertical axis includes 0, so that noise does not look like change.
    fn build_chart(
        &self,
        get_run_value: impl Fn(&RunMetrics) -> Option<f64>,
        get_baseline_value: impl Fn(&Baseline) -> Option<f64>,
    ) -> Option<Chart> {
        self.runs.iter().find_map(&get_run_value)?;
        let baselines =
            self.runs.iter().filter_map(|run| get_baseline_value(run.baseline.as_ref()?));
        let values = self.runs.iter().filter_map(&get_run_value).chain(baselines);
        let mut chart = self.create_empty_chart(ChartAxis::from_values(values.chain([0.0])));
        self.draw_runs(&mut chart, get_run_value, get_baseline_value);
        Some(chart)
    }

    fn create_empty_chart(&self, y: ChartAxis) -> Chart {
        let span = -self.days.iter().copied().fold(0.0, f64::min);
        let padding = (0.02 * span).max(0.25);
        let step = (span as i32 / MAX_DATE_TICKS + 1) as usize;
        let ticks = (0..=span as i32).step_by(step).map(|days_ago| AxisTick {
            value: -f64::from(days_ago),
            label: self.current_date.saturating_sub(days_ago.days()).to_string(),
        });
        Chart::new(ChartAxis::from_linear_range(-span - padding, padding), Some(y))
            .with_ticks(ticks.collect())
    }

    fn draw_runs(
        &self,
        chart: &mut Chart,
        get_run_value: impl Fn(&RunMetrics) -> Option<f64>,
        get_baseline_value: impl Fn(&Baseline) -> Option<f64>,
    ) {
        let points = |value: &dyn Fn(&RunMetrics) -> Option<f64>| {
            let runs = self.days.iter().zip(self.runs);
            Vec::from_iter(runs.filter_map(|(&day, run)| Some([day, value(run)?])))
        };
        let baseline = |run: &RunMetrics| match run.is_baseline_start() {
            true => get_run_value(run),
            false => get_baseline_value(run.baseline.as_ref()?),
        };
        chart.draw_line(&points(&baseline), "baseline", "Baseline");
        chart.draw_series(&points(&get_run_value), "found", "Each run");
        let mut highlight_runs =
            |is_highlighted: fn(&RunMetrics) -> bool, style: CssClass, label: &str| {
                chart.draw_highlights(
                    &points(&|run| get_run_value(run).filter(|_| is_highlighted(run))),
                    style,
                    label,
                );
            };
        highlight_runs(|run| !run.is_healthy(), "alerted", "Alert");
        highlight_runs(|run| run.accepted, "accepted", "Accepted");
    }
}

fn render_alert_list(runs: &[RunMetrics]) -> Markup {
    let flagged_runs = runs.iter().rev().filter(|run| run.accepted || !run.is_healthy());
    let listed_runs = Vec::from_iter(flagged_runs.take(MAX_LISTED_RUNS));
    html! {
        @if !listed_runs.is_empty() {
            h3 { "Latest alerts" }
            dl {
                @for run in listed_runs {
                    dt { (run.date.map_or("No date".into(), |date| date.to_string())) }
                    dd {
                        @if run.accepted { "Accepted as the new baseline." }
                        @for alert in &run.alerts { (escape_control_chars(&alert.message)) " " }
                    }
                }
            }
        }
    }
}
