use std::fmt;

use serde::{Deserialize, Serialize};

/// What a handler or a host function returns.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The failure of a handler or a host function.
///
/// `?` turns any standard error into one, which the caller gets as `tool_error`.
/// On a host function's error it passes on the host's code, such as `denied`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Error {
    code: String,
    message: String,
    #[serde(default, rename = "toolCode", skip_serializing)]
    tool_code: Option<String>,
}

impl Error {
    /// An error with a code of the tool's own, such as `not_found`. The caller
    /// gets it as `tool_error`, with the code in `toolCode`.
    pub fn new(code: impl Into<String>, message: impl Into<String>) -> Self {
        Self { code: code.into(), message: message.into(), tool_code: None }
    }

    /// Tells the caller to change its arguments. A good message names the
    /// argument, what came and what is allowed.
    pub fn invalid_input(message: impl Into<String>) -> Self {
        Self::new("invalid_input", message)
    }

    /// An error with no particular code.
    pub fn other(message: impl Into<String>) -> Self {
        Self::new("tool_error", message)
    }

    /// The code, such as `denied`.
    pub fn code(&self) -> &str {
        &self.code
    }

    /// The other tool's own code, when a call of one ended with `tool_error`.
    pub fn tool_code(&self) -> Option<&str> {
        self.tool_code.as_deref()
    }

    /// The message.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code, self.message)
    }
}

// This conversion is why Error cannot itself be a std::error::Error.
impl<E: std::error::Error> From<E> for Error {
    fn from(error: E) -> Self {
        let mut message = error.to_string();
        for cause in std::iter::successors(error.source(), |cause| cause.source()) {
            message = format!("{message}: {cause}");
        }
        Self::other(message)
    }
}
