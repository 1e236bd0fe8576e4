//! Ideal magnetohydrodynamics, in units where the magnetic pressure is `B² / 2`.
//!
//! A field `ψ` carries errors in `div B` away as damped waves; Dedner et al. (2002). It is scaled,
//! and counted in the energy, as in Derigs et al. (2018), so that cleaning takes no heat from the gas.

mod hlld;
mod vector3;

use bingata::{Axis, Field, Fields, Mask, Scalar, axes, max_of, min_of, require_of, spacing};

pub use hlld::hlld;
pub use vector3::Vector3;

use crate::arithmetic::no_change;
use crate::riemann::{hll, rusanov};
use crate::{FiniteVolume, Interfaces, Law, Reconstruction, Riemann, Waves};

/// The share of `ψ` that is damped while it crosses a cell; `α` of Mignone and Tzeferacos (2010).
const DAMPING: f64 = 0.4;

/// A perfectly conducting ideal gas.
#[derive(Clone, Copy, Debug)]
pub struct Mhd {
    gamma: Scalar,
    /// `c_h`: the greatest speed that does not shorten the step.
    cleaning_speed: Scalar,
}

/// The plasma as it is measured.
#[derive(Clone, Copy, Debug, Fields)]
pub struct Primitive {
    /// `ρ`.
    pub density: Field,
    /// `v`.
    pub velocity: Vector3,
    /// `p`, of the gas alone.
    pub pressure: Field,
    /// `B`.
    pub magnetic: Vector3,
    /// `ψ`, which starts at 0.
    pub cleaning: Field,
}

/// The plasma as amounts per unit volume.
#[derive(Clone, Copy, Debug, Fields)]
pub struct Conserved {
    /// `ρ`.
    pub density: Field,
    /// `ρv`.
    pub momentum: Vector3,
    /// `p / (γ - 1) + (ρv² + B² + ψ²) / 2`.
    pub energy: Field,
    /// `B`.
    pub magnetic: Vector3,
    /// `ψ`.
    pub cleaning: Field,
}

/// All that a flux depends on. Inside a Riemann fan the pressure does not follow from the rest.
#[derive(Clone, Copy, Fields)]
struct Flow {
    density: Field,
    velocity: Vector3,
    magnetic: Vector3,
    /// Without the part in `ψ`, which does not move with the gas.
    energy: Field,
    /// `p + B² / 2`.
    total_pressure: Field,
}

impl Mhd {
    /// Each Riemann solver, by its name in a case file.
    pub const SOLVERS: [(&str, &dyn Riemann<Mhd>); 3] =
        [("rusanov", &rusanov::<Mhd>), ("hll", &hll::<Mhd>), ("hlld", &hlld)];

    /// The default scheme for a plasma with this ratio of specific heats, which uses [`hlld`].
    pub fn scheme<'a>(gamma: impl Into<Scalar>) -> FiniteVolume<'a, Mhd> {
        let plasma = Mhd { gamma: gamma.into(), cleaning_speed: 0.0.into() };
        FiniteVolume { riemann: &hlld, ..FiniteVolume::new(plasma) }
    }

    fn flow(&self, w: &Primitive) -> Flow {
        let Primitive { density, velocity, pressure, magnetic, .. } = *w;
        let (kinetic, tension) = (density * velocity.dot(velocity), magnetic.dot(magnetic));
        let energy = 1.0 / (self.gamma - 1.0) * pressure + 0.5 * (kinetic + tension);
        Flow { density, velocity, magnetic, energy, total_pressure: pressure + 0.5 * tension }
    }

    fn transport(&self, axis: Axis, flow: &Flow, psi: Field) -> Conserved {
        let Flow { density, velocity: v, magnetic: b, energy, total_pressure } = *flow;
        let (mass, sweep) = (density * v[axis], self.cleaning_speed * psi);
        let momentum = v * mass - b * b[axis];
        Conserved {
            density: mass,
            momentum: momentum.with(axis, momentum[axis] + total_pressure),
            energy: (energy + total_pressure) * v[axis] + b[axis] * (sweep - v.dot(b)),
            magnetic: (b * v[axis] - v * b[axis]).with(axis, sweep),
            cleaning: self.cleaning_speed * b[axis],
        }
    }
}

impl Law for Mhd {
    type Conserved = Conserved;
    type Primitive = Primitive;
    const UNPHYSICAL: &str = "a density or pressure that is not positive";

    fn check(&self) {
        require_of("gamma", self.gamma.gt(1.0), "more than 1");
    }

    fn primitive(&self, u: &Conserved) -> Primitive {
        let Conserved { density, momentum, energy, magnetic, cleaning } = *u;
        let velocity = momentum * (1.0 / density);
        let ordered = momentum.dot(velocity) + magnetic.dot(magnetic) + cleaning.powi(2);
        let pressure = (self.gamma - 1.0) * (energy - 0.5 * ordered);
        Primitive { density, velocity, pressure, magnetic, cleaning }
    }

    fn conserved(&self, w: &Primitive) -> Conserved {
        let Primitive { density, velocity, magnetic, cleaning, .. } = *w;
        let energy = self.flow(w).energy + 0.5 * cleaning.powi(2);
        Conserved { density, momentum: velocity * density, energy, magnetic, cleaning }
    }

    fn flux(&self, axis: Axis, w: &Primitive) -> Conserved {
        self.transport(axis, &self.flow(w), w.cleaning)
    }

    /// The fast magnetosonic waves.
    fn waves(&self, axis: Axis, w: &Primitive) -> Waves {
        let gas = self.gamma * w.pressure;
        let across: Field =
            Axis::ALL.iter().filter(|&&a| a != axis).map(|&a| w.magnetic[a].powi(2)).sum();
        let field = across + w.magnetic[axis].powi(2);
        let split = ((gas - field).powi(2) + 4.0 * gas * across).sqrt();
        let fast = (0.5 * (gas + field + split) * (1.0 / w.density)).sqrt();
        Waves { drift: w.velocity[axis], spread: fast }
    }

    fn admissible(&self, u: &Conserved) -> Mask {
        u.density.gt(0.0) & self.primitive(u).pressure.gt(0.0)
    }

    /// The normal field and `ψ` form a linear system of their own. Its exact solution on the face
    /// replaces both sides', so that the Riemann solver sees one normal field.
    fn interfaces(
        &self,
        axis: Axis,
        w: &Primitive,
        reconstruction: &dyn Reconstruction,
    ) -> Interfaces<Mhd> {
        let Interfaces { left: l, right: r, .. } =
            Interfaces::<Mhd>::plain(axis, w, reconstruction);
        let (rightward, leftward) = (l.magnetic[axis] + l.cleaning, r.magnetic[axis] - r.cleaning);
        let (normal, cleaning) = (0.5 * (rightward + leftward), 0.5 * (rightward - leftward));
        let [left, right] =
            [l, r].map(|w| Primitive { magnetic: w.magnetic.with(axis, normal), cleaning, ..w });
        Interfaces { left, right, source: None }
    }

    fn for_step(&self, w: &Primitive) -> Mhd {
        let crossing = |axis| self.waves(axis, w).fastest().maximum() / spacing(axis);
        let crossings: Vec<_> = axes().map(crossing).collect();
        Mhd { cleaning_speed: max_of(&crossings) * least_spacing(), ..*self }
    }

    fn source(&self, w: &Primitive) -> Option<Conserved> {
        let cleaning = -DAMPING * self.cleaning_speed / least_spacing() * w.cleaning;
        Some(Conserved { cleaning, ..no_change(&self.conserved(w)) })
    }
}

fn least_spacing() -> Scalar {
    min_of(&axes().map(spacing).collect::<Vec<_>>())
}
