//! Text that describes an estimated class model.

use std::cmp::Reverse;

use super::{LabeledValue, Severity, truncation};
use crate::estimate::{Class, ClassModel, Estimate, Probability};
use crate::message::{Note, NoteCode};
use crate::report::numbers::{format_number, format_p_clause, format_percent, format_range};
use crate::util::text::format_count;

/// One class of a model, with the values that tables display for it.
#[derive(Clone, Copy)]
pub struct ClassView<'m> {
    model: &'m ClassModel,
    /// Its index in `model.classes`.
    index: usize,
    pub class: &'m Class,
}

impl<'m> ClassView<'m> {
    pub fn get_probability_to(self, target: Self) -> &'m Probability {
        self.model.probability(self.index, target.index)
    }

    /// Returns the mean number of arcs from one of its nodes to the class at `index`.
    fn compute_mean_arcs_to(self, index: usize) -> f64 {
        let target_count =
            self.model.classes[index].size.saturating_sub((index == self.index).into());
        self.model.probability(self.index, index).p.unwrap_or(0.0) * target_count as f64
    }

    /// Returns `None` if none of its nodes was sampled, so that its internal probability is
    /// unknown.
    fn compute_mean_out_degree(self) -> Option<f64> {
        let is_known = self.get_probability_to(self).p.is_some() || self.class.size < 2;
        is_known.then(|| {
            (0..self.model.classes.len()).map(|index| self.compute_mean_arcs_to(index)).sum()
        })
    }

    pub fn format_mean_degree(self) -> String {
        self.compute_mean_out_degree().map_or("unknown".into(), format_number)
    }

    /// Formats the fraction of its nodes' outgoing arcs that stay inside it.
    pub fn format_internal_fraction(self) -> String {
        match self.compute_mean_out_degree() {
            None => "unknown".into(),
            Some(0.0) => "none".into(),
            Some(degree) => format_percent(self.compute_mean_arcs_to(self.index) / degree),
        }
    }

    pub fn get_internal_probability(self) -> Estimate {
        to_estimate(self.get_probability_to(self))
    }

    pub fn format_degree_range(self) -> String {
        let range = self.class.degree_interval;
        range.map_or("too few seeds".into(), |[low, high]| format!("{low}-{high}"))
    }

    /// Returns the suffix that flags the name of a class with few seeds.
    pub fn get_warning_suffix(self) -> &'static str {
        if self.class.reliable { "" } else { " ?" }
    }
}

/// Returns the `max_count` largest classes, in descending order of size.
pub fn select_largest_classes(model: &ClassModel, max_count: usize) -> Vec<ClassView<'_>> {
    let create_view = |(index, class)| ClassView { model, index, class };
    let mut classes = Vec::from_iter(model.classes.iter().enumerate().map(create_view));
    classes.sort_by_key(|view| Reverse(view.class.size));
    classes.truncate(max_count);
    classes
}

pub fn format_class_name(name: &str) -> &str {
    if name.is_empty() { "(no class)" } else { name }
}

/// The names of `classes`, in at most `width` columns each.
pub fn format_class_names(classes: &[ClassView<'_>], width: usize) -> Vec<String> {
    truncation::truncate_names(
        classes.iter().map(|view| format_class_name(&view.class.name)),
        width,
    )
}

pub fn format_with_interval(model: &ClassModel, value: Estimate) -> String {
    match (value.low, value.high) {
        (Some(low), Some(high)) if !model.exact => {
            format!("{} ({})", format_number(value.estimate), format_range([low, high]))
        }
        _ => format_number(value.estimate),
    }
}

pub fn to_estimate(pair: &Probability) -> Estimate {
    Estimate { estimate: pair.p, low: pair.low, high: pair.high }
}

pub fn format_headline(model: &ClassModel) -> String {
    if model.classes.len() == 1 {
        let p = format_with_interval(model, to_estimate(model.probability(0, 0)));
        return format!(
            "The graph has one class (--nodes gives more), and an arc's probability is {p}"
        );
    }
    match model.within_over_between.estimate {
        Some(_) => format!(
            "The graph is {} times as dense within classes as between them",
            format_with_interval(model, model.within_over_between)
        ),
        None if model.classes.iter().all(|class| class.size < 2) => {
            "Every node has a class of its own".into()
        }
        None if model.exact => "No arc joins two classes".into(),
        None => "No arc between two classes was seen".into(),
    }
}

pub fn get_severity(model: &ClassModel) -> Severity {
    let is_denser_within = model.within_over_between.low.is_some_and(|low| low > 1.0);
    if is_denser_within { Severity::Good } else { Severity::Neutral }
}

pub fn collect_fields(model: &ClassModel) -> Vec<LabeledValue> {
    let nodes = format_count(model.nodes, "node");
    let classes = format_count(model.classes.len() as u64, "class");
    let method = match model.exact {
        true => "every arc was counted".into(),
        false => format!("{}; intervals are 95%", format_count(model.sample_size.into(), "seed")),
    };
    vec![
        LabeledValue::new("Graph", format!("{}: {nodes}, {classes}; {method}", model.graph)),
        LabeledValue::new("Fit", describe_fit(model)),
    ]
}

fn describe_fit(model: &ClassModel) -> String {
    let Some(test) = model.fit_test else {
        return match model.exact {
            true => "not tested: every class is tiny, nearly without arcs, or complete".into(),
            false => "not tested: no class has enough seeds with arcs".into(),
        };
    };
    let conclusion = match test.rejects {
        true => "classes alone do not explain the degrees",
        false => "classes suffice to explain the degrees",
    };
    format!(
        "{conclusion}: their variance is {} times the model's ({})",
        format_number(test.dispersion),
        format_p_clause(test.p_value.log10_p)
    )
}

/// Returns the fields that accompany the centralities, which are displayed only on request.
pub fn collect_detail_fields(model: &ClassModel) -> Vec<LabeledValue> {
    let centrality = format!(
        "class means, in a model with eigenvalue {}; Katz α {}",
        format_number(model.eigenvalue),
        format_number(model.katz_alpha)
    );
    let planarity = match model.planarity.non_planar_chance_bound {
        Some(bound) if model.planarity.planar_with_confidence => format!(
            "graphs from this model are planar, except with probability at most {}",
            format_number(bound)
        ),
        _ => "no bound for the model; delta-estimate planarity tests the graph".into(),
    };
    vec![LabeledValue::new("Centrality", centrality), LabeledValue::new("Planarity", planarity)]
}

/// Whether a note is about the centralities, and so is shown only with them.
pub fn is_detail_note(note: &Note) -> bool {
    use NoteCode::{EigenvectorUnsettled, NoEigenvector, ReducibleModel};
    matches!(note.code, NoEigenvector | EigenvectorUnsettled | ReducibleModel)
}
