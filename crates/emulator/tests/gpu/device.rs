//! The limits of a device.

use std::sync::Arc;

use bingata_emulator::Emulator;
use bingata_machine::{
    Array, Axis, Datum, Elem, Field, Grid, Input, Op, Operand, Precision, Span, Type, index,
    operate, stage,
};
use bingata_runtime::{Backend, Cuda, Error, Ranks};
use bingata_simulation::Simulation;

use crate::{call_each, case};

#[test]
fn cells_past_two_to_the_32_are_written_and_read() {
    let grid = Grid::new([Span::periodic(70_000); 2]).with_precision(Precision::F32);
    let field = [Input::new("u", Type::field(Elem::F32))];
    let ramp = stage(grid.space(), &[], |_| {
        vec![(index(Axis::X).to_real() + 3.0 * index(Axis::Y).to_real()).value()]
    });
    let add = stage(grid.space(), &field, |u| {
        vec![(Field::new(u[0]) + Field::new(u[0]).shift(Axis::X, -1)).value()]
    });
    let corner = stage(grid.space(), &field, |u| {
        vec![operate(Op::Pick(u[0], [69_999.value(), 69_999.value(), 0.value()]))]
    });
    // Memory is taken only where it is touched.
    let cuda = Cuda::on(grid, Arc::new(Emulator { last_blocks: 2, ..Emulator::default() }));
    let programs = cuda.compile(&[&ramp, &add, &corner]).unwrap();
    let last = programs.into_iter().fold(vec![], |data, mut program| program.call(&data).unwrap());
    assert_eq!(last[0].scalar(), 8.0 * 69_999.0 - 1.0);
}

#[test]
fn a_kernel_with_too_many_arguments_for_a_graph_is_launched_by_itself() {
    let (grid, device) = (Grid::new([Span::periodic(4)]), Arc::new(Emulator::default()));
    let inputs = vec![Input::new("", Type::scalar(Elem::F64)); 300];
    let squares = stage(grid.space(), &inputs, |all| all.iter().map(|&it| it * it).collect());
    let numbers = Vec::from_iter((0..300).map(|n| Datum::Scalar(n.into())));
    let found = call_each(&Cuda::on(grid, device.clone()), &[&squares], &[&numbers]).remove(0);
    assert!((0..300).map(|n| f64::from(n * n)).eq(found.iter().map(Datum::scalar)));

    let kernel = device.kernels.lock().unwrap().remove(0);
    assert!(8 * kernel.function.parameters.len() > 4096);
    if let Some(nvrtc) = crate::nvrtc::open() {
        nvrtc.build(&[kernel.source()]).unwrap();
    }
}

#[test]
fn too_little_memory_is_an_error_and_spare_blocks_give_way() {
    let grid = Grid::new([Span::periodic(1000)]);
    let cuda = Cuda::on(grid, Arc::new(Emulator { capacity: 10_000, ..Emulator::default() }));
    let upload = |elem| cuda.upload(&Array::collect(grid.size(), elem, [0.5; 1000]));
    let first = upload(Elem::F64).unwrap();
    assert!(matches!(upload(Elem::F32), Err(Error::OutOfDeviceMemory { bytes: 4000, free: 2000 })));
    drop(first);
    let second = Datum::Field(upload(Elem::F32).unwrap());
    assert_eq!(cuda.download(second.field()).unwrap().to_f64(), [0.5; 1000]);
}

#[test]
fn a_run_that_cannot_fit_is_refused_before_it_starts() {
    let case = case("benches/cases/heat2d.toml", &[]);
    let device = Emulator { capacity: 200_000, only_lists: true, ..Emulator::default() };
    let cuda = Arc::new(Cuda::on(*case.grid(), Arc::new(device)));
    let outcome = Simulation::on(case.problem().clone(), cuda);
    assert!(matches!(outcome, Err(bingata_simulation::Error::TooLarge { .. })));
}

#[test]
fn a_budget_counts_the_pages_that_a_field_takes() {
    for (kib, taken) in [(1, 1), (800, 1024), (1025, 2048), (2048, 2048), (2049, 4096)] {
        let cuda = Cuda::on(Grid::new([Span::periodic(kib * 128)]), Arc::new(Emulator::default()));
        assert_eq!(cuda.field_bytes(Elem::F64), taken << 10);
    }
}

#[test]
fn a_missing_gpu_is_an_error_that_says_so() {
    match Cuda::new(Grid::new([Span::periodic(4)]), Ranks::ALONE) {
        Ok(_) => eprintln!("NOT RUN: this machine has a GPU"),
        Err(error) => assert!(matches!(error, Error::NoGpu(_) | Error::NoNvrtc(_)), "{error}"),
    }
}
