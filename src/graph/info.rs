//! A graph's counts, as users see them.

use serde::{Deserialize, Serialize};

use super::file::Graph;

/// A graph's counts, all known without reading its lists.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Info {
    /// The file's name, as it was given.
    pub name: String,
    /// Nodes that the input names or declares.
    pub nodes: u64,
    /// Distinct arcs. An undirected edge is two.
    pub arcs: u64,
    /// False if every arc came from an undirected edge.
    pub directed: bool,
    /// The number of nodes on each side, if the graph was declared bipartite.
    pub sides: Option<[u64; 2]>,
    /// Arcs over possible arcs; `None` for a single node.
    pub density: Option<f64>,
    /// The fraction of arcs whose reverse is also an arc; `None` without arcs.
    pub reciprocity: Option<f64>,
    /// Arcs per node.
    pub mean_degree: f64,
    /// The longest out-list.
    pub max_out_degree: u64,
    /// The longest in-list.
    pub max_in_degree: u64,
    /// Nodes with no arc.
    pub isolated_nodes: u64,
    /// Node classes, counting "no class" as one; 0 if none were given.
    pub classes: u64,
    /// The number of groups of nodes with similar degrees, which the degree-corrected test uses.
    pub degree_classes: u64,
    /// A hash of the arcs and the names, in hexadecimal.
    pub fingerprint: String,
    /// Input rows that joined a node to itself.
    pub self_loops_dropped: u64,
    /// Input rows that repeated an arc or an undirected edge.
    pub duplicates_dropped: u64,
    /// The version of the file's format.
    pub format_version: u32,
    /// The file's size.
    pub file_bytes: u64,
}

impl Graph {
    /// The graph's counts.
    pub fn info(&self) -> Info {
        let header = &self.header;
        let compute_fraction = |numerator: u64, denominator: u64| {
            (denominator > 0).then(|| numerator as f64 / denominator as f64)
        };
        Info {
            name: self.name().into(),
            nodes: header.node_count,
            arcs: header.arc_count,
            directed: header.is_directed(),
            sides: self.side_sizes(),
            density: compute_fraction(
                header.arc_count,
                header.node_count * (header.node_count - 1),
            ),
            reciprocity: compute_fraction(header.mutual_arc_count, header.arc_count),
            mean_degree: header.arc_count as f64 / header.node_count as f64,
            max_out_degree: header.max_out_degree,
            max_in_degree: header.max_in_degree,
            isolated_nodes: header.isolated_node_count,
            classes: header.class_count,
            degree_classes: header.degree_class_count,
            fingerprint: format!("{:016x}", header.fingerprint),
            self_loops_dropped: header.self_loops_dropped,
            duplicates_dropped: header.duplicates_dropped,
            format_version: header.version,
            file_bytes: header.get_file_bytes(),
        }
    }
}

/// The graph that was tested.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GraphFacts {
    /// The file's name, as the caller provided it.
    pub name: String,
    /// A hash of its arcs and names.
    pub fingerprint: String,
    /// The number of nodes.
    pub nodes: u64,
    /// The number of arcs; an undirected edge counts as two.
    pub arcs: u64,
    /// Whether it is directed.
    pub directed: bool,
    /// The global density K.
    pub density: Option<f64>,
    /// The fraction of arcs whose reverse is also an arc.
    #[serde(default)]
    pub reciprocity: Option<f64>,
    /// The flags that it was read with, if it is an edge list.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub read_flags: Vec<String>,
    /// Whether it came from stdin or from memory, so that `name` is not a path.
    #[serde(skip)]
    pub(crate) has_no_path: bool,
}

impl GraphFacts {
    pub(crate) fn from_graph(graph: &Graph) -> Self {
        let Info { name, fingerprint, nodes, arcs, directed, density, reciprocity, .. } =
            graph.info();
        Self {
            name,
            fingerprint,
            nodes,
            arcs,
            directed,
            density,
            reciprocity,
            read_flags: graph.read_flags.clone(),
            has_no_path: !graph.is_named_by_path,
        }
    }
}
