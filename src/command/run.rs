//! `bingata run`.

use std::path::PathBuf;

use clap::Args;

use super::console::{Bar, rounded, say};
use super::interrupt::Interrupt;
use super::options::Options;
use crate::case::Result;
use crate::case::work::{self, Pace};

#[derive(Args)]
pub struct Run {
    /// The case file
    case: PathBuf,
    /// Go on from the last restart point in the output folder
    #[arg(long, requires = "out", conflicts_with = "overwrite")]
    resume: bool,
    /// Measure the time that each stage takes, and print it with the plan
    #[arg(long)]
    profile: bool,
    #[command(flatten)]
    options: Options,
}

impl Run {
    pub fn execute(self) -> Result<()> {
        let case = self.options.load(&self.case)?;
        let mut simulation = self.options.compile(&case)?;
        if !self.resume {
            work::check_start(&case, &mut simulation)?;
        }
        let folder = self.options.folder(&self.case, self.resume)?;
        work::check_room_for_run(&case, &folder)?;
        if !self.resume {
            work::check_first_step(&case, &mut simulation, &folder)?;
        }
        self.options.make_room(&folder)?;
        if self.profile {
            simulation.start_profile();
        }

        let (interrupt, bar) = (Interrupt::catch()?, Bar::new(self.options.quiet));
        let summary =
            work::run(&case, &mut simulation, &folder, move |Pace { progress, mcups }| {
                let (step, time, mcups) =
                    (progress.steps, rounded(progress.time, 4), rounded(mcups, 3));
                bar.show(progress.fraction, format!("{mcups} Mcups  step {step}  t = {time}"));
                interrupt.check()
            })?;
        if self.profile {
            say(simulation.explain());
        }
        self.options.tell_summary(&summary, &folder);
        Ok(())
    }
}
