//! Hands a scheme to a problem, which compiles it and runs the time loop.

use bingata::{Fields, Scalar, require};
use bingata_simulation::Setup;

use super::FiniteVolume;
use crate::Law;

impl<L: Law> FiniteVolume<'_, L> {
    /// Makes this the scheme of a problem that starts from `initial`, and returns the state.
    ///
    /// The simulation knows the primitive and the conserved fields by their members' names.
    pub fn solve(
        &self,
        p: &Setup,
        cfl: impl Into<Scalar>,
        initial: impl FnOnce() -> L::Primitive,
    ) -> L::Conserved {
        let w = p.initial("", initial);
        let u = p.state_from("", || {
            let u = self.start(&w);
            self.check();
            u
        });
        p.view("", || self.law.primitive(&u));
        p.time_step(|| self.time_step(&u, p.time(), cfl.into()));
        self.evolve(p, &u);
        u
    }

    /// Requires the constants of the law and the processes to be in their ranges.
    pub fn check(&self) {
        self.law.check();
        self.processes.iter().for_each(|process| process.check());
    }

    /// The conserved form of a starting state, which must be physical.
    pub fn start(&self, w: &L::Primitive) -> L::Conserved {
        let u = self.law.conserved(w);
        require(!self.failed(&u), format!("the initial state has {}", L::UNPHYSICAL));
        u
    }

    /// Updates the state `u` by [`Self::step`], and by [`Self::careful_step`] when that fails.
    pub fn evolve(&self, p: &Setup, u: &L::Conserved) {
        let next = p.update(u, || self.step(u, p.time(), p.dt()));
        p.redo_if(self.failed(&next), u, || {
            let next = self.careful_step(u, p.time(), p.dt());
            // Past saving, since the step is too long. As NaN, the cell is reported as a blow-up.
            let is_physical = self.law.admissible(&next);
            next.map(|field| is_physical.select(field, f64::NAN))
        });
    }
}
