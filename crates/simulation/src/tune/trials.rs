//! Short runs of a simulation, with its steps or their adjoint compiled in several ways.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem;
use std::time::{Duration, Instant};

use bingata_machine::Datum;
use bingata_runtime::Data;

use super::Schedule;
use super::search::Track;
use crate::derivative::{Adjoint, Guards, Request, is_finite, numbers};
use crate::run::Pieces;
use crate::{Error, Result, Simulation};

/// A trial is given steps until it takes this long, and a shorter run is repeated.
const LENGTH: Duration = Duration::from_millis(15);
/// The fewest steps in a trial of a gradient, so that its first and last pieces count for little.
const GRADIENT_STEPS: u64 = 16;

/// A compiled schedule.
pub enum Entrant {
    Run(Box<Pieces>),
    Gradient(Box<Adjoint>),
}

pub struct Trials {
    /// A simulation of the tuner's own, into which entrants are put.
    simulation: Simulation,
    goal: Goal,
    /// The steps that fill a trial, and those that the present pair takes: whole blocks of both.
    usual_steps: u64,
    steps: u64,
}

enum Goal {
    /// Steps from this first state.
    Run(Vec<Data>),
    Gradient(Request, Guards),
}

impl Trials {
    /// Trials of the run of `original`, or of its gradient if there is a `request`.
    pub fn new(original: &Simulation, request: Option<Request>) -> Result<Trials> {
        let Simulation { program, backend, store, stop, has_objective, .. } = original;
        let mut simulation = Simulation::compile(program.clone(), backend.clone(), *has_objective)?;
        let given = program.slots.all().filter(|&slot| store.given[slot]);
        simulation.store.give(given.map(|slot| (slot, store.data[slot].clone())));
        simulation.set_stop(stop.steps, stop.end)?;
        (simulation.budget, simulation.keeps_history) = (original.budget, original.keeps_history);
        simulation.start()?;
        if simulation.is_done() {
            return Err(Error::Invalid("the run takes no steps, so there is none to tune".into()));
        }
        let (goal, steps) = match request {
            Some(request) => (Goal::Gradient(request, Guards::Off), GRADIENT_STEPS),
            None => (Goal::Run(simulation.store.snapshot(&simulation.carried)), 2),
        };
        let mut trials = Trials { simulation, goal, usual_steps: steps, steps };
        trials.calibrate()?;
        Ok(trials)
    }

    fn calibrate(&mut self) -> Result<()> {
        let mut usual = self.enter(&Schedule::default())?;
        let (_, gradient) = self.lap(&mut usual)?;
        let mut length = LENGTH;
        if let Goal::Gradient(_, guards) = &mut self.goal {
            // Such a trial also computes the first state, which is not what is being tuned.
            length *= 4;
            if !gradient.iter().all(is_finite) {
                *guards = Guards::On;
            }
        }
        while self.lap(&mut usual)?.0 < length && self.simulation.steps() == self.steps {
            self.steps *= 2;
        }
        self.usual_steps = self.steps;
        Ok(())
    }

    /// One trial: its time, and the gradient if that is the goal.
    fn lap(&mut self, entrant: &mut Entrant) -> Result<(Duration, Vec<Datum>)> {
        let Trials { simulation, goal, steps, .. } = self;
        let stop = simulation.stop;
        simulation.stop.steps = Some(stop.steps.map_or(*steps, |all| all.min(*steps)));
        if let Goal::Run(first) = goal {
            simulation.store.restore(&simulation.carried, first.clone());
            simulation.take_history();
            simulation.singly_until = 0;
        }
        let began = Instant::now();
        let gradient = match entrant {
            Entrant::Run(pieces) => {
                mem::swap(&mut simulation.pieces, pieces);
                let outcome = simulation.run();
                mem::swap(&mut simulation.pieces, pieces);
                outcome.map(|()| Vec::new())
            }
            Entrant::Gradient(adjoint) => adjoint.run(simulation, &[Datum::Scalar(1.0)], false),
        };
        simulation.stop = stop;
        Ok((began.elapsed(), gradient?))
    }

    /// A hash of every bit that a trial gives: the state, the clock, the records and any gradient.
    fn digest(&mut self, entrant: &mut Entrant) -> Result<u64> {
        let (_, gradient) = self.lap(entrant)?;
        let (simulation, mut hasher) = (&self.simulation, DefaultHasher::new());
        let mut absorb =
            |numbers: &[f64]| numbers.iter().for_each(|n| n.to_bits().hash(&mut hasher));
        simulation.history().rows().for_each(|row| absorb(row.records));
        gradient.iter().for_each(|datum| absorb(&numbers(datum)));
        for &slot in &simulation.carried {
            absorb(&numbers(&simulation.download_part(&simulation.store.data[slot])?));
        }
        Ok(hasher.finish())
    }
}

impl Track for Trials {
    type Entrant = Entrant;

    fn enter(&mut self, schedule: &Schedule) -> Result<Entrant> {
        let simulation @ Simulation { program, backend, .. } = &self.simulation;
        Ok(match &self.goal {
            Goal::Run(_) => {
                let compile = || Pieces::compile(program, &**backend, simulation.trusts_alarm);
                Entrant::Run(Box::new(schedule.around(compile)?.0))
            }
            Goal::Gradient(request, guards) => {
                let adjoint =
                    Adjoint::compile(simulation, request.clone(), *guards, schedule.clone());
                Entrant::Gradient(Box::new(adjoint?))
            }
        })
    }

    fn agree(&mut self, [known, new]: [&mut Entrant; 2]) -> Result<bool> {
        let depth = |entrant: &Entrant| match entrant {
            Entrant::Run(pieces) => pieces.depth() as u64,
            Entrant::Gradient(_) => self.simulation.pieces.depth() as u64,
        };
        self.steps = self.usual_steps.next_multiple_of(2 * depth(known).max(depth(new)));
        let wanted = self.digest(known)?;
        match self.digest(new) {
            Err(error) if error.is_blow_up() => Ok(false),
            found => Ok(found? == wanted),
        }
    }

    fn time(&mut self, entrant: &mut Entrant) -> Result<f64> {
        let (began, mut best) = (Instant::now(), Duration::MAX);
        while best == Duration::MAX || began.elapsed() < LENGTH {
            best = best.min(self.lap(entrant)?.0);
        }
        Ok(best.as_secs_f64())
    }
}
