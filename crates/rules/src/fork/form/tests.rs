use super::*;
use crate::tests::seeded;
use proptest::prelude::*;
use serde_json::json;

fn field(schema: Value) -> Result<Field, Refusal> {
    Form::read(&json!({"type": "object", "properties": {"it": schema}}), &[]).map(|mut form| form.fields.remove(0))
}

#[test]
fn what_a_person_types_is_read_and_checked() {
    let seconds = json!({"type": "integer", "minimum": 1, "maximum": 60});
    let regions = json!({"type": "array", "maxItems": 2, "items": {"anyOf": [{"const": "eu"}, {"const": "us"}]}});
    for (schema, typed, read) in [
        (seconds.clone(), " 45 ", Ok(json!(45))),
        (seconds.clone(), "45.0", Ok(json!(45))),
        (seconds.clone(), "4.5", Err("must be a whole number")),
        (seconds.clone(), "61", Err("must be at least 1 and at most 60")),
        (seconds, "1,5", Err("must be a number, such as 45 or 1.5")),
        (json!({"type": "integer"}), "9007199254740993", Ok(json!(9_007_199_254_740_993_i64))),
        (json!({"type": "number"}), "NaN", Err("must be a number, such as 45 or 1.5")),
        (json!({"type": "number", "multipleOf": 0.1}), "0.3", Ok(json!(0.3))),
        (json!({"type": "number", "exclusiveMinimum": 0}), "0", Err("must be above 0")),
        (json!({"anyOf": [{"type": "boolean"}, {"type": "null"}]}), "Yes", Ok(json!(true))),
        (json!({"type": ["integer", "null"]}), "4", Ok(json!(4))),
        (json!({"type": "string"}), " as typed ", Ok(json!(" as typed "))),
        (json!({"type": "string", "maxLength": 2}), "éé", Ok(json!("éé"))),
        (json!({"type": "string", "pattern": "^v[0-9]+$"}), "1", Err("must match ^v[0-9]+$")),
        (json!({"type": "string", "format": "date"}), "2027-02-30", Err("must be a date such as 2027-01-31")),
        (json!({"type": "string", "format": "email"}), "a@b.example ", Ok(json!("a@b.example"))),
        (json!({"type": "string", "format": "email"}), "a.example", Err("must be an email address")),
        (json!({"enum": [1, 2]}), "2", Ok(json!(2))),
        (regions.clone(), "eu\r\n\nus", Ok(json!(["eu", "us"]))),
        (regions.clone(), "eu\neu", Err("must not repeat an item")),
        (regions, "mars", Err(r#"has an item that must be one of "eu", "us""#)),
    ] {
        assert_eq!(field(schema).unwrap().read(typed), read.map(Some).map_err(String::from), "{typed}");
    }
}

#[test]
fn a_schema_whose_limits_would_not_be_kept_is_refused() {
    for schema in [
        json!({"type": "object", "properties": {}}),
        json!({"type": "array", "items": {"type": "array", "items": {"type": "string"}}}),
        json!({"$ref": "#/$defs/it"}),
        json!({"type": "string", "pattern": "(?=a)"}),
        json!({"type": "integer", "minimum": 2, "maximum": 1}),
        json!({"type": "integer", "minimum": "2"}),
        json!({"oneOf": [{"type": "string"}, {"type": "number"}]}),
        json!({"type": ["string", "number"]}),
        json!({"type": "string", "format": "password"}),
        json!({"enum": []}),
        json!(true),
    ] {
        assert!(field(schema.clone()).unwrap_err().message.starts_with("`form.properties.it`"), "{schema}");
    }
}

proptest! {
    #![proptest_config(seeded())]
    #[test]
    fn a_value_typed_as_it_is_shown_comes_back_the_same(whole: i64, fraction in -1e9..1e9_f64, items in prop::collection::vec("[a-zé ,]{0,5}x", 1..4)) {
        let list = json!({"type": "array", "items": {"type": "string"}});
        for (schema, value) in [(json!({"type": "integer"}), json!(whole)), (json!({"type": "number"}), json!(fraction)), (list, json!(items))] {
            prop_assert_eq!(field(schema).unwrap().read(&plain(&value)), Ok(Some(value)));
        }
    }
}
