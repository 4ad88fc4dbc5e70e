//! Reads the `scripts` of a `package.json`, which npm runs with a shell in that file's folder.

use super::mentions::may_call_helm;
use super::shell::Context;
use super::variants::Found;
use crate::deploy::sources::traced_text::TracedText;
use crate::source::paths;
use crate::yaml::Node;

pub fn read<'a>(context: &'a Context<'a>, root: &Node, found: &mut Found) {
    let folder = paths::directory_of(context.store.path(context.span.file));
    for script in root.entries_at("scripts") {
        if script.text().is_some_and(may_call_helm) {
            found.add_job(context, &[], &|shell| {
                shell.set_variable("PWD", context.places.text_of(folder, script.span));
                shell.run_text(&TracedText::of_scalar(context.store, script));
            });
        }
    }
}
