//! The time loop.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use bingata_runtime::Data;

use super::pieces::Move;
use super::store::Compiled;
use super::watch::first_nan;
use super::{Phase, Simulation};
use crate::passes::unroll;
use crate::program::{REACH, REDO, Slot};
use crate::{Error, Result};

/// The most steps between two looks at a state that the steps do not watch themselves.
const WATCH_STEPS: u64 = 1024;
/// Cell updates between two looks at the wall clock, which is slow beside a small grid's step.
const CLOCK_WORK: u64 = 1 << 18;
pub const PROGRESS_EVERY: Duration = Duration::from_millis(50);

/// When [`Simulation::advance`] pauses: at the first of these. Pausing never changes the steps.
#[derive(Clone, Copy, Debug, Default)]
pub struct Until {
    /// After so many more steps.
    pub steps: Option<u64>,
    /// After the first step that reaches this time.
    pub time: Option<f64>,
    /// Soon after this much real time.
    pub wall: Option<Duration>,
}

/// How far a run has got.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    /// The steps completed.
    pub steps: u64,
    /// The time reached.
    pub time: f64,
    /// The share of the work that is done, from 0 to 1.
    pub fraction: f64,
}

/// The step and the time to pause at.
#[derive(Clone, Copy)]
pub struct Limit {
    pub step: u64,
    pub time: f64,
}

impl Limit {
    #[inline]
    fn is_reached(self, step: u64, time: f64, dt: f64) -> bool {
        step >= self.step || time >= self.time - REACH * dt
    }
}

impl Simulation {
    /// Steps until the run is done.
    pub fn run(&mut self) -> Result<()> {
        self.advance(Until::default())
    }

    /// Takes one step, unless the run is done.
    pub fn step(&mut self) -> Result<()> {
        self.advance(Until { steps: Some(1), ..Until::default() })
    }

    /// Steps until the run is done or `until` is reached. On success, the state is finite.
    pub fn advance(&mut self, until: Until) -> Result<()> {
        self.advance_with(until, 1.0, |_, _| ())
    }

    /// Steps until a frame is due, the run is done or `wall` has passed, and says if one is due.
    ///
    /// That is after the first step to reach a multiple of `every` in time. Only the state decides,
    /// so a restored run has the frames of an unbroken one.
    pub fn advance_to_frame(&mut self, every: f64, wall: Option<Duration>) -> Result<bool> {
        let (step, time) = (self.steps(), self.next_frame(every));
        self.advance(Until { steps: None, time: Some(time), wall })?;
        // Frames may be closer than the clock can tell apart.
        if self.steps() == step {
            self.step()?;
        }
        Ok(self.has_reached(Limit { step: u64::MAX, time }))
    }

    fn next_frame(&self, every: f64) -> f64 {
        let slack = REACH * self.dt();
        if every <= slack {
            return self.time();
        }
        let nearest = ((self.time() + slack) / every).round();
        let is_past = self.has_reached(Limit { step: u64::MAX, time: nearest * every });
        (nearest + f64::from(is_past)) * every
    }

    /// Whether the run has reached its last step or its end.
    pub fn is_done(&self) -> bool {
        self.has_reached(self.limit(Until::default()))
    }

    /// How far the run has got.
    pub fn progress(&self) -> Progress {
        let (steps, time) = (self.steps(), self.time());
        let shares =
            [self.stop.steps.map(|n| steps as f64 / n as f64), self.stop.end.map(|t| time / t)];
        let fraction = shares.into_iter().flatten().fold(0.0, f64::max);
        Progress { steps, time, fraction: if self.is_done() { 1.0 } else { fraction } }
    }

    /// Calls `listener` about 20 times a second while stepping. If it breaks, the work ends with
    /// [`Error::Cancelled`], and a plain run can go on later.
    pub fn on_progress(
        &mut self,
        listener: impl FnMut(Progress) -> ControlFlow<()> + Send + 'static,
    ) {
        self.listener = Some(Box::new(listener));
    }

    /// [`Self::advance`], calling `moved` after each move. It is `share` of the work in hand.
    pub(crate) fn advance_with(
        &mut self,
        until: Until,
        share: f64,
        mut moved: impl FnMut(&Simulation, Move),
    ) -> Result<()> {
        let limit = self.limit(until);
        if limit.step == u64::MAX && limit.time == f64::INFINITY && until.wall.is_none() {
            return Err(Error::Invalid("the run has no end: give it steps or an end time".into()));
        }
        self.start()?;
        let began = Instant::now();
        let mut heard = Duration::ZERO;
        while !self.has_reached(limit) {
            let wall = until.wall.unwrap_or(Duration::MAX).saturating_sub(heard);
            let pause = heard + wall.min(PROGRESS_EVERY);
            self.watched(|simulation| simulation.stretch(limit, (began, pause), &mut moved))?;
            let now = self.backend.ranks().elapsed(began)?;
            if now >= pause {
                heard = now;
                let progress = self.progress();
                self.report(Progress { fraction: share * progress.fraction, ..progress })?;
                if wall <= PROGRESS_EVERY {
                    break;
                }
            }
        }
        Ok(())
    }

    pub(crate) fn report(&mut self, progress: Progress) -> Result<()> {
        let breaks = self.listener.as_mut().is_some_and(|listener| listener(progress).is_break());
        if self.backend.ranks().any(breaks)? { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// Moves at least once, and on until the limit, the pause or the next watch is due.
    fn stretch(
        &mut self,
        limit: Limit,
        (began, pause): (Instant, Duration),
        moved: &mut impl FnMut(&Simulation, Move),
    ) -> Result<()> {
        let clock_steps =
            CLOCK_WORK * self.backend.ranks().count() as u64 / self.grid().cells() as u64;
        let (first, mut clocked) = (self.steps(), self.steps());
        loop {
            let taken = self.next_move(limit)?;
            moved(self, taken);
            let step = self.steps();
            if self.has_reached(limit) || step - first >= WATCH_STEPS {
                return Ok(());
            }
            if step - clocked > clock_steps {
                clocked = step;
                if self.backend.ranks().elapsed(began)? >= pause {
                    return Ok(());
                }
            }
        }
    }

    fn limit(&self, until: Until) -> Limit {
        let step = until.steps.map(|more| self.steps().saturating_add(more));
        Limit {
            step: [step, self.stop.steps].into_iter().flatten().fold(u64::MAX, u64::min),
            time: [until.time, self.stop.end].into_iter().flatten().fold(f64::INFINITY, f64::min),
        }
    }

    #[inline]
    fn has_reached(&self, limit: Limit) -> bool {
        limit.is_reached(self.steps(), self.time(), self.dt())
    }

    fn next_move(&mut self, limit: Limit) -> Result<Move> {
        let (step, dt, more) = (self.steps(), self.dt(), self.pieces.depth() as u64 - 1);
        let fits = || !limit.is_reached(step + more, self.time() + more as f64 * dt, dt);
        if more > 0 && step >= self.singly_until && fits() {
            let outputs = self.attempt(Move::Block)?;
            if self.is_sound_block(&outputs, limit) {
                self.commit(Move::Block, outputs);
                return Ok(Move::Block);
            }
            self.singly_until = step + more + 1;
        }
        self.single_move()
    }

    /// One step, redone if it asks for that. If it fails, the state stays as it was.
    pub(crate) fn single_move(&mut self) -> Result<Move> {
        let (mut taken, mut outputs) = (Move::Single, self.attempt(Move::Single)?);
        if self.report_of(taken, &outputs, 0).status == REDO {
            drop(outputs);
            (taken, outputs) = (Move::Careful, self.call(Move::Careful)?);
        }
        let (step, Report { dt, status, term, records, .. }) =
            (self.steps() + 1, self.report_of(taken, &outputs, 0));
        if !is_positive(dt) {
            return Err(Error::TimeStep { step, dt });
        }
        let records = self.check_records(step, records);
        if status != 0.0 || records.is_err() || !term.is_finite() || !passes_watch(&outputs) {
            let targets = &self.pieces.of(taken).piece.targets;
            self.find_not_finite(step, targets.iter().copied().zip(&outputs))?;
        }
        if status != 0.0 {
            return Err(self.unmet(step, status));
        }
        records?;
        if !term.is_finite() {
            return Err(Error::Term { step, value: term });
        }
        self.commit(taken, outputs);
        Ok(taken)
    }

    fn is_sound_block(&self, outputs: &[Data], limit: Limit) -> bool {
        let depth = self.pieces.depth();
        let is_sound = |index| {
            let Report { time, dt, status, term, records } =
                self.report_of(Move::Block, outputs, index);
            let overshoots = index + 1 < depth && limit.is_reached(0, time, dt);
            let has_numbers = term.is_finite() && first_nan(records).is_none();
            status == 0.0 && is_positive(dt) && !overshoots && has_numbers
        };
        (0..depth).all(is_sound) && passes_watch(outputs)
    }

    /// What a move reports for its step number `index`.
    #[inline]
    fn report_of<'a>(&self, taken: Move, outputs: &'a [Data], index: usize) -> Report<'a> {
        let width = 4 + self.history.names().len();
        let row = &outputs[self.pieces.of(taken).piece.targets.len() + index * width..][..width];
        let [time, dt, status, term] = [0, 1, 2, 3].map(|column| row[column].scalar());
        Report { time, dt, status, term, records: &row[4..] }
    }

    fn commit(&mut self, taken: Move, outputs: Vec<Data>) {
        if self.keeps_history {
            for index in 0..self.steps_in(taken) {
                let Report { time, records, .. } = self.report_of(taken, &outputs, index);
                let step = self.steps() + 1 + index as u64;
                self.history.push(step, time, records.iter().map(Data::scalar));
            }
        }
        self.assign(taken, outputs);
        self.phase = Phase::Running;
    }

    pub(crate) fn steps_in(&self, taken: Move) -> usize {
        if taken == Move::Block { self.pieces.depth() } else { 1 }
    }

    pub(crate) fn assign(&mut self, taken: Move, outputs: Vec<Data>) {
        self.pieces.of(taken).assign(outputs, &mut self.store.data);
        debug_assert_eq!(self.store.scalar(Slot::STATUS), 0.0);
    }

    #[inline]
    pub(crate) fn call(&mut self, taken: Move) -> Result<Vec<Data>> {
        if taken == Move::Careful {
            self.prepare_careful()?;
        }
        self.pieces.of_mut(taken).call(&self.store.data)
    }

    fn prepare_careful(&mut self) -> Result<()> {
        if self.pieces.careful.is_none() {
            let began = Instant::now();
            let careful = self.program.careful.as_ref().expect("only a careful program asks");
            let step = unroll(&self.program, careful, 1, &self.pieces.watched);
            self.pieces.careful = Compiled::all(&*self.backend, vec![step])?.pop();
            self.compile_time += began.elapsed();
        }
        self.store.update(&self.pieces.of(Move::Careful).reads)
    }
}

struct Report<'a> {
    time: f64,
    dt: f64,
    status: f64,
    term: f64,
    records: &'a [Data],
}

fn passes_watch(outputs: &[Data]) -> bool {
    outputs.last().is_some_and(|watch| watch.scalar() == 0.0)
}

fn is_positive(dt: f64) -> bool {
    dt > 0.0 && dt.is_finite()
}
