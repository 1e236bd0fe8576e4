//! Checks that come before earlier results are removed, so that a refusal loses nothing.

use bingata_results::{Folder, Run};
use bingata_simulation::Simulation;

use super::{FINAL, FITTED, GRADIENT, LAST_GOOD};
use crate::{Case, Result};

/// Fails if a run of `case` cannot give its first frame.
pub fn check_start(case: &Case, simulation: &mut Simulation) -> Result<()> {
    let frame = simulation.fields_in_place(&case.output().fields);
    frame.map(drop).map_err(|error| case.diagnose(error))
}

/// Fails if `folder` holds results, and a run of `case` cannot take a step towards replacing them.
pub fn check_first_step(case: &Case, simulation: &mut Simulation, folder: &Folder) -> Result<()> {
    if !simulation.backend().ranks().any(folder.holds_results())? {
        return Ok(());
    }
    let kept = format!("the earlier results in {} are as they were", folder.path().display());
    simulation.step().map_err(|error| case.diagnose(error).help(kept))?;
    simulation.reset();
    Ok(())
}

/// Fails if someone else's file in `folder` is in the way of a run.
pub fn check_room_for_run(case: &Case, folder: &Folder) -> Result<()> {
    Run::check_room(folder, &case.output().fields)?;
    let check = |subfolder| folder.check_room_for_arrays(subfolder, case.fields());
    Ok([FINAL, LAST_GOOD].into_iter().try_for_each(check)?)
}

/// The same for a gradient in the inputs `wrt`.
pub fn check_room_for_gradient(case: &Case, wrt: &[String], folder: &Folder) -> Result<()> {
    folder.check_room_for_history()?;
    folder.check_room_for_arrays(FINAL, case.fields())?;
    Ok(folder.check_room_for_arrays(GRADIENT, wrt)?)
}

/// The same for a fit.
pub fn check_room_for_fit(case: &Case, wrt: &[String], folder: &Folder) -> Result<()> {
    folder.check_room_for_arrays(FINAL, case.fields())?;
    folder.check_room_for_arrays(FITTED, wrt)?;
    Ok(folder.check_room_for_fit()?)
}
