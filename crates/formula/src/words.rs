//! The words of a language, and what to say of one that it lacks.

use crate::{Error, Read};

/// Something that a formula can mention. Values and functions may share a name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Word {
    /// A name that stands alone.
    Value(String),
    /// A name that takes arguments.
    Function(String),
}

impl Word {
    /// The name, of whichever kind.
    pub fn name(&self) -> &str {
        let (Word::Value(name) | Word::Function(name)) = self;
        name
    }
}

/// The mistake of a `read` that is none of the `words`.
pub fn unknown(read: &Read, words: impl Iterator<Item = Word>) -> Error {
    let name = &read.name;
    let kind = if read.is_call { "function" } else { "name" };
    let error = Error::new(format!("unknown {kind} `{name}`")).at(read.place.as_ref());
    let (alike, unlike): (Vec<_>, Vec<_>) =
        words.partition(|word| matches!(word, Word::Function(_)) == read.is_call);
    if unlike.iter().any(|word| word.name() == name) {
        return error.with_help(match read.is_call {
            true => format!("`{name}` is a value; to multiply by it, write `{name} * (...)`"),
            false => format!("`{name}` is a function; write `{name}(...)`"),
        });
    }
    let known = || alike.iter().map(Word::name);
    let translation = known().find(|&ours| SYNONYMS.contains(&(name, ours)));
    match translation.or_else(|| nearest(name, known())) {
        Some(meant) => error.with_help(format!("did you mean `{meant}`?")),
        None => error,
    }
}

/// What other languages call things, and what formulas do.
#[rustfmt::skip]
const SYNONYMS: [(&str, &str); 10] = [
    ("ln", "log"), ("arcsin", "asin"), ("arccos", "acos"), ("arctan", "atan"), ("arctan2", "atan2"),
    ("where", "if"), ("sgn", "sign"), ("lap", "laplacian"), ("average", "mean"), ("time", "t"),
];

/// The candidate that `word` is most likely a slip for, if any is near.
pub fn nearest<S: AsRef<str>>(word: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    // Going through upper case also joins look-alikes, such as the micro sign and mu.
    let fold = |name: &str| name.to_uppercase();
    let (folded, length) = (fold(word), word.chars().count());
    let most_edits = length.div_ceil(3).min(length.saturating_sub(1));
    let scored = candidates.into_iter().filter(|name| name.as_ref() != word).filter_map(|name| {
        let is_as_long = name.as_ref().chars().count().abs_diff(length) <= most_edits;
        let edits = is_as_long.then(|| strsim::osa_distance(&folded, &fold(name.as_ref())))?;
        (edits <= most_edits).then_some((edits, name))
    });
    scored.min_by_key(|(edits, _)| *edits).map(|(_, name)| name)
}
