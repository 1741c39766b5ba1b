//! Infers the endpoint columns of a table that does not declare them.
//!
//! The evidence is that a graph's endpoint columns have ids in common. The first rows of a large
//! graph may have none, so the first two columns are used unless another pair is stronger, and the
//! choice is validated against the finished graph. Any other pair must be conclusive in the first
//! rows.

use super::overlap::{ColumnIdSet, ColumnOverlap};
use super::{ColumnRole, SampledColumn, TableSample, names};
use crate::error::{Error, Result};
use crate::input::text::fields::Field;
use crate::input::{Cell, ColumnKind, Format, ReadOptions};
use crate::message::{Message, Setting, message};

/// A pair is dominant if it is this many times as strong as any other.
const DOMINANCE_RATIO: f64 = 2.0;
/// Row numbers overlap small ids by coincidence, but not this many times as strongly as the
/// endpoints do.
const STRONG_DOMINANCE_RATIO: f64 = 8.0;
/// Pairs within this factor are treated as equal in strength, or in distinct row count.
const SIMILARITY_RATIO: f64 = 1.1;
/// The minimum row count for a column to count as sorted. A smaller graph's sources may increase by
/// coincidence.
const MIN_SORTED_ROWS: usize = 20;
/// A strictly increasing column contains nodes if it overlaps the next by this fraction, as in a
/// path graph.
const MIN_PATH_OVERLAP: f64 = 0.9;

pub(super) struct EndpointChoice {
    pub endpoints: [usize; 2],
    /// False if no other two columns could contain nodes.
    pub is_inferred: bool,
    /// The error message to use if the finished graph's sources and targets have no ids in common.
    pub error_if_disjoint: Option<Message>,
}

/// Whether the cells so far show that no column after the first two could contain nodes. A constant
/// one may still vary further down.
pub(super) fn has_only_measures_after_two(sample: &TableSample) -> bool {
    let is_measure = |column: &SampledColumn| {
        names::is_attribute(&column.name) || contains_fractions(column) || contains_times(column)
    };
    let leading = sample.get_leading_columns();
    leading
        .iter()
        .enumerate()
        .all(|(index, &column)| is_measure(&sample.columns[column]) == (index >= 2))
}

pub(super) fn infer_endpoints(
    sample: &TableSample,
    options: &ReadOptions,
) -> Result<EndpointChoice> {
    let columns = sample.get_leading_columns();
    let [first, second, ..] = columns[..] else {
        return Err(create_endpoint_error(
            sample,
            "it has no two columns for the edges' endpoints",
            None,
        ));
    };
    let has_partitions = sample.columns.iter().any(|column| column.role == ColumnRole::Partition);
    let only_choice =
        EndpointChoice { endpoints: [first, second], is_inferred: false, error_if_disjoint: None };
    if columns.len() == 2 && !has_partitions {
        return Ok(only_choice);
    }
    let candidates = Vec::from_iter(
        columns
            .iter()
            .copied()
            .filter(|&column| can_contain_nodes(sample, column, [first, second])),
    );
    if candidates == [first, second] && !has_partitions {
        return Ok(only_choice);
    }
    let ids = Vec::from_iter(
        candidates.iter().map(|&column| ColumnIdSet::from_column(column, &sample.columns[column])),
    );
    let mut pairs = Vec::new();
    for (index, sources) in ids.iter().enumerate() {
        pairs.extend(
            ids[index + 1..].iter().map(|targets| ColumnOverlap::from_id_sets(sources, targets)),
        );
    }
    pairs.sort_by(|a, b| b.compute_strength().total_cmp(&a.compute_strength()));
    EndpointCandidates { sample, options, ids, pairs, first, second }.select_endpoints()
}

struct EndpointCandidates<'a> {
    sample: &'a TableSample,
    options: &'a ReadOptions,
    /// The columns that could contain nodes.
    ids: Vec<ColumnIdSet>,
    /// Every pair of them, strongest first.
    pairs: Vec<ColumnOverlap>,
    first: usize,
    second: usize,
}

impl EndpointCandidates<'_> {
    fn select_endpoints(&self) -> Result<EndpointChoice> {
        let accept_pair = |pair: &ColumnOverlap, error_if_disjoint| {
            Ok(EndpointChoice { endpoints: pair.endpoints, is_inferred: true, error_if_disjoint })
        };
        let first_two = self.pairs.iter().find(|pair| pair.endpoints == [self.first, self.second]);
        let competitor = self.pairs.iter().find(|pair| self.is_competitor(pair, first_two));
        if let Some(competitor) =
            competitor.filter(|competitor| self.is_decisive(competitor, first_two))
        {
            return accept_pair(competitor, None);
        }
        let Some(first_two) = first_two else {
            let cause = "one of its first columns looks like a weight or a time, not a node";
            return Err(self.create_error(cause, competitor.or(self.pairs.first())));
        };
        if self.starts_with_row_numbers(first_two) {
            return Err(self.create_row_numbers_error(first_two));
        }
        if self.options.bipartite || self.has_entity_ids_only_in_first_two() {
            return accept_pair(first_two, None);
        }
        if self.has_third_node_column(first_two) {
            return Err(self.create_lists_error(first_two));
        }
        if let Some(competitor) = competitor {
            let cause = "its first two columns share their ids less than two others do, as when \
                         row numbers, times or layers come first";
            return Err(self.sample.create_error(message![
                format_endpoint_hint(self.sample, cause, Some(competitor.endpoints)),
                "; if the first two are right, give ",
                self.sample.to_columns_setting(first_two.endpoints)
            ]));
        }
        // The rows that pass the conditions may share no ids, even if these columns are the
        // endpoints.
        let is_confirmed = !self.options.conditions.is_empty() && first_two.shared_count > 0;
        accept_pair(first_two, (!is_confirmed).then(|| self.format_disjoint_error(first_two)))
    }

    fn get_column(&self, index: usize) -> &SampledColumn {
        &self.sample.columns[index]
    }

    fn is_numeric_pair(&self, pair: &ColumnOverlap) -> bool {
        pair.endpoints.iter().all(|&endpoint| self.get_column(endpoint).contains_only_integers())
    }

    /// Whether `pair` is evidence against the `first_two` columns.
    fn is_competitor(&self, pair: &ColumnOverlap, first_two: Option<&ColumnOverlap>) -> bool {
        pair.is_plausible_endpoint_pair()
            && first_two.is_none_or(|first_two| {
                pair.compute_strength() > first_two.compute_strength()
                    && !self.may_be_attributes(pair, first_two)
            })
    }

    /// Whether `pair` could overlap just as much if the `first_two` were the endpoints.
    fn may_be_attributes(&self, pair: &ColumnOverlap, first_two: &ColumnOverlap) -> bool {
        // Times that rise through the file overlap any ids that are as large.
        let is_later_and_sorted = |&endpoint: &usize| {
            !first_two.contains_column(endpoint) && is_sorted(self.get_column(endpoint))
        };
        if first_two.is_plausible_endpoint_pair() && pair.endpoints.iter().any(is_later_and_sorted)
        {
            true
        } else if pair.contains_column(self.second) {
            false
        } else if pair.contains_column(self.first) {
            // A sorted list starts with small sources, which overlap its weights. If the weight is
            // really the second column, the first two have fewer distinct rows than `pair` has.
            self.is_numeric_pair(pair)
                && self.is_numeric_pair(first_two)
                && (pair.distinct_row_count as f64)
                    < SIMILARITY_RATIO * first_two.distinct_row_count as f64
        } else {
            pair.has_many_duplicate_rows()
        }
    }

    /// Whether `competitor` is so clearly the endpoint pair that no user input is needed.
    fn is_decisive(&self, competitor: &ColumnOverlap, first_two: Option<&ColumnOverlap>) -> bool {
        // Small integers overlap by coincidence, unless they replace one of the first two columns.
        let is_significant = !self.is_numeric_pair(competitor)
            || first_two.is_none()
            || competitor.contains_column(self.second);
        !self.options.bipartite
            && first_two.is_none_or(|first_two| first_two.shared_count == 0)
            && is_significant
            && !competitor.has_many_duplicate_rows()
            && self.is_dominant(competitor)
    }

    fn is_dominant(&self, pair: &ColumnOverlap) -> bool {
        let is_weaker = |other: &ColumnOverlap| {
            DOMINANCE_RATIO * other.compute_strength() <= pair.compute_strength()
        };
        self.pairs.iter().all(|other| {
            other.endpoints == pair.endpoints || is_weaker(other) || other.is_relabeling_of(pair)
        })
    }

    /// Whether a third column shares its ids with each of the first two as they do with each other.
    fn has_third_node_column(&self, first_two: &ColumnOverlap) -> bool {
        let is_as_strong = |pair: &ColumnOverlap| {
            SIMILARITY_RATIO * pair.compute_strength() >= first_two.compute_strength()
                && pair.compute_strength() <= SIMILARITY_RATIO * first_two.compute_strength()
        };
        let contains_nodes = |third: &ColumnIdSet| {
            let with_first_two = |pair: &&ColumnOverlap| {
                pair.contains_column(self.first) || pair.contains_column(self.second)
            };
            self.pairs
                .iter()
                .filter(|pair| pair.contains_column(third.column))
                .filter(with_first_two)
                .all(is_as_strong)
        };
        first_two.is_significant() && self.ids[2..].iter().any(contains_nodes)
    }

    fn starts_with_row_numbers(&self, first_two: &ColumnOverlap) -> bool {
        let column = self.get_column(self.first);
        let has_missing_name = self.sample.has_header
            && self.sample.columns.last().is_some_and(|last| last.name.is_empty());
        let has_row_number_name = names::is_row_number(&column.name) || has_missing_name;
        // In a sorted edge list the targets restart with each source, or increase strictly as in a
        // tree. Two sorted columns otherwise suggest times. A constant first column is a single
        // hub.
        let second = self.get_column(self.second);
        let varies = self.ids[0].count_distinct() > 1;
        let is_increasing = is_strictly_increasing(column)
            || varies && is_sorted(column) && is_sorted(second) && !is_strictly_increasing(second);
        self.ids.len() > 2
            && (has_row_number_name && self.ids[0].is_unique()
                || is_increasing && first_two.jaccard_index < MIN_PATH_OVERLAP)
    }

    /// Columns of two entity types need not have ids in common.
    fn has_entity_ids_only_in_first_two(&self) -> bool {
        let is_id = |ids: &ColumnIdSet| names::is_qualified_id(&self.get_column(ids.column).name);
        names::are_distinct_entity_types(
            [self.first, self.second].map(|endpoint| &self.get_column(endpoint).name[..]),
        ) && !self.ids[2..].iter().any(is_id)
    }

    fn create_error(&self, cause: &str, best_pair: Option<&ColumnOverlap>) -> Error {
        create_endpoint_error(self.sample, cause, best_pair.map(|pair| pair.endpoints))
    }

    fn create_row_numbers_error(&self, first_two: &ColumnOverlap) -> Error {
        let others =
            Vec::from_iter(self.pairs.iter().filter(|pair| !pair.contains_column(self.first)));
        let supported_pair = others.iter().find(|pair| {
            pair.is_plausible_endpoint_pair()
                && (pair.contains_column(self.second) || !pair.has_many_duplicate_rows())
        });
        let best_pair = supported_pair
            .or(others.iter().find(|pair| pair.contains_column(self.second)))
            .copied();
        // A tree's children also increase strictly, and have far more ids in common with their
        // parents than weights do.
        let is_much_weaker = |other: &&ColumnOverlap| {
            STRONG_DOMINANCE_RATIO * other.compute_strength() < first_two.compute_strength()
        };
        if first_two.is_plausible_endpoint_pair() && others.iter().all(is_much_weaker) {
            let cause = "its first column counts up, as row numbers or the nodes of a tree do";
            return self.create_error(cause, Some(first_two));
        }
        // Nearest-neighbour lists also increase strictly, and no pair of their other columns is
        // dominant.
        let are_similar = others.len() > 1
            && others[1].shared_count > 0
            && others[0].compute_strength() < DOMINANCE_RATIO * others[1].compute_strength()
            && !others[0].is_relabeling_of(others[1]);
        match best_pair {
            Some(best_pair) if are_similar => self.create_lists_error(best_pair),
            _ => self.create_error(
                "its first column looks like row numbers or times, not nodes",
                best_pair,
            ),
        }
    }

    fn create_lists_error(&self, best_pair: &ColumnOverlap) -> Error {
        let cause = format!(
            "more than two of its columns may contain nodes. {}. ",
            self.sample.format_column_list()
        );
        let hint = message![
            "choose the endpoints, as with ",
            self.sample.to_columns_setting(best_pair.endpoints)
        ];
        if self.sample.has_header {
            return self.sample.create_error(message![cause, "To read two of them, ", hint]);
        }
        self.sample.create_error(message![
            cause,
            "If its rows are adjacency lists, give ",
            Format::Adjlist.to_setting(),
            "; otherwise ",
            hint
        ])
    }

    fn format_disjoint_error(&self, first_two: &ColumnOverlap) -> Message {
        // A pair that is too weak to be conclusive is still the best suggestion.
        let is_stronger = |pair: &&ColumnOverlap| {
            pair.compute_strength() > first_two.compute_strength()
                && !self.may_be_attributes(pair, first_two)
        };
        let best_pair = self.pairs.iter().find(is_stronger).unwrap_or(first_two);
        let cause = "hardly any id of its first column is in its second, so they may be row \
                     numbers, times, tags or a relation, and not the edges' endpoints";
        message![
            format_endpoint_hint(self.sample, cause, Some(best_pair.endpoints)),
            "; or give ",
            Setting::BIPARTITE,
            " if the first two are two kinds of node"
        ]
    }
}

fn create_endpoint_error(
    sample: &TableSample,
    cause: &str,
    best_pair: Option<[usize; 2]>,
) -> Error {
    sample.create_error(format_endpoint_hint(sample, cause, best_pair))
}

fn format_endpoint_hint(
    sample: &TableSample,
    cause: &str,
    best_pair: Option<[usize; 2]>,
) -> Message {
    let start = format!("{cause}. {}. Choose the endpoints", sample.format_column_list());
    match best_pair {
        Some(endpoints) => {
            message![start, ", most likely with ", sample.to_columns_setting(endpoints)]
        }
        None => message![start, " with ", Setting::COLUMNS],
    }
}

/// False for a column that is plainly a weight, a time, a serial number, a constant or another attribute.
fn can_contain_nodes(sample: &TableSample, column: usize, first_two: [usize; 2]) -> bool {
    let candidate = &sample.columns[column];
    // Some ids resemble measures, such as 0704.0001. Both endpoint columns then do.
    let matches_measure = |measure: fn(&SampledColumn) -> bool| {
        measure(candidate)
            && !(first_two.contains(&column)
                && first_two.iter().all(|&endpoint| measure(&sample.columns[endpoint])))
    };
    let is_after_ids = !first_two.contains(&column)
        && first_two.iter().all(|&endpoint| sample.columns[endpoint].kind == ColumnKind::Ids);
    let is_constant = candidate.cells.len() > 1
        && candidate
            .iter_values()
            .zip(candidate.iter_values().skip(1))
            .all(|(previous, next)| previous == next);
    let is_attribute = names::is_attribute(&candidate.name)
        || matches_measure(contains_fractions)
        || matches_measure(contains_times)
        || is_after_ids && candidate.kind == ColumnKind::Floats
        || (is_constant || is_strictly_increasing(candidate)) && !first_two.contains(&column);
    candidate.kind.can_name_nodes() && !is_attribute
}

/// Whether it contains integers, and none is smaller than the one before.
fn is_sorted(column: &SampledColumn) -> bool {
    let is_non_decreasing =
        |step| matches!(step, (Cell::Integer(previous), Cell::Integer(next)) if previous <= next);
    column.cells.len() >= MIN_SORTED_ROWS
        && column.cells.iter().zip(column.cells.iter().skip(1)).all(is_non_decreasing)
}

/// Whether each row has a larger integer than the one before.
fn is_strictly_increasing(column: &SampledColumn) -> bool {
    is_sorted(column)
        && column
            .cells
            .iter()
            .zip(column.cells.iter().skip(1))
            .all(|(previous, next)| previous != next)
}

pub(super) fn contains_fractions(column: &SampledColumn) -> bool {
    let is_number =
        |cell| !matches!(cell, Cell::Text(text) if !Field::from_unquoted(text).is_number());
    let is_integer = |cell| match cell {
        Cell::Text(text) => Field::from_unquoted(text).is_integer(),
        other => matches!(other, Cell::Integer(_)),
    };
    column.iter_values().all(is_number) && !column.iter_values().all(is_integer)
}

fn contains_times(column: &SampledColumn) -> bool {
    // From September 2001 to 2033, in seconds and in milliseconds.
    let is_time = |cell| match cell {
        Cell::Integer(1_000_000_000..2_000_000_000 | 1_000_000_000_000..2_000_000_000_000) => true,
        Cell::Text(text) => Field::from_unquoted(text).is_date(),
        _ => false,
    };
    // The first row may be an undetected header.
    let skipped = usize::from(column.cells.len() > 2);
    column.iter_values().nth(skipped).is_some() && column.iter_values().skip(skipped).all(is_time)
}
