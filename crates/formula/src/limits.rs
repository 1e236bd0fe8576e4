//! How large a formula may be. Past a limit it is refused quickly, with its place.

/// How deeply brackets, calls, signs and powers may nest in one formula.
pub const NESTING: usize = 200;
/// The most characters in a name.
pub const NAME_LENGTH: usize = 200;
/// The most parameters of a function.
pub const PARAMETERS: usize = 200;
/// How many nodes may be under evaluation at once, through definitions and recursion.
pub const DEPTH: usize = 20_000;
/// How many nodes one interpreter may evaluate.
pub const EVALUATIONS: usize = 1_000_000;
/// How many distinct machine operations one interpreter may perform.
pub const OPERATIONS: usize = 1_000_000;
/// How many cells away along an axis a formula may read, all shifts taken together.
pub const REACH: i32 = 256;
/// The highest order of a difference.
pub const ORDER: i32 = 64;
