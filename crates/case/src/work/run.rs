//! A run: steps, with frames and restart points between them.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use bingata_results::{Array, Description, Folder, Named, Run, State, Summary};
use bingata_runtime::Ranks;
use bingata_simulation::{self as simulation, Progress, Saved, Simulation, Until};

use super::ranks::resumed;
use super::{LAST_GOOD, for_files, mcups, summarise, timed};
use crate::arrays::{axes, from_file, precision};
use crate::{Case, Error, Result};

const REPORT_EVERY: Duration = Duration::from_millis(100);
const RESTART_EVERY: Duration = Duration::from_secs(600);

/// How far a run has got, and how fast.
#[derive(Clone, Copy, Debug)]
pub struct Pace {
    /// Its step, time and share of the work.
    pub progress: Progress,
    /// Million cell updates a second, so far.
    pub mcups: f64,
}

/// Runs the `simulation` of `case` to its end, from the last restart point in `folder` if any.
///
/// `watch` is called about ten times a second. If it breaks, the run saves a restart point and fails.
pub fn run(
    case: &Case,
    simulation: &mut Simulation,
    folder: &Folder,
    mut watch: impl FnMut(Pace) -> ControlFlow<()>,
) -> Result<Summary> {
    let mut running = Running::start(case, simulation, folder)?;
    while !running.simulation.is_done() {
        if running.ranks().any(watch(running.pace()).is_break())? {
            return Err(running.interrupt()?);
        }
        running.advance()?;
    }
    running.finish()
}

struct Running<'a> {
    case: &'a Case,
    simulation: &'a mut Simulation,
    folder: &'a Folder,
    files: Run,
    first_step: u64,
    stepping: Duration,
    last_saved: Instant,
    has_room_for_copies: bool,
}

impl<'a> Running<'a> {
    fn start(case: &'a Case, simulation: &'a mut Simulation, folder: &'a Folder) -> Result<Self> {
        let ranks = simulation.backend().ranks().clone();
        let resumed = resumed(&ranks, folder, || folder.peek_state())?;
        resumed.iter().try_for_each(|state| case.check_goes_on_from(state))?;
        let (files, _) = Run::start(folder, case.describe(simulation))?;
        simulation.keep_history();
        let (first_step, is_new) = (resumed.as_ref().map_or(0, |s| s.step), resumed.is_none());
        if let Some(state) = resumed.filter(|state| state.step > 0) {
            simulation.restore(&saved(state, case, &ranks)?)?;
        }
        simulation.start().map_err(|error| case.diagnose(error))?;
        let (stepping, last_saved) = (Duration::ZERO, Instant::now());
        // Two frames can be under way, each with its restart point.
        let free = simulation::free_in_process(ranks.on_this_machine() as u64);
        let has_room_for_copies = simulation.memory_needed() <= free / 2;
        let mut running = Running {
            case,
            simulation,
            folder,
            files,
            first_step,
            stepping,
            last_saved,
            has_room_for_copies,
        };
        if is_new {
            running.write_history()?;
            let frame = running.fields(&case.output().fields)?;
            running.files.frame(frame, State::default())?;
            // Stepping needs the memory that the frame holds.
            running.files.wait()?;
        }
        running.simulation.take_history();
        Ok(running)
    }

    /// Steps until the next frame or report is due.
    fn advance(&mut self) -> Result<()> {
        let wall = Some(REPORT_EVERY);
        let (outcome, took) = timed(self.simulation, |simulation| match self.case.output().every {
            Some(every) => simulation.advance_to_frame(every, wall),
            None => simulation.advance(Until { wall, ..Until::default() }).map(|()| false),
        });
        self.stepping += took;
        self.write_history()?;
        match outcome {
            Err(failure) => Err(self.fail(failure)),
            Ok(true) => self.write_frame(),
            Ok(false) if self.ranks().elapsed(self.last_saved)? < RESTART_EVERY => Ok(()),
            Ok(false) => self.write_restart_point(),
        }
    }

    fn ranks(&self) -> &Ranks {
        self.simulation.backend().ranks()
    }

    fn pace(&self) -> Pace {
        let steps = self.simulation.steps() - self.first_step;
        let mcups = mcups(self.simulation, steps, self.stepping);
        Pace { progress: self.simulation.progress(), mcups }
    }

    fn finish(mut self) -> Result<Summary> {
        let shown = &self.case.output().fields;
        let others = self.case.fields().iter().filter(|name| !shown.contains(name));
        let last_state = self.results(&shown.iter().chain(others).cloned().collect::<Vec<_>>())?;
        let state = self.state()?;
        self.files.last_frame(last_state[..shown.len()].to_vec(), state)?;
        self.files.wait()?;
        let objective = self.simulation.has_objective().then(|| self.simulation.objective());
        let objective = objective.transpose().map_err(|failure| self.fail(failure))?;
        let steps = self.simulation.steps() - self.first_step;
        let summary = Summary { objective, ..summarise(self.simulation, steps, self.stepping) };
        self.files.finish(&last_state, &summary)?;
        Ok(summary)
    }

    fn interrupt(mut self) -> Result<Error> {
        self.write_restart_point()?;
        let (step, folder) = (self.simulation.steps(), self.folder.path().display());
        let error = Error::failure(format!("the run was interrupted after step {step}"));
        Ok(error.help(format!("go on with `--resume --out {folder}`")))
    }

    /// The error for `failure`, after keeping the state before it.
    fn fail(&mut self, failure: simulation::Error) -> Error {
        let (error, step) = (self.case.diagnose(failure), self.simulation.steps());
        let mut keep = || -> Result<()> {
            self.write_restart_point()?;
            let fields = self.fields(self.case.fields())?;
            self.case.write_and_draw(self.folder, LAST_GOOD, &fields)
        };
        let advice = match keep() {
            Ok(()) => format!("is in {}", self.folder.path().join(LAST_GOOD).display()),
            Err(cause) => format!("could not be kept: {}", cause.message()),
        };
        error.help(format!("the last good state, of step {step}, {advice}"))
    }

    /// Hands the rows so far to the files.
    fn write_history(&mut self) -> Result<()> {
        let history = self.simulation.take_history();
        Ok(history.rows().try_for_each(|row| self.files.record(row.step, row.time, row.records))?)
    }

    /// Where memory allows, this copies the fields out, so that the steps go on while they are written.
    fn write_frame(&mut self) -> Result<()> {
        let (fields, state) = (self.results(&self.case.output().fields)?, self.state()?);
        if self.has_room_for_copies {
            let (fields, arrays) = (copied(fields)?, copied(state.arrays)?);
            return Ok(self.files.frame(fields, State { arrays, ..state })?);
        }
        self.files.frame(fields, state)?;
        Ok(self.files.wait()?)
    }

    fn write_restart_point(&mut self) -> Result<()> {
        let state = self.state()?;
        self.files.restart_point(state)?;
        Ok(self.files.wait()?)
    }

    /// [`Self::fields`], keeping the state if they cannot be had.
    fn results(&mut self, names: &[String]) -> Result<Named> {
        let fields =
            self.simulation.fields_in_place(names).map_err(|failure| self.fail(failure))?;
        for_files(names.iter().cloned().zip(fields), self.simulation, self.folder)
    }

    fn fields(&mut self, names: &[String]) -> Result<Named> {
        self.case.fields_for_files(self.simulation, names, self.folder)
    }

    /// The state for a restart point. The first is not stored, since the case gives it.
    fn state(&mut self) -> Result<State> {
        self.last_saved = Instant::now();
        if self.simulation.steps() == 0 {
            return Ok(State::default());
        }
        let Saved { step, time, fields, scalars } = self.simulation.save_in_place()?;
        let arrays = for_files(fields, self.simulation, self.folder)?;
        Ok(State { step, time, arrays, scalars })
    }
}

impl Case {
    /// What a run of this case writes.
    fn describe(&self, simulation: &Simulation) -> Description {
        Description {
            axes: axes(self.grid()),
            fields: self.output().fields.clone(),
            precision: precision(self.grid()),
            records: simulation.history().names().to_vec(),
            case: self.text.clone(),
            settings: self.settings.clone(),
        }
    }

    /// Refuses to resume from a `state` that this case would have stopped before.
    fn check_goes_on_from(&self, state: &State) -> Result<()> {
        let dt = state.scalars.iter().find(|(name, _)| name == "dt").map_or(0.0, |(_, dt)| *dt);
        // With `[update]`, the last step may pass the end.
        let latest =
            if self.document.get("update").is_some() { state.time - dt } else { state.time };
        let key = match (self.steps, self.end) {
            (Some(steps), _) if state.step > steps => "steps",
            (_, Some(end)) if state.step > 0 && latest > end => "end",
            _ => return Ok(()),
        };
        let (step, time) = (state.step, state.time);
        let problem =
            format!("the run is past `time.{key}` already, at step {step} and t = {time}");
        let error = self.document.require("time")?.require(key)?.place.error(problem);
        Err(error.help("a resumed run can be extended, but not shortened"))
    }
}

fn copied(arrays: Named) -> Result<Named> {
    let copy = |(name, array): (_, Array)| Ok((name, array.fetched().map_err(Error::failure)?));
    arrays.into_iter().map(copy).collect()
}

fn saved(
    State { step, time, arrays, scalars }: State,
    case: &Case,
    ranks: &Ranks,
) -> Result<Saved> {
    let field = |(name, array)| Ok((name, from_file(&array, case.grid(), ranks)?));
    Ok(Saved { step, time, fields: arrays.into_iter().map(field).collect::<Result<_>>()?, scalars })
}
