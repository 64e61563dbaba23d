//! The OpenAPI 3.1 document, built from the table of operations.

use crate::core::prelude::*;
use crate::features::FEATURES;
use forkdesk_api::{About, Access};
use forkdesk_rules::ledger::statement::Envelope;
use schemars::SchemaGenerator;
use schemars::generate::SchemaSettings;

const ABOUT: &str = "One desk where AI agents bring their decisions and a human rules with a key that no agent holds";

pub fn document() -> Value {
    let mut settings = SchemaSettings::draft2020_12();
    settings.definitions_path = "/components/schemas".into();
    let mut schemas = settings.into_generator();
    let mut paths = json!({});
    for operation in FEATURES.operations() {
        paths[format!("/v1/{}", operation.name)] = json!({"post": describe(operation, &mut schemas)});
    }
    let refusal =
        json!({"type": "object", "required": ["error"], "properties": {"error": schemas.subschema_for::<Refusal>()}});
    json!({
        "openapi": "3.1.0",
        "info": {"title": "forkdesk", "version": env!("CARGO_PKG_VERSION"), "description": ABOUT},
        "paths": paths,
        "components": {
            "schemas": schemas.take_definitions(true),
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "responses": {"Refusal": body("A refusal, which says what to do next.", refusal)},
        },
    })
}

fn describe(operation: &About, schemas: &mut SchemaGenerator) -> Value {
    let input = (operation.input_schema)(schemas).to_value();
    let mut signed = || json!({"allOf": [schemas.subschema_for::<Envelope>()], "x-statement-input": input});
    let (request, security) = match operation.access {
        Access::Anyone => (input.clone(), json!([])),
        Access::NewKey | Access::Signed(_) => (signed(), json!([])),
        Access::AgentOrSigned(_) => (json!({"oneOf": [input, signed()]}), json!([{"token": []}, {}])),
        Access::Present
        | Access::Listener
        | Access::Known
        | Access::AgentOrHuman(_)
        | Access::Agent(_)
        | Access::Human => (input.clone(), json!([{"token": []}])),
    };
    let mut output = (operation.output_schema)(schemas).to_value();
    if operation.access.is_signed_only() {
        // A statement that is sent again gets a shorter answer.
        let repeated = json!({"type": "object", "required": ["repeated"], "properties": {"repeated": {"const": true}}});
        output = json!({"anyOf": [output, repeated]});
    }
    json!({
        "operationId": operation.name,
        "description": format!("{} Caller: {}.", operation.description, operation.access.describe()),
        "x-retry": operation.retry,
        "security": security,
        "requestBody": {"required": true, "content": {"application/json": {"schema": request}}},
        "responses": {"200": body("Done.", output), "default": {"$ref": "#/components/responses/Refusal"}},
    })
}

fn body(description: &str, schema: Value) -> Value {
    json!({"description": description, "content": {"application/json": {"schema": schema}}})
}
