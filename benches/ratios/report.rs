//! Measuring, and printing each result as a row of a Markdown table.

use std::fmt;
use std::hint::black_box;
use std::num::NonZeroUsize;
use std::sync::LazyLock;
use std::thread::available_parallelism;
use std::time::{Duration, Instant};

pub const TABLE_HEAD: &str = "| Work | Input | irmod | Peer | Peer's | Ratio | Target |\n\
                              |---|---|--:|---|--:|--:|---|";

/// How long a comparison is repeated for, and how often at least if a round is quick.
const BUDGET: Duration = Duration::from_secs(1);
const MIN_ROUNDS: usize = 5;
const SLOW_ROUND: Duration = Duration::from_secs(3);

pub struct Report {
    pub heading: &'static str,
    pub rows: Vec<Row>,
}

#[derive(Clone)]
pub struct Row {
    pub work: String,
    pub input: String,
    pub ours: Figure,
    pub peer: String,
    pub theirs: Figure,
    pub target: Target,
}

#[derive(Clone, Copy)]
pub enum Figure {
    Time(Duration),
    Bytes(u64),
}

#[derive(Clone, Copy)]
pub enum Target {
    /// The peer's figure is at least this many times ours.
    Faster(f64),
    /// Our figure is at most this many times the peer's.
    AtMost(f64),
    None,
}

impl Report {
    pub fn start(heading: &'static str) -> Self {
        println!("\n### {heading}\n\n{TABLE_HEAD}");
        Self { heading, rows: Vec::new() }
    }

    /// Times both sides with [`race`], and adds the row.
    pub fn race<A, B>(
        &mut self,
        [work, input, peer]: [&str; 3],
        target: Target,
        ours: impl FnMut() -> A,
        theirs: impl FnMut() -> B,
    ) {
        self.add([work, input, peer], target, race(ours, theirs).map(Figure::Time));
    }

    pub fn add(&mut self, labels: [&str; 3], target: Target, [ours, theirs]: [Figure; 2]) {
        let [work, input, peer] = labels.map(str::to_owned);
        let row = Row { work, input, ours, peer, theirs, target };
        println!("{row}");
        self.rows.push(row);
    }
}

/// Lets irmod use every core for one piece of work. All else runs on one thread, as the peers do.
pub fn on_all_cores<T>(work: impl FnOnce() -> T) -> T {
    static CORES: LazyLock<NonZeroUsize> = LazyLock::new(|| available_parallelism().unwrap());
    irmod::threads::set_limit(*CORES);
    let result = work();
    irmod::threads::set_limit(NonZeroUsize::MIN);
    result
}

/// The best time of each. They take turns, so that a busy moment cannot favour one.
pub fn race<A, B>(mut ours: impl FnMut() -> A, mut theirs: impl FnMut() -> B) -> [Duration; 2] {
    let (start, mut best) = (Instant::now(), [Duration::MAX; 2]);
    for round in 1.. {
        best = [best[0].min(warm_time(&mut ours)), best[1].min(warm_time(&mut theirs))];
        if start.elapsed() > if round < MIN_ROUNDS { SLOW_ROUND } else { BUDGET } {
            break;
        }
    }
    best
}

/// Quick work is run again, because the other side has just emptied the caches.
fn warm_time<T>(work: &mut impl FnMut() -> T) -> Duration {
    let first = time(&mut *work);
    if first < Duration::from_millis(20) {
        first.min(time(&mut *work)).min(time(work))
    } else {
        first
    }
}

/// The time of one run, with that of dropping its result.
pub fn time<T>(work: impl FnOnce() -> T) -> Duration {
    let start = Instant::now();
    black_box(work());
    start.elapsed()
}

impl Figure {
    fn value(self) -> f64 {
        match self {
            Self::Time(time) => time.as_secs_f64(),
            Self::Bytes(bytes) => bytes as f64,
        }
    }
}

impl Row {
    /// How many times the peer's figure is ours.
    pub fn advantage(&self) -> f64 {
        self.theirs.value() / self.ours.value()
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Time(time) => write!(f, "{time:.1?}"),
            Self::Bytes(bytes @ ..10_000) => write!(f, "{bytes} B"),
            Self::Bytes(bytes @ ..1_000_000) => write!(f, "{:.1} kB", bytes as f64 / 1e3),
            Self::Bytes(bytes) => write!(f, "{:.2} MB", bytes as f64 / 1e6),
        }
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { work, input, ours, peer, theirs, target } = self;
        let (advantage, share) = (self.advantage(), 1.0 / self.advantage());
        let ratio = match (target, ours) {
            (Target::AtMost(_), _) | (_, Figure::Bytes(_)) => format!("{share:.2} of it"),
            _ if advantage < 1.0 => format!("{share:.1}x slower"),
            _ => format!("{advantage:.1}x faster"),
        };
        let (target, met) = match *target {
            Target::Faster(least) => (format!("{least}x"), advantage >= least),
            Target::AtMost(most) => (format!("at most {most}"), share <= most),
            Target::None => (String::new(), true),
        };
        let missed = if met { "" } else { ": **missed**" };
        write!(f, "| {work} | {input} | {ours} | {peer} | {theirs} | {ratio} | {target}{missed} |")
    }
}
