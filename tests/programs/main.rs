//! The programs, run as users run them.

mod changing;
mod choosing_columns;
mod clustering;
mod comparing;
mod csr_bytes;
mod damage;
mod estimating;
mod filtering;
mod folder;
mod folders;
mod format;
mod fuzz;
mod generating;
mod graph_formats;
mod history;
mod least_cap;
mod limits;
mod manual;
mod memory;
mod outputs;
mod reading;
mod running;
mod sampling;
mod shards;
mod strength;
mod two_sided;
