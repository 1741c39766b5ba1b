//! Local moving: each node joins the neighbouring community that raises the objective most.
//!
//! A block's nodes are processed in interleaved batches. The moves of a batch are selected in parallel
//! while nothing changes, and then applied in order, so the thread count cannot change the result.

use rand::RngExt;
use rand::seq::SliceRandom;

use super::level::{GraphLevel, LevelShape, RowBlock};
use super::objective::Objective;
use super::passes::{RowReader, split_into_tasks};
use super::rows::NodeRow;
use super::weight_sums::LabelSums;
use super::workspace::{ClusterWorkspace, OPERATION_NAME};
use crate::error::Result;
use crate::runtime::WorkerPool;
use crate::runtime::memory::MIB;
use crate::runtime::seeds::Random;
use crate::util::allocation::alloc_zeroed_huge_pages;
use crate::util::bit_set::AtomicBitSet;
use crate::util::simd::prefetch_line;

pub(super) const MAX_PASS_COUNT: u32 = 32;
/// The batches of a block are this number divided by the level's entries, within the bounds below.
/// A small level needs many, since two linked nodes that move at once can undo each other's gain.
const BATCHES_TIMES_ENTRIES: u64 = 1 << 23;
const MIN_BATCH_COUNT: u64 = 4;
const MAX_BATCH_COUNT: u64 = 256;
/// How many moves ahead the sums of communities are prefetched.
const PREFETCH_DISTANCE: usize = 8;
/// The memory for the moves of one batch.
pub(super) const MOVES_BYTES: u64 = 2 * MIB;

/// The limits of local moving.
#[derive(Clone, Copy)]
pub(super) struct MovingLimits<'a> {
    /// If present, a node may join only nodes that have its label among these.
    pub enclosing_labels: Option<&'a [u32]>,
    pub max_pass_count: u32,
    /// Multiplies the gain below which another pass is not worth its time.
    pub tolerance: f64,
    /// Whether every node is alone at first, so that most will move.
    pub starts_from_singletons: bool,
}

/// Each node's label, which is below the number of nodes, and each label's sums.
pub(super) struct LabelAssignment<S> {
    pub labels: Vec<u32>,
    pub sums: Vec<S>,
}

/// Returns the memory that each thread needs.
pub(super) fn get_worker_bytes(shape: LevelShape) -> u64 {
    RowReader::estimate_bytes(shape.max_row_len)
        + LabelSums::estimate_bytes(shape.max_row_len, shape.nodes)
}

/// Returns labels that put each of `node_count` nodes in a community of its own.
pub(super) fn create_singleton_labels(node_count: u32) -> Vec<u32> {
    let mut labels = alloc_zeroed_huge_pages(node_count as usize);
    labels.iter_mut().zip(0..).for_each(|(label, node)| *label = node);
    labels
}

/// Moves nodes, from the `start` assignment, until a pass gains too little.
pub(super) fn move_nodes<O: Objective>(
    level: &dyn GraphLevel,
    objective: O,
    start: LabelAssignment<O::Sums>,
    limits: MovingLimits<'_>,
    random: &mut Random,
    workspace: &ClusterWorkspace<'_>,
) -> Result<LabelAssignment<O::Sums>> {
    let shape = level.get_shape();
    let job = workspace.job;
    let mut moving = LocalMoving {
        objective,
        labels: start.labels,
        sums: start.sums,
        enclosing_labels: limits.enclosing_labels,
        tie_breaker: random.random::<u32>() | 1,
        active: None,
        next_active: None,
        next_unused_label: 0,
    };

    let _buffers = job.reserve_memory(level.get_buffer_bytes() + MOVES_BYTES, OPERATION_NAME)?;
    let mut pool = WorkerPool::reserve_workers(
        get_worker_bytes(shape),
        OPERATION_NAME,
        MoveFinder::default,
        job,
    )?;
    let batch_count =
        (BATCHES_TIMES_ENTRIES / shape.entries.max(1)).clamp(MIN_BATCH_COUNT, MAX_BATCH_COUNT);
    let mut batch_order = Vec::from_iter(0..shape.nodes.min(batch_count as u32));
    let mut is_majority_moving = limits.starts_from_singletons;
    for _ in 0..limits.max_pass_count {
        workspace.start_moving_stage(shape.nodes);
        // While most nodes move, recording whose neighbours did costs more than it saves.
        let next_active = (!is_majority_moving).then(|| AtomicBitSet::new(shape.nodes.into()));
        moving.active = std::mem::replace(&mut moving.next_active, next_active);
        moving.next_unused_label = 0;
        let mut pass = PassResult::default();
        level.for_each_block(&mut |block| {
            job.advance_progress(block.get_nodes().len() as u64);
            batch_order.shuffle(random);
            moving.move_block(block, &batch_order, &mut pool, &mut pass)
        })?;
        let gain = pass.gain / moving.objective.get_gain_scale();
        is_majority_moving = pass.move_count > u64::from(shape.nodes) / 2;
        if !is_majority_moving && gain <= limits.tolerance * workspace.get_min_gain(shape) {
            break;
        }
    }
    Ok(LabelAssignment { labels: moving.labels, sums: moving.sums })
}

#[derive(Default)]
struct MoveFinder {
    reader: RowReader,
    weight_sums: LabelSums,
}

#[derive(Default)]
struct PassResult {
    move_count: u64,
    gain: f64,
}

#[derive(Clone, Copy)]
struct NodeMove<S> {
    node: u32,
    from: u32,
    /// `None` to leave for a community of its own.
    to: Option<u32>,
    node_sums: S,
    /// The node's arcs with its old community, and with its new one.
    old_weight: u64,
    new_weight: u64,
}

/// A community that a node could be in.
#[derive(Clone, Copy)]
struct CandidateCommunity {
    label: u32,
    /// The node's arcs with it.
    weight: u64,
    /// The gain over being alone.
    gain: f64,
}

struct LocalMoving<'a, O: Objective> {
    objective: O,
    labels: Vec<u32>,
    /// By label.
    sums: Vec<O::Sums>,
    enclosing_labels: Option<&'a [u32]>,
    /// Odd, so that multiplying by it orders the labels at random.
    tie_breaker: u32,
    /// The nodes to visit in this pass and the next; `None` for all.
    active: Option<AtomicBitSet>,
    next_active: Option<AtomicBitSet>,
    next_unused_label: usize,
}

impl<O: Objective> LocalMoving<'_, O> {
    fn move_block(
        &mut self,
        block: &dyn RowBlock,
        batch_order: &[u32],
        pool: &mut WorkerPool<'_, MoveFinder>,
        pass: &mut PassResult,
    ) -> Result<()> {
        let stride = batch_order.len() as u32;
        let mut moves_by_task = vec![Vec::new(); split_into_tasks(block, stride).len()];
        for &batch in batch_order {
            pool.for_each_item(
                split_into_tasks(block, stride).zip(&mut moves_by_task),
                |worker, (nodes, moves)| {
                    let batch_nodes = (nodes.start + batch..nodes.end).step_by(stride as usize);
                    let active_nodes = batch_nodes.filter(|&node| {
                        self.active.as_ref().is_none_or(|active| active.contains(node))
                    });
                    // Neighbouring tasks' vectors share cache lines, so this one grows as a local.
                    let mut selected = std::mem::take(moves);
                    selected.clear();
                    worker.reader.visit_rows(block, active_nodes, &self.labels, |row| {
                        selected.extend(self.select_move(row, &mut worker.weight_sums));
                        Ok(())
                    })?;
                    *moves = selected;
                    Ok(())
                },
            )?;
            for moves in &moves_by_task {
                self.apply_moves(moves, pass);
            }
        }
        Ok(())
    }

    /// Returns the best move of a row's node, if any gains. The order of the row does not matter.
    #[inline]
    fn select_move(
        &self,
        row: NodeRow<'_>,
        weight_sums: &mut LabelSums,
    ) -> Option<NodeMove<O::Sums>> {
        let objective = &self.objective;
        let from = self.labels[row.node as usize];
        let old_weight = row.sum_weights_to(from);
        let row_weight = row.sum_weights();
        let node_sums = objective.sum_node(&row, row_weight);
        let node = objective.prepare_node(node_sums);
        let remainder = O::remove_node(self.sums[from as usize], node_sums, old_weight);
        let old_gain = objective.compute_gain(node, remainder, old_weight, f64::NEG_INFINITY);
        // For most nodes, even all their other arcs together could not make a move gain.
        if old_gain >= objective.bound_gain(node, row_weight - old_weight).max(0.0) {
            return None;
        }

        weight_sums.start_row(row.labels.len() as u64, self.labels.len() as u32);
        match self.enclosing_labels {
            None => {
                weight_sums.add_entries(row.labels.iter().copied().zip(row.weights.iter().copied()))
            }
            Some(enclosing_labels) => add_enclosed_entries(row, enclosing_labels, weight_sums),
        }

        let mut best = CandidateCommunity { label: from, weight: old_weight, gain: old_gain };
        weight_sums.drain_sums(|label, weight| {
            // Most communities have too few arcs to win, and their sums are never fetched.
            if objective.bound_gain(node, weight) >= best.gain && label != from {
                let gain =
                    objective.compute_gain(node, self.sums[label as usize], weight, best.gain);
                if gain > best.gain || gain == best.gain && self.wins_tie(label, best.label, from) {
                    best = CandidateCommunity { label, weight, gain };
                }
            }
        });

        let is_better_alone = best.gain < 0.0;
        if best.label == from && !is_better_alone {
            return None;
        }
        let to = (!is_better_alone).then_some(best.label);
        if let Some(next_active) = &self.next_active {
            for (&neighbor, &label) in row.neighbors.iter().zip(row.labels) {
                next_active.insert_if(neighbor, Some(label) != to);
            }
        }
        let new_weight = if is_better_alone { 0 } else { best.weight };
        Some(NodeMove { node: row.node, from, to, node_sums, old_weight, new_weight })
    }

    /// Whether `label` is preferred to `best_label` at equal gain. The `current_label` wins every tie.
    fn wins_tie(&self, label: u32, best_label: u32, current_label: u32) -> bool {
        best_label != current_label
            && label.wrapping_mul(self.tie_breaker) < best_label.wrapping_mul(self.tie_breaker)
    }

    fn apply_moves(&mut self, moves: &[NodeMove<O::Sums>], pass: &mut PassResult) {
        for (index, selected) in moves.iter().enumerate() {
            if let Some(upcoming) = moves.get(index + PREFETCH_DISTANCE) {
                for label in [upcoming.from, upcoming.to.unwrap_or(upcoming.from)] {
                    prefetch_line(self.sums.as_ptr().wrapping_add(label as usize));
                }
            }
            match self.apply_move(selected) {
                Some(gain) => {
                    pass.move_count += 1;
                    pass.gain += gain;
                }
                None => self.next_active.iter().for_each(|active| _ = active.insert(selected.node)),
            }
        }
    }

    /// Applies a move and returns its gain, unless previous moves of the batch have removed the gain.
    #[inline]
    fn apply_move(&mut self, selected: &NodeMove<O::Sums>) -> Option<f64> {
        let &NodeMove { node_sums, old_weight, new_weight, .. } = selected;
        let to = match selected.to {
            // Two singletons that selected each other would only exchange labels.
            Some(to) if O::is_empty(self.sums[to as usize]) => return None,
            Some(to) => to,
            None => self.find_unused_label()?,
        };
        let node = self.objective.prepare_node(node_sums);
        let compute_gain = |community, weight| {
            self.objective.compute_gain(node, community, weight, f64::NEG_INFINITY)
        };
        let remainder = O::remove_node(self.sums[selected.from as usize], node_sums, old_weight);
        let gain =
            compute_gain(self.sums[to as usize], new_weight) - compute_gain(remainder, old_weight);
        (gain > 0.0).then(|| {
            self.sums[selected.from as usize] = remainder;
            self.sums[to as usize] = O::add_node(self.sums[to as usize], node_sums, new_weight);
            self.labels[selected.node as usize] = to;
            gain
        })
    }

    /// Returns the label of an empty community. The search resumes where it stopped in this pass.
    fn find_unused_label(&mut self) -> Option<u32> {
        while !O::is_empty(*self.sums.get(self.next_unused_label)?) {
            self.next_unused_label += 1;
        }
        Some(self.next_unused_label as u32)
    }
}

/// Adds the entries of `row` whose neighbour has the same enclosing label as the row's node.
#[inline]
fn add_enclosed_entries(row: NodeRow<'_>, enclosing_labels: &[u32], weight_sums: &mut LabelSums) {
    const CHUNK_ENTRIES: usize = 64;
    let enclosing_label = enclosing_labels[row.node as usize];
    for (chunk, neighbors) in row.neighbors.chunks(CHUNK_ENTRIES).enumerate() {
        // Without a branch in this loop, the lookups' cache misses overlap.
        let mut mask = 0_u64;
        for (bit, &neighbor) in neighbors.iter().enumerate() {
            mask |= u64::from(enclosing_labels[neighbor as usize] == enclosing_label) << bit;
        }
        weight_sums.add_entries(std::iter::from_fn(|| {
            let index = chunk * CHUNK_ENTRIES + mask.lowest_one()? as usize;
            mask &= mask - 1;
            Some((row.labels[index], row.weights[index]))
        }));
    }
}
