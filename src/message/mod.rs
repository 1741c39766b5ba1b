//! User-facing messages that refer to options independently of the front end's syntax.
//!
//! The programs call an option `--sample-size`, and Python calls it `sample_size`. A [`Message`]
//! therefore stores each option as a [`Setting`], which each front end formats.

mod note;
mod setting;

use std::fmt;

use serde::{Deserialize, Serialize};

pub(crate) use note::with_codes;
pub use note::{Note, NoteCode};
pub use setting::{Setting, SettingValue};

/// Joins text, settings and other messages into a [`Message`]:
/// `message!["Raise ", Setting::REPS, "."]`.
macro_rules! message {
    ($($segment:expr),* $(,)?) => {
        $crate::message::Message::default()$(.and($segment))*
    };
}
pub(crate) use message;

/// An error cause or a hint. [`Display`](fmt::Display) formats options as Rust field names.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message(Vec<MessageSegment>);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
enum MessageSegment {
    Text(String),
    Setting(Setting),
}

impl Message {
    /// Returns this message followed by `suffix`.
    #[must_use]
    pub fn and(mut self, suffix: impl Into<Self>) -> Self {
        self.0.extend(suffix.into().0);
        self
    }

    /// Returns the text, with each option formatted by `format_setting`.
    pub fn spelled(&self, format_setting: fn(&Setting) -> String) -> String {
        let format_segment = |segment: &MessageSegment| match segment {
            MessageSegment::Text(text) => text.clone(),
            MessageSegment::Setting(setting) => format_setting(setting),
        };
        self.0.iter().map(format_segment).collect()
    }

    /// Returns the text with options as command-line flags, as in program output and JSON.
    pub fn with_flags(&self) -> String {
        self.spelled(Setting::flag)
    }
}

impl fmt::Display for Message {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.spelled(Setting::field))
    }
}

impl From<String> for Message {
    fn from(text: String) -> Self {
        Self(vec![MessageSegment::Text(text)])
    }
}

impl From<&str> for Message {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<Setting> for Message {
    fn from(setting: Setting) -> Self {
        Self(vec![MessageSegment::Setting(setting)])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formats_settings_per_front_end_and_preserves_text() {
        let message = message![
            "\"--reps\": raise ",
            Setting::SAMPLE_SIZE,
            ", give ",
            Setting::NO_HEADER,
            " or ",
            Setting::COLUMNS.with_value("1,2")
        ];
        assert_eq!(
            message.with_flags(),
            "\"--reps\": raise --sample-size, give --no-header or --columns 1,2"
        );
        assert_eq!(
            message.to_string(),
            "\"--reps\": raise sample_size, give header = false or columns = \"1,2\""
        );
    }
}
