//! The system's C compiler: sources in, loaded libraries out, by way of the cache.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread;

use libloading::os::unix::{self as dl, RTLD_LOCAL, RTLD_NOW};

use crate::parallel::side_by_side;
use crate::{Cache, Error};

/// How every kernel is built. `$CC` may have turned fast math on, and Intel's compiler does so by
/// itself. Turning it off resets the next two. Contraction is off since the graph decides fusing.
const FLAGS: &[&str] =
    &["-O2", "-fno-fast-math", "-ffp-contract=off", "-fno-math-errno", "-fPIC", "-shared", "-pipe"];

/// How gcc and clang are asked for this processor's instructions, where both can be.
const NATIVE: &[&str] = cfg_select! {
    // Tuned for AMD's cores, gcc spills pointers into vector registers, which kernels need.
    target_arch = "x86_64" => &["-march=native", "-mtune=generic"],
    any(target_arch = "aarch64", target_arch = "powerpc64") => &["-mcpu=native"],
    _ => &[],
};

/// What every kernel is linked with.
const LIBRARIES: &[&str] = if Toolchain::HAS_VECTOR_MATH { &["-lmvec", "-lm"] } else { &["-lm"] };

/// Only gcc promises that arithmetic raises its exception flags. clang turns `1 / (m ? 0 : u)` into
/// `m ? inf : 1 / u`, which raises none.
const KEEPS_FLAGS: &str = "const _Bool keeps_flags =
#if __GCC_IEC_559 > 0 && !defined __clang__ && !defined __NO_TRAPPING_MATH__
    1;
#else
    0;
#endif
";

/// A C compiler, and the cache of what it has built.
#[derive(Clone, Debug)]
pub struct Toolchain {
    program: PathBuf,
    arguments: Vec<String>,
    /// All that changes the machine code, but for the source.
    pub(crate) identity: String,
    pub(crate) cache: Cache,
}

impl Toolchain {
    /// Whether kernels may call glibc's libmvec.
    pub(crate) const HAS_VECTOR_MATH: bool = cfg!(all(target_arch = "x86_64", target_env = "gnu"));

    /// `$CC`, else the first of cc, gcc and clang, with the user's cache. Starts no process.
    pub fn find() -> Result<Toolchain, Error> {
        let named = std::env::var("CC").ok().filter(|command| !command.trim().is_empty());
        let usual = || ["cc", "gcc", "clang"].into_iter().find(|name| locate(name).is_some());
        Toolchain::new(named.as_deref().or_else(usual).unwrap_or("cc"), Cache::open()?)
    }

    /// The compiler that `command` starts: a program, and perhaps arguments, as in `ccache gcc`.
    pub fn new(command: &str, cache: Cache) -> Result<Toolchain, Error> {
        let words: Vec<&str> = match locate(command) {
            Some(_) => vec![command],
            None => command.split_whitespace().collect(),
        };
        let program = words.first().and_then(|name| locate(name));
        let program = program.ok_or_else(|| Error::NoCompiler(command.to_owned()))?;
        let versions: Vec<_> = words.iter().filter_map(|word| version(&locate(word)?)).collect();
        let identity =
            format!("{words:?} {versions:?} {:?} {:?}", [FLAGS, NATIVE, LIBRARIES], processor());
        let arguments = words[1..].iter().map(|&word| word.to_owned()).collect();
        Ok(Toolchain { program, arguments, identity, cache })
    }

    /// A library for each source. Those not in the cache are built side by side, one a core.
    pub fn build(&self, sources: &[String]) -> Result<Vec<Library>, Error> {
        side_by_side(sources, |source| self.library(source)).into_iter().collect()
    }

    /// Whether its code raises a floating-point exception flag wherever the source would.
    pub(crate) fn keeps_flags(&self) -> bool {
        // SAFETY: the source defines a boolean of that name.
        let read = |library: Library| unsafe { *library.symbol("keeps_flags").cast::<bool>() };
        self.library(KEEPS_FLAGS).is_ok_and(read)
    }

    fn library(&self, source: &str) -> Result<Library, Error> {
        let key = [self.identity.as_bytes(), source.as_bytes()];
        let entry = || self.cache.get_or_build(&key, |output| self.compile(source, output));
        // An entry may have just been trimmed, or come from a machine with another C library.
        Library::load(&entry()?.path).or_else(|_| {
            self.cache.forget(&key);
            Library::load(&entry()?.path)
        })
    }

    fn compile(&self, source: &str, output: &Path) -> Result<(), Error> {
        let failed = |why: String| Error::Build(format!("`{}` {why}", self.program.display()));
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).args(FLAGS).args(NATIVE);
        command.args(["-x", "c", "-", "-o"]).arg(output);
        command.args(LIBRARIES).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
        let mut child = command.spawn().map_err(|why| failed(format!("did not start: {why}")))?;
        let mut input = child.stdin.take().expect("it was piped");
        let finished = thread::scope(|scope| {
            // From another thread, or a compiler with much to say would block both sides.
            scope.spawn(move || input.write_all(source.as_bytes()));
            child.wait_with_output().map_err(|why| failed(format!("was lost: {why}")))
        })?;
        if finished.status.success() {
            return Ok(());
        }
        let complaints = String::from_utf8_lossy(&finished.stderr);
        let first: Vec<_> = complaints.lines().take(20).collect();
        Err(failed(format!("ended with {}\n{}", finished.status, first.join("\n"))))
    }
}

/// Loaded machine code, which stays until this is dropped.
#[derive(Debug)]
pub struct Library(dl::Library);

impl Library {
    fn load(path: &Path) -> Result<Library, Error> {
        // SAFETY: the file is whole, private and built from our own source, which has no initialisers.
        let loaded = unsafe { dl::Library::open(Some(path), RTLD_NOW | RTLD_LOCAL) };
        loaded.map(Library).map_err(|error| {
            let cause = std::error::Error::source(&error).unwrap_or(&error);
            Error::Build(format!("they do not load: {cause}"))
        })
    }

    /// The address of a function.
    ///
    /// # Panics
    /// If the source defines no such name.
    pub fn symbol(&self, name: &str) -> *const () {
        // SAFETY: a symbol is an address, and nothing is read through it here.
        let found = unsafe { self.0.get::<*const ()>(name) };
        *found.unwrap_or_else(|_| panic!("the source defines no `{name}`"))
    }
}

/// The program that a shell would start for `name`.
fn locate(name: &str) -> Option<PathBuf> {
    let runs = |path: &PathBuf| path.metadata().is_ok_and(|m| m.is_file() && m.mode() & 0o111 != 0);
    if name.contains('/') {
        return Some(PathBuf::from(name)).filter(runs);
    }
    std::env::split_paths(&std::env::var_os("PATH")?).map(|folder| folder.join(name)).find(runs)
}

/// Tells versions of a program apart without the cost of running it.
fn version(program: &Path) -> Option<(PathBuf, u64, i64, i64)> {
    let file = fs::canonicalize(program).ok()?;
    let about = file.metadata().ok()?;
    Some((file, about.len(), about.mtime(), about.mtime_nsec()))
}

/// What `native` means here. The nodes of a cluster differ, yet share one home.
fn processor() -> Vec<String> {
    const KEYS: [&str; 7] =
        ["vendor_id", "cpu family", "model", "flags", "Features", "CPU implementer", "CPU part"];
    let info = File::open("/proc/cpuinfo").into_iter();
    let lines = info.flat_map(|file| BufReader::new(file).lines().map_while(Result::ok));
    let first_core = lines.take_while(|line| !line.is_empty());
    let traits = first_core.filter(|line| KEYS.iter().any(|key| line.starts_with(key)));
    traits.chain([std::env::consts::ARCH.to_owned()]).collect()
}
