//! `name = "shallow-water"`: a thin layer of water over a bed.

use bingata_machine::{Boundary, Field, Fields, Vector, axes};
use bingata_schemes::shallow_water::{Primitive, ShallowWater};

use super::finite_volume::{self, Physics};
use super::{Model, Variable};
use crate::Result;
use crate::document::{Formula, Item};
use crate::pose::{Moment, Scope};
use crate::tables::{Files, Rule};

const GRAVITY: f64 = 9.81;

struct Water {
    dims: usize,
    gravity: Formula,
    dry: Formula,
    bed: Option<Formula>,
}

pub fn read<'a>(document: &'a Item, files: &mut Files) -> Result<Box<dyn Model + 'a>> {
    let model = document.require("model")?;
    model.with_keys(&[&finite_volume::KEYS[..], &["gravity", "bed", "dry"]].concat())?;
    if let Some(z) = document.find("grid.z") {
        return Err(z.key.error("shallow water has one or two axes, since its depth is a field"));
    }
    Ok(Box::new(Water {
        dims: files.grid.space().dims,
        gravity: model.formula_or("gravity", GRAVITY)?,
        dry: model.formula_or("dry", ShallowWater::DRY)?,
        bed: model.optional("bed", Item::formula)?,
    }))
}

impl Model for Water {
    fn variables(&self) -> Vec<Variable> {
        let velocity = Variable::vector("velocity", self.dims).map(Variable::optional);
        [Variable::positive("depth")].into_iter().chain(velocity).collect()
    }

    fn derived(&self) -> &[&str] {
        &["surface"]
    }

    fn derive(&self, _surface: &str, moment: &Moment) -> Field {
        let depth = moment.variables()[0];
        self.bed(moment.scope).map_or(depth, |bed| depth + bed)
    }

    fn pose(&self, scope: &Scope, initial: Vec<Field>) -> Result<Vec<Field>> {
        let [gravity, dry] = [&self.gravity, &self.dry].map(|formula| scope.constant(formula));
        let (depth, velocity) = (initial[0], Vector::from_fn(|axis| initial[1 + axis as usize]));
        scope.require_at_start(depth.ge(0.0), "depth", "0 or more");
        let law = ShallowWater::new(gravity, self.bed(scope), dry);
        Physics { law, processes: &[], solvers: &ShallowWater::SOLVERS }
            .pose(scope, &Primitive { depth, velocity })
    }
}

impl Water {
    /// The bed, which is reflected where the depth is, so that a level surface stays level outside.
    fn bed(&self, scope: &Scope) -> Option<Field> {
        let rule = |rule: &Rule| match rule {
            Rule::Mirror | Rule::Wall => Boundary::Mirror,
            _ => Boundary::Outflow,
        };
        let (bed, ends) = (scope.medium(self.bed.as_ref()?), &scope.tables.fields["depth"].ends);
        Some(axes().zip(ends).fold(bed, |bed, (axis, ends)| {
            bed.extended_along(axis, ends.rules.each_ref().map(rule))
        }))
    }
}
