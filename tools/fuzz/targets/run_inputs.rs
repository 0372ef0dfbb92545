//! What `irmod run` reads: depfiles, response files, and the includes and imports of sources.
//!
//! Through the library, an input would choose which files are opened. So this compiles the parsers
//! alone.

#![no_main]

#[path = "../../../src/cache/depfile.rs"]
mod depfile;
#[path = "../../../src/cache/search/includes.rs"]
mod includes;
#[path = "../../../src/cache/search/slang_tokens.rs"]
mod slang_tokens;
#[path = "../../../src/cache/words.rs"]
mod words;

use includes::Include::{Computed, Directive, Mention, Unclear};
use irmod_fuzz::seeds;

irmod_fuzz::target!(["d", "rsp", "slang", "comp", "hlsl"].map(seeds::files).concat(), read);

fn read(input: &[u8]) {
    let source = includes::join_lines(input);
    for text in [&*source, &includes::join_lines_loosely(input)] {
        for include in includes::uses(text, "include") {
            let (Directive(part) | Mention(part) | Computed(part) | Unclear(part)) = include;
            assert!(!part.is_empty() && !part.contains(['\n', '\r']));
        }
    }
    assert!(slang_tokens::tokens(&source).len() <= source.len());

    let text = String::from_utf8_lossy(input);
    for word in words::possible_words(&text).chain(words::shell_words(&text)) {
        let paths = words::possible_paths(word.as_ref());
        assert!(paths.iter().all(|path| word.contains(path.to_str().unwrap())));
        let last = words::readings(word.into()).last().unwrap();
        assert!(!last.to_str().unwrap().contains('\\'));
    }

    // A list of prerequisites, escaped again, reads the same.
    let Some(paths) = depfile::prerequisites(&text) else { return };
    let mut rule = "target:".to_owned();
    for path in &paths {
        rule.push(' ');
        for c in path.to_str().unwrap().chars() {
            rule.extend(" \t#:\\".contains(c).then_some('\\').or((c == '$').then_some(c)));
            rule.push(c);
        }
    }
    assert_eq!(depfile::prerequisites(&rule).unwrap(), paths);
}
