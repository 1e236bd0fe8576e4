//! What the models of conservation laws share.

use bingata_machine::{Field, Fields, Scalar};
use bingata_schemes::reconstruction::{self, VanLeer};
use bingata_schemes::{FiniteVolume, Law, Process, Riemann, Stepping};

use crate::Result;
use crate::document::Formula;
use crate::pose::Scope;

/// The keys of `[model]` that every such model has.
pub const KEYS: [&str; 3] = ["name", "reconstruction", "riemann"];

/// The parts of a scheme that belong to one model.
pub struct Physics<'a, L: Law> {
    pub law: L,
    pub processes: &'a [&'a dyn Process<L>],
    /// The Riemann solvers by name. The last is the default.
    pub solvers: &'a [(&'a str, &'a dyn Riemann<L>)],
}

impl<L: Law> Physics<'_, L> {
    /// [`Model::pose`](super::Model::pose), for a model whose variables are the parts of `initial`.
    pub fn pose(self, scope: &Scope, initial: &L::Primitive) -> Result<Vec<Field>> {
        let (p, document) = (scope.setup, scope.tables.document);
        let (model, time) = (document.require("model")?, document.require("time")?);
        let steppings: Vec<_> = Stepping::named().collect();
        let stepping = time.optional("integrator", |item| item.choice(&steppings))?;
        let riemann = model.optional("riemann", |item| item.choice(self.solvers))?;
        let reconstruction =
            model.optional("reconstruction", |item| item.choice(&reconstruction::NAMED))?;
        let boundary = |w: &L::Primitive, t| w.refilled(scope.at(t, &w.listed()).variables());
        let scheme = FiniteVolume {
            law: self.law,
            processes: self.processes,
            boundary: &boundary,
            reconstruction: reconstruction.unwrap_or(&VanLeer),
            riemann: riemann.unwrap_or(self.solvers[self.solvers.len() - 1].1),
            stepping: stepping.unwrap_or(Stepping::PredictorCorrector),
        };

        scheme.check();
        let u = p.state_from("", || scheme.start(initial));
        scope.step_by_cfl(|cfl| scheme.time_step(&u, p.time(), cfl))?;
        scheme.evolve(p, &u);
        Ok(scheme.law.primitive(&u).listed())
    }
}

/// The ratio of specific heats, of a gas whose starting density and pressure must be positive.
pub fn gas(scope: &Scope, gamma: &Formula, density: Field, pressure: Field) -> Scalar {
    scope.require_at_start(density.gt(0.0), "density", "more than 0");
    scope.require_at_start(pressure.gt(0.0), "pressure", "more than 0");
    scope.constant(gamma)
}
