//! Runs a simulation forwards and then backwards, within a memory budget.

mod checkpoints;
mod trail;

use std::mem;
use std::time::Instant;

use bingata_machine::Datum;
use bingata_runtime::Data;

use super::Guards;
use super::activity::Request;
use super::adjoint::Cotangents;
use crate::passes::unroll;
use crate::program::{Role, Slot};
use crate::run::{Block, Compiled, EMPTY, Move, PROGRESS_EVERY, first_not_finite};
use crate::{Error, Progress, Result, Schedule, Simulation, Until};
use trail::Trail;

/// The share of a gradient's work that its first pass is taken to be, for showing progress.
const FORWARD_SHARE: f64 = 0.25;

/// The compiled reverse of a program.
pub struct Adjoint {
    pub cotangents: Cotangents,
    pub guards: Guards,
    pub schedule: Schedule,
    last: Compiled,
    pub single: Compiled,
    pub block: Option<Compiled>,
    careful: Option<Compiled>,
    first: Compiled,
    /// The block to run forwards, if the reverse is fused less deeply than a plain run.
    forward: Option<Option<Block>>,
}

impl Adjoint {
    pub fn compile(
        simulation: &Simulation,
        request: Request,
        guards: Guards,
        schedule: Schedule,
    ) -> Result<Adjoint> {
        let Simulation { program, backend, pieces, .. } = simulation;
        let cotangents = Cotangents::new(program, request);
        let mut all = guards.around(|| {
            let single = cotangents.step(program, &program.advance);
            vec![single, cotangents.last(program), cotangents.first(program)]
        });
        let depth =
            schedule.around(|| backend.steps_to_fuse(&all[0].graph)).clamp(1, pieces.depth());
        let is_shallower = depth < pieces.depth();
        if depth > 1 {
            all.push(cotangents.block(program, &all[0], depth));
            all.extend(
                is_shallower.then(|| unroll(program, &program.advance, depth, &pieces.watched)),
            );
        }
        let mut compiled = schedule.around(|| Compiled::all(&**backend, all))?.into_iter();
        let [single, last, first] =
            [(); 3].map(|()| compiled.next().expect("each piece is compiled"));
        let block = compiled.next();
        let by_alarm = pieces.watched.by_alarm;
        let forward =
            is_shallower.then(|| compiled.next().map(|steps| Block { steps, depth, by_alarm }));
        Ok(Adjoint {
            cotangents,
            guards,
            schedule,
            last,
            single,
            block,
            careful: None,
            first,
            forward,
        })
    }

    /// The gradient in each input, given the cotangent of each result. The simulation is left at
    /// its last state. With `search`, fails at the first cotangent that is not finite.
    pub fn run(
        &mut self,
        simulation: &mut Simulation,
        seeds: &[Data],
        search: bool,
    ) -> Result<Vec<Datum>> {
        let mut unfused = Some(None);
        let mut forward = self.forward.take();
        let block = if search { &mut unfused } else { &mut forward };
        let mut swap = |simulation: &mut Simulation| {
            block.iter_mut().for_each(|block| mem::swap(block, &mut simulation.pieces.block));
        };
        swap(simulation);
        simulation.store.resize(self.cotangents.slots.len());
        let gradient = Sweep { adjoint: self, simulation, search }.run(seeds);
        simulation.store.resize(simulation.program.slots.len());
        swap(simulation);
        self.forward = forward;
        gradient
    }
}

struct Sweep<'a> {
    adjoint: &'a mut Adjoint,
    simulation: &'a mut Simulation,
    search: bool,
}

impl Sweep<'_> {
    fn run(mut self, seeds: &[Data]) -> Result<Vec<Datum>> {
        let mut trail = self.plan()?;
        self.forwards(&mut trail)?;
        let last = self.simulation.store.snapshot(&self.simulation.carried);
        let gradient = self.backwards(trail, seeds);
        self.simulation.store.restore(&self.simulation.carried, last);
        self.simulation.release_initial();
        gradient
    }

    fn forwards(&mut self, trail: &mut Trail) -> Result<()> {
        self.simulation.reset();
        self.simulation.start()?;
        trail.start(self.simulation);
        let follow = |simulation: &Simulation, taken| trail.follow(simulation, taken);
        self.simulation.advance_with(Until::default(), FORWARD_SHARE, follow)?;
        if self.adjoint.cotangents.request.of.contains(&Slot::OBJECTIVE) {
            self.simulation.objective()?;
        }
        Ok(())
    }

    fn backwards(&mut self, trail: Trail, seeds: &[Data]) -> Result<Vec<Datum>> {
        let (moves, kept, mut checkpoints) = trail.finish();
        let (steps, mut heard) = (self.simulation.steps(), Instant::now());
        let Adjoint { cotangents, last, .. } = &mut *self.adjoint;
        for (&slot, seed) in cotangents.request.of.iter().zip(seeds) {
            cotangents
                .of(slot)
                .into_iter()
                .for_each(|it| self.simulation.store.data[it] = seed.clone());
        }
        self.simulation.store.run(last)?;
        self.inspect("in the objective")?;

        let mut step = steps;
        for (index, &taken) in moves.iter().enumerate().rev() {
            self.clear(&kept);
            let state = checkpoints.take(index, |state, range| {
                self.simulation.store.restore(&kept, state);
                for &taken in &moves[range] {
                    let outputs = self.simulation.call(taken)?;
                    self.simulation.assign(taken, outputs);
                }
                Ok::<_, Error>(self.simulation.store.snapshot(&kept))
            })?;
            self.simulation.store.restore(&kept, state);
            self.undo(taken)?;
            if self.search {
                self.inspect(&format!("in step {step}"))?;
            }
            step -= self.simulation.steps_in(taken) as u64;
            if self.simulation.backend.ranks().elapsed(heard)? >= PROGRESS_EVERY {
                heard = Instant::now();
                let fraction = 1.0 - (1.0 - FORWARD_SHARE) * step as f64 / steps as f64;
                self.simulation.report(Progress {
                    steps: step,
                    time: self.simulation.time(),
                    fraction,
                })?;
            }
        }
        drop(checkpoints);
        self.clear(&kept);
        self.gradient()
    }

    fn clear(&mut self, slots: &[Slot]) {
        slots.iter().for_each(|&slot| self.simulation.store.data[slot] = EMPTY);
    }

    fn undo(&mut self, taken: Move) -> Result<()> {
        let Adjoint { cotangents, guards, single, block, careful, .. } = &mut *self.adjoint;
        let Simulation { program, backend, store, .. } = &mut *self.simulation;
        if let (Move::Careful, None, Some(advance)) = (taken, &careful, &program.careful) {
            let step = guards.around(|| cotangents.step(program, advance));
            *careful = Compiled::all(&**backend, vec![step])?.pop();
        }
        store.run(taken.among(single, block.as_mut(), careful.as_mut()))
    }

    fn gradient(&mut self) -> Result<Vec<Datum>> {
        let (Adjoint { cotangents, first, .. }, simulation) =
            (&mut *self.adjoint, &mut *self.simulation);
        simulation.store.update(&first.reads)?;
        let outputs = first.call(&simulation.store.data)?;
        let gradient = outputs
            .iter()
            .map(|output| simulation.download_part(output))
            .collect::<Result<Vec<_>>>()?;
        let inputs = cotangents.request.wrt.clone();
        for (&input, gradient) in inputs.iter().zip(&gradient).filter(|_| self.search) {
            self.check(input, gradient, "in the formulas for the parameters and initial fields")?;
        }
        Ok(gradient)
    }

    /// In a search, fails if a cotangent is not finite.
    fn inspect(&self, place: &str) -> Result<()> {
        // The state comes first, since what else goes wrong most likely follows from it.
        let mut pairs = self.adjoint.cotangents.pairs.clone();
        pairs.sort_by_key(|&(slot, _)| self.simulation.program.slots.roles[slot] != Role::State);
        for (slot, cotangent) in pairs.into_iter().filter(|_| self.search) {
            self.check(
                slot,
                &self.simulation.download_part(&self.simulation.store.data[cotangent])?,
                place,
            )?;
        }
        Ok(())
    }

    fn check(&self, slot: Slot, cotangent: &Datum, place: &str) -> Result<()> {
        let cell = match cotangent {
            Datum::Scalar(number) if number.is_finite() => return Ok(()),
            Datum::Scalar(_) => None,
            Datum::Field(part) => match first_not_finite(&*self.simulation.backend, part)? {
                Some((cell, _)) => Some(cell),
                None => return Ok(()),
            },
        };
        let name = self.simulation.program.slots.name(slot).into();
        Err(Error::Derivative { name, cell, place: place.into() })
    }
}
