//! A problem as graphs that assign to slots.
//!
//! Every value that outlives a call has a *slot*: the clock, parameters, fields and records. A
//! graph's inputs are the slots, in order, so a call needs no marshalling. A run is
//!
//! ```text
//! constants; start; observe; (advance; observe)*; finish
//! ```

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::{Index, IndexMut};

use bingata_machine::{Elem, Graph, Input, Space, Type, Value, stage};

/// The position of a value among all those of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Slot(pub usize);

impl Slot {
    pub const TIME: Slot = Slot(0);
    /// The steps completed.
    pub const STEP: Slot = Slot(1);
    /// The length of the last step.
    pub const DT: Slot = Slot(2);
    /// The length that the state asks of the next step.
    pub const NEXT_DT: Slot = Slot(3);
    /// What the present state adds to the objective.
    pub const TERM: Slot = Slot(4);
    /// What earlier states added.
    pub const TOTAL: Slot = Slot(5);
    /// 0 after a good step, [`REDO`], or else one more than the position of an unmet condition.
    pub const STATUS: Slot = Slot(6);
    pub const OBJECTIVE: Slot = Slot(7);
    /// Stands for [`Self::DT`] as it was before this step, in the user's formulas only.
    pub const LAST_DT: Slot = Slot(8);
    /// The time to land on.
    pub const END: Slot = Slot(9);
}

const CLOCK: [&str; 9] =
    ["t", "step", "dt", "next dt", "term", "total", "status", "objective", "last dt"];

/// The status of a step that must be taken again with more care.
pub const REDO: f64 = -1.0;

/// A run has reached a time when it is within this share of a step of it.
pub const REACH: f64 = 1e-6;

macro_rules! indexed_by_slot {
    ($($table:ty),*) => {$(
        impl<T> Index<Slot> for $table {
            type Output = T;
            #[inline]
            fn index(&self, slot: Slot) -> &T {
                &self[slot.0]
            }
        }
        impl<T> IndexMut<Slot> for $table {
            #[inline]
            fn index_mut(&mut self, slot: Slot) -> &mut T {
                &mut self[slot.0]
            }
        }
    )*};
}
indexed_by_slot!([T], Vec<T>);

/// What a slot is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Role {
    /// A value that was handed in, and has no name for the user.
    Given,
    /// An input that the user named.
    Parameter,
    /// A starting field, as the user named it.
    Initial,
    /// A part of the step that cannot change during a run.
    Floated,
    /// A scalar that the loop keeps.
    Clock,
    /// A field that the steps move on.
    State,
    /// A scalar that each step reports.
    Record,
    /// A field that is computed from the state when it is asked for.
    View,
}

impl Role {
    /// Whether it changes from step to step.
    pub fn varies(self) -> bool {
        self >= Role::Clock
    }
}

/// The name, type and role of every slot.
#[derive(Clone, Debug)]
pub struct Slots {
    pub space: Space,
    pub inputs: Vec<Input>,
    pub roles: Vec<Role>,
}

impl Slots {
    /// The slots that every run has.
    pub fn new(space: Space) -> Slots {
        let mut slots = Slots { space, inputs: Vec::new(), roles: Vec::new() };
        let scalar = |name| Input::new(name, Type::scalar(Elem::F64));
        for name in CLOCK {
            slots.add(scalar(name), Role::Clock);
        }
        slots.add(scalar("end"), Role::Given);
        slots
    }

    pub fn add(&mut self, input: Input, role: Role) -> Slot {
        self.inputs.push(input);
        self.roles.push(role);
        Slot(self.roles.len() - 1)
    }

    pub fn len(&self) -> usize {
        self.roles.len()
    }

    pub fn name(&self, slot: Slot) -> &str {
        &self.inputs[slot].name
    }

    pub fn ty(&self, slot: Slot) -> Type {
        self.inputs[slot].ty
    }

    pub fn all(&self) -> impl Iterator<Item = Slot> + Clone + use<> {
        (0..self.len()).map(Slot)
    }

    /// The slots that have one of `roles`.
    pub fn with(&self, roles: &[Role]) -> Vec<Slot> {
        self.all().filter(|&slot| roles.contains(&self.roles[slot])).collect()
    }

    /// For each slot, whether it changes from step to step.
    pub fn varying(&self) -> Vec<bool> {
        self.roles.iter().map(|role| role.varies()).collect()
    }

    /// What a step reports: the time, dt, status, objective's term and records.
    pub fn row(&self) -> Vec<Slot> {
        [vec![Slot::TIME, Slot::DT, Slot::STATUS, Slot::TERM], self.with(&[Role::Record])].concat()
    }

    /// Stages `body`, which gets a variable for each slot and may assign to it. The piece keeps
    /// the assignments that changed something. Whatever `body` returns is reported after them.
    pub fn piece(&self, body: impl FnOnce(&mut [Value]) -> Vec<Value>) -> Piece {
        let mut targets = Vec::new();
        let graph = stage(self.space, &self.inputs, |before| {
            let mut after = before.to_vec();
            let reports = body(&mut after);
            targets.extend(self.all().filter(|&slot| after[slot] != before[slot]));
            targets.iter().map(|&slot| after[slot]).chain(reports).collect()
        });
        Piece { graph, sources: None, targets }
    }

    /// Stages `body`, which can look up the `sources` alone, and gives a value for each target.
    pub fn constant(
        &self,
        sources: impl Iterator<Item = Slot>,
        body: impl FnOnce(&dyn Fn(Slot) -> Value) -> Vec<(Slot, Value)>,
    ) -> Piece {
        let sources = Vec::from_iter(BTreeSet::from_iter(sources));
        let inputs: Vec<_> = sources.iter().map(|&slot| self.inputs[slot].clone()).collect();
        let mut targets = Vec::new();
        let graph = stage(self.space, &inputs, |values| {
            let value = |slot| values[sources.binary_search(&slot).expect("it is a source")];
            let outputs;
            (targets, outputs) = body(&value).into_iter().unzip();
            outputs
        });
        Piece { graph, sources: Some(sources), targets }
    }
}

/// A simultaneous assignment to slots.
#[derive(Clone, Debug)]
pub struct Piece {
    /// Its inputs are the `sources`, or else all the slots that there were when it was staged.
    pub graph: Graph,
    /// A constant takes only what it reads, since there may be as many constants as slots.
    pub sources: Option<Vec<Slot>>,
    /// Where its first outputs go. Any further outputs are reports to the caller.
    pub targets: Vec<Slot>,
}

impl Piece {
    /// Performs the assignment on variables.
    pub fn apply(&self, values: &mut [Value]) {
        let outputs = self.graph.perform(&self.arguments(values));
        self.targets.iter().zip(outputs).for_each(|(&slot, value)| values[slot] = value);
    }

    /// The slots that it reads.
    pub fn reads(&self) -> Vec<Slot> {
        let used = self.graph.used_inputs();
        (0..used.len()).filter(|&input| used[input]).map(|input| self.source(input)).collect()
    }

    /// The slot that the graph's input at this position is.
    pub fn source(&self, input: usize) -> Slot {
        self.sources.as_ref().map_or(Slot(input), |sources| sources[input])
    }

    /// For each of the graph's inputs, its entry in a table that has one for each slot.
    #[inline]
    pub fn arguments<'a, T: Clone>(&self, table: &'a [T]) -> Cow<'a, [T]> {
        match &self.sources {
            Some(sources) => sources.iter().map(|&slot| table[slot].clone()).collect(),
            None => Cow::Borrowed(&table[..self.graph.inputs.len()]),
        }
    }
}

/// What is said of a [`Require`](bingata_machine::Require) that is not met.
#[derive(Clone, Debug)]
pub struct Condition {
    pub message: String,
    pub subject: Option<String>,
}

/// All the pieces of a run.
#[derive(Clone, Debug)]
pub struct Program {
    pub slots: Slots,
    /// The conditions that a status refers to.
    pub conditions: Vec<Condition>,
    /// Derived parameters, initial fields and floated values. Each reads only earlier ones.
    pub constants: Vec<Piece>,
    /// Makes the state from the initial fields.
    pub start: Piece,
    /// Moves the state and the clock on by a step.
    pub advance: Piece,
    /// Stands in for `advance` when that asks to be redone.
    pub careful: Option<Piece>,
    /// Computes the next dt, the records and the objective's term from the state.
    pub observe: Piece,
    /// Computes the objective.
    pub finish: Piece,
    /// Computes the views.
    pub view: Piece,
}

impl Program {
    /// All of them, in the order that they first run in.
    pub fn pieces(&self) -> impl DoubleEndedIterator<Item = &Piece> {
        let Program { constants, start, observe, advance, careful, finish, view, .. } = self;
        constants.iter().chain([start, observe, advance]).chain(careful).chain([finish, view])
    }

    /// The pieces that run at every step.
    pub fn looped(&mut self) -> Vec<&mut Piece> {
        [&mut self.advance, &mut self.observe].into_iter().chain(&mut self.careful).collect()
    }
}
