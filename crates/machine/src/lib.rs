//! The abstract stencil machine: typed fields whose operators perform effects, and the handlers
//! that give those effects a meaning.
//!
//! A formula on [`Field`]s computes nothing by itself. Each operator performs an [`Op`]. Under
//! [`eval`] it runs on plain arrays, and under [`Stage`] it adds a node to a [`Graph`].
//! [`jvp`] and [`grad`] put a handler in between, which performs the derivative's operations too.
//!
//! ```
//! use bingata_machine::*;
//!
//! let grid = Grid::new([Span::periodic(4)]);
//! let roughness = |u: Field| (u.shift(Axis::X, 1) - u).powi(2).sum();
//! let ramp = || index(Axis::X).to_real();
//!
//! assert_eq!(eval(&grid, || roughness(ramp()).known()), Some(12.0));
//! assert_eq!(eval(&grid, || grad(roughness)(ramp()).to_array()).to_f64(), [-8.0, 0.0, 0.0, 8.0]);
//! let graph = stage(grid.space(), &[], |_| vec![roughness(ramp()).value()]);
//! assert_eq!(interpret(&graph, &grid, &[])[0].scalar(), 12.0);
//! ```

mod array;
mod derivative;
mod effects;
mod eval;
mod graph;
mod grid;
mod op;
mod stage;
mod terms;
mod types;
mod value;

pub use array::{Array, Cells};
pub use bingata_derive::Fields;
pub use derivative::*;
pub use effects::{AskSpace, Inspect, Label, Load, Operate, operate};
pub use eval::{Datum, Reducer, eval, interpret, scalar_value};
pub use graph::{Graph, Input, Invalid, Node, NodeId, Reach};
pub use grid::{Axis, Grid, Offset, Precision, Side, Space, Span};
pub use op::{Binary, Compare, Geometry, Ghost, Op, Reduction, Reflection, Table, Unary};
pub use stage::{Stage, stage};
pub use terms::*;
pub use types::{Elem, Shape, Type};
pub use value::{HandlerId, Value};
