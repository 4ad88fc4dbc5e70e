//! Runs the expressions of a policy on an object that it selects, in the order of the API server.

use super::parameters;
use super::request::{Form, Request};
use super::verdict::{Refusal, Verdict};
use super::wording::{self, Breach};
use crate::cel::{Evaluated, Evaluator, Stop, Value, document_value};
use crate::deploy::Namesake;
use crate::finding::Severity;
use crate::rules::prelude::*;
use crate::yaml::is_placeholder;

/// The server ignores a `messageExpression` that gives a longer text.
const MOST_MESSAGE_BYTES: usize = 5 << 10;

/// One policy and one binding, with one form of the object.
pub struct Trial<'t, 'a> {
    pub request: &'t Request<'t, 'a>,
    pub policy: &'a Object,
    pub binding: &'a Object,
    pub form: &'t Form,
    /// The version of its API that the form is in.
    pub version: &'a str,
}

impl<'a> Trial<'_, 'a> {
    /// Runs the policy once for each of its parameters.
    pub fn run(&self) -> Verdict {
        let kind = self.policy.node.at("spec.paramKind");
        let Some((kind, reference)) = kind.zip(self.binding.node.at("spec.paramRef")) else {
            return self.run_with(None, &Value::Null);
        };
        let parameters = parameters::find(self.request, kind, reference);
        let mut verdict = Verdict::default();
        if let Some(mistake) = parameters.mistake {
            let failed = Evaluated::failed(Stop::Error(mistake.into()));
            let mut run = self.start(None, &Value::Null);
            run.note_stop(("paramRef", 0), reference, failed, Some(Error));
            return run.verdict;
        }
        // The cluster may have a parameter that the repository lacks, so `parameterNotFoundAction`
        // decides nothing here.
        if parameters.found.is_empty() {
            verdict.add_doubt(reference, "its parameters are out of sight");
        }
        for parameter in parameters.found {
            let mut verdicts = Vec::new();
            for &namesake in &parameter.namesakes {
                let stored = self.request.stored(namesake, parameters.crd);
                verdicts.push(self.run_with(Some(namesake), &document_value(&stored, false)));
            }
            let common =
                Verdict::common_to(verdicts, reference, "its parameters differ between units");
            let why = "nothing tells whether it takes these parameters";
            verdict.add(parameter.is_selected.apply(common, why));
        }
        verdict
    }

    fn start(&self, parameter: Option<Namesake<'a>>, params: &Value) -> Run<'_, 'a> {
        let mut evaluator = Evaluator::default();
        evaluator.bind("object", self.form.value());
        evaluator.bind("oldObject", &Value::Null);
        evaluator.bind("params", params);
        evaluator.bind("request", &self.request.value(self.version));
        evaluator.bind("authorizer", &Value::Unknown);
        // The server gives match conditions no Namespace, although its documentation does.
        evaluator.bind("namespaceObject", &Value::Unknown);
        Run {
            trial: self,
            parameter,
            evaluator,
            verdict: Verdict::default(),
        }
    }

    fn run_with(&self, parameter: Option<Namesake<'a>>, params: &Value) -> Verdict {
        let mut run = self.start(parameter, params);
        let mut undecided = None;
        let mut failed = None;
        for condition in self.policy.node.items_at("spec.matchConditions") {
            let (place, evaluated) = run.evaluate(condition, "expression");
            match evaluated.result {
                Ok(Value::Bool(false)) => return Verdict::default(),
                Ok(_) => {}
                Err(Stop::Error(_)) => failed = failed.or(Some((place, evaluated))),
                Err(_) => undecided = undecided.or(Some(place)),
            }
        }
        match failed {
            Some((place, evaluated)) => {
                run.note_stop(("matchConditions", 0), place, evaluated, self.severity());
            }
            None => run.validate(),
        }
        match undecided {
            Some(place) => run.verdict.doubted_if(true, place, wording::READS_UNKNOWN),
            None => run.verdict,
        }
    }

    /// Gives the severity of the binding's gravest action, unless no action is known.
    fn severity(&self) -> Option<Severity> {
        let actions = self.binding.node.items_at("spec.validationActions");
        let severity_of = |action: &Node| match action.as_str()? {
            "Deny" => Some(Error),
            "Warn" => Some(Warning),
            "Audit" => Some(Info),
            _ => None,
        };
        actions.iter().filter_map(severity_of).max()
    }
}

/// A trial with one parameter, while it is under way.
struct Run<'t, 'a> {
    trial: &'t Trial<'t, 'a>,
    parameter: Option<Namesake<'a>>,
    evaluator: Evaluator,
    verdict: Verdict,
}

impl<'a> Run<'_, 'a> {
    /// Evaluates the expression under `key`, and also gives its node.
    fn evaluate(&mut self, entry: &'a Node, key: &str) -> (&'a Node, Evaluated) {
        let node = entry.get(key).unwrap_or(entry);
        // Some tools write a placeholder in brackets, with which an expression may start too.
        let text = node
            .text()
            .filter(|text| !node.unknown || !is_placeholder(&format!(" {text}")));
        let Some(text) = text else {
            return (node, Evaluated::failed(Stop::Unknown));
        };
        let evaluated = match &*self.trial.request.catalog.compiled(text) {
            Ok(expression) => self.evaluator.evaluate(expression),
            Err(why) => Evaluated::failed(Stop::Unsupported(format!("it does not parse: {why}"))),
        };
        (node, evaluated)
    }

    fn validate(&mut self) {
        let Trial {
            request, policy, ..
        } = *self.trial;
        let namespace = match request.is_namespaced {
            Some(true) => request.namespace().value(),
            Some(false) => &Value::Null,
            None => &Value::Unknown,
        };
        self.evaluator.bind("namespaceObject", namespace);
        for variable in policy.node.items_at("spec.variables") {
            let (_, evaluated) = self.evaluate(variable, "expression");
            let name = variable.str_at("name").unwrap_or_default();
            self.evaluator.define_variable(name, evaluated);
        }
        let severity = self.trial.severity();
        for (index, validation) in policy.node.items_at("spec.validations").iter().enumerate() {
            let cause = ("validations", index);
            let (place, evaluated) = self.evaluate(validation, "expression");
            match evaluated.result {
                Ok(Value::Bool(true)) => {}
                Ok(_) => {
                    let message = self.message_of(validation, place);
                    self.refuse(cause, place, evaluated, message, severity);
                }
                Err(_) => self.note_stop(cause, place, evaluated, severity),
            }
        }
        for (index, annotation) in policy
            .node
            .items_at("spec.auditAnnotations")
            .iter()
            .enumerate()
        {
            let (place, evaluated) = self.evaluate(annotation, "valueExpression");
            // An error here denies the request, whatever the binding's actions are.
            if matches!(evaluated.result, Err(Stop::Error(_))) {
                self.note_stop(("auditAnnotations", index), place, evaluated, Some(Error));
            }
        }
    }

    fn may_see_secret(&self) -> bool {
        let request = self.trial.request;
        let subject = Namesake {
            object: request.placed.object,
            unit: Some(request.placed.unit),
        };
        let mut seen = request
            .namespaces()
            .into_iter()
            .chain([subject])
            .chain(self.parameter);
        seen.any(|namesake| request.catalog.may_hold_secret(namesake))
    }

    fn message_of(&mut self, validation: &'a Node, expression: &Node) -> String {
        if validation.get("messageExpression").is_some()
            && !self.may_see_secret()
            && let Ok(Value::String(text)) = self.evaluate(validation, "messageExpression").1.result
            && (1..=MOST_MESSAGE_BYTES).contains(&text.trim().len())
            && !text.trim().contains('\n')
        {
            return text.trim().into();
        }
        let message = validation
            .get("message")
            .and_then(Node::text)
            .map(str::trim);
        match message {
            None | Some("") => wording::is_false(expression),
            Some(message) => message.into(),
        }
    }

    /// Records an expression that has no value. An error is a refusal under `failurePolicy: Fail`.
    fn note_stop(
        &mut self,
        cause: (&'static str, usize),
        place: &Node,
        evaluated: Evaluated,
        severity: Option<Severity>,
    ) {
        let failure_policy = self.trial.policy.node.at("spec.failurePolicy");
        let doubt = match (&evaluated.result, failure_policy.map(Node::as_str)) {
            (Ok(_), _) | (Err(Stop::Error(_)), Some(Some("Ignore"))) => return,
            (Err(Stop::Error(why)), None | Some(Some(_))) => {
                // The error may name a key that the expression has made of a value.
                let message = if self.may_see_secret() {
                    "it ends in an error".into()
                } else {
                    format!("it ends in an error, because {why}")
                };
                return self.refuse(cause, place, evaluated, message, severity);
            }
            (Err(Stop::Error(_) | Stop::Unknown), _) => wording::READS_UNKNOWN,
            (Err(Stop::Unsupported(why)), _) => why.as_str(),
            (Err(Stop::TooCostly), _) => "it costs too much",
        };
        self.verdict.add_doubt(place, doubt);
    }

    fn refuse(
        &mut self,
        cause: (&'static str, usize),
        place: &Node,
        evaluated: Evaluated,
        message: String,
        severity: Option<Severity>,
    ) {
        let Trial { binding, .. } = *self.trial;
        let Some(severity) = severity else {
            let why = "the binding has no known `validationActions`";
            return self.verdict.add_doubt(binding.name_node(), why);
        };
        let admitted = &self.trial.form.node;
        let mut path = evaluated.read.map(|place| place.path()).unwrap_or_default();
        // The key of a field that is not there may be made of a value.
        if admitted.descend(&path).is_none() && self.may_see_secret() {
            path.pop();
        }
        let breach = Breach {
            object: self.trial.request.placed.object,
            admitted,
            path,
            policy: self.trial.policy,
            binding,
            parameter: self.parameter.map(|namesake| namesake.object),
            expression: place,
        };
        let draft = breach.draft(&message).severity(severity);
        self.verdict.refusals.push(Refusal { cause, draft });
    }
}
