//! Migrating a module that may be damaged.

use super::registry::Registry;
use crate::Migrator;
use crate::error::Result;
use crate::module::Module;

/// What a migration keeps of a module whose native file holds more than its IR.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MigrationScope {
    /// All of it, as [`Migrator::migrate`] does, or else the migration is refused.
    WholeModule,
    /// The IR alone, as [`Migrator::migrate_ir`] does. The result has no native file.
    IrOnly,
}

impl Registry {
    /// Rewrites a module for a release such as `calc@2`. Unlike a [`Migrator`], this also
    /// [verifies](Self::verify) a module that it changes, since the result gets a new digest and
    /// would hide any damage.
    pub fn migrate(&self, module: &Module, release: &str, scope: MigrationScope) -> Result<Module> {
        let table = self.table(release)?;
        let migrator = Migrator::new(self.schema(table.dialect())?);
        let migrated = match scope {
            MigrationScope::WholeModule => migrator.migrate(module, table.release())?,
            MigrationScope::IrOnly => migrator.migrate_ir(module, table.release())?,
        };
        let was_rewritten = !migrated.is_stored();
        if was_rewritten {
            self.verify(module)?;
        }
        Ok(migrated)
    }
}
