//! See `delta-merge --help`.

fn main() -> std::process::ExitCode {
    clusterability::cli::MERGE.run_from_env()
}
