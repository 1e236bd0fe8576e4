//! Why a problem is refused, or a run fails.

use crate::memory::Bytes;

const UNDEFINED: &str = "look for 0 / 0, or the root or log of a negative";

/// The result of anything that can fail here.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a problem is refused, or a run fails. After a failed step the last good state remains.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum Error {
    /// A mistake in the problem, or in what was asked of it.
    #[error("{0}")]
    Invalid(String),
    /// A field is read where it has no value.
    #[error(transparent)]
    Boundary(#[from] bingata_machine::Invalid),
    #[error("an initial condition cannot read dt, because dt reads `{field}`")]
    CircularDt { field: String },
    #[error("there is no {kind} `{name}`; {}", choices(known))]
    Unknown { kind: &'static str, name: String, known: Vec<String> },
    /// A condition given to [`require`](bingata_machine::require) was false. `subject` is the
    /// formula, constant or field at fault, if the condition names one.
    #[error("{message} (at step {step})")]
    Unmet { step: u64, message: String, subject: Option<String> },
    /// `cell` has an index for each axis, x first.
    #[error("`{field}` is {value}{} {}", in_cell(cell), blame(*step))]
    NotFinite { step: u64, field: String, cell: Vec<usize>, value: f64 },
    #[error("`{field}` is NaN{} at step {step}: {UNDEFINED}", in_cell(cell))]
    View { step: u64, field: String, cell: Vec<usize> },
    #[error("the record `{name}` is NaN at step {step}: {UNDEFINED}")]
    Record { step: u64, name: String },
    #[error("dt is {dt} in step {step}, but must be positive and finite{}", hint(*dt))]
    TimeStep { step: u64, dt: f64 },
    #[error("the objective's term for step {step} is {value}, although the fields are finite")]
    Term { step: u64, value: f64 },
    #[error("the objective is {0}, although the fields are finite")]
    Objective(f64),
    #[error("this grid needs {} of memory, but only {} is free", Bytes(*needed), Bytes(*free))]
    TooLarge { needed: usize, free: usize },
    #[error("the derivative stops being finite {place}, at `{name}`{}", cell.as_deref().map_or(String::new(), in_cell))]
    Derivative { name: String, cell: Option<Vec<usize>>, place: String },
    #[error("a memory budget of {} is too small: this derivative needs at least {}", Bytes(*budget), Bytes(*needed))]
    Budget { budget: usize, needed: usize },
    #[error("the run was cancelled")]
    Cancelled,
    #[error(transparent)]
    Backend(#[from] bingata_runtime::Error),
}

impl Error {
    /// Whether the input was at fault, rather than the run.
    pub fn is_bad_input(&self) -> bool {
        use Error::*;
        matches!(
            self,
            Invalid(_)
                | Boundary(_)
                | CircularDt { .. }
                | Unknown { .. }
                | Unmet { .. }
                | TooLarge { .. }
                | Budget { .. }
                | Backend(
                    bingata_runtime::Error::Launch(_) | bingata_runtime::Error::RanksDiffer(_)
                )
        )
    }

    /// Whether other values of the inputs might have let the run succeed.
    pub(crate) fn is_blow_up(&self) -> bool {
        use Error::*;
        matches!(
            self,
            NotFinite { .. }
                | TimeStep { .. }
                | Unmet { .. }
                | Term { .. }
                | Objective(_)
                | Derivative { .. }
                | View { .. }
                | Record { .. }
        )
    }

    pub(crate) fn unknown<'a>(
        kind: &'static str,
        name: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Error {
        Error::Unknown {
            kind,
            name: name.into(),
            known: known.into_iter().map(Into::into).collect(),
        }
    }
}

fn choices(known: &[String]) -> String {
    match known {
        [] => "this problem has none".into(),
        _ => format!("choose from `{}`", known.join("`, `")),
    }
}

fn in_cell(cell: &[usize]) -> String {
    let indices = ["ix", "iy", "iz"].iter().zip(cell).map(|(axis, i)| format!("{axis} = {i}"));
    format!(" in cell ({})", indices.collect::<Vec<_>>().join(", "))
}

fn blame(step: u64) -> String {
    match step {
        0 => "at step 0: check its initial condition".into(),
        1 => "after step 1: look for a division by 0, or the root or log of a negative".into(),
        _ => format!("after step {step}: the scheme may be unstable, so try a smaller time step"),
    }
}

fn hint(dt: f64) -> &'static str {
    match dt.is_nan() {
        true => ": a quantity under a root, such as a pressure, may have gone negative",
        false => "",
    }
}
