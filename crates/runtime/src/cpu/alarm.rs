//! The processor's own note that a NaN or an infinity was made from finite numbers.
//!
//! IEEE 754 has each thread keep flags for invalid operations, divisions by 0 and overflows, at no
//! cost. The lanes past a row's end and the untaken side of a select raise them too, so an alarm
//! may be false, but silence never is.

use std::hint::black_box;

use bingata_machine::{Binary, Graph, NodeId, Op, Unary};

/// Whether the flags would tell of anything not finite that the fields of `graph` make.
pub fn covers(graph: &Graph) -> bool {
    use {Binary::*, Unary::*};
    let is_covered = |id: NodeId| match &graph[id].op {
        // A vector library need not raise them.
        Op::Unary(Log | Asin | Acos | Sinh | Cosh, _) | Op::Binary(Mod | Pow, ..) => false,
        Op::Lookup(table, ..) => table.entries().iter().all(|&entry| (entry as f32).is_finite()),
        _ => graph.constant(id).is_none_or(f64::is_finite),
    };
    has_flags() && graph.ids().filter(|&id| graph[id].ty.is_field()).all(is_covered)
}

/// An emulated processor, such as Valgrind's, may keep none.
fn has_flags() -> bool {
    take();
    black_box(1.0 / black_box(0.0_f64));
    take()
}

/// The scalars that fields are made from. Those are computed elsewhere, and so raise no flag here.
pub fn scalars_in_fields(graph: &Graph) -> Vec<NodeId> {
    let scalar = |id: NodeId| match graph[id].op {
        Op::Broadcast(scalar) | Op::Place(scalar, _) => Some(scalar),
        _ => None,
    };
    graph.ids().filter_map(scalar).collect()
}

/// Whether this thread has raised one of those flags since it last asked.
#[cfg(target_arch = "x86_64")]
#[inline]
pub fn take() -> bool {
    use std::arch::asm;

    use bingata_compiler::rows::INVALID_DIVIDE_OVERFLOW;

    let mut status = 0u32;
    // SAFETY: it writes only `status`.
    unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut status, options(nostack)) };
    let is_raised = status & INVALID_DIVIDE_OVERFLOW != 0;
    if is_raised {
        status &= !INVALID_DIVIDE_OVERFLOW;
        // SAFETY: only exception flags change, which any `asm!` without `preserves_flags` may do.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const status, options(nostack)) };
    }
    is_raised
}

#[cfg(not(target_arch = "x86_64"))]
pub fn take() -> bool {
    false
}
