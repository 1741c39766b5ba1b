//! See `delta-cluster --help`.

fn main() -> std::process::ExitCode {
    clusterability::cli::CLUSTER.run_from_env()
}
