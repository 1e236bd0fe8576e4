//! Builds kernels with the system's C++ compiler.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use bingata_compiler::launches::Kernel;
use bingata_runtime::{Cache, Error};
use libloading::Library;

/// How the C++ compiler must be started for [`HEADER`].
pub const FLAGS: [&str; 5] =
    ["-std=c++20", "-ffp-contract=off", "-fno-strict-aliasing", "-x", "c++"];

/// The header that stands in for CUDA's `cuda_runtime.h`.
pub const HEADER: &str = include_str!("../include/cuda_runtime.h");

/// A library with a function `launchN` for each kernel.
pub fn build(kernels: &[Kernel]) -> Result<Library, Error> {
    let mut source = HEADER.replace("#pragma once", "");
    for (number, kernel) in kernels.iter().enumerate() {
        let name = &kernel.function.name;
        let _ = write!(
            source,
            "#define {name} kernel{number}\n{}#undef {name}\n\
             extern \"C\" void launch{number}(unsigned first, unsigned blocks, unsigned threads, \
             unsigned bytes, void** arguments) {{\n\
             emulator::launch(kernel{number}, first, blocks, threads, bytes, arguments); }}\n",
            // GCC gives the parts of a coroutine one name if it has C linkage.
            kernel.source().replace("extern \"C\" ", "")
        );
    }
    let compile = |output: &Path| {
        let input = output.with_extension("cc");
        std::fs::write(&input, &source).unwrap();
        let mut command = Command::new("c++");
        command.args(FLAGS).args(["-fPIC", "-shared", "-pipe", "-o"]).args([output, &input]);
        let finished = command.output().map_err(|_| Error::NoCompiler("c++".into()))?;
        match finished.status.success() {
            true => std::fs::remove_file(input).map_err(|why| Error::Build(why.to_string())),
            false => Err(Error::Build(String::from_utf8_lossy(&finished.stderr).into())),
        }
    };
    let entry =
        Cache::open()?.get_or_build(&[FLAGS.concat().as_bytes(), source.as_bytes()], compile)?;
    // SAFETY: the file was built from the source above.
    unsafe { Library::new(entry.path) }.map_err(|why| Error::Build(why.to_string()))
}
