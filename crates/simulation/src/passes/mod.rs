//! Rewrites from graphs to graphs, which serve every back end.

mod depend;
mod fleeting;
mod float_out;
mod fuse;
mod gather;
mod group;
mod index_tests;
mod unroll;

pub use depend::{dependents, uses};
pub use fleeting::{are_read, fleeting};
pub use fuse::fuse;
pub use group::group;
pub use unroll::{Watch, unroll, watch};

use crate::program::Program;

/// Prepares the pieces that run at every step.
pub fn optimise(mut program: Program) -> Program {
    let varying = program.slots.varying();
    // Only gathering and fusing change bits. They see one piece at a time, so that a record or a
    // view cannot change the steps, and come before floating, so that no cost model can either.
    for piece in program.looped() {
        let plain = index_tests::index_tests(&piece.graph).trimmed();
        piece.graph = fuse(&gather::gather(&plain), &varying);
    }
    float_out::float_out(program)
}
