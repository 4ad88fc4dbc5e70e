//! Holds what the shell knows at one point of a reading, and joins what two branches know.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use shuck_ast::{Stmt, StmtSeq};

use crate::deploy::sources::command_lines::invocation::Invocation;
use crate::deploy::sources::command_lines::places::{Places, START, absolute};
use crate::deploy::sources::command_lines::unknowns::{Assumptions, Truth, Unknowns};
use crate::deploy::sources::traced_text::TracedText;
use crate::load::Store;
use crate::render::Unrendered;
use crate::source::{FileId, Span};

/// The most work for one file, in all its readings. A statement is one step, and long text is more.
const MOST_STEPS: usize = 2_000_000;
/// How deep statements, calls and variables may nest.
const MOST_DEPTH: usize = 120;

/// What all readings of one file share.
pub struct Context<'a> {
    pub store: &'a Store,
    pub places: Places<'a>,
    /// The start of the file.
    pub span: Span,
    /// The statements of each script by its text, or `None` if it does not parse.
    pub(super) parsed: RefCell<FxHashMap<String, Option<Rc<StmtSeq>>>>,
    steps: Cell<usize>,
    is_past_bound: Cell<bool>,
}

impl<'a> Context<'a> {
    pub fn new(store: &'a Store, file: FileId, places: Places<'a>) -> Context<'a> {
        Context {
            store,
            places,
            span: Span::new(file, 0..0),
            parsed: RefCell::default(),
            steps: Cell::new(0),
            is_past_bound: Cell::new(false),
        }
    }

    /// Counts work, and tells whether the reading may go on.
    pub fn spend(&self, steps: usize) -> bool {
        self.steps.set(self.steps.get().saturating_add(steps));
        if self.steps.get() > MOST_STEPS {
            self.reach_bound();
        }
        self.steps.get() <= MOST_STEPS
    }

    pub fn spend_on(&self, text: &TracedText) -> bool {
        self.spend(text.weight())
    }

    /// Notes that some part of the file was left unread.
    pub fn reach_bound(&self) {
        self.is_past_bound.set(true);
    }

    pub fn is_past_bound(&self) -> bool {
        self.is_past_bound.get()
    }

    pub fn whole_file(&self, id: FileId) -> TracedText {
        let length = self.store.file(id).source.text.len();
        let text = TracedText::written(self.store, Span::new(id, 0..length));
        self.spend_on(&text);
        text
    }
}

/// Names something that a statement can change.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Slot {
    /// The positional parameters are the array `@`, and the working directory is `PWD`.
    Variable(String),
    /// The slots from here on outlast a subshell. This one is a variable of a whole job.
    Environment(String),
    /// A file by its absolute path.
    File(String),
    /// What was printed so far. The slot is empty unless something will read it.
    Output,
}

/// How a statement ends. A later one here leaves more behind.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Flow {
    #[default]
    Next,
    Continue,
    Break,
    Return,
    Exit,
}

#[derive(Clone, Default)]
pub(super) struct State {
    /// A string is an array with one item.
    pub slots: BTreeMap<Slot, Rc<[TracedText]>>,
    pub flow: Flow,
}

/// The variables to which one arm of a branch gives fixed values.
pub(super) type Settings = Vec<(Slot, Rc<[TracedText]>)>;

#[derive(Clone)]
pub(super) struct Function {
    pub body: Rc<Stmt>,
    pub script: Rc<TracedText>,
}

/// One reading of a script, or of the scripts of one job.
pub struct Shell<'a> {
    pub context: &'a Context<'a>,
    pub unknowns: Unknowns,
    pub invocations: Vec<Invocation>,
    /// The name and the URL from each `helm repo add`.
    pub repositories: Vec<(String, String)>,
    pub unread: Vec<Unrendered>,
    /// The files that were included or sourced.
    pub sources: Vec<FileId>,
    /// The absolute path of the folder that a workflow checks the repository out into.
    pub checkout: Option<String>,
    /// The calls that lead to the statement at hand.
    pub callers: Vec<Span>,
    pub is_uncalled: bool,
    /// The script looks at the output or the failure of the statement at hand, as a test does.
    pub is_examined: bool,
    /// The text that the statement at hand is a part of.
    pub(super) script: Rc<TracedText>,
    pub(super) state: State,
    pub(super) functions: BTreeMap<String, Function>,
    pub(super) called: FxHashSet<String>,
    /// The variables that each running function has made local.
    pub(super) locals: Vec<Vec<String>>,
    /// The bodies of the running functions.
    pub(super) running: Vec<Rc<Stmt>>,
    pub(super) input: Option<TracedText>,
    pub(super) is_condition: bool,
    /// After `set +e`, the script expects some command to fail.
    pub(super) is_lenient: bool,
    /// What each arm so far has set, while a loop that may read options is followed.
    pub(super) options: Option<Vec<Settings>>,
    /// The variable for the stage, while a branch that depends on it is followed.
    pub(super) open_stage: Option<String>,
    depth: usize,
}

impl<'a> Shell<'a> {
    pub fn new(context: &'a Context<'a>, assumptions: Assumptions) -> Shell<'a> {
        let mut shell = Shell {
            context,
            unknowns: Unknowns::new(assumptions),
            invocations: Vec::new(),
            repositories: Vec::new(),
            unread: Vec::new(),
            sources: Vec::new(),
            checkout: None,
            callers: Vec::new(),
            is_uncalled: false,
            is_examined: false,
            script: Rc::default(),
            state: State::default(),
            functions: BTreeMap::new(),
            called: FxHashSet::default(),
            locals: Vec::new(),
            running: Vec::new(),
            input: None,
            is_condition: false,
            is_lenient: false,
            options: None,
            open_stage: None,
            depth: 0,
        };
        shell.set_variable("PWD", TracedText::computed(START, context.span));
        shell
    }

    /// Gives a variable's value, which is unknown if nothing in sight sets it.
    pub fn variable(&mut self, name: &str, span: Span) -> TracedText {
        self.items(name, span).first().cloned().unwrap_or_default()
    }

    pub fn set_variable(&mut self, name: &str, value: TracedText) {
        self.set(Slot::Variable(name.into()), vec![value]);
    }

    /// Sets a variable for all the steps that follow.
    pub fn set_environment(&mut self, name: &str, value: TracedText) {
        self.set(Slot::Environment(name.into()), vec![value]);
    }

    pub fn change_directory(&mut self, path: &TracedText) {
        let span = path.span().unwrap_or(self.context.span);
        let directory = self.absolute(path.as_str());
        // The text keeps its places where it can, since they tell a default from a fixed name.
        let mut traced = self.variable("PWD", span);
        traced.push_str("/", span);
        traced.push(path);
        if traced.as_str() != directory {
            traced = TracedText::computed(&directory, span);
        }
        self.set_variable("PWD", traced);
    }

    /// Runs `body`, and then forgets the variables that it has set, and an `exit`.
    pub fn in_subshell<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let mut before = self.snapshot();
        let result = body(self);
        let first_lasting = Slot::Environment(String::new());
        before.slots.split_off(&first_lasting);
        before
            .slots
            .extend(self.state.slots.split_off(&first_lasting));
        self.state = before;
        result
    }

    /// Calls `arm` with the outcome of a condition, or once with each outcome if it is open.
    pub fn branch(&mut self, truth: Truth, span: Span, arm: &mut dyn FnMut(&mut Self, bool)) {
        let question = match truth {
            Truth::Known(holds) => return arm(self, holds),
            Truth::Open(question) => question,
        };
        let before = self.snapshot();
        let earlier_calls = self.invocations.len();
        let outer_stage = self.open_stage.clone();
        if self.unknowns.is_stage(&question) {
            self.open_stage = Some(question.clone());
        }
        arm(self, true);
        self.note_option(&before);
        let taken = std::mem::replace(&mut self.state, before);
        arm(self, false);
        // If one arm installs and then leaves, the rest of the script is the other arm.
        if taken.flow == self.state.flow || self.invocations.len() == earlier_calls {
            self.open_stage = outer_stage;
        }
        // The statements that follow are reached only through the arm that goes on.
        if taken.flow < self.state.flow {
            self.state = taken;
        } else if taken.flow == self.state.flow {
            for slot in self.changed_since(&taken) {
                let name = match &slot {
                    Slot::Variable(name) | Slot::Environment(name) | Slot::File(name) => name,
                    Slot::Output => "",
                };
                let merged = self.unknowns.depending_on(&question, name, span);
                if self.holds_flags(&taken, &slot) && self.holds_flags(&self.state, &slot) {
                    self.unknowns.note_choice_of_flags(&merged);
                }
                self.set(slot, vec![merged]);
            }
        }
    }

    /// Remembers the fixed values that an arm within a loop has set.
    fn note_option(&mut self, before: &State) {
        if self.options.is_none() || self.state.flow > Flow::Break {
            return;
        }
        let mut settings = Settings::new();
        for slot in self.changed_since(before) {
            if let (Slot::Variable(_), Some(items)) = (&slot, self.state.slots.get(&slot))
                && items.iter().all(|item| item.known().is_some())
            {
                settings.push((slot, items.clone()));
            }
        }
        self.options.get_or_insert_default().push(settings);
    }

    /// Runs `body` one level deeper. Gives `None` if the reading has reached a bound.
    pub fn nested<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth == MOST_DEPTH || !self.context.spend(1) {
            self.context.reach_bound();
            return None;
        }
        self.depth += 1;
        let result = body(self);
        self.depth -= 1;
        Some(result)
    }

    pub fn absolute(&mut self, path: &str) -> String {
        absolute(self.variable("PWD", self.context.span).as_str(), path)
    }

    /// Makes each variable unknown that holds a number, since a file that is not read may set it
    /// anew. Names and paths are kept, or no chart would be found.
    pub(super) fn forget_numbers(&mut self, span: Span) {
        let slots = self.snapshot().slots.into_keys().collect();
        self.forget_numbers_in(&slots, span);
    }

    pub(super) fn forget_numbers_in(&mut self, slots: &BTreeSet<Slot>, span: Span) {
        for slot in slots {
            let items = self.state.slots.get(slot).map(|items| &items[..]);
            if let (Slot::Variable(name), Some([item])) = (slot, items)
                && name != "@"
                && item.as_str().parse::<u64>().is_ok()
            {
                let unknown = self.unknowns.outside(name, span);
                self.set_variable(name, unknown);
            }
        }
    }

    /// Tells whether a variable holds nothing or only plain flags in that state.
    pub(super) fn holds_flags(&self, state: &State, slot: &Slot) -> bool {
        let items = state.slots.get(slot);
        matches!(slot, Slot::Variable(_))
            && items.is_some_and(|items| items.iter().all(|item| self.unknowns.is_flags(item)))
    }

    pub(super) fn snapshot(&self) -> State {
        self.context.spend(self.state.slots.len() / 8);
        self.state.clone()
    }

    pub(super) fn changed_since(&self, earlier: &State) -> BTreeSet<Slot> {
        self.context.spend(self.state.slots.len());
        let is_same = |slot: &Slot| match (earlier.slots.get(slot), self.state.slots.get(slot)) {
            (Some(old), Some(new)) => {
                let texts = new.iter().map(TracedText::as_str);
                Rc::ptr_eq(old, new) || old.iter().map(TracedText::as_str).eq(texts)
            }
            _ => false,
        };
        let slots = earlier.slots.keys().chain(self.state.slots.keys());
        slots.filter(|slot| !is_same(slot)).cloned().collect()
    }

    pub(super) fn items(&mut self, name: &str, span: Span) -> Vec<TracedText> {
        let slots = &self.state.slots;
        let own = slots.get(&Slot::Variable(name.into()));
        match own.or_else(|| slots.get(&Slot::Environment(name.into()))) {
            Some(items)
                if items
                    .iter()
                    .all(|item| self.context.spend(4 * item.weight())) =>
            {
                items.iter().cloned().map(TracedText::shared).collect()
            }
            _ => vec![self.unknowns.outside(name, span)],
        }
    }

    pub(super) fn text_in(&self, slot: &Slot) -> Option<TracedText> {
        let text = self.state.slots.get(slot)?.first()?;
        self.context.spend_on(text);
        Some(text.clone())
    }

    pub(super) fn set(&mut self, slot: Slot, items: Vec<TracedText>) {
        self.state.slots.insert(slot, items.into());
    }

    /// Gives the text of a piece of syntax.
    pub(super) fn source(&self, syntax: shuck_ast::Span) -> TracedText {
        self.script.slice(range_of(syntax))
    }

    /// Tells where a piece of syntax is written.
    pub(super) fn span(&self, syntax: shuck_ast::Span) -> Span {
        let located = self.script.locate(range_of(syntax));
        located.map_or(self.context.span, |(span, _)| span)
    }
}

fn range_of(syntax: shuck_ast::Span) -> Range<usize> {
    syntax.start.offset()..syntax.end.offset().max(syntax.start.offset())
}
