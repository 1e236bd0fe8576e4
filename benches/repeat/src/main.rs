//! Runs or differentiates a case several times in one process, and prints each one's Mcups.

use std::error::Error;
use std::fs::File;
use std::io::Read;
use std::path::PathBuf;
use std::time::Instant;

use bingata_case::Case;
use clap::Parser;

/// The options are those of `bingata run` and `bingata grad`.
#[derive(Parser)]
struct Options {
    case: PathBuf,
    #[arg(long, default_value_t = usize::MAX)]
    runs: usize,
    /// A pipe, from which each rank takes a byte before each run, until it is closed.
    #[arg(long, default_value = "/dev/zero")]
    turns: PathBuf,
    #[arg(long)]
    backend: String,
    #[arg(long)]
    threads: usize,
    #[arg(long)]
    set: Vec<String>,
    #[arg(long, value_delimiter = ',')]
    wrt: Vec<String>,
    #[arg(long, value_parser = |text: &str| parse_size::parse_size(text))]
    memory: Option<u64>,
}

fn main() -> Result<(), Box<dyn Error>> {
    let Options { case, runs, turns, backend, threads, set, wrt, memory } = Options::parse();
    let case = Case::load(case, &set)?;
    let mut simulation = case.simulation(&backend, Some(threads))?;
    simulation.keep_history();
    memory.into_iter().for_each(|bytes| simulation.set_memory(bytes as usize));
    let ranks = simulation.backend().ranks().clone();
    let mut turns = File::open(turns)?;
    for _ in 0..runs {
        if turns.read(&mut [0])? == 0 {
            break;
        }
        simulation.reset();
        simulation.start()?;
        // The clocks of all ranks start together.
        ranks.any(true)?;
        let began = Instant::now();
        if wrt.is_empty() {
            simulation.run()?;
        } else {
            simulation.value_and_grad_in_parts(&wrt)?;
        }
        let updates = case.grid().cells() as f64 * simulation.steps() as f64;
        let seconds = ranks.elapsed(began)?.as_secs_f64();
        if ranks.is_first() {
            println!("{}", updates / seconds / 1e6);
        }
    }
    Ok(())
}
