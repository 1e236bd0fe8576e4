//! What a scheme needs to know of the physics.

use bingata::{Axis, Field, Fields, Linear, Mask, Scalar};

use crate::Reconstruction;

/// A system of conservation laws, `∂U/∂t + div F(U) = 0`.
pub trait Law: Clone {
    /// `U`: the densities that are conserved.
    type Conserved: Linear;
    /// `W`: the variables that are reconstructed, and that boundary rules act on.
    type Primitive: Fields;

    /// For messages: what a state has that is not [admissible](Self::admissible).
    const UNPHYSICAL: &str = "values that are not physical";

    /// [Requires](bingata::require_of) its constants to be in their ranges.
    fn check(&self) {}

    /// `W(U)`.
    fn primitive(&self, u: &Self::Conserved) -> Self::Primitive;

    /// `U(W)`.
    fn conserved(&self, w: &Self::Primitive) -> Self::Conserved;

    /// The component of `F` along `axis`.
    fn flux(&self, axis: Axis, w: &Self::Primitive) -> Self::Conserved;

    /// The range of the signal speeds along `axis`.
    fn waves(&self, axis: Axis, w: &Self::Primitive) -> Waves;

    /// Where `u` is physical. These states must form a convex set, and hold no NaN.
    fn admissible(&self, _u: &Self::Conserved) -> Mask {
        true.into()
    }

    /// The states that meet at each cell's lower face along `axis`.
    fn interfaces(
        &self,
        axis: Axis,
        w: &Self::Primitive,
        reconstruction: &dyn Reconstruction,
    ) -> Interfaces<Self> {
        Interfaces::plain(axis, w, reconstruction)
    }

    /// The law for a step that starts from `w`, if some constant of it follows the flow.
    fn for_step(&self, _w: &Self::Primitive) -> Self {
        self.clone()
    }

    /// What the law itself adds to `∂U/∂t`.
    fn source(&self, _w: &Self::Primitive) -> Option<Self::Conserved> {
        None
    }
}

/// Signals travel at speeds from `drift - spread` to `drift + spread`.
#[derive(Clone, Copy, Debug)]
pub struct Waves {
    /// The middle of the range, such as the velocity of a gas.
    pub drift: Field,
    /// Half its width, such as the speed of sound.
    pub spread: Field,
}

impl Waves {
    /// The least signed speed.
    pub fn leftmost(self) -> Field {
        self.drift - self.spread
    }

    /// The greatest signed speed.
    pub fn rightmost(self) -> Field {
        self.drift + self.spread
    }

    /// The greatest speed in either direction.
    pub fn fastest(self) -> Field {
        self.drift.abs() + self.spread
    }
}

/// The Riemann problem at each cell's lower face.
pub struct Interfaces<L: Law> {
    /// The state just below the face.
    pub left: L::Primitive,
    /// The state just above it.
    pub right: L::Primitive,
    /// A term of `∂U/∂t` that must be built from the same states, to balance their fluxes.
    pub source: Option<L::Conserved>,
}

impl<L: Law> Interfaces<L> {
    /// The reconstructed states, as they are.
    pub fn plain(axis: Axis, w: &L::Primitive, reconstruction: &dyn Reconstruction) -> Self {
        let [lower, upper] = reconstruction.states(axis, w);
        Interfaces { left: upper.shift(axis, -1), right: lower, source: None }
    }
}

/// Physics that is added to a law, such as gravity or viscosity.
pub trait Process<L: Law> {
    /// [Requires](bingata::require_of) its constants to be in their ranges.
    fn check(&self) {}

    /// Its flux through each cell's lower face along `axis`.
    fn flux(&self, _law: &L, _axis: Axis, _w: &L::Primitive) -> Option<L::Conserved> {
        None
    }

    /// What it adds to `∂U/∂t` at time `t`.
    fn source(&self, _law: &L, _w: &L::Primitive, _t: Scalar) -> Option<L::Conserved> {
        None
    }

    /// One over the time scale that a step must resolve, given that `rate` without this process.
    fn quicken(&self, _law: &L, _w: &L::Primitive, _t: Scalar, rate: Scalar) -> Scalar {
        rate
    }
}
