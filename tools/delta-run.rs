//! See `delta-run --help`.

fn main() -> std::process::ExitCode {
    clusterability::cli::RUN.run_from_env()
}
