//! Follows what commands print, and the files that they write, since both can become values.

use shuck_ast::{Redirect, RedirectKind, RedirectTarget};

use super::state::{Shell, Slot};
use crate::deploy::sources::command_lines::places::{TOP, last_name, parent};
use crate::deploy::sources::command_lines::unknowns::Truth;
use crate::deploy::sources::traced_text::TracedText;
use crate::source::Span;

impl Shell<'_> {
    /// Gives what a script prints, without the last line end.
    pub fn output_of_text(&mut self, script: &TracedText) -> TracedText {
        let was_examined = std::mem::replace(&mut self.is_examined, true);
        let output = self
            .output_of(|shell| shell.in_subshell(|shell| shell.run_text(script)))
            .1;
        self.is_examined = was_examined;
        output.trim()
    }

    /// Gives the result of `body` with what it prints.
    pub(super) fn output_of<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> (T, TracedText) {
        let outer = self.state.slots.remove(&Slot::Output);
        self.set(Slot::Output, vec![TracedText::default()]);
        let result = body(self);
        let output = self.text_in(&Slot::Output).unwrap_or_default();
        self.state.slots.remove(&Slot::Output);
        self.state
            .slots
            .extend(outer.map(|outer| (Slot::Output, outer)));
        (result, output)
    }

    pub(super) fn with_redirects(
        &mut self,
        redirects: &[Redirect],
        body: impl FnOnce(&mut Self) -> Truth,
    ) -> Truth {
        if redirects.is_empty() {
            return body(self);
        }
        let outer_input = self.input.clone();
        let mut target = None;
        for redirect in redirects {
            let span = self.span(redirect.span);
            let word = match &redirect.target {
                RedirectTarget::Word(word) => self.string(word),
                RedirectTarget::Heredoc(heredoc) => {
                    self.input = Some(self.heredoc(&heredoc.body, heredoc.delimiter.strip_tabs));
                    continue;
                }
            };
            match redirect.kind {
                // A script that keeps the errors of a command expects some.
                _ if redirect.fd == Some(2) => self.is_examined = true,
                RedirectKind::HereString => self.input = Some(word),
                RedirectKind::Input => self.input = Some(self.content(&word, span)),
                RedirectKind::Append => target = Some((word, true, span)),
                _ => target = Some((word, false, span)),
            }
        }
        let status = match target {
            Some((path, appends, span)) => {
                let (status, output) = self.output_of(body);
                self.write(&path, output, appends, span);
                status
            }
            None => body(self),
        };
        self.input = outer_input;
        status
    }

    pub(super) fn write(&mut self, path: &TracedText, text: TracedText, appends: bool, span: Span) {
        if self.unknowns.name_of(path.as_str()) == "GITHUB_ENV" {
            for line in text.split("\n") {
                if let Some((name, value)) = line.split_once("=") {
                    self.set_environment(name.as_str(), value);
                }
            }
            return;
        }
        // Nothing reads these back, and a long log would slow each further line down.
        if matches!(path.as_str(), "/dev/null" | "1" | "2") || path.as_str().ends_with(".log") {
            return;
        }
        let mut content = if appends {
            self.content(path, span)
        } else {
            TracedText::default()
        };
        content.push(&text);
        let slot = Slot::File(self.absolute(path.as_str()));
        self.set(slot, vec![content]);
    }

    /// Gives the text of a file as it is at this point of the script.
    pub(super) fn content(&mut self, path: &TracedText, span: Span) -> TracedText {
        let absolute = self.absolute(path.as_str());
        if let Some(written) = self.text_in(&Slot::File(absolute.clone())) {
            return written;
        }
        // Any other file may hold a password, which must not get into a finding.
        let is_values = absolute.contains(".yaml") || absolute.contains(".yml");
        match is_values
            .then(|| self.context.places.load(&absolute))
            .flatten()
        {
            Some(id) => {
                self.sources.push(id);
                self.context.whole_file(id)
            }
            None => {
                let mut unknown = self
                    .unknowns
                    .derived("cat", std::slice::from_ref(path), span);
                unknown.push_str("\n", span);
                unknown
            }
        }
    }

    /// Adds what a program prints to the output, if anything will read that.
    pub(super) fn print(&mut self, words: &[TracedText], span: Span) {
        let Some(mut output) = self.text_in(&Slot::Output) else {
            return;
        };
        match self.known_output(words, span) {
            Some(known) => output.push(&known),
            None => {
                let inputs = [words, self.input.as_slice()].concat();
                let name = TracedText::join(words, " ", span);
                // Each call of `mktemp` names another file.
                let name = format!("{} {}", name.as_str(), span.start);
                output.push(&self.unknowns.derived(&name, &inputs, span));
                output.push_str("\n", span);
            }
        }
        self.set(Slot::Output, vec![output]);
    }

    fn known_output(&mut self, words: &[TracedText], span: Span) -> Option<TracedText> {
        let (program, arguments) = words.split_first()?;
        let is_flag = |word: &&TracedText| word.as_str().starts_with('-');
        let operands = &arguments[arguments.iter().take_while(is_flag).count()..];
        let has = |flag: &str| arguments.iter().any(|word| word.as_str() == flag);
        let mut line = match (program.as_str(), operands) {
            ("cat" | "tee", []) | ("tee", _) => return self.input.clone(),
            ("cat", [path]) => return Some(self.content(path, span)),
            ("envsubst", []) => return Some(self.with_variables(&self.input.clone()?)),
            ("printf", [format, rest @ ..]) => return formatted(format, rest, span),
            ("echo", _) => {
                let is_option = |word: &&TracedText| matches!(word.as_str(), "-e" | "-n");
                let shown = &arguments[arguments.iter().take_while(is_option).count()..];
                let text = TracedText::join(shown, " ", span);
                match (has("-e"), has("-n")) {
                    (true, _) => TracedText::join(&text.split("\\n"), "\n", span),
                    (false, true) => return Some(text),
                    (false, false) => text,
                }
            }
            ("pwd", []) => self.variable("PWD", span),
            ("git", _) if has("--show-toplevel") => TracedText::computed(TOP, span),
            ("dirname", [path]) if !path.is_mark() => parent(path, span),
            ("basename", [path]) if !path.is_mark() => last_name(path),
            ("basename", [path, suffix]) if !path.is_mark() => {
                let name = last_name(path);
                name.narrow(name.as_str().strip_suffix(suffix.known()?)?)
            }
            ("realpath" | "readlink" | "greadlink", [path]) if !path.is_mark() => {
                TracedText::computed(&self.absolute(path.as_str()), span)
            }
            _ => return None,
        };
        line.push_str("\n", span);
        Some(line)
    }
}

/// Does what `printf` does, for a format that has only `%s` and `\n`.
fn formatted(format: &TracedText, arguments: &[TracedText], span: Span) -> Option<TracedText> {
    let pieces = TracedText::join(&format.split("\\n"), "\n", span).split("%s");
    let is_plain = |piece: &TracedText| !piece.as_str().contains(['%', '\\']);
    if pieces.len() != arguments.len() + 1 || !pieces.iter().all(is_plain) {
        return None;
    }
    let mut text = pieces[0].clone();
    for (argument, piece) in arguments.iter().zip(&pieces[1..]) {
        text.push(argument);
        text.push(piece);
    }
    Some(text)
}
