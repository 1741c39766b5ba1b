//! See `delta-gen --help`.

fn main() -> std::process::ExitCode {
    clusterability::cli::GEN.run_from_env()
}
