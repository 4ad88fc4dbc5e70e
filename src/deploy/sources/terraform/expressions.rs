//! Evaluates Terraform's expressions. A resource, a data source and a module's output are unknown.

use std::collections::BTreeMap;
use std::path::Path;

use hcl_edit::expr::{
    BinaryOp, BinaryOperator, Expression, ForExpr, Object, ObjectKey, Traversal, TraversalOperator,
    UnaryOperator,
};
use hcl_edit::{Decorated, Ident};

use super::module::Module;
use super::types::converted;
use super::value::{Kind, Value};
use crate::deploy::sources::traced_text::TracedText;
use crate::source::Span;

impl Module<'_> {
    pub fn evaluate(&mut self, expression: &Expression) -> Value {
        let span = self.span(expression);
        let value = self.nested(|module| module.known_value(expression, span));
        value
            .filter(|value| self.spend(value.size / 16))
            .unwrap_or(Value::unknown(span))
    }

    fn known_value(&mut self, expression: &Expression, span: Span) -> Option<Value> {
        let kind = match expression {
            Expression::Null(_) => Kind::Null,
            Expression::Bool(truth) => Kind::Bool(*truth.value()),
            Expression::Number(number) => Kind::Number(number.value().as_f64()?),
            Expression::String(text) => {
                Kind::text(TracedText::unquoted(self.store, text.value(), span))
            }
            Expression::Array(items) => {
                Kind::List(items.iter().map(|item| self.evaluate(item)).collect())
            }
            Expression::Object(object) => self.object(object)?,
            Expression::StringTemplate(template) => {
                // A string that is only one interpolation gives that value as it is.
                match template
                    .as_single_element()
                    .and_then(|only| only.as_interpolation())
                {
                    Some(only) => return Some(self.evaluate(&only.expr)),
                    None => Kind::text(self.fill(template)),
                }
            }
            Expression::HeredocTemplate(heredoc) => Kind::text(self.fill(&heredoc.template)),
            Expression::Parenthesis(inner) => return Some(self.evaluate(inner.inner())),
            Expression::Variable(name) => return self.variable(name.as_str()),
            Expression::Conditional(choice) => {
                let holds = self.evaluate(&choice.cond_expr).as_bool()?;
                return Some(self.evaluate(if holds {
                    &choice.true_expr
                } else {
                    &choice.false_expr
                }));
            }
            Expression::FuncCall(call) => return self.call(call, span),
            Expression::Traversal(traversal) => return self.traverse(traversal, span),
            Expression::UnaryOp(operation) => {
                let operand = self.evaluate(&operation.expr);
                match operation.operator.value() {
                    UnaryOperator::Not => Kind::Bool(!operand.as_bool()?),
                    UnaryOperator::Neg => Kind::Number(-operand.as_number()?),
                }
            }
            Expression::BinaryOp(operation) => self.binary(operation)?,
            Expression::ForExpr(each) => self.comprehension(each, span)?,
        };
        Some(Value::new(kind, span))
    }

    fn variable(&self, name: &str) -> Option<Value> {
        let mut scope = self.scope.iter().rev();
        scope
            .find(|(own, _)| own == name)
            .map(|(_, value)| shared(value))
    }

    fn local(&mut self, name: &str, span: Span) -> Option<Value> {
        if let Some(value) = self.local_values.get(name) {
            return Some(value.clone());
        }
        let (file, expression) = self.folder.local(self.store, name)?;
        // A local that refers to itself finds this.
        self.local_values.insert(name.into(), Value::unknown(span));
        let value = shared(&self.in_file(*file, Vec::new(), |module| module.evaluate(expression)));
        self.local_values.insert(name.into(), value.clone());
        Some(value)
    }

    /// Gives the value of one of the module's variables. A root module's default does not count,
    /// since the command line or the environment may replace it.
    fn input(&mut self, name: &str) -> Option<Value> {
        self.variables_read.insert(name.into());
        let given = self.inputs.get(name).cloned();
        if given.is_none() && self.address.is_empty() {
            return None;
        }
        let (file, declaration) = self.folder.variable(self.store, name)?;
        let setting = |key: &str| Some(&declaration.get_attribute(key)?.value);
        // No finding may show a sensitive value.
        if setting("sensitive").is_some_and(|flag| flag.as_bool() != Some(false)) {
            return None;
        }
        let takes_null = setting("nullable").and_then(Expression::as_bool) != Some(false);
        let given = given.filter(|value| takes_null || !value.is_null());
        self.in_file(*file, Vec::new(), |module| {
            let value = given.or_else(|| Some(module.evaluate(setting("default")?)))?;
            module.note_read(value.span.file);
            module.spend(value.size / 16).then_some(())?;
            Some(match setting("type") {
                Some(wanted) => converted(value, wanted, &mut |default| module.evaluate(default)),
                None => value,
            })
        })
    }

    fn object(&mut self, object: &Object) -> Option<Kind> {
        let mut entries = BTreeMap::new();
        for (key, entry) in object.iter() {
            let (name, key_span) = match key {
                // A fix adds a line of YAML only before a span that is exactly a key, so this span
                // takes in the space or the `=` after it.
                ObjectKey::Ident(name) => {
                    let mut span = self.span(name);
                    span.end += 1;
                    (name.as_str().to_string(), span)
                }
                ObjectKey::Expression(name) => (self.evaluate(name).known_text()?, self.span(name)),
            };
            let mut value = self.evaluate(entry.expr());
            value.key_span = key_span;
            entries.insert(name, value);
        }
        Some(Kind::map(entries))
    }

    fn traverse(&mut self, traversal: &Traversal, span: Span) -> Option<Value> {
        let steps: Vec<&TraversalOperator> =
            traversal.operators.iter().map(Decorated::value).collect();
        let (start, steps) = match (&traversal.expr, &steps[..]) {
            (Expression::Variable(root), [TraversalOperator::GetAttr(name), rest @ ..])
                if self.variable(root.as_str()).is_none() =>
            {
                let start = match root.as_str() {
                    "local" => self.local(name.as_str(), span)?,
                    "var" => shared(&self.input(name.as_str())?),
                    "path" if name.as_str() == "module" => {
                        let path = way_between(self.root, &self.folder.directory);
                        Value::new(Kind::string(&path, span), span)
                    }
                    "path" => Value::new(Kind::string(".", span), span),
                    _ => return None,
                };
                (start, rest)
            }
            (start, steps) => (self.evaluate(start), steps),
        };
        self.descend(start, steps, span)
    }

    fn descend(
        &mut self,
        mut value: Value,
        steps: &[&TraversalOperator],
        span: Span,
    ) -> Option<Value> {
        for (position, step) in steps.iter().enumerate() {
            let key = match step {
                TraversalOperator::GetAttr(name) => name.as_str().to_string(),
                TraversalOperator::Index(index) => self.evaluate(index).known_text()?,
                TraversalOperator::LegacyIndex(index) => index.value().to_string(),
                TraversalOperator::AttrSplat(_) | TraversalOperator::FullSplat(_) => {
                    let rest = &steps[position + 1..];
                    let items = value.items()?.iter().cloned();
                    let items =
                        items.map(|item| self.nested(|module| module.descend(item, rest, span)));
                    return Some(Value::new(Kind::List(items.collect::<Option<_>>()?), span));
                }
            };
            let child = match &value.kind {
                Kind::Map(entries) => entries.get(&key),
                Kind::List(items) => items.get(key.parse::<usize>().ok()?),
                Kind::Null | Kind::Failed => None,
                _ => return None,
            };
            value = child.map_or(Value::new(Kind::Failed, span), shared);
        }
        Some(value)
    }

    fn binary(&mut self, operation: &BinaryOp) -> Option<Kind> {
        let left = self.evaluate(&operation.lhs_expr);
        let right = self.evaluate(&operation.rhs_expr);
        let numbers = left.as_number().zip(right.as_number());
        let number =
            |result: Option<f64>| result.filter(|number| number.is_finite()).map(Kind::Number);
        let truth = match operation.operator.value() {
            BinaryOperator::Eq => left.equals(&right)?,
            BinaryOperator::NotEq => !left.equals(&right)?,
            sign @ (BinaryOperator::And | BinaryOperator::Or) => {
                let deciding = *sign == BinaryOperator::Or;
                if [left.as_bool(), right.as_bool()].contains(&Some(deciding)) {
                    deciding
                } else {
                    left.as_bool().and(right.as_bool())?
                }
            }
            BinaryOperator::Less => numbers?.0 < numbers?.1,
            BinaryOperator::LessEq => numbers?.0 <= numbers?.1,
            BinaryOperator::Greater => numbers?.0 > numbers?.1,
            BinaryOperator::GreaterEq => numbers?.0 >= numbers?.1,
            BinaryOperator::Plus => return number(numbers.map(|(one, other)| one + other)),
            BinaryOperator::Minus => return number(numbers.map(|(one, other)| one - other)),
            BinaryOperator::Mul => return number(numbers.map(|(one, other)| one * other)),
            BinaryOperator::Div => return number(numbers.map(|(one, other)| one / other)),
            BinaryOperator::Mod => return number(numbers.map(|(one, other)| one % other)),
        };
        Some(Kind::Bool(truth))
    }

    /// Gives the variables of each round of a `for`.
    pub fn rounds(
        &mut self,
        key: Option<&Decorated<Ident>>,
        value: &Decorated<Ident>,
        collection: &Expression,
    ) -> Option<Vec<Vec<(String, Value)>>> {
        let round = |(own_key, own_value)| {
            let mut variables = vec![(value.as_str().to_string(), own_value)];
            variables.extend(key.map(|name| (name.as_str().to_string(), own_key)));
            variables
        };
        let pairs = self.evaluate(collection).pairs()?;
        self.spend(pairs.len())
            .then(|| pairs.into_iter().map(round).collect())
    }

    fn comprehension(&mut self, each: &ForExpr, span: Span) -> Option<Kind> {
        let intro = &each.intro;
        let mut results = Vec::new();
        for round in self.rounds(
            intro.key_var.as_ref(),
            &intro.value_var,
            &intro.collection_expr,
        )? {
            self.with(round, |module| {
                if let Some(filter) = &each.cond
                    && !module.evaluate(&filter.expr).as_bool()?
                {
                    return Some(());
                }
                let key = match &each.key_expr {
                    Some(key) => module.evaluate(key).known_text()?,
                    None => String::new(),
                };
                results.push((key, module.evaluate(&each.value_expr)));
                Some(())
            })?;
        }
        if each.key_expr.is_none() {
            return Some(Kind::List(
                results.into_iter().map(|(_, value)| value).collect(),
            ));
        }
        if !each.grouping {
            return Some(Kind::map(results));
        }
        let mut groups: BTreeMap<String, Vec<Value>> = BTreeMap::new();
        for (key, value) in results {
            groups.entry(key).or_default().push(value);
        }
        let list =
            |(key, items): (String, Vec<Value>)| (key, Value::new(Kind::List(items.into()), span));
        Some(Kind::map(groups.into_iter().map(list)))
    }
}

/// Writes the relative path from one directory to another.
fn way_between(from: &Path, to: &Path) -> String {
    let mut way = String::from(".");
    for above in from.ancestors() {
        if let Ok(rest) = to.strip_prefix(above) {
            for name in rest {
                way += &format!("/{}", name.to_string_lossy());
            }
            break;
        }
        way += "/..";
    }
    way
}

/// Marks text that is reached through a name, since other expressions may use it too.
fn shared(value: &Value) -> Value {
    let mut value = value.clone();
    if let Kind::Text(text) = &value.kind {
        value.kind = Kind::text(TracedText::clone(text).shared());
    }
    value
}
