//! Mistakes in formulas, and where they are.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

/// The result of reading or evaluating a formula.
pub type Result<T> = std::result::Result<T, Error>;

/// The text of a formula.
#[derive(Debug, PartialEq, Eq)]
pub struct Source {
    /// What its owner calls it, such as `update.u`.
    pub name: String,
    /// The text as it was given.
    pub text: String,
}

/// A stretch of a formula's text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The formula.
    pub source: Arc<Source>,
    /// Bytes of its text.
    pub span: Range<usize>,
}

impl Place {
    /// The text of this stretch.
    pub fn text(&self) -> &str {
        &self.source.text[self.span.clone()]
    }
}

impl fmt::Display for Place {
    /// The formula's name and the start of the stretch, on one line.
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const MOST_SHOWN: usize = 60;
        let start: String = self.text().chars().take(MOST_SHOWN).collect();
        let more = if start.len() < self.span.len() { "…" } else { "" };
        match start.split_whitespace().collect::<Vec<_>>().join(" ").as_str() {
            "" => write!(f, "the end of {}", self.source.name),
            words => write!(f, "`{words}{more}` in {}", self.source.name),
        }
    }
}

/// A mistake in a formula.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Details {
    message: String,
    help: Option<String>,
    place: Option<Place>,
    uses: Vec<Place>,
}

impl Error {
    const MOST_USES: usize = 4;

    /// A mistake. When a handler returns it, it gets the place of the node being evaluated.
    pub fn new(message: impl Into<String>) -> Error {
        Error(Box::new(Details { message: message.into(), ..Details::default() }))
    }

    /// The same, with a way out.
    pub fn with_help(mut self, help: impl Into<String>) -> Error {
        self.0.help = Some(help.into());
        self
    }

    /// The same at `place`, unless it has a place already.
    pub fn at(mut self, place: Option<&Place>) -> Error {
        self.0.place = self.0.place.or_else(|| place.cloned());
        self
    }

    /// The same, reached through a use of some name at `place`.
    pub(crate) fn used_at(mut self, place: Option<&Place>) -> Error {
        let uses = &mut self.0.uses;
        if let Some(place) = place.filter(|place| !uses.contains(place)) {
            uses.truncate(Self::MOST_USES - 1);
            uses.push(place.clone());
        }
        self
    }

    /// What is wrong.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// What to do about it.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// Where it is. Nodes built in Rust have no place.
    pub fn place(&self) -> Option<&Place> {
        self.0.place.as_ref()
    }

    /// If it lies in a definition, the uses that led there: the innermost few, then the outermost.
    pub fn uses(&self) -> &[Place] {
        &self.0.uses
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.message())?;
        self.place().iter().try_for_each(|place| write!(f, "\n  at {place}"))?;
        self.uses().iter().try_for_each(|place| write!(f, "\n  used by {place}"))?;
        self.help().iter().try_for_each(|help| write!(f, "\n  help: {help}"))
    }
}

impl std::error::Error for Error {}
