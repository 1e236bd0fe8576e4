//! `name = "acoustic"`: sound, with sources, receivers and a misfit against recorded traces.

use bingata_formula::{Series, limits};
use bingata_machine::{Field, Scalar, axes, point};
use bingata_schemes::acoustic::{Acoustic, Face};
use bingata_simulation::When;

use super::points::{self, Point};
use super::{Model, Variable};
use crate::Result;
use crate::document::{Formula, Item};
use crate::pose::{Moment, Scope};
use crate::tables::{Files, Rule};

const KEYS: [&str; 9] =
    ["name", "speed", "order", "layer", "source", "sources", "wavelet", "receivers", "traces"];

struct Sound {
    speed: Formula,
    order: Option<i32>,
    layer: Option<i32>,
    source: Option<Formula>,
    /// Points, and the wavelet that each of them sends.
    sources: Option<(Vec<Point>, Formula)>,
    receivers: Vec<Point>,
    /// A column for each receiver.
    traces: Option<Series>,
}

pub fn read<'a>(document: &'a Item, files: &mut Files) -> Result<Box<dyn Model + 'a>> {
    let model = document.require("model")?.with_keys(&KEYS)?;
    if let Some(integrator) = document.find("time.integrator") {
        return Err(integrator.key.error("the acoustic model takes leapfrog steps, and no other"));
    }
    let order = |order: &Item| match order.whole(2..=limits::ORDER as u64)? {
        even if even % 2 == 0 => Ok(even as i32),
        _ => Err(order.is_not("even")),
    };
    let sources = match model.get("sources").or(model.get("wavelet")) {
        Some(_) => Some((
            points::read(model.require("sources")?, files)?,
            model.require("wavelet")?.formula()?,
        )),
        None => None,
    };
    let receivers = match model.get("receivers").or(model.get("traces")) {
        Some(_) => points::read(model.require("receivers")?, files)?,
        None => Vec::new(),
    };
    Ok(Box::new(Sound {
        speed: model.require("speed")?.formula()?,
        order: model.optional("order", order)?,
        layer: model.optional("layer", |layer| Ok(layer.whole(1..=1 << 20)? as i32))?,
        source: model.optional("source", Item::formula)?,
        traces: model.optional("traces", |item| read_traces(item, receivers.len(), files))?,
        sources,
        receivers,
    }))
}

/// A run's own `history.csv` will do, since columns that are named for receivers are picked out.
fn read_traces(item: &Item, receivers: usize, files: &mut Files) -> Result<Series> {
    let mut table = files.table(item)?;
    if table.names.contains(&receiver(0)) {
        let named = (0..).map_while(|r| table.names.iter().position(|name| *name == receiver(r)));
        table.columns = named.map(|at| std::mem::take(&mut table.columns[at])).collect();
    }
    match table.columns.len() {
        traces if traces == receivers => {
            Series::new(&table.times, &table.columns).map_err(|error| item.locate(&error))
        }
        traces => {
            Err(item.place.error(format!("there are {traces} traces for {receivers} receivers")))
        }
    }
}

fn receiver(number: usize) -> String {
    format!("receiver_{number}")
}

impl Model for Sound {
    fn variables(&self) -> Vec<Variable> {
        vec![Variable::plain("pressure").optional()]
    }

    fn pose(&self, scope: &Scope, initial: Vec<Field>) -> Result<Vec<Field>> {
        let (p, medium) = (scope.setup, self.medium(scope)?);
        let wave = p.state_from("", || medium.start(initial[0], 0.0.into()));
        let variables = vec![wave.pressure];
        scope.step_by_cfl(|cfl| medium.time_step(cfl))?;
        p.update(&wave, || {
            medium.step(&wave, self.source(&scope.at(p.time(), &variables)), p.last_dt(), p.dt())
        });

        let heard: Vec<_> =
            self.receivers.iter().map(|r| wave.pressure.at(&r.position())).collect();
        heard.iter().enumerate().for_each(|(r, &heard)| p.record(&receiver(r), || heard));
        if let Some(traces) = &self.traces {
            p.objective(When::Integral, || {
                let recorded = traces.at(p.time(), "traces");
                0.5 * heard.iter().zip(recorded).map(|(&a, b)| (a - b).powi(2)).sum::<Scalar>()
            });
        }
        Ok(variables)
    }
}

impl Sound {
    fn medium(&self, scope: &Scope) -> Result<Acoustic> {
        let mut medium = Acoustic::new(scope.medium(&self.speed));
        medium.order = self.order.unwrap_or(medium.order);
        medium.layer = self.layer.unwrap_or(medium.layer);
        let all_ends = &scope.tables.fields["pressure"].ends;
        for (axis, ends) in axes().zip(all_ends) {
            let [lower, upper] = ends.rules.each_ref().map(face);
            let error = || ends.place.error("sound has no such boundary").help(FACES);
            medium.faces[axis] = [lower.ok_or_else(error)?, upper.ok_or_else(error)?];
        }
        medium
            .check(&scope.tables.grid)
            .map_err(|it| all_ends[it.axis as usize].place.error(it.to_string()))?;
        Ok(medium)
    }

    fn source(&self, now: &Moment) -> Field {
        let shots = self.sources.iter().map(|(points, wavelet)| {
            now.scalar(wavelet) * points.iter().map(|at| point(&at.position())).sum::<Field>()
        });
        let terms = self.source.iter().map(|source| now.field(source)).chain(shots);
        // Adding -0 costs nothing.
        terms.reduce(|a, b| a + b).unwrap_or((-0.0).into())
    }
}

const FACES: &str = "\"outflow\" absorbs, \"wall\" is rigid, and `{ value = 0 }` is a free surface";

fn face(rule: &Rule) -> Option<Face> {
    match rule {
        Rule::Outflow => Some(Face::Absorbing),
        Rule::Periodic | Rule::Mirror | Rule::Wall => Some(Face::Rigid),
        Rule::Value(value) if value.expr.to_string().parse() == Ok(0.0) => Some(Face::Free),
        _ => None,
    }
}
