//! Decoding a node for one choice of its own axes.

use std::sync::Arc;

use labsweep_schema::{Diagnostic, Diagnostics, NodeDefinition, Point, Yaml, conform, suggest};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value};

use crate::{Node, NodeType, Registry, Wanted};

/// A node with its `$names` filled in. All tasks that differ only in their inputs share one.
pub(crate) struct Step {
    /// The node's position in the file.
    pub node: usize,
    pub node_type: Arc<NodeType>,
    pub action: Box<dyn Node>,
    /// The parameters as they go into a key: defaults filled in, paths left out.
    pub params: Box<RawValue>,
    /// The parameters that `action` was decoded from.
    pub written: Box<RawValue>,
    pub seed: Option<u64>,
    pub inputs: Vec<usize>,
    /// The axes that its own keys use.
    pub point: Point,
    /// Whether the node makes folds as it is written, though adapted it may not.
    pub has_folds: bool,
}

impl Step {
    /// `changes` are parameters to put in place of those written.
    pub fn decode(
        nodes: &[NodeDefinition],
        node: usize,
        (body, point, changes): (&Yaml, Point, Map<String, Value>),
        registry: &Registry,
        errors: &mut Diagnostics,
    ) -> Option<Self> {
        let NodeDefinition { name, span, .. } = &nodes[node];
        let inputs = find_inputs(nodes, body, errors);
        let node_type = find_type(&nodes[node], body, registry, errors)?;
        let mut params = conform(body, node_type.schema(), name, *span, errors)?;
        let keys = params.as_object_mut()?;
        let seed = keys.remove("seed").and_then(|seed| seed.as_u64());
        keys.retain(|key, _| key != "type" && key != "input");
        keys.extend(changes);
        // A node never sees the order of keys, so the order cannot matter to its key.
        params.sort_all_objects();
        let written = to_raw_value(&params).ok()?;
        let refused = |error| errors.push(Diagnostic::new(*span, format!("`{name}`: {error}")));
        let (action, mut params) = (node_type.decode)(params).map_err(refused).ok()?;
        for Wanted { role, patterns, .. } in action.files() {
            let key = role.split('.').next().unwrap_or(&role);
            params.get_mut(key).into_iter().for_each(|value| blank(value, &patterns));
        }
        params.sort_all_objects();
        let params = to_raw_value(&params).ok()?;
        let has_folds = action.folds().is_some();
        let inputs = inputs?;
        Some(Self { node, node_type, action, params, written, seed, inputs, point, has_folds })
    }

    /// A step of no experiment, from parameters that were stored.
    pub fn restore(node_type: Arc<NodeType>, params: Value) -> serde_json::Result<Self> {
        let (written, has_folds) = (to_raw_value(&params)?, false);
        let (action, params) = (node_type.decode)(params)?;
        let (params, inputs, point) = (to_raw_value(&params)?, Vec::new(), Point::default());
        Ok(Self {
            node: 0,
            node_type,
            action,
            params,
            written,
            seed: None,
            inputs,
            point,
            has_folds,
        })
    }
}

/// Takes paths out of parameters. The names and contents of their files stand in for them.
fn blank(value: &mut Value, patterns: &[String]) {
    match value {
        Value::String(text) if patterns.contains(text) => text.clear(),
        Value::Array(items) => items.iter_mut().for_each(|item| blank(item, patterns)),
        Value::Object(keys) => keys.values_mut().for_each(|item| blank(item, patterns)),
        _ => {}
    }
}

fn find_type(
    node: &NodeDefinition,
    body: &Yaml,
    registry: &Registry,
    errors: &mut Diagnostics,
) -> Option<Arc<NodeType>> {
    let stated = body.get("type");
    let name = stated.and_then(Yaml::text).unwrap_or("");
    let found = registry.get(name).cloned();
    if found.is_none() {
        let error = match stated {
            Some(stated) => {
                Diagnostic::new(stated.span, format!("there is no node type `{stated}`"))
            }
            None => Diagnostic::new(node.span, format!("`{}` needs a `type`", node.name)),
        };
        errors.push(error.hint(suggest(name, registry.iter().map(|known| known.name))));
    }
    found
}

fn find_inputs(
    nodes: &[NodeDefinition],
    body: &Yaml,
    errors: &mut Diagnostics,
) -> Option<Vec<usize>> {
    let listed = body.get("input").filter(|input| !input.is_null()).map_or(&[][..], Yaml::items);
    let mut find = |input: &Yaml| {
        let name = input.text()?;
        let found = nodes.iter().position(|node| &*node.name == name);
        if found.is_none() {
            let error = Diagnostic::new(input.span, format!("there is no node `{name}`"));
            errors.push(error.hint(suggest(name, nodes.iter().map(|node| &node.name))));
        }
        found
    };
    let found: Vec<_> = listed.iter().map(&mut find).collect();
    found.into_iter().collect()
}
