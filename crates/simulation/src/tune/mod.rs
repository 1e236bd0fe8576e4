//! Searches for a faster plan than the cost model's.
//!
//! The planner performs [`Choose`](bingata_compiler::Choose) for each decision that changes speed
//! and never bits. A [`Schedule`] is a handler for that effect. The [`search`] breeds a
//! [`population`] of them and times them in [`trials`], and the winner goes on a [`shelf`].

mod population;
mod schedule;
mod search;
mod shelf;
#[cfg(test)]
mod tests;
mod trials;

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

pub use schedule::Schedule;
use search::Search;
pub use shelf::Shelf;
use trials::{Entrant, Trials};

use crate::derivative::Request;
use crate::program::Slot;
use crate::{Error, Result, Simulation};

/// What a search has found so far, or in the end.
#[derive(Clone, Debug, Default)]
pub struct Tuning {
    /// The fastest schedule.
    pub schedule: Schedule,
    /// Its speed over that of the cost model's plan.
    pub gain: f64,
    /// How many schedules were tried.
    pub tried: usize,
    /// Those that were thrown out for changing the results. Each shows a bug in bingata.
    pub wrong: Vec<Schedule>,
    /// Those that could not be built or run, each with the reason.
    pub failed: Vec<(Schedule, String)>,
    /// The share of the time that is spent, from 0 to 1.
    pub fraction: f64,
}

impl Simulation {
    /// Spends about `budget` searching for a faster schedule for the steps. This simulation, whose
    /// state stays as it is, and later ones of the same kind then use the winner.
    ///
    /// `listener` hears of each schedule tried. If it breaks, the best so far is kept.
    pub fn tune(
        &mut self,
        budget: Duration,
        listener: impl FnMut(&Tuning) -> ControlFlow<()>,
    ) -> Result<Tuning> {
        self.search(None, budget, listener)
    }

    /// The same for the adjoint that gives the objective's gradient in `wrt`. Tune the steps first,
    /// since a gradient runs them too.
    pub fn tune_gradient(
        &mut self,
        wrt: &[impl AsRef<str>],
        budget: Duration,
        listener: impl FnMut(&Tuning) -> ControlFlow<()>,
    ) -> Result<Tuning> {
        self.need_objective()?;
        self.search(Some(self.request(wrt, vec![Slot::OBJECTIVE])?), budget, listener)
    }

    fn search(
        &mut self,
        request: Option<Request>,
        budget: Duration,
        listener: impl FnMut(&Tuning) -> ControlFlow<()>,
    ) -> Result<Tuning> {
        let (began, name) = (Instant::now(), self.backend.name());
        let shelf =
            Shelf::of(&self.program, &*self.backend, request.as_ref()).ok_or_else(|| {
                Error::Invalid(format!("the `{name}` back end has no schedule to tune here"))
            })?;
        let mut trials = Trials::new(self, request)?;
        let left = budget.saturating_sub(began.elapsed()).as_secs_f64();
        let (tuning, winner) =
            Search::run(&mut trials, shelf.load(), left, fastrand::Rng::new(), listener)?;
        shelf.save(&tuning.schedule)?;
        // An adjoint is made for the depth of the steps, so it is compiled again in any case.
        self.adjoint = None;
        if let Entrant::Run(pieces) = winner {
            (self.pieces, self.schedule) = (*pieces, tuning.schedule.clone());
        }
        Ok(tuning)
    }
}
