//! `bingata tune`.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use super::console::{Bar, warn};
use super::interrupt::Interrupt;
use super::options::{Inputs, Options};
use crate::case::Result;
use crate::simulation::{self, Tuning};

#[derive(Args)]
#[command(mut_arg("wrt", |wrt| wrt.required(false).help("Also tune the gradient in these inputs")))]
pub struct Tune {
    /// The case file
    case: PathBuf,
    /// About how long to search
    #[arg(long, default_value = "60", value_name = "N", value_parser = seconds)]
    seconds: Duration,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    options: Options,
}

type Listener<'a> = &'a dyn Fn(&Tuning) -> ControlFlow<()>;

impl Tune {
    pub fn execute(self) -> Result<()> {
        let (case, wrt) = (self.options.load(&self.case)?, &self.inputs.wrt);
        let mut simulation = self.options.compile(&case)?;
        self.inputs.prepare(&mut simulation)?;
        if !wrt.is_empty() {
            // A missing objective should not come to light only after the first search.
            simulation.objective().map_err(|error| case.diagnose(error))?;
            simulation.reset();
        }
        let interrupt = Interrupt::catch()?;
        // An adjoint takes longer than the steps, both to build and to run.
        let first = if wrt.is_empty() { self.seconds } else { self.seconds / 3 };
        let mut outcome = self.follow("the run", &interrupt, |it| simulation.tune(first, it));
        if outcome.is_ok() && !wrt.is_empty() && interrupt.check().is_continue() {
            let search = |it: Listener| simulation.tune_gradient(wrt, self.seconds - first, it);
            outcome = self.follow("the gradient", &interrupt, search);
        }
        outcome.map_err(|error| case.diagnose(error))
    }

    /// Shows how a search goes, and says how it ended.
    fn follow(
        &self,
        what: &str,
        interrupt: &Interrupt,
        search: impl FnOnce(Listener) -> simulation::Result<Tuning>,
    ) -> simulation::Result<()> {
        let bar = Bar::new(self.options.quiet);
        let Tuning { schedule, gain, tried, wrong, failed, .. } = search(&|tuning| {
            let Tuning { schedule, gain, tried, fraction, .. } = tuning;
            bar.show(*fraction, format!("{what}: {tried} tried, {gain:.2}× with {schedule}"));
            interrupt.check()
        })?;
        drop(bar);
        for schedule in wrong {
            warn(format_args!("{schedule} changed the results, so it is not used: a bug of ours"));
        }
        if let Some((schedule, why)) = failed.first() {
            let count = failed.len();
            warn(format_args!("{count} of {tried} schedules failed, and first {schedule}: {why}"));
        }
        self.options.tell(match schedule.is_advice() {
            true => format!("{what}: none of {tried} schedules beat {schedule}"),
            false => format!("{what}: {gain:.2}× as fast with {schedule} (best of {tried}, saved)"),
        });
        Ok(())
    }
}

fn seconds(text: &str) -> std::result::Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|it| Duration::try_from_secs_f64(it).ok());
    duration.filter(|it| !it.is_zero()).ok_or("give a positive number of seconds")
}
