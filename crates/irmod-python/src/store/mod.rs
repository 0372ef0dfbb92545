//! `irmod.Store`.

mod key;
mod reports;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use irmod::store::{Blob, Collect, Export, Options, Remote, Version};
use irmod::{Error, ErrorKind, Registry};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyIterator, PyMapping};

use self::key::CacheKey;
use crate::arguments::{self, Buffer, Call, OneOrMany, VersionName, excluded, registry_with};
use crate::bundle::Bundle;
use crate::errors::{Failure, Result};
use crate::fork::{allowing_forks, without_gil};
use crate::handle::Handle;
use crate::module::Module;
use crate::records::{self, Object};
use crate::source::{Opened, Source};

pub struct OpenStore {
    pub store: irmod::Store,
    pub registry: Registry,
}

/// Named versions of modules and folders, and a cache. Any number of threads and processes may use one.
///
/// `path` is a folder, which is made unless `create` is false, or a bundle, which can only be read. By
/// default it is the `irmod` command's store. `cache_size` is the most bytes that cache entries may take:
/// by default `IRMOD_CACHE_SIZE`, or else 2 GiB. `remote` is a URL, `s3://BUCKET/PREFIX` or
/// `file:///FOLDER`, to ask for what the store lacks. With `remote_read_only`, nothing is written to any
/// remote. `schemas` is as for `Module`.
///
/// A `version` is a number, a tag, or a digest or its first 8 digits. None is the latest. Trouble that
/// fails no call is logged as a warning of the logger "irmod".
#[pyclass(module = "irmod", frozen)]
pub struct Store {
    opened: Handle<Arc<OpenStore>>,
    /// Where it is.
    #[pyo3(get)]
    path: PathBuf,
    cache_size: Option<u64>,
    remote: Option<String>,
    remote_read_only: bool,
    schemas: Vec<PathBuf>,
}

#[pymethods]
impl Store {
    #[new]
    #[pyo3(signature = (path = None, *, create = true, cache_size = None, remote = None, remote_read_only = false, schemas = None))]
    fn new(
        py: Python<'_>,
        path: Option<PathBuf>,
        create: bool,
        cache_size: Option<u64>,
        remote: Option<String>,
        remote_read_only: bool,
        schemas: Option<OneOrMany<PathBuf>>,
    ) -> Result<Self> {
        let path = arguments::absolute(&path.map_or_else(irmod::Store::default_path, Ok)?)?;
        let schemas = arguments::absolute_paths(schemas)?;
        let registry = registry_with(py, &schemas)?;
        let mut options = Options::new().create(create).registry(registry.clone()).on_warning(log);
        options = match cache_size {
            Some(bytes) => options.cache_bytes(bytes),
            None => options.cache_bytes_from_environment()?,
        };
        if let Some(url) = &remote {
            options = options.remote(open_remote(url, remote_read_only)?);
        }
        let store = without_gil(py, || options.open(&path))?;
        let opened = Handle::new("store", Arc::new(OpenStore { store, registry }));
        Ok(Self { opened, path, cache_size, remote, remote_read_only, schemas })
    }

    /// Make `content` the latest version of `name`, unless it is that already, and give that version.
    ///
    /// It is a module (a `Module`, a path or its bytes) or a folder (a path, or a mapping from names to
    /// files), of which `exclude` leaves out what its globs match. Once this returns, the version
    /// survives a power cut.
    #[pyo3(signature = (name, content, *, tags = None, exclude = None))]
    fn put<'py>(
        &self,
        py: Python<'py>,
        name: String,
        content: Source,
        tags: Option<OneOrMany<String>>,
        exclude: Option<OneOrMany<String>>,
    ) -> Result<Bound<'py, PyAny>> {
        let versions = self.put_each(py, &[(name, content)], tags, exclude)?;
        Ok(records::version(py, &versions[0])?)
    }

    /// `put` each of a mapping's values under its key, all or none. This is much faster than a loop.
    #[pyo3(signature = (contents, *, tags = None, exclude = None))]
    fn put_many<'py>(
        &self,
        contents: &Bound<'py, PyMapping>,
        tags: Option<OneOrMany<String>>,
        exclude: Option<OneOrMany<String>>,
    ) -> Result<Vec<Bound<'py, PyAny>>> {
        let py = contents.py();
        let contents: Vec<(String, Source)> = contents.items()?.extract()?;
        versions(py, &self.put_each(py, &contents, tags, exclude)?)
    }

    /// One version of `name`, which stays valid whatever happens to the store. `bytes()` of it is the
    /// file that was put.
    ///
    /// With `accepted_by`, it is the newest version that this release accepts, or else
    /// `IncompatibleError`. A name or a version that is not there raises `NotFoundError`.
    #[pyo3(signature = (name, version = None, *, accepted_by = None))]
    fn get(
        &self,
        py: Python<'_>,
        name: &str,
        version: Option<VersionName>,
        accepted_by: Option<&str>,
    ) -> Result<Module> {
        let (module, registry) = self.call(py, |OpenStore { store, registry }| {
            let module = match (accepted_by, &version) {
                (None, _) => store.get(name, VersionName::select(&version))?,
                (Some(release), None) => store.get_readable(name, release)?.1,
                (Some(_), Some(_)) => {
                    return Err(Error::invalid("give a version or `accepted_by`, not both"));
                }
            };
            // A bundle keeps an `.irm` that was packed as it keeps any file.
            let file = module.opaque_bytes()?.filter(|file| registry.is_module(file));
            Ok((file.map_or(Ok(module), |file| registry.read(file))?, registry.clone()))
        })?;
        Ok(Module::of(module, name.into(), registry, self.schemas.clone()))
    }

    /// One version of `name` that is a folder, as a read-only mapping from paths to `bytes`.
    #[pyo3(signature = (name, version = None))]
    fn folder<'py>(
        this: &Bound<'py, Self>,
        name: &str,
        version: Option<Bound<'py, PyAny>>,
    ) -> Object<'py> {
        this.py().import("irmod._mappings")?.getattr("Folder")?.call1((this, name, version))
    }

    /// Every version of `name`. The last is the latest.
    fn log<'py>(&self, py: Python<'py>, name: &str) -> Result<Vec<Bound<'py, PyAny>>> {
        versions(py, &self.call(py, |it| it.store.log(name))?)
    }

    /// The names that start with `prefix`, sorted.
    #[pyo3(signature = (prefix = ""))]
    fn names(&self, py: Python<'_>, prefix: &str) -> Result<Vec<String>> {
        self.call(py, |it| it.store.list(prefix).map(|log| Ok(log?.swap_remove(0).name)).collect())
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyIterator>> {
        Ok(self.names(py, "")?.into_pyobject(py)?.try_iter()?)
    }

    fn __contains__(&self, py: Python<'_>, name: &str) -> Result<bool> {
        self.call(py, |it| match it.store.log(name) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            log => log.map(|_| true),
        })
    }

    /// Give a version a tag, which leaves any other version of that name.
    #[pyo3(signature = (name, tag, version = None))]
    fn tag<'py>(
        &self,
        py: Python<'py>,
        name: &str,
        tag: &str,
        version: Option<VersionName>,
    ) -> Result<Bound<'py, PyAny>> {
        let tagged = self.call(py, |it| it.store.tag(name, VersionName::select(&version), tag))?;
        Ok(records::version(py, &tagged)?)
    }

    /// Remove a tag, and keep its version.
    fn untag(&self, py: Python<'_>, name: &str, tag: &str) -> Result<()> {
        self.call(py, |it| it.store.untag(name, tag))
    }

    /// Remove one version of `name`, and give it. The space comes back with `gc`.
    fn remove<'py>(
        &self,
        py: Python<'py>,
        name: &str,
        version: VersionName,
    ) -> Result<Bound<'py, PyAny>> {
        let version = Some(version);
        let removed = self.call(py, |it| it.store.remove(name, VersionName::select(&version)))?;
        Ok(records::version(py, &removed)?)
    }

    /// Remove every version of `name`, and give them.
    fn remove_all<'py>(&self, py: Python<'py>, name: &str) -> Result<Vec<Bound<'py, PyAny>>> {
        versions(py, &self.call(py, |it| it.store.remove_all(name))?)
    }

    /// The bytes that are cached under `key`, or else those that `compile()` gives, which are then cached.
    ///
    /// The key is a string or a bytes-like object, or several. It must cover every input, and the
    /// compiler's identity. Of several threads or processes that miss at once, one compiles and the others
    /// wait. Trouble with the store is a miss and a warning, so only `compile` makes this fail.
    fn cached<'py>(
        &self,
        py: Python<'py>,
        key: CacheKey,
        compile: Py<PyAny>,
    ) -> Result<Bound<'py, PyBytes>> {
        let opened = self.opened(py)?;
        let compile = || {
            let Buffer(bytes) = allowing_forks(|py| compile.call0(py)?.extract(py))?;
            Ok::<_, Failure>(Blob::wrap(bytes))
        };
        let entry = without_gil(py, || opened.store.get_or_insert_with(key.hash(), compile))?;
        let not_bytes = || Error::invalid("the cache holds a module under this key, and no bytes");
        Ok(PyBytes::new(py, &Blob::of(&entry).ok_or_else(not_bytes)?))
    }

    /// Write the names that start with `prefix` as a bundle, with their versions and tags, or with only the
    /// `latest` of each. Give the number of versions.
    ///
    /// To ship one folder, use `irmod.pack(store.folder(name), output)`.
    #[pyo3(signature = (output, prefix = "", *, latest = false))]
    fn export(&self, py: Python<'_>, output: PathBuf, prefix: &str, latest: bool) -> Result<usize> {
        let which = Export::default().prefix(prefix).latest_only(latest).allow_empty(false);
        self.call(py, |it| it.store.export(output, which))
    }

    /// Send the versions and tags that a remote lacks: of `names`, or by default of every name.
    ///
    /// `remote` is a URL, by default the store's own. If anything is damaged, the rest is sent, and then
    /// the first error is raised.
    #[pyo3(signature = (remote = None, *, names = None))]
    fn push<'py>(
        &self,
        py: Python<'py>,
        remote: Option<&str>,
        names: Option<OneOrMany<String>>,
    ) -> Result<Bound<'py, PyAny>> {
        let remote = self.remote_at(remote)?;
        let sent = self.call(py, |it| for_names(names, |names| it.store.push(&remote, names)))?;
        reports::transfer(py, sent)
    }

    /// Fetch the versions and tags that the store lacks, from a remote or a `Bundle`. See `push`.
    #[pyo3(signature = (remote = None, *, names = None))]
    fn pull<'py>(
        &self,
        py: Python<'py>,
        remote: Option<Bound<'py, PyAny>>,
        names: Option<OneOrMany<String>>,
    ) -> Result<Bound<'py, PyAny>> {
        if let Some(bundle) = remote.as_ref().and_then(|it| it.cast::<Bundle>().ok()) {
            let bundle = bundle.get().opened(py)?;
            let pull =
                |it: &OpenStore| for_names(names, |names| it.store.pull_bundle(&bundle, names));
            return Ok(reports::pulled(py, self.call(py, pull)?)?);
        }
        let url: Option<String> = remote.map(|url| url.extract()).transpose()?;
        let remote = self.remote_at(url.as_deref())?;
        let fetched =
            self.call(py, |it| for_names(names, |names| it.store.pull(&remote, names)))?;
        reports::transfer(py, fetched)
    }

    /// Give back the space of what has been removed, and remove more.
    ///
    /// Cache entries go until they take at most `max_size` bytes, and if they have not been used for
    /// `max_age`. With `keep`, each name keeps that many of its newest versions, and all that have a tag.
    #[pyo3(signature = (*, max_size = None, max_age = None, keep = None, dry_run = false))]
    fn gc<'py>(
        &self,
        py: Python<'py>,
        max_size: Option<u64>,
        max_age: Option<Duration>,
        keep: Option<NonZeroUsize>,
        dry_run: bool,
    ) -> Result<Bound<'py, PyAny>> {
        let rule = Collect::default().dry_run(dry_run);
        let rule = max_size.map_or(rule, |bytes| rule.max_bytes(bytes));
        let rule = max_age.map_or(rule, |age| rule.max_age(age));
        let rule = keep.map_or(rule, |count| rule.keep_versions(count.get()));
        Ok(reports::collected(py, &self.call(py, |it| it.store.collect(rule))?)?)
    }

    /// Compress the modules, or only those that have not been put or hit for `older_than`.
    #[pyo3(signature = (*, older_than = None))]
    fn compact<'py>(
        &self,
        py: Python<'py>,
        older_than: Option<Duration>,
    ) -> Result<Bound<'py, PyAny>> {
        let compacted = self.call(py, |it| it.store.compact(older_than.unwrap_or_default()))?;
        Ok(reports::compacted(py, compacted)?)
    }

    /// Check every byte, and give the damage. `irmod store verify --repair` mends it.
    fn verify<'py>(&self, py: Python<'py>) -> Result<Vec<Bound<'py, PyAny>>> {
        let verified = self.call(py, |it| it.store.verify())?;
        Ok(verified.damage.iter().map(|it| reports::damage(py, it)).collect::<PyResult<_>>()?)
    }

    /// What the store holds, and what its cache has saved.
    fn stats<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyAny>> {
        Ok(reports::stats(py, self.call(py, |it| it.store.stats())?)?)
    }

    /// Save the cache's counters, and close the files. A `Folder` keeps them open until it goes too.
    fn close(&self, py: Python<'_>) {
        let opened = self.opened.close(py);
        without_gil(py, || drop(opened));
    }

    fn __enter__(this: Py<Self>) -> Py<Self> {
        this
    }

    #[pyo3(signature = (*_exception))]
    fn __exit__(&self, py: Python<'_>, _exception: &Bound<'_, PyAny>) {
        self.close(py);
    }

    fn __repr__(&self) -> String {
        format!("<irmod.Store {:?}>", self.path)
    }

    fn __getnewargs_ex__<'py>(&self, py: Python<'py>) -> PyResult<Call<'py>> {
        let options = PyDict::new(py);
        options.set_item("create", false)?;
        options.set_item("cache_size", self.cache_size)?;
        options.set_item("remote", &self.remote)?;
        options.set_item("remote_read_only", self.remote_read_only)?;
        options.set_item("schemas", &self.schemas)?;
        Ok(((&self.path,).into_pyobject(py)?, options))
    }
}

impl Store {
    pub fn opened(&self, py: Python<'_>) -> irmod::Result<Arc<OpenStore>> {
        self.opened.get(py)
    }

    fn call<T: Send>(
        &self,
        py: Python<'_>,
        job: impl FnOnce(&OpenStore) -> irmod::Result<T> + Send,
    ) -> Result<T> {
        let opened = self.opened(py)?;
        Ok(without_gil(py, move || job(&opened))?)
    }

    fn put_each(
        &self,
        py: Python<'_>,
        contents: &[(String, Source)],
        tags: Option<OneOrMany<String>>,
        exclude: Option<OneOrMany<String>>,
    ) -> Result<Vec<Version>> {
        let exclude = excluded(exclude)?;
        self.call(py, |OpenStore { store, registry }| {
            let tags = arguments::all(tags);
            let batch = tags.iter().try_fold(store.batch(), |batch, tag| batch.tagged(tag))?;
            for (name, content) in contents {
                match content.open(registry, &exclude).map_err(|error| error.in_file(name))? {
                    Opened::Module(module) => batch.put(name, &module)?,
                    Opened::Files(files) => batch.put_file_set(name, &files)?,
                }
            }
            Ok(batch.commit()?.into_iter().map(|put| put.version).collect())
        })
    }

    fn remote_at(&self, url: Option<&str>) -> irmod::Result<Remote> {
        let url = url.or(self.remote.as_deref());
        let url = url.ok_or_else(|| Error::invalid("give the remote's URL"))?;
        open_remote(url, self.remote_read_only)
    }
}

fn open_remote(url: &str, read_only: bool) -> irmod::Result<Remote> {
    let remote = Remote::new(url)?;
    Ok(if read_only { remote.read_only() } else { remote })
}

/// To the library no names mean all, but an empty list from Python means none.
fn for_names<T: Default>(
    names: Option<OneOrMany<String>>,
    transfer: impl FnOnce(&[&str]) -> irmod::Result<T>,
) -> irmod::Result<T> {
    match names {
        None => transfer(&[]),
        Some(OneOrMany(names)) if names.is_empty() => Ok(T::default()),
        Some(OneOrMany(names)) => transfer(&names.iter().map(String::as_str).collect::<Vec<_>>()),
    }
}

fn versions<'py>(py: Python<'py>, versions: &[Version]) -> Result<Vec<Bound<'py, PyAny>>> {
    Ok(versions.iter().map(|it| records::version(py, it)).collect::<PyResult<_>>()?)
}

fn log(warning: &Error) {
    Python::try_attach(|py| {
        let logger = py.import("logging").and_then(|it| it.call_method1("getLogger", ("irmod",)));
        let logged = logger.and_then(|it| it.call_method1("warning", ("%s", warning.to_string())));
        if let Err(error) = logged {
            error.write_unraisable(py, None);
        }
    });
}
