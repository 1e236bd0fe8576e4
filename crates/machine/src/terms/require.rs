//! Conditions that are known only when a program runs.

use bingata_effects::{Effect, try_perform};

use super::ScalarMask;

/// Asks that the run fail with `message` unless `holds` is true. A time loop handles this by
/// computing the condition along with the formula that asked for it.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Require {
    pub holds: ScalarMask,
    pub message: String,
    /// The name of the formula, constant or field at fault, if it is one.
    pub subject: Option<String>,
}

impl Effect for Require {
    type Answer = ();
}

/// Makes the run fail with `message` unless `holds` is true.
///
/// # Panics
/// If nothing handles [`Require`] and the condition is known to be false.
#[track_caller]
pub fn require(holds: ScalarMask, message: impl Into<String>) {
    Require { holds, message: message.into(), subject: None }.ask();
}

/// The same for a named constant or field, with the message that `subject` must be as `wanted`.
#[track_caller]
pub fn require_of(subject: &str, holds: ScalarMask, wanted: &str) {
    let message = format!("`{subject}` must be {wanted}");
    Require { holds, message, subject: Some(subject.into()) }.ask();
}

impl Require {
    /// Performs it, as [`require`] does.
    #[track_caller]
    pub fn ask(self) {
        if let Err(Require { holds, message, .. }) = try_perform(self) {
            assert!(holds.known() != Some(0.0), "{message}");
        }
    }
}
