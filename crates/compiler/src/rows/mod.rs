//! Row kernels: a stage's body in vector loops over a block of rows, for CPUs.
//!
//! Kernels see every grid as *planes* of *rows* of cells; [`layout_axis`] says which axis is which.
//!
//! A row is rounded outwards to whole vectors, so that every cell is computed by the same code. The
//! extra lanes read and write memory that must be there, and hold nothing of meaning.

mod addresses;
mod cells;
mod exponential;
mod extremes;
mod loops;
mod pipeline;
mod prefetch;
mod segments;
mod totals;
mod values;
mod vector;

use std::ffi::c_void;

use bingata_machine::{Axis, Elem};

use crate::Body;
use crate::c::{File, Item};
pub use extremes::carry_extremes;
pub use loops::planes_at_once;
pub use prefetch::looks_ahead;
use vector::Vectors;

/// A kernel. The area is the start and end of its cells, rows and planes.
pub type Kernel = unsafe extern "C" fn(call: &Call, area: &[[i64; 2]; 3]);

/// The exception flags of x86-64's MXCSR that a kernel leaves raised for its caller.
pub const INVALID_DIVIDE_OVERFLOW: u32 = 0b1101;

/// What a kernel works on.
#[repr(C)]
pub struct Call {
    /// One for each buffer of the sweep.
    pub views: *const View,
    /// A number for each node of the graph.
    pub scalars: *const f64,
    /// Positions in those two: of the kernel's loads, then its stores, then its scalars.
    pub slots: *const u32,
    /// For cells, rows and planes, the grid's index at each coordinate.
    pub indices: *const *const i32,
    /// The entries of each of [`Body::tables`].
    pub tables: *const *const f64,
    /// Room for each reduction in each row. A minimum or maximum is only written to the first.
    pub partials: *mut f64,
    /// Cache lines that a storing kernel prefetches as it goes, and [`Self::overrun`] more.
    pub ahead: *const *const u8,
    /// How fast it goes through those: see [`Self::pace`].
    pub pace: i64,
    /// How many rows ahead a kernel that [`looks_ahead`] asks for its own operands, or 0 not to.
    pub rows_ahead: i64,
}

impl Call {
    /// The most lines that a kernel asks for at once.
    const MOST_AHEAD: usize = 4;
    const PACE_BITS: usize = 16;

    /// The pace that spreads so many `lines` evenly over the vectors of `area`.
    #[inline]
    pub fn pace(lines: usize, area: &[[i64; 2]; 3], lanes: usize) -> i64 {
        if lines == 0 {
            return 0;
        }
        let ([[start, end], rows, planes], shift) = (*area, lanes.ilog2());
        let vectors = (((end - 1) >> shift) - (start >> shift) + 1)
            * (rows[1] - rows[0])
            * (planes[1] - planes[0]);
        ((lines as i64) << Self::PACE_BITS) / vectors
    }

    /// How far past its lines a kernel may read at this pace. It goes on while its segments drain.
    #[inline]
    pub fn overrun(pace: i64) -> usize {
        Self::MOST_AHEAD + ((pace as usize * segments::MOST) >> Self::PACE_BITS)
    }
}

/// Where a buffer's cells are. Cell 0 of a row is at `base + planes[plane] + row * pitch`.
///
/// Since any plane may be anywhere, planes are reused as a sweep passes, and wrap at no cost.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
#[allow(missing_docs)]
pub struct View {
    pub base: *mut c_void,
    pub planes: *const i64,
    pub pitch: i64,
}

/// Whether `axis` counts cells (0), rows (1) or planes (2). In 2-D a plane is one row.
pub fn layout_axis(axis: Axis, dims: usize) -> usize {
    if dims == 2 { [0, 2, 1][axis] } else { axis as usize }
}

/// Values for x, y and z, as values for cells, rows and planes.
pub fn arrange<T: Copy>(values: [T; 3], dims: usize) -> [T; 3] {
    let mut arranged = values;
    Axis::ALL.into_iter().for_each(|axis| arranged[layout_axis(axis, dims)] = values[axis]);
    arranged
}

/// The processor that kernels are for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    /// Its vector instructions.
    pub instructions: InstructionSet,
    /// Whether glibc's libmvec has every function that the machine does.
    pub vector_math: bool,
}

/// A family of vector instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum InstructionSet {
    /// 128 bits with no intrinsics: NEON, or any other.
    Portable,
    /// 256 bits, with FMA.
    Avx2,
    /// 512 bits, with the VL and DQ extensions.
    Avx512,
}

impl Target {
    /// The cells in a vector, in a program whose widest element is `widest`.
    pub fn lanes(self, widest: Elem) -> usize {
        let bytes = match self.instructions {
            InstructionSet::Portable => 16,
            InstructionSet::Avx2 => 32,
            InstructionSet::Avx512 => 64,
        };
        bytes / widest.bytes()
    }
}

/// The name of the kernel for the body at this position.
pub fn kernel_name(position: usize) -> String {
    format!("kernel_{position}")
}

/// A file with a kernel for each body. `widest` is the widest element in the whole program, since
/// it sets the order of sums.
pub fn source(bodies: &[&Body], dims: usize, widest: Elem, target: Target) -> File {
    let vectors = Vectors { target, widest };
    let mut items = vectors.declarations();
    items.extend(loops::structs());
    for (position, body) in bodies.iter().enumerate() {
        let kernel = loops::kernel(kernel_name(position), body, dims, vectors, &mut items);
        items.push(Item::Function(kernel));
    }
    File(items)
}
