//! The part of a library that depends on the case: its kernels, and the tables of `types.h`.

use std::fmt::Write;

use bingata_compiler::c::Expr;
use bingata_compiler::launches::{Argument, Kernels, Memory, Schedule, Target};
use bingata_machine::{Datum, Elem, Table};
use bingata_simulation::{Assignment, Listing, Role, Variable};

use crate::code::code;

/// An array from a file is written into the source up to this size. C compilers are slow on more.
pub const MOST_EMBEDDED_CELLS: usize = 1 << 20;

/// Whether the problem has arrays from files that are too large for that.
pub fn leaves_arrays_out(listing: &Listing) -> bool {
    let is_array = |variable: &Variable| matches!(variable.value, Some(Datum::Field(_)));
    listing.grid.cells() > MOST_EMBEDDED_CELLS && listing.variables.iter().any(is_array)
}

pub fn case(listing: &Listing, target: Target) -> String {
    let named = listing.routines.iter().filter_map(|(_, routine)| routine.as_ref());
    let assignments: Vec<_> = listing.constants.iter().chain(named).collect();
    let mut kernels = Kernels::default();
    let schedule = |it: &&Assignment| {
        Schedule::new(&target.plan(&it.graph), &listing.grid, None, target, &mut kernels)
    };
    let schedules: Vec<_> = assignments.iter().map(schedule).collect();

    let mut pool = Pool { listing, numbers: vec![0.0], tables: vec![0.0], offsets: vec![] };
    let mut text = format!("\n{}\n", code(kernels.all(), &schedules, target));
    let mut routines = Vec::new();
    for (number, (schedule, assignment)) in schedules.iter().zip(assignments).enumerate() {
        text += &array(
            &format!("struct link links_{number}"),
            pool.links(schedule, &assignment.targets),
        );
        let (first, count) = (pool.add(&schedule.scalars), schedule.scalars.len());
        routines.push(format!("{{routine_{number}, links_{number}, {first}, {count}}}"));
    }
    let variables = listing.variables.iter().enumerate().map(|(at, it)| pool.variable(at, it));
    text += &array("struct variable variables", variables);
    text += &array("struct routine routines", routines);
    text += &array(
        "char* const conditions",
        listing.conditions.iter().map(|it| quoted(it)).chain([quoted("")]),
    );
    text += &array("long long sizes", listing.grid.size().map(|size| size.to_string()));
    text += &array("double numbers", pool.numbers.chunks(4).map(literals));
    text += &array("double tables", pool.tables.chunks(4).map(literals));
    text + &definitions(listing, &schedules)
}

/// The constants that the templates read.
fn definitions(listing: &Listing, schedules: &[Schedule]) -> String {
    let most =
        |size: fn(&Schedule) -> usize| schedules.iter().map(size).fold(1, usize::max).to_string();
    let has_all = listing.routines.iter().all(|(_, routine)| routine.is_some());
    let mut definitions = Vec::from(
        [
            ("CELLS", format!("{}LL", listing.grid.cells())),
            ("VARIABLES", listing.variables.len().to_string()),
            ("MOST_ARRAYS", most(|schedule| schedule.arrays.len())),
            ("MOST_SCALARS", most(|schedule| schedule.scalars.len())),
            ("SCRATCH_BYTES", most(Schedule::scratch_bytes) + "ULL"),
            (
                "LAST_STEP",
                listing.steps.map_or(-1, |steps| steps.try_into().unwrap_or(i64::MAX)).to_string(),
            ),
            ("END_TIME", literals(&[listing.end.unwrap_or(-1.0)])),
            ("HAS_OBJECTIVE", u8::from(listing.has_objective).to_string()),
            ("REDOES", u8::from(has_all).to_string()),
            ("REACH", literals(&[Listing::REACH])),
            ("REDO", literals(&[Listing::REDO])),
        ]
        .map(|(name, value)| (name.to_owned(), value)),
    );
    definitions
        .extend(listing.clock.iter().map(|(name, at)| (format!("at_{name}"), at.to_string())));
    // A routine that is missing is never run, and takes the number of the next.
    let mut number = listing.constants.len();
    for (name, routine) in &listing.routines {
        definitions.push((format!("do_{name}"), number.to_string()));
        number += usize::from(routine.is_some());
    }
    definitions.into_iter().fold(String::new(), |mut text, (name, value)| {
        let _ = writeln!(text, "#define {} ({value})", name.to_uppercase());
        text
    })
}

/// Gathers the numbers that the host reads, and the tables that kernels do.
struct Pool<'l> {
    listing: &'l Listing,
    numbers: Vec<f64>,
    tables: Vec<f64>,
    offsets: Vec<(Table, usize)>,
}

impl Pool<'_> {
    fn add(&mut self, numbers: &[f64]) -> usize {
        self.numbers.extend(numbers);
        self.numbers.len() - numbers.len()
    }

    fn table(&mut self, table: &Table) -> usize {
        let known =
            self.offsets.iter().find(|(known, _)| known == table).map(|&(_, offset)| offset);
        known.unwrap_or_else(|| {
            self.offsets.push((table.clone(), self.tables.len()));
            self.tables.extend(table.entries());
            self.tables.len() - table.entries().len()
        })
    }

    fn links(&mut self, schedule: &Schedule, targets: &[usize]) -> Vec<String> {
        let mut links = Vec::new();
        for (place, (array, offset)) in
            schedule.arrays.iter().zip(schedule.scratch_offsets()).enumerate()
        {
            links.push(match *array {
                Memory::Input(variable, _) => ("READ_FIELD", place, variable),
                Memory::Output(elem) => {
                    ("NEW_FIELD", place, self.listing.grid.cells().saturating_mul(elem.bytes()))
                }
                Memory::Scratch(_) => ("SCRATCH", place, offset),
                Memory::Table(ref table) => ("TABLE", place, self.table(table)),
            });
        }
        links.extend(
            schedule
                .scalar_inputs
                .iter()
                .map(|&(variable, place)| ("READ_NUMBER", place, variable)),
        );
        links.extend(schedule.outputs.iter().zip(targets).map(
            |(output, &variable)| match *output {
                Argument::Array(place) => ("WRITE_FIELD", place, variable),
                Argument::Scalar(place) => ("WRITE_NUMBER", place, variable),
                Argument::Number(_) => unreachable!("an output has a place"),
            },
        ));
        links.push(("END", 0, 0));
        links.into_iter().map(|(tie, place, to)| format!("{{{tie}, {place}, {to}}}")).collect()
    }

    fn variable(&mut self, position: usize, variable: &Variable) -> String {
        let Variable { input, role, value, is_given, cotangent, gradient } = variable;
        let role = match role {
            Role::Given | Role::Floated => "HIDDEN",
            Role::Parameter | Role::Initial => "INPUT",
            Role::Clock => "CLOCK",
            Role::State => "STATE",
            Role::Record => "RECORD",
            Role::View => "VIEW",
        };
        let cell = match input.ty.elem {
            _ if !input.ty.is_field() => "NUMBER",
            Elem::Bool | Elem::I32 => "INT",
            Elem::F32 => "FLOAT",
            Elem::F64 => "DOUBLE",
        };
        let embedded = value.as_ref().and_then(|value| match value {
            Datum::Scalar(number) => Some(self.add(&[*number])),
            Datum::Field(_) if self.listing.grid.cells() > MOST_EMBEDDED_CELLS => None,
            Datum::Field(array) => Some(self.add(&array.to_f64())),
        });
        let is_left_out = Some(usize::from(value.is_some() && embedded.is_none()));
        let formula = self.listing.constants.iter().position(|it| it.targets.contains(&position));
        let positions = [
            embedded,
            formula.filter(|_| value.is_none()),
            is_left_out,
            *is_given,
            *cotangent,
            *gradient,
        ];
        let positions = positions.map(|it| it.map_or("-1".into(), |at| at.to_string()));
        format!("{{{}, {role}, {cell}, {}}}", quoted(&input.name), positions.join(", "))
    }
}

fn array(declaration: &str, lines: impl IntoIterator<Item = String>) -> String {
    let lines: Vec<_> = lines.into_iter().collect();
    format!("static const {declaration}[] = {{\n  {}\n}};\n", lines.join(",\n  "))
}

fn literals(numbers: &[f64]) -> String {
    Vec::from_iter(numbers.iter().map(|&number| Expr::Number(number, Elem::F64).to_string()))
        .join(", ")
}

/// A string literal. Whatever could be more than text is spelled in octal, which ends by itself.
fn quoted(text: &str) -> String {
    let spell = |byte: u8| match byte.is_ascii_alphanumeric() || b" _.,:-`()".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", text.bytes().map(spell).collect::<String>())
}
