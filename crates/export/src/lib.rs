//! Writes a problem as a library that needs no bingata: a header, one source file, and an example.
//!
//! The kernels are the compiler's, and the case is [described](describe) in tables. The time loop
//! around them is the same text for every case, in `templates/`. A user's names appear only as
//! strings in those tables.

mod code;
mod describe;

use std::fmt;
use std::str::FromStr;

use bingata_compiler::launches::{Gpu, Target};
use bingata_simulation::Listing;

pub use describe::{MOST_EMBEDDED_CELLS, leaves_arrays_out};

/// What a library is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// C99 with OpenMP.
    C,
    /// CUDA, with its runtime library.
    Cuda,
}

/// What the names of a library's files, types and functions start with.
#[derive(Clone, Debug)]
pub struct Prefix(String);

/// One file of a library.
pub struct File {
    /// The folder within the output folder, or nothing for that itself.
    pub folder: &'static str,
    /// Its name there.
    pub name: String,
    /// What it holds.
    pub text: String,
}

/// The files of a problem as a library. The grid is fixed, and the inputs are not.
pub fn library(listing: &Listing, language: Language, prefix: &Prefix) -> Vec<File> {
    let (target, extension, memory) = match language {
        Language::C => (Target::Loops, "c", include_str!("../templates/memory.c")),
        Language::Cuda => (Target::Gpu(Gpu::ANY), "cu", include_str!("../templates/memory.cu")),
    };
    let named = |template: &str| template.replace("PREFIX", &prefix.0);
    let source = [
        named(memory),
        include_str!("../templates/types.h").into(),
        describe::case(listing, target),
        named(include_str!("../templates/store.c")),
        named(include_str!("../templates/solver.c")),
    ];
    let file = |folder, name, text| File { folder, name, text };
    vec![
        file("", format!("{prefix}.h"), named(include_str!("../templates/header.h"))),
        file("", format!("{prefix}.{extension}"), source.concat()),
        file("example", "main.c".into(), named(include_str!("../templates/main.c"))),
    ]
}

impl FromStr for Prefix {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Prefix, Self::Err> {
        let is_plain = text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        match is_plain && text.starts_with(|c: char| c.is_ascii_alphabetic()) && text.len() <= 40 {
            true => Ok(Prefix(text.into())),
            false => Err("a prefix is a letter and then up to 39 letters, digits and underscores"),
        }
    }
}

impl fmt::Display for Prefix {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}
