//! `name = "euler"`: an ideal gas.

use bingata_formula::check_name;
use bingata_machine::{Field, Fields, Scalar, Vector, axes};
use bingata_schemes::euler::{Conduction, Euler, Gravity, Primitive, Viscosity};
use bingata_schemes::{Law, Process};

use super::finite_volume::{self, Physics, gas};
use super::{Model, Variable};
use crate::Result;
use crate::document::{Formula, Item};
use crate::pose::{Moment, Scope};
use crate::tables::Files;

const GAMMA: f64 = 1.4;
const KEYS: [&str; 4] = ["gamma", "tracers", "viscosity", "conductivity"];
const ACCELERATION: [&str; 3] = ["acceleration_x", "acceleration_y", "acceleration_z"];

struct Gas {
    variables: Vec<Variable>,
    gamma: Formula,
    viscosity: Option<Formula>,
    conductivity: Option<Formula>,
    /// Along each axis, if it is given.
    acceleration: Vec<Option<Formula>>,
}

pub fn read<'a>(document: &'a Item, files: &mut Files) -> Result<Box<dyn Model + 'a>> {
    let dims = files.grid.space().dims;
    let (model, acceleration) = (document.require("model")?, &ACCELERATION[..dims]);
    model.with_keys(&[&finite_volume::KEYS[..], &KEYS, acceleration].concat())?;
    let mut variables = vec![Variable::positive("density")];
    variables.extend(Variable::vector("velocity", dims));
    variables.push(Variable::positive("pressure"));
    for tracer in model.optional("tracers", Item::list)?.unwrap_or_default() {
        let name = tracer.text()?;
        check_name(name).map_err(|error| tracer.locate(&error).at(&tracer.place))?;
        if name == "energy" || variables.iter().any(|variable| variable.name == name) {
            return Err(tracer.place.error(format!("the model already has a field `{name}`")));
        }
        variables.push(Variable::plain(name));
    }
    let acceleration = acceleration.iter().map(|key| model.optional(key, Item::formula));
    Ok(Box::new(Gas {
        variables,
        gamma: model.formula_or("gamma", GAMMA)?,
        viscosity: model.optional("viscosity", Item::formula)?,
        conductivity: model.optional("conductivity", Item::formula)?,
        acceleration: acceleration.collect::<Result<_>>()?,
    }))
}

impl Model for Gas {
    fn variables(&self) -> Vec<Variable> {
        self.variables.clone()
    }

    fn derived(&self) -> &[&str] {
        &["energy"]
    }

    fn derive(&self, _energy: &str, moment: &Moment) -> Field {
        Euler { gamma: moment.scope.constant(&self.gamma) }
            .conserved(&primitive(&moment.variables()))
            .energy
    }

    fn pose(&self, scope: &Scope, initial: Vec<Field>) -> Result<Vec<Field>> {
        let initial = primitive(&initial);
        let law = Euler { gamma: gas(scope, &self.gamma, initial.density, initial.pressure) };
        let coefficient = |formula: &Option<_>| formula.as_ref().map(|it| scope.constant(it));
        let viscosity = coefficient(&self.viscosity).map(Viscosity);
        let conduction = coefficient(&self.conductivity).map(Conduction);
        let gravity = Gravity(|w: &Primitive, t: Scalar| {
            let fields = w.listed();
            let moment = scope.at(t, &fields);
            let along =
                |formula: &Option<_>| formula.as_ref().map_or(0.0.into(), |f| moment.field(f));
            Vector::from_fn(|axis| along(&self.acceleration[axis as usize]))
        });
        let processes = [
            self.acceleration
                .iter()
                .any(Option::is_some)
                .then_some(&gravity as &dyn Process<Euler>),
            viscosity.as_ref().map(|process| process as _),
            conduction.as_ref().map(|process| process as _),
        ];
        let processes: Vec<_> = processes.into_iter().flatten().collect();
        Physics { law, processes: &processes, solvers: &Euler::SOLVERS }.pose(scope, &initial)
    }
}

fn primitive(variables: &[Field]) -> Primitive {
    let dims = axes().len();
    Primitive {
        density: variables[0],
        velocity: Vector::from_fn(|axis| variables[1 + axis as usize]),
        pressure: variables[1 + dims],
        tracers: variables[2 + dims..].to_vec(),
    }
}
