//! Compiles real kernels for an H100. Run with `--nocapture` to see what each takes.

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::Arc;

use bingata_compiler::launches::Kernel;
use bingata_compiler::{Choose, Knob};
use bingata_effects::handle;
use bingata_emulator::Emulator;
use bingata_machine::unguarded;
use bingata_runtime::cuda::{Nvrtc, Usage};
use bingata_runtime::{Backend, Cuda, Error, Ranks};
use bingata_simulation::Simulation;

use crate::{ROOT, case};

/// Says so even when the test's output is captured.
fn announce(text: &str) {
    let _ = writeln!(std::io::stderr(), "NOT RUN: {text}");
}

fn cases_in(folder: &str) -> Vec<String> {
    let files = std::fs::read_dir(format!("{ROOT}/{folder}")).unwrap().flatten();
    let names = files.map(|file| format!("{folder}/{}", file.file_name().display()));
    let mut paths: Vec<_> = names.filter(|name| name.ends_with(".toml")).collect();
    paths.sort();
    paths
}

/// The distinct kernels of a run, or those of an adjoint step in every input.
fn kernels(path: &str, adjoint: bool) -> Vec<Kernel> {
    let (case, device) =
        (case(path, &[]), Arc::new(Emulator { only_lists: true, ..Emulator::default() }));
    let cuda = Arc::new(Cuda::on(*case.grid(), device.clone()));
    if adjoint {
        let routines = BTreeMap::from_iter(unguarded(|| case.problem().listing()).routines);
        let graph = |name| &routines[name].as_ref().unwrap().graph;
        cuda.compile(&["last", "adjoint_step", "first"].map(graph)).unwrap();
    } else {
        Simulation::on(case.problem().clone(), cuda).unwrap();
    }
    std::mem::take(&mut device.kernels.lock().unwrap())
}

/// Compiles and reports them, and gives the most that any spills.
fn compile(nvrtc: &Nvrtc, path: &str, adjoint: bool) -> usize {
    let kernels = kernels(path, adjoint);
    let binaries = nvrtc.build(&Vec::from_iter(kernels.iter().map(Kernel::source))).unwrap();
    println!("{path}{}: {} kernels", if adjoint { ", adjoint" } else { "" }, kernels.len());
    for (Kernel { threads, shared_bytes, stages, .. }, binary) in kernels.iter().zip(&binaries) {
        let Usage { registers, spilled_bytes } = binary.usage;
        assert!(
            binary.image.starts_with(b"\x7fELF") && (1..=65_536 / threads).contains(&registers)
        );
        if *stages > 1 || spilled_bytes > 0 {
            println!(
                "  {stages:2} stages, {threads:4} threads, {shared_bytes:6} bytes shared, \
                 {registers:3} registers, {spilled_bytes:4} bytes spilled"
            );
        }
    }
    binaries.iter().map(|binary| binary.usage.spilled_bytes).max().unwrap()
}

pub fn open() -> Option<Nvrtc> {
    match Nvrtc::open(90) {
        Err(error @ Error::NoNvrtc(_)) if std::env::var_os("BINGATA_NVRTC").is_none() => {
            announce(&error.to_string());
            None
        }
        outcome => Some(outcome.unwrap()),
    }
}

fn all_cases() -> Vec<String> {
    [cases_in("benches/cases"), cases_in("examples")].concat()
}

#[test]
fn kernels_compile_for_sm_90() {
    let Some(nvrtc) = open() else { return };
    // A part of a path, or `/` for all.
    let Ok(wanted) = std::env::var("BINGATA_TEST_KERNELS") else {
        for path in cases_in("benches/cases") {
            let is_adjoint = path.contains("-grad");
            let spilled = compile(&nvrtc, &path, is_adjoint);
            assert!(is_adjoint || spilled == 0, "{path} spills {spilled} bytes");
        }
        return;
    };
    for path in all_cases().iter().filter(|path| path.contains(&wanted)) {
        compile(&nvrtc, path, false);
        compile(&nvrtc, path, true);
    }
}

#[test]
fn so_do_those_of_a_rank() {
    let Some(nvrtc) = open() else { return };
    let case = case("tests/cases/echo.toml", &["record.energy=sum(u * u)"]);
    let sources = Ranks::on_threads(2, |ranks| {
        let device = Arc::new(Emulator { only_lists: true, ..Emulator::default() });
        let cuda = Cuda::among(*case.grid(), device.clone(), ranks).unwrap();
        Simulation::on(case.problem().clone(), Arc::new(cuda)).unwrap();
        Vec::from_iter(device.kernels.lock().unwrap().iter().map(Kernel::source))
    });
    assert!(["copy(", "skipped"].iter().all(|word| sources[1].concat().contains(word)));
    nvrtc.build(&sources[1]).unwrap();
}

/// With one step a call, to be quick. NVRTC is no quicker when it optimises less.
#[test]
fn examples_and_adjoints_compile_for_sm_90() {
    let Some(nvrtc) = open() else { return };
    let choose = |Choose { knob, advice }| if knob == Knob::FusedSteps { 1 } else { advice };
    for path in cases_in("examples") {
        handle(choose, || compile(&nvrtc, &path, false));
    }
    for path in &all_cases() {
        compile(&nvrtc, path, true);
    }
}
