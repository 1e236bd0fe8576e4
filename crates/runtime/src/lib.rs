//! Back ends: each turns a graph into something that can be called, and holds its fields.
//!
//! A call is a pure function. Time loops, checkpoints and fused steps are built above this crate,
//! from graphs, so they work on every back end.

mod area;
mod backend;
mod bounds;
mod cache;
mod caches;
mod cpu;
pub mod cuda;
mod parallel;
mod ranks;
mod reference;
mod toolchain;

pub use backend::{Backend, Data, Error, Executable, Stored};
pub use cache::{Cache, Entry};
pub use cpu::Cpu;
pub use cuda::Cuda;
pub use ranks::{Ending, Part, Ranks, Traffic};
pub use reference::Reference;
pub use toolchain::{Library, Toolchain};
