//! See `delta-estimate --help`.

fn main() -> std::process::ExitCode {
    clusterability::cli::ESTIMATE.run_from_env()
}
