//! Wraps the user's formulas in a clock, to make the pieces of a program.

use std::collections::HashSet;

use bingata_machine::{Graph, Op, Require, Scalar, ScalarMask, Stage, Value};

use super::Problem;
use super::setup::{Draft, Formulas, Setup};
use crate::passes::{dependents, group, optimise};
use crate::program::{Condition, Piece, Program, REACH, REDO, Role, Slot};
use crate::{Error, Result};

/// The most cells away that a formula may read. Margins take memory as the cube of this.
const FARTHEST: u32 = 1024;

impl Setup {
    pub(super) fn assemble(self) -> Result<Problem> {
        let Setup { grid, stage, draft } = self;
        let mut draft = draft.into_inner();
        if let Some(mistake) = draft.mistake.take() {
            return Err(mistake);
        }
        let assembler = Assembler { stage: &stage, draft: &draft, conditions: Vec::new() };
        let program = assembler.program()?;
        let mut read = HashSet::new();
        for piece in program.pieces() {
            check_distances(&piece.graph)?;
            piece.graph.check_boundaries(&grid)?;
            read.extend(piece.reads());
        }
        let is_needed = |slot| draft.slots.roles[slot] != Role::Given || read.contains(&slot);
        Ok(Problem {
            grid,
            program: optimise(program),
            stop: draft.stop.check()?,
            has_objective: !(draft.last.values.is_empty() && draft.each_step.values.is_empty()),
            given: draft.given.into_iter().filter(|&(slot, _)| is_needed(slot)).collect(),
        })
    }
}

fn check_distances(graph: &Graph) -> Result<()> {
    let shifts = graph.nodes.iter().flat_map(|node| match node.op {
        Op::Shift(_, offset) => offset.0,
        _ => [0; 3],
    });
    match shifts.map(i32::unsigned_abs).find(|&cells| cells > FARTHEST) {
        Some(cells) => Err(Error::Invalid(format!(
            "a formula reads {cells} cells away, and the limit is {FARTHEST}"
        ))),
        None => Ok(()),
    }
}

struct Assembler<'a> {
    stage: &'a Stage,
    draft: &'a Draft,
    conditions: Vec<Condition>,
}

/// Formulas as a graph, whose outputs are the values and then the conditions.
struct Section {
    graph: Graph,
    targets: Vec<Slot>,
    /// The status that each condition fails with, and whether it changes from step to step.
    failures: Vec<(f64, bool)>,
}

impl Section {
    /// The values, and a status that is 0 if all conditions hold.
    fn evaluate(&self, slots: &[Value]) -> (Vec<Value>, Scalar) {
        let mut values = self.graph.perform(slots);
        let mut conditions: Vec<_> =
            values.split_off(self.targets.len()).into_iter().zip(&self.failures).collect();
        // With the steady conditions innermost, they all float out as one number.
        conditions.sort_by_key(|(_, (_, varies))| *varies);
        let check = |status, (holds, &(code, _))| ScalarMask::new(holds).select(status, code);
        (values, conditions.into_iter().fold(Scalar::from(0.0), check))
    }

    fn assign(&self, slots: &mut [Value]) -> Scalar {
        let (values, status) = self.evaluate(slots);
        self.targets.iter().zip(values).for_each(|(&slot, value)| slots[slot] = value);
        status
    }

    fn sum(&self, slots: &[Value]) -> (Scalar, Scalar) {
        let (terms, status) = self.evaluate(slots);
        (terms.into_iter().map(Scalar::new).sum(), status)
    }

    /// The last value, or 1.
    fn dt(&self, slots: &[Value]) -> (Scalar, Scalar) {
        let (values, status) = self.evaluate(slots);
        (values.last().map_or(1.0.into(), |&dt| Scalar::new(dt)), status)
    }

    fn reads(&self, slot: Slot) -> bool {
        self.graph.used_inputs()[slot]
    }
}

impl Assembler<'_> {
    fn program(mut self) -> Result<Program> {
        let (draft, slots) = (self.draft, &self.draft.slots);
        let [parameters, initial, start, time_step, records, each_step, last, views] = [
            &draft.parameters,
            &draft.initial,
            &draft.start,
            &draft.time_step,
            &draft.records,
            &draft.each_step,
            &draft.last,
            &draft.views,
        ]
        .map(|formulas| self.section(&formulas.values, &formulas.conditions));
        self.check_order(&parameters, [&initial, &start], &time_step)?;
        let is_steady = !slots
            .all()
            .zip(time_step.graph.used_inputs())
            .any(|(slot, is_read)| is_read && slots.roles[slot].varies());

        // The first dt stands in for the clock until there is a state.
        let at_first = |section: &Section, values: &[Value]| {
            let mut values = values.to_vec();
            for slot in [Slot::TIME, Slot::STEP, Slot::DT, Slot::LAST_DT] {
                values[slot] = Scalar::from(0.0).value();
            }
            values[Slot::DT] = time_step.dt(&values).0.value();
            section.evaluate(&values)
        };
        let first = |section: &Section, values: &mut [Value]| {
            let (outputs, status) = at_first(section, values);
            section.targets.iter().zip(outputs).for_each(|(&slot, value)| values[slot] = value);
            status
        };
        let mut constants = group(&self.piece(|values| _ = parameters.assign(values)), false);
        constants.extend(group(&self.piece(|values| _ = first(&initial, values)), false));
        let start = self.piece(|values| {
            let unmet = [parameters.evaluate(values).1, at_first(&initial, values).1];
            let status = first_failure([first_failure(unmet), first(&start, values)]);
            values[Slot::STATUS] = status.value();
        });

        let advance = self.advance(&draft.update, draft.redo, &time_step, is_steady);
        let careful =
            draft.redo.map(|_| self.advance(&self.careful(), None, &time_step, is_steady));
        let observe = self.piece(|values| {
            if !is_steady {
                values[Slot::NEXT_DT] = time_step.dt(values).0.value();
            }
            let (term, unmet) = each_step.sum(values);
            let has_stepped = Scalar::new(values[Slot::STEP]).gt(0.0);
            if !each_step.targets.is_empty() {
                values[Slot::TERM] = has_stepped.select(term, 0.0).value();
            }
            let statuses = [
                Scalar::new(values[Slot::STATUS]),
                parameters.evaluate(values).1,
                records.assign(values),
                has_stepped.select(unmet, 0.0),
            ];
            values[Slot::STATUS] = first_failure(statuses).value();
        });
        let finish = self.piece(|values| {
            let (term, status) = last.sum(values);
            values[Slot::OBJECTIVE] = values[Slot::TOTAL] + values[Slot::TERM] + term.value();
            values[Slot::STATUS] = status.value();
        });
        let view = self.piece(|values| values[Slot::STATUS] = views.assign(values).value());
        let (slots, conditions) = (slots.clone(), self.conditions);
        Ok(Program { slots, conditions, constants, start, advance, careful, observe, finish, view })
    }

    fn advance(
        &mut self,
        update: &Formulas,
        redo: Option<ScalarMask>,
        time_step: &Section,
        is_steady: bool,
    ) -> Piece {
        let update = self.section(&update.values, &update.conditions);
        let redo = self.stage.graph(&Vec::from_iter(redo.map(ScalarMask::value)));
        self.piece(|values| {
            let [time, step, end] =
                [Slot::TIME, Slot::STEP, Slot::END].map(|slot| Scalar::new(values[slot]));
            let (steady_dt, unmet) = time_step.dt(values);
            let mut dt = if is_steady { steady_dt } else { Scalar::new(values[Slot::NEXT_DT]) };
            let mut later = time + dt;
            if self.draft.lands {
                // A step that just reaches the end keeps its bits, but the end still fixes its length.
                let arrives = later.ge(end - REACH * dt);
                dt = arrives.select(dt.hold().with_slope(end - time, 1.0.into()), dt);
                later = time + dt;
                let overshoots = later.gt(end);
                (dt, later) = (overshoots.select(end - time, dt), overshoots.select(end, later));
            }
            values[Slot::DT] = dt.value();
            let redo = redo.perform(values).pop();
            let redo = redo.map_or(0.0.into(), |bad| ScalarMask::new(bad).select(REDO, 0.0));
            values[Slot::STATUS] = first_failure([unmet, update.assign(values), redo]).value();
            values[Slot::TIME] = later.value();
            values[Slot::STEP] = (step + 1.0).value();
            if !self.draft.each_step.values.is_empty() {
                values[Slot::TOTAL] = values[Slot::TOTAL] + values[Slot::TERM];
            }
        })
    }

    /// The update, with the careful formulas in place of the others where there are any.
    fn careful(&self) -> Formulas {
        let Draft { update, careful, .. } = self.draft;
        Formulas {
            values: [&update.values[..], &careful.values].concat(),
            conditions: [&update.conditions[..], &careful.conditions].concat(),
        }
    }

    fn piece(&self, body: impl FnOnce(&mut [Value])) -> Piece {
        self.draft.slots.piece(|values| {
            let stand_in = values[Slot::LAST_DT];
            values[Slot::LAST_DT] = values[Slot::DT];
            body(values);
            values[Slot::LAST_DT] = stand_in;
            Vec::new()
        })
    }

    fn section(&mut self, values: &[(Slot, Value)], conditions: &[Require]) -> Section {
        let mut seen = HashSet::new();
        let conditions = conditions.iter().filter(|it| seen.insert(it.holds.value()));
        let (targets, mut outputs): (Vec<_>, Vec<_>) = values.iter().copied().unzip();
        let first_code = self.conditions.len() + 1;
        for Require { holds, message, subject } in conditions {
            outputs.push(holds.value());
            self.conditions.push(Condition { message: message.clone(), subject: subject.clone() });
        }
        let graph = self.stage.graph(&outputs);
        let varies = dependents(&graph, &self.draft.slots.varying());
        let failures = (first_code..).zip(&graph.outputs[targets.len()..]);
        let failures = failures.map(|(code, id)| (code as f64, varies[id.index()])).collect();
        Section { graph, targets, failures }
    }

    /// Refuses a formula that reads what is computed only later.
    fn check_order(&self, parameters: &Section, first: [&Section; 2], dt: &Section) -> Result<()> {
        let slots = &self.draft.slots;
        let first_read = |section: &Section, roles: &[Role]| {
            let used = section.graph.used_inputs();
            slots.with(roles).into_iter().find(|&slot| used[slot]).map(|slot| slots.name(slot))
        };
        let refuse = |section, roles, who: &str| {
            first_read(section, roles)
                .map_or(Ok(()), |name| Err(Error::Invalid(format!("{who} `{name}`"))))
        };
        refuse(parameters, &[Role::Initial, Role::Clock, Role::State], "a parameter cannot read")?;
        for section in first {
            refuse(section, &[Role::State], "an initial condition cannot read the evolving field")?;
            if section.reads(Slot::DT)
                && let Some(field) = first_read(dt, &[Role::Initial, Role::State])
            {
                return Err(Error::CircularDt { field: field.into() });
            }
        }
        Ok(())
    }
}

fn first_failure<const N: usize>(statuses: [Scalar; N]) -> Scalar {
    let possible = statuses.into_iter().filter(|status| status.known() != Some(0.0));
    possible.reduce(|first, next| first.ne(0.0).select(first, next)).unwrap_or_else(|| 0.0.into())
}
