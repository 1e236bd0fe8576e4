//! Which files are bingata's. No others are ever replaced or removed.

use std::fs;
use std::path::PathBuf;

use super::manifest::Manifest;
use super::{Folder, names};
use crate::error::Context;
use crate::{Error, Result, history, netcdf, summary};

impl Folder {
    /// Takes `name` for a file of ours and gives its path, unless someone else's file is there.
    pub(crate) fn claim(&self, name: &str) -> Result<PathBuf> {
        let mut manifest = self.manifest();
        let name = self.vacancy(&manifest, name)?;
        let path = self.path().join(&name);
        manifest.add(name).writing(&path)?;
        Ok(path)
    }

    /// Fails if someone else's file is in the way of these arrays, or of their pictures.
    pub fn check_room_for_arrays(&self, subfolder: &str, arrays: &[String]) -> Result<()> {
        let files = |name| ["npy", "png"].map(|kind| names::file_for(subfolder, name, kind));
        arrays
            .iter()
            .flat_map(|name: &String| files(name.as_str()))
            .try_for_each(|it| self.check_vacant(&it))
    }

    /// Fails if someone else's file is in the way of [`Self::write_text`].
    pub fn check_room_for_text(&self, subfolder: &str, name: &str) -> Result<()> {
        self.check_vacant(&names::path_of(subfolder, name))
    }

    /// Fails if `name` could not be claimed.
    pub(crate) fn check_vacant(&self, name: &str) -> Result<()> {
        if self.is_watched() {
            return Ok(());
        }
        self.vacancy(&self.manifest(), name).map(drop)
    }

    /// Removes the file called `name`, if bingata wrote one.
    pub(crate) fn remove(&self, name: &str) -> Result<()> {
        if self.is_watched() {
            return Ok(());
        }
        let path = self.path().join(name);
        let ours = self.manifest().names().contains(name) && self.false_subfolder(name).is_none();
        if ours && path.is_file() {
            fs::remove_file(&path).writing(&path)?;
        }
        Ok(())
    }

    /// What to call the file `name`, if nothing of anyone else's is in its way.
    fn vacancy(&self, manifest: &Manifest, name: &str) -> Result<String> {
        let name = manifest.distinct(name);
        let unlisted = Some(self.path().join(&name)).filter(|_| !manifest.names().contains(&name));
        let theirs = unlisted.filter(|path| path.symlink_metadata().is_ok());
        let problem =
            "bingata did not write this, and will not replace it; move it, or choose another --out";
        match self.false_subfolder(&name).or(theirs) {
            Some(obstacle) => Err(Error::refused(&obstacle, problem)),
            None => Ok(name),
        }
    }

    /// A file in place of the subfolder of `name`, or a link, which leads to files that are not ours.
    fn false_subfolder(&self, name: &str) -> Option<PathBuf> {
        let subfolder = self.path().join(name.split_once('/')?.0);
        subfolder.symlink_metadata().is_ok_and(|found| !found.is_dir()).then_some(subfolder)
    }

    /// Whether an earlier run has left any. A folder that is only watched is taken to hold none.
    pub fn holds_results(&self) -> bool {
        if self.is_watched() {
            return false;
        }
        let manifest = self.manifest();
        let listed = manifest.names().iter().map(String::as_str);
        listed
            .chain([summary::FILE, history::FILE, netcdf::FILE])
            .any(|name| self.path().join(name).exists())
    }

    /// Removes the files that bingata wrote, and no others.
    pub fn remove_results(&self) -> Result<()> {
        if self.is_watched() {
            return Ok(());
        }
        let names = self.manifest().names().clone();
        // These go first, so that what a kill leaves is never taken for a run that can be resumed.
        let first = [summary::FILE, crate::restart::PREVIOUS, crate::restart::LATEST];
        for name in first.into_iter().chain(names.iter().map(String::as_str)) {
            self.remove(name)?;
        }
        for (subfolder, _) in names.iter().filter_map(|name| name.split_once('/')) {
            // This fails, as it should, where the user keeps files too.
            let _ = fs::remove_dir(self.path().join(subfolder));
        }
        self.manifest().clear().writing(self.path())
    }
}
