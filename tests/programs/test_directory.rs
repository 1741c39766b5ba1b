//! A temporary directory in which tests run the programs.

use std::path::{Path, PathBuf};
use std::process::Command;

use clusterability::{Job, Limits};
use serde_json::Value;

pub struct TestDirectory(tempfile::TempDir);

/// A command's exit code and captured output.
#[derive(Debug)]
pub struct CommandOutput {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub fn create_job() -> Job {
    Job::new(&Limits { threads: Some(2), memory: Some(1 << 30), ..Limits::default() }).unwrap()
}

/// Whether the platform reports a process's peak memory. Only Linux does.
pub fn is_peak_memory_reported() -> bool {
    cfg!(target_os = "linux")
}

impl TestDirectory {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn get_path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write_file(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        std::fs::write(self.get_path(name), contents).unwrap();
        self
    }

    pub fn read_bytes(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.get_path(name)).unwrap()
    }

    pub fn read_text(&self, name: &str) -> String {
        String::from_utf8_lossy(&self.read_bytes(name)).into()
    }

    /// Returns the sorted names of the directory's entries.
    pub fn list_files(&self) -> Vec<String> {
        let mut names = Vec::from_iter(
            self.0
                .path()
                .read_dir()
                .unwrap()
                .map(|entry| entry.unwrap().file_name().into_string().unwrap()),
        );
        names.sort();
        names
    }

    /// Builds a shell command with the programs on `PATH` and this directory as `TMPDIR`.
    pub fn build_command(&self, command_line: &str) -> Command {
        let program_directory = Path::new(env!("CARGO_BIN_EXE_delta-run")).parent().unwrap();
        let mut command = Command::new("bash");
        command
            .args(["-o", "pipefail", "-c", command_line])
            .current_dir(&self.0)
            .env("TMPDIR", self.0.path());
        command.env(
            "PATH",
            format!("{}:{}", program_directory.display(), std::env::var("PATH").unwrap()),
        );
        command
    }

    pub fn run_command(&self, command_line: &str) -> CommandOutput {
        let output = self.build_command(command_line).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(String::from_utf8_lossy_owned);
        CommandOutput { code: output.status.code(), stdout, stderr }
    }

    #[track_caller]
    pub fn assert_succeeds(&self, command_line: &str) -> String {
        let output = self.run_command(command_line);
        assert_eq!(output.code, Some(0), "{command_line}: {output:?}");
        output.stdout
    }

    #[track_caller]
    pub fn run_json(&self, command_line: &str) -> Value {
        let stdout = self.assert_succeeds(&format!("{command_line} --json"));
        assert_eq!(stdout.lines().count(), 1);
        serde_json::from_str(&stdout).unwrap()
    }

    /// Returns the command's JSON without `resources`, which differs between runs with the same
    /// seed.
    #[track_caller]
    pub fn run_json_without_resources(&self, command_line: &str) -> Value {
        fn remove_resources(value: &mut Value) {
            if let Some(object) = value.as_object_mut() {
                object.shift_remove("resources");
                object.values_mut().for_each(remove_resources);
            }
        }
        let mut json = self.run_json(command_line);
        remove_resources(&mut json);
        json
    }

    /// Asserts that the command exits with `expected_code`, that its standard error contains
    /// `expected_message` and that its standard output is empty. Returns its standard error.
    #[track_caller]
    pub fn assert_fails(
        &self,
        command_line: &str,
        expected_code: i32,
        expected_message: &str,
    ) -> String {
        let output = self.run_command(command_line);
        assert!(
            output.code == Some(expected_code)
                && output.stderr.contains(expected_message)
                && output.stdout.is_empty(),
            "{command_line}: expected {expected_message:?}, got {output:?}"
        );
        output.stderr
    }
}

/// Returns the number at a JSON `pointer` such as `/delta_test/t`.
#[track_caller]
pub fn get_number(json: &Value, pointer: &str) -> f64 {
    json.pointer(pointer)
        .and_then(Value::as_f64)
        .unwrap_or_else(|| panic!("no {pointer} in {json}"))
}

/// Parses a CSV `table` without quotes into a map from column name to cells.
pub fn parse_columns(table: &str) -> std::collections::HashMap<&str, Vec<&str>> {
    let rows = Vec::from_iter(table.lines().map(|line| Vec::from_iter(line.split(','))));
    rows[0]
        .iter()
        .enumerate()
        .map(|(index, name)| (*name, rows[1..].iter().map(|row| row[index]).collect()))
        .collect()
}
