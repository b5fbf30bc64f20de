//! The node types that an experiment may use.

use std::sync::{Arc, OnceLock};

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::Node;

type Decoded = serde_json::Result<(Box<dyn Node>, Value)>;

pub struct NodeType {
    pub name: &'static str,
    pub version: u32,
    /// The node, and its parameters with the defaults filled in.
    pub(crate) decode: fn(Value) -> Decoded,
    derive_schema: fn() -> Value,
    schema: OnceLock<Value>,
}

impl NodeType {
    pub fn of<N: Node + Serialize + DeserializeOwned + JsonSchema>() -> Self {
        let (name, version) = N::identity();
        Self {
            name,
            version,
            decode: |params| {
                let node: N = serde_json::from_value(params)?;
                let filled = serde_json::to_value(&node)?;
                Ok((Box::new(node), filled))
            },
            derive_schema: || {
                let settings = SchemaSettings::draft07().with(|it| {
                    (it.inline_subschemas, it.meta_schema) = (true, None);
                });
                settings.into_generator().into_root_schema_for::<N>().to_value()
            },
            schema: OnceLock::new(),
        }
    }

    /// The JSON Schema of all that a node of this type may say, the engine's keys included.
    pub fn schema(&self) -> &Value {
        self.schema.get_or_init(|| {
            let mut schema = (self.derive_schema)();
            let mut keys = Map::new();
            keys.insert("type".into(), json!({"type": "string", "const": self.name}));
            keys.insert(
                "input".into(),
                json!({"type": "array", "items": {"type": "string"},
                    "description": "The node, or nodes, whose output this one takes."}),
            );
            keys.extend(schema["properties"].as_object().cloned().unwrap_or_default());
            keys.insert(
                "seed".into(),
                json!({"type": "integer", "minimum": 0,
                    "description": "Gives this node other random numbers, if it draws any."}),
            );
            schema["properties"] = keys.into();
            schema["additionalProperties"] = false.into();
            schema
        })
    }
}

#[derive(Clone, Default)]
pub struct Registry(Vec<Arc<NodeType>>);

impl Registry {
    pub fn with<N: Node + Serialize + DeserializeOwned + JsonSchema>(self) -> Self {
        self.with_type(NodeType::of::<N>())
    }

    /// Adds a type, in place of any of the same name.
    pub fn with_type(mut self, node_type: NodeType) -> Self {
        self.0.retain(|known| known.name != node_type.name);
        self.0.push(Arc::new(node_type));
        self
    }

    pub fn get(&self, name: &str) -> Option<&Arc<NodeType>> {
        self.0.iter().find(|known| known.name == name)
    }

    pub fn iter(&self) -> impl Iterator<Item = &NodeType> {
        self.0.iter().map(|known| &**known)
    }

    /// The JSON Schema of a whole experiment file.
    pub fn editor_schema(&self) -> Value {
        labsweep_schema::editor_schema(self.iter().map(|known| (known.name, known.schema())))
    }
}
