//! The dialects that a program knows.

use std::collections::HashMap;
use std::path::Path;

use irmod_core::native::NativeFormat;
use irmod_core::verify::BuiltInSchemas;
use irmod_dialects::interface::Interface;
use irmod_dialects::{BUILT_IN, Plugin};
use irmod_schema::upstream::{KnownDialects, TableImporter};

use crate::Loader;
use crate::error::{Error, ErrorKind, Result};
use crate::module::{Module, Op, View};
use crate::schema::{Schema, Table};

inventory::submit!(BuiltInSchemas(|dialect| {
    BUILT_IN.iter().find(|plugin| plugin.dialect() == dialect).map(Plugin::schema)
}));

/// What to do about an unknown dialect.
#[doc(hidden)]
pub const ADD_DIALECT: &str = "`Registry::add` adds another";

/// The built-in dialects, and any that were added. A built-in one costs nothing until it is used.
#[derive(Clone, Debug, Default)]
pub struct Registry {
    added: Vec<Plugin>,
}

impl Registry {
    /// Slang, SPIR-V and DXIL.
    pub fn new() -> Self {
        Self::default()
    }

    /// The built-in dialects, with these schema files [added](Self::add). Two for one dialect are
    /// an error.
    pub fn with_schemas(files: &[impl AsRef<Path>]) -> Result<Self> {
        let mut registry = Self::new();
        let mut sources = HashMap::new();
        for path in files.iter().map(AsRef::as_ref) {
            let schema = Schema::read(path)?;
            let dialect = schema.dialect().to_owned();
            if let Some(other) = sources.insert(dialect, path).filter(|other| *other != path) {
                let message = format_args!("{} is for the same dialect", other.display());
                return Err(Error::invalid(message).in_file(path));
            }
            registry.add(schema);
        }
        Ok(registry)
    }

    /// Adds a dialect. If there is one with its name, that gets this schema and keeps the rest.
    pub fn add(&mut self, schema: Schema) {
        self.add_plugin(match self.plugin(schema.dialect()) {
            Ok(plugin) => plugin.clone().with_schema(schema),
            Err(_) => Plugin::new(schema),
        });
    }

    /// Adds a dialect with all that is special to it, in place of any other with its name.
    pub fn add_plugin(&mut self, plugin: Plugin) {
        self.added.retain(|other| other.dialect() != plugin.dialect());
        self.added.push(plugin);
    }

    /// Every dialect, the built-in ones first.
    pub fn plugins(&self) -> impl Iterator<Item = &Plugin> {
        let position_in = |list: &[Plugin], plugin: &Plugin| {
            list.iter().position(|other| other.dialect() == plugin.dialect())
        };
        let built_in = BUILT_IN.iter().map(move |plugin| match position_in(&self.added, plugin) {
            Some(index) => &self.added[index],
            None => plugin,
        });
        built_in.chain(self.added.iter().filter(move |it| position_in(BUILT_IN, it).is_none()))
    }

    /// Those of the dialects that are not built in, or were replaced.
    pub(crate) fn added_schemas(&self) -> impl Iterator<Item = &Schema> {
        self.added.iter().map(Plugin::schema)
    }

    /// The name of every dialect.
    pub fn dialects(&self) -> impl Iterator<Item = &str> {
        self.plugins().map(Plugin::dialect)
    }

    /// The dialect with this name.
    pub fn plugin(&self, dialect: &str) -> Result<&Plugin> {
        self.plugins().find(|plugin| plugin.dialect() == dialect).ok_or_else(|| {
            let known = self.dialects().collect::<Vec<_>>().join(", ");
            let message =
                format!("unknown dialect `{dialect}`: there are {known}, and {ADD_DIALECT}");
            Error::new(ErrorKind::NotFound, message)
        })
    }

    /// The schema of a dialect.
    pub fn schema(&self, dialect: &str) -> Result<&Schema> {
        self.plugin(dialect).map(Plugin::schema)
    }

    /// The table that `DIALECT@RELEASE` names.
    pub fn table(&self, release: &str) -> Result<&Table> {
        self.schema_of_release(release)?.table(release)
    }

    /// A loader for a release such as `slang@2026.14.1`.
    pub fn loader(&self, release: &str) -> Result<Loader<'_>> {
        Loader::new(self.schema_of_release(release)?, release)
    }

    /// Short for a [`Loader`] of the module's dialect, whose name may be left out of `release`.
    pub fn load(&self, module: &Module, release: &str) -> Result<View<Op<'_>>> {
        let loader = match release.contains('@') {
            true => self.loader(release)?,
            false => Loader::new(self.schema(&module.header().dialect)?, release)?,
        };
        loader.load(module)
    }

    /// The table to read a module with when none is asked for: its writer's, or else the latest.
    pub fn default_table(&self, module: &Module) -> Result<&Table> {
        let schema = self.schema(&module.header().dialect)?;
        let writer = module.header().release.as_deref().and_then(|name| schema.table(name).ok());
        Ok(writer.unwrap_or_else(|| schema.latest()))
    }

    /// What a module asks of the program that uses it, and what it gives. For a dialect with no
    /// [`Reflection`](irmod_dialects::interface::Reflection), that is its imports and exports.
    pub fn interface(&self, module: &Module) -> Result<Interface> {
        let plugin = self.plugin(&module.header().dialect).ok();
        let interface = match plugin.and_then(Plugin::reflection) {
            Some(reflection) => reflection.interface(module),
            None => Interface::of_symbols(module),
        };
        interface.map_err(|error| module.blame(error))
    }

    /// Each dialect that has files of its own, with their format.
    pub(super) fn native_formats(
        &self,
    ) -> impl Iterator<Item = (&Plugin, &'static dyn NativeFormat)> {
        self.plugins().filter_map(|plugin| Some((plugin, plugin.native_format()?)))
    }

    fn schema_of_release(&self, release: &str) -> Result<&Schema> {
        let (dialect, _) = release.split_once('@').ok_or_else(|| {
            Error::invalid(format_args!("`{release}` is not DIALECT@RELEASE, such as slang@latest"))
        })?;
        self.schema(dialect)
    }
}

impl KnownDialects for Registry {
    fn names(&self) -> Vec<&str> {
        self.dialects().collect()
    }

    fn schema(&self, dialect: &str) -> Result<&Schema> {
        Registry::schema(self, dialect)
    }

    fn importer(&self, dialect: &str) -> Option<&'static dyn TableImporter> {
        self.plugin(dialect).ok()?.table_importer()
    }
}
