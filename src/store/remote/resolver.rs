//! Looking up a host's name with no thread.

use std::net::ToSocketAddrs;

use object_store::client::{DnsFuture, DnsResolver};

/// Looks up a host's name on the calling thread, where the client's own resolver would start one.
/// Only the system's own time limits apply to the look-up.
#[derive(Debug)]
pub(super) struct ThreadlessResolver;

impl DnsResolver for ThreadlessResolver {
    fn resolve(&self, host: &str) -> DnsFuture {
        let found = (host, 0).to_socket_addrs();
        Box::pin(async move { Ok(found?.map(|address| address.ip()).collect()) })
    }
}
