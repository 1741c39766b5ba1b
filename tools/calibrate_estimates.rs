//! Measures the bias, coverage and size of `delta-estimate` against exact values, by simulation.
//!
//! `cargo run --release --example calibrate-estimates -- [labelled.csr ...]`

use std::path::PathBuf;

use clap::Parser;
use clusterability::estimate::{self, ClassModel, Counts, Estimate, Options};
use clusterability::generate::{self, BlockModel, Model};
use clusterability::{Graph, Job, Limits, Result, SampleSize};

/// Print, in %, the accuracy of estimates from 1,000 seeds on block models and on given graphs.
#[derive(Parser)]
struct EstimateCalibrationArgs {
    /// .csr files with classes
    graphs: Vec<PathBuf>,
    /// Samples of each graph for the class model; the walks and tests take a quarter as many
    #[arg(long, default_value_t = 1000, value_parser = clap::value_parser!(u64).range(4..))]
    runs: u64,
}

fn create_options(seed: u64) -> Options {
    Options { sample_size: SampleSize::Nodes(1000), seed, ..Options::default() }
}

fn compute_mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

fn compute_coverage_indicator(estimate: Estimate, true_value: f64) -> f64 {
    f64::from(
        estimate.low.is_some_and(|low| low <= true_value)
            && estimate.high.is_none_or(|high| true_value <= high),
    )
}

/// Returns α, which is 0.5 divided by the graph's largest eigenvalue, and each class's exact mean
/// Katz centrality at that α.
fn compute_exact_katz(graph: &Graph, exact: &ClassModel) -> Result<(f64, Vec<f64>)> {
    let map = graph.map()?;
    let lists =
        (0..graph.nodes()).map(|node| map.predecessors(node)).collect::<Result<Vec<_>>>()?;
    let multiply = |x: &[f64]| {
        Vec::from_iter(
            lists.iter().map(|list| list.iter().map(|&from| x[from as usize]).sum::<f64>()),
        )
    };
    let (mut x, mut eigenvalue) = (vec![1.0; lists.len()], 0.0);
    for _ in 0..500 {
        let product = multiply(&x);
        eigenvalue = compute_mean(product.iter().copied());
        x = product.iter().zip(&x).map(|(product, x)| (product + x) / (eigenvalue + 1.0)).collect();
    }
    let (alpha, mut katz, mut means) =
        (0.5 / eigenvalue, vec![0.0; lists.len()], vec![0.0; exact.classes.len()]);
    for _ in 0..100 {
        katz = multiply(&Vec::from_iter(katz.iter().map(|x| alpha * (x + 1.0))));
    }
    for (node, value) in (0..).zip(katz) {
        let class = map.class(node)? as usize;
        means[class] += value / exact.classes[class].size as f64;
    }
    Ok((alpha, means))
}

/// Returns the median bias of p over non-empty cells, its coverage there, the ratio's coverage, and
/// the error of the Katz means weighted by class size.
fn measure_class_accuracy(graph: &Graph, run_count: u64, job: &Job) -> Result<[f64; 4]> {
    let exact = estimate::classes(graph, &Options { exact: true, ..Options::default() }, job)?;
    let (alpha, katz) = compute_exact_katz(graph, &exact)?;
    let cells = Vec::from_iter(
        exact
            .probabilities
            .iter()
            .enumerate()
            .filter_map(|(cell, pair)| Some((cell, pair.p.filter(|&p| p > 0.0)?))),
    );
    let (mut sums, mut metrics) = (vec![[0.0; 2]; cells.len()], Vec::new());
    for seed in 0..run_count {
        let model = estimate::classes(
            graph,
            &Options { katz_alpha: Some(alpha), ..create_options(seed) },
            job,
        )?;
        let estimated = || {
            cells.iter().enumerate().filter_map(|(index, &(cell, p))| {
                Some((index, &model.probabilities[cell], p)).filter(|entry| entry.1.p.is_some())
            })
        };
        estimated().for_each(|(index, pair, p)| {
            sums[index] = [sums[index][0] + pair.p.unwrap_or(0.0) / p, sums[index][1] + 1.0]
        });
        let errors =
            model.classes.iter().zip(&katz).filter(|(_, true_value)| **true_value > 0.0).map(
                |(class, true_value)| {
                    class.size as f64
                        * (class.katz.estimate.unwrap_or(0.0) / true_value - 1.0).abs()
                },
            );
        metrics.push([
            compute_mean(
                estimated()
                    .map(|(_, pair, p)| f64::from(pair.low <= Some(p) && Some(p) <= pair.high)),
            ),
            exact.within_over_between.estimate.map_or(f64::NAN, |true_value| {
                compute_coverage_indicator(model.within_over_between, true_value)
            }),
            errors.sum::<f64>() / f64::from(graph.nodes()),
        ]);
    }
    let mut biases = Vec::from_iter(sums.iter().map(|[sum, count]| sum / count - 1.0));
    biases.sort_by(f64::total_cmp);
    let [coverage, ratio, katz] = [0, 1, 2]
        .map(|metric_index| compute_mean(metrics.iter().map(|metrics| metrics[metric_index])));
    Ok([biases.get(biases.len() / 2).copied().unwrap_or(f64::NAN), coverage, ratio, katz])
}

/// Returns the maximum RMSE and the mean coverage over nodes, edges and triangles: first from
/// seeds, then from tours.
fn measure_size_accuracy(graph: &Graph, run_count: u64, job: &Job) -> Result<[f64; 4]> {
    let evaluate =
        |estimate: &dyn Fn(Options) -> Result<Counts>| -> Result<[f64; 2]> {
            let results = (0..run_count)
                .map(|seed| estimate(Options { seed, exact: true, ..Options::default() }))
                .collect::<Result<Vec<_>>>()?;
            let pairs = |metric_index: usize| {
                let counts = results.iter().map(move |counts| {
                    [counts.nodes, counts.edges, counts.triangles][metric_index]
                });
                counts.map(|count| {
                    (count.estimated, count.reached_value.or(count.true_value).unwrap_or(0) as f64)
                })
            };
            let error = |metric_index| {
                compute_mean(pairs(metric_index).map(|(estimated, true_value)| {
                    (estimated.estimate.unwrap_or(0.0) / true_value - 1.0).powi(2)
                }))
                .sqrt()
            };
            Ok([
                (0..3).map(error).fold(0.0, f64::max),
                compute_mean((0..3).flat_map(pairs).map(|(estimated, true_value)| {
                    compute_coverage_indicator(estimated, true_value)
                })),
            ])
        };
    let [a, b] = evaluate(&|options| Ok(estimate::size(graph, &options, job)?.counts))?;
    let [c, d] = evaluate(&|options| Ok(estimate::returns(graph, &options, job)?.counts))?;
    Ok([a, b, c, d])
}

/// Returns the rejection rates of the fit test and the return test, with a new graph for each run.
fn measure_rejection_rates(
    generate_graph: impl Fn(u64) -> Result<Graph>,
    run_count: u64,
    job: &Job,
) -> Result<[f64; 2]> {
    let mut rates = [0.0; 2];
    for seed in 0..run_count {
        let graph = generate_graph(seed)?;
        let fit = estimate::classes(&graph, &create_options(seed), job)?
            .fit_test
            .is_some_and(|test| test.rejects);
        let returns =
            estimate::returns(&graph, &Options { steps: 1, ..create_options(seed) }, job)?
                .return_test
                .rejects;
        rates = [rates[0] + f64::from(fit), rates[1] + f64::from(returns)];
    }
    Ok(rates.map(|count| count / run_count as f64))
}

fn create_block_model(undirected: bool) -> BlockModel {
    BlockModel {
        nodes: 12_000,
        min_block: 500,
        max_block: 3000,
        p_in: 0.008,
        p_out: 0.0004,
        undirected,
        ..Default::default()
    }
}

fn run_calibration(args: &EstimateCalibrationArgs) -> Result<()> {
    let (job, reduced_run_count) = (Job::new(&Limits::default())?, args.runs / 4);
    let print_row = |name: &str, metrics: &[f64]| {
        println!(
            "| {} | {} |",
            name.escape_debug(),
            Vec::from_iter(metrics.iter().map(|fraction| format!("{:.1}", 100.0 * fraction)))
                .join(" | ")
        )
    };
    let models = [
        ("Block model", create_block_model(false)),
        ("Block model, undirected", create_block_model(true)),
    ];
    let mut graphs = models
        .iter()
        .map(|(name, model)| Ok((name.to_string(), model.generate(None, 1, &job)?)))
        .collect::<Result<Vec<_>>>()?;
    for path in &args.graphs {
        graphs.push((
            path.file_stem().unwrap_or_default().to_string_lossy().into(),
            Graph::open(path)?,
        ));
    }
    println!(
        "| Graph | Median bias of p | p covered | Ratio covered | Katz error | Seeds: RMSE | \
         covered | Tours: RMSE | covered |\n|---{}|",
        "|--:".repeat(8)
    );
    for (name, graph) in &graphs {
        print_row(
            name,
            &[
                measure_class_accuracy(graph, args.runs, &job)?,
                measure_size_accuracy(graph, reduced_run_count, &job)?,
            ]
            .concat(),
        );
    }
    println!("\n| Graphs | Fit test rejects | Return test rejects |\n|---|--:|--:|");
    for (name, model) in &models {
        print_row(
            name,
            &measure_rejection_rates(|seed| model.generate(None, seed, &job), args.runs, &job)?,
        );
    }
    for (path, (name, graph)) in args.graphs.iter().zip(&graphs[models.len()..]) {
        print_row(name, &measure_rejection_rates(|_| Graph::open(path), reduced_run_count, &job)?);
        print_row(
            &format!("{name}, rewired"),
            &measure_rejection_rates(
                |seed| generate::rewire(graph, None, 5, seed, &job),
                reduced_run_count,
                &job,
            )?,
        );
    }
    Ok(())
}

fn main() -> std::process::ExitCode {
    run_calibration(&EstimateCalibrationArgs::parse())
        .map_err(|error| eprintln!("error: {error}"))
        .map_or(1, |()| 0)
        .into()
}

/// The bounds are the targets plus three standard errors at this run count.
#[test]
fn meets_accuracy_targets_in_small_simulation() {
    let job = Job::new(&Limits::default()).unwrap();
    for undirected in [false, true] {
        let graph = create_block_model(undirected).generate(None, 1, &job).unwrap();
        let [bias, coverage, ratio_coverage, katz_error] =
            measure_class_accuracy(&graph, 60, &job).unwrap();
        assert!(
            bias.abs() <= 0.02 && coverage >= 0.93 && ratio_coverage >= 0.86 && katz_error <= 0.06,
            "{bias} {coverage} {ratio_coverage} {katz_error}"
        );
        let [_, seeds_coverage, tours_error, tours_coverage] =
            measure_size_accuracy(&graph, 12, &job).unwrap();
        assert!(
            seeds_coverage >= 0.76 && tours_error <= 0.03 && tours_coverage >= 0.76,
            "{seeds_coverage} {tours_error} {tours_coverage}"
        );
        let sizes = measure_rejection_rates(
            |seed| create_block_model(undirected).generate(None, seed, &job),
            60,
            &job,
        )
        .unwrap();
        assert!(sizes.iter().all(|&size| size <= 0.14), "{sizes:?}");
    }
}
