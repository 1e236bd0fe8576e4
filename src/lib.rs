//! A differentiable stencil compiler: write an explicit solver once, as in the textbook, and run it
//! as fused vector kernels, with exact derivatives.
//!
//! ```
//! use bingata::prelude::*;
//!
//! let heat = Problem::new(Grid::new([Span::periodic(16); 2]), |p| {
//!     let nu = p.number("nu", 0.2);
//!     let u = p.state("u", || coordinate(Axis::X).lt(0.5).to_real());
//!     let curvature = |a| u.shift(a, 1) - 2.0 * u + u.shift(a, -1);
//!     p.update(&u, || u + nu * axes().map(curvature).sum::<Field>());
//!     p.stop_after(1000);
//! })?;
//! let mut simulation = Simulation::new(heat)?;
//! simulation.run()?;
//! assert!(simulation.field("u")?.to_f64().iter().all(|u| (u - 0.5).abs() < 1e-9));
//! # Ok::<(), bingata::simulation::Error>(())
//! ```

pub mod command;

pub use bingata_case as case;
pub use bingata_effects as effects;
pub use bingata_export as export;
pub use bingata_formula as formula;
pub use bingata_machine::*;
pub use bingata_results as results;
pub use bingata_runtime as runtime;
pub use bingata_schemes as schemes;
pub use bingata_simulation as simulation;

/// What most solvers need.
pub mod prelude {
    pub use crate::case::Case;
    pub use crate::schemes::Integrator;
    pub use crate::simulation::{Problem, Setup, Simulation, Until, When};
    pub use crate::{
        Array, Axis, Boundary, Field, Fields, Grid, Linear, Mask, Precision, Scalar, Side, Span,
        Vector, axes, cell_volume, coordinate, eval, grad, index, point, size, spacing,
        value_and_grad,
    };
}

/// The Rust in the manual runs as tests.
#[cfg(doctest)]
mod manual {
    macro_rules! pages {
        ($($page:ident)*) => {$(
            #[doc = include_str!(concat!("../docs/", stringify!($page), ".md"))]
            mod $page {}
        )*};
    }
    pages!(cases derivatives effects formulas handlers rust schemes tuning);

    #[doc = include_str!("../README.md")]
    mod readme {}
}
