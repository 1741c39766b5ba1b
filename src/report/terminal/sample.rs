//! A sample of a graph, and how faithful it is.

use super::{Summary, TextBuilder};
use crate::report::text::{TextTable, row};
use crate::sample::{Score, Scored};
use crate::util::text::{format_count, format_thousands};

/// From this mean distance on, the summary suggests trying the other methods.
const POOR_DISTANCE: f64 = 0.25;

impl Summary for Scored {
    fn summary(&self) -> String {
        let selected = &self.kept;
        let has_all_methods = !self.methods.is_empty();
        let mut builder = TextBuilder::default();
        builder.write_paragraph(format!(
            "{} sample of {}{}: {}, {}",
            selected.method.name(),
            self.graph,
            if has_all_methods { ", the closest of the eight" } else { "" },
            format_count(selected.nodes, "node"),
            format_count(selected.arcs, "arc")
        ));
        builder.write_blank_line();
        let error = match selected.distances.error_bound {
            0.0 => String::new(),
            bound => format!(", give or take {bound:.3}"),
        };
        builder.write_line(format!("Distances to the whole graph, from 0 (alike) to 1{error}:"));
        let scores = if has_all_methods { &self.methods } else { std::slice::from_ref(selected) };
        let header = ["Method", "Nodes", "Arcs", "In-degree", "Out-degree", "Density", "Mean"];
        builder.write_table(1, &TextTable::new(&header, scores.iter().map(build_score_row)));
        if !has_all_methods && selected.distances.mean >= POOR_DISTANCE {
            builder.write_blank_line();
            builder.write_line(
                "That is far. --method all tries the eight samplers, and keeps the closest.",
            );
        }
        builder.into_string()
    }
}

fn build_score_row(score: &Score) -> Vec<String> {
    let format_distance = |distance: f64| format!("{distance:.3}");
    row![
        score.method.name(),
        format_thousands(score.nodes),
        format_thousands(score.arcs),
        format_distance(score.distances.in_degree),
        format_distance(score.distances.out_degree),
        score.distances.local_density.map_or("none".into(), format_distance),
        format_distance(score.distances.mean),
    ]
}
