//! Progress bars, which are drawn on standard error if that is a terminal.

use std::sync::Mutex;

use indicatif::{ProgressBar, ProgressStyle};

pub(super) fn bar(len: u64) -> ProgressBar {
    if len < 2 {
        return ProgressBar::hidden();
    }
    let style = ProgressStyle::with_template("{wide_bar} {percent}%").expect("a valid template");
    ProgressBar::new(len).with_style(style)
}

/// For the library to call with how much is done and how much there is. A bar lasts for one stage.
pub(super) fn on_demand() -> impl Fn(u64, u64) + Send + Sync {
    let slot = Mutex::new(None);
    move |done, total| {
        let Ok(mut slot) = slot.lock() else { return };
        if done == total {
            return slot.take().iter().for_each(ProgressBar::finish_and_clear);
        }
        let bar = slot.get_or_insert_with(|| bar(total));
        bar.set_length(total);
        bar.set_position(done);
    }
}
