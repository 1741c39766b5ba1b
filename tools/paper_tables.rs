//! Regenerates the tables of the δ test's paper (arXiv:2506.20111), with our counts next to the
//! published ones.
//!
//! `cargo run --release --example paper-tables`

use std::path::PathBuf;

use clap::Parser;
use clusterability::SampleSize;
use clusterability::delta::{self, Against, Options};
use clusterability::generate::{BlockModel, Caveman, Configuration, ErdosRenyi, Model};
use clusterability::{ConvertOptions, DEFAULT_SEED, Graph, Job, Limits, Neighbors, Result, load};

const REPS: u32 = 500;
const FRACTIONS: [f64; 3] = [0.005, 0.01, 0.1];

/// Print the paper's rejection counts out of 500, next to the reproduced counts.
#[derive(Parser)]
struct PaperTablesArgs {
    /// SNAP's amazon0505, as an edge list or a .csr file
    #[arg(long)]
    amazon: Option<PathBuf>,
    /// SNAP's wiki-topcats
    #[arg(long)]
    wiki: Option<PathBuf>,
    /// The paper does not say which it used; `out` fits its Table 1 best
    #[arg(long, value_enum, default_value = "out")]
    neighbors: Neighbors,
    /// The seed of the graphs and the samples
    #[arg(long, default_value_t = DEFAULT_SEED)]
    seed: u64,
}

/// The graph of a table row, and whether the published count applies to it.
struct TableGraph {
    label: String,
    graph: Graph,
    is_paper_graph: bool,
}

impl TableGraph {
    fn format_published_count(&self, other: &Self, count: u32) -> String {
        if self.is_paper_graph && other.is_paper_graph {
            count.to_string()
        } else {
            "not in the paper".into()
        }
    }
}

/// Loads `path`, which counts as the paper's graph only if it has `expected_node_count` nodes.
fn load_real_graph(
    path: Option<&PathBuf>,
    name: &str,
    expected_node_count: u32,
    job: &Job,
) -> Result<Option<TableGraph>> {
    let Some(path) = path else { return Ok(None) };
    let (graph, _) = load(path, &ConvertOptions::default(), job)?;
    // A Wikipedia-sized generated graph can have the same nodes; only the real one has these arcs.
    let is_paper_graph = graph.nodes() == expected_node_count
        && [3_356_824, 28_511_807].contains(&(graph.arcs() + graph.info().self_loops_dropped));
    let file = path.file_name().unwrap_or_default().to_string_lossy();
    let label = if is_paper_graph {
        name.into()
    } else {
        format!("{} (in place of {name})", file.escape_debug())
    };
    Ok(Some(TableGraph { label, graph, is_paper_graph }))
}

fn render_tables(args: &PaperTablesArgs) -> Result<String> {
    let job = Job::new(&Limits::default())?;
    let (amazon, wiki) = (
        load_real_graph(args.amazon.as_ref(), "Amazon", 410_236, &job)?,
        load_real_graph(args.wiki.as_ref(), "Wiki", 1_791_489, &job)?,
    );
    let generate_graph = |label: &str, model: &dyn Model| {
        Ok::<_, clusterability::Error>(TableGraph {
            label: label.into(),
            graph: model.generate(None, args.seed, &job)?,
            is_paper_graph: true,
        })
    };
    let (cm, er) = (
        generate_graph("CM", &Configuration::default())?,
        generate_graph("ER", &ErdosRenyi::default())?,
    );
    let (caveman, sbm) = (
        generate_graph("Caveman", &Caveman::default())?,
        generate_graph("SBM", &BlockModel::default())?,
    );
    let options = |fraction| Options {
        reps: REPS,
        sample_size: SampleSize::Fraction(fraction),
        neighbors: args.neighbors,
        seed: args.seed,
        pairs: 0,
        ..Options::default()
    };
    let format_row = |table_graph: &TableGraph, fraction: f64, published: u32| -> Result<String> {
        let outcome = delta::test(&table_graph.graph, &options(fraction), &job)?;
        let [rejections, corrected] = [outcome.delta_test, outcome.degree_corrected.test]
            .map(|test| test.rejections.unwrap_or_default());
        Ok(format!(
            "| {} | {}% | {} | {rejections} | {corrected} |\n",
            table_graph.label,
            100.0 * fraction,
            table_graph.format_published_count(table_graph, published)
        ))
    };
    let table_header =
        "| Graph | Sample | Paper | Ours | Ours, degree-corrected |\n|---|--:|--:|--:|--:|\n";

    let mut text = format!(
        "Rejections out of {REPS}, with --neighbors {}\n\nTable 1\n\n{table_header}",
        args.neighbors.name()
    );
    for (table_graph, published) in
        [(&cm, [0, 0, 2]), (&er, [17, 19, 9]), (&caveman, [428, 493, 500]), (&sbm, [499, 500, 500])]
    {
        for (fraction, published) in FRACTIONS.into_iter().zip(published) {
            text += &format_row(table_graph, fraction, published)?;
        }
    }
    if amazon.is_some() || wiki.is_some() {
        text += &format!("\nTable 2\n\n{table_header}");
        for table_graph in amazon.iter().chain(&wiki) {
            text += &format_row(table_graph, 0.01, 500)?;
        }
    }
    text += "\nTable 3\n\n| More clustered? | Than | Paper | Ours | Our verdict \
             |\n|---|---|--:|--:|---|\n";
    let pairs = [
        (Some(&er), amazon.as_ref(), 0),
        (Some(&er), Some(&sbm), 0),
        (Some(&caveman), Some(&cm), 498),
        (wiki.as_ref(), Some(&cm), 500),
    ];
    for (first, second, published) in pairs {
        if let Some((first, second)) = first.zip(second) {
            let comparison =
                delta::compare(&first.graph, Against::Graph(&second.graph), &options(0.01), &job)?;
            let (rejections, verdict) =
                (comparison.delta_test.rejections.unwrap_or_default(), comparison.verdict.name());
            text += &format!(
                "| {} | {} | {} | {rejections} | {verdict} |\n",
                first.label,
                second.label,
                first.format_published_count(second, published)
            );
        }
    }
    Ok(text)
}

fn main() -> std::process::ExitCode {
    match render_tables(&PaperTablesArgs::parse()) {
        Ok(text) => print!("{text}"),
        Err(error) => {
            eprintln!("error: {error}");
            return 1.into();
        }
    }
    0.into()
}

#[test]
fn reproduces_published_synthetic_rows() {
    let text = render_tables(&PaperTablesArgs::parse_from(["paper-tables"])).unwrap();
    let parse_rejections = |start: &str| -> Vec<u32> {
        let rows = text.lines().filter(|row| row.starts_with(start));
        rows.map(|row| row.split('|').nth(4).unwrap().trim().parse().unwrap()).collect()
    };
    let (cm, er) = (parse_rejections("| CM |"), parse_rejections("| ER |"));
    assert!(cm.len() == 3 && cm.iter().all(|&count| count <= 5), "{text}");
    // Its last row is ER against SBM.
    assert!(er[..3].iter().all(|count| (1..=60).contains(count)) && er[3] == 0, "{text}");
    assert!(
        parse_rejections("| SBM |")
            .iter()
            .chain(&parse_rejections("| Caveman |"))
            .all(|&count| count >= 490),
        "{text}"
    );
}
