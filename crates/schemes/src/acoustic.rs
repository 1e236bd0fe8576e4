//! Sound in a medium of constant density: `∂²p/∂t² = c² (∇²p + s)`, by central differences and
//! leapfrog steps.
//!
//! Waves leave through the perfectly matched layer of Grote and Sim (2010). With a damping rate
//! `ζ` for each axis, which is 0 outside the layer, and `e₁, e₂, e₃` their elementary symmetric sums:
//!
//! ```text
//! p_tt + e₁ p_t + e₂ p + e₃ ψ = c² (∇²p + div φ + s)
//! (φ_x)_t + ζ_x φ_x = (e₁ - 2 ζ_x) ∂p/∂x + ζ_y ζ_z ∂ψ/∂x
//! ψ_t = p
//! ```

use bingata::{
    Axis, Boundary, Field, Fields, Grid, Scalar, Side, axes, index, min_of, require_of, size,
    space, spacing,
};
use bingata_simulation::Setup;

use crate::arithmetic::{no_change, reciprocal_of_each};

/// What would come back from the far side of the layer, head on, if the cells were very small.
const REFLECTION: f64 = 1e-6;

/// A medium, and the scheme that carries sound through it.
#[derive(Clone, Copy, Debug)]
pub struct Acoustic {
    /// `c`.
    pub speed: Field,
    /// The order of the differences, which is even.
    pub order: i32,
    /// The `[lower, upper]` faces along x, y and z. Those of a periodic axis are not read.
    pub faces: [[Face; 2]; 3],
    /// How many cells, inside the box, absorb at each [`Face::Absorbing`].
    pub layer: i32,
}

/// What a face of the box does to a wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Face {
    /// Lets it leave.
    Absorbing,
    /// Reflects it: `∂p/∂n = 0`.
    Rigid,
    /// Reflects it with the opposite sign, as the surface of the sea does: `p = 0`.
    Free,
}

/// The state of the sound. All but the pressure lags by half of the last step.
#[derive(Clone, Debug, Fields)]
pub struct Wave {
    /// `p`.
    pub pressure: Field,
    /// `∂p/∂t`.
    pub rate: Field,
    /// `φ` along each axis, if some face absorbs.
    pub layer: Vec<Field>,
    /// `ψ`, if faces absorb along all three axes.
    pub corner: Vec<Field>,
}

/// The absorbing layers along an axis leave no cells between them.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error(
    "absorbing layers would take {taken} of the {cells} cells along {axis}: use more cells, or a thinner `layer`"
)]
#[allow(missing_docs)]
pub struct Crowded {
    pub axis: Axis,
    pub taken: usize,
    pub cells: usize,
}

impl Acoustic {
    /// The default of [`Self::layer`].
    pub const LAYER: i32 = 20;

    /// A scheme of eighth order, in which every face of the box absorbs.
    pub fn new(speed: Field) -> Acoustic {
        Acoustic { speed, order: 8, faces: [[Face::Absorbing; 2]; 3], layer: Self::LAYER }
    }

    /// Makes this the scheme of a problem that starts at rest from the `initial` pressure, and
    /// returns the state.
    pub fn solve(
        &self,
        p: &Setup,
        cfl: impl Into<Scalar>,
        source: impl FnOnce() -> Field,
        initial: impl FnOnce() -> Field,
    ) -> Wave {
        let pressure = p.initial("pressure", initial);
        let wave = p.state_from("", || self.start(pressure, 0.0.into()));
        p.time_step(|| self.time_step(cfl.into()));
        p.update(&wave, || self.step(&wave, source(), p.last_dt(), p.dt()));
        wave
    }

    /// Requires the speed to be positive, and fails if the layers would fill `grid`.
    pub fn check(&self, grid: &Grid) -> Result<(), Crowded> {
        require_of("speed", self.speed.gt(0.0).all(), "more than 0 in every cell");
        axes().filter(|&axis| !grid.span(axis).periodic).try_for_each(|axis| {
            let layers = self.faces[axis].iter().filter(|&&face| face == Face::Absorbing).count();
            let (taken, cells) = (layers * self.layer as usize, grid.span(axis).cells);
            if taken < cells { Ok(()) } else { Err(Crowded { axis, taken, cells }) }
        })
    }

    /// The state with this pressure and rate of change, before any step.
    pub fn start(&self, pressure: Field, rate: Field) -> Wave {
        let (zero, absorbing) = (Field::from(0.0), axes().filter_map(|a| self.damping(a)).count());
        let layer = axes().filter(|_| absorbing > 0).map(|_| zero).collect();
        Wave { pressure, rate, layer, corner: Vec::from_iter((absorbing == 3).then_some(zero)) }
    }

    /// `cfl` times the least time that sound takes to cross a cell.
    pub fn time_step(&self, cfl: Scalar) -> Scalar {
        cfl * min_of(&axes().map(spacing).collect::<Vec<_>>()) / self.speed.abs().maximum()
    }

    /// The state `dt` later, with `source` as `s`. The step before was `last_dt`, or 0 at the start.
    pub fn step(&self, wave: &Wave, source: Field, last_dt: Scalar, dt: Scalar) -> Wave {
        let p = self.outside(wave.pressure, None);
        let (kick, force) = (0.5 * (last_dt + dt), p.laplacian(self.order));
        let mut next = wave.clone();
        let change = match wave.layer.is_empty() {
            true => kick * self.speed.powi(2) * (force + source),
            false => self.damped_kick(&mut next, force + source, kick, dt),
        };
        next.rate += change;
        next.pressure += dt * next.rate;
        next
    }

    /// Advances `φ` and `ψ` by `kick`, and gives the change of the rate. Each damping term is taken
    /// at the middle of the kick, so that none limits the step.
    fn damped_kick(&self, wave: &mut Wave, mut force: Field, kick: Scalar, dt: Scalar) -> Field {
        let (p, half) = (wave.pressure, 0.5 * kick);
        let zeta = Axis::ALL.map(|a| self.damping(a));
        let others = |a: Axis| Some(zeta[(a as usize + 1) % 3]? * zeta[(a as usize + 2) % 3]?);
        let e1: Field = zeta.into_iter().flatten().sum();
        let e2: Field = Axis::ALL.into_iter().filter_map(others).sum();
        let zeta = zeta.map(|zeta| zeta.unwrap_or(no_change(&p)));
        let psi = wave.corner.map(|psi| psi + half * p);

        let mut brakes: Vec<Field> = axes().map(|a| 1.0 + half * zeta[a]).collect();
        brakes.push(1.0 + half * e1 + 0.25 * kick * dt * e2);
        let eased = reciprocal_of_each(&brakes);

        let slope = |field, axis| self.outside(field, None).derivative(axis, self.order);
        for (a, phi) in axes().zip(&mut wave.layer) {
            let in_corner = psi.iter().zip(others(a)).map(|(&psi, zetas)| zetas * slope(psi, a));
            let drive = in_corner.fold((e1 - 2.0 * zeta[a]) * slope(p, a), |sum, term| sum + term);
            let middle = (*phi + half * drive) * eased[a as usize];
            force += self.outside(middle, Some(a)).derivative(a, self.order);
            *phi = 2.0 * middle - *phi;
        }
        wave.corner = psi.map(|psi| psi + half * p);

        let e3 = zeta[0] * zeta[1] * zeta[2];
        let drag = psi.iter().fold(e1 * wave.rate + e2 * p, |sum, &psi| sum + e3 * psi);
        kick * (self.speed.powi(2) * force - drag) * eased[brakes.len() - 1]
    }

    /// `ζ`, which grows with the square of the depth into the layer, if a face of `axis` absorbs.
    fn damping(&self, axis: Axis) -> Option<Field> {
        let bounded = axes().any(|a| a == axis) && !space().periodic[axis];
        let layer = f64::from(self.layer);
        let depth = |side: Side| {
            let from_face = [index(axis), size(axis) - 1 - index(axis)][side].to_real() + 0.5;
            (layer - from_face).max(0.0).powi(2)
        };
        let absorbs = |&side: &Side| bounded && self.faces[axis][side] == Face::Absorbing;
        let profile = Side::BOTH.into_iter().filter(absorbs).map(depth).reduce(|a, b| a + b)?;
        let crossing = layer * spacing(axis) / self.speed.abs().maximum();
        Some(-1.5 * REFLECTION.ln() / (crossing * layer * layer) * profile)
    }

    /// Extends a field that reflects as the pressure does, or as its slope along an axis does.
    fn outside(&self, field: Field, slope_along: Option<Axis>) -> Field {
        axes().fold(field, |field, axis| {
            let rule = |face| match face {
                Face::Absorbing => Boundary::outside(0.0),
                _ if (face == Face::Rigid) != (slope_along == Some(axis)) => Boundary::Mirror,
                _ => Boundary::Value(no_change(&field)),
            };
            field.extended_along(axis, self.faces[axis].map(rule))
        })
    }
}
