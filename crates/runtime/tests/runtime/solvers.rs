//! Random solvers, with fused steps and under random schedules, against Eval.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::panic::catch_unwind;

use bingata_compiler::rows::InstructionSet::{Avx2, Avx512, Portable};
use bingata_compiler::{Choose, Knob};
use bingata_effects::handle;
use bingata_machine::{Datum, Grid, Precision, unguarded};
use bingata_runtime::{Backend, Cpu, Data, Ranks, Toolchain};
use bingata_testing::{Solver, numbers, random_data, run, seeds};
use fastrand::Rng;

/// Each call takes the last one's state, so the later ones write to arrays that have been used.
const CALLS: usize = 3;

/// Knobs that change the kernels follow `seed` alone, so that a solver's trials share one build.
fn setting(Choose { knob, advice }: Choose, seed: u64, trial: u64) -> usize {
    let fixed = &mut Rng::with_seed(seed << 8 | knob as u64);
    let varied = &mut Rng::with_seed((trial + 1) << 48 | seed << 8 | knob as u64);
    let mut one_of = |choices: [usize; 2]| match seed.is_multiple_of(3) || fixed.bool() {
        true => advice,
        false => choices[fixed.usize(..2)],
    };
    match knob {
        Knob::StoreCost | Knob::KeepCost => one_of([0, 40]),
        Knob::SweepSize => one_of([1, 300]),
        Knob::StageLength => one_of([8, 40]),
        Knob::PlanesAtOnce | Knob::Segments | Knob::Strip => one_of([1, 2 + seed as usize % 5]),
        Knob::Shuffle => one_of([0, 1]),
        _ if trial == 0 || varied.usize(..4) == 0 => advice,
        _ if knob.is_switch() => varied.usize(..2),
        Knob::TileWidth => varied.usize(..300),
        Knob::TileDepth | Knob::TileHeight => varied.usize(2..30),
        _ => varied.usize(..9),
    }
}

/// Every output of each call, and then the first inputs again, which no call may have changed.
fn march(solver: &Solver, backend: &dyn Backend) -> Vec<Datum> {
    let upload = |input: &Datum| input.map(|array| backend.upload(array).unwrap());
    let download = |data: &Data| data.map(|field| backend.download(field).unwrap());
    let mut executable = backend.compile(&[&solver.graph]).unwrap().remove(0);
    let first = Vec::from_iter(solver.inputs.iter().map(upload));
    let (mut inputs, mut seen) = (first.clone(), Vec::new());
    for _ in 0..CALLS {
        let outputs = executable.call(&inputs).unwrap();
        seen.extend(outputs.iter().map(download));
        inputs[..solver.fields].clone_from_slice(&outputs[..solver.fields]);
    }
    seen.extend(first.iter().map(download));
    seen
}

fn march_under_eval(Solver { grid, graph, inputs: first, fields }: &Solver) -> Vec<Datum> {
    let (mut inputs, mut seen) = (first.clone(), Vec::new());
    for _ in 0..CALLS {
        let outputs = run(graph, grid, &inputs);
        inputs[..*fields].clone_from_slice(&outputs[..*fields]);
        seen.extend(outputs);
    }
    [seen, first.clone()].concat()
}

/// Runs `solver` in `trials` ways, the last on three ranks. It may be off by this much of the
/// greatest number in each output.
fn check(solver: &Solver, seed: u64, trials: u64, tolerance: f64) {
    let (grid, expected) = (solver.grid, march_under_eval(solver));
    for trial in 0..trials {
        let under_schedule = |cpu: Cpu| {
            let turned = RefCell::new(BTreeSet::new());
            let choose = |question: Choose| {
                let answer = setting(question, seed, trial);
                turned
                    .borrow_mut()
                    .extend((answer != question.advice).then_some((question.knob, answer)));
                answer
            };
            (handle(choose, || march(solver, &cpu)), turned.take())
        };
        let widest = [Avx512, Avx512, Avx2, Avx512, Portable][seed as usize % 5];
        let (found, turned) = if trial + 1 == trials && widest == Avx512 && is_roomy(&grid) {
            let on_rank = |ranks: &Ranks| under_schedule(Cpu::among(grid, Some(1), ranks).unwrap());
            Ranks::on_threads(3, on_rank).remove(1)
        } else {
            under_schedule(Cpu::with(grid, Some(4), Toolchain::find().unwrap(), widest))
        };
        for (output, pair) in found.chunks(1).zip(expected.chunks(1)).enumerate() {
            let (found, expected) = (numbers(pair.0), numbers(pair.1));
            let margin = tolerance * expected.iter().fold(1.0, |most, x| x.abs().max(most));
            let is_close = |cell: usize| (found[cell] - expected[cell]).abs() <= margin;
            if let Some(cell) = (0..found.len()).find(|&cell| !is_close(cell)) {
                panic!(
                    "seed {seed}, trial {trial}: cell {cell} of output {output} is {}, not {}\n\
                     on {grid:?}\nwith {widest:?} and {turned:?}",
                    found[cell], expected[cell]
                );
            }
        }
    }
}

fn is_roomy(grid: &Grid) -> bool {
    grid.size()[grid.space().dims - 1] >= 24
}

/// Goes on after a failure, so that a long search lists every seed that fails.
fn for_each_seed(first: u64, count: u64, test: fn(u64)) {
    let fails = |&seed: &u64| catch_unwind(|| test(seed)).is_err();
    let failed = Vec::from_iter(seeds(first, count).filter(fails));
    assert!(failed.is_empty(), "seeds {failed:?} failed");
}

#[test]
fn random_solvers_have_the_bits_of_eval() {
    for_each_seed(0, 14, |seed| check(&Solver::random(seed, None), seed, 4, 0.0));
}

#[test]
fn adjoints_of_random_solvers_agree_with_eval() {
    for_each_seed(700_000, 5, |seed| {
        let Solver { grid, graph, mut inputs, fields } = Solver::random(seed, Some(Precision::F64));
        let [wrt, of] = [inputs.len(), graph.outputs.len()].map(|count| Vec::from_iter(0..count));
        inputs.extend(random_data(!seed, &grid, graph.outputs.iter().map(|&id| graph[id].ty)));
        let graph = unguarded(|| graph.adjoint(&wrt, &of, &[]));
        // Sums of cotangents are not exact, so their order shows.
        check(&Solver { grid, graph, inputs, fields }, seed, 2, 1e-11);
    });
}
