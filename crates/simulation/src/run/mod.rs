//! A compiled problem and its state.

mod access;
mod alarm;
mod explain;
mod footprint;
mod history;
mod pieces;
mod stepping;
mod store;
mod watch;

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bingata_machine::{Datum, Grid};
use bingata_runtime::Backend;

pub use access::{FIELDS, INPUTS, Saved};
pub use footprint::bytes;
pub use history::{History, Row};
pub use pieces::{Block, Move, Pieces};
pub use stepping::{PROGRESS_EVERY, Progress, Until};
use store::Store;
pub use store::{Compiled, EMPTY};
pub use watch::first_not_finite;

use crate::derivative::{Adjoint, Twin};
use crate::memory::free_bytes;
use crate::problem::Stop;
use crate::program::{Condition, Program, Role, Slot};
use crate::tune::Shelf;
use crate::{Error, Problem, Result, Schedule, backend};

/// A compiled [`Problem`] and its state.
///
/// The same problem gives the same bits however its run is split up, saved and restored.
pub struct Simulation {
    pub(crate) backend: Arc<dyn Backend>,
    pub(crate) program: Program,
    pub(crate) pieces: Pieces,
    /// What the pieces were planned by.
    pub(crate) schedule: Schedule,
    pub(crate) store: Store,
    /// The slots that change from step to step.
    pub(crate) carried: Vec<Slot>,
    phase: Phase,
    /// Whether the state does not follow from the initial conditions.
    pub(crate) was_edited: bool,
    pub(crate) stop: Stop,
    pub(crate) has_objective: bool,
    history: History,
    pub(crate) keeps_history: bool,
    /// Steps before this one are taken singly, since a block of them had to be discarded.
    pub(crate) singly_until: u64,
    /// Whether the back end's alarm has been silent so far.
    pub(crate) trusts_alarm: bool,
    pub(crate) listener: Option<Listener>,
    pub(crate) compile_time: Duration,
    pub(crate) budget: Option<usize>,
    /// The derivatives that were last asked for, ready to run again.
    pub(crate) adjoint: Option<Box<Adjoint>>,
    pub(crate) twin: Option<Box<Twin>>,
}

type Listener = Box<dyn FnMut(Progress) -> ControlFlow<()> + Send>;

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    /// There is no state yet.
    Unstarted,
    /// The state is what the initial conditions give.
    Started,
    /// The state or a parameter was changed by hand, and has not been observed since.
    Edited,
    Running,
}

impl Simulation {
    /// Compiles `problem` for all the cores of this machine.
    pub fn new(problem: Problem) -> Result<Simulation> {
        let backend = backend("cpu", problem.grid, None)?;
        Simulation::on(problem, backend)
    }

    /// Compiles `problem` for `backend`. One that cannot fit in memory is refused.
    pub fn on(problem: Problem, backend: Arc<dyn Backend>) -> Result<Simulation> {
        let Problem { grid, program, given, stop, has_objective } = problem;
        if *backend.grid() != grid {
            return Err(Error::Invalid("the back end has another grid than the problem".into()));
        }
        // Even planning a vast grid takes memory, and only the plan knows its scratch space.
        let free = free_bytes(&*backend);
        let fits = |needed| (needed <= free).then_some(()).ok_or(Error::TooLarge { needed, free });
        fits(footprint::of_arrays(&program, &*backend))?;
        let mut simulation = Simulation::compile(program, backend, has_objective)?;
        fits(simulation.memory_needed())?;
        let upload = |(slot, value): (Slot, Datum<Arc<_>>)| match value {
            Datum::Scalar(number) => Ok((slot, Datum::Scalar(number))),
            Datum::Field(array) => Ok((slot, Datum::Field(simulation.backend.upload(&array)?))),
        };
        simulation.store.give(given.into_iter().map(upload).collect::<Result<Vec<_>>>()?);
        simulation.set_stop(stop.steps, stop.end)?;
        Ok(simulation)
    }

    pub(crate) fn compile(
        program: Program,
        backend: Arc<dyn Backend>,
        has_objective: bool,
    ) -> Result<Simulation> {
        let began = Instant::now();
        let schedule = Shelf::of(&program, &*backend, None).map(|it| it.load()).unwrap_or_default();
        let (pieces, constants) = schedule.around(|| Pieces::compile(&program, &*backend, true))?;
        let slots = &program.slots;
        let records = slots.with(&[Role::Record]).into_iter().map(|slot| slots.name(slot).into());
        let history = History::new(records.collect());
        Ok(Simulation {
            store: Store::new(slots.len(), constants),
            carried: slots.with(&[Role::Clock, Role::State, Role::Record]),
            trusts_alarm: pieces.watched.by_alarm,
            keeps_history: !history.names().is_empty(),
            history,
            backend,
            program,
            pieces,
            schedule,
            phase: Phase::Unstarted,
            stop: Stop::default(),
            has_objective,
            was_edited: false,
            budget: None,
            adjoint: None,
            twin: None,
            singly_until: 0,
            listener: None,
            compile_time: began.elapsed(),
        })
    }

    /// The grid that it is set on.
    pub fn grid(&self) -> &Grid {
        self.backend.grid()
    }

    /// The back end that it runs on.
    pub fn backend(&self) -> &Arc<dyn Backend> {
        &self.backend
    }

    /// The time spent compiling so far.
    pub fn compile_time(&self) -> Duration {
        self.compile_time
    }

    /// Goes back to before the first step, keeping the parameters.
    pub fn reset(&mut self) {
        self.carried.iter().for_each(|&slot| self.store.data[slot] = EMPTY);
        self.history.drop_from(0);
        (self.phase, self.was_edited, self.singly_until) = (Phase::Unstarted, false, 0);
    }

    /// Takes the state and history of `twin`, whose first slots are the same as these.
    pub(crate) fn take_over(&mut self, twin: &mut Simulation) {
        self.store.restore(&self.carried, twin.store.snapshot(&self.carried));
        self.history = twin.take_history();
        self.phase = if twin.phase == Phase::Unstarted { twin.phase } else { Phase::Edited };
    }

    /// Computes the starting state, if that has not been done. Anything that needs it does so too.
    pub fn start(&mut self) -> Result<()> {
        match self.phase {
            Phase::Unstarted => self.make_state().inspect_err(|_| self.reset())?,
            Phase::Edited => self.observe()?,
            Phase::Started | Phase::Running => return Ok(()),
        }
        self.phase = if self.phase == Phase::Edited { Phase::Running } else { Phase::Started };
        Ok(())
    }

    fn make_state(&mut self) -> Result<()> {
        self.store.run(&mut self.pieces.start)?;
        self.check_status()?;
        self.release_initial();
        self.observe()?;
        self.push_row();
        self.reserve_next_state()
    }

    fn reserve_next_state(&self) -> Result<()> {
        let (slots, data) = (&self.program.slots, &self.store.data);
        let mut elems = Vec::new();
        for slot in slots.with(&[Role::State]) {
            let Datum::Field(field) = &data[slot] else { continue };
            // An array that starts two fields, as for a wave at rest, is freed only once.
            let holds = |other: &Slot| matches!(&data[*other], Datum::Field(it) if it.is(field));
            let is_shared = slots.all().find(holds) != Some(slot);
            // A state that the steps do not watch is also kept to go back to.
            let copies = 1 + usize::from(is_shared) + usize::from(!self.pieces.watched.last_state);
            elems.extend(std::iter::repeat_n(slots.ty(slot).elem, copies));
        }
        Ok(self.backend.reserve(&elems)?)
    }

    pub(crate) fn release_initial(&mut self) {
        for slot in self.program.slots.with(&[Role::Initial]) {
            if !self.pieces.single.reads.contains(&slot) {
                self.store.release(slot);
            }
        }
    }

    /// Does for a state from elsewhere what a step does for the state that it makes.
    fn observe(&mut self) -> Result<()> {
        self.check_finite()?;
        self.store.run(&mut self.pieces.observe)?;
        self.check_status()?;
        let records = self.store.snapshot(&self.program.slots.with(&[Role::Record]));
        self.check_records(self.steps(), &records)?;
        if self.history.drop_from(self.steps()) {
            self.push_row();
        }
        self.store.update(&self.pieces.single.reads)?;
        self.check_alarm()
    }

    fn push_row(&mut self) {
        if self.keeps_history {
            let records = self.program.slots.with(&[Role::Record]);
            let records = records.into_iter().map(|slot| self.store.scalar(slot));
            self.history.push(self.steps(), self.time(), records);
        }
    }

    /// Reports and clears the status that a piece has left.
    fn check_status(&mut self) -> Result<()> {
        match std::mem::replace(&mut self.store.data[Slot::STATUS], EMPTY).scalar() {
            0.0 => Ok(()),
            status => Err(self.unmet(self.steps(), status)),
        }
    }

    fn unmet(&self, step: u64, status: f64) -> Error {
        let Condition { message, subject } = self.program.conditions[status as usize - 1].clone();
        Error::Unmet { step, message, subject }
    }
}
