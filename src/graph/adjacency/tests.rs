//! Compares the mapped and streaming readers with the input arcs, and tests the error messages.

use std::collections::BTreeSet;

use super::edges::{ArcBatch, ArcBatchIterator};
use super::list::ListDirection;
use super::policy::Residency;
use super::reader::{AdjacencyReader, ReadRequest};
use super::validation::Validation;
use crate::testing::{build_graph, create_job};

/// More than one batch of a streaming reader.
const NODE_COUNT: u32 = 9000;

fn generate_arcs(is_directed: bool) -> BTreeSet<(u32, u32)> {
    let arcs = (0..3 * NODE_COUNT).map(|index| (index * 7 % 8999, index * index % 8191));
    let arcs = arcs.flat_map(|(a, b)| [(a, b), if is_directed { (a, b) } else { (b, a) }]);
    arcs.filter(|(a, b)| a != b).collect()
}

#[test]
fn reads_identical_lists_mapped_and_streamed() {
    for is_directed in [true, false] {
        let arcs = Vec::from_iter(generate_arcs(is_directed));
        let graph = build_graph(NODE_COUNT, &arcs, is_directed, &create_job(1));
        let map = graph.map().unwrap();
        let nodes = Vec::from_iter(0..NODE_COUNT);
        for map in [None, Some((&map, Residency::CurrentLists { max_list_entries: 0 }))] {
            let mut reader = AdjacencyReader::with_map(&graph, map, ReadRequest::BOTH_LISTS);
            let mut out_arcs = Vec::new();
            let mut in_arcs = Vec::new();
            let mut list_lengths = Vec::new();
            let result = reader.visit_nodes(&nodes, |adjacency| {
                let node = adjacency.node;
                out_arcs.extend(adjacency.successors.iter().map(|&target| (node, target)));
                in_arcs.extend(adjacency.predecessors.iter().map(|&source| (source, node)));
                list_lengths.push([adjacency.successors.len(), adjacency.predecessors.len()]);
                Ok(())
            });
            result.unwrap();
            in_arcs.sort_unstable();
            assert!(out_arcs == arcs && in_arcs == arcs);
            let mut degrees = Vec::new();
            let result = reader.visit_consecutive_degrees(0..NODE_COUNT, |_, node_degrees| {
                degrees.push([node_degrees.out_degree as usize, node_degrees.in_degree as usize]);
                Ok(())
            });
            result.unwrap();
            assert!(degrees == list_lengths);
        }
    }
}

#[test]
fn visits_each_edge_once() {
    for is_directed in [true, false] {
        let mut expected = Vec::from_iter(generate_arcs(is_directed));
        let graph = build_graph(NODE_COUNT, &expected, is_directed, &create_job(1));
        expected.retain(|(source, target)| is_directed || source < target);
        let mut edges = Vec::new();
        let result = graph.visit_edges(&create_job(1), |source, targets| {
            edges.extend(targets.iter().map(|&target| (source, target)));
        });
        result.unwrap();
        assert!(edges == expected);

        edges.clear();
        let mut reader = AdjacencyReader::new(&graph, ArcBatch::REQUEST);
        for mut batch in ArcBatchIterator::new(&graph, 7).map(Result::unwrap) {
            while let Some((source, targets)) = batch.peek_edges(&mut reader).unwrap() {
                edges.extend(targets.first().map(|&target| (source, target)));
                batch.consume_edges(targets.len().saturating_sub(1));
            }
        }
        assert!(edges == expected);
    }
}

#[test]
fn reports_node_with_expected_and_actual_values() {
    let graph = build_graph(5, &[(0, 1), (0, 2), (3, 4)], true, &create_job(1));
    let get_list_error = |list| graph.validate_list(2, list, Validation::Full).unwrap_err();
    let get_offset_error =
        |offsets| graph.validate_list_offsets(2, ListDirection::Out, offsets).unwrap_err();
    for (error, expected) in [
        (get_list_error(&[1, 5]), "list entry 1 is 5, expected less than 5"),
        (get_list_error(&[2, 3]), "list entry 0 is 2, expected any value except 2"),
        (get_list_error(&[0, 3, 3]), "list entry 2 is 3, expected at least 4"),
        (get_offset_error(3..4), "the out-list's end offset is 4, expected at most 3"),
        (get_offset_error(0..3), "the out-list's length is 3, expected at most 2"),
    ] {
        assert!(error.to_string().contains(&format!("at node index 2, {expected}")), "{error}");
    }
    assert_eq!(graph.validate_list(2, &[9, 2], Validation::ByCaller).unwrap(), [9, 2]);
}
