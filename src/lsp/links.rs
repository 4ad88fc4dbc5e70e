//! The fields that name another object, and where they lead: definitions and references.

use rustc_hash::FxHashSet;

use super::cursor::Cursor;
use super::outline;
use crate::deploy::UnitObject;
use crate::model::{Kind, Object, Target, Trigger};
use crate::query::{Instance, Navigator};
use crate::source::Span;
use crate::yaml::{Node, Step, Style};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Link {
    Target,
    Container,
    Authentication,
}

impl Link {
    pub fn at(kind: Kind, keys: &[&str]) -> Option<Link> {
        match (kind, keys) {
            (
                Kind::Vpa,
                [
                    "spec",
                    "resourcePolicy",
                    "containerPolicies",
                    "containerName",
                ],
            )
            | (Kind::Hpa, ["spec", "metrics", "containerResource", "container"])
            | (Kind::ScaledObject, ["spec", "scaleTargetRef", "envSourceContainerName"])
            | (Kind::ScaledObject, ["spec", "triggers", "metadata", "containerName"])
            | (Kind::ScaledJob, ["spec", "envSourceContainerName"]) => Some(Link::Container),
            (Kind::Vpa, ["spec", "targetRef", ..])
            | (Kind::Hpa | Kind::ScaledObject, ["spec", "scaleTargetRef", ..]) => {
                Some(Link::Target)
            }
            (
                Kind::ScaledObject | Kind::ScaledJob,
                ["spec", "triggers", "authenticationRef", ..],
            ) => Some(Link::Authentication),
            _ => None,
        }
    }

    /// The node that says where the link leads: the container's name, or the whole trigger.
    fn holder<'a>(self, object: &'a Object, path: &[Step]) -> Option<&'a Node> {
        object.node.descend(if self == Link::Authentication {
            path.get(..3)?
        } else {
            path
        })
    }
}

/// A link under the cursor, in each object that has it.
pub struct Linked<'a> {
    pub link: Link,
    pub instances: Vec<Instance<'a>>,
    /// For each instance; see [`Link::holder`].
    holders: Vec<Node>,
}

impl<'a> Linked<'a> {
    pub fn under(navigator: &Navigator<'a>, cursor: &Cursor) -> Option<Linked<'a>> {
        let Some(link) = Link::at(cursor.object.kind, &cursor.keys()) else {
            return Linked::set_by(navigator, cursor)
                .filter(|_| !cursor.object.kind.is_autoscaler());
        };
        let written = if link == Link::Authentication {
            cursor.enclosing("triggers")?
        } else {
            cursor.node()
        };
        let instances = navigator.instances(&cursor.object);
        // What a template or a patch makes of the field counts, where it makes anything.
        let is_it = |node: &Node| {
            let key = cursor.node().key_span;
            node.key == cursor.node().key
                && node.key_span.file == key.file
                && key.range().contains(&node.key_span.range().start)
        };
        let holder = |it: &Instance| {
            let rendered =
                path_where(&it.object, is_it).and_then(|path| link.holder(&it.object, &path));
            rendered.unwrap_or(written).clone()
        };
        Some(Linked {
            link,
            holders: instances.iter().map(holder).collect(),
            instances,
        })
    }

    /// In a values file or a JSON patch, only the rendered objects tell what a value is for.
    fn set_by(navigator: &Navigator<'a>, cursor: &Cursor) -> Option<Linked<'a>> {
        let is_it = |node: &Node| {
            !node.is_collection()
                && node.span.file == navigator.file
                && node.span == cursor.node().span
        };
        let mut linked: Option<Linked> = None;
        for UnitObject { object, unit, .. } in navigator
            .objects()
            .filter(|it| it.object.kind.is_autoscaler())
        {
            let Some(path) = path_where(object, is_it) else {
                continue;
            };
            let keys = path.iter().filter_map(|it| {
                if let Step::Key(key) = it {
                    Some(key.as_str())
                } else {
                    None
                }
            });
            let Some(link) = Link::at(object.kind, &keys.collect::<Vec<_>>()) else {
                continue;
            };
            let all = linked.get_or_insert(Linked {
                link,
                instances: Vec::new(),
                holders: Vec::new(),
            });
            if let Some(holder) = link.holder(object, &path).filter(|_| link == all.link) {
                all.holders.push(holder.clone());
                all.instances.push(Instance {
                    unit,
                    object: object.clone(),
                });
            }
        }
        linked
    }

    fn definitions(&self, navigator: &Navigator<'a>) -> Vec<Span> {
        match self.link {
            Link::Target => navigator
                .targets(&self.instances)
                .iter()
                .map(|(_, it)| name_span(navigator, it.object))
                .collect(),
            Link::Container => {
                let containers = navigator.containers(&self.instances).into_iter();
                let named = containers.filter(|(index, _, container)| {
                    self.holders[*index]
                        .text()
                        .is_some_and(|name| name == "*" || name == container.title())
                });
                named
                    .map(|(_, workload, it)| {
                        written_span(navigator, it.name_node(), workload.object)
                    })
                    .collect()
            }
            Link::Authentication => {
                let wanted: Vec<_> = self
                    .holders
                    .iter()
                    .map(|it| Trigger(it).authentication())
                    .collect();
                let Some((kind, _)) = wanted.iter().flatten().next() else {
                    return Vec::new();
                };
                let found = navigator.authentications(&self.instances, kind).into_iter();
                let named = found.filter(|(index, it)| {
                    wanted[*index]
                        .is_some_and(|(_, wanted)| it.object.ids().any(|(name, _)| name == wanted))
                });
                named
                    .map(|(_, it)| name_span(navigator, it.object))
                    .collect()
            }
        }
    }
}

pub fn definitions(navigator: &Navigator, cursor: &Cursor) -> Vec<Span> {
    distinct(
        Linked::under(navigator, cursor)
            .map(|it| it.definitions(navigator))
            .unwrap_or_default(),
    )
}

/// From a workload or a target, the `name` in each of its autoscalers. From an authentication, its triggers.
pub fn references(navigator: &Navigator, cursor: &Cursor, with_declaration: bool) -> Vec<Span> {
    let linked = Linked::under(navigator, cursor);
    let mut spans = Vec::new();
    if with_declaration {
        spans = linked.as_ref().map_or_else(
            || vec![name_span(navigator, &cursor.object)],
            |it| it.definitions(navigator),
        );
    }
    let instances = match linked {
        Some(Linked {
            link: Link::Target,
            instances,
            ..
        }) => instances,
        None if !cursor.object.kind.is_autoscaler() && cursor.object.is_manifest() => {
            navigator.instances(&cursor.object)
        }
        _ => return Vec::new(),
    };
    if cursor.object.kind == Kind::TriggerAuthentication {
        for (index, UnitObject { object, .. }) in navigator.users(&instances) {
            let own = Some((
                instances[index].object.kind_name(),
                instances[index].object.name(),
            ));
            let triggers = Trigger::all_in(object).filter(|it| it.authentication() == own);
            spans.extend(triggers.filter_map(|it| {
                Some(written_span(
                    navigator,
                    it.authentication_ref()?.get("name")?,
                    object,
                ))
            }));
        }
    } else {
        let autoscalers = navigator.autoscalers(&instances);
        spans.extend(autoscalers.iter().filter_map(|(_, it)| {
            Some(written_span(
                navigator,
                Target::of(it.object)?.name_node,
                it.object,
            ))
        }));
    }
    distinct(spans)
}

fn path_where(object: &Object, is_it: impl Fn(&Node) -> bool) -> Option<Vec<Step>> {
    let mut found = None;
    object.node.visit(&mut Vec::new(), &mut |node, path| {
        if found.is_none() && is_it(node) {
            found = Some(path.to_vec());
        }
    });
    found
}

fn name_span(navigator: &Navigator, object: &Object) -> Span {
    let span = written_span(navigator, object.name_node(), object);
    // A patch repeats the name of the object that it changes.
    if span.file == object.origin().file {
        span
    } else {
        start_of(object)
    }
}

/// What stands after the node's key. A prefix, a helper or a values file may have made the value itself.
fn written_span(navigator: &Navigator, node: &Node, object: &Object) -> Span {
    let key = node.key_span;
    if key.is_nowhere() || node.is_collection() {
        return start_of(object);
    }
    if node.span.file == key.file && node.style != Style::Derived {
        return node.span;
    }
    outline::value_after(&navigator.store().file(key.file).source.text, key).unwrap_or(key)
}

fn start_of(object: &Object) -> Span {
    Span {
        end: object.origin().start,
        ..object.origin()
    }
}

/// Overlays share the text of their base.
fn distinct(mut spans: Vec<Span>) -> Vec<Span> {
    let mut seen = FxHashSet::default();
    spans.retain(|span| seen.insert((span.file, span.start)));
    spans
}
