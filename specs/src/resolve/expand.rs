//! Replaces definitions and their parameters with what they stand for.

use std::collections::HashMap;
use std::sync::Arc;

use crate::library::POLICIES;
use crate::limits::{MAX_DEPTH, MAX_NODES};
use crate::syntax::{Definition, Infix, Kind, Name, Node, Prefix, Segment, too_deep};
use crate::{Diagnostic, Span, Value};

/// The definitions in force. Each sees only those before it, so none can recurse.
#[derive(Default)]
pub(super) struct Definitions {
    list: Vec<Arc<Definition>>,
    places: HashMap<Arc<str>, Vec<usize>>,
    nodes: usize,
}

/// What names mean inside one definition's body.
#[derive(Clone, Copy)]
struct Frame<'a> {
    arguments: &'a HashMap<Arc<str>, Node>,
    /// How many definitions are visible.
    visible: usize,
    variables: &'a [Arc<str>],
    /// The user's call of a built-in policy, which errors cite in place of the policy's text.
    call: Option<&'a Span>,
    depth: usize,
}

impl Definitions {
    pub fn add(&mut self, definition: &Arc<Definition>) {
        self.places.entry(definition.name.text.clone()).or_default().push(self.list.len());
        self.list.push(definition.clone());
    }

    pub fn len(&self) -> usize {
        self.list.len()
    }

    /// Forgets all but the first `count`.
    pub fn truncate(&mut self, count: usize) {
        for definition in self.list.drain(count..) {
            self.places.get_mut(&definition.name.text).and_then(Vec::pop);
        }
    }

    /// The names that can be called.
    pub fn callable(&self) -> impl Iterator<Item = &str> {
        let all = self.list.iter().chain(POLICIES.iter());
        all.filter(|definition| definition.parameters.is_some()).map(|definition| &*definition.name.text)
    }

    /// Counts `nodes` towards the size of the spec.
    pub fn spend(&mut self, nodes: usize, span: &Span) -> Result<(), Diagnostic> {
        self.nodes += nodes;
        if self.nodes > MAX_NODES {
            return Err(Diagnostic::new(
                format!("the spec grows past {MAX_NODES} operators and operands"),
                span.clone(),
            )
            .with_help("each use of a definition is a copy of it; a `let` is computed once"));
        }
        Ok(())
    }

    pub fn expand(&mut self, node: &Node) -> Result<Node, Diagnostic> {
        let frame = Frame { arguments: &HashMap::new(), visible: self.len(), variables: &[], call: None, depth: 0 };
        self.node(node, frame)
    }

    fn find(&self, name: &str, called: bool, frame: Frame<'_>) -> Option<usize> {
        let places = self.places.get(name)?;
        let place = *places[..places.partition_point(|&place| place < frame.visible)].last()?;
        (self.list[place].parameters.is_some() == called).then_some(place)
    }

    fn node(&mut self, node: &Node, frame: Frame<'_>) -> Result<Node, Diagnostic> {
        let span = frame.call.unwrap_or(&node.span);
        self.spend(1, span)?;
        if frame.depth > MAX_DEPTH {
            return Err(too_deep(span));
        }
        let frame = Frame { depth: frame.depth + 1, ..frame };
        if let Some((prefix, operand)) = self.leading_past_operator(node, frame)? {
            return Node::new(Kind::Prefix(prefix), vec![self.node(&operand, frame)?], span.clone());
        }
        let bound: Vec<_>;
        let frame = match &node.kind {
            Kind::Path(segments) => return self.path(segments, span, frame),
            Kind::Quantified(binder) => {
                let own = binder.variables.iter().take(crate::MAX_VARIABLES).map(|name| name.text.clone());
                bound = own.chain(frame.variables.iter().cloned()).collect();
                Frame { variables: &bound, ..frame }
            }
            _ => frame,
        };
        let mut operands = Vec::new();
        for operand in &node.operands {
            match self.node(operand, frame)? {
                inner if matches!((&node.kind, &inner.kind), (Kind::List, Kind::List)) => {
                    operands.extend(inner.operands)
                }
                inner => operands.push(inner),
            }
        }
        match &node.kind {
            Kind::Call(name) => self.call(name, operands, span, frame),
            kind => Node::new(kind.clone(), operands, span.clone()),
        }
    }

    /// `once (a) < b` is parsed as a comparison with a call. Unless a definition has that name it is the operator, which
    /// binds like `!`. This gives the operator and all that stands under it.
    fn leading_past_operator(&self, node: &Node, frame: Frame<'_>) -> Result<Option<(Prefix, Node)>, Diagnostic> {
        match (&node.kind, &node.operands[..]) {
            (Kind::Call(name), [only]) => {
                let prefix = Prefix::past(&name.text).filter(|_| self.find(&name.text, true, frame).is_none());
                Ok(prefix.map(|prefix| (prefix, only.clone())))
            }
            (
                Kind::Infix(Infix::Compare(_) | Infix::In | Infix::NotIn | Infix::Coalesce | Infix::Arithmetic(_)),
                [left, right],
            ) if !left.span.as_str().starts_with('(') => {
                let Some((prefix, left)) = self.leading_past_operator(left, frame)? else { return Ok(None) };
                Ok(Some((prefix, Node::new(node.kind.clone(), vec![left, right.clone()], node.span.clone())?)))
            }
            _ => Ok(None),
        }
    }

    fn call(&mut self, name: &Name, arguments: Vec<Node>, span: &Span, frame: Frame<'_>) -> Result<Node, Diagnostic> {
        let (definition, frame) = if let Some(place) = self.find(&name.text, true, frame) {
            (self.list[place].clone(), Frame { visible: place, ..frame })
        } else if let Some(policy) = POLICIES.iter().find(|policy| policy.name.text == name.text) {
            (policy.clone(), Frame { visible: 0, call: Some(span), ..frame })
        } else {
            return Node::new(Kind::Call(name.clone()), arguments, span.clone());
        };
        let parameters = definition.parameters.iter().flatten().map(|parameter| parameter.text.clone());
        let parameters: Vec<_> = parameters.collect();
        if parameters.len() != arguments.len() {
            return Err(wrong_count(&name.text, &parameters, arguments.len(), span));
        }
        let arguments = parameters.into_iter().zip(arguments).collect();
        self.node(&definition.body, Frame { arguments: &arguments, ..frame })
    }

    /// What the first segment stands for, if it is a parameter or a definition.
    fn meaning(&mut self, head: &Segment, span: &Span, frame: Frame<'_>) -> Result<Option<Node>, Diagnostic> {
        let Some(word) = head.word() else { return Ok(None) };
        if let Some(argument) = frame.arguments.get(word) {
            self.spend(argument.size(), span)?;
            return Ok(Some(argument.clone()));
        }
        let Some(visible) = self.find(word, false, frame).filter(|_| !frame.variables.contains(&head.text)) else {
            return Ok(None);
        };
        let definition = self.list[visible].clone();
        self.node(&definition.body, Frame { arguments: &HashMap::new(), visible, ..frame }).map(Some)
    }

    fn path(&mut self, segments: &[Segment], span: &Span, frame: Frame<'_>) -> Result<Node, Diagnostic> {
        let (head, rest) = (&segments[0], &segments[1..]);
        self.spend(rest.len(), span)?;
        // A variable hides a parameter of its name only where a field follows it.
        let is_variable = !rest.is_empty() && !head.quoted && frame.variables.contains(&head.text);
        let bound = frame.arguments.get(&head.text).and_then(Node::word);
        let hidden = is_variable && bound.is_none_or(|word| !frame.variables.iter().any(|name| **name == *word));
        let mut path = match if hidden { None } else { self.meaning(head, span, frame)? } {
            None => vec![head.clone()],
            Some(meaning) if rest.is_empty() => return Ok(meaning),
            Some(Node { kind: Kind::Path(path), .. }) => path,
            Some(other) => return Err(other.error(format!("`{}` stands for this, which has no fields", head.text))),
        };
        if let [variable] = &path[..]
            && !rest.is_empty()
            && !variable.quoted
            && frame.variables.contains(&variable.text)
        {
            let field = self.path(rest, span, Frame { variables: &[], ..frame })?;
            return on_trace(&variable.text, field, span);
        }
        path.extend_from_slice(rest);
        Ok(Node::leaf(Kind::Path(path), span.clone()))
    }
}

fn wrong_count(name: &str, parameters: &[Arc<str>], given: usize, span: &Span) -> Diagnostic {
    let wanted = parameters.len();
    let message = format!("`{name}` takes {wanted} argument{}, not {given}", if wanted == 1 { "" } else { "s" });
    let lists = if given > wanted { "; several fields are one argument when written `[a, b]`" } else { "" };
    Diagnostic::new(message, span.clone()).with_help(format!("write `{name}({})`{lists}", parameters.join(", ")))
}

/// `field`, or each field of a list, as read on a trace.
fn on_trace(variable: &Arc<str>, field: Node, span: &Span) -> Result<Node, Diagnostic> {
    match &field.kind {
        Kind::List => {
            let items = field.operands.into_iter().map(|item| on_trace(variable, item, span));
            Node::new(Kind::List, items.collect::<Result<_, _>>()?, span.clone())
        }
        _ => {
            refuse_constant(&field)?;
            Node::new(Kind::On(variable.clone()), vec![field], span.clone())
        }
    }
}

/// A constant where a field belongs is the same in all traces, and would make any policy pass.
pub(super) fn refuse_constant(field: &Node) -> Result<(), Diagnostic> {
    match &field.kind {
        Kind::Text(text) => Err(field
            .error("expected a field, found text")
            .with_help(format!("drop the quotes, or write `[{text:?}]` for a name with spaces"))),
        Kind::Constant(value) if !matches!(value, Value::Bool(_)) => {
            Err(field.error(format!("expected a field, found `{value}`")).with_help("check the order of the arguments"))
        }
        _ => Ok(()),
    }
}
