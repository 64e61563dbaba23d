//! MessagePack in and out. Everything from a peer is first read into a JSON value of bounded depth and size, so that
//! one odd part of it can be skipped, and so that one byte on the wire cannot claim much memory.

use crate::Error;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::de::{self, DeserializeOwned, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};
use std::fmt;

pub const MAX_DEPTH: usize = 64;
/// The weight of a value estimates its memory: its text, and `NODE_WEIGHT` for each key and value in it.
const MAX_WEIGHT: usize = 128 << 20;
const NODE_WEIGHT: usize = 128;

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    rmp_serde::to_vec_named(value).expect("wire types always encode")
}

/// A `bin` is read as its base64 text, and an extension as null.
pub fn decode(bytes: &[u8]) -> Result<Value, Error> {
    decode_and_weigh(bytes).map(|(value, _)| value)
}

pub(crate) fn decode_and_weigh(bytes: &[u8]) -> Result<(Value, usize), Error> {
    let mut weight = 0;
    let reader = Reader { depth: 0, weight: &mut weight };
    let value = reader.deserialize(&mut rmp_serde::Deserializer::from_read_ref(bytes)).map_err(Error::garbled)?;
    Ok((value, weight))
}

pub fn typed<T: DeserializeOwned>(value: Value) -> Result<T, Error> {
    serde_json::from_value(value).map_err(Error::garbled)
}

/// An enum variant is a bare string, or a map with one key.
pub(crate) fn variant_name(value: &Value) -> &str {
    value.as_str().or_else(|| Some(value.as_object()?.keys().next()?)).unwrap_or("Unknown")
}

struct Reader<'a> {
    depth: usize,
    weight: &'a mut usize,
}

impl Reader<'_> {
    fn inner(&mut self) -> Reader<'_> {
        Reader { depth: self.depth + 1, weight: self.weight }
    }

    fn charge<E: de::Error>(&mut self, weight: usize) -> Result<(), E> {
        *self.weight += weight;
        if *self.weight > MAX_WEIGHT { Err(E::custom("it holds too much")) } else { Ok(()) }
    }
}

impl<'de> DeserializeSeed<'de> for Reader<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(mut self, from: D) -> Result<Value, D::Error> {
        if self.depth > MAX_DEPTH {
            return Err(de::Error::custom("it is nested too deeply"));
        }
        self.charge(NODE_WEIGHT)?;
        from.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Reader<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_str<E: de::Error>(mut self, text: &str) -> Result<Value, E> {
        self.charge(text.len())?;
        Ok(text.into())
    }

    fn visit_bytes<E: de::Error>(mut self, bytes: &[u8]) -> Result<Value, E> {
        self.charge(bytes.len() / 3 * 4)?;
        Ok(BASE64_STANDARD.encode(bytes).into())
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, extension: D) -> Result<Value, D::Error> {
        IgnoredAny::deserialize(extension).map(|_| Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut from: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = from.next_element_seed(self.inner())? {
            items.push(item);
        }
        items.shrink_to_fit();
        Ok(items.into())
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut from: A) -> Result<Value, A::Error> {
        let mut map = Map::new();
        while let Some(key) = from.next_key_seed(self.inner())? {
            let value = from.next_value_seed(self.inner())?;
            // Every known field is named by a string, so other entries are skipped.
            if let Value::String(key) = key {
                map.insert(key, value);
            }
        }
        Ok(map.into())
    }
}
