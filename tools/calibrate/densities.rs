//! Tables of the rejection rates of the two density tests, and of how often the interval contains
//! δ.

use clusterability::SampleSize;
use clusterability::delta::{self, Against, Difference, Options, Outcome, Verdict};
use clusterability::generate::{self, BlockModel, Configuration, ErdosRenyi, Model, Web};
use clusterability::{Blueprint, ConvertOptions, Graph, Job, Name, Result, Rows, build, load};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use crate::CalibrationArgs;
use crate::rate::EventRate;

const ALPHA: f64 = 0.05;
const MIN_COVERAGE: f64 = 0.93;
const MAX_MISS_RATE: f64 = 0.1;
/// The sample sizes, each with the title of its table.
const SAMPLE_SIZES: [(SampleSize, &str); 4] = [
    (SampleSize::Default, "The default sample"),
    (SampleSize::Fraction(0.01), "1% of the nodes"),
    (SampleSize::Fraction(0.1), "10% of the nodes"),
    (SampleSize::Fraction(1.0), "All nodes"),
];

struct DensityTestFamily<'j> {
    name: String,
    has_communities: bool,
    generator: Box<dyn Fn(u64) -> Result<Graph> + 'j>,
}

/// Random arcs, and three hubs that each link in both directions with a large fraction of the
/// nodes.
fn generate_high_degree_hubs(nodes: u64, seed: u64, job: &Job) -> Result<Graph> {
    let emit = |(), rows: &mut Rows<'_>| {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        for node in 0..nodes {
            let random_arcs = [(); 4].map(|()| [node, rng.random_range(0..nodes)]);
            let hubs =
                [(0, 0.95), (1, 0.5), (2, 0.2)].into_iter().flat_map(|(hub, probability)| {
                    [([node, hub], probability), ([hub, node], probability)]
                });
            for [source, target] in hubs
                .filter(|&(_, probability)| rng.random_bool(probability))
                .map(|(arc, _)| arc)
                .chain(random_arcs)
            {
                rows.arc(Name::Number(source), Name::Number(target))?;
            }
        }
        Ok(())
    };
    build(None, &Blueprint::default(), [()].into_iter(), emit, job)
}

fn list_families<'j>(args: &CalibrationArgs, job: &'j Job) -> Result<Vec<DensityTestFamily<'j>>> {
    let nodes = args.nodes;
    let from_model = |name: String, has_communities, model: Box<dyn Model>| DensityTestFamily {
        name,
        has_communities,
        generator: Box::new(move |seed| model.generate(None, seed, job)),
    };
    let rewired = |name: String, graph: Graph| DensityTestFamily {
        name: format!("Rewired {name}"),
        has_communities: false,
        generator: Box::new(move |seed| {
            generate::rewire(&graph, None, generate::DEFAULT_SWAPS, seed, job)
        }),
    };
    let sparse = ErdosRenyi { nodes, mean_degree: Some(6.0), ..ErdosRenyi::default() };
    let mut families = vec![
        from_model("ER, degree 6".into(), false, Box::new(sparse.clone())),
        from_model(
            "ER, degree 12, undirected".into(),
            false,
            Box::new(ErdosRenyi { mean_degree: Some(12.0), undirected: true, ..sparse }),
        ),
        from_model(
            "ER, p = 1/3".into(),
            false,
            Box::new(ErdosRenyi { nodes: nodes / 10, ..ErdosRenyi::default() }),
        ),
    ];
    for (exponent, correlated, undirected) in [
        (2.1, false, false),
        (2.5, false, false),
        (3.0, false, false),
        (3.5, false, false),
        (2.2, true, false),
        (2.5, false, true),
    ] {
        let kind = if undirected {
            ", undirected"
        } else if correlated {
            ", in = out"
        } else {
            ""
        };
        families.push(from_model(
            format!("Power law {exponent:.1}{kind}"),
            false,
            Box::new(Configuration {
                nodes,
                exponent,
                min_degree: 3,
                correlated,
                undirected,
                ..Default::default()
            }),
        ));
    }
    families.push(DensityTestFamily {
        name: "Giant hubs".into(),
        has_communities: false,
        generator: Box::new(move |seed| generate_high_degree_hubs(nodes, seed, job)),
    });
    families.push(rewired(
        "`web` graph".into(),
        Web { nodes: nodes / 2, links: 12.0, ..Default::default() }
            .generate(None, args.seed, job)?,
    ));
    for path in &args.rewire {
        let name =
            path.file_name().unwrap_or_default().to_string_lossy().escape_debug().to_string();
        families.push(rewired(name, load(path, &ConvertOptions::default(), job)?.0));
    }
    for (name, block, within_degree, between_degree) in [
        ("Blocks of 40, half the arcs inside", 40, 5.0, 5.0),
        ("Blocks of 200, a third inside", 200, 3.0, 6.0),
        ("Four blocks, 5/6 inside", nodes / 4, 5.0, 1.0),
    ] {
        let (p_in, p_out) = (within_degree / block as f64, between_degree / (nodes - block) as f64);
        families.push(from_model(
            name.into(),
            true,
            Box::new(BlockModel {
                nodes,
                min_block: block,
                max_block: block,
                p_in,
                p_out,
                undirected: false,
                ..Default::default()
            }),
        ));
    }
    families.push(from_model(
        "`web` graph".into(),
        true,
        Box::new(Web { nodes, links: 12.0, ..Default::default() }),
    ));
    Ok(families)
}

#[derive(Clone, Copy, Default)]
struct DensityTestRates {
    paper: EventRate,
    corrected: EventRate,
    verdict: EventRate,
    covered: EventRate,
    different: EventRate,
}

fn measure_rates(
    family: &DensityTestFamily<'_>,
    args: &CalibrationArgs,
    job: &Job,
) -> Result<[DensityTestRates; SAMPLE_SIZES.len()]> {
    let mut by_size = [DensityTestRates::default(); SAMPLE_SIZES.len()];
    let mut previous = None;
    for seed in (args.seed..).take(args.graphs as usize) {
        let graph = (family.generator)(seed)?;
        let options = SAMPLE_SIZES.map(|(sample_size, _)| Options {
            sample_size,
            seed,
            alpha: ALPHA,
            pairs: 0,
            ..Options::default()
        });
        let outcomes = options
            .iter()
            .map(|options| delta::test(&graph, options, job))
            .collect::<Result<Vec<Outcome>>>()?;
        let exact = outcomes
            .iter()
            .find(|outcome| outcome.sampled_nodes == outcome.graph.nodes)
            .and_then(|census| census.delta);
        // Each graph is in one pair only, so that the pairs are independent.
        let partner = previous.take();
        for ((rates, outcome), options) in by_size.iter_mut().zip(&outcomes).zip(&options) {
            rates.paper.record_trial(outcome.delta_test.pooled.rejects);
            rates.corrected.record_trial(outcome.degree_corrected.test.pooled.rejects);
            rates.verdict.record_trial(outcome.verdict == Verdict::PossiblyClusterable);
            if let Some(([low, high], exact)) = outcome.delta_interval.zip(exact).filter(|_| {
                outcome.interval_reliable && outcome.sampled_nodes < outcome.graph.nodes
            }) {
                rates.covered.record_trial((low..=high).contains(&exact));
            }
            if let Some(partner) = &partner {
                rates.different.record_trial(
                    delta::compare(&graph, Against::Graph(partner), options, job)?.verdict
                        != Difference::NoClearDifference,
                );
            }
        }
        previous = partner.is_none().then_some(graph);
    }
    Ok(by_size)
}

impl DensityTestRates {
    fn format_table_row(&self, family: &DensityTestFamily<'_>, graph_count: u64) -> String {
        let format_rate = |rate: EventRate| match rate.trial_count {
            0 => "–".into(),
            trial_count if trial_count < graph_count / 4 => {
                format!("{} of {trial_count}", rate.event_count)
            }
            trial_count => format!("{:.0}", 100.0 * rate.event_count as f64 / trial_count as f64),
        };
        let columns = [self.paper, self.corrected, self.verdict, self.covered, self.different];
        format!("| {} | {} |", family.name, columns.map(format_rate).join(" | "))
    }

    /// Returns the names of the error rates that exceed their bounds.
    fn list_violations(
        &self,
        family: &DensityTestFamily<'_>,
        size: SampleSize,
    ) -> Vec<&'static str> {
        let must_find = family.has_communities && size == SampleSize::Default;
        let checks = [
            (!family.has_communities && self.verdict.exceeds_bound(ALPHA), "false alarms"),
            (
                must_find && self.verdict.to_complement().exceeds_bound(MAX_MISS_RATE),
                "missed communities",
            ),
            (
                self.covered.to_complement().exceeds_bound(1.0 - MIN_COVERAGE),
                "intervals that miss δ",
            ),
            (self.different.exceeds_bound(ALPHA), "like graphs called different"),
        ];
        checks.into_iter().filter_map(|(fails, violation)| fails.then_some(violation)).collect()
    }
}

/// Prints a table for each sample size, and returns a message for each rate that is out of bounds.
pub fn calibrate_densities(args: &CalibrationArgs, job: &Job) -> Result<Vec<String>> {
    let mut measured = Vec::new();
    for family in list_families(args, job)? {
        if family.name.contains(&args.only) {
            eprintln!("Measuring: {}", family.name);
            measured.push((measure_rates(&family, args, job)?, family));
        }
    }
    let mut failures = Vec::new();
    for (index, (size, title)) in SAMPLE_SIZES.into_iter().enumerate() {
        println!("### {title}\n");
        println!("| Graphs | δ test | Degree-corrected | Both | δ covered | Called different |");
        println!("|---|--:|--:|--:|--:|--:|");
        for (by_size, family) in &measured {
            println!("{}", by_size[index].format_table_row(family, args.graphs));
            for violation in by_size[index].list_violations(family, size) {
                failures.push(format!("{}, {size:?}: too many {violation}", family.name));
            }
        }
        println!();
    }
    Ok(failures)
}
