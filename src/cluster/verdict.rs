//! The verdict on a partition, from its held-out modularity and the checks on that figure.

use serde::Serialize;

use super::held_out::HeldOut;
use super::quality::ModularityTerms;
use crate::message::{Note, NoteCode};

/// With fewer hidden links than this, the interval cannot be trusted.
const MIN_HIDDEN_LINKS: u64 = 30;
/// Communities are noise if the entire interval lies below this fraction of their modularity.
const MAX_NOISE_FRACTION: f64 = 0.2;
/// They are at least partly real if the entire interval lies above this fraction.
const MIN_CERTAIN_FRACTION: f64 = 0.1;
/// They are real if, in addition, the held-out modularity itself reaches this fraction.
const MIN_REAL_FRACTION: f64 = 0.5;
/// Less modularity than this is rounding, or a few nodes split off from one community.
pub(super) const MIN_MODULARITY: f64 = 0.001;
/// Degrees or link order alone give up to about 0.3 of the maximum held-out modularity.
const MIN_SEPARATION: f64 = 0.35;
/// If a larger fraction of the links are pendant or in separate components, a low held-out
/// modularity is no evidence against the communities.
const MAX_UNCHECKABLE_FRACTION: f64 = 0.75;

/// How much of the communities' modularity holds on links that the clustering did not see.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Verdict {
    /// At least half.
    Real,
    /// Some, but less than half.
    PartlyReal,
    /// Certainly less than a fifth, or no more than the degrees and the links' order explain.
    Noise,
    /// Too few links were hidden to tell, or hiding a link disconnects its endpoints.
    Undecided,
    /// There is no modularity to check.
    NoCommunities,
    /// Enough for `Real` or `PartlyReal`, but another clustering draws other borders.
    Arbitrary,
}

impl Verdict {
    /// Its name in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Real => "real",
            Self::PartlyReal => "partly-real",
            Self::Noise => "noise",
            Self::Undecided => "undecided",
            Self::NoCommunities => "no-communities",
            Self::Arbitrary => "arbitrary",
        }
    }

    pub(crate) fn holds_on_hidden_links(self) -> bool {
        matches!(self, Self::Real | Self::PartlyReal | Self::Arbitrary)
    }

    fn from_held_out(held_out: HeldOut, modularity: f64) -> Self {
        let [low, high] = held_out.interval;
        if high < MAX_NOISE_FRACTION * modularity {
            Self::Noise
        } else if low <= MIN_CERTAIN_FRACTION * modularity {
            Self::Undecided
        } else if held_out.modularity < MIN_REAL_FRACTION * modularity {
            Self::PartlyReal
        } else {
            Self::Real
        }
    }
}

/// Whether `held_out` is positive, but low enough to come from degrees or link order alone.
pub(super) fn needs_confirmation(held_out: HeldOut) -> bool {
    (0.0..MIN_SEPARATION * held_out.max_modularity).contains(&held_out.interval[0])
}

/// What the trial found out about one level.
#[derive(Clone, Copy)]
pub(super) struct HeldOutEvidence {
    pub held_out: Option<HeldOut>,
    /// Whether the held-out modularity goes beyond degrees and link order. Tested only if it is low.
    pub persists_within_strata: bool,
    /// Whether the fit succeeded only with all links, so that `held_out` is of modularity's partition.
    pub is_of_other_partition: bool,
}

impl HeldOutEvidence {
    /// Returns the verdict from the held-out modularity alone, given the one on all links.
    fn get_unconfirmed_verdict(self, modularity: ModularityTerms) -> Verdict {
        match self.held_out.filter(|held_out| held_out.links >= MIN_HIDDEN_LINKS) {
            _ if modularity.evaluate_at(1.0) < MIN_MODULARITY => Verdict::NoCommunities,
            Some(held_out) => Verdict::from_held_out(held_out, modularity.evaluate_at(1.0)),
            None => Verdict::Undecided,
        }
    }

    /// Whether enough of `modularity` remains on the hidden links, for whatever reason.
    pub fn supports_modularity(self, modularity: ModularityTerms) -> bool {
        self.get_unconfirmed_verdict(modularity).holds_on_hidden_links()
    }

    /// Whether the verdict depends on the hidden-link test.
    pub fn needs_link_test(self, modularity: ModularityTerms) -> bool {
        self.supports_modularity(modularity)
            && self.held_out.is_some_and(needs_confirmation)
            && !self.persists_within_strata
    }

    /// Returns the verdict, and a note if the figures alone do not explain it.
    pub fn decide_verdict(
        self,
        modularity: ModularityTerms,
        link_test_rejects: bool,
    ) -> (Verdict, Option<Note>) {
        if self.needs_link_test(modularity) && !link_test_rejects {
            let text = "The held-out modularity vanishes among links whose endpoints have equal \
                        degrees, or when directions are ignored. Time order and saturated hubs have \
                        that effect without any communities.";
            return (Verdict::Noise, Some(Note::new(NoteCode::DegreesOrOrder, text)));
        }
        let verdict = self.get_unconfirmed_verdict(modularity);
        if verdict == Verdict::Noise && self.is_of_other_partition {
            let text = "The fit found these communities only with all links, so the held-out \
                        modularity is not theirs. Another seed or more rounds may find them without \
                        the hidden links too.";
            return (Verdict::Undecided, Some(Note::new(NoteCode::NotCheckable, text)));
        }
        let pendant_fraction = self.held_out.map_or_default(|held_out| held_out.pendant_fraction);
        let uncheckable_fraction = pendant_fraction.max(modularity.component_fraction);
        if verdict == Verdict::Noise && uncheckable_fraction > MAX_UNCHECKABLE_FRACTION {
            let text = "Most links are in separate components or end in a leaf. HoldoutSplit such a link \
                        can disconnect its endpoints, so hidden links cannot check these communities.";
            return (Verdict::Undecided, Some(Note::new(NoteCode::NotCheckable, text)));
        }
        (verdict, None)
    }
}
