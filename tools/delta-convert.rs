//! See `delta-convert --help`.

fn main() -> std::process::ExitCode {
    clusterability::cli::CONVERT.run_from_env()
}
