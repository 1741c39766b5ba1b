//! The columns of a table of edges: its endpoints, its direction and its filters.

use std::ops::Range;

use super::inference::{DeferredCheck, InferredEndpoints};
use super::overlap::{ColumnIdSet, ColumnOverlap};
use super::{TableSample, infer_endpoints, matrix, names};
use crate::error::{Result, check_argument};
use crate::input::direction::{DeclaredDirection, DirectionPolicy};
use crate::input::{Cell, Condition, InputSummary, ReadContext, ReadOptions};
use crate::message::{Message, Setting, message};
use crate::util::text::truncate_for_display;

/// The schema that a table's format declares.
#[derive(Clone, Debug)]
pub(in crate::input) struct DeclaredSchema {
    pub direction: DeclaredDirection,
    /// The endpoints, unless an option or the header names others.
    pub endpoints: Option<[usize; 2]>,
    /// The columns of a matrix's values. A row in which all are zero is no arc.
    pub value_columns: Range<usize>,
}

impl Default for DeclaredSchema {
    fn default() -> Self {
        Self { direction: DeclaredDirection::Directed, endpoints: None, value_columns: 0..0 }
    }
}

/// How a table's rows become edges.
#[derive(Clone, Debug)]
pub(in crate::input) struct EdgeLayout {
    pub endpoints: [usize; 2],
    pub direction_policy: DirectionPolicy,
    /// Gephi's column that says whether a row is directed.
    pub type_column: Option<usize>,
    pub filters: Vec<RowFilter>,
    pub value_columns: Range<usize>,
    pub skips_missing: bool,
    pub inferred_endpoints: Option<InferredEndpoints>,
    deferred_checks: Vec<DeferredCheck>,
}

#[derive(Clone, Debug)]
pub(in crate::input) struct RowFilter {
    pub column: usize,
    pub condition: Condition,
}

impl EdgeLayout {
    pub fn infer_layout(
        sample: &TableSample,
        declared_schema: DeclaredSchema,
        context: &ReadContext<'_>,
    ) -> Result<Self> {
        let options = context.options;
        if options.columns.is_none()
            && declared_schema.endpoints.is_none()
            && names::find_named_endpoints(&sample.get_column_names()).is_none()
        {
            matrix::reject_adjacency_matrix(sample)?;
        }
        let mut deferred_checks = Vec::new();
        let mut inferred_endpoints = None;
        let endpoints =
            match find_declared_endpoints(sample, options)?.or(declared_schema.endpoints) {
                Some(endpoints) => endpoints,
                None => match context
                    .inferred_endpoints
                    .filter(|previous| previous.names == sample.get_column_names())
                {
                    Some(previous) => inferred_endpoints.insert(previous.clone()).endpoints,
                    None => {
                        let choice = infer_endpoints::infer_endpoints(sample, options)?;
                        inferred_endpoints = Some(InferredEndpoints {
                            is_only_choice: !choice.is_inferred,
                            names: sample.get_column_names(),
                            endpoints: choice.endpoints,
                            error_if_disjoint: choice.error_if_disjoint,
                        });
                        choice.endpoints
                    }
                },
            };
        deferred_checks.extend(
            inferred_endpoints
                .iter()
                .filter_map(|inferred_endpoints| inferred_endpoints.error_if_disjoint.clone())
                .map(DeferredCheck::EndpointsOverlap),
        );
        endpoints.into_iter().try_for_each(|endpoint| sample.check_id_column(endpoint))?;

        let endpoint_names = endpoints.map(|endpoint| &sample.columns[endpoint].name[..]);
        let has_id_spaces = names::has_distinct_id_spaces(endpoint_names);
        let direction =
            if has_id_spaces { DeclaredDirection::Bipartite } else { declared_schema.direction };
        let direction_policy =
            DirectionPolicy::resolve_direction(&sample.file, direction, options)?;
        let may_be_bipartite = !direction_policy.is_fixed()
            && direction == DeclaredDirection::Directed
            && names::are_distinct_entity_types(endpoint_names)
            && endpoints.iter().all(|&endpoint| sample.columns[endpoint].contains_only_integers());
        if may_be_bipartite {
            let message = format_bipartite_error(endpoint_names);
            if options.conditions.is_empty() && has_common_id(sample, endpoints) {
                return Err(sample.create_error(message));
            }
            deferred_checks.push(DeferredCheck::EndpointsDisjoint(message));
        }

        let declares_directions = |&column: &usize| {
            !endpoints.contains(&column)
                && sample.columns[column].cells.iter().any(|cell| parse_edge_type(cell).is_some())
        };
        Ok(Self {
            endpoints,
            direction_policy,
            type_column: sample
                .find_column_by_name("type")
                .filter(|_| !direction_policy.is_fixed())
                .filter(declares_directions),
            filters: build_filters(sample, options)?,
            value_columns: declared_schema.value_columns,
            skips_missing: options.skip_missing,
            inferred_endpoints,
            deferred_checks,
        })
    }

    /// The columns that need a large sample before [`Self::infer_layout`], because it may have to
    /// infer the endpoints among them.
    pub fn select_candidate_columns(
        sample: &TableSample,
        declared_schema: &DeclaredSchema,
        context: &ReadContext<'_>,
    ) -> Result<Vec<usize>> {
        let is_inferred = context
            .inferred_endpoints
            .is_some_and(|previous| previous.names == sample.get_column_names());
        let is_declared = find_declared_endpoints(sample, context.options)?
            .or(declared_schema.endpoints)
            .is_some();
        let mut columns = sample.get_leading_columns();
        if is_inferred
            || is_declared
            || columns.len() <= 2
            || infer_endpoints::has_only_measures_after_two(sample)
        {
            return Ok(Vec::new());
        }
        columns.retain(|&column| sample.columns[column].kind.can_name_nodes());
        Ok(columns)
    }

    /// The columns whose first rows [`Self::infer_layout`] reads. `sample` needs only column names.
    pub fn select_sample_columns(
        sample: &TableSample,
        options: &ReadOptions,
    ) -> Result<Vec<usize>> {
        let mut columns = match find_declared_endpoints(sample, options)? {
            Some(endpoints) => endpoints.to_vec(),
            None => sample.get_leading_columns(),
        };
        columns.extend(sample.find_column_by_name("type"));
        columns.retain(|&column| sample.columns[column].kind.can_name_nodes());
        Ok(columns)
    }

    /// Whether cells other than the endpoints decide if a row is kept.
    #[inline(always)]
    pub fn has_row_filters(&self) -> bool {
        !self.filters.is_empty() || !self.value_columns.is_empty()
    }

    /// The columns that rows are read from, ascending.
    pub fn get_used_columns(&self) -> Vec<usize> {
        let mut columns = Vec::from(self.endpoints);
        columns.extend(self.type_column.into_iter().chain(self.value_columns.clone()));
        columns.extend(self.filters.iter().map(|filter| filter.column));
        columns.sort_unstable();
        columns.dedup();
        columns
    }

    /// Records the layout in `summary`.
    pub fn update_summary(&self, sample: &TableSample, summary: &mut InputSummary) {
        let names = sample.columns.iter().map(|column| truncate_for_display(&column.name));
        summary.header = sample.has_header.then(|| names.collect());
        summary.columns = self.endpoints.map(|endpoint| endpoint + 1);
        summary.columns_guessed = self
            .inferred_endpoints
            .as_ref()
            .is_some_and(|inferred_endpoints| !inferred_endpoints.is_only_choice);
        summary.ignored_columns =
            sample.columns.len().saturating_sub(self.get_used_columns().len());
        let has_space = |cell| matches!(cell, Cell::Text(name) if name.contains(&b' '));
        let hints = &mut summary.validation_hints;
        hints.has_spaces_in_names = self
            .endpoints
            .iter()
            .any(|&endpoint| sample.columns[endpoint].cells.iter().any(has_space));
        hints.width = sample.columns.len();
        hints.declares_direction = self.type_column.is_some();
        hints.deferred_checks.clone_from(&self.deferred_checks);
    }
}

/// The endpoints that the options give, or that the columns' names do.
fn find_declared_endpoints(
    sample: &TableSample,
    options: &ReadOptions,
) -> Result<Option<[usize; 2]>> {
    let Some([source, target]) = &options.columns else {
        let names = sample.get_column_names();
        let can_contain_ids = |endpoints: &[usize; 2]| {
            endpoints.iter().all(|&endpoint| sample.columns[endpoint].kind.can_name_nodes())
        };
        let paired = || {
            names::find_paired_endpoints(&names).map(|pair| pair.endpoints).filter(can_contain_ids)
        };
        return Ok(names::find_named_endpoints(&names).filter(can_contain_ids).or_else(paired));
    };
    // A frame's own labels come before a count from 1, as pandas labels columns 0, 1, ...
    let by_label = sample.find_column_by_name(source).zip(sample.find_column_by_name(target));
    let endpoints = match by_label.filter(|_| sample.is_frame) {
        Some(endpoints) => endpoints.into(),
        None => [
            sample.resolve_column(source, Setting::COLUMNS)?,
            sample.resolve_column(target, Setting::COLUMNS)?,
        ],
    };
    check_argument(
        endpoints[0] != endpoints[1],
        message![Setting::COLUMNS, " names one column twice"],
    )?;
    Ok(Some(endpoints))
}

fn build_filters(sample: &TableSample, options: &ReadOptions) -> Result<Vec<RowFilter>> {
    let filter = |condition: &Condition| {
        let column = sample.resolve_column_preferring_label(condition.column(), Setting::WHERE)?;
        sample.check_readable_column(column)?;
        Ok(RowFilter { column, condition: condition.clone() })
    };
    options.conditions.iter().map(filter).collect()
}

fn has_common_id(sample: &TableSample, endpoints: [usize; 2]) -> bool {
    let [sources, targets] =
        endpoints.map(|endpoint| ColumnIdSet::from_column(endpoint, &sample.columns[endpoint]));
    ColumnOverlap::from_id_sets(&sources, &targets).shared_count > 0
}

fn format_bipartite_error(names: [&[u8]; 2]) -> Message {
    let [source, target] = names.map(truncate_for_display);
    message![
        format!("its columns {source} and {target} may be two kinds of node, but some numbers "),
        "appear in both. Give ",
        Setting::BIPARTITE,
        " to keep them apart, or ",
        Setting::DIRECTED,
        " or ",
        Setting::UNDIRECTED,
        " if they are one kind of node"
    ]
}

/// Parses a cell of Gephi's `Type` column: whether the edge is directed, or `None` for other
/// values.
#[inline]
pub(in crate::input) fn parse_edge_type(cell: Cell<'_>) -> Option<bool> {
    match cell {
        Cell::Text(word) if word.eq_ignore_ascii_case(b"directed") => Some(true),
        Cell::Text(word) if word.eq_ignore_ascii_case(b"undirected") => Some(false),
        _ => None,
    }
}
