//! The search: a champion, and one challenger after another.
//!
//! A machine's speed drifts by more than most schedules differ. So times are only ever compared
//! in pairs, taken back to back, and whoever wins a duel must win another.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::time::Instant;

use bingata_compiler::{Choose, choose};
use bingata_effects::handle;
use fastrand::Rng;

use super::population::Population;
use super::{Schedule, Tuning};
use crate::{Error, Result};

/// A smaller gain is taken for noise.
const WORTHWHILE: f64 = 1.03;
/// The least median speed that a challenger needs after each round of a duel, to go on.
const HURDLES: [f64; 7] = [0.6, 0.85, 0.97, 1.0, 1.0, 1.01, 1.01];
/// The share of the budget in which new schedules are bred. The rest is for pruning the winner.
const BREEDING: f64 = 0.85;

/// Where schedules are tried out.
pub trait Track {
    /// A compiled schedule.
    type Entrant;

    fn enter(&mut self, schedule: &Schedule) -> Result<Self::Entrant>;

    /// Runs both once, and tells whether they give the same bits.
    fn agree(&mut self, pair: [&mut Self::Entrant; 2]) -> Result<bool>;

    /// The time that it takes for the run which was last agreed on.
    fn time(&mut self, entrant: &mut Self::Entrant) -> Result<f64>;
}

pub struct Search<'a, T: Track> {
    track: &'a mut T,
    champion: T::Entrant,
    standing: Tuning,
}

impl<T: Track> Search<'_, T> {
    /// Searches on from `first`, until `budget` seconds are spent or `listener` breaks.
    pub fn run(
        track: &mut T,
        first: Schedule,
        budget: f64,
        random: Rng,
        mut listener: impl FnMut(&Tuning) -> ControlFlow<()>,
    ) -> Result<(Tuning, T::Entrant)> {
        let (began, questions) = (Instant::now(), RefCell::new(BTreeSet::new()));
        let overhear = |Choose { knob, advice }| {
            questions.borrow_mut().insert((knob, advice));
            choose(knob, advice)
        };
        let mut advised = handle(overhear, || track.enter(&Schedule::default()))?;
        let mut population = Population::new(questions.take(), random);

        let champion = track.enter(&first)?;
        let standing = Tuning { schedule: first, ..Tuning::default() };
        let mut search = Search { track, champion, standing };
        search.standing.gain = search.gain_over(&mut advised)?;
        let mut is_stopped = false;
        let mut goes_on = |standing: &mut Tuning, share: f64| {
            standing.fraction = (began.elapsed().as_secs_f64() / budget).min(1.0);
            is_stopped = is_stopped || listener(standing).is_break();
            !is_stopped && standing.fraction < share
        };
        while goes_on(&mut search.standing, BREEDING) {
            let old = search.standing.schedule.clone();
            let Some(child) = population.breed(&old) else { break };
            let speed = search.standing.gain * search.challenge(&child, WORTHWHILE)?;
            population.pursue(&old, &search.standing.schedule);
            population.admit(child, speed);
        }
        // A turn that rode along with a good one is dropped, if the champion does as well without.
        for (knob, _) in search.standing.schedule.clone().turns() {
            if goes_on(&mut search.standing, 1.0) {
                search.challenge(&search.standing.schedule.clone().with((knob, 0)), 0.99)?;
            }
        }
        search.conclude(advised)
    }

    /// The speed of `schedule` over the champion's, whose place it takes if that is `enough`.
    fn challenge(&mut self, schedule: &Schedule, enough: f64) -> Result<f64> {
        self.standing.tried += 1;
        match self.contest(schedule, enough) {
            // It may need more memory or registers than there are.
            Err(error @ (Error::Backend(_) | Error::Budget { .. })) => {
                self.standing.failed.push((schedule.clone(), error.to_string()));
                Ok(0.0)
            }
            outcome => outcome,
        }
    }

    fn contest(&mut self, schedule: &Schedule, enough: f64) -> Result<f64> {
        let mut rival = self.track.enter(schedule)?;
        if !self.track.agree([&mut self.champion, &mut rival])? {
            self.standing.wrong.push(schedule.clone());
            return Ok(0.0);
        }
        let hurdles = HURDLES.map(|hurdle| hurdle * enough / WORTHWHILE);
        let mut speed = 0.0;
        for _ in 0..2 {
            speed = duel(self.track, [&mut self.champion, &mut rival], &hurdles)?;
            if speed < enough {
                return Ok(speed);
            }
        }
        (self.champion, self.standing.schedule) = (rival, schedule.clone());
        self.standing.gain *= speed;
        Ok(speed)
    }

    /// The champion's speed over that of the cost model's plan, measured afresh.
    fn gain_over(&mut self, advised: &mut T::Entrant) -> Result<f64> {
        if self.standing.schedule.is_advice() {
            return Ok(1.0);
        }
        if !self.track.agree([advised, &mut self.champion])? {
            self.standing.wrong.push(self.standing.schedule.clone());
            return Ok(0.0);
        }
        duel(self.track, [advised, &mut self.champion], &[0.0; 11])
    }

    /// The gains so far were picked for being large, so only a last duel says what holds.
    fn conclude(mut self, mut advised: T::Entrant) -> Result<(Tuning, T::Entrant)> {
        let gain = self.gain_over(&mut advised)?;
        let (schedule, gain, winner) = match gain >= WORTHWHILE {
            true => (self.standing.schedule, gain, self.champion),
            false => (Schedule::default(), 1.0, advised),
        };
        Ok((Tuning { schedule, gain, fraction: 1.0, ..self.standing }, winner))
    }
}

/// The median speed of the second over the first, in a round for each hurdle until one is missed.
fn duel<T: Track>(track: &mut T, pair: [&mut T::Entrant; 2], hurdles: &[f64]) -> Result<f64> {
    let (mut speeds, mut median) = (Vec::new(), 1.0);
    for (round, &hurdle) in hurdles.iter().enumerate() {
        let mut times = [0.0; 2];
        for side in [round % 2, 1 - round % 2] {
            times[side] = track.time(pair[side])?;
        }
        speeds.push(times[0] / times[1]);
        speeds.sort_by(f64::total_cmp);
        median = (speeds[round / 2] * speeds[round.div_ceil(2)]).sqrt();
        if median < hurdle {
            break;
        }
    }
    Ok(median)
}

#[cfg(test)]
mod tests;
