//! The results of several graphs in one table.

use super::{Summary, TextBuilder};
use crate::delta::{Outcome, Strength};
use crate::report::numbers::format_number;
use crate::report::text::run::format_advantage;
use crate::report::text::{TextTable, row};
use crate::util::text::format_thousands;

/// The strongest graph comes first.
impl Summary for [Outcome] {
    fn summary(&self) -> String {
        let get_advantage = |outcome: &Outcome| outcome.hidden_links?.advantage;
        let mut ranked = Vec::from_iter(self);
        ranked.sort_by(|a, b| {
            let [advantage_a, advantage_b] =
                [a, b].map(|outcome| get_advantage(outcome).unwrap_or(f64::MIN));
            get_sort_rank(a.strength)
                .cmp(&get_sort_rank(b.strength))
                .then(advantage_b.total_cmp(&advantage_a))
        });
        let header = ["Graph", "Strength", "Verdict", "Advantage", "Excess", "Nodes", "Arcs"];
        let rows = ranked.into_iter().map(|outcome| {
            let excess = outcome.excess_density.map(|excess| excess.mean);
            row![
                outcome.graph.name,
                outcome.strength.name(),
                outcome.verdict.name(),
                get_advantage(outcome).map_or("none".into(), format_advantage),
                if outcome.two_sided { "bipartite".into() } else { format_number(excess) },
                format_thousands(outcome.graph.nodes),
                format_thousands(outcome.graph.arcs),
            ]
        });
        let mut builder = TextBuilder::default();
        builder.write_table(3, &TextTable::new(&header, rows));
        builder.write_blank_line();
        builder.write_paragraph(
            "Strong and moderate graphs are worth clustering. The advantage says how predictable \
             hidden links are, from 0 to 1. The excess is the density among a node's neighbours \
             beyond what their degrees predict.",
        );
        builder.into_string()
    }
}

/// An undecided graph may yet have structure, so it comes before one that has none.
fn get_sort_rank(strength: Strength) -> u8 {
    match strength {
        Strength::Strong => 0,
        Strength::Moderate => 1,
        Strength::Weak => 2,
        Strength::Undecided => 3,
        Strength::None => 4,
    }
}
