//! A library's kernels, and for each schedule a function that launches them.

use bingata_compiler::c::{Expr, File, Function, Item, Stmt, Type, call, var};
use bingata_compiler::launches::{Argument, Kernel, Launch, Schedule, Target};
use bingata_machine::Elem;

pub fn code(kernels: &[Kernel], schedules: &[Schedule], target: Target) -> File {
    let name = |number: usize| format!("{}_{number}", kernels[number].function.name);
    let kernel = |(number, Kernel { function, .. }): (usize, &Kernel)| {
        let qualifiers = [&["static"], &function.qualifiers[..]].concat();
        Function { qualifiers, name: name(number), ..function.clone() }
    };
    let launch = |launch: &Launch| {
        let Kernel { function, threads, shared_bytes, .. } = &kernels[launch.kernel];
        let arguments = launch.arguments.iter().zip(&function.parameters).map(argument);
        Stmt::Do(match target {
            Target::Loops => call(name(launch.kernel), arguments),
            Target::Gpu(_) => {
                let shape = [launch.blocks, *threads, *shared_bytes].map(Expr::from);
                call("launch", [var(name(launch.kernel))].into_iter().chain(shape).chain(arguments))
            }
        })
    };
    let routine = |(number, schedule): (usize, &Schedule)| Function {
        qualifiers: vec!["static"],
        result: Type::named("void"),
        name: format!("routine_{number}"),
        parameters: vec![
            (Type::named("void").pointer().constant().pointer(), "arrays".into()),
            (Type::of(Elem::F64).pointer(), "scalars".into()),
        ],
        body: Some(schedule.launches.iter().map(launch).collect()),
    };
    let functions =
        kernels.iter().enumerate().map(kernel).chain(schedules.iter().enumerate().map(routine));
    let prelude = (target != Target::Loops).then_some(Kernel::PRELUDE);
    File(prelude.into_iter().chain(functions.map(Item::Function)).collect())
}

fn argument((argument, (ty, _)): (&Argument, &(Type, String))) -> Expr {
    match (*argument, ty) {
        (Argument::Array(at), Type::Restrict(cell)) => {
            var("arrays").at(at).cast(cell.clone().pointer())
        }
        (Argument::Array(_), _) => unreachable!("an array is passed as a restricted pointer"),
        (Argument::Scalar(at), _) => var("scalars").plus(at as i64),
        (Argument::Number(number), _) => Expr::Int(number),
    }
}
