//! Packing modules into a folder of `.irm` files, and unpacking them again.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Component, Path, PathBuf};

use super::form::Form;
use super::inputs::{InputFile, map_in_batches};
use super::registry::Registry;
use crate::error::{Error, InFile, Result};
use crate::format::Encoding;
use crate::module::Module;
use crate::{files, fileset};

/// Which way modules are converted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conversion {
    /// To `.irm` files: `a.spv` becomes `a.spv.irm`.
    Pack(Encoding),
    /// To native files: `a.spv.irm` becomes `a.spv`.
    Unpack,
}

impl Conversion {
    /// The form of the files that it writes.
    pub fn form(self) -> Form {
        match self {
            Self::Pack(encoding) => Form::Irm(encoding),
            Self::Unpack => Form::Native,
        }
    }

    fn rename(self, path: &Path) -> PathBuf {
        let native = without_own_extension(path);
        match self {
            Self::Pack(_) => native.with_added_extension(Form::IRM_EXTENSION),
            Self::Unpack => native,
        }
    }
}

/// What [`Registry::convert_into_folder`] did.
#[derive(Debug)]
#[non_exhaustive]
pub struct Converted {
    /// The new files.
    pub written: Vec<PathBuf>,
    /// An error for each module that could not be converted.
    pub failures: Vec<Error>,
    /// The files that [only look like modules](super::Found::passed_over), relative to their folders.
    pub passed_over: Vec<(PathBuf, &'static str)>,
}

impl Registry {
    /// Packs or unpacks the files at `paths`, and the modules in the folders there, into `folder`.
    /// Each keeps its path within the folder that it was found in.
    ///
    /// A bad module does not stop the rest. Nothing is written if two would get the same name.
    pub fn convert_into_folder(
        &self,
        conversion: Conversion,
        paths: &[impl AsRef<Path>],
        folder: impl AsRef<Path>,
    ) -> Result<Converted> {
        let mut passed_over = Vec::new();
        let inputs = self.inputs(paths, |files| passed_over.extend_from_slice(files))?;
        let plan = FolderPlan::new(conversion, paths, inputs, folder.as_ref())?;
        let convert = |input: &InputFile| plan.write(self, input, &self.open(&input.path)?);
        let mut converted = Converted { written: Vec::new(), failures: Vec::new(), passed_over };
        for (input, result) in map_in_batches(plan.inputs(), convert).flatten() {
            match result {
                Ok(()) => converted.written.push(plan.target(input)),
                Err(error) => converted.failures.push(error),
            }
        }
        Ok(converted)
    }
}

/// Which module goes where. It is for a caller of [`Registry::convert_into_folder`] that would
/// rather open the modules itself, or show progress.
#[derive(Debug)]
pub struct FolderPlan {
    conversion: Conversion,
    inputs: Vec<InputFile>,
    folder: PathBuf,
}

impl FolderPlan {
    /// `inputs` are what [`Registry::inputs`] made of `paths`. Fails if two would get the same name.
    ///
    /// Whatever the same conversion wrote among the inputs before is left out, so it can be repeated.
    pub fn new(
        conversion: Conversion,
        paths: &[impl AsRef<Path>],
        inputs: Vec<InputFile>,
        folder: impl Into<PathBuf>,
    ) -> Result<Self> {
        let mut plan = Self { conversion, inputs, folder: folder.into() };
        if conversion == Conversion::Unpack {
            plan.leave_out_originals();
        }
        if paths.iter().any(|path| plan.writes_within(path.as_ref())) {
            plan.leave_out_earlier_outputs();
        }
        plan.refuse_escapes()?;
        plan.refuse_unwritable_names()?;
        plan.refuse_clashes()?;
        Ok(plan)
    }

    /// The modules to convert.
    pub fn inputs(&self) -> &[InputFile] {
        &self.inputs
    }

    /// The file that an input becomes.
    pub fn target(&self, input: &InputFile) -> PathBuf {
        self.folder.join(self.conversion.rename(&input.relative))
    }

    /// Writes the module of an input to its target, and makes the folders on the way.
    pub fn write(&self, registry: &Registry, input: &InputFile, module: &Module) -> Result<()> {
        let bytes = registry.encode(module, self.conversion.form())?;
        let target = self.target(input);
        if let Some(parent) = target.parent() {
            files::check_outside_stores(parent).in_file(parent)?;
            fs::create_dir_all(parent).in_file(parent)?;
        }
        files::write(&target, &bytes)
    }

    /// Packing a folder into itself leaves each native file beside its `.irm`.
    fn leave_out_originals(&mut self) {
        let packed = self.inputs.iter().filter(|input| has_own_extension(&input.path));
        let originals: HashSet<_> = packed.map(|it| without_own_extension(&it.path)).collect();
        self.inputs.retain(|input| !originals.contains(&input.path));
    }

    fn writes_within(&self, path: &Path) -> bool {
        match (files::real_path(&self.folder), files::real_path(path)) {
            (Ok(folder), Ok(path)) => folder.is_dir() && folder.starts_with(path),
            _ => false,
        }
    }

    /// An earlier output is an input that is also the target of another.
    fn leave_out_earlier_outputs(&mut self) {
        let real = |path: &Path| files::real_path(path).ok();
        let mut outputs = HashSet::new();
        for input in &self.inputs {
            let target = real(&self.target(input));
            if target != real(&input.path) {
                outputs.extend(target);
            }
        }
        self.inputs.retain(|input| real(&input.path).is_none_or(|path| !outputs.contains(&path)));
    }

    /// A name from a bundle or a store may be any text.
    fn refuse_escapes(&self) -> Result<()> {
        let stays_within = |input: &&InputFile| {
            input.relative.components().all(|part| matches!(part, Component::Normal(_)))
        };
        match self.inputs.iter().find(|input| !stays_within(input)) {
            Some(input) => {
                Err(Error::invalid("the name leads out of the folder").in_file(&input.path))
            }
            None => Ok(()),
        }
    }

    fn refuse_unwritable_names(&self) -> Result<()> {
        let check = |input: &InputFile| fileset::check_parts(&input.relative).in_file(&input.path);
        self.inputs.iter().try_for_each(check)
    }

    fn refuse_clashes(&self) -> Result<()> {
        let mut sources = HashMap::new();
        for input in &self.inputs {
            let target = self.target(input);
            if let Some(other) = sources.insert(files::as_the_system_sees(&target), &input.path) {
                let (first, second) = (other.display(), input.path.display());
                let message = format_args!("both {first} and {second} would be written here");
                return Err(Error::invalid(message).in_file(target));
            }
        }
        Ok(())
    }
}

fn has_own_extension(path: &Path) -> bool {
    Form::by_extension(path).is_some()
}

fn without_own_extension(path: &Path) -> PathBuf {
    if has_own_extension(path) { path.with_extension("") } else { path.to_owned() }
}
