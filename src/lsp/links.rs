//! Follows the fields that name another object, to answer "go to definition" and "find references".

use rustc_hash::FxHashSet;

use super::chart::ValueAtCursor;
use super::cursor::Cursor;
use super::{outline, patched};
use crate::deploy::UnitObject;
use crate::model::{Kind, Object, Target, Trigger};
use crate::query::{DocumentInstance, Navigator};
use crate::source::Span;
use crate::yaml::{Node, Step, Style};

/// What a field refers to.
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

    /// Finds the node that says where the link leads: the container's name, or the whole trigger.
    fn holder<'a>(self, object: &'a Object, path: &[Step]) -> Option<&'a Node> {
        object.node.descend(if self == Link::Authentication {
            path.get(..3)?
        } else {
            path
        })
    }
}

/// A link under the cursor, in each object that has it.
pub struct LinkAtCursor<'a> {
    pub link: Link,
    pub instances: Vec<DocumentInstance<'a>>,
    /// For each instance, the node that says where the link leads. See [`Link::holder`].
    holders: Vec<Node>,
}

impl<'a> LinkAtCursor<'a> {
    pub fn under(navigator: &Navigator<'a>, cursor: &Cursor) -> Option<LinkAtCursor<'a>> {
        let Some(link) = Link::at(cursor.object.kind, &cursor.keys()) else {
            return LinkAtCursor::set_by(navigator, cursor)
                .filter(|_| !cursor.object.kind.is_autoscaler());
        };
        let written = if link == Link::Authentication {
            cursor.enclosing("triggers")?
        } else {
            cursor.node()
        };
        let instances = cursor.instances(navigator);
        // If a template or a patch renders the field, the rendered value counts. Otherwise the
        // written value does.
        let is_wanted = |node: &Node| {
            let key = cursor.node().key_span;
            node.key == cursor.node().key
                && node.key_span.file == key.file
                && key.range().contains(&node.key_span.range().start)
        };
        let holder = |instance: &DocumentInstance| {
            let rendered = path_where(&instance.object, is_wanted)
                .and_then(|path| link.holder(&instance.object, &path));
            rendered.unwrap_or(written).clone()
        };
        Some(LinkAtCursor {
            link,
            holders: instances.iter().map(holder).collect(),
            instances,
        })
    }

    /// Finds the link that the value under the cursor ends up in. In a values file or a JSON patch,
    /// only the rendered objects tell what a value is for.
    fn set_by(navigator: &Navigator<'a>, cursor: &Cursor) -> Option<LinkAtCursor<'a>> {
        let is_wanted = |node: &Node| {
            !node.is_collection()
                && node.span.file == navigator.file
                && node.span == cursor.node().span
        };
        let mut linked: Option<LinkAtCursor> = None;
        for UnitObject { object, unit, .. } in navigator
            .objects()
            .filter(|found| found.object.kind.is_autoscaler())
        {
            let Some(path) = path_where(object, is_wanted) else {
                continue;
            };
            let keys = path.iter().filter_map(|step| {
                if let Step::Key(key) = step {
                    Some(key.as_str())
                } else {
                    None
                }
            });
            let Some(link) = Link::at(object.kind, &keys.collect::<Vec<_>>()) else {
                continue;
            };
            let all = linked.get_or_insert(LinkAtCursor {
                link,
                instances: Vec::new(),
                holders: Vec::new(),
            });
            if let Some(holder) = link.holder(object, &path).filter(|_| link == all.link) {
                all.holders.push(holder.clone());
                all.instances.push(DocumentInstance {
                    unit,
                    object: object.clone(),
                });
            }
        }
        linked
    }

    fn definitions(&self, navigator: &Navigator<'a>) -> Vec<Span> {
        match self.link {
            Link::Target => {
                // Where a template is switched off, the action in its target could name anything.
                let is_rendered = |instance: &DocumentInstance| {
                    Target::of(&instance.object).is_some_and(|target| !target.name.contains("{{"))
                };
                let mut instances = self.instances.clone();
                if instances.iter().any(is_rendered) {
                    instances.retain(is_rendered);
                }
                let targets = navigator.targets(&instances).into_iter();
                targets
                    .map(|(_, target)| name_span(navigator, target.object))
                    .collect()
            }
            Link::Container => {
                let containers = navigator.containers(&self.instances).into_iter();
                let named = containers.filter(|(index, _, container)| {
                    self.holders[*index]
                        .text()
                        .is_some_and(|name| name == "*" || name == container.title())
                });
                named
                    .map(|(_, workload, container)| {
                        written_span(navigator, container.name_node(), workload.object)
                    })
                    .collect()
            }
            Link::Authentication => {
                let wanted: Vec<_> = self
                    .holders
                    .iter()
                    .map(|holder| Trigger(holder).authentication())
                    .collect();
                let Some((kind, _)) = wanted.iter().flatten().next() else {
                    return Vec::new();
                };
                let found = navigator.authentications(&self.instances, kind).into_iter();
                let named = found.filter(|(index, authentication)| {
                    wanted[*index].is_some_and(|(_, wanted)| {
                        authentication.object.ids().any(|(name, _)| name == wanted)
                    })
                });
                named
                    .map(|(_, authentication)| name_span(navigator, authentication.object))
                    .collect()
            }
        }
    }
}

/// Finds what the word at `offset` names. Gives `None` if no word is there.
pub fn definitions(navigator: &Navigator, offset: usize) -> Option<Vec<Span>> {
    let text = &navigator.source().text;
    if let Some(value) = ValueAtCursor::in_template(navigator, text, offset) {
        return Some(distinct(value.definitions()));
    }
    let cursor = Cursor::on_word(Some(navigator), text, offset)?;
    let linked = LinkAtCursor::under(navigator, &cursor);
    let mut spans = linked.map_or_else(Vec::new, |linked| linked.definitions(navigator));
    // Among a chart's values, a key leads into the chart, and a name to what it names.
    if (cursor.is_on_key || spans.is_empty())
        && let Some(value) = ValueAtCursor::under(navigator, &cursor, offset)
    {
        spans = value.definitions();
    }
    let is_name_of_link = Link::at(cursor.object.kind, &cursor.keys()).is_some();
    if spans.is_empty() && !is_name_of_link {
        spans = patched::definitions(navigator, &cursor);
    }
    Some(distinct(spans))
}

/// For a workload or a target, finds the target's `name` in each autoscaler of that workload. For
/// an authentication, finds the triggers that use it.
pub fn references(navigator: &Navigator, cursor: &Cursor, with_declaration: bool) -> Vec<Span> {
    let linked = LinkAtCursor::under(navigator, cursor);
    let mut spans = Vec::new();
    if with_declaration {
        spans = linked.as_ref().map_or_else(
            || vec![name_span(navigator, &cursor.object)],
            |linked| linked.definitions(navigator),
        );
    }
    let instances = match linked {
        Some(LinkAtCursor {
            link: Link::Target,
            instances,
            ..
        }) => instances,
        None if !cursor.object.kind.is_autoscaler() && cursor.object.is_manifest() => {
            cursor.instances(navigator)
        }
        _ => return Vec::new(),
    };
    if cursor.object.kind == Kind::TriggerAuthentication {
        for (index, UnitObject { object, .. }) in navigator.users(&instances) {
            let own = Some((
                instances[index].object.kind_name(),
                instances[index].object.name(),
            ));
            let triggers =
                Trigger::all_in(object).filter(|trigger| trigger.authentication() == own);
            spans.extend(triggers.filter_map(|trigger| {
                Some(written_span(
                    navigator,
                    trigger.authentication_ref()?.get("name")?,
                    object,
                ))
            }));
        }
    } else {
        let autoscalers = navigator.autoscalers(&instances);
        spans.extend(autoscalers.iter().filter_map(|(_, autoscaler)| {
            Some(written_span(
                navigator,
                Target::of(autoscaler.object)?.name_node,
                autoscaler.object,
            ))
        }));
    }
    distinct(spans)
}

fn path_where(object: &Object, is_wanted: impl Fn(&Node) -> bool) -> Option<Vec<Step>> {
    let mut found = None;
    object.node.visit(&mut Vec::new(), &mut |node, path| {
        if found.is_none() && is_wanted(node) {
            found = Some(path.to_vec());
        }
    });
    found
}

fn name_span(navigator: &Navigator, object: &Object) -> Span {
    let span = written_span(navigator, object.name_node(), object);
    // A patch repeats the name of the object that it changes, and is not where the object is
    // defined.
    if span.file == object.origin().file {
        span
    } else {
        start_of(object)
    }
}

/// Gives the span of the text that is written after the node's key. The value itself may come from
/// elsewhere: a prefix, a helper or a values file.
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

/// Removes repeated spans, which arise because overlays share the text of their base.
fn distinct(mut spans: Vec<Span>) -> Vec<Span> {
    let mut seen = FxHashSet::default();
    spans.retain(|span| seen.insert((span.file, span.start)));
    spans
}
