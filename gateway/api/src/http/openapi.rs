//! The OpenAPI document. What a route takes and answers is read off its handler's signature.

use axum::extract::{Path, Query};
use axum::http::StatusCode;
use axum::response::Response;
use axum::{Extension, Json};
use hexis_protocol::VERSION;
use schemars::generate::SchemaSettings;
use schemars::transform::{RecursiveTransform, RemoveRefSiblings, Transform};
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Value, json};

use super::routes::{self, Route};
use super::{ApiError, Shared};
use crate::model::ErrorBody;

const JSON: &str = "application/json";

/// One operation as it is being described.
pub(super) struct Draft {
    requests: SchemaGenerator,
    responses: SchemaGenerator,
    path: &'static str,
    operation: Value,
}

/// An argument of a handler.
pub(super) trait Part {
    fn describe(_: &mut Draft) {}
}

/// Its result.
pub(super) trait Outcome {
    fn describe(_: &mut Draft) {}
}

pub(super) trait Signature<Arguments> {
    fn describe(draft: &mut Draft);
}

pub fn document() -> Value {
    let settings = SchemaSettings::draft2020_12()
        .with(|it| it.definitions_path = "/components/schemas".into());
    // Many generators of clients pass over what stands beside a reference.
    let settings = settings
        .with_transform(RemoveRefSiblings::default())
        .with_transform(RecursiveTransform(tidy));
    let mut draft = Draft {
        requests: settings.clone().for_deserialize().into_generator(),
        responses: settings.for_serialize().into_generator(),
        path: "",
        operation: Value::Null,
    };
    let error = draft.responses.subschema_for::<ErrorBody>();
    let mut paths = json!({});
    for Route { method, path, scope, summary, describe, takes, gives, may_be_empty, .. } in
        routes::all()
    {
        let method = method.as_str().to_lowercase();
        draft.path = path;
        draft.operation = json!({
            "operationId": format!("{method}{}", path.replace(['{', '}'], "").replace(['/', '.'], "_")),
            "summary": summary,
            "description": format!("Takes the scope `{scope}`."),
            "tags": [path.split('/').nth(1)],
            "parameters": [],
            "responses": {"default": {"$ref": "#/components/responses/Error"}},
        });
        describe(&mut draft);
        if let Some(kind) = takes {
            draft.operation["requestBody"] =
                json!({"content": {kind: {"schema": {"type": "string", "format": "binary"}}}});
        }
        if let Some(kind) = gives {
            draft.operation["responses"]["200"] =
                json!({"description": "A stream", "content": {kind: {}}});
        }
        if may_be_empty {
            draft.no_content();
        }
        paths[format!("/api{path}")][method] = draft.operation.take();
    }
    draft.responses.subschema_for::<hexis_brain::Event>();
    let mut schemas = draft.requests.take_definitions(true);
    schemas.extend(draft.responses.take_definitions(true));
    let mut document = json!({
        "openapi": "3.1.0",
        "info": {"title": "Hexis", "version": VERSION},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": schemas,
            "responses": {"Error": {"description": "Any error", "content": {JSON: {"schema": error}}}},
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    });
    document.sort_all_objects();
    document
}

impl Draft {
    fn parameter(&mut self, parameter: Value) {
        self.operation["parameters"]
            .as_array_mut()
            .into_iter()
            .for_each(|all| all.push(parameter.clone()));
    }

    fn no_content(&mut self) {
        self.operation["responses"]["204"] = json!({"description": "Done"});
    }
}

impl Part for Shared {}
impl Part for axum::body::Body {}
impl<T> Part for Extension<T> {}

impl<T: JsonSchema> Part for Path<T> {
    fn describe(draft: &mut Draft) {
        let mut schema = draft.requests.subschema_for::<T>();
        schema.insert("minLength".to_owned(), 1.into());
        let name = draft.path.split(['{', '}']).nth(1);
        draft.parameter(json!({"name": name, "in": "path", "required": true, "schema": schema}));
    }
}

impl<T: JsonSchema> Part for Query<T> {
    fn describe(draft: &mut Draft) {
        let mut all = T::json_schema(&mut draft.requests);
        RecursiveTransform(tidy).transform(&mut all);
        let mut all = all.to_value();
        all.sort_all_objects();
        for (name, schema) in all["properties"].as_object().into_iter().flatten() {
            draft.parameter(
                json!({"name": name, "in": "query", "schema": never_null(schema.clone())}),
            );
        }
    }
}

impl<T: JsonSchema> Part for Json<T> {
    fn describe(draft: &mut Draft) {
        let schema = draft.requests.subschema_for::<T>();
        draft.operation["requestBody"] =
            json!({"required": true, "content": {JSON: {"schema": schema}}});
    }
}

impl Outcome for Response {}

impl Outcome for StatusCode {
    fn describe(draft: &mut Draft) {
        draft.no_content();
    }
}

impl<T: JsonSchema> Outcome for Json<T> {
    fn describe(draft: &mut Draft) {
        let schema = draft.responses.subschema_for::<T>();
        draft.operation["responses"]["200"] =
            json!({"description": "Done", "content": {JSON: {"schema": schema}}});
    }
}

impl<T: Outcome> Outcome for Result<T, ApiError> {
    fn describe(draft: &mut Draft) {
        T::describe(draft);
    }
}

macro_rules! signatures {
    ($(($($part:ident),*))+) => {$(
        impl<F, R, $($part: Part),*> Signature<($($part,)*)> for F
        where
            F: Fn($($part),*) -> R,
            R: Future<Output: Outcome>,
        {
            fn describe(draft: &mut Draft) {
                $($part::describe(draft);)*
                R::Output::describe(draft);
            }
        }
    )+};
}

signatures!(()(A)(A, B)(A, B, C)(A, B, C, D));

/// Says what is really taken: no `u32` past its end, and a set with an item twice.
fn tidy(schema: &mut schemars::Schema) {
    if schema.get("format").is_some_and(|format| format == "uint32") {
        schema.insert("maximum".to_owned(), u32::MAX.into());
    }
    schema.remove("uniqueItems");
}

/// A query cannot say null. It leaves the parameter out.
fn never_null(mut schema: Value) -> Value {
    if let Some(first) = schema.pointer("/anyOf/0") {
        return first.clone();
    }
    if let Some(kind) = schema.pointer("/type/0").cloned() {
        schema["type"] = kind;
    }
    if let Some(choices) = schema.get_mut("enum").and_then(Value::as_array_mut) {
        choices.retain(|choice| !choice.is_null());
    }
    schema
}
