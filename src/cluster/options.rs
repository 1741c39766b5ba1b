//! The options of a clustering.

use crate::NonExhaustive;
use crate::error::{Result, check_argument};
use crate::graph::Graph;
use crate::message::{Setting, message};
use crate::runtime::DEFAULT_SEED;

/// By default, rounds of refinement read at most this many arcs in each clustering.
const MAX_REFINED_ARCS: u64 = 1 << 22;
const MAX_DEFAULT_ROUNDS: u64 = 8;
const MAX_ROUNDS: u32 = 1000;
const MAX_RESOLUTION: f64 = 1e9;

/// How to cluster.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// [`Options::AUTOMATIC_RESOLUTION`] gives communities at their own scale, and their parents. A
    /// positive value gives one level of plain modularity: above 1 for more and smaller communities,
    /// and below 1 for fewer and larger ones.
    pub resolution: f64,
    /// Rounds of Leiden refinement. By default up to 8, and none on a large graph whose
    /// communities are clear.
    pub rounds: Option<u32>,
    /// One seed gives the same communities whatever the threads or the memory cap.
    pub seed: u64,
    #[doc(hidden)]
    pub non_exhaustive: NonExhaustive,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            resolution: Self::AUTOMATIC_RESOLUTION,
            rounds: None,
            seed: DEFAULT_SEED,
            non_exhaustive: NonExhaustive,
        }
    }
}

impl Options {
    /// The default `resolution`, with which each community gets its own.
    pub const AUTOMATIC_RESOLUTION: f64 = 0.0;

    /// Returns valid options from a front end, where the `resolution` is optional and cannot be 0.
    #[doc(hidden)]
    pub fn from_arguments(resolution: Option<f64>, rounds: Option<u32>, seed: u64) -> Result<Self> {
        resolution.map(check_resolution).transpose()?;
        let resolution = resolution.unwrap_or(Self::AUTOMATIC_RESOLUTION);
        let options = Self { resolution, rounds, seed, ..Self::default() };
        options.check().map(|()| options)
    }

    /// Returns an error if a setting is out of range.
    pub fn check(&self) -> Result<()> {
        check_resolution(self.get_resolution())?;
        let rounds = self.rounds.unwrap_or_default();
        check_argument(
            rounds <= MAX_ROUNDS,
            message![Setting::ROUNDS, format!(" must be at most {MAX_ROUNDS}, but is {rounds}")],
        )
    }

    pub(crate) fn has_two_levels(&self) -> bool {
        self.resolution == Self::AUTOMATIC_RESOLUTION
    }

    /// Returns the resolution at which modularity is maximised or reported.
    pub(super) fn get_resolution(&self) -> f64 {
        if self.has_two_levels() { 1.0 } else { self.resolution }
    }

    pub(super) fn count_refinements(&self, graph: &Graph) -> u32 {
        let max_count = MAX_REFINED_ARCS / graph.arcs().max(1);
        self.rounds.unwrap_or(max_count.min(MAX_DEFAULT_ROUNDS) as u32)
    }
}

fn check_resolution(resolution: f64) -> Result<()> {
    let limits = format!(" must be above 0, and at most {MAX_RESOLUTION:e}, but is {resolution}");
    check_argument(
        resolution > 0.0 && resolution <= MAX_RESOLUTION,
        message![Setting::RESOLUTION, limits],
    )
}
