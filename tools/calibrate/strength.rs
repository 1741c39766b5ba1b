//! The table of how often each graph family gets each strength.

use clusterability::delta::{self, Options, Strength, Verdict};
use clusterability::{Job, Result};

use crate::CalibrationArgs;
use crate::graph_families::{self, CommunityGroundTruth};
use crate::rate::EventRate;

/// The maximum rejection rate over all graphs without communities, and within any one family.
const MAX_FALSE_ALARM_RATE: f64 = 0.01;
const MAX_FAMILY_FALSE_ALARM_RATE: f64 = 0.05;
const STRENGTHS: [Strength; 5] =
    [Strength::Strong, Strength::Moderate, Strength::Weak, Strength::None, Strength::Undecided];

/// Prints the table row by row, and returns a message for each rate that is out of bounds.
pub fn calibrate_strength(args: &CalibrationArgs, job: &Job) -> Result<Vec<String>> {
    println!(
        "| Graphs | Mean advantage | Strong | Moderate | Weak | None | Undecided | \
         Possibly clusterable |\n|---|--:|--:|--:|--:|--:|--:|--:|"
    );
    let mut failures = Vec::new();
    let mut false_alarms = EventRate::default();
    for family in
        graph_families::list_families().iter().filter(|family| family.name.contains(&args.only))
    {
        let mut rejected = EventRate::default();
        let mut outcomes = Vec::new();
        for seed in (args.seed..).take(args.graphs as usize) {
            let graph = family.generate_graph(args.nodes as u32, seed, job)?;
            let outcome = delta::test(&graph, &Options { seed, ..Options::default() }, job)?;
            let rejects = outcome.hidden_links.is_some_and(|test| test.rejects);
            rejected.record_trial(rejects);
            if family.ground_truth == CommunityGroundTruth::NoCommunities {
                false_alarms.record_trial(rejects);
            }
            outcomes.push(outcome);
        }
        let advantages =
            Vec::from_iter(outcomes.iter().filter_map(|outcome| outcome.hidden_links?.advantage));
        let mean = advantages.iter().sum::<f64>() / advantages.len() as f64;
        let counts = STRENGTHS.map(|strength| {
            outcomes.iter().filter(|outcome| outcome.strength == strength).count().to_string()
        });
        let clusterable =
            outcomes.iter().filter(|outcome| outcome.verdict == Verdict::PossiblyClusterable);
        println!(
            "| {} | {:.2} | {} | {} |",
            family.name,
            (100.0 * mean).round() / 100.0 + 0.0,
            counts.join(" | "),
            clusterable.count()
        );
        match family.ground_truth {
            CommunityGroundTruth::NoCommunities
                if rejected.exceeds_bound(MAX_FAMILY_FALSE_ALARM_RATE) =>
            {
                failures.push(format!("{}: too many false alarms", family.name));
            }
            CommunityGroundTruth::Communities if rejected.to_complement().event_count > 0 => {
                failures.push(format!("{}: missed communities", family.name));
            }
            _ => {}
        }
    }
    println!("\nFalse alarms: {} of {}", false_alarms.event_count, false_alarms.trial_count);
    failures.extend(
        false_alarms.exceeds_bound(MAX_FALSE_ALARM_RATE).then(|| "too many false alarms".into()),
    );
    Ok(failures)
}
