//! The CPU's alarm for values that are not finite.

#![cfg(target_arch = "x86_64")]

use bingata_compiler::rows::InstructionSet;
use bingata_machine::{
    Array, Boundary, Datum, Elem, Field, Fields, Grid, Input, Precision, Span, Type, axes, stage,
};
use bingata_runtime::{Backend, Cache, Cpu, Toolchain};

const FUNCTIONS: [fn(Field) -> Field; 13] = [
    |u| u + u,
    |u| u * u,
    |u| 1.0 / u,
    |u| (u + u) / u,
    |u| u - u.maximum() * u.minimum(),
    Field::sqrt,
    Field::exp,
    Field::tanh,
    Field::sin,
    Field::cos,
    Field::tan,
    Field::atan,
    |u| axes().map(|a| u.extended(Boundary::Value(-u)).shift(a, 1)).sum(),
];

#[test]
fn it_sounds_for_each_value_that_is_not_finite() {
    let Ok(gcc) = Toolchain::new("gcc", Cache::open().unwrap()) else {
        return eprintln!("NOT RUN: gcc is not installed");
    };
    for (precision, most) in [(Precision::F32, f32::MAX.into()), (Precision::F64, f64::MAX)] {
        for set in [InstructionSet::Portable, InstructionSet::Avx2, InstructionSet::Avx512] {
            let grid = Grid::new([Span::bounded(16)]).with_precision(precision);
            let (cpu, elem) = (Cpu::with(grid, None, gcc.clone(), set), Elem::from(precision));
            let inputs = [Input::new("u", Type::field(elem))];
            let graphs = FUNCTIONS
                .map(|f| stage(grid.space(), &inputs, |u| vec![f(Field::new(u[0])).value()]));
            assert!(graphs.iter().all(|graph| cpu.has_alarm(graph)));
            for (number, mut f) in cpu.compile(&graphs.each_ref()).unwrap().into_iter().enumerate()
            {
                for x in [0.0, -1.0, 89.0, 710.0, 0.4 * most, most, -most, 0.5] {
                    let u = cpu.upload(&Array::collect(grid.size(), elem, [x; 16])).unwrap();
                    let result = cpu.download(f.call(&[Datum::Field(u)]).unwrap()[0].field());
                    let is_finite = result.unwrap().to_f64().iter().all(|it| it.is_finite());
                    assert!(is_finite || f.alarm(), "function {number} of {x} with {set:?}");
                }
                assert!(!f.alarm(), "function {number} of 0.5 with {set:?}");
            }
        }
    }
}
