//! See `delta-info --help`.

fn main() -> std::process::ExitCode {
    clusterability::cli::INFO.run_from_env()
}
