//! The error of one row, before its location is known.

use crate::error::Error;
use crate::message::{Message, Setting, message};

/// An error in processing a row. The format's reader adds the location to create the [`Error`].
#[derive(Debug)]
pub(in crate::input) enum RowError {
    /// The source (0) or the target (1) is blank or null.
    MissingEndpoint(usize),
    /// The row is invalid for another reason.
    Invalid(Message),
    /// The row is valid, but the conversion cannot continue.
    Fatal(Box<Error>),
}

/// The names of an arc's endpoints in messages.
pub(in crate::input) const ENDPOINT_NAMES: [&str; 2] = ["source", "target"];

impl RowError {
    /// Converts to an [`Error`]. `add_location` creates one from a message about the row.
    pub fn into_error(self, add_location: impl FnOnce(Message) -> Error) -> Error {
        match self {
            Self::MissingEndpoint(endpoint) => add_location(append_skip_hint(format!(
                "the {} id is null or blank",
                ENDPOINT_NAMES[endpoint]
            ))),
            Self::Invalid(message) => add_location(message),
            Self::Fatal(error) => *error,
        }
    }
}

/// Appends the suggested fix to the `cause` of a missing-endpoint error.
pub(in crate::input) fn append_skip_hint(cause: String) -> Message {
    message![cause, ". ", Setting::SKIP_MISSING, " drops such rows"]
}

impl From<Error> for RowError {
    fn from(error: Error) -> Self {
        Self::Fatal(Box::new(error))
    }
}

impl From<String> for RowError {
    fn from(message: String) -> Self {
        Self::Invalid(message.into())
    }
}
