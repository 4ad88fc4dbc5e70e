//! Takes one object through the stages of [`Check`].

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::check::hits::{Hit, checks, find_paths};
use crate::finding::Refuser;
use crate::model::{BuiltIn, Crd, Kind, Object, Vpa};
use crate::rules::input::not_checked;
use crate::rules::{Check, Claim, Draft, Neighbours, Stage, Subject};
use crate::schema::{Fault, Lookup, MOST_FAULTS, Schemas, is_native};
use crate::source::FileId;
use crate::yaml::Step;

/// The most faulty values that are made unknown one by one. Past this many, the whole field around
/// each is made unknown, because finding them all would take quadratic time.
const MOST_MASKED: usize = 256;

/// The result of the stages that need no other object.
#[derive(Default)]
pub struct Examined {
    pub hits: Vec<Hit>,
    /// The object with its faulty values made unknown, if it has any.
    masked: Option<Box<Object>>,
    /// This is set if the object should have been validated, but no schema was found for it.
    pub lacks_schema: bool,
}

/// Runs the stages that need no other object. Each stage makes the values with an error unknown to
/// the later stages, so that one cause gives one finding.
///
/// `crd_file` is given if the CRD is not among the objects of the subject's unit. The findings then
/// name it.
pub fn examine(
    subject: Subject,
    crd: Option<Crd>,
    crd_file: Option<FileId>,
    schemas: &Schemas,
) -> Examined {
    let start = Progress {
        subject,
        examined: Examined::default(),
        next: Identity,
    };
    start
        .check_identity()
        .check_schema(crd, crd_file, schemas)
        .check_admission()
        .check_alone()
}

/// An object on its way through the stages. Only the stage in `next` can be run on it.
struct Progress<'a, Next> {
    subject: Subject<'a>,
    examined: Examined,
    next: Next,
}

struct Identity;
/// The schema stage. It holds the API version whose schema describes the object, if there is one.
struct Schema<'a>(Option<&'a str>);
struct Admission {
    applies: bool,
}
struct Alone;

impl<'a, Next> Progress<'a, Next> {
    fn advance_to<Later>(self, next: Later) -> Progress<'a, Later> {
        Progress {
            subject: self.subject,
            examined: self.examined,
            next,
        }
    }
}

impl<'a> Progress<'a, Identity> {
    fn check_identity(mut self) -> Progress<'a, Schema<'a>> {
        self.examined
            .run(Stage::Identity, self.subject, |check, subject, _, out| {
                if let Check::Identity(run) = check {
                    run(subject, out);
                }
            });
        let version = self
            .subject
            .schema_version()
            .filter(|_| self.subject.is_validated());
        self.advance_to(Schema(version))
    }
}

impl<'a> Progress<'a, Schema<'a>> {
    fn check_schema(
        mut self,
        crd: Option<Crd>,
        crd_file: Option<FileId>,
        schemas: &Schemas,
    ) -> Progress<'a, Admission> {
        let subject = self.subject;
        let Schema(version) = &self.next;
        if let Some(version) = version {
            let lookup = schemas.find(subject.store, subject.object, version, crd, subject.cluster);
            let crd_name = crd_file.map(|file| schemas.name_of(subject.store.path(file)));
            self.examined.validate(subject, lookup, crd_name);
        }
        let applies = version.is_some();
        self.advance_to(Admission { applies })
    }
}

impl<'a> Progress<'a, Admission> {
    fn check_admission(mut self) -> Progress<'a, Alone> {
        if self.next.applies {
            let built_in = BuiltIn::of(
                self.subject.object.api_version(),
                self.subject.object.kind_name(),
            );
            self.examined.run(
                Stage::Admission,
                self.subject,
                |check, subject, vpa, out| match (check, vpa) {
                    (Check::Admission(_, run), _) => run(subject, out),
                    (Check::BuiltIn(run), _) => {
                        if let Some(kind) = built_in {
                            run(subject, kind, out);
                        }
                    }
                    (Check::VpaWebhook(run), Some(vpa)) => {
                        run(vpa, out);
                        for draft in out {
                            draft.refuser = Some(Refuser::VpaWebhook);
                        }
                    }
                    _ => {}
                },
            );
        }
        self.advance_to(Alone)
    }
}

impl Progress<'_, Alone> {
    fn check_alone(mut self) -> Examined {
        if !matches!(self.subject.object.kind, Kind::Other | Kind::Workload) {
            self.examined.run(
                Stage::Alone,
                self.subject,
                |check, subject, vpa, out| match (check, vpa) {
                    (Check::Alone(_, run), _) => run(subject, out),
                    (Check::VpaAlone(run), Some(vpa)) => run(vpa, subject, out),
                    _ => {}
                },
            );
        }
        self.examined
    }
}

impl Examined {
    /// Gives the result for a fragment of an object, from which no rule may conclude anything.
    pub fn unknown(object: &Object) -> Examined {
        let masked = Object {
            uncertain: true,
            kind: Kind::Other,
            ..object.clone()
        };
        Examined {
            masked: Some(masked.into()),
            ..Examined::default()
        }
    }

    /// Gives the object as later stages may read it, with its faulty values unknown.
    pub fn object<'a>(&'a self, original: &'a Object) -> &'a Object {
        self.masked.as_deref().unwrap_or(original)
    }

    fn run(
        &mut self,
        stage: Stage,
        subject: Subject,
        run: impl Fn(&Check, &Subject, Option<&Vpa>, &mut Vec<Draft>),
    ) {
        let current = Subject {
            object: self.object(subject.object),
            ..subject
        };
        let vpa = Vpa::of(current.object);
        let mut hits = Hit::gather(stage, current.object.kind, |check, out| {
            run(check, &current, vpa.as_ref(), out)
        });
        find_paths(&current.object.node, &mut hits);
        self.add(subject.object, hits);
    }

    fn validate(&mut self, subject: Subject, lookup: &Lookup, crd_name: Option<String>) {
        let Lookup::Found(schema) = lookup else {
            self.lacks_schema = true;
            // Nothing deploys the object and no API is known to have its kind, so it may be the
            // config of any tool.
            if !subject.unit.is_applied()
                && !subject.has_crd
                && !is_native(subject.object.api_version())
            {
                self.hits
                    .retain(|hit| hit.draft.refuser != Some(Refuser::ApiServer));
            }
            return self.run(Stage::Lookup, subject, |check, subject, _, out| {
                if let Check::Lookup(run) = check {
                    out.extend(run(subject, lookup));
                }
            });
        };
        let current = Subject {
            object: self.object(subject.object),
            ..subject
        };
        let faults = schema.validate(current.object, subject.cluster);
        let mut hits: Vec<Hit> = faults
            .iter()
            .filter_map(|fault| hit_for_fault(&current, fault))
            .collect();
        for hit in &mut hits {
            if let Some(name) = schema.file_name() {
                // A schema file may be stricter than the cluster, or made for another release.
                hit.draft.refuser = None;
                hit.draft.message += &format!(" (by the schema {name})");
            } else if let Some(name) = &crd_name {
                hit.draft.message += &format!(" (by the CRD in {name})");
            }
        }
        if faults.len() >= MOST_FAULTS {
            hits.push(Hit::new(
                &not_checked::RULE,
                not_checked::too_many_faults(subject.object),
            ));
        }
        self.add(subject.object, hits);
        for path in faults.iter().flat_map(|fault| &fault.implied) {
            self.mask(subject.object, path);
        }
    }

    /// Keeps the hits, and makes the values that they mask unknown.
    fn add(&mut self, original: &Object, hits: Vec<Hit>) {
        for (count, hit) in hits.iter().filter(|hit| hit.masks_value()).enumerate() {
            let depth = if count < MOST_MASKED {
                hit.path.len()
            } else {
                hit.path.len().min(2)
            };
            self.mask(original, &hit.path[..depth]);
        }
        self.hits.extend(hits);
    }

    fn mask(&mut self, original: &Object, path: &[Step]) {
        if path.is_empty() {
            return;
        }
        let root = &mut self
            .masked
            .get_or_insert_with(|| original.clone().into())
            .node;
        let is_name = matches!(path, [Step::Key(top), Step::Key(key)] if *top == "metadata" && *key == "name");
        // Messages about other faults still call the object by its name.
        match root
            .entry_mut("metadata")
            .and_then(|metadata| metadata.entry_mut("name"))
        {
            Some(name) if is_name && name.text().is_some() => name.unknown = true,
            _ => root.mask(path),
        }
    }
}

/// Offers a schema fault to the rules, from the narrowest claim to the widest, and gives the hit of
/// the first rule that takes it.
fn hit_for_fault(subject: &Subject, fault: &Fault) -> Option<Hit> {
    let offer = |wanted: Claim| {
        checks(Stage::Schema, Kind::Other)
            .iter()
            .find_map(|&(rule, check)| match check {
                Check::Schema(claim, run) if *claim == wanted => {
                    Some(Hit::new(rule, run(subject, fault)?))
                }
                _ => None,
            })
    };
    let mut hit = [Claim::Field, Claim::Problem, Claim::Fallback]
        .into_iter()
        .find_map(offer)?;
    let is_hit_node = |child: &&crate::yaml::Node| Some(child.address()) == hit.draft.node;
    let child = fault
        .node
        .children()
        .iter()
        .find(is_hit_node)
        .map(|child| Step::Key(child.key));
    hit.path = fault
        .path
        .iter()
        .cloned()
        .chain(child)
        .chain(hit.draft.steps.iter().cloned())
        .collect();
    Some(hit)
}

pub fn has_neighbour_checks(kind: Kind) -> bool {
    !checks(Stage::WithNeighbours, kind).is_empty()
}

/// Gives the hits without their paths, since one that is only counted needs none.
pub fn hits_with_neighbours(neighbours: &Neighbours) -> Vec<Hit> {
    let mut variants = neighbours.by_variant().peekable();
    if variants.peek().is_none() {
        return run_neighbour_checks(neighbours);
    }
    // Where several variants give the same finding, the first of the gravest is kept.
    let mut by_place: IndexMap<_, (usize, Vec<Hit>), FxBuildHasher> = IndexMap::default();
    for (number, variant) in variants.enumerate() {
        for hit in run_neighbour_checks(&variant) {
            let place = (hit.rule.id, hit.draft.span, hit.draft.partner);
            let (kept_variant, kept) = by_place.entry(place).or_insert((number, Vec::new()));
            if *kept_variant == number {
                kept.push(hit);
            } else if kept
                .iter()
                .all(|earlier| earlier.severity() < hit.severity())
            {
                *kept_variant = number;
                *kept = vec![hit];
            }
        }
    }
    by_place.into_values().flat_map(|(_, hits)| hits).collect()
}

fn run_neighbour_checks(neighbours: &Neighbours) -> Vec<Hit> {
    let object = neighbours.placed.object;
    let vpa = Vpa::of(object);
    Hit::gather(Stage::WithNeighbours, object.kind, |check, out| {
        match (check, &vpa) {
            (Check::WithNeighbours(_, run), _) => run(neighbours, out),
            (Check::VpaWithNeighbours(run), Some(vpa)) => run(vpa, neighbours, out),
            _ => {}
        }
    })
}
