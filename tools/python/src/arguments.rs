//! Converts Python's keyword arguments to the library's options. An omitted argument gets the
//! library's default.

use std::path::PathBuf;

use clap::ValueEnum;
use clusterability::generate::{BlockModel, Caveman, Configuration, ErdosRenyi, Model, Web};
use clusterability::history::{History, parse_date};
use clusterability::{
    Error, Note, Result, SampleSize, Setting, SettingValue, delta, estimate, sample,
};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use serde::de::DeserializeOwned;

/// Formats `setting` as a Python keyword argument: `sample_size`, `header=False`, `columns="1,2"`.
pub fn format_keyword(setting: &Setting) -> String {
    let name = setting.name();
    match setting.value() {
        SettingValue::Unstated => name.into(),
        SettingValue::Switch(true) => format!("{name}=True"),
        SettingValue::Switch(false) => format!("{name}=False"),
        SettingValue::Text(value) => format!("{name}={value:?}"),
    }
}

/// Formats `notes` as the messages of Python warnings.
pub fn format_warnings(notes: impl IntoIterator<Item = Note>) -> Vec<String> {
    notes.into_iter().map(|note| note.message.spelled(format_keyword)).collect()
}

/// Defines a struct whose fields are optional entries of a dict.
macro_rules! keywords {
    ($name:ident { $($field:ident: $kind:ty),* $(,)? }) => {
        pub struct $name { $(pub $field: Option<$kind>),* }

        impl<'py> FromPyObject<'_, 'py> for $name {
            type Error = PyErr;

            fn extract(keywords: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
                Ok(Self { $($field: extract_entry(&keywords, stringify!($field))?),* })
            }
        }
    };
}

pub fn extract_entry<'py, T: FromPyObjectOwned<'py>>(
    keywords: &Bound<'py, PyAny>,
    name: &str,
) -> PyResult<Option<T>> {
    let value = keywords.call_method1("get", (name,))?;
    value.extract().map_err(|_| create_type_error(name, &value))
}

/// Creates the error for a `value` whose type the keyword `name` does not accept.
pub fn create_type_error(name: &str, value: &Bound<'_, PyAny>) -> PyErr {
    let truncated_repr = String::from_iter(format!("{value:?}").chars().take(60));
    PyTypeError::new_err(format!("{name} cannot be {truncated_repr}"))
}

#[derive(FromPyObject)]
pub enum MemoryArgument {
    Bytes(u64),
    Size(String),
}

keywords!(LimitKeywords {
    threads: usize,
    memory: MemoryArgument,
    temp_dir: PathBuf,
    force: bool,
    exact_csv: bool
});
keywords!(TestKeywords {
    reps: u32,
    fraction: f64,
    sample_size: u64,
    neighbors: String,
    alpha: f64,
    seed: u64,
    pairs: u32,
    min_change: f64
});
keywords!(HistoryKeywords {
    history: PathBuf,
    date: String,
    source: String,
    accept: bool,
    size_tolerance: f64
});
keywords!(ClusterKeywords { resolution: f64, rounds: u32, seed: u64 });
keywords!(SampleKeywords { method: String, fraction: f64, sample_size: u64, seed: u64 });
keywords!(EstimateKeywords {
    fraction: f64,
    sample_size: u64,
    exact: bool,
    beta: f64,
    impute: bool,
    katz_alpha: f64,
    steps: u64,
    seed: u64
});

fn parse_enum_or_default<T: ValueEnum + Default>(keyword: &str, name: Option<&str>) -> Result<T> {
    name.map_or(Ok(T::default()), |name| parse_enum(keyword, name))
}

fn parse_enum<T: ValueEnum>(keyword: &str, name: &str) -> Result<T> {
    T::from_str(name, false).map_err(|_| {
        let names = Vec::from_iter(
            T::value_variants()
                .iter()
                .filter_map(|value| Some(value.to_possible_value()?.get_name().to_owned())),
        );
        Error::new_usage(format!("{keyword} must be one of {}", names.join(", ")))
    })
}

impl HistoryKeywords {
    pub fn into_history(self) -> Result<Option<History>> {
        let accept = self.accept.unwrap_or(false);
        let Some(path) = self.history else {
            if self.date.is_some()
                || self.source.is_some()
                || accept
                || self.size_tolerance.is_some()
            {
                return Err(Error::new_usage(
                    "date, source, accept and size_tolerance need a history",
                ));
            }
            return Ok(None);
        };
        let mut history = History::new(path);
        history.date = self.date.map_or(Ok(history.date), |date| parse_date(&date))?;
        history.source = self.source;
        history.accept = accept;
        history.size_tolerance = self.size_tolerance;
        Ok(Some(history))
    }
}

impl TestKeywords {
    /// Returns the options, with omitted values taken from `defaults`.
    pub fn to_options(&self, defaults: &delta::Options) -> Result<delta::Options> {
        Ok(delta::Options {
            pairs: self.pairs.unwrap_or(defaults.pairs),
            reps: self.reps.unwrap_or(defaults.reps),
            sample_size: SampleSize::new(self.fraction, self.sample_size)?,
            neighbors: parse_enum_or_default("neighbors", self.neighbors.as_deref())?,
            alpha: self.alpha.unwrap_or(defaults.alpha),
            seed: self.seed.unwrap_or(defaults.seed),
            min_change: self.min_change.unwrap_or(defaults.min_change),
            ..defaults.clone()
        })
    }
}

impl SampleKeywords {
    pub fn selects_all_methods(&self) -> bool {
        self.method.as_deref() == Some("all")
    }

    pub fn to_options(&self) -> Result<sample::Options> {
        let defaults = sample::Options::default();
        Ok(sample::Options {
            method: parse_enum_or_default(
                "method",
                self.method.as_deref().filter(|_| !self.selects_all_methods()),
            )?,
            size: SampleSize::new(self.fraction, self.sample_size)?,
            seed: self.seed.unwrap_or(defaults.seed),
            ..defaults
        })
    }
}

impl EstimateKeywords {
    pub fn to_options(&self) -> Result<estimate::Options> {
        let defaults = estimate::Options::default();
        Ok(estimate::Options {
            sample_size: SampleSize::new(self.fraction, self.sample_size)?,
            exact: self.exact.unwrap_or(defaults.exact),
            beta: self.beta.unwrap_or(defaults.beta),
            impute: self.impute.unwrap_or(defaults.impute),
            katz_alpha: self.katz_alpha,
            steps: self.steps.unwrap_or(defaults.steps),
            seed: self.seed.unwrap_or(defaults.seed),
            ..defaults
        })
    }
}

pub fn parse_json<T: DeserializeOwned>(json: &str) -> Result<T> {
    let value = serde_json::from_str::<serde_json::Value>(json);
    // Deserialize through a `Value`, so that an error cites no line of JSON, which the user never
    // sees.
    value.and_then(serde_json::from_value).map_err(|error| Error::new_usage(error.to_string()))
}

pub fn parse_model(name: &str, parameters: &str) -> Result<Box<dyn Model>> {
    Ok(match name {
        "er" => Box::new(parse_json::<ErdosRenyi>(parameters)?),
        "cm" => Box::new(parse_json::<Configuration>(parameters)?),
        "caveman" => Box::new(parse_json::<Caveman>(parameters)?),
        "sbm" => Box::new(parse_json::<BlockModel>(parameters)?),
        "web" => Box::new(parse_json::<Web>(parameters)?),
        _ => return Err(Error::Usage("the model must be one of er, cm, caveman, sbm, web".into())),
    })
}
