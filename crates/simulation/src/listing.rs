//! A problem as plain graphs that assign to variables, for a time loop other than ours.

use std::sync::Arc;

use bingata_machine::{Array, Datum, Elem, Graph, Grid, Input, Op, Scalar, Type, operate};

use crate::Problem;
use crate::derivative::{Cotangents, Request};
use crate::passes::watch;
use crate::program::{Piece, Program, REACH, REDO, Role, Slot};

/// Everything that running and differentiating a problem takes.
///
/// A run is `start; observe; step*; finish`, and its adjoint `last; adjoint_step*; first`, each
/// given the state that its counterpart started from. Constants are computed when first read.
pub struct Listing {
    /// Where the fields live.
    pub grid: Grid,
    /// The inputs of every graph, in order. A graph may take only the first so many.
    pub variables: Vec<Variable>,
    /// The positions of the variables that the loop itself reads or writes, by name.
    pub clock: Vec<(&'static str, usize)>,
    /// Derived parameters, initial fields, and what was floated out of the step.
    pub constants: Vec<Assignment>,
    /// The other graphs, by name. Only a problem that redoes steps has the careful ones.
    pub routines: Vec<(&'static str, Option<Assignment>)>,
    /// What each status from 1 on means.
    pub conditions: Vec<String>,
    /// The steps after which a run is done.
    pub steps: Option<u64>,
    /// The time at which it is.
    pub end: Option<f64>,
    /// Whether there is an objective.
    pub has_objective: bool,
}

/// A value that outlives a call. Each other one that it names is given by position.
pub struct Variable {
    /// The user's name for it, and its type.
    pub input: Input,
    /// What it is for.
    pub role: Role,
    /// What was handed in.
    pub value: Option<Datum<Arc<Array>>>,
    /// Of an input: the variable that must be 1 once it is given a value in place of its formula.
    pub is_given: Option<usize>,
    /// Its cotangent, which counts as 0 until it is set.
    pub cotangent: Option<usize>,
    /// Of an input: where `first` puts the gradient in it.
    pub gradient: Option<usize>,
}

/// A graph, and the variable that each of its outputs goes to.
#[allow(missing_docs)]
pub struct Assignment {
    pub graph: Graph,
    pub targets: Vec<usize>,
}

impl Listing {
    /// The status of a step that must be taken again by the careful one.
    pub const REDO: f64 = REDO;
    /// A run has reached its end when it is within this share of a step of it.
    pub const REACH: f64 = REACH;
}

impl Problem {
    /// The problem with its adjoint, in all its inputs, of the objective and the last state.
    pub fn listing(&self) -> Listing {
        let mut program = self.program.clone();
        let inputs = program.slots.with(&[Role::Parameter, Role::Initial]);
        let number = || Input::new("", Type::scalar(Elem::F64));
        let flags: Vec<_> =
            inputs.iter().map(|_| program.slots.add(number(), Role::Given)).collect();
        let is_finite = program.slots.add(number(), Role::Clock);

        let overridable = overridable(&program, &inputs, &flags);
        let of = [vec![Slot::OBJECTIVE], program.slots.with(&[Role::State])].concat();
        let request = Request { wrt: inputs.clone(), of, given: vec![false; program.slots.len()] };
        let cotangents = Cotangents::new(&overridable, request);
        let (mut slots, mut first) = (cotangents.slots.clone(), cotangents.first(&overridable));
        first.targets = inputs
            .iter()
            .map(|&slot| slots.add(Input::new("", slots.ty(slot)), Role::Clock))
            .collect();

        let variable = |slot: Slot| {
            let input = inputs.iter().position(|&input| input == slot);
            Variable {
                input: slots.inputs[slot].clone(),
                role: if slot.0 < program.slots.len() { slots.roles[slot] } else { Role::Given },
                value: self.given.iter().find(|given| given.0 == slot).map(|given| given.1.clone()),
                is_given: input.map(|input| flags[input].0),
                cotangent: cotangents.of(slot).map(|slot| slot.0),
                gradient: input.map(|input| first.targets[input].0),
            }
        };
        let variables = slots.all().map(variable).collect();
        let step = |advance| watched_step(&program, advance, is_finite);
        let back = |advance| cotangents.step(&program, advance);
        let routines = [
            ("start", Some(program.start.clone())),
            ("observe", Some(program.observe.clone())),
            ("step", Some(step(&program.advance))),
            ("careful_step", program.careful.as_ref().map(step)),
            ("finish", Some(program.finish.clone())),
            ("view", Some(program.view.clone())),
            ("last", Some(cotangents.last(&program))),
            ("adjoint_step", Some(back(&program.advance))),
            ("careful_adjoint_step", program.careful.as_ref().map(back)),
            ("first", Some(first)),
        ];
        let clock = [
            ("time", Slot::TIME),
            ("steps", Slot::STEP),
            ("dt", Slot::DT),
            ("end", Slot::END),
            ("status", Slot::STATUS),
            ("objective", Slot::OBJECTIVE),
            ("watch", is_finite),
        ];
        Listing {
            grid: self.grid,
            variables,
            clock: clock.map(|(name, slot)| (name, slot.0)).into(),
            routines: routines.map(|(name, piece)| (name, piece.map(Assignment::from))).into(),
            constants: program.constants.iter().map(|it| on_all(&program, it).into()).collect(),
            conditions: program.conditions.into_iter().map(|it| it.message).collect(),
            steps: self.stop.steps,
            end: self.stop.end,
            has_objective: self.has_objective,
        }
    }
}

/// `constant` as a graph of all the slots.
fn on_all(program: &Program, constant: &Piece) -> Piece {
    program.slots.piece(|values| {
        constant.apply(values);
        Vec::new()
    })
}

/// A step that leaves 0 in `watched` if the new state is finite.
fn watched_step(program: &Program, advance: &Piece, watched: Slot) -> Piece {
    program.slots.piece(|values| {
        advance.apply(values);
        program.observe.apply(values);
        let state = program.slots.with(&[Role::State]);
        values[watched] = watch(state.into_iter().map(|slot| values[slot]));
        Vec::new()
    })
}

/// The program in which an input whose flag is set keeps its value, so that no derivative passes
/// through its formula. Which inputs are given is not known until the run.
fn overridable(program: &Program, inputs: &[Slot], flags: &[Slot]) -> Program {
    let unless_given = |constant: &Piece| {
        program.slots.piece(|values| {
            let before = values.to_vec();
            constant.apply(values);
            for (&input, &flag) in
                inputs.iter().zip(flags).filter(|it| constant.targets.contains(it.0))
            {
                let is_given = Scalar::new(before[flag]).ne(0.0).value();
                values[input] = is_given.select(operate(Op::Hold(before[input])), values[input]);
            }
            Vec::new()
        })
    };
    Program { constants: program.constants.iter().map(unless_given).collect(), ..program.clone() }
}

impl From<Piece> for Assignment {
    fn from(Piece { graph, targets, .. }: Piece) -> Assignment {
        Assignment { graph, targets: targets.into_iter().map(|slot| slot.0).collect() }
    }
}
