//! Services that are busy, strict or careless.

use std::sync::mpsc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

use super::service::{Reply, Service, answer};
use super::*;

fn store_of(seeds: std::ops::Range<u64>) -> (TempDir, Store) {
    let (folder, store) = new_store();
    seeds.for_each(|seed| drop(store.put("x", &module(seed)).unwrap()));
    (folder, store)
}

/// Whether a new machine has to compile, and its warnings.
fn compiles(remote: &Remote) -> (bool, Vec<String>) {
    let (folder, (options, warnings), mut compiled) = (scratch(), listening(), false);
    let store = options.remote(remote.clone()).open(&folder).unwrap();
    let compile = || Ok::<_, ()>(module(1)).inspect(|_| compiled = true);
    store.get_or_insert_with(key(1), compile).unwrap();
    let warnings = warnings.lock().unwrap().clone();
    (compiled, warnings)
}

#[test]
fn the_stand_in_passes_for_s3() {
    SCENARIOS.iter().for_each(|scenario| scenario(&Service::start(|_, _| None).remote()));
}

#[test]
fn push_and_pull_outlast_conflicts_and_throttling() {
    let mut refusals = BTreeMap::new();
    let service = Service::start(move |request, _| {
        let count = refusals.entry((request.method.clone(), request.key.clone())).or_insert(0);
        *count += 1;
        // The client's own retries end after three.
        match (request.method.as_str(), request.key.starts_with("modules/")) {
            ("PUT", true) if *count <= 4 => Some(Reply::error(409, "ConditionalRequestConflict")),
            ("GET", true) if *count <= 4 => Some(Reply::error(503, "SlowDown")),
            _ => None,
        }
    });
    assert_eq!(moved(store_of(0..2).1.push(&service.remote(), &[])), [2, 2]);
    assert_eq!(moved(new_store().1.pull(&service.remote(), &[])), [2, 2]);
}

#[test]
fn a_push_comes_back_when_it_is_told_to_even_after_longer_than_it_bears_silence() {
    let mut told = None;
    let service =
        Service::start(move |_, _| match told.replace(told.unwrap_or_else(Instant::now)) {
            None => Some(Reply::error(503, "SlowDown").with("Retry-After: 6")),
            Some(then) if then.elapsed().as_secs() < 6 => Some(Reply::error(400, "TooEarly")),
            Some(_) => None,
        });
    assert_eq!(moved(store_of(0..1).1.push(&service.remote(), &[])), [1, 1]);
}

#[test]
fn a_conflict_that_does_not_end_is_an_error_and_no_record_names_the_module() {
    let service = Service::start(|request, _| {
        let conflict = Reply::error(409, "ConditionalRequestConflict").with("Retry-After: 9999");
        request.key.starts_with("modules/").then_some(conflict)
    });
    let error = store_of(0..1).1.push(&service.remote(), &[]).unwrap_err();
    assert!(error.to_string().ends_with("ConditionalRequestConflict"), "{error}");
    assert_eq!(moved(new_store().1.pull(&service.remote(), &[])), [0, 0]);
}

#[test]
fn the_cache_does_not_wait_for_a_busy_service() {
    let service =
        Service::start(|_, _| Some(Reply::error(503, "SlowDown").with("Retry-After: 60")));
    let (start, (compiled, warnings)) = (Instant::now(), compiles(&service.remote()));
    assert!(compiled && warnings.len() == 1 && start.elapsed().as_secs() < 30, "{warnings:?}");
}

#[test]
fn the_cache_needs_no_listing_and_a_push_says_that_it_does() {
    let service = Service::start(|request, objects| {
        let is_denied = request.method == "GET" && !objects.contains_key(&request.key);
        is_denied.then(|| Reply::error(403, "AccessDenied"))
    });
    let remote = service.remote();
    assert_eq!([compiles(&remote), compiles(&remote)], [(true, vec![]), (false, vec![])]);
    let error = store_of(0..1).1.push(&remote, &[]).unwrap_err();
    assert!(error.to_string().contains("s3:ListBucket"), "{error}");
}

#[test]
fn a_cache_that_may_never_be_read_says_so() {
    for code in ["AccessDenied", "InvalidAccessKeyId"] {
        let deny = move |request: &mut service::Request, _: &_| {
            (request.method == "GET").then(|| Reply::error(403, code))
        };
        let remote = Service::start(deny).remote();
        compiles(&remote);
        assert!(compiles(&remote).1[0].ends_with(code));
    }
}

#[test]
fn a_service_that_ignores_conditional_puts_holds_only_the_cache() {
    let service = Service::start(|request, _| {
        request.headers.clear();
        None
    });
    let (remote, (_folder, store)) = (service.remote(), store_of(0..1));
    assert_eq!([compiles(&remote), compiles(&remote)], [(true, vec![]), (false, vec![])]);
    for _ in 0..2 {
        assert_eq!(store.push(&remote, &[]).unwrap_err().kind(), ErrorKind::Unsupported);
    }
    assert!(!service.requests.lock().unwrap().iter().any(|request| request.contains("names/")));
}

#[test]
fn a_second_push_tests_nothing_again_and_reads_nothing_back() {
    let (service, (_folder, store)) = (Service::start(|_, _| None), store_of(0..3));
    moved(store.push(&service.remote(), &[]));
    service.requests.lock().unwrap().clear();
    moved(store.push(&service.remote(), &[]));
    assert_eq!(*service.requests.lock().unwrap(), ["GET irmod-remote", "GET ", "GET "]);
}

#[test]
fn a_process_that_is_killed_at_any_request_leaves_no_wrong_latest() {
    for last in 1.. {
        let ((reached, has_reached), (go_on, may_go_on)) = (mpsc::channel(), mpsc::channel::<()>());
        let mut count = 0;
        let service = Service::start(move |_, _| {
            count += 1;
            if count == last && reached.send(()).is_ok() {
                let _ = may_go_on.recv();
            }
            None
        });
        let ((from, pusher), (to, puller)) = (store_of(0..4), new_store());
        pusher.remove("x", Select::Number(3)).unwrap();
        // Whether the command got to its end.
        let run = |folder: &TempDir, verb| {
            let mut child = std::process::Command::new(env!("CARGO_BIN_EXE_irmod"))
                .args(["store", verb, "s3://bucket"])
                .envs(SECRETS)
                .env("AWS_ENDPOINT_URL", &service.endpoint)
                .env("IRMOD_STORE", folder.path())
                .stdout(std::process::Stdio::null())
                .spawn()
                .unwrap();
            while child.try_wait().unwrap().is_none() {
                if has_reached.recv_timeout(Duration::from_millis(5)).is_ok() {
                    child.kill().unwrap();
                }
            }
            child.wait().unwrap().success()
        };
        let is_through = run(&from, "push") && run(&to, "pull");
        drop((has_reached, go_on));

        let through = strict().remote(service.remote()).open(&to).unwrap();
        let found = latest(&through, "x");
        assert!(matches!(found, Ok(3) | Err(ErrorKind::NotFound)), "{found:?} at request {last}");
        moved(pusher.push(&service.remote(), &[]));
        moved(puller.pull(&service.remote(), &[]));
        assert_eq!(seeds(&puller, "x"), [(1, 0), (2, 1), (3, 3)]);
        if is_through {
            assert!(last > 12, "{last}");
            break;
        }
    }
}

#[test]
fn a_bundle_of_certificates_that_cannot_be_used_is_named() {
    let (folder, endpoint) = (scratch(), server(drop).replace("http:", "https:"));
    fs::write(folder.path().join("text.pem"), "no certificate").unwrap();
    for file in ["missing.pem", "text.pem"] {
        command(folder.path().join("store"), &["pull", "s3://bucket"])
            .envs(SECRETS)
            .env("AWS_ENDPOINT_URL", &endpoint)
            .env("AWS_CA_BUNDLE", folder.path().join(file))
            .assert()
            .code(2)
            .stderr_eq(format!("error: s3://bucket: [..]AWS_CA_BUNDLE is [..]{file}[..]\n"));
    }
}

/// A stand-in for STS, which is reached only by HTTPS.
fn token_service(certificate: &str, key: &str) -> String {
    const CREDENTIALS: &str = "<AssumeRoleWithWebIdentityResponse><AssumeRoleWithWebIdentityResult>
        <Credentials><AccessKeyId>rolekey</AccessKeyId><SecretAccessKey>secret</SecretAccessKey>
        <SessionToken>token</SessionToken><Expiration>2999-01-01T00:00:00Z</Expiration></Credentials>
        </AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>";
    let certificates = vec![CertificateDer::from_pem_file(certificate).unwrap()];
    #[allow(deprecated, reason = "irmod itself uses this provider")]
    let provider = rustls::crypto::ring::default_provider().into();
    let config = rustls::ServerConfig::builder_with_provider(provider);
    let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let config = config.with_single_cert(certificates, PrivateKeyDer::from_pem_file(key).unwrap());
    let config = Arc::new(config.unwrap());
    let address = server(move |stream| {
        let connection = rustls::ServerConnection::new(config.clone()).unwrap();
        answer(rustls::StreamOwned::new(connection, stream), |_| Reply::ok(CREDENTIALS));
    });
    address.replace("http:", "https:")
}

#[test]
#[ignore = "needs a certificate for 127.0.0.1, IRMOD_TEST_S3_CERTIFICATE, and IRMOD_TEST_S3_KEY"]
fn a_role_is_assumed_over_https_although_the_bucket_is_at_http() {
    let [certificate, key] =
        ["CERTIFICATE", "KEY"].map(|name| std::env::var(format!("IRMOD_TEST_S3_{name}")).unwrap());
    let service = Service::start(|request, _| {
        let has_role = request.headers.iter().any(|line| line.contains("credential=rolekey/"));
        (!has_role).then(|| Reply::error(403, "InvalidAccessKeyId"))
    });
    let ((folder, _store), token) = (store_of(0..1), scratch());
    fs::write(token.path().join("token"), "dummytoken").unwrap();
    let push = || {
        command(&folder, &["push", "s3://bucket"])
            .env("AWS_ENDPOINT_URL", &service.endpoint)
            .env("AWS_ENDPOINT_URL_STS", token_service(&certificate, &key))
            .env("AWS_ROLE_ARN", "arn:aws:iam::0:role/test")
            .env("AWS_WEB_IDENTITY_TOKEN_FILE", token.path().join("token"))
    };
    let refused = push().assert().code(2).stderr_eq("error: [..]certificate[..]\n");
    assert!(!String::from_utf8_lossy(&refused.get_output().stderr).contains("dummy"));
    for trusted in ["SSL_CERT_FILE", "AWS_CA_BUNDLE"] {
        push().env(trusted, &certificate).assert().success();
    }
}

#[test]
fn an_error_has_a_source_that_does_not_quote_the_request() {
    let service = Service::start(|request, _| {
        let echo = format!("Refused</Code><Request>{}</Request><Code>", request.headers.join(" "));
        Some(Reply::error(400, &echo))
    });
    let error = store_of(0..1).1.push(&service.remote(), &[]).unwrap_err();
    let source = std::error::Error::source(&error).unwrap();
    assert_eq!(source.to_string(), "HTTP 400 Bad Request: Refused");
    assert!(source.source().is_none() && !format!("{source:?}").contains("signature"));
}
