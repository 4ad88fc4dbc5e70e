//! Searches a schema for the field that a stray key was meant for.
//!
//! Each candidate has a cost, which grows with its distance from the key and with the difference
//! between the two names. The cheapest candidates win.

use std::collections::VecDeque;

use super::fit::{field_of, fits, knows_all_keys};
use super::home::{Home, ITEMS, keys_of};
use crate::schema::shape::{Shape, Shapes};
use crate::suggest::words::Words;
use crate::yaml::{Node, Step};

/// The search looks at no more parents than this.
const MOST_PARENTS: usize = 400;
/// The keys of a larger map are not looked up, since doing so for each stray key would take
/// quadratic time.
const LARGEST_MAP: usize = 256;

/// The cost of going one level up, or down into a parent that the object has.
const LEVEL: usize = 2;
/// The cost of going down into a parent that would have to be added.
const NEW_LEVEL: usize = 3;
/// The cost of a name that is only like the written one. Each further word adds 1.
const LIKE_NAME: usize = 4;
/// The cost of a field that has the written name, and takes another type of value.
const WRONG_TYPE: usize = 5;
/// The cost of a field that shares only a word with the written name, and takes its content.
const LIKE_CONTENT: usize = 6;
/// The cost of a trigger's `metadata`, which takes any key.
const ANY_KEY: usize = 6;
const MOST_COST: usize = 14;
const MOST_COST_OF_LIKE_NAME: usize = 10;
/// A scalar with a one-word name such as `value` has namesakes everywhere, so only near ones count.
const MOST_COST_OF_COMMON_NAME: usize = 7;

/// A parent that the search looks into.
struct Parent<'a> {
    shape: &'a Shape,
    /// What the object has here, if anything.
    written: Option<&'a Node>,
    keys: Vec<&'a str>,
    cost: usize,
}

struct Search<'a> {
    shapes: &'a Shapes,
    entry: &'a Node,
    words: Words,
    own_parent: Vec<&'a str>,
    is_in_trigger: bool,
    cheapest: Vec<Home<'a>>,
    lowest_cost: usize,
}

/// Gives the likeliest homes of `entry`, which stands at `path`.
pub fn find_homes<'a>(
    shapes: &'a Shapes,
    root: &'a Node,
    path: &'a [Step],
    entry: &'a Node,
) -> Vec<Home<'a>> {
    let own_path = &path[..path.len() - 1];
    let is_trigger = |shape: &Shape| {
        ["metadata", "authenticationRef"]
            .iter()
            .all(|name| field_of(shapes, shape, name).is_some())
    };
    let mut search = Search {
        shapes,
        entry,
        words: Words::of(&entry.key),
        own_parent: keys_of(own_path),
        is_in_trigger: shapes.at(own_path).is_some_and(is_trigger),
        cheapest: Vec::new(),
        lowest_cost: MOST_COST,
    };
    let mut queue = VecDeque::from(ancestors(shapes, root, own_path));
    for _ in 0..MOST_PARENTS {
        let Some(parent) = queue.pop_front() else {
            break;
        };
        if parent.cost <= search.lowest_cost {
            search.look_into(&parent, &mut queue);
        }
    }
    if search.is_in_trigger && !entry.is_collection() {
        let home = Home {
            parent: [&search.own_parent[..], &["metadata"]].concat(),
            field: &entry.key,
            is_taken: false,
        };
        search.offer(home, ANY_KEY);
    }
    search.cheapest
}

/// Gives the home of an entry that has slipped into a map which takes any key, such as a trigger's
/// `metadata`. That is the nearest field of its name above the map, if the value fits there.
pub fn find_home_above<'a>(
    shapes: &'a Shapes,
    root: &'a Node,
    path: &'a [Step],
    entry: &'a Node,
) -> Option<(Home<'a>, &'a Shape)> {
    for parent in ancestors(shapes, root, &path[..path.len() - 1]) {
        if let Some(field) = field_of(shapes, parent.shape, &entry.key)
            && fits(shapes, field, entry)
            && parent.cost <= MOST_COST_OF_COMMON_NAME
        {
            let home = Home {
                is_taken: parent.child(&entry.key).is_some(),
                parent: parent.keys,
                field: &entry.key,
            };
            return Some((home, field));
        }
    }
    None
}

/// Lists the map at `path` and the maps above it, with the nearest first.
fn ancestors<'a>(shapes: &'a Shapes, root: &'a Node, path: &'a [Step]) -> Vec<Parent<'a>> {
    let mut found = Vec::new();
    for length in (0..=path.len()).rev() {
        let cost = found.len() * LEVEL;
        if cost > MOST_COST {
            break;
        }
        let is_list = matches!(path.get(length), Some(Step::Index(_)));
        if !is_list && let Some(shape) = shapes.at(&path[..length]) {
            found.push(Parent {
                shape,
                written: root.descend(&path[..length]),
                keys: keys_of(&path[..length]),
                cost,
            });
        }
    }
    found
}

impl<'a> Parent<'a> {
    fn child(&self, name: &str) -> Option<&'a Node> {
        self.written
            .filter(|map| map.children().len() <= LARGEST_MAP)?
            .get(name)
    }

    /// Steps down into a field, and on into its items if it is a list.
    fn enter(&self, shapes: &'a Shapes, name: &'a str, shape: &'a Shape) -> Parent<'a> {
        let written = self.child(name);
        let mut inner = Parent {
            shape,
            written,
            keys: [&self.keys[..], &[name]].concat(),
            cost: self.cost + if written.is_some() { LEVEL } else { NEW_LEVEL },
        };
        if let Some(items) = shape.items {
            inner.shape = &shapes[items];
            inner.written = written.and_then(|list| list.items().first());
            inner.keys.push(ITEMS);
        }
        inner
    }

    /// Gives the words of the two nearest keys, which a field's name may repeat or leave out.
    fn context(&self) -> Words {
        let mut context = Words::default();
        for key in self.keys.iter().rev().filter(|key| **key != ITEMS).take(2) {
            context.add(key);
        }
        context
    }
}

impl<'a> Search<'a> {
    /// Offers each field of the parent, and queues those that have fields of their own.
    fn look_into(&mut self, parent: &Parent<'a>, queue: &mut VecDeque<Parent<'a>>) {
        let shapes = self.shapes;
        let properties = parent.shape.properties.iter();
        let mut fields: Vec<(&str, usize)> = properties
            .map(|(name, &index)| (name.as_str(), index))
            .collect();
        fields.retain(|(name, _)| !matches!(*name, "status" | "ownerReferences"));
        fields.sort_unstable();
        let context = parent.context();
        for (name, index) in fields {
            let field = &shapes[index];
            let cost = if self.entry.key == name {
                self.cost_of_namesake(parent, field)
            } else {
                self.cost_of_like_name(parent, &context, name, field)
            };
            if let Some(cost) = cost {
                let home = Home {
                    parent: parent.keys.clone(),
                    field: name,
                    is_taken: parent.child(name).is_some(),
                };
                self.offer(home, cost);
            }
            if !field.properties.is_empty() || field.items.is_some() {
                let inner = parent.enter(shapes, name, field);
                // The maps on the way to the key were queued at the start.
                if !self.own_parent.starts_with(&inner.keys) {
                    queue.push_back(inner);
                }
            }
        }
    }

    fn cost_of_namesake(&self, parent: &Parent, field: &Shape) -> Option<usize> {
        // A pod may have `resources` of its own, but nearly always a container's are meant.
        if self.entry.key == "resources"
            && field_of(self.shapes, parent.shape, "containers").is_some()
        {
            return None;
        }
        // A trigger's `namespace` is a parameter of its scaler, and not the object's own.
        if self.is_in_trigger && parent.keys == ["metadata"] {
            return None;
        }
        let mut cost = parent.cost + usize::from(parent.child(&self.entry.key).is_some());
        if !fits(self.shapes, field, self.entry) {
            cost += WRONG_TYPE;
        }
        let is_common = self.words.is_one_word() && !self.entry.is_collection();
        (!is_common || cost <= MOST_COST_OF_COMMON_NAME).then_some(cost)
    }

    fn cost_of_like_name(
        &self,
        parent: &Parent,
        context: &Words,
        name: &str,
        field: &Shape,
    ) -> Option<usize> {
        if parent.cost + LIKE_NAME > MOST_COST_OF_LIKE_NAME.min(self.lowest_cost)
            || !fits(self.shapes, field, self.entry)
        {
            return None;
        }
        let difference = self.words.difference(&Words::of(name), context)?;
        // Many parameters of a trigger end in the name of one of its fields, as `queueName` does.
        if parent.child(name).is_some() || (self.is_in_trigger && difference.only_written > 0) {
            return None;
        }
        match difference.extra_words() {
            Some(0) => Some(parent.cost + LIKE_NAME),
            // A key that differs in both its place and its words is too far from the field.
            _ if parent.cost > 0 => None,
            Some(extra) => Some(LIKE_NAME + extra),
            None => knows_all_keys(self.shapes, field, self.entry).then_some(LIKE_CONTENT),
        }
    }

    fn offer(&mut self, home: Home<'a>, cost: usize) {
        if cost < self.lowest_cost {
            self.lowest_cost = cost;
            self.cheapest.clear();
        }
        if cost == self.lowest_cost {
            self.cheapest.push(home);
        }
    }
}
