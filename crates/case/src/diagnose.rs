//! Points a simulation's error at the line of the case that most likely caused it.

use bingata_machine::{Grid, Invalid};
use bingata_simulation::Error as Failure;

use crate::Error;
use crate::document::Item;

const UNPHYSICAL: &str =
    "a cell that even a first-order step leaves unphysical is marked NaN: take shorter steps";

const AT_FIRST: &str = "`t` and `dt` start at 0; `if(step > 0, ..., 0)` leaves that state out";

pub fn diagnose(document: &Item, grid: &Grid, failure: Failure) -> Error {
    let suspects: Vec<String> = match &failure {
        Failure::Boundary(Invalid::MirrorTooDeep { axis, .. }) => vec![format!("grid.{axis}")],
        Failure::TooLarge { .. } => vec!["grid".into()],
        Failure::NotFinite { step: 0, field, .. } => {
            vec![format!("initial.{field}"), "initial".into()]
        }
        Failure::NotFinite { field, .. } => {
            vec![
                format!("update.{field}"),
                format!("rate.{field}"),
                "time.dt".into(),
                "time.cfl".into(),
            ]
        }
        Failure::View { field, .. } => vec![format!("define.{field}"), "output.fields".into()],
        Failure::Record { name, .. } => vec![format!("record.{name}")],
        Failure::TimeStep { .. } | Failure::CircularDt { .. } => {
            vec!["time.dt".into(), "time.cfl".into()]
        }
        Failure::Term { .. } => match document.find("objective.integral") {
            Some(_) => vec!["objective".into()],
            None => vec!["objective.each_step".into()],
        },
        Failure::Objective(_) => vec!["objective".into()],
        Failure::Unmet { subject: Some(name), .. } => {
            vec![format!("model.{name}"), format!("initial.{name}"), name.clone()]
        }
        _ => Vec::new(),
    };
    let mut advice = Vec::new();
    if let Failure::NotFinite { cell, .. } | Failure::View { cell, .. } = &failure {
        advice.push(format!("that cell is at {}", centre(grid, cell)));
    }
    match failure {
        Failure::NotFinite { step: 1.., .. } if document.get("model").is_some() => {
            advice.push(UNPHYSICAL.into());
        }
        Failure::Record { step: 0, .. } => advice.push(AT_FIRST.into()),
        _ => {}
    }
    let error = advice.into_iter().fold(Error::from(failure), Error::help);
    match suspects.iter().find_map(|path| document.find(path)) {
        Some(item) => error.at(&item.place),
        None => error,
    }
}

fn centre(grid: &Grid, cell: &[usize]) -> String {
    let coordinates = grid.space().axes().zip(cell).map(|(axis, &index)| {
        let span = grid.span(axis);
        format!("{axis} = {}", (span.from + (index as f64 + 0.5) * span.spacing()) as f32)
    });
    coordinates.collect::<Vec<_>>().join(", ")
}
