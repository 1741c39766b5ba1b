//! See `delta-sample --help`.

fn main() -> std::process::ExitCode {
    clusterability::cli::SAMPLE.run_from_env()
}
