//! Conditions that only a run can check, such as a point lying in the box.
//!
//! Both branches of an `if` are computed, so a check has to know whether its branch is taken:
//! `if(t < 1, obs(t), 0)` is fine with a series that ends at 1. Checks are therefore gathered on
//! the way up, weakened by each condition that they pass, and only then required of the run.

use std::collections::BTreeMap;
use std::rc::Rc;

use bingata_effects::{Effect, handle_with_state, perform};
use bingata_machine::{Mask, Require, ScalarMask, Value};

/// Asks that a mask hold everywhere, or else the run stop with the complaint.
pub struct Check(pub Value, pub Rc<Complaint>);

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Complaint {
    pub message: String,
    /// The name of the formula.
    pub subject: Option<String>,
}

impl Effect for Check {
    type Answer = ();
}

/// One mask for each complaint, so that there are never more than the formulas have places.
#[derive(Clone, Default)]
pub struct Checks(BTreeMap<Rc<Complaint>, Value>);

impl Checks {
    /// Runs `body`, and keeps what it asks to have checked.
    pub fn gather<R>(body: impl FnOnce() -> R) -> (R, Checks) {
        let add = |checks: &mut Checks, Check(holds, complaint)| {
            checks.0.entry(complaint).and_modify(|all| *all = *all & holds).or_insert(holds);
        };
        handle_with_state(Checks::default(), add, body)
    }

    /// Asks for the checks again, each passed through `weaken`.
    pub fn pass_on(&self, weaken: impl Fn(Value) -> Value) {
        for (complaint, &holds) in &self.0 {
            perform(Check(weaken(holds), Rc::clone(complaint)));
        }
    }

    /// Hands the checks to the run.
    pub fn require(self) {
        for (complaint, holds) in self.0 {
            let is_field = holds.ty().is_field();
            let holds = if is_field { Mask::new(holds).all() } else { ScalarMask::new(holds) };
            let Complaint { message, subject } = &*complaint;
            Require { holds, message: message.clone(), subject: subject.clone() }.ask();
        }
    }
}
