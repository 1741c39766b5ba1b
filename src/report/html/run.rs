//! The page of a run or a comparison.

use maud::{Markup, html};

use super::{
    Report, figures, format_graph_argument, render_banner, render_command, render_fields,
    render_notes, render_page, render_table,
};
use crate::Neighbors;
use crate::delta::{Comparison, Difference, Finding, Outcome};
use crate::report::numbers::{format_number, format_p_clause};
use crate::report::text::{LabeledValue, Severity, comparison, decision, run};
use crate::util::text::{escape_control_chars, format_count, format_thousands};

const CITATION: &str =
    "Guarracino, Miasnikof, Shestopaloff, Demni, Bravo and Lawryshyn, arXiv:2506.20111";

impl Report for Outcome {
    fn html(&self) -> String {
        render_page(
            &format!("{}: {}", self.graph.name, decision::format_headline(self)),
            self.render_page_body(),
        )
    }
}

impl Outcome {
    fn render_page_body(&self) -> Markup {
        let label =
            format!("strength: {} · verdict: {}", self.strength.name(), self.verdict.name());
        let explanation = html! {
            p { (escape_control_chars(&decision::explain_verdict(self))) }
            @if let Some(step) = decision::suggest_next_step(self) { p { strong { "Next: " } (escape_control_chars(&step)) } }
            @if let Some(command) = decision::suggest_next_command(self) { pre { code { (command) } } }
        };
        html! {
            (render_banner(decision::get_severity(self), &label, decision::format_headline(self), explanation))
            (render_notes(&self.notes))
            (render_evidence(self))
            (render_glossary())
            (render_reproduction_section(&[self], &build_run_arguments(&[self]), &describe_methods(self)))
        }
    }
}

impl Report for Comparison {
    fn html(&self) -> String {
        let title = format!(
            "{} against {}",
            self.first.format_dated_name(),
            self.second.format_dated_name()
        );
        render_page(&title, self.render_page_body())
    }
}

impl Comparison {
    /// Returns the command that reproduces this comparison.
    fn build_arguments(&self) -> Vec<String> {
        let Self { first, second, .. } = self;
        let mut command_arguments;
        if second.is_from_json() {
            command_arguments = build_run_arguments(&[first]);
            command_arguments.extend(["--against".into(), "EARLIER.json".into()]);
        } else {
            command_arguments = build_run_arguments(&[first, second]);
            command_arguments.extend(["--against".into(), format_graph_argument(&second.graph)]);
        }
        command_arguments.extend(["--min-change".into(), self.min_change.to_string()]);
        if first.graph.read_flags.is_empty() && !second.is_from_json() {
            command_arguments.extend(second.graph.read_flags.iter().cloned());
        }
        command_arguments
    }

    fn render_page_body(&self) -> Markup {
        let Self { first, second, .. } = self;
        let severity = match self.verdict {
            Difference::MoreClustered | Difference::LessClustered => Severity::Good,
            Difference::NoClearDifference | Difference::Untestable => Severity::Neutral,
        };
        let methods_text = format!(
            "{} We compared it with {} by Welch's t test on local density less its degree-based \
             prediction, requiring a change of {}% ({}).",
            describe_methods(first),
            second.format_dated_name(),
            format_number(100.0 * self.min_change),
            format_p_clause(self.excess_test.pooled.log10_p),
        );
        let headline = comparison::format_headline(self);
        let explanation =
            html! { p { (escape_control_chars(&comparison::explain_verdict(self))) } };
        html! {
            (render_banner(severity, self.verdict.name(), &headline, explanation))
            (render_notes(&self.notes))
            h2 { "Side by side" }
            (render_fields(&comparison::collect_name_fields(self)))
            (render_table(&comparison::build_metrics_table(self)))
            br;
            (render_table(&comparison::build_tests_table(self)))
            @for (label, outcome) in [("First", first), ("Second", second)] {
                h2 { (label) " graph: " (escape_control_chars(&outcome.format_dated_name())) }
                p {
                    strong { (decision::format_headline(outcome)) ". " }
                    (escape_control_chars(&decision::explain_verdict(outcome)))
                }
                (render_evidence(outcome))
            }
            (render_glossary())
            (render_reproduction_section(&[first, second], &self.build_arguments(), &methods_text))
        }
    }
}

impl Report for Finding {
    fn html(&self) -> String {
        match self {
            Self::Outcome(outcome) => outcome.html(),
            Self::Comparison(comparison) => comparison.html(),
        }
    }
}

/// Renders the body of a finding's page, for embedding in another page.
pub(super) fn render_finding_body(finding: &Finding) -> Markup {
    match finding {
        Finding::Outcome(outcome) => outcome.render_page_body(),
        Finding::Comparison(comparison) => comparison.render_page_body(),
    }
}

fn render_evidence(outcome: &Outcome) -> Markup {
    html! {
        (figures::render_strength_chart(outcome).unwrap_or_default())
        (render_fields(&run::collect_fields(outcome)))
        @if let Some(tests) = run::build_tests_table(outcome) { (render_table(&tests)) }
        @if run::has_densities(outcome) && !outcome.is_from_json() { (figures::render_density_charts(outcome)) }
    }
}

fn render_glossary() -> Markup {
    let terms = [
        (
            "Advantage",
            "Pairs of links are hidden, and their endpoints swapped to make false links. The advantage \
             is how much more often the true endpoints lie closer together in the rest of the graph. \
             It is 0 if links follow degrees alone, and near 1 if they follow clear groups.",
        ),
        (
            "Density",
            "The share of possible links among a node's neighbours that exist. Each such link \
             closes a triangle.",
        ),
        (
            "Excess",
            "Hubs alone make triangles. The excess is the density beyond what the neighbours' \
             degrees predict. It is the figure on which two graphs are compared.",
        ),
        (
            "δ",
            "Delta: how far the density lies above that of the whole graph, as a multiple of it. \
             It also grows with size and hubs, so a large δ does not by itself mean clusters.",
        ),
        ("Rep", "One random sample of nodes. The figures come from all reps together."),
        ("p", "The probability of a result this extreme if there were no such structure."),
    ];
    html! { h2 { "What the words mean" } (render_fields(&terms.map(|(term, text)| LabeledValue::new(term, text)))) }
}

fn render_reproduction_section(
    outcomes: &[&Outcome],
    arguments: &[String],
    methods: &str,
) -> Markup {
    let join_values = |value: &dyn Fn(&Outcome) -> String| {
        Vec::from_iter(outcomes.iter().map(|outcome| value(outcome))).join(" and ")
    };
    let settings = outcomes[0].settings;
    html! {
        h2 { "Settings" }
        (render_fields(&[
            LabeledValue::new("Neighbours", settings.neighbors.name()),
            LabeledValue::new("Sample size", join_values(&|outcome| format_thousands(outcome.settings.sample_size.into()))),
            LabeledValue::new("Reps", format_thousands(settings.reps.into())),
            LabeledValue::new("Level", settings.alpha.to_string()),
            LabeledValue::new("Pairs to hide", format_thousands(settings.pairs.into())),
            LabeledValue::new("Seed", settings.seed.to_string()),
            LabeledValue::new("Fingerprint", join_values(&|outcome| outcome.graph.fingerprint.clone())),
        ]))
        p { "This command gives the same digits:" }
        (render_command(arguments))
        h2 { "Methods, to cite" }
        p { (escape_control_chars(methods)) }
    }
}

/// Returns the command that reproduces the samples of `outcomes`.
fn build_run_arguments(outcomes: &[&Outcome]) -> Vec<String> {
    let Outcome { graph, settings, .. } = outcomes[0];
    // The sample size is clamped to a small graph's node count, so the maximum is the requested
    // size.
    let max_sample_size =
        outcomes.iter().map(|outcome| outcome.settings.sample_size).max().unwrap_or_default();
    let size = match settings.fraction {
        Some(fraction) => ("--fraction", fraction.to_string()),
        None => ("--sample-size", max_sample_size.to_string()),
    };
    let flags = [
        ("--reps", settings.reps.to_string()),
        size,
        ("--neighbors", settings.neighbors.name().into()),
        ("--alpha", settings.alpha.to_string()),
        ("--pairs", settings.pairs.to_string()),
        ("--seed", settings.seed.to_string()),
    ];
    let flags = flags.into_iter().flat_map(|(flag, value)| [flag.into(), value]);
    ["delta-run".into(), format_graph_argument(graph)]
        .into_iter()
        .chain(graph.read_flags.iter().cloned())
        .chain(flags)
        .collect()
}

fn describe_methods(outcome: &Outcome) -> String {
    let neighbors = match outcome.settings.neighbors {
        _ if !outcome.graph.directed => "neighbours",
        Neighbors::All => "successors and predecessors",
        Neighbors::Out => "successors",
        Neighbors::In => "predecessors",
    };
    let hidden_links = outcome.hidden_links.and_then(|test| {
        Some(format!(
            " We measured its strength with that program's hidden-link test on {} of links \
             (advantage = {}, {}).",
            format_count(test.pairs.into(), "pair"),
            run::format_advantage(test.advantage?),
            format_p_clause(test.log10_p),
        ))
    });
    format!(
        "We tested the clusterability of {} with the δ test ({CITATION}) on {} drawn uniformly \
         from {}, taking a node's {neighbors} as its neighbourhood (δ = {}, {}), and with the \
         degree-corrected test of clusterability {} (ratio = {}, {}).{}",
        outcome.graph.name,
        format_count(outcome.sampled_nodes, "node"),
        format_thousands(outcome.graph.nodes),
        format_number(outcome.delta),
        format_p_clause(outcome.delta_test.pooled.log10_p),
        env!("CARGO_PKG_VERSION"),
        format_number(outcome.degree_corrected.ratio),
        format_p_clause(outcome.degree_corrected.test.pooled.log10_p),
        hidden_links.unwrap_or_default(),
    )
}
