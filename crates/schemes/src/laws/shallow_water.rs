//! The shallow-water equations over a bed, with wet and dry cells.

use bingata::{Axis, Field, Fields, Mask, Scalar, Vector, require_of, spacing};

use crate::arithmetic::no_change;
use crate::riemann::{hll, rusanov};
use crate::{FiniteVolume, Interfaces, Law, Reconstruction, Riemann, Waves};

/// A thin layer of water.
#[derive(Clone, Copy, Debug)]
pub struct ShallowWater {
    /// `g`.
    pub gravity: Scalar,
    /// The height of the bed, extended beyond the box as the depth is, if it is not flat.
    pub bed: Option<Field>,
    /// A small positive depth. In thinner films the velocity fades to 0.
    pub dry: Scalar,
    /// The depth that the present step began with.
    start: Option<Field>,
}

/// The water as it is measured.
#[derive(Clone, Copy, Debug, Fields)]
pub struct Primitive {
    /// `h`.
    pub depth: Field,
    /// `v`.
    pub velocity: Vector,
}

/// The water as amounts per unit area.
#[derive(Clone, Copy, Debug, Fields)]
pub struct Conserved {
    /// `h`.
    pub depth: Field,
    /// `hv`.
    pub discharge: Vector,
}

/// What is reconstructed over a bed. A lake at rest has a flat surface, and so keeps it.
#[derive(Clone, Copy, Fields)]
struct Column {
    water: Primitive,
    surface: Field,
}

impl ShallowWater {
    /// Each Riemann solver, by its name in a case file.
    pub const SOLVERS: [(&str, &dyn Riemann<ShallowWater>); 2] =
        [("rusanov", &rusanov::<ShallowWater>), ("hll", &hll::<ShallowWater>)];

    /// The default of [`Self::dry`]: a micrometre, if lengths are in metres.
    pub const DRY: f64 = 1e-6;

    /// Water under this gravity, over this bed, with this [`Self::dry`].
    pub fn new(gravity: Scalar, bed: Option<Field>, dry: Scalar) -> ShallowWater {
        ShallowWater { gravity, bed, dry, start: None }
    }

    /// The default scheme for water under this gravity, over this bed.
    pub fn scheme<'a>(gravity: impl Into<Scalar>, bed: Option<Field>) -> FiniteVolume<'a, Self> {
        FiniteVolume::new(Self::new(gravity.into(), bed, Self::DRY.into()))
    }

    /// A limiter keeps a level surface level beside dry land. A wider stencil would tilt it, so
    /// near a shore that gives way to the cell's own values.
    fn faces(
        &self,
        axis: Axis,
        column: Column,
        reconstruction: &dyn Reconstruction,
    ) -> [Column; 2] {
        let (faces, radius) = (reconstruction.states(axis, &column), reconstruction.radius());
        if radius <= 1 {
            return faces;
        }
        let dry = column.water.depth.le(self.dry);
        let near_shore =
            (1..=radius).fold(dry, |near, k| near | dry.shift(axis, -k) | dry.shift(axis, k));
        faces.map(|face| Column::select(near_shore, &column, &face))
    }

    /// A later stage's fluxes drain what a cell held at the start of the step, so it counts as at
    /// most twice that deep. Otherwise a cell that has only just been wetted would go negative.
    fn usable(&self, depth: Field) -> Field {
        let start = self.start.filter(|start| start.value() != depth.value());
        start.map_or(depth, |start| depth.min(2.0 * start))
    }

    /// `g h² / 2`.
    fn pressure(&self, w: &Primitive) -> Field {
        0.5 * self.gravity * w.depth.powi(2)
    }
}

impl Law for ShallowWater {
    type Conserved = Conserved;
    type Primitive = Primitive;
    const UNPHYSICAL: &str = "a negative depth";

    fn check(&self) {
        require_of("gravity", self.gravity.gt(0.0), "more than 0");
        require_of("dry", self.dry.gt(0.0), "more than 0");
    }

    /// The quotient is softened after Kurganov and Petrova (2007), with squares for fourth powers.
    fn primitive(&self, u: &Conserved) -> Primitive {
        let square = u.depth.powi(2);
        let per_depth = 2.0 * u.depth / (square + square.max(self.dry.powi(2)));
        Primitive { depth: self.usable(u.depth), velocity: u.discharge * per_depth }
    }

    fn for_step(&self, w: &Primitive) -> Self {
        ShallowWater { start: Some(w.depth), ..*self }
    }

    fn conserved(&self, w: &Primitive) -> Conserved {
        Conserved { depth: w.depth, discharge: w.velocity * w.depth }
    }

    fn flux(&self, axis: Axis, w: &Primitive) -> Conserved {
        let volume = w.depth * w.velocity[axis];
        let carried = w.velocity * volume;
        Conserved { depth: volume, discharge: carried.with(axis, carried[axis] + self.pressure(w)) }
    }

    fn waves(&self, axis: Axis, w: &Primitive) -> Waves {
        Waves { drift: w.velocity[axis], spread: (self.gravity * w.depth.max(self.dry)).sqrt() }
    }

    fn admissible(&self, u: &Conserved) -> Mask {
        u.depth.ge(0.0)
    }

    /// The hydrostatic reconstruction of Audusse, Bouchut, Bristeau, Klein and Perthame (2004).
    fn interfaces(
        &self,
        axis: Axis,
        w: &Primitive,
        reconstruction: &dyn Reconstruction,
    ) -> Interfaces<ShallowWater> {
        let Some(bed) = self.bed else { return Interfaces::plain(axis, w, reconstruction) };
        let [lower, upper] =
            self.faces(axis, Column { water: *w, surface: w.depth + bed }, reconstruction);

        // Only the water above the higher of the two beds meets at a face.
        let (l, r) = (upper.shift(axis, -1), lower);
        let sill = (l.surface - l.water.depth).max(r.surface - r.water.depth);
        let [left, right] =
            [l, r].map(|k| Primitive { depth: (k.surface - sill).max(0.0), ..k.water });

        // The bed takes up the pressure of that water, and leaves the push of the surface's slope.
        let borne = self.pressure(&left).shift(axis, 1) - self.pressure(&right);
        let weight = 0.5 * self.gravity * (lower.water.depth + upper.water.depth);
        let mut source = no_change(&self.conserved(w));
        source.discharge[axis] =
            (borne - weight * (upper.surface - lower.surface)) * (1.0 / spacing(axis));
        Interfaces { left, right, source: Some(source) }
    }
}
