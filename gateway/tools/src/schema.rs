//! A tool's JSON Schema, and the check of arguments against it.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

/// How much of what is not JSON is quoted back.
const MAX_QUOTED: usize = 300;

/// In the plain form that every provider and small model takes: no references and no null types.
pub(crate) fn of<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft07().with_transform(RecursiveTransform(simplify));
    let settings = settings.with(|it| (it.inline_subschemas, it.meta_schema) = (true, None));
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.remove("title");
    schema.remove("description");
    schema.ensure_object().entry("properties").or_insert(json!({}));
    schema.to_value()
}

fn simplify(schema: &mut Schema) {
    schema.remove("format");
    schema.remove("default");
    if let Some(Value::Array(choices)) = schema.get_mut("enum") {
        choices.retain(|choice| !choice.is_null());
    }
    if let Some(kind) = schema.get_mut("type").filter(|kind| kind[1] == "null") {
        *kind = kind[0].take();
    }
}

pub(crate) fn parse<T: DeserializeOwned>(arguments: &Value) -> Result<T, String> {
    if !arguments.is_object() {
        let given = arguments.as_str().map_or_else(|| arguments.to_string(), str::to_owned);
        let given = &given[..given.floor_char_boundary(MAX_QUOTED)];
        return Err(format!("they must be one valid JSON object, and were: {given}"));
    }
    serde_path_to_error::deserialize(arguments).map_err(|error| error.to_string())
}

/// Checks arguments against somebody else's schema. One that is itself wrong is left to its author.
pub(crate) fn check(schema: &Value, arguments: &Value) -> Result<(), String> {
    const NAME: &str = "urn:tool";
    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
    // By default, a reference could name any file.
    compiler.use_loader(Box::new(boon::SchemeUrlLoader::new()));
    let added = compiler.add_resource(NAME, schema.clone()).ok();
    let Some(compiled) = added.and_then(|()| compiler.compile(NAME, &mut schemas).ok()) else {
        return Ok(());
    };
    schemas.validate(arguments, compiled).map_err(|error| {
        let causes: Vec<_> = error.causes.iter().map(ToString::to_string).collect();
        causes.join("; ").replace("at '': ", "")
    })
}

pub(crate) fn wrong(tool: &str, why: &str) -> String {
    format!("the arguments of {tool} are wrong: {why}")
}
