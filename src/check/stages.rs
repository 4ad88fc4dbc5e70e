//! Takes one object through the stages of [`Check`].

use super::hit::{CHECKS, Hit, find_paths};
use crate::finding::Refuser;
use crate::model::{Crd, Kind, Object, Vpa, near_miss};
use crate::rules::{Around, Check, Draft, Subject};
use crate::schema::{Fault, Lookup, Schemas};
use crate::yaml::Step;

/// What the stages before `Around` made of an object.
#[derive(Default)]
pub struct Examined {
    pub hits: Vec<Hit>,
    /// The object with its faulty values made unknown, if it has any.
    masked: Option<Box<Object>>,
    /// It should have had a schema, and there was none.
    pub lacks_schema: bool,
}

impl Examined {
    pub fn new(subject: Subject, crd: Option<Crd>, schemas: &Schemas) -> Examined {
        let mut examined = Examined::default();
        examined.stage(subject, |check, subject, _, out| {
            if let Check::Identity(run) = check {
                run(subject, out);
            }
        });
        let object = subject.object;
        let has_identity = object.kind.is_validated()
            || subject.has_crd
            || (object.is_manifest() && near_miss(object).is_none());
        if let Some(api_version) = subject.schema_version().filter(|_| has_identity) {
            if subject.is_validated() {
                let lookup = schemas.find(object, api_version, crd, subject.cluster.vpa_or_newest());
                examined.validate(subject, &lookup);
            }
            examined.stage(subject, |check, subject, vpa, out| match (check, vpa) {
                (Check::Admission(kinds, run), _) if kinds.contains(&subject.object.kind) => {
                    run(subject, out)
                }
                (Check::VpaWebhook(run), Some(vpa)) => {
                    run(vpa, out);
                    out.iter_mut().for_each(|draft| draft.refuser = Some(Refuser::VpaWebhook));
                }
                _ => {}
            });
        }
        if object.kind != Kind::Other && object.kind != Kind::Workload {
            examined.stage(subject, |check, subject, vpa, out| match (check, vpa) {
                (Check::Alone(kinds, run), _) if kinds.contains(&subject.object.kind) => run(subject, out),
                (Check::VpaAlone(run), Some(vpa)) => run(vpa, subject, out),
                _ => {}
            });
        }
        examined
    }

    /// The object as later stages may read it.
    pub fn object<'a>(&'a self, original: &'a Object) -> &'a Object {
        self.masked.as_deref().unwrap_or(original)
    }

    fn stage(&mut self, subject: Subject, run: impl Fn(&Check, &Subject, Option<&Vpa>, &mut Vec<Draft>)) {
        let current = Subject { object: self.object(subject.object), ..subject };
        let vpa = Vpa::of(current.object);
        let mut hits = Hit::gather(|check, out| run(check, &current, vpa.as_ref(), out));
        find_paths(&current.object.node, &mut hits);
        self.add(subject.object, hits);
    }

    fn validate(&mut self, subject: Subject, lookup: &Lookup) {
        let Lookup::Found(schema) = lookup else {
            self.lacks_schema = true;
            return self.stage(subject, |check, subject, _, out| {
                if let Check::Lookup(run) = check {
                    out.extend(run(subject, lookup));
                }
            });
        };
        let current = Subject { object: self.object(subject.object), ..subject };
        let faults = schema.validate(current.object);
        let hits = faults.iter().filter_map(|fault| hit_of(&current, fault)).collect();
        self.add(subject.object, hits);
        faults.iter().flat_map(|fault| &fault.implied).for_each(|path| self.mask(subject.object, path));
    }

    fn add(&mut self, original: &Object, hits: Vec<Hit>) {
        hits.iter().filter(|hit| hit.masks_value()).for_each(|hit| self.mask(original, &hit.path));
        self.hits.extend(hits);
    }

    fn mask(&mut self, original: &Object, path: &[Step]) {
        if !path.is_empty() {
            self.masked.get_or_insert_with(|| original.clone().into()).node.mask(path);
        }
    }
}

/// The rules that know a field better than `schema` does stand later in the registry.
fn hit_of(subject: &Subject, fault: &Fault) -> Option<Hit> {
    let mut hit = CHECKS.iter().rev().find_map(|&(rule, check)| match check {
        Check::Schema(run) => Some(Hit::new(rule, run(subject, fault)?)),
        _ => None,
    })?;
    let is_below = |child: &&crate::yaml::Node| Some(child.address()) == hit.draft.node;
    let child = fault.node.children().iter().find(is_below).map(|child| Step::Key(child.key.clone()));
    hit.path = fault.path.iter().cloned().chain(child).chain(hit.draft.steps.iter().cloned()).collect();
    Some(hit)
}

pub fn has_around_checks(kind: Kind) -> bool {
    kind == Kind::Vpa
        || CHECKS.iter().any(|(_, check)| matches!(check, Check::Around(kinds, _) if kinds.contains(&kind)))
}

pub fn hits_around(around: &Around) -> Vec<Hit> {
    let merge = |mut earlier: Vec<Hit>, mut later: Vec<Hit>| {
        let place = |hit: &Hit| (hit.rule.id, hit.draft.span, hit.draft.partner);
        // The gravest variant speaks for all.
        earlier.retain(|old| {
            !later.iter().any(|new| place(new) == place(old) && new.severity() > old.severity())
        });
        later.retain(|new| !earlier.iter().any(|old| place(new) == place(old)));
        earlier.extend(later);
        earlier
    };
    around.by_variant().map(|variant| hits_in(&variant)).reduce(merge).unwrap_or_else(|| hits_in(around))
}

fn hits_in(around: &Around) -> Vec<Hit> {
    let object = around.placed.object;
    let vpa = Vpa::of(object);
    let mut hits = Hit::gather(|check, out| match (check, &vpa) {
        (Check::Around(kinds, run), _) if kinds.contains(&object.kind) => run(around, out),
        (Check::VpaAround(run), Some(vpa)) => run(vpa, around, out),
        _ => {}
    });
    find_paths(&object.node, &mut hits);
    hits
}
