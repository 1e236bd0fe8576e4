//! Compiled programs against Eval.

use bingata_compiler::rows::InstructionSet;
use bingata_compiler::{Choose, Knob};
use bingata_effects::handle;
use bingata_machine::{Datum, Graph, Grid, Precision, unguarded};
use bingata_runtime::{Backend, Cache, Cpu, Toolchain};
use bingata_testing::{Options, numbers, random_data, random_program, run, seeds};
use fastrand::Rng;

pub fn call(backend: &dyn Backend, graph: &Graph, inputs: &[Datum]) -> Vec<Datum> {
    let inputs = inputs.iter().map(|input| input.map(|array| backend.upload(array).unwrap()));
    let outputs = backend.compile(&[graph]).unwrap()[0].call(&inputs.collect::<Vec<_>>()).unwrap();
    outputs.iter().map(|output| output.map(|field| backend.download(field).unwrap())).collect()
}

/// The outputs under random choices. Those that change the kernels follow `seed`, and those that
/// change only the sweep follow `trial`.
fn under_random_choices(
    cpu: &Cpu,
    graph: &Graph,
    inputs: &[Datum],
    seed: u64,
    trial: u64,
) -> Vec<f64> {
    let choose = |Choose { knob, advice }| {
        let fixed = &mut Rng::with_seed(seed * 16 + knob as u64);
        let varied = &mut Rng::with_seed((seed * 64 + trial) * 16 + knob as u64);
        match knob {
            Knob::StoreCost | Knob::KeepCost => [advice, 0, 40][fixed.usize(..3)],
            Knob::PlanesAtOnce | Knob::Shuffle | Knob::Segments | Knob::Strip => fixed.usize(..5),
            Knob::SweepSize => [advice, 1][fixed.usize(..2)],
            Knob::StageLength => [advice, 6][fixed.usize(..2)],
            _ if trial == 0 => advice,
            Knob::Prefetch | Knob::Stream => varied.usize(..2),
            Knob::TileWidth => varied.usize(..60),
            _ => varied.usize(..9),
        }
    };
    numbers(&handle(choose, || call(cpu, graph, inputs)))
}

#[track_caller]
fn check_bits(seed: u64, options: Options, backend: impl Fn(Grid) -> Cpu) {
    let (grid, graph, inputs) = random_program(seed, Options { exact: true, ..options });
    let (expected, cpu) = (numbers(&run(&graph, &grid, &inputs)), backend(grid));
    for trial in 0..6 {
        let found = under_random_choices(&cpu, &graph, &inputs, seed, trial);
        let wrong = found.iter().zip(&expected).position(|(a, b)| a != b);
        assert_eq!(found.len(), expected.len());
        assert_eq!(wrong, None, "seed {seed}, trial {trial}, on {grid:?}:\n{graph}");
    }
}

#[test]
fn random_programs_have_the_bits_of_eval_under_any_schedule() {
    for seed in seeds(0, 20) {
        let options = Options { statements: [16, 60][seed as usize % 2], ..Options::default() };
        check_bits(seed, options, |grid| Cpu::new(grid, Some(3)).unwrap());
    }
}

#[test]
fn adjoints_of_random_programs_agree_with_eval() {
    for seed in seeds(200_000, 6) {
        let options =
            Options { exact: true, precision: Some(Precision::F64), ..Options::default() };
        let (grid, graph, mut inputs) = random_program(seed, options);
        let output = |o: usize| graph[graph.outputs[o]].ty;
        let wrt = Vec::from_iter((0..inputs.len()).filter(|&i| graph.inputs[i].ty.elem.is_real()));
        let of = Vec::from_iter((0..graph.outputs.len()).filter(|&o| output(o).elem.is_real()));
        inputs.extend(random_data(!seed, &grid, of.iter().map(|&o| output(o))));
        let adjoint = || graph.adjoint(&wrt, &of, &[]);
        let adjoint = if seed % 3 == 0 { adjoint() } else { unguarded(adjoint) };
        let cpu = Cpu::new(grid, Some(2)).unwrap();
        let found = under_random_choices(&cpu, &adjoint, &inputs, seed, seed % 2);
        for (found, expected) in found.into_iter().zip(numbers(&run(&adjoint, &grid, &inputs))) {
            // Sums of cotangents are not exact, so their order shows.
            assert!((found - expected).abs() <= 1e-11 * (1.0 + expected.abs()), "seed {seed}");
        }
    }
}

#[test]
fn narrower_vectors_give_the_same_bits() {
    for (seed, widest) in
        seeds(100_000, 10).zip([InstructionSet::Avx2, InstructionSet::Portable].iter().cycle())
    {
        let cpu = |grid| Cpu::with(grid, Some(2), Toolchain::find().unwrap(), *widest);
        check_bits(seed, Options::default(), cpu);
    }
}

#[test]
fn clang_gives_the_same_bits() {
    let Ok(clang) = Toolchain::new("clang", Cache::open().unwrap()) else {
        return eprintln!("NOT RUN: clang is not installed");
    };
    let sets = [InstructionSet::Avx512, InstructionSet::Avx2, InstructionSet::Portable];
    for (seed, widest) in seeds(200_000, 6).zip(sets.into_iter().cycle()) {
        check_bits(seed, Options::default(), |grid| {
            Cpu::with(grid, Some(2), clang.clone(), widest)
        });
    }
}

#[test]
fn fast_math_in_the_compilers_command_changes_no_bit() {
    let hasty = Toolchain::new("cc -ffast-math", Cache::open().unwrap()).unwrap();
    for seed in seeds(200_000, 3) {
        let cpu = |grid| Cpu::with(grid, Some(2), hasty.clone(), InstructionSet::Avx512);
        check_bits(seed, Options::default(), cpu);
    }
}

#[test]
fn library_functions_and_sums_are_close_to_eval_and_the_same_under_any_schedule() {
    for seed in seeds(300_000, 8) {
        let width = if seed % 2 == 0 { 41 } else { 600 };
        let options =
            Options { smooth: true, precision: Some(Precision::F64), width, ..Options::default() };
        let (grid, graph, inputs) = random_program(seed, options);
        if grid.cells() > 100_000 {
            continue;
        }
        let (expected, cpu) =
            (numbers(&run(&graph, &grid, &inputs)), Cpu::new(grid, Some(5)).unwrap());
        let first = under_random_choices(&cpu, &graph, &inputs, seed, 0);
        for (a, b) in first.iter().zip(&expected) {
            assert!((a - b).abs() <= 1e-11 * (1.0 + b.abs()), "seed {seed}: {a} is not {b}");
        }
        for trial in 1..4 {
            assert!(
                first == under_random_choices(&cpu, &graph, &inputs, seed, trial),
                "seed {seed}"
            );
        }
    }
}
