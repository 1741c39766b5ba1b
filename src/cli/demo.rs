//! `delta-run --demo`: two generated graphs that the paper's test alone cannot tell apart.

use super::Console;
use crate::delta::{self, Options};
use crate::error::Result;
use crate::generate::{BlockModel, Configuration, Model};

pub(super) fn run_demo(options: &Options, console: &Console<'_>) -> Result<()> {
    let node_count = 20_000;
    let communities = BlockModel {
        nodes: node_count,
        min_block: 20,
        max_block: 60,
        p_in: 0.2,
        p_out: 0.0002,
        ..Default::default()
    };
    let hubs = Configuration {
        nodes: node_count,
        exponent: 2.3,
        min_degree: 3,
        correlated: true,
        ..Default::default()
    };
    let examples: [(&str, &dyn Model); 2] = [
        ("Demo 1 of 2: a graph with planted communities", &communities),
        ("\nDemo 2 of 2: a random graph with hubs but no communities", &hubs),
    ];
    for (title, model) in examples {
        let outcome =
            delta::test(&model.generate(None, options.seed, console.job)?, options, console.job)?;
        if !console.json {
            console.print_text(&format!("{title}\n{}\n", "-".repeat(title.trim().len())))?;
        }
        console.print_result(&outcome)?;
    }
    if console.json { Ok(()) } else { console.print_text("\nTry your own: delta-run edges.txt\n") }
}
