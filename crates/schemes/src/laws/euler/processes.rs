//! Gravity, and the terms that make the Euler equations the Navier-Stokes equations; Landau and
//! Lifshitz (1987), *Fluid Mechanics*.

use bingata::{Axis, Field, Fields, Scalar, Vector, axes, require_of, spacing};

use super::{Conserved, Euler, Primitive};
use crate::arithmetic::no_change;
use crate::{Law, Process};

/// A force per unit mass, as a function of the gas and the time.
pub struct Gravity<F>(pub F);

impl<F: Fn(&Primitive, Scalar) -> Vector> Process<Euler> for Gravity<F> {
    fn source(&self, gas: &Euler, w: &Primitive, t: Scalar) -> Option<Conserved> {
        let force = self.0(w, t) * w.density;
        Some(Conserved {
            momentum: force,
            energy: force.dot(w.velocity),
            ..no_change(&gas.conserved(w))
        })
    }

    /// Gas so cold that it falls across a cell sooner than sound crosses one sets its own step.
    fn quicken(&self, _: &Euler, w: &Primitive, t: Scalar, rate: Scalar) -> Scalar {
        let g = self.0(w, t);
        axes().fold(rate, |rate, a| rate.max((g[a].abs().maximum() / spacing(a)).sqrt()))
    }
}

/// A constant dynamic viscosity `μ`, with the stress `τ = μ (∇v + ∇vᵀ - ⅔ div v)`.
pub struct Viscosity(pub Scalar);

impl Process<Euler> for Viscosity {
    fn check(&self) {
        require_of("viscosity", self.0.ge(0.0), "0 or more");
    }

    fn flux(&self, gas: &Euler, axis: Axis, w: &Primitive) -> Option<Conserved> {
        let d = |component: Axis, along| slope_on_face(w.velocity[component], axis, along);
        let expansion: Field = axes().map(|a| d(a, a)).sum();
        let strain = Vector::from_fn(|a| d(a, axis) + d(axis, a));
        let momentum = strain.with(axis, strain[axis] - 2.0 / 3.0 * expansion) * -self.0;
        let energy = momentum.dot(w.velocity.map(|v| mean_on_face(v, axis)));
        Some(Conserved { momentum, energy, ..no_change(&gas.conserved(w)) })
    }

    fn quicken(&self, _: &Euler, w: &Primitive, _: Scalar, rate: Scalar) -> Scalar {
        rate + diffusion_rate(4.0 / 3.0 * self.0, w)
    }
}

/// A constant thermal conductivity `κ`, with the heat flux `-κ ∇T` and `T = p / ρ`.
pub struct Conduction(pub Scalar);

impl Process<Euler> for Conduction {
    fn check(&self) {
        require_of("conductivity", self.0.ge(0.0), "0 or more");
    }

    fn flux(&self, gas: &Euler, axis: Axis, w: &Primitive) -> Option<Conserved> {
        let temperature = w.pressure * (1.0 / w.density);
        Some(Conserved {
            energy: -self.0 * slope_on_face(temperature, axis, axis),
            ..no_change(&gas.conserved(w))
        })
    }

    fn quicken(&self, gas: &Euler, w: &Primitive, _: Scalar, rate: Scalar) -> Scalar {
        rate + diffusion_rate((gas.gamma - 1.0) * self.0, w)
    }
}

/// The rate at which the diffusivity `coefficient / ρ` evens out neighbouring cells.
fn diffusion_rate(coefficient: Scalar, w: &Primitive) -> Scalar {
    coefficient / w.density.minimum() * axes().map(|a| spacing(a).powi(-2)).sum::<Scalar>()
}

fn mean_on_face(q: Field, normal: Axis) -> Field {
    0.5 * (q.shift(normal, -1) + q)
}

/// The derivative along `along`, on each cell's lower face across `normal`.
fn slope_on_face(q: Field, normal: Axis, along: Axis) -> Field {
    if along == normal {
        return (q - q.shift(along, -1)) * (1.0 / spacing(along));
    }
    mean_on_face(q.shift(along, 1) - q.shift(along, -1), normal) * (0.5 / spacing(along))
}
