//! The options that messages can name.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

/// An option, with an optional suggested value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Setting {
    name: Cow<'static, str>,
    value: SettingValue,
}

/// The value that a message suggests for a [`Setting`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum SettingValue {
    /// No value is specified.
    Unstated,
    /// A boolean option, enabled or disabled.
    Switch(bool),
    /// The value as a user would type it.
    Text(String),
}

impl Setting {
    // Resources
    pub(crate) const MEMORY: Self = Self::from_name("memory");
    pub(crate) const TEMP_DIR: Self = Self::from_name("temp_dir");
    pub(crate) const THREADS: Self = Self::from_name("threads");

    // Writing
    pub(crate) const FORCE: Self = Self::from_switch("force", true);

    // Reading
    pub(crate) const BIPARTITE: Self = Self::from_switch("bipartite", true);
    pub(crate) const CLASS_COLUMN: Self = Self::from_name("class_column");
    pub(crate) const COLUMNS: Self = Self::from_name("columns");
    pub(crate) const DELIMITER: Self = Self::from_name("delimiter");
    pub(crate) const DIRECTED: Self = Self::from_switch("directed", true);
    pub(crate) const FORMAT: Self = Self::from_name("format");
    pub(crate) const HEADER: Self = Self::from_switch("header", true);
    pub(crate) const NO_HEADER: Self = Self::from_switch("header", false);
    pub(crate) const NODES: Self = Self::from_name("nodes");
    pub(crate) const SKIP_MISSING: Self = Self::from_switch("skip_missing", true);
    pub(crate) const UNDIRECTED: Self = Self::from_switch("undirected", true);
    pub(crate) const WHERE: Self = Self::from_name("where");

    // Testing
    pub(crate) const AGAINST: Self = Self::from_name("against");
    pub(crate) const ALPHA: Self = Self::from_name("alpha");
    pub(crate) const FRACTION: Self = Self::from_name("fraction");
    pub(crate) const MIN_CHANGE: Self = Self::from_name("min_change");
    pub(crate) const NEIGHBORS: Self = Self::from_name("neighbors");
    pub(crate) const PAIRS: Self = Self::from_name("pairs");
    pub(crate) const REPS: Self = Self::from_name("reps");
    pub(crate) const SAMPLE_SIZE: Self = Self::from_name("sample_size");
    pub(crate) const SEED: Self = Self::from_name("seed");

    // Clustering
    pub(crate) const LABELS: Self = Self::from_name("labels");
    pub(crate) const RESOLUTION: Self = Self::from_name("resolution");
    pub(crate) const ROUNDS: Self = Self::from_name("rounds");

    // Histories
    pub(crate) const SIZE_TOLERANCE: Self = Self::from_name("size_tolerance");
    pub(crate) const SOURCE: Self = Self::from_name("source");

    // Estimating
    pub(crate) const BETA: Self = Self::from_name("beta");
    pub(crate) const EXACT: Self = Self::from_switch("exact", true);
    pub(crate) const IMPUTE: Self = Self::from_switch("impute", true);
    pub(crate) const KATZ_ALPHA: Self = Self::from_name("katz_alpha");
    pub(crate) const STEPS: Self = Self::from_name("steps");

    // Generating
    pub(crate) const EXPONENT: Self = Self::from_name("exponent");
    pub(crate) const LINKS: Self = Self::from_name("links");
    pub(crate) const MAX_BLOCK: Self = Self::from_name("max_block");
    pub(crate) const MEAN_DEGREE: Self = Self::from_name("mean_degree");
    pub(crate) const MIN_BLOCK: Self = Self::from_name("min_block");
    pub(crate) const MIN_DEGREE: Self = Self::from_name("min_degree");
    pub(crate) const P: Self = Self::from_name("p");
    pub(crate) const P_IN: Self = Self::from_name("p_in");
    pub(crate) const P_OUT: Self = Self::from_name("p_out");

    const fn from_name(name: &'static str) -> Self {
        Self { name: Cow::Borrowed(name), value: SettingValue::Unstated }
    }

    const fn from_switch(name: &'static str, is_enabled: bool) -> Self {
        Self { name: Cow::Borrowed(name), value: SettingValue::Switch(is_enabled) }
    }

    /// Returns this option with `value`.
    pub(crate) fn with_value(self, value: impl ToString) -> Self {
        Self { value: SettingValue::Text(value.to_string()), ..self }
    }

    /// Whether `settings` contains this option, with any value.
    pub(crate) fn is_in(&self, settings: &[Self]) -> bool {
        settings.iter().any(|setting| setting.name == self.name)
    }

    /// The option's name, such as `sample_size`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The suggested value.
    pub fn value(&self) -> &SettingValue {
        &self.value
    }

    /// Formats the option as a shell-quoted flag: `--sample-size 10`, `--no-header`.
    pub fn flag(&self) -> String {
        let name = self.name.replace('_', "-");
        match &self.value {
            SettingValue::Unstated | SettingValue::Switch(true) => format!("--{name}"),
            SettingValue::Switch(false) => format!("--no-{name}"),
            SettingValue::Text(value) if value.chars().all(is_shell_safe) => {
                format!("--{name} {value}")
            }
            SettingValue::Text(value) => format!("--{name} '{}'", value.replace('\'', "'\\''")),
        }
    }

    /// Formats the option as a single unquoted process argument: `--sample-size=10`.
    pub(crate) fn to_argument(&self) -> String {
        match &self.value {
            SettingValue::Text(value) => format!("--{}={value}", self.name.replace('_', "-")),
            _ => self.flag(),
        }
    }

    /// Formats the option as a Rust field: `sample_size`, `header = false`.
    pub fn field(&self) -> String {
        match &self.value {
            SettingValue::Unstated => self.name.to_string(),
            SettingValue::Switch(is_enabled) => format!("{} = {is_enabled}", self.name),
            SettingValue::Text(value) => format!("{} = \"{value}\"", self.name),
        }
    }
}

fn is_shell_safe(character: char) -> bool {
    character.is_alphanumeric() || ",._-/".contains(character)
}
