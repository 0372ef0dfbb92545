//! All that irmod knows of one dialect.

use std::fmt;

use irmod_core::comparison::Comparison;
use irmod_core::native::NativeFormat;
use irmod_core::requirements::Requirements;
use irmod_core::schema::Schema;
use irmod_schema::upstream::TableImporter;

use crate::interface::Reflection;

/// A dialect's schema, with whatever else is special to it. A `Registry` holds
/// one for each dialect.
#[derive(Clone)]
pub struct Plugin {
    schema: SchemaSource,
    native_format: Option<&'static dyn NativeFormat>,
    table_importer: Option<&'static dyn TableImporter>,
    requirements: Option<&'static dyn Requirements>,
    comparison: Option<&'static dyn Comparison>,
    reflection: Option<&'static dyn Reflection>,
}

#[derive(Clone)]
enum SchemaSource {
    Given(Schema),
    /// Costs nothing until it is used.
    #[cfg_attr(not(any(feature = "dxil", feature = "slang", feature = "spirv")), expect(dead_code))]
    BuiltIn {
        dialect: &'static str,
        get: fn() -> &'static Schema,
    },
}

impl Plugin {
    /// A dialect that has only its schema, and that schema's native format if it has one.
    pub fn new(schema: Schema) -> Self {
        Self {
            native_format: schema.native_format(),
            schema: SchemaSource::Given(schema),
            table_importer: None,
            requirements: None,
            comparison: None,
            reflection: None,
        }
    }

    /// `get` gives a schema that has this native format.
    #[cfg(any(feature = "dxil", feature = "slang", feature = "spirv"))]
    pub(crate) const fn built_in(
        dialect: &'static str,
        get: fn() -> &'static Schema,
        native_format: &'static dyn NativeFormat,
        table_importer: &'static dyn TableImporter,
        requirements: &'static dyn Requirements,
        comparison: &'static dyn Comparison,
        reflection: &'static dyn Reflection,
    ) -> Self {
        Self {
            schema: SchemaSource::BuiltIn { dialect, get },
            native_format: Some(native_format),
            table_importer: Some(table_importer),
            requirements: Some(requirements),
            comparison: Some(comparison),
            reflection: Some(reflection),
        }
    }

    /// Gives the dialect files of its own.
    #[must_use]
    pub fn with_native_format(self, format: &'static dyn NativeFormat) -> Self {
        let schema = SchemaSource::Given(self.schema().with_native_format(format));
        Self { schema, native_format: Some(format), ..self }
    }

    /// Lets the release check read the dialect's op table as its own project keeps it.
    #[must_use]
    pub fn with_table_importer(self, importer: &'static dyn TableImporter) -> Self {
        Self { table_importer: Some(importer), ..self }
    }

    /// Says what a module needs of a release, beyond its ops and its version.
    #[must_use]
    pub fn with_requirements(self, requirements: &'static dyn Requirements) -> Self {
        Self { requirements: Some(requirements), ..self }
    }

    /// Says how two of the dialect's modules compare.
    #[must_use]
    pub fn with_comparison(self, comparison: &'static dyn Comparison) -> Self {
        Self { comparison: Some(comparison), ..self }
    }

    /// Says what the dialect's modules ask of the programs that use them.
    #[must_use]
    pub fn with_reflection(self, reflection: &'static dyn Reflection) -> Self {
        Self { reflection: Some(reflection), ..self }
    }

    /// The same dialect with another history, as when a newer one than the built-in is at hand.
    #[must_use]
    pub fn with_schema(self, schema: Schema) -> Self {
        let native_format = schema.native_format().or(self.native_format);
        let schema = native_format.map(|it| schema.with_native_format(it)).unwrap_or(schema);
        Self { schema: SchemaSource::Given(schema), native_format, ..self }
    }

    /// The dialect's name.
    pub fn dialect(&self) -> &str {
        match &self.schema {
            SchemaSource::Given(schema) => schema.dialect(),
            SchemaSource::BuiltIn { dialect, .. } => dialect,
        }
    }

    /// Its schema.
    pub fn schema(&self) -> &Schema {
        match &self.schema {
            SchemaSource::Given(schema) => schema,
            SchemaSource::BuiltIn { get, .. } => get(),
        }
    }

    /// The format of its own files.
    pub fn native_format(&self) -> Option<&'static dyn NativeFormat> {
        self.native_format
    }

    /// What reads its upstream op tables.
    pub fn table_importer(&self) -> Option<&'static dyn TableImporter> {
        self.table_importer
    }

    /// What its modules need of a release.
    pub fn requirements(&self) -> Option<&'static dyn Requirements> {
        self.requirements
    }

    /// How its modules compare.
    pub fn comparison(&self) -> Option<&'static dyn Comparison> {
        self.comparison
    }

    /// What reads its modules' interfaces.
    pub fn reflection(&self) -> Option<&'static dyn Reflection> {
        self.reflection
    }
}

impl fmt::Debug for Plugin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Plugin({})", self.dialect())
    }
}
