//! The work that commands do with a case, each filling an output folder.

mod fit;
mod gradient;
mod ranks;
mod room;
mod run;

use std::time::{Duration, Instant};

use bingata_results::{Folder, Named, Summary};
use bingata_runtime::Stored;
use bingata_simulation::Simulation;

pub use fit::{Fitted, fit};
pub use gradient::{Differentiated, Mode, differentiate};
pub use room::{
    check_first_step, check_room_for_fit, check_room_for_gradient, check_room_for_run, check_start,
};
pub use run::{Pace, run};

use crate::arrays::{axes, in_place};
use crate::{Case, Result};

const FINAL: &str = "final";
const GRADIENT: &str = "gradient";
const FITTED: &str = "fitted";
/// Where a failed run leaves the state before the failure.
const LAST_GOOD: &str = "last-good";

/// What `work` gives, and the time that it takes besides compiling.
fn timed<T>(simulation: &mut Simulation, work: impl FnOnce(&mut Simulation) -> T) -> (T, Duration) {
    let (began, compiling) = (Instant::now(), simulation.compile_time());
    let outcome = work(simulation);
    (outcome, began.elapsed().saturating_sub(simulation.compile_time() - compiling))
}

/// Million cell updates a second.
fn mcups(simulation: &Simulation, steps: u64, time: Duration) -> f64 {
    let updates = simulation.grid().cells() as f64 * steps as f64;
    if time.is_zero() { 0.0 } else { updates / time.as_secs_f64() / 1e6 }
}

/// The summary of a simulation that took its last `steps` in `time`.
fn summarise(simulation: &Simulation, steps: u64, time: Duration) -> Summary {
    Summary {
        steps: simulation.steps(),
        time: simulation.time(),
        backend: simulation.backend().name().into(),
        compile_s: simulation.compile_time().as_secs_f64(),
        run_s: time.as_secs_f64(),
        mcups: mcups(simulation, steps, time),
        ..Summary::default()
    }
}

/// Fields for files in `folder`. Those of one process stay on its back end until they are written.
fn for_files(
    fields: impl IntoIterator<Item = (String, Stored)>,
    simulation: &Simulation,
    folder: &Folder,
) -> Result<Named> {
    let backend = simulation.backend();
    let for_file = |field| match backend.ranks().is_alone() {
        true => Ok(in_place(field, backend)),
        false => {
            ranks::spool(&backend.download_part(&field)?, backend.grid(), backend.ranks(), folder)
        }
    };
    fields.into_iter().map(|(name, field)| Ok((name, for_file(field)?))).collect()
}

impl Case {
    /// The fields called `names`, for files in `folder`.
    fn fields_for_files(
        &self,
        simulation: &mut Simulation,
        names: &[String],
        folder: &Folder,
    ) -> Result<Named> {
        let fields = simulation.fields_in_place(names).map_err(|error| self.diagnose(error))?;
        for_files(names.iter().cloned().zip(fields), simulation, folder)
    }

    /// Writes `arrays` in `subfolder`, with a picture of each that is a field.
    fn write_and_draw(&self, folder: &Folder, subfolder: &str, arrays: &Named) -> Result<()> {
        folder.write_arrays(subfolder, arrays)?;
        Ok(folder.draw_arrays(subfolder, &axes(self.grid()), arrays)?)
    }

    fn require_objective(&self, simulation: &Simulation) -> Result<()> {
        if simulation.has_objective() {
            return Ok(());
        }
        let error = self.document.key.error("the case has no `[objective]` to differentiate");
        Err(error.help("add one, such as `final = \"mean(u^2)\"`"))
    }
}
