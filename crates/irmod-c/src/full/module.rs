//! A module: reading it, writing it, and what it says of itself.

use std::ffi::{CString, c_char, c_void};
use std::ptr;
use std::sync::OnceLock;

use irmod::bundle::Select;
use irmod::dialects::{Form, MigrationScope};
use irmod::module::Header;
use irmod::{Encoding, Error, ErrorKind, Module, Registry};

use super::release::irmod_release;
use super::schema::irmod_schema;
use crate::argument::{self, Text, choice, required};
use crate::bundle::irmod_bundle;
use crate::bytes::{irmod_bytes, irmod_string};
use crate::call::{call, free, give, give_handle};
use crate::status::{Result, c_string, irmod_status};

/// A kind of file that holds a module: one of `IRMOD_FORM_*`.
pub type irmod_form = u32;

/// An `.irm` that is read in place.
pub const IRMOD_FORM_PLAIN: irmod_form = 0;
/// An `.irm` that is several times smaller.
pub const IRMOD_FORM_COMPRESSED: irmod_form = 1;
/// The dialect's own file, such as a `.spv`, or the bytes of an opaque module.
pub const IRMOD_FORM_NATIVE: irmod_form = 2;
/// The text form, for people.
pub const IRMOD_FORM_TEXT: irmod_form = 3;

/// A module, which never changes. Threads can share it. To walk it, use `irmod_module_load`.
pub struct irmod_module {
    pub(super) module: Module,
    header_texts: OnceLock<HeaderTexts>,
}

struct HeaderTexts {
    dialect: CString,
    release: Option<CString>,
    producer: Option<CString>,
    name: Option<CString>,
}

/// What a module says of itself. The strings last as long as its handle.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct irmod_header {
    /// Such as "spirv".
    pub dialect: *const c_char,
    /// The release that wrote it, or NULL if that is not certain.
    pub release: *const c_char,
    /// The program that wrote it, in its own words, or NULL.
    pub producer: *const c_char,
    /// Its own name, or NULL.
    pub name: *const c_char,
    /// Whether it has a module version.
    pub has_version: bool,
    /// That version.
    pub version: u64,
}

impl From<Module> for irmod_module {
    fn from(module: Module) -> Self {
        Self { module, header_texts: OnceLock::new() }
    }
}

/// The module behind the argument of that name.
pub(super) fn module_in(module: Option<&irmod_module>) -> Result<&Module> {
    Ok(&required(module, "module")?.module)
}

pub(super) fn give_module(
    out: Option<&mut *mut irmod_module>,
    work: impl FnOnce() -> Result<Module>,
) -> irmod_status {
    give_handle(out, || Ok(work()?.into()))
}

/// Opens an `.irm`, or a Slang, SPIR-V or DXIL file. They are told apart by their content.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_module_open(
    path: Text<'_>,
    out: Option<&mut *mut irmod_module>,
) -> irmod_status {
    give_module(out, || Ok(Registry::new().open(path.path("path")?)?))
}

/// The same, from a copy of the file's bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn irmod_module_from_bytes(
    data: *const c_void,
    size: usize,
    out: Option<&mut *mut irmod_module>,
) -> irmod_status {
    // SAFETY: by the caller's word.
    give_module(out, || Ok(Registry::new().read(unsafe { argument::copy(data, size) }?)?))
}

/// Reads the text form of a module of this schema's dialect.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_module_parse(
    schema: Option<&irmod_schema>,
    text: Text<'_>,
    out: Option<&mut *mut irmod_module>,
) -> irmod_status {
    give_module(out, || {
        Ok(irmod::text::parse(text.bytes("text")?, &required(schema, "schema")?.schema)?)
    })
}

/// Wraps a copy of any bytes as a module, so that a store or its cache can hold them.
/// `IRMOD_FORM_NATIVE` gives them back.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn irmod_module_opaque(
    data: *const c_void,
    size: usize,
    out: Option<&mut *mut irmod_module>,
) -> irmod_status {
    // SAFETY: by the caller's word.
    give_module(out, || Ok(Module::opaque(unsafe { argument::copy(data, size) }?)?))
}

/// The module of a file in a bundle. A file that is no module gives an opaque one.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_module_from_bundle(
    bundle: Option<&irmod_bundle>,
    name: Text<'_>,
    out: Option<&mut *mut irmod_module>,
) -> irmod_status {
    give_module(out, || {
        Ok(required(bundle, "bundle")?.0.get(name.utf8("name")?, Select::Latest)?)
    })
}

/// Frees a module.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_module_free(module: Option<Box<irmod_module>>) {
    free(module);
}

/// The module as a file.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_module_to_bytes(
    module: Option<&irmod_module>,
    form: irmod_form,
    out: Option<&mut irmod_bytes>,
) -> irmod_status {
    give(out, || {
        let module = module_in(module)?;
        Ok(Registry::new().encode(module, form_for(module, form)?)?.into())
    })
}

/// Writes the module to a file, which appears whole or not at all.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_module_write(
    module: Option<&irmod_module>,
    form: irmod_form,
    path: Text<'_>,
) -> irmod_status {
    call(|| {
        let module = module_in(module)?;
        Ok(Registry::new().write(module, path.path("path")?, form_for(module, form)?)?)
    })
}

fn form_for(module: &Module, form: irmod_form) -> Result<Form> {
    let forms = [
        (IRMOD_FORM_PLAIN, Form::Irm(Encoding::Plain)),
        (IRMOD_FORM_COMPRESSED, Form::Irm(Encoding::Compressed)),
        (IRMOD_FORM_NATIVE, Form::Native),
        (IRMOD_FORM_TEXT, Form::Text),
    ];
    let form = choice(form, &forms, "form")?;
    let dialect = &module.header().dialect;
    // The registry's own advice, to add the dialect, is of no use in C.
    if form == Form::Native && !module.is_opaque() && Registry::new().plugin(dialect).is_err() {
        let message = format_args!("irmod knows no native file for the dialect {dialect:?}");
        return Err(Error::unsupported(message).into());
    }
    Ok(form)
}

/// What the module says of itself.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_module_header(
    module: Option<&irmod_module>,
    out: Option<&mut irmod_header>,
) -> irmod_status {
    give(out, || {
        let handle = required(module, "module")?;
        let header = handle.module.header();
        let texts = handle.header_texts.get_or_init(|| HeaderTexts::of(header));
        Ok(irmod_header {
            dialect: texts.dialect.as_ptr(),
            release: pointer_to(&texts.release),
            producer: pointer_to(&texts.producer),
            name: pointer_to(&texts.name),
            has_version: header.version.is_some(),
            version: header.version.unwrap_or(0),
        })
    })
}

impl HeaderTexts {
    fn of(header: &Header) -> Self {
        Self {
            dialect: c_string(&header.dialect),
            release: header.release.as_deref().map(c_string),
            producer: header.producer.as_deref().map(c_string),
            name: header.name.as_deref().map(c_string),
        }
    }
}

pub(super) fn pointer_to(text: &Option<CString>) -> *const c_char {
    text.as_ref().map_or(ptr::null(), |text| text.as_ptr())
}

/// The hash that identifies the module in any form, in hexadecimal.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_module_digest(
    module: Option<&irmod_module>,
    out: Option<&mut irmod_string>,
) -> irmod_status {
    give(out, || Ok(module_in(module)?.digest()?.to_string().into()))
}

/// What the module asks of its host, in JSON: the `interface` of `irmod info --format json`.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_module_interface(
    module: Option<&irmod_module>,
    out: Option<&mut irmod_string>,
) -> irmod_status {
    give(out, || Ok(Registry::new().interface(module_in(module)?)?.to_json().into()))
}

/// The bytes that `irmod_builder_attach` put under a name.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_module_attachment(
    module: Option<&irmod_module>,
    name: Text<'_>,
    out: Option<&mut irmod_bytes>,
) -> irmod_status {
    give(out, || {
        let (module, name) = (module_in(module)?, name.utf8("name")?);
        let attachment = module.attachment(name).ok_or_else(|| {
            let message = format_args!("the module has no attachment {name:?}");
            module.blame(Error::new(ErrorKind::NotFound, message))
        })?;
        Ok(attachment.bytes()?.to_vec().into())
    })
}

/// Holds each instruction's operands and parent against what the release says of its op. If any
/// differ, the status is `IRMOD_ERROR_MALFORMED` and the message lists them.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_module_validate(
    module: Option<&irmod_module>,
    release: Option<&irmod_release>,
) -> irmod_status {
    call(|| Ok(irmod::validate(module_in(module)?, &required(release, "release")?.table)?))
}

/// The module as an earlier or later release would have written it, by the schema's migrations. If
/// anything would be lost, the status is `IRMOD_ERROR_INCOMPATIBLE`.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_module_migrate(
    module: Option<&irmod_module>,
    release: Option<&irmod_release>,
    out: Option<&mut *mut irmod_module>,
) -> irmod_status {
    give_module(out, || {
        let (module, release) = (module_in(module)?, required(release, "release")?);
        let name = release.table.to_string();
        Ok(release.dialect.registry.migrate(module, &name, MigrationScope::WholeModule)?)
    })
}
