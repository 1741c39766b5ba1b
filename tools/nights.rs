//! Simulates nightly jobs on graphs, and counts the false alerts and the missed events.
//!
//! `cargo run --release --example nights -- GRAPH...`. It fails if a count is out of bounds.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use clusterability::delta::{self, Finding};
use clusterability::history::{self, Alert, AlertCode, History, Recorded};
use clusterability::{ConvertOptions, Graph, Job, Limits, Result, load, report};
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

/// The fraction of the graph that changes each night.
const NIGHTLY_CHANGE_FRACTION: f64 = 0.01;
/// The number of normal nights before the first event.
const BASELINE_NIGHTS: usize = 7;
/// A drift must raise an alert within this many nights.
const MAX_DRIFT_NIGHTS: usize = 10;

/// Print the alerts of histories under turnover, growth and corrupt files.
#[derive(Parser)]
struct NightlySimulationArgs {
    /// The graphs that the nightly files are made from
    #[arg(required = true)]
    graphs: Vec<PathBuf>,
    /// The nights of turnover, and of each kind of growth
    #[arg(long, default_value_t = 100)]
    nights: usize,
    /// The seed of the changes
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Write the report of the last graph's last night of events
    #[arg(long, value_name = "F.html")]
    report: Option<PathBuf>,
}

#[derive(Clone, Copy)]
struct SimulatedEdge {
    source: u64,
    target: u64,
}

/// A nightly job, with its edge list and history in a temporary directory.
struct NightlyPipeline<'j> {
    directory: tempfile::TempDir,
    history: History,
    directed: bool,
    job: &'j Job,
}

impl<'j> NightlyPipeline<'j> {
    fn new(graph: &Graph, job: &'j Job) -> Self {
        let directory = tempfile::tempdir().expect("cannot create a temporary directory");
        let history = History::new(directory.path().join("history.jsonl"));
        Self { directory, history, directed: graph.is_directed(), job }
    }

    fn record_run(&mut self, links: &[SimulatedEdge]) -> Result<Recorded> {
        let mut text = String::from("source target\n");
        for link in links {
            let _ = writeln!(text, "{} {}", link.source, link.target);
        }
        let path = self.directory.path().join("edges.txt");
        std::fs::write(&path, text).expect("cannot write to the temporary directory");
        let mut convert_options = ConvertOptions::default();
        convert_options.read.directed = Some(self.directed);
        let (graph, _) = load(path, &convert_options, self.job)?;
        let outcome = delta::test(&graph, &history::default_options(), self.job)?;
        self.history.date = self.history.date.tomorrow().expect("a date in range");
        self.history.record(Finding::Outcome(outcome), Some(&graph), self.job)
    }

    fn collect_alerts(&mut self, links: &[SimulatedEdge]) -> Result<Vec<Alert>> {
        Ok(self.record_run(links)?.entry.alerts)
    }

    /// The number of `nights` with an alert.
    fn count_false_alerts(
        &mut self,
        nights: impl Iterator<Item = Vec<SimulatedEdge>>,
    ) -> Result<usize> {
        let mut count = 0;
        for (night, links) in nights.enumerate() {
            if let Some(alert) = self.collect_alerts(&links)?.first() {
                eprintln!("    night {night}: {}", alert.message);
                count += 1;
            }
        }
        Ok(count)
    }
}

/// The graph's links in a random order, each undirected edge once.
fn collect_shuffled_links(graph: &Graph, rng: &mut ChaCha8Rng) -> Result<Vec<SimulatedEdge>> {
    let map = graph.map()?;
    let mut links = Vec::new();
    for source in 0..graph.nodes() {
        let targets = map.successors(source)?.iter();
        let unique_targets = targets.filter(|&&target| graph.is_directed() || target > source);
        links.extend(
            unique_targets
                .map(|&target| SimulatedEdge { source: source.into(), target: target.into() }),
        );
    }
    links.shuffle(rng);
    Ok(links)
}

fn compute_nightly_change_count(total_count: usize) -> usize {
    (total_count as f64 * NIGHTLY_CHANGE_FRACTION).ceil() as usize
}

/// Yields nightly edge lists with 80% of the links. Each night, 1% of those are replaced by others
/// and 1% of the nodes get a new id.
fn simulate_turnover(
    graph: &Graph,
    rng: &mut ChaCha8Rng,
) -> Result<impl Iterator<Item = Vec<SimulatedEdge>> + use<>> {
    let mut links = collect_shuffled_links(graph, rng)?;
    let mut rng = ChaCha8Rng::from_rng(rng);
    let active_count = links.len() / 5 * 4;
    let mut ids = Vec::from_iter(0..u64::from(graph.nodes()));
    let mut next_id = ids.len() as u64;
    Ok(std::iter::repeat_with(move || {
        for _ in 0..compute_nightly_change_count(active_count) {
            let inactive_index = rng.random_range(active_count..links.len());
            links.swap(rng.random_range(0..active_count), inactive_index);
        }
        for _ in 0..compute_nightly_change_count(ids.len()) {
            let node = rng.random_range(0..ids.len());
            ids[node] = next_id;
            next_id += 1;
        }
        let renamed = |link: &SimulatedEdge| SimulatedEdge {
            source: ids[link.source as usize],
            target: ids[link.target as usize],
        };
        let mut file = Vec::from_iter(links[..active_count].iter().map(renamed));
        file.sort_unstable_by_key(|link| (link.source, link.target));
        file
    }))
}

/// Yields prefixes of `links` that grow by 1% each night; the last contains all of them.
fn simulate_growth(
    links: &[SimulatedEdge],
    nights: usize,
) -> impl Iterator<Item = Vec<SimulatedEdge>> {
    (0..nights).rev().map(move |remaining_nights| {
        let count =
            links.len() as f64 / (1.0 + NIGHTLY_CHANGE_FRACTION).powi(remaining_nights as i32);
        links[..count as usize].to_vec()
    })
}

/// Puts `links` in the order in which they appear as the nodes arrive at random.
fn sort_by_arrival(links: &mut [SimulatedEdge], graph: &Graph, rng: &mut ChaCha8Rng) {
    let mut arrivals = Vec::from_iter(0..graph.nodes());
    arrivals.shuffle(rng);
    links.sort_by_key(|link| arrivals[link.source as usize].max(arrivals[link.target as usize]));
}

/// A corruption of the nightly edge list, and the alert `code` that must come first.
struct CorruptionScenario {
    name: &'static str,
    code: AlertCode,
    apply: fn(Vec<SimulatedEdge>) -> Vec<SimulatedEdge>,
}

fn shift_ids(links: Vec<SimulatedEdge>, offset: u64) -> Vec<SimulatedEdge> {
    links
        .iter()
        .map(|link| SimulatedEdge { source: link.source + offset, target: link.target + offset })
        .collect()
}

const CORRUPTION_SCENARIOS: [CorruptionScenario; 5] = [
    CorruptionScenario {
        name: "cut in half",
        code: AlertCode::SizeJumped,
        apply: |links| links[..links.len() / 2].to_vec(),
    },
    CorruptionScenario {
        name: "cut to a tenth",
        code: AlertCode::SizeJumped,
        apply: |links| links[..links.len() / 10].to_vec(),
    },
    CorruptionScenario {
        name: "columns swapped",
        code: AlertCode::DegreesFlipped,
        apply: |links| {
            links
                .iter()
                .map(|link| SimulatedEdge { source: link.target, target: link.source })
                .collect()
        },
    },
    CorruptionScenario {
        name: "ids shifted by 1",
        code: AlertCode::NodesReplaced,
        apply: |links| shift_ids(links, 1),
    },
    CorruptionScenario {
        name: "ids shifted by 10⁹",
        code: AlertCode::NodesReplaced,
        apply: |links| shift_ids(links, 1_000_000_000),
    },
];

/// Returns `links` after `nights` nights, on each of which 1% of them get a random target.
fn apply_drift(
    mut links: Vec<SimulatedEdge>,
    nights: usize,
    rng: &mut ChaCha8Rng,
) -> Vec<SimulatedEdge> {
    let count = nights * compute_nightly_change_count(links.len());
    links.shuffle(rng);
    let mut targets = Vec::from_iter(links[..count].iter().map(|link| link.target));
    targets.shuffle(rng);
    links.iter_mut().zip(targets).for_each(|(link, target)| link.target = target);
    links
}

/// Prints one result `line`, and returns `is_within_bounds`.
fn print_check_result(is_within_bounds: bool, line: String) -> bool {
    println!("  {line}{}", if is_within_bounds { "" } else { "  OUT OF BOUNDS" });
    is_within_bounds
}

fn check_false_alert_rate(
    graph: &Graph,
    nights: usize,
    rng: &mut ChaCha8Rng,
    job: &Job,
) -> Result<bool> {
    let check = |scenario: &str,
                 files: &mut dyn Iterator<Item = Vec<SimulatedEdge>>|
     -> Result<bool> {
        let count = NightlyPipeline::new(graph, job).count_false_alerts(files)?;
        Ok(print_check_result(count <= 1, format!("{scenario}: {count} of {nights} nights alert")))
    };
    let mut is_within_bounds = check("turnover", &mut simulate_turnover(graph, rng)?.take(nights))?;
    let mut links = collect_shuffled_links(graph, rng)?;
    is_within_bounds &= check("growth by links", &mut simulate_growth(&links, nights))?;
    sort_by_arrival(&mut links, graph, rng);
    is_within_bounds &= check("growth by nodes", &mut simulate_growth(&links, nights))?;
    Ok(is_within_bounds)
}

/// Runs every event in one history of a graph with turnover, with a repair after each.
fn check_event_detection(
    graph: &Graph,
    report_path: Option<&Path>,
    rng: &mut ChaCha8Rng,
    job: &Job,
) -> Result<bool> {
    let mut files = simulate_turnover(graph, rng)?;
    let mut next_file = || files.next().expect("the files never end");
    let mut pipeline = NightlyPipeline::new(graph, job);
    pipeline.count_false_alerts(std::iter::repeat_with(&mut next_file).take(BASELINE_NIGHTS))?;

    let mut is_within_bounds = true;
    for CorruptionScenario { name, code, apply } in CORRUPTION_SCENARIOS {
        if code == AlertCode::DegreesFlipped && !graph.is_directed() {
            continue;
        }
        let mut alerted = 0;
        for _ in 0..2 {
            let alerts = pipeline.collect_alerts(&apply(next_file()))?;
            alerted += usize::from(alerts.first().is_some_and(|alert| alert.code == code));
        }
        let alerts_after_repair = pipeline.collect_alerts(&next_file())?.len();
        let line = format!(
            "{name}: {} on {alerted} of 2 nights; {alerts_after_repair} after",
            code.name()
        );
        is_within_bounds &= print_check_result(alerted == 2 && alerts_after_repair == 0, line);
    }

    let stale_file = next_file();
    pipeline.collect_alerts(&stale_file)?;
    let mut stale_count = 0;
    for _ in 0..2 {
        let alerts = pipeline.collect_alerts(&stale_file)?;
        stale_count +=
            alerts.iter().filter(|alert| alert.code == AlertCode::GraphUnchanged).count();
    }
    let alerts_after_repair = pipeline.collect_alerts(&next_file())?.len();
    let line = format!(
        "stale export: graph-unchanged on {stale_count} of 2 nights; {alerts_after_repair} after"
    );
    is_within_bounds &= print_check_result(stale_count == 2 && alerts_after_repair == 0, line);

    let mut alerted = Vec::new();
    for night in 1..=MAX_DRIFT_NIGHTS + 1 {
        if !pipeline.collect_alerts(&apply_drift(next_file(), night, rng))?.is_empty() {
            alerted.push(night);
        }
    }
    let repaired = pipeline.record_run(&next_file())?;
    let alerts_after_repair = repaired.entry.alerts.len();
    let is_detected = matches!(alerted[..], [first, second, ..] if second == first + 1);
    is_within_bounds &= print_check_result(
        is_detected && alerts_after_repair == 0,
        format!("drift: on nights {alerted:?}; {alerts_after_repair} after"),
    );
    report_path.map_or(Ok(()), |path| report::write_report(path, &repaired))?;
    Ok(is_within_bounds)
}

fn main() -> Result<ExitCode> {
    let args = NightlySimulationArgs::parse();
    let job = Job::new(&Limits::default())?;
    let mut is_within_bounds = true;
    for path in &args.graphs {
        println!("{}", path.display());
        let (graph, _) = load(path, &ConvertOptions::default(), &job)?;
        let mut rng = ChaCha8Rng::seed_from_u64(args.seed);
        is_within_bounds &= check_event_detection(&graph, args.report.as_deref(), &mut rng, &job)?;
        is_within_bounds &= check_false_alert_rate(&graph, args.nights, &mut rng, &job)?;
    }
    Ok(if is_within_bounds { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

#[test]
fn alerts_only_on_events_for_small_block_model() -> Result<()> {
    use clusterability::generate::{BlockModel, Model};

    let job = Job::new(&Limits::default())?;
    let model = BlockModel {
        nodes: 800,
        min_block: 15,
        max_block: 25,
        p_in: 0.4,
        p_out: 0.002,
        undirected: false,
        ..Default::default()
    };
    let graph = model.generate(None, 1, &job)?;
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    assert!(check_event_detection(&graph, None, &mut rng, &job)?);
    assert!(check_false_alert_rate(&graph, 25, &mut rng, &job)?);
    Ok(())
}
