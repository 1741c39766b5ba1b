//! Text that describes detected communities and scored classes.

use unicode_width::UnicodeWidthStr;

use super::classes::format_class_name;
use super::{LabeledValue, Severity, TextTable, describe_graph_size, has_note, truncation};
use crate::cluster::{
    BorderKind, Borders, Clustering, Community, LevelSummary, Member, Overview, Scores, Verdict,
};
use crate::graph::GraphFacts;
use crate::message::NoteCode;
use crate::report::numbers::{format_number, format_percent};
use crate::util::text::{format_count, format_thousands, truncate_for_display};

/// Real communities with a held-out modularity below this contain few more links than in a random
/// graph.
const LOW_MODULARITY_THRESHOLD: f64 = 0.1;

pub const FITTED_PARTITION_WARNING: &str = "A partition that was fitted to this graph cannot be checked on \
    held-out links, since it has seen them all. Its modularity can then be high on pure noise. \
    Labels that were made without the links are scored fairly.";

/// Formats a modularity with three decimals, whatever its magnitude.
fn format_three_decimals(value: f64) -> String {
    format!("{value:.3}").replace("-0.000", "0.000")
}

pub fn format_headline(clustering: &Clustering) -> &'static str {
    let is_low_modularity =
        clustering.held_out_modularity.is_some_and(|held_out| held_out < LOW_MODULARITY_THRESHOLD);
    match clustering.verdict {
        Verdict::Real if is_low_modularity => "The communities are real, but faint",
        Verdict::Real => "The communities are real",
        Verdict::PartlyReal => "The communities are partly real, and partly fitted noise",
        Verdict::Noise if has_note(&clustering.notes, NoteCode::DegreesOrOrder) => {
            "The groups only follow the nodes' degrees or the links' order"
        }
        Verdict::Noise => "The communities are only fitted noise",
        Verdict::Undecided if has_note(&clustering.notes, NoteCode::NotCheckable) => {
            "Hidden links cannot check these communities"
        }
        Verdict::Undecided => "Too few links to tell whether the communities are real",
        Verdict::NoCommunities => "No communities were found",
        Verdict::Arbitrary => "The groups hold on hidden links, but their borders are arbitrary",
    }
}

pub fn get_severity(clustering: &Clustering) -> Severity {
    match clustering.verdict {
        Verdict::Real => Severity::Good,
        Verdict::PartlyReal | Verdict::Arbitrary => Severity::Warning,
        Verdict::Noise | Verdict::Undecided | Verdict::NoCommunities => Severity::Neutral,
    }
}

pub fn explain_verdict(clustering: &Clustering) -> String {
    if clustering.verdict == Verdict::NoCommunities {
        return "At this resolution, no division was found that holds more links than chance would."
            .into();
    }
    let fitted = format_three_decimals(clustering.modularity);
    let Some(held_out) = clustering.held_out_modularity.map(format_three_decimals) else {
        return format!("Modularity is {fitted}, but no link could be hidden to check it.");
    };
    let conclusion = match clustering.verdict {
        Verdict::Noise if has_note(&clustering.notes, NoteCode::DegreesOrOrder) => {
            " A random graph with these degrees and this order scores as much."
        }
        Verdict::Undecided if has_note(&clustering.notes, NoteCode::NotCheckable) => "",
        Verdict::Noise => {
            " The rest comes from fitting these very links, as it would in a random graph."
        }
        Verdict::PartlyReal => " Trust their cores, but not their borders.",
        Verdict::Arbitrary => {
            " But another run draws other borders that fit as well, as in a lattice or a road \
             network. Use the groups to divide the graph, not to describe it."
        }
        Verdict::Undecided => " That figure is too uncertain to judge by.",
        Verdict::Real | Verdict::NoCommunities => "",
    };
    format!(
        "Modularity is {fitted}, and {held_out} on links that were hidden from the clustering.\
         {conclusion}"
    )
}

pub fn collect_fields(clustering: &Clustering) -> Vec<LabeledValue> {
    let held_out = match clustering.held_out_modularity.zip(clustering.held_out_interval) {
        Some((held_out, [low, high])) => format!(
            "{} (95% interval {} to {}), on {}",
            format_three_decimals(held_out),
            format_three_decimals(low),
            format_three_decimals(high),
            format_count(clustering.hidden_links, "hidden link")
        ),
        None => "none: no link was hidden".into(),
    };
    let mut fields = vec![
        LabeledValue::new("Held out", held_out),
        LabeledValue::new(
            "Modularity",
            describe_modularity(
                clustering.modularity,
                clustering.resolution,
                clustering.modularity_at_resolution,
            ),
        ),
        LabeledValue::new(
            "Communities",
            describe_sizes(clustering.communities, &clustering.overview),
        ),
    ];
    fields.extend(
        clustering
            .parent
            .as_ref()
            .map(|parent| LabeledValue::new("Parents", describe_parents(parent))),
    );
    fields.extend(
        clustering.borders.map(|borders| LabeledValue::new("Borders", describe_borders(borders))),
    );
    fields.push(LabeledValue::new("Graph", describe_graph(&clustering.graph)));
    fields
}

fn describe_parents(parent: &LevelSummary) -> String {
    let held_out = parent
        .held_out_modularity
        .map_or_default(|held_out| format!(", and {} held out", format_three_decimals(held_out)));
    format!(
        "{}; modularity {}{held_out} [{}]",
        describe_sizes(parent.communities, &parent.overview),
        format_three_decimals(parent.modularity),
        parent.verdict.name()
    )
}

fn describe_borders(borders: Borders) -> String {
    let kind = match borders.kind {
        BorderKind::Stable => "stable",
        BorderKind::Spatial => "spatial",
        BorderKind::Unstable => "unstable",
    };
    let second_fit = borders.second_fit.map_or_default(|fit| {
        format!(
            "; a second fit agrees {:.2} on communities and {:.2} on parents",
            fit.community_agreement, fit.parent_agreement
        )
    });
    format!(
        "{kind}: agreement {:.2}, shift retention {:.2}{second_fit}",
        borders.agreement, borders.shift_retention
    )
}

pub fn format_scores_headline(scores: &Scores) -> String {
    format!("These classes have modularity {}", format_three_decimals(scores.modularity))
}

pub fn explain_scores(scores: &Scores) -> String {
    format!(
        "They hold {} of the arcs, where chance would put {}.",
        format_percent(scores.share_inside),
        format_percent((scores.share_inside - scores.modularity).max(0.0))
    )
}

pub fn collect_scores_fields(scores: &Scores) -> Vec<LabeledValue> {
    let at_resolution = scores.modularity_at_resolution;
    vec![
        LabeledValue::new(
            "Modularity",
            describe_modularity(scores.modularity, scores.resolution, at_resolution),
        ),
        LabeledValue::new("Classes", describe_sizes(scores.communities, &scores.overview)),
        LabeledValue::new(
            "Labels",
            scores.labels_file.clone().unwrap_or_else(|| "the graph's own classes".into()),
        ),
        LabeledValue::new("Graph", describe_graph(&scores.graph)),
    ]
}

fn describe_modularity(standard_modularity: f64, resolution: f64, at_resolution: f64) -> String {
    if resolution == 1.0 {
        return format!("{} on all links", format_three_decimals(standard_modularity));
    }
    format!(
        "{} on all links; {} at resolution {resolution}",
        format_three_decimals(standard_modularity),
        format_three_decimals(at_resolution)
    )
}

fn describe_sizes(count: u32, overview: &Overview) -> String {
    let sizes = &overview.sizes;
    let count = format_thousands(count.into());
    let largest = format_count(sizes.largest.into(), "node");
    if sizes.smallest == sizes.largest {
        return format!("{count}, of {largest}");
    }
    let singletons = match sizes.singletons {
        0 => String::new(),
        singletons => format!("; {} of one node", format_thousands(singletons.into())),
    };
    let [smallest, median] =
        [sizes.smallest, sizes.median].map(|size| format_thousands(size.into()));
    format!("{count}, of {smallest} to {largest} (median {median}){singletons}")
}

fn describe_graph(graph: &GraphFacts) -> String {
    format!("{}: {}", graph.name, describe_graph_size(graph.nodes, graph.arcs, graph.directed))
}

/// The largest communities. As many members are named as fit in `width` columns.
pub fn build_communities_table(
    noun: &str,
    overview: &Overview,
    node_count: u64,
    width: usize,
) -> TextTable {
    let header = [noun, "Best-linked members", "Nodes", "Share", "Conductance"];
    let rows = overview.largest.iter().map(|community| {
        vec![
            community.community.to_string(),
            format_members(community, width),
            format_thousands(community.size.into()),
            format_percent(f64::from(community.size) / node_count as f64),
            format_number(community.conductance),
        ]
    });
    TextTable::new(&header, rows)
}

fn format_members(community: &Community, width: usize) -> String {
    let format_member = |member: &Member| {
        let side = member.side.map_or_default(|side| format!(" (side {side})"));
        truncate_for_display(member.node.as_bytes()) + &side
    };
    let names = Vec::from_iter(community.members.iter().map(format_member));
    let mut longest_first = (1..=names.len()).rev().map(|count| names[..count].join(", "));
    longest_first.find(|list| list.width() <= width).unwrap_or_else(|| {
        truncation::truncate_names(names.first().map(String::as_str), width).concat()
    })
}

/// Returns the names of the `max_count` largest classes, in at most `width` columns each.
pub fn format_class_names(scores: &Scores, max_count: usize, width: usize) -> Vec<String> {
    truncation::truncate_names(
        scores.classes.iter().take(max_count).map(|class| format_class_name(&class.name)),
        width,
    )
}

/// Returns a table of the `max_count` largest classes.
pub fn build_classes_table(scores: &Scores, max_count: usize, name_width: usize) -> TextTable {
    let header = ["Class", "Nodes", "Share", "Conductance", "Local density"];
    let rows = scores.classes.iter().zip(format_class_names(scores, max_count, name_width)).map(
        |(class, name)| {
            vec![
                name,
                format_thousands(class.size.into()),
                format_percent(f64::from(class.size) / scores.graph.nodes as f64),
                format_number(class.conductance),
                format_number(class.mean_local_density),
            ]
        },
    );
    TextTable::new(&header, rows)
}

/// Describes the classes that a table of `row_count` rows omits, if any.
pub fn describe_omitted_classes(scores: &Scores, row_count: usize) -> Option<String> {
    let omitted_count = scores.classes.len().saturating_sub(row_count) as u64;
    (omitted_count > 0).then(|| {
        format!("And {}, which --json lists.", format_count(omitted_count, "smaller class"))
    })
}
