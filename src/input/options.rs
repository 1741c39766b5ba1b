//! The options for reading a graph.
//!
//! Each field is also a flag of the programs, through `clap::Args`, and a Python keyword, through
//! `Deserialize`. Its `help` is the flag's text.

use serde::de::{Error as _, IntoDeserializer};
use serde::{Deserialize, Deserializer};

use super::{Condition, Format};
use crate::NonExhaustive;
use crate::error::{Error, Result, check_argument};
use crate::message::{Setting, message};

/// How to read graphs and tables of edges. What is left at `None` is decided from each file.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
// An `Option<bool>` has a second flag for `false`. clap appends it after all fields, so the flags
// up to `--no-header` have explicit positions in the help.
#[cfg_attr(feature = "cli", command(
    next_help_heading = "Reading edge lists",
    next_display_order = 100,
    arg = create_negative_flag("undirected", "undirected", "directed")
        .help("Each row is an undirected edge, whatever the file says")
        .display_order(95),
    arg = create_negative_flag("no_header", "no-header", "header")
        .help("The first row is an edge")
        .display_order(99),
))]
pub struct ReadOptions {
    /// Whether rows are arcs or undirected edges, whatever the file declares. Either also says that
    /// both endpoints are one kind of node.
    #[cfg_attr(
        feature = "cli",
        arg(
            long,
            num_args = 0,
            default_missing_value = "true",
            display_order = 96,
            default_value_if("undirected", "true", "false"),
            help = "Each row is one arc, whatever the file says",
        )
    )]
    pub directed: Option<bool>,
    /// Whether the table starts with a row of column names.
    #[cfg_attr(
        feature = "cli",
        arg(
            long,
            num_args = 0,
            default_missing_value = "true",
            display_order = 98,
            default_value_if("no_header", "true", "false"),
            help = "The first row names the columns",
        )
    )]
    pub header: Option<bool>,
    /// The byte between fields. A space represents any run of spaces and tabs.
    #[serde(deserialize_with = "deserialize_delimiter")]
    #[cfg_attr(feature = "cli", arg(
        long, value_name = "C", value_parser = parse_delimiter,
        help = "The character between fields, or \"tab\"; \"space\" is any whitespace",
    ))]
    pub delimiter: Option<u8>,
    /// The source and target columns, by name or by number from 1.
    #[cfg_attr(feature = "cli", arg(long, value_name = "SRC,DST", value_parser = parse_columns))]
    pub columns: Option<[String; 2]>,
    /// Whether sources and targets are two kinds of node, each with ids of its own.
    #[cfg_attr(feature = "cli", arg(
        long, conflicts_with_all = ["directed", "undirected"], display_order = 97,
        help = "Sources and targets are two kinds of node, each with ids of its own",
    ))]
    pub bipartite: bool,
    /// Only rows that meet all of these are read.
    #[serde(rename = "where")]
    #[cfg_attr(
        feature = "cli",
        arg(
            long = "where",
            value_name = "CONDITION",
            help = "Read only rows that meet this, such as 'rating>=3' or 'day<2014-01-01'; may be \
                repeated",
        )
    )]
    pub conditions: Vec<Condition>,
    /// Whether to drop rows with a blank or null endpoint, which are otherwise an error.
    #[cfg_attr(
        feature = "cli",
        arg(long, help = "Drop and count rows whose source or target is blank or null",)
    )]
    pub skip_missing: bool,
    /// The format of text files.
    #[serde(deserialize_with = "deserialize_format")]
    #[cfg_attr(
        feature = "cli",
        arg(
            long,
            value_name = "NAME",
            ignore_case = true,
            help = "The format, if a file's contents and extension are ambiguous",
        )
    )]
    pub format: Option<Format>,
    #[doc(hidden)]
    #[serde(skip)]
    #[cfg_attr(feature = "cli", arg(skip))]
    pub non_exhaustive: NonExhaustive,
}

impl ReadOptions {
    pub(crate) fn validate_options(&self) -> Result<()> {
        let message = message![
            Setting::BIPARTITE,
            " means two kinds of node, with arcs from the first to the second, while ",
            Setting::DIRECTED,
            " and ",
            Setting::UNDIRECTED,
            " mean one kind. Give only one of them"
        ];
        check_argument(!self.bipartite || self.directed.is_none(), message)
    }

    /// The options that are set, with their values.
    pub(crate) fn to_settings(&self) -> Vec<Setting> {
        // No `..`, so that a new field cannot escape the checks that use this list.
        let Self {
            directed,
            header,
            delimiter,
            columns,
            bipartite,
            conditions,
            skip_missing,
            format,
            non_exhaustive: _,
        } = self;
        let single = [
            directed.map(
                |is_directed| if is_directed { Setting::DIRECTED } else { Setting::UNDIRECTED },
            ),
            header.map(|has_header| if has_header { Setting::HEADER } else { Setting::NO_HEADER }),
            delimiter.map(|byte| match byte {
                b'\t' => Setting::DELIMITER.with_value("tab"),
                byte => Setting::DELIMITER.with_value(char::from(byte)),
            }),
            columns.as_ref().map(|columns| Setting::COLUMNS.with_value(columns.join(","))),
            bipartite.then_some(Setting::BIPARTITE),
            skip_missing.then_some(Setting::SKIP_MISSING),
            format.map(Format::to_setting),
        ];
        let conditions = conditions.iter().map(|condition| Setting::WHERE.with_value(condition));
        single.into_iter().flatten().chain(conditions).collect()
    }

    /// Returns a usage error if an option is set that fails `is_supported`, since it would be
    /// ignored for `file`, whose format is `description`.
    pub(crate) fn check_supported(
        &self,
        is_supported: impl Fn(&Setting) -> bool,
        file: &str,
        description: &str,
    ) -> Result<()> {
        match self.to_settings().into_iter().find(|setting| !is_supported(setting)) {
            Some(setting) => Err(Error::new_usage(message![
                setting,
                format!(" does not apply to {file}, which is {description}")
            ])),
            None => Ok(()),
        }
    }

    /// The columns that the options reference by name, and that must therefore be in a header.
    pub(super) fn iter_column_names(&self) -> impl Iterator<Item = &str> {
        let endpoints = self.columns.iter().flatten().map(String::as_str);
        let compared = self.conditions.iter().map(Condition::column);
        endpoints.chain(compared).filter(|name| name.trim().parse::<usize>().is_err())
    }
}

/// Creates the flag that sets `field` to `Some(false)`, through that field's `default_value_if`.
#[cfg(feature = "cli")]
fn create_negative_flag(id: &'static str, long: &'static str, field: &'static str) -> clap::Arg {
    clap::Arg::new(id).long(long).action(clap::ArgAction::SetTrue).conflicts_with(field)
}

#[cfg(feature = "cli")]
fn parse_columns(text: &str) -> Result<[String; 2], &'static str> {
    let columns = Vec::from_iter(text.split(',').map(String::from));
    <[String; 2]>::try_from(columns)
        .ok()
        .filter(|pair| !pair.contains(&String::new()))
        .ok_or("expected two columns, such as 1,2 or from,to")
}

/// Parses a delimiter as a user types it: one character, `tab` or `space`.
fn parse_delimiter(text: &str) -> Result<u8> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        b"space" => Ok(b' '),
        &[byte] if !b"\"\r\n\0".contains(&byte) && !byte.is_ascii_digit() => Ok(byte),
        _ => Err(Error::new_usage(
            "expected one ASCII character other than a digit or a quote, \"tab\" or \"space\"",
        )),
    }
}

fn deserialize_delimiter<'de, D: Deserializer<'de>>(input: D) -> Result<Option<u8>, D::Error> {
    let text = Option::<String>::deserialize(input)?;
    text.map(|text| parse_delimiter(&text).map_err(D::Error::custom)).transpose()
}

/// Ignores case, as the flag does.
fn deserialize_format<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Format>, D::Error> {
    let name = Option::<String>::deserialize(input)?;
    name.map(|name| Format::deserialize(name.to_lowercase().into_deserializer())).transpose()
}

#[cfg(all(test, feature = "cli"))]
mod tests {
    use clap::{Args, FromArgMatches};
    use serde_json::json;

    use super::*;

    fn parse_flags(flags: &str) -> Result<ReadOptions, clap::Error> {
        let command = ReadOptions::augment_args(clap::Command::new("test").no_binary_name(true));
        ReadOptions::from_arg_matches(&command.try_get_matches_from(flags.split_whitespace())?)
    }

    #[test]
    fn flags_and_keywords_set_the_same_options() {
        for (flags, keywords) in [
            ("", json!({})),
            ("--directed --no-header", json!({"directed": true, "header": false})),
            ("--undirected --header", json!({"directed": false, "header": true})),
            ("--delimiter tab --columns a,2", json!({"delimiter": "tab", "columns": ["a", "2"]})),
            ("--bipartite --skip-missing", json!({"bipartite": true, "skip_missing": true})),
            ("--format gml", json!({"format": "GML"})),
            ("--where a=1 --where b=2", json!({"where": ["a=1", "b=2"]})),
        ] {
            let settings = parse_flags(flags).unwrap().to_settings();
            assert_eq!(settings, ReadOptions::deserialize(keywords).unwrap().to_settings());
            let formatted = Vec::from_iter(settings.iter().map(Setting::flag)).join(" ");
            assert_eq!(formatted.replace('\'', ""), flags);
        }
    }

    #[test]
    fn rejects_contradictory_flags() {
        for flags in ["--directed --undirected", "--no-header --header", "--bipartite --undirected"]
        {
            let error = parse_flags(flags).unwrap_err();
            assert_eq!(error.kind(), clap::error::ErrorKind::ArgumentConflict, "{flags}");
        }
    }
}
