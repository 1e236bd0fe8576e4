//! The Euler equations of an ideal gas; Toro (2009), *Riemann Solvers and Numerical Methods for
//! Fluid Dynamics*, chapter 3.

mod hllc;
mod processes;

use bingata::{Axis, Field, Fields, Mask, Scalar, Vector, require_of};

pub use hllc::Hllc;
pub use processes::{Conduction, Gravity, Viscosity};

use crate::riemann::{hll, rusanov};
use crate::{FiniteVolume, Law, Riemann, Waves};

/// An ideal gas.
#[derive(Clone, Copy, Debug)]
pub struct Euler {
    /// The ratio of specific heats.
    pub gamma: Scalar,
}

/// The gas as it is measured.
#[derive(Clone, Debug, Fields)]
pub struct Primitive {
    /// `ρ`.
    pub density: Field,
    /// `v`.
    pub velocity: Vector,
    /// `p`.
    pub pressure: Field,
    /// Amounts per unit mass that the flow carries.
    pub tracers: Vec<Field>,
}

/// The gas as amounts per unit volume.
#[derive(Clone, Debug, Fields)]
pub struct Conserved {
    /// `ρ`.
    pub density: Field,
    /// `ρv`.
    pub momentum: Vector,
    /// `E = p / (γ - 1) + ρv² / 2`.
    pub energy: Field,
    /// `ρ` times each tracer.
    pub tracers: Vec<Field>,
}

impl Euler {
    /// Each Riemann solver, by its name in a case file.
    pub const SOLVERS: [(&str, &dyn Riemann<Euler>); 3] =
        [("rusanov", &rusanov::<Euler>), ("hll", &hll::<Euler>), ("hllc", &Hllc)];

    /// The default scheme for a gas with this ratio of specific heats, which uses [`Hllc`].
    pub fn scheme<'a>(gamma: impl Into<Scalar>) -> FiniteVolume<'a, Euler> {
        FiniteVolume { riemann: &Hllc, ..FiniteVolume::new(Euler { gamma: gamma.into() }) }
    }

    /// `E + p`.
    fn enthalpy(&self, w: &Primitive) -> Field {
        self.gamma / (self.gamma - 1.0) * w.pressure + 0.5 * w.density * w.velocity.dot(w.velocity)
    }

    /// What crosses a face when the gas moves through it at `speed`, and pushes with `force`.
    fn transport(&self, axis: Axis, w: &Primitive, speed: Field, force: Field) -> Conserved {
        let mass = w.density * speed;
        let momentum = w.velocity * mass;
        Conserved {
            density: mass,
            momentum: momentum.with(axis, momentum[axis] + force),
            energy: self.enthalpy(w) * speed,
            tracers: w.tracers.map(|tracer| tracer * mass),
        }
    }
}

impl Law for Euler {
    type Conserved = Conserved;
    type Primitive = Primitive;
    const UNPHYSICAL: &str = "a density or pressure that is not positive";

    fn check(&self) {
        require_of("gamma", self.gamma.gt(1.0), "more than 1");
    }

    fn primitive(&self, u: &Conserved) -> Primitive {
        let volume = 1.0 / u.density;
        let velocity = u.momentum * volume;
        Primitive {
            density: u.density,
            velocity,
            pressure: (self.gamma - 1.0) * (u.energy - 0.5 * u.momentum.dot(velocity)),
            tracers: u.tracers.map(|amount| amount * volume),
        }
    }

    fn conserved(&self, w: &Primitive) -> Conserved {
        let momentum = w.velocity * w.density;
        Conserved {
            density: w.density,
            momentum,
            energy: 1.0 / (self.gamma - 1.0) * w.pressure + 0.5 * momentum.dot(w.velocity),
            tracers: w.tracers.map(|tracer| tracer * w.density),
        }
    }

    fn flux(&self, axis: Axis, w: &Primitive) -> Conserved {
        self.transport(axis, w, w.velocity[axis], w.pressure)
    }

    fn waves(&self, axis: Axis, w: &Primitive) -> Waves {
        let sound = (self.gamma * w.pressure * (1.0 / w.density)).sqrt();
        Waves { drift: w.velocity[axis], spread: sound }
    }

    fn admissible(&self, u: &Conserved) -> Mask {
        // The very pressure that the next step sees: any other form could round to another sign.
        u.density.gt(0.0) & self.primitive(u).pressure.gt(0.0)
    }
}
