//! The effects that make and read values.

use bingata_effects::{Effect, perform};

use crate::{Array, Datum, Op, Space, Value};

/// The effect behind every operator.
pub struct Operate(pub Op<Value>);

impl Effect for Operate {
    type Answer = Value;
}

/// Asks which space the program is in.
pub struct AskSpace;

impl Effect for AskSpace {
    type Answer = Space;
}

/// Asks for the numbers behind a value. While staging, only constants have any.
pub struct Inspect(pub Value);

impl Effect for Inspect {
    type Answer = Option<Datum>;
}

/// Makes a field of an array. Only [`eval`](crate::eval) handles this.
pub struct Load(pub Array);

impl Effect for Load {
    type Answer = Value;
}

/// Gives a value the user's name for it, for explanations. It needs no handler.
pub struct Label(pub Value, pub String);

impl Effect for Label {
    type Answer = ();
}

/// Asks whether a value is the same in every cell. Only the handler that made it knows, so a value
/// that a differentiating handler tracks is never taken for a constant.
pub(crate) struct AskSameness(pub Value);

impl Effect for AskSameness {
    type Answer = Option<Sameness>;
}

/// What a value is in every cell.
pub(crate) enum Sameness {
    /// A constant, or the broadcast of one.
    Constant(f64),
    /// The broadcast of this scalar.
    Scalar(Value),
}

/// Performs one operation, exactly as given.
#[inline(always)]
#[track_caller]
pub fn operate(op: Op<Value>) -> Value {
    perform(Operate(op))
}
