//! The formula language of case files, and its extensible interpreter.
//!
//! A formula is a tree of [`Node`]s, parsed from text or built in Rust. The base of the
//! [`Interpreter`] knows none of them: it only performs [`Evaluate`]. Each part of the language is
//! a [`Handler`] of that effect, which in turn performs the machine's operations. So a formula is
//! computed, staged or differentiated as a Rust function would be.
//!
//! ```
//! use bingata_formula::{Definitions, Expr, Interpreter};
//! use bingata_machine::{Grid, Span, eval};
//!
//! let mut definitions = Definitions::default();
//! definitions.define("define.square", "square(a)", "a * a")?;
//! let formula = Expr::parse("record.total", "sum(square(ix))")?;
//!
//! let grid = Grid::new([Span::bounded(4)]);
//! let total = eval(&grid, || Interpreter::standard(&definitions).scalar(&formula).map(|s| s.known()));
//! assert_eq!(total?, Some(14.0));
//! # Ok::<(), bingata_formula::Error>(())
//! ```

mod checks;
mod definitions;
mod error;
pub mod handlers;
mod interpreter;
pub mod limits;
mod meter;
mod quantity;
mod syntax;
mod words;

pub use definitions::Definitions;
pub use error::{Error, Place, Result, Source};
pub use handlers::{Names, Series, Trace};
pub use interpreter::{Context, Evaluate, Handler, Interpreter};
pub use meter::Meter;
pub use quantity::{Quantity, Sort};
pub use syntax::{Expr, Node, Read, check_name, nodes};
pub use words::{Word, nearest};
