//! Tests of the back ends and what they stand on.

mod alarm;
mod cache;
mod cpu;
mod functions;
mod ranks;
mod shapes;
mod solvers;
