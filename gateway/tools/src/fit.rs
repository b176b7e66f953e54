//! Fits a tool's JSON Schema into the part of the language that every provider takes.
//!
//! The result may allow more than the original, against which the gate still checks each call.

use serde_json::{Map, Value, json};

type Object = Map<String, Value>;

/// With references written out, a small schema can stand for a vast one.
const MAX_PARTS: usize = 5000;
const MAX_DEPTH: usize = 40;
/// The longest rule that is told to the model in words.
const MAX_NOTE: usize = 600;
const TYPES: [&str; 7] = ["object", "array", "string", "number", "integer", "boolean", "null"];
/// No provider takes these at the root.
const ROOT_RULES: [&str; 7] = ["anyOf", "oneOf", "not", "if", "then", "else", "dependentRequired"];

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unfit {
    #[error("its arguments are not an object")]
    NotAnObject,
    #[error("its schema refers to {}, which it does not hold", hexis_text::quote(.0))]
    Dangling(String),
    #[error("its schema is too large")]
    TooLarge,
}

struct Fitter<'a> {
    root: &'a Value,
    /// The references that are being written out.
    open: Vec<&'a str>,
    parts: usize,
}

pub fn fit_schema(schema: &Value) -> Result<Value, Unfit> {
    let mut fitter = Fitter { root: schema, open: vec!["#"], parts: 0 };
    let mut root = fitter.fit(schema, 0)?;
    if root.contains_key("type") && !has_type(&root, "object") {
        return Err(Unfit::NotAnObject);
    }
    flatten_choices(&mut root);
    let rules = ROOT_RULES.into_iter().filter_map(|rule| Some((rule, schema.get(rule)?)));
    let rules: Object = rules.map(|(rule, value)| (rule.to_owned(), value.clone())).collect();
    if !rules.is_empty() {
        note(&mut root, &format!("The arguments must also match {}", json!(rules)));
    }
    root.shift_remove("enum");
    root.insert("type".to_owned(), json!("object"));
    root.entry("properties").or_insert(json!({}));
    let mut root = Value::Object(root);
    drop_undefined_requirements(&mut root);
    Ok(root)
}

impl<'a> Fitter<'a> {
    fn fit(&mut self, schema: &'a Value, depth: usize) -> Result<Object, Unfit> {
        self.parts += 1;
        if self.parts > MAX_PARTS || depth > MAX_DEPTH {
            return Err(Unfit::TooLarge);
        }
        let (mut fitted, mut bases, depth) = (Object::new(), Vec::new(), depth + 1);
        for (keyword, value) in schema.as_object().into_iter().flatten() {
            let (keyword, value) = match (keyword.as_str(), value) {
                ("$ref", Value::String(reference)) => {
                    bases.push(self.follow(reference, depth)?);
                    continue;
                }
                ("allOf", Value::Array(all)) => {
                    bases.extend(self.fit_each(all, depth)?);
                    continue;
                }
                ("anyOf" | "oneOf", Value::Array(choices)) if !choices.is_empty() => {
                    ("anyOf", json!(self.fit_each(choices, depth)?))
                }
                ("items" | "prefixItems", Value::Array(tuple)) if !tuple.is_empty() => {
                    ("items", json!({"anyOf": self.fit_each(tuple, depth)?}))
                }
                (keyword @ ("items" | "additionalProperties"), Value::Object(_)) => {
                    (keyword, self.fit(value, depth)?.into())
                }
                ("properties", Value::Object(properties)) => {
                    let allowed = properties.iter().filter(|(_, schema)| **schema != false);
                    let each =
                        allowed.map(|(name, it)| Ok((name.clone(), self.fit(it, depth)?.into())));
                    ("properties", each.collect::<Result<Object, _>>()?.into())
                }
                (keyword, value) => match plain(keyword, value) {
                    Some(kept) => kept,
                    None => continue,
                },
            };
            fitted.insert(keyword.to_owned(), value);
        }
        if let Some(pattern) = schema["pattern"].as_str().filter(|it| !is_portable(it)) {
            note(&mut fitted, &format!("It must match {pattern}"));
        }
        bases.into_iter().for_each(|base| merge(&mut fitted, base));
        if has_type(&fitted, "array") {
            fitted.entry("items").or_insert(json!({}));
        }
        Ok(fitted)
    }

    fn fit_each(&mut self, schemas: &'a [Value], depth: usize) -> Result<Vec<Object>, Unfit> {
        schemas.iter().map(|schema| self.fit(schema, depth)).collect()
    }

    /// Where a schema holds itself, the inner one keeps only its type.
    fn follow(&mut self, reference: &'a str, depth: usize) -> Result<Object, Unfit> {
        let pointer = reference.strip_prefix('#').map(percent_encoding::percent_decode_str);
        let target = pointer.and_then(|pointer| self.root.pointer(&pointer.decode_utf8_lossy()));
        let target = target.ok_or_else(|| Unfit::Dangling(reference.to_owned()))?;
        if self.open.contains(&reference) {
            let kind = plain("type", &target["type"]);
            return Ok(kind.into_iter().map(|(key, kind)| (key.to_owned(), kind)).collect());
        }
        self.open.push(reference);
        let fitted = self.fit(target, depth);
        self.open.pop();
        fitted
    }
}

/// A keyword that holds no schema, if it is known and its value is of the right kind.
fn plain<'a>(keyword: &'a str, value: &Value) -> Option<(&'a str, Value)> {
    let distinct = |is_kept: fn(&str) -> bool| {
        let all = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        let firsts = all.iter().enumerate().filter(|(place, it)| !all[..*place].contains(it));
        let kept: Vec<_> =
            firsts.filter_map(|(_, it)| it.as_str().filter(|it| is_kept(it))).collect();
        (!kept.is_empty()).then(|| json!(kept))
    };
    let is_sound = match keyword {
        "const" => return Some(("enum", json!([value]))),
        "required" => return distinct(|_| true).map(|names| (keyword, names)),
        "type" if value.is_array() => {
            return distinct(|kind| TYPES.contains(&kind)).map(|kinds| (keyword, kinds));
        }
        "type" => value.as_str().is_some_and(|kind| TYPES.contains(&kind)),
        "title" | "description" | "format" => value.is_string(),
        "pattern" => value.as_str().is_some_and(is_portable),
        "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" => value.is_number(),
        "multipleOf" => value.as_f64().is_some_and(|factor| factor > 0.0),
        "minLength" | "maxLength" | "minItems" | "maxItems" => value.is_u64(),
        "additionalProperties" | "uniqueItems" => value.is_boolean(),
        "enum" | "examples" => value.as_array().is_some_and(|values| !values.is_empty()),
        "default" => true,
        _ => false,
    };
    is_sound.then(|| (keyword, value.clone()))
}

/// Providers' regular expressions differ in look-arounds, named groups and Unicode classes.
fn is_portable(pattern: &str) -> bool {
    !["(?=", "(?!", "(?<", r"\p", r"\P"].iter().any(|construct| pattern.contains(construct))
}

fn has_type(schema: &Object, wanted: &str) -> bool {
    let listed = |kinds: &Vec<Value>| kinds.iter().any(|kind| kind == wanted);
    schema.get("type").is_some_and(|kind| kind == wanted || kind.as_array().is_some_and(listed))
}

/// Adds what `base` says and `schema` does not.
fn merge(schema: &mut Object, base: Object) {
    for (keyword, value) in base {
        match (schema.get_mut(&keyword), value) {
            (Some(Value::Object(own)), Value::Object(more)) if keyword == "properties" => {
                for (name, property) in more {
                    match (own.get_mut(&name), property) {
                        (Some(Value::Object(own)), Value::Object(more)) => merge(own, more),
                        (_, property) => drop(own.insert(name, property)),
                    }
                }
            }
            (Some(Value::Array(own)), Value::Array(mut more)) if keyword == "required" => {
                more.retain(|name| !own.contains(name));
                own.extend(more);
            }
            (Some(_), _) => {}
            (None, value) => drop(schema.insert(keyword, value)),
        }
    }
}

/// Makes one object of the root's alternatives. It has the arguments of them all, and requires
/// those that they all require.
fn flatten_choices(root: &mut Object) {
    let Some(Value::Array(choices)) = root.shift_remove("anyOf") else { return };
    let (mut forms, mut required) = (Vec::<(String, Vec<Value>)>::new(), None::<Vec<Value>>);
    for choice in choices {
        let Value::Object(mut choice) = choice else { continue };
        flatten_choices(&mut choice);
        let choice = Value::Object(choice);
        let own = choice["required"].as_array().cloned().unwrap_or_default();
        required.get_or_insert_with(|| own.clone()).retain(|name| own.contains(name));
        for (name, form) in choice["properties"].as_object().into_iter().flatten() {
            match forms.iter_mut().find(|(known, _)| known == name) {
                Some((_, known)) if known.contains(form) => {}
                Some((_, known)) => known.push(form.clone()),
                None => forms.push((name.clone(), vec![form.clone()])),
            }
        }
    }
    let either = |(name, mut forms): (String, Vec<Value>)| {
        (name, if forms.len() == 1 { forms.remove(0) } else { json!({"anyOf": forms}) })
    };
    let properties = ("properties".to_owned(), forms.into_iter().map(either).collect());
    let required = required.filter(|names| !names.is_empty());
    let required = required.map(|names| ("required".to_owned(), names.into()));
    merge(root, [properties].into_iter().chain(required).collect());
}

/// Gemini refuses a required name that is not among the properties beside it.
fn drop_undefined_requirements(schema: &mut Value) {
    let Some(schema) = schema.as_object_mut() else { return };
    if let Some(Value::Array(mut names)) = schema.get("required").cloned() {
        let properties = schema.get("properties").unwrap_or(&Value::Null);
        names.retain(|name| name.as_str().is_some_and(|name| properties.get(name).is_some()));
        match names.is_empty() {
            true => schema.shift_remove("required"),
            false => schema.insert("required".to_owned(), names.into()),
        };
    }
    for (keyword, value) in schema {
        match (keyword.as_str(), value) {
            ("properties", Value::Object(each)) => {
                each.values_mut().for_each(drop_undefined_requirements)
            }
            ("anyOf", Value::Array(each)) => each.iter_mut().for_each(drop_undefined_requirements),
            ("items" | "additionalProperties", inner) => drop_undefined_requirements(inner),
            _ => {}
        }
    }
}

/// Tells the model a rule that the schema can no longer hold.
fn note(schema: &mut Object, rule: &str) {
    if rule.len() <= MAX_NOTE {
        let said = schema.get("description").and_then(Value::as_str).unwrap_or_default();
        schema.insert("description".to_owned(), format!("{said} {rule}").trim_start().into());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn argument(schema: Value) -> Value {
        fit_schema(&json!({"properties": {"a": schema}})).unwrap()["properties"]["a"].take()
    }

    #[test]
    fn a_plain_schema_is_left_as_it_is() {
        let plain = json!({
            "type": "object",
            "properties": {
                "type": {"type": ["string", "null"], "enum": ["a", null], "description": "Its kind"},
                "$ref": {"type": "array", "items": {"type": "integer", "minimum": 0}, "default": []},
            },
            "required": ["type"],
            "additionalProperties": false,
        });
        assert_eq!(fit_schema(&plain).unwrap().to_string(), plain.to_string());
    }

    #[test]
    fn alternatives_at_the_root_become_one_object_and_a_sentence() {
        let choice = |kind: &str, more: &str| json!({"properties": {"kind": {"const": kind}, more: {"type": "string"}}, "required": ["kind", more]});
        let fitted = fit_schema(&json!({"oneOf": [choice("a", "x"), choice("b", "y")]})).unwrap();
        let (kind, text) =
            (json!({"anyOf": [{"enum": ["a"]}, {"enum": ["b"]}]}), json!({"type": "string"}));
        assert_eq!(fitted["properties"], json!({"kind": kind, "x": text, "y": text}));
        assert_eq!((&fitted["required"], &fitted["type"]), (&json!(["kind"]), &json!("object")));
        assert!(fitted["description"].as_str().unwrap().contains(r#""required":["kind","y"]"#));
    }

    #[test]
    fn references_are_written_out_and_one_to_itself_ends() {
        let node = json!({"type": "object", "properties": {"next": {"$ref": "#/$defs/a%20node"}}});
        let schema = json!({"allOf": [{"$ref": "#/$defs/a%20node"}], "$defs": {"a node": node}});
        let fitted = json!({"type": "object", "properties": {"next": {"type": "object"}}});
        assert_eq!(fit_schema(&schema), Ok(fitted));
    }

    #[test]
    fn older_drafts_and_common_slips_become_valid() {
        for (written, fitted) in [
            (json!({"type": "array"}), json!({"type": "array", "items": {}})),
            (json!({"items": [{"type": "null"}]}), json!({"items": {"anyOf": [{"type": "null"}]}})),
            (json!({"type": "int", "required": true, "exclusiveMinimum": true}), json!({})),
            (json!({"required": ["gone"], "description": null}), json!({})),
            (json!({"pattern": r"\p{L}"}), json!({"description": r"It must match \p{L}"})),
            (json!(true), json!({})),
        ] {
            assert_eq!(argument(written), fitted);
        }
    }

    #[test]
    fn what_cannot_be_fitted_says_why() {
        assert_eq!(fit_schema(&json!({"type": "string"})), Err(Unfit::NotAnObject));
        let elsewhere = "https://example.com/a.json";
        assert_eq!(fit_schema(&json!({"$ref": elsewhere})), Err(Unfit::Dangling(elsewhere.into())));
        let doubling = |level| {
            let next = json!({"$ref": format!("#/$defs/{}", level + 1)});
            json!({"properties": {"a": next, "b": next}})
        };
        let levels: Vec<_> = (0..15).map(doubling).chain([json!({})]).collect();
        assert_eq!(
            fit_schema(&json!({"$ref": "#/$defs/0", "$defs": levels})),
            Err(Unfit::TooLarge)
        );
    }
}
