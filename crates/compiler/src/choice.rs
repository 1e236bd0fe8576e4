//! The planner asks for each choice that changes speed and never the result.

use bingata_effects::{Effect, try_perform};

/// Asks how to set a knob. With no handler in scope, the cost model's advice is taken.
#[derive(Clone, Copy, Debug)]
pub struct Choose {
    /// What is being decided.
    pub knob: Knob,
    /// What the cost model would do.
    pub advice: usize,
}

impl Effect for Choose {
    type Answer = usize;
}

/// A choice. Any answer is safe: one that is out of range is brought into it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Knob {
    /// What storing a value between stages costs, in the units of [`cost`](crate::cost). A higher
    /// cost gives fewer stages and more recomputation.
    StoreCost,
    /// The same for a whole array between sweeps.
    KeepCost,
    /// The work times the depth of its stencil at which a sweep outgrows the caches.
    SweepSize,
    /// The most operations in a stage, roughly.
    StageLength,
    /// Time steps in one sweep.
    FusedSteps,
    /// Rows of a 2-D grid, or planes of a 3-D one, that one pass of a kernel's loop computes.
    PlanesAtOnce,
    /// The parts that a kernel's chains of operations are cut into, to run side by side.
    Segments,
    /// 1 to make neighbours along x by shuffling registers, 0 to load them.
    Shuffle,
    /// The most vectors along x that a deep stencil takes before it goes on to the next row.
    Strip,
    /// Cells of a tile along x.
    TileWidth,
    /// Rows in a plane of a 3-D tile.
    TileDepth,
    /// Rows of a 2-D tile, or planes of a 3-D one.
    TileHeight,
    /// Rows of a 3-D tile that are swept through all its planes before the next.
    BandDepth,
    /// Rows or planes that a stage computes before the next stage takes its turn.
    Stride,
    /// 1 to fetch arrays ahead of their use, 0 to leave that to the processor.
    Prefetch,
    /// 1 to write arrays past the caches, 0 to write through them.
    Stream,
    /// Threads that share a sweep.
    Threads,
}

impl Knob {
    /// The knobs that the tuner turns.
    pub const ALL: &[Knob] = {
        use Knob::*;
        &[
            StoreCost,
            KeepCost,
            SweepSize,
            StageLength,
            FusedSteps,
            PlanesAtOnce,
            Segments,
            Shuffle,
            Strip,
            TileWidth,
            TileDepth,
            TileHeight,
            BandDepth,
            Stride,
            Prefetch,
            Stream,
            Threads,
        ]
    };

    /// Whether it is on or off, and no count.
    pub fn is_switch(self) -> bool {
        matches!(self, Knob::Shuffle | Knob::Prefetch | Knob::Stream)
    }
}

/// The setting of `knob`.
pub fn choose(knob: Knob, advice: usize) -> usize {
    try_perform(Choose { knob, advice }).unwrap_or(advice)
}
