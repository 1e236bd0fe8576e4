//! Chains steps into one graph, so that a back end can take them all in one sweep.

use bingata_machine::{Field, Ghost, Op, Reflection, Scalar, Value, axes, operate, space};

use crate::program::{Piece, Program, Role, Slot};

/// What the steps themselves do about values that are not finite.
#[derive(Clone, Default)]
pub struct Watch {
    /// The fields that could lose one, and so [`pin`] it in place.
    pub fleeting: Vec<Slot>,
    /// Whether the back end's alarm stands in for both the pins and the watch.
    pub by_alarm: bool,
    /// Whether they [`watch`] the state that they leave.
    pub last_state: bool,
}

/// `depth` steps of `advance`. It reports each one's row, and then the [`watch`], or else 0.
pub fn unroll(program: &Program, advance: &Piece, depth: usize, watched: &Watch) -> Piece {
    let (slots, row) = (&program.slots, program.slots.row());
    slots.piece(|values| {
        let (mut reports, mut before) = (Vec::new(), Vec::new());
        for step in 0..depth {
            if step > 0 && advance.reads().contains(&Slot::NEXT_DT) {
                let state = slots.with(&[Role::State]).into_iter();
                let real = state
                    .filter(|&slot| slots.ty(slot).is_field() && slots.ty(slot).elem.is_real());
                real.for_each(|slot| seal(&mut values[slot]));
            }
            before = values.to_vec();
            advance.apply(values);
            for &slot in watched.fleeting.iter().filter(|_| !watched.by_alarm) {
                values[slot] = pin(Field::new(before[slot]), Field::new(values[slot])).value();
            }
            program.observe.apply(values);
            reports.extend(row.iter().map(|&slot| values[slot]));
        }
        // A field that is only handed on, like the past of a wave, was watched when it was new.
        let state = slots.with(&[Role::State]).into_iter().map(|slot| values[slot]);
        let new = state.filter(|field| !before.contains(field));
        let is_due = watched.last_state && !watched.by_alarm;
        reports.push(if is_due { watch(new) } else { Scalar::from(0.0).value() });
        reports
    })
}

/// `next`, with the same bits, but NaN wherever `last` is not finite.
fn pin(last: Field, next: Field) -> Field {
    last.abs().lt(f64::INFINITY).select(next, f64::NAN)
}

/// Makes a field 0 outside the box, as an input is. A dt that depends on the state ends a sweep at
/// each step, and only a box can be kept across that. Unsealed, the state's shift would merge with
/// the next step's, and each sweep would compute all earlier steps again.
fn seal(field: &mut Value) {
    let zero = Ghost { copy: Reflection::Zero, add: None };
    for axis in axes().filter(|&axis| !space().periodic[axis]) {
        *field = operate(Op::Extend(*field, axis, [zero; 2]));
    }
}

/// A number that is 0 if all `fields` are finite, and else NaN.
pub fn watch(mut fields: impl Iterator<Item = Value>) -> Value {
    let zero = Field::from(0.0).value();
    let first = fields.next().map_or(zero, |field| field * zero);
    let all = fields.fold(first, |sum, field| operate(Op::MulAdd(field, zero, sum)));
    // A maximum hides no NaN, and unlike a sum can be taken as the fields are stored.
    Field::new(all).maximum().value()
}
