//! Results in the forms that people and programs read: text, JSON, tables and edge lists.

mod early_check;
mod graph_output;
mod html;
mod numbers;
mod tables;
mod terminal;
mod text;

pub use crate::json::{SCHEMA, to_json};
pub use early_check::{check_communities_path, check_graph_path};
pub(crate) use graph_output::GraphOutput;
pub use graph_output::save;
pub(crate) use html::HTML_REPORT;
pub use html::{Report, write_report};
pub(crate) use tables::communities::{COMMUNITY_TABLE, cluster_into_table};
pub use tables::communities::{cluster_into_file, write_clustering, write_communities};
pub use tables::densities::write_densities;
pub(crate) use tables::densities::{DENSITY_TABLE, plan_density_table_memory, write_density_table};
pub use tables::edge_list::write_edges;
pub(crate) use tables::edge_list::{EDGE_LIST, write_lists};
pub(crate) use tables::node_list::NODE_LIST;
pub use tables::node_list::write_nodes;
pub use tables::trials::write_trials;
pub(crate) use tables::trials::{TRIAL_TABLE, write_trial_table};
pub(crate) use terminal::ClassSummary;
pub use terminal::Summary;
